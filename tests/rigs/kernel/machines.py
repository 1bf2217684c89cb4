"""The emulated machines, each with the simulated Coral on the far side of its USB port."""
import json
import os
import socket
import subprocess
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from guest import Initramfs, output, unpack_packages

ROOT = Path(__file__).resolve().parents[3]
HOST_BUILD = ROOT / "build/release"
CORPUS = Path(os.environ.get("TPUINFER_CORPUS") or ROOT.parent / "shared/corpus")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tpuinfer"
MODEL = CORPUS / "models/mobilenet_ssd_v2_coco_quant_postprocess_edgetpu.tflite"
LIMIT_SECONDS = 900


class Machine:
    architecture: str
    triplet: str
    kernel: str
    modules: list[str]
    build: Path
    console: str
    port: str
    can_stop = True

    def __init__(self) -> None:
        self.packages = unpack_packages(CACHE / self.kernel, self.architecture, "busybox-static",
                                        kernel=self.kernel)

    def system(self) -> Path:
        return Path("/")

    def emulator(self) -> list[object]:
        raise NotImplementedError

    def tree(self, folder: Path, init: Path, plugins: Sequence[str]) -> Initramfs:
        """What every guest has: a shell, the camera, GStreamer, our plugin and a model."""
        tree = Initramfs(folder, self.system(), self.triplet)
        tree.add(next(self.packages.rglob("bin/busybox")), "bin")
        tree.add(init, "init")
        tree.add(Path(__file__).with_name("start.sh"), "start.sh")
        tree.add_modules(self.packages, self.modules)
        tree.add_program(self.system() / "usr/bin/gst-launch-1.0", "bin")
        for plugin in ("coreelements", "video4linux2", *plugins):
            tree.add_program(tree.find(f"gstreamer-1.0/libgst{plugin}.so"), "plugins")
        tree.add_program(self.build / "lib/gstreamer-1.0/libgsttpuinfer.so", "plugins")
        tree.add(MODEL, "data/model.tflite")
        (folder / "data/firmware").write_bytes(bytes(10783))
        return tree

    def run(self, initrd: Path, settings: str, hear: Callable[[str], None], coral: str,
            options: Sequence[object] = (), **process: Any) -> None:
        """Passes on each line of the console. `coral` is the character device behind its port."""
        command = [*self.emulator(), *options, "-nic", "none", "-display", "none", "-monitor",
                   "none", "-serial", "stdio", "-no-reboot", "-initrd", initrd,
                   "-kernel", next(self.packages.glob("boot/vmlinuz-*")),
                   "-append", f"{self.console} quiet panic=-1 {settings}",
                   "-chardev", f"{coral},id=coral",
                   "-device", f"usb-redir,chardev=coral,{self.port}"]
        qemu = subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL,
                                stdout=subprocess.PIPE, text=True, errors="replace", **process)
        watchdog = threading.Timer(LIMIT_SECONDS, qemu.kill)
        watchdog.start()
        try:
            for line in qemu.stdout or ():
                hear(line.rstrip())
                if "FINISHED" in line or "Kernel panic" in line:
                    break
        finally:
            watchdog.cancel()
            qemu.kill()
            qemu.wait()

    def boot(self, initrd: Path, settings: str, hear: Callable[[str], None],
             fault_interval: int = 0) -> dict[str, int]:
        """Runs with a Coral that answers at once, and returns its report."""
        near, far = socket.socketpair()
        with near, far:
            coral = subprocess.Popen(
                [HOST_BUILD / "test-bin/usbredir_coral", MODEL, str(fault_interval)],
                stdin=near.fileno(), stdout=subprocess.PIPE)
            self.run(initrd, settings, hear, f"socket,fd={far.fileno()}", pass_fds=[far.fileno()])
        report: dict[str, int] = json.loads(coral.communicate(timeout=30)[0])
        return report


class Pc(Machine):
    architecture, triplet, kernel = "amd64", "x86_64-linux-gnu", "linux-image-amd64"
    modules, build = ["xhci-pci", "vivid"], HOST_BUILD
    console, port = "console=ttyS0", "bus=usb.0"

    def emulator(self) -> list[object]:
        return ["qemu-system-x86_64", "-M", "q35", "-m", "1024", "-device", "qemu-xhci,id=usb"]


class Zero(Machine):
    architecture, triplet, kernel = "armel", "arm-linux-gnueabi", "linux-image-rpi"
    modules, build = ["vivid"], ROOT / "build/armv6"
    console, port = "console=ttyAMA0 initcall_blacklist=bcm2835_power_driver_init", "port=1"
    can_stop = False  # QEMU aborts when its dwc2 is made to cancel a transfer

    def system(self) -> Path:
        return Path(output(ROOT / "scripts/sysroot").strip())

    def emulator(self) -> list[object]:
        return ["qemu-system-arm", "-M", "raspi0",
                "-dtb", next(self.packages.rglob("bcm2835-rpi-zero.dtb"))]


def tagged(lines: Sequence[str], tag: str) -> list[str]:
    """What follows the tag, on the lines that begin with it."""
    return [line.partition(" ")[2] for line in lines if line.startswith(tag + " ")]
