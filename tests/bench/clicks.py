"""What a simulated annotator's clicks and boxes mend and spoil, and how long a click takes.

Run from tests/ as `python3 -m bench.clicks [FOLDER]`, on KITTI's layout with Cityscapes' label ids.
The folder is by default KITTI's validation pairs.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from support.classes import CLASSES
from support.daemon import DATA, Daemon, cpu_s
from support.pairs import decode
from support.results import map_of

from bench.rig import post, print_table

REPORTED = (0, 1, 5, 10, 20)
SMALLEST_OBJECT_PX = 300


def true_classes(file: Path) -> Any:
    """Indices into CLASSES, and -1 where there is no truth."""
    ids = decode(file.read_bytes())
    members = [np.isin(ids, [i for i in c["ids"] if isinstance(i, int)]) for c in CLASSES]
    return np.select(members, list(range(len(CLASSES))), -1)


def worst_spot(truth: Any, wrong: Any) -> dict[str, Any]:
    """The middle of the largest disc of wrong pixels that are all of one true class."""
    spots = []
    for index in np.unique(truth[wrong]):
        patch = np.pad(wrong & (truth == index), 1).astype(np.uint8)
        _, radius, _, (x, y) = cv2.minMaxLoc(cv2.distanceTransform(patch, cv2.DIST_L2, 3))
        spots.append((radius, x - 1, y - 1, CLASSES[index]["name"]))
    return dict(zip(("x", "y", "class"), max(spots)[1:]))


def labelled_job(daemon: Daemon, folder: Path, name: str) -> str:
    paths = {"left": f"image_2/{name}", "right": f"image_3/{name}", "calib": "calib_cam_to_cam.txt"}
    files = {part: (folder / path).read_bytes() for part, path in paths.items()}
    job = f"/v1/jobs/{post(daemon, '/v1/jobs', files=files).json()['id']}"
    daemon.get(f"{job}?wait=60")
    return job


def refined(daemon: Daemon, job: str, hints: list[dict[str, Any]]) -> Any:
    reply = post(daemon, f"{job}/refine?outputs=labels", json={"hints": hints})
    return map_of(reply.json()["labels"])


def click(daemon: Daemon, job: str, truth: Any) -> list[tuple[float, ...]]:
    """After each click, from none: the pixels that are wrong, that have truth, that it fixed and
    that it spoiled; and the daemon's processor time for it, in milliseconds."""
    hints: list[dict[str, Any]] = []
    steps: list[tuple[float, ...]] = []
    known = before = truth >= 0
    for _ in range(REPORTED[-1] + 1):
        start = cpu_s(daemon.pid)
        wrong = known & (refined(daemon, job, hints) != truth)
        ms = 1e3 * (cpu_s(daemon.pid) - start)
        steps.append((wrong.sum(), known.sum(), np.sum(before > wrong), np.sum(before < wrong), ms))
        hints += [worst_spot(truth, wrong)] if wrong.any() else []
        before = wrong
    return steps


def draw_boxes(daemon: Daemon, job: str, truth: Any, instances: Any) -> list[tuple[float, ...]]:
    """For a tight box around each object: the IoU of its class in the box, before and after, and
    the pixels that changed outside."""
    before = refined(daemon, job, [])
    boxes: list[tuple[float, ...]] = []
    for instance in np.unique(instances[(instances & 255 > 0) & (truth >= 0)]):
        mask = instances == instance
        if mask.sum() < SMALLEST_OBJECT_PX:
            continue
        x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
        box, label = np.s_[y : y + height, x : x + width], truth[mask][0]
        hint = {"object": [x, y, x + width - 1, y + height - 1], "class": CLASSES[label]["name"]}
        after, true = refined(daemon, job, [hint]), truth[box] == label
        found = [labels[box] == label for labels in (before, after)]
        outside = np.sum(after != before) - np.sum(after[box] != before[box])
        boxes.append((*(100 * np.sum(f & true) / np.sum(f | true) for f in found), outside))
    return boxes


def main() -> None:
    cv2.setNumThreads(1)
    folder = Path(sys.argv[1]) if sys.argv[1:] else DATA / "kitti/val"
    frames, boxes = [], []
    with tempfile.TemporaryDirectory() as scratch, Daemon(Path(scratch)) as daemon:
        for path in sorted((folder / "semantic").glob("*.png")):
            job, truth = labelled_job(daemon, folder, path.name), true_classes(path)
            frames.append(click(daemon, job, truth))
            instances = decode((folder / "instance" / path.name).read_bytes())
            boxes += draw_boxes(daemon, job, truth, instances)
    wrong, known, fixed, spoiled, ms = np.array(frames).T
    errors = 100 * wrong.sum(axis=1) / known.sum(axis=1)
    rows = ([n, errors[n], 100 * (1 - errors[n] / errors[0])] for n in REPORTED)
    print_table(
        f"Clicks on {len(frames)} frames", ["clicks", "wrong pixels, %", "removed, %"], rows
    )
    print(
        f"\nClicks spoil {100 * spoiled[1:].sum() / fixed[1:].sum():.1f} pixels for each 100 that"
        f" they fix, and {100 * np.mean(spoiled[1:] > fixed[1:]):.1f}% spoil more than they fix."
        f" The median click takes the daemon {np.median(ms[1:]):.1f} ms of processor time, and"
        f" opening a frame {np.median(ms[0]):.0f} ms."
    )
    heads = ["IoU before, %", "IoU after, %", "pixels changed outside"]
    print_table(f"Boxes around {len(boxes)} objects", heads, [list(np.mean(boxes, axis=0))])


if __name__ == "__main__":
    main()
