"""What commit 3ae525c stored still opens whole."""
import json
import re
import shutil
import unittest

from feed_harness import TINY, Feed, wait_for
from harness import CORPUS, needs_corpus, stand_in
from pinned import HERE, SSD, Includes, ReleaseTest
from web_harness import WEB, get_json, page_of, request

STORED = HERE / "stored"


class Stored(ReleaseTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        shutil.copytree(STORED, cls.folder, dirs_exist_ok=True)

    def test_a_run_and_a_recording(self):
        run, released = self.folder / "sightings/0001", STORED / "sightings/0001"
        for name in ("report.html", "sightings.geojson"):
            (run / name).unlink()
        with Feed(*TINY, *WEB, "--source", "demo", "--sightings", run.parent, "--record",
                  self.folder / "recordings") as feed:
            page = page_of(feed)
            wait_for(lambda: len((files := get_json(page, "/api/files"))["runs"]) == 2
                     and len(files["recordings"]) == 2, "the new run and recording")
            files = get_json(page, "/api/files")
            self.assertEqual([one["name"] for one in files["runs"]], ["0002", "0001"])
            self.assertEqual([one["name"][:11] for one in files["recordings"]],
                             ["feed-000002", "feed-000001"])
            for file in (STORED / "recordings").iterdir():
                self.assertEqual(request(page, f"/recordings/{file.name}").body, file.read_bytes())
            features = json.loads((released / "sightings.geojson").read_text())["features"]
            for feature in features:
                for wording_or_look in ("description", "marker-color"):
                    feature["properties"].pop(wording_or_look, None)
            self.assert_holds({"features": Includes(features)},
                              get_json(page, "/runs/0001/sightings.geojson"))
            report = request(page, "/runs/0001/report.html").body.decode()
            pictures = re.findall(r'src="(pictures/[^"]+)"', report)
            self.assertEqual(len(pictures), 2 * 11)
            for name in pictures:
                self.assertEqual(request(page, f"/runs/0001/{name}").body,
                                 (released / name).read_bytes())

    @needs_corpus
    def test_a_tuning_file(self):
        log, model = self.folder / "wire.log", CORPUS / f"models/{SSD}_edgetpu.tflite"
        file = self.folder / "store/tuning-1-1-high.txt"
        coral = stand_in(SSD, log=log, verify=0)
        # A verdict holds for one USB controller, so it is given this machine's.
        self.printed("tpuctl", "tune", model, "--count", 100,
                     env=stand_in(SSD, large_chunks="sound"))
        controller = re.search("controller .*", file.read_text())[0]
        released = (STORED / "store" / file.name).read_text()
        file.write_text(re.sub("controller .*", controller, released))
        self.printed("tpuctl", "bench", model, "--count", 1, env=coral)
        self.assertIn("write 4c058 80", log.read_text(), "large chunks")


if __name__ == "__main__":
    unittest.main()
