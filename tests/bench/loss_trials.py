"""Trials of whether a frame can be lost: to kills, power cuts and full disks. None is timed."""

import contextlib
import functools
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from support.bucket import Seaweed
from support.daemon import Daemon, problem, wait_until
from support.fleet import (
    DONE,
    Broker,
    BrokerCluster,
    Files,
    Site,
    finished,
    show,
    stored_files,
    submit,
    untimed,
)
from support.pairs import pair_files

from bench.fleet_cars import Cars, tiny_frame

Figures = dict[str, object]
Flags = Sequence[object]


def crash(process: Daemon | Broker | Seaweed) -> None:
    process.kill()
    process.start()


def kills(
    folder: Path, cars: int = 200, frames: int = 5000, count: int = 50, storage: Flags = ()
) -> Figures:
    """Cars upload over links that drop, while the daemon is killed at random moments."""
    with Site(folder, "--workers", 2, *storage) as site:
        fleet = Cars(site.daemon.port, cars, frames)
        fleet.run([functools.partial(crash, site.daemon)] * count, lambda: len(fleet.jobs))
        rerun = fleet.check(site.daemon)
    return {
        "frames, each stored once and equal to a direct call": frames,
        "kills": count,
        "upload tries": fleet.tries,
        "jobs run again": rerun,
    }


def cluster_kills(
    folder: Path,
    cars: int = 50,
    frames: int = 2000,
    rounds: int = 4,
    direct: bool = True,
    storage: Flags = (),
) -> Figures:
    """The same through a cluster, whose workers, gateway and broker are killed in turn."""
    with Site(folder, "--cluster-lease-s", 2, *storage, workers=2, direct=direct) as site:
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


def nats_loss(folder: Path, cars: int = 50, frames: int = 2000, storage: Flags = ()) -> Figures:
    """Of three NATS nodes, the one that leads the stream dies as the uploads begin, for good."""
    cluster = BrokerCluster(folder / "nats")
    with Site(folder, "--cluster-lease-s", 2, *storage, workers=2, broker=cluster) as site:
        daemon, holder = site.daemon, cluster.holder()
        stall: Figures = {}

        def strike() -> None:
            holder.kill()
            start_s, answers = time.monotonic(), set()
            in_flight = daemon.metric(DONE) + daemon.metric('jobs{status="running"}')
            stall["done or running at the kill"] = int(in_flight)

            def has_resumed() -> bool:
                answers.add(daemon.get("/readyz").status_code)
                return daemon.metric(DONE) >= min(in_flight + 8, frames)

            wait_until(has_resumed, "jobs to go on")
            stall["seconds until jobs went on"] = time.monotonic() - start_s
            stall["/readyz meanwhile"] = sorted(answers)

        fleet = Cars(daemon.port, cars, frames)
        fleet.run([strike], lambda: int(daemon.metric(DONE)), by=0.02)
        rerun = fleet.check(daemon)
        wait_until(lambda: all(node.get("/readyz").ok for node in [daemon, *site.workers]))
    return {"jobs, each stored once and equal to a direct call": frames, "run again": rerun} | stall


def nats_restarts(folder: Path, cars: int = 20, frames: int = 600, rounds: int = 2) -> Figures:
    """The stream is made while one of three NATS nodes is down. Then its only holder dies and the
    third comes up; and then each node in turn dies and comes back."""
    cluster = BrokerCluster(folder / "nats")
    with Site(folder, "--cluster-lease-s", 2, workers=2, broker=cluster) as site:
        daemon, late = site.daemon, cluster.nodes["c"]
        cluster.holder()
        daemon.stop()
        assert late.ask("STREAM.DELETE.stereomrf")["success"]
        late.kill()
        finished(daemon.start(), job := submit(daemon, tiny_frame(0)))
        daemon.delete(f"/v1/jobs/{job['id']}")
        only_holder = cluster.holder(replicas=1)
        only_holder.kill()
        late.start()
        finished(daemon, job := submit(daemon, tiny_frame(0)))
        daemon.delete(f"/v1/jobs/{job['id']}")
        only_holder.start()

        def lose(node: Broker) -> None:
            cluster.holder()
            node.kill()
            finished(daemon, job := submit(daemon, tiny_frame(0)))
            daemon.delete(f"/v1/jobs/{job['id']}")
            node.start()

        fleet = Cars(daemon.port, cars, frames)
        blows = [functools.partial(lose, node) for node in cluster.nodes.values()] * rounds
        fleet.run(blows, lambda: int(daemon.metric(DONE)))
        rerun = fleet.check(daemon)
    return {
        "jobs, each stored once and equal to a direct call": frames,
        "kills of each NATS node": rounds,
        "streams made anew": len(daemon.events("stream_replaced")),
        "jobs run again": rerun,
    }


def bucket_kills(folder: Path, cars: int = 20, frames: int = 600, count: int = 3) -> Figures:
    """Cars upload to a cluster, while its S3 server is killed."""
    with Seaweed(folder / "s3") as server, Site(folder, *server.prefix().flags, workers=2) as site:
        fleet = Cars(site.daemon.port, cars, frames)
        fleet.run([functools.partial(crash, server)] * count, lambda: len(fleet.jobs))
        rerun = fleet.check(site.daemon)
    return {
        "jobs, each stored once and equal to a direct call": frames,
        "kills of the S3 server": count,
        "jobs run again": rerun,
    }


def as_seen_by(daemon: Daemon, path: Path) -> Path:
    """The daemon may have mounts of its own."""
    return Path(f"/proc/{daemon.pid}/root{path}")


def cut_power(daemon: Daemon, disk: Path) -> None:
    """Starts again from what had reached the disk, without what the kernel held in memory."""
    as_seen_by(daemon, daemon.data_dir / "unsynced").write_text("lost")
    os.kill(daemon.pid, signal.SIGSTOP)
    threads = list(Path(f"/proc/{daemon.pid}/task").glob("*/status"))
    wait_until(lambda: all("(stopped)" in thread.read_text() for thread in threads))
    remains = shutil.copyfile(disk, disk.with_suffix(".cut"))
    daemon.kill()
    remains.replace(disk)
    daemon.start()
    unsynced = as_seen_by(daemon, daemon.data_dir / "unsynced")
    assert not (unsynced.exists() and unsynced.read_text()), "the cut lost nothing"
    unsynced.unlink(missing_ok=True)


def power_cuts(
    folder: Path, cars: int = 20, frames: int = 600, count: int = 20, storage: Flags = ()
) -> Figures:
    """Cars upload to a daemon on an ext4 image of its own. Mounting that needs root."""
    disk = folder / "disk"
    (folder / "data").mkdir()
    subprocess.run(["mkfs.ext4", "-q", disk, "80M"], check=True, stdout=subprocess.DEVNULL)
    script = 'mount -o loop,commit=600 "$0" "$1" && shift && exec "$@"'
    prefix = ["unshare", "-m", "sh", "-c", script, str(disk), str(folder / "data")]
    with Daemon(folder, "--workers", 2, *storage, prefix=prefix) as daemon:
        fleet = Cars(daemon.port, cars, frames)
        fleet.run([functools.partial(cut_power, daemon, disk)] * count, lambda: len(fleet.jobs))
        daemon.data_dir = as_seen_by(daemon, daemon.data_dir)
        fleet.check(daemon)
    return {"frames, each stored once and equal to a direct call": frames, "power cuts": count}


def on_small_disk(folder: Path) -> list[str]:
    """A prefix that gives a program its own 8 MB filesystem at folder, with no need to be root."""
    script = 'mount -t tmpfs -o size=8m none "$0" && exec "$@"'
    return ["unshare", "-Urm", "sh", "-c", script, str(folder)]


def can_mount() -> bool:
    with tempfile.TemporaryDirectory() as folder:
        command = [*on_small_disk(Path(folder)), "true"]
        return (
            bool(shutil.which("unshare"))
            and not subprocess.run(command, capture_output=True, check=False).returncode
        )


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
    assert not real or can_mount(), "this trial needs to mount a tmpfs: try `unshare -Urm true`"
    files = pair_files(256, 128)
    (folder / "data").mkdir(parents=True)
    prefix = on_small_disk(folder / "data") if real else []
    with Daemon(folder, *([] if real else ["--quota-mb", 1]), prefix=prefix) as daemon:
        daemon.data_dir = as_seen_by(daemon, daemon.data_dir)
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
