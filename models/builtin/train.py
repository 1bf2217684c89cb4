#!/usr/bin/python3
"""Renders flights, trains the built-in detector on them, quantises it and writes its .tflite."""

import argparse
import subprocess
from pathlib import Path

import torch

from examples import render
from export import export
from fit import fit

HERE = Path(__file__).resolve().parent
CALIBRATION_FRAMES = 128


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build/release",
                        help="a configured build folder (default: build/release)")
    parser.add_argument("--output", type=Path, default=HERE / "builtin.tflite",
                        help="the file to write (default: the one that the build embeds)")
    parser.add_argument("--steps", type=positive, default=2500, help="default: %(default)s")
    parser.add_argument("--flights", type=positive, default=150,
                        help="how many seeds to render, at 6 MB each (default: %(default)s)")
    parser.add_argument("--resume", type=Path, metavar="CHECKPOINT",
                        help="go on from a file in the build folder's checkpoints/")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    build = arguments.build
    if subprocess.call(["cmake", "--build", build, "--target", "training_tools"]) != 0:
        raise SystemExit(f"cannot build the tools in {build}; run `cmake --preset release` first")
    # One thread gives the same weights on every run, and so small a network gains little from more.
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)

    examples = render(build / "tools/render_examples", arguments.flights)
    detector = fit(examples, arguments.steps, build / "checkpoints", arguments.resume)
    spread = examples.pictures[::max(len(examples) // CALIBRATION_FRAMES, 1)]
    export(detector, spread, build / "tools/write_model", arguments.output)
    print(f"wrote {arguments.output}: {arguments.output.stat().st_size} bytes")


if __name__ == "__main__":
    main()
