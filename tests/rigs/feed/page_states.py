#!/usr/bin/python3
"""Saves a screenshot of each state of drone-feed's page at each size, for someone to look at."""
import argparse
import contextlib
import signal
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "support"))
from browser import SIZES, Chromium  # noqa: E402
from feed_harness import TINY, Feed, make_clip  # noqa: E402
from page_crops import write_real_run  # noqa: E402
from web_harness import WEB, Events, WebViewer, page_of, request  # noqa: E402

NO_VIDEO_COMES = "SourceBuffer.prototype.appendBuffer = () => {}"
NO_AUTOPLAY = """HTMLMediaElement.prototype.play =
    () => Promise.reject(new DOMException('', 'NotAllowedError'))"""


def open_sighting(browser, place):
    browser.tap_at(*browser.middle_of(f"#cards li:nth-child({place}) button"))


def flight(browser, folder):
    flags = ["--source", "demo", *WEB, "--sightings", folder / "seen", "--record", folder / "clips"]
    with Feed(*flags, "--duration", "6", rtsp="off") as earlier:
        earlier.wait()
    with Feed(*flags, rtsp="off") as feed:
        browser.get(page_of(feed))
        browser.visible("#latest")
        yield "live"
        open_sighting(browser, 1)
        yield "detail"
        browser.press("#confirm")
        browser.visible("#toast", "Confirmed")
        yield "judged"
        browser.press("#dismiss")
        browser.press("#close")
        browser.press("#watch")
        yield "video-off"
        browser.press("#watch")
        for panel in ("map", "controls", "health", "files"):
            browser.press(f"#{panel}-tab")
            yield panel
        browser.press("#new-search")
        yield "new-search"
        browser.press("#begin")
        browser.press("#stored button", "Open")
        browser.visible("#earlier", "runs")
        yield "earlier-search"
        browser.press("#to-present")
        browser.press("#controls-tab")
        browser.visible("#class-name").send_keys("gaet\n")
        browser.visible("#toast", "gaet")
        yield "refused"
        browser.press("#toast button")
        browser.press("#enlarge")
        yield "enlarged"
        browser.press("#enlarge")
        # The events go on while the video does not.
        browser.execute_script(NO_VIDEO_COMES)
        browser.press("#map-tab")
        browser.visible("#link", "Not live")
        yield "old"
        feed.process.send_signal(signal.SIGSTOP)
        browser.visible("#link", "No link")
        yield "no-link"
        feed.stop(signal.SIGKILL)
        for panel in ("controls", "files"):
            browser.press(f"#{panel}-tab")
            yield f"no-link-{panel}"
        browser.press("#sightings-tab")
        browser.press("#watch")
        yield "no-link-video-off"
        open_sighting(browser, 1)
        yield "no-link-detail"


def review(browser, folder):
    write_real_run(folder / "landed/0001", 500)
    for picture in (folder / "landed/0001/pictures").glob("*7*.jpg"):
        picture.unlink()
    with Feed("--review", folder / "landed", *WEB, rtsp=None) as feed:
        browser.get(page_of(feed))
        browser.visible("#cards img")
        yield "review"
        open_sighting(browser, 2)
        browser.press("#around")
        yield "review-surroundings"
        browser.press("#confirm")
        browser.press("#point-out")
        yield "review-pointed-out"
        browser.press("#fit")
        yield "review-map"
        browser.press("#sightings-tab")
        browser.press("#sweep")
        browser.visible("#toast", "Dismissed")
        yield "review-swept"
        browser.press("#cards button", "No picture")
        yield "review-no-picture"
        browser.press("#close")
        browser.press("#files-tab")
        yield "review-files"


def troubles(browser, folder):
    (folder / "feed.toml").write_text("version = 1\n[source]\nwait = true\n")
    with Feed("--config", folder / "feed.toml", "--source", folder / "none.mp4", *WEB, "--model",
              folder / "none.tflite", "--record", folder / "feed.toml/clips", rtsp="off") as feed:
        browser.get(page_of(feed))
        browser.visible("#link", "No signal")
        yield "no-signal"
        for panel in ("map", "health", "files"):
            browser.press(f"#{panel}-tab")
            yield f"no-signal-{panel}"


def no_coral(browser, folder):
    settings = "version = 1\n[source]\nwait = true\n[web]\n"
    (config := folder / "feed.toml").write_text(settings)
    flags = [*TINY, "--backend", "usb", "--config", config, "--sightings", config / "seen",
             "--source", make_clip(folder / "clip.mp4", "-pix_fmt", "yuv420p")]
    with Feed(*flags, *WEB, rtsp="off") as feed:
        browser.get(page := page_of(feed))
        browser.await_live()
        yield "no-coral"
        browser.press("#mark")
        browser.visible("#toast", "Not saved")
        yield "unsaved"
        browser.press("#toast button")
        for panel in ("health", "files"):
            browser.press(f"#{panel}-tab")
            yield f"no-coral-{panel}"
    config.write_text(settings + "user = 'pilot'\npassword = 'secret'\n")
    with Feed(*flags, "--web", page.split("/")[2], rtsp="off"):
        browser.visible("#link", "Locked")
        yield "wrong-password"
        # A headless browser has no prompt to cancel.
        shown = folder / "cancelled.html"
        shown.write_bytes(request(page, "/", Accept="text/html").body)
        browser.get(shown.as_uri())
        yield "cancelled-password"


def without_video(browser, folder):
    (folder / "feed.toml").write_text("version = 1\n[web]\nmax_viewers = 1\n")
    clip = make_clip(folder / "clip.mp4", "-pix_fmt", "yuv420p")
    with Feed(*TINY, "--config", folder / "feed.toml", "--source", clip, *WEB, "--sightings",
              folder / "other", rtsp="off") as feed:
        with contextlib.ExitStack() as others:
            for _ in range(4):
                others.enter_context(Events(page_of(feed)))
            browser.get(page_of(feed))
            browser.visible("#link", "Refused")
            yield "too-many-pages"
        browser.get("about:blank")
        with WebViewer(page_of(feed)):
            browser.get(page_of(feed))
            browser.visible("#link", "No video")
            yield "full"
        browser.press("#cards button")
        yield "detail-no-position"
        browser.press("#dismiss")
        browser.press("#confirm")
        browser.press("#close")
        browser.press("#sightings-tab")
        browser.visible("#no-sightings", "All are judged")
        yield "all-judged"
        for state, script, badge in [("paused", NO_AUTOPLAY, "Paused"),
                                     ("waiting", NO_VIDEO_COMES, "Waiting"),
                                     ("unsupported", "delete window.MediaSource", "No video")]:
            browser.before_each_page(script)
            browser.refresh()
            browser.visible("#link", badge)
            yield state


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="a folder")
    output = parser.parse_args().output
    output.mkdir(parents=True, exist_ok=True)
    with Chromium() as browser, tempfile.TemporaryDirectory() as folder:
        for scene in (flight, review, troubles, no_coral, without_video):
            with contextlib.closing(scene(browser, Path(folder))) as states:
                for state in states:
                    for size in SIZES:
                        browser.resize(size)
                        time.sleep(0.8)
                        browser.save_screenshot(str(output / f"{state}-{size}.png"))
                    browser.resize("phone")
                    browser.await_painting()
        print("\n".join(browser.complaints()))


if __name__ == "__main__":
    main()
