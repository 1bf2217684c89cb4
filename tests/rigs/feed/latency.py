#!/usr/bin/env python3
"""Measures drone-feed from capture to decoded frame, and the time to a new viewer's first picture.

A camera on loopback paints the clock into each 640x480 frame as a row of black and white cells. A
GStreamer viewer decodes the RTSP stream, and the stamp is read back from its pixels. For overload,
the camera gives 120 frames a second to an encoder that has one core and a preset too slow for them.
Further arguments go to drone-feed, such as --model; the default is the tiny detector on sim.
"""
import argparse
import contextlib
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "support"))
from feed_harness import TINY, Feed, NetworkCamera  # noqa: E402

WIDTH, HEIGHT = 640, 480
BITS, CELL, STAMP_TOP = 20, 32, 224
SCENERY = bytes(random.Random(1).choices(range(96, 160), k=WIDTH * HEIGHT * 2))


def now_ms():
    return int(time.monotonic() * 1000) % 2**BITS


def stamped_luma():
    """Moving noise, which is hard work for the encoder, with the time across its middle."""
    stamp = now_ms()
    row = b"".join(bytes([235 if stamp >> bit & 1 else 16]) * CELL for bit in range(BITS))
    scene = SCENERY[stamp % WIDTH:][:WIDTH * HEIGHT]
    return scene[:WIDTH * STAMP_TOP] + row * CELL + scene[WIDTH * (STAMP_TOP + CELL):]


def age_ms(picture):
    middle = WIDTH * (STAMP_TOP + CELL // 2) + CELL // 2
    stamp = sum((picture[middle + bit * CELL] > 128) << bit for bit in range(BITS))
    return (now_ms() - stamp) % 2**BITS


@contextlib.contextmanager
def viewer(url, transport):
    """Gives a function that waits for the next decoded picture."""
    command = (f"gst-launch-1.0 -q rtspsrc location={url} latency=0 protocols={transport} ! "
               "rtph264depay ! avdec_h264 max-threads=1 ! video/x-raw,format=I420 ! "
               "fdsink sync=false").split()
    with subprocess.Popen(["timeout", "600", *command], stdout=subprocess.PIPE) as player:
        try:
            yield lambda: player.stdout.read(WIDTH * HEIGHT * 3 // 2)
        finally:
            player.terminate()


def summary(values):
    ordered = sorted(values)
    return {"median": statistics.median(ordered), "p95": ordered[len(ordered) * 95 // 100],
            "most": ordered[-1]}


def measure(url, transport, seconds):
    with viewer(url, transport) as next_picture:
        for _ in range(15):
            next_picture()
        ages, end = [], time.monotonic() + seconds
        while time.monotonic() < end:
            ages.append(age_ms(next_picture()))
    third = max(1, len(ages) // 3)
    return {"fps": round(len(ages) / seconds, 1), **summary(ages),
            "first_third": statistics.median(ages[:third]),
            "last_third": statistics.median(ages[-third:])}


def first_picture_ms(url):
    """From starting the player's process."""
    start = time.monotonic()
    with viewer(url, "tcp") as next_picture:
        if not next_picture():
            raise RuntimeError("the viewer got no picture")
        return round((time.monotonic() - start) * 1000)


def measure_overload(feed_arguments, seconds):
    with NetworkCamera(WIDTH, HEIGHT, 120, stamped_luma) as camera, \
            tempfile.NamedTemporaryFile("w") as config:
        config.write("version = 1\n[encoder]\npreset = 'faster'\nbitrate_kbps = 25000\n")
        config.flush()
        core = {min(os.sched_getaffinity(0))}
        with Feed(*feed_arguments, "--source", camera.url, "--config", config.name,
                  preexec_fn=lambda: os.sched_setaffinity(0, core)) as feed:
            figures = measure(feed.url, "tcp", seconds)
            counters = feed.counters()
    return {**figures, "dropped_percent": 100 - 100 * counters["delivered"] // counters["captured"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="for each case; default: 10")
    options, feed_arguments = parser.parse_known_args()
    report = {}
    with NetworkCamera(WIDTH, HEIGHT, 30, stamped_luma) as camera:
        with Feed(*(feed_arguments or TINY), "--source", camera.url) as feed:
            report["first_picture_ms"] = summary([first_picture_ms(feed.url) for _ in range(10)])
            for transport in ("tcp", "udp"):
                report[f"{transport}_ms"] = measure(feed.url, transport, options.seconds)
    report["overload_ms"] = measure_overload(feed_arguments or TINY, options.seconds)
    for name, figures in report.items():
        print(f"{name:17}", json.dumps(figures))


if __name__ == "__main__":
    main()
