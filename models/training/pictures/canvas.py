# mypy: disable-error-code="import"
"""Draws things and cut-outs over the ground, with their shadows, and keeps their boxes."""

import math
from random import Random
from typing import NamedTuple, Optional

import cv2
import numpy as np
from numpy.typing import NDArray

from ..folder import Pixels
from .shapes import Hull, Limb, Thing, Vector, turn
from .sources import Box, Photo

FINE = 3  # samples across a pixel
LEAST_SHOWN = 0.3


class Light(NamedTuple):
    sun: Vector
    strength: float


class Place(NamedTuple):
    x: float
    y: float
    scale: float  # pixels to a metre
    heading: float
    pitch: float  # below the horizon
    roll: float


def noise(dice: Random, side: int, grain: float) -> NDArray[np.float32]:
    cells = max(round(side / grain), 2)
    coarse = np.random.default_rng(dice.getrandbits(32)).standard_normal((cells, cells), np.float32)
    return np.asarray(cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC))


def whole(points: Vector) -> NDArray[np.int32]:
    return np.array(np.rint(points[..., :2]), np.int32)


class Canvas:
    """Draw from the back to the front."""

    def __init__(self, ground: Photo, light: Light) -> None:
        self.ground, self.light, self.side = ground.pixels, light, len(ground.pixels)
        self.layer = np.zeros((FINE * self.side, FINE * self.side, 4), np.uint8)
        self.shadows = np.zeros(self.layer.shape[:2], np.uint8)
        self.owners = np.zeros(self.layer.shape[:2], np.uint8)
        self.drawn: list[tuple[Box, int]] = []
        for box in ground.boxes:
            self.part(box)[:] = self.owner(box.label)
            self.record(box)

    def part(self, box: Box) -> Pixels:
        left, top, right, bottom = (max(round(FINE * edge), 0) for edge in box[1:])
        return self.owners[top:bottom, left:right]

    def owner(self, label: Optional[int]) -> int:
        return 0 if label is None else len(self.drawn) + 1

    def record(self, box: Box) -> None:
        self.drawn.append((box, np.count_nonzero(self.part(box) == len(self.drawn) + 1)))

    def draw_limb(self, limb: Limb, ends: Vector, shadow: Vector, scale: float, sun: Vector,
                  owner: int) -> None:
        radius = limb.radius * scale
        width = max(round(2 * radius - 0.5), 1)
        cv2.line(self.shadows, *whole(shadow).tolist(), 255, width)
        cv2.line(self.owners, *whole(ends).tolist(), owner, width)
        contrast = 0.12 + 0.25 * self.light.strength
        for inset, shade in (0, -1.5), (0.3, -0.5), (0.62, 1 / 3):
            cv2.line(self.layer, *whole(ends + sun * radius * inset).tolist(),
                     [(1 + shade * contrast) * value for value in limb.colour] + [255],
                     max(round(width * (1 - inset)), 1))

    def draw_hull(self, hull: Hull, faces: Vector, shadow: Vector, sun: Vector, owner: int) -> None:
        cv2.fillConvexPoly(self.shadows, cv2.convexHull(whole(shadow).reshape(-1, 2)), 255)
        # The picture's y runs downwards, which turns the winding round.
        normals = np.cross(faces[:, 3] - faces[:, 1], faces[:, 2] - faces[:, 0])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9
        gains = 0.85 + (0.2 + 0.35 * self.light.strength) * ((normals @ sun).clip(0) - 0.5)
        corners = whole(faces)
        for face in np.flatnonzero(normals[:, 2] > 0):
            cv2.fillConvexPoly(self.layer, corners[face],
                               [gains[face] * value + 6 for value in hull.colours[face]] + [255])
            cv2.fillConvexPoly(self.owners, corners[face], owner)

    def draw(self, thing: Thing, place: Place) -> None:
        camera = turn(0, place.pitch - math.pi / 2) @ turn(2, place.roll) * (1, -1, 1)
        scale, sun = FINE * place.scale, self.light.sun
        flatten = np.eye(3) - np.outer((0, 0, 1), sun / sun[2])
        facing = turn(2, place.heading) * scale
        view, cast = facing @ camera, facing @ flatten @ camera
        origin, owner = np.array([place.x, place.y, 0]) * FINE, self.owner(thing.label)
        seen = [(solid, solid[0] @ view + origin) for solid in thing.solids]
        edges = []
        for solid, points in sorted(seen, key=lambda pair: float(pair[1][..., 2].mean())):
            shadow, margin = solid[0] @ cast + origin, 0.0
            if isinstance(solid, Limb):
                self.draw_limb(solid, points, shadow, scale, sun @ camera, owner)
                margin = solid.radius * scale
            else:
                self.draw_hull(solid, points, shadow, sun @ camera, owner)
            edges += [points.reshape(-1, 3) - margin, points.reshape(-1, 3) + margin]
        if thing.label is not None:
            extent = (np.concatenate(edges)[:, :2] + 0.5) / FINE
            self.record(Box(thing.label, *extent.min(0), *extent.max(0)).with_margin())

    def paste(self, cutout: Pixels, label: Optional[int], place: Place, metres: float) -> None:
        """`cutout` is RGBA, and stands upright. It is `metres` along its longer side."""
        zoom = FINE * place.scale * metres / max(cutout.shape[:2])
        height = max(round(zoom * len(cutout) * max(math.cos(place.pitch), 0.65)), 1)
        width = max(round(zoom * cutout.shape[1]), 1)
        small = cv2.resize(cutout, (width, height), interpolation=cv2.INTER_AREA)
        rows, columns = np.nonzero(small[..., 3] > 127)
        colours, up = small[rows, columns], height - rows
        colours[:, 3] = 255
        xs, ys = columns + round(FINE * place.x - width / 2), round(FINE * place.y) - up
        lean = self.light.sun[:2] / self.light.sun[2] * (-1, math.sin(place.pitch))
        cast = (ys + up * (1 + lean[1])).astype(int), (xs + up * lean[0]).astype(int)
        for target, (y, x), values in ((self.shadows, cast, np.full(len(xs), 255)),
                                       (self.owners, (ys, xs), np.full(len(xs), self.owner(label))),
                                       (self.layer, (ys, xs), colours)):
            inside = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < len(target))
            target[y[inside], x[inside]] = values[inside]
        if label is not None and len(xs):
            edges = np.array([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1])
            self.record(Box(label, *edges / FINE).with_margin())

    def share_of(self, label: int) -> NDArray[np.float32]:
        """How much of each pixel a class covers."""
        table = np.zeros(256, np.uint8)
        table[1:len(self.drawn) + 1] = [255 * (box.label == label) for box, _ in self.drawn]
        return self.shrink(cv2.LUT(self.owners, table)) / 255

    def shrink(self, fine: Pixels) -> NDArray[np.float32]:
        return np.asarray(cv2.resize(fine, (self.side, self.side), interpolation=cv2.INTER_AREA),
                          np.float32)

    def finish(self, dice: Random) -> Photo:
        shade = cv2.GaussianBlur(self.shrink(self.shadows), (0, 0),
                                 0.5 + 2.5 * (1 - self.light.strength) ** 3)
        layer = self.shrink(self.layer)
        open_ground = (1 - shade * (0.08 + 0.62 * self.light.strength) / 255) \
            * (1 - layer[..., 3] / 255)
        mottle = dice.uniform(0.8, 1.25) + dice.uniform(0.01, 0.07) * (
            noise(dice, self.side, 2) + noise(dice, self.side, 7))
        haze = dice.uniform(0, 0.22) * layer[..., 3:] * self.ground.mean() / 255
        pixels = self.ground * open_ground[..., None] + layer[..., :3] * mottle[..., None] + haze
        boxes = [box for owner, (box, area) in enumerate(self.drawn, 1)
                 if np.count_nonzero(self.part(box) == owner) > LEAST_SHOWN * area]
        return Photo(pixels.clip(0, 255).astype(np.uint8), boxes)
