"""Accuracy and calibration of a running daemon's labels, on KITTI frames as other cameras would
have taken them.

    PYTHONPATH=tests python3 -m bench.labels FOLDER [--url URL] [-o NAME=VALUE] [--only NAME ...]
"""

import argparse
import base64
import dataclasses
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import requests
from numpy.typing import NDArray
from support.classes import CLASSES

Pixels = NDArray[Any]

NO_CLASS = 255
BINS = 15
BONNET_GREY = 40


def gamma(power: float) -> Callable[[Pixels], Pixels]:
    return lambda image: np.rint(255 * (image / 255) ** power).astype(np.uint8)


def jpeg(image: Pixels) -> Pixels:
    file = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 80])[1]
    return np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR))


def flat_and_green(image: Pixels) -> Pixels:
    return np.asarray(image // 2 + np.array([54, 76, 54]), np.uint8)


def dusk(image: Pixels) -> Pixels:
    """A fifth of the light, bluer and paler, with a sensor's noise."""
    pale = 0.6 * image + 0.4 * image.mean(axis=2, keepdims=True)
    dim = 255 * (pale / 255) ** 1.3 * np.array([0.26, 0.2, 0.17])
    noise = np.random.default_rng(int(image.sum())).normal(2, 1.5, image.shape)
    return np.asarray(np.clip(dim + noise, 0, 255), np.uint8)


def precipitation(image: Pixels, share: float, blur: tuple[int, int], veil: float) -> Pixels:
    """Particles on a share of the pixels, smeared to this size, before a grey veil."""
    drops = np.random.default_rng(int(image.sum())).random(image.shape[:2]) < share
    smear = np.asarray(cv2.GaussianBlur(drops.astype(np.float32), blur, 0))
    cover = np.clip(smear / smear.max() * 1.5, 0, 0.8)[..., None]
    veiled = (1 - veil) * np.asarray(cv2.GaussianBlur(image, (3, 3), 0)) + veil * 190
    return np.asarray((1 - cover) * veiled + cover * 245, np.uint8)


@dataclasses.dataclass
class Change:
    scale: float = 1
    colour: Callable[[Pixels], Pixels] = np.asarray
    kept_width: float = 1  # a narrower lens keeps this share of the middle
    bonnet: float = 0  # the share of the rows that it hides; they are not masked, nor scored
    calibrated: bool = True


CHANGES = {
    "none": Change(),
    "0.5x": Change(scale=0.5),
    "1.6x": Change(scale=1.6),
    "jpeg-80": Change(colour=jpeg),
    "gamma-0.7": Change(colour=gamma(0.7)),
    "gamma-1.4": Change(colour=gamma(1.4)),
    "flat-green": Change(colour=flat_and_green),
    "grey": Change(colour=lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)),
    "dusk": Change(colour=dusk),
    "rain": Change(colour=lambda image: precipitation(image, 0.002, (1, 31), 0.3)),
    "snowfall": Change(colour=lambda image: precipitation(image, 0.003, (7, 7), 0.45)),
    "no-camera": Change(calibrated=False),
    "long-lens": Change(scale=3.1, colour=flat_and_green, kept_width=0.53, bonnet=0.1),
}


def reshape(image: Pixels, change: Change, interpolation: int, bonnet: int) -> Pixels:
    margin = round(image.shape[1] * (1 - change.kept_width) / 2)
    kept = image[:, margin : image.shape[1] - margin]
    scale = change.scale
    shaped = np.asarray(cv2.resize(kept, None, fx=scale, fy=scale, interpolation=interpolation))
    shaped[round(len(shaped) * (1 - change.bonnet)) :] = bonnet
    return shaped


def camera_for(folder: Path, change: Change, width: int) -> dict[str, float]:
    text = (folder / "calib_cam_to_cam.txt").read_text()
    left, right = (
        [float(number) for number in re.findall(f"P_rect_0{view}:(.*)", text)[0].split()]
        for view in (2, 3)
    )
    margin = round(width * (1 - change.kept_width) / 2)
    return {
        "fx": left[0] * change.scale,
        "cx": (left[2] - margin + 0.5) * change.scale - 0.5,
        "cy": (left[6] + 0.5) * change.scale - 0.5,
        "baseline_m": (left[3] - right[3]) / left[0],
    }


def true_labels(path: Path) -> Pixels:
    table = np.full(256, NO_CLASS, np.uint8)
    for index, entry in enumerate(CLASSES):
        table[[source for source in entry["ids"] if isinstance(source, int)]] = index
    return np.asarray(table[cv2.imread(str(path), cv2.IMREAD_UNCHANGED)])


def ask(url: str, options: dict[str, str], left: Path, change: Change) -> dict[str, Any]:
    folder = left.parents[1]
    files = {}
    for side, path in (("left", left), ("right", folder / "image_3" / left.name)):
        image = cv2.imread(str(path))
        interpolation = cv2.INTER_AREA if change.scale < 1 else cv2.INTER_CUBIC
        shaped = reshape(image, change, interpolation, BONNET_GREY)
        files[side] = cv2.imencode(".png", change.colour(shaped))[1].tobytes()
    query: dict[str, Any] = {"outputs": "segments,beliefs", "check_pair": "false"}
    query |= (camera_for(folder, change, image.shape[1]) if change.calibrated else {}) | options
    reply = requests.post(f"{url}/v1/infer", files=files, params=query, timeout=600)
    if not reply.ok:
        raise SystemExit(f"{left}: {reply.text}")
    return dict(reply.json())


def measure(url: str, options: dict[str, str], folder: Path, change: Change) -> list[float]:
    """Accuracy, mean IoU, calibration error, how well uncertainty ranks frames, and each IoU."""
    count = len(CLASSES)
    confusion, excess, frames = np.zeros((count, count)), np.zeros(BINS), []
    for left in sorted(folder.glob("image_2/*.png")):
        result = ask(url, options, left, change)
        file = np.frombuffer(base64.b64decode(result["segments"]["data"]), np.uint8)
        segments, beliefs = cv2.imdecode(file, cv2.IMREAD_UNCHANGED), np.array(result["beliefs"])
        truth = true_labels(folder / "semantic" / left.name)
        truth = reshape(truth, change, cv2.INTER_NEAREST_EXACT, NO_CLASS)
        known = truth != NO_CLASS
        pairs = segments[known].astype(np.int64) * count + truth[known]
        pixels = np.bincount(pairs, minlength=beliefs.size).reshape(beliefs.shape)
        labels, belief = beliefs.argmax(axis=1), beliefs.max(axis=1)
        right = pixels[np.arange(len(labels)), labels]
        np.add.at(confusion, labels, pixels)
        bins = np.minimum((belief * BINS).astype(int), BINS - 1)
        np.add.at(excess, bins, belief * pixels.sum(axis=1) - right)
        frames.append((result["uncertainty"], 1 - right.sum() / pixels.sum()))
    hits, total = np.diag(confusion), confusion.sum()
    iou = 100 * hits / np.maximum(confusion.sum(axis=0) + confusion.sum(axis=1) - hits, 1)
    ranks = np.argsort(np.argsort(frames, axis=0), axis=0)
    spearman = np.asarray(np.corrcoef(ranks.T))[0, 1]
    return [100 * hits.sum() / total, iou.mean(), np.abs(excess).sum() / total, spearman, *iou]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--url", default="http://127.0.0.1:8080")
    parser.add_argument("-o", dest="options", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--only", nargs="+", choices=CHANGES, default=list(CHANGES))
    arguments = parser.parse_args()
    options = dict(option.split("=", 1) for option in arguments.options)

    titles = ["accuracy", "mIoU", "ECE", "ranking", *(entry["name"] for entry in CLASSES)]
    print(f"{'change':<11}", *(f"{title:>8}" for title in titles))
    for name in arguments.only:
        figures = measure(arguments.url, options, arguments.folder, CHANGES[name])
        decimals = [2, 1, 3, 2] + [1] * len(CLASSES)
        cells = (f"{figure:8.{places}f}" for figure, places in zip(figures, decimals, strict=True))
        print(f"{name:<11}", *cells, flush=True)


if __name__ == "__main__":
    main()
