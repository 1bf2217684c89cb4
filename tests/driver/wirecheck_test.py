"""The driver against recordings of Google's runtime, on the stand-in for libusb."""
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from harness import BIN, CORPUS, WIRECHECK, needs_corpus, stand_in


@needs_corpus
class Wire(unittest.TestCase):
    def test_every_case_matches_googles_runtime(self):
        command = [sys.executable, WIRECHECK / "check.py", BIN / "tpuctl"]
        self.assertEqual(subprocess.run(command, check=False).returncode, 0)

    def run_testconv(self, *flags, **settings):
        """Returns the stand-in's log, once the run has given the right output."""
        case = WIRECHECK / "cases/testconv1"
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "firmware").write_bytes(bytes(1000))
            subprocess.run(
                [BIN / "tpuctl", "run", CORPUS / "models/testconv1-edgetpu.tflite", "--tensor",
                 case / "input0.bin", "--dump", folder, "--firmware", folder / "firmware", *flags],
                env=stand_in("testconv1", log=folder / "log", **settings),
                check=True, capture_output=True, timeout=60)
            self.assertEqual((folder / "tpu0.bin").read_bytes(),
                             (case / "noise/tpu0.bin").read_bytes())
            log = (folder / "log").read_text()
        self.assertNotIn("VIOLATION", log)
        return log

    def test_the_two_clocks_that_were_not_recorded(self):
        self.assertIn("write 1a318 f085025c", self.run_testconv("--clock", "low"))
        self.assertIn("write 1a318 6085025c", self.run_testconv("--clock", "medium"))

    def test_large_chunks_on_usb_2_take_fewer_transfers(self):
        usual, large = (self.run_testconv("--count", "2", *flags)
                        for flags in ([], ["--large-chunks"]))
        self.assertIn("write 4c058 80", large)
        transfers = [int(log.split("transfers ")[-1].split()[0]) for log in (usual, large)]
        self.assertLess(transfers[1], transfers[0] / 4)

    def test_a_fault_costs_no_inference(self):
        for fault in ("unplug", "hang"):
            with self.subTest(fault):
                log = self.run_testconv("--count", "5", fault=f"{fault}@3")
                self.assertIn(f"fault {fault}", log)
                self.assertEqual(log.count("inference "), 5)


if __name__ == "__main__":
    unittest.main()
