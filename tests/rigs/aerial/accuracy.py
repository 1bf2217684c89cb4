#!/usr/bin/env python3
"""Scores a detector on the corpus's aerial pictures, clips and flight, or on HIT-UAV.

The scores are those of the corpus's own score.py. For pictures it adds what the default threshold
gives: the share of people that get a box, by their height in pixels, and the boxes on nobody.
"""
import argparse
import itertools
import json
import os
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "support"))
from harness import BIN, CORPUS, output_of  # noqa: E402
from sightings_harness import read_sightings, score as score_sightings  # noqa: E402

AERIAL = CORPUS / "aerial"
sys.path.insert(0, str(AERIAL))
sys.dont_write_bytecode = True
import score  # noqa: E402

# Each model, and its labels.
MODELS = {"ssd": (CORPUS / "models/mobilenet_ssd_v2_coco_quant_postprocess.tflite",
                  CORPUS / "labels/coco_labels.txt"),
          "visdrone": (AERIAL / "model/yolo11n_visdrone.tflite", AERIAL / "model/metadata.yaml")}
HEIGHTS = [0, 20, 30, 40, 60, 90, 9999]
HIT_UAV_KINDS = {0: ["person"], 1: ["vehicle"], 2: [], 3: ["vehicle"],
                 4: ["ignore_person", "ignore_vehicle"]}


def hit_uav_truth(folder):
    """`folder` is a split in its normal_json."""
    content = json.loads((folder.parent / f"annotations/{folder.name}.json").read_text())
    names = {picture["id"]: picture["filename"] for picture in content["images"]}
    truth = {name: defaultdict(list) for name in names.values()}
    for each in content["annotation"]:
        x, y, width, height = each["bbox"]
        for kind in HIT_UAV_KINDS[each["category_id"]]:
            truth[names[each["image_id"]]][kind].append([x, y, x + width, y + height])
    return truth


def at_the_threshold(truth, lines):
    marks, false = [], 0
    for picture, line in zip(truth, lines):
        boxes = [score.in_pixels(line, one) for one in line["objects"]
                 if one["label"] in score.KINDS["person"] and one["score"] >= 0.5]
        marks += [(true[3] - true[1], any(score.iou(true, box) >= 0.3 for box in boxes))
                  for true in picture["person"]]
        false += sum(all(score.iou(true, box) < 0.1 for true in picture["person"]) and
                     all(score.shared(box, region) <= score.area(box) / 2
                         for region in picture["ignore_person"]) for box in boxes)
    yield f"{sum(hit for _, hit in marks)} of {len(marks)} people, and {false} boxes on nobody"
    for low, high in zip(HEIGHTS, HEIGHTS[1:]):
        if hits := [hit for height, hit in marks if low <= height < high]:
            yield f"of {low} pixels and up: {100 * sum(hits) / len(hits):.0f} % of {len(hits)}"


def score_pictures(model, folder, tiles):
    text = output_of(BIN / "tpuctl", "run", *model, folder, "--threshold", "0.05",
                     "--max-detections", "1000", "--tiles", tiles, "--json", timeout=3600)
    lines = [json.loads(line) for line in text.splitlines()]
    file = folder / "truth.json"
    labelled = json.loads(file.read_text()) if file.exists() else hit_uav_truth(folder)
    truth = [labelled[Path(line["file"]).name] for line in lines]
    scores = [f"{kind} {score.average_precision(truth, lines, kind):.1f}" for kind in score.KINDS]
    print(f"{folder.name}, tiles={tiles}: AP50 of", ", ".join(scores))
    for row in at_the_threshold(truth, lines):
        print(" ", row)


def fly(model, video, tiles, folder, *flags, settings="version = 1\n"):
    """With the flight profiles' settings, and the looks that USB 2.0 allows at 10 fps."""
    folder.mkdir(parents=True)
    (folder / "feed.toml").write_text(
        f"{settings}\n[inference]\nmax_size = 0.7\ntiles_per_frame = 3\n")
    output_of(BIN / "drone-feed", "--config", folder / "feed.toml", "--source", video, "--once",
              "--model", *model, "--tiles", tiles, "--sightings", folder, *flags, timeout=3600)
    return read_sightings(folder / "0001")


def score_clip(model, clip, tiles, folder):
    results = folder / "results.jsonl"
    sightings = fly(model, AERIAL / f"clips/{clip}.mp4", tiles, folder, "--results", results)
    lines = [json.loads(line) for line in results.read_text().splitlines()]
    boxed, identities, others = score.followed(AERIAL / f"clips/{clip}.txt", lines)
    print(f"{clip}, tiles={tiles}: boxed in {boxed:.0f} % of frames, {identities} identities, "
          f"{others:.2f} other boxes a frame, sightings of",
          [sighting["label"] for sighting in sightings])


def score_flight(model, tiles, folder):
    flight = AERIAL / "flight"
    sightings = fly(model, flight / "flight.mp4", tiles, folder, "--telemetry",
                    flight / "flight.tlog", settings=(flight / "flight.toml").read_text())
    vehicles = [each for each in sightings if each["label"] in score.KINDS["vehicle"]]
    print(f"flight, tiles={tiles}: {len(sightings) - len(vehicles)} other sightings,",
          vehicles and score_sightings(vehicles, json.loads((flight / "truth.json").read_text())))


def model_flags(name):
    file, labels = MODELS.get(name, (name, None))
    return [file, "--backend", "cpu", *(["--labels-file", labels] if labels else [])]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="aerial",
                        help="ssd, visdrone, a catalogue name or a file (default: %(default)s)")
    parser.add_argument("--tiles", nargs="+", default=["auto"])
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new one for the sightings")
    parser.add_argument("material", nargs="*", help="names, or HIT-UAV's normal_json/test",
                        default=["fields", "campus", "streets", "oblique", "top-down", "walker",
                                 "wakeboarder", "truck", "flight"])
    options = parser.parse_args()
    model = model_flags(options.model)
    with tempfile.TemporaryDirectory() as scratch:
        for name, tiles in itertools.product(options.material, options.tiles):
            kept = (options.keep or Path(scratch)) / f"{name}-{tiles}"
            folder = Path(name) if os.sep in name else AERIAL / name
            if name == "flight":
                score_flight(model, tiles, kept)
            elif folder.is_dir():
                score_pictures(model, folder, tiles)
            else:
                score_clip(model, name, tiles, kept)


if __name__ == "__main__":
    main()
