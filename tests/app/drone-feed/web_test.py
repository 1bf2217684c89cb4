"""The page's server, its access rules and the publisher, with no browser."""
import json
import os
import re
import signal
import socket
import struct
import unittest
import urllib.error
import urllib.request
from urllib.parse import urlsplit

from feed_harness import DEADLINE, FeedTest, play, probe, read_results, run_feed, wait_for
from web_harness import (WEB, Events, MediaServer, WebViewer, come_and_go, get_json, page_of,
                         request)

WEBSOCKET = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13",
             "Sec-WebSocket-Key": "c2l4dGVlbiBsZXR0ZXJzIQ=="}


class WebTest(FeedTest):
    def serve(self, *flags, settings="", **clip):
        self.feed = self.start("--source", self.clip(**clip), *WEB, "--config",
                               self.config(settings), *flags, rtsp="off")
        self.page = page_of(self.feed)
        self.feed.expect("Inference:")

    def refused(self, status, words, *arguments, **options):
        reply = request(self.page, *arguments, **options)
        self.assertEqual(reply.status, status, reply.body)
        self.assertRegex(json.loads(reply.body)["error"], words)

    def settings(self):
        return get_json(self.page, "/api/status")["settings"]

    def sightings(self):
        return {feature["properties"]["label"]: feature
                for feature in get_json(self.page, "/api/sightings")["features"]}


class Video(WebTest):
    def test_it_is_an_mp4_that_starts_at_a_keyframe(self):
        self.serve("--style", "none", "--no-status", size="328x248")
        with WebViewer(self.page) as viewer:
            (saved := self.folder / "video.mp4").write_bytes(
                b"".join(viewer.fragment() for _ in range(30)))
        stream = probe(saved)
        self.assertEqual((stream["width"], stream["height"], stream["nb_read_frames"]),
                         (328, 248, "30"))
        red, green, _ = play(str(saved), 30)[0][(75 * 320 + 100) * 3:][:3]
        self.assertGreater(red - green, 150)

    def test_a_new_size_gets_a_new_header(self):
        self.feed = self.start("--source", self.folder / "late.mkv", *WEB, "--config",
                               self.config("[source]\nwait = true\n"), rtsp="off")
        with WebViewer(page_of(self.feed)) as viewer:
            self.assertIn(struct.pack("!HH", 640, 480), viewer.fragment()[:700])
            self.clip().rename(self.folder / "late.mkv")
            header = wait_for(lambda: re.match(b"(?s)....ftyp.{600}", viewer.fragment()), "it")
            self.assertIn(struct.pack("!HH", 320, 240), header[0])

    def test_viewers_come_and_go_at_no_cost_to_others(self):
        self.serve(settings="[source]\nqueue_frames = 500\n", size="96x64", rate=100, noise=30)
        figures = come_and_go(self.feed, 40)
        self.assertEqual(figures["frames_missing"], 0)
        self.assertLessEqual(figures["descriptor_growth"], 0)
        self.assertEqual(self.feed.stop(), 0)
        counters = self.feed.counters()
        self.assertEqual(counters["delivered"], counters["captured"])

    def test_a_slow_viewer_skips_to_a_keyframe_and_a_stalled_one_gives_way(self):
        self.serve("--bitrate", "8000", settings="[web]\nmax_viewers = 1\n", noise=60)
        with WebViewer(self.page, receive_buffer=2048) as slow:
            last = slow.frame()[0]
            self.refused(503, "web.max_viewers is 1", "/api/video")
            self.feed.wait_frames(60)
            for _ in range(60):
                number, is_keyframe = slow.frame()
                if number > (last := last + 1):
                    break
            self.assertTrue(number > last and is_keyframe)
            wait_for(lambda: request(self.page, "/api/video", method="HEAD").status == 200,
                     "the stalled viewer's place")


class Settings(WebTest):
    def test_they_change_the_results_until_a_reload(self):
        results = self.folder / "results.jsonl"
        self.serve("--results", results, "--record", self.folder / "clips")

        def labels():
            return {one["label"] for line in read_results(results)[-1:] for one in line["objects"]}

        wait_for(lambda: labels() == {"red", "blue"}, "both objects")
        wanted = {"threshold": 0.6, "classes": "blue", "style": "boxes", "bitrate_kbps": 900,
                  "record": False}
        before = self.settings()
        reply = request(self.page, "/api/settings", wanted)
        self.assertEqual(json.loads(reply.body), before | wanted)
        self.assertEqual(self.settings(), before | wanted)
        self.assertFalse(get_json(self.page, "/api/status")["recording"])
        wait_for(lambda: labels() == {"blue"}, "only the blue object")
        self.feed.process.send_signal(signal.SIGHUP)
        wait_for(lambda: labels() == {"red", "blue"}, "both objects again")
        wait_for(lambda: self.settings() == before | {"record": False}, "the file's settings")

    def test_a_mistake_is_named_and_changes_nothing(self):
        self.serve()
        before = self.settings()
        for wrong, words in [({"threshold": 2}, "threshold: .*1"), ({"threshold": "0.5"}, "number"),
                             ({"classes": ["red", "rde"]}, "no class 'rde'"),
                             ({"classes": "red\0"}, "one line"), ({"style": "bold"}, "boxes"),
                             ({"bitrate_kbps": 1.5}, "bitrate_kbps"),
                             ({"record": 1}, "true or false"),
                             ({"min_size": 0.9, "max_size": 0.1}, "above"),
                             ({"model": "other"}, "model: .*threshold")]:
            with self.subTest(wrong):
                self.refused(400, words, "/api/settings", {"inset": True} | wrong)
        for body in (b"", b"[]", b"{threshold: 0.6}", b"\xff", b"[" * 4000):
            self.refused(400, "JSON object", "/api/settings", body)
        self.refused(409, "--record", "/api/settings", {"record": True})
        self.refused(409, "--sightings", "/api/mark", {})
        self.assertEqual(self.settings(), before)

    def test_one_that_arrives_after_its_deadline_changes_nothing(self):
        self.serve()
        now = get_json(self.page, "/api/status")["uptime_ms"]
        change = ("/api/settings", {"threshold": 0.1})
        self.refused(412, "nothing was changed", *change, **{"Act-Before": str(now)})
        self.assertEqual(self.settings()["threshold"], 0.5)
        request(self.page, *change, **{"Act-Before": str(now + 1000 * DEADLINE)})
        self.assertEqual(self.settings()["threshold"], 0.1)


class Files(WebTest):
    def setUp(self):
        super().setUp()
        self.seen, self.clips = self.folder / "seen", self.folder / "clips"
        self.serve("--sightings", self.seen, "--record", self.clips)
        wait_for(lambda: len(self.sightings()) == 2, "two sightings")

    def test_the_map_files_follow_a_verdict_and_events_resume(self):
        with Events(self.page) as events:
            self.assertFalse(events.next("start")[0]["resumed"])
            self.assertEqual({entry["label"] for entry in events.next("journal")}, {"red", "blue"})
        red = self.sightings()["red"]["id"]
        self.assertEqual(request(self.page, f"/api/pictures/{red}.jpg").body[:2], b"\xff\xd8")
        self.refused(400, "verdict", f"/api/sightings/{red}", {"verdict": "maybe"})
        self.refused(404, "no such sighting", "/api/sightings/99", {"verdict": None})
        request(self.page, f"/api/sightings/{red}", {"verdict": "dismissed"})
        request(self.page, "/api/mark", {})
        wait_for(lambda: set(self.sightings()) == {"blue", "mark"}, "the mark")
        wait_for(lambda: set(re.findall(rb"<name>(\w+) \d", request(
            self.page, "/runs/0001/sightings.kml").body)) == {b"blue", b"mark"}, "the map file")
        with Events(self.page, after=events.last_id) as resumed:
            self.assertTrue(resumed.next("start")[0]["resumed"])
            verdicts = {entry["label"]: entry.get("verdict") for entry in resumed.next("journal")}
            self.assertEqual((verdicts["red"], verdicts["mark"]), ("dismissed", None))

    def test_a_download_resumes_unless_its_file_has_changed(self):
        content = os.urandom(3_000_000)
        (whole := self.clips / "feed-000999-20250601-093000.ts").write_bytes(content)
        path = f"/recordings/{whole.name}"
        tag = request(self.page, path, method="HEAD").headers["ETag"]

        def part(wanted):
            reply = request(self.page, path, Range="bytes=" + wanted, **{"If-Range": tag})
            return reply.status, reply.headers["Content-Range"], reply.body

        self.assertEqual(part("1234567-"),
                         (206, "bytes 1234567-2999999/3000000", content[1234567:]))
        self.assertEqual(part("5-9"), (206, "bytes 5-9/3000000", content[5:10]))
        self.assertEqual(part("-7"), (206, "bytes 2999993-2999999/3000000", content[-7:]))
        self.assertEqual(part("3000000-"), (416, "bytes */3000000", b""))
        for ignored in ("0-1,5-6", "9-5", "x", "9" * 30 + "-"):
            self.assertEqual(part(ignored), (200, None, content))
        whole.write_bytes(content + b"more")
        self.assertEqual(part("1234567-"), (200, None, content + b"more"))

    def test_only_its_own_files_are_given_out(self):
        whole = self.clips / "feed-000999-20250601-093000.ts"
        whole.write_bytes(os.urandom(5_000_000))
        wait_for((self.seen / "0001/pictures/1.jpg").exists, "a picture")
        (self.seen / "0001/notes.txt").write_text("private")
        (self.clips / "notes.ts").write_text("private")
        (self.clips / "feed-000998-20250601-093000.ts").symlink_to(self.folder / "feed.toml")
        (self.seen / "0001/pictures/77.jpg").symlink_to(self.folder / "feed.toml")
        os.mkfifo(self.seen / "0001/pictures/78.jpg")
        files = get_json(self.page, "/api/files")
        self.assertEqual([(run["name"], run["source"]) for run in files["runs"]],
                         [("0001", "clip.mkv")])
        self.assertEqual([one["name"][:11] for one in files["recordings"]],
                         ["feed-000999", "feed-000001"])
        self.assertEqual(request(self.page, f"/recordings/{whole.name}").body, whole.read_bytes())
        self.assertEqual(request(self.page, "/runs/0001/pictures/1.jpg").body[:2], b"\xff\xd8")
        for path in ["/runs/0001/notes.txt", "/recordings/notes.ts", "/runs/0001/pictures/77.jpg",
                     "/runs/0001/pictures/78.jpg", "/recordings/feed-000998-20250601-093000.ts",
                     "/runs/0001/../../feed.toml", "/recordings/..%2Ffeed.toml", "/runs/0001/",
                     "/api/pictures/%2E%2E/notes.txt", f"/recordings/{self.folder}/feed.toml"]:
            with self.subTest(path):
                self.assertIn(request(self.page, path).status, (400, 404))


class Access(WebTest):
    def test_beyond_loopback_needs_a_password_or_consent(self):
        def check(settings, *flags):
            return run_feed("--source", "demo", "--check", "--web", "0.0.0.0:8080", "--config",
                            self.config(settings), *flags)

        self.assertRegex(check("").stderr, r"refusing to serve the page.*under \[web\]")
        self.assertEqual(check("[rtsp]\nallow_anonymous = true\n").returncode, 1)
        self.assertIn("both user and password", check("[web]\nuser = 'pilot'\n").stderr)
        self.assertIn("with a password", check("[web]\nuser = 'a'\npassword = 'b'\n").stdout)
        self.assertIn("8080/ with no password", check("", "--allow-anonymous").stdout)
        self.assertNotIn("the page", (off := check("", "--web", "off")).stdout + off.stderr)

    def test_the_password_guards_every_route(self):
        self.serve(settings="[web]\nuser = 'pilot'\npassword = 'p@ ss:1'\n")
        for path in ("/", "/page.js", "/api/status", "/api/video", "/api/events", "/runs/0001/x"):
            self.assertEqual(request(self.page, path).status, 401, path)
        self.assertEqual(request(self.page, "/api/settings", {"threshold": 0.1}).status, 401)

        readable = request(self.page, "/", Accept="text/html,*/*")
        self.assertIn(b"<h1>This page needs its password", readable.body)
        self.assertIn("Digest", readable.headers["WWW-Authenticate"])
        self.assertEqual(request(self.page, "/api/video", **WEBSOCKET).status, 401)

        def open_with(password):
            digest = urllib.request.HTTPDigestAuthHandler()
            digest.add_password("drone-feed", self.page, "pilot", password)
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), digest)
            return json.load(opener.open(self.page + "api/status", timeout=DEADLINE))

        self.assertEqual(open_with("p@ ss:1")["settings"]["threshold"], 0.5)
        self.assertRaises(urllib.error.HTTPError, open_with, "wrong")

    def test_other_sites_are_kept_out(self):
        self.serve(settings="[web]\nhosts = ['drone.test']\n")
        change = ("/api/settings", {"threshold": 0.1})
        for origin in ("http://other.test", "null", "http://127.0.0.1:1"):
            self.refused(403, "another site", *change, Origin=origin)
            self.refused(403, "another site", "/api/video", Origin=origin, **WEBSOCKET)
        self.assertEqual(
            request(self.page, "/api/video", Origin=self.page[:-1], **WEBSOCKET).status, 101)
        self.refused(403, "this is not other.test", "/api/status", Host="other.test")
        self.refused(403, "this is not", *change, Host="other.test", Origin="http://other.test")
        self.assertEqual(self.settings()["threshold"], 0.5)
        for host in ("localhost:8080", "Drone.test", socket.gethostname() + ".local"):
            reply = request(self.page, *change, Host=host, Origin="http://" + host)
            self.assertEqual(reply.status, 200, host)

    def test_requests_and_connections_have_limits(self):
        self.serve()
        self.refused(413, "4096", "/api/settings", b" " * 4097)
        self.refused(413, "4096", "/api/settings", b"", **{"Content-Length": str(10**12)})
        address = urlsplit(self.page).hostname, urlsplit(self.page).port
        idle = [self.enterContext(socket.create_connection(address, DEADLINE)) for _ in range(80)]
        self.assertEqual(idle[0].recv(1), b"")
        self.assertTrue(self.settings())

    def test_the_page_is_small_and_needs_no_other_host(self):
        self.serve()
        html = request(self.page, "/").body
        parts = [request(self.page, f"/{name.decode()}")
                 for name in re.findall(rb'(?:src|href)="([^"]*)"', html)]
        self.assertEqual([part.status for part in parts], [200] * 3)
        self.assertLess(len(html) + sum(len(part.body) for part in parts), 130_000)


class Publishing(WebTest):
    def test_it_goes_on_when_the_server_is_back_and_hides_its_password(self):
        server = self.enterContext(MediaServer())
        self.serve("--publish", server.url.replace("//", "//pilot:s3 cr@t@"))
        wait_for(lambda: server.frames > 10, "pictures")
        self.assertIn("H264/90000", server.description)
        server.state = "off"
        warnings = wait_for(lambda: get_json(self.page, "/api/status")["warnings"], "a warning")
        self.assertRegex(warnings[0], r"publishing to rtsp://pilot:\*\*\*@")
        server.state, server.frames = "on", 0
        wait_for(lambda: server.frames > 10, "pictures again")
        self.assertEqual(self.feed.stop(), 0)
        self.assertNotRegex(self.feed.log + warnings[0], "s3.*cr")

    def test_the_uplink_is_paused_and_resumed_from_the_page(self):
        server = self.enterContext(MediaServer())
        self.serve("--publish", server.url)
        wait_for(lambda: server.frames > 10, "pictures")
        self.assertEqual(request(self.page, "/api/settings", {"uplink": False}).status, 200)
        self.assertIs(get_json(self.page, "/api/status")["settings"]["uplink"], False)

        def is_paused():
            before, frames = server.frames, get_json(self.page, "/api/status")["frames"]
            wait_for(lambda: get_json(self.page, "/api/status")["frames"] > frames + 25, "frames")
            return server.frames == before
        wait_for(is_paused, "the pause")
        server.frames = 0
        request(self.page, "/api/settings", {"uplink": True})
        wait_for(lambda: server.frames > 10, "pictures again")
        self.assertEqual(get_json(self.page, "/api/status")["warnings"], [])

    def test_a_server_that_never_answers_is_not_said_to_be_back(self):
        server = self.enterContext(MediaServer())
        server.state = "frozen"
        self.serve("--publish", server.url)
        self.feed.expect("publishing to.*Retrying")
        self.feed.wait_frames(100)
        self.assertNotIn("Recovered", self.feed.log)
        server.state = "on"
        self.feed.expect("Recovered: publishing")

    def test_another_kind_of_url_is_refused(self):
        for url in ("rtmp://127.0.0.1/drone", "rtsp://127.0.0.1:8554", ""):
            self.assertIn("RTSP URL with a path", run_feed("--check", "--publish", url).stderr)


if __name__ == "__main__":
    unittest.main()
