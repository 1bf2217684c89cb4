"""What must hold of the logs and pictures that a run in the guest leaves."""
import re
import subprocess

from autopilot import HOME
from sightings_harness import metres_between, read_sightings

DMABUF = 4  # V4L2_MEMORY_DMABUF
SPARE_COPIES = 3  # "no signal" is tried once, and kmssink copies its last frame at a new format
SIGHTING_COPIES = 5  # a second, at most, for their photos
UNSHOWN_PICTURES = 6  # "no signal" is made for up to 200 ms after the camera is back
BOX_PIXELS = 300  # drawn between the badge at the top and the status line


def drawn_pixels(luma, flight):
    """Where a picture differs from the frame of the flight that it is most like."""
    def differences(start, step):
        film = flight[start:start + len(luma):step]
        return bytes(abs(ours - theirs) > 1 for ours, theirs in zip(luma[::step], film))
    starts = range(0, len(flight), len(luma) * 3 // 2)
    return differences(min(starts, key=lambda start: sum(differences(start, 97))), 1)


def is_the_flight(drawn):
    return drawn.count(1) < len(drawn) / 5


def judge_picture(where, frames, size, flight, file):
    width, height = size
    if not frames:
        return {f"{where} has a picture": False}
    drawn = [drawn_pixels(frame[:width * height], flight) for frame in frames]
    boxed = [frame for frame, pixels in zip(frames, drawn) if is_the_flight(pixels)
             and pixels[len(pixels) // 5:len(pixels) * 3 // 4].count(1) > BOX_PIXELS]
    subprocess.run(["ffmpeg", "-v", "error", "-f", "rawvideo", "-pix_fmt", "nv12", "-s",
                    f"{width}x{height}", "-i", "-", file], input=(boxed or frames)[0], check=True)
    return {
        f"{where} shows the camera's picture": all(map(is_the_flight, drawn)),
        f"{where} shows boxes": bool(boxed),
    }


def judge_encoder(case, seen, flight):
    decoded = subprocess.run(
        ["ffmpeg", "-v", "fatal", "-i", seen / "recording.ts", "-vsync", "passthrough", "-pix_fmt",
         "nv12", "-f", "rawvideo", "-"], stdout=subprocess.PIPE).stdout
    step = case.size[0] * case.size[1] * 3 // 2
    # The first picture may have been cut.
    frames = [decoded[start:start + step] for start in range(step, len(decoded), 3 * step)]
    kernel = (seen / "kernel").read_text()
    starts = [int(memory) for memory in re.findall(r"start queue 0 memory (\d)", kernel)]
    checks = judge_picture("the recording", frames, case.size, flight, seen / "recording.png")
    checks["the encoder gets the profile's bitrate"] = "Video Bitrate = 1500000" in kernel
    if "gives nothing back" in case.warnings:
        checks["the encoder returns to importing"] = (
            starts[-1:] == [DMABUF] and "is back" in (seen / "log").read_text())
    else:
        checks["the encoder starts once, and imports its frames"] = starts == [DMABUF]
    return checks


def judge_display(case, seen, flight, captured):
    screen = (seen / "screen.nv12").read_bytes()
    checks = judge_picture("the display", [screen] if screen else [], case.size, flight,
                           seen / "screen.png")
    planes = re.findall(r"format=(\w+).*?imported=(\w+).*?crtc-pos=(\S+)\s+src-pos=(\d+)\.0+x(\d+)",
                        (seen / "planes").read_text(), re.DOTALL)
    whole = f"720x{576 if case.pal else 480}+0+0"
    shown, rate = int((seen / "shown").read_text()), 50 if case.pal else 60
    return checks | {
        f"the camera's own buffer fills {whole}, with no console behind it":
            planes == [("NV12", "yes", whole, *map(str, case.size))],
        f"it shows {shown} of {captured} frames at {rate} Hz": shown >= 0.97 * captured > 0,
        "it opens with no search for a driver": "vc4 after 0 " in (seen / "log").read_text(),
    }


def judge_setup(seen):
    """The stand-in hovers 50 m up, facing east. The camera sees from 39 to 81 degrees down."""
    sightings = read_sightings(seen / "sightings")
    placed = [one for one in sightings if "lat" in one]
    ranges = [round(metres_between(one, {"lat": HOME[0], "lon": HOME[1]})) for one in placed]
    alerts = set(re.findall(r"(?:CAR|PERSON) \d+ M [NS]?E", (seen / "osd").read_text()))
    ready = re.findall(r"(\w+): +yes", (seen / "check").read_text())
    return {
        "the boot files are on the FAT partition when setup ends": (
            "disable-bt" in (seen / "config.txt").read_text()
            and (seen / "cmdline.txt").read_text().startswith("console=tty1 root=")),
        f"--check says yes to {ready}": {"Video", "Detection", "Alerts", "Positions"} <= set(ready),
        f"Betaflight's OSD gets the alerts {alerts}": bool(alerts),
        f"sightings lie {ranges} m away, to the east and in view": (
            bool(placed) and all(one["lon"] > HOME[1] for one in placed)
            and 7 < min(ranges) <= max(ranges) < 75),
        "no tie is a sighting": {one["label"] for one in sightings} <= {"person", "car"},
    }


def judge(case, seen, flight):
    """Each claim, and whether it holds."""
    log = (seen / "log").read_text()
    counters = {name: int(value) for name, value in re.findall(r"(\w+)=(\d+)", log)}
    warnings = re.findall(r"^.*(?:warning|critical|error).*", log, re.MULTILINE | re.IGNORECASE)
    checks = {"drone-feed ends cleanly": (seen / "status").read_text() == "0\n"}
    if case.setup:
        checks |= judge_setup(seen)
    else:
        # A profile alone has no flight controller.
        warnings = [warning for warning in warnings if "there is no telemetry" not in warning]
    if case.warnings:
        checks[f"it warns only of '{case.warnings}'"] = bool(warnings) and all(
            re.search(case.warnings, warning) for warning in warnings)
    else:
        checks["it gives no warning"] = not warnings
    # The older virtual camera is slow to move the second stream's pattern, on the guest's one CPU.
    if not case.warnings and not case.old_libcamera:
        checks[f"{counters['delivered']} frames come out in {case.seconds} s"] = (
            counters["delivered"] >= 0.97 * 30 * case.seconds)
    if "gives nothing back" not in case.warnings:
        # Each "no signal" picture is copied by videotestsrc, and then into a DMA buffer.
        of_no_signal = counters["no_signal"] and 2 * counters["no_signal"] + UNSHOWN_PICTURES
        checks[f"only {counters['copies']} frames are copied, for sightings"] = (
            counters["copies"] <= of_no_signal + SPARE_COPIES + SIGHTING_COPIES * case.seconds)
    if case.scans:
        checks["the second stream is searched"] = bool(re.search("Scan: +1296x972 NV12", log))
    if case.scan == "off":
        checks["a second stream asks for the full field"] = counters["large_frames"] > 0
    if "second stream" in case.warnings:
        checks["it says so once"] = len(warnings) == 1
    if case.silence:
        checks["NO SIGNAL stands in for a while"] = counters.get("no_signal", 0) > 0
    if case.encodes:
        return checks | judge_encoder(case, seen, flight)
    return checks | judge_display(case, seen, flight, counters.get("captured", 0))
