"""The trials of durable jobs and of the cluster. The tests run short forms of the untimed ones."""

import argparse
import contextlib
import functools
import itertools
import json
import random
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import requests
from support.daemon import Daemon, problem, wait_until
from support.fleet import Broker, Files, Site, finished, listed, show, stored_files, submit, untimed
from support.pairs import pair_files

from bench.fleet_cars import Cars, tiny_frame
from bench.rig import Rig

Figures = dict[str, object]
DONE = 'jobs{status="done"}'
QUEUED = 'jobs{status="queued"}'


def crash(process: Daemon | Broker) -> None:
    process.kill()
    process.start()


def kills(folder: Path, cars: int = 200, frames: int = 5000, count: int = 50) -> Figures:
    """Cars upload over links that drop, while the daemon is killed at random moments."""
    with Site(folder, "--workers", 2) as site:
        fleet = Cars(site.daemon.port, cars, frames)
        fleet.run([functools.partial(crash, site.daemon)] * count, lambda: len(fleet.jobs))
        rerun = fleet.check(site.daemon)
    return {
        "frames, each stored once and equal to a direct call": frames,
        "kills": count,
        "upload tries": fleet.tries,
        "jobs run again": rerun,
    }


def cluster_kills(folder: Path, cars: int = 50, frames: int = 2000, rounds: int = 4) -> Figures:
    """The same through a cluster, whose workers, gateway and broker are killed in turn."""
    with Site(folder, "--cluster-lease-s", 2, workers=2) as site:
        fleet = Cars(site.daemon.port, cars, frames)
        victims: list[Daemon | Broker] = []
        for turn in range(rounds):
            victims += [site.workers[turn % 2], site.daemon, site.broker]
        blows = [functools.partial(crash, victim) for victim in victims]
        fleet.run(blows, lambda: int(site.daemon.metric(DONE)))
        rerun = fleet.check(site.daemon)
    return {
        "jobs, each stored once and equal to a direct call": frames,
        "kills each of a worker, the gateway and NATS": rounds,
        "jobs run again": rerun,
    }


def photographs(folder: Path) -> list[Files]:
    name, pairs = Rig(folder, [], 0, False).kitti_pairs()
    print(f"frames: {name}")
    return pairs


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
    return times[len(times) * 99 // 100 - 1]


def backlog(folder: Path, jobs: int = 2000, calls: int = 150, tiny: bool = False) -> Figures:
    """Interactive requests and health checks beside a backlog."""
    frames = [pair_files()] if tiny else photographs(folder)
    with Site(folder, "--workers", 0, "--threads", 0) as site:
        daemon = site.daemon
        ask = functools.partial(daemon.post, "/v1/infer", files=frames[0])
        idle = times_ms(ask, calls, 0.001)
        queue_up(site, frames, jobs)
        busy = times_ms(ask, calls, 0 if tiny else 0.01)
        health = times_ms(lambda: daemon.get("/healthz"), 4 * calls, 0 if tiny else 0.001)
        left = daemon.metric(QUEUED)
    return {
        "idle median ms": statistics.median(idle),
        "idle p99 ms": p99(idle),
        "p99 ms beside the backlog": p99(busy),
        "that over the idle p99 (at most 3)": p99(busy) / p99(idle),
        "/healthz p99 ms (at most 10)": p99(health),
        "jobs still queued at the end": int(left),
    }


def drain(folder: Path, jobs: int = 400, tiny: bool = False) -> Figures:
    """A backlog's frames a second, beside those of /v1/infer with every worker kept busy."""
    frames = [pair_files()] if tiny else photographs(folder)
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
        for job in listed(daemon, limit=20, sort="-created_at")[:20]:
            finished(daemon, job)
        wait_until(lambda: daemon.metric(DONE) == jobs)
        ends = sorted(seconds(job["finished_at"]) for job in listed(daemon, limit=1000))[8:]
    drained = (len(ends) - 1) / (ends[-1] - ends[0])
    return {
        "/v1/infer frames a second": direct,
        "jobs a second": drained,
        "percent (at least 85)": 100 * drained / direct,
    }


def seconds(moment: str) -> float:
    return time.mktime(time.strptime(moment[:19], "%Y-%m-%dT%H:%M:%S")) + float(moment[19:-1])


def invent_rows(daemon: Daemon, count: int) -> None:
    """Copies of the stopped daemon's one job, with other vehicles, times and classes, and no files."""
    luck = random.Random(0)
    usual = ["vehicle", "ground", "building", "tree", "sky", "other"]
    rows = (
        (
            f"{luck.getrandbits(128):032x}",
            f"car-{n % 200}",
            1_700_000_000 * 10**9 + luck.randrange(10**16),
            luck.randrange(500_000),
            json.dumps(usual + ["people"] * (n % 50 == 0)),
            2 + (n % 5000 == 1),
        )
        for n in range(count)
    )
    kept = "created_ms, finished_ms, bytes, model, model_version, width, height, camera, options"
    with contextlib.closing(sqlite3.connect(daemon.data_dir / "jobs/jobs.db")) as db, db:
        db.execute("PRAGMA cache_size = -200000")
        db.executemany(
            f"INSERT INTO jobs (id, client, vehicle, time_ns, uncertainty_ppm, classes, status, {kept})"
            f" SELECT ?1, ?2, ?2, ?3, ?4, ?5, ?6, {kept} FROM jobs WHERE seq = 1",
            rows,
        )


def listing(folder: Path, jobs: int = 100_000) -> Figures:
    """A page of 100, for every sort with every kind of filter, including those that match nothing."""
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
        medians = {}
        for sort, chosen in itertools.product(
            ("-created_at", "captured_at", "-uncertainty"), filters
        ):
            path = f"/v1/jobs?sort={sort}&{chosen}".rstrip("&")
            cursor = daemon.get(path).json()["next_cursor"]
            path += f"&cursor={cursor}" if cursor else ""
            medians[path] = statistics.median(times_ms(functools.partial(daemon.get, path), 9, 0))
        assert len({job["id"] for job in listed(daemon, sort="-uncertainty", limit=1000)}) == jobs
    worst = max(medians, key=lambda path: medians[path])
    return {
        "median page ms": statistics.median(medians.values()),
        "slowest page ms (at most 20)": medians[worst],
        "slowest": worst,
    }


def on_small_disk(folder: Path) -> list[str]:
    """A prefix that gives a program its own 8 MB filesystem at folder, with no need to be root."""
    return [
        "unshare",
        "-Urm",
        "sh",
        "-c",
        'mount -t tmpfs -o size=8m none "$0" && exec "$@"',
        str(folder),
    ]


def can_mount() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        command = [*on_small_disk(Path(folder)), "true"]
        return subprocess.run(command, capture_output=True, check=False).returncode == 0


def fill(daemon: Daemon, files: Files) -> tuple[list[dict[str, Any]], str]:
    """Uploads until refused. Returns the jobs that were accepted, and the refusal's code."""
    jobs: list[dict[str, Any]] = []
    while True:
        reply = daemon.post("/v1/jobs", files=files, headers={"Idempotency-Key": str(len(jobs))})
        if reply.status_code != 202:
            return jobs, problem(reply, 507)["code"]
        jobs.append(finished(daemon, reply.json()))
        assert len(jobs) < 1000


def full_disk(folder: Path, real: bool = True) -> Figures:
    """Uploads fill the disk, or the quota; then, on the disk, another program takes the rest."""
    files = pair_files(256, 128)
    (folder / "data").mkdir(parents=True)
    prefix = on_small_disk(folder / "data") if real else []
    with Daemon(folder, *([] if real else ["--quota-mb", 1]), prefix=prefix) as daemon:
        daemon.data_dir = Path(f"/proc/{daemon.pid}/root{daemon.data_dir}")
        jobs, code = fill(daemon, files)
        assert len(jobs) > 2 and code == ("disk_full" if real else "quota_exceeded")
        assert submit(daemon, files, key="0")["id"] == jobs[0]["id"]
        hog = daemon.data_dir / "hog"
        if real:
            with contextlib.suppress(OSError):
                hog.write_bytes(bytes(8 << 20))
            problem(daemon.post("/v1/jobs", files=tiny_frame(0)), 507)
        direct = untimed(daemon.post("/v1/infer", files=files))
        assert all(
            untimed(daemon.get(f"/v1/jobs/{job['id']}/result.json")) == direct for job in jobs
        )
        assert len(stored_files(daemon)) == 2 * len(jobs)

        for job in jobs[:3]:
            assert daemon.delete(f"/v1/jobs/{job['id']}").status_code == 204
        hog.unlink(missing_ok=True)
        assert show(daemon, finished(daemon, submit(daemon, files)))["attempts"] == 1
    return {
        "jobs kept whole at the 507": len(jobs),
        "code": code,
        "recovered without a restart": True,
    }


def cpu_s(pid: int) -> float:
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(file.read_text().split()[0]) for file in threads) / 1e9


def cost(folder: Path, jobs: int = 300) -> Figures:
    """Processor time for a frame, from its upload to its stored result."""
    frames = photographs(folder)
    with Site(folder, workers=1) as site:
        pids = [site.computer.pid, site.daemon.pid, site.broker.pid]
        for count in (16, jobs):
            before = [cpu_s(pid) for pid in pids]
            sent = [
                submit(site.daemon, frames[n % len(frames)], key=f"{count}-{n}")
                for n in range(count)
            ]
            finished(site.daemon, sent[-1])
            wait_until(
                lambda: (
                    not site.daemon.metric(QUEUED) + site.daemon.metric('jobs{status="running"}')
                )
            )
        worker, gateway, broker = (
            1e3 * (cpu_s(pid) - start) / jobs for pid, start in zip(pids, before)
        )
        stored_mb = site.daemon.metric("jobs_bytes") / site.daemon.metric(DONE) / 1e6
    return {
        "worker ms": worker,
        "gateway ms": gateway,
        "broker ms": broker,
        "the last two, percent of the first (at most 20)": 100 * (gateway + broker) / worker,
        "MB stored a frame": stored_mb,
    }


TRIALS: dict[str, Callable[[Path], Figures]] = {
    "kills": kills,
    "backlog": backlog,
    "drain": drain,
    "listing": listing,
    "disk": full_disk,
    "quota": functools.partial(full_disk, real=False),
    "cluster-kills": cluster_kills,
    "cost": cost,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="make fleet-trials TRIALS=", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"of {', '.join(TRIALS)}; by default all")
    parser.add_argument("--folder", help="for scratch files, on the disk that is to be measured")
    arguments = parser.parse_args()
    for name in set(arguments.names) - set(TRIALS):
        parser.error(f"there is no trial {name}")
    for name in arguments.names or TRIALS:
        print(f"\n{name}", flush=True)
        with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
            for what, value in TRIALS[name](Path(folder).resolve()).items():
                print(f"  {what}: {round(value, 2) if isinstance(value, float) else value}")


if __name__ == "__main__":
    main()
