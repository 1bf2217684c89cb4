"""Runs the shell commands that the manual shows, with stand-ins for the hardware they name."""
import os
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import BIN, CORPUS, ROOT, needs_corpus, output_of, stand_in
from manual import examples
from pi_card import FEED, make_card, put

DETECTOR = "mobilenet_ssd_v2_coco_quant_postprocess"
PHOTO = CORPUS / "images/pets.jpg"
SEQUENCE = CORPUS / "video/mot/TUD-Campus"
# These build, or change the machine. CI and the rigs of docs/testing.md run most of them.
NOT_RUN = re.compile(
    r"(sudo )?(scripts/|tests/rigs/|models/builtin/train|cmake |qemu-arm )|export "
    r"|sudo (apt|apt-get|cp|fallocate|nmcli|systemctl) |sudo reboot$")
RUN = re.compile(r"(sudo )?tpuctl |drone-feed|gst-(launch|inspect)-1.0 |cat |build/release/")
CAMERA = "videotestsrc num-buffers=3"
# Applied to each command in turn. Nothing leaves loopback, and everything ends by itself.
SUBSTITUTES = [
    (r"^sudo ", ""),
    (r"v4l2src", CAMERA),
    (r"libcamerasrc", f"{CAMERA} ! tee"),
    (r"camera\.src(_0)? ", "camera. ! queue ! videoconvert ! videoscale "),
    (r"tpudemosrc", r"\g<0> num-buffers=3"),
    (r"autovideosink|kmssink", "fakesink"),
    (r"^drone-feed$", "drone-feed --source flight.mp4"),
    (r"^drone-feed(?!.*--check).*", r"\g<0> --rtsp 127.0.0.1:0 --duration 0.5"),
    (r"-c copy flight.mp4", "-c copy joined.mp4"),
    (r"^tpuctl setup.*", r"TPUINFER_MIRROR= \g<0> --root card --yes"),
    (r"^tpuctl doctor --report.*", r"\g<0> --root card --duration 2"),
    (r"/media/stick", "stick"),
    (r"^tpuctl fetch(?!.*--offline).*", r"\g<0> --offline"),
    (r"\.\./shared/corpus", "stick"),
]
# The corpus has no firmware, so these must fail, and say so.
EXPECTED_FAILURES = {"tpuctl fetch": r"not installed: firmware, which",
                     "tpuctl doctor": r"(?m)^problem +firmware"}


def commands():
    for page, text in examples("sh"):
        for line in text.replace("\\\n", " ").splitlines():
            if command := re.sub(r"(^|\s+)# .*", "", line).strip():
                yield page, command


def with_stand_ins(command):
    for pattern, substitute in SUBSTITUTES:
        command = re.sub(pattern, substitute, command)
    return command


def lay_out_the_files_they_name(folder):
    links = {
        "build/release": BIN.parent, "configs": ROOT / "configs", "stick": CORPUS,
        "det.txt": SEQUENCE / "det.txt", "gt.txt": SEQUENCE / "gt.txt",
        "b.png": CORPUS / "images/cat.png", "a.jpg": PHOTO, "photo.jpg": PHOTO, "street.jpg": PHOTO,
        "birds.tflite": CORPUS / "models/mobilenet_v2_1.0_224_inat_bird_quant.tflite",
        "birds.txt": CORPUS / "labels/inat_bird_labels.txt",
        **dict.fromkeys(["MODEL", "detector_edgetpu.tflite", "my_model_edgetpu.tflite"],
                        CORPUS / f"models/{DETECTOR}_edgetpu.tflite")}
    (folder / "build").mkdir()
    for name, target in links.items():
        (folder / name).symlink_to(target)
    put(make_card(folder / "card"),
        {FEED: 'version = 1\nsource.location = "demo"\nrtsp.listen = "127.0.0.1:0"\n'})
    (folder / "input0.bin").write_bytes(bytes(300 * 300 * 3))
    (folder / "recordings").mkdir()
    for clip in ("drive.mp4", "flight.mp4", "recordings/feed-000012-0.ts"):
        output_of("ffmpeg", "-v", "error", "-f", "lavfi", "-i", "testsrc=320x240:d=0.2",
                  "-pix_fmt", "yuv420p", "-c:v", "libx264", folder / clip)
    # Google's compiler is not here, so the filter stays plain.
    output_of(BIN / "tpuctl", "make-filter", "motion-blur", "--size", "64x48", "--output",
              folder / "plain.tflite")
    (folder / "plain.tflite").rename(folder / "blur_edgetpu.tflite")


class Commands(unittest.TestCase):
    def test_each_is_run_or_known_not_to_be(self):
        self.assertEqual([shown for shown in commands()
                          if not RUN.match(shown[1]) and not NOT_RUN.match(shown[1])], [])

    def test_scripts_exist_and_know_their_flags(self):
        calls = [shlex.split(command) for _, command in commands()
                 if re.match("scripts/|models/", command)]
        self.assertTrue(calls)
        for script, *arguments in calls:
            with self.subTest(script, arguments=arguments):
                self.assertTrue(os.access(ROOT / script, os.X_OK))
                for flag in (word for word in arguments if word.startswith("--")):
                    self.assertRegex(output_of(ROOT / script, "--help"), rf"{flag}\s")

    @needs_corpus
    def test_each_succeeds(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        lay_out_the_files_they_name(folder)
        environment = dict(stand_in(DETECTOR, reply="photo"),
                           PATH=f"{BIN}:{os.environ['PATH']}", TPUINFER_STORE=str(folder / "store"),
                           TPUINFER_MIRROR=str(CORPUS))
        runnable = [(page, command) for page, command in commands() if RUN.match(command)]
        self.assertGreater(len(runnable), 20)
        for page, command in runnable:
            with self.subTest(page=page, command=command):
                self.check(with_stand_ins(command), folder, environment)

    def check(self, command, folder, environment):
        done = subprocess.run(["bash", "-o", "pipefail", "-c", command], cwd=folder, text=True,
                              env=environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT, timeout=120)
        failure = EXPECTED_FAILURES.get(" ".join(command.split()[:2]))
        self.assertEqual(done.returncode, 1 if failure else 0, done.stdout)
        if failure:
            self.assertRegex(done.stdout, failure)


if __name__ == "__main__":
    unittest.main()
