"""The programs share no std::shared_ptr with a library, as their Pi OS package requires."""
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import BIN, ROOT, output_of

SHARERS = {
    "directory_iterator": '#include <filesystem>\n'
                          'void list() { std::filesystem::directory_iterator("/"); }',
    "YAML::Load": 'namespace YAML { void Load(); }\nvoid read() { YAML::Load(); }',
    "cv::createCLAHE": 'namespace cv { void createCLAHE(); }\nvoid even() { cv::createCLAHE(); }',
}


def check(*files):
    script = 'set -e; source "$0"; require_private_counters "$@"'
    return subprocess.run(["bash", "-c", script, ROOT / "scripts/targets.sh", *files],
                          capture_output=True, text=True)


class LockPolicy(unittest.TestCase):
    def test_nothing_that_is_packaged_shares_a_counter(self):
        done = check(BIN / "tpuctl", BIN / "drone-feed", BIN / "../lib/libedgetpu.so.1",
                     BIN / "../lib/gstreamer-1.0/libgsttpuinfer.so")
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_a_library_that_shares_one_is_refused_by_name(self):
        for name, source in SHARERS.items():
            with self.subTest(name), tempfile.TemporaryDirectory() as folder:
                library = Path(folder, "sharer.so")
                output_of("g++", "-shared", "-fPIC", "-xc++", "-", "-o", library, input=source)
                done = check(library)
                self.assertEqual(done.returncode, 1)
                self.assertIn(name, done.stderr)


if __name__ == "__main__":
    unittest.main()
