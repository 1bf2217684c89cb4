"""Prepares the folders that `aerial` and `thermal` are trained on."""

NAMES = ("person", "car")
PERSON, CAR = 0, 1
