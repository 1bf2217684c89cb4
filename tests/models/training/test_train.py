"""scripts/train teaches a toy class, and the graft runs on the simulated Coral."""
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import cv2
import numpy as np

from harness import BIN, CORPUS, ROOT, needs_corpus

sys.path.append(str(ROOT / "models"))
from training.score import Mark, Marks  # noqa: E402

TRAIN = ROOT / "scripts/train"
STEPS = "30"


def draw_buoys(folder):
    dice = np.random.default_rng(0)
    folder.mkdir()
    (folder / "classes.txt").write_text("red buoy\n")
    for number in range(20):
        sea = cv2.resize(dice.integers(40, 140, (10, 10, 3), np.uint8), (300, 300))
        spots = (np.mgrid[40:300:110, 40:300:110].T + dice.integers(-25, 25, (3, 3, 2)))
        for spot in spots.reshape(-1, 2).tolist():
            cv2.circle(sea, spot, 13, (30, 30, 240), cv2.FILLED)
        cv2.imwrite(str(folder / f"{number}.png"), sea)
        (folder / f"{number}.txt").write_text("".join(
            f"0 {x} {y} 0.09 0.09\n" for x, y in spots.reshape(-1, 2) / 300))


@needs_corpus
class Train(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        draw_buoys(self.folder / "buoys")
        self.options = dict(cwd=self.folder, text=True, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT,
                            env=dict(os.environ, TPUINFER_STORE=str(self.folder / "store"),
                                     TPUINFER_MIRROR=str(CORPUS), PYTHON=sys.executable,
                                     OMP_NUM_THREADS="1"))

    def output(self, *command, status=0):
        done = subprocess.run(command, **self.options)
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def score(self, output):
        return float(re.search(r"red buoy: AP50 ([\d.]+)", output)[1])

    def test_a_toy_class_is_learnt_across_a_stop(self):
        command = TRAIN, "buoys", "--output", "out/buoy", "--steps", STEPS
        with subprocess.Popen(command, **self.options) as first:
            next(line for line in first.stdout if line.startswith("step 1,"))
            first.send_signal(signal.SIGINT)
            self.assertIn("the same command goes on", first.stdout.read())
        output = self.output(*command)
        self.assertIn("resuming out/buoy.checkpoint", output)
        self.assertGreater(self.score(output), 50, output)
        self.assertEqual(sorted(os.listdir(self.folder / "out")),
                         ["buoy.tflite", "buoy_edgetpu.tflite"])

        # A warning about the labels would spoil the JSON.
        simulated, plain = (
            json.loads(self.output(BIN / "tpuctl", "run", f"out/{name}.tflite", "buoys/0.png",
                                   "--backend", backend, "--threshold", ".05", "--json"))["objects"]
            for name, backend in (("buoy_edgetpu", "sim"), ("buoy", "cpu")))
        self.assertEqual({each["label"] for each in simulated}, {"red buoy"})
        self.assertEqual(simulated, plain)

        again = self.output(TRAIN, "buoys", "--output", "again", "--from", "out/buoy.tflite",
                            "--steps", "1")
        self.assertGreater(self.score(again), 50, again)

    def test_another_model_is_no_start(self):
        start = CORPUS / "models/mobilenet_v1_0.25_128_quant.tflite"
        self.assertIn("is not the plain file of ssd-mobilenet-v2",
                      self.output(TRAIN, "buoys", "--output", "x", "--from", start, status=1))


class Calibration(unittest.TestCase):
    def test_the_threshold_goes_just_above_the_false_boxes(self):
        for lowest_true, shift in (0.731, -1), (0.269, 1):
            marks = [Mark(lowest_true, True, False)] * 60 + [Mark(0.2, False, True)] * 9
            self.assertAlmostEqual(Marks(marks, 120).shift(), shift, 2)
            self.assertAlmostEqual(Marks(marks, 120).average_precision(), 0.5)

    def test_a_few_unlabelled_objects_do_not_silence_a_class(self):
        marks = [Mark(0.9, False, True)] * 5 + [Mark(0.5, True, False)] * 60
        self.assertEqual(Marks(marks, 60).shift(), 0)

    def test_one_empty_picture_in_twenty_may_get_a_box(self):
        marks = ([Mark(0.9, False, True)] + [Mark(0.731, True, False)] * 30
                 + [Mark(0.6, False, True)] + [Mark(0.5, True, False)] * 30)
        for empty, shift in (19, 0), (20, -1), (40, 0):
            with self.subTest(empty):
                alarms = [0.6, 0.9] + [0] * (empty - 2)
                self.assertAlmostEqual(Marks(marks, 60, alarms).shift(), shift, 2)

    def test_a_few_objects_move_nothing(self):
        self.assertEqual(Marks([Mark(0.9, True, False)] * 5, 5).shift(), 0)


if __name__ == "__main__":
    unittest.main()
