"""What the tests and the rig of sightings share: reading a run, scoring it, and the demo flight."""
import json
import math
import statistics

from harness import BIN, output_of

DEMO_SIZE = 640, 480
DEMO_SETTINGS = """
[inference]
model = "builtin"
backend = "sim"
threshold = 0.75
[view]
hfov_degrees = 90
pitch_degrees = 0
height_error_metres = 0.2
"""


def read_sightings(run):
    """The properties of each sighting in a run's GeoJSON, with `lat` and `lon` if it has them."""
    path = run / "sightings.geojson"
    features = json.loads(path.read_text())["features"] if path.exists() else []
    return [dict(zip(("lon", "lat"), (feature["geometry"] or {}).get("coordinates", ())),
                 **feature["properties"]) for feature in features if feature["id"]]


def metres_between(a, b):
    east = math.radians(a["lon"] - b["lon"]) * math.cos(math.radians(a["lat"]))
    return 6_371_000 * math.hypot(math.radians(a["lat"] - b["lat"]), east)


def score(sightings, truth):
    """Pairs them one to one, nearest first."""
    pairs = sorted((metres_between(seen, real), i, j) for i, seen in enumerate(sightings)
                   for j, real in enumerate(truth)
                   if "lat" in seen and real.get("label", seen["label"]) == seen["label"])
    used, errors = set(), {}
    for error, i, j in pairs:
        if i not in used and j not in errors and error < 15:
            used.add(i)
            errors[j] = error, sightings[i]["radius_m"]
    return {"objects": len(truth), "sightings": len(sightings),
            "no_position": sum("lat" not in seen for seen in sightings),
            "within_2_m": sum(error <= 2 for error, _ in errors.values()),
            "within_radius": sum(error <= radius for error, radius in errors.values()),
            "median_m": round(statistics.median(error for error, _ in errors.values()), 2)}


def demo_log(seconds, path):
    """Writes the demo flight's .tlog, and gives its objects, each with when it is `passed`."""
    return json.loads(output_of(BIN.parent / "test-bin/demo_log", str(seconds), path))


def render_demo(seconds, fps, path):
    width, height = DEMO_SIZE
    output_of("gst-launch-1.0", "-q", f"--gst-plugin-path={BIN.parent}/lib/gstreamer-1.0",
              "tpudemosrc", f"num-buffers={seconds * fps}", "!",
              f"video/x-raw,format=I420,width={width},height={height},framerate={fps}/1", "!",
              "y4menc", "!", "filesink", f"location={path}")


def score_demo(sightings, objects, seconds):
    """Leaves out what was still ahead at the end, and so was seen only from afar."""
    def has_passed(seen):
        if "lat" not in seen:
            return seen["seconds"] < seconds - 8
        return min(objects, key=lambda real: metres_between(seen, real))["passed"] < seconds

    return score(list(filter(has_passed, sightings)),
                 [real for real in objects if 0.5 < real["passed"] < seconds])
