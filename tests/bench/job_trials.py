"""Trials of how fast jobs are, and of what they cost."""

import contextlib
import functools
import itertools
import json
import math
import random
import sqlite3
import statistics
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import requests
from support.bucket import Seaweed
from support.daemon import Daemon, cpu_s, wait_until
from support.fleet import DONE, QUEUED, Files, Site, finished, listed, submit
from support.pairs import pair_files

from bench.rig import Rig

Figures = dict[str, object]


def frames_for(folder: Path, tiny: bool) -> list[Files]:
    return [pair_files()] if tiny else Rig(folder, [], 0, False).kitti_pairs()[1]


def queue_up(site: Site, frames: list[Files], count: int) -> None:
    """Leaves a backlog that has only just begun to run."""
    with site.held():
        for number, files in zip(range(count), itertools.cycle(frames)):
            submit(site.daemon, files, vehicle=f"car-{number % 20}")


def times_ms(call: Callable[[], requests.Response], count: int, pause_s: float) -> list[float]:
    """Sorted. The pauses are random, so that calls do not fall in step with the jobs."""
    times, luck = [], random.Random(0)
    for _ in range(count):
        time.sleep(2 * pause_s * luck.random())
        start = time.perf_counter()
        assert call().ok
        times.append(1e3 * (time.perf_counter() - start))
    return sorted(times)


def p99(times: list[float]) -> float:
    return times[math.ceil(0.99 * len(times)) - 1]


def backlog(folder: Path, jobs: int = 2000, calls: int = 200, tiny: bool = False) -> Figures:
    """Interactive requests and health checks beside a backlog."""
    frames = frames_for(folder, tiny)
    with Site(folder, "--workers", 0, "--threads", 0) as site:
        daemon = site.daemon
        ask = functools.partial(daemon.post, "/v1/infer", files=frames[0])
        idle = times_ms(ask, calls, 0.001)
        queue_up(site, frames, jobs)
        busy = times_ms(ask, calls, 0 if tiny else 0.01)
        health = times_ms(lambda: daemon.get("/healthz"), 4 * calls, 0 if tiny else 0.001)
        left = daemon.metric(QUEUED)
        assert tiny or left, "the backlog ran out before the measurement was over"
    return {
        "idle median ms": statistics.median(idle),
        "idle p99 ms": p99(idle),
        "median ms beside the backlog": statistics.median(busy),
        "p99 ms beside the backlog": p99(busy),
        "that over the idle p99 (at most 3)": p99(busy) / p99(idle),
        "/healthz p99 ms (at most 10)": p99(health),
        "jobs still queued at the end": int(left),
    }


def drain_rate(site: Site) -> float:
    """Waits for a backlog. Its jobs a second, once the workers are warm."""
    for job in site.daemon.get("/v1/jobs?limit=20").json()["jobs"]:
        finished(site.daemon, job)
    wait_until(lambda: not listed(site.daemon, status="queued,running"))
    ends = sorted(
        datetime.fromisoformat(job["finished_at"][:-1]) for job in listed(site.daemon, limit=1000)
    )[8:]
    return (len(ends) - 1) / (ends[-1] - ends[0]).total_seconds()


def bucket_drain(folder: Path, jobs: int = 150, rounds: int = 3) -> Figures:
    """A backlog's frames a second from the data folder and from a bucket, in turns. The S3 server
    shares the cores, so processor time says what a busy machine hides."""
    frames = frames_for(folder, tiny=False)
    rates: dict[str, list[float]] = {"folder": [], "bucket": []}
    used_ms: dict[str, list[float]] = {"folder": [], "bucket": []}
    with Seaweed(folder / "s3") as server:
        for turn, kind in itertools.product(range(rounds), rates):
            storage = server.prefix().flags if kind == "bucket" else ()
            with Site(folder / f"{kind}-{turn}", "--workers", 0, "--threads", 0, *storage) as site:
                queue_up(site, frames, jobs)
                server_s = cpu_s(server.pid)
                rates[kind].append(drain_rate(site))
                used_s = cpu_s(site.daemon.pid) + (cpu_s(server.pid) - server_s) * bool(storage)
                used_ms[kind].append(1e3 * used_s / jobs)
    local, remote = (statistics.median(values) for values in rates.values())
    local_ms, remote_ms = (statistics.median(values) for values in used_ms.values())
    return {
        "jobs a second from the folder": [round(rate, 1) for rate in rates["folder"]],
        "jobs a second from the bucket": [round(rate, 1) for rate in rates["bucket"]],
        "percent, of the medians (at least 80)": 100 * remote / local,
        "processor ms a job from the folder": local_ms,
        "from the bucket, with the S3 server's": remote_ms,
        "the percent that those two imply": 100 * local_ms / remote_ms,
    }


def drain(folder: Path, jobs: int = 400, tiny: bool = False) -> Figures:
    """A backlog's frames a second, beside those of /v1/infer with every worker kept busy."""
    frames = frames_for(folder, tiny)
    with Site(folder, "--workers", 0, "--threads", 0) as site:
        daemon = site.daemon
        url = daemon.url + "/v1/infer"
        calls = [requests.Request("POST", url, files=files).prepare() for files in frames]

        def client(count: int) -> None:
            with requests.Session() as session:
                session.trust_env = False
                for call in itertools.islice(itertools.cycle(calls), count):
                    assert session.send(call).ok

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(client, [2] * 4))
            start = time.perf_counter()
            list(pool.map(client, [jobs // 4] * 4))
            direct = jobs // 4 * 4 / (time.perf_counter() - start)
        queue_up(site, frames, jobs)
        drained = drain_rate(site)
    return {
        "/v1/infer frames a second": direct,
        "jobs a second": drained,
        "percent (at least 85)": 100 * drained / direct,
    }


def invent_rows(daemon: Daemon, count: int) -> None:
    """Copies of the stopped daemon's one row, with other vehicles, times, classes and looks."""
    luck = random.Random(0)
    usual = ["vehicle", "ground", "building", "tree", "sky", "other"]
    rows = (
        (
            f"{luck.getrandbits(128):032x}",
            f"car-{n % 200}",
            1_700_000_000 * 10**9 + luck.randrange(10**16),
            luck.randrange(500_000),
            101 + (n % 50 == 0),
            2 + (n % 5000 == 1),
        )
        for n in range(count)
    )
    kept = "created_ms, finished_ms, bytes, model, model_version, width, height, camera, options"
    with contextlib.closing(sqlite3.connect(daemon.data_dir / "jobs/jobs.db")) as db, db:
        db.execute("PRAGMA cache_size = -200000")
        sets = [(101, json.dumps(usual)), (102, json.dumps([*usual, "people"]))]
        db.executemany("INSERT INTO class_sets VALUES (?, ?)", sets)
        db.executemany(
            f"INSERT INTO jobs (id, client, vehicle, time_ns, uncertainty_ppm, classes, status,"
            f" {kept}) SELECT ?1, ?2, ?2, ?3, ?4, ?5, ?6, {kept} FROM jobs WHERE seq = 1",
            rows,
        )
        classes = b"".join(b"\x00\x28" + name.encode() + b"\0" for name in usual)
        looks = bytes(60 + value % 50 for value in range(256))
        described = ((n + 2, luck.randbytes(64).translate(looks) + classes) for n in range(count))
        db.executemany("INSERT INTO descriptors VALUES (?, ?)", described)


def review(folder: Path, jobs: int = 100_000) -> Figures:
    """The daemon's own time, in ms, for the lists that read every job. One in 100 is approved."""
    figures: Figures = {}
    with Daemon(folder) as daemon:
        first = finished(daemon, submit(daemon, pair_files()))
        daemon.stop()
        invent_rows(daemon, jobs - 1)
        with contextlib.closing(sqlite3.connect(daemon.data_dir / "jobs/jobs.db")) as db, db:
            db.execute("UPDATE jobs SET approved = seq % 100 = 0, inputs_size = 1, result_size = 1")
            db.execute("UPDATE jobs SET metadata = json_object('route', seq % 9, 'sky', 'clear')")
        daemon.start()
        waiting = "sort=review&approved=false"
        cursor = daemon.get(f"/v1/jobs?{waiting}").json()["next_cursor"]
        for name, query in {
            "review, first page": waiting,
            "review, later page": f"{waiting}&cursor={cursor}",
            "like, first page": f"like={first['id']}",
            "a text that no metadata has": "metadata.sky=rain",
            "a number that no metadata has": "metadata.route=10",
        }.items():
            used_ms = []
            for _ in range(3):
                start_s = cpu_s(daemon.pid)
                assert daemon.get(f"/v1/jobs?{query}").ok
                used_ms.append(1e3 * (cpu_s(daemon.pid) - start_s))
            figures[name] = min(used_ms)
        assert len({job["id"] for job in listed(daemon, sort="review", limit=1000)}) == jobs
    return figures


def listing(folder: Path, jobs: int = 100_000) -> Figures:
    """A page of 100 for each sort and each kind of filter, some of which match nothing."""
    filters = [
        "",
        "vehicle=car-7",
        "client=car-7",
        "status=failed",
        "class=people",
        "class=unicorn",
        "approved=true",
        "since=2024-02-01&until=2024-02-02",
        "vehicle=car-7&class=people&status=done",
    ]
    with Daemon(folder) as daemon:
        finished(daemon, submit(daemon, pair_files()))
        daemon.stop()
        invent_rows(daemon, jobs - 1)
        daemon.start()
        medians, used_ms = {}, []
        for sort, chosen in itertools.product(
            ("-created_at", "captured_at", "-uncertainty"), filters
        ):
            path = f"/v1/jobs?sort={sort}&{chosen}".rstrip("&")
            cursor = daemon.get(path).json()["next_cursor"]
            path += f"&cursor={cursor}" if cursor else ""
            start_s = cpu_s(daemon.pid)
            medians[path] = statistics.median(times_ms(functools.partial(daemon.get, path), 9, 0))
            used_ms.append(1e3 * (cpu_s(daemon.pid) - start_s) / 9)
        assert len({job["id"] for job in listed(daemon, sort="-uncertainty", limit=1000)}) == jobs
    worst = max(medians, key=lambda path: medians[path])
    return {
        "median page ms": statistics.median(medians.values()),
        "slowest page ms (at most 20)": medians[worst],
        "slowest": worst,
        "the daemon's own time for a page, ms, median and most": [
            round(pick(used_ms), 1) for pick in (statistics.median, max)
        ],
    }


def cost(
    folder: Path, jobs: int = 600, direct: bool = True, storage: Sequence[object] = ()
) -> Figures:
    """Processor time for a frame, from its upload to its stored result, while the worker keeps up:
    frames come in bursts of sixteen, each when the last is done."""
    frames = frames_for(folder, tiny=False)
    with Site(folder, *storage, workers=1, direct=direct) as site:
        pids = [site.computer.pid, site.daemon.pid, site.broker.pid]
        for count in (16, jobs):
            before = [cpu_s(pid) for pid in pids]
            for n in range(1, count + 1):
                job = submit(site.daemon, frames[n % len(frames)], key=f"{count}-{n}")
                if n % 16 == 0 or n == count:
                    finished(site.daemon, job)
        worker, gateway, broker = (
            1e3 * (cpu_s(pid) - start) / jobs for pid, start in zip(pids, before)
        )
        stored_mb = site.daemon.metric("jobs_bytes") / site.daemon.metric(DONE) / 1e6
    return {
        "worker ms": worker,
        "gateway ms": gateway,
        "broker ms": broker,
        f"the last two, percent of the first (at most {15 if storage else 20})": 100
        * (gateway + broker)
        / worker,
        "MB stored a frame": stored_mb,
        "MB of that uploaded": statistics.mean(sum(map(len, f.values())) for f in frames) / 1e6,
    }
