"""The short form of tests/rigs/feed/soak.py."""
import os
import sys
import unittest

from harness import ROOT

sys.path.append(str(ROOT / "tests/rigs/feed"))
import soak  # noqa: E402


class Soak(unittest.TestCase):
    def test_faults_and_viewers_cost_no_frame_and_leak_nothing(self):
        sanitized = bool(os.environ.get("TPUINFER_SANITIZE"))
        report = soak.run(frames=1000, faults=6, viewers=40, fps=100)
        self.assertEqual(soak.shortfalls(report, judge_memory=not sanitized), [], report)


if __name__ == "__main__":
    unittest.main()
