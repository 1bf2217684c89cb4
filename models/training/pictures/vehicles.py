"""Cars, vans, pickups, lorries and buses."""

from random import Random

import numpy as np

from . import CAR
from .shapes import Colour, Hull, Thing, band, block, grey, hsv, join, lid, paint, panels, ring

TYRE = (22.0, 22.0, 24.0)


def wheels(half: float, axles: tuple[float, ...], radius: float, dice: Random) -> Hull:
    def discs(size: float, colour: Colour) -> Hull:
        return panels(half, [(y - size * a, y + size * a, radius - size * b, radius + size * b)
                             for y in axles for a, b in ((0.95, 0.55), (0.55, 0.95))], colour)

    return join(discs(1.1 * radius, TYRE), discs(0.55 * radius, grey(dice, 0.2, 0.8)))


def glass(dice: Random) -> Colour:
    return hsv(dice.uniform(0.5, 0.64), dice.uniform(0.05, 0.4),
               dice.choice((dice.uniform(0.06, 0.25), dice.uniform(0.1, 0.5))))


def car(dice: Random) -> Thing:
    # Lengths of the bonnet, windscreen, boot and rear window, and the heights of waist and roof.
    shapes = ((1.05, 0.8, 0.55, 0.7, 0.92, 1.42), (0.95, 0.8, 0.08, 0.5, 0.95, 1.48),
              (1.1, 0.65, 0.05, 0.35, 1.08, 1.68), (0.5, 0.6, 0.02, 0.12, 1.15, 1.95),
              (1.15, 0.55, 1.7, 0.12, 1.1, 1.75))
    bonnet, screen, boot, window, waist, height = (
        value * dice.uniform(0.9, 1.1) for value in dice.choices(shapes, (8, 4, 4, 3, 1))[0])
    end, half = dice.uniform(1.9, 2.4) + 0.3 * (boot > 1), dice.uniform(0.82, 0.95)
    body, pane, corner = paint(dice), glass(dice), dice.uniform(0.2, 0.42)
    sill, middle = (ring(-end, end, half, z, corner) for z in (0.2, waist - 0.25))
    shoulder = ring(0.06 - end, end - 0.15, half - 0.05, waist, corner)
    roof = ring(boot + window - end, end - bonnet - screen, half - 0.25, height, 0.1)
    lamp, tail = grey(dice, 0.6, 1), hsv(0, 0.8, dice.uniform(0.3, 0.7))
    hulls = [band(ring(0.1 - end, end - 0.1, half - 0.03, 0.02, corner), sill, [TYRE]),
             band(sill, middle, [body]),
             band(middle, shoulder, [body, lamp, dice.choice((body, TYRE)), lamp,
                                     body, tail, body, tail]),
             lid(shoulder, body), wheels(half, (0.85 - end, end - 0.85), 0.32, dice)]
    if boot > 1:
        hulls.append(lid(ring(0.15 - end, boot - end, half - 0.17, waist), grey(dice, 0.1, 0.5)))
    hulls += [band(ring(boot - end, end - bonnet, half - 0.08, waist, 0.16), roof,
                   [pane, body, glass(dice), body, pane, body, pane, body]),
              lid(roof, body if dice.random() < 0.9 else TYRE)]
    if dice.random() < 0.3:
        front = end - bonnet - screen - 0.15
        hulls.append(lid(ring(front - dice.uniform(0.35, 0.7), front, 0.4, height), pane))
    return Thing([join(*hulls)], CAR)


def cabin(back: float, front: float, half: float, height: float, dice: Random) -> Hull:
    body, sill = paint(dice), ring(back, front, half, 0.52 * height, 0.12)
    eaves = ring(back, front - 0.2, half - 0.04, 0.88 * height, 0.12)
    roof = ring(back + 0.05, front - 0.3, half - 0.12, height, 0.15)
    top = dice.choice((body, grey(dice, 0.7, 1)))
    return join(band(ring(back, front, half, 0.35, 0.12), sill, [body]),
                band(sill, eaves, [glass(dice), body]), band(eaves, roof, [top]), lid(roof, top))


def heavy(dice: Random) -> Thing:
    half = dice.uniform(1, 1.25)
    if dice.random() < 0.4:
        end, height = dice.uniform(3.5, 6), dice.uniform(2.7, 3.2)
        hatch = dice.uniform(-end + 0.5, end - 2.7)
        return Thing([join(cabin(-end, end, half, height, dice),
                           block(hatch, hatch + 2, 0.7, height, height + 0.2, grey(dice, 0.5, 1)),
                           wheels(half, (-0.55 * end, 0.65 * end), 0.48, dice))], CAR)
    end = dice.uniform(2.6, 4.5)
    return Thing([join(cabin(end - 1.8, end, half - 0.08, dice.uniform(2.1, 2.7), dice),
                       wheels(half, (end - 1,), 0.45, dice)),
                  join(block(-end, end - 1.95, half, 0.7, dice.uniform(1.5, 3.3), paint(dice),
                             paint(dice)),
                       wheels(half, tuple(np.linspace(1.1, 2.1, dice.randint(1, 2)) - end), 0.45,
                              dice))], CAR)


def vehicle(dice: Random) -> Thing:
    return heavy(dice) if dice.random() < 0.12 else car(dice)
