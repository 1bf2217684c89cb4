"""drone-feed's command line: --check, and each refusal with its status and its message."""
import os
import re
import shutil
import socket
import subprocess
import tomllib
import unittest

from feed_harness import DEADLINE, ENVIRONMENT, TINY, FeedTest, address_of, run_feed
from harness import BIN, ROOT, output_of


class Usage(FeedTest):
    def refuses(self, status, words, *arguments):
        run = run_feed("--rtsp", "127.0.0.1:0", *arguments)
        self.assertEqual(run.returncode, status, run.stderr)
        self.assertRegex(run.stderr, words)
        self.assertNotIn("Stream:", run.stdout)

    def test_wrong_usage(self):
        self.refuses(2, "--sauce", "--sauce", "x")
        self.refuses(2, "did you mean 'sim'", "--backend", "simm")
        self.refuses(2, "HOST:PORT", "--rtsp", "8554")
        self.refuses(2, "port 0", "--udp", "127.0.0.1:0")
        self.refuses(2, "--duration", "--duration", "-1")

    def test_bad_sources(self):
        self.refuses(1, "none.mp4: No such file", *TINY, "--source", self.folder / "none.mp4")
        self.refuses(1, "no camera at /dev/video999", *TINY, "--source", "/dev/video999")
        self.refuses(1, "is a folder", *TINY, "--source", self.folder)
        self.refuses(1, "reads nonsense URLs", *TINY, "--source", "nonsense://127.0.0.1/")
        for content in ("", "not a video\n" * 100):
            (self.folder / "bad.mp4").write_text(content)
            self.refuses(1, "bad.mp4 has no video", *TINY, "--source", self.folder / "bad.mp4")

    def test_bad_model_and_folders(self):
        source = ["--source", self.clip()]
        self.refuses(1, "none.tflite", *source, "--model", self.folder / "none.tflite")
        self.refuses(1, "cannot record in", *TINY, *source, "--record", source[1] / "below")
        self.refuses(1, "results file", *TINY, *source, "--results", self.folder / "no/results")
        self.refuses(1, "snapshot", *TINY, *source, "--snapshot", self.folder / "no/frame.png")
        self.refuses(1, "none.toml", "--config", self.folder / "none.toml")

    def test_files_that_are_not_unicode_get_a_warning(self):
        config, labels = self.folder / "feed.toml", self.folder / "names.txt"
        config.write_text("version = 1  # полёт\n", encoding="cp1251")
        labels.write_text("красный\nзелёный\nсиний\n", encoding="cp1251")
        run = run_feed("--config", config, "--source", self.clip(), "--rtsp", "off", *TINY,
                       "--labels-file", labels, "--duration", "0.2")
        self.assertEqual(run.returncode, 0, run.stderr)
        for name in config, labels:
            self.assertRegex(run.stderr, f"{name.name}: .*Windows-1252")

    def test_a_port_in_use_leaves_earlier_results_alone(self):
        results = self.folder / "results.jsonl"
        results.write_text("kept\n")
        with socket.create_server(("127.0.0.1", 0)) as taken:
            self.refuses(1, f"{address_of(taken)}, is already in use", *TINY, "--source",
                         self.clip(), "--rtsp", address_of(taken), "--results", results)
        self.assertEqual(results.read_text(), "kept\n")

    def test_beyond_loopback_is_refused(self):
        # The source is missing as well, so that not even a broken guard would open the port.
        self.refuses(1, "user and password.*allow_anonymous", "--rtsp", "0.0.0.0:0", "--source",
                     self.folder / "none.mp4")

    def test_check_prints_each_profile(self):
        printed = {}
        for profile in (ROOT / "configs").glob("*.toml"):
            run = run_feed("--config", profile, "--check", "--pipelines")
            self.assertEqual((run.returncode, run.stderr), (0, ""))
            printed[profile.stem] = run.stdout
        self.assertRegex(printed["zero-w-wifi"], "(?s)libcamerasrc.*backend=usb.*v4l2h264enc")
        self.assertIn("kmssink", printed["zero-w-analogue"])
        self.assertNotIn("264", printed["zero-w-analogue"])
        self.assertIn("x264enc", printed["pi-5"])

    def readiness(self, settings, *flags, status=0):
        run = run_feed("--config", self.config(settings), "--check", *flags)
        self.assertEqual(run.returncode, status, run.stderr)
        self.assertNotIn(" ! ", run.stdout)
        lines = dict(re.split(": +", line, maxsplit=1) for line in run.stdout.splitlines()[:5])
        self.assertEqual(list(lines), ["Video", "Detection", "Alerts", "Positions", "Recording"])
        return lines

    def test_check_begins_with_what_is_ready(self):
        ready = self.readiness("", "--source", "demo", "--sightings", self.folder / "seen",
                               "--record", self.folder / "clips")
        self.assertEqual({line[:4] for line in ready.values()}, {"yes,"})
        flown = [*TINY, "--source", self.clip(), "--sightings", self.folder / "seen"]
        link, view = '[msp]\nserial = "/dev/null"\n', "[view]\npitch_degrees = 0\n"
        lens = "hfov_degrees = 60\n"
        for topic, words, settings, flags in [
                ("Video", "no, .*none.mp4", "", ["--source", self.folder / "none.mp4"]),
                ("Video", "no, nothing shows it", "", [*flown, "--rtsp", "off"]),
                ("Video", "no, .*not at 192.0.2.1", "",
                 [*flown, "--web", "192.0.2.1:1", "--allow-anonymous"]),
                ("Detection", "no, .*fetch thermal", "", ["--model", "thermal"]),
                ("Alerts", "no, .*sightings", "", TINY),
                ("Alerts", "no, .*detection", "", [*flown[len(TINY):], "--model", "thermal"]),
                ("Positions", "no, .*flight controller", view + lens, flown),
                ("Positions", "no, .*pitch_degrees", link, flown),
                ("Positions", "no, .*hfov_degrees", link + view, flown),
                ("Positions", "no, .*no /dev/none", link.replace("null", "none") + view + lens,
                 flown),
                ("Positions", "yes, .*MSP", link + view + lens, flown),
                ("Recording", "no, .*clip", "", [*flown, "--record", self.clip() / "below"])]:
            with self.subTest(words):
                self.assertRegex(self.readiness(settings, *flags)[topic], f"^{words}")
        self.assertRegex(self.readiness("sightings.classes = ['tie']", *flown, status=1)["Alerts"],
                         "^no, .*tie")

    def test_each_flight_profile_alerts_for_people_and_vehicles(self):
        for profile in set((ROOT / "configs").glob("*.toml")) - {ROOT / "configs/desktop.toml"}:
            self.assertEqual(tomllib.loads(profile.read_text())["sightings"]["classes"],
                             ["person", "car"])

    def test_check_warns_of_the_model_as_a_run_would(self):
        blur, labels = self.folder / "blur.tflite", self.folder / "names.txt"
        output_of(BIN / "tpuctl", "make-filter", "gaussian", "--size", "16x16", "--output", blur)
        labels.write_text("красный\nзелёный\nсиний\n", encoding="cp1251")
        for words, flags in (("nothing will be drawn", ["--model", blur]),
                             ("names.txt: .*UTF-8", [*TINY[:2], "--labels-file", labels])):
            run = run_feed("--source", "demo", "--check", *flags)
            self.assertEqual(run.returncode, 0, run.stderr)
            self.assertEqual(len(re.findall(f"warning: .*{words}", run.stderr)), 1, run.stderr)

    def test_both_programs_find_the_plugin_below_any_prefix(self):
        cache = (BIN.parent / "CMakeCache.txt").read_text()
        programs, libraries = (
            self.folder / re.search(rf"^CMAKE_INSTALL_{name}:\w+=/?(.*)", cache, re.MULTILINE)[1]
            for name in ("BINDIR", "LIBDIR"))
        programs.mkdir(parents=True)
        shutil.copytree(BIN.parent / "lib/gstreamer-1.0", libraries / "gstreamer-1.0")

        def run(program, *arguments):
            return subprocess.run(
                [shutil.copy(BIN / program, programs), *arguments], capture_output=True, text=True,
                timeout=DEADLINE, env={**ENVIRONMENT, "GST_PLUGIN_PATH": os.devnull,
                                       "GST_REGISTRY": str(self.folder / "registry")})
        feed = run("drone-feed", "--source", "demo", "--rtsp", "127.0.0.1:0", "--duration", "0.1")
        self.assertEqual(feed.returncode, 0, feed.stderr)
        self.assertRegex(run("tpuctl", "doctor").stdout,
                         f"GST_PLUGIN_PATH={re.escape(str(libraries))}/|ok +plugin")

    def test_check_shows_no_password(self):
        config = self.config('[rtsp]\nuser = "me"\npassword = "hunter2"\n')
        run = run_feed("--config", config, "--check", "--source", "rtsp://me:hunter2@127.0.0.1/a")
        self.assertIn("rtsp://me:***@127.0.0.1/a", run.stdout)
        self.assertNotIn("hunter2", run.stdout + run.stderr)


if __name__ == "__main__":
    unittest.main()
