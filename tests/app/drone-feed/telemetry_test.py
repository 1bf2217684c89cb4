"""drone-feed with a flight controller on a wire, on UDP and in a log."""
import os
import struct
import unittest

from autopilot import (COMMAND_ACK, COMMAND_LONG, HEARTBEAT, Autopilot, Betaflight, log_of, packet,
                       pseudo_terminal)
from feed_harness import TINY, FeedTest, address_of, ffmpeg, play, run_feed, udp_socket, wait_for

VIEW = "[view]\nhfov_degrees = 90\npitch_degrees = -90\n"


class Link(FeedTest):
    def on_wire(self, section, settings="", *arguments):
        wire, port = self.enterContext(pseudo_terminal())
        config = self.config(f'[{section}]\nserial = "{port}"\n{settings}')
        return wire, self.start("--source", self.clip(), "--config", config, *arguments, rtsp="off")

    def on_udp(self, settings="", *arguments, rtsp="off"):
        station = self.enterContext(udp_socket())
        feed = self.start("--source", self.clip(), "--config", self.config(settings), "--mavlink",
                          address_of(station), *arguments, rtsp=rtsp)
        station.connect(station.recvfrom(999)[1])
        return self.enterContext(Autopilot(station.fileno())), feed

    def check_recording_follows(self, feed, switch):
        def size():
            return sum(file.stat().st_size for file in self.folder.glob("clips/*.ts"))

        def is_paused():
            before = size()
            feed.wait_frames(30)
            return size() == before

        wait_for(size, "a recording")
        switch(False)
        wait_for(is_paused, "the recording to stop")
        switch(True)
        wait_for(lambda: len(list(self.folder.glob("clips/*.ts"))) == 2, "a new segment")
        feed.wait_frames(10)
        self.assertEqual(feed.stop(), 0)
        for segment in self.folder.glob("clips/*.ts"):
            self.assertEqual(ffmpeg("-i", segment, "-f", "null", "-").stderr, b"")

    def test_it_asks_for_rates_and_obeys_the_radio(self):
        wire, feed = self.on_wire("mavlink", "[switches]\nrecord = 7\n", "--record",
                                  self.folder / "clips")
        autopilot = self.enterContext(Autopilot(wire))
        wait_for(lambda: {30, 33, 65} <= set(autopilot.intervals), "requests for telemetry")
        self.check_recording_follows(feed, lambda high: autopilot.switch(7, high))
        commands = {struct.unpack_from("<H", body, 28) for body in autopilot.heard[COMMAND_LONG]}
        self.assertEqual(commands, {(511,)})

    def test_a_ground_station_starts_and_stops_the_recording(self):
        autopilot, feed = self.on_udp("", "--record", self.folder / "clips")
        self.check_recording_follows(feed, lambda on: autopilot.command(2500 if on else 2501))
        self.assertEqual([struct.unpack_from("<HB", ack) for ack in autopilot.heard[COMMAND_ACK]],
                         [(2501, 0), (2500, 0)])
        self.assertEqual(autopilot.heard[COMMAND_LONG], [], "nothing here needs telemetry")

    def test_its_neighbours_on_the_link_are_named(self):
        autopilot, feed = self.on_udp(VIEW)
        wait_for(lambda: autopilot.heard[COMMAND_LONG], "requests for telemetry")
        for sender, kind, firmware, words in [
                ((2, 1), 2, 3, "several aircraft, systems 1 and 2.* Set system_id"),
                ((1, 100), 30, 8, "another MAVLink camera, so this one is now component 105"),
                ((1, 190), 6, 8, "system 1 is a ground station's.* failsafe")]:
            autopilot.send(packet(HEARTBEAT, struct.pack("<4x2B", kind, firmware), sender))
            feed.expect(words)

    def test_betaflights_radio_is_obeyed(self):
        wire, feed = self.on_wire("msp", "[switches]\nrecord = 6\n", "--record",
                                  self.folder / "clips")
        betaflight = self.enterContext(Betaflight(wire))
        self.check_recording_follows(feed, lambda high: betaflight.switch(6, high))

    def test_a_switch_hides_the_boxes(self):
        autopilot, feed = self.on_udp("[switches]\noverlay = 8\n[overlay]\nstatus_line = false\n",
                                      rtsp="127.0.0.1:0")

        def has_boxes():
            picture = play(feed.url, 1)[0][44 * 320 * 3:]  # below the simulated Coral's badge
            plain = [abs(red - blue) < 40 and abs(green - 128) < 40
                     for red, green, blue in zip(*[iter(picture)] * 3)]
            return plain.count(False) > 2 * 44 * 34

        for high in (True, False, True):
            autopilot.switch(8, high)
            wait_for(lambda: has_boxes() == high, "the switch to be obeyed")

    def test_a_silent_or_garbled_port_is_explained(self):
        for name, controller in (("msp", Betaflight), ("mavlink", Autopilot)):
            wire, feed = self.on_wire(name)
            feed.expect(rf"(?i)is silent. Check that TX goes to RX.* {name}.* at 115200 baud")
            wait_for(lambda: os.write(wire, b"\x80\x00\xf8") and "is not a flight" in feed.log,
                     "a word about the noise")
            with controller(wire):
                feed.expect("The flight controller is heard")
            feed.stop()


class Log(FeedTest):
    def replay(self, log, settings=VIEW, seconds="0.3"):
        file = self.folder / "flight.tlog"
        file.write_bytes(log)
        return run_feed(*TINY, "--source", self.clip(seconds=3), "--rtsp", "off", "--telemetry",
                        file, "--config", self.config(settings), "--duration", seconds)

    def test_a_sound_one_gets_no_warning(self):
        run = self.replay(log_of(seconds=5))
        self.assertEqual((run.returncode, run.stderr), (0, ""))
        self.assertIn("with positions from 0 s to 4.9 s", run.stdout)

    def test_what_is_amiss_is_said_with_its_remedy(self):
        log = log_of(seconds=5)
        for given, settings, status, message in [
                (log[:-9], VIEW, 0, "is truncated.* after 4.9 s.* copy the log again"),
                (log, "", 0, r"Under \[view\].* give hfov_degrees"),
                (log, VIEW + "[telemetry]\noffset_seconds = 60\n", 1,
                 "does not overlap the video: it ends 55.1 s before.* set offset_seconds"),
                (log, VIEW + "[telemetry]\noffset_seconds = -60\n", 0,
                 "does not overlap the video, which ended.* set offset_seconds"),
                (b"\xa3\x95\x80\x80YFMT" * 99, VIEW, 1, "no MAVLink packets. It must be a .tlog")]:
            with self.subTest(message):
                run = self.replay(given, settings)
                self.assertRegex(run.stderr, message)
                self.assertEqual(run.returncode, status)


if __name__ == "__main__":
    unittest.main()
