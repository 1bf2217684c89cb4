"""Clients of drone-feed's page that need no browser, and a media server to publish to."""
import contextlib
import http.client
import json
import os
import random
import re
import socket
import socketserver
import struct
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from feed_harness import DEADLINE, wait_for

WEB = ["--web", "127.0.0.1:0"]


def page_of(feed):
    return feed.expect(r"Page: +(http://[^/]+/)")[1]


def request(page, path, body=None, method=None, **headers):
    """Gives the reply with its `body`. The path is sent as it is, and all but bytes as JSON."""
    if body is not None and not isinstance(body, bytes):
        body = json.dumps(body).encode()
    with contextlib.closing(http.client.HTTPConnection(urlsplit(page).netloc,
                                                       timeout=DEADLINE)) as connection:
        connection.request(method or ("GET" if body is None else "POST"), path, body, headers)
        reply = connection.getresponse()
        reply.body = reply.read()
    return reply


def get_json(page, path):
    reply = request(page, path)
    assert reply.status == 200, reply.body
    return json.loads(reply.body)


def write_run(run, finds, source="camera"):
    """A run as release 3ae525c wrote it, flown up and down a field. Each of the `finds` is a
    sighting's own fields, and the bytes of its two pictures."""
    def place(east, north):
        return [round(47 + north / 111_200, 7), round(8 + east / 75_800, 7)]

    def along_the_way(share):
        leg, part = divmod(share * 10, 1)
        return 40 * leg, 400 * (1 - part if leg % 2 else part)

    (run / "pictures").mkdir(parents=True)
    start, scatter = 1_750_000_000_000, random.Random(1)
    lines = [{"format": "tpuinfer-sightings", "version": 1, "started_ms": start, "source": source}]
    lines += [{"path": place(*along_the_way(second / 600)), "time_ms": start + 1000 * second,
               "height_m": 40, "altitude_m": 440, "in_view": []} for second in range(600)]
    for number, (fields, crop, around) in enumerate(finds, 1):
        east, north = along_the_way(share := number / (len(finds) + 1))
        time_ms = start + round(600_000 * share)
        lines.append({"sighting": number, "label": "person", "first_ms": time_ms,
                      "last_ms": time_ms, "seconds": 600 * share, "views": 5, "score": 0.6,
                      "place": place(east + scatter.uniform(-20, 20), north), "radius_m": 15,
                      "moving": False, "box": [0.4, 0.4, 0.5, 0.5], **fields})
        if crop:
            (run / f"pictures/{number}.jpg").write_bytes(crop)
            (run / f"pictures/{number}-around.jpg").write_bytes(around)
    (run / "journal.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


class Stream:
    """A reply that has no end."""

    def __init__(self, page, path, receive_buffer=None):
        self.socket = socket.socket()
        if receive_buffer:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        self.socket.settimeout(DEADLINE)
        server = urlsplit(page)
        self.socket.connect((server.hostname, server.port))
        self.socket.sendall(f"GET {path} HTTP/1.1\r\nHost: {server.netloc}\r\n\r\n".encode())
        self.file = self.socket.makefile("rb")
        status = self.file.readline()
        while self.file.readline().strip():
            pass
        if b" 200 " not in status:
            reason = status + self.file.read()
            self.__exit__()
            raise ConnectionError(reason.decode())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.file.close()
        self.socket.close()


class WebViewer(Stream):
    def __init__(self, page, **options):
        super().__init__(page, "/api/video", **options)

    def fragment(self):
        """The bytes of the next picture, with any header that comes before it."""
        data, kind = b"", b""
        while kind != b"mdat":
            if len(head := self.file.read(8)) < 8:
                raise ConnectionError("the stream has ended")
            size, kind = struct.unpack("!I4s", head)
            data += head + self.file.read(size - 8)
        return data

    def frame(self):
        """The next picture's number, and whether it is a keyframe."""
        data = self.fragment()
        moof = data.index(b"mfhd") - 12
        return struct.unpack_from("!I", data, moof + 20)[0], data[moof + 96] == 2


class Events(Stream):
    def __init__(self, page, after=None):
        super().__init__(page, "/api/events" + (f"?after={after}" if after else ""))
        self.last_id = None

    def next(self, wanted):
        """The lines of the next event of that name, parsed."""
        name, lines = "", []
        while line := self.file.readline().decode():
            field, _, value = line.rstrip("\n").partition(": ")
            if field == "id":
                self.last_id = value
            elif field == "event":
                name, lines = value, []
            elif field == "data":
                lines.append(json.loads(value))
            elif name == wanted:
                return lines
        raise ConnectionError("the events have ended")


def come_and_go(feed, visitors):
    """Four viewers stay, of which one stalls, while the visitors each take a picture and leave."""
    def descriptors():
        return len(os.listdir(f"/proc/{feed.process.pid}/fd"))

    def watch():
        with WebViewer(page) as viewer:
            numbers = [viewer.frame()[0]]
            while not done.is_set() or len(numbers) < 2:
                numbers.append(viewer.frame()[0])
        return len(numbers), numbers[-1] - numbers[0] + 1 - len(numbers)

    def visit(_):
        with WebViewer(page) as viewer, Events(page) as events:
            assert viewer.frame()[1], "a viewer did not start at a keyframe"
            events.next("status")
        get_json(page, "/api/sightings")

    page, done = page_of(feed), threading.Event()
    feed.wait_frames(10)
    before = descriptors()
    with WebViewer(page, receive_buffer=2048), ThreadPoolExecutor(5) as pool:
        watchers = [pool.submit(watch) for _ in range(3)]
        try:
            list(pool.map(visit, range(visitors)))
        finally:
            done.set()
    with contextlib.suppress(AssertionError):
        wait_for(lambda: not feed.counters()["viewers"] and descriptors() <= before, "")
    seen, missing = map(sum, zip(*(watcher.result() for watcher in watchers)))
    return {"frames_watched": seen, "frames_missing": missing,
            "descriptor_growth": descriptors() - before}


class MediaServer(socketserver.ThreadingTCPServer):
    """Takes what is published over RTSP's own connection, and counts its pictures."""
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Publication)
        self.state = "on"  # or "off", which hangs up, or "frozen", which reads nothing
        self.frames, self.description = 0, ""
        self.url = f"rtsp://127.0.0.1:{self.server_address[1]}/drone"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.state = "off"
        self.shutdown()
        self.server_close()


class _Publication(socketserver.StreamRequestHandler):
    def handle(self):
        with contextlib.suppress(OSError, struct.error):
            while self.server.state != "off":
                if self.server.state == "frozen":
                    time.sleep(0.05)
                elif not (first := self.rfile.peek(1)[:1]):
                    return
                elif first == b"$":
                    self.take_packet()
                else:
                    self.answer()

    def take_packet(self):
        channel, length = struct.unpack("!xBH", self.rfile.read(4))
        marker, = struct.unpack_from("!xB", self.rfile.read(length))
        self.server.frames += channel == 0 and marker >> 7

    def answer(self):
        head = ""
        while (line := self.rfile.readline().decode()).strip():
            head += line
        if length := re.search(r"Content-Length: (\d+)", head):
            self.server.description = self.rfile.read(int(length[1])).decode()
        echoed = "".join(re.findall(r"(?m)^(?:CSeq|Transport): .*\n", head))
        self.wfile.write(f"RTSP/1.0 200 OK\r\n{echoed}Session: 1\r\n"
                         "Public: OPTIONS, ANNOUNCE, SETUP, RECORD, TEARDOWN\r\n\r\n".encode())
