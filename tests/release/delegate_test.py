"""The released options of libedgetpu.so.1."""
import sys
import unittest

from harness import ROOT, needs_corpus

sys.path.append(str(ROOT / "tests/plugins/delegate"))
from hosts import Plugin  # noqa: E402
from rig import LibraryCase  # noqa: E402

OPTIONS = {"device": ["", "usb", "usb:0", ":0", "usb:1-1"], "Usb.AlwaysDfu": ["False"],
           "Usb.MaxBulkInQueueLength": ["8"]}
# What each value of Performance writes to the register that sets the clock.
CLOCKS = {"Low": "f085025c", "Medium": "6085025c", "High": "5085025c", "Max": "85025c"}


def open_and_close(library, options):
    Plugin(library, options).close()


@needs_corpus
class Delegate(LibraryCase):
    def clock_writes(self, options):
        self.on_coral(["testconv1"], open_and_close, options)
        self.assertEqual(self.printed, "")
        return [line.split()[2] for line in self.logged("write 1a318")]

    def test_options_leave_the_clock_high(self):
        for option, values in OPTIONS.items():
            for value in values:
                self.assertIn(CLOCKS["High"], self.clock_writes({option: value}), option)

    def test_the_option_and_the_variable_set_the_clock(self):
        for name, write in CLOCKS.items():
            self.environment["TPUINFER_PERFORMANCE"] = name
            self.assertIn(write, self.clock_writes({}))
            self.environment["TPUINFER_PERFORMANCE"] = "Low"
            self.assertIn(write, self.clock_writes({"Performance": name}))


if __name__ == "__main__":
    unittest.main()
