"""Rendered streets, from `stereomrf render`."""

from pathlib import Path

from support.daemon import run_program


def render(folder: Path, width: int, height: int, count: int = 1, seed: int = 0) -> None:
    """Writes streets number seed, seed + 1 and so on, in KITTI's layout."""
    flags = ("--width", width, "--height", height, "--count", count, "--seed", seed)
    done = run_program("stereomrf", "render", folder, *flags)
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
