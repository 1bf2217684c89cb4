"""What every section of the table needs: the programs, a scratch folder and the peer."""
import os
import shlex
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from harness import BIN, CORPUS, WIRECHECK, stand_in

SSD = "mobilenet_ssd_v2_coco_quant_postprocess"
PHOTO = CORPUS / "images/kite_and_cold.jpg"
STREET = CORPUS / "aerial/oblique/0000295_02900_d_0000034.jpg"
TEST_BIN = BIN.parent / "test-bin"
LONGEST_RUN_S = 900


class Failure(Exception):
    """A measurement could not be made."""


@dataclass(frozen=True)
class Row:
    measure: str
    ours: str
    peer: str = ""
    goal: str = ""
    met: bool = True


def compiled(model: str) -> Path:
    return CORPUS / "models" / f"{model}_edgetpu.tflite"


def on_stand_in(case: str, **settings: object) -> dict[str, str]:
    """A Coral on USB 2.0 that answers with a photograph's result, and checks no bytes."""
    return stand_in(case, reply="photo", speed="high", verify=0, **settings)


def keep_to_one_core() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def run(*words: object, environment: Mapping[str, str] | None = None) -> str:
    """Runs a program on one core and returns its standard output."""
    command = [str(word) for word in words]
    try:
        done = subprocess.run(command, env=environment, capture_output=True, text=True,
                              errors="replace", timeout=LONGEST_RUN_S, check=False,
                              preexec_fn=keep_to_one_core)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(str(error)) from error
    if done.returncode:
        raise Failure(f"{shlex.join(command)} ended with status {done.returncode}:\n"
                      f"{done.stderr[-2000:]}")
    return done.stdout


def named_figures(line: str) -> dict[str, float]:
    """Reads "wall_us 12 cpu_us 3"."""
    words = line.split()
    return {name: float(value) for name, value in zip(words[::2], words[1::2])}


@dataclass(frozen=True)
class Peer:
    """Google's runtime, and a Python that has the TensorFlow it was built for."""
    library: Path
    python: Path

    def measure(self, case: Path, count: int, environment: Mapping[str, str]) -> dict[str, float]:
        output = run(self.python, WIRECHECK / "peer.py", self.library, case, count,
                     environment=environment)
        return named_figures(output.splitlines()[-1])


@dataclass(frozen=True)
class Rig:
    scratch: Path
    peer: Peer | None
    rounds: int
    profile: bool
    checkout: Path  # whose drone-feed and profile the Zero flies

    def photo(self, pixels: str, width: int, height: int, picture: Path = PHOTO) -> Path:
        """As one raw frame. The default is the picture that the stand-in's answers belong to."""
        path = self.scratch / f"{picture.stem}-{width}x{height}.{pixels}"
        if not path.exists():
            run("gst-launch-1.0", "filesrc", f"location={picture}", "!", "jpegdec", "!",
                "videoconvert", "!", "videoscale", "add-borders=false", "!",
                f"video/x-raw,format={pixels},width={width},height={height},colorimetry=bt601",
                "!", "filesink", f"location={path}")
        return path


def raw_frames(path: Path, pixels: str, width: int, height: int, fps: int = 30) -> list[str]:
    """The start of a pipeline that plays a file of 4:2:0 frames."""
    return ["filesrc", f"location={path}", f"blocksize={width * height * 3 // 2}", "!",
            "rawvideoparse", f"format={pixels.lower()}", f"width={width}", f"height={height}",
            f"framerate={fps}/1"]
