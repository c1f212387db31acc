"""Trials of the daemon under load, on loopback. Each stops by itself and prints one JSON object.

    PYTHONPATH=tests python3 -m bench.daemon_trials TRIAL [--seconds N]

The clients share the machine with the daemon, so they are made cheap: each request is built once
and sent by sendfile.
"""

import argparse
import asyncio
import contextlib
import json
import os
import resource
import socket
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from support.daemon import Daemon
from support.models import renamed_model
from support.raw_http import ask, connect, form, head

from bench.rig import Rig

Figures = dict[str, Any]
CORES = len(os.sched_getaffinity(0))
MB = 1 << 20
MOST_IN_FLIGHT = 2000


@dataclass
class Load:
    """Posts the pairs in turn, each on a new connection, and counts the statuses; 0 is no reply."""

    rig: Rig
    daemon: Daemon
    requests: list[tuple[bytes, IO[bytes]]]
    statuses: Counter[int] = field(default_factory=Counter)
    sent: int = 0
    cpu_ms: float = 0  # the daemon's, for each answer of the last measurement

    @staticmethod
    def of(rig: Rig, daemon: Daemon, *headers: str) -> "Load":
        requests: list[tuple[bytes, IO[bytes]]] = []
        for pair in rig.kitti_pairs()[1]:
            start, body = form(pair, "/v1/infer", "Connection: close", *headers)
            file = os.fdopen(os.memfd_create("body"), "w+b")
            file.write(body)
            file.flush()
            requests.append((start, file))
        return Load(rig, daemon, requests)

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
            while await loop.sock_recv(link, 1 << 16):
                pass
            status = int(reply[9:12] or 0)
        self.statuses[status] += 1

    def counters(self) -> tuple[int, float, float]:
        return (
            self.statuses[200],
            time.monotonic(),
            self.rig.clock_ms(self.daemon) - self.rig.clock_ms(),
        )

    async def goodput(self) -> float:
        """Answers a second, after a warm-up."""
        await asyncio.sleep(2)
        before = self.counters()
        await asyncio.sleep(self.rig.seconds)
        answers, seconds, cpu_ms = (
            now - then for now, then in zip(self.counters(), before, strict=True)
        )
        self.cpu_ms = cpu_ms / answers
        return answers / seconds

    @contextlib.asynccontextmanager
    async def clients(self, count: int) -> AsyncIterator[None]:
        """Clients that each post again as soon as they are answered."""
        wanted = True

        async def client() -> None:
            while wanted:
                await self.post()

        running = asyncio.gather(*(client() for _ in range(count)))
        try:
            yield
        finally:
            wanted = False
            await running

    async def closed_loop(self, count: int) -> float:
        async with self.clients(count):
            return await self.goodput()

    async def open_loop(self, rate: float) -> Figures:
        """Requests arrive at this rate, whatever becomes of them."""
        measuring = asyncio.ensure_future(self.goodput())
        flying: set[asyncio.Task[None]] = set()
        start, count = time.monotonic(), 0
        while not measuring.done():
            while count < rate * (time.monotonic() - start) and len(flying) < MOST_IN_FLIGHT:
                task = asyncio.create_task(self.post())
                flying.add(task)
                task.add_done_callback(flying.discard)
                count += 1
            await asyncio.sleep(0.01)
        offered = count / (time.monotonic() - start)
        await asyncio.gather(*flying)
        return {"offered_fps": round(offered), "goodput_fps": round(measuring.result(), 1)}


def memory(daemon: Daemon) -> Figures:
    budgets = daemon.metric("memory_budget_bytes") + daemon.metric("buffer_budget_bytes")
    return {"peak_mb": round(daemon.memory_mb("VmHWM")), "budget_mb": round(budgets / MB)}


def loaded_daemon(rig: Rig) -> Daemon:
    budgets = ("--memory-mb", 150 * CORES, "--buffer-mb", 160)
    return rig.daemon("--workers", CORES, "--idle-timeout-s", 3600, *budgets)


async def overload(rig: Rig) -> Figures:
    """Ten times the peak rate, from clients that ask before sending (curl) and that do not.

    of_peak counts the processor time that the clients take from the daemon. of_peak_by_cpu is the
    ratio of the daemon's own time an answer, which is what clients on other machines would see.
    """
    with loaded_daemon(rig) as daemon:
        calm = Load.of(rig, daemon)
        peak = await calm.closed_loop(2 * CORES)
        figures: Figures = {"peak_fps": round(peak, 1)}
        for name, headers in (("asking", ["Expect: 100-continue"]), ("blind", [])):
            load = Load.of(rig, daemon, *headers)
            run = await load.open_loop(10 * peak)
            figures[name] = run | {
                "of_peak": round(run["goodput_fps"] / peak, 2),
                "of_peak_by_cpu": round(calm.cpu_ms / load.cpu_ms, 2),
                "statuses": load.statuses,
            }
        return figures | memory(daemon)


async def connections(rig: Rig) -> Figures:
    """1,000 connections: silent, trickling headers and trickling bodies, a third each."""
    openings = [b"", b"GET /healthz HTTP/1.1\r\nX: ", form(rig.kitti_pairs()[1][0])[0]]
    with loaded_daemon(rig) as daemon, contextlib.ExitStack() as stack:
        load = Load.of(rig, daemon)
        peak = await load.closed_loop(2 * CORES)
        links = [stack.enter_context(connect(daemon.port, openings[i % 3])) for i in range(1000)]
        measuring = asyncio.ensure_future(load.closed_loop(2 * CORES))
        while not measuring.done():
            for link in links[1::3] + links[2::3]:
                link.send(b"x")
            await asyncio.sleep(1)
        held = {"held": daemon.metric("connections") - 1, "statuses": load.statuses}
        return (
            {"peak_fps": round(peak, 1), "of_peak": round(measuring.result() / peak, 2)}
            | held
            | memory(daemon)
        )


async def workers(rig: Rig) -> Figures:
    """Frames a second with one worker and with two, and the peak memory of one."""
    figures: Figures = {}
    for count in (1, 2):
        with rig.daemon("--workers", count) as daemon:
            figures[f"fps_{count}"] = round(await Load.of(rig, daemon).closed_loop(2 * count), 1)
            figures[f"peak_mb_{count}"] = memory(daemon)["peak_mb"]
    return figures | {"ratio": round(figures["fps_2"] / figures["fps_1"], 2)}


async def swaps(rig: Rig) -> Figures:
    """500 swaps of the default model, each to a new version, spread over the time."""
    with rig.daemon("--workers", CORES) as daemon:
        load = Load.of(rig, daemon)
        resident = []
        async with load.clients(2 * CORES):
            while load.statuses.total() < 2 * len(load.requests):
                await asyncio.sleep(0.1)
            for swap in range(500):
                file = renamed_model(f"v{swap}")
                reply = await asyncio.to_thread(daemon.put, "/v1/models/street", data=file)
                reply.raise_for_status()
                resident.append(daemon.memory_mb())
                await asyncio.sleep(rig.seconds / 500)
        by_hundred = [
            round(statistics.median(resident[i : i + 100]), 1) for i in range(0, 500, 100)
        ]
        return {"statuses": load.statuses, "resident_mb": by_hundred}


async def start(rig: Rig) -> Figures:
    """From exec to a 200 from /readyz, with default workers and a new data folder each time."""
    times = []
    for _ in range(15):
        daemon = rig.daemon("--workers", 0, "--threads", 0)
        began = time.perf_counter()
        with daemon:
            assert ask(daemon.port, head("/readyz", method="GET")).status == 200
            times.append(1e3 * (time.perf_counter() - began))
    return {"median_ms": round(statistics.median(times), 1), "worst_ms": round(max(times), 1)}


def main() -> None:
    trials = {trial.__name__: trial for trial in (overload, connections, workers, swaps, start)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("trial", choices=trials)
    parser.add_argument("--seconds", type=float, default=10, help="of each measurement")
    given = parser.parse_args()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(Path(folder), sizes=[], seconds=given.seconds, cpu=True)
        print(json.dumps(asyncio.run(trials[given.trial](rig))))


if __name__ == "__main__":
    main()
