# mypy: disable-error-code="import"
"""Cuts and varies the squares that a step learns from, and comes back to those that fooled it."""

import math
import random
from typing import NamedTuple, Sequence

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from .anchors import SIDE
from .folder import Picture, Pixels, read_pixels

# A third of a tile's cost, and padded as a tile is by every layer.
SMALL_SIDE = SIDE - 128
SMALLEST_OBJECT = 7
LARGE_OBJECT = 100
CACHE_BYTES = 3 << 30
MISTAKE_SCORE = 0.3
MISTAKE_SHARE = 0.25
MISTAKES_KEPT = 2000


class Window(NamedTuple):
    """A part of a picture, in its pixels."""

    picture: int
    y: float
    x: float
    height: float
    width: float


class Crop(NamedTuple):
    pixels: Pixels
    boxes: Tensor
    classes: Tensor
    clear: Tensor  # false for an object that is too small or cut to be sure of
    window: Window


def log_uniform(dice: random.Random, low: float, high: float) -> float:
    return math.exp(dice.uniform(math.log(low), math.log(high)))


def relight(pixels: Pixels, dice: random.Random) -> Pixels:
    grey = cv2.cvtColor(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    colour = dice.uniform(0.5, 1.3)
    pixels = cv2.addWeighted(pixels, colour, grey, 1 - colour, 0)
    levels = np.linspace(0, 1, 256)[:, None] ** log_uniform(dice, 0.7, 1.4)
    gains = log_uniform(dice, 0.7, 1.25) * np.array([dice.uniform(0.94, 1.06) for _ in "RGB"])
    table = (255 * levels * gains + dice.uniform(-15, 20)).clip(0, 255).astype(np.uint8)
    pixels = cv2.LUT(pixels, table[None])
    if dice.random() < 0.15:
        pixels = cv2.GaussianBlur(pixels, (5, 5), dice.uniform(0.4, 1.0))
    return pixels


class Cropper:
    def __init__(self, pictures: Sequence[Picture]) -> None:
        self.pictures = pictures
        self.dice = random.Random()
        self.mistakes: dict[int, list[Window]] = {SMALL_SIDE: [], SIDE: []}
        self.cache: dict[int, Pixels] = {}
        self.cached_bytes = 0
        self.with_large_objects = [index for index, picture in enumerate(pictures)
                                   if (picture.boxes[:, 2:] > LARGE_OBJECT).any()]

    def pixels(self, index: int) -> Pixels:
        if index in self.cache:
            return self.cache[index]
        pixels = read_pixels(self.pictures[index].path)
        if self.cached_bytes < CACHE_BYTES:
            self.cache[index] = pixels
            self.cached_bytes += pixels.nbytes
        return pixels

    def choose(self, side: int) -> Window:
        """Mostly as a tile shows it, but some as the whole frame does."""
        dice = self.dice
        if (mistakes := self.mistakes[side]) and dice.random() < MISTAKE_SHARE:
            return mistakes.pop(dice.randrange(len(mistakes)))
        large = side == SIDE and self.with_large_objects and dice.random() < 0.5
        index = dice.choice(self.with_large_objects if large else range(len(self.pictures)))
        boxes, size = self.pictures[index].boxes, self.pictures[index].size
        if side == SIDE and dice.random() < 0.4:
            height, width = (length * dice.uniform(0.8, 1) for length in size)
        else:
            height = width = side * log_uniform(dice, 0.75, 1.35)
        y, x = (dice.uniform(0, length) for length in size)
        if len(boxes) and dice.random() < 0.75:
            box = boxes[boxes[:, 2:].max(1).argmax()] if large else dice.choice(list(boxes))
            if max(box[2:]) > max(height, width) * (0.95 if side == SIDE else 0.5):
                height = width = min(max(box[2:]) * log_uniform(dice, 1.1, 4), max(size))
            y = box[0] + dice.uniform(-0.5, 0.5) * max(height - box[2], 0)
            x = box[1] + dice.uniform(-0.5, 0.5) * max(width - box[3], 0)
        return Window(index, y, x, height, width * log_uniform(dice, 0.87, 1.15))

    def cut(self, side: int) -> Crop:
        window, dice = self.choose(side), self.dice
        picture = self.pictures[window.picture]
        extent = np.array([window.height, window.width])
        corner = np.array([window.y, window.x]) - extent * dice.uniform(0.46, 0.54)
        corner = corner.clip(0, np.maximum(picture.size - extent, 0)).astype(int)
        end = corner + np.ceil(extent).astype(int)
        part = self.pixels(window.picture)[corner[0]:end[0], corner[1]:end[1]]
        filled = np.rint(part.shape[:2] / extent * side).clip(1, side).astype(int)
        pixels = np.full((side, side, 3), dice.randrange(256), np.uint8)
        pixels[:filled[0], :filled[1]] = cv2.resize(
            part, filled[::-1].tolist(),
            interpolation=cv2.INTER_AREA if extent[0] > 1.5 * side else cv2.INTER_LINEAR)

        zoom = filled / part.shape[:2]
        centres, sizes = (picture.boxes[:, :2] - corner) * zoom, picture.boxes[:, 2:] * zoom
        low, high = (centres - sizes / 2).clip(0, side), (centres + sizes / 2).clip(0, side)
        shown = (high - low).prod(1) / sizes.prod(1)
        boxes: NDArray[np.float32] = np.hstack([(low + high) / 2, high - low]).astype(np.float32)
        clear = (shown > 0.5) & (sizes.max(1) >= SMALLEST_OBJECT)
        if dice.random() < 0.5:
            pixels, boxes[:, 1] = cv2.flip(pixels, 1), side - boxes[:, 1]
        kept = shown > 0.1
        return Crop(relight(pixels, dice), torch.from_numpy(boxes[kept]),
                    torch.from_numpy(picture.classes[kept]), torch.from_numpy(clear[kept]), window)

    def note_mistakes(self, crops: Sequence[Crop], false_scores: Sequence[float]) -> None:
        for crop, score in zip(crops, false_scores):
            if score > MISTAKE_SCORE:
                mistakes = self.mistakes[len(crop.pixels)]
                mistakes.append(crop.window)
                del mistakes[:-MISTAKES_KEPT]
