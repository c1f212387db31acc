"""Running `stereomrf upload` on a spool folder, at times through a relay that misbehaves."""

import contextlib
import http.server
import subprocess
import threading
import time

import requests
from support.daemon import BUILD, assert_no_sanitizer_report, clean_environment, run_program
from support.fleet import listed
from support.pairs import CALIB, pair_files

POSTS = 'requests_total{method="POST",route="/v1/jobs",status="202"}'


def make_spool(parent):
    folder = parent / "spool"
    for side in ("left", "right"):
        (folder / side).mkdir(parents=True)
    (folder / "calib.txt").write_bytes(CALIB)
    return folder


def put(spool, name, seed=0, **change):
    files = pair_files(seed=seed) | change
    for side in ("left", "right"):
        if files[side] is not None:
            (spool / side / f"{name}.png").write_bytes(files[side])


def images(spool):
    return sorted(str(path.relative_to(spool)) for path in spool.glob("*/*"))


def names(daemon, **query):
    return sorted(job["metadata"]["name"] for job in listed(daemon, **query))


def once(spool, url, *flags, code=0, env=None):
    flags = ("--url", url, "--once", "--settle-s", 0, *flags)
    done = run_program("stereomrf", "upload", spool, *flags, env=env)
    assert done.returncode == code, done.stderr
    return done.stderr


@contextlib.contextmanager
def following(spool, url, *flags):
    """Gives a function that reads what it has printed. It ends by SIGKILL."""
    log = spool.parent / "upload.log"
    command = [BUILD / "stereomrf", "upload", spool, "--url", url, "--settle-s", "0.05", *flags]
    with log.open("w") as output:
        process = subprocess.Popen(command, stderr=output, env=clean_environment())
    try:
        yield log.read_text
        assert process.poll() is None, log.read_text()
    finally:
        process.kill()
        process.wait()
    assert_no_sanitizer_report(log.read_text())


@contextlib.contextmanager
def relay(daemon, script):
    """Answers each call as the next of script says, and then passes calls on. "drop" passes one on
    and loses the answer. Gives its URL and the times of the calls."""
    times, script = [], iter(script)

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            times.append(time.monotonic())
            step = next(script, "pass")
            if isinstance(step, str):
                headers = {name: self.headers[name] for name in ("Content-Type", "Idempotency-Key")}
                reply = requests.request(
                    self.command, daemon.url + self.path, data=body, headers=headers
                )
                if step == "drop":
                    return
                step = (reply.status_code, {}, reply.content)
            self.send_response(step[0])
            for name, value in step[1].items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(step[2])

        do_GET = do_POST

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", times
        finally:
            server.shutdown()
