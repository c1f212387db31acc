"""A mock of the parts of Label Studio that a backend meets, and a reader of its brush masks."""

import base64
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np


def web_token(kind):
    claims = base64.urlsafe_b64encode(json.dumps({"token_type": kind}).encode()).decode()
    return f"e30.{claims.rstrip('=')}.signature"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host = self.server
        host.seen.append((self.path, self.headers["Authorization"]))
        answer = host.paths.get(self.path, 404)
        if host.needs and self.headers["Authorization"] != host.needs:
            answer = 401
        if answer == "stall":
            host.closing.wait()
        elif isinstance(answer, bytes):
            self.answer(200, answer)
        elif isinstance(answer, str):
            self.answer(302, location=answer)
        else:
            self.answer(answer)

    def do_POST(self):
        sent = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.path, self.headers["Authorization"]))
        good = self.path == "/api/token/refresh/" and sent == {"refresh": web_token("refresh")}
        self.answer(200 if good else 401, json.dumps({"access": "fresh"} if good else {}).encode())

    def answer(self, status, body=b"", location=None):
        self.send_response(status)
        if location:
            self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Host(ThreadingHTTPServer):
    """paths maps each to bytes, a status, "stall" or a URL to redirect to. needs is the
    Authorization that it insists on, and seen lists each request's path and Authorization."""

    def __init__(self, needs=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.needs, self.paths, self.seen = needs, {}, []
        self.closing = threading.Event()
        self.address = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.address}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, *_):
        """The daemon hangs up on a download that is too large."""

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()


def brush_mask(region):
    bits = "".join(f"{byte:08b}" for byte in region["value"]["rle"])
    at = 0

    def take(count):
        nonlocal at
        at += count
        return int(bits[at - count : at], 2)

    total, word = take(32), take(5) + 1
    widths = [take(4) + 1 for _ in range(4)]
    values = bytearray()
    while len(values) < total:
        repeat, count = take(1), take(widths[take(2)]) + 1
        values += bytes([take(word)] * count if repeat else [take(word) for _ in range(count)])
    shape = (region["original_height"], region["original_width"], 4)
    return np.frombuffer(values, np.uint8).reshape(shape)[..., 3] > 0
