"""What the benchmarks share: their pairs, their clocks, OpenCV as the peer, and tables."""

import dataclasses
import functools
import resource
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from support.daemon import DATA, Daemon
from support.pairs import decode
from support.streets import render, street_files

SIZES = {
    "320x240": (320, 240),
    "1242x375": (1242, 375),
    "2048x1024": (2048, 1024),
    "4096x2160": (4096, 2160),
}

Files = dict[str, bytes]
Action = Callable[[], object]


@dataclasses.dataclass
class Rig:
    folder: Path  # for scratch files
    sizes: list[str]
    seconds: float  # spent on repeating one measurement
    cpu: bool  # times are processor time, not wall time
    started: int = 0

    def street(self, size: str) -> Path:
        """A folder that holds one rendered street."""
        folder = self.folder / size
        if not folder.exists():
            render(folder, *SIZES[size])
        return folder

    def files(self, size: str) -> Files:
        return street_files(self.street(size))

    def kitti_pairs(self) -> tuple[str, list[Files]]:
        """Photographs where the data folder has them, else the rendered street of their size."""
        root = DATA / "kitti/val"
        pairs = [
            {
                "left": left.read_bytes(),
                "right": (root / "image_3" / left.name).read_bytes(),
                "calib": (root / "calib_cam_to_cam.txt").read_bytes(),
            }
            for left in sorted(root.glob("image_2/*.png"))
        ]
        return (
            ("KITTI val", pairs) if pairs else ("a rendered street", [self.files("1242x375")] * 16)
        )

    def daemon(self, *flags: object) -> Daemon:
        """One worker with one thread, unless the flags say otherwise."""
        self.started += 1
        return Daemon(self.folder / f"daemon-{self.started}", *flags)

    def clock_ms(self, daemon: Daemon | None = None) -> float:
        """Processor time counts this process, its finished children and the daemon."""
        if not self.cpu:
            return 1e3 * time.perf_counter()
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        seconds = time.process_time() + children.ru_utime + children.ru_stime
        threads = Path(f"/proc/{daemon.pid}/task").glob("*/schedstat") if daemon else []
        return 1e3 * seconds + sum(int(file.read_text().split()[0]) for file in threads) / 1e6

    def repeat(self, sample: Callable[[], Any]) -> list[Any]:
        """Samples until the time is spent. The first, a warm-up, is kept only if it is alone."""
        deadline = time.monotonic() + self.seconds
        samples = [sample()]
        while time.monotonic() < deadline and len(samples) < 50:
            samples.append(sample())
        return samples[1:] or samples

    def once_ms(self, action: Action, daemon: Daemon | None = None) -> float:
        start = self.clock_ms(daemon)
        action()
        return self.clock_ms(daemon) - start

    def median_ms(self, action: Action, daemon: Daemon | None = None) -> float:
        return float(statistics.median(self.repeat(lambda: self.once_ms(action, daemon))))


def post(daemon: Daemon, path: str, **arguments: Any) -> Any:
    """A reply that must be a success."""
    reply = daemon.post(path, **arguments)
    assert reply.ok, f"{path}: {reply.text[:300]}"
    return reply


def grey(file: bytes) -> Any:
    return cv2.cvtColor(decode(file), cv2.COLOR_BGR2GRAY)


def disparities_for(size: str) -> int:
    """The fewest that OpenCV can search and still reach the road at the bottom of the street."""
    return 16 * -(-round(0.177 * SIZES[size][1]) // 16)


@functools.cache
def sgbm(disparities: int) -> Any:
    """OpenCV's fastest semi-global matcher."""
    mode = cv2.STEREO_SGBM_MODE_SGBM_3WAY
    return cv2.StereoSGBM_create(0, disparities, 5, 200, 800, 1, 15, 10, 100, 2, mode)


def sgbm_png_to_png(files: Files, disparities: int) -> None:
    views = (np.frombuffer(files[side], np.uint8) for side in ("left", "right"))
    found = sgbm(disparities).compute(*(cv2.imdecode(view, cv2.IMREAD_GRAYSCALE) for view in views))
    cv2.imencode(".png", found.clip(0).astype(np.uint16) * 16)


def print_table(title: str, heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}"
        return "" if value is None else str(value)

    print(f"\n### {title}\n")
    print("| " + " | ".join(heads) + " |\n|---|" + "--:|" * (len(heads) - 1))
    for row in rows:
        print("| " + " | ".join(map(cell, row)) + " |", flush=True)


def print_by_size(title: str, rig: Rig, measure: Callable[[Rig, str], dict[str, float]]) -> None:
    """A table with a column a size, and a row for each name that measure gives."""
    columns = [measure(rig, size) for size in rig.sizes]
    names = dict.fromkeys(name for column in columns for name in column)
    rows = ([name, *(column.get(name) for column in columns)] for name in names)
    print_table(title, ["ms", *rig.sizes], rows)
