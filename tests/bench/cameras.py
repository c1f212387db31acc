"""What a knocked rig costs in accuracy, and what the pair check and rectification cost in time.

Run from tests/ as `python3 -m bench.cameras [drift] [pairs] [time]`. It needs the data folder.
"""

import base64
import itertools
import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from support.daemon import DATA, Daemon
from support.pairs import decode, encode

from bench.rig import post, print_table

ROOT = DATA / "kitti/train"
CALIB = ROOT / "calib_cam_to_cam.txt"
KNOCKS = [(0.0, 0.0), (0.5, 0.0), (1.0, 0.0), (-2.0, 0.0), (3.0, 0.0), (1.0, 0.2)]


def frames(step: int) -> Iterator[tuple[Any, ...]]:
    """Left, right and true disparity."""
    for path in sorted((ROOT / "image_2").iterdir())[::step]:
        folders = ("image_2", "image_3", "disp_noc_0")
        yield tuple(decode((ROOT / folder / path.name).read_bytes()) for folder in folders)


def infer(daemon: Daemon, left: Any, right: Any, **query: str) -> Any:
    files = {"left": encode(left, ".ppm"), "right": encode(right, ".ppm")}
    return post(
        daemon, "/v1/infer", files=files | {"calib": CALIB.read_bytes()}, params=query
    ).json()


def knock(image: Any, rows: float, degrees: float) -> Any:
    height, width = image.shape[:2]
    motion = cv2.getRotationMatrix2D((width / 2, height / 2), degrees, 1)
    motion[1, 2] += rows
    return cv2.warpAffine(image, motion, (width, height), None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)


def drift(daemon: Daemon) -> None:
    wrong, offsets = [], []
    for left, right, truth_256 in frames(1):
        known, truth = truth_256 > 0, truth_256[truth_256 > 0] / 256
        results = [infer(daemon, left, knock(right, *k), outputs="disparity") for k in KNOCKS]
        maps = (decode(base64.b64decode(result["disparity"]["data"])) for result in results)
        errors = [np.abs(found[known] / 256 - truth) for found in maps]
        wrong.append([np.mean((error > 3) & (error > 0.05 * truth)) for error in errors])
        offsets.append([result["row_offset_px"] for result in results])
    misses = np.abs(np.array(offsets) - np.array(offsets)[:, :1] - np.array(KNOCKS)[:, 0])
    rows = zip(KNOCKS, 100 * np.mean(wrong, axis=0), misses.mean(axis=0), misses.max(axis=0))
    print_table(
        "A knocked right camera",
        ["knock", "D1 %", "mean error of the offset, px", "worst"],
        ([f"{k[0]:+g} px, {k[1]:g} degrees", *figures] for k, *figures in rows),
    )


def raw_maps() -> list[Any]:
    """For each raw pixel of the two colour cameras, its place in their rectified image."""
    lines = (line.split(":", 1) for line in CALIB.read_text().splitlines()[1:])
    numbers = {key: np.array(text.split(), float) for key, text in lines}
    width, height = numbers["S_02"].astype(int)
    grid = np.mgrid[:height, :width][::-1].transpose(1, 2, 0).astype(np.float32)
    maps = []
    for camera in ("02", "03"):
        k, r, p = (numbers[f"{key}_{camera}"].reshape(3, -1) for key in ("K", "R_rect", "P_rect"))
        d, rounds = numbers[f"D_{camera}"], (cv2.TERM_CRITERIA_COUNT, 30, 0)
        places = cv2.undistortPointsIter(grid.reshape(-1, 1, 2), k, d, r, p[:, :3], rounds)
        maps.append(places.reshape(grid.shape))
    return maps


def pairs(daemon: Daemon) -> None:
    def views(folder: Path) -> list[Any]:
        return [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in sorted(folder.iterdir())]

    def is_refused(left: Any, right: Any) -> bool:
        files = {"left": encode(left, ".pgm"), "right": encode(right, ".pgm")}
        return not daemon.post("/v1/infer/disparity.pfm?stereo=sgm", files=files).ok

    folders = [(ROOT / "image_2", ROOT / "image_3")]
    folders += [(DATA / f"drives/{n}/left", DATA / f"drives/{n}/right") for n in ("city", "grey")]
    sets = [list(zip(views(left), views(right))) for left, right in folders]
    sound = [pair for frames_of_set in sets for pair in frames_of_set]
    steps = [step for drive in sets[1:] for step in itertools.pairwise(drive)]
    kinds = {
        "sound": sound,
        "cropped by 90 px, so negative": [(left[:, 90:], right[:, :-90]) for left, right in sound],
        "swapped": [pair[::-1] for pair in sound],
        "right view 0.1 s late": [(now[0], later[1]) for now, later in steps],
        "right view 0.1 s early": [(later[0], now[1]) for now, later in steps],
    }
    rows = [[name, len(all_), sum(is_refused(*p) for p in all_)] for name, all_ in kinds.items()]
    print_table("The pair check", ["pairs", "tried", "refused"], rows)


def time(daemon: Daemon) -> None:
    maps, plain, raw = raw_maps(), [], []
    for *pair, _ in frames(3):
        plain.append(infer(daemon, *pair)["timings_ms"])
        bent = [cv2.remap(*job, None, cv2.INTER_CUBIC) for job in zip(pair, maps)]
        raw.append(infer(daemon, *bent)["timings_ms"])
    rows = []
    for name, runs, stage in (("1242x375", plain, "check"), ("raw 1392x512", raw, "rectify")):
        ms = statistics.median(run["stages"][stage] for run in runs)
        share = statistics.median(100 * run["stages"][stage] / run["compute"] for run in runs)
        rows.append([f"{stage}, {name}", ms, share])
    print_table("Camera stages, one thread", ["stage", "ms", "% of compute"], rows)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    sections = {"drift": drift, "pairs": pairs, "time": time}
    with tempfile.TemporaryDirectory() as folder, Daemon(Path(folder)) as running:
        for section in sys.argv[1:] or sections:
            sections[section](running)
