"""tpuctl track."""
import json
import unittest

from tpuctl_case import TpuctlCase


class TrackTest(TpuctlCase):
    def detections(self, frames, score=0.9):
        rows = (f"{n},-1,{100 + 2 * n},50,40,90,{score},-1,-1,-1\n" for n in frames)
        (self.folder / "det.txt").write_text("".join(rows))

    def identities(self, *flags):
        rows = self.tpuctl("track", "det.txt", *flags)[0].splitlines()
        return {int(row.split(",")[0]): int(row.split(",")[1]) for row in rows}

    def test_prints_a_row_for_each_matched_track(self):
        self.detections([1, 2, 3, 5])
        output, errors = self.tpuctl("track", "det.txt")
        self.assertEqual(output.splitlines()[0], "1,1,102.00,50.00,40.00,90.00,0.90,-1,-1,-1")
        self.assertEqual(errors, "")
        self.assertEqual(self.identities(), {1: 1, 2: 1, 3: 1, 5: 1})
        first = json.loads(self.tpuctl("track", "det.txt", "--json")[0].splitlines()[0])
        self.assertEqual((first["frame"], first["track"], first["left"]), (1, 1, 102))

    def test_the_frame_rate_decides_how_long_a_gap_is(self):
        self.detections([*range(1, 10), 30, 31])
        self.assertEqual(self.identities()[31], 1)
        self.assertEqual(self.identities("--fps", 5)[31], 2)

    def test_low_scores_need_a_lower_threshold(self):
        self.detections([1, 2], score=0.3)
        output, errors = self.tpuctl("track", "det.txt")
        self.assertEqual(output, "")
        self.assertIn("--threshold", errors)
        self.assertEqual(self.identities("--threshold", 0.25), {1: 1, 2: 1})

    def test_bad_input_is_named_and_prints_no_row(self):
        (self.folder / "det.txt").write_text("1,-1,1,2,3,4,1\n2,-1,1,2,wide,4,1\n")
        output, errors = self.tpuctl("track", "det.txt", status=1)
        self.assertEqual(output, "")
        self.assert_words(errors, "det.txt, line 2", "width 'wide'")
        self.assert_fails(["track", "missing.txt"], "missing.txt")
        self.assert_fails(["track", "det.txt", "--fps", "0"], "--fps", status=2)


if __name__ == "__main__":
    unittest.main()
