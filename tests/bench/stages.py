"""Each stage of the default request, beside OpenCV where it does the same work."""

import statistics

import cv2
from support.pairs import decode

from bench.rig import Rig, disparities_for, grey, post, print_by_size, sgbm


def own_stages(rig: Rig, size: str) -> dict[str, float]:
    """Wall times, as the daemon reports them."""
    files = rig.files(size)
    with rig.daemon() as daemon:
        post(daemon, "/v1/infer", files=files)
        runs = rig.repeat(lambda: post(daemon, "/v1/infer", files=files).json()["timings_ms"])
    flat = [
        {"decode": run["decode"], **run["stages"], "all of compute": run["compute"]} for run in runs
    ]
    return {name: float(statistics.median(run[name] for run in flat)) for name in flat[0]}


def peers(rig: Rig, size: str) -> dict[str, dict[str, float]]:
    """OpenCV's times, under the name of our stage."""
    files = rig.files(size)
    sides = (files["left"], files["right"])
    colour, greys = decode(files["left"]), [grey(side) for side in sides]
    luv = cv2.cvtColor(colour, cv2.COLOR_BGR2Luv)
    count = disparities_for(size)
    block_matcher = cv2.StereoBM_create(count, 15)
    cell = round((luv.shape[0] * luv.shape[1] / 2800) ** 0.5)

    def convert() -> None:
        for code in (cv2.COLOR_BGR2GRAY, cv2.COLOR_BGR2GRAY, cv2.COLOR_BGR2Luv):
            cv2.cvtColor(colour, code)

    def segment() -> None:
        cv2.ximgproc.createSuperpixelSLIC(luv, cv2.ximgproc.SLIC, cell).iterate(4)

    return {
        "decode": {"imdecode": rig.median_ms(lambda: [decode(side) for side in sides])},
        "colour": {"cvtColor": rig.median_ms(convert)},
        "match": {
            "SGBM": rig.median_ms(lambda: sgbm(count).compute(*greys)),
            "StereoBM": rig.median_ms(lambda: block_matcher.compute(*greys)),
        },
        "segments": {"SLIC, 4 rounds": rig.median_ms(segment)},
    }


def measure(rig: Rig, size: str) -> dict[str, float]:
    others = peers(rig, size)
    rows = {}
    for stage, ms in own_stages(rig, size).items():
        rows[stage] = ms
        rows |= {f"*OpenCV {name}*": peer_ms for name, peer_ms in others.get(stage, {}).items()}
    return rows


def run(rig: Rig) -> None:
    ranges = ", ".join(str(disparities_for(size)) for size in rig.sizes)
    print_by_size(f"Stages, one thread (OpenCV searches {ranges} disparities)", rig, measure)
