"""Which anchor should find which object, and how far a batch is from that."""

import torch
from torch import Tensor
from torch.nn import functional

from examples import Examples
from network import decode

# An anchor takes an object whose centre is within this many cells of its own.
REACH = 0.9
BOX_WEIGHT = 2.0


def assign(batch: Examples, anchors: Tensor) -> tuple[Tensor, Tensor]:
    """Whether each anchor of each example has an object, and which: the nearest of its sizes."""
    boxes = batch.boxes[:, None]
    x, y, _, stride, least, most = anchors[:, None].unbind(-1)
    size = (boxes[..., 2:] - boxes[..., :2]).amax(-1)
    centre = (boxes[..., 2:] + boxes[..., :2]) / 2
    cells = torch.maximum((centre[..., 0] - x).abs(), (centre[..., 1] - y).abs()) / stride
    suits = (batch.classes[:, None] >= 0) & (size >= least) & (size <= most)
    distance, nearest = cells.masked_fill(~suits, REACH).min(-1)
    return distance < REACH, nearest


def overlaps(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """Intersection over union, and its generalised form, which also has a slope for a miss."""
    shared = (torch.minimum(a[:, 2:], b[:, 2:]) - torch.maximum(a[:, :2], b[:, :2])).clamp(min=0)
    hull = (torch.maximum(a[:, 2:], b[:, 2:]) - torch.minimum(a[:, :2], b[:, :2])).prod(1)
    union = (a[:, 2:] - a[:, :2]).prod(1) + (b[:, 2:] - b[:, :2]).prod(1) - shared.prod(1)
    plain = shared.prod(1) / union
    return plain, plain - (hull - union) / hull


def detection_loss(codes: Tensor, logits: Tensor, batch: Examples, anchors: Tensor) -> Tensor:
    """A score is taught to tell how well its box fits, so that suppression keeps the best."""
    taken, nearest = assign(batch, anchors)
    example, anchor = torch.nonzero(taken).unbind(1)
    which = nearest[example, anchor]
    fit, general_fit = overlaps(decode(codes[example, anchor], anchors[anchor]),
                                batch.boxes[example, which])
    wanted = torch.zeros_like(logits)
    wanted[example, anchor, batch.classes[example, which]] = fit.detach().sqrt()
    surprise = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    focused = surprise * (logits.sigmoid() - wanted).square()
    misfit: Tensor = 1 - general_fit
    return (focused.sum() + BOX_WEIGHT * misfit.sum()) / max(len(anchor), 1)
