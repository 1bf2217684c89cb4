#!/usr/bin/python3
"""The page in a browser, used in flight as a pilot would."""
import signal
import unittest

from browser import IS_WEBKIT, SIZES, needs_chromium
from feed_harness import wait_for
from page_harness import MARKUP, PageTest
from selenium.webdriver import ActionChains, Keys
from web_harness import WEB, Events, get_json, page_of

RED_IN_VIDEO = """const pen = document.createElement('canvas').getContext('2d');
    pen.drawImage(document.querySelector('video'), 0, 0);
    const {data} = pen.getImageData(80, 60, 40, 30);
    return data.some((red, index) => index % 4 === 0 && red - data[index + 1] > 150)"""
TOO_SMALL_OR_CUT_OFF = """[...document.querySelectorAll('button, a, input, select, #glance *')]
    .filter(one => {
      const {width, height, left, right} = one.getBoundingClientRect();
      const isSmall = !one.closest('#glance') && (width < 43.5 || height < 43.5);
      const isCut = left < -1 || right > innerWidth + 1 || one.scrollWidth > one.clientWidth + 1;
      return one.checkVisibility() && (isSmall || isCut && !one.closest('#tabs, .picker'));
    }).map(one => one.id || one.textContent)"""
PASSWORD = "user = 'pilot'\npassword = '{}'\n"


class FlyingTest(PageTest):
    def await_video(self):
        browser = self.browser
        browser.await_live()
        start = browser.property_of("video", "currentTime")
        wait_for(lambda: browser.property_of("video", "currentTime") != start
                 and browser.execute_script(RED_IN_VIDEO), "the video to play")

    def settings(self):
        return get_json(self.page, "/api/status")["settings"]


class Flying(FlyingTest):
    def test_watching_judging_and_changing_settings(self):
        self.launch()
        browser = self.browser
        browser.get(self.page)
        browser.execute_script("""window.rates = 0;
            document.querySelector('video').onratechange = () => ++rates""")
        self.await_video()

        browser.visible("#cards strong", "red 1")
        browser.visible("#cards small", "19 m E")
        browser.press("#controls-tab")
        browser.press("#classes button", "All")
        browser.visible("#latest", MARKUP)
        browser.press("#sightings-tab")
        wait_for(lambda: len(browser.texts("#cards img")) == 2, "two crops")
        self.open_sighting(f"{MARKUP} 2")
        self.assertRegex(browser.property_of("#coordinates", "value"), r"^-33\.\d{6}, -70\.\d{6}$")
        browser.visible("#detail-facts", "GMT+5:45")
        for size in ("small", "sideways", "laptop", "phone"):
            browser.resize(size)
            self.assertEqual(browser.value_of(TOO_SMALL_OR_CUT_OFF), [], size)
        browser.press("#dismiss")
        browser.visible("#toast", "Dismissed")
        self.close_sighting()
        browser.visible("#cards [data-stage=dismissed]", MARKUP)
        self.assertEqual([one["properties"]["title"] for one in get_json(
            self.page, "/api/sightings")["features"] if one["id"]], ["red 1"])

        browser.press("#controls-tab")
        browser.visible("#threshold").send_keys(Keys.ARROW_RIGHT)
        wait_for(lambda: self.settings()["threshold"] == 0.55, "the threshold")

        for size in SIZES:
            browser.resize(size)
            for panel in ("map", "controls", "health", "files", "sightings"):
                browser.press(f"#{panel}-tab")
                self.assertEqual(browser.value_of(TOO_SMALL_OR_CUT_OFF), [], (size, panel))
        self.assertEqual(browser.complaints(), [])
        if IS_WEBKIT:
            self.assertEqual(browser.value_of("rates"), 0)

        self.await_video()
        self.assertEqual(self.feed.stop(), 0)
        browser.visible("#notice", "No link")
        browser.visible("#notice", "s old")
        self.launch()
        self.await_video()
        browser.press("#files-tab")
        browser.visible("#files", "Run 2 (this one)")
        self.assert_no_complaints()

    def test_quick_taps_on_classes_add_up(self):
        self.launch(classes="red,green")
        browser = self.browser
        browser.get(self.page + "#tab=controls")
        browser.visible("#classes button", "green")
        browser.press("#classes button", "All")
        wait_for(lambda: self.settings()["classes"] == "", "all classes")
        # Before the first can be answered, and with a double tap on each.
        browser.execute_script("""
            const [, red, green] = document.querySelectorAll('#classes button');
            for (const button of [red, red, green, green]) button.click()""")
        wait_for(lambda: self.settings()["classes"] == "red,green", "both classes")
        browser.press("#styles button", "boxes")
        wait_for(lambda: self.settings()["style"] == "boxes", "the change that follows them")
        self.assertEqual(self.settings()["classes"], "red,green")

    def test_back_and_a_reload_keep_the_pilot_on_the_page(self):
        self.launch()
        browser = self.browser
        browser.get(self.page)
        browser.press("#sound")
        browser.press("#watch")
        wait_for(lambda: self.feed.counters()["viewers"] == 0, "the video to stop")
        self.open_sighting("red 1")
        browser.press("#point-out")
        browser.visible("#map-tab[aria-selected=true]")
        browser.refresh()
        browser.visible("#map-tab[aria-selected=true]")
        browser.visible("#sound[aria-pressed=true]")
        browser.visible("#link", "Linked")
        browser.back()
        browser.visible("#detail-title", "red 1")
        browser.back()
        browser.await_no_dialog()

        browser.visible("#mark").send_keys(Keys.ENTER)
        browser.visible("#cards button", "mark").send_keys(Keys.ENTER)
        browser.visible("#evidence", "Your mark")
        ActionChains(browser).send_keys(Keys.ESCAPE).perform()
        browser.await_no_dialog()
        browser.visible("#sightings-tab").send_keys(Keys.ARROW_RIGHT)
        browser.visible("#plan[aria-label*='with 2 sightings']")


class Faults(FlyingTest):
    def test_a_tap_that_timed_out_never_takes_effect(self):
        self.launch()
        browser = self.browser
        browser.get(self.page + "#tab=controls")
        self.await_video()
        boxes = browser.visible("#styles button", "boxes")
        self.feed.process.send_signal(signal.SIGSTOP)
        browser.execute_script("arguments[0].click()", boxes)
        browser.visible("#notice", "s old")
        browser.visible("#link", "No link")
        browser.visible("#toast", "will not take effect later")
        self.feed.process.send_signal(signal.SIGCONT)
        self.await_video()
        self.assertEqual(self.settings()["style"], "auto")

    def test_the_buttons_work_in_many_windows_and_one_too_many_says_so(self):
        self.launch(settings="max_viewers = 4\n")
        browser, first = self.browser, self.browser.current_window_handle
        self.addCleanup(browser.switch_to.window, first)
        for _ in range(4):
            browser.switch_to.new_window("window")
            self.addCleanup(lambda window=browser.current_window_handle: (
                browser.switch_to.window(window), browser.close()))
            browser.get(self.page)
            browser.await_live()
        self.assertEqual(self.feed.counters()["viewers"], 4)
        browser.press("#mark")
        browser.visible("#toast", "This view is marked")

        browser.switch_to.window(first)
        for _ in range(12):
            self.enterContext(Events(self.page))
        browser.get(self.page)
        self.assertNotIn("Wi-Fi", browser.visible("#notice", "Too many pages").text)

    @needs_chromium
    def test_a_locked_screen_and_a_changed_password(self):
        self.launch(settings=PASSWORD.format("secret"))
        browser = self.browser
        # As on an iPhone, where it has only this name.
        browser.before_each_page(
            "window.ManagedMediaSource = MediaSource; delete window.MediaSource")
        browser.get(self.page.replace("//", "//pilot:secret@"))
        self.await_video()
        for hidden in (True, False):
            browser.execute_script(
                "Object.defineProperty(document, 'hidden', {value: arguments[0], writable: true});"
                "document.dispatchEvent(new Event('visibilitychange'))", hidden)
            wait_for(lambda: self.feed.counters()["viewers"] == int(not hidden), "the viewer")
        self.await_video()
        self.open_sighting("red 1")
        self.close_sighting()

        self.feed.stop()
        self.launch(settings=PASSWORD.format("another"))
        self.assertNotIn("Wi-Fi", browser.visible("#notice", "password is not accepted").text)
        browser.visible("#sign-in")
        self.assert_no_complaints()

    def test_no_coral_no_telemetry_and_no_disk_are_each_named(self):
        (self.folder / "card").write_text("not a folder")
        config = self.config("[source]\nwait = true\n[sightings]\nfolder = 'card/seen'\n")
        self.feed = self.start("--source", self.clip(), *WEB, "--backend", "usb", "--config",
                               config, rtsp="off")
        browser = self.browser
        browser.get(page_of(self.feed))
        browser.visible("#no-sightings", "Nothing is being detected")
        browser.press("#health-tab")
        browser.visible("#warnings .warning", "no telemetry")
        browser.press("#files-tab")
        browser.visible("#stored .warning")
        self.assertNotIn("none yet", browser.visible("#stored").text)


if __name__ == "__main__":
    unittest.main()
