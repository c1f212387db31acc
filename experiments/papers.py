"""Repeats the experiments of Yu et al. (2010) and Yamaguchi et al. (2012) as Markdown tables.

Everything is trained on KITTI/train and scored on KITTI/val, through the command line.
"""

import argparse
import functools
import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

SHIPPED_MODEL = Path(__file__).resolve().parents[1] / "config/models/street.smrf"
VARIANTS = ("Nw_EP", "Nw2D_EP", "Nw3D_EP", "Nw_E3D", "Nw3D_E3D")
BETAS = (0.5, 1, 1.5, 2)
YU_SIZE = (320, 240)
TERMS = ("segment_match", "photo", "boundary_match", "colour", "compatibility", "junctions")
TERM_PAIRS = 5
SET_SIZES = (1, 2, 5, 10)
PLANE_COLUMNS = ("D1 of the planes, %", "Mean error, px", "D1 after the refiner, %")


def print_table(title: str, head: Sequence[object], rows: Sequence[Sequence[object]]) -> None:
    print(f"\n{title}\n")
    for row in (head, ["---"] * len(head), *rows):
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def read(path: Path) -> Any:
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


def percent(value: float | None) -> str:
    return "-" if value is None else f"{value:.1f}"


class Lab:
    def __init__(self, program: Path, kitti: Path, scratch: Path) -> None:
        self.program, self.kitti, self.scratch = program, kitti, scratch
        self.model = scratch / "model.smrf"
        self.pcbp = functools.cache(self.train_and_score_pcbp)

    def run(self, *arguments: object) -> str:
        done = subprocess.run([self.program, *map(str, arguments)], capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(done.stderr)
        return done.stdout

    def evaluate(self, *arguments: object) -> Any:
        return json.loads(self.run("eval", "--json", *arguments))

    def scaled(self) -> tuple[Path, list[str]]:
        """The data at Yu et al.'s size, and the flags that give its camera."""
        root = self.scratch / "scaled"
        for path in self.kitti.glob("*/image_3/*.png"):
            split = path.parents[1]
            for kind in ("image_2", "image_3", "semantic"):
                how = cv2.INTER_NEAREST_EXACT if kind == "semantic" else cv2.INTER_AREA
                pixels = cv2.resize(read(split / kind / path.name), YU_SIZE, interpolation=how)
                (root / split.name / kind).mkdir(parents=True, exist_ok=True)
                cv2.imwrite(str(root / split.name / kind / path.name), pixels)
        result = next(iter(self.planes("--stereo", "fast").values()))
        camera = result["camera"]
        flags = [f"--baseline-m={camera['baseline_m']}"]
        for axis, zoom in zip(
            "xy", np.divide(YU_SIZE, (result["width"], result["height"])), strict=True
        ):
            flags.append(f"--f{axis}={camera['f' + axis] * zoom}")
            flags.append(f"--c{axis}={(camera['c' + axis] + 0.5) * zoom - 0.5}")
        return root, flags

    def variants(self, title: str, root: Path, *flags: str) -> None:
        self.run("train", root / "train", "--learn", "gmms", "--out", self.model, *flags)
        scoring = (root / "val", "--outputs", "labels", "--model", self.model, *flags)
        rows = []
        for variant in VARIANTS:
            reports = [self.evaluate(*scoring, "--variant", variant, "--beta", b) for b in BETAS]
            classes = max(reports, key=lambda report: report["accuracy"])["classes"]
            rows.append([variant, *(percent(entry["accuracy"]) for entry in reports + classes)])
        names = [entry["name"] for entry in classes]
        print_table(title, ["Variant", *(f"β {beta}" for beta in BETAS), *names], rows)

    def labels(self) -> None:
        root, camera = self.scaled()
        self.variants("As printed: layered stereo at 320x240", root, "--stereo=layered", *camera)
        self.variants("The default stereo and segments, at full size", self.kitti)

    def planes(self, *flags: object) -> dict[str, Any]:
        """planes.json for each validation frame, with its map of segments. The variant keeps the
        label net from moving their borders."""
        out = self.scratch / "planes"
        self.run(
            "infer",
            self.kitti / "val",
            "-o",
            out,
            "--artifacts",
            "planes.json,segments.png",
            "--variant=Nw_EP",
            *flags,
        )
        return {
            file.parent.name: json.loads(file.read_text())
            | {"map": read(file.with_name("segments.png"))}
            for file in sorted(out.glob("*/planes.json"))
        }

    def score_planes(self, *flags: object) -> list[str]:
        """The paper's output is the planes alone, which `eval` does not score."""
        errors, truths = [], []
        for name, result in self.planes(*flags).items():
            truth = read(self.kitti / f"val/disp_noc_0/{name}.png") / 256
            y, x = np.nonzero(truth)
            planes = np.array(
                [[p[key] for key in ("a", "b", "c", "x0", "y0")] for p in result["planes"]]
            )
            a, b, c, x0, y0 = planes[result["map"][y, x]].T
            errors.append(np.abs(a * (x - x0) + b * (y - y0) + c - truth[y, x]))
            truths.append(truth[y, x])
        error, due = np.concatenate(errors), np.concatenate(truths)
        d1 = 100 * np.mean((error > 3) & (error > 0.05 * due))
        whole = self.evaluate(self.kitti / "val", "--outputs", "disparity", *flags)
        return [f"{d1:.2f}", f"{error.mean():.3f}", f"{whole['d1']:.2f}"]

    def train_and_score_pcbp(self, pairs: int, *without: str) -> list[str]:
        left_out = ("--pcbp-without", ",".join(without)) if without else ()
        flags = ("--learn", "pcbp", "--pcbp-pairs", pairs, *left_out)
        self.run(
            "train", self.kitti / "train", "--from", SHIPPED_MODEL, "--out", self.model, *flags
        )
        return self.score_planes("--stereo", "pcbp", "--model", self.model)

    def terms(self) -> None:
        rows = [["nothing", *self.pcbp(TERM_PAIRS)]]
        rows += [[f"`{term}`", *self.pcbp(TERM_PAIRS, term)] for term in TERMS]
        rows.append(["all of PCBP (`stereo=fast`)", *self.score_planes("--stereo", "fast")])
        print_table("PCBP with a term left out", ["Left out", *PLANE_COLUMNS], rows)

    def sizes(self) -> None:
        rows = [[pairs, *self.pcbp(pairs)] for pairs in SET_SIZES]
        print_table("PCBP against the training set's size", ["Pairs", *PLANE_COLUMNS], rows)


def main() -> None:
    experiments = {"labels": Lab.labels, "terms": Lab.terms, "sizes": Lab.sizes}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the stereomrf command")
    parser.add_argument("kitti", type=Path, help="holds train/ and val/, in KITTI 2015's layout")
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(experiments)}; by default all")
    given = parser.parse_args()
    if unknown := set(given.names) - set(experiments):
        parser.error(
            f"no experiment is called {unknown.pop()}; choose from {', '.join(experiments)}"
        )
    for split in ("train", "val"):
        if not (given.kitti / split).is_dir():
            parser.error(
                f"{given.kitti / split} is not a folder; docs/papers.md says what it holds"
            )
    with tempfile.TemporaryDirectory() as scratch:
        lab = Lab(given.program.resolve(), given.kitti, Path(scratch))
        for name in given.names or experiments:
            experiments[name](lab)


if __name__ == "__main__":
    main()
