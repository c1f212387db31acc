"""Times stereomrf through each of its interfaces, beside OpenCV, and prints Markdown tables."""

import argparse
import os
import platform
import re
import tempfile
from pathlib import Path

import cv2

from bench import interfaces, methods, peers, stages, targets
from bench.rig import SIZES, Rig

SECTIONS = {
    "targets": targets.run,
    "methods": methods.run,
    "peers": peers.run,
    "stages": stages.run,
    **interfaces.SECTIONS,
}


def machine() -> str:
    info = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", info)
    vectors = [flag for flag in ("avx2", "avx512_bitalg", "asimd") if f" {flag}" in info]
    cores = len(os.sched_getaffinity(0))
    return f"{name[1] if name else platform.machine()}, {cores} cores, with {', '.join(vectors)}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench BENCH=", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; by default all")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--seconds", type=float, default=0.4, help="to repeat each measurement for")
    parser.add_argument("--cpu", action="store_true", help="processor time, for a busy machine")
    arguments = parser.parse_args()
    for name in set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {name}")

    cv2.setNumThreads(1)
    clock = "processor time" if arguments.cpu else "wall time"
    print(f"{machine()}. OpenCV {cv2.__version__} on one thread. Medians of {clock}.")
    with tempfile.TemporaryDirectory() as folder:
        rig = Rig(Path(folder), arguments.sizes, arguments.seconds, arguments.cpu)
        for name in arguments.sections or SECTIONS:
            SECTIONS[name](rig)


main()
