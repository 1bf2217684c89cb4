"""The sections that are timed on this machine, each on one core."""
import json
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import pairwise, product
from pathlib import Path
from statistics import median

from harness import BIN, CORPUS, WIRECHECK
from rig import (SSD, TEST_BIN, Peer, Rig, Row, compiled, named_figures, on_stand_in, raw_frames,
                 run)

YOLO = "yolov8n_320_full_integer_quant"
# Name, case, inferences to time, and how many times less CPU than the peer is the goal.
MODELS = [("SSD v2", SSD, 1000, 10),
          ("YOLOv8n 320, a busy street", f"../busy/{YOLO}", 500, 20),
          ("YOLOv8n 320, nothing to find", YOLO, 500, 10),
          ("MobileNet v2", "mobilenet_v2_1.0_224_quant", 10000, 5),
          ("MoveNet", "movenet_single_pose_lightning_ptq", 500, 5),
          ("DeepLab", "deeplabv3_mnv2_dm05_pascal_quant", 100, 2)]
LIVE_SECONDS = 10


def medians(rig: Rig, ours: Callable[[], float],
            theirs: Callable[[Peer], float]) -> tuple[float, float | None]:
    """The two take turns, so that a drift in the machine's speed touches both alike."""
    rounds = [(ours(), theirs(rig.peer) if rig.peer else 0) for _ in range(rig.rounds)]
    return median(r[0] for r in rounds), median(r[1] for r in rounds) if rig.peer else None


def cpu_row(rig: Rig, measure: str, model: Path, case: Path, count: int, goal: int | None,
            environment: Mapping[str, str]) -> Row:
    command = [BIN / "tpuctl", "bench", model, "--backend", "usb" if goal else "cpu", "--json",
               "--tensor", case / "input0.bin", "--count", count]
    ours, theirs = medians(
        rig, lambda: float(json.loads(run(*command, environment=environment))["cpu_us"]),
        lambda peer: peer.measure(case, count, environment)["cpu_us"])
    if theirs is None:
        return Row(measure, f"{ours / 1e3:.3g} ms")
    return Row(measure, f"{ours / 1e3:.3g} ms, {theirs / ours:.1f} times less",
               f"{theirs / 1e3:.3g} ms", f"{goal} times less" if goal else "",
               theirs / ours >= (goal or 0))


def host(rig: Rig) -> Iterator[Row]:
    """Host CPU for an inference on the stand-in."""
    for name, case, count, goal in MODELS:
        yield cpu_row(rig, f"Host CPU for an inference, {name}", compiled(Path(case).name),
                      WIRECHECK / "cases" / case, count, goal, on_stand_in(case))


def plain(rig: Rig) -> Iterator[Row]:
    """Plain models on the CPU, against TensorFlow Lite on one thread."""
    for name, model in [("SSD v2", SSD), ("YOLOv8n 320", YOLO)]:
        # In a model with no Edge TPU operator, the peer leaves everything to TensorFlow Lite.
        case, path = rig.scratch / model, CORPUS / "models" / f"{model}.tflite"
        case.mkdir()
        (case / "model").symlink_to(path)
        (case / "wire.txt").write_text("model model\n")
        (case / "input0.bin").symlink_to(WIRECHECK / "cases" / model / "input0.bin")
        yield cpu_row(rig, f"CPU for an inference with no Coral, {name}", path, case, 10, None,
                      on_stand_in(model))


def start_row(rig: Rig, state: str, start_as: str, goal_s: float) -> Row:
    case, environment = WIRECHECK / "cases" / SSD, on_stand_in(SSD, start=start_as)
    firmware = rig.scratch / "firmware.bin"
    firmware.write_bytes(bytes(10783))  # the stand-in takes any, and the real one is this long

    def whole_run() -> float:
        began = time.monotonic()
        run(BIN / "tpuctl", "run", compiled(SSD), "--backend", "usb", "--firmware", firmware,
            "--tensor", case / "input0.bin", environment=environment)
        return time.monotonic() - began

    ours, theirs = medians(rig, whole_run,
                           lambda peer: peer.measure(case, 1, environment)["first_result_s"])
    return Row(f"Start to first SSD result, {state}", f"{ours:.3f} s",
               f"{theirs:.2f} s" if theirs else "", f"{goal_s} s", ours <= goal_s)


def start(rig: Rig) -> Iterator[Row]:
    """The whole of `tpuctl run`, warm and from the boot loader."""
    yield start_row(rig, "warm", "runtime", 0.15)
    yield start_row(rig, "from the boot loader", "dfu", 0.6)


def live_pipeline(rig: Rig, fps: int, *properties: str) -> list[str]:
    return [*raw_frames(rig.photo("NV12", 640, 480), "NV12", 640, 480), "!", "imagefreeze",
            "is-live=true", "!", f"video/x-raw,framerate={fps}/1", "!", "tpuinfer",
            f"model={compiled(SSD)}", "backend=usb", *properties, "!", "fakesink"]


def longest_unseen(results: Iterable[str]) -> float:
    """The most seconds from one tile to the next over any of 32x24 points of the frame."""
    lines = [json.loads(line) for line in results]
    tiles = [(line["pts_ns"] / 1e9, box) for line in lines for box in line["regions"]
             if box != [0, 0, 1, 1]]
    longest = 0.0
    for x, y in product(range(32), range(24)):
        times = [tiles[0][0], *(when for when, (left, top, right, bottom) in tiles
                                if left <= x / 31 <= right and top <= y / 23 <= bottom),
                 tiles[-1][0]]
        longest = max(longest, *(later - earlier for earlier, later in pairwise(times)))
    return longest


def live_tiles(rig: Rig, fps: int, environment: Mapping[str, str]) -> Iterator[Row]:
    results = rig.scratch / "tiles.jsonl"
    pipeline = live_pipeline(rig, fps, "tiles=auto", f"results-file={results}")
    counts = named_figures(
        run(TEST_BIN / "live_stats", LIVE_SECONDS, *pipeline, environment=environment))
    frames, inferences = (counts[name] / counts["seconds"] for name in ("frames", "inferences"))
    yield Row(f"Frames and inferences a second, with tiles at {fps} fps",
              f"{frames:.1f} and {inferences:.1f}", "", f"{fps} and 33",
              frames > fps - 0.2 and inferences >= 33)
    unseen = longest_unseen(results.read_text().splitlines())
    yield Row("The longest that a point waits for a tile", f"{unseen:.2f} s", "", "0.5 s",
              unseen <= 0.5)


def live(rig: Rig) -> Iterator[Row]:
    """Results a second in a live 60 fps pipeline, over a link as slow as a real one."""
    environment = on_stand_in(SSD, mb_per_s=35, compute_ms=7)
    pipeline = live_pipeline(rig, 60)
    prepared = []

    def rate() -> float:
        counts = named_figures(
            run(TEST_BIN / "live_stats", LIVE_SECONDS, *pipeline, environment=environment))
        prepared.append(counts["prepared"] / max(counts["inferences"], 1))
        return counts["inferences"] / counts["seconds"]

    ours, theirs = medians(
        rig, rate,
        lambda peer: 1e6 / peer.measure(WIRECHECK / "cases" / SSD, 150, environment)["wall_us"])
    yield Row("SSD results a second, live at 60 fps", f"{ours:.1f}",
              f"{theirs:.1f}, in a bare loop" if theirs else "", "35", ours >= 35)
    yield Row("Tensors prepared for each", f"{median(prepared):.2f}", "", "1.2",
              median(prepared) <= 1.2)
    for fps in 30, 10:
        yield from live_tiles(rig, fps, environment)


def kernels(rig: Rig) -> Iterator[Row]:
    """Scaling, drawing and tracking on this processor, by Google Benchmark."""
    report = run(TEST_BIN / "vision_benchmark", "--benchmark_format=json",
                 "--benchmark_filter=/640/480$|i420.*/1280/720$|rgb.*/1640/1232$",
                 "--benchmark_min_time=0.2", f"--benchmark_repetitions={rig.rounds}")
    times: dict[str, list[float]] = {}
    for entry in json.loads(report)["benchmarks"]:
        if entry["run_type"] == "iteration":
            times.setdefault(entry["run_name"], []).append(entry["cpu_time"])
    for name, microseconds in times.items():
        yield Row(f"Kernel {name}", f"{median(microseconds):.0f} us")
