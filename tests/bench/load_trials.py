"""Trials of /v1/infer under load, on loopback.

The clients share the machine with the daemon, so they are made cheap: each request is built once
and sent by sendfile.
"""

import asyncio
import contextlib
import os
import resource
import socket
import statistics
import time
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from support.daemon import Daemon, cpu_s
from support.fleet import Files
from support.models import renamed_model
from support.raw_http import connect, form

from bench.job_trials import Figures, frames_for

CORES = len(os.sched_getaffinity(0))
MB = 1 << 20
MOST_IN_FLIGHT = 800


@dataclass
class Goodput:
    fps: float
    cpu_ms: float  # the daemon's, for each answer


class Load:
    """Posts the pairs in turn, each on a new connection, and counts the statuses; 0 is no reply."""

    def __init__(self, daemon: Daemon, frames: list[Files], *headers: str) -> None:
        self.daemon = daemon
        self.statuses: Counter[int] = Counter()
        self.sent = 0
        self.requests = []
        for files in frames:
            start, body = form(files, "/v1/infer", "Connection: close", *headers)
            file = os.fdopen(os.memfd_create("body"), "w+b")
            file.write(body)
            file.flush()
            self.requests.append((start, file))

    async def post(self) -> None:
        loop = asyncio.get_running_loop()
        start, body = self.requests[self.sent % len(self.requests)]
        self.sent += 1
        status = 0
        with socket.socket() as link, contextlib.suppress(ConnectionError):
            link.setblocking(False)
            await loop.sock_connect(link, ("127.0.0.1", self.daemon.port))
            await loop.sock_sendall(link, start)
            reply = await loop.sock_recv(link, 4096) if b"Expect:" in start else b"HTTP/1.1 100"
            if reply.startswith(b"HTTP/1.1 100"):
                await loop.sock_sendfile(link, body)
                reply = await loop.sock_recv(link, 4096)
            while await loop.sock_recv(link, 1 << 18):
                pass
            status = int(reply[9:12] or 0)
        self.statuses[status] += 1

    async def await_answers(self, count: int) -> None:
        wanted = self.statuses[200] + count
        while self.statuses[200] < wanted:
            assert set(self.statuses) <= {200, 503}, self.statuses
            await asyncio.sleep(0.02)

    async def goodput(self, answers: int) -> Goodput:
        """Over this many answers, after a quarter as many to warm up."""
        await self.await_answers(answers // 4)
        count, start_s, start_cpu_s = self.statuses[200], time.monotonic(), cpu_s(self.daemon.pid)
        await self.await_answers(answers)
        count = self.statuses[200] - count
        used_s = cpu_s(self.daemon.pid) - start_cpu_s
        return Goodput(count / (time.monotonic() - start_s), 1e3 * used_s / count)

    @contextlib.asynccontextmanager
    async def clients(self) -> AsyncIterator[None]:
        """Enough to keep every worker busy, each posting again as soon as it is answered."""
        wanted = True

        async def client() -> None:
            while wanted:
                await self.post()

        running = asyncio.gather(*(client() for _ in range(2 * CORES)))
        try:
            yield
        finally:
            wanted = False
            await running
        assert set(self.statuses) == {200}, self.statuses

    async def closed_loop(self, answers: int) -> Goodput:
        async with self.clients():
            return await self.goodput(answers)

    async def open_loop(self, answers: int, rate: float) -> tuple[Goodput, float]:
        """Requests arrive at this rate, whatever becomes of them. Also gives the rate reached."""
        measuring = asyncio.ensure_future(self.goodput(answers))
        flying: set[asyncio.Task[None]] = set()
        start, count = time.monotonic(), 0
        while not measuring.done():
            while count < rate * (time.monotonic() - start) and len(flying) < MOST_IN_FLIGHT:
                task = asyncio.create_task(self.post())
                flying.add(task)
                task.add_done_callback(flying.discard)
                count += 1
            await asyncio.sleep(0.02)
        offered = count / (time.monotonic() - start)
        await asyncio.gather(*flying)
        return measuring.result(), offered


def budgeted_daemon(folder: Path) -> Daemon:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    budgets = ("--memory-mb", 200 * CORES, "--buffer-mb", 160)
    return Daemon(folder, "--workers", CORES, "--idle-timeout-s", 3600, *budgets)


def check_memory(daemon: Daemon) -> Figures:
    budget_mb = (daemon.metric("memory_budget_bytes") + daemon.metric("buffer_budget_bytes")) / MB
    peak_mb = daemon.memory_mb("VmHWM")
    assert peak_mb <= budget_mb
    return {"peak MB": round(peak_mb), "budget MB": round(budget_mb)}


def overload(folder: Path, answers: int = 400, tiny: bool = False) -> Figures:
    """Ten times the peak rate, from clients that ask before sending (curl) and that do not.

    The clients take processor time from the daemon. The figure by the daemon's own time an answer
    is what clients on other machines would see.
    """
    frames = frames_for(folder, tiny)
    with budgeted_daemon(folder) as daemon:
        peak = asyncio.run(Load(daemon, frames).closed_loop(answers))
        figures: Figures = {"peak frames a second": peak.fps}
        for name, headers in (("asking", ["Expect: 100-continue"]), ("blind", [])):
            load = Load(daemon, frames, *headers)
            goodput, offered = asyncio.run(load.open_loop(answers, 10 * peak.fps))
            figures |= {
                f"{name}: offered a second": offered,
                f"{name}: percent of peak (at least 90)": 100 * goodput.fps / peak.fps,
                f"{name}: the same by the daemon's time": 100 * peak.cpu_ms / goodput.cpu_ms,
                f"{name}: statuses": dict(load.statuses),
            }
        return figures | check_memory(daemon)


def connections(folder: Path, answers: int = 400, count: int = 1000, tiny: bool = False) -> Figures:
    """Connections that are silent, trickle headers and trickle bodies, a third each."""
    frames = frames_for(folder, tiny)
    openings = [b"", b"GET /healthz HTTP/1.1\r\nX: ", form(frames[0])[0]]

    async def beside(load: Load, tricklers: list[socket.socket]) -> Goodput:
        measuring = asyncio.ensure_future(load.closed_loop(answers))
        while not measuring.done():
            for link in tricklers:
                link.send(b"x")
            await asyncio.wait([measuring], timeout=1)
        return measuring.result()

    with budgeted_daemon(folder) as daemon, contextlib.ExitStack() as stack:
        load = Load(daemon, frames)
        peak = asyncio.run(load.closed_loop(answers))
        links = [stack.enter_context(connect(daemon.port, openings[i % 3])) for i in range(count)]
        goodput = asyncio.run(beside(load, links[1::3] + links[2::3]))
        assert daemon.metric("connections") > count
        return {
            "peak frames a second": peak.fps,
            "percent of peak (at least 90)": 100 * goodput.fps / peak.fps,
            "the same by the daemon's time": 100 * peak.cpu_ms / goodput.cpu_ms,
        } | check_memory(daemon)


def swaps(folder: Path, count: int = 500) -> Figures:
    """Swaps of the default model, each to a new version and with an answer between any two."""

    async def swap_all(load: Load) -> list[float]:
        resident = []
        async with load.clients():
            await load.await_answers(3 * len(load.requests))
            for swap in range(count):
                file = renamed_model(f"v{swap}")
                reply = await asyncio.to_thread(daemon.put, "/v1/models/street", data=file)
                reply.raise_for_status()
                resident.append(daemon.memory_mb())
                await load.await_answers(1)
        return resident

    with Daemon(folder, "--workers", CORES) as daemon:
        load = Load(daemon, frames_for(folder, tiny=False))
        resident = asyncio.run(swap_all(load))
        assert daemon.metric("models_loaded") == 4
    fifths = (resident[i * count // 5 : (i + 1) * count // 5] for i in range(5))
    return {
        "requests, none failed": load.statuses[200],
        "resident MB, in each fifth": [round(statistics.median(part), 1) for part in fifths],
    }
