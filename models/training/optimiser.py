"""Muon (Jordan and colleagues, 2024) for the matrices, and Adam for the rest."""

from typing import Any, Iterable

import torch
from torch import Tensor

from .layer import Layer

# Both are shares of a channel's size.
MATRIX_RATE = 0.0035
OTHER_RATE = 0.006
MOMENTUM = 0.9


def orthogonal(matrix: Tensor) -> Tensor:
    """Gives every direction about the same length, so that the rare ones are learnt too."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonal(matrix.T).T
    matrix = matrix / (matrix.square().sum().sqrt() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return torch.mul(matrix, matrix.shape[1] ** 0.5)


class Optimiser:
    def __init__(self, layers: Iterable[Layer]) -> None:
        self.layers = list(layers)
        self.matrices, others = [], []
        for layer in self.layers:
            if layer.change.requires_grad and not (layer.depthwise or layer.is_head):
                self.matrices.append(layer.change)
            else:
                others.append(layer.change)
            others.append(layer.bias_change)
        self.momenta = [torch.zeros_like(matrix) for matrix in self.matrices]
        self.adam = torch.optim.Adam(others, betas=(MOMENTUM, 0.99))

    def step(self, pace: float) -> None:
        """`pace` is the share of the full rate."""
        for matrix, momentum in zip(self.matrices, self.momenta):
            assert matrix.grad is not None
            ahead = matrix.grad + MOMENTUM * momentum.mul_(MOMENTUM).add_(matrix.grad)
            matrix.data -= pace * MATRIX_RATE * orthogonal(ahead.flatten(1)).reshape(matrix.shape)
        self.adam.param_groups[0]["lr"] = pace * OTHER_RATE
        self.adam.step()
        for layer in self.layers:
            layer.keep_in_range()
            layer.zero_grad(set_to_none=True)

    def state(self) -> tuple[list[Tensor], dict[str, Any]]:
        return self.momenta, self.adam.state_dict()

    def restore(self, momenta: list[Tensor], adam: dict[str, Any]) -> None:
        self.momenta = momenta
        self.adam.load_state_dict(adam)
