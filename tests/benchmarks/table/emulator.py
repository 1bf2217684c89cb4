"""Counts the instructions of ARMv6 programs under QEMU, function by function."""
import bisect
import functools
import json
import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from harness import BIN
from rig import TEST_BIN, Failure, run

ARMV6 = BIN.parent.parent / "armv6"
STAND_IN = ARMV6 / "test-bin/stand_in.so"


@functools.cache
def functions_of(file: str) -> tuple[list[int], list[str]]:
    """Where each function of one of our own files starts, and its name."""
    table = run("arm-linux-gnueabi-nm", "--numeric-sort", "--demangle", "--defined-only", file)
    symbols = [line.split(maxsplit=2) for line in table.splitlines()]
    code = [symbol for symbol in symbols if symbol[1] in "tTwW"]
    names = [symbol[2].replace("(anonymous namespace)::", "") for symbol in code]
    return [int(symbol[0], 16) for symbol in code], names


def place_of(file: str, offset: int) -> str:
    """A function's name in our own code, and the file's name in a library."""
    if "/build/armv6/" not in file:
        return os.path.basename(file)
    starts, names = functions_of(file)
    index = bisect.bisect(starts, offset) - 1
    return names[index] if index >= 0 else "(stubs)"


class Emulator:
    def __init__(self, scratch: Path) -> None:
        try:
            settings = json.loads((ARMV6 / "emulator.json").read_text())
        except OSError as error:
            raise Failure(f"the armv6 preset has not been built: {error}") from error
        self.command: list[str] = settings["command"]
        self.launch = Path(settings["sysroot"]) / "usr/bin/gst-launch-1.0"
        self.counts = scratch / "counts"
        self.variables = {"GST_REGISTRY": str(ARMV6 / "benchmark-registry.bin"),
                          "GST_PLUGIN_PATH": str(ARMV6 / "lib/gstreamer-1.0")}
        run(*self.command, self.launch, "fakesrc", "num-buffers=1", "!", "fakesink",
            environment=os.environ | self.variables)
        self.variables["GST_REGISTRY_UPDATE"] = "no"

    def count(self, *words: object, stand_in: Mapping[str, str] | None = None) -> Counter[str]:
        """The instructions of a whole run, but for those of the stand-in."""
        environment = {**(stand_in or os.environ), **self.variables}
        if stand_in:
            del environment["LD_PRELOAD"]
            environment["QEMU_SET_ENV"] = f"LD_PRELOAD={STAND_IN}"
        plugin = f"{TEST_BIN}/instruction_counter.so,out={self.counts},omit={STAND_IN.name}"
        run(*self.command, "-plugin", plugin, *words, environment=environment)
        counts: Counter[str] = Counter()
        for line in self.counts.read_text().splitlines():
            count, offset, file = line.split(" ", 2)
            counts[place_of(file, int(offset))] += int(count)
        return counts
