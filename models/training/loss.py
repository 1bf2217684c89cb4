"""What the network is taught: which anchors answer for which box, and the cost of their errors."""

from typing import NamedTuple, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from .anchors import anchors, decode, overlap
from .crops import Crop

# By how much an anchor may fit a box worse than its best one, and still be taught to find it.
FINDS = 0.5
# Up to here it is taught the box too, with a low score, so that its box is suppressed.
NEAR = 1.5


class Lesson(NamedTuple):
    loss: Tensor
    finders: int
    worst_false_scores: list[float]


def assign(crop: Crop, bases: Tensor) -> tuple[Tensor, Tensor]:
    """Each anchor's object, and by how much it fits worse than that object's best anchor."""
    boxes = crop.boxes[:, None]
    reach = (0.3 * boxes[..., 2:]).clamp(min=12)
    misfit = (((boxes[..., :2] - bases[:, :2]) / reach).square()
              + ((boxes[..., 2:] / bases[:, 2:]).log() / 0.6).square()).sum(-1)
    excess = misfit - misfit.amin(1, keepdim=True)
    chosen = (excess + 0.1 * misfit).argmin(0)
    return chosen, excess.gather(0, chosen[None])[0]


def judge(codes: Tensor, logits: Tensor, crops: Sequence[Crop]) -> Lesson:
    bases, count = anchors(len(crops[0].pixels)), codes.shape[1]
    boxes = torch.ones(len(crops), count, 4)
    excess = torch.full((len(crops), count), torch.inf)
    classes = torch.zeros(len(crops), count, dtype=torch.long)
    clear = torch.zeros(len(crops), count, dtype=torch.bool)
    for index, crop in enumerate(crops):
        if len(crop.boxes):
            chosen, excess[index] = (values[:count] for values in assign(crop, bases))
            boxes[index], classes[index] = crop.boxes[chosen], crop.classes[chosen]
            clear[index] = crop.clear[chosen]
    bases, boxes, excess, classes, clear = (
        values.to(codes.device) for values in (bases, boxes, excess, classes, clear))

    near, finds = excess <= NEAR, (excess <= FINDS) & clear
    found, true = decode(codes[near], bases[:count].expand_as(codes)[near]), boxes[near]
    errors = ((found[:, :2] - true[:, :2]) / true[:, 2:].clamp(min=8)).abs().sum(1) \
        + 0.5 * (found[:, 2:] / true[:, 2:]).log().abs().sum(1)
    box_loss = (errors * torch.where(finds[near], 1.0, 0.25)).sum()

    # A better box is taught a higher score, so that suppression keeps the best one.
    quality = torch.zeros_like(excess)
    quality[near] = overlap(found.detach(), true) * torch.where(finds[near], 1.0, 0.3)
    own = functional.one_hot(classes, logits.shape[2]).bool() & near[..., None]
    wanted, scores = own * quality[..., None], logits.sigmoid()
    # The weight leaves nearly all of the loss to the few anchors that are badly wrong.
    weights = (wanted - scores).square() * (clear[..., None] | ~own)
    score_loss = functional.binary_cross_entropy_with_logits(logits, wanted, reduction="none")
    return Lesson((weights * score_loss).sum() + box_loss, int(finds.sum()),
                  (scores * ~near[..., None]).amax((1, 2)).tolist())
