"""[camera] scan, the tiles that are left out, and the advice on height and speed."""
import math
import struct
import unittest

from autopilot import ATTITUDE, DEGREES, POSITION, packet
from feed_harness import TINY, FeedTest, ffmpeg, probe, read_results, run_feed, wait_for

CAMERA = "[camera]\nwidth = 64\nheight = 40\n"


class Scan(FeedTest):
    def setUp(self):
        super().setUp()
        self.results = self.folder / "results.jsonl"
        self.large = self.folder / "large.mkv"
        ffmpeg("-f", "lavfi", "-i", "color=gray:s=256x160:r=25:d=2,drawbox=96:48:8:8:red:fill",
               "-c:v", "rawvideo", "-pix_fmt", "yuv420p", self.large).check_returncode()

    def settings(self, scan="256x160", more=""):
        return self.config(f'{CAMERA}scan = "{scan}"\n[inference]\ntile_overlap = 0.25\n{more}')

    def test_tiles_come_from_it_and_the_video_stays_small(self):
        feed = self.start("--source", self.large, "--config", self.settings(), "--results",
                          self.results, "--no-track")
        feed.expect("Scan: +256x160 I420")
        self.assertEqual(probe(feed.url)["width"], 64)
        line = wait_for(lambda: [line for line in read_results(self.results) if line["objects"]],
                        "the object")[0]
        self.assertEqual((line["width"], line["height"]), (64, 40))
        self.assertAlmostEqual(line["objects"][0]["box"][0], 96 / 256, delta=0.02)

    def test_crops_come_from_it(self):
        done = run_feed(*TINY, "--source", self.large, "--config", self.settings(), "--once",
                        "--sightings", self.folder / "seen")
        self.assertEqual(done.returncode, 0, done.stderr)
        # Its 8 pixels, and on each side the margin that is 16 in the picture.
        self.assertEqual(probe(self.folder / "seen/0001/pictures/1.jpg")["width"], 8 + 2 * 64)

    def test_a_single_pass_has_it_too_and_auto_leaves_a_file_whole(self):
        for scan, width in ("256x160", 64), ("auto", 256):
            done = run_feed(*TINY, "--source", self.large, "--config", self.settings(scan),
                            "--once", "--results", self.results)
            self.assertEqual(done.returncode, 0, done.stderr)
            lines = read_results(self.results)
            self.assertEqual((len(lines), lines[-1]["width"], len(lines[-1]["objects"])),
                             (50, width, 1))

    def test_a_wrong_size_is_refused(self):
        for scan, cause in ("1640", "WIDTHxHEIGHT"), ("99x99", "even"), ("32x32", "smaller than"):
            done = run_feed("--config", self.settings(scan), "--check")
            self.assertNotEqual(done.returncode, 0)
            self.assertRegex(done.stderr, f"scan.*{cause}")

    def fly(self, height, speed=0, pitch=-90):
        """The focal length is 1,000 pixels of the scan, so a person is 20 of them at 85 m."""
        log = self.folder / "flight.tlog"
        log.write_bytes(b"".join(
            struct.pack(">Q", 1750000000000000 + boot * 1000) + packet(*message)
            for boot in range(0, 3000, 100) for message in (
                (ATTITUDE, struct.pack("<I3f", boot, 0, 0, 0)),
                (POSITION, struct.pack("<I4ih", boot, DEGREES[0] + round(speed * boot * 0.09),
                                       DEGREES[1], 650000, height * 1000, speed * 100)))))
        view = (f"[view]\nhfov_degrees = {math.degrees(2 * math.atan(0.128))}\n"
                f"pitch_degrees = {pitch}\n")
        return self.start("--source", self.large, "--config", self.settings(more=view),
                          "--telemetry", log, "--results", self.results, "--no-track")

    def test_the_sky_gets_no_tile(self):
        self.fly(height=2, pitch=2)
        wait_for(lambda: len(read_results(self.results)) > 600, "results")
        tops = {region[1] for line in read_results(self.results)[-50:] for region in line["regions"]
                if region[2] - region[0] < 1}
        self.assertNotIn(0, tops)
        self.assertLessEqual({0.3, 0.6}, tops)

    def test_the_pilot_is_told_how_low_to_fly(self):
        self.fly(height=100).expect("too high to find people. Go down to 56 m")

    def test_the_pilot_is_told_to_slow_down(self):
        self.fly(height=2, speed=20).expect(r"too fast .* Slow down to \d+ m/s")


if __name__ == "__main__":
    unittest.main()
