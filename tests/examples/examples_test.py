"""The examples, built outside the checkout against an installed copy of the project."""
import json
import os
import shlex
import shutil
import tempfile
import unittest
from pathlib import Path

from harness import BIN, ROOT, TINY_MODELS, output_of as run


class Examples(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.work = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.prefix, cls.build = cls.work / "prefix", cls.work / "build"
        run("cmake", "--install", BIN.parent, "--prefix", cls.prefix)
        shutil.copytree(ROOT / "examples", cls.work / "source")
        run("cmake", "-G", "Ninja", "-S", cls.work / "source", "-B", cls.build,
            f"-DCMAKE_PREFIX_PATH={cls.prefix}")
        run("cmake", "--build", cls.build)
        cls.installed = dict(os.environ, GST_REGISTRY=str(cls.work / "registry"),
                             GST_PLUGIN_PATH=str(next(cls.prefix.rglob("gstreamer-1.0"))))
        cls.blue = cls.work / "blue.png"
        run("ffmpeg", "-v", "error", "-f", "lavfi", "-i", "color=blue:50x40", "-frames:v", "1",
            cls.blue)
        cls.pipeline = (
            "videotestsrc pattern=green num-buffers=2 ! video/x-raw,format=RGB ! tpuinfer "
            f'backend=sim max-detections=1 model="{TINY_MODELS}/detector.tflite" '
            f'labels-file="{TINY_MODELS}/colours.txt" ! fakesink')

    def test_classify_through_find_package(self):
        printed = run(self.build / "classify", TINY_MODELS / "classifier.tflite", self.blue)
        self.assertEqual(printed, "class 2\n")

    def test_classify_through_pkg_config(self):
        path = next(self.prefix.rglob("pkgconfig"))
        flags = run("pkg-config", "--cflags", "--libs", "tpuinfer", "libpng",
                    env=dict(os.environ, PKG_CONFIG_PATH=str(path)))
        program = self.work / "classify"
        run("g++", "-std=c++20", self.work / "source/classify.cpp", "-o", program,
            *shlex.split(flags))
        self.assertEqual(run(program, TINY_MODELS / "classifier.tflite", self.blue), "class 2\n")

    def test_an_own_transport_links_no_libusb_gstreamer_or_opencv(self):
        self.assertRegex(run("readelf", "-d", self.build / "classify"), "libusb")
        self.assertNotRegex(run("readelf", "-d", self.build / "own_transport"), "usb|gst|opencv")

    def test_results_reach_cpp(self):
        lines = run(self.build / "read_results", self.pipeline, env=self.installed).splitlines()
        self.assertEqual([json.loads(line)["objects"][0]["label"] for line in lines], ["green"] * 2)

    def test_results_reach_python(self):
        printed = run(ROOT / "examples/read_results.py", self.pipeline, env=self.installed)
        self.assertEqual([line.split()[0] for line in printed.splitlines()], ["green"] * 2)


if __name__ == "__main__":
    unittest.main()
