"""What training asks of tpuctl: the catalogue's files, a graft, and the 8-bit file's results."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any, NamedTuple, Sequence

from . import TrainingError

BUILT = Path(__file__).resolve().parents[2] / "build/release/bin"


class Installed(NamedTuple):
    plain: Path
    compiled: Path
    labels: str


def call(*arguments: str | Path, check: bool = True) -> str:
    folders = [os.environ.get("TPUINFER_BIN", str(BUILT)), os.environ.get("PATH", "")]
    if not (program := shutil.which("tpuctl", path=os.pathsep.join(folders))):
        raise TrainingError("tpuctl is neither built nor installed; see docs/install.md")
    done = subprocess.run([program, *arguments], capture_output=True, text=True, errors="replace")
    if done.returncode and (check or not done.stdout):
        raise TrainingError(done.stderr.strip() or f"tpuctl {arguments[0]} failed")
    return done.stdout


def installed(name: str) -> Installed:
    # The status is also 1 without the firmware, which training does not need.
    report = json.loads(call("fetch", name, "--offline", "--json", check=False))
    files = [Path(report["folder"], file["file"]) for file in report["files"]
             if file["entry"] == name]
    if not all(file.exists() for file in files):
        raise TrainingError(f"{name} is not installed; run `tpuctl fetch {name}` first")
    compiled = [file for file in files if file.name.endswith("_edgetpu.tflite")]
    if not compiled:
        raise TrainingError(f"{name} is not a model")
    plain = compiled[0].with_name(compiled[0].name.replace("_edgetpu.tflite", ".tflite"))
    return Installed(plain, compiled[0],
                     "".join(file.read_text() for file in files if file.suffix == ".txt"))


def graft(plain: Path, template: Path, output: Path) -> None:
    call("graft", plain.absolute(), "--template", template, "--output", output.absolute())


def detect(model: Path, pictures: Sequence[Path], threshold: float) -> list[dict[str, Any]]:
    lines = call("run", model.absolute(), *pictures, "--backend", "cpu", "--tiles", "auto",
                 "--threshold", str(threshold), "--json")
    return [json.loads(line) for line in lines.split("\n") if line]
