"""Jointed figures that stand, walk, run, bend, sit, ride and lie."""

import math
from random import Random
from typing import NamedTuple

import numpy as np

from . import PERSON
from .shapes import Limb, Thing, Vector, grey, hsv, limb, paint, turn


class Pose(NamedTuple):
    """In radians. For each side, a limb's swing forwards, its spread, and its joint's bend."""

    lean: float
    legs: list[tuple[float, float, float]]
    arms: list[tuple[float, float, float]]
    lying: bool = False


def choose_pose(dice: Random) -> Pose:
    def both(*spans: tuple[float, float]) -> list[tuple[float, float, float]]:
        return [(dice.uniform(*spans[0]), dice.uniform(*spans[1]), dice.uniform(*spans[2]))
                for _ in range(2)]

    kind = dice.choices(("stand", "walk", "run", "bend", "seat", "ground", "lie"),
                        (25, 38, 7, 4, 10, 7, 9))[0]
    arms = both((-0.2, 0.5), (0.05, 0.3), (0, dice.choice((0.4, 2))))
    if dice.random() < 0.12 or kind == "lie":
        arms = both((-0.3, 0.6 if kind == "lie" else 1.6), (0.1, dice.uniform(0.3, 2.6)), (0, 1))
    if kind in ("walk", "run"):
        stride = dice.uniform(-1, 1) * (0.45 if kind == "walk" else 0.8)
        legs = [(each + 0.1, 0.04, -dice.uniform(0.1, 0.3 + abs(stride)))
                for each in (stride, -stride)]
        swinging = [(each, 0.14, 0.4 if kind == "walk" else 1.5) for each in (-stride, stride)]
        return Pose(dice.uniform(0, 0.2), legs, dice.choice((arms, swinging, swinging)))
    if kind == "bend":
        return Pose(dice.uniform(0.5, 1.2), both((0.3, 1), (0, 0.3), (-1.3, -0.5)), arms)
    if kind == "seat":
        return Pose(dice.uniform(-0.1, 0.4), both((1.2, 1.6), (0, 0.3), (-1.7, -1.1)),
                    both((0.3, 0.9), (0.1, 0.3), (0.3, 1)))
    if kind == "ground":
        return Pose(dice.uniform(-0.3, 0.5), both((1.7, 2.2), (0, 0.6), (-1.2, -0.4)), arms)
    if kind == "lie":
        return Pose(0, both((0, 0.6), (0, 0.3), (-0.9, 0)), arms, True)
    return Pose(dice.uniform(-0.05, 0.1), both((-0.1, 0.12), (0, 0.16), (-0.15, 0)), arms)


def reach(start: Vector, length: float, swing: float, spread: float) -> Vector:
    return start + length * np.array([math.sin(spread), math.sin(swing) * math.cos(spread),
                                      -math.cos(swing) * math.cos(spread)])


def dress(pose: Pose, dice: Random) -> list[Limb]:
    skin = hsv(dice.uniform(0.03, 0.08), dice.uniform(0.25, 0.55), dice.uniform(0.3, 0.9))
    hair = dice.choices((grey(dice, 0.03, 0.18), hsv(0.08, 0.5, dice.uniform(0.2, 0.7)),
                         paint(dice)), (7, 1.5, 1.5))[0]
    top = paint(dice)
    trousers = dice.choice((paint(dice), grey(dice, 0.05, 0.25),
                            hsv(0.6, dice.uniform(0.25, 0.6), dice.uniform(0.15, 0.6))))
    forearm, shin = dice.choice((top, skin)), dice.choice((trousers, trousers, trousers, skin))
    shoes, girth = paint(dice), dice.uniform(0.9, 1.3)
    spine = turn(0, -pose.lean)
    limbs = [Limb(np.array([(0, 0.03, 0.6), (0, 0.03, 0.68)]) @ spine, 0.08, skin),
             Limb(np.array([(0, -0.02, dice.choice((0.67, 0.67, 0.5))), (0, 0.01, 0.72)]) @ spine,
                  0.088, hair)]
    skirt = dice.random() < 0.12
    for side, leg, arm in zip((-1, 1), pose.legs, pose.arms):
        hip = np.array([0.085 * side, 0, 0])
        waist, chest, shoulder = np.array([(0.06 * side, 0, 0.1), (0.08 * side, 0, 0.42),
                                           (0.18 * side, 0, 0.47)]) @ spine
        knee = reach(hip, 0.44, leg[0], side * leg[1])
        ankle = reach(knee, 0.42, leg[0] + leg[2], side * leg[1] / 2)
        elbow = reach(shoulder, 0.29, arm[0], side * arm[1])
        hand = reach(elbow, 0.31, arm[0] + arm[2], side * arm[1] * 0.7)
        limbs += [limb(waist, chest, 0.108 * girth, top), limb(shoulder, elbow, 0.05 * girth, top),
                  limb(elbow, hand, 0.038, forearm), limb(hand, hand, 0.042, skin),
                  limb(hip, knee, (0.12 if skirt else 0.078) * girth, top if skirt else trousers),
                  limb(knee, ankle, 0.054 * girth, shin),
                  limb(ankle, ankle + (0, 0.14, -0.03), 0.045, shoes)]
    if dice.random() < 0.2:
        limbs.append(Limb(np.array([(0, -0.17, 0.2), (0, -0.17, 0.38)]) @ spine, 0.13, paint(dice)))
    return limbs


def person(dice: Random) -> Thing:
    pose = choose_pose(dice)
    limbs = dress(pose, dice)
    frame = np.eye(3) * dice.uniform(0.82, 1.08)
    if pose.lying:
        frame = frame @ turn(2, dice.uniform(0, math.tau)) @ turn(0, math.pi / 2)
    ends = np.array([each.ends for each in limbs]) @ frame
    ends[..., 2] += 0.04 - ends[..., 2].min()
    return Thing([each._replace(ends=placed) for each, placed in zip(limbs, ends)], PERSON)
