"""Includes follow the arrows of docs/architecture.md."""
import re
import unittest

from harness import ROOT

VISION = ["plugins/vision"]
APP = ["app/common", "plugins/settings"]
# For each folder: the project's other folders that it may include, besides the public headers;
# and the libraries, besides the standard and system ones.
ALLOWED = {
    "driver/include": ([], []),
    "driver/model": ([], ["flatbuffers"]),
    "driver/usb": ([], ["libusb"]),
    "driver/chip": (["driver/model"], []),
    "driver/cpu": ([], ["xnnpack"]),
    "driver/sim": (["driver/model", "driver/cpu", "driver/chip"], []),
    "driver/runtime": (["driver/model", "driver/cpu", "driver/chip", "driver/sim"], []),
    "plugins/vision": ([], ["opencv2", "nlohmann", "yaml-cpp", "minizip"]),
    "models/store": ([], ["nettle"]),
    "plugins/delegate": (["models/store"], []),
    "models/builtin": (VISION + ["driver/model"], ["nlohmann"]),
    "plugins/settings": (VISION + ["models/store"], []),
    "plugins/gst": (VISION + ["plugins/settings", "models/store"], ["gst", "glib"]),
    "app/common": (VISION, ["CLI", "nlohmann"]),
    "app/tpuctl": (VISION + ["models/store", "driver/model", "driver/runtime"] + APP,
                   ["CLI", "nlohmann", "curl", "opencv2", "nettle", "toml++"]),
    "app/drone-feed": (VISION + ["plugins/gst/meta", "models/store"] + APP,
                       ["gst", "glib", "gio", "libsoup", "CLI", "toml++", "nlohmann", "minizip"]),
}
# For each folder of drone-feed, the others that it may include. Only the files at its top, and the
# single pass, assemble them.
BASE = ["base", "config"]
ROOMS = {
    "base": [],
    "config": ["base"],
    "flight": BASE,
    "video": BASE,
    "search": BASE + ["flight"],
    "outputs": BASE + ["flight", "video"],
    "web": BASE + ["flight", "video", "search", "outputs"],
}
# The page reaches runs and recordings through their owners, and knows nothing of their files.
NOT_FOR_THE_PAGE = {"search/earlier_runs.h", "search/run_folder.h", "search/store.h",
                    "outputs/capped_files.h", "outputs/segment_store.h"}
LIBRARIES = {library for _, libraries in ALLOWED.values() for library in libraries}


def offences(folder, text):
    folders, libraries = ALLOWED[folder]
    for name in re.findall(r'^#include ["<]([^">]+)', text, re.MULTILINE):
        if name.startswith(("driver/", "plugins/", "models/", "app/", "tests/")):
            if not name.startswith(tuple(f"{place}/" for place in [folder, *folders])):
                yield name
        elif re.split(r"[/.]|-unix|-object", name)[0] in LIBRARIES.difference(libraries):
            yield name


def feed_offences(room, text):
    for name in re.findall(r'^#include "app/drone-feed/([^"]+)', text, re.MULTILINE):
        is_hidden = room == "web" and name in NOT_FOR_THE_PAGE
        if is_hidden or name.split("/")[0] not in [room, *ROOMS[room]]:
            yield name


class Layers(unittest.TestCase):
    def test_no_include_goes_against_an_arrow(self):
        sources = [path for top in ("app", "driver", "models", "plugins")
                   for path in (ROOT / top).rglob("*") if path.suffix in (".h", ".cpp")]
        self.assertGreater(len(sources), 100)
        found = [f"{path.relative_to(ROOT)}: {name}" for path in sources
                 for name in offences("/".join(path.relative_to(ROOT).parts[:2]), path.read_text())]
        self.assertEqual(found, [])

    def test_the_folders_of_drone_feed_keep_their_order(self):
        feed = ROOT / "app/drone-feed"
        self.assertEqual({path.name for path in feed.iterdir() if path.is_dir()}, {*ROOMS, "once"})
        found = [f"{path.relative_to(feed)}: {name}" for room in ROOMS
                 for path in (feed / room).rglob("*") if path.suffix in (".h", ".cpp")
                 for name in feed_offences(room, path.read_text())]
        self.assertEqual(found, [])

    def test_an_arrow_back_up_would_be_seen(self):
        names = ["base/loop.h", "search/store.h", "video/plans.h", "program.h"]
        text = "".join(f'#include "app/drone-feed/{name}"\n' for name in names)
        self.assertEqual(list(feed_offences("flight", text)), names[1:])
        self.assertEqual(list(feed_offences("web", text)), ["search/store.h", "program.h"])

    def test_an_offence_would_be_seen(self):
        text = '#include <gst/gst.h>\n#include <vector>\n#include "driver/chip/transfer_queue.h"\n'
        self.assertEqual(list(offences("plugins/vision", text)),
                         ["gst/gst.h", "driver/chip/transfer_queue.h"])


if __name__ == "__main__":
    unittest.main()
