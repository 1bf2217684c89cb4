"""drone-feed's main job: a source in, and annotated H.264 out."""
import signal
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from feed_harness import (Feed, FeedTest, Viewer, address_of, ffmpeg, make_clip, play, probe,
                          read_results, udp_socket, wait_for)


def drawn_pixels(picture, left, top, right, bottom):
    """How many pixels in that part of a 320x240 picture are not the clip's grey."""
    spots = (3 * (320 * y + x) for y in range(top, bottom) for x in range(left, right))
    return sum(max(abs(value - 128) for value in picture[at:at + 3]) > 40 for at in spots)


def has_label(picture):
    return drawn_pixels(picture, 80, 44, 120, 56) > 100


class Stream(FeedTest):
    def test_the_demo_needs_nothing_but_the_program(self):
        results = self.folder / "results.jsonl"
        feed = self.enterContext(Feed("--source", "demo", "--results", results,
                                      environment={"TPUINFER_STORE": str(self.folder)}))
        feed.expect("SIMULATED")
        wait_for(lambda: any(item["label"] == "gate" for line in read_results(results)
                             for item in line["objects"]), "a gate")
        first, *_, last = play(feed.url, 5)
        self.assertNotEqual(first, last)
        self.assertEqual(feed.stop(), 0)
        self.assertNotIn("tpuctl fetch", feed.log)

    def test_two_viewers_see_boxes_over_tcp_and_udp(self):
        results = self.folder / "results.jsonl"
        feed = self.start("--source", self.clip(), "--results", results)
        feed.expect("SIMULATED")
        feed.expect("Play with: ffplay .*nobuffer.* " + feed.url)
        found = wait_for(lambda: [line for line in read_results(results) if line["objects"]], "")
        self.assertEqual({item["label"] for item in found[0]["objects"]}, {"red", "blue"})
        with ThreadPoolExecutor() as pool:
            for pictures in pool.map(lambda way: play(feed.url, 30, way), ("tcp", "udp")):
                self.assertEqual(len(pictures), 30)
                self.assertTrue(any(map(has_label, pictures)))
                self.assertGreater(drawn_pixels(pictures[-1], 20, 190, 300, 235), 100, "status")
        self.assertEqual(feed.stop(signal.SIGINT), 0, feed.log)
        self.assertNotRegex(feed.log, "(?i)warning|critical")

    def test_a_file_loops_at_its_own_rate(self):
        config = self.config("[source]\nqueue_frames = 100\n")
        feed = self.start("--source", self.clip(rate=50, seconds=0.2), "--config", config)
        with Viewer(feed.url) as viewer:
            stamps = [viewer.frame()[0] for _ in range(45)]
        steps = [(b - a) % 2**32 for a, b in zip(stamps, stamps[1:])]
        # One longer step is allowed for a loaded machine, on which the source skips ahead.
        self.assertGreaterEqual(sum(abs(step - 1800) <= 1 for step in steps), len(steps) - 1, steps)

    def test_a_new_viewer_does_not_wait_for_the_next_keyframe(self):
        config = self.config("[encoder]\nkeyframe_seconds = 10\n")
        feed = self.start("--source", self.clip(), "--config", config)
        self.assertEqual(len(play(feed.url, 1)), 1)
        self.assertLess(feed.counters()["delivered"], 250)

    def test_every_kind_of_file_gives_the_same_stream(self):
        sound = ["-f", "lavfi", "-i", "sine=d=1"]
        for name, size, options in [
            ('a "b" ! %20 #é\udcff.mp4', "320x240", [*sound, "-pix_fmt", "yuv420p"]),
            ("yuy2.avi", "320x240", ["-c:v", "rawvideo", "-pix_fmt", "yuyv422"]),
            ("422.avi", "320x240", ["-c:v", "mjpeg", "-pix_fmt", "yuvj422p"]),
            ("420.mkv", "320x240", ["-c:v", "mjpeg", "-pix_fmt", "yuvj420p"]),
            ("odd.avi", "321x241", ["-c:v", "mjpeg"]),
            ("deep.mkv", "320x240", ["-pix_fmt", "yuv444p10le", "-flags", "+ildct"]),
            ("stream.ts", "320x240", ["-pix_fmt", "yuv420p"]),
            ("still.png", "321x241", ["-frames:v", "1"]),
        ]:
            with self.subTest(ascii(name)):
                clip = make_clip(self.folder / name, *options, size=size, seconds=0.4)
                feed = self.start("--source", clip)
                stream = probe(feed.url)
                self.assertEqual([stream[key] for key in ("profile", "pix_fmt", "width", "height")],
                                 ["Constrained Baseline", "yuv420p", 320, 240])
                picture = play(feed.url, 12)[-1]
                red = picture[3 * (320 * 75 + 100):][:3]
                self.assertTrue(red[0] > 235 and max(red[1:]) < 20, list(red))
                self.assertEqual(feed.stop(), 0, feed.log)
                self.assertNotRegex(feed.log, "(?i)warning|critical")

    def test_ffmpeg_is_loaded_only_for_a_file_that_needs_it(self):
        for name, needs_it in [("plain.y4m", False), ("rare.nut", True)]:
            with self.subTest(name):
                if needs_it and subprocess.run(["gst-inspect-1.0", "avtype_nut"],
                                               capture_output=True).returncode:
                    self.skipTest("this GStreamer lets FFmpeg recognise no file")
                codec = ["-c:v", "mjpeg"] if needs_it else ["-pix_fmt", "yuv420p"]
                feed = self.start("--source", make_clip(self.folder / name, *codec, seconds=2))
                wait_for(lambda: feed.counters()["captured"] > 0, "a frame")
                libraries = Path(f"/proc/{feed.process.pid}/maps").read_text()
                self.assertEqual("libgstlibav" in libraries, needs_it)
                self.assertEqual(feed.stop(), 0, feed.log)

    def test_an_rtsp_source(self):
        camera = self.start("--source", self.clip(), "--no-status", "--threshold", "1")
        feed = self.start("--source", camera.url)
        wait_for(lambda: has_label(play(feed.url, 5)[-1]), "a label")
        self.assertEqual(feed.stop(), 0, feed.log)

    def test_duration_and_snapshot_with_no_viewer(self):
        snapshot = self.folder / "frame.png"
        feed = self.start("--source", self.clip(), "--snapshot", snapshot, "--duration", "2",
                          "--no-status")
        self.assertEqual(feed.wait(), 0, feed.log)
        picture = ffmpeg("-i", snapshot, "-pix_fmt", "rgb24", "-f", "rawvideo", "-").stdout
        self.assertTrue(has_label(picture))
        self.assertEqual(drawn_pixels(picture, 20, 190, 300, 235), 0, "status")

    def test_rtp_for_a_ground_station(self):
        receiver = self.enterContext(udp_socket())
        self.start("--source", self.clip(noise=30), "--udp", address_of(receiver), rtsp="off")
        parameter_sets = 0
        while parameter_sets < 2:
            packet = receiver.recv(65536)
            self.assertLessEqual(len(packet), 1400)
            self.assertEqual(packet[1] & 0x7F, 96)
            parameter_sets += packet[12] & 0x1F in (7, 24) and b"\x67\x42" in packet[12:24]

    def test_the_display_alone_encodes_nothing(self):
        config = self.config('[display]\nsink = "fakesink"\n')
        feed = self.start("--source", self.clip(), "--display", "--config", config, rtsp=None)
        feed.expect("Encoder: +none")
        feed.wait_frames(5)
        with open(f"/proc/{feed.process.pid}/maps") as maps:
            self.assertNotIn("libgstx264", maps.read())


if __name__ == "__main__":
    unittest.main()
