"""The section that is counted in ARMv6 instructions."""
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from emulator import ARMV6, Emulator
from rig import PHOTO, SSD, Failure, Rig, Row, compiled, on_stand_in, raw_frames

# Per frame is the difference between two runs, which leaves out starting and stopping.
FEW, MANY = 6, 18
WIDTH, HEIGHT = 640, 480
SCAN = 1640, 1232
BOXES = 10
# GStreamer's cheapest bilinear way from each kind of frame to a tensor.
SCALINGS = [("NV12", 640, 480, ["videoscale", "!", "videoconvert"]),
            ("I420", 1280, 720, ["videoconvertscale"])]

Profile = Counter[str]


def less(whole: Profile, part: Profile) -> Profile:
    return Counter({place: whole[place] - part[place] for place in {*whole, *part}})


def per_frame(count: Callable[[int], Profile]) -> Profile:
    extra = less(count(MANY), count(FEW))
    return Counter({place: round(n / (MANY - FEW)) for place, n in extra.items()})


def millions(profile: Profile) -> str:
    return f"{profile.total() / 1e6:.2f} million"


def row(rig: Rig, measure: str, profile: Profile, goal: float, peer: str = "") -> Row:
    if rig.profile:
        print(f"\n{measure}", file=sys.stderr)
        for place, count in (+profile).most_common(16):
            print(f"{count:10,}  {place[:120]}", file=sys.stderr)
    return Row(f"ARMv6 instructions, {measure}", millions(profile), peer, f"{goal} million",
               profile.total() <= goal * 1e6)


def swaying_frames(rig: Rig, count: int, picture: Path = PHOTO) -> Path:
    """The photograph as a camera sees it that sways by up to 8 pixels a frame."""
    margin = 32
    stride, rows = WIDTH + margin, HEIGHT + margin
    wide = rig.photo("NV12", stride, rows, picture).read_bytes()
    path = rig.scratch / "swaying.NV12"
    with path.open("wb") as file:
        for index in range(count):
            x, y = 8 * abs(index % 6 - 3), 4 * abs(index % 4 - 2)
            for line in [*range(y, y + HEIGHT), *range(rows + y // 2, rows + (y + HEIGHT) // 2)]:
                file.write(wide[line * stride + x:][:WIDTH])
    return path


def scaled(rig: Rig, emulator: Emulator, pixels: str, width: int, height: int, way: str) -> Profile:
    return per_frame(lambda frames: emulator.count(
        ARMV6 / "test-bin/scale_frames", rig.photo(pixels, width, height), pixels, width, height,
        way, frames))


def scaling_row(rig: Rig, emulator: Emulator, pixels: str, width: int, height: int,
                elements: list[str]) -> Row:
    photo = rig.photo(pixels, width, height)

    def ours(path: str) -> Profile:
        return scaled(rig, emulator, pixels, width, height, path)

    def launch(*rest: str) -> Profile:
        def count(frames: int) -> Profile:
            video = rig.scratch / "still"
            video.write_bytes(photo.read_bytes() * frames)
            return emulator.count(emulator.launch, "-q", *raw_frames(video, pixels, width, height),
                                  *rest, "!", "fakesink")
        return per_frame(count)

    theirs = less(launch("!", *elements, "!", "video/x-raw,format=RGB,width=300,height=300"),
                  launch())
    return row(rig, f"{pixels} {width}x{height} to a 300x300 tensor", ours("tuned"), 3.6,
               f"{millions(theirs)} (GStreamer); {millions(ours('portable'))} (our portable code)")


def pipeline_rows(rig: Rig, emulator: Emulator) -> Iterator[Row]:
    def launch(*rest: str) -> Profile:
        return per_frame(lambda frames: emulator.count(
            emulator.launch, "-q", *raw_frames(swaying_frames(rig, frames), "NV12", WIDTH, HEIGHT),
            *rest, "!", "fakesink", stand_in=on_stand_in(SSD)))

    results = rig.scratch / "boxes.jsonl"
    infer = ["!", "tpuinfer", f"model={compiled(SSD)}", "backend=usb", "mode=blocking",
             "threshold=0.25", f"max-detections={BOXES}"]
    whole = less(launch(*infer, f"results-file={results}"), launch())
    found = [len(json.loads(line)["objects"]) for line in results.read_text().splitlines()]
    if set(found) != {BOXES}:
        raise Failure(f"each frame should have {BOXES} boxes, but they have {found}")
    yield row(rig, f"a whole {WIDTH}x{HEIGHT} frame with SSD and {BOXES} boxes", whole, 6)

    for when, interval in [("each frame", 1), ("every third frame", 3)]:
        unseen = [*infer, "overlay=false", f"inference-interval={interval}"]
        tracking = less(launch(*unseen, "!", "tputrack"), launch(*unseen))
        yield row(rig, f"tracking, with a result for {when}", tracking, 1.5)


def armv6(rig: Rig) -> Iterator[Row]:
    """ARMv6 instructions for a frame, under QEMU."""
    emulator = Emulator(rig.scratch)
    for scaling in SCALINGS:
        yield scaling_row(rig, emulator, *scaling)
    for width, height in [(WIDTH, HEIGHT), SCAN]:
        tuned, portable = (scaled(rig, emulator, "RGB", width, height, way)
                           for way in ("tuned", "portable"))
        yield row(rig, f"RGB {width}x{height} to a 300x300 tensor", tuned, 4,
                  f"{millions(portable)} (our portable code)")
    for pixels, goal in [("NV12", 1.7), ("RGB", 0.6)]:
        look = scaled(rig, emulator, pixels, WIDTH, HEIGHT, "nearest")
        yield row(rig, f"the nearest pixels of {pixels} {WIDTH}x{HEIGHT}", look, goal)
    for pixels, goal in [("NV12", 1.5), ("RGB", 0.15), ("BGR", 0.5)]:
        tile = scaled(rig, emulator, pixels, *SCAN, "tile")
        yield row(rig, f"a tile of {pixels} to a 300x300 tensor", tile, goal)
    yield from pipeline_rows(rig, emulator)
