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
        fps = 10 if sanitized else 100
        report = soak.run(frames=10 * fps, faults=6, viewers=12 if sanitized else 40, fps=fps)
        self.assertEqual(soak.shortfalls(report, judge_memory=not sanitized), [], report)


if __name__ == "__main__":
    unittest.main()
