# mypy: disable-error-code="import"
"""Reads a folder of pictures with YOLO labels, in the layouts that labelling tools save."""

import codecs
import math
import os
import zlib
from pathlib import Path
from typing import Any, Iterator, NamedTuple, Optional

import cv2
import numpy as np
import yaml
from numpy.typing import NDArray

from . import TrainingError

Pixels = NDArray[np.uint8]

SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff"}
NAME_FILES = ("data.yaml", "dataset.yaml", "classes.txt", "*.names", "*.yaml", "*.yml",
              "*/classes.txt", "*/*/classes.txt")
MOST_CLASSES = 90
FAULTS_SHOWN = 10
# Tools round, and let a box hang a little over the picture's edge.
SLACK = 0.05


class Picture(NamedTuple):
    path: Path
    size: tuple[int, int]  # height and width
    boxes: NDArray[np.float64]  # y, x, height and width, in pixels
    classes: NDArray[np.int64]


class Folder(NamedTuple):
    names: list[str]
    training: list[Picture]
    aside: list[Picture]
    notes: list[str]


def read_pixels(path: Path) -> Pixels:
    """RGB, turned as its EXIF says."""
    data = np.fromfile(path, np.uint8)
    if not data.size or (pixels := cv2.imdecode(data, cv2.IMREAD_COLOR)) is None:
        raise TrainingError(f"{path} is not a picture that can be read")
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB))


def read_text(path: Path) -> str:
    data = path.read_bytes()
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise TrainingError(f"{path} is not UTF-8 text; save it as that") from error


def read_description(path: Path) -> dict[str, Any]:
    if path.suffix not in (".yaml", ".yml"):
        return {"names": read_text(path).strip().splitlines()}
    try:
        # This loader leaves a class called `no` or `007` as text.
        description = yaml.load(read_text(path), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise TrainingError(f"{path} is not valid YAML: {error}") from error
    return description if isinstance(description, dict) else {}


def find_description(root: Path) -> tuple[Path, dict[str, Any]]:
    for path in (path for pattern in NAME_FILES for path in sorted(root.glob(pattern))):
        if "names" in (description := read_description(path)):
            return path, description
    raise TrainingError(f"{root} has no class names; add a classes.txt with one on each line, or a "
                        "data.yaml with `names`")


def class_names(path: Path, listed: Any) -> list[str]:
    if isinstance(listed, dict):
        listed = [listed.get(str(number), "") for number in range(len(listed))]
    if not isinstance(listed, list) or not 0 < len(listed) <= MOST_CLASSES:
        raise TrainingError(f"{path} must list from 1 to {MOST_CLASSES} class names")
    names = [" ".join(name.split()) if isinstance(name, str) else "" for name in listed]
    for number, name in enumerate(names):
        if not name:
            raise TrainingError(f"{path} has no name for class {number}; classes count from 0")
        if name in names[:number]:
            raise TrainingError(f"{path} has the name '{name}' twice")
    return names


def pictures_below(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(files)
                    if Path(name).suffix.lower() in SUFFIXES and not name.startswith("."))


def locate(entry: str, bases: list[Path], source: Path) -> Path:
    """A folder that came from another machine keeps that one's paths, so their ends are tried."""
    parts = Path(entry.strip().replace("\\", "/")).parts
    for path in (base.joinpath(*parts[start:]) for start in range(len(parts) or 1)
                 for base in bases):
        if path.exists():
            return Path(os.path.abspath(path))
    raise TrainingError(f"{source} names '{entry}', which is not there")


def listed_pictures(source: Path, description: dict[str, Any], split: str) -> list[Path]:
    """An entry is a folder, or a text file that lists pictures."""
    entries = description.get(split) or []
    bases = [source.parent / str(description.get("path", "")), source.parent]
    paths: list[Path] = []
    for entry in entries if isinstance(entries, list) else [entries]:
        place = locate(str(entry), bases, source)
        paths += pictures_below(place) if place.is_dir() else (
            locate(line, [place.parent, *bases], place)
            for line in read_text(place).splitlines() if line.strip())
    return paths


def label_file(picture: Path) -> Optional[Path]:
    parts = picture.with_suffix(".txt").parts
    places = [Path(*parts[:at], "labels", *parts[at + 1:])
              for at in reversed(range(len(parts))) if parts[at].lower() == "images"]
    places += [Path(*parts), picture.parent / "labels" / parts[-1]]
    return next((place for place in places if place.is_file()), None)


def read_row(line: str, classes: int) -> tuple[float, ...]:
    """The class, and the box's left, top, right and bottom. An outline gives the box round it."""
    try:
        number, *values = map(float, line.split())
    except ValueError:
        raise ValueError("it must hold only numbers: class, x, y, width and height") from None
    if len(values) == 4:
        x, y, width, height = values
        edges = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    elif len(values) >= 6 and len(values) % 2 == 0:
        edges = (min(values[::2]), min(values[1::2]), max(values[::2]), max(values[1::2]))
    else:
        raise ValueError(f"it has {len(values) + 1} numbers, not class, x, y, width and height")
    if not (number.is_integer() and 0 <= number < classes):
        raise ValueError(f"class {number:g} has no name; the names are for 0 to {classes - 1}")
    if not all(math.isfinite(value) and -SLACK <= value <= 1 + SLACK for value in values):
        raise ValueError("the box must be in fractions of the picture, from 0 to 1, not pixels")
    left, top, right, bottom = (min(max(edge, 0), 1) for edge in edges)
    if right <= left or bottom <= top:
        raise ValueError("the box has no area")
    return number, left, top, right, bottom


def read_picture(path: Path, classes: int, faults: list[str]) -> Picture:
    rows, size = set(), (0, 0)
    labels = label_file(path)
    try:
        height, width, _ = read_pixels(path).shape
        size = height, width
        for number, line in enumerate(read_text(labels).splitlines() if labels else [], 1):
            try:
                if line.strip():
                    rows.add(read_row(line, classes))
            except ValueError as error:
                faults.append(f"{labels}, line {number}: {error}")
    except TrainingError as error:
        faults.append(str(error))
    table = np.array(sorted(rows)).reshape(-1, 5)
    low, high = table[:, [2, 1]] * size, table[:, [4, 3]] * size
    return Picture(path, size, np.hstack([(low + high) / 2, high - low]),
                   table[:, 0].astype(np.int64))


def split(root: Path, source: Path, description: dict[str, Any]) -> tuple[list[Path], list[Path]]:
    """The folder's own split, or else a tenth that is chosen by name, and so is always the same."""
    paths = listed_pictures(source, description, "train") or list(pictures_below(root))
    named = set(listed_pictures(source, description, "val")) or {
        path for path in paths if {"val", "valid"} & set(path.parts[len(root.parts):])}
    if not paths or len(named.union(paths)) < 2:
        raise TrainingError(f"{root} needs at least two pictures, so that one can be kept aside")
    if not named or named >= set(paths):
        shuffled = sorted(paths, key=lambda path: zlib.crc32(os.fsencode(path.name)))
        named = set(shuffled[:max(len(paths) // 10, 1)])
    return [path for path in paths if path not in named], sorted(named)


def read_folder(given: Path) -> Folder:
    """`given` is the folder, or its data.yaml."""
    if not given.exists():
        raise TrainingError(f"{given} is not there")
    root = Path(os.path.abspath(given))
    if root.is_file():
        root, source, description = root.parent, root, read_description(root)
    else:
        source, description = find_description(root)
    names = class_names(source, description.get("names"))
    faults: list[str] = []
    training, aside = ([read_picture(path, len(names), faults) for path in paths]
                       for paths in split(root, source, description))
    if faults:
        more = [f"and {len(faults) - FAULTS_SHOWN} more"] if len(faults) > FAULTS_SHOWN else []
        raise TrainingError("\n  ".join(["put these right first:", *faults[:FAULTS_SHOWN], *more]))

    unlabelled = [picture.path for picture in training + aside if not label_file(picture.path)]
    if len(unlabelled) == len(training + aside):
        raise TrainingError(f"no picture has labels; {unlabelled[0]} needs a .txt file of its name "
                            "beside it, or in `labels` in place of `images`")
    taught = {int(number) for picture in training for number in picture.classes}
    if empty := [f"'{name}'" for number, name in enumerate(names) if number not in taught]:
        raise TrainingError(f"no training picture has a box of {', '.join(empty)}; label some, or "
                            f"take the name out of {source} and renumber the labels")
    notes = [f"{len(unlabelled)} of the pictures have no label file, such as {unlabelled[0]}, and "
             "count as showing nothing"] if unlabelled else []
    return Folder(names, training, aside, notes)
