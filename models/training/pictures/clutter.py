"""Things that are neither people nor vehicles, many of which look a little like one."""

from random import Random

import numpy as np

from .shapes import (Hull, Limb, Thing, band, block, grey, hsv, join, lid, limb, paint, panels,
                     ring)

Solids = list[Limb | Hull]


def post(dice: Random) -> Solids:
    """A bollard, pillar, lamp or sign."""
    height = dice.choice((dice.uniform(0.6, 1.8), dice.uniform(1.5, 5)))
    radius, colour, waist = dice.uniform(0.03, 0.2), paint(dice), height * dice.uniform(0.3, 0.7)
    solids: Solids = [limb((0, 0, 0), (0, 0, waist), radius, colour),
                      limb((0, 0, waist), (0, 0, height), radius,
                           dice.choice((colour, paint(dice))))]
    if dice.random() < 0.5:
        solids.append(limb((0, 0, height), (0, dice.choice((0, 0.6)), height),
                           dice.uniform(0.1, 0.3), paint(dice)))
    return solids


def bin_or_cone(dice: Random) -> Solids:
    half, height = dice.uniform(0.15, 0.4), dice.uniform(0.5, 1.4)
    upper, colour = half * dice.choice((0.2, 1, 1.15)), paint(dice)
    top = ring(-upper, upper, upper, height, upper / 2)
    return [join(band(ring(-half, half, half, 0, half / 2), top, [colour]),
                 lid(top, dice.choice((colour, paint(dice)))))]


def heap(dice: Random) -> Solids:
    """Rocks, logs or litter."""
    size, colour = dice.uniform(0.15, 0.6), grey(dice, 0.1, 0.9)
    spots = [(dice.gauss(0, size), dice.gauss(0, size), dice.uniform(0, size))
             for _ in range(dice.randint(2, 5))]
    return [limb(a, b, size * dice.uniform(0.15, 0.6), dice.choice((colour, paint(dice))))
            for a, b in zip(spots, spots[1:])]


def plant(dice: Random) -> Solids:
    size, trunk = dice.choice(((0.2, 0.3), (0.3, 1.4), (0.5, 0.4), (0.9, 2.6)))
    hue, value, tall = dice.uniform(0.1, 0.36), dice.uniform(0.15, 0.55), dice.uniform(0.7, 1.8)
    solids: Solids = [limb((0, 0, 0), (0, 0, trunk), 0.04 + size / 10, grey(dice, 0.1, 0.8))]
    for _ in range(24):
        leaf = (dice.gauss(0, 0.6 * size), dice.gauss(0, 0.6 * size),
                trunk + abs(dice.gauss(0, size * tall)))
        solids.append(limb(leaf, np.add(leaf, [dice.gauss(0, size / 4) for _ in "xyz"]),
                           size * dice.uniform(0.1, 0.35),
                           hsv(hue, dice.uniform(0.3, 0.7), value * dice.uniform(0.6, 1.4))))
    return solids


def fence(dice: Random) -> Solids:
    colour, height, gap = paint(dice), dice.uniform(0.7, 1.8), dice.uniform(0.4, 2)
    places, radius = gap * np.arange(dice.randint(3, 9)), dice.uniform(0.03, 0.14)
    return [limb((0, 0, 0.8 * height), (0, places[-1], 0.8 * height), 0.03, colour),
            *(limb((0, y, 0), (0, y, height), radius, colour) for y in places)]


def cycle(dice: Random) -> Solids:
    thick, dark = dice.uniform(0.04, 0.2), grey(dice, 0.05, 0.2)
    return [limb((0, -0.75, 0.25), (0, -0.5, 0.25), 0.14, dark),
            limb((0, 0.5, 0.25), (0, 0.75, 0.25), 0.14, dark),
            limb((0, -0.6, 0.55), (0, 0.3, 0.45), thick, paint(dice)),
            limb((0, -0.5, 0.72), (0, 0, 0.7), 0.7 * thick, dark),
            limb((0, 0.6, 0.4), (0, 0.45, 0.95), 0.8 * thick, paint(dice)),
            limb((-0.3, 0.45, 1), (0.3, 0.45, 1), 0.03, dark)]


def animal(dice: Random) -> Solids:
    size = dice.uniform(0.4, 1.2)
    coat = dice.choice((grey(dice, 0.05, 1), hsv(0.07, 0.55, dice.uniform(0.2, 0.7))))
    head = (0, 1.05 * size, size * dice.uniform(0.2, 1.3))
    return [limb((0, -size / 2, 0.8 * size), (0, size / 2, 0.8 * size), 0.3 * size, coat),
            limb((0, 0.6 * size, 0.9 * size), head, 0.14 * size, coat),
            *(limb((x * size, y * size, 0), (x * size, y * size, 0.6 * size), 0.06 * size, coat)
              for x in (-0.15, 0.15) for y in (-0.55, 0.55))]


def crate(dice: Random) -> Solids:
    """A bench, box, skip or shed."""
    end, half, height = dice.uniform(0.3, 2.6), dice.uniform(0.2, 1.1), dice.uniform(0.3, 2)
    return [block(-end, end, half, 0, height, paint(dice), dice.choice((None, paint(dice))))]


def boat(dice: Random) -> Thing:
    end, colour = dice.uniform(1.5, 4), dice.choice((grey(dice, 0.8, 1), paint(dice)))
    half = end * dice.uniform(0.25, 0.4)
    deck = ring(-end, end, half, 0.7, 0.3 * half)
    deck[1:5, :2] *= ((1, 0.35), (0.1, 1.1), (0.1, 1.1), (1, 0.35))
    hulls = [band(deck * (0.8, 0.9, 0), deck, [dice.choice((colour, paint(dice)))]),
             lid(deck, colour), lid(ring(-0.85 * end, 0.2 * end, 0.7 * half, 0.7), paint(dice))]
    if dice.random() < 0.6:
        hulls.append(block(-0.2 * end, 0.25 * end, 0.7 * half, 0.7, dice.uniform(1, 2),
                           paint(dice), paint(dice)))
    return Thing([join(*hulls)])


def building(dice: Random) -> Thing:
    end, half, floors = dice.uniform(2.5, 8), dice.uniform(2, 4), dice.choice((1, 1, 2, 3))
    gap, tall = dice.uniform(1.1, 2.6), dice.uniform(0.8, 2)
    wide, height = gap * dice.uniform(0.25, 0.7), 3.0 * floors
    windows = [(y, y + wide, 3 * floor + 2.5 - tall, 3 * floor + 2.5)
               for floor in range(floors) for y in np.arange(0.5 - end, end - wide, gap)]
    hulls = [block(-end, end, half, 0, height, dice.choice((grey(dice, 0.5, 1), paint(dice))),
                   paint(dice)), panels(half, windows, grey(dice, 0.05, 0.4))]
    if dice.random() < 0.6:
        tiles, hip = paint(dice), dice.choice((0, half / 2))
        ridge = ring(hip - end, end - hip, 0.02, height + half * dice.uniform(0.3, 0.9))
        return Thing([join(*hulls, band(ring(-end - 0.3, end + 0.3, half + 0.3, height), ridge,
                                        [tiles]))])
    for _ in range(dice.randint(0, 4)):
        y = dice.uniform(-end, end - 2)
        hulls.append(block(y, y + dice.uniform(0.4, 2), dice.uniform(0.2, 1), height,
                           height + dice.uniform(0.1, 1), paint(dice)))
    return Thing([join(*hulls)])


def decoy(dice: Random) -> Thing:
    make = dice.choices((post, bin_or_cone, heap, plant, fence, cycle, animal, crate),
                        (6, 4, 4, 3, 1, 3, 1, 3))[0]
    return Thing(make(dice))
