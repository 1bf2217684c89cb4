"""The released tpuctl: each flag with its values, the JSON that it prints, and its exit status."""
import json
import shutil
import unittest

from harness import CORPUS, needs_corpus, stand_in
from pinned import CLASSIFIER, COLOURS, DETECTOR, SSD, Includes, ReleaseTest

# For each flag, all of its words or the ends of its range; "" for a switch.
MODEL = {"--labels-file": [COLOURS], "--task": "auto detect raw",
         "--fit": "auto stretch letterbox crop",
         "--box-format": "auto centres corners centres-px corners-px",
         "--input-range": "auto 0..1 -1..1 0..255 imagenet"}
CORAL = {"--device": "usb usb:0 usb:1-1.2", "--clock": "low medium high max", "--large-chunks": "",
         "--firmware": "blue.png"}
INFERENCE = MODEL | CORAL | {
    "--backend": "auto cpu sim", "--kernels": "fast reference", "--threshold": "0 1",
    "--iou-threshold": "0 1", "--max-detections": "1 10000", "--top-k": "1 100000",
    "--classes": "0 0,2", "--count": "1 2", "--min-size": "0 1", "--max-size": "0 1"}
REGIONS_AND_DRAWING = {
    "--tiles": "off auto 3x2", "--tile-overlap": "0 0.9", "--tiles-per-frame": "0 1",
    "--inference-region": "full-frame", "--style": "auto labels boxes none",
    "--color-by": "auto class track", "--inset": ""}
FILTER = ("make-filter", "--output", "made.tflite")
FLAGS = {
    ("info", DETECTOR): MODEL,
    ("run", DETECTOR, "blue.png"): INFERENCE | REGIONS_AND_DRAWING,
    ("bench", DETECTOR, "blue.png"): INFERENCE,
    ("fetch", "--list"): {"--all": "", "--offline": "", "--from": "."},
    ("track", "det.txt"): {"--fps": "0.01 10000", "--threshold": "-1000 1000"},
    (*FILTER, "motion-blur"): {"--length": "1 126", "--angle": "-360 360"},
    (*FILTER, "lanczos"): {"--factor": "2 12", "--lobes": "1 5"},
    (*FILTER, "sharpen"): {"--amount": "0 20"},
    (*FILTER, "gaussian"): {"--sigma": "0.1 21", "--size": "1x1 8192X8192", "--channels": "1 3",
                            "--edges": "black repeat", "--offset": "-255 255"},
    (*FILTER, "kernel", "--kernel", "kernel.txt"): {"--keep-gain": ""},
}

LINE = {"pts_ns": None, "width": 64, "height": 48, "backend": "cpu", "inference_ms": float}
BLUE = {"label": "2", "class": 2, "score": 0.9961}
CELL = BLUE | {"box": [0.0, 0.0, 0.125, 0.125]}
DETECT, CLASSIFY = ("run", DETECTOR, "blue.png"), ("run", CLASSIFIER, "blue.png")
OUTPUTS = {
    DETECT: LINE | {"objects": [BLUE] * 20},
    (*DETECT, "--max-detections", 1): {"objects": [CELL]},
    (*DETECT, "--max-size", 0.1): {"objects": []},
    (*DETECT, "--min-size", 0.2): {"objects": []},
    (*DETECT, "--tiles", "2x1"): {"regions": [[float] * 4] * 3},
    ("run", DETECTOR, "pictures"): {"file": "pictures/blue.png"},
    (*DETECT, "--threshold", 1): {"objects": []},
    (*DETECT, "--classes", "0,1"): {"objects": []},
    (*DETECT, "--backend", "sim", "--labels-file", COLOURS, "--classes", "blue"):
        {"backend": "sim", "objects": [{"label": "blue"}] * 20},
    CLASSIFY: LINE | {"classes": [BLUE, {"class": 0}, {"class": 1}]},
    (*CLASSIFY, "--task", "classify", "--top-k", 1): {"classes": [BLUE]},
    ("run", "--model", CLASSIFIER, "--tensor", "blue.bin"): {"classes": Includes([BLUE])},
    (*CLASSIFY, "--task", "raw"): LINE | {"tensors": [
        {"name": "scores", "type": "uint8", "shape": [1, 3], "scale": 1 / 256, "zero_point": 0,
         "bytes": 3}]},
    (*FILTER, "kernel", "--kernel", "kernel.txt"): {
        "file": "made.tflite", "input": [1, 480, 640, 3], "output": [1, 480, 640, 3], "stride": 1,
        "weight_error": float, "compile": "edgetpu_compiler -s made.tflite",
        "kernel": [[0.25, 0.5, 0.25]]},
    (*FILTER, "lanczos", "--size", "64x48", "--channels", 1):
        {"input": [1, 48, 64, 1], "output": [1, 24, 32, 1], "stride": 2},
    ("bench", CLASSIFIER, "--tensor", "blue.bin"): {
        "model": "classifier.tflite", "backend": "cpu", "link": None, "count": 100,
        "first_result_s": float, "wall_us": float, "cpu_us": float, "inferences_per_s": float,
        "result": {"backend": "cpu", "classes": Includes([BLUE])}},
    ("info", DETECTOR): {
        "model": "detector.tflite", "compiled": False, "task": "detect", "family": "SSD",
        "inputs": [{"name": "image", "type": "uint8", "shape": [1, 64, 64, 3], "bytes": 12288,
                    "scale": 1 / 128, "zero_point": 128}],
        "outputs": Includes([{"name": "count", "type": "float32", "shape": [1], "bytes": 4,
                              "scale": None, "zero_point": None}]),
        "fit": "stretch", "input_meaning": str, "output_meaning": str, "labels": str,
        "chip_operators": 0, "host_operators": {"CONV_2D": 2}, "host_multiplications": 1536,
        "usb2_inferences_per_s": None, "usb3_inferences_per_s": None, "warnings": Includes([str])},
    ("info", DETECTOR, "--fit", "crop"): {"fit": "crop"},
    ("track", "det.txt"): {"frame": 1, "track": 1, "left": 10.0, "top": 20.0, "width": 30.0,
                           "height": 40.0, "score": 0.9},
    ("fetch", "--list"): {"entries": Includes(
        {"name": name, "bytes": int, "licence": str, "installed": False, "summary": str}
        for name in "firmware ssd-mobilenet-v2 mobilenet-v2 mobilenet-v2-birds movenet-lightning "
                    "posenet deeplab-v3 testconv1".split())},
}
CHECKS = "coral permissions firmware model service plugin display camera encoder power".split()


class Tpuctl(ReleaseTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.blue_picture()
        (cls.folder / "pictures").mkdir()
        shutil.copy(cls.folder / "blue.png", cls.folder / "pictures")
        (cls.folder / "blue.bin").write_bytes(b"\0\0\xff" * 32 * 32)
        (cls.folder / "kernel.txt").write_text("1 2 1\n")
        (cls.folder / "det.txt").write_text("1,-1,10,20,30,40,0.9\n")

    def report(self, *arguments, **options):
        return json.loads(self.printed("tpuctl", *arguments, "--json", **options))

    def take_flags(self, command, flags, **options):
        for flag, values in flags.items():
            values = values.split() if isinstance(values, str) else values
            for words in [[flag, value] for value in values] or [[flag]]:
                self.printed("tpuctl", *command, *words, **options)

    def test_flags_take_their_values(self):
        for command, flags in FLAGS.items():
            with self.subTest(command):
                self.take_flags(command, flags)

    def test_json(self):
        for arguments, pinned in OUTPUTS.items():
            with self.subTest(arguments):
                self.assert_holds(pinned, self.report(*arguments))

    def test_areas(self):
        self.printed("tpuctl", *FILTER, "gaussian", "--size", "16x16")
        self.assert_holds(LINE | {"areas": [{"label": "2", "class": 2, "area": 1.0}]},
                          self.report("run", "made.tflite", "blue.png", "--task", "segment"))

    def test_files_that_it_writes(self):
        self.printed("tpuctl", *CLASSIFY, "--backend", "sim", "--output", "a.jpg", "--dump", "dump")
        self.assertEqual((self.folder / "a.jpg").read_bytes()[:2], b"\xff\xd8")
        self.assertEqual((self.folder / "dump/output0.bin").read_bytes(), b"\0\0\xff")
        self.assertTrue((self.folder / "dump/tpu0.bin").exists())

    def test_exit_statuses(self):
        self.assertRegex(self.printed("tpuctl", "--version"), r"^tpuctl \d")
        self.printed("tpuctl", "run", "--help")
        self.printed("tpuctl", *DETECT, "--backend", "usb", status=1)
        self.printed("tpuctl", *DETECT, "--no-such-flag", status=2)
        self.printed("tpuctl", *DETECT, "--threshold", "high", status=2)

    @needs_corpus
    def test_compiled_and_split_models(self):
        segments = sorted(CORPUS.glob("models/ssd_mobilenet_v2_*_segment_?_of_2_edgetpu.tflite"))
        self.assert_holds({"chip_operators": 2},
                          self.report("info", segments[0], "--segments", segments[1]))
        self.assert_holds(
            {"compiled": True, "cached_bytes": 6564224, "streamed_bytes": 0,
             "usb_bytes_per_inference": 730296, "usb2_inferences_per_s": 47.9,
             "usb3_inferences_per_s": 479.3},
            self.report(
                "info", CORPUS / "models/mobilenet_ssd_v2_coco_quant_postprocess_edgetpu.tflite"))

    @needs_corpus
    def test_poses(self):
        self.assert_holds(
            {"objects": [{"label": "person", "box": [float] * 4, "keypoints": [[float] * 3] * 17}]},
            self.report("run", CORPUS / "models/movenet_single_pose_lightning_ptq.tflite",
                        CORPUS / "images/squat.png", "--task", "pose"))

    @needs_corpus
    def test_list_and_doctor(self):
        coral = stand_in("testconv1")
        self.assert_holds({"devices": [{"device": "usb:0", "port": "1-1", "state": "ready",
                                        "link": "USB 2.0 (480 Mbit/s)", "access": "free",
                                        "problem": None}]}, self.report("list", env=coral))
        # With no firmware or model installed, there is always a problem.
        doctor = ("doctor", "--root", self.folder)
        self.take_flags(doctor, CORAL | {"--model": "none", "--self-test": ""}, status=1, env=coral)
        self.assert_holds(
            {"ok": False, "checks": Includes(
                [{"check": "firmware", "status": "problem", "remedy": str, "launch": None},
                 {"check": "coral", "status": "ok", "remedy": None},
                 {"check": "camera", "status": "note"},
                 *({"check": name, "status": str, "detail": str}
                   for name in [*CHECKS, "link", "tuning"])])},
            self.report(*doctor, status=1, env=coral))

    @needs_corpus
    def test_tune(self):
        self.addCleanup(shutil.rmtree, self.folder / "store")
        tune = ("tune", "--model", CORPUS / f"models/{SSD}_edgetpu.tflite", "--count", 100,
                "--device", "usb:0", "--clock", "medium", "--firmware", "blue.png")
        self.assert_holds(
            {"verdict": "sound", "reason": None, "port": "1-1", "link": str, "clock": "medium",
             "file": str(self.folder / "store/tuning-1-1-medium.txt")},
            self.report(*tune, env=stand_in(SSD, large_chunks="sound")))
        self.assert_holds({"verdict": "rejected", "reason": str},
                          self.report(*tune, status=1, env=stand_in(SSD, large_chunks="corrupt")))

    @needs_corpus
    def test_fetch_fills_a_flat_store(self):
        model = "testconv1-edgetpu.tflite"
        self.addCleanup(shutil.rmtree, self.folder / "store")
        # The corpus has no firmware, which always comes too.
        self.assert_holds(
            {"folder": str(self.folder / "store"), "files": Includes([
                {"entry": "testconv1", "file": model, "status": "installed", "detail": str},
                {"entry": "firmware", "file": "apex_latest_single_ep.bin", "status": "failed"}])},
            self.report("fetch", "testconv1", "--offline", "--from", CORPUS, status=1))
        self.assertTrue((self.folder / "store" / model).exists())
        self.assert_holds({"compiled": True}, self.report("info", "testconv1"))


if __name__ == "__main__":
    unittest.main()
