"""The released drone-feed: its keys, flags and profiles, as --check understands them."""
import json
import re
import unittest

from feed_harness import TINY, Feed, make_clip, probe, read_results, wait_for
from pinned import COLOURS, DETECTOR, HERE, Includes, ReleaseTest
from sightings_harness import demo_log, read_sightings

CHECK = ["drone-feed", "--check", "--pipelines"]
SWITCH = [True, False]
# For each key, all of its words or the ends of its range.
KEYS = {
    "source.location": ["camera", "demo", "/dev/video7", "clip.mp4", "rtsp://127.0.0.1/a"],
    "source.wait": SWITCH,
    "source.timeout_seconds": [0.5, 600],
    "source.queue_frames": [1, 1000],
    "camera.driver": ["auto", "libcamera", "v4l2"],
    "camera.name": ["/base/soc/imx219"],
    "camera.width": [16, 4096],
    "camera.height": [16, 4096],
    "camera.fps": [1, 240],
    "camera.format": ["auto", "raw", "mjpeg"],
    "camera.rotation": [0, 90, 180, 270],
    "camera.shutter_us": [0, 500000],
    "camera.focus": ["default", "continuous", "manual"],
    "camera.lens_position": [0, 0.5, 1023],
    "camera.sensor_mode": ["full", "auto", "1640:1232:10"],
    "inference.classes": [["car", 2], [], "car,2", ""],
    "inference.labels_file": ["labels.txt", ""],
    "inference.firmware": ["image.bin", ""],
    "inference.track": SWITCH,
    "inference.results": ["results.jsonl", ""],
    "overlay.status_line": SWITCH,
    "encoder.kind": ["auto", "v4l2", "x264"],
    "encoder.bitrate_kbps": [25, 25000],
    "encoder.keyframe_seconds": [0.1, 10],
    "encoder.preset": ["ultrafast", "superfast", "veryfast", "faster"],
    "encoder.zero_copy": SWITCH,
    "rtsp.enabled": SWITCH,
    "rtsp.listen": ["127.0.0.1:0", "[::1]:65535"],
    "rtsp.user": [""],
    "rtsp.password": [""],
    "rtsp.allow_anonymous": SWITCH,
    "rtsp.max_viewers": [1, 256],
    "udp.destination": ["127.0.0.1:1", "localhost:65535"],
    "record.folder": ["recordings", ""],
    "record.segment_seconds": [1, 1.5, 86400],
    "record.max_megabytes": [1, 999999],
    "display.enabled": SWITCH,
    "display.sink": ["auto", "fakesink"],
    "mavlink.connect": ["127.0.0.1:14550"],
    "mavlink.listen": ["127.0.0.1:0"],
    "mavlink.serial": ["/dev/serial0", ""],
    "mavlink.baud": [9600, 19200, 38400, 57600, 115200, 230400, 460800, 500000, 921600, 1500000],
    "mavlink.system_id": [0, 255],
    "mavlink.uri": ["rtsp://127.0.0.1:8554/feed", "udp://0.0.0.0:5600"],
    "inference.results_megabytes": [1, 999999],
    "inference.tiles_per_frame": [0, 1000],
    "inference.inference_region": ["full-frame"],
    "web.listen": ["off", "127.0.0.1:0", "[::1]:65535"],
    "web.user": [""],
    "web.password": [""],
    "web.allow_anonymous": SWITCH,
    "web.hosts": [["drone.example", "127.0.0.2"], []],
    "web.max_viewers": [1, 64],
    "publish.url": ["rtsp://me:secret@127.0.0.1:8554/a", "rtsps://localhost/a"],
    "msp.serial": ["/dev/serial0", ""],
    "msp.baud": [9600, 1500000],
    "telemetry.file": [""],
    "telemetry.offset_seconds": [-86400, 0.5, 86400],
    "view.hfov_degrees": [1, 62.2, 170],
    "view.calibration": ["lens.yaml", ""],
    "view.pitch_degrees": [-180, 180],
    "view.yaw_degrees": [-360, 360],
    "view.roll_degrees": [-180, 180],
    "view.gimbal": SWITCH,
    "view.latency_ms": [-5000, 5000],
    "view.heading_error_degrees": [0, 45],
    "view.height_error_metres": [0, 0.2, 500],
    "switches.overlay": [0, 18],
    "switches.record": [0, 18],
    "switches.mark": [0, 18],
    "sightings.folder": ["sightings", ""],
    "sightings.classes": [["gate", 2], []],
    "sightings.max_megabytes": [1, 999999],
}
# What the keys of a section need beside them.
COMPANIONS = {"switches": {"msp.serial": "/dev/serial0", "record.folder": "recordings",
                           "sightings.folder": "sightings"}}
LENS = """image_width: 640
image_height: 480
camera_matrix: [612.4, 0, 321.2, 0, 611.9, 238.7, 0, 0, 1]
distortion_model: fisheye
distortion_coefficients: [0.041, -0.012, 0.003, -0.001]
"""
# The keys of [inference] and [overlay] that become an element's property of the same name. The
# first value of each is left out of that check, as a default need not be printed.
PROPERTIES = {
    "model": ["", "builtin", "ssd-mobilenet-v2"],
    "task": ["auto", "classify", "detect", "pose", "segment", "raw"],
    "fit": ["auto", "stretch", "letterbox", "crop"],
    "box_format": ["auto", "centres", "corners", "centres-px", "corners-px"],
    "input_range": ["auto", "0..1", "-1..1", "0..255", "imagenet"],
    "backend": ["auto", "usb", "cpu", "sim"],
    "device": ["usb", "usb:1", "usb:1-1.2"],
    "clock": ["high", "low", "medium", "max"],
    "kernels": ["fast", "reference"],
    "read_temperature": [False, True],
    "large_chunks": [False, True],
    "threshold": [0.5, 0, 1],
    "iou_threshold": [0.45, 0, 1],
    "max_detections": [100, 1, 1000],
    "top_k": [3, 1, 100],
    "inference_interval": [1, 1000],
    "candidate_threshold": [0.1, 0, 1],
    "min_size": [0, 0.5],
    "max_size": [1, 0.7],
    "tiles": ["off", "auto", "3x2"],
    "tile_overlap": [0.2, 0, 0.9],
    "fade_time": [0.4, 0, 3600],
    "memory_time": [2, 0, 3600],
    "camera_motion": [True, False],
}
OVERLAY = {
    "style": ["auto", "labels", "boxes", "none"],
    "color_by": ["auto", "class", "track"],
    "inset": [False, True],
}
DEFAULTS = {
    "source.location": "camera", "source.wait": False, "source.timeout_seconds": 2,
    "source.queue_frames": 2, "camera.driver": "auto", "camera.width": 640, "camera.height": 480,
    "camera.fps": 30, "camera.format": "auto", "camera.rotation": 0, "camera.shutter_us": 0,
    "camera.focus": "default", "camera.sensor_mode": "full", "inference.track": True,
    "overlay.status_line": True, "encoder.kind": "auto", "encoder.bitrate_kbps": 2500,
    "encoder.keyframe_seconds": 1, "encoder.preset": "superfast", "encoder.zero_copy": True,
    "rtsp.enabled": True, "rtsp.listen": "127.0.0.1:8554", "rtsp.max_viewers": 16,
    "record.segment_seconds": 60, "record.max_megabytes": 4000, "display.enabled": False,
    "mavlink.baud": 115200,
}
# The defaults that --check does not show, as --list-keys gives them.
LISTED_DEFAULTS = {
    "inference.results_megabytes": "1000", "web.allow_anonymous": "false", "web.max_viewers": "8",
    "msp.baud": "115200", "telemetry.offset_seconds": "0", "view.yaw_degrees": "0",
    "view.roll_degrees": "0", "view.gimbal": "false", "view.latency_ms": "0",
    "view.heading_error_degrees": "3", "view.height_error_metres": "2", "switches.overlay": "0",
    "switches.record": "0", "switches.mark": "0", "sightings.max_megabytes": "500",
}
# Each flag, and the keys that it stands for.
FLAGS = {
    "--source demo": {"source.location": "demo"},
    "--model builtin": {"inference.model": "builtin"},
    "--backend sim": {"inference.backend": "sim"},
    "--labels-file /labels.txt": {"inference.labels_file": "/labels.txt"},
    "--threshold 0.25": {"inference.threshold": 0.25},
    "--classes car,2": {"inference.classes": ["car", 2]},
    "--results /results.jsonl": {"inference.results": "/results.jsonl"},
    "--no-track": {"inference.track": False},
    "--no-status": {"overlay.status_line": False},
    "--bitrate 25000": {"encoder.bitrate_kbps": 25000},
    "--rtsp off": {"rtsp.enabled": False},
    "--rtsp 0.0.0.0:1 --allow-anonymous":
        {"rtsp.listen": "0.0.0.0:1", "rtsp.allow_anonymous": True},
    "--udp 127.0.0.1:5600": {"udp.destination": "127.0.0.1:5600"},
    "--record /recordings": {"record.folder": "/recordings"},
    "--display": {"display.enabled": True},
    "--mavlink 127.0.0.1:14550": {"mavlink.connect": "127.0.0.1:14550"},
    "--duration 4000000 --snapshot frame.jpg": {},
    "--tiles 3x2": {"inference.tiles": "3x2"},
    "--style boxes --inset": {"overlay.style": "boxes", "overlay.inset": True},
    "--web off": {},
    "--web 0.0.0.0:1 --allow-anonymous": {"web.listen": "0.0.0.0:1", "web.allow_anonymous": True},
    "--publish rtsp://127.0.0.1/a": {"publish.url": "rtsp://127.0.0.1/a"},
    "--sightings /sightings": {"sightings.folder": "/sightings"},
}

# What the report on each profile must name, however it lays its pipelines out, and must not.
CORAL = "libcamerasrc model=ssd-mobilenet-v2 backend=usb tputrack"
RECORDS = "/var/lib/drone-feed/recordings 60 4000"
PROFILES = {
    "desktop": ("1280 720 4000(000)? rtsp://127.0.0.1:8554/feed", "udpsink recordings"),
    "drone-feed": ("640 480 2500(000)? rtsp://127.0.0.1:8554/feed", "udpsink recordings"),
    "pi-4": (f"{CORAL} {RECORDS} 1280 720 v4l2h264enc 5000000 5602", "rtsp"),
    "pi-5": (f"{CORAL} {RECORDS} 1280 720 x264enc 5000 5602", "rtsp"),
    "zero-2-w": (f"{CORAL} {RECORDS} clock=medium 1280 720 v4l2h264enc 3000000 "
                 "rtsp://10.42.0.1:8554/feed", "udpsink"),
    "zero-w-analogue": (f"{CORAL} clock=medium 640 480 kmssink", "rtsp x264enc v4l2h264enc"),
    "zero-w-wifi": (f"{CORAL} clock=medium 640 480 v4l2h264enc 1500000 rtsp://10.42.0.1:8554/feed",
                    "udpsink recordings"),
}
# What the profiles of 3ae525c added to those, and what their reports must then name too.
TILES = 'tiles = "auto"\nmax_size = 0.7\n'
PAGE = '[web]\nlisten = "10.42.0.1:8080"\nallow_anonymous = true\nmax_viewers = 4\n'
ADDED = {"pi-4": "", "pi-5": "", "zero-w-analogue": "", "zero-2-w": PAGE, "zero-w-wifi": PAGE}


class DroneFeed(ReleaseTest):
    def check(self, keys, *flags, status=0):
        lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items()]
        (self.folder / "feed.toml").write_text("\n".join(["version = 1", *lines]))
        return self.printed(*CHECK, "--config", "feed.toml", *flags, status=status)

    def test_keys_take_their_values(self):
        (self.folder / "lens.yaml").write_text(LENS)
        for key, values in KEYS.items():
            for value in values:
                with self.subTest(key=key, value=value):
                    self.check(COMPANIONS.get(key.split(".")[0], {}) | {key: value})

    def test_keys_reach_the_elements(self):
        for section, keys in (("inference", PROPERTIES), ("overlay", OVERLAY)):
            for key, (default, *others) in keys.items():
                with self.subTest(key):
                    self.check({f"{section}.{key}": default})
                    for value in others:
                        self.assertIn(f"{key.replace('_', '-')}={value}".lower(),
                                      self.check({f"{section}.{key}": value}).split())

    def test_listed_defaults(self):
        listing = self.printed("drone-feed", "--list-keys")
        sections = re.findall(r"\[(\w+)\]:\n((?:  .*\n)+)", listing)
        self.assert_holds(LISTED_DEFAULTS, {
            f"{section}.{key}": default for section, lines in sections
            for key, default in re.findall(r"(?m)^  (\w+) .*\(default: (.*)\)", lines)})

    def test_defaults(self):
        outputs = {"record.folder": "/recordings", "mavlink.serial": "/dev/serial0"}
        self.assertEqual(self.check(outputs), self.check(outputs | DEFAULTS))

    def test_flags_are_their_keys(self):
        for flags, keys in FLAGS.items():
            with self.subTest(flags):
                self.assertEqual(self.check({}, *flags.split()), self.check(keys))

    def test_flags_override_the_file(self):
        self.assertEqual(self.check({"encoder.bitrate_kbps": 100}, "--bitrate", "2500"),
                         self.check({}))

    def test_access_and_exit_statuses(self):
        self.assertRegex(self.printed("drone-feed", "--version"), r"^drone-feed \d")
        self.printed("drone-feed", "--help")
        self.check({"rtsp.listen": "0.0.0.0:1", "rtsp.user": "me", "rtsp.password": "secret"})
        self.check({"rtsp.listen": "0.0.0.0:1"}, status=1)
        self.check({"web.listen": "0.0.0.0:1", "web.user": "me", "web.password": "secret"})
        self.check({"web.listen": "0.0.0.0:1"}, status=1)
        self.check({"rtsp.no_such_key": 1}, status=1)
        self.check({}, "--no-such-flag", status=2)

    def assert_profile(self, text, named, unnamed):
        (self.folder / "profile.toml").write_text(text)
        report = self.printed(*CHECK, "--config", "profile.toml")
        found = [word for word in f"{named} {unnamed}".split()
                 if re.search(rf"(?<!\w){word}\b", report)]
        self.assertEqual(found, named.split(), report)

    def test_profiles(self):
        for name, (named, unnamed) in PROFILES.items():
            text = (HERE / f"profiles/{name}.toml").read_text()
            self.assert_profile(text, named, unnamed)
            if name in ADDED:
                text = text.replace("[inference]\n", f"[inference]\n{TILES}") + ADDED[name]
                page = "http://10.42.0.1:8080" if ADDED[name] else ""
                self.assert_profile(text, f"{named} tiles=auto max-size=0.7 {page}", unnamed)

    def test_a_single_pass_with_a_log(self):
        make_clip(self.folder / "clip.mp4", rate=10)
        demo_log(2, self.folder / "flight.tlog")
        (self.folder / "once.toml").write_text(
            "version = 1\n[view]\nhfov_degrees = 60\npitch_degrees = -90\n"
            "[telemetry]\noffset_seconds = 0.5\n[sightings]\nclasses = ['red']\n")
        self.printed("drone-feed", *TINY, "--config", "once.toml", "--source", "clip.mp4", "--once",
                     "--telemetry", "flight.tlog", "--sightings", "seen", "--output", "drawn.mp4",
                     "--results", "once.jsonl")
        self.assert_holds({"codec_name": "h264", "pix_fmt": "yuv420p", "nb_read_frames": "10"},
                          probe(self.folder / "drawn.mp4"))
        self.assertEqual([line["pts_ns"] for line in read_results(self.folder / "once.jsonl")],
                         [frame * 10**8 for frame in range(10)])
        run = self.folder / "seen/0001"
        self.assertEqual({(one["label"], "lat" in one) for one in read_sightings(run)},
                         {("red", True)})
        self.assert_holds(Includes(["report.html", "sightings.kml", "sightings.gpx", "1.jpg",
                                    "1-around.jpg", "journal.jsonl"]),
                          [file.name for file in run.rglob("*")])

    def test_what_a_run_stores(self):
        results, recordings = self.folder / "results.jsonl", self.folder / "recordings"
        with Feed("--source", "demo", "--model", DETECTOR, "--labels-file", COLOURS, "--backend",
                  "sim", "--results", results, "--record", recordings) as feed:
            self.assertRegex(feed.url, r"^rtsp://127\.0\.0\.1:\d+/feed$")
            wait_for(lambda: any(file.stat().st_size for file in recordings.glob("*.jsonl")),
                     "recorded results")
            feed.stop()
            self.assertEqual(feed.process.returncode, 0, feed.log)
        video = min(recordings.glob("*.ts"))
        self.assertRegex(video.name, r"^feed-\d{6}-\d{8}-\d{6}\.ts$")
        for file in (results, video.with_suffix(".jsonl")):
            self.assert_holds({"pts_ns": int, "width": 640, "height": 480, "backend": "sim",
                               "inference_ms": float, "objects": list},
                              json.loads(file.read_text().splitlines()[0]))


if __name__ == "__main__":
    unittest.main()
