# mypy: disable-error-code="import"
"""Composes one picture: its camera, light and ground, and what stands where."""

import math
from random import Random
from typing import Iterator, NamedTuple

import cv2
import numpy as np

from ..crops import log_uniform
from ..folder import Pixels
from . import CAR, PERSON, ground
from .canvas import Canvas, Light, Place, noise
from .clutter import boat, building, cycle, decoy
from .people import person
from .shapes import Thing, turn
from .sources import Cutout, Photo
from .vehicles import vehicle

SIDE = 448
SMALLEST_PERSON = 10
# These get no figures or vehicles, only what might be taken for them.
EMPTY_SHARE = 0.15


class Stock(NamedTuple):
    surveys: list[Photo]
    junctions: list[Photo]
    snapshots: list[Photo]
    outdoors: list[Photo]
    thermal: list[Photo]
    cutouts: dict[int | None, list[Cutout]]


class Scene:
    def __init__(self, stock: Stock, dice: Random) -> None:
        self.stock, self.dice = stock, dice
        self.empty = dice.random() < EMPTY_SHARE
        self.traffic = dice.random() < 0.28
        overhead = dice.random() < (0.4 if self.traffic else 0.15)
        self.pitch = math.radians(dice.uniform(72, 90) if overhead else dice.uniform(15, 68))
        stature = 1.6 * math.cos(self.pitch) + 0.5 * math.sin(self.pitch)
        pixels = log_uniform(dice, *dice.choices(((12, 45), (30, 80), (80, 180)), (14, 5, 1))[0])
        self.scale = log_uniform(dice, 3.5, 26) if self.traffic else pixels / stature
        self.shows_people = self.scale * stature >= SMALLEST_PERSON
        self.squash = math.sin(self.pitch)
        self.afloat = dice.random() < 0.09

    def choose_ground(self) -> tuple[Photo, float]:
        """And how full of things it should be."""
        dice, stock = self.dice, self.stock
        if self.afloat:
            return ground.water(SIDE, self.scale, self.squash, dice), 0.4
        kind = dice.choices(("survey", "land", "mosaic", "junction", "thermal"),
                            (32, 24, 28, 7, 9))[0]
        if kind == "mosaic":
            photos = stock.outdoors if dice.random() < 0.7 else stock.snapshots
            return ground.mosaic(photos, SIDE, dice), 0.4
        if kind == "thermal":
            part = ground.part_of(dice.choice(stock.thermal), SIDE, dice.uniform(0.9, 1.6), dice)
            return ground.tinted(part, dice), 0.3
        if kind == "junction":
            part = ground.part_of(dice.choice(stock.junctions), SIDE, log_uniform(dice, 0.8, 2.6),
                                  dice)
            return ground.turned(part, dice), 0.2
        part = ground.part_of(dice.choice(stock.surveys), SIDE, log_uniform(dice, 0.35, 1.3), dice,
                              max(self.squash, 0.6))
        if kind == "land":
            return ground.land(part.pixels, self.scale, self.squash, dice), 1
        gain = dice.uniform(90, 150) / part.pixels.mean()
        part = dice.choice((part, ground.turned(part, dice)))
        return Photo(cv2.convertScaleAbs(part.pixels, alpha=gain), []), 0.8

    def place(self, x: float, y: float, heading: float) -> Place:
        """Away from the middle of a picture from above, things lean in every direction."""
        dice = self.dice
        roll = dice.uniform(0, math.tau) if self.pitch > 1.4 else dice.gauss(0, 0.1 * self.pitch)
        return Place(x, y, self.scale * dice.uniform(0.9, 1.1), heading,
                     min(self.pitch + dice.gauss(0, 0.06), math.pi / 2), roll)

    def anywhere(self) -> Place:
        return self.place(self.dice.uniform(0, SIDE), self.dice.uniform(0, 1.05 * SIDE),
                          self.dice.uniform(0, math.tau))

    def cut_or_made(self, made: Thing, share: float) -> Thing | Cutout:
        """Cut-outs were photographed from the side, so they suit only a slanting view."""
        if self.pitch < 1.05 and self.dice.random() < share:
            return self.dice.choice(self.stock.cutouts[made.label])
        return made

    def people(self, groups: int) -> Iterator[tuple[Thing | Cutout, Place]]:
        dice = self.dice
        for _ in range(groups):
            place = self.anywhere()
            for _ in range(dice.choices((1, 2, 3, 6), (12, 4, 2, 1))[0]):
                if dice.random() < 0.08:
                    yield Thing(cycle(dice)), place._replace(y=place.y - 0.01)
                yield self.cut_or_made(person(dice), 0.3), place
                angle, step = dice.uniform(0, math.tau), dice.uniform(0.6, 1.4) * self.scale
                place = place._replace(x=place.x + step * math.cos(angle),
                                       y=place.y + step * math.sin(angle) * self.squash,
                                       heading=place.heading + dice.gauss(0, 0.7))

    def vehicles(self, rows: int) -> Iterator[tuple[Thing | Cutout, Place]]:
        """Alone, parked side by side, or in a queue."""
        dice, taken = self.dice, [(-1e9, 0.0)]
        for _ in range(rows):
            place = self.anywhere()._replace(roll=0)
            if dice.random() < 0.3:
                place = place._replace(heading=dice.randrange(4) * math.pi / 2)
            step = dice.choice(((2.7, 0, 0), (0, 6.2, 0))) @ turn(2, place.heading) * self.scale
            for _ in range(dice.choice((1, 1, 3, 6))):
                spot = place.x / self.scale, place.y / self.scale / self.squash
                if min(math.dist(spot, other) for other in taken) > 2.6:
                    taken.append(spot)
                    yield self.cut_or_made(vehicle(dice), 0.08), place
                place = place._replace(x=place.x + step[0], y=place.y - step[1] * self.squash,
                                       heading=place.heading + dice.gauss(0, 0.04))

    def things(self, fullness: float) -> Iterator[tuple[Thing | Cutout, Place]]:
        dice, room = self.dice, fullness * min(1, (20 / self.scale) ** 1.3)

        def some(most: float) -> int:
            return int(dice.uniform(0.3, 1) * most * room + dice.random())

        if self.shows_people and not self.empty:
            yield from self.people(some(8 if self.traffic else 22) + 1)
        if self.afloat:
            yield from ((boat(dice), self.anywhere()) for _ in range(some(8)))
            return
        if not self.empty:
            yield from self.vehicles(some(9 if self.traffic else dice.choice((0, 3))))
        yield from ((self.cut_or_made(decoy(dice), 0.3), self.anywhere()) for _ in range(some(32)))
        if self.scale < 25:
            for _ in range(some(dice.choice((0, 2, 40 / self.scale)))):
                # A far house is as small as a near car.
                place = self.anywhere()
                yield building(dice), place._replace(scale=place.scale * log_uniform(dice, 0.3, 1))

    def vary(self, cutout: Cutout) -> Pixels:
        order = self.dice.sample(range(3), 3) if self.dice.random() < 0.4 else [0, 1, 2]
        return np.ascontiguousarray(cutout.pixels[:, ::self.dice.choice((1, -1)), [*order, 3]])

    def render(self, warm: bool = False) -> Photo:
        """With `warm`, it is as a thermal camera sees it."""
        dice = self.dice
        base, fullness = self.choose_ground()
        sun = np.array([0, 0, 1]) @ turn(0, dice.uniform(0.2, 1.28)) \
            @ turn(2, dice.uniform(0, math.tau))
        canvas = Canvas(base, Light(sun, 0 if warm else dice.choice((0, 1, dice.random()))))
        for thing, place in sorted(self.things(fullness), key=lambda pair: pair[1].y):
            if isinstance(thing, Cutout):
                metres = {PERSON: 1.7, CAR: 4.2, None: dice.uniform(0.6, 2.5)}[thing.label]
                canvas.paste(self.vary(thing), thing.label, place, metres)
            else:
                canvas.draw(thing, place)
        pixels, boxes = canvas.finish(dice)
        if warm:
            cold = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) * dice.uniform(0.4, 0.8)
            heat = cold + canvas.share_of(PERSON) * (dice.uniform(170, 230) - 0.7 * cold)
            pixels = cv2.cvtColor(cv2.convertScaleAbs(heat), cv2.COLOR_GRAY2RGB)
        return Photo(through_a_lens(pixels, dice), boxes)


def through_a_lens(pixels: Pixels, dice: Random) -> Pixels:
    soft = cv2.GaussianBlur(pixels, (0, 0), log_uniform(dice, 0.3, 1.1))
    if dice.random() < 0.2:  # the camera moves
        smear = np.zeros((5, 5), np.float32)
        x, y = dice.randint(0, 4), dice.randint(1, 3)
        cv2.line(smear, (x, y), (4 - x, 4 - y), 1)
        soft = cv2.filter2D(soft, -1, smear / smear.sum())
    sharpening = dice.choice((0, dice.uniform(0, 1)))
    sharp = cv2.addWeighted(soft, 1 + sharpening, cv2.GaussianBlur(soft, (0, 0), 1.3),
                            -sharpening, 0)
    grain = noise(dice, len(pixels), 1.5)[..., None] * log_uniform(dice, 0.5, 4)
    return np.asarray((sharp + grain).clip(0, 255), np.uint8)
