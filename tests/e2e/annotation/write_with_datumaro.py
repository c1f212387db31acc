"""write_with_datumaro.py FOLDER, with CVAT's tools: has datumaro write the labels in
FOLDER/labels.npz, with the class names in FOLDER/classes.json, in each format that CVAT exports."""

import json
import shutil
import sys
from pathlib import Path

import datumaro as dm
import numpy as np

folder = Path(sys.argv[1])
names = json.loads((folder / "classes.json").read_text())
frames = dict(np.load(folder / "labels.npz"))


def dataset():
    items = [
        dm.DatasetItem(
            name,
            media=dm.Image.from_numpy(np.zeros((*labels.shape, 3), np.uint8), ext=".png"),
            annotations=[
                dm.Mask(labels == index, label=int(index), id=number + 1)
                for number, index in enumerate(np.unique(labels[labels != 255]))
            ],
        )
        for name, labels in frames.items()
    ]
    return dm.Dataset.from_iterable(items, categories=names)


for name, format, options in [
    ("coco-masks", "coco_instances", {"segmentation_mode": "mask"}),
    ("coco-polygons", "coco_instances", {"segmentation_mode": "polygons"}),
    ("voc-colours", "voc_segmentation", {"label_map": "source", "save_media": True}),
    ("voc-indices", "voc_segmentation", {"label_map": "source", "apply_colormap": False}),
    ("cvat", "cvat", {}),
]:
    source = dataset().transform("masks_to_polygons") if format == "cvat" else dataset()
    source.export(str(folder / name), format, **options)
    shutil.make_archive(str(folder / name), "zip", folder / name)
