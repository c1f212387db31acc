"""What a model gains from frames that the review list chooses, against frames drawn at random.

    PYTHONPATH=tests python3 -m bench.choosing POOL... --score FOLDER...

Each folder is in KITTI's layout, whose truth stands in for the annotator. The pool's frames become
jobs of the first model. Each arm approves its frames, trains on the server, and is scored on the
other folders. A frame with no right view is sent as its own twin, with no calibration.
"""

import argparse
import random
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from support.classes import CLASSES
from support.daemon import Daemon
from support.fleet import finished, listed
from support.pairs import decode, encode

from bench.labels import NO_CLASS, true_labels

Figures = NDArray[np.float64]


def frames_in(folders: list[Path]) -> list[Path]:
    return [left for folder in folders for left in sorted((folder / "image_2").iterdir())]


def truth_of(left: Path) -> NDArray[np.uint8]:
    return true_labels(left.parents[1] / "semantic" / f"{left.stem}.png")


def request_for(left: Path, model: str) -> dict[str, Any]:
    folder = left.parents[1]
    right = folder / "image_3" / left.name
    files = {"left": left.read_bytes(), "right": (right if right.exists() else left).read_bytes()}
    if not right.exists():
        return {"files": files, "params": {"model": model, "check_pair": "false"}}
    files["calib"] = (folder / "calib_cam_to_cam.txt").read_bytes()
    return {"files": files, "params": {"model": model}}


def score(daemon: Daemon, model: str, frames: list[Path]) -> Figures:
    """Accuracy, mean IoU and each class's IoU, in percent."""
    count = len(CLASSES)
    confusion = np.zeros((count, count))
    for left in frames:
        reply = daemon.post("/v1/infer/labels.png", **request_for(left, model))
        truth = truth_of(left).astype(int)
        pairs = (truth * count + decode(reply.content).astype(int))[truth != NO_CLASS]
        confusion += np.bincount(pairs, minlength=count**2).reshape(count, count)
    hits = np.diag(confusion)
    iou = hits / np.maximum(confusion.sum(0) + confusion.sum(1) - hits, 1)
    return 100 * np.array([hits.sum() / confusion.sum(), iou[confusion.sum(1) > 0].mean(), *iou])


def train(daemon: Daemon, frames: dict[str, Path], wishes: dict[str, Any]) -> None:
    """Trains on these jobs, and leaves none approved."""
    versions = {}
    for job, left in frames.items():
        path = f"/v1/jobs/{job}"
        etag = {"If-Match": daemon.get(f"{path}/corrections").headers["ETag"]}
        mask = encode(truth_of(left))
        saved = daemon.put(f"{path}/corrections/labels.png", data=mask, headers=etag)
        versions[path] = {"If-Match": saved.headers["ETag"]}
        daemon.put(f"{path}/approval", headers=versions[path]).raise_for_status()
    training = daemon.post("/v1/trainings", json=wishes).json()
    while training["status"] in ("queued", "running"):
        training = daemon.get(f"/v1/trainings/{training['id']}?wait=60").json()
    if training["status"] != "done":
        raise SystemExit(str(training))
    for path, etag in versions.items():
        daemon.delete(f"{path}/approval", headers=etag).raise_for_status()


def show(name: str, figures: Figures) -> None:
    print(f"| {name} |", *(f"{figure:.1f} |" for figure in figures), flush=True)


def compare(daemon: Daemon, arguments: argparse.Namespace) -> None:
    pool, scored = {}, frames_in(arguments.score)
    for left in frames_in(arguments.pool):
        job = daemon.post("/v1/jobs", **request_for(left, arguments.model)).json()
        pool[finished(daemon, job)["id"]] = left
    chosen = [job["id"] for job in listed(daemon, sort="review")[: arguments.frames]]
    print("| Frames | Accuracy | mIoU |", *(f"{entry['name']} |" for entry in CLASSES))
    print("|---" * (3 + len(CLASSES)) + "|")
    show("none", score(daemon, arguments.model, scored))
    for arm, seeds in (("list", arguments.list_seeds), ("random", arguments.random_seeds)):
        runs = []
        for seed in seeds:
            jobs = chosen if arm == "list" else random.Random(seed).sample(list(pool), len(chosen))
            wishes = {"from": arguments.model, "name": f"{arm}-{seed}", "seed": seed}
            wishes |= {"steps": arguments.steps, "unlabelled": arguments.unlabelled, "held_out": 0}
            train(daemon, {job: pool[job] for job in jobs}, wishes)
            runs.append(score(daemon, wishes["name"], scored))
            show(f"{arm}, seed {seed}", runs[-1])
        if len(runs) > 1:
            show(f"{arm}, mean", np.mean(runs, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool", type=Path, nargs="+")
    parser.add_argument("--score", type=Path, nargs="+", required=True)
    parser.add_argument("--model", default="starter")
    parser.add_argument("--file", type=Path, help="a model file, to serve under that name")
    parser.add_argument("--frames", type=int, default=20)
    parser.add_argument("--list-seeds", type=int, nargs="*", default=[1, 2, 3])
    parser.add_argument("--random-seeds", type=int, nargs="*", default=[1, 2, 3])
    parser.add_argument("--steps", type=int, default=0, help="0 leaves them to the server")
    parser.add_argument("--unlabelled", type=int, default=200)
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Daemon(Path(folder), "--threads", arguments.threads) as daemon,
    ):
        if arguments.file:
            file = arguments.file.read_bytes()
            daemon.put(f"/v1/models/{arguments.model}", data=file).raise_for_status()
        compare(daemon, arguments)


if __name__ == "__main__":
    main()
