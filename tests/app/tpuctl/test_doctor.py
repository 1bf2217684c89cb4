"""The opening lines of tpuctl doctor, and its report, for a service's configuration."""
import base64
import re
import unittest

from autopilot import HOME, Betaflight, pseudo_terminal
from feed_harness import ENVIRONMENT
from pi_card import FEED, SERVICE, make_card, put
from tpuctl_case import TpuctlCase

DEMO = """version = 1
[source]
location = "demo"
wait = true
[camera]
width = 320
height = 240
fps = 10
[rtsp]
listen = "127.0.0.1:0"
user = "me"
password = "hunter2"
"""


class Doctor(TpuctlCase):
    def setUp(self):
        super().setUp()
        self.card = make_card(self.folder / "card")

    def doctor(self, *flags):
        return self.tpuctl("doctor", "--root", self.card, *flags, status=1, env=ENVIRONMENT)[0]

    def test_it_begins_with_what_is_ready(self):
        put(self.card, {FEED: DEMO + '[sightings]\nclasses = ["gate"]\n'})
        self.assertRegex(
            self.doctor(), "^Video: +no, the service does not start.*\nDetection: +yes.*\n"
            "Alerts: +yes, for gate\nPositions: +yes.*\nRecording: +no.*\\[record]\n\n")
        put(self.card, {SERVICE: ""})
        ready = self.report("doctor", "--root", self.card, status=1, env=ENVIRONMENT)["ready"]
        self.assertEqual([topic for topic in ready if not ready[topic]["ok"]], ["recording"])
        self.assertEqual(len(ready), 5)

    def test_it_follows_the_configuration(self):
        put(self.card, {FEED: 'version = 1\ninference.model = "thermal"\n'})
        self.assertRegex(self.doctor(),
                         "(?s)Detection: +no, 'thermal' is not.*problem +model.*fetch thermal")
        self.assertRegex(self.doctor("--model", "builtin"), "model +builtin")
        put(self.card, {FEED: "version = 1\ncamera.widht = 1\n"})
        self.assertRegex(self.doctor(), "^Video: +no, .*line 2.*'width'.*\nDetection: +no")
        (self.card / FEED).unlink()
        self.assertRegex(self.doctor(), "^Video: +no, .*sudo tpuctl setup")

    def reported(self, settings):
        put(self.card, {FEED: DEMO + settings})
        self.doctor("--report", "report.html", "--duration", 3)
        page = (self.folder / "report.html").read_text()
        text, frame = re.fullmatch(r'(?s)(.*)<img .*base64,(.*)">\n', page).groups()
        self.assertTrue(base64.b64decode(frame).startswith(b"\xff\xd8"))
        return text

    def test_the_report_has_a_run_and_no_secret(self):
        wire, port = self.enterContext(pseudo_terminal())
        self.enterContext(Betaflight(wire))
        put(self.card, {f"sys/bus/usb/devices/1-1/{name}": value for name, value in {
            "idVendor": "18d1", "idProduct": "9302", "speed": "480", "product": "<Coral>"}.items()})
        text = self.reported(
            f'''[msp]\nserial = "{port}"\n[view]\nhfov_degrees = 60\npitch_degrees = -70
            [sightings]\nfolder = "{self.folder}/seen"\n[record]\nfolder = "{self.folder}/clips"
            [publish]\nurl = "rtsp://me:open sesame@127.0.0.1:1/key-4711"\nuplink = false\n''')
        for pattern in ("self-test", r"feed +\d.* inferences a second", r"drone-feed \d", "Zero W",
                        "18d1:9302.*480 Mbit/s.*&lt;Coral", r"captured +\d",
                        r"coral +[\d.]+ % +[\d.]+ %", "libcamerasrc|tpudemosrc",
                        "rtsp.password +[*]"):
            self.assertRegex(text, pattern)
        self.assertNotRegex(text, f"hunter2|sesame|4711|{HOME[0]}|{HOME[1]}| M [NESW]")
        self.assertFalse((self.folder / "seen").exists() or (self.folder / "clips").exists())

    def test_a_feed_with_no_detection_still_gives_its_frame(self):
        self.assertRegex(self.reported('[inference]\nmodel = "aerial"\n'), "problem +feed")

    def test_a_report_that_cannot_be_saved_is_refused_at_once(self):
        self.assert_fails(["doctor", "--root", self.card, "--report", "no/report.html"],
                          "cannot save")


if __name__ == "__main__":
    unittest.main()
