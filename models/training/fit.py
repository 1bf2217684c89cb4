"""The training loop, its progress and its checkpoint."""

import contextlib
import pickle
import signal
import time
from pathlib import Path
from typing import Iterator, NamedTuple, Optional, Sequence

import numpy as np
import torch

from . import TrainingError
from .anchors import SIDE
from .crops import SMALL_SIDE, Crop, Cropper, Window
from .loss import judge
from .network import Network
from .optimiser import Optimiser

BATCHES = {SMALL_SIDE: 16, SIDE: 2}
MEASURED_CROPS = 16
WARM_UP_STEPS = 25
COOLING_SHARE = 0.7
REPORT_SECONDS = 30
CHECKPOINT_VERSION = 1


class Budget(NamedTuple):
    steps: int
    minutes: Optional[float]

    def spent(self, step: int, seconds: float) -> float:
        return max(step / self.steps, seconds / 60 / self.minutes if self.minutes else 0)


@contextlib.contextmanager
def held_signals() -> Iterator[list[int]]:
    """Notes a request to stop, so that the step can be finished and saved."""
    caught: list[int] = []
    before = {number: signal.signal(number, lambda number, _: caught.append(number))
              for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield caught
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


class Trainer:
    def __init__(self, network: Network, cropper: Cropper, device: torch.device, checkpoint: Path,
                 identity: str) -> None:
        """A checkpoint is taken up only by a trainer of the same `identity`."""
        self.network, self.cropper, self.device = network.to(device), cropper, device
        self.checkpoint, self.identity = checkpoint, f"{CHECKPOINT_VERSION} {identity}"
        self.optimiser = Optimiser(network.layers.values())
        self.step, self.seconds = 0, 0.0
        if checkpoint.exists():
            self.resume()
        else:
            cropper.dice.seed(0)
            with torch.no_grad():
                sample = [cropper.cut(SIDE) for _ in range(MEASURED_CROPS)]
                network([self.stack(sample)], measure=True)

    def stack(self, crops: Sequence[Crop]) -> torch.Tensor:
        return torch.from_numpy(np.stack([crop.pixels for crop in crops])).to(self.device)

    def save(self) -> None:
        mistakes = {side: [[float(value) for value in window] for window in windows]
                    for side, windows in self.cropper.mistakes.items()}
        partial = self.checkpoint.with_name(self.checkpoint.name + ".part")
        torch.save((self.identity, self.step, self.seconds, self.network.state_dict(),
                    self.optimiser.state(), mistakes), partial)
        partial.replace(self.checkpoint)

    def resume(self) -> None:
        try:
            identity, self.step, self.seconds, network, optimiser, mistakes = torch.load(
                self.checkpoint, self.device)
        except (RuntimeError, EOFError, ValueError, pickle.UnpicklingError) as error:
            raise TrainingError(f"{self.checkpoint} is damaged; delete it to start anew") from error
        if identity != self.identity:
            raise TrainingError(f"{self.checkpoint} is from other pictures, classes or --from; "
                                "delete it to start again, or choose another --output")
        self.network.load_state_dict(network)
        self.optimiser.restore(*optimiser)
        self.cropper.mistakes = {side: [Window(int(row[0]), *row[1:]) for row in rows]
                                 for side, rows in mistakes.items()}
        print(f"resuming {self.checkpoint} after step {self.step}", flush=True)

    def learn(self, pace: float) -> float:
        self.step += 1
        self.cropper.dice.seed(self.step)
        batches = [[self.cropper.cut(side) for _ in range(count)]
                   for side, count in BATCHES.items()]
        outputs = self.network([self.stack(crops) for crops in batches])
        lessons = [judge(codes, logits, crops) for (codes, logits), crops in zip(outputs, batches)]
        for crops, lesson in zip(batches, lessons):
            self.cropper.note_mistakes(crops, lesson.worst_false_scores)
        finders = max(sum(lesson.finders for lesson in lessons), sum(BATCHES.values()))
        loss = torch.stack([lesson.loss for lesson in lessons]).sum() / finders
        torch.autograd.backward(loss)
        self.optimiser.step(pace * min(self.step / WARM_UP_STEPS, 1))
        return float(loss)

    def run(self, budget: Budget) -> None:
        began, reported = time.monotonic() - self.seconds, self.seconds - REPORT_SECONDS
        losses, spent = [], budget.spent(self.step, self.seconds)
        with held_signals() as stop:
            while spent < 1:
                losses.append(self.learn(min((1 - spent) / COOLING_SHARE, 1)))
                self.seconds = time.monotonic() - began
                spent = min(budget.spent(self.step, self.seconds), 1)
                if stop or spent == 1 or self.seconds - reported >= REPORT_SECONDS:
                    self.save()
                    print(f"step {self.step}, {spent:.0%}: loss {np.mean(losses):.3f}, "
                          f"{self.seconds / 60 * (1 / spent - 1):.0f} min left", flush=True)
                    losses, reported = [], self.seconds
                if stop:
                    raise TrainingError(f"stopped after step {self.step}; the same command goes on "
                                        f"from {self.checkpoint}")
