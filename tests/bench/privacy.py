"""What blurring misses, and what it does to labels and depth.

Run from tests/ as `python3 -m bench.privacy [--blur-model FILE] [FOLDER...]`, on KITTI's layout
with `instance/`. The folder is by default KITTI's validation pairs. The frames go through
`stereomrf upload --blur`, and what the daemon then holds is compared with them.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from support.daemon import DATA, Daemon, run_program
from support.fleet import listed
from support.pairs import decode

from bench.clicks import true_classes
from bench.rig import post, print_table

SIDES = ("left", "right")
# Cityscapes' ids, and the rows of an object, as shares of its height, that hold a face or a plate.
KINDS = {"people": ((24, 25), 0, 1 / 6), "vehicles": ((26, 27, 28, 32), 0.4, 1)}
HEIGHTS_PX = (0, 40, 80)
COVERED = 0.9


def blurred_area(before: Any, after: Any) -> Any:
    """A blurred pixel may keep its value by chance, and a flat patch has nothing to hide."""
    changed = (before != after).any(2).astype(np.uint8)
    return cv2.morphologyEx(changed, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)) > 0


def objects(instances: Any, areas: list[Any], disparity: Any) -> Iterator[tuple[str, int, bool]]:
    """Each one's kind and height, and whether it is missed in either view. Its place in the right
    view is not in the truth, so it is moved by its median disparity."""
    for number in np.unique(instances):
        for kind, (ids, top, bottom) in KINDS.items():
            if number >> 8 not in ids or not number & 255:
                continue
            ys, xs = np.nonzero(instances == number)
            height = int(np.ptp(ys)) + 1
            rows = (ys - ys.min()) / max(height - 1, 1)
            part = (rows >= top) & (rows <= bottom)
            shifts = (0, round(float(np.median(disparity[ys, xs]))))
            covers = [
                area[ys[seen], xs[seen] - shift].mean()
                for area, shift in zip(areas, shifts, strict=False)
                if (seen := part & (xs >= shift)).any()
            ]
            yield kind, height, min(covers) < COVERED


def errors(daemon: Daemon, files: dict[str, bytes], folder: Path, name: str) -> list[float]:
    """Wrong and known pixels: of the disparity on vehicles and elsewhere, and of the labels."""
    files = files | {"calib": (folder / "calib_cam_to_cam.txt").read_bytes()}
    labels, disparity = (
        decode(post(daemon, f"/v1/infer/{artifact}.png", files=files).content)
        for artifact in ("labels", "disparity")
    )
    classes = true_classes(folder / "semantic" / name)
    truth = decode((folder / "disp_noc_0" / name).read_bytes()).astype(float)
    wrong = np.abs(disparity - truth) > np.maximum(3 * 256, 0.05 * truth)
    scopes = [(wrong, (truth > 0) & (classes == 0)), (wrong, (truth > 0) & (classes != 0))]
    scopes.append((labels != classes, classes >= 0))
    return [float(count) for bad, known in scopes for count in (bad[known].sum(), known.sum())]


def upload(daemon: Daemon, spool: Path, folders: list[Path], flags: list[str]) -> dict[str, Path]:
    """A frame with no right view is sent as a pair with itself."""
    lefts = {left.stem: left for folder in folders for left in sorted(folder.glob("image_2/*"))}
    for left in lefts.values():
        right = left.parents[1] / "image_3" / left.name
        for side, path in zip(SIDES, (left, right if right.exists() else left), strict=True):
            (spool / side).mkdir(exist_ok=True)
            (spool / side / left.name).symlink_to(path.resolve())
    flags = [*flags, "--url", daemon.url, "--once", "--settle-s", "0", "--outputs", "disparity"]
    done = run_program("stereomrf", "upload", spool, "--blur", *flags)
    assert done.returncode == 0, done.stderr
    return lefts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, default=[DATA / "kitti/val"])
    parser.add_argument("--blur-model")
    arguments = parser.parse_args()
    flags = ["--blur-model", arguments.blur_model] if arguments.blur_model else []
    flags += ["--calib", str(DATA / "kitti/val/calib_cam_to_cam.txt")]
    found: list[tuple[str, int, bool]] = []
    shares, counts = [], []
    with tempfile.TemporaryDirectory() as scratch, Daemon(Path(scratch, "daemon")) as daemon:
        (spool := Path(scratch, "spool")).mkdir()
        lefts = upload(daemon, spool, arguments.folders, flags)
        for job in listed(daemon):
            left = lefts[job["metadata"]["name"]]
            folder, name = left.parents[1], f"{left.stem}.png"
            sharp = {side: (spool / side / left.name).read_bytes() for side in SIDES}
            sent = {
                side: daemon.get(f"/v1/jobs/{job['id']}/inputs/{side}").content for side in SIDES
            }
            areas = [blurred_area(decode(sharp[side]), decode(sent[side])) for side in SIDES]
            shares.append(areas[0].mean())
            disparity: Any = np.zeros(areas[0].shape)
            if sharp["left"] != sharp["right"]:
                stored = post(daemon, "/v1/infer/disparity.png", files=sharp).content
                disparity = decode(stored).astype(float) / 256
                counts.append([errors(daemon, files, folder, name) for files in (sharp, sent)])
            found += objects(decode((folder / "instance" / name).read_bytes()), areas, disparity)

    def missed(kind: str, least_px: int) -> str:
        chosen = [miss for each, height, miss in found if each == kind and height >= least_px]
        return f"{sum(chosen)} of {len(chosen)}"

    print(f"{len(shares)} frames, of which {100 * np.mean(shares):.0f}% of the area is blurred.")
    heads = [f"from {least} px tall" for least in HEIGHTS_PX]
    rows = [[kind, *(missed(kind, least) for least in HEIGHTS_PX)] for kind in KINDS]
    print_table("Missed", ["", *heads], rows)
    if counts:
        sums = np.sum(counts, 0)
        percents = (100 * sums[:, ::2] / sums[:, 1::2]).tolist()
        rows = [[name, *row] for name, row in zip(("sharp", "blurred"), percents, strict=True)]
        print_table("Wrong, %", ["", "D1 on vehicles", "D1 elsewhere", "labels"], rows)


if __name__ == "__main__":
    main()
