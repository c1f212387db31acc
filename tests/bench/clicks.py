"""How many wrong pixels a simulated annotator's clicks remove, and how long a click takes.

Run from tests/ as `python3 -m bench.clicks [FOLDER]`, on KITTI's layout with Cityscapes' label ids.
The folder is by default KITTI's validation pairs.
"""

import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from support.classes import CLASSES
from support.daemon import DATA, Daemon
from support.pairs import decode
from support.results import map_of

from bench.rig import post, print_table

REPORTED = (0, 1, 5, 10, 20)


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


def correct(daemon: Daemon, folder: Path, name: str) -> list[tuple[int, int, float]]:
    """After each click, from none: the wrong pixels, those with truth, and its milliseconds."""
    paths = {"left": f"image_2/{name}", "right": f"image_3/{name}", "calib": "calib_cam_to_cam.txt"}
    files = {part: (folder / path).read_bytes() for part, path in paths.items()}
    job = f"/v1/jobs/{post(daemon, '/v1/jobs', files=files).json()['id']}"
    daemon.get(f"{job}?wait=60")
    truth = true_classes(folder / "semantic" / name)
    hints: list[dict[str, Any]] = []
    steps = []
    for _ in range(REPORTED[-1] + 1):
        start = time.perf_counter()
        result = post(daemon, f"{job}/refine?outputs=labels", json={"hints": hints}).json()
        ms = 1e3 * (time.perf_counter() - start)
        wrong = (truth >= 0) & (map_of(result["labels"]) != truth)
        steps.append((wrong.sum(), (truth >= 0).sum(), ms))
        hints += [worst_spot(truth, wrong)] if wrong.any() else []
    return steps


def main() -> None:
    cv2.setNumThreads(1)
    folder = Path(sys.argv[1]) if sys.argv[1:] else DATA / "kitti/val"
    names = sorted(path.name for path in (folder / "semantic").glob("*.png"))
    with tempfile.TemporaryDirectory() as scratch, Daemon(Path(scratch)) as daemon:
        steps = np.array([correct(daemon, folder, name) for name in names])
    errors = 100 * steps[..., 0].sum(axis=0) / steps[..., 1].sum(axis=0)
    rows = ([n, errors[n], 100 * (1 - errors[n] / errors[0])] for n in REPORTED)
    print_table(f"Clicks on {len(names)} frames", ["clicks", "wrong pixels, %", "removed, %"], rows)
    print(f"\nA click takes a median of {np.median(steps[:, 1:, 2]):.1f} ms over HTTP.")


if __name__ == "__main__":
    main()
