"""One convolution of the file, which can only learn what the file can store."""

from typing import Optional

import torch
from torch import Tensor, nn
from torch.nn import functional

from .tflite import Code, Model, Operator

Parameters = tuple[Tensor, Tensor]


class Layer(nn.Module):
    """It learns a change to the file's weights, in units of each channel's size and about the
    mean of its input. That stands in for the batch normalisation that was folded away."""

    start: Tensor
    start_bias: Tensor
    gain: Tensor
    bias_gain: Tensor
    mean: Tensor

    def __init__(self, model: Model, op: Operator, rows: Optional[list[int]] = None) -> None:
        """With `rows`, it is a head, and has only those output channels."""
        super().__init__()
        source, self.file_weights, self.file_bias = (model.tensors[index] for index in op.inputs)
        self.depthwise = op.code == Code.DEPTHWISE_CONV_2D
        self.order = (3, 0, 1, 2) if self.depthwise else (0, 3, 1, 2)
        self.is_head = rows is not None
        self.rows: slice | list[int] = slice(None) if rows is None else rows
        self.register_buffer("start", torch.from_numpy(self.file_weights.reals())
                             .permute(self.order)[self.rows].contiguous())
        self.register_buffer("start_bias", torch.from_numpy(self.file_bias.reals())[self.rows])
        self.register_buffer("gain", torch.zeros_like(self.start))
        self.register_buffer("bias_gain", torch.zeros_like(self.start_bias))
        self.register_buffer("mean", torch.zeros_like(self.start))
        self.change = nn.Parameter(torch.zeros_like(self.start))
        self.bias_change = nn.Parameter(torch.zeros_like(self.start_bias))

        before, after = source.shape[1], model.tensors[op.output].shape[1]
        self.stride = 1 if before == after else 2
        padding = max((after - 1) * self.stride + self.start.shape[2] - before, 0)
        self.padding, self.lopsided = divmod(padding, 2)

    def measure(self, seen: Tensor) -> None:
        """Takes the units from a sample of the layer's input."""
        shape = (-1, 1, 1, 1) if self.depthwise else (1, -1, 1, 1)
        spread = seen.std((0, 2, 3))
        spread = spread.clamp(min=0.5 * float(spread.mean())).view(shape)
        sizes = (self.start * spread).square().sum((1, 2, 3)).sqrt()
        self.bias_gain[:] = 1.0 if self.is_head else sizes.clamp(min=0.2 * float(sizes.mean()))
        self.gain[:] = self.bias_gain.view(-1, 1, 1, 1) / spread / self.start[0].numel() ** 0.5
        self.mean[:] = seen.mean((0, 2, 3)).view(shape)

    def rounded(self) -> Parameters:
        """The weights and bias as the file will have them. Gradients pass the rounding."""
        if not self.change.requires_grad:
            return self.start, self.start_bias + self.bias_change * self.bias_gain
        step = self.file_weights.scale
        change = self.change * self.gain
        change = change + ((change / step).round() * step - change).detach()
        drift = (change * self.mean).sum((1, 2, 3))
        return self.start + change, self.start_bias + self.bias_change * self.bias_gain - drift

    def keep_in_range(self) -> None:
        if self.change.requires_grad:
            low, high = ((limit - self.start) / self.gain for limit in self.file_weights.limits)
            self.change.data.clamp_(low, high)

    def forward(self, values: Tensor, parameters: Parameters) -> Tensor:
        weights, bias = parameters
        if weights.shape[2] == 1:  # faster than PyTorch's convolution
            rows = functional.linear(values.permute(0, 2, 3, 1), weights.flatten(1), bias)
            return rows.permute(0, 3, 1, 2)
        if self.lopsided:
            values = functional.pad(values, (0, 1, 0, 1))
        return functional.conv2d(values, weights, bias, self.stride, self.padding,
                                 groups=values.shape[1] if self.depthwise else 1)

    def store(self) -> None:
        weights, bias = (values.detach().cpu() for values in self.rounded())
        in_file_order = weights.permute([self.order.index(axis) for axis in range(4)])
        self.file_weights.store(in_file_order.numpy(), self.rows)
        self.file_bias.store(bias.numpy(), self.rows)
