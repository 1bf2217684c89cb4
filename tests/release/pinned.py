"""Compares what a build offers with what the release did, allowing only additions."""
import math
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import BIN, TINY_MODELS, output_of

HERE = Path(__file__).parent
DETECTOR, CLASSIFIER = TINY_MODELS / "detector.tflite", TINY_MODELS / "classifier.tflite"
COLOURS = TINY_MODELS / "colours.txt"
SSD = "mobilenet_ssd_v2_coco_quant_postprocess"


class Covers(tuple):
    """A range, which may widen."""


class Includes(list):
    """A list, which may grow and be in any order."""


def breaks(pinned, found, where=""):
    """Yields each way in which `found` breaks the promise `pinned`.

    A dict may gain keys, and a plain list may not change. The types str, int and float stand for
    any text, whole number or number.
    """
    if isinstance(pinned, dict) and isinstance(found, dict):
        for key, value in pinned.items():
            if key in found:
                yield from breaks(value, found[key], f"{where}/{key}")
            else:
                yield f"{where}/{key} is gone"
    elif isinstance(pinned, Includes) and isinstance(found, list):
        yield from (f"{where} has lost {item}" for item in pinned
                    if all(any(breaks(item, candidate)) for candidate in found))
    elif isinstance(pinned, list) and isinstance(found, list) and len(pinned) == len(found):
        for index, pair in enumerate(zip(pinned, found)):
            yield from breaks(*pair, f"{where}/{index}")
    elif not agrees(pinned, found):
        yield f"{where} was {pinned!r}, and is {found!r}"


def agrees(pinned, found):
    if isinstance(pinned, Covers):
        return found[0] <= pinned[0] and found[1] >= pinned[1]
    if type(found) in (int, float) and (pinned is float or type(pinned) is float):
        return pinned is float or math.isclose(pinned, found, rel_tol=1e-4)
    return type(found) is pinned or (type(found) is type(pinned) and found == pinned)


class ReleaseTest(unittest.TestCase):
    """Runs the programs in a scratch folder, with an empty model store."""
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))

    @classmethod
    def blue_picture(cls):
        output_of("ffmpeg", "-v", "error", "-f", "lavfi", "-i", "color=blue:64x48", "-frames:v",
                  "1", "blue.png", cwd=cls.folder)

    def printed(self, program, *arguments, status=0, env=os.environ):
        done = subprocess.run([BIN / program, *map(str, arguments)], cwd=self.folder, timeout=120,
                              env=dict(env, TPUINFER_STORE=str(self.folder / "store")),
                              capture_output=True, text=True, errors="replace")
        self.assertEqual(done.returncode, status, f"{program} {arguments}: {done.stderr}")
        return done.stdout

    def assert_holds(self, pinned, found):
        self.assertEqual(list(breaks(pinned, found)), [])
