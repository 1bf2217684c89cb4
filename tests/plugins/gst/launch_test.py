"""The elements in gst-launch-1.0: bad input, real models, and the stand-in for a Coral."""
import fcntl
import functools
import json
import math
import os
import random
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import BIN, CORPUS, TINY_MODELS, WIRECHECK, needs_corpus, stand_in

SSD = "mobilenet_ssd_v2_coco_quant_postprocess"
PAIR = ["mobilenet_v1_0.25_128_quant_cocompiled_with_mobilenet_v1_0.5_160_quant",
        "mobilenet_v1_0.5_160_quant_cocompiled_with_mobilenet_v1_0.25_128_quant"]
SEGMENTS = [f"ssd_mobilenet_v2_coco_quant_postprocess_segment_{n}_of_2" for n in (0, 1)]
FRAME_BYTES = 64 * 48 * 3 // 2
DENY_USB = BIN.parent / "test-bin/libdeny_usb.so"


def compiled(name):
    return CORPUS / "models" / f"{name}_edgetpu.tflite"


def frames(count, live=False):
    return ["videotestsrc", f"num-buffers={count}", f"is-live={live}", "!",
            "video/x-raw,format=I420,width=64,height=48,framerate=30/1"]


def photo(name):
    return ["filesrc", f"location={CORPUS / 'images' / name}", "!", "jpegdec"]


@functools.cache
def sanitizer_runtime():
    """What a program that was built without the sanitizer must preload to use our plugin."""
    plugin = BIN.parent / "lib/gstreamer-1.0/libgsttpuinfer.so"
    libraries = subprocess.check_output(["ldd", plugin], text=True).split()
    sanitizer = [name for name in libraries if "/libasan" in name]
    # It looks for the C++ runtime as it starts, to catch exceptions.
    return sanitizer and sanitizer + [name for name in libraries if "/libstdc++" in name]


class LaunchTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.results_file = f"results-file={self.folder / 'results.jsonl'}"

    def run_tool(self, *command, environment=None, status=0):
        environment = dict(environment or os.environ, LC_ALL="C.UTF-8", G_DEBUG="fatal-criticals")
        if sanitizer_runtime():
            preloaded = [*sanitizer_runtime(), environment.get("LD_PRELOAD", "")]
            environment.update(LD_PRELOAD=" ".join(preloaded), ASAN_OPTIONS="detect_leaks=0",
                               GST_REGISTRY=str(BIN.parent / "preloaded-registry.bin"))
        done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, timeout=120,
                              stderr=subprocess.STDOUT, text=True, errors="replace")
        if status == 0:
            self.assertEqual(done.returncode, 0, done.stdout)
        else:
            self.assertIn(done.returncode, (1, 255), done.stdout)
        return done.stdout

    def launch(self, *elements, **settings):
        words = [word for element in elements for word in ("!", *element)][1:]
        return self.run_tool("gst-launch-1.0", *words, **settings)

    def on_stand_in(self, cases, *elements, status=0, denied=False, **settings):
        """Returns what was printed and the stand-in's log, which must hold no violation."""
        log = self.folder / "wire.log"
        log.write_text("")
        environment = stand_in(*cases, log=log, **{"reply": "photo", **settings})
        if denied:
            environment["LD_PRELOAD"] = f"{DENY_USB} {environment['LD_PRELOAD']}"
        printed = self.launch(*elements, environment=environment, status=status)
        self.assertNotIn("VIOLATION", log.read_text())
        return printed, log.read_text()

    def results(self, name="results.jsonl"):
        return [json.loads(line) for line in (self.folder / name).read_text().splitlines()]


class WithoutCorpus(LaunchTest):
    def two_streams(self, live, source="small"):
        """A ball that crosses a small and a large stream, and what is tracked on the large one."""
        def stream(width, height):
            return ["videotestsrc", "pattern=ball", "foreground-color=0xffff0000", "num-buffers=30",
                    f"is-live={live}", "!", f"video/x-raw,width={width},height={height}"]
        return [stream(160, 120),
                ["tpuinfer", "name=small", "backend=sim", "overlay=false", self.results_file,
                 f"model={TINY_MODELS / 'detector.tflite'}"],
                ["fakesink", *stream(640, 480)], ["tpuattach", f"from={source}"],
                ["tputrack", "camera-motion=false", f"results-file={self.folder / 'main.jsonl'}"],
                ["tpuoverlay"], ["fakesink"]]

    def test_each_main_frame_gets_the_result_of_its_small_twin(self):
        self.launch(*self.two_streams(live=False))
        small, main = self.results(), self.results("main.jsonl")
        self.assertEqual(len(small), 30)
        self.assertGreater(len({json.dumps(line["objects"]) for line in small}), 3)
        for key in ("pts_ns", "inference_ms"):
            self.assertEqual([line[key] for line in main], [line[key] for line in small])
        self.assertEqual({(line["width"], line["height"]) for line in main}, {(640, 480)})
        self.assertTrue(any(line["objects"] for line in main))

    def test_the_tiles_tracker_has_its_own_settings_or_the_next_trackers(self):
        def regions(*rest):
            """The schedule looks again where its tracker expects the ball, which keeps moving."""
            self.launch(["videotestsrc", "pattern=ball", "foreground-color=0xffff0000",
                         "num-buffers=25", "!", "video/x-raw,width=256,height=160,framerate=4/1"],
                        ["tpuinfer", "backend=cpu", "overlay=false", "tiles=auto",
                         "tiles-per-frame=3", f"model={TINY_MODELS / 'detector.tflite'}",
                         self.results_file, *rest], ["fakesink"])
            return [line["regions"] for line in self.results()]

        usual = regions("!", "tputrack")
        for settings in (["fade-time=0", "memory-time=0"], ["camera-motion=false"]):
            with self.subTest(settings):
                changed = regions("!", "queue", "!", "tputrack", *settings)
                self.assertNotEqual(changed, usual)
                self.assertEqual(regions(*settings), changed)
        self.assertEqual(regions("memory-time=2", "!", "tputrack", "memory-time=0"), usual)

    def test_a_dash_is_standard_output(self):
        printed = self.launch(["-q", *frames(2)], ["tpuinfer", "backend=cpu", "results-file=-",
                              f"model={TINY_MODELS / 'detector.tflite'}"], ["fakesink"])
        self.assertEqual([json.loads(line)["width"] for line in printed.splitlines()], [64, 64])

    def test_counts_of_16_bits_are_stretched_to_grey(self):
        counts, grey = self.folder / "counts", self.folder / "grey"
        for name, order in (("le", "<"), ("be", ">")):
            counts.write_bytes(struct.pack(f"{order}64H", *range(30000, 30640, 10)) * 48)
            self.launch(["filesrc", f"location={counts}"],
                        ["rawvideoparse", f"format=gray16-{name}", "width=64", "height=48"],
                        ["videoconvert"], ["tpuinfer", "backend=cpu", "overlay=false",
                                           f"model={TINY_MODELS / 'detector.tflite'}"],
                        ["filesink", f"location={grey}"])
            row = list(grey.read_bytes()[:64])
            self.assertEqual(grey.stat().st_size, 64 * 48)
            self.assertEqual(row, sorted(set(row)))
            self.assertGreater(row[-1] - row[0], 200)

    def test_an_image_filter_is_said_to_draw_nothing(self):
        model = self.folder / "blur.tflite"
        subprocess.run([BIN / "tpuctl", "make-filter", "gaussian", "--size", "16x16", "--output",
                        model], check=True, capture_output=True)
        printed = self.launch(frames(2), ["tpuinfer", "backend=cpu", f"model={model}"],
                              ["fakesink"])
        self.assertEqual(printed.count("nothing will be drawn"), 1, printed)

    def test_live_main_frames_get_results_of_the_small_stream(self):
        self.launch(*self.two_streams(live=True))
        on_main = {line["inference_ms"] for line in self.results("main.jsonl")}
        self.assertTrue(on_main)
        self.assertLessEqual(on_main, {line["inference_ms"] for line in self.results()})

    def test_a_missing_small_stream_is_named(self):
        printed = self.launch(*self.two_streams(live=False, source="smal"), status=1)
        self.assertIn("no other element called 'smal'", printed)

    def test_bad_files_are_named(self):
        model = TINY_MODELS / "detector.tflite"
        (self.folder / "cut.tflite").write_bytes(model.read_bytes()[:900])
        (self.folder / "page.tflite").write_text("<!DOCTYPE html><html>Not found</html>")
        for setting, named in [(f"model={self.folder / 'absent.tflite'}", "absent.tflite"),
                               (f"model={self.folder / 'cut.tflite'}", "cut.tflite"),
                               (f"model={self.folder / 'page.tflite'}", "page.tflite"),
                               (f"labels-file={self.folder / 'absent.txt'}", "absent.txt"),
                               ("classes=purple", "purple"),
                               ("backend=usb", "detector.tflite")]:
            with self.subTest(setting):
                printed = self.launch(frames(1), ["tpuinfer", f"model={model}", setting],
                                      ["fakesink"], status=1)
                self.assertRegex(printed, f"ERROR: .*GstTpuInfer.*{named}")

    def test_a_plain_model_runs_on_the_cpu_with_one_warning(self):
        printed = self.launch(frames(3), ["tpuinfer", f"model={TINY_MODELS / 'classifier.tflite'}",
                                          self.results_file], ["fakesink"])
        self.assertEqual(printed.count("WARNING:"), 1, printed)
        self.assertIn("CPU", printed)
        self.assertEqual([(line["backend"], line["pts_ns"]) for line in self.results()],
                         [("cpu", 0), ("cpu", 33333333), ("cpu", 66666666)])

    def test_live_video_does_not_wait_for_a_results_file(self):
        pipe = self.folder / "results.jsonl"
        os.mkfifo(pipe)
        unread = self.enterContext(open(pipe, "r+b", 0))
        unread.write(bytes(fcntl.fcntl(unread, fcntl.F_GETPIPE_SZ)))
        self.launch(frames(30, live=True),
                    ["tpuinfer", f"model={TINY_MODELS / 'detector.tflite'}", "backend=sim",
                     "overlay=false", self.results_file],
                    ["tputrack", self.results_file], ["filesink", f"location={self.folder}/out"])
        self.assertEqual((self.folder / "out").stat().st_size, 30 * FRAME_BYTES)

    def test_with_nothing_fetched_the_builtin_model_stands_in(self):
        printed = self.launch(frames(3), ["tpuinfer", self.results_file], ["fakesink"],
                              environment=dict(os.environ, TPUINFER_STORE=str(self.folder)))
        self.assertEqual(printed.count("WARNING:"), 1, printed)
        self.assertRegex(printed, "built-in model.*tpuctl fetch")
        self.assertEqual(len(self.results()), 3)

    def test_the_builtin_model_names_what_the_demo_flight_passes(self):
        self.launch(["tpudemosrc", "num-buffers=12"], ["video/x-raw,framerate=1/1"],
                    ["tpuinfer", "model=builtin", "backend=sim", self.results_file], ["fakesink"])
        labels = {found["label"] for line in self.results() for found in line["objects"]}
        self.assertEqual(labels, {"gate", "pad", "cone"})

    def test_the_manual_names_every_property(self):
        docs = Path(__file__).parents[3] / "docs"
        manual = "".join((docs / f"{page}.md").read_text()
                         for page in ("elements", "settings", "overlay"))
        inherited = {"name", "parent", "qos", "blocksize", "do-timestamp", "typefind",
                     "automatic-eos"}
        for element in ("tpuinfer", "tpuattach", "tputrack", "tpuoverlay", "tpufilter",
                        "tpudemosrc"):
            listing = self.run_tool("gst-inspect-1.0", element).split("Element Properties:")[1]
            names = {line.split()[0].rstrip(":") for line in listing.splitlines()
                     if line[:2] == "  " and line[2:3].isalpha()}
            self.assertGreater(len(names), 3)
            for name in names - inherited:
                self.assertTrue(f"`{name}`" in manual or f"`{name}=" in manual, name)


def convolved(pixels, width, height, channels, kernel, stride):
    """In floating point, with black beyond the edges, as far as TensorFlow's SAME pads."""
    top, left = (len(kernel) - stride) // 2, (len(kernel[0]) - stride) // 2
    taps = [(j - top, i - left, weight) for j, row in enumerate(kernel)
            for i, weight in enumerate(row) if weight]
    return [min(max(sum(weight * pixels[((y + j) * width + x + i) * channels + c]
                        for j, i, weight in taps
                        if 0 <= y + j < height and 0 <= x + i < width), 0), 255)
            for y in range(0, height, stride) for x in range(0, width, stride)
            for c in range(channels)]


class MadeFilters(LaunchTest):
    def decibels(self, arguments, kernel, stride, channels):
        width, height = 64, 48
        model, given, made = (self.folder / name for name in ("filter.tflite", "in", "out"))
        self.run_tool(BIN / "tpuctl", "make-filter", *arguments, "--size", f"{width}x{height}",
                      "--channels", str(channels), "--output", model)
        chance = random.Random(1)
        pixels = bytes(150 * ((x // 9 + y // 7 + c) % 2) + chance.randrange(106)
                       for y in range(height) for x in range(width) for c in range(channels))
        given.write_bytes(pixels)
        name = "RGB" if channels == 3 else "GRAY8"
        self.launch(["filesrc", f"location={given}"],
                    ["rawvideoparse", f"format={name.lower()}", f"width={width}",
                     f"height={height}"], ["videoconvert"],
                    ["tpufilter", f"model={model}", "backend=sim"], ["videoconvert"],
                    [f"video/x-raw,format={name}"], ["filesink", f"location={made}"])
        expected = convolved(pixels, width, height, channels, kernel, stride)
        pairs = zip(made.read_bytes(), expected, strict=True)
        return 10 * math.log10(255 ** 2 * len(expected) / sum((a - b) ** 2 for a, b in pairs))

    def test_blur_and_lanczos_equal_a_floating_point_convolution(self):
        def sinc(x):
            return math.sin(math.pi * x) / (math.pi * x)

        line = [sinc((i - 5.5) / 2) * sinc((i - 5.5) / 6) for i in range(12)]
        lanczos = [[a * b / sum(line) ** 2 for a in line] for b in line]
        for arguments, kernel, stride in [(["motion-blur", "--length", "9"], [[1 / 9] * 9], 1),
                                          (["lanczos", "--factor", "2"], lanczos, 2)]:
            for channels in (1, 3):
                with self.subTest(arguments[0], channels=channels):
                    self.assertGreater(self.decibels(arguments, kernel, stride, channels), 40)


@needs_corpus
class WithCorpus(LaunchTest):
    def test_the_parrot_is_a_scarlet_macaw_on_the_simulator(self):
        self.launch(photo("parrot.jpg"),
                    ["tpuinfer", f"model={compiled('mobilenet_v2_1.0_224_inat_bird_quant')}",
                     f"labels-file={CORPUS / 'labels/inat_bird_labels.txt'}", "backend=sim",
                     self.results_file], ["fakesink"])
        self.assertIn("Scarlet Macaw", self.results()[0]["classes"][0]["label"])

    def test_models_that_cannot_serve_are_refused(self):
        for element, model, named in [("tpuinfer", "model_invoking_error", "fake-op-double|1x3"),
                                      ("tpufilter", "gabor_64x64_7k_4o_2s", "1x64x64x8")]:
            printed = self.launch(frames(1), [element, f"model={CORPUS}/models/{model}.tflite"],
                                  ["fakesink"], status=1)
            self.assertRegex(printed, f"ERROR: .*({named})")


@needs_corpus
class OnStandIn(LaunchTest):
    def detector(self, *settings):
        return ["tpuinfer", f"model={compiled(SSD)}", self.results_file, *settings]

    def assert_boxes_of(self, case, result):
        def floats(number):
            data = (WIRECHECK / "cases" / case / f"photo/output{number}.bin").read_bytes()
            return struct.unpack(f"<{len(data) // 4}f", data)

        boxes, classes, scores = floats(0), floats(1), floats(2)
        self.assertEqual(len(result["objects"]), sum(score >= 0.5 for score in scores))
        self.assertGreater(len(result["objects"]), 0)
        for i, found in enumerate(result["objects"]):
            top, left, bottom, right = (min(max(edge, 0), 1) for edge in boxes[4 * i:4 * i + 4])
            self.assertEqual(found["class"], classes[i])
            for ours, theirs in zip([found["score"], *found["box"]],
                                    [scores[i], left, top, right, bottom]):
                self.assertAlmostEqual(ours, theirs, delta=0.001)

    def test_one_photo_gives_its_boxes(self):
        self.on_stand_in([SSD], photo("kite_and_cold.jpg"), self.detector(), ["fakesink"])
        [result] = self.results()
        self.assertEqual(result["backend"], "usb")
        self.assertIn("kite", [found["label"] for found in result["objects"]])
        self.assert_boxes_of(SSD, result)

    def test_a_co_compiled_pair_is_cached_once_each(self):
        elements = [["tpuinfer", f"model={compiled(name)}", f"results-file={self.folder / name}"]
                    for name in PAIR]
        _, log = self.on_stand_in(PAIR, frames(10), *elements, ["fakesink"], reply="noise")
        self.assertEqual(log.count("cached "), 2, log)
        self.assertEqual([len(self.results(name)) for name in PAIR], [10, 10])

    def test_two_segments_run_in_turn(self):
        element = ["tpuinfer", f"model={compiled(SEGMENTS[0])}", self.results_file,
                   f"segments=<{compiled(SEGMENTS[1])}>"]
        printed, log = self.on_stand_in(SEGMENTS, frames(3), element, ["fakesink"], reply="noise")
        self.assertEqual(log.count("cached "), 6, log)
        self.assertRegex(printed, "another segment of its model, so every switch sends its 3.6 MB")
        self.assertEqual([isinstance(line["objects"], list) for line in self.results()], [True] * 3)

    def test_a_fault_costs_no_frame_and_results_resume(self):
        firmware, video = self.folder / "firmware.bin", self.folder / "video.yuv"
        firmware.write_bytes(bytes(range(256)) * 8)
        for fault in ("unplug@20", "hang@20"):
            with self.subTest(fault):
                printed, _ = self.on_stand_in(
                    [SSD], frames(150, live=True), self.detector(f"firmware={firmware}"),
                    ["filesink", f"location={video}"], fault=fault)
                self.assertEqual(video.stat().st_size, 150 * FRAME_BYTES)
                self.assertEqual(printed.count("cable"), 1, printed)
                self.assertGreater(len(self.results()), 22)
                self.assert_boxes_of(SSD, self.results()[-1])

    def test_a_coral_that_cannot_be_used_stops_a_file_but_not_a_camera(self):
        for setting, coral, named in [("device=usb:7-7.7", {}, "7-7.7"),
                                      ("device=usb", {"start": "dfu"}, "firmware"),
                                      ("device=usb", {"denied": True}, "denied.*udev")]:
            with self.subTest(named):
                printed, _ = self.on_stand_in([SSD], frames(5), self.detector(setting),
                                              ["fakesink"], status=1, **coral)
                self.assertRegex(printed, f"ERROR: .*GstTpuInfer.*{named}")
                printed, _ = self.on_stand_in([SSD], frames(30, live=True), self.detector(setting),
                                              ["fakesink"], **coral)
                self.assertEqual(printed.count("WARNING:"), 1, printed)
                self.assertRegex(printed, f"WARNING: .*{named}")
                self.assertEqual(self.results(), [])


if __name__ == "__main__":
    unittest.main()
