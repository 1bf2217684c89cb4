"""What the page's tests share: one browser for each class, and a hovering flight."""
import os
from unittest import mock
from urllib.parse import urlsplit

from autopilot import log_of
from browser import Browser
from feed_harness import Feed, FeedTest
from web_harness import page_of

MARKUP = "<img src=x onerror=alert(1)>"
# Through a wider lens, the tiny detector could find no person, and no ground would be searched.
SETTINGS = """[view]
hfov_degrees = 4.9
pitch_degrees = {pitch}
[sightings]
folder = "seen"
[web]
"""


class PageTest(FeedTest):
    @classmethod
    def setUpClass(cls):
        with mock.patch.dict(os.environ, TZ="Asia/Kathmandu"):
            cls.browser = cls.enterClassContext(Browser("phone"))

    def setUp(self):
        super().setUp()
        self.page, self.seen = "", self.folder / "seen"
        self.browser.resize("phone")

    def tearDown(self):
        self.browser.get("about:blank")

    def same_address(self):
        return f"127.0.0.1:{urlsplit(self.page).port or 0}"

    def launch(self, classes="red", pitch=-70, settings=""):
        """There is a red object, and a blue one whose name is MARKUP. `settings` follow [web]."""
        (labels := self.folder / "labels.txt").write_text(f"red\ngreen\n{MARKUP}\n")
        (log := self.folder / "hovering.tlog").write_bytes(log_of(seconds=2))
        self.feed = self.start(
            "--source", self.clip(rate=15), "--labels-file", labels, "--classes", classes,
            "--telemetry", log, "--web", self.same_address(), "--config",
            self.config(SETTINGS.format(pitch=pitch) + settings), rtsp="off")
        self.page = page_of(self.feed)

    def review(self):
        self.feed = self.enterContext(
            Feed("--review", self.seen, "--web", self.same_address(), rtsp=None))
        self.page = page_of(self.feed)

    def titles(self):
        return self.browser.texts("#cards strong")

    def open_sighting(self, title):
        self.browser.tap_at(*self.browser.middle_of("#cards strong", title))
        self.browser.visible("#detail-title", title)

    def close_sighting(self):
        self.browser.press("#close")
        self.browser.await_no_dialog()

    def judge(self, title, button):
        self.open_sighting(title)
        self.browser.press(f"#{button}")
        self.browser.visible("#toast", f"ed {title}.")
        self.close_sighting()

    def assert_no_complaints(self):
        """Chromium itself notes each request that fails."""
        self.assertEqual([line for line in self.browser.complaints()
                          if "Failed to load resource" not in line and "WebSocket" not in line], [])
