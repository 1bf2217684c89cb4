#!/usr/bin/env python3
"""Runs the Zero's profiles on the real libcamerasrc, v4l2h264enc and kmssink, in an emulated
machine whose camera, encoder and display are stand-ins."""
import argparse
import os
import re
import shutil
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from autopilot import Betaflight
from guest import Initramfs, output
from harness import BIN, CORPUS, ROOT
from pi_card import make_card
from verdicts import judge

HERE = Path(__file__).parent
WORK = ROOT / "build/pi-rig"
FLIGHT_FRAMES = 60  # as in camera.c
LIMIT_SECONDS = 3600
FULL_FIELD = (1296, 972)  # as in virtual.yaml


@dataclass
class Case:
    profile: str
    seconds: int
    size: tuple = (640, 480)
    encoder_delay_ms: int = 0
    pal: bool = False
    sensor: str = "ov5647"
    old_libcamera: bool = False
    scan: str = "auto"
    silence: bool = False
    warnings: str = ""  # a pattern for those that must come; no other may
    setup: str = ""  # its --video, if tpuctl setup is to write the configuration

    @property
    def encodes(self):
        return self.profile == "zero-w-wifi"

    @property
    def scans(self):
        return self.scan == "auto" and self.sensor == "ov5647"


CASES = {
    "wifi": Case("zero-w-wifi", 60),
    "analogue": Case("zero-w-analogue", 60),
    "setup-wifi": Case("zero-w-wifi", 10, setup="wifi"),
    "setup-analogue": Case("zero-w-analogue", 10, setup="analogue"),
    "pal": Case("zero-w-analogue", 5, size=(768, 576), pal=True),
    "slow-encoder": Case("zero-w-wifi", 5, encoder_delay_ms=5000),
    "late-encoder": Case("zero-w-wifi", 10, encoder_delay_ms=12000, warnings="gives nothing back"),
    "silent-camera": Case("zero-w-wifi", 13, silence=True, warnings="no signal from"),
    "old-libcamera": Case("zero-w-wifi", 5, old_libcamera=True),
    "no-scan": Case("zero-w-wifi", 5, old_libcamera=True, scan="off"),
    # The virtual camera has neither this size nor this sensor's mode.
    "refused-scan": Case("zero-w-wifi", 5, scan="1280x960", warnings="refuses a second stream"),
    "refused-mode": Case("zero-w-analogue", 5, sensor="imx219", old_libcamera=True,
                         warnings="not-negotiated|refuses these settings"),
}


def copy_programs(root, folder):
    """With those of this machine's libraries that Debian 13 does not have."""
    files = ["bin/drone-feed", "bin/tpuctl", "lib/gstreamer-1.0/libgsttpuinfer.so"]
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(BIN.parent / name, folder / name)
    needed = output("ldd", *(folder / name for name in files))
    for name, path in set(re.findall(r"(\S+) => (/\S+)", needed)):
        if not (root / "usr/lib/x86_64-linux-gnu" / name).exists():
            shutil.copy(path, folder / "lib" / name)


def profile_of(case):
    text = (ROOT / "configs" / f"{case.profile}.toml").read_text()
    text = text.replace('scan = "auto"', f'scan = "{case.scan}"')
    return text.replace("width = 640\nheight = 480", "width = {}\nheight = {}".format(*case.size))


def render_flight(size, file, hovers):
    subprocess.run(
        ["gst-launch-1.0", "-q", "tpudemosrc", f"num-buffers={FLIGHT_FRAMES}", "!",
         "video/x-raw,width={},height={},framerate=30/1".format(*size), "!", "videoconvert", "!",
         "video/x-raw,format=NV12", "!", "filesink", f"location={file}"], check=True,
        env=dict(os.environ, GST_PLUGIN_PATH=str(WORK / "rig/lib/gstreamer-1.0")))
    if hovers:
        file.write_bytes(file.read_bytes()[:size[0] * size[1] * 3 // 2] * FLIGHT_FRAMES)


def make_initramfs(root):
    tree = Initramfs(WORK / "tree", root, "x86_64-linux-gnu")
    tree.add(root / "usr/bin/busybox", "bin")
    tree.add(HERE / "init.sh", "init")
    tree.add_modules(root, ["virtio_pci", "9pnet_virtio", "9p"])
    tree.pack(WORK / "initrd")


def boot(root, case, wire):
    settings = (f"DURATION={case.seconds} DELAY_MS={case.encoder_delay_ms} PAL={case.pal:d} "
                f"OLD_LIBCAMERA={case.old_libcamera:d} SILENCE={case.silence:d} "
                f"SENSOR={case.sensor} RECORD={case.encodes:d} SETUP={case.setup}")
    # The guest's clock counts its instructions, so it keeps its rates however busy this machine is.
    subprocess.run(
        ["qemu-system-x86_64", "-icount", "0", "-M", "q35", "-cpu", "max", "-m", "2048",
         "-vga", "none", "-nic", "none", "-display", "none", "-monitor", "none", "-serial", "stdio",
         "-chardev", f"socket,id=uart,fd={wire}", "-serial", "chardev:uart",
         "-no-reboot", "-kernel", next(root.glob("boot/vmlinuz-*")), "-initrd", WORK / "initrd",
         "-append", f"console=ttyS0 quiet panic=-1 {settings}",
         "-virtfs", f"local,path={root},mount_tag=root,security_model=none,readonly=on",
         "-virtfs", f"local,path={WORK / 'rig'},mount_tag=rig,security_model=none"],
        stdin=subprocess.DEVNULL, pass_fds=[wire], check=True, timeout=LIMIT_SECONDS)


def run_case(root, name):
    case, rig = CASES[name], WORK / "rig"
    (rig / "profile.toml").write_text(profile_of(case))
    for size, name_of_film in (case.size, "flight.nv12"), (FULL_FIELD, "scan.nv12"):
        render_flight(size, rig / name_of_film, hovers=bool(case.setup))
    (rig / "out").mkdir()
    make_card(rig / "card", sensor=case.sensor)
    ours, theirs = socket.socketpair()
    with ours, theirs, Betaflight(ours.fileno()) as betaflight:
        boot(root, case, theirs.fileno())
    (rig / "out/osd").write_text("\n".join(betaflight.texts))
    seen = (rig / "out").rename(WORK / name)
    print((seen / "log").read_text(), end="")
    checks = judge(case, seen, (rig / "flight.nv12").read_bytes())
    for claim, holds in checks.items():
        print("ok    " if holds else "FAILED", f"{name}: {claim}", flush=True)
    return all(checks.values())


def main():
    parser = argparse.ArgumentParser("scripts/test-pi", description=__doc__)
    parser.add_argument("--case", action="append", choices=CASES, help="by default, all")
    parser.add_argument("--seconds", type=int, help="of the guest's time, in place of each case's")
    arguments = parser.parse_args()
    for case in CASES.values():
        case.seconds = arguments.seconds or case.seconds
    root = Path(output(HERE / "make-root", CORPUS.parent / "rigs").strip())
    shutil.rmtree(WORK, ignore_errors=True)
    copy_programs(root, WORK / "rig")
    shutil.copy(HERE / "guest.sh", WORK / "rig")
    shutil.copytree(ROOT / "configs", WORK / "rig/share/tpuinfer/profiles")
    # The built-in model's gates, pads and cones stand for these.
    (WORK / "rig/labels.txt").write_text("car\nperson\ntie\n")
    make_initramfs(root)
    passed = [run_case(root, name) for name in arguments.case or CASES]
    print(f"The logs and pictures are in {WORK}.")
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main())
