"""What the emulated Zero boots: the shipped profile, and stand-ins for the aircraft's hardware."""
import math
import re
import struct
import tomllib
from pathlib import Path

import autopilot
from emulator import ARMV6
from guest import unpack_packages
from harness import CORPUS, ROOT
from machines import CACHE, Zero
from rig import STREET, Rig, run

LOG_SECONDS = 120
HEIGHT_MM = 20_000
# How often drone-feed asks for each message in a second; the rest come once.
RATES = {autopilot.ATTITUDE: 20, autopilot.POSITION: 5, autopilot.HEARTBEAT: 1, 1: 1, 2: 1, 24: 1}
MODEL = '''model = "/data/model.tflite"
labels_file = "/data/labels.txt"
firmware = "/data/firmware"'''
AIRCRAFT = """
[sightings]
folder = "/tmp/sightings"
classes = ["person"]
[mavlink]
serial = "/dev/serial0"
[view]
hfov_degrees = 62
pitch_degrees = -45
"""
NO_RTSP = "[rtsp]\nenabled = false\n"


def profiles(shipped: str) -> dict[str, str]:
    """As it is flown, and without the encoder and the page."""
    flown = re.sub(r"(?m)^model = .*", MODEL, shipped)
    flown = re.sub(r"(?ms)^\[sightings].*?(?=^\[)", "", flown) + AIRCRAFT
    return {"flown": flown, "bare": re.sub(r"(?ms)^\[(rtsp|web)].*?(?=^\[)", "", flown) + NO_RTSP}


def pipeline(shipped: str) -> str:
    """The profile's search alone, as drone-feed's results do not say where it looked."""
    profile = tomllib.loads(shipped)
    settings = profile["inference"] | tomllib.loads(MODEL) | {"results_file": "/tmp/results"}
    infer = " ".join(f"{key.replace('_', '-')}={value}" for key, value in settings.items())
    scan = "camera.src_0 ! join.scan camera.src ! tpuscan name=join"
    return (f"libcamerasrc name=camera {scan if 'scan' in profile['camera'] else ''} ! "
            f"queue leaky=downstream max-size-buffers=1 ! tpuinfer mode=live {infer} ! fakesink")


def hover_log() -> bytes:
    times = sorted((tick / rate, message) for message, rate in RATES.items()
                   for tick in range(LOG_SECONDS * rate))
    return b"".join(struct.pack(">Q", round(seconds * 1e6))
                    + autopilot.report(message, seconds, height_mm=HEIGHT_MM)
                    for seconds, message in times)


def write_pictures(rig: Rig, data: Path) -> None:
    """What the stand-in camera and encoder give."""
    for pixels, width, height in [("NV12", 640, 480), ("RGB", 1640, 1232)]:
        margin = 4 * math.ceil(width // 20 / 4)
        ground = rig.photo(pixels, width + margin, height + margin, STREET)
        (data / f"ground.{pixels}").write_bytes(ground.read_bytes())
    run("gst-launch-1.0", "videotestsrc", "pattern=black", "num-buffers=2", "!",
        "video/x-raw,format=NV12,width=640,height=480", "!", "x264enc", "threads=1", "!",
        "video/x-h264,profile=constrained-baseline,stream-format=byte-stream", "!",
        "multifilesink", f"location={data}/%d.h264")
    for number, name in enumerate(["key", "delta"]):
        (data / f"{number}.h264").rename(data / f"{name}.h264")


def make_initramfs(rig: Rig, machine: Zero) -> Path:
    folder, archive = rig.scratch / "guest", rig.scratch / "initrd"
    if archive.exists():
        return archive
    tree = machine.tree(folder, ROOT / "tests/benchmarks/rigs/zero_init.sh",
                        ["app", "videoconvertscale", "videotestsrc", "rtp"])
    parsers = unpack_packages(CACHE / "parsers-armel", machine.architecture,
                              "gstreamer1.0-plugins-bad", "libgstreamer-plugins-bad1.0-0")
    tree.libraries.append(parsers / "usr/lib" / machine.triplet)
    tree.add_program(tree.find("gstreamer-1.0/libgstvideoparsersbad.so"), "plugins")
    tree.add_program(machine.build / "bin/drone-feed", "bin")
    tree.add_program(ARMV6 / "test-bin/pi_elements.so", "plugins")
    for program in ("count_span", "serial_autopilot"):
        tree.add(ARMV6 / "test-bin" / program, "bin")
    tree.add(CORPUS / "labels/coco_labels.txt", "data/labels.txt")
    write_pictures(rig, folder / "data")
    (folder / "data/hover.tlog").write_bytes(hover_log())
    shipped = (rig.checkout / "configs/zero-w-wifi.toml").read_text()
    (folder / "data/pipeline").write_text(pipeline(shipped))
    for name, text in profiles(shipped).items():
        (folder / f"data/{name}.toml").write_text(text)
    tree.pack(archive)
    return archive
