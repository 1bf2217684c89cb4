"""A long log is read a little at a time."""
import json
import resource
import struct
import unittest

from autopilot import ATTITUDE, DEGREES, HOME, POSITION, log_of, packet, report
from feed_harness import TINY, FeedTest, run_feed
from sightings_harness import read_sightings


class LongLog(FeedTest):
    def replay(self, pieces, clip, offset=0):
        with open(self.folder / "flight.tlog", "wb") as file:
            file.writelines(pieces)
        config = self.config("[view]\nhfov_degrees = 60\npitch_degrees = -90\n"
                             f"[telemetry]\noffset_seconds = {offset}\n")
        run_feed(*TINY, "--source", clip, "--once", "--telemetry", file.name, "--config", config,
                 "--sightings", self.folder / "out").check_returncode()
        return max(self.folder.glob("out/[0-9]*"))

    def test_its_size_costs_no_memory(self):
        minute, clip, peaks = log_of(seconds=60), self.clip(), []
        for minutes in (1, 1000):
            run = self.replay([minute] * minutes, clip, offset=(minutes - 1) * 59.9 + 10)
            self.assertEqual([round(seen["lat"], 2) for seen in read_sightings(run)], [HOME[0]] * 2)
            peaks.append(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
        self.assertLess(peaks[1] - peaks[0], len(minute) * 1000 / 10)

    def test_it_is_read_on_as_a_long_video_goes(self):
        def entries(second):  # it flies north at 1 m/s
            fields = struct.pack("<I4ih", 60000 + second * 1000, DEGREES[0] + second * 90,
                                 DEGREES[1], 650000, 50000, 100)
            stamp = struct.pack(">Q", (1750000000 + second) * 1000000)
            return stamp + report(ATTITUDE, second) + stamp + packet(POSITION, fields)

        run = self.replay(map(entries, range(1300)), self.clip(rate=0.05, seconds=1200))
        features = json.loads((run / "sightings.geojson").read_text())["features"]
        [path] = [feature["geometry"]["coordinates"] for feature in features
                  if (feature["geometry"] or {}).get("type") == "LineString"]
        self.assertEqual([round((point[1] - HOME[0]) / 90e-7) for point in path],
                         list(range(0, 1200, 20)))


if __name__ == "__main__":
    unittest.main()
