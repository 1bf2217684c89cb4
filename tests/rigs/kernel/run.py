#!/usr/bin/env python3
"""Runs `v4l2src ! tpuinfer` in an emulated machine: the real libusb, Linux's USB stack and the
vivid camera, with the simulated Coral on the far side of QEMU's USB port."""
import argparse
import base64
import gzip
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from machines import HOST_BUILD, MODEL, Pc, Zero, tagged

CAPS = "video/x-raw,format=NV12,width=640,height=480,framerate=10/1"
FAULTS = 7  # unplug, brown-out, stall, short transfer, alarm, silence, stuck


def make_initramfs(machine, work, counting):
    tree = machine.tree(work / "tree", Path(__file__).with_name("init.sh"), [])
    tree.add_program(machine.build / "bin/tpuctl", "bin")
    if counting:
        tree.add_program(machine.system() / "usr/bin/strace", "bin")
        tree.add_program(machine.build / "bin/own_transport", "bin")
    (tree.folder / "data/caps").write_text(CAPS)
    (tree.folder / "data/tensor").write_bytes(bytes(300 * 300 * 3))
    tree.pack(work / "initrd")
    return work / "initrd"


def boot(machine, initrd, settings, fault_interval):
    """Returns the console's lines and the Coral's report."""
    lines = []

    def hear(line):
        lines.append(line)
        if not line.startswith(("FRAME", "RESULT")):
            print("  guest:", line, flush=True)

    return lines, machine.boot(initrd, settings, hear, fault_interval)


def objects_of(result):
    """Without their labels, as the guest has no label file."""
    return [(found["class"], found["score"], found["box"]) for found in result["objects"]]


def expected_objects(frame, work):
    """What the same element finds in the guest's frame here, with no USB stack in between."""
    (work / "frame").write_bytes(frame)
    subprocess.run(
        ["gst-launch-1.0", "-q", "filesrc", f"location={work / 'frame'}", "!", "rawvideoparse",
         "format=nv12", "width=640", "height=480", "!", "tpuinfer", "backend=sim", f"model={MODEL}",
         "threshold=0.01", f"results-file={work / 'expected'}", "!", "fakesink"],
        env=dict(os.environ, GST_PLUGIN_PATH=str(HOST_BUILD / "lib/gstreamer-1.0")),
        check=True, stderr=subprocess.DEVNULL)
    return objects_of(json.loads((work / "expected").read_text().splitlines()[0]))


def judge(lines, coral, wanted, work):
    results = [json.loads(line) for line in tagged(lines, "RESULT")]
    expected = expected_objects(
        gzip.decompress(base64.b64decode("".join(tagged(lines, "FRAME")))), work)
    return {
        "the Coral starts in its boot loader": "boot" in " ".join(tagged(lines, "BEFORE")),
        f"at least {wanted} results come through USB":
            len(results) >= wanted and all(result["backend"] == "usb" for result in results),
        f"each has the {len(expected)} objects found without USB":
            bool(expected) and all(objects_of(result) == expected for result in results),
        "a second program is told that it is busy": "busy" in " ".join(tagged(lines, "SECOND")),
        "the Coral sees no violation": coral["violations"] == 0,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=["faults", "count", "raspi0"], help=(
        "faults: x86-64, through every kind of fault; count: x86-64, with system calls and "
        "wake-ups counted; raspi0: the Pi Zero's kernel and the ARMv6 build"))
    parser.add_argument("--large-chunks", action="store_true", help="as on a tuned board")
    arguments = parser.parse_args()
    mode = arguments.mode
    machine = Zero() if mode == "raspi0" else Pc()
    faults, interval = (FAULTS, 3) if mode == "faults" else (0, 0)
    wanted, count = interval * faults + 3, 10 if mode == "count" else 0
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        initrd = make_initramfs(machine, work, count > 0)
        settings = (f"RESULTS={wanted} COUNT={count} LARGE={arguments.large_chunks:d} "
                    f"STOP={machine.can_stop:d}")
        lines, coral = boot(machine, initrd, settings, interval)
        if "FINISHED" not in lines:
            sys.exit(f"the guest did not finish; the Coral saw {coral}")
        checks = judge(lines, coral, wanted, work)
    if faults:
        checks[f"it recovers from {faults} faults"] = coral["caching_runs"] > faults
        checks["an unplugged Coral gets its firmware again"] = coral["firmware_loads"] >= 3
    if machine.can_stop:
        checks["the pipeline stops cleanly"] = tagged(lines, "EXIT") == ["0"]
    if count:
        checks["the usbfs example equals libusb"] = tagged(lines, "USBFS") == ["same"]
    for tag, what in (("CALLS", "system calls"), ("WAKEUPS", "wake-ups")) if count else ():
        few, many, few_large, many_large = map(int, tagged(lines, tag))
        print(f"{(many - few) / count:.0f} {what} for an inference; "
              f"{(many_large - few_large) / count:.0f} with large chunks")
    for claim, holds in checks.items():
        print("ok    " if holds else "FAILED", claim)
    return not all(checks.values())


if __name__ == "__main__":
    sys.exit(main())
