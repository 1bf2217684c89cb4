"""Builds what it needs, measures the figures of docs/performance.md and prints them as a table."""
import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from counted import armv6
from harness import BIN, CORPUS, ROOT, WIRECHECK
from memory import memory
from rig import Failure, Peer, Rig, Row
from telemetry import telemetry
from timed import host, kernels, live, plain, start
from zero import zero, zero_bare, zero_short, zero_tuned, zero_untuned, zero_wait

ZERO_TARGETS = {"release": ["machine_counter", "paced_coral"],
                "armv6": ["drone-feed", "pi_elements", "count_span", "serial_autopilot"]}
ZERO_PARTS = (zero_tuned, zero_bare, zero_untuned, zero_wait, zero_short)
# Each section, and the targets that it needs in each preset.
SECTIONS: dict[Callable[[Rig], Iterator[Row]], dict[str, list[str]]] = {
    zero: ZERO_TARGETS,
    host: {"release": ["tpuctl"]},
    start: {"release": ["tpuctl"]},
    live: {"release": ["gsttpuinfer", "live_stats"]},
    armv6: {"release": ["instruction_counter"],
            "armv6": ["gsttpuinfer", "scale_frames", "stand_in"]},
    telemetry: {"release": ["instruction_counter", "tiny_models"], "armv6": ["drone-feed"]},
    memory: {"release": ["gsttpuinfer", "drone-feed"]},
    plain: {"release": ["tpuctl"]},
    kernels: {"release": ["vision_benchmark"]},
    **dict.fromkeys(ZERO_PARTS, ZERO_TARGETS),
}
BY_NAME = {section.__name__: section for section in SECTIONS}
WHOLE_TABLE = [section.__name__ for section in SECTIONS if section not in ZERO_PARTS]


def parse_arguments() -> argparse.Namespace:
    listing = "\n".join(f"  {name:14}{section.__doc__}" for name, section in BY_NAME.items())
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark", description=__doc__, epilog=f"sections:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="default: all")
    parser.add_argument("--peer-library", type=Path, metavar="FILE",
                        help="Google's libedgetpu.so.1.0, to measure it in the same run")
    parser.add_argument("--peer-python", type=Path, metavar="FILE",
                        help="a Python that has TensorFlow 2.8, for that library")
    parser.add_argument("--rounds", type=int, default=3, metavar="N",
                        help="a timed figure is the median of this many (default 3)")
    parser.add_argument("--profile", action="store_true",
                        help="also print where the ARMv6 instructions go")
    parser.add_argument("--checkout", type=Path, default=ROOT, metavar="DIR",
                        help="have the Zero fly another checkout's armv6 build and profile")
    arguments = parser.parse_args()
    for name in set(arguments.sections) - set(BY_NAME):
        parser.error(f"there is no section '{name}'; choose from {', '.join(BY_NAME)}")
    if (arguments.peer_library is None) != (arguments.peer_python is None):
        parser.error("--peer-library and --peer-python go together")
    for path in (arguments.peer_library, arguments.peer_python):
        if path and not path.is_file():
            parser.error(f"there is no file {path}")
    if arguments.checkout != ROOT and not (arguments.checkout / "build/armv6/bin").is_dir():
        parser.error(f"{arguments.checkout} has no armv6 build; run its scripts/test-armv6")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    if arguments.sections != ["kernels"] and not WIRECHECK.is_dir():
        parser.error(f"every section but kernels needs the corpus at {CORPUS} and the stand-in at "
                     f"{WIRECHECK}; TPUINFER_CORPUS names another place")
    return arguments


def build(names: list[str]) -> None:
    for preset in ("release", "armv6"):
        targets = {target for name in names for target in SECTIONS[BY_NAME[name]].get(preset, [])}
        if not targets:
            continue
        for step in (["--preset", preset], ["--build", "--preset", preset, "--target", *targets]):
            if subprocess.run(["cmake", *step], cwd=ROOT, stdout=sys.stderr).returncode:
                sys.exit(f"benchmark: the {preset} build failed")


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> int:
    arguments = parse_arguments()
    names = list(dict.fromkeys(arguments.sections or WHOLE_TABLE))
    build(names)
    peer = arguments.peer_library and Peer(arguments.peer_library.absolute(),
                                           arguments.peer_python.absolute())
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(GST_PLUGIN_PATH=str(BIN.parent / "lib/gstreamer-1.0"),
                          GST_REGISTRY=str(BIN.parent / "benchmark-registry.bin"))
        rig = Rig(Path(scratch), peer, arguments.rounds, arguments.profile,
                  arguments.checkout.absolute())
        print_row("Measure", "tpuinfer", "Peer", "Goal")
        print_row(*["---"] * 4)
        for name in names:
            try:
                for row in BY_NAME[name](rig):
                    print_row(row.measure, row.ours, row.peer,
                              row.goal + ("" if row.met else ": **not met**"))
            except Failure as failure:
                print(f"benchmark: {name}: {failure}", file=sys.stderr)
                failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
