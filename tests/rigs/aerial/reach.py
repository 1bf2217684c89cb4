#!/usr/bin/python3
"""Measures how far away people are first tracked, with a scan of 1640x1232 and without.

Each of the corpus's pictures that has a tall enough person becomes a clip that closes in on them.
drone-feed searches it with a picture of 640x480, and the looks that USB 2.0 allows.
"""
import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy
from accuracy import AERIAL, fly, model_flags, score

SIZE, FPS = (1640, 1232), 10
PERSON_PIXEL_METRES = 1.7 * 1360  # a Camera Module 2 at that size
FARTHEST, NEAREST, SPEED = 240, 30, 15
LEAST_PIXELS = 38  # of a person in the corpus, so that the scan shows no more than was filmed


def subjects():
    """The person of middling height in each picture."""
    for folder in AERIAL / "fields", AERIAL / "campus":
        for name, truth in json.loads((folder / "truth.json").read_text()).items():
            people = sorted(truth["person"], key=lambda box: box[3] - box[1])
            if people and (box := people[len(people) // 2])[3] - box[1] >= LEAST_PIXELS:
                yield folder / name, box


def film(picture, box, clip):
    """Gives each frame's distance, and the person's box in fractions of it."""
    ground, frames = cv2.imread(str(picture)), []
    middle = numpy.add(box[:2], box[2:]) / 2
    command = ["ffmpeg", "-v", "error", "-f", "rawvideo", "-pix_fmt", "bgr24", "-s",
               "{}x{}".format(*SIZE), "-r", str(FPS), "-i", "-", "-preset", "ultrafast", "-crf",
               "16", "-pix_fmt", "yuv420p", clip]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as encoder:
        for metres in numpy.arange(FARTHEST, NEAREST, -SPEED / FPS):
            scale = PERSON_PIXEL_METRES / metres / (box[3] - box[1])
            spot = numpy.multiply(SIZE, (0.4 + 4 / metres, 0.3 + 8 / metres))
            shrink = min(scale, 1)
            small = cv2.resize(ground, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
            move = numpy.c_[numpy.eye(2) * scale / shrink, spot - middle * scale]
            encoder.stdin.write(cv2.warpAffine(small, move, SIZE, borderValue=cv2.mean(small)))
            corners = (numpy.reshape(box, (2, 2)) - middle) * scale + spot
            frames.append((metres, (corners / SIZE).ravel()))
    return frames


def first_tracked(model, clip, frames, folder, scan):
    """Metres, or 0. A scan of the picture's own size adds nothing."""
    results = folder / "results.jsonl"
    fly(model, clip, "auto", folder, "--results", results, "--classes", "person",
        settings=f'version = 1\n[camera]\nscan = "{scan}"\n')
    for line in map(json.loads, results.read_text().splitlines()):
        metres, box = frames[round(line["pts_ns"] * FPS / 1e9)]
        if any(score.iou(found["box"], box) >= 0.3 for found in line["objects"]):
            return round(metres)
    return 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="aerial", help="as for accuracy.py")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="a new one for the sightings")
    options = parser.parse_args()
    reach = {"640x480": [], "{}x{}".format(*SIZE): []}
    with tempfile.TemporaryDirectory() as scratch:
        for picture, box in subjects():
            clip = Path(scratch) / f"{picture.stem}.mkv"
            frames = film(picture, box, clip)
            for scan, metres in reach.items():
                folder = (options.keep or Path(scratch)) / f"{picture.stem}-{scan}"
                metres.append(first_tracked(model_flags(options.model), clip, frames, folder, scan))
            print(picture.stem, *(f"{metres[-1]} m" for metres in reach.values()), flush=True)
    for scan, metres in reach.items():
        print(f"{scan}: a median of {statistics.median(metres)} m for {len(metres)} people")


if __name__ == "__main__":
    main()
