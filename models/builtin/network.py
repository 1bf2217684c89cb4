"""The detector: plain convolutions, and one anchor for each cell of three grids."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH, HEIGHT = 256, 192
LABELS = ("gate", "pad", "cone")

# A box is coded as an SSD's is: y, x, height and width against its anchor, times these.
CODE_SCALES = (4.0, 4.0, 2.0, 2.0)


class Grid(NamedTuple):
    stride: int
    anchor: int  # its side, in pixels
    sizes: tuple[float, float]  # the longer sides of the objects that it is taught


GRIDS = (Grid(8, 12, (0, 30)), Grid(16, 40, (24, 80)), Grid(32, 128, (64, 1000)))


class Layer(nn.Module):
    """A convolution that pads as TensorFlow's SAME does, batch normalisation and ReLU."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> None:
        super().__init__()
        padding = kernel - stride
        self.extra = padding % 2
        self.convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding // 2, bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, values: Tensor) -> Tensor:
        if self.extra:
            values = functional.pad(values, [0, 1, 0, 1])
        return torch.relu_(self.norm(self.convolution(values)))


class Detector(nn.Module):
    """Each stage feeds the next one, and the head of its grid."""

    def __init__(self) -> None:
        super().__init__()
        self.stages = nn.ModuleList([
            nn.Sequential(Layer(3, 16, 4, 4), Layer(16, 16), Layer(16, 32, stride=2),
                          Layer(32, 32), Layer(32, 32), Layer(32, 32)),
            nn.Sequential(Layer(32, 48, stride=2), Layer(48, 48), Layer(48, 48)),
            nn.Sequential(Layer(48, 64, stride=2), Layer(64, 64), Layer(64, 64), Layer(64, 64))])
        heads = [nn.Conv2d(channels, 4 + len(LABELS), 1) for channels in (32, 48, 64)]
        for head in heads:
            assert head.bias is not None
            nn.init.normal_(head.weight, std=0.02)
            head.bias.data = torch.tensor([0.0] * 4 + [-4.0] * len(LABELS))
        self.heads = nn.ModuleList(heads)

    def forward(self, values: Tensor) -> tuple[Tensor, Tensor]:
        """Box codes and class logits, by example and anchor."""
        rows = []
        for stage, head in zip(self.stages, self.heads):
            values = stage(values)
            rows.append(head(values).permute(0, 2, 3, 1).flatten(1, 2))
        joined = torch.cat(rows, 1)
        return joined[..., :4], joined[..., 4:]


def to_input(pictures: Tensor) -> Tensor:
    """From uint8 pictures to the real values that the quantised input stands for."""
    return pictures.float().sub_(128).div_(128).permute(0, 3, 1, 2)


def anchors() -> Tensor:
    """A row for each: x, y, side and stride in pixels, then the two sizes of its grid."""
    return torch.tensor([
        [x + grid.stride / 2, y + grid.stride / 2, grid.anchor, grid.stride, *grid.sizes]
        for grid in GRIDS
        for y in range(0, HEIGHT, grid.stride)
        for x in range(0, WIDTH, grid.stride)])


def decode(codes: Tensor, rows: Tensor) -> Tensor:
    """Left, top, right and bottom, from codes and the rows of their anchors."""
    plain = codes / torch.tensor(CODE_SCALES)
    centre = rows[:, :2] + plain[:, [1, 0]] * rows[:, 2:3]
    half = plain[:, [3, 2]].clamp(max=4).exp() * rows[:, 2:3] / 2
    return torch.cat([centre - half, centre + half], 1)
