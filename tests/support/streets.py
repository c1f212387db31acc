"""Rendered streets and drives, from `stereomrf render`."""

from pathlib import Path

import numpy as np
from support.classes import CLASSES
from support.daemon import run_program
from support.pairs import decode

NAMES = [entry["name"] for entry in CLASSES]


def render(
    folder: Path, width: int, height: int, count: int = 1, seed: int = 0, varied: bool = False
) -> None:
    """Writes streets number seed, seed + 1 and so on, in KITTI's layout."""
    flags = ("--width", width, "--height", height, "--count", count, "--seed", seed)
    done = run_program("stereomrf", "render", folder, *flags, *(["--varied"] if varied else []))
    assert done.returncode == 0, done.stderr


def street_paths(folder: Path, number: int = 0) -> dict[str, Path]:
    """The files of one street, by the names of a request's parts."""
    return {
        "left": folder / f"image_2/{number:06}_10.png",
        "right": folder / f"image_3/{number:06}_10.png",
        "calib": folder / f"calib_cam_to_cam/{number:06}.txt",
    }


def street_files(folder: Path, number: int = 0) -> dict[str, bytes]:
    return {name: path.read_bytes() for name, path in street_paths(folder, number).items()}


def render_drive(folder: Path, width: int, height: int, count: int, seed: int = 0) -> Path:
    flags = ("--width", width, "--height", height, "--count", count, "--seed", seed)
    done = run_program("stereomrf", "render", folder, "--drive", *flags)
    assert done.returncode == 0, done.stderr
    return folder


def infer(folder: Path, out: Path, *flags: object) -> str:
    """Gives what the command said."""
    done = run_program("stereomrf", "infer", folder, "-o", out, "--threads", 1, *flags)
    assert done.returncode == 0, done.stderr
    return done.stderr


def read_poses(folder: Path) -> np.ndarray:
    return np.loadtxt(folder / "poses.txt").reshape(-1, 3, 4)


def drift(poses: np.ndarray, truth: np.ndarray) -> float:
    """The last position's error, as a share of the way driven."""
    driven = np.linalg.norm(np.diff(truth[:, :, 3], axis=0), axis=1).sum()
    return float(np.linalg.norm(poses[-1, :, 3] - truth[-1, :, 3]) / driven)


def true_labels(folder: Path, number: int) -> np.ndarray:
    ids = decode((folder / f"semantic/{number:06}_10.png").read_bytes())
    members = [np.isin(ids, [i for i in entry["ids"] if isinstance(i, int)]) for entry in CLASSES]
    return np.select(members, list(range(len(CLASSES))), 255).astype(np.uint8)


def true_disparity(folder: Path, number: int) -> np.ndarray:
    return decode((folder / f"disp_occ_0/{number:06}_10.png").read_bytes()) / 256


def errors(folder: Path, out: Path, count: int) -> tuple[float, float]:
    """The shares of wrong labels and of wrong disparities, by KITTI's rule."""
    shares = []
    for number in range(count):
        labels, disparity = (
            decode((out / f"{number:06}_10/{name}.png").read_bytes())
            for name in ("labels", "disparity")
        )
        truth = true_disparity(folder, number)
        wrong = np.abs(disparity / 256 - truth) > np.maximum(3, 0.05 * truth)
        shares.append([np.mean(labels != true_labels(folder, number)), wrong[truth > 0].mean()])
    return tuple(np.mean(shares, axis=0))
