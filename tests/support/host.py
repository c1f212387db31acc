"""An HTTP server on loopback that answers as a test tells it to."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        host = self.server
        host.seen.append((self.path, self.headers["Authorization"]))
        if size := int(self.headers["Content-Length"] or 0):
            host.bodies.append(self.rfile.read(size))
        answer = host.paths.get(self.path, host.paths.get(self.path.split("?")[0], 404))
        if answer == "stall":
            host.closing.wait()
        elif isinstance(answer, bytes):
            self.answer(200, answer)
        elif isinstance(answer, dict):
            self.answer(200, json.dumps(answer).encode(), {"Content-Type": "application/json"})
        elif isinstance(answer, str):
            self.answer(302, headers={"Location": answer})
        else:
            self.answer(answer)

    do_PATCH = do_GET

    def answer(self, status, body=b"", headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Host(ThreadingHTTPServer):
    """paths maps each to bytes, a dict for JSON, a status, "stall" or a URL to redirect to. seen
    lists each request's path and Authorization, and bodies what they brought."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.paths, self.seen, self.bodies = {}, [], []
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
