"""Jobs as a client sees them, and the sites that run them: one daemon, or a cluster on loopback."""

import contextlib
import json
import re
import socket
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from support.bucket import Prefix
from support.daemon import PATIENCE_S, Daemon, wait_until
from support.tools import program, run

Job = dict[str, Any]
Files = dict[str, bytes]

DONE = 'jobs{status="done"}'
QUEUED = 'jobs{status="queued"}'


def submit(
    daemon: Daemon, files: Files, key: str | None = None, token: str | None = None, **query: Any
) -> Job:
    headers = {"Idempotency-Key": key} if key else {}
    reply = daemon.post("/v1/jobs", files=files, params=query, headers=headers, token=token)
    assert reply.status_code == 202, reply.text
    return dict(reply.json())


def show(daemon: Daemon, job: Job, token: str | None = None, **query: Any) -> Job:
    reply = daemon.get(f"/v1/jobs/{job['id']}", params=query, token=token)
    assert reply.status_code == 200, reply.text
    return dict(reply.json())


def finished(daemon: Daemon, job: Job, status: str = "done", token: str | None = None) -> Job:
    """Waits for the job, which must end with this status."""
    job = show(daemon, job, token, wait=PATIENCE_S - 10)
    assert job["status"] == status, job
    return job


def listed(daemon: Daemon, token: str | None = None, **query: Any) -> list[Job]:
    """The jobs of every page."""
    jobs: list[Job] = []
    while True:
        reply = daemon.get("/v1/jobs", params=query, token=token)
        assert reply.status_code == 200, reply.text
        page = reply.json()
        jobs += page["jobs"]
        if not page["next_cursor"]:
            return jobs
        query["cursor"] = page["next_cursor"]


def untimed(reply: Any) -> dict[str, Any]:
    """A result without the one member that differs from run to run."""
    assert reply.status_code == 200, reply.text
    return {name: value for name, value in reply.json().items() if name != "timings_ms"}


def stored_files(daemon: Daemon) -> list[str]:
    """In the data folder or the bucket, as ID.inputs and ID.result, without a result's run."""
    names = [path.name for path in daemon.data_dir.glob("jobs/frames/*/*")]
    if "--s3-url" in daemon.flags:
        names += Prefix.of(daemon).names()
    return sorted(f"{name[:32]}.{name.rsplit('.')[-1]}" for name in names)


def stored_path(daemon: Daemon, job: Job, kind: str) -> Path:
    """The job's file of "inputs" or its "result", in the data folder."""
    (path,) = daemon.data_dir.glob(f"jobs/frames/*/{job['id']}*.{kind}")
    return path


def certificate(folder: Path, name: str, subject: str = "IP:127.0.0.1") -> tuple[Path, Path]:
    """A self-signed certificate and its key."""
    cert, key = folder / f"{name}.pem", folder / f"{name}.key"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj"
    run(
        *command.split(),
        f"/CN={name}",
        "-addext",
        f"subjectAltName={subject}",
        "-out",
        cert,
        "-keyout",
        key,
    )
    return cert, key


class Broker:
    """nats-server on a free loopback port, which a restart keeps."""

    def __init__(self, folder: Path, *flags: object, config: str = "") -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "nats.conf").write_text(config)
        self.folder = folder
        self.flags = [str(flag) for flag in flags]
        self.port = -1
        self.process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> "Broker":
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.kill()

    @property
    def url(self) -> str:
        return f"nats://127.0.0.1:{self.port}"

    @property
    def pid(self) -> int:
        assert self.process
        return self.process.pid

    def start(self) -> "Broker":
        log = self.folder / "nats.log"
        command = [program("nats-server"), "-c", str(self.folder / "nats.conf"), "-js"]
        command += ["-sd", str(self.folder), "-a", "127.0.0.1", "-p", str(self.port), *self.flags]
        with log.open("wb") as output:
            process = self.process = subprocess.Popen(command, stdout=output, stderr=output)
        wait_until(lambda: "Server is ready" in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        self.port = int(re.findall(r"client connections on [\d.]+:(\d+)", log.read_text())[0])
        return self

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    def request(self, subject: str, text: str = "") -> dict[str, Any]:
        """A request in NATS' text protocol, and the first line of its answer; {} if none comes."""
        with socket.create_connection(("127.0.0.1", self.port), timeout=5) as link:
            publish = f"PUB {subject} me.0 {len(text)}\r\n{text}\r\n"
            link.sendall(f"CONNECT {{}}\r\nSUB me.0 1\r\n{publish}".encode())
            with contextlib.suppress(TimeoutError), link.makefile("rb") as lines:
                for line in lines:
                    if line.startswith(b"MSG"):
                        return dict(json.loads(lines.readline()))
        return {}

    def ask(self, subject: str) -> dict[str, Any]:
        """A request to JetStream."""
        return self.request(f"$JS.API.{subject}")


class BrokerCluster:
    """Three nats-servers that share their streams."""

    def __init__(self, folder: Path) -> None:
        with contextlib.ExitStack() as stack:
            sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in "abc"]
            routes = [f"nats://127.0.0.1:{each.getsockname()[1]}" for each in sockets]
        shared = ("--cluster_name", "test", "--routes", ",".join(routes))
        self.nodes = {
            name: Broker(folder / name, "-n", name, "--cluster", route, *shared)
            for name, route in zip("abc", routes)
        }

    def __enter__(self) -> "BrokerCluster":
        with contextlib.ExitStack() as stack:
            for node in self.nodes.values():
                stack.enter_context(node)
            stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        for node in self.nodes.values():
            node.kill()

    @property
    def url(self) -> str:
        return ",".join(node.url for node in self.nodes.values())

    def holder(self, replicas: int = 3) -> Broker:
        """The leader of the stream, once that many replicas are up to date."""

        def leader() -> str | None:
            living = next(node for node in self.nodes.values() if node.process)
            cluster = living.ask("STREAM.INFO.stereomrf").get("cluster", {})
            current = 1 + sum(replica["current"] for replica in cluster.get("replicas", []))
            return cluster.get("leader") if current >= replicas else None

        return self.nodes[str(wait_until(leader, "the stream's replicas"))]


class Site:
    """With no workers, a daemon on its own; else a broker, a gateway and that many workers, whose
    frames bypass the broker if direct."""

    def __init__(
        self,
        folder: Path,
        *flags: object,
        workers: int = 0,
        broker: Broker | BrokerCluster | None = None,
        direct: bool = False,
    ) -> None:
        self.folder = folder
        self.flags = flags
        self.direct = direct
        self.worker_count = workers
        self.broker: Any = broker or Broker(folder / "nats")
        self.workers: list[Daemon] = []
        self.stack = contextlib.ExitStack()

    def __enter__(self) -> "Site":
        with contextlib.ExitStack() as self.stack:
            if self.worker_count:
                self.stack.enter_context(self.broker)
                self.daemon = self.add("gateway", *self.flags)
                if self.direct:
                    self.daemon.flags += ["--gateway-url", "http://127.0.0.1:{port}"]
                    self.daemon.restart()
                self.workers = [self.add("worker", *self.flags) for _ in range(self.worker_count)]
            else:
                self.daemon = self.stack.enter_context(Daemon(self.folder / "daemon", *self.flags))
            stack = self.stack.pop_all()
        self.stack = stack
        return self

    def __exit__(self, *_: object) -> None:
        self.stack.close()

    def add(self, role: str, *flags: object) -> Daemon:
        folder = self.folder / f"{role}-{len(list(self.folder.iterdir()))}"
        daemon = Daemon(folder, "--role", role, "--nats-url", self.broker.url, *flags)
        return self.stack.enter_context(daemon)

    @property
    def computer(self) -> Daemon:
        """The process that runs the jobs, where there is just one."""
        return self.workers[0] if self.workers else self.daemon

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Meanwhile jobs are accepted and none is run."""
        if self.workers:
            for worker in self.workers:
                worker.stop()
            yield
            for worker in self.workers:
                worker.start()
            return
        # A daemon on its own holds its jobs as a gateway that no worker serves.
        flags = self.daemon.flags
        with self.broker:
            self.daemon.flags = [*flags, "--role", "gateway", "--nats-url", self.broker.url]
            self.daemon.restart()
            yield
            self.daemon.flags = flags
            self.daemon.restart()
