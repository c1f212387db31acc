"""Error against time on KITTI val: our methods and models, OpenCV, and two published nets.

Each frame goes to every one of them in turn. The nets are run where these variables are set:
PEERS_PYTHON, a Python with TensorFlow and PyTorch; HITNET and EDGENETS, as in peer_nets.py. PLOT
names a picture to draw.
"""

import contextlib
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import stereomrf
from support.classes import CLASSES, FINE_CLASSES
from support.daemon import DATA, Daemon
from support.pairs import decode

from bench.labels import NO_CLASS, true_labels
from bench.rig import Files, Rig, grey, print_table, sgbm
from bench.targets import KITTI_DISPARITIES

Method = Callable[[Files], tuple[Any, float]]  # gives a map and its milliseconds
Point = tuple[str, float, float]  # a name, milliseconds and an error
VAL = DATA / "kitti/val"


def ours(daemon: Daemon, output: str, **options: str) -> Method:
    client = stereomrf.Client(daemon.url)

    def run(files: Files) -> tuple[Any, float]:
        result = client.infer(**files, outputs=output, **options)
        return getattr(result, output), result.json["timings_ms"]["compute"]

    return run


def opencv(files: Files) -> tuple[Any, float]:
    greys = [grey(files[side]) for side in ("left", "right")]
    start = time.perf_counter()
    sixteenths = sgbm(KITTI_DISPARITIES).compute(*greys)
    return sixteenths / 16, 1e3 * (time.perf_counter() - start)


@contextlib.contextmanager
def published(rig: Rig, net: str, path: str) -> Iterator[Method]:
    command = [os.environ["PEERS_PYTHON"], str(Path(__file__).with_name("peer_nets.py")), net, path]
    exchange = rig.folder / f"{net}.npy"
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as peer:

        def run(files: Files) -> tuple[Any, float]:
            np.save(exchange, [decode(files[side])[..., ::-1] for side in ("left", "right")])
            print(exchange, file=peer.stdin, flush=True)
            assert peer.stdout
            ms = float(peer.stdout.readline())
            return np.load(exchange), ms

        yield run


def grouped(method: Method) -> Method:
    """From Cityscapes' 19 classes to our seven."""
    names = [entry["name"] for entry in CLASSES]
    groups = np.array([names.index(entry["group"]) for entry in FINE_CLASSES])

    def run(files: Files) -> tuple[Any, float]:
        fine, ms = method(files)
        return groups[fine], ms

    return run


def filled(disparity: Any) -> Any:
    """A hole takes the farther of its neighbours along the row, as on KITTI's server."""
    known = np.where(disparity > 0, disparity, np.inf)
    sides = []
    for step in (1, -1):
        rows = known[:, ::step]
        places = np.maximum.accumulate(np.isfinite(rows) * np.arange(rows.shape[1]), axis=1)
        sides.append(np.take_along_axis(rows, places, axis=1)[:, ::step])
    return np.minimum(*sides)


def wrong_disparities(found: Any, name: str) -> Any:
    truth = decode((VAL / "disp_noc_0" / name).read_bytes()).astype(np.float64) / 256
    error = np.abs(filled(found) - truth)
    return ((error > 3) & (error > 0.05 * truth))[truth > 0]


def wrong_labels(found: Any, name: str) -> Any:
    truth = true_labels(VAL / "semantic" / name)
    return (found != truth)[truth != NO_CLASS]


def compare(rig: Rig, methods: dict[str, Method], wrong: Callable[[Any, str], Any]) -> list[Point]:
    pairs = rig.kitti_pairs()[1]
    names = sorted(path.name for path in VAL.glob("image_2/*.png"))
    for method in methods.values():
        method(pairs[0])
    answers = [{title: method(files) for title, method in methods.items()} for files in pairs]
    points = []
    for title in methods:
        maps, times = zip(*(frame[title] for frame in answers))
        errors = np.concatenate([wrong(*frame) for frame in zip(maps, names)])
        points.append((title, float(statistics.median(times)), float(100 * errors.mean())))
    return points


def draw(path: str, panels: dict[str, list[Point]]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.2), layout="constrained")
    for axes, (title, points) in zip(figure.subplots(1, len(panels)), panels.items()):
        # Of two points at nearly one place, the upper is named above and the lower below.
        for name, ms, error in points:
            under = any(0.5 < p[1] / ms < 2 and 1 < p[2] / error < 1.2 for p in points)
            colour = "0.4" if name.startswith("*") else "C0"
            axes.plot(ms, error, "o", color=colour)
            beside = {"xytext": (0, -13 if under else 6), "textcoords": "offset points"}
            axes.annotate(name.strip("*`"), (ms, error), color=colour, ha="center", **beside)
        axes.set(xscale="log", xlim=(1.5, 3000), xlabel="ms a frame, on one thread", ylabel=title)
        axes.set_ylim(0, 1.15 * max(point[2] for point in points))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)


def run(rig: Rig) -> None:
    if not VAL.exists():
        print(f"\nThe peers are left out, since there is no {VAL}.")
        return
    with rig.daemon() as daemon, contextlib.ExitStack() as stack:
        stereo = ("sgm", "fast", "best", "pcbp")
        depth = {f"`{name}`": ours(daemon, "disparity", stereo=name) for name in stereo}
        depth["*OpenCV SGBM*"] = opencv
        models = [model["name"] for model in daemon.get("/v1/models").json()["models"]]
        labels = {f"`{name}`": ours(daemon, "labels", model=name) for name in models}
        if path := os.environ.get("HITNET"):
            depth["*HITNet*"] = stack.enter_context(published(rig, "hitnet", path))
        if path := os.environ.get("EDGENETS"):
            labels["*ESPNetv2*"] = grouped(stack.enter_context(published(rig, "espnetv2", path)))
        panels = {
            "wrong disparities (D1), %": compare(rig, depth, wrong_disparities),
            "wrong labels, %": compare(rig, labels, wrong_labels),
        }
    for title, points in panels.items():
        print_table(f"Peers on KITTI val: {title}", ["Method", "ms", "Error"], points)
    if path := os.environ.get("PLOT"):
        draw(path, panels)
