"""Nothing is said to be saved until it is, and a full disk or a second program costs little."""
import json
import signal
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from feed_harness import FeedTest, probe, read_results, wait_for
from harness import BIN
from sightings_harness import read_sightings
from web_harness import WEB, Events, get_json, page_of, request

CONFIRM = {"verdict": "confirmed"}


class LossTest(FeedTest):
    def setUp(self):
        super().setUp()
        self.card = self.folder.resolve() / "card"
        self.disk = self.folder / "disk"
        self.disk.touch()
        self.source = self.clip()

    def launch(self, *flags, settings="", environment=None):
        faulty = {"LD_PRELOAD": str(BIN.parent / "test-bin/libfaulty_disk.so"),
                  "TPUINFER_FAULTY_DISK": str(self.disk)}
        self.feed = self.start("--source", self.source, *WEB, "--config", self.config(settings),
                               *flags, rtsp="off", environment=environment or faulty)
        self.page = page_of(self.feed)
        return self.feed

    def status(self):
        return get_json(self.page, "/api/status")

    def post(self, path, body):
        reply = request(self.page, path, body)
        return reply.status, json.loads(reply.body)


class Sightings(LossTest):
    def launch(self, **options):
        super().launch("--sightings", self.card, **options)
        wait_for(lambda: len(get_json(self.page, "/api/sightings")["features"]) == 2
                 and self.status()["run"], "two sightings")

    def verdicts(self, run):
        entries = read_results(self.card / run / "journal.jsonl")
        latest = {entry["sighting"]: entry.get("verdict")
                  for entry in entries if "sighting" in entry}
        return {number: verdict for number, verdict in latest.items() if verdict}

    def test_a_verdict_reaches_its_own_run_after_a_kill(self):
        self.launch()
        with Events(self.page) as events:
            unnumbered = events.next("start")[0]["run"]
        self.assertEqual(self.post(f"/api/runs/{unnumbered}/sightings/1", CONFIRM), (200, {}))
        self.feed.stop(signal.SIGKILL)
        self.launch()
        self.assertEqual(self.post("/api/runs/1/sightings/2", {"verdict": "dismissed"}), (200, {}))
        for run in (unnumbered, "7", "1x"):
            self.assertEqual(self.post(f"/api/runs/{run}/sightings/2", CONFIRM)[0], 404)
        self.assertEqual(self.verdicts("0001"), {1: "confirmed", 2: "dismissed"})
        self.assertEqual([seen["confirmed"] for seen in read_sightings(self.card / "0001")], [True])
        self.assertEqual(self.verdicts("0002"), {})

    def test_each_of_many_quick_marks_is_on_the_disk_when_it_is_answered(self):
        self.launch()
        with ThreadPoolExecutor(20) as pool:
            replies = list(pool.map(lambda _: self.post("/api/mark", {}), range(20)))
        self.feed.stop(signal.SIGKILL)
        self.assertEqual(replies, [(200, {})] * 20)
        marks = {entry["sighting"] for entry in read_results(self.card / "0001/journal.jsonl")
                 if entry.get("label") == "mark"}
        self.assertEqual(len(marks), 20)
        self.assertTrue(all((self.card / f"0001/pictures/{mark}.jpg").exists() for mark in marks))

    def decide_on_a_full_disk(self):
        self.launch()
        self.assertEqual(self.post("/api/runs/1/sightings/2", {"verdict": None}), (200, {}))
        self.disk.write_text(f"fill {self.card}")
        for path, body in (("/api/runs/1/sightings/1", CONFIRM), ("/api/mark", {})):
            status, reply = self.post(path, body)
            self.assertEqual(status, 202)
            self.assertIn("only in memory", reply["warning"])
        self.feed.expect("MARK NOT SAVED")
        wait_for(lambda: self.status()["unsaved"] == 2, "the count")
        self.assertIn("only in memory", " ".join(self.status()["warnings"]))
        self.assertIn(b"mark 3", request(self.page, "/api/sightings.kml").body)

    def test_stopping_on_a_full_disk_fails_with_the_number_lost(self):
        self.decide_on_a_full_disk()
        self.assertEqual(self.feed.stop(), 1)
        self.assertIn("2 sightings were lost, 2 with a verdict or a mark", self.feed.log)
        self.assertRegex(self.feed.log, 'not saved: {"sighting":1,.*"confirmed"')

    def test_a_disk_that_is_back_just_before_the_stop_gets_everything(self):
        self.decide_on_a_full_disk()
        self.disk.write_text("")
        self.assertEqual(self.feed.stop(), 0)
        self.assertEqual(self.verdicts("0001"), {1: "confirmed"})
        self.assertEqual(len(read_sightings(self.card / "0001")), 3)

    def test_a_clock_that_is_set_in_flight_dates_the_earlier_sightings(self):
        (clock := self.folder / "clock").write_text("@1970-01-01 00:10:00")
        library = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
        self.launch(environment={"LD_PRELOAD": str(library), "FAKETIME_TIMESTAMP_FILE": str(clock),
                                 "FAKETIME_NO_CACHE": "1", "DONT_FAKE_MONOTONIC": "1", "TZ": "UTC"})

        def years():
            return {one["properties"]["time"][:4]
                    for one in get_json(self.page, "/api/sightings")["features"]}

        self.assertEqual(years(), {"1970"})
        (later := self.folder / "later").write_text("@2031-06-01 12:00:00")
        later.replace(clock)
        wait_for(lambda: years() == {"2031"}, "the new time")
        self.assertEqual(self.feed.stop(), 0)
        self.assertIn("Sightings of 2031-06-01", (self.card / "0001/report.html").read_text())


class Recordings(LossTest):
    def launch(self, *flags):
        settings = "[source]\nqueue_frames = 100\n[record]\nsegment_seconds = 1\n"
        return super().launch("--record", self.card, *flags, settings=settings)

    def segments(self):
        return sorted(self.card.glob("*.ts"))

    def test_a_segment_has_the_results_of_its_own_frames_and_all_of_them(self):
        self.launch("--results", everything := self.folder / "results.jsonl")
        wait_for(lambda: len(self.segments()) > 2, "segments")
        for wanted in (False, True):
            self.assertEqual(self.post("/api/settings", {"record": wanted})[0], 200)
            self.feed.wait_frames(30)
        self.assertEqual(self.feed.stop(), 0)
        for segment in self.segments()[1:]:
            video = probe(segment)
            start, count = float(video["start_time"]) - 3600, int(video["nb_read_frames"])
            own = [line for line in read_results(everything) if line["pts_ns"] / 1e9 > start - 1e-3]
            self.assertEqual(read_results(segment.with_suffix(".jsonl")), own[:count], segment)

    def test_a_disk_that_stays_full_costs_one_segment_and_is_not_called_recording(self):
        self.card.mkdir()
        for number in range(1, 9):
            (self.card / f"feed-{number:06}-20250601-093000.ts").write_bytes(bytes(1_000_000))
        self.disk.write_text(f"fill {self.card}")
        self.launch().expect("No space left")
        for _ in range(2):
            status, reply = self.post("/api/settings", {"record": True})
            self.assertEqual((status, reply["record"]), (202, True))
            self.assertIn("nothing has been recorded", reply["warning"])
        self.assertFalse(self.status()["recording"])
        self.assertEqual(len(self.segments()), 7)
        self.disk.write_text("")
        wait_for(lambda: self.status()["recording"], "the recording")

    def test_two_programs_in_one_folder_never_share_a_number(self):
        feeds = [self.launch(), self.launch()]
        wait_for(lambda: len(self.segments()) >= 8, "segments")
        self.assertEqual([feed.stop() for feed in feeds], [0, 0])
        numbers = [int(segment.name.split("-")[1]) for segment in self.segments()]
        self.assertEqual(numbers, list(range(1, len(numbers) + 1)))
        self.assertNotIn("warning", feeds[0].log + feeds[1].log)


if __name__ == "__main__":
    unittest.main()
