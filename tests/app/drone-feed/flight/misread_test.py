"""The corpus's logs that are easy to misread, each through the whole program."""
import json
import math
import unittest

from feed_harness import TINY, FeedTest, run_feed
from harness import CORPUS, needs_corpus
from sightings_harness import read_sightings

MISREAD = CORPUS / "misread"
OBLIQUE = "hfov_degrees = 60\npitch_degrees = -45\n"
GIMBAL = "hfov_degrees = 60\ngimbal = true\n"
DOWN = "hfov_degrees = 90\npitch_degrees = -90\n"
METRES_NORTH, METRES_EAST = 110_608, 109_639  # in a degree, at 10 N


@needs_corpus
class Misread(FeedTest):
    def cone(self, log="plain", view=OBLIQUE, video="centre"):
        self.done = run_feed("--config", self.config("[view]\n" + view), "--source",
                             MISREAD / f"{video}.mp4", "--telemetry", MISREAD / f"{log}.tlog",
                             "--once", "--model", "builtin", "--backend", "cpu", "--classes",
                             "cone", "--sightings", self.folder / "out")
        self.assertEqual(self.done.returncode, 0, self.done.stderr)
        [seen] = read_sightings(max(self.folder.glob("out/[0-9]*")))
        return seen

    def check(self, seen, north, east=0):
        self.assertIn("lat", seen, seen)
        found = (seen["lat"] - 10) * METRES_NORTH, (seen["lon"] - 20) * METRES_EAST
        self.assertLess(math.dist(found, (north, east)), 1, found)

    def test_these_are_placed_as_a_plain_log_is(self):
        for log, offset in [("tracker_first", 0), ("home_moved_up", 6), ("second_gps_ardupilot", 0),
                            ("clock_step_10days", 3), ("quaternion_only", 0)]:
            with self.subTest(log):
                self.check(self.cone(log, f"{OBLIQUE}[telemetry]\noffset_seconds = {offset}\n"), 50)
                self.assertEqual(self.done.stderr, "")

    def test_one_of_two_aircraft_must_be_chosen(self):
        self.assertIn("several aircraft", self.cone("two_aircraft")["no_position"])
        self.assertRegex(self.done.stderr, "systems 1 and 2.*system_id")
        self.check(self.cone("two_aircraft", OBLIQUE + "[mavlink]\nsystem_id = 1\n"), 50)

    def test_one_of_two_gimbals_is_followed(self):
        self.check(self.cone("two_gimbals_by_id", GIMBAL), 50)
        self.assertRegex(self.done.stderr, "gimbal 1 is followed.* 1 and 2.*gimbal_id")
        self.check(self.cone("two_gimbals_by_id", GIMBAL + "gimbal_id = 2\n"), 0, 87.5)
        self.assertEqual(self.done.stderr, "")

    def test_a_zoom_is_followed(self):
        self.check(self.cone("zoomed_gimbal", GIMBAL, "side"), 0, 4.6)

    def test_a_hovering_tailsitter_gives_no_position(self):
        self.assertIn("tailsitter", self.cone("tailsitter_hover_ardupilot", DOWN)["no_position"])

    def test_pixels_need_not_be_square(self):
        self.check(self.cone(view=DOWN, video="pal_16x9"), -19.5)
        for width, height, across, down in [(1280, 720, 640, 640), (720, 576, 360, 512)]:
            with self.subTest(calibrated_at=width):
                (lens := self.folder / "lens.json").write_text(json.dumps({
                    "image_width": width, "image_height": height, "D": [0] * 5,
                    "K": [across, 0, width / 2, 0, down, height / 2, 0, 0, 1]}))
                view = f'calibration = "{lens}"\npitch_degrees = -90\n'
                self.check(self.cone(view=view, video="pal_16x9"), -19.5)

    def test_a_camera_with_no_pitch_is_not_taken_as_level(self):
        self.assertIn("pitch_degrees", self.cone(view="hfov_degrees = 60\n")["no_position"])


class Check(FeedTest):
    def test_it_says_when_the_pitch_is_missing(self):
        for view, source, says in [("hfov_degrees = 60\n", "camera", True),
                                   ("hfov_degrees = 60\n", "demo", False),
                                   (GIMBAL, "camera", False), (DOWN, "camera", False)]:
            done = run_feed(*TINY, "--check", "--source", source, "--config",
                            self.config("[view]\n" + view))
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertEqual("give pitch_degrees" in done.stderr, says, view)


if __name__ == "__main__":
    unittest.main()
