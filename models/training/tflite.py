# mypy: disable-error-code="import"
"""A uint8 .tflite file whose constants are changed in place, so that all else stays as it was."""

import io
import struct
import zipfile
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple, Sequence

import numpy as np
from flatbuffers import flexbuffers, number_types
from flatbuffers.table import Table
from numpy.typing import NDArray

from . import TrainingError

INT32 = 2
LABELS_FILE = "labels.txt"


class Code(IntEnum):
    ADD = 0
    CONV_2D = 3
    DEPTHWISE_CONV_2D = 4


class Tensor(NamedTuple):
    """A stored number n stands for scale * (n - zero). The arrays are views of the file."""

    shape: tuple[int, ...]
    scales: NDArray[np.float32]
    zero: int
    stored: NDArray[Any]

    @property
    def scale(self) -> float:
        return float(self.scales[0])

    @property
    def limits(self) -> tuple[float, float]:
        return -self.zero * self.scale, (255 - self.zero) * self.scale

    def reals(self) -> NDArray[np.float32]:
        return np.array((self.stored.astype(np.float64) - self.zero) * self.scale, np.float32)

    def store(self, reals: NDArray[Any], rows: slice | list[int] = slice(None)) -> None:
        span = np.iinfo(self.stored.dtype)
        steps = np.rint(reals.astype(np.float64) / self.scale) + self.zero
        self.stored[rows] = steps.clip(span.min, span.max)


class Operator(NamedTuple):
    code: int
    inputs: list[int]
    output: int


class Fields:
    """A table's fields, by their places in driver/model/schema/tflite.fbs."""

    def __init__(self, data: bytearray, pointer: int) -> None:
        self.table = Table(data, pointer + struct.unpack_from("<I", data, pointer)[0])

    def offset(self, field: int) -> int:
        return int(self.table.Offset(4 + 2 * field))

    def number(self, field: int, kind: Any) -> int:
        return int(self.table.GetSlot(4 + 2 * field, 0, kind))

    def array(self, field: int, dtype: str) -> NDArray[Any]:
        if not (at := self.offset(field)):
            return np.empty(0, dtype)
        return np.frombuffer(self.table.Bytes, dtype, self.table.VectorLen(at),
                             self.table.Vector(at))

    def child(self, field: int) -> "Fields":
        return Fields(self.table.Bytes, self.table.Pos + self.offset(field))

    def children(self, field: int) -> list["Fields"]:
        at = self.offset(field)
        return [Fields(self.table.Bytes, self.table.Vector(at) + 4 * index)
                for index in range(self.table.VectorLen(at) if at else 0)]


def read_tensor(fields: Fields, buffers: Sequence[Fields]) -> Tensor:
    shape = tuple(fields.array(0, "<i4").tolist())
    dtype = "<i4" if fields.number(1, number_types.Int8Flags) == INT32 else "u1"
    stored = buffers[fields.number(2, number_types.Uint32Flags)].array(0, "u1").view(dtype)
    quantization = fields.child(4)
    return Tensor(shape, quantization.array(2, "<f4"), int(quantization.array(3, "<i8")[:1].sum()),
                  stored.reshape(shape) if stored.size else stored)


class Model:
    def __init__(self, path: Path) -> None:
        try:
            self.data = bytearray(path.read_bytes())
            self.take_labels()
            self.read_graph()
        except (struct.error, IndexError, TypeError, ValueError, zipfile.BadZipFile) as error:
            raise TrainingError(f"{path} is not a plain SSD that can be retrained") from error

    def take_labels(self) -> None:
        self.labels = ""
        if zipfile.is_zipfile(file := io.BytesIO(self.data)):
            with zipfile.ZipFile(file) as archive:
                if LABELS_FILE in archive.namelist():
                    self.labels = archive.read(LABELS_FILE).decode()
                    del self.data[min(member.header_offset for member in archive.infolist()):]

    def read_graph(self) -> None:
        root = Fields(self.data, 0)
        codes = [code.number(0, number_types.Int8Flags) for code in root.children(1)]
        graph, buffers = root.children(2)[0], root.children(4)
        self.tensors = [read_tensor(tensor, buffers) for tensor in graph.children(0)]
        self.input = int(graph.array(1, "<i4")[0])
        operators = graph.children(3)
        self.operators = [Operator(codes[op.number(0, number_types.Uint32Flags)],
                                   op.array(1, "<i4").tolist(), int(op.array(2, "<i4")[0]))
                          for op in operators]
        self.producers = {op.output: op for op in self.operators}
        self.options = operators[-1].array(5, "u1")

    def set_options(self, **values: float) -> None:
        """Changes options of the last operator, which are a FlexBuffers map."""
        changed = bytearray(self.options.tobytes())
        options = flexbuffers.GetRoot(changed).AsMap
        for name, value in values.items():
            option = options[name]
            if not (option.MutateFloat(value) if option.IsFloat else option.MutateInt(value)):
                raise TrainingError(f"the model has no room for {name} = {value}")
        self.options[:] = np.frombuffer(changed, "u1")

    def save(self, path: Path) -> None:
        file = io.BytesIO(self.data)
        with zipfile.ZipFile(file, "a") as archive:
            # A ZipInfo has a fixed date, so the same weights give the same file.
            archive.writestr(zipfile.ZipInfo(LABELS_FILE), self.labels)
        partial = path.with_name(path.name + ".part")
        partial.write_bytes(file.getvalue())
        partial.replace(path)
