"""The training loop."""

import time
from pathlib import Path
from typing import Optional

import torch

from examples import Examples
from loss import detection_loss
from network import Detector, anchors, to_input

BATCH = 16
PEAK_RATE = 4e-3
WARM_UP_STEPS = 100
COOLING_SHARE = 0.3
CHECKPOINT_STEPS = 250


def learning_rate(step: int, steps: int) -> float:
    """Level until it cools, so a checkpoint from before then suits any longer or shorter run."""
    return PEAK_RATE * min(step / WARM_UP_STEPS, 1, (steps + 1 - step) / (steps * COOLING_SHARE))


def batch_for(step: int, examples: Examples) -> Examples:
    dice = torch.Generator().manual_seed(step)
    batch = examples.take(torch.randint(len(examples), (BATCH,), generator=dice))
    return batch.mirrored() if step % 2 else batch


def fit(examples: Examples, steps: int, checkpoints: Path, resume: Optional[Path]) -> Detector:
    torch.manual_seed(0)
    detector = Detector()
    for weights in detector.parameters():
        if weights.dim() == 4:
            weights.data = weights.data.contiguous(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(
        [{"params": [p for p in detector.parameters() if p.dim() > 1], "weight_decay": 0.05},
         {"params": [p for p in detector.parameters() if p.dim() == 1], "weight_decay": 0}])
    done = 0
    if resume:
        done, detector_state, optimiser_state = torch.load(resume)
        detector.load_state_dict(detector_state)
        optimiser.load_state_dict(optimiser_state)

    checkpoints.mkdir(parents=True, exist_ok=True)
    rows = anchors()
    total = 0.0
    for step in range(done + 1, steps + 1):
        for group in optimiser.param_groups:
            group["lr"] = learning_rate(step, steps)
        batch = batch_for(step, examples)
        codes, logits = detector(to_input(batch.pictures))
        loss = detection_loss(codes, logits, batch, rows)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        total += loss.item()
        if step % CHECKPOINT_STEPS == 0:
            print(f"step {step} of {steps}: loss {total / CHECKPOINT_STEPS:.3f}, "
                  f"{time.process_time():.0f} s of CPU", flush=True)
            torch.save((step, detector.state_dict(), optimiser.state_dict()),
                       checkpoints / f"step{step}.pt")
            total = 0.0
    return detector.eval()
