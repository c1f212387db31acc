"""The real daemon on a free loopback port, for end-to-end tests and trials."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import requests

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("SMRF_BUILD", "build")
DATA = ROOT / os.environ.get("SMRF_DATA", "../shared/data")
PATIENCE_S = 120
SANITIZER_MARKS = ("Sanitizer", "runtime error:")

T = TypeVar("T")


def wait_until(condition: Callable[[], T], what: str = "a condition") -> T:
    """Polls until condition() is true, and returns its value."""
    deadline = time.monotonic() + PATIENCE_S
    pause = 0.002
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
        pause = min(1.1 * pause, 0.05)
    return value


def assert_no_sanitizer_report(log: str) -> None:
    """Shows the first report from its start, however much was logged after it."""
    starts = [log.find(mark) for mark in SANITIZER_MARKS if mark in log]
    if starts:
        report = log[log.rfind("\n", 0, min(starts)) + 1 :].splitlines()
        raise AssertionError("\n".join([line for line in report if line[:1] != "{"][:100]))


def clean_environment(extra: dict[str, str] | None = None) -> dict[str, str]:
    """The environment without the user's own settings."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith("STEREOMRF_")}
    return kept | (extra or {})


def run_program(
    name: str, *arguments: object, env: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    """Runs a built program to its end."""
    done = subprocess.run(
        [BUILD / name, *map(str, arguments)],
        capture_output=True,
        text=True,
        errors="replace",
        env=clean_environment(env),
        timeout=PATIENCE_S,
        check=False,
    )
    assert_no_sanitizer_report(done.stderr)
    return done


def cpu_s(pid: int) -> float:
    """The processor time of a process's living threads."""
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(file.read_text().split()[0]) for file in threads) / 1e9


class Daemon:
    """Keeps its data and log under folder. A restart keeps the port and the data.

    Later flags win, so callers can replace the one worker and one thread. {port} in a flag is the
    port, once it is known. prefix is a command that execs the daemon, such as prlimit.
    """

    def __init__(
        self,
        folder: Path,
        *flags: object,
        env: dict[str, str] | None = None,
        prefix: Sequence[str] = (),
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = folder / "data"
        self.log_path = folder / "daemon.log"
        self.flags = [str(flag) for flag in flags]
        self.env = clean_environment(env)
        self.prefix = list(prefix)
        self.port = 0
        self.url = ""
        self.http = requests.Session()
        self.http.trust_env = False
        self.process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> "Daemon":
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def pid(self) -> int:
        assert self.process
        return self.process.pid

    def start(self) -> "Daemon":
        command = [*self.prefix, str(BUILD / "stereomrfd"), "--listen", f"127.0.0.1:{self.port}"]
        command += ["--data-dir", str(self.data_dir), "--workers", "1", "--threads", "1"]
        command += [flag.replace("{port}", str(self.port)) for flag in self.flags]
        with self.log_path.open("ab") as log:
            starts = len(self.events("listening"))
            process = subprocess.Popen(command, stdout=log, stderr=log, env=self.env)
        self.process = process
        wait_until(lambda: self.events("listening")[starts:] or process.poll() is not None)
        assert process.poll() is None, f"the daemon did not start:\n{self.log()}"
        self.url = self.events("listening")[-1]["message"]
        self.port = int(self.url.rsplit(":", 1)[1])
        return self

    def stop(self) -> None:
        """SIGTERM. Fails on a crash, a hang or a sanitizer's report."""
        self.http.close()
        if self.process:
            self.process.terminate()
            try:
                code = self.process.wait(PATIENCE_S)
            finally:
                self.kill()
            assert code == 0, f"the daemon ended with {code}:\n{self.log()[-6000:]}"

    def kill(self) -> None:
        """SIGKILL."""
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None
        self.http.close()
        assert_no_sanitizer_report(self.log())

    def restart(self) -> None:
        self.stop()
        self.start()

    def reload(self) -> None:
        """SIGHUP, waited for."""
        reloads = len(self.events("reloaded"))
        os.kill(self.pid, signal.SIGHUP)
        wait_until(lambda: self.events("reloaded")[reloads:], "the reload")

    def log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def events(self, event: str) -> list[dict[str, Any]]:
        """The whole log lines of one kind."""
        lines = self.log().split("\n")[:-1]
        return [json.loads(line) for line in lines if f'"event":"{event}"' in line]

    def memory_mb(self, field: str = "VmRSS") -> float:
        """Resident memory now, or with VmHWM at its peak."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) / 1024

    def metric(self, sample: str, token: str | None = None) -> float:
        """The value of a sample such as 'queue_running{queue="worker"}'; 0 where absent."""
        lines = self.get("/metrics", token=token).text.splitlines()
        values = dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
        return float(values.get(f"stereomrf_{sample}", 0))

    def make_token(self, name: str, role: str) -> str:
        """From the first token on, every call needs one: pass token=."""
        flags = ("--role", role, "--data-dir", self.data_dir)
        done = run_program("stereomrf", "token", "create", name, *flags)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def call(
        self, method: str, path: str, token: str | None = None, **arguments: Any
    ) -> requests.Response:
        if token:
            bearer = {"Authorization": f"Bearer {token}"}
            arguments["headers"] = bearer | arguments.get("headers", {})
        arguments.setdefault("timeout", PATIENCE_S)
        return self.http.request(method, self.url + path, **arguments)

    def get(self, path: str, **arguments: Any) -> requests.Response:
        return self.call("GET", path, **arguments)

    def post(self, path: str, **arguments: Any) -> requests.Response:
        return self.call("POST", path, **arguments)

    def put(self, path: str, **arguments: Any) -> requests.Response:
        return self.call("PUT", path, **arguments)

    def delete(self, path: str, **arguments: Any) -> requests.Response:
        return self.call("DELETE", path, **arguments)


def problem(reply: requests.Response, status: int) -> dict[str, Any]:
    """The body of a reply that must be a problem+json with this status."""
    assert reply.status_code == status, reply.text[:500]
    assert reply.headers["Content-Type"].startswith("application/problem+json")
    body: dict[str, Any] = reply.json()
    assert body["status"] == status and body["code"] and body["detail"]
    return body
