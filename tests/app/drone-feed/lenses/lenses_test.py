"""Other programs' calibrations put a cone in its place, or are refused by name.

The aircraft hovers 50 m above 10 N 20 E, heading north, and the camera looks straight down.
"""
import unittest

from feed_harness import FeedTest, run_feed
from harness import CORPUS, needs_corpus
from sightings_harness import metres_between, read_sightings

INPUTS = CORPUS / "misread"


@needs_corpus
class Lenses(FeedTest):
    def analyse(self, calibration):
        config = self.config(f'[view]\ncalibration = "{calibration}"\npitch_degrees = -90\n')
        return run_feed("--config", config, "--source", INPUTS / "side.mp4", "--telemetry",
                        INPUTS / "plain.tlog", "--once", "--model", "builtin", "--backend", "cpu",
                        "--classes", "cone", "--sightings", self.folder / "out")

    def check_east(self, calibration, metres):
        run = self.analyse(calibration)
        self.assertEqual(run.returncode, 0, run.stderr)
        [cone] = read_sightings(self.folder / "out/0001")
        self.assertGreater(cone["lon"], 20)
        self.assertAlmostEqual(metres_between(cone, {**cone, "lon": 20}), metres, delta=1)

    def check_refused(self, calibration, cause):
        run = self.analyse(calibration)
        self.assertNotEqual(run.returncode, 0)
        self.assertIn(cause, run.stderr)

    def test_a_fisheye_named_standard_is_a_fisheye(self):
        self.check_east(INPUTS / "lens_named_standard_a.json", 64.6)

    def test_a_stretched_picture_suits_its_profile(self):
        self.check_east(INPUTS / "stretched_a.json", 37.2)

    def test_superview_is_refused(self):
        self.check_refused(INPUTS / "superview_a.json", "digital_lens is 'gopro_superview'")

    def test_two_cameras_are_refused_until_one_is_kept(self):
        both, first = INPUTS / "kalibr_two_cameras.yaml", self.folder / "first.yaml"
        self.check_refused(both, "two cameras, cam0 and cam1")
        first.write_text(both.read_text().partition("cam1:")[0])
        self.check_east(first, 53.5)


if __name__ == "__main__":
    unittest.main()
