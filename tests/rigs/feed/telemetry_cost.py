#!/usr/bin/env python3
"""Counts the ARMv6 instructions that telemetry adds to drone-feed, outside the kernel.

It runs the armv6 preset's build under QEMU on a tiny clip, with a stand-in flight controller on a
pseudo-terminal and all three switches, and subtracts a run with none. Needs the release build too.
"""
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path += [str(Path(__file__).resolve().parents[2] / folder)
             for folder in ("support", "benchmarks/table")]
from autopilot import Autopilot, Betaflight, pseudo_terminal  # noqa: E402
from emulator import ARMV6, Emulator  # noqa: E402
from feed_harness import TINY  # noqa: E402

SECONDS, FPS = 20, 30
CLIP = b"YUV4MPEG2 W32 H32 F1:1 Ip A1:1 C420\n" + (b"FRAME\n" + bytes(1536)) * 60
SETTINGS = "[view]\nhfov_degrees = 60\npitch_degrees = -60\n" \
    "[switches]\noverlay = 6\nrecord = 7\nmark = 8\n"


def count(emulator: Emulator, folder: Path, settings: str) -> Counter[str]:
    (folder / "feed.toml").write_text("version = 1\n" + settings)
    return emulator.count(ARMV6 / "bin/drone-feed", *TINY, "--source", folder / "clip.y4m",
                          "--config", folder / "feed.toml", "--rtsp", "off", "--duration", SECONDS)


def main(folder: Path) -> None:
    (folder / "clip.y4m").write_bytes(CLIP)
    emulator = Emulator(folder)
    without = count(emulator, folder, "").total()
    for section, controller in (("mavlink", Autopilot), ("msp", Betaflight)):
        with pseudo_terminal() as (wire, port), controller(wire):
            total = count(emulator, folder, f'{SETTINGS}[{section}]\nserial = "{port}"\n').total()
        millions = (total - without) / SECONDS / FPS / 1e6
        print(f"{section}: {millions:.3f} million instructions a frame, at {FPS} frames a second")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
