"""The released elements: properties, formats, and the fields of what they post and attach."""
import json
import unittest

from harness import TINY_MODELS, output_of
from pinned import HERE, Covers, Includes, ReleaseTest

INT_MAX = 2**31 - 1
WHILE_PLAYING = {"while_playing": True}


def setting(kind, default, *limits):
    return {"type": kind, "default": default, "writable": True,
            **({"range": Covers(limits)} if limits else {})}


def text(default=""):
    return setting("gchararray", default)


def switch(default):
    return setting("gboolean", default)


def choice(nicks, default="auto"):
    """The nicks are in the order of their numbers, which programs in C use."""
    return setting("GEnum", default) | {"nicks": {nick: n for n, nick in enumerate(nicks.split())}}


def fields(**names_by_type):
    return {name: kind for kind, names in names_by_type.items() for name in names.split()}


VIDEO = {"formats": Includes("I420 YV12 Y42B Y444 NV12 NV21 YUY2 UYVY GRAY8 RGB BGR RGBx BGRx xRGB "
                             "xBGR RGBA BGRA ARGB ABGR".split()),
         "sides": Includes([1, 32768])}
IN_PLACE = {"sink": VIDEO, "src": VIDEO}

MODEL_AND_DEVICE = {
    "model": text(),
    "segments": {"type": "GstValueArray", "writable": True},
    "backend": choice("auto usb cpu sim"),
    "device": text("usb"),
    "clock": choice("low medium high max", "high"),
    "firmware": text(),
    "kernels": choice("fast reference", "fast"),
    "large-chunks": switch(False),
    "read-temperature": switch(False),
    "input-range": choice("auto 0..1 -1..1 0..255 imagenet"),
}
DRAWING = {
    "style": choice("auto labels boxes none") | WHILE_PLAYING,
    "color-by": choice("auto class track") | WHILE_PLAYING,
    "inset": switch(False) | WHILE_PLAYING,
}
REPORTING = {"json": switch(True), "region-meta": switch(True)}

ELEMENTS = {
    "tpuinfer": IN_PLACE | {"properties": MODEL_AND_DEVICE | DRAWING | REPORTING | {
        "labels-file": text(),
        "task": choice("auto classify detect pose segment raw"),
        "fit": choice("auto stretch letterbox crop"),
        "box-format": choice("auto centres corners centres-px corners-px"),
        "mode": choice("auto live blocking"),
        "results-file": text(),
        "threshold": setting("gfloat", 0.5, 0, 1) | WHILE_PLAYING,
        "candidate-threshold": setting("gfloat", 0.1, 0, 1) | WHILE_PLAYING,
        "iou-threshold": setting("gfloat", 0.45, 0, 1) | WHILE_PLAYING,
        "max-detections": setting("gint", 100, 1, INT_MAX) | WHILE_PLAYING,
        "top-k": setting("gint", 3, 1, INT_MAX) | WHILE_PLAYING,
        "classes": text() | WHILE_PLAYING,
        "inference-interval": setting("gint", 1, 1, 1000000) | WHILE_PLAYING,
        "overlay": switch(True) | WHILE_PLAYING,
        "min-size": setting("gfloat", 0.0, 0, 1) | WHILE_PLAYING,
        "max-size": setting("gfloat", 1.0, 0, 1) | WHILE_PLAYING,
        "tiles": text("off"),
        "tile-overlap": setting("gdouble", 0.2, 0, 0.9),
        "tiles-per-frame": setting("gint", 0, 0, INT_MAX),
        "inference-region": choice("full-frame roi-list", "full-frame"),
        "stats": {"type": "GstStructure"},
    }},
    "tpuattach": IN_PLACE | {"properties": {"from": text()}},
    "tputrack": IN_PLACE | {"properties": REPORTING | {
        "fade-time": setting("gdouble", 0.4, 0, 3600),
        "memory-time": setting("gdouble", 2.0, 0, 3600),
        "camera-motion": switch(True),
        "results-file": text(),
    }},
    "tpuoverlay": IN_PLACE | {"properties": DRAWING | {
        "banner": text() | WHILE_PLAYING,
        "warning": text() | WHILE_PLAYING,
        "status": text() | WHILE_PLAYING,
        "notice": text() | WHILE_PLAYING,
    }},
    "tpufilter": {"sink": VIDEO, "src": VIDEO | {"formats": Includes(["RGB", "GRAY8"])},
                  "properties": MODEL_AND_DEVICE},
    "tpudemosrc": {"src": VIDEO | {"sides": Includes([1, 8192])}, "properties": {
        "seed": setting("gint", 1, 0, INT_MAX),
        "is-live": switch(False),
        "num-buffers": setting("gint", -1, -1, INT_MAX),
    }},
}

MESSAGE = fields(gchararray="json", gboolean="fresh")
META = fields(gchararray="source json", guint64="sequence pts", gboolean="fresh tracked",
              gint="first-region others", TpuReport="report")
STATS = fields(gchararray="backend port link-speed device-state problem", gboolean="simulated live",
               guint64="frames prepared inferences caching-runs faults recoveries",
               gdouble="frame-rate inference-rate result-age-ms scale-ms inference-ms decode-ms "
                       "draw-ms temperature")
DETECTION = fields(gdouble="x_min x_max y_min y_max confidence", gint="label_id")
LINE = {"pts_ns": 0, "width": 64, "height": 48, "backend": "sim", "inference_ms": float}
OBJECT = {"label": "green", "class": 1, "score": float, "box": [0.0, 0.0, 0.125, 0.125]}

# What one green frame brings about, with each task.
RUNS = {
    "detect": {"tpuinfer-result": MESSAGE, "stats": STATS, "meta": META,
               "region": {"detection": DETECTION}, "json": LINE | {"objects": [OBJECT]}},
    "track": {"tpuinfer-result": MESSAGE, "tputrack-result": MESSAGE, "meta": META,
              "region": {"detection": DETECTION, "object_id": fields(gint="id")},
              "json": LINE | {"objects": [OBJECT | {"track": 1}]}},
    "raw": {"meta": META | fields(gint="tensors", GstStructure="tensor-0"),
            "tensor": fields(gchararray="name type shape", gdouble="scale", gint="zero-point",
                             GBytes="data")},
    "segment": {"meta": META | fields(gint="mask-width mask-height", GBytes="mask")},
    "tiles": {"json": {"regions": Includes([[0.0, 0.0, 1.0, 1.0], [0.0, 0.0, float, 1.0]])}},
    "two models": {"meta": META | fields(GstStructure="other-0")},
    "each box": {
        "region": {"classification": fields(gchararray="label", gint="label_id",
                                            gdouble="confidence")},
        "json": {"objects": [OBJECT | {"classes": Includes([{"label": "green", "class": 1}])}]}},
}


class Elements(ReleaseTest):
    def test_elements_and_what_they_give(self):
        self.printed("tpuctl", "make-filter", "gaussian", "--size", "16x16", "--output", "f.tflite")
        found = output_of(HERE / "describe_elements.py", TINY_MODELS, self.folder / "f.tflite")
        self.assert_holds(ELEMENTS | RUNS, json.loads(found))


if __name__ == "__main__":
    unittest.main()
