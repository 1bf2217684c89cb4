"""A recorded flight, gone through once."""
import array
import datetime
import json
import os
import pty
import resource
import signal
import struct
import subprocess
import unittest
from pathlib import Path

from autopilot import ATTITUDE, CHANNELS, POSITION, report
from feed_harness import (DEADLINE, ENVIRONMENT, TINY, FeedTest, address_of, ffmpeg, make_clip,
                          play, probe, read_results, run_feed, udp_socket, wait_for)
from harness import BIN, CORPUS, needs_corpus, output_of
from sightings_harness import read_sightings

H264 = ["-c:v", "libx264", "-preset", "veryfast", "-pix_fmt", "yuv420p"]
SMALL = {"size": "160x120", "rate": 10}


def tone(seconds):
    return ["-f", "lavfi", "-i", f"sine=440:d={seconds}"]


def packets(path, kind):
    listing = output_of("ffprobe", "-v", "error", "-select_streams", kind, "-show_data_hash", "md5",
                        "-show_entries", "packet=pts_time,data_hash", "-of", "json", path)
    return json.loads(listing)["packets"]


def frame_times(path):
    times = sorted(float(packet["pts_time"]) for packet in packets(path, "v"))
    return [round(time - times[0], 3) for time in times]


def sound(path):
    decoded = ffmpeg("-i", path, "-ar", "8000", "-ac", "1", "-f", "s16le", "-")
    return array.array("h", decoded.stdout)


def with_exif(jpeg, time, zone):
    """The picture with a DateTimeOriginal and an OffsetTimeOriginal."""
    tiff = (b"II*\0" + struct.pack("<IHHHIII", 8, 1, 0x8769, 4, 1, 26, 0)
            + struct.pack("<HHHIIHHIII", 2, 0x9003, 2, 20, 56, 0x9011, 2, 7, 76, 0)
            + f"{time}\0{zone}\0".encode())
    return jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(tiff) + 8) + b"Exif\0\0" + tiff + jpeg[2:]


class Once(FeedTest):
    def setUp(self):
        super().setUp()
        self.output = self.folder / "out ! #1.mp4"
        self.results = self.folder / "results.jsonl"

    def once(self, clip, *arguments, status=0):
        done = run_feed(*TINY, "--source", clip, "--once", *arguments)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertEqual(list(self.folder.glob("*.part")), [])
        return done

    def annotate(self, clip, *arguments, **options):
        return self.once(clip, "--output", self.output, "--results", self.results, *arguments,
                         **options)

    def test_every_frame_keeps_its_time_and_the_sound_is_copied(self):
        clip = make_clip(self.folder / "phone 100%.mp4", *tone(2), *H264, "-c:a", "aac", "-vf",
                         "select='lt(n,10)+not(mod(n,7))'", "-vsync", "vfr", seconds=2)
        done = self.annotate(clip)
        times = frame_times(clip)
        self.assertEqual(frame_times(self.output), times)
        self.assertEqual([round(line["pts_ns"] / 1e9, 3) for line in read_results(self.results)],
                         times)
        copied, original = ([packet["data_hash"] for packet in packets(path, "a")]
                            for path in (self.output, clip))
        self.assertEqual(copied[:85], original[1:86], "two seconds, after the encoder's run-up")
        video = probe(self.output)
        self.assertEqual([video["codec_name"], video["pix_fmt"]], ["h264", "yuv420p"])
        movie = self.output.read_bytes()
        self.assertLess(movie.index(b"moov"), movie.index(b"mdat"))
        self.assertRegex(done.stdout, rf"Done: +{len(times)} frames")
        for label in ("red", "blue"):
            self.assertIn(f"  {label}: 1 tracked, at most 1 at once", done.stdout)
        self.assertNotIn("rtsp", done.stdout)
        self.assertEqual(done.stderr, "")
        drawn = play(str(self.output), 5)[-1]
        self.annotate(clip, "--style", "none")
        plain = play(str(self.output), 5)[-1]
        self.assertGreater(sum(abs(a - b) > 60 for a, b in zip(drawn, plain)), 1000)

    def test_a_dvr_file_of_odd_size_with_plain_sound_becomes_what_a_phone_plays(self):
        clip = make_clip(self.folder / "dvr.avi", *tone(1), "-c:v", "mjpeg", "-c:a", "pcm_s16le",
                         "-ar", "8000", size="161x121", rate=10)
        self.annotate(clip)
        video = probe(self.output)
        self.assertEqual([video[key] for key in ("width", "height", "pix_fmt", "nb_read_frames")],
                         [160, 120, "yuv420p", "10"])
        samples = sound(self.output)
        self.assertAlmostEqual(len(samples), 8000, delta=600)
        rises = sum(a < 0 <= b for a, b in zip(samples[2000:6000], samples[2001:]))
        self.assertAlmostEqual(rises, 220, delta=2)

    def test_sound_that_nothing_decodes_is_left_out(self):
        clip = make_clip(self.folder / "clip.mp4", *tone(1), *H264, **SMALL)
        clip.write_bytes(clip.read_bytes().replace(b"mp4a", b"zzzz").replace(b"esds", b"yyyy"))
        self.assertIn("the sound cannot be decoded", self.annotate(clip).stderr)
        self.assertEqual(probe(self.output)["nb_read_frames"], "10")

    def test_frames_that_gstreamer_would_blank_are_refused(self):
        done = self.once(self.clip(size="322x242"), status=1)
        self.assertIn("Convert it to H.264", done.stderr)

    def test_a_rotated_video_is_turned_upright(self):
        turned = make_clip(self.folder / "turned.mov", *H264, **SMALL)
        # No flag sets the track's matrix in every version of ffmpeg.
        upright, quarter = (struct.pack(">9i", a, b, 0, -b, a, 0, 0, 0, 1 << 30)
                            for a, b in ((1 << 16, 0), (0, 1 << 16)))
        before, _, after = turned.read_bytes().rpartition(upright)
        turned.write_bytes(before + quarter + after)
        self.annotate(turned, "--style", "none", "--backend", "cpu")
        video = probe(self.output)
        self.assertEqual([video["width"], video["height"], "side_data_list" in video],
                         [120, 160, False])
        ours, players = play(str(self.output), 1)[0], play(str(turned), 1)[0]
        self.assertLess(sum(abs(a - b) > 60 for a, b in zip(ours, players)), 300)

    def test_joined_recordings_of_two_sizes_go_on_in_time(self):
        joined = self.folder / "joined.ts"
        joined.write_bytes(b"".join(
            make_clip(self.folder / "part.ts", *H264, size=size, rate=10).read_bytes()
            for size in ("160x120", "320x240")))
        self.annotate(joined)
        self.assertEqual(probe(self.output)["nb_read_frames"], "20")
        self.assertAlmostEqual(frame_times(self.output)[-1], 1.9, delta=0.3)

    def test_it_waits_for_an_output_and_can_be_interrupted(self):
        clip = make_clip(self.folder / "long.mp4", *tone(40), *H264, "-c:a", "aac", "-ar", "8000",
                         size="64x48", seconds=40)
        os.mkfifo(self.results)
        feed = self.start("--source", clip, "--once", "--output", self.output, "--results",
                          self.results, rtsp=None,
                          preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
        feed.expect("Inference:")
        feed.process.send_signal(signal.SIGHUP)  # as under nohup, when the terminal is closed

        def is_held_up():
            feed.process.send_signal(signal.SIGUSR1)
            return "900 frames" in feed.log
        wait_for(is_held_up, "the queue of results to fill")
        feed.process.send_signal(signal.SIGINT)
        self.assertEqual(feed.stop(signal.SIGINT), 130, feed.log)
        self.assertEqual(probe(self.output)["nb_read_frames"], "900")
        self.assertAlmostEqual(len(sound(self.output)) / 8000, 36, delta=1)

    def test_the_aircrafts_configuration_will_do_and_duration_is_the_videos(self):
        config = self.config('[source]\nwait = true\n[record]\nfolder = "clips"\n'
                             '[mavlink]\nserial = "absent"\n[inference]\ntrack = false\n')
        done = self.once(self.clip(**SMALL), "--config", config, "--duration", "0.5", "--rtsp",
                         "127.0.0.1:0")
        self.assertIn("  red: at most 1 at once, in 5 frames", done.stdout)
        self.assertIn("rtsp://127.0.0.1:", done.stdout)
        self.assertFalse((self.folder / "clips").exists())

    def test_every_shipped_profile_will_do(self):
        clip, receiver = self.clip(seconds=0.2, **SMALL), self.enterContext(udp_socket())
        profiles = list((Path(__file__).parents[3] / "configs").glob("*.toml"))
        self.assertIn("zero-w-analogue.toml", [profile.name for profile in profiles])
        labels = self.folder / "labels.txt"
        labels.write_text("person\ncar\ntie\n")
        for profile in profiles:
            with self.subTest(profile.name):
                done = self.once(clip, "--config", profile, "--tiles", "off", "--rtsp",
                                 "127.0.0.1:0", "--udp", address_of(receiver), "--labels-file",
                                 labels)
                self.assertNotIn("Report:", done.stdout, "the service's folder is left alone")
                self.assertRegex(done.stdout, "Done: +2 frames")

    def test_the_logs_overlay_switch_acts_on_the_very_frame(self):
        log = self.folder / "flight.tlog"
        log.write_bytes(b"".join(
            struct.pack(">Q", 1750000000000000 + tick * 100000)
            + report(message, tick / 10, (2000 if 4 <= tick < 7 else 1000,) * 18)
            for tick in range(12) for message in (CHANNELS, ATTITUDE, POSITION)))
        config = self.config('[switches]\noverlay = 7\n[telemetry]\nfile = "flight.tlog"\n'
                             'offset_seconds = 0.02\n')
        clip = self.clip(rate=10)
        self.annotate(clip, "--config", config, "--backend", "cpu")
        plain = play(str(clip), 1)[0]
        drawn = [sum(abs(a - b) > 90 for a, b in zip(frame, plain)) > 500
                 for frame in play(str(self.output), 10)]
        self.assertEqual(drawn, [False] * 4 + [True] * 3 + [False] * 3)

    def test_the_trackers_keys_reach_the_tiles_even_without_tracking(self):
        clip = make_clip(self.folder / "clip.mkv", "-c:v", "mjpeg", "-vf",
                         "drawbox=c=gray:t=fill:enable='gt(n,14)'", seconds=3, rate=10)

        def regions(keys):
            config = self.config(f'[inference]\ntiles = "3x3"\ntiles_per_frame = 3\n{keys}')
            done = self.once(clip, "--config", config, "--backend", "cpu", "--no-track",
                             "--results", "-")
            return [json.loads(line)["regions"] for line in done.stdout.splitlines()]

        usual = regions("")
        self.assertEqual(regions("memory_time = 2\n"), usual)
        self.assertNotEqual(regions("fade_time = 0\nmemory_time = 0\n"), usual)

    def test_results_on_standard_output_have_it_to_themselves(self):
        clip = self.clip(seconds=0.3, **SMALL)
        config = self.config('[inference]\nresults = "-"\n')
        for arguments in (["--results", "-"], ["--config", config], ["--results", "/dev/stdout"]):
            with self.subTest(arguments):
                done = self.once(clip, *arguments)
                self.assertEqual([json.loads(line)["pts_ns"] for line in done.stdout.splitlines()],
                                 [0, 100000000, 200000000])
                self.assertIn("Found:", done.stderr)
        self.assertFalse((self.folder / "-").exists() or Path("-").exists())

    def sightings_of(self, source):
        folder = self.folder / f"sightings of {source.name}"
        self.once(source, "--sightings", folder)
        [run] = (path for path in folder.iterdir() if path.is_dir())
        return read_sightings(run)

    def test_a_photograph_or_a_very_short_clip_gives_its_detections_as_sightings(self):
        for name, frames in (("photo.jpg", 1), ("photo.png", 1), ("two.mp4", 2), ("four.mp4", 4)):
            with self.subTest(name):
                source = make_clip(self.folder / name, "-frames:v", str(frames))
                self.assertEqual(sorted(seen["label"] for seen in self.sightings_of(source)),
                                 ["blue", "red"])

    def test_sightings_are_dated_by_the_file(self):
        filmed = datetime.datetime(2024, 5, 6, 7, 8, 9, tzinfo=datetime.timezone.utc)
        tagged = make_clip(self.folder / "tagged.mp4", *H264, "-metadata",
                           "creation_time=2024-05-06T07:08:09Z", **SMALL)
        bare = make_clip(self.folder / "bare.mp4", *H264, seconds=4, **SMALL)
        os.utime(bare, (filmed.timestamp() + 4,) * 2)
        photo = make_clip(self.folder / "photo.jpg", "-frames:v", "1")
        photo.write_bytes(with_exif(photo.read_bytes(), "2024:05:06 09:38:09", "+02:30"))
        for source in (tagged, bare, photo):
            with self.subTest(source.name):
                seen = datetime.datetime.fromisoformat(self.sightings_of(source)[0]["time"])
                self.assertAlmostEqual((seen - filmed).total_seconds(), 0.5, delta=1)

    @needs_corpus
    def test_a_data_track_gets_no_warning(self):
        clip = self.folder / "gopro.mp4"
        ffmpeg("-i", CORPUS / "misread/data_track.mp4", *tone(2), "-map", "0", "-map", "1", "-c:v",
               "copy", "-c:d", "copy", "-tag:d", "gpmd", clip).check_returncode()
        self.assertIn(b"gpmd", clip.read_bytes())
        self.assertEqual(self.annotate(clip, "--duration", "0.2").stderr, "")

    def test_an_mp4_without_its_whole_index_is_said_to_be_cut_off(self):
        clip = make_clip(self.folder / "clip.mp4", *H264, **SMALL)
        index = clip.read_bytes().index(b"moov") - 4
        for length in (index + 200, index, index // 2):
            os.truncate(clip, length)
            for mode in (["--once"], ["--rtsp", "off"]):
                done = run_feed(*TINY, "--source", clip, *mode)
                self.assertEqual(done.returncode, 1)
                self.assertIn("was cut off before its index", done.stderr)

    @needs_corpus
    def test_thermal_counts_show_the_person(self):
        clip = self.folder / "thermal.mkv"
        ffmpeg("-loop", "1", "-i", CORPUS / "misread/thermal16.png", "-frames:v", "1", "-c:v",
               "ffv1", "-pix_fmt", "gray16le", clip).check_returncode()
        done = run_feed("--source", clip, "--once", "--output", self.output, "--style", "none",
                        "--model", CORPUS / "models/mobilenet_ssd_v2_coco_quant_postprocess.tflite",
                        "--backend", "cpu", "--results", "-")
        self.assertIn(0, [found["class"] for found in json.loads(done.stdout)["objects"]])
        picture = play(str(self.output), 1)[0]
        self.assertGreater(max(picture) - min(picture), 180)

    def test_a_terminal_gets_a_progress_bar(self):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        subprocess.run([BIN / "drone-feed", *TINY, "--source", self.clip(**SMALL), "--once"],
                       stdout=subprocess.DEVNULL, stderr=terminal, env=ENVIRONMENT, check=True,
                       timeout=DEADLINE)
        self.assertRegex(os.read(screen, 4096).decode(), r"\[[#-]{24}\] \d+%  frame \d+.*\r")

    def test_a_file_that_was_cut_off_is_kept_as_far_as_it_goes(self):
        clip = make_clip(self.folder / "crash.mkv", "-c:v", "mjpeg", seconds=4, **SMALL)
        os.truncate(clip, clip.stat().st_size // 2)
        self.assertIn("0:04 long, but its pictures end at 0:02", self.annotate(clip).stderr)
        self.assertGreater(int(probe(self.output)["nb_read_frames"]), 15)

    def test_a_full_disk_is_an_error_and_costs_no_earlier_file(self):
        clip = self.clip(noise=80, seconds=4, **SMALL)
        self.output.write_text("earlier")
        feed = self.start(
            "--source", clip, "--once", "--output", self.output, rtsp=None,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50000, 50000)))
        self.assertEqual(feed.wait(), 1, feed.log)
        self.assertIn(f"cannot write {self.output}", feed.log)
        self.assertEqual(self.output.read_text(), "earlier")
        self.assertEqual(list(self.folder.glob("*.part")), [])

    def test_mistakes_are_named_and_harm_nothing(self):
        clip = make_clip(self.folder / "clip.mp4", *H264, **SMALL)
        original = clip.read_bytes()
        link, notes, song = (self.folder / name for name in ("link.mp4", "notes.mp4", "song.wav"))
        link.symlink_to(clip)
        notes.write_text("not a video\n" * 50)
        ffmpeg(*tone(1), song).check_returncode()
        for source, arguments, message in [
                (clip, ["--output", link], "would overwrite the file of --source"),
                (clip, ["--results", clip], "would overwrite the file of --source"),
                (clip, ["--output", self.output, "--results", self.output], "file of --output"),
                (clip, ["--output", self.folder / "no/out.mp4"], "No such file or directory"),
                (clip, ["--output", self.folder / "out"], "writes MP4"),
                (clip, ["--output", self.folder], "is a folder"),
                (clip, ["--output", link.with_stem("new"), "--classes", "cat"], "cat"),
                ("demo", [], "needs a video file"),
                (self.folder / "absent.mp4", [], "No such file or directory"),
                (notes, [], "has no video that GStreamer can decode"),
                (song, [], "only sound")]:
            with self.subTest(message):
                self.assertIn(message, self.once(source, *arguments, status=1).stderr)
        self.assertEqual(clip.read_bytes(), original)
        self.assertEqual(len(list(self.folder.iterdir())), 4)
        alone = run_feed("--source", clip, "--output", self.output)
        self.assertEqual(alone.returncode, 2)
        self.assertIn("--output requires --once", alone.stderr)


if __name__ == "__main__":
    unittest.main()
