"""Our anchors, and how a box is coded against one. Boxes are rows of y, x, height and width."""

import functools

import torch
from torch import Tensor

SIDE = 300
# Each grid's stride, and its anchors' heights and widths in pixels. The second grid has square,
# wide and tall ones where Google had them, so that what it knew is of use.
GRIDS = ((16, ((16, 10), (28, 24), (56, 56))),
         (32, ((130, 120), (60, 110), (110, 50), (140, 240), (240, 110), (270, 260))))
# The padding of the layers before them puts both grids' first cell here.
FIRST_CENTRE = 12
# Every anchor is a whole number of these pixels, so that a byte holds it exactly.
UNIT = 2
# Google's 10 for the centre would not let the smallest anchor reach the edge of its cell.
CODE_SCALE = 5.0


@functools.cache
def anchors(side: int) -> Tensor:
    """Those of both grids over a square picture, in the order of the model's outputs."""
    rows = []
    for stride, shapes in GRIDS:
        centres = range(FIRST_CENTRE, side + FIRST_CENTRE, stride)[:-(-side // stride)]
        rows += [(y, x, *shape) for y in centres for x in centres for shape in shapes]
    return torch.tensor(rows, dtype=torch.float32)


def decode(codes: Tensor, bases: Tensor) -> Tensor:
    shift, growth = (codes / CODE_SCALE).split(2, dim=-1)  # type: ignore[no-untyped-call]
    return torch.cat([bases[..., :2] + shift * bases[..., 2:], growth.exp() * bases[..., 2:]], -1)


def overlap(a: Tensor, b: Tensor) -> Tensor:
    """Intersection over union."""
    low = torch.maximum(a[..., :2] - a[..., 2:] / 2, b[..., :2] - b[..., 2:] / 2)
    high = torch.minimum(a[..., :2] + a[..., 2:] / 2, b[..., :2] + b[..., 2:] / 2)
    shared = (high - low).clamp(min=0).prod(-1)
    return shared / (a[..., 2:].prod(-1) + b[..., 2:].prod(-1) - shared + 1e-9)
