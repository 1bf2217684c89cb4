"""tpuctl graft as a user runs it, and the catalogue's retrained models."""
import hashlib
import io
import json
import struct
import unittest
import zipfile

from harness import CORPUS, ROOT, needs_corpus
from tpuctl_case import SSD, TpuctlCase, corpus_model

SMALL = "mobilenet_v1_0.25_128_quant"
TEMPLATE = corpus_model(f"{SSD}_edgetpu")
RETRAINED = [entry["name"] for entry in json.loads((ROOT / "models/catalogue.json").read_text())
             if "base" in entry]


def with_labels(model, names):
    file = io.BytesIO(model)
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("labels.txt", "\n".join(names))
    return file.getvalue()


@needs_corpus
class Graft(TpuctlCase):
    def graft(self, plain, template, *flags):
        (self.folder / "deer.tflite").write_bytes(plain)
        report = self.report("graft", "deer.tflite", "--template", template,
                             "--output", "deer_edgetpu.tflite", *flags)
        return report, (self.folder / "deer_edgetpu.tflite").read_bytes()

    def test_labels_and_the_anchors_scale_reach_the_results(self):
        plain, template = corpus_model(SSD).read_bytes(), TEMPLATE.read_bytes()
        scale = next(bytes_ for bytes_, in struct.iter_unpack("4s", plain)
                     if abs(struct.unpack("<f", bytes_)[0] - 0.00645306) < 1e-8)
        plain = with_labels(plain.replace(scale, struct.pack("<f", 0.005)),
                            [f"deer {number}" for number in range(90)])
        _, graft = self.graft(plain, TEMPLATE)
        with zipfile.ZipFile(io.BytesIO(graft)) as archive:
            self.assertEqual(archive.getinfo("labels.txt").header_offset, len(template))

        def objects(model, backend):
            return self.report("run", model, CORPUS / "images/grace_hopper.png",
                               "--backend", backend)["objects"]
        found = objects("deer_edgetpu.tflite", "sim")
        self.assertEqual(found[0]["label"], "deer 0")
        self.assertEqual(found, objects("deer.tflite", "cpu"))

    def test_the_templates_labels_give_way(self):
        plain = corpus_model(SMALL).read_bytes()
        with zipfile.ZipFile(io.BytesIO(plain)) as archive:
            bare = plain[:archive.infolist()[0].header_offset]
        template = corpus_model(f"{SMALL}_edgetpu")
        self.assertNotIn(b"goldfish", self.graft(bare, template)[1])
        _, graft = self.graft(with_labels(bare, ["deer"]), template)
        with zipfile.ZipFile(io.BytesIO(graft)) as archive:
            self.assertEqual([archive.read(name) for name in archive.namelist()], [b"deer"])

    def test_a_difference_comes_with_its_catalogue_entry(self):
        self.tpuctl("fetch", "--from", CORPUS, status=1)
        plain = bytearray(corpus_model(SSD).read_bytes())
        plain[len(plain) // 2] ^= 1
        report, graft = self.graft(plain, "ssd-mobilenet-v2", "--difference", "deer.difference")
        self.assertEqual((report["changed_layers"], report["layers"]), (1, 72))
        self.assertEqual(report["difference_bytes"],
                         (self.folder / "deer.difference").stat().st_size)
        self.assertEqual(report["entry"], {"name": "deer", "base": "ssd-mobilenet-v2", "files": [
            {"role": role, "name": name, "size": len(content),
             "sha256": hashlib.sha256(content).hexdigest()}
            for role, name, content in [("compiled", "deer_edgetpu.tflite", graft),
                                        ("plain", "deer.tflite", plain)]]})

    def test_a_refusal_writes_nothing(self):
        plain, template = corpus_model(SMALL), corpus_model(f"{SMALL}_edgetpu")
        (self.folder / "lone_edgetpu.tflite").symlink_to(template)
        (self.folder / "mine.tflite").write_bytes(plain.read_bytes())
        for arguments, words in [
            ([plain, "--template", "lone_edgetpu.tflite"], "put that at 'lone.tflite'"),
            ([plain, "--template", plain], "not compiled"),
            ([plain, "--template", TEMPLATE], "its graph is another"),
            ([plain, "--template", "ssd-mobilenet-v2"], "tpuctl fetch ssd-mobilenet-v2"),
            ([plain, "--template", template, "--difference", "a.difference"], "needs a template"),
        ]:
            self.assert_fails(["graft", *arguments, "--output", "out.tflite"], words)
        self.assert_fails(["graft", "mine.tflite", "--template", template, "--output",
                           "./mine.tflite"], "would overwrite", status=2)
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()),
                         ["lone_edgetpu.tflite", "mine.tflite"])


@unittest.skipUnless(RETRAINED, "the catalogue has no retrained model")
class Catalogue(TpuctlCase):
    def test_each_has_a_small_difference(self):
        sizes = {path.stem: path.stat().st_size
                 for path in (ROOT / "models/differences").glob("*.difference")}
        self.assertCountEqual(sizes, RETRAINED)
        self.assertLess(max(sizes.values()), 2_000_000)

    @needs_corpus
    def test_fetch_gets_the_base_only_when_it_must(self):
        def fetched(*flags):
            files = self.report("fetch", name, *flags, status=1)["files"][:-1]
            return {(file["entry"], file["status"]) for file in files}
        name, base = RETRAINED[0], "ssd-mobilenet-v2"
        self.assert_fails(["info", name], f"run `tpuctl fetch {name}`")
        self.assertEqual(fetched(), {(base, "failed"), (name, "failed")})
        self.assertEqual(fetched("--from", CORPUS), {(base, "installed"), (name, "installed")})
        for path in self.store.glob(f"{name}*"):
            path.write_text("damaged")
        self.assertEqual(fetched(), {(name, "installed")})
        for path in self.store.glob(f"{SSD}*"):
            path.unlink()
        self.assertEqual(fetched(), {(name, "present")})
        self.assertEqual(self.report("info", name)["task"], "detect")


if __name__ == "__main__":
    unittest.main()
