"""What the recorder keeps from each link, and --once on the folder that it wrote."""
import os
import shutil
import signal
import struct
import tempfile
import time
import unittest
from datetime import datetime
from pathlib import Path

from autopilot import HOME, POSITION, Autopilot, Betaflight, pseudo_terminal
from feed_harness import TINY, Feed, FeedTest, play, read_results, run_feed, wait_for
from harness import ROOT
from sightings_harness import metres_between, read_sightings

DOWNWARDS = "[view]\nhfov_degrees = 60\npitch_degrees = -90\n"
RELEASED = ROOT / "tests/release/stored/recordings"
BUILTIN = "--model", "builtin", "--backend", "cpu"


def entries_of(log):
    """The time, the message and the fields of each whole packet."""
    data, at = log.read_bytes(), 0
    while at + 20 <= len(data) and (end := at + 20 + data[at + 9]) <= len(data):
        yield (struct.unpack_from(">Q", data, at)[0] / 1e6, data[at + 15],
               data[at + 18:end - 2].ljust(255, b"\0"))
        at = end


def time_of(sighting):
    return datetime.fromisoformat(sighting["time"]).timestamp()


class SecondLook(FeedTest):
    def setUp(self):
        super().setUp()
        self.clips = self.folder / "clips"

    def look(self, *flags, model=TINY):
        out = Path(tempfile.mkdtemp(dir=self.folder))
        self.done = run_feed(*model, "--source", self.clips, "--once", "--sightings", out, *flags)
        self.assertEqual(self.done.returncode, 0, self.done.stderr)
        return read_sightings(out / "0001")

    def await_positions(self, earlier=0):
        """Until two new segments are over whose logs have them."""
        wait_for(lambda: sum(any(message == POSITION for _, message, _ in entries_of(log))
                             for log in sorted(self.clips.glob("*.tlog"))[earlier:]) > 2, "logs")

    def hover(self, section, controller, view, ending):
        """Gives the live run's red object."""
        wire, port = self.enterContext(pseudo_terminal())
        config = self.config(f'{view}[{section}]\nserial = "{port}"\n[sightings]\nclasses = "red"\n'
                             "[record]\nsegment_seconds = 1\noverlay = false\n")
        earlier = len(list(self.clips.glob("*.tlog")))
        with controller(wire):
            feed = self.start("--source", self.clip(), "--config", config, "--record", self.clips,
                              "--sightings", self.folder / section, rtsp="off")
            self.await_positions(earlier)
            [red] = wait_for(lambda: [one for one in read_sightings(self.folder / section / "0001")
                                      if "lat" in one], "a position")
            feed.stop(ending)
        return red

    def test_two_runs_on_two_links_keep_their_own_cameras_and_times(self):
        first = self.hover("mavlink", Autopilot, DOWNWARDS, signal.SIGKILL)
        for file in sorted(self.clips.iterdir())[-6:-3]:
            os.truncate(file, file.stat().st_size * 3 // 4 | 1)
        began = time.time()
        second = self.hover("msp", Betaflight, DOWNWARDS.replace("-90", "-50"), signal.SIGTERM)
        self.assertGreater(metres_between(first, second), 30)

        again = self.look("--classes", "red")
        self.assertRegex(self.done.stderr, r"\.ts is cut short.*loss of power")
        self.assertNotIn("burned", self.done.stderr)
        self.assertEqual(len(again), 2)
        for live in (first, second):
            [same] = [one for one in again if metres_between(one, live) < 1]
            self.assertAlmostEqual(same["radius_m"], live["radius_m"], delta=1)
            self.assertAlmostEqual(time_of(same), time_of(live), delta=5)
        self.assertLess(time_of(first), 1_750_001_000, "by the autopilot's clock")
        self.assertGreater(time_of(second), began - 1, "by the computer's")

        log = list(entries_of(max(self.clips.glob("*.tlog"))))
        self.assertEqual(log, sorted(log, key=lambda entry: entry[0]))
        self.assertEqual({struct.unpack_from("<4x2i", fields) for _, message, fields in log
                          if message == POSITION}, {tuple(round(one * 1e7) for one in HOME)})

        [one] = self.look("--classes", "red", "--config",
                          self.config("[view]\npitch_degrees = -90\n"))
        self.assertLess(metres_between(one, first), 1, "the user's mount and the folder's lens")

    def test_the_log_is_made_whole_when_the_radio_stops_the_recording(self):
        wire, port = self.enterContext(pseudo_terminal())
        radio = self.enterContext(Autopilot(wire))
        self.start("--source", self.clip(), "--record", self.clips, "--config", self.config(
            f'[mavlink]\nserial = "{port}"\n[switches]\nrecord = 7\n'), rtsp="off")
        [log] = wait_for(lambda: list(self.clips.glob("*.tlog")), "a log")
        wait_for(lambda: any(entry[1] == POSITION for entry in entries_of(log)), "a position")
        radio.switch(7, high=False)

        def outlasts_the_pictures():
            last_ms = max(struct.unpack_from("<I", fields)[0]
                          for _, message, fields in entries_of(log) if message == POSITION)
            return last_ms * 1e6 > read_results(log.with_suffix(".jsonl"))[-1]["pts_ns"] + 2e8

        wait_for(outlasts_the_pictures, "the rest of the log")

    def test_the_demo_is_logged_and_its_boxes_are_mentioned(self):
        with Feed("--source", "demo", "--record", self.clips, "--config",
                  self.config("[camera]\nwidth = 320\nheight = 240\nfps = 10\n"
                              "[record]\nsegment_seconds = 1\n"), rtsp="off") as feed:
            self.await_positions()
            feed.stop()
        placed = [one for one in self.look(model=BUILTIN) if "lat" in one]
        self.assertIn("has the overlay burned in", self.done.stderr)
        self.assertLess(min(metres_between(one, {"lat": 40.87, "lon": -119.06}) for one in placed),
                        100)

    def test_a_clean_recording_leaves_the_boxes_in_the_stream(self):
        def drawn_pixels(picture):
            return sum(abs(red - blue) > 40 or abs(green - 128) > 40
                       for red, green, blue in zip(*[iter(picture)] * 3)) - 2 * 40 * 30

        feed = self.start("--source", self.clip(), "--record", self.clips, "--config",
                          self.config("[record]\noverlay = false\n"))
        wait_for(lambda: drawn_pixels(play(feed.url, 1)[0]) > 1000, "boxes in the stream")
        feed.wait_frames(10)
        self.assertEqual(feed.stop(), 0)
        for picture in play(str(min(self.clips.glob("*.ts"))), 10):
            self.assertLess(drawn_pixels(picture), 50)
        self.assertIn('"red"', min(self.clips.glob("*.jsonl")).read_text())
        self.assertEqual({one["no_position"] for one in self.look()}, {"no telemetry"})
        self.assertIn("made with no telemetry", self.done.stderr)

    def test_an_earlier_releases_folder_has_its_times_and_no_positions(self):
        shutil.copytree(RELEASED, self.clips, copy_function=shutil.copyfile)
        (self.clips / "feed-000002-20270101-100700.ts").touch()
        seen = self.look("--output", self.folder / "all.mp4", model=BUILTIN)
        self.assertRegex(self.done.stderr, "(?s)may have boxes burned in.*has no .tlog.*"
                                           "000002.* has no picture")
        self.assertEqual({one["no_position"] for one in seen},
                         {"the recording has no telemetry log"})
        self.assertAlmostEqual(min(map(time_of, seen)), datetime(2027, 1, 1, 10, 6, 43).timestamp(),
                               delta=2)

    def test_mistakes_are_refused(self):
        shutil.copytree(RELEASED, self.clips)
        for flags, words in [
                (("--source", self.folder), "none of drone-feed's recordings"),
                (("--source", self.clips, "--results", min(self.clips.glob("*.jsonl"))),
                 "would overwrite part of a recording")]:
            done = run_feed(*TINY, "--once", *flags)
            self.assertEqual(done.returncode, 1)
            self.assertIn(words, done.stderr)


if __name__ == "__main__":
    unittest.main()
