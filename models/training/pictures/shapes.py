"""The solids that things are built of, in metres: x to the right, y ahead and z up."""

import colorsys
import math
from random import Random
from typing import NamedTuple, Optional, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vector = NDArray[np.float64]
Colour = tuple[float, float, float]


class Limb(NamedTuple):
    ends: Vector
    radius: float
    colour: Colour


class Hull(NamedTuple):
    """Four corners for each face, anticlockwise from outside. Later faces cover earlier ones."""

    faces: Vector
    colours: list[Colour]


class Thing(NamedTuple):
    solids: Sequence[Limb | Hull]
    label: Optional[int] = None


def limb(start: ArrayLike, end: ArrayLike, radius: float, colour: Colour) -> Limb:
    return Limb(np.array([start, end], float), radius, colour)


def hsv(hue: float, saturation: float, value: float) -> Colour:
    return colorsys.hsv_to_rgb(hue % 1, saturation, 255 * value)


def grey(dice: Random, low: float, high: float) -> Colour:
    return hsv(dice.random(), dice.uniform(0, 0.1), dice.uniform(low, high))


def paint(dice: Random) -> Colour:
    """Clothes and cars are mostly dark, white or grey."""
    dyed = hsv(dice.choice((0, 0.6, dice.random())), dice.uniform(0.2, 0.9), dice.uniform(0.25, 1))
    return dice.choices((grey(dice, 0.05, 0.25), grey(dice, 0.8, 1), grey(dice, 0.3, 0.75), dyed),
                        (5, 4, 3, 7))[0]


def turn(axis: int, angle: float) -> Vector:
    """Multiply rows of points by it."""
    matrix = np.eye(3)
    a, b = (axis + 1) % 3, (axis + 2) % 3
    matrix[a, a] = matrix[b, b] = math.cos(angle)
    matrix[a, b], matrix[b, a] = math.sin(angle), -math.sin(angle)
    return matrix


def ring(back: float, front: float, half: float, z: float, corner: float = 0) -> Vector:
    """A level rectangle with cut corners. Its sides are right, front, left and back in turn, with
    a corner after each."""
    side, end = half - corner, 0.8 * corner
    return np.array([(x, y, z) for x, y in (
        (half, back + end), (half, front - end), (side, front), (-side, front),
        (-half, front - end), (-half, back + end), (-side, back), (side, back))])


def band(lower: Vector, upper: Vector, colours: Sequence[Colour]) -> Hull:
    """The eight faces between two rings. The colours repeat."""
    after = [1, 2, 3, 4, 5, 6, 7, 0]
    return Hull(np.stack([lower, lower[after], upper[after], upper], 1),
                [colours[side % len(colours)] for side in range(8)])


def lid(top: Vector, colour: Colour) -> Hull:
    return Hull(top[[[0, 1, 4, 5], [1, 2, 3, 4], [5, 6, 7, 0]]], [colour] * 3)


def join(*hulls: Hull) -> Hull:
    return Hull(np.concatenate([hull.faces for hull in hulls]),
                [colour for hull in hulls for colour in hull.colours])


def block(back: float, front: float, half: float, bottom: float, top: float, colour: Colour,
          roof: Optional[Colour] = None) -> Hull:
    upper = ring(back, front, half, top)
    return join(band(ring(back, front, half, bottom), upper, [colour]), lid(upper, roof or colour))


def panels(half: float, places: Sequence[tuple[float, float, float, float]],
           colour: Colour) -> Hull:
    """Rectangles on both sides of a hull, each given by its back, front, bottom and top."""
    right = np.array([[(half, back, bottom), (half, front, bottom), (half, front, top),
                       (half, back, top)] for back, front, bottom, top in places])
    return Hull(np.concatenate([right, right[:, ::-1] * (-1, 1, 1)]), [colour] * 2 * len(places))
