#!/usr/bin/python3
"""A whole search in a browser: across runs, after landing, and with hundreds of sightings."""
import csv
import io
import json
import signal
import unittest
import zipfile
from urllib.parse import urlsplit

from feed_harness import ffmpeg, wait_for
from harness import output_of
from page_harness import MARKUP, PageTest
from web_harness import get_json, request, write_run


class Runs(PageTest):
    def searched(self):
        """In square metres, once there are any."""
        self.browser.press("#map-tab")
        wait_for(lambda: self.browser.visible("#searched").text != "Searched: 0 m²", "coverage")
        area = int(self.browser.visible("#searched").text.split()[1])
        self.browser.press("#sightings-tab")
        return area

    def test_three_runs_are_one_search(self):
        browser = self.browser
        self.launch()
        browser.get(self.page)
        browser.press("#watch")
        self.judge("red 1", "dismiss")
        browser.press("#map-tab")
        browser.visible("#searched", "Searched: 0 m²")  # as nobody was looked for
        browser.press("#sightings-tab")
        self.feed.stop(signal.SIGKILL)

        self.launch(classes="")
        self.judge(f"{MARKUP} 2", "confirm")
        first_area = self.searched()
        self.feed.stop(signal.SIGKILL)

        self.launch(classes="", pitch=-55)
        browser.visible("#cards strong", " 4")
        red, blue = sorted(self.titles(), reverse=True)
        self.judge(red, "confirm")
        wait_for(lambda: self.searched() > first_area, "more coverage")
        self.assertEqual(self.feed.stop(), 0)

        self.review()
        browser.visible("#link", "Review")
        self.assertEqual(browser.texts("video, #mark, #record, #controls-tab"), [])
        browser.choose("#stage", "All")
        browser.visible("#cards strong", "red 1")
        self.assertEqual(sorted(title[-1] for title in self.titles()), list("1234"))
        self.judge("red 1", "confirm")
        self.judge(f"{MARKUP} 2", "dismiss")
        self.open_sighting(blue)
        browser.visible("#detail-facts", "Run 3")
        self.close_sighting()
        area = self.searched()

        browser.press("#files-tab")
        browser.visible("#search-summary", "Runs 1 to 3: 4 sightings, 2 confirmed, 1 to judge")
        download = request(self.page, urlsplit(browser.property_of("#for-team", "href")).path)
        zipfile.ZipFile(io.BytesIO(download.body)).extractall(team := self.folder / "team")
        self.check_files(team, {"red 1": True, red: True, blue: False}, area)
        self.assert_no_complaints()

    def check_files(self, team, confirmed, area):
        def read(*command):
            return list(csv.DictReader(io.StringIO(output_of(*command))))

        [geojson], [kml], [gpx] = (team.rglob(f"*.{kind}") for kind in ("geojson", "kml", "gpx"))
        features = read("ogr2ogr", "-f", "CSV", "/vsistdout/", geojson, "-where", "label != ''")
        self.assertEqual({one["title"]: one["confirmed"] == "1" for one in features}, confirmed)
        for one in features:
            self.assertEqual((geojson.parent / one["picture"]).read_bytes()[:2], b"\xff\xd8")
        [ground] = read("ogr2ogr", "-f", "CSV", "/vsistdout/", geojson, "-dialect", "SQLite",
                        "-sql", "SELECT ST_Area(geometry, 1) AS area FROM search WHERE area_m2 > 0")
        self.assertAlmostEqual(float(ground["area"]), area, delta=0.02 * area)
        self.assertIn("POLYGON", output_of("ogrinfo", "-al", "-q", kml))
        for kind, path in (("kml", kml), ("gpx", gpx)):
            points = read("gpsbabel", "-i", kind, "-f", path, "-o", "unicsv", "-F", "-")
            self.assertEqual(len(points), len(confirmed), kind)
            for title in confirmed:
                self.assertTrue(any(title in point["Name"] for point in points), (kind, title))

    def test_a_new_search_leaves_the_earlier_one_open_to_judging(self):
        browser = self.browser
        self.launch()
        browser.get(self.page)
        browser.visible("#cards strong", "red 1")
        browser.press("#files-tab")
        browser.press("#new-search")
        browser.press("#keep-search")
        browser.await_no_dialog()
        browser.press("#new-search")
        browser.visible("#question", "1 still to judge")
        browser.press("#begin")
        browser.visible("#search-summary", "Run 2:")
        browser.press("#stored button", "Open")
        browser.visible("#earlier", "run 1")
        self.judge("red 1", "confirm")
        browser.press("#to-present")
        browser.visible("#cards button:not([data-stage=confirmed])", "red")
        for query, verdict in (("?search=1", True), ("", False)):
            [found] = [one for one in get_json(self.page, f"/api/search.geojson{query}")["features"]
                       if one["properties"].get("label")]
            self.assertEqual(found["properties"]["confirmed"], verdict)

        browser.get(self.page + "#search=99")
        browser.visible("#toast", "cannot be opened")
        browser.await_live()

    def test_new_sightings_move_nothing(self):
        browser = self.browser
        self.launch()
        browser.get(self.page)
        browser.visible("#cards strong", "red 1")
        request(self.page, "/api/mark", {})
        request(self.page, "/api/sightings/1", {"verdict": "dismissed"})
        browser.visible("#cards [data-stage=dismissed]")
        browser.visible("#cards strong", "mark")
        self.assertEqual(self.titles(), ["red 1", "mark 2"])
        browser.press("#newer")
        self.assertEqual(self.titles(), ["mark 2"])


class Hundreds(PageTest):
    def setUp(self):
        """The lower its number, the likelier it is. The third has lost its picture."""
        super().setUp()
        picture = ffmpeg("-f", "lavfi", "-i", "color=green:s=64x64", "-frames:v", "1", "-f",
                         "mjpeg", "-").stdout
        write_run(self.seen / "0001", [
            ({"score": 1 - number / 1000, "label": "car" if number % 100 == 0 else "person"},
             number != 3 and picture, picture) for number in range(1, 501)])
        self.review()
        self.browser.get(self.page)
        self.browser.visible("#cards strong", "person 1")

    def verdicts(self):
        lines = (self.seen / "0001/journal.jsonl").read_text().splitlines()
        latest = {line.get("sighting"): line.get("verdict") for line in map(json.loads, lines)}
        return {number: verdict for number, verdict in latest.items() if verdict}

    def test_sheets_are_swept_and_a_double_tap_judges_nothing_unseen(self):
        browser, size = self.browser, len(self.titles())
        self.assertEqual(self.titles(), [f"person {number + 1}" for number in range(size)])
        browser.visible("#cards li:nth-child(3)", "No picture")

        self.open_sighting("person 2")
        confirm = browser.middle_of("#confirm")
        browser.tap_at(*confirm, times=2)
        browser.visible("#toast", "Confirmed person 2")
        self.assertEqual(browser.texts("#detail-title"), ["person 3"])
        browser.press("#next")
        browser.press("#previous")
        browser.press("#dismiss")
        browser.visible("#toast", "Dismissed person 3")
        self.close_sighting()
        self.assertEqual(self.verdicts(), before := {2: "confirmed", 3: "dismissed"})

        browser.visible("#sweep", f"these {size - 2}")
        browser.tap_at(*browser.middle_of("#sweep"), times=2)
        browser.visible("#toast", f"Dismissed {size - 2} sightings")
        undo = browser.visible("#toast button", "Undo")
        self.assertEqual(self.titles()[0], f"person {size + 1}")
        self.assertEqual(self.verdicts(), dict.fromkeys(range(1, size + 1), "dismissed") | before)
        browser.execute_script("arguments[0].click()", undo)
        wait_for(lambda: self.verdicts() == before, "the sweep to be undone")
        browser.visible("#cards li:first-child strong", "person 1")

        browser.choose("#kind", "car")
        self.assertEqual(self.titles(), [f"car {hundred}00" for hundred in range(1, 6)])
        browser.choose("#order", "Newest")
        self.assertEqual(self.titles()[0], "car 500")
        browser.visible("#sweep", "these 5")
        browser.press("#sweep")
        browser.visible("#no-sightings", "All of this kind are judged")
        self.assert_no_complaints()

    def test_a_tap_on_the_map_opens_what_it_hit(self):
        browser = self.browser
        self.open_sighting("person 7")
        browser.press("#point-out")
        for _ in range(4):
            browser.press("#zoom-out")
        x, y = browser.middle_of("#plan")
        # Its pin, and then its number. Smaller pins crowd both.
        for across in (0, 17):
            browser.tap_at(x + across, y)
            self.assertEqual(browser.texts("#detail-title"), ["person 7"])
            self.assertNotEqual(browser.visible("#progress").text, "1 of 1")
            self.close_sighting()
        browser.visible("#unrecorded", "run 1")


if __name__ == "__main__":
    unittest.main()
