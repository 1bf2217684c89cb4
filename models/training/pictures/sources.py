# mypy: disable-error-code="import"
"""The public pictures, from a folder of their repositories. models/aerial/README.md lists them."""

import json
from collections import defaultdict
from pathlib import Path
from typing import Any, Iterator, NamedTuple, Optional

import cv2
import numpy as np

from .. import TrainingError
from ..folder import Pixels, read_pixels, read_row
from . import CAR, PERSON

# Those of each survey that show hardly any people or vehicles, since none is labelled.
SURVEYS = {
    "odm_data_caliterra/images/IMG_{}.jpg": (9366, 9370, 9374, 9378, 9382, 9390, 9398, 9402, 9406),
    "odm_boruszyn_kap/images/img_{}.jpg": (4854, 4873, 4883, 4912, 4918, 4928, 4933, 4937, 4969,
                                           4976),
    "drone_dataset_brighton_beach/images/DJI_00{}.JPG": (18, 20, 22, 24, 26, 30),
    "odm_data_garfield_msp/rgb/*_{:04}_RGB.JPG": (0, 3, 13, 92, 124, 157, 170),
    "odm_data_copr/images/IMG_{:04}.jpg": (22, 49, 73, 121),
    "odm_data_lewis/images/img_{}.jpg": (4082, 4086, 4092, 4120, 4152, 4164, 4172, 4188, 4202, 4230,
                                         4242, 4254, 4264, 4346)}
SURVEY_WIDTH = 2400
# Each file of annotations, and its pictures.
COCO = {"coco_yolo/coco/annotations/instances_val2017.json": "../images/val2017",
        **{f"{repository}/annotations/instances_{split}.json": f"../{split}"
           for repository in ("COCO_Tiny", "COCO-MINI", "tiny_coco_dataset/tiny_coco")
           for split in ("train2017", "val2017")}}
# The others forbid commercial use or adaptation.
COCO_LICENCES = {4: "CC BY 2.0", 5: "CC BY-SA 2.0", 7: "No known copyright restrictions"}
COCO_LABELS = {1: PERSON, 3: CAR, 6: CAR, 8: CAR}
# Vehicles, street furniture, animals but pets, and what is played with out of doors.
COCO_OUTDOORS = {*range(2, 17), *range(19, 26), 28, *range(34, 44)}
HIT_UAV = "HIT-UAV-Infrared-Thermal-Dataset/normal_json"
HIT_LABELS = {0: PERSON, 1: CAR, 3: CAR}
HIT_DONT_CARE = 4
# The pixels that HIT-UAV's labellers leave on each side of a person, whatever the person's size.
MARGIN = 1.7


class Box(NamedTuple):
    label: int
    left: float
    top: float
    right: float
    bottom: float

    def with_margin(self) -> "Box":
        """For a box that was fitted to an outline."""
        margin = MARGIN * (self.label == PERSON)
        return Box(self.label, *np.add(self[1:], (-margin, -margin, margin, margin)))


class Photo(NamedTuple):
    pixels: Pixels
    boxes: list[Box]


class Cutout(NamedTuple):
    pixels: Pixels  # RGBA
    label: Optional[int]


class Snapshot(NamedTuple):
    photo: Photo
    cutouts: list[Cutout]
    credit: str
    outdoors: bool


def find(root: Path, pattern: str) -> list[Path]:
    if not (paths := sorted(root.glob(pattern))):
        raise TrainingError(f"{root / pattern} is missing; see models/aerial/README.md")
    return paths


def annotated(path: Path, key: str) -> Iterator[tuple[dict[str, Any], list[dict[str, Any]]]]:
    """Each picture of a file in COCO's format, with its objects."""
    content, objects = json.loads(path.read_text()), defaultdict(list)
    for each in content[key]:
        objects[each["image_id"]].append(each)
    return ((picture, objects[picture["id"]]) for picture in content["images"])


def boxes_of(objects: list[dict[str, Any]], labels: dict[int, int]) -> list[Box]:
    return [Box(labels[each["category_id"]], x, y, x + width, y + height) for each in objects
            for x, y, width, height in [each["bbox"]] if each["category_id"] in labels]


def surveys(root: Path) -> list[Photo]:
    photos = []
    for pattern, numbers in SURVEYS.items():
        for number in numbers:
            pixels = read_pixels(find(root, pattern.format(number))[0])
            zoom = SURVEY_WIDTH / max(pixels.shape)
            photos.append(Photo(cv2.resize(pixels, None, fx=zoom, fy=zoom,
                                           interpolation=cv2.INTER_AREA), []))
    return photos


def junctions(root: Path) -> list[Photo]:
    """Only KIT's pictures. The repository's others are in our test material."""
    photos = []
    for path in find(root, "aerial-cars-dataset/*MOS*.png"):
        pixels = read_pixels(path)
        rows = [read_row(line, 4) for line in path.with_suffix(".txt").read_text().splitlines()]
        photos.append(Photo(pixels, [Box(CAR, *np.multiply(row[1:], pixels.shape[1::-1] * 2))
                                     for row in rows]))
    return photos


def cut_out(pixels: Pixels, each: dict[str, Any]) -> Optional[Cutout]:
    """Only an object that is large and whole."""
    x, y, width, height = (round(value) for value in each["bbox"])
    label = COCO_LABELS.get(each["category_id"])
    if (each["area"] < 700 or len(each["segmentation"]) != 1 or min(x, y) < 2
            or x + width > pixels.shape[1] - 2 or y + height > pixels.shape[0] - 2):
        return None
    ankles = each.get("keypoints", [])[47::3]
    if label == PERSON and not (min(ankles) if ankles else height > 2.2 * width):
        return None
    mask = np.zeros(pixels.shape[:2], np.uint8)
    cv2.fillPoly(mask, [np.rint(each["segmentation"][0]).astype(np.int32).reshape(-1, 2)], 255)
    return Cutout(np.dstack([pixels, mask])[y:y + height, x:x + width].copy(), label)


def snapshots(root: Path) -> list[Snapshot]:
    found = {}
    for name, folder in COCO.items():
        path = find(root, name)[0]
        for picture, objects in annotated(path, "annotations"):
            if picture["license"] in COCO_LICENCES and not any(each["iscrowd"] for each in objects):
                pixels = read_pixels(path.parent / folder / picture["file_name"])
                found[picture["id"]] = Snapshot(
                    Photo(pixels, boxes_of(objects, COCO_LABELS)),
                    [cutout for each in objects if (cutout := cut_out(pixels, each))],
                    f"{picture['flickr_url']} {COCO_LICENCES[picture['license']]}",
                    any(each["category_id"] in COCO_OUTDOORS for each in objects))
    return [found[number] for number in sorted(found)]


def thermal(root: Path, split: str, stride: int = 1) -> Iterator[Photo]:
    """What the labellers could not tell is painted over, as YOLO's labels cannot say so."""
    pictures = annotated(find(root, f"{HIT_UAV}/annotations/{split}.json")[0], "annotation")
    for picture, objects in list(pictures)[::stride]:
        pixels = read_pixels(root / HIT_UAV / split / picture["filename"])
        for _, left, top, right, bottom in boxes_of(objects, {HIT_DONT_CARE: 0}):
            pixels[int(top):int(bottom), int(left):int(right)] = pixels.mean()
        yield Photo(pixels, boxes_of(objects, HIT_LABELS))
