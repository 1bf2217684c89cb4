"""The SSD's own graph, run by PyTorch as far as the heads of its two finest grids."""

from typing import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from .anchors import CODE_SCALE, GRIDS, SIDE, UNIT, anchors
from .layer import Layer
from .tflite import Code, Model, Operator

# The chip gives a score for the background and 90 classes, however many are taught.
COLUMNS = 91
# The operators before these are the slowest to train. Those after them hold most of the weights
# and serve only large objects, so only their biases learn.
TRAINED = range(11, 50)
UNSURE = -5.0
SILENT = -300.0
MOST_DETECTIONS = 100
SUPPRESSED_OVERLAP = 0.35

Outputs = tuple[Tensor, Tensor]


def heads_behind(model: Model, tensor: int) -> list[Operator]:
    """The convolutions whose outputs are joined into a tensor, finest grid first."""
    op = model.producers[tensor]
    if op.code == Code.CONV_2D:
        return [op]
    return [head for source in op.inputs if source in model.producers
            for head in heads_behind(model, source)]


def rows_for(grid: int, classes: Sequence[int]) -> list[int]:
    return [anchor * COLUMNS + 1 + each for anchor in range(len(GRIDS[grid][1]))
            for each in classes]


class Network(nn.Module):
    def __init__(self, model: Model, known: dict[str, int], names: Sequence[str]) -> None:
        """`known` numbers the classes that `model` has. Those in `names` go on from there."""
        super().__init__()
        self.model, self.names = model, names
        codes, scores, self.anchor_tensor = model.operators[-1].inputs
        self.code_heads, self.score_heads = heads_behind(model, codes), heads_behind(model, scores)
        self.layers: dict[int, Layer] = {}
        for number, op in enumerate(model.operators):
            if op.code != Code.ADD:
                layer = self.layers[op.output] = Layer(model, op)
                layer.change.requires_grad = number in TRAINED
                layer.bias_change.requires_grad = number >= TRAINED.start
            if op.output == self.code_heads[len(GRIDS) - 1].inputs[0]:
                break
        for grid in range(len(GRIDS)):
            self.add_heads(grid, [known.get(name.casefold(), -1) for name in names])
        self.registered = nn.ModuleList(self.layers.values())

    def add_heads(self, grid: int, sources: list[int]) -> None:
        op = self.code_heads[grid]
        head = self.layers[op.output] = Layer(self.model, op, [*range(4 * len(GRIDS[grid][1]))])
        if not np.isclose(self.model.tensors[self.anchor_tensor].scale, UNIT / SIDE):
            head.start[:], head.start_bias[:] = 0, 0  # they were for Google's anchors
        op = self.score_heads[grid]
        head = self.layers[op.output] = Layer(self.model, op, rows_for(grid, sources))
        new = torch.tensor(sources * len(GRIDS[grid][1])) < 0
        head.start[new], head.start_bias[new] = 0, UNSURE
        head.rows = rows_for(grid, range(len(sources)))

    def forward(self, batches: Sequence[Tensor], measure: bool = False) -> list[Outputs]:
        """Box codes and logits for each batch of RGB bytes. A small crop gets only the finest
        grid. With `measure`, the layers take their units from the last batch."""
        parameters = {output: layer.rounded() for output, layer in self.layers.items()}

        def value(tensor: int) -> Tensor:
            if tensor not in values:
                op = self.model.producers[tensor]
                source, layer = value(op.inputs[0]), self.layers.get(tensor)
                if layer and measure:
                    layer.measure(source)
                result = (layer(source, parameters[tensor]) if layer
                          else source + value(op.inputs[1]))
                if not (layer and layer.is_head):
                    result = functional.hardtanh(result, *self.model.tensors[tensor].limits,
                                                 inplace=not result.requires_grad)
                values[tensor] = result
            return values[tensor]

        def join(heads: list[Operator], depth: int) -> Tensor:
            used = heads[:len(GRIDS) if pictures.shape[1] == SIDE else 1]
            return torch.cat([value(op.output).permute(0, 2, 3, 1).reshape(len(pictures), -1, depth)
                              for op in used], 1)

        outputs = []
        pixels = self.model.tensors[self.model.input]
        for pictures in batches:
            reals = pictures.permute(0, 3, 1, 2).float().sub_(pixels.zero).mul_(pixels.scale)
            values = {self.model.input: reals}
            outputs.append((join(self.code_heads, 4), join(self.score_heads, len(self.names))))
        return outputs

    def shift_scores(self, shifts: Sequence[float]) -> None:
        """Adds to each class's logits."""
        for op in self.score_heads[:len(GRIDS)]:
            bias = self.layers[op.output].start_bias
            bias += bias.new_tensor(shifts).repeat(len(bias) // len(shifts))

    def export(self) -> Model:
        for op in self.score_heads:
            bias = self.model.tensors[op.inputs[2]]
            bias.store(np.full(bias.shape, SILENT))
        for layer in self.layers.values():
            layer.store()
        table = self.model.tensors[self.anchor_tensor]
        table.scales[0] = UNIT / SIDE
        table.store(anchors(SIDE).numpy() / SIDE, slice(len(anchors(SIDE))))
        self.model.set_options(y_scale=CODE_SCALE, x_scale=CODE_SCALE, h_scale=CODE_SCALE,
                               w_scale=CODE_SCALE, max_detections=MOST_DETECTIONS,
                               nms_iou_threshold=SUPPRESSED_OVERLAP)
        # Naming the last class tells a reader that the list is whole, with a gap in it.
        labels = {COLUMNS - 2: "unused", **dict(enumerate(self.names))}
        self.model.labels = "".join(f"{number} {labels[number]}\n" for number in sorted(labels))
        return self.model
