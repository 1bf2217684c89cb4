"""Teaches the default detector your own classes, and writes it plain and compiled for a Coral."""

import argparse
import hashlib
import math
import os
import sys
from pathlib import Path

import torch

from . import TrainingError, tpuctl
from .crops import Cropper
from .fit import Budget, Trainer
from .folder import Folder, read_folder
from .network import Network
from .score import evaluate
from .tflite import Model

TEMPLATE = "ssd-mobilenet-v2"
MOST_SCORED = 600


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/train", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER",
                        help="pictures with YOLO labels, and a data.yaml or classes.txt")
    parser.add_argument("--output", required=True, metavar="NAME",
                        help="write NAME.tflite and NAME_edgetpu.tflite")
    parser.add_argument("--from", dest="start", default=TEMPLATE, metavar="MODEL",
                        help="go on from a catalogue name or an earlier NAME.tflite "
                             "(default: %(default)s)")
    parser.add_argument("--steps", type=int, default=5000, help="default: %(default)s")
    parser.add_argument("--minutes", type=float, help="finish by then, if the steps take longer")
    parser.add_argument("--device", choices=("cpu", "cuda"), help="default: cuda, if there is one")
    arguments = parser.parse_args()
    if arguments.steps < 1 or not (arguments.minutes is None or 0 < arguments.minutes < math.inf):
        parser.error("--steps and --minutes must be above 0")
    if arguments.output.endswith(os.sep) or Path(arguments.output).name in ("", ".tflite"):
        parser.error("--output must end in a name for the model")
    return arguments


def choose_device(name: str | None) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise TrainingError("this PyTorch finds no CUDA device; set PYTHON to one that does")
    return torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))


def structure(model: Model) -> object:
    """All that a graft must keep. The anchors are the host's."""
    anchors = model.operators[-1].inputs[-1]
    return model.operators, [(tensor.shape, tensor.scales.tolist(), tensor.zero)
                             for index, tensor in enumerate(model.tensors) if index != anchors]


def open_start(name: str, template: tpuctl.Installed) -> tuple[Model, dict[str, int]]:
    """The model to go on from, and the numbers of its classes."""
    is_file = name.endswith(".tflite") or os.sep in name
    model = Model(Path(name) if is_file else tpuctl.installed(name).plain)
    if structure(model) != structure(Model(template.plain)):
        raise TrainingError(f"{name} is not the plain file of {TEMPLATE}, or of a model that was "
                            "trained from it")
    rows = [line.split(maxsplit=1) for line in (model.labels or template.labels).splitlines()]
    return model, {row[1].casefold(): int(row[0]) for row in rows
                   if len(row) == 2 and row[0].isdecimal()}


def identity_of(folder: Folder, model: Model) -> str:
    digest = hashlib.sha256(model.data + repr(folder.names).encode())
    for picture in folder.training:
        digest.update(os.fsencode(picture.path.name))
    return digest.hexdigest()


def train(arguments: argparse.Namespace) -> None:
    name = arguments.output.removesuffix(".tflite").removesuffix("_edgetpu")
    plain, compiled = Path(f"{name}.tflite"), Path(f"{name}_edgetpu.tflite")
    device = choose_device(arguments.device)
    folder = read_folder(arguments.folder)
    for note in folder.notes:
        print(f"train: {note}", file=sys.stderr)
    template = tpuctl.installed(TEMPLATE)
    model, known = open_start(arguments.start, template)
    plain.parent.mkdir(parents=True, exist_ok=True)
    print(f"learning {', '.join(folder.names)} from {len(folder.training)} pictures on the "
          f"{device} device, with {len(folder.aside)} more kept aside", flush=True)

    torch.set_flush_denormal(True)
    network = Network(model, known, folder.names)
    trainer = Trainer(network, Cropper(folder.training), device, Path(f"{name}.checkpoint"),
                      identity_of(folder, model))
    trainer.run(Budget(arguments.steps, arguments.minutes))

    scored = folder.aside[::math.ceil(len(folder.aside) / MOST_SCORED)]
    print(f"scoring the 8-bit file with tiles=auto on {len(scored)} kept aside", flush=True)
    network.export().save(plain)
    scores = evaluate(plain, scored, len(folder.names))
    if any(shifts := [marks.shift() for marks in scores]):
        network.shift_scores(shifts)
        network.export().save(plain)
        scores = evaluate(plain, scored, len(folder.names))
    for label, marks in zip(folder.names, scores):
        print(f"  {label}: {marks.describe()}", flush=True)
    tpuctl.graft(plain, template.compiled, compiled)
    trainer.checkpoint.unlink()
    print(f"wrote {plain} and {compiled}")


if __name__ == "__main__":
    try:
        train(parse_arguments())
    except (TrainingError, OSError) as error:
        sys.exit(f"train: {error}")
    except KeyboardInterrupt:
        sys.exit("train: stopped")
