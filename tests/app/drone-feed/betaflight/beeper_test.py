"""drone-feed leaves a crashed Betaflight's port quiet, as any byte mutes its beeper for 5 s."""
import functools
import operator
import struct
import time
import unittest

from autopilot import Betaflight, pseudo_terminal
from feed_harness import FeedTest, wait_for

API_VERSION, STATUS = 1, 101


class MutingBetaflight(Betaflight):
    """Version 2026.6, which is armed until it has crashed, and then has no radio either."""

    def __init__(self, descriptor):
        super().__init__(descriptor)
        self.has_crashed, self.last_request = False, time.monotonic()

    def take(self, data):
        if data:
            self.last_request = time.monotonic()
        if data[:3] != b"$M<" or len(data) < 6 or data[4] not in (API_VERSION, STATUS):
            return super().take(data)
        status = struct.pack("<6xI6xBI", not self.has_crashed, 30, 4 * self.has_crashed)
        fields = status if data[4] == STATUS else bytes([0, 1, 48])
        body = bytes([len(fields), data[4]]) + fields
        self.send(b"$M>" + body + bytes([functools.reduce(operator.xor, body)]))
        return 6


class Beeper(FeedTest):
    def test_it_is_freed_and_the_quiet_is_no_fault(self):
        wire, port = self.enterContext(pseudo_terminal())
        betaflight = self.enterContext(MutingBetaflight(wire))
        feed = self.start("--source", self.clip(rate=5), "--config",
                          self.config(f'[msp]\nserial = "{port}"\n'), rtsp="off")
        wait_for(lambda: betaflight.texts, "the OSD to be written")
        betaflight.has_crashed = True
        wait_for(lambda: time.monotonic() - betaflight.last_request > 5, "the beeper to sound")
        last_request = betaflight.last_request
        self.assertEqual(feed.stop(), 0)
        self.assertEqual(betaflight.last_request, last_request)
        self.assertIn("lets its beeper sound", feed.log)
        self.assertNotIn("is silent", feed.log)


if __name__ == "__main__":
    unittest.main()
