"""A flight down a real mountain, far below its take-off point, through the whole program."""
import json
import shutil
import statistics
import tempfile
import unittest
from datetime import datetime
from pathlib import Path

import numpy as np

from feed_harness import Feed, FeedTest, run_feed
from harness import needs_corpus
from hill_flight import FOCAL, HEIGHT, START, TILE, TILT, VIEW, WIDTH, HillFlight
from sightings_harness import metres_between, read_sightings

CONES = "--model", "builtin", "--backend", "cpu", "--classes", "cone"


def nearest(place, others):
    return min((other for other in others if "lat" in other),
               key=lambda other: metres_between(place, other))


def miss(place, others):
    return metres_between(place, nearest(place, others))


@needs_corpus
class Hills(FeedTest):
    @classmethod
    def setUpClass(cls):
        cls.flight = HillFlight(Path(cls.enterClassContext(tempfile.TemporaryDirectory())), 14)

    def setUp(self):
        super().setUp()
        self.tiles, self.log = self.folder / "tiles", self.folder / "flight.tlog"
        self.tiles.mkdir()
        shutil.copyfile(TILE, self.tiles / TILE.name)
        self.log.write_bytes(self.flight.log())

    def once(self, *flags):
        out = Path(tempfile.mkdtemp(dir=self.folder))
        self.done = run_feed(*CONES, "--once", "--sightings", out, *flags)
        self.assertEqual(self.done.returncode, 0, self.done.stderr)
        return read_sightings(out / "0001")

    def search(self, terrain='terrain = "tiles"\n'):
        return self.once("--source", self.flight.video, "--telemetry", self.log, "--config",
                         self.config(f"[view]\n{VIEW}{terrain}"))

    def test_nine_positions_in_ten_are_within_3_m(self):
        seen, cones = self.search(), self.flight.truth
        self.assertEqual(self.done.stderr, "")
        self.assertGreaterEqual(sum(miss(cone, seen) < 3 for cone in cones), 0.9 * len(cones))
        self.assertGreaterEqual(sum("lat" in one and miss(one, cones) < 3 for one in seen),
                                0.9 * len(seen))

    def test_a_void_or_a_missing_tile_gives_a_wider_radius_and_a_message(self):
        def radius(seen):
            return statistics.median(one["radius_m"] for one in seen if "lat" in one)

        usual = radius(self.search())
        heights = np.fromfile(TILE, ">i2").reshape(1201, 1201)
        heights[874:880, 840:845] = -32768
        heights.tofile(self.tiles / TILE.name)
        seen = self.search()
        self.assertRegex(self.done.stderr, "has a void.*N44W072.*less sure")
        self.assertGreater(radius(seen), 1.2 * usual)
        for cone in self.flight.truth:
            self.assertLess(miss(cone, seen), nearest(cone, seen)["radius_m"])

        (self.tiles / TILE.name).rename(self.tiles / "N45W072.hgt")
        self.log.write_bytes(self.flight.log(take_off=(-100, 750)))
        self.assertGreater(radius(self.search()), 1.2 * usual)
        self.assertRegex(self.done.stderr, "less sure.* has no N44W072.hgt")

    def test_the_autopilots_own_terrain_serves_without_tiles(self):
        self.assertEqual({one["no_position"] for one in self.search("")},
                         {"the aircraft is not above its take-off point"})
        self.log.write_bytes(self.flight.log(has_terrain=True))
        seen = self.search("")
        self.assertLess(len(seen), 1.3 * len(self.flight.truth))
        for cone in self.flight.truth:
            self.assertLess(miss(cone, seen), nearest(cone, seen)["radius_m"])

    def test_its_recording_alone_gives_the_live_positions(self):
        (self.folder / "lens.json").write_text(json.dumps({
            "image_width": WIDTH, "image_height": HEIGHT, "D": [0] * 5,
            "K": [FOCAL, 0, WIDTH / 2 - 0.5, 0, FOCAL, HEIGHT / 2 - 0.5, 0, 0, 1]}))
        clips = self.folder / "clips"
        config = self.config(
            f'[view]\ncalibration = "lens.json"\npitch_degrees = {-TILT}\nterrain = "tiles"\n'
            "[record]\noverlay = false\nsegment_seconds = 3\n[source]\nqueue_frames = 100\n")
        with Feed(*CONES, "--source", self.flight.video, "--telemetry", self.log, "--config",
                  config, "--record", clips, "--sightings", self.folder / "live", "--duration", "9",
                  rtsp="off") as feed:
            self.assertEqual(feed.wait(), 0)
        shutil.rmtree(self.tiles)
        (self.folder / "lens.json").unlink()
        live = [one for one in read_sightings(self.folder / "live/0001") if "lat" in one]
        again = self.once("--source", clips)
        self.assertEqual(self.done.stderr, "")
        self.assertGreaterEqual(len(live), 4)
        for one in live:
            self.assertLess(miss(one, again), 1)
        for one in again:
            since = datetime.fromisoformat(one["time"]).timestamp() - START
            self.assertTrue(-1 < since < self.flight.seconds + 1, one)

        # Without its first segment, and with a second lost from the middle of the next.
        for file in clips.glob("feed-000001-*"):
            file.unlink()
        video = min(clips.glob("*.ts"))
        packets = np.fromfile(video, np.uint8).reshape(-1, 188)
        picture = np.cumsum((packets[:, 1] == 0x40) & (packets[:, 2] == 0x41))
        packets[(picture <= 10) | (picture > 20)].tofile(video)
        rest = self.once("--source", video)
        self.assertGreaterEqual(len(rest), 2)
        for one in rest:
            self.assertLess(miss(one, self.flight.truth), 3)


if __name__ == "__main__":
    unittest.main()
