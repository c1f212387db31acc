"""The headline figures, each beside its target."""

import asyncio
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import cv2
from support.pairs import decode, encode
from urllib3 import encode_multipart_formdata

from bench.load_trials import Load
from bench.rig import SIZES, Files, Rig, grey, post, print_table, sgbm, sgbm_png_to_png

Row = tuple[str, str, str, str]
KITTI_DISPARITIES = 128
ROUNDS = 8


def against_opencv(
    rig: Rig, pairs: list[Files], *flags: str, disparities: int = KITTI_DISPARITIES
) -> dict[str, float]:
    """Median times. Each frame goes to the daemon and to OpenCV in turn."""
    block_matcher = cv2.StereoBM_create(disparities, 15)
    with rig.daemon(*flags) as daemon:

        def sample(files: Files) -> dict[str, float]:
            greys = [grey(files[side]) for side in ("left", "right")]
            start = rig.clock_ms(daemon)
            everything = post(daemon, "/v1/infer", files=files)
            request_ms = rig.clock_ms(daemon) - start
            disparity = post(daemon, "/v1/infer?outputs=disparity", files=files)
            return {
                "request": request_ms,
                "compute": everything.json()["timings_ms"]["compute"],
                "disparity": disparity.json()["timings_ms"]["compute"],
                "sgbm": rig.once_ms(lambda: sgbm(disparities).compute(*greys)),
                "bm": rig.once_ms(lambda: block_matcher.compute(*greys)),
                "sgbm request": rig.once_ms(lambda: sgbm_png_to_png(files, disparities)),
            }

        samples = [sample(files) for files in [pairs[0], *pairs]][1:]
        peak = {"peak": daemon.memory_mb("VmHWM")}
    return peak | {name: statistics.median(row[name] for row in samples) for name in samples[0]}


def ratio(name: str, ours: float, other: float, target: float) -> Row:
    return name, f"{ours:.1f} against {other:.1f} ms", f"{other / ours:.2f}x", f"{target}x"


def opencv_rows(rig: Rig, pairs: list[Files]) -> Iterator[Row]:
    best = against_opencv(rig, pairs)
    yield ratio("labels, disparity and beliefs against SGBM", best["compute"], best["sgbm"], 8)
    yield ratio("the same, PNG to reply", best["request"], best["sgbm request"], 4.5)
    for isa, target in ("avx2", 5), ("sse4", 1), ("sse2", 1):
        held = against_opencv(rig, pairs, "--isa", isa)
        yield ratio(
            f"the computation, held to {isa.upper()}", held["compute"], held["sgbm"], target
        )
    yield ratio("`outputs=disparity` against SGBM", best["disparity"], best["sgbm"], 7.7)
    yield ratio("`outputs=disparity` against StereoBM", best["disparity"], best["bm"], 1)
    yield "peak memory, one worker", "", f"{best['peak']:.0f} MB", "at most 120 MB"


def resized(files: Files, size: str) -> Files:
    """The middle of a KITTI pair, at another size and with no calibration."""
    width, height = SIZES[size]
    views = {}
    for side in ("left", "right"):
        pixels = decode(files[side])
        margin = (pixels.shape[1] - len(pixels) * width // height) // 2
        interpolation = cv2.INTER_AREA if height < len(pixels) else cv2.INTER_CUBIC
        middle = pixels[:, margin:-margin]
        views[side] = encode(cv2.resize(middle, (width, height), interpolation=interpolation))
    return views


def size_rows(rig: Rig, pairs: list[Files]) -> Iterator[Row]:
    for size, disparities, target in ("320x240", 48, 2.5), ("2048x1024", KITTI_DISPARITIES, 12):
        for source, sized in (
            ("photographs", [resized(files, size) for files in pairs[::2]]),
            ("rendered", [rig.files(size)] * 5),
        ):
            times = against_opencv(rig, sized, disparities=disparities)
            name = f"the computation at {size}, {source}, against SGBM over {disparities}"
            yield ratio(name, times["compute"], times["sgbm"], target)


def thread_rows(rig: Rig, pairs: list[Files]) -> Iterator[Row]:
    """A request is timed from its first byte sent to its last received."""
    times: dict[int, list[tuple[float, float]]] = {1: [], 2: []}
    forms = [encode_multipart_formdata({k: (k, v) for k, v in files.items()}) for files in pairs]
    with rig.daemon() as one, rig.daemon("--threads", 2) as two:
        for body, kind in forms * ROUNDS:
            for threads, daemon in ((1, one), (2, two)):
                start = time.perf_counter()
                reply = post(daemon, "/v1/infer", data=body, headers={"Content-Type": kind})
                request_ms = 1e3 * (time.perf_counter() - start)
                times[threads].append((request_ms, reply.json()["timings_ms"]["compute"]))
    for column, name in enumerate(("one request", "its computation")):
        alone, shared = (statistics.median(row[column] for row in times[n]) for n in (1, 2))
        yield ratio(f"{name}, two threads against one", shared, alone, 1.7)


def opencv_frame_ms(greys: list[Any], copies: int) -> float:
    """With this many matchers running side by side."""

    def match(_: int) -> None:
        matcher = sgbm.__wrapped__(KITTI_DISPARITIES)
        for _ in range(4):
            matcher.compute(*greys)

    start = time.perf_counter()
    with ThreadPoolExecutor(copies) as pool:
        list(pool.map(match, range(copies)))
    return 1e3 * (time.perf_counter() - start) / (4 * copies)


def worker_rows(rig: Rig, pairs: list[Files]) -> Iterator[Row]:
    """Two cores of a virtual machine may be halves of one, so OpenCV shows what they can give."""
    greys = [grey(pairs[0][side]) for side in ("left", "right")]
    with rig.daemon() as one, rig.daemon("--workers", 2) as two:
        loads = [Load(daemon, pairs) for daemon in (one, two)]
        samples = [
            [1e3 / asyncio.run(load.closed_loop(3 * len(pairs))).fps for load in loads]
            + [opencv_frame_ms(greys, copies) for copies in (1, 2)]
            for _ in range(5)
        ]
    alone, shared, peer_alone, peer_shared = map(statistics.median, zip(*samples))
    yield ratio("a frame under load, two workers against one", shared, alone, 1.7)
    yield *ratio("*two copies of SGBM against one*", peer_shared, peer_alone, 0)[:3], ""


def growth_rows(rig: Rig) -> Iterator[Row]:
    def cost(size: str) -> tuple[float, float, int]:
        with rig.daemon() as daemon:
            results = [post(daemon, "/v1/infer", files=rig.files(size)).json() for _ in range(4)]
            ms = statistics.median(result["timings_ms"]["compute"] for result in results[1:])
            volume = SIZES[size][0] * SIZES[size][1] * results[0]["max_disparity"]
            return ms, daemon.memory_mb("VmHWM"), volume

    small, large = cost("1242x375"), cost("4096x2160")
    bound = f"at most {large[2] / small[2]:.0f}x (pixels times range)"
    for column, (name, unit) in enumerate((("time", "ms"), ("memory", "MB"))):
        change = f"{small[column]:.0f} to {large[column]:.0f} {unit}"
        yield (
            f"{name}, 1242x375 to 4096x2160",
            change,
            f"{large[column] / small[column]:.1f}x",
            bound,
        )
    yield "peak memory at 4096x2160", "", f"{large[1]:.0f} MB", "at most 1024 MB"


def start_ms(rig: Rig) -> float:
    """From exec to the first 200 of /readyz, with a new data folder."""
    start = time.perf_counter()
    with rig.daemon() as daemon:
        assert daemon.get("/readyz").ok
        return 1e3 * (time.perf_counter() - start)


def rows(rig: Rig, pairs: list[Files]) -> Iterator[Row]:
    yield from opencv_rows(rig, pairs)
    yield from size_rows(rig, pairs)
    yield from thread_rows(rig, pairs)
    yield from worker_rows(rig, pairs)
    yield from growth_rows(rig)
    ready = statistics.median(start_ms(rig) for _ in range(5))
    yield "start to ready", "", f"{ready:.0f} ms", "at most 100 ms"


def run(rig: Rig) -> None:
    source, pairs = rig.kitti_pairs()
    print_table(
        f"Targets, on {source}", ["Measure", "Medians", "Result", "Target"], rows(rig, pairs)
    )
