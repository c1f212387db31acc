"""Wrote store-1/: a data folder of job store 1, and what its daemon answered about each job.

It needs the programs of version 0.1.0 (commit 519a675), and is kept to show what the folder holds:

    SMRF_BUILD=/path/to/that/build PYTHONPATH=tests python3 tests/data/write_store_1.py
"""

import hashlib
import json
import shutil
import tempfile
from pathlib import Path

from support.daemon import Daemon, run_program
from support.fleet import Job, finished, listed, show, submit
from support.streets import render, street_files

TARGET = Path(__file__).with_name("store-1")
WIDTH, HEIGHT = 192, 64
HINTS = [
    {"x": 40, "y": 20, "class": "tree"},
    {"x": 150, "y": 50, "class": "vehicle"},
    {"points": [[90, 10], [110, 40]], "radius": 2, "class": "people", "spread": False},
]


def send_jobs(daemon: Daemon, folder: Path) -> dict[str, Job]:
    render(folder / "streets", WIDTH, HEIGHT, count=2)
    first, second = (street_files(folder / "streets", number) for number in range(2))

    def named(files: dict[str, bytes], name: str) -> dict:
        return files | {"left": (name, files["left"])}

    assert daemon.put("/v1/cameras/front", files={"calib": second["calib"]}).ok
    images = {side: second[side] for side in ("left", "right")}
    broken = first | {"left": first["left"][:200] + bytes(500) + first["left"][700:]}
    details = {"vehicle": "car-1", "captured_at": "2026-05-01T12:00:00.25Z", "metadata": '{"a": 1}'}
    jobs = {
        "corrected": submit(daemon, named(first, "drive1/000001.png"), key="one", **details),
        "approved": submit(daemon, named(images, "drive2/000001.png"), camera="front"),
        "failed": submit(daemon, broken),
    }
    for name, data in first.items():
        path = folder / "spool" / ("calib.txt" if name == "calib" else f"{name}/frame-7.png")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    flags = ("--url", daemon.url, "--once", "--settle-s", 0, "--vehicle", "van")
    assert run_program("stereomrf", "upload", folder / "spool", *flags).returncode == 0
    (jobs["uploaded"],) = listed(daemon, vehicle="van")
    for name, job in jobs.items():
        finished(daemon, job, "failed" if name == "failed" else "done")

    corrected, approved = (f"/v1/jobs/{jobs[name]['id']}" for name in ("corrected", "approved"))
    hints = {"hints": HINTS}
    assert daemon.put(f"{corrected}/corrections", json=hints, headers={"If-Match": '"0"'}).ok
    assert daemon.put(f"{corrected}/approval", headers={"If-Match": '"1"'}).ok
    assert daemon.put(f"{approved}/approval", headers={"If-Match": '"0"'}).ok

    # A gateway that finds no broker runs nothing.
    daemon.flags += ["--role", "gateway", "--nats-url", f"nats://127.0.0.1:{daemon.port}"]
    daemon.restart()
    jobs["queued"] = submit(daemon, second)
    return jobs


def answers(daemon: Daemon, job: Job) -> dict[str, object]:
    paths = ["inputs/left", "inputs/right", "inputs/calib", "result.json", "labels.png"]
    paths += ["disparity.png", "segments.png", "corrections/labels.png"]
    replies = {path: daemon.get(f"/v1/jobs/{job['id']}/{path}") for path in paths}
    corrections = daemon.get(f"/v1/jobs/{job['id']}/corrections")
    return {
        "job": show(daemon, job),
        "corrections": corrections.json() if corrections.ok else None,
        "sha256": {p: hashlib.sha256(r.content).hexdigest() for p, r in replies.items() if r.ok},
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        with Daemon(Path(scratch)) as daemon:
            jobs = send_jobs(daemon, Path(scratch))
            expected = {name: answers(daemon, job) for name, job in jobs.items()}
        shutil.copytree(daemon.data_dir, TARGET / "data", ignore=shutil.ignore_patterns("spare"))
    (TARGET / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")


if __name__ == "__main__":
    main()
