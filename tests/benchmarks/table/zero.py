"""The section that counts a flight's drone-feed on an emulated Pi Zero, its kernel included."""
import bisect
import functools
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from counted import Profile
from emulator import functions_of, place_of
from machines import MODEL, Zero, tagged
from rig import TEST_BIN, Failure, Rig, Row, named_figures
from timed import longest_unseen
from zero_guest import make_initramfs

FPS, LEAST_INFERENCES = 30, 33
LONG, SHORT = 15, 6  # seconds; the first evens out the bursts in which sightings come
KERNEL_START = 0xBF000000  # its modules come first
OUR_FILES = {"/bin/drone-feed": "bin/drone-feed",
             "/plugins/libgsttpuinfer.so": "lib/gstreamer-1.0/libgsttpuinfer.so"}
STAND_INS = "pi_elements.so"
PARTS = {"frame": "the tensor", "track": "tracking", "draw": "drawing", "decode": "decoding",
         "yolo": "decoding", "shortcut": "decoding", "regions": "tiles", "search": "sightings",
         "chip": "the driver", "runtime": "the driver", "usb": "the driver"}


@functools.cache
def folders_of_functions(build: Path) -> dict[str, str]:
    """The folder that each of our functions was compiled in, whether alone or united."""
    folders = {}
    for file in build.glob("[apd]*/**/*.o"):
        united = re.match(r"unity_(\w+)_cxx", file.name)
        folder = "cpu" if "cpu" in file.parts else united[1] if united else file.parent.name
        folders.update(dict.fromkeys(functions_of(str(file))[1], folder))
    return folders


def part_of(place: str, build: Path) -> str:
    if place.startswith("kernel"):
        return "the kernel"
    if folder := folders_of_functions(build).get(place):
        return "decoding" if folder == "cpu" else PARTS.get(folder, "the rest of ours")
    if re.match(r"libg(st|lib|object|io)", place):
        return "GStreamer"
    return "libusb" if place.startswith("libusb") else "other libraries"


def growth(first: str, last: str) -> dict[str, float]:
    before, after = (named_figures(line.replace("=", " ")) for line in (first, last))
    return {name: after[name] - before[name] for name in before}


def boot(rig: Rig, machine: Zero, settings: str, shift: int = 0) -> list[str]:
    """The console of a guest in which an instruction takes 2 ** shift nanoseconds."""
    lines: list[str] = []
    machine.build = rig.checkout / "build/armv6"
    machine.run(make_initramfs(rig, machine), settings, lines.append, f"file,path={os.devnull}",
                ["-icount", f"shift={shift},sleep=off",
                 "-plugin", f"{TEST_BIN}/machine_counter.so,out={rig.scratch}/machine-counts"],
                env=os.environ | {"LD_PRELOAD": str(TEST_BIN / "paced_coral.so"),
                                  "PACED_CORAL_MODEL": str(MODEL)})
    if "FINISHED" not in lines:
        raise Failure("\n".join(["the guest failed", *lines[-30:]]))
    return lines


class Flight:
    """One boot of the guest, with drone-feed."""

    def __init__(self, rig: Rig, profile: str, seconds: int, tuned: bool = True,
                 shift: int = 0) -> None:
        machine = Zero()
        # They take long to print, so they are kept with the kernel.
        self.symbols = machine.packages / "symbols"
        wants_symbols = rig.profile and not self.symbols.exists()
        self.lines = boot(rig, machine, f"PROFILE={profile} COUNTED={seconds} TUNED={tuned:d} "
                                        f"SYMBOLS={wants_symbols:d}", shift)
        self.seconds, self.build = seconds, machine.build
        self.counts = rig.scratch / "machine-counts.1"
        counters, totals = tagged(self.lines, "Counters:"), tagged(self.lines, "TOTALS")
        if len(counters) != 2:
            raise Failure("\n".join(["drone-feed failed", *self.lines[-30:]]))
        if wants_symbols:
            self.symbols.write_text("\n".join(tagged(self.lines, "SYMBOL")))
        self.rates = {name: count / seconds for name, count in growth(*counters).items()}
        self.busy, self.idle = ({name: count / span["seconds"] for name, count in span.items()}
                                for span in (growth(*totals[:2]), growth(*totals[2:])))
        self.require(not self.rates["faults"] and not self.rates["no_signal"], "it had faults")

    def require(self, condition: bool, problem: str) -> None:
        if not condition:
            raise Failure("\n".join([f"{problem}: {self.rates}", *tagged(self.lines, "LOG")]))

    def profile(self) -> Profile:
        """Instructions a second. Of the other programs, only the kernel's work is counted."""
        listing = self.symbols.read_text().splitlines() if self.symbols.exists() else []
        symbols = sorted((int(line.split()[0], 16), line.split()[1]) for line in listing)
        files = {guest: str(self.build / path) for guest, path in OUR_FILES.items()}
        maps = [line.replace("-", " ", 1).split() for line in tagged(self.lines, "MAP")]

        def locate(address: int) -> str:
            if address >= KERNEL_START:
                index = bisect.bisect(symbols, (address + 1, ""))
                return f"kernel: {symbols[index - 1][1]}" if index else "kernel"
            for begin, end, _, offset, *_, file in maps:
                if int(begin, 16) <= address < int(end, 16):
                    return place_of(files.get(file, file),
                                    address - int(begin, 16) + int(offset, 16))
            return STAND_INS

        counts: Profile = Counter()
        for line in self.counts.read_text().splitlines():
            address, count = map(int, line.split())
            counts[locate(address)] += count
        del counts[STAND_INS]
        return Counter({place: count // self.seconds for place, count in counts.items()})


def cost_rows(rig: Rig, flight: Flight, state: str, goal: float) -> Iterator[Row]:
    frames, inferences = flight.rates["delivered"], flight.rates["inferences"]
    flight.require(frames > FPS - 0.5, "it lost frames")
    sightings = int(tagged(flight.lines, "SIGHTINGS")[0])
    flight.require(sightings > 0, "it saw nothing")
    profile = flight.profile()
    yield Row(f"Zero, {state}: instructions a second, kernel included",
              f"{profile.total() / 1e6:.1f} million", "", f"{goal} million",
              profile.total() <= goal * 1e6)
    yield Row(f"Zero, {state}: frames and inferences a second",
              f"{frames:.1f} and {inferences:.1f}", "", f"{FPS} and {LEAST_INFERENCES}",
              inferences >= LEAST_INFERENCES)
    parts: Profile = Counter()
    for place, count in profile.items():
        parts[part_of(place, flight.build)] += count
    yield Row(f"Zero, {state}: where they go, in millions",
              ", ".join(f"{part} {count / 1e6:.1f}" for part, count in parts.most_common()))
    yield Row(f"Zero, {state}: USB interrupts, thread switches and kbit a second; sightings",
              f"{flight.busy['interrupts']:,.0f}, {flight.busy['switches']:,.0f} and "
              f"{flight.busy['sent'] * 8e-3:,.0f}; {sightings}")
    if rig.profile:
        print(f"\nZero, {state}", *tagged(flight.lines, "LOG"), sep="\n", file=sys.stderr)
        for place, count in profile.most_common(100):
            print(f"{count:12,}  {place[:120]}", file=sys.stderr)


def zero_tuned(rig: Rig) -> Iterator[Row]:
    """Only the rows of zero after tpuctl tune, and an idle Coral's interrupts."""
    flight = Flight(rig, "flown", LONG)
    flight.require(flight.busy["sent"] > 0, "the page had no viewer")
    yield from cost_rows(rig, flight, "tuned", 123)
    idle = flight.idle["interrupts"]
    yield Row("Zero: USB interrupts a second with an idle Coral", f"{idle:,.0f}", "", "under 10",
              idle < 10)


def zero_bare(rig: Rig) -> Iterator[Row]:
    """Only the rows of zero without the encoder and the page."""
    yield from cost_rows(rig, Flight(rig, "bare", LONG), "tuned, with no encoder or page", 85)


def zero_untuned(rig: Rig) -> Iterator[Row]:
    """Only the rows of zero with 256-byte chunks."""
    yield from cost_rows(rig, Flight(rig, "flown", SHORT, tuned=False), "untuned", 291)


def zero_wait(rig: Rig) -> Iterator[Row]:
    """Only the row of zero for how long the ground waits."""
    lines = boot(rig, Zero(), f"COUNTED={2 * SHORT} TUNED=1")
    if not tagged(lines, "RESULT"):
        raise Failure("\n".join(["the pipeline gave no result", *lines[-30:]]))
    unseen = longest_unseen(tagged(lines, "RESULT"))
    yield Row("Zero: the longest that a point waits for a tile", f"{unseen:.2f} s", "", "2.5 s",
              unseen <= 2.5)


def zero_short(rig: Rig) -> Iterator[Row]:
    """Only the row of zero for a processor that is too slow."""
    rates = Flight(rig, "flown", SHORT, shift=4).rates
    yield Row(f"Zero at 16 ns an instruction: frames and inferences a second, of {FPS}",
              f"{rates['delivered']:.1f} and {rates['inferences']:.1f}", "", "every frame",
              rates["delivered"] > FPS - 0.5)


def zero(rig: Rig) -> Iterator[Row]:
    """The Zero W's flight profile on an emulated Pi Zero, with its kernel and interrupts."""
    for part in (zero_tuned, zero_bare, zero_untuned, zero_wait, zero_short):
        yield from part(rig)
