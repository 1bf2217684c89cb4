"""Folders of labelled pictures as tools save them, and what is said of wrong ones."""
import sys
import tempfile
import unittest
from pathlib import Path

import cv2
import numpy as np

from harness import ROOT

sys.path.append(str(ROOT / "models"))
from training import TrainingError  # noqa: E402
from training.folder import read_folder  # noqa: E402

PICTURE = cv2.imencode(".jpg", np.zeros((40, 80, 3), np.uint8))[1].tobytes()
ROW = "0 0.25 0.5 0.1 0.5\n"


def pair(picture, labels=None, text=ROW):
    return {picture: PICTURE, labels or str(Path(picture).with_suffix(".txt")): text}


FLAT = {"classes.txt": "deer\n", **pair("a.jpg"), **pair("b.jpg"), **pair("c.jpg")}
SPLIT = {**pair("images/train/a.jpg", "labels/train/a.txt"),
         **pair("images/val/b.jpg", "labels/val/b.txt")}


class Folders(unittest.TestCase):
    def read(self, files):
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name, content in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_folder(root)

    def test_layouts_with_a_split(self):
        layouts = {
            "Ultralytics": {"data.yaml": "path: /on/another/machine\ntrain: images/train\n"
                                         "val: images/val\nnames:\n  0: deer\n", **SPLIT},
            "Roboflow": {"data.yaml": "train: ../train/images\nval: ../valid/images\nnc: 1\n"
                                      "names: ['deer']\n",
                         **pair("train/images/a.jpg", "train/labels/a.txt"),
                         **pair("valid/images/b.jpg", "valid/labels/b.txt"),
                         **pair("test/images/c.jpg", "test/labels/c.txt")},
            "lists": {"deer.yaml": "train: train.txt\nval: [val.txt]\nnames: [deer]\n", **SPLIT,
                      "train.txt": "./images/train/a.jpg\n",
                      "val.txt": "C:\\sets\\images\\val\\b.jpg\r\n"},
            "labelImg": {"labels/train/classes.txt": "deer\r\n", **SPLIT}}
        for name, files in layouts.items():
            with self.subTest(name):
                folder = self.read(files)
                self.assertEqual(folder.names, ["deer"])
                self.assertEqual([[each.path.name for each in part] for part in folder[1:3]],
                                 [["a.jpg"], ["b.jpg"]])
                np.testing.assert_allclose(folder.training[0].boxes, [[20, 20, 20, 8]])

    def test_some_are_kept_aside_where_there_is_no_split(self):
        same = {"data.yaml": "train: .\nval: .\nnames: [deer]\n"}
        for files in FLAT, FLAT | same, FLAT | {"._a.jpg": "a Mac's"}:
            folder = self.read(files)
            self.assertEqual((len(folder.training), len(folder.aside)), (2, 1))

    def test_forms_of_one_box(self):
        for text in (ROW.encode("utf-16"), "\ufeff0.0\t.25  .5 1e-1 .5\r\n\r\n", ROW + ROW,
                     "0 0.2 0.25 0.3 0.25 0.3 0.75"):
            with self.subTest(text):
                files = {**SPLIT, "classes.txt": "deer", "labels/train/a.txt": text}
                np.testing.assert_allclose(self.read(files).training[0].boxes, [[20, 20, 20, 8]])

    def test_names_stay_text(self):
        self.assertEqual(self.read(FLAT | {"data.yaml": "names: [no]"}).names, ["no"])

    def test_a_picture_without_labels_is_named(self):
        self.assertRegex(self.read(FLAT | {"d.JPG": PICTURE}).notes[0], "1 of the .*d.JPG")

    def test_faults(self):
        for change, message in (
                ({"b.txt": ROW + "1 0.5 0.5 0.1 0.1"}, "b.txt, line 2: class 1 has no name"),
                ({"b.txt": "0 20 20 8 20"}, "line 1: .* not pixels"),
                ({"b.txt": "0 nan 0.5 0.1 0.1"}, "from 0 to 1"),
                ({"b.txt": "deer 0.5 0.5 0.1 0.1"}, "only numbers"),
                ({"b.txt": "0 0.5 0.5 0.1 0.1 0.9"}, "it has 6 numbers"),
                ({"b.txt": "0 0.5 0.5 0 0.1"}, "no area"),
                ({"b.txt": "0\n" * 25}, "and 15 more"),
                ({"b.jpg": ""}, "b.jpg is not a picture"),
                ({"classes.txt": "deer\nboar\n"}, "no training picture has a box of 'boar'"),
                ({"classes.txt": "deer\ndeer\n"}, "'deer' twice"),
                ({"classes.txt": "\n".join(map(str, range(91)))}, "from 1 to 90"),
                ({"data.yaml": "names: {1: deer}"}, "no name for class 0"),
                ({"data.yaml": "names: [deer"}, "not valid YAML"),
                ({"data.yaml": "names: [deer]\ntrain: gone"}, "'gone', which is not there")):
            with self.subTest(message), self.assertRaisesRegex(TrainingError, message):
                self.read(FLAT | change)

    def test_missing_parts(self):
        for files, message in (
                (pair("a.jpg"), "has no class names"),
                ({"classes.txt": "deer", **pair("a.jpg")}, "at least two pictures"),
                ({"classes.txt": "deer", "a.jpg": PICTURE, "b.jpg": PICTURE}, "no picture has l")):
            with self.subTest(message), self.assertRaisesRegex(TrainingError, message):
                self.read(files)


if __name__ == "__main__":
    unittest.main()
