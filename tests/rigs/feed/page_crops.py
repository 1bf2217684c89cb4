#!/usr/bin/python3
"""Writes a run with real crops, for judging the page under `drone-feed --review`.

One in twelve is a labelled person from the corpus's fields, and the rest are ground with nobody on
it. The scores and places are made up. It prints the numbers of the people.
"""
import argparse
import json
import random
import sys
from pathlib import Path

import cv2

sys.path.append(str(Path(__file__).resolve().parents[2] / "support"))
from harness import CORPUS  # noqa: E402
from web_harness import write_run  # noqa: E402

MARGIN = 16


def overlap(a, b):
    return all(a[low] - MARGIN < b[low + 2] and b[low] < a[low + 2] + MARGIN for low in (0, 1))


def write_real_run(run, count):
    folder, chance = CORPUS / "aerial/fields", random.Random(2)
    truth = json.loads((folder / "truth.json").read_text())
    photos = {name: cv2.imread(str(folder / name)) for name, boxes in truth.items()
              if boxes["person"]}
    finds, people = [], []
    while len(finds) < count:
        photo = photos[name := chance.choice(list(photos))]
        height, width = photo.shape[:2]
        box = chance.choice(truth[name]["person"])
        if is_person := len(finds) % 12 == 5:
            people.append(len(finds) + 1)
        else:
            across, down = box[2] - box[0], box[3] - box[1]
            left, top = chance.randrange(width - across), chance.randrange(height - down)
            box = [left, top, left + across, top + down]
            if any(overlap(box, other) for boxes in truth[name].values() for other in boxes):
                continue
        left, top, right, bottom = map(round, box)
        margin = max(MARGIN, (bottom - top) // 2)
        pictures = (photo[max(top - margin, 0):bottom + margin,
                          max(left - margin, 0):right + margin],
                    cv2.resize(photo, (320, 320 * height // width), interpolation=cv2.INTER_AREA))
        fields = {"label": "person" if is_person or chance.random() < 0.8 else "car",
                  "score": round(chance.triangular(0.5, 0.98, 0.9 if is_person else 0.5), 3),
                  "box": [left / width, top / height, right / width, bottom / height]}
        finds.append((fields, *(cv2.imencode(".jpg", one)[1].tobytes() for one in pictures)))
    write_run(run, finds)
    return people


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder for sightings")
    parser.add_argument("--count", type=int, default=500)
    options = parser.parse_args()
    print(*write_real_run(options.folder / "0001", options.count))
