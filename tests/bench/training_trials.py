"""Trials of training on the server, on KITTI's frames with their truth as corrections."""

import json
import threading
import time
from pathlib import Path
from typing import Any

import numpy as np
from support.annotation import done_job
from support.daemon import DATA, Daemon
from support.pairs import decode
from support.trainings import approve_mask

from bench.clicks import true_classes
from bench.job_trials import Figures

KITTI = DATA / "kitti"
LONGEST_S = 900
IDLE_REQUESTS = 200
REQUEST_EVERY_S = 0.2
UNLABELLED = 200
RIGHT_FOLDERS = {"image_2": "image_3", "left": "right"}


def pair_of(left: Path) -> dict[str, bytes]:
    return {
        "left": left.read_bytes(),
        "right": (left.parents[1] / RIGHT_FOLDERS[left.parent.name] / left.name).read_bytes(),
        "calib": (KITTI / "train/calib_cam_to_cam.txt").read_bytes(),
    }


def truth_of(left: Path) -> Any:
    return true_classes(left.parents[1] / "semantic" / left.name).astype(np.uint8)


def lefts(folder: str) -> list[Path]:
    return sorted(file for side in RIGHT_FOLDERS for file in (KITTI / folder).glob(f"{side}/*"))


def approve_frames(daemon: Daemon, count: int, seed: int, model: str) -> None:
    frames = lefts("train")
    for index in np.random.default_rng(seed).choice(len(frames), count, replace=False):
        job = done_job(daemon, pair_of(frames[index]), model=model)
        approve_mask(daemon, job, truth_of(frames[index]))


def train(daemon: Daemon, parent: str) -> dict[str, Any]:
    training = daemon.post("/v1/trainings", json={"from": parent, "name": "tuned"}).json()
    deadline = time.monotonic() + LONGEST_S
    while training["status"] in ("queued", "running") and time.monotonic() < deadline:
        training = daemon.get(f"/v1/trainings/{training['id']}?wait=30").json()
    assert training["status"] == "done", training
    return dict(training)


def scores(daemon: Daemon, model: str) -> tuple[float, Any]:
    """Accuracy on val, and each class's IoU."""
    confusion = np.zeros((256, 256))
    for left in lefts("val"):
        reply = daemon.post("/v1/infer/labels.png", files=pair_of(left), params={"model": model})
        pairs = 256 * truth_of(left).astype(int) + decode(reply.content)
        confusion += np.bincount(pairs.ravel(), minlength=256 * 256).reshape(256, 256)
    confusion = confusion[:7, :7]
    hits = 100 * confusion.diagonal()
    union = confusion.sum(0) + confusion.sum(1) - confusion.diagonal()
    return hits.sum() / confusion.sum(), hits / union


def tuned(folder: Path, parent: str, count: int, seed: int) -> str:
    with Daemon(folder / f"{parent}-{seed}", "--threads", 0) as daemon:
        approve_frames(daemon, count, seed, parent)
        train(daemon, parent)
        (before, old), (after, new) = scores(daemon, parent), scores(daemon, "tuned")
    return (
        f"accuracy {before:.2f} -> {after:.2f}, mIoU {old.mean():.1f} -> {new.mean():.1f}, "
        f"worst class {(new - old).min():+.1f}"
    )


def tuning(folder: Path) -> Figures:
    """What val says of street after 3 approved frames, and of starter after 20."""
    cases = [("street", 3, seed) for seed in range(3)] + [("starter", 20, 0)]
    return {"{} on {} frames, seed {}".format(*case): tuned(folder, *case) for case in cases}


def training(folder: Path) -> Figures:
    """20 approved frames and 200 unlabelled, while a client sends five pairs a second. The large
    model teaches if it is installed."""
    with Daemon(folder, "--workers", 0, "--threads", 0) as daemon:
        approve_frames(daemon, 20, 0, "street")
        others = lefts("unlabelled-pairs")
        for index in range(UNLABELLED):  # there are fewer, so some are sent twice
            done_job(daemon, pair_of(others[index % len(others)]))
        pair, ended = pair_of(lefts("val")[0]), threading.Event()
        latencies_ms: list[float] = []

        def ask(most: float) -> None:
            while len(latencies_ms) < most and not ended.wait(REQUEST_EVERY_S):
                start_s = time.monotonic()
                daemon.post("/v1/infer", files=pair).raise_for_status()
                latencies_ms.append(1e3 * (time.monotonic() - start_s))

        ask(IDLE_REQUESTS)
        idle_ms, idle_mb = np.percentile(latencies_ms, 99), daemon.memory_mb("VmHWM")
        latencies_ms.clear()
        client = threading.Thread(target=ask, args=(LONGEST_S / REQUEST_EVERY_S,))
        client.start()
        start_s = time.monotonic()
        try:
            record = train(daemon, "street")
        finally:
            ended.set()
            client.join()
        took_s, busy_ms = time.monotonic() - start_s, np.percentile(latencies_ms, 99)
        accuracies = [scores(daemon, model)[0] for model in ("street", "tuned")]
        return {
            "seconds (at most 600)": took_s,
            "p99 of /v1/infer when idle, ms": idle_ms,
            "p99 during the training, as a multiple (at most 3)": busy_ms / idle_ms,
            "more peak memory, MB": daemon.memory_mb("VmHWM") - idle_mb,
            "teacher": record["teacher"],
            "frames": json.dumps(record["frames"]),
            "accuracy on val": "{:.2f} -> {:.2f}".format(*accuracies),
        }
