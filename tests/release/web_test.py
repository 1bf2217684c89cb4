"""The released routes of the page, and the JSON that they take and give."""
import json
import unittest

from feed_harness import Feed, wait_for
from pinned import Includes, ReleaseTest
from web_harness import WEB, Events, WebViewer, get_json, page_of, request

PLACE = [float, float]
# Each setting that can change while running, with a value that is not its default.
SETTINGS = {
    "record": False, "bitrate_kbps": 900, "threshold": 0.6, "candidate_threshold": 0.2,
    "iou_threshold": 0.5, "max_detections": 50, "min_size": 0.01, "max_size": 0.9, "top_k": 2,
    "classes": "gate,cone", "inference_interval": 2, "style": "boxes", "color_by": "track",
    "inset": True, "status_line": False}
STATUS = {
    "version": 1, "has_signal": True, "frames": int, "viewers": int, "undervoltage": bool,
    "free_bytes": int, "recording": bool, "finds_sightings": True, "keeps_marks": True, "run": 1,
    "warnings": list, "settings": {key: type(value) for key, value in SETTINGS.items()},
    "inference": {"backend": "sim", "state": "ready", "simulated": True, "frame_rate": float,
                  "inference_rate": float, "temperature": None, "faults": 0},
    "aircraft": {"place": PLACE, "height_m": float, "heading_degrees": float, "satellites": int}}
FEATURE = {
    "type": "Feature", "id": int, "geometry": {"type": "Point", "coordinates": PLACE},
    "properties": {"title": str, "label": str, "score": float, "time": str, "last_time": str,
                   "seconds": float, "views": int, "picture": str, "surroundings": str,
                   "radius_m": float, "moving": bool, "confirmed": bool}}
SIGHTING = {"sighting": int, "label": str, "first_ms": int, "last_ms": int, "seconds": float,
            "views": int, "score": float, "place": PLACE, "radius_m": float, "moving": bool,
            "seen_from": PLACE, "box": [float] * 4}
PATH = {"path": PLACE, "time_ms": int, "height_m": float, "in_view": Includes([PLACE])}
# Each download, and something that it holds.
DOWNLOADS = {
    "/": b"<html", "/api/sightings.geojson": b"FeatureCollection", "/api/sightings.kml": b"<kml",
    "/api/sightings.gpx": b"<gpx", "/api/pictures/1.jpg": b"\xff\xd8",
    "/api/pictures/1-around.jpg": b"\xff\xd8", "/runs/0001/journal.jsonl": b'"format"'}


class Page(ReleaseTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        feed = cls.enterClassContext(Feed("--source", "demo", *WEB, "--sightings", "seen",
                                          "--record", "recordings", cwd=cls.folder))
        cls.page = page_of(feed)
        wait_for(lambda: request(cls.page, "/runs/0001/pictures/1-around.jpg").status == 200
                 and b'"sighting"' in request(cls.page, "/runs/0001/journal.jsonl").body
                 and get_json(cls.page, "/api/files")["recordings"], "a sighting and a recording")

    def post(self, path, body):
        reply = request(self.page, path, body)
        self.assertIn(reply.status, (200, 202), reply.body)  # CHANGELOG.md tells of 202
        return json.loads(reply.body)

    def features(self):
        return {one["id"]: one for one in get_json(self.page, "/api/sightings")["features"]}

    def journal(self):
        lines = request(self.page, "/runs/0001/journal.jsonl").body.split(b"\n")[:-1]
        return [json.loads(line) for line in lines]

    def test_status_and_files(self):
        status = get_json(self.page, "/api/status")
        self.assert_holds(STATUS, status)
        self.assertIn("result_age_ms", status["inference"])
        self.assert_holds(
            {"runs": [{"name": "0001", "started_ms": int, "source": str, "has_report": bool}],
             "recordings": Includes([{"name": str, "bytes": int}])},
            get_json(self.page, "/api/files"))

    def test_downloads(self):
        self.assert_holds(Includes([FEATURE]), list(self.features().values()))
        self.assert_holds(Includes([{"format": str, "version": 1}, SIGHTING, PATH]), self.journal())
        for path, content in DOWNLOADS.items():
            reply = request(self.page, path)
            self.assertEqual((path, reply.status, content in reply.body), (path, 200, True))

    def test_events_and_video(self):
        with Events(self.page) as events:
            self.assert_holds([{"resumed": False, "styles": Includes(["auto", "none"])}],
                              events.next("start"))
            self.assert_holds(Includes([SIGHTING, PATH]), events.next("journal"))
            self.assert_holds([STATUS], events.next("status"))
        with Events(self.page, after=events.last_id) as events:
            self.assert_holds([{"resumed": True}], events.next("start"))
        with WebViewer(self.page) as viewer:
            self.assertRegex(viewer.fragment(), rb"(?s)^....ftyp.*moov.*moof.*mdat")

    def test_settings(self):
        self.addCleanup(self.post, "/api/settings", get_json(self.page, "/api/status")["settings"])
        self.assert_holds(SETTINGS, self.post("/api/settings", SETTINGS))
        refusal = request(self.page, "/api/settings", {"top_k": 5, "threshold": 7})
        self.assertGreaterEqual(refusal.status, 400)
        self.assert_holds({"error": str}, json.loads(refusal.body))
        self.assert_holds(SETTINGS, self.post("/api/settings", {}))

    def test_verdicts_and_marks(self):
        self.post("/api/sightings/1", {"verdict": "confirmed"})
        wait_for(lambda: self.features()[1]["properties"]["confirmed"], "the confirmation")
        self.post("/api/sightings/1", {"verdict": "dismissed"})
        wait_for(lambda: 1 not in self.features(), "the dismissal")
        self.post("/api/sightings/1", {"verdict": None})
        wait_for(lambda: 1 in self.features(), "the sighting's return")
        self.post("/api/mark", b"")
        wait_for(lambda: any(line.get("label") == "mark" for line in self.journal()), "the mark")

    def test_other_sites_are_refused(self):
        self.assertEqual(request(self.page, "/api/status", Host="other.example").status, 403)
        self.assertEqual(request(self.page, "/api/settings", {},
                                 Origin="http://other.example").status, 403)


if __name__ == "__main__":
    unittest.main()
