"""Stand-ins for flight controllers, which share no code with the product.

Each hovers 50 m above HOME, level and facing east.
"""
import collections
import contextlib
import functools
import math
import operator
import os
import select
import struct
import threading
import time
import tty
from collections.abc import Iterator, Sequence

HOME = (-33.5, -70.25)
HEARTBEAT, ATTITUDE, POSITION, CHANNELS, COMMAND_LONG, COMMAND_ACK = 0, 30, 33, 65, 76, 77
TERRAIN_REPORT, HOME_POSITION, STATUS_TEXT, IMAGE_CAPTURED = 136, 242, 253, 263
LAYOUTS = {HEARTBEAT: 50, 1: 124, 2: 137, 24: 24, ATTITUDE: 39, POSITION: 104, CHANNELS: 118,
           COMMAND_LONG: 152, TERRAIN_REPORT: 1, HOME_POSITION: 104}
NOT_SENT = {TERRAIN_REPORT, HOME_POSITION}
DEGREES = [round(degrees * 1e7) for degrees in HOME]


@contextlib.contextmanager
def pseudo_terminal() -> Iterator[tuple[int, str]]:
    """Gives the flight controller's descriptor, and the path of the other end."""
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    try:
        yield ours, os.ttyname(theirs)
    finally:
        os.close(ours)
        os.close(theirs)


def packet(message, fields, sender=(1, 1)):
    body = struct.pack("<BxxxBBHx", len(fields), *sender, message) + fields
    crc = 0xffff
    for byte in body + bytes([LAYOUTS[message]]):
        byte ^= crc & 0xff
        byte = (byte ^ byte << 4) & 0xff
        crc = crc >> 8 ^ byte << 8 ^ byte << 3 ^ byte >> 4
    return b"\xfd" + body + struct.pack("<H", crc)


def report(message: int, seconds: float, pulses: Sequence[int] = (0,) * 18,
           height_mm: int = 50000) -> bytes:
    boot = 60000 + round(seconds * 1000)
    return packet(message, {
        HEARTBEAT: struct.pack("<4x5B", 2, 3, 129, 4, 3),
        1: struct.pack("<14xH", 16800),
        2: struct.pack("<QI", (1750000000000 + boot) * 1000, boot),
        24: struct.pack("<20xH6xBB", 80, 3, 14),
        ATTITUDE: struct.pack("<I3f", boot, 0, 0, math.pi / 2),
        POSITION: struct.pack("<I4i", boot, *DEGREES, 650000, height_mm),
        CHANNELS: struct.pack("<I18HB", boot, *pulses, 16)}[message])


def log_of(seconds):
    return b"".join(struct.pack(">Q", 1750000000000000 + tick * 100000) + report(message, tick / 10)
                    for tick in range(seconds * 10) for message in (ATTITUDE, POSITION))


class FlightController(threading.Thread):
    def __init__(self, descriptor):
        super().__init__()
        self.descriptor, self.pulses, self.running = descriptor, [0] * 18, True

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.running = False
        self.join()

    def switch(self, channel, high):
        self.pulses[channel - 1] = 2000 if high else 1000

    def send(self, data):
        if select.select([], [self.descriptor], [], 0)[1]:
            os.write(self.descriptor, data)

    def run(self):
        pending = b""
        with contextlib.suppress(ConnectionRefusedError):
            while self.running:
                if select.select([self.descriptor], [], [], 0.01)[0]:
                    pending += os.read(self.descriptor, 4096)
                while used := self.take(pending):
                    pending = pending[used:]
                self.tick()

    def tick(self):
        pass


class Autopilot(FlightController):
    """Like ArduPilot, it sends only a heartbeat until it is asked."""

    def __init__(self, descriptor):
        super().__init__(descriptor)
        self.heard = collections.defaultdict(list)  # the fields of each message
        self.intervals, self.due = {HEARTBEAT: 1}, collections.defaultdict(float)
        self.boot = time.monotonic()

    def command(self, number, *parameters):
        values = (*parameters, *[0] * 7)[:7]
        self.send(packet(COMMAND_LONG, struct.pack("<7fHBBx", *values, number, 1, 100), (255, 190)))

    def take(self, data):
        if len(data) < 12 or len(data) < 12 + data[1]:
            return 0
        message, fields = data[7] | data[8] << 8, data[10:10 + data[1]].ljust(255, b"\0")
        self.heard[message].append(fields)
        if message == COMMAND_LONG and fields[28:32] == struct.pack("<HBB", 511, 1, 1):
            wanted, microseconds = struct.unpack_from("<2f", fields)
            self.intervals[int(wanted)] = microseconds / 1e6
        return 12 + data[1]

    def tick(self):
        now = time.monotonic() - self.boot
        for message, interval in self.intervals.items():
            if now >= self.due[message] and message in LAYOUTS.keys() - NOT_SENT:
                self.due[message] = max(self.due[message] + interval, now)
                self.send(report(message, now, self.pulses))


class Betaflight(FlightController):
    def __init__(self, descriptor):
        super().__init__(descriptor)
        self.texts = []  # that were put on the OSD

    def take(self, data):
        if data[:3] == b"$X<" and len(data) > 8 and len(data) > 8 + data[6]:
            assert data[4:6] == b"\x07\x30" and data[8] == 7, data
            self.texts.append(data[10:10 + data[9]].decode())
            return 9 + data[6]
        if data[:3] != b"$M<" or len(data) < 6:
            return 0
        fields = {1: bytes([0, 1, 47]), 2: b"BTFL", 101: struct.pack("<6xI6xBI", 1, 30, 0),
                  105: struct.pack("<18H", *self.pulses),
                  106: struct.pack("<BB2i4H", 2, 14, *DEGREES, 650, 0, 0, 130),
                  108: struct.pack("<3h", 0, 0, 90), 109: struct.pack("<ih", 5000, 0),
                  110: struct.pack("<B6xH", 168, 1680), 247: b""}[data[4]]
        body = bytes([len(fields), data[4]]) + fields
        self.send(b"$M>" + body + bytes([functools.reduce(operator.xor, body)]))
        return 6
