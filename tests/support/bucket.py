"""A real S3 server on loopback, and a slow link to it."""

import contextlib
import itertools
import os
import select
import socket
import ssl
import subprocess
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

import requests
from support.daemon import PATIENCE_S, ROOT, Daemon, wait_until
from support.tools import program

FILER_PORT = 2  # above the S3 port, as in make/seaweedfs.sh


class Prefix:
    """One daemon's place in the bucket. Objects are reached through SeaweedFS's own filer API, so
    that no check rests on the requests that it checks."""

    def __init__(self, url: str, secret_file: Path | str) -> None:
        self.url = url
        self.flags = ("--s3-url", url, "--s3-secret-file", str(secret_file))
        parts = urlsplit(url)
        self.port = int(parts.port or 0)
        self.root = f"http://127.0.0.1:{self.port + FILER_PORT}"
        self.path = f"/buckets{parts.path}"

    @classmethod
    def of(cls, daemon: Daemon) -> "Prefix":
        flags = dict(itertools.pairwise(daemon.flags))
        return cls(flags["--s3-url"], flags["--s3-secret-file"])

    def call(self, method: str, path: str, data: bytes | None = None) -> requests.Response:
        with requests.Session() as session:
            session.trust_env = False
            headers = {"Accept": "application/json"}
            url = self.root + path
            return session.request(method, url, data=data, headers=headers, timeout=PATIENCE_S)

    def entries(self, folder: str) -> list[str]:
        reply = self.call("GET", f"{folder}/?limit=1000000")
        found = reply.json()["Entries"] if reply.status_code != 404 else None
        return [entry["FullPath"] for entry in found or []]

    def paths(self) -> list[str]:
        """Of the jobs' objects."""
        found = [path for store in self.entries(self.path) for path in self.entries(store)]
        return [path for path in found if not path.endswith("/store")]

    def names(self) -> list[str]:
        return [path.rsplit("/", 1)[1] for path in self.paths()]


class Seaweed:
    """SeaweedFS. A restart keeps its ports and its objects."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.numbers = itertools.count()
        self.url = ""
        self.process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> "Seaweed":
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def pid(self) -> int:
        assert self.process
        return self.process.pid

    def start(self) -> "Seaweed":
        log, url = self.folder / "weed.log", self.folder / "url"
        url.unlink(missing_ok=True)
        env = os.environ | {"PATH": f"{Path(program('weed')).parent}:{os.environ['PATH']}"}
        with log.open("wb") as output:
            command = [ROOT / "make/seaweedfs.sh", self.folder]
            process = subprocess.Popen(command, stdout=output, stderr=output, env=env)
        self.process = process
        try:
            wait_until(lambda: url.exists() or process.poll() is not None, "SeaweedFS")
            assert process.poll() is None, log.read_text()[-3000:]
        except BaseException:
            self.kill()
            raise
        self.url = url.read_text().strip()
        return self

    def kill(self) -> None:
        if not self.process:
            return
        self.process.kill()
        self.process.wait()
        self.process = None
        first = int((self.folder / "port").read_text())
        for port in range(first, first + 8):
            for leftover in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                leftover.unlink(missing_ok=True)

    def prefix(self) -> Prefix:
        """A place that no one has used."""
        return Prefix(f"{self.url}/site-{next(self.numbers)}", self.folder / "secret")


class SlowLink:
    """Passes connections on to a prefix's server, and holds each reply back for delay_s. Given a
    certificate and its key, it speaks TLS."""

    def __init__(self, prefix: Prefix, identity: tuple[Path, Path] | None = None) -> None:
        self.target = prefix.port
        self.delay_s = 0.0
        self.listener = socket.create_server(("127.0.0.1", 0))
        port = self.listener.getsockname()[1]
        self.flags = [flag.replace(f":{prefix.port}/", f":{port}/") for flag in prefix.flags]
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER) if identity else None
        if self.tls and identity:
            self.tls.load_cert_chain(*identity)
            self.flags[1] = self.flags[1].replace("http:", "https:")

    def __enter__(self) -> "SlowLink":
        threading.Thread(target=self.accept, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                near = self.listener.accept()[0]
                threading.Thread(target=self.relay, args=[near], daemon=True).start()

    def relay(self, near: socket.socket) -> None:
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            stack.enter_context(near)
            if self.tls:
                near = stack.enter_context(self.tls.wrap_socket(near, server_side=True))
            far = stack.enter_context(socket.create_connection(("127.0.0.1", self.target)))
            while True:
                source = select.select([near, far], [], [])[0][0]
                if not (data := source.recv(1 << 20)):
                    return
                if source is far and data.startswith(b"HTTP/1.1 2"):
                    time.sleep(self.delay_s)
                (near if source is far else far).sendall(data)
