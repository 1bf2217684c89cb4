#!/usr/bin/env python3
"""Runs `v4l2src ! tpuinfer` in an emulated machine: the real libusb, Linux's USB stack and the
vivid camera, with the simulated Coral on the far side of QEMU's USB port."""
import argparse
import base64
import gzip
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from guest import Initramfs, output, unpack_packages

ROOT = Path(__file__).resolve().parents[3]
HOST_BUILD = ROOT / "build/release"
CORPUS = Path(os.environ.get("TPUINFER_CORPUS") or ROOT.parent / "shared/corpus")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tpuinfer"
MODEL = CORPUS / "models/mobilenet_ssd_v2_coco_quant_postprocess_edgetpu.tflite"
CAPS = "video/x-raw,format=NV12,width=640,height=480,framerate=10/1"
FAULTS = 6  # unplug, brown-out, stall, short transfer, alarm, silence
LIMIT_SECONDS = 900


class Pc:
    architecture, triplet, kernel = "amd64", "x86_64-linux-gnu", "linux-image-amd64"
    modules, build = ["xhci-pci", "vivid"], HOST_BUILD
    console, port = "console=ttyS0", "bus=usb.0"
    can_stop = True

    def system(self):
        return Path("/")

    def emulator(self, _packages):
        return ["qemu-system-x86_64", "-M", "q35", "-m", "1024", "-device", "qemu-xhci,id=usb"]


class Zero:
    architecture, triplet, kernel = "armel", "arm-linux-gnueabi", "linux-image-rpi"
    modules, build = ["vivid"], ROOT / "build/armv6"
    console, port = "console=ttyAMA0 initcall_blacklist=bcm2835_power_driver_init", "port=1"
    can_stop = False  # QEMU aborts when its dwc2 is made to cancel a transfer

    def system(self):
        return Path(output(ROOT / "scripts/sysroot").strip())

    def emulator(self, packages):
        return ["qemu-system-arm", "-M", "raspi0",
                "-dtb", next(packages.rglob("bcm2835-rpi-zero.dtb"))]


def make_initramfs(machine, packages, work, counting):
    system = machine.system()
    tree = Initramfs(work / "tree", system, machine.triplet)
    tree.add(next(packages.rglob("bin/busybox")), "bin")
    tree.add(Path(__file__).with_name("init.sh"), "init")
    tree.add_modules(packages, machine.modules)
    for program in [system / "usr/bin/gst-launch-1.0", machine.build / "bin/tpuctl"]:
        tree.add_program(program, "bin")
    if counting:
        tree.add_program(system / "usr/bin/strace", "bin")
        tree.add_program(machine.build / "bin/own_transport", "bin")
    for plugin in ("coreelements", "video4linux2"):
        tree.add_program(tree.find(f"gstreamer-1.0/libgst{plugin}.so"), "plugins")
    tree.add_program(machine.build / "lib/gstreamer-1.0/libgsttpuinfer.so", "plugins")
    tree.add(MODEL, "data/model.tflite")
    (tree.folder / "data/caps").write_text(CAPS)
    (tree.folder / "data/firmware").write_bytes(bytes(10783))
    (tree.folder / "data/tensor").write_bytes(bytes(300 * 300 * 3))
    tree.pack(work / "initrd")
    return work / "initrd"


def boot(machine, packages, initrd, settings, fault_interval):
    """Returns the console's lines and the Coral's report."""
    near, far = socket.socketpair()
    command = [*machine.emulator(packages), "-nic", "none", "-display", "none", "-monitor", "none",
               "-serial", "stdio", "-no-reboot", "-kernel", next(packages.glob("boot/vmlinuz-*")),
               "-initrd", initrd, "-append", f"{machine.console} quiet panic=-1 {settings}",
               "-chardev", f"socket,id=coral,fd={far.fileno()}",
               "-device", f"usb-redir,chardev=coral,{machine.port}"]
    with near, far:
        coral = subprocess.Popen(
            [HOST_BUILD / "test-bin/usbredir_coral", MODEL, str(fault_interval)],
            stdin=near, stdout=subprocess.PIPE)
        qemu = subprocess.Popen(command, pass_fds=[far.fileno()], stdin=subprocess.DEVNULL,
                                stdout=subprocess.PIPE, text=True, errors="replace")
    watchdog = threading.Timer(LIMIT_SECONDS, qemu.kill)
    watchdog.start()
    lines = []
    try:
        for line in qemu.stdout:
            lines.append(line.rstrip())
            if not line.startswith(("FRAME", "RESULT")):
                print("  guest:", lines[-1], flush=True)
            if "FINISHED" in line or "Kernel panic" in line:
                break
    finally:
        watchdog.cancel()
        qemu.kill()
        qemu.wait()
    return lines, json.loads(coral.communicate(timeout=30)[0])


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


def tagged(lines, tag):
    return [line.partition(" ")[2] for line in lines if line.startswith(tag + " ")]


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
    mode = parser.parse_args().mode
    machine = Zero() if mode == "raspi0" else Pc()
    faults, interval = (FAULTS, 3) if mode == "faults" else (0, 0)
    wanted, count = interval * faults + 3, 10 if mode == "count" else 0
    packages = unpack_packages(CACHE / machine.kernel, machine.architecture, machine.kernel)
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        initrd = make_initramfs(machine, packages, work, count > 0)
        settings = f"RESULTS={wanted} COUNT={count} STOP={machine.can_stop:d}"
        lines, coral = boot(machine, packages, initrd, settings, interval)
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
