"""tpuctl fetch, from folders and from a loopback server. Every run is --offline."""
import http.server
import json
import os
import resource
import signal
import socket
import threading
import unittest

from harness import CORPUS, ROOT, needs_corpus
from tpuctl_case import SSD, TpuctlCase, corpus_model

FIRMWARE = "apex_latest_single_ep.bin"
FIRMWARE_SIZE = 10783
SELF_TEST = [corpus_model("testconv1-edgetpu"),
             CORPUS / "reference/testconv1-edgetpu/testconv1-test-input.bin",
             CORPUS / "reference/testconv1-edgetpu/testconv1-expected-output.bin"]


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path.startswith("/moved/"):
            self.send_response(302)
            self.send_header("Location", self.path.removeprefix("/moved"))
            return self.end_headers()
        self.server.requests.append(self.path)
        body = self.server.files.get(self.path[1:])
        if body is None:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:self.server.sends])
        self.server.may_close.wait(60)

    def log_message(self, *_):
        pass


class Fetch(TpuctlCase):
    def serve(self, files, sends=None):
        server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        server.files, server.sends, server.requests = files, sends, []
        server.may_close = threading.Event()
        server.may_close.set()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        for cleanup in server.server_close, server.shutdown, server.may_close.set:
            self.addCleanup(cleanup)
        return server

    def installed(self):
        return sorted(path.name for path in self.store.glob("*"))

    def statuses(self, *arguments, **options):
        """The firmware is in no mirror here, so the exit status is 1."""
        files = self.report("fetch", *arguments, status=1, **options)["files"]
        self.assertEqual((files[-1]["file"], files[-1]["status"]), (FIRMWARE, "failed"))
        return [file["status"] for file in files[:-1]]

    def test_lists_the_catalogue_file(self):
        pinned = json.loads((ROOT / "models/catalogue.json").read_text())
        listed = self.report("fetch", "--list")["entries"]
        self.assertEqual([(entry["name"], entry["bytes"], entry["installed"]) for entry in listed],
                         [(entry["name"], sum(file["size"] for file in entry["files"]), False)
                          for entry in pinned])

    def test_names_what_is_wrong_with_the_request(self):
        self.assert_fails(["fetch", "yolo"], "'yolo'", "ssd-mobilenet-v2")
        self.assert_fails(["fetch", "--from", "nowhere"], "nowhere", "neither a folder")
        self.store.write_text("a file in the way")
        self.assert_fails(["fetch"], "cannot make the folder")

    def test_a_bad_download_installs_nothing(self):
        for files, sends, words in [
            ({FIRMWARE: bytes(FIRMWARE_SIZE)}, None, "wrong SHA-256"),
            ({FIRMWARE: b"<html>Sign in to the Wi-Fi</html>"}, None, "wrong SHA-256"),
            ({FIRMWARE: bytes(FIRMWARE_SIZE + 1)}, None, "longer than"),
            ({FIRMWARE: bytes(FIRMWARE_SIZE)}, 100, "cannot download"),
            ({}, None, "404"),
        ]:
            url = self.serve(files, sends).url
            self.assert_fails(["fetch", "firmware", "--from", url], FIRMWARE, words, "again")
            self.assertEqual(self.installed(), [])

    def test_a_dead_server_is_named_without_its_password(self):
        with socket.socket() as unheard:
            unheard.bind(("127.0.0.1", 0))
            url = f"http://pilot:secret@127.0.0.1:{unheard.getsockname()[1]}"
            errors = self.tpuctl("fetch", "--from", url, status=1)[1]
        self.assertIn("cannot reach http://127.0.0.1", errors)
        self.assertNotIn("secret", errors)

    def test_an_interrupted_download_leaves_nothing(self):
        server = self.serve({FIRMWARE: bytes(FIRMWARE_SIZE)}, sends=6000)
        server.may_close.clear()
        with self.start("fetch", "firmware", "--from", server.url,
                        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
            self.assertIn(f"% {FIRMWARE}", process.stderr.readline())
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(60), -signal.SIGINT)
        self.assertEqual(self.installed(), [])

    def test_a_wrong_file_in_a_folder_is_named(self):
        (self.folder / FIRMWARE).write_bytes(bytes(FIRMWARE_SIZE))
        self.assert_fails(["fetch", "firmware", "--from", "."], f"./{FIRMWARE}", "wrong SHA-256")
        self.assertEqual(self.installed(), [])

    @needs_corpus
    def test_a_signal_in_the_middle_of_writing_leaves_nothing(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))
        self.tpuctl("fetch", "testconv1", "--from", CORPUS, preexec_fn=limit_files,
                    status=-signal.SIGXFSZ)
        self.assertEqual(self.installed(), [])

    @needs_corpus
    def test_downloads_only_what_is_missing_or_damaged(self):
        server = self.serve({path.name: path.read_bytes() for path in SELF_TEST})
        env = dict(os.environ, TPUINFER_MIRROR=server.url + "/moved")
        self.assertEqual(self.statuses("testconv1", env=env), ["installed"] * 3)
        (self.store / SELF_TEST[1].name).write_bytes(bytes(3072))
        server.requests.clear()
        self.assertEqual(self.statuses("testconv1", env=env), ["present", "installed", "present"])
        self.assertEqual(server.requests, [f"/{SELF_TEST[1].name}", f"/{FIRMWARE}"])
        for path in SELF_TEST:
            self.assertEqual((self.store / path.name).read_bytes(), path.read_bytes())

    @needs_corpus
    def test_finds_renamed_files_and_survives_a_loop_of_links(self):
        deep = self.folder / "stick/a/b"
        deep.mkdir(parents=True)
        (deep / "loop").symlink_to(self.folder / "stick")
        (deep / "dangling").symlink_to("nowhere")
        for number, path in enumerate(SELF_TEST):
            (deep / f"file {number}").write_bytes(path.read_bytes())
        self.assertEqual(self.statuses("testconv1", "--from", "stick"), ["installed"] * 3)

    @needs_corpus
    def test_missing_firmware_does_not_lose_the_detector(self):
        self.assert_fails(["fetch", "--from", CORPUS],
                          f"installed in {self.store}: ssd-mobilenet-v2\n",
                          "not installed: firmware, which a real Coral needs", "without --offline")
        self.assertEqual(self.installed(),
                         ["coco_labels.txt", f"{SSD}.tflite", f"{SSD}_edgetpu.tflite"])
        self.assertEqual(self.report("info", "ssd-mobilenet-v2")["task"], "detect")

    @needs_corpus
    def test_every_pinned_hash_is_the_corpus_files(self):
        self.assertEqual(set(self.statuses("--all", "--from", CORPUS)), {"installed"})


if __name__ == "__main__":
    unittest.main()
