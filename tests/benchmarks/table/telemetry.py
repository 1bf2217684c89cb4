"""The section that counts what a flight controller's link adds to a frame."""
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext

from autopilot import Autopilot, Betaflight, pseudo_terminal
from counted import Profile, less, row
from emulator import ARMV6, Emulator
from harness import TINY_MODELS
from rig import Rig, Row

FPS, SHORT, LONG = 30, 4, 14  # the last two are seconds
CONFIGURATION = f"""version = 1
[display]
enabled = true
sink = "fakesink"
[overlay]
status_line = false
[inference]
model = "{TINY_MODELS / "detector.tflite"}"
inference_interval = 1000000
"""
# With a switch, the radio's channels are asked for too, and looked up for each frame.
LINK = """[{protocol}]
serial = "{port}"
[view]
hfov_degrees = 62
pitch_degrees = -60
[switches]
record = 6
"""
Controller = Callable[[int], AbstractContextManager[object]]


def telemetry(rig: Rig) -> Iterator[Row]:
    """ARMv6 instructions that live telemetry adds to a frame, under QEMU."""
    emulator = Emulator(rig.scratch)
    clip, file = rig.scratch / "tiny.y4m", rig.scratch / "link.toml"
    frame = b"FRAME\n" + bytes(64 * 48 * 3 // 2)
    clip.write_bytes(f"YUV4MPEG2 W64 H48 F{FPS}:1 Ip A1:1 C420\n".encode() + frame * FPS * 2 * LONG)

    def count(protocol: str, controller: Controller, seconds: int) -> Profile:
        with pseudo_terminal() as (wire, port), controller(wire):
            link = protocol and LINK.format(protocol=protocol, port=port)
            file.write_text(CONFIGURATION + link)
            return emulator.count(ARMV6 / "bin/drone-feed", "--config", file, "--source", clip,
                                  "--duration", seconds)

    def per_frame(protocol: str, controller: Controller) -> Profile:
        extra = less(count(protocol, controller, LONG), count(protocol, controller, SHORT))
        return Profile({place: n // ((LONG - SHORT) * FPS) for place, n in extra.items()})

    alone = per_frame("", nullcontext)
    yield row(rig, "MAVLink telemetry", less(per_frame("mavlink", Autopilot), alone), 0.2)
    yield row(rig, "MSP telemetry", less(per_frame("msp", Betaflight), alone), 0.2)
