"""A search through the whole program: restarts, review, and the download for the team."""
import io
import json
import re
import shutil
import signal
import unittest
import zipfile

from autopilot import Autopilot, pseudo_terminal
from feed_harness import Feed, FeedTest, run_feed, wait_for
from harness import ROOT
from sightings_harness import read_sightings
from web_harness import WEB, get_json, page_of, request

RELEASED_RUN = ROOT / "tests/release/stored/sightings/0001"
CONFIRM, DISMISS = {"verdict": "confirmed"}, {"verdict": "dismissed"}


class Search(FeedTest):
    def setUp(self):
        super().setUp()
        self.seen = self.folder / "seen"

    def fly(self, *flags, settings=""):
        link, port = self.enterContext(pseudo_terminal())
        self.enterContext(Autopilot(link))
        self.feed = self.start(
            "--source", self.clip(), *WEB, "--sightings", self.seen, *flags, "--config",
            self.config(f'{settings}[view]\nhfov_degrees = 10\npitch_degrees = -90\n'
                        f'[mavlink]\nserial = "{port}"\n'), rtsp="off")
        self.page = page_of(self.feed)

    def review(self, folder):
        self.feed = self.enterContext(Feed("--review", folder, *WEB, rtsp=None))
        self.page = page_of(self.feed)

    def post(self, path, body):
        reply = request(self.page, path, body)
        self.assertEqual(reply.status, 200, reply.body)

    def features(self, query=""):
        return {one["properties"]["title"]: one
                for one in get_json(self.page, "/api/search.geojson" + query)["features"]}

    def placed(self, run):
        return {seen["title"] for seen in read_sightings(self.seen / run) if "lat" in seen}

    def test_a_restart_goes_on_until_the_pilot_begins_another(self):
        self.fly("--record", self.folder / "clips")
        known = wait_for(lambda: len(found := self.placed("0001")) == 2 and found, "sightings")
        self.post("/api/runs/1/sightings/2", CONFIRM)
        first = read_sightings(self.seen / "0001")[0]
        self.assertEqual((first["title"][-2:], first["confirmed"]), (" 2", True), "at once")
        wait_for(lambda: all("recording" in self.features()[title]["properties"]
                             for title in known),
                 "their places in a recording that began after they were first seen")
        self.feed.stop(signal.SIGKILL)

        self.fly()
        self.feed.expect("going on from run 1, with 2 sightings")
        wait_for(lambda: self.placed("0002") == known, "the same objects")
        self.assertTrue(read_sightings(self.seen / "0002")[0]["confirmed"])
        self.post("/api/mark", {})
        self.assertEqual(len([title for title in self.features() if title[-1].isdigit()]), 3)

        self.post("/api/search", {})
        wait_for(lambda: len(self.placed("0003")) == 2, "the objects as news")
        self.assertEqual({title[-1] for title in self.placed("0003")}, {"1", "2"})
        self.assertFalse(any(one["properties"].get("confirmed")
                             for one in self.features().values()))
        self.post("/api/runs/2/sightings/2", DISMISS)
        self.assertNotIn(first["title"], self.features("?search=1"))
        self.assertNotIn(first["title"], self.placed("0001") | self.placed("0002"))
        self.assertEqual(self.feed.stop(), 0)

    def test_ground_counts_only_while_people_are_looked_for(self):
        self.fly(settings='[inference]\nclasses = "red"\ntiles = "auto"\n')
        wait_for(lambda: self.placed("0001"), "a sighting")
        self.assertNotIn("Searched ground", self.features())
        self.post("/api/settings", {"classes": ""})
        ground = wait_for(lambda: self.features().get("Searched ground"), "searched ground")
        # From 50 m it sees 8.7 m by 6.6 m, and a cell is about 14 square metres.
        self.assertAlmostEqual(ground["properties"]["area_m2"], 57, delta=35)

    def test_released_runs_are_judged_and_downloaded_whole(self):
        for name in ("0001", "0002"):
            shutil.copytree(RELEASED_RUN, self.seen / name)
        count = len(read_sightings(RELEASED_RUN))
        self.review(self.seen)
        self.post("/api/runs/1/sightings/3", CONFIRM)
        self.post("/api/runs/2/sightings/3", DISMISS)
        self.assertEqual(len(read_sightings(self.seen / "0002")), count - 1)
        self.assertTrue((self.seen / "0001/journal.jsonl").read_bytes().startswith(
            (RELEASED_RUN / "journal.jsonl").read_bytes()))

        whole = request(self.page, "/api/search.zip")
        bundle = zipfile.ZipFile(io.BytesIO(whole.body))
        self.assertIsNone(bundle.testzip())
        files = {name.partition("/")[2]: bundle.read(name) for name in bundle.namelist()}
        titles = [one["properties"]["title"]
                  for one in json.loads(files["search.geojson"])["features"]]
        self.assertEqual(len(set(titles)), 2 * count - 1 + 1, "with the path")
        self.assertEqual([title.split()[-1] for title in titles[:3]], ["1-1", "2-1", "1-3"])
        report = files["report.html"].decode()
        self.assertIn("The searched ground was not recorded", report)
        named = set(re.findall(r'(?:src|href)="([^"#:]+)"', report))
        self.assertEqual(named, set(files) - {"report.html"})
        self.assertEqual(len(named), 2 * (2 * count - 1) + 3)
        self.assertEqual(files["runs/0002/pictures/4.jpg"],
                         (RELEASED_RUN / "pictures/4.jpg").read_bytes())
        rest = request(self.page, "/api/search.zip", Range="bytes=5000-",
                       **{"If-Range": whole.headers["ETag"]})
        self.assertEqual((rest.status, rest.body), (206, whole.body[5000:]))

        for path in ("/api/mark", "/api/search", "/api/settings"):
            self.assertEqual(request(self.page, path, {}).status, 409)
        self.assertEqual(self.feed.stop(), 0)
        self.assertEqual(sorted(run.name for run in self.seen.iterdir()), ["0001", "0002"])

    def test_review_takes_one_runs_folder_and_explains_any_other(self):
        shutil.copytree(RELEASED_RUN, self.seen / "0007")
        shutil.copytree(RELEASED_RUN, self.folder / "monday")
        self.review(self.seen / "0007")
        self.assertGreater(len(self.features()), 10)
        for folder, words in (("missing", "No such file"), (".", "holds no runs"),
                              ("monday", "named by its number")):
            done = run_feed("--review", self.folder / folder)
            self.assertEqual(done.returncode, 1)
            self.assertIn(words, done.stderr)


if __name__ == "__main__":
    unittest.main()
