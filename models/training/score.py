# mypy: disable-error-code="import"
"""Scores the 8-bit file as the product runs it, and finds where its threshold should lie."""

import itertools
import math
import tempfile
from pathlib import Path
from typing import NamedTuple, Sequence

import cv2
import numpy as np
import torch

from . import tpuctl
from .anchors import overlap
from .folder import Picture, read_pixels

LOWEST_SCORE = 0.05
THRESHOLD = 0.5
# A box on nothing costs this many found objects, so four in five are right even at the threshold.
FALSE_COST = 4
FEWEST_TO_CALIBRATE = 50
# Nearly every frame of a search shows nothing, so only one in so many of those may get a box.
EMPTY_PER_ALARM = 20
LARGEST_SHIFT = 1.5


class Mark(NamedTuple):
    score: float
    hit: bool  # the first box to overlap an object by half
    false: bool  # it touches no object of its class


class Marks(NamedTuple):
    """A class's boxes, best first."""

    marks: list[Mark]
    objects: int
    alarms: Sequence[float] = ()  # the best score, or 0, in each picture without the class

    def average_precision(self) -> float:
        hits = np.array([mark.hit for mark in self.marks], float)
        precisions = hits.cumsum() / np.arange(1, len(hits) + 1)
        return float((np.maximum.accumulate(precisions[::-1])[::-1] * hits).sum() / self.objects)

    def shift(self) -> float:
        """What to add to the logits, so that the default threshold lets few false boxes by."""
        if self.objects < FEWEST_TO_CALIBRATE or not self.marks:
            return 0
        totals = itertools.accumulate(mark.hit - FALSE_COST * mark.false for mark in self.marks)
        worth = {mark.score: total for mark, total in zip(self.marks, totals)}
        lowest = max(worth, key=lambda score: worth[score])
        if allowed := len(self.alarms) // EMPTY_PER_ALARM:
            too_low = sorted(self.alarms, reverse=True)[allowed]
            lowest = max(lowest, min((score for score in worth if score > too_low), default=1))
        return min(max(math.log(max(1 - lowest, 1e-3) / lowest), -LARGEST_SHIFT), LARGEST_SHIFT)

    def describe(self) -> str:
        if not self.objects:
            return "no score, as no picture that was kept aside has one"
        shown = [mark for mark in self.marks if mark.score >= THRESHOLD]
        return (f"AP50 {100 * self.average_precision():.1f}; at the default threshold it finds "
                f"{sum(mark.hit for mark in shown)} of {self.objects}, and "
                f"{sum(mark.false for mark in shown)} of its {len(shown)} boxes are on nothing; it "
                f"boxes {sum(score >= THRESHOLD for score in self.alarms)} of the "
                f"{len(self.alarms)} pictures that have none")


def mark_boxes(found: Sequence[tuple[float, list[float]]], true: torch.Tensor) -> list[Mark]:
    """`found` has scores and boxes."""
    marks, free = [], torch.ones(len(true))
    for score, box in sorted(found, reverse=True):
        overlaps = overlap(torch.tensor(box), true)
        if hit := bool((overlaps * free >= 0.5).any()):
            free[(overlaps * free).argmax()] = 0
        marks.append(Mark(score, hit, not (overlaps > 0.1).any()))
    return marks


def readable(path: Path, spare: Path) -> Path:
    """tpuctl reads only JPEG and PNG."""
    with path.open("rb") as file:
        if file.read(2) in (b"\xff\xd8", b"\x89P"):
            return path
    cv2.imwrite(str(spare), read_pixels(path)[..., ::-1])
    return spare


def evaluate(model: Path, pictures: Sequence[Picture], classes: int) -> list[Marks]:
    with tempfile.TemporaryDirectory() as scratch:
        results = tpuctl.detect(model, [readable(picture.path, Path(scratch, f"{index}.png"))
                                        for index, picture in enumerate(pictures)], LOWEST_SCORE)
    all_marks = []
    for number in range(classes):
        marks, objects, alarms = [], 0, []
        for picture, result in zip(pictures, results, strict=True):
            found = []
            for each in result["objects"]:
                if each["class"] == number:
                    low, high = np.reshape(each["box"], (2, 2))[:, ::-1] * picture.size
                    found.append((each["score"], [*(low + high) / 2, *high - low]))
            true = torch.from_numpy(picture.boxes[picture.classes == number])
            marks += mark_boxes(found, true)
            objects += len(true)
            if not len(true):
                alarms.append(max((score for score, _ in found), default=0))
        marks.sort(key=lambda mark: (-mark.score, mark.hit))
        all_marks.append(Marks(marks, objects, alarms))
    return all_marks
