"""What a sequence gains and costs: on rendered drives with moving cars, against their truth.

Run from tests/ as `python3 -m bench.drives [SEED...]`.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from support.annotation import at_version, corrected, done_job, refined, save
from support.daemon import Daemon
from support.pairs import encode
from support.streets import (
    NAMES,
    drift,
    errors,
    infer,
    read_poses,
    render_drive,
    street_files,
    true_labels,
)

from bench.rig import print_table

COUNT, HOPS = 16, 5
LEAST_MISTAKE_PX = 5  # across; thinner ones are outlines, which no annotator mends
LEAD_SPEED_MPS = 7


def run(drive: Path, out: Path, *flags: str) -> list[float]:
    infer(drive, out, "--workers", 1, "--artifacts", "labels.png,disparity.png,result.json", *flags)
    results = [json.loads(file.read_text()) for file in sorted(out.glob("*/result.json"))]
    labels, disparities = errors(drive, out, COUNT)
    return [
        100 * labels,
        100 * disparities,
        100 * float(np.mean([result["uncertainty"] for result in results])),
        float(np.median([result["timings_ms"]["compute"] for result in results[1:]])),
    ]


def motion(drive: Path, out: Path) -> list[float]:
    """The drift; of the car ahead, its ids and its speed's error; and that of the parked cars."""
    infer(drive, out, "--sequence", "--artifacts", "objects.json")
    frames = [
        json.loads(file.read_text())["objects"] for file in sorted(out.glob("*/objects.json"))
    ]
    ahead, parked = [], []
    for pose, objects in zip(read_poses(drive), frames):
        cars = [(o, (pose @ [*o["position_m"], 1])[0]) for o in objects if o["class"] == "vehicle"]
        ahead.append(max((o for o, x in cars if abs(x) < 1), key=lambda o: int(o["pixels"])))
        parked += [o["speed_mps"] for o, x in cars if (x > 2 or x < -5) and o["distance_m"] < 25]
    return [
        100 * drift(read_poses(out), read_poses(drive)),
        len({car["track"] for car in ahead}),
        float(np.median([abs(car["speed_mps"] - LEAD_SPEED_MPS) for car in ahead[HOPS:]])),
        float(np.median([speed for speed in parked if speed is not None])),
    ]


def carry(daemon: Daemon, drive: Path, first: int, whole_cars: bool) -> list[float]:
    """Mends the model's mistakes, or marks every car as a person, and carries that on."""
    name, numbers = f"{drive.name}-{first}-{whole_cars}", range(first, first + HOPS + 1)
    jobs = [done_job(daemon, street_files(drive, n), vehicle=name, captured_at=n) for n in numbers]

    def wanted(number: int) -> Any:
        truth = true_labels(drive, number)
        return np.where(
            whole_cars & (truth == NAMES.index("vehicle")), NAMES.index("people"), truth
        )

    own, truth = corrected(daemon, jobs[0]), wanted(first)
    wrong = (own != truth) & ((not whole_cars) | (truth != true_labels(drive, first)))
    mended = cv2.morphologyEx(
        wrong.astype(np.uint8), cv2.MORPH_OPEN, np.ones((LEAST_MISTAKE_PX,) * 2)
    )
    mask = encode(np.where(mended, truth, own).astype(np.uint8))
    daemon.put(f"{jobs[0]}/corrections/labels.png", data=mask, headers=at_version(0))
    for job in jobs[1:]:
        hints = daemon.get(f"{job}/corrections/carried").json()["hints"]
        own = corrected(daemon, job)
        save(daemon, job, 0, *hints)
    labels, truth = corrected(daemon, jobs[-1]), wanted(numbers[-1])
    marked = refined(daemon, jobs[-1], *[hint | {"class": "sky"} for hint in hints]) != refined(
        daemon, jobs[-1], *[hint | {"class": "ground"} for hint in hints]
    )
    return [
        int(mended.sum()),
        int(marked.sum()),
        100 * np.mean((labels == truth)[marked]),
        100 * np.mean((own == truth)[marked]),
    ]


def main() -> None:
    maps, motions, carried = [], [], []
    with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder)) as daemon:
        for seed in sys.argv[1:] or ["3", "4", "5"]:
            drive = render_drive(Path(folder, seed), 1242, 375, COUNT, int(seed))
            maps.append([f"{seed}, frame by frame", *run(drive, Path(folder, "alone"))])
            maps.append([f"{seed}, as a sequence", *run(drive, Path(folder, "out"), "--sequence")])
            motions.append([seed, *motion(drive, Path(folder, "out"))])
            carried.append([f"{seed}, the model's mistakes", *carry(daemon, drive, 0, False)])
            carried.append([f"{seed}, whole cars", *carry(daemon, drive, 8, True)])
    print_table(
        "Labels and depth",
        ["drive", "wrong labels, %", "D1, %", "uncertainty, %", "compute, ms"],
        maps,
    )
    print_table(
        "Motion",
        ["drive", "drift, %", "ids of the car ahead", "its speed's error, m/s", "parked cars, m/s"],
        motions,
    )
    print_table(
        f"Corrections after {HOPS} frames",
        ["drive", "pixels corrected", "carried", "right, %", "without them, %"],
        carried,
    )


if __name__ == "__main__":
    main()
