"""Turns CamVid, in the 11 classes of SegNet's tutorial, into a folder for `stereomrf train`.

    camvid.py CAMVID OUT

CAMVID holds train/, trainannot/, val/, valannot/, test/ and testannot/.
"""

import json
import sys
from pathlib import Path

import cv2
import numpy as np

STREET_CLASSES = Path(__file__).parent.parent / "config/classes/street.json"

# The frames were squeezed from 16:9 to 480x360. At this size things are about as many pixels
# across as in KITTI, so its focal length is a fair estimate. CamVid's camera looks level.
WIDTH, HEIGHT = 800, 450
CAMERA = {"fx": 720, "fy": 720, "u0": WIDTH / 2, "v0": HEIGHT / 2}
NOMINAL_BASELINE_M = 0.5  # a calibration file needs one, though there is no right view

# By id, the classes that it may be. Id 11 is unlabelled.
SETS = [
    ["sky"],
    ["building", "wall"],
    ["pole"],
    ["road"],
    ["sidewalk"],
    ["vegetation", "terrain"],
    ["traffic light", "traffic sign"],
    ["fence"],
    ["car", "truck", "bus", "train"],
    ["person"],
    ["rider", "motorcycle", "bicycle"],
]
UNLABELLED = 255
NEAR_BORDER = np.ones((5, 5), np.uint8)  # its borders are drawn too coarsely to learn from


def write_class_map(path: Path) -> None:
    classes = json.loads(STREET_CLASSES.read_text())
    for item in classes["classes"] + classes["finer"]["classes"]:
        item.pop("ids", None)
    classes["sets"] = [{"classes": names, "ids": [index]} for index, names in enumerate(SETS)]
    path.write_text(json.dumps(classes, indent=2))


def convert(out: Path, image_path: Path, labels_path: Path) -> None:
    image = cv2.imread(str(image_path))
    labels = cv2.imread(str(labels_path), cv2.IMREAD_GRAYSCALE)
    if image is None or labels is None:
        sys.exit(f"{image_path} or {labels_path} is missing, or is not an image")
    labels[labels >= len(SETS)] = UNLABELLED
    image = cv2.resize(image, (WIDTH, HEIGHT), interpolation=cv2.INTER_LANCZOS4)
    labels = cv2.resize(labels, (WIDTH, HEIGHT), interpolation=cv2.INTER_NEAREST_EXACT)
    labels[cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, NEAR_BORDER) > 0] = UNLABELLED
    for folder, picture in (("left", image), ("labels", labels)):
        (out / folder).mkdir(parents=True, exist_ok=True)
        if not cv2.imwrite(str(out / folder / image_path.name), picture):
            sys.exit(f"cannot write {out / folder / image_path.name}")


def main(source: Path, out: Path) -> None:
    labels = list(source.glob("*annot/*.png"))
    if not labels:
        sys.exit(f"{source} has no trainannot/, valannot/ or testannot/ with label images")
    labels = sorted(labels, key=lambda path: path.name)[::2]  # neighbours are near twins
    for path in labels:
        convert(out, source / path.parent.name.removesuffix("annot") / path.name, path)
    camera = {"extrinsic": {"baseline": NOMINAL_BASELINE_M}, "intrinsic": CAMERA}
    (out / "camera.json").write_text(json.dumps(camera))
    write_class_map(out / "classes.json")
    print(f"{out}: {len(labels)} frames")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
