"""Renders a flight down a real mountainside, past cones, and writes its log.

GDAL gives the heights and the map projection, and the picture is painted from the ground to the
camera, far to near. So nothing here works as the product does.
"""
import math
import struct
import subprocess
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from autopilot import ATTITUDE, HEARTBEAT, HOME_POSITION, POSITION, TERRAIN_REPORT, packet, report
from harness import CORPUS, output_of

Array = NDArray[np.float64]

TILE = CORPUS / "telemetry/N44W072.hgt"
SUMMIT = 44.2706, -71.3033  # of Mount Washington
MAP = "+proj=tmerc +lat_0={} +lon_0={} +datum=WGS84".format(*SUMMIT)
REACH, CELL = 800, 2  # metres: of the map around the summit, and of its pixels
WIDTH, HEIGHT, FOCAL, FPS, TILT = 480, 360, 400, 10, 50
VIEW = f"hfov_degrees = {2 * math.degrees(math.atan(WIDTH / 2 / FOCAL))}\npitch_degrees = {-TILT}\n"
START = 1_750_000_000  # in seconds since 1970
SPEED, CLEARANCE = 10, 30
GPS_ERROR = -28  # of an altitude that counts from the ellipsoid there


def turn(axis: int, radians: float) -> Array:
    return cv2.Rodrigues(np.eye(3)[axis] * radians)[0]


def degrees_of(points: list[Array]) -> list[tuple[float, float]]:
    lines = output_of("gdaltransform", "-s_srs", MAP, "-t_srs", "EPSG:4326", "-output_xy",
                      input="".join(f"{point[1]} {point[0]}\n" for point in points))
    return [(float(lat), float(lon)) for lon, lat in map(str.split, lines.splitlines())]


class HillFlight:
    """Points are in metres to the north, to the east and down from the sea."""

    def __init__(self, folder: Path, seconds: int):
        self.seconds, self.video = seconds, folder / "flight.mp4"
        edge = str(REACH + CELL / 2)
        output_of("gdalwarp", "-q", "-t_srs", MAP, "-te", "-" + edge, "-" + edge, edge, edge, "-tr",
                  str(CELL), str(CELL), "-et", "0", "-r", "bilinear", "-ot", "Float32", "-of",
                  "ENVI", TILE, folder / "map.raw")
        self.heights = np.fromfile(folder / "map.raw", np.float32).reshape(
            2 * REACH // CELL + 1, -1)
        self.cones = [self.ground(self.position(2.5 + 1.2 * i) + (10 * (i % 3 - 1), 0, 0))
                      for i in range(int((seconds - 1) / 1.2))]
        self.truth = [{"lat": lat, "lon": lon} for lat, lon in degrees_of(self.cones)]
        self.render()

    def ground(self, point: Array) -> Array:
        spot = (REACH + point[1]) / CELL, (REACH - point[0]) / CELL
        return np.array([*point[:2], -cv2.getRectSubPix(self.heights, (1, 1), spot)[0, 0]])

    def position(self, time: float) -> Array:
        flown = np.array([-100 + 4 * math.sin(time / 2), 300 + SPEED * time])
        return self.ground(flown) - (0, 0, CLEARANCE)

    def attitude(self, time: float) -> tuple[float, float, float]:
        return 0.08 * math.sin(time), -0.05, math.pi / 2 - 0.15 * math.cos(time / 2)

    def render(self) -> None:
        corners = np.array([[self.ground(np.array([north, east])) for east in range(280, 700, 6)]
                            for north in range(-220, 20, 6)])
        faces = np.stack([corners[:-1, :-1], corners[:-1, 1:], corners[1:, 1:], corners[1:, :-1]],
                         2).reshape(-1, 4, 3)
        greens = np.random.default_rng(1).integers(-9, 9, (len(faces), 1)) + (80, 125, 50)
        with subprocess.Popen(
                ["ffmpeg", "-v", "error", "-f", "rawvideo", "-pix_fmt", "rgb24", "-s",
                 f"{WIDTH}x{HEIGHT}", "-r", str(FPS), "-i", "-", "-preset", "ultrafast", "-pix_fmt",
                 "yuv420p", self.video], stdin=subprocess.PIPE) as encoder:
            assert encoder.stdin
            for frame in range(self.seconds * FPS):
                encoder.stdin.write(self.picture(frame / FPS, faces, greens))

    def picture(self, time: float, faces: Array, greens: Array) -> bytes:
        roll, pitch, yaw = self.attitude(time)
        camera = turn(2, yaw) @ turn(1, pitch) @ turn(0, roll) @ turn(1, math.radians(-TILT))
        seen = (faces - self.position(time)) @ camera
        shapes = [(seen[i, :, 0].mean(), seen[i], greens[i])
                  for i in np.flatnonzero(seen[:, :, 0].min(1) > 5)]
        for cone in (np.array(self.cones) - self.position(time)) @ camera:
            for low, high, colour in ((0, 1, (235, 95, 20)), (0.45, 0.68, (225, 225, 225))):
                outline = [cone + (0, side * (1 - 0.88 * share), 1.6 - 3.2 * share)
                           for side, share in ((-1, low), (-1, high), (1, high), (1, low))]
                if cone[0] > 5:  # a cone stands out from the faces around it
                    shapes.append((cone[0] - 8 - low, np.array(outline), np.array(colour)))
        image = np.full((HEIGHT, WIDTH, 3), (150, 190, 235), np.uint8)
        for _, points, paint in sorted(shapes, key=lambda shape: -shape[0]):
            pixels = points[:, 1:] / points[:, :1] * FOCAL + (WIDTH / 2 - 0.5, HEIGHT / 2 - 0.5)
            cv2.fillConvexPoly(image, np.int32(pixels * 16), paint.tolist(), cv2.LINE_8, 4)
        return image.tobytes()

    def log(self, has_terrain: bool = False, take_off: tuple[int, int] = (0, 0)) -> bytes:
        """As an ArduPilot that took off before the log began would send it."""
        times = [tick / 10 for tick in range(self.seconds * 10 + 1)]
        home = self.ground(np.array(take_off))
        home_report = packet(HOME_POSITION, struct.pack(
            "<3i", *(round(degrees * 1e7) for degrees in degrees_of([home])[0]),
            round((GPS_ERROR - home[2]) * 1000)))
        entries = []
        for time, place in zip(times, degrees_of([self.position(time) for time in times])):
            boot, altitude = 60000 + round(time * 1000), -self.position(time)[2]
            where = [round(degrees * 1e7) for degrees in place]
            velocity = (self.position(time + 0.1) - self.position(time - 0.1)) * 500
            packets = [
                packet(ATTITUDE, struct.pack("<I3f", boot, *self.attitude(time))),
                packet(POSITION, struct.pack(
                    "<I4i3h", boot, *where, round((altitude + GPS_ERROR) * 1000),
                    round((altitude + home[2]) * 1000), *map(round, velocity)))]
            if time % 1 == 0:
                terrain = altitude - CLEARANCE, CLEARANCE, 100 * has_terrain
                packets += [report(HEARTBEAT, time), home_report,
                            packet(TERRAIN_REPORT, struct.pack("<2i2fH", *where, *terrain))]
            entries += [struct.pack(">Q", round((START + time) * 1e6)) + one for one in packets]
        return b"".join(entries)
