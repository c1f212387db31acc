"""Each stereo method: its time beside OpenCV's, and its errors on Middlebury's full-size Aloe."""

import statistics

import cv2
import numpy as np
from support.daemon import DATA, Daemon
from support.pairs import decode

from bench.rig import Files, Rig, grey, post, print_table, sgbm
from bench.targets import KITTI_DISPARITIES

METHODS = ("sgm", "fast", "best", "pcbp", "layered")
YU_SIZE = (320, 240)


def shrunk(files: Files) -> Files:
    views = {
        side: cv2.resize(decode(files[side]), YU_SIZE, interpolation=cv2.INTER_AREA)
        for side in ("left", "right")
    }
    return {side: cv2.imencode(".png", view)[1].tobytes() for side, view in views.items()}


def times(rig: Rig, daemon: Daemon, method: str, pairs: list[Files]) -> list[str]:
    """At both sizes, each against SGBM on the whole frame."""

    def sample(files: Files) -> list[float]:
        greys = [grey(files[side]) for side in ("left", "right")]
        path = f"/v1/infer?outputs=disparity&stereo={method}"
        results = [post(daemon, path, files=sent).json() for sent in (files, shrunk(files))]
        peer = rig.once_ms(lambda: sgbm(KITTI_DISPARITIES).compute(*greys))
        return [*(result["timings_ms"]["compute"] for result in results), peer]

    *ours, peer = map(statistics.median, zip(*map(sample, pairs)))
    return [f"{ms:.1f} ms, {ms / peer:.2f} of SGBM's" for ms in ours]


def small_d1(daemon: Daemon, method: str, pairs: list[Files]) -> float | None:
    """Of the 320x240 result, enlarged and scaled to the whole frame. A hole is an error."""
    wrong = []
    for files, path in zip(pairs, sorted((DATA / "kitti/val").glob("disp_noc_0/*.png"))):
        truth = decode(path.read_bytes()).astype(np.float64) / 256
        reply = post(daemon, f"/v1/infer/disparity.pfm?stereo={method}", files=shrunk(files))
        found = cv2.resize(
            decode(reply.content), truth.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT
        )
        error = np.abs(found * truth.shape[1] / YU_SIZE[0] - truth)
        wrong.append(((error > 3) & (error > 0.05 * truth))[truth > 0])
    return float(100 * np.concatenate(wrong).mean()) if wrong else None


def aloe_errors(daemon: Daemon, method: str) -> float | None:
    """Of all known pixels, occluded ones too. A hole is an error."""
    folder = DATA / "aloe"
    if not folder.exists():
        return None
    files = {
        side: (folder / f"aloe{side[0].upper()}.jpg").read_bytes() for side in ("left", "right")
    }
    found = decode(post(daemon, f"/v1/infer/disparity.pfm?stereo={method}", files=files).content)
    truth = cv2.imread(str(folder / "aloeGT.png"), cv2.IMREAD_GRAYSCALE)
    return float(100 * np.mean(np.abs(found - truth)[truth > 0] > 2))


def run(rig: Rig) -> None:
    source, pairs = rig.kitti_pairs()
    with rig.daemon() as daemon:
        print_table(
            f"Stereo methods, disparity alone, on {source}",
            ["`stereo=`", "Full size", "320x240", "Its D1, %", "Aloe, % off by over 2 px"],
            (
                [
                    name,
                    *times(rig, daemon, name, pairs),
                    small_d1(daemon, name, pairs),
                    aloe_errors(daemon, name),
                ]
                for name in METHODS
            ),
        )
