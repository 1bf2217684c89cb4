# mypy: disable-error-code="import"
"""Prepares the folder that scripts/train makes `aerial` or `thermal` from."""

import argparse
import sys
from pathlib import Path
from random import Random
from typing import Iterator, Sequence, TypeVar

import cv2
import numpy as np

from .. import TrainingError
from ..crops import log_uniform
from . import CAR, NAMES, PERSON, ground, sources
from .scene import SIDE, Scene, Stock
from .sources import Photo

Item = TypeVar("Item")

ASIDE = 8  # one source picture in so many is kept aside
EMPTY_PARTS = 12  # of each survey picture, with nothing drawn on them


def share(items: Sequence[Item], split: str) -> list[Item]:
    return [item for index, item in enumerate(items) if (index % ASIDE == 1) == (split == "val")]


def save(photo: Photo, folder: Path, split: str, name: str, quality: int) -> None:
    picture, labels = folder / f"images/{split}/{name}.jpg", folder / f"labels/{split}/{name}.txt"
    rows = []
    for box in photo.boxes:
        low, high = (np.reshape(box[1:], (2, 2)) / photo.pixels.shape[1::-1]).clip(0, 1)
        if (high - low).min() > 0.002:
            rows.append("{} {:.5f} {:.5f} {:.5f} {:.5f}\n".format(
                box.label, *(low + high) / 2, *high - low))
    for path in picture, labels:
        path.parent.mkdir(parents=True, exist_ok=True)
    labels.write_text("".join(rows))
    cv2.imencode(".jpg", photo.pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, quality])[1] \
        .tofile(picture)


def real_pictures(root: Path, stock: Stock, split: str, warm: bool) -> Iterator[Photo]:
    snapshots = [Photo(pixels, [box.with_margin() for box in boxes])
                 for pixels, boxes in stock.snapshots]
    if not warm:
        yield from snapshots
        dice = Random(split)
        for survey in stock.surveys * EMPTY_PARTS:
            yield ground.part_of(survey, SIDE, log_uniform(dice, 0.3, 1.3), dice)
        return
    yield from sources.thermal(root, split)
    # HIT-UAV has nobody near the camera, so grey photographs stand in.
    for pixels, boxes in snapshots if split == "train" else ():
        yield Photo(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[..., None].repeat(3, 2), boxes)


def prepare(root: Path, folder: Path, warm: bool, scenes: int, seed: int) -> None:
    surveys, junctions = sources.surveys(root), sources.junctions(root)
    snapshots = sources.snapshots(root)
    for split, count in ("train", scenes), ("val", 0 if warm else min(scenes // ASIDE, 400)):
        chosen = share(snapshots, split)
        stock = Stock(share(surveys, split), share(junctions, split),
                      [each.photo for each in chosen],
                      [each.photo for each in chosen if each.outdoors],
                      list(sources.thermal(root, split, 5)),
                      {label: [cutout for each in chosen for cutout in each.cutouts
                               if cutout.label == label] for label in (PERSON, CAR, None)})
        for index, photo in enumerate(real_pictures(root, stock, split, warm)):
            save(photo, folder, split, f"real{index:05}", 95)
        for index in range(count):
            dice = Random(f"{seed} {split} {index}")
            save(Scene(stock, dice).render(warm), folder, split, f"scene{seed}-{index:05}",
                 dice.randint(35, 95))
    (folder / "credits.txt").write_text("".join(f"{each.credit}\n" for each in snapshots))
    (folder / "data.yaml").write_text(
        f"train: images/train\nval: images/val\nnames: [{', '.join(NAMES)}]\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python3 -m training.pictures", description=__doc__)
    parser.add_argument("model", choices=("aerial", "thermal"))
    parser.add_argument("sources", type=Path, help="a folder with clones of the repositories")
    parser.add_argument("output", type=Path)
    parser.add_argument("--scenes", type=int, required=True, help="how many to render")
    parser.add_argument("--seed", type=int, default=0, help="another one gives other scenes")
    arguments = parser.parse_args()
    try:
        prepare(arguments.sources, arguments.output, arguments.model == "thermal",
                arguments.scenes, arguments.seed)
    except (TrainingError, OSError) as error:
        sys.exit(f"pictures: {error}")
