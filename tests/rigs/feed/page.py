#!/usr/bin/python3
"""Measures drone-feed's page on loopback: its delay in Chromium, and what viewers cost.

The camera is latency.py's, which paints the clock into each 640x480 frame. The page's own video
element is read back as each picture is presented.
"""
import argparse
import contextlib
import json
import os
import re
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "support"))
from browser import Chromium  # noqa: E402
from feed_harness import TINY, Feed, NetworkCamera, Viewer, make_clip, wait_for  # noqa: E402
from latency import BITS, CELL, HEIGHT, STAMP_TOP, WIDTH, stamped_luma, summary  # noqa: E402
from web_harness import WEB, Events, WebViewer, come_and_go, page_of, write_run  # noqa: E402

# Reading a picture back is slow, so it is done a few times a second.
READ_STAMPS = f"""window.ages = [];
addEventListener('DOMContentLoaded', () => {{
  const video = document.querySelector('video');
  if (!video) return;
  const pen = new OffscreenCanvas({BITS}, 1).getContext('2d', {{willReadFrequently: true}});
  pen.imageSmoothingEnabled = false;
  video.requestVideoFrameCallback(function read(now, {{expectedDisplayTime}}) {{
    window.firstPicture ??= expectedDisplayTime;
    const shownAt = Date.now() + Math.max(expectedDisplayTime - performance.now(), 0);
    pen.drawImage(video, 0, {STAMP_TOP + CELL // 2}, {BITS * CELL}, 1, 0, 0, {BITS}, 1);
    const cells = pen.getImageData(0, 0, {BITS}, 1).data.filter((_, index) => index % 4 === 0);
    const stamp = cells.reduce((sum, cell, bit) => sum + (cell > 128) * 2 ** bit, 0);
    ages.push(Math.round(shownAt - clockOffset - stamp) % {2**BITS});
    setTimeout(() => video.requestVideoFrameCallback(read), 200);
  }});
}});"""
TIME_THE_SHEET = """setInterval(() => {
  if (document.querySelector('#cards img:not([hidden])')) window.usable ??= performance.now();
  if (window.usable && document.querySelector('#sighting-count').textContent >= 5000)
    window.whole ??= performance.now();
}, 10)"""


def delay(feed, seconds):
    with Chromium("phone") as browser:
        browser.before_each_page(
            f"window.clockOffset = {(time.time() - time.monotonic()) * 1000};{READ_STAMPS}")
        first = []
        for _ in range(10):
            browser.get("about:blank")
            browser.get(page_of(feed))
            first.append(round(wait_for(lambda: browser.value_of("window.firstPicture"), "video")))
        yield "first_picture_ms", summary(first)
        for minute in range(0, round(seconds), 60):
            time.sleep(min(60, seconds - minute))
            yield f"delay_ms_minute_{minute // 60 + 1}", {
                **summary(browser.value_of("ages.splice(0)")), "load": round(os.getloadavg()[0], 1)}
        yield "console", browser.complaints()


def cpu_seconds(feed):
    """Of each thread."""
    threads = {}
    for task in Path(f"/proc/{feed.process.pid}/task").iterdir():
        with contextlib.suppress(OSError):
            threads[task.name] = int((task / "schedstat").read_text().split()[0]) / 1e9
    return threads


@contextlib.contextmanager
def draining(sockets):
    def drain(connection):
        while not done.is_set():
            connection.recv(1 << 20)

    done = threading.Event()
    readers = [threading.Thread(target=drain, args=(one,)) for one in sockets]
    for reader in readers:
        reader.start()
    yield
    done.set()
    for reader in readers:
        reader.join()


def cost(feed):
    """The threads that are busy with no viewer are left out, as their noise would hide the rest."""
    def spent(seconds):
        before = cpu_seconds(feed)
        time.sleep(seconds)
        return {thread: (now - before.get(thread, 0)) / seconds * 1000
                for thread, now in cpu_seconds(feed).items()}

    feed.wait_frames(60)
    idle = spent(4)
    busy = {thread for thread, milliseconds in idle.items() if milliseconds > 1}
    page = page_of(feed)
    kinds = {"rtsp_tcp": lambda keep: [keep(Viewer(feed.url)).control],
             "page": lambda keep: [keep(kind(page)).socket for kind in (WebViewer, Events)]}
    for count in (1, 4):
        for name, connect in kinds.items():
            with contextlib.ExitStack() as stack:
                sockets = [one for _ in range(count) for one in connect(stack.enter_context)]
                stack.enter_context(draining(sockets))
                extra = [sum(milliseconds - idle.get(thread, 0)
                             for thread, milliseconds in spent(3).items() if thread not in busy)
                         for _ in range(3)]
            yield f"cpu_ms_per_second_{count}_{name}", round(statistics.median(extra), 2)


def crowd():
    """On a smaller picture, as the crowd's own threads share the encoder's cores."""
    def resident_kb():
        status = Path(f"/proc/{feed.process.pid}/status").read_text()
        return int(re.search(r"VmRSS:\s+(\d+)", status)[1])

    with tempfile.TemporaryDirectory() as name:
        clip = make_clip(Path(name) / "clip.y4m", "-pix_fmt", "yuv420p", rate=30, noise=20)
        (config := Path(name) / "feed.toml").write_text("version = 1\nsource.queue_frames = 60\n")
        with Feed(*TINY, *WEB, "--source", clip, "--config", config) as feed:
            for number in range(1, 6):
                yield f"round_{number}", {**come_and_go(feed, 200), "resident_kb": resident_kb()}
            feed.stop()
            yield "counters", feed.counters()


def thousands():
    """A flight that goes on with a search of 5,000 sightings."""
    with tempfile.TemporaryDirectory() as name, Chromium("phone") as browser:
        clip = make_clip(Path(name) / "clip.y4m", "-pix_fmt", "yuv420p", rate=30)
        crop = make_clip(Path(name) / "crop.jpg", "-frames:v", "1", size="96x72").read_bytes()
        write_run(Path(name) / "seen/0001", [({}, crop, crop)] * 5000, source=clip.name)
        browser.before_each_page(TIME_THE_SHEET)
        with Feed(*TINY, *WEB, "--source", clip, "--sightings", Path(name) / "seen") as feed:
            feed.wait_frames(150)
            before, times = feed.counters(), []
            for _ in range(10):
                browser.get("about:blank")
                browser.get(page_of(feed))
                times.append(wait_for(lambda: browser.value_of("window.whole && [usable, whole]"),
                                      "the sightings"))
            for name, values in zip(("first_crop_ms", "all_sightings_ms"), zip(*times)):
                yield name, summary([round(value) for value in values])
            yield "counters", {key: value - before[key] for key, value in feed.counters().items()}
            yield "load", round(os.getloadavg()[0], 1)


def on_the_camera(measure, *arguments):
    with NetworkCamera(WIDTH, HEIGHT, 30, stamped_luma) as camera, \
            Feed(*TINY, *WEB, "--source", camera.url) as feed:
        yield from measure(feed, *arguments)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figure", choices=["delay", "cost", "crowd", "thousands"])
    parser.add_argument("--seconds", type=float, default=600, help="of delay; default: 600")
    options = parser.parse_args()
    figures = {"delay": on_the_camera(delay, options.seconds), "cost": on_the_camera(cost),
               "crowd": crowd(), "thousands": thousands()}
    for name, value in figures[options.figure]:
        print(f"{name:32}", json.dumps(value), flush=True)


if __name__ == "__main__":
    main()
