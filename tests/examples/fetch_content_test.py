"""The driver inside someone else's project, from a git URL, as docs/library.md shows it."""
import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

from harness import ROOT, TINY_MODELS, output_of

PROGRAM = """
#include <iostream>
#include <tpuinfer/session.h>

int main(int, char** arguments) {
  tpu::Session session(tpu::Model::load(arguments[1]), {.backend = tpu::Backend::kSim});
  tpu::Bytes green(session.model().graph().input(0).bytes());
  for (size_t at = 1; at < green.size(); at += 3) green[at] = 255;
  tpu::Slot done = session.run(green);
  for (const int score : done.output(0)) std::cout << score << ' ';
}
"""


def repository_of_these_sources(folder):
    """HEAD would miss what is not committed yet, and a tarball has none."""
    shutil.copytree(ROOT, folder, symlinks=True, ignore=lambda parent, names: [
        name for name in names if Path(parent) == ROOT and name in ("build", ".git")])
    for step in (["init", "-q", "-b", "main"], ["add", "."], ["commit", "-qm", "Sources"]):
        output_of("git", "-c", "user.name=test", "-c", "user.email=test@localhost", *step,
                  cwd=folder, env=dict(os.environ, GIT_CONFIG_GLOBAL=os.devnull))
    return folder.as_uri()


class FetchContent(unittest.TestCase):
    def test_the_driver_builds_alone_and_runs(self):
        work = Path(self.enterContext(tempfile.TemporaryDirectory()))
        url = repository_of_these_sources(work / "upstream")
        shown = re.search(r"```cmake\n(include\(FetchContent.*?)```",
                          (ROOT / "docs/library.md").read_text(), re.DOTALL)[1]
        (work / "app.cpp").write_text(PROGRAM)
        (work / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.22)\nproject(app CXX)\nadd_executable(app app.cpp)\n"
            + shown.replace("URL_OF_TPUINFER", url))
        # Without pkg-config, libusb and GStreamer cannot be found.
        output_of("cmake", "-G", "Ninja", "-S", work, "-B", work / "build",
                  "-DCMAKE_DISABLE_FIND_PACKAGE_PkgConfig=ON", "--no-warn-unused-cli")
        output_of("cmake", "--build", work / "build")

        printed = output_of(work / "build/app", TINY_MODELS / "classifier.tflite")
        red, green, blue = map(int, printed.split()[:3])
        self.assertGreater(green, max(red, blue))
        self.assertNotRegex(output_of("readelf", "-d", work / "build/app"), "usb|gst|opencv")
        self.assertNotIn("OPENCV", (work / "build/CMakeCache.txt").read_text())


if __name__ == "__main__":
    unittest.main()
