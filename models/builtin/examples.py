"""Rendered frames with their true boxes."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from network import HEIGHT, WIDTH

# Lower seeds are never trained on: they are the demo's and the tests'.
FIRST_SEED = 1_000_000
FRAMES_EACH = 40
MOST_OBJECTS = 20

# Anything smaller in the tensor, or more hidden, is taught as background.
LEAST_PIXELS = 3.6
LEAST_SHOWING = 0.35


@dataclass
class Examples:
    pictures: Tensor  # uint8: example, row, column, RGB
    classes: Tensor  # example, object; -1 where there is none
    boxes: Tensor  # example, object, then left, top, right and bottom in pixels

    def __len__(self) -> int:
        return len(self.pictures)

    def take(self, indices: Tensor) -> "Examples":
        return Examples(self.pictures[indices], self.classes[indices], self.boxes[indices])

    def mirrored(self) -> "Examples":
        left, top, right, bottom = self.boxes.unbind(-1)
        boxes = torch.stack([WIDTH - right, top, WIDTH - left, bottom], -1)
        return Examples(self.pictures.flip(2), self.classes, boxes)


def render(tool: Path, seeds: int) -> Examples:
    count = seeds * FRAMES_EACH
    examples = Examples(torch.empty(count, HEIGHT, WIDTH, 3, dtype=torch.uint8),
                        torch.full((count, MOST_OBJECTS), -1),
                        torch.zeros(count, MOST_OBJECTS, 4))
    command = [str(word) for word in (tool, FIRST_SEED, seeds, FRAMES_EACH, WIDTH, HEIGHT)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as renderer:
        assert renderer.stdout is not None
        for index in range(count):
            truth = renderer.stdout.readline()
            pixels = bytearray(renderer.stdout.read(HEIGHT * WIDTH * 3))
            if len(pixels) != HEIGHT * WIDTH * 3:
                raise SystemExit(f"{tool} stopped after {index} of {count} frames")
            examples.pictures[index].view(-1).copy_(torch.frombuffer(pixels, dtype=torch.uint8))
            objects = torch.tensor(json.loads(truth), dtype=torch.float32).view(-1, 6)
            _store_objects(examples, index, objects)
    return examples


def _store_objects(examples: Examples, index: int, objects: Tensor) -> None:
    boxes = objects[:, 1:5] * torch.tensor([WIDTH, HEIGHT, WIDTH, HEIGHT])
    large = (boxes[:, 2:] - boxes[:, :2]).amin(1) >= LEAST_PIXELS
    kept = torch.nonzero(large & (objects[:, 5] >= LEAST_SHOWING))[-MOST_OBJECTS:, 0]
    examples.classes[index, :len(kept)] = objects[kept, 0].long()
    examples.boxes[index, :len(kept)] = boxes[kept]
