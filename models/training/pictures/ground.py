# mypy: disable-error-code="import"
"""What a scene is drawn on: a part of a photograph, a mosaic of several, or made-up land."""

import math
from random import Random
from typing import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from ..crops import log_uniform
from ..folder import Pixels
from .canvas import noise
from .shapes import Colour, grey, hsv, paint
from .sources import Box, Photo


def part_of(photo: Photo, side: int, zoom: float, dice: Random, squash: float = 1) -> Photo:
    """A square, which is enlarged more than asked if the photograph would not fill it."""
    size = np.array(photo.pixels.shape[1::-1])
    extent = np.array([1, 1 / squash]) * side / zoom
    extent = (extent / max(1, *extent / size)).astype(int)
    left, top = (dice.randint(0, spare) for spare in size - extent)
    pixels = cv2.resize(photo.pixels[top:top + extent[1], left:left + extent[0]], (side, side),
                        interpolation=cv2.INTER_AREA if extent[0] > side else cv2.INTER_CUBIC)
    boxes = []
    for box in photo.boxes:
        corners = (np.reshape(box[1:], (2, 2)) - (left, top)) * side / extent
        shown = corners.clip(0, side)
        if np.diff(shown, axis=0).prod() > 0.3 * np.diff(corners, axis=0).prod():
            boxes.append(Box(box.label, *shown.flatten()))
    return Photo(pixels, boxes)


def turned(photo: Photo, dice: Random) -> Photo:
    """By some quarters."""
    pixels, boxes = photo
    for _ in range(dice.randrange(4)):
        boxes = [Box(label, len(pixels) - bottom, left, len(pixels) - top, right)
                 for label, left, top, right, bottom in boxes]
        pixels = cv2.rotate(pixels, cv2.ROTATE_90_CLOCKWISE)
    return Photo(pixels, boxes)


def mosaic(photos: Sequence[Photo], side: int, dice: Random) -> Photo:
    across = dice.choice((1, 2, 2, 4, 4))
    cell, pixels, boxes = side // across, np.zeros((side, side, 3), np.uint8), []
    for y in range(0, side, cell):
        for x in range(0, side, cell):
            part = part_of(dice.choice(photos), cell, dice.uniform(0.6, 1.6) / across, dice)
            pixels[y:y + cell, x:x + cell] = part.pixels
            boxes += [Box(box.label, *np.add(box[1:], (x, y, x, y))).with_margin()
                      for box in part.boxes]
    return Photo(pixels, boxes)


def tinted(photo: Photo, dice: Random) -> Photo:
    """A thermal picture in false colours, in which a person may be dark or bright."""
    stops = np.array([grey(dice, 0, 0.2), surface(dice), grey(dice, 0.8, 1)])
    if dice.random() < 0.65:
        stops = stops[::-1]
    table = np.stack([np.interp(range(256), (0, 128, 255), channel) for channel in stops.T], 1)
    return Photo(cv2.LUT(photo.pixels, table.astype(np.uint8)[None]), photo.boxes)


def surface(dice: Random) -> Colour:
    """Asphalt, concrete, grass, soil or water."""
    return dice.choice((grey(dice, 0.25, 0.55), grey(dice, 0.45, 0.9),
                        hsv(dice.uniform(0.15, 0.33), dice.uniform(0.25, 0.65),
                            dice.uniform(0.3, 0.7)),
                        hsv(dice.uniform(0.02, 0.13), dice.uniform(0.15, 0.55),
                            dice.uniform(0.4, 0.85)),
                        hsv(dice.uniform(0.42, 0.6), dice.uniform(0.1, 0.6),
                            dice.uniform(0.3, 0.7))))


def pave(pixels: Pixels, scale: float, squash: float, dice: Random) -> None:
    """Lays a road, a path or a pitch across the picture, with its markings."""
    side, angle = len(pixels), dice.uniform(0, math.tau)
    axes = scale * np.array([[math.cos(angle), math.sin(angle) * squash],
                             [-math.sin(angle), math.cos(angle) * squash]])
    centre, end = np.array([dice.uniform(0, side) for _ in "xy"]), side / scale / squash

    def patch(along: float, across: float, length: float, width: float, colour: Colour) -> None:
        corners = np.array([(0, 0), (length, 0), (length, width), (0, width)]) + (along, across)
        cv2.fillConvexPoly(pixels, np.rint(16 * (corners @ axes + centre)).astype(np.int32),
                           colour, cv2.LINE_AA, 4)

    width = dice.uniform(1.5, 14)
    mark = dice.choice((grey(dice, 0.75, 1), grey(dice, 0.1, 1), hsv(0.13, 0.7, 0.85)))
    patch(-end, -0.25, 2 * end, width + 0.5, grey(dice, 0.2, 0.9))
    patch(-end, 0, 2 * end, width, dice.choice((surface(dice), grey(dice, 0.25, 0.7))))
    length, breadth, gap_along, gap_across = dice.choice((
        (2, 0.15, 5, 3.2), (3, 0.45, 30, 1), (0.1, min(5, width), 2.5, 9), (0.05, width, 1, 99),
        (0.5, 0.5, 2, 2), (1.6, 0.4, 9, 3.2)))
    for along in np.arange(-end, end, gap_along)[:150]:
        for across in np.arange(0, width - breadth + 0.01, gap_across):
            patch(along, across, length, breadth, mark)
    for _ in range(dice.randint(0, 5)):
        patch(dice.uniform(-end, end) / 2, dice.uniform(0, width), dice.uniform(0.3, 2),
              dice.uniform(0.3, 1), paint(dice))


def stretched(dice: Random, side: int, grain: float, squash: float) -> NDArray[np.float32]:
    """Noise that lies on the ground, and so is flattened by a slanting view."""
    rows = noise(dice, side, grain * squash)[:, :max(round(side * squash), 2)]
    return np.asarray(cv2.resize(rows, (side, side), interpolation=cv2.INTER_CUBIC))


def water(side: int, scale: float, squash: float, dice: Random) -> Photo:
    """With ripples, glints, breaking crests and wakes."""
    def ripples(metres: float) -> NDArray[np.float32]:
        return stretched(dice, side, max(metres * scale, 2 / squash), squash * dice.uniform(0.5, 1))

    waves = sum(ripples(metres) * log_uniform(dice, 0.015, 0.13) for metres in (0.25, 0.8, 3))
    colour = hsv(dice.uniform(0.25, 0.62), dice.uniform(0.1, 0.8), dice.uniform(0.2, 0.7))
    churn = np.zeros((side, side), np.float32)
    for _ in range(dice.randint(0, 5)):
        start = np.array([dice.uniform(0, side) for _ in "xy"])
        angle, length = dice.uniform(0, math.tau), log_uniform(dice, 1, 30) * scale
        for turn in (0, *dice.choice(((), (-0.3, 0.3)))):
            end = start + length * np.array([math.cos(angle + turn),
                                             math.sin(angle + turn) * squash])
            cv2.line(churn, start.astype(int).tolist(), end.astype(int).tolist(),
                     dice.uniform(2, 5), math.ceil(log_uniform(dice, 0.2, 1.5) * scale))
    churn = cv2.GaussianBlur(churn, (0, 0), min(0.2 * scale, 5))
    froth = churn + 0.6 * ripples(1) + 0.5 * ripples(0.3) + 0.4 * noise(dice, side, 2)
    foam = (dice.uniform(0.4, 1.2) * (froth - dice.uniform(1.4, 3))).clip(0, 1)[..., None]
    pixels = np.multiply.outer(1 + waves - 0.1 * churn, colour) * (1 - foam) \
        + foam * dice.uniform(190, 255)
    return Photo(pixels.clip(0, 255).astype(np.uint8), [])


def land(texture: Pixels, scale: float, squash: float, dice: Random) -> Photo:
    """Flat colours, roughened by the light and shade of `texture`."""
    side = len(texture)
    pixels = np.full_like(texture, surface(dice))
    for _ in range(dice.randint(0, 3)):
        pave(pixels, scale, squash, dice)
    detail = cv2.cvtColor(texture, cv2.COLOR_RGB2GRAY).astype(np.float32)
    rough = 1 + dice.uniform(0, 0.7) * (detail / (detail.mean() + 1) - 1)
    for grain in (1.5, 6, 50):
        rough += noise(dice, side, grain) * log_uniform(dice, 0.005, 0.06)
    if dice.random() < 0.3:  # stains, holes and tufts
        spots = stretched(dice, side, max(dice.uniform(0.4, 1.2) * scale, 4), max(squash, 0.5))
        spots += 0.2 * noise(dice, side, 3)
        rough *= 1 - dice.uniform(0.4, 0.85) * (2 * spots - 4).clip(0, 1)
    if dice.random() < 0.3:  # foam, snow, puddles, or the shade of trees
        blots = noise(dice, side, 70) + 0.4 * noise(dice, side, 12) + 0.3 * noise(dice, side, 3)
        rough *= 1 + dice.choice((-0.55, 0.9)) * (3 * (blots - dice.uniform(0.6, 1.6))).clip(0, 1)
    return Photo((pixels * rough[..., None]).clip(0, 255).astype(np.uint8), [])
