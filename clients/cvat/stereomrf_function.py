"""A CVAT auto-annotation function that labels each frame with stereomrf.

CVAT hands a function one image and its name, so the right view is found on disk from that name:

    cvat-cli task auto-annotate 12 --function-file stereomrf_function.py \\
        -p root=str:/data/drive -p camera=str:car-1

A daemon that needs a token gets the one in STEREOMRF_TOKEN.
"""

import io
import json
import logging
import os
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import cvat_sdk.auto_annotation as cvataa
import numpy as np
import PIL.Image
import stereomrf
from cvat_sdk.masks import encode_mask
from cvat_sdk.models import LabeledShapeRequest
from numpy.typing import NDArray
from PIL.Image import Image

log = logging.getLogger("stereomrf")

RIGHT_WORDS = {
    "left": "right",
    "Left": "Right",
    "LEFT": "RIGHT",
    "leftImg8bit": "rightImg8bit",
    "image_2": "image_3",
    "image_02": "image_03",
    "image_0": "image_1",
    "image_00": "image_01",
    "im0": "im1",
}


def right_paths(left: Path, words: dict[str, str]) -> Iterator[Path]:
    """left with its last word for a side exchanged, then its last two, and so on.

    A word is not part of a longer one: "left01" holds one, but "cleft" and "image_20" do not.
    """
    pattern = "|".join(
        rf"(?<![A-Za-z]){re.escape(word)}(?![A-Za-z{'0-9' if word[-1].isdigit() else ''}])"
        for word in words
    )
    path = str(left)
    for found in reversed(list(re.finditer(pattern, path))):
        path = path[: found.start()] + words[found[0]] + path[found.end() :]
        yield Path(path)


class StereoFunction:
    """Returns a mask for each object and for the rest of each class, or on request polygons."""

    def __init__(
        self,
        root: str,
        url: str = "http://127.0.0.1:8080",
        left: str = "",
        right: str = "",
        **options: str | float | bool,
    ) -> None:
        """root is the folder that frame names start from. left and right are the words that tell
        the two views' paths apart, where the usual ones do not. The rest are the daemon's options,
        such as camera and model, or calib for a calibration file."""
        if bool(left) != bool(right) or (left and left == right):
            raise ValueError("give both left and right, as two different words")
        self._root = Path(root).absolute()
        self._words = {left: right} if left else RIGHT_WORDS
        self._options: dict[str, Any] = options
        self._client = stereomrf.Client(url, token=os.environ.get("STEREOMRF_TOKEN"))
        self._classes = self._find_classes(options.get("model"), options.get("classes", "default"))
        labels = [cvataa.label_spec(name, index) for index, name in enumerate(self._classes)]
        self.spec = cvataa.DetectionFunctionSpec(labels=labels)

    def _find_classes(self, name: object, view: object) -> list[str]:
        for model in self._client.models():
            if model["name"] == name or (name is None and model["default"]):
                if view == "default":
                    return list(model["classes"])
                if model["finer"] and model["finer"]["name"] == view:
                    return list(model["finer"]["classes"])
                raise ValueError(f"the model {model['name']} has no classes named {view}")
        raise ValueError(f"the daemon has no model named {name}")

    def _find_pair(self, frame_name: str, image: Image) -> tuple[Path | Image, Path]:
        name = PurePosixPath(frame_name)
        if name.is_absolute() or ".." in name.parts:
            raise ValueError(f"the frame name {frame_name!r} leads outside {self._root}")
        left = self._root / name
        candidates = list(right_paths(left, self._words))
        for right in candidates:
            if right.is_file():
                # Where both are files, the daemon decodes them alike, as 16-bit images need.
                return (left if left.is_file() else image), right
        tried = ", ".join(map(str, candidates)) or "nothing, as its path has no word for a side"
        raise FileNotFoundError(
            f"no right view for {left}: tried {tried}; check root, or set left and right"
        )

    def _sure_labels(self, result: stereomrf.Result, threshold: float) -> Iterator[int]:
        """The classes in the frame whose mean belief, over their pixels, reaches threshold."""
        for label in range(len(self._classes)):
            segments = result.segments[result.labels == label]
            if segments.size and result.beliefs[segments, label].mean() >= threshold:
                yield label

    def _polygons(self, left: Path | Image, right: Path) -> Iterator[tuple[int, list[float]]]:
        coco = json.loads(self._client.artifact("polygons.json", left, right, **self._options))
        names = {category["id"]: category["name"] for category in coco["categories"]}
        for piece in coco["annotations"]:
            for points in piece["segmentation"]:
                yield self._classes.index(names[piece["category_id"]]), points

    def _regions(self, left: Path | Image, right: Path) -> NDArray[np.uint32]:
        """A number for each region, by pixel."""
        file = io.BytesIO(self._client.artifact("cvat.zip", left, right, **self._options))
        with zipfile.ZipFile(file) as archive:
            (name,) = (n for n in archive.namelist() if n.startswith("SegmentationObject/"))
            with PIL.Image.open(archive.open(name)) as picture:
                return np.array(picture.convert("RGBA")).view(np.uint32)[..., 0]

    def detect(
        self, context: cvataa.DetectionFunctionContext, image: Image
    ) -> list[LabeledShapeRequest]:
        left, right = self._find_pair(context.frame_name, image)
        try:
            outputs = ["labels", "segments", "beliefs"]
            result = self._client.infer(left, right, outputs=outputs, **self._options)
        except stereomrf.Error as error:
            if not error.code.startswith("pair_"):
                raise
            # CVAT would drop every other frame's shapes too.
            log.warning("%s is left unlabelled: %s", context.frame_name, error.detail)
            return []
        if result.classes != self._classes:
            raise RuntimeError("the model's classes changed during the run; start it again")
        if result.labels.shape != (image.height, image.width):
            raise ValueError(f"{left} is not the size of CVAT's frame {context.frame_name}")

        labels = list(self._sure_labels(result, context.conf_threshold or 0))
        if context.conv_mask_to_poly:
            polygons = self._polygons(left, right)
            return [cvataa.polygon(label, points) for label, points in polygons if label in labels]
        shapes, regions = [], self._regions(left, right)
        found = [(k, r) for k in labels for r in np.unique(regions[result.labels == k])]
        for label, region in found:
            mask = regions == region
            rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
            box = [int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1]
            shapes.append(cvataa.mask(label, encode_mask(mask, box)))
        return shapes


create = StereoFunction
