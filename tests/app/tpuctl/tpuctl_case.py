"""The base of the tpuctl tests: a scratch folder, an empty store, and no way to the internet."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import BIN, CORPUS

SSD = "mobilenet_ssd_v2_coco_quant_postprocess"


def corpus_model(name):
    return CORPUS / "models" / f"{name}.tflite"


class TpuctlCase(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.store = self.folder / "store"

    def start(self, *arguments, env=None, **options):
        env = dict(env or os.environ, TPUINFER_STORE=str(self.store), no_proxy="*")
        command = [BIN / "tpuctl", *map(str, arguments)]
        if arguments[:1] == ("fetch",):
            command.append("--offline")
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.Popen(command, env=env, cwd=self.folder, errors="replace", **options)

    def tpuctl(self, *arguments, status=0, **options):
        """Returns standard output and standard error."""
        with self.start(*arguments, **options) as process:
            try:
                output, errors = process.communicate(timeout=120)
            finally:
                process.kill()
        self.assertEqual(process.returncode, status, f"{arguments}: {errors}")
        return output, errors

    def report(self, *arguments, **options):
        return json.loads(self.tpuctl(*arguments, "--json", **options)[0])

    def assert_words(self, text, *words):
        for word in words:
            self.assertIn(word, text)

    def assert_fails(self, arguments, *words, status=1, **options):
        self.assert_words(self.tpuctl(*arguments, status=status, **options)[1], *words)
