"""A uint8 TensorFlow Lite graph, described as tools/write_model.cpp reads it."""

from typing import NamedTuple, Optional, Sequence

import torch
from torch import Tensor


class Range(NamedTuple):
    """A stored byte b stands for scale * (b - zero)."""

    scale: float
    zero: int

    @staticmethod
    def spanning(low: float, high: float) -> "Range":
        low, high = min(low, 0), max(high, 0)
        scale = max(high - low, 1e-6) / 255
        return Range(scale, round(-low / scale))


class Value(NamedTuple):
    """A tensor of the graph."""

    number: int
    shape: Sequence[int]
    range: Range


class Graph:
    """Its first tensor is its input."""

    def __init__(self) -> None:
        self.tensors: list[dict[str, object]] = []
        self.operators: list[dict[str, object]] = []

    def add_tensor(self, name: str, dtype: str, shape: Sequence[int], span: Optional[Range] = None,
                   **fields: object) -> int:
        quantization = span._asdict() if span else {}
        self.tensors.append({"name": name, "type": dtype, "shape": shape, **quantization, **fields})
        return len(self.tensors) - 1

    def add_value(self, name: str, shape: Sequence[int], span: Range) -> Value:
        return Value(self.add_tensor(name, "uint8", shape, span), shape, span)

    def add_bytes(self, name: str, reals: Tensor, span: Range) -> int:
        stored = (reals / span.scale + span.zero).round().clamp(0, 255).long()
        return self.add_tensor(name, "uint8", reals.shape, span, bytes=stored.flatten().tolist())

    def add_integers(self, name: str, numbers: Sequence[int], span: Optional[Range] = None) -> int:
        stored = b"".join(number.to_bytes(4, "little", signed=True) for number in numbers)
        return self.add_tensor(name, "int32", [len(numbers)], span, bytes=list(stored))

    def add_operator(self, code: str, inputs: Sequence[int], outputs: Sequence[int],
                     **options: object) -> None:
        self.operators.append({"code": code, "inputs": inputs, "outputs": outputs, **options})

    def convolve(self, name: str, source: Value, weights: Tensor, bias: Tensor, span: Range,
                 stride: int = 1, relu: bool = False) -> Value:
        """`weights` are in PyTorch's order."""
        weight_span = Range.spanning(float(weights.min()), float(weights.max()))
        sum_span = Range(source.range.scale * weight_span.scale, 0)
        sums = torch.round(bias / sum_span.scale).long().tolist()
        inputs = [source.number,
                  self.add_bytes(f"{name}/weights", weights.permute(0, 2, 3, 1), weight_span),
                  self.add_integers(f"{name}/bias", sums, sum_span)]
        _, rows, columns, _ = source.shape
        result = self.add_value(name, [1, rows // stride, columns // stride, len(bias)], span)
        self.add_operator("CONV_2D", inputs, [result.number], stride=stride, relu=relu)
        return result

    def join_cells(self, name: str, grids: Sequence[Value]) -> Value:
        """One row for each cell of the grids, which share a range and a depth."""
        depth, span = grids[0].shape[3], grids[0].range
        lists = []
        for index, grid in enumerate(grids):
            shape = [1, grid.shape[1] * grid.shape[2], depth]
            extents = self.add_integers(f"{name}/{index}/shape", shape)
            lists.append(self.add_value(f"{name}/{index}", shape, span))
            self.add_operator("RESHAPE", [grid.number, extents], [lists[-1].number])
        joined = self.add_value(name, [1, sum(part.shape[1] for part in lists), depth], span)
        self.add_operator("CONCATENATION", [part.number for part in lists], [joined.number], axis=1)
        return joined
