"""label_file_seeds.py FOLDER: a small file of each format, for frames of 16x16."""

import json
import sys
import zipfile
from pathlib import Path

import cv2
import numpy as np

folder = Path(sys.argv[1])
shapes = [[[1, 1, 9.5, 2, 4, 1e1]], [-3, 0, 20, 0, 8, 30], []]
shapes += [{"size": [16, 16], "counts": counts} for counts in ([20, 36, 200], "d0T1X6")]
coco = {
    "images": [{"id": "a", "file_name": "x/é.png", "width": 16, "height": 16}],
    "categories": [{"id": 1, "name": "Car"}],
    "annotations": [{"image_id": "a", "category_id": 1, "segmentation": s} for s in shapes],
}
xml = """<annotations><image name="a.png" width="16" height="16"><box label="car"/>
<polygon label="sky" points="1.5,1;12,1;6,14" z_order="-1"/>
<mask label="car" rle="0, 3, 1" left="15" top="0" width="2" height="2"/></image></annotations>"""
(folder / "coco").write_text(json.dumps(coco))
(folder / "cvat").write_text(xml)
for name, shape in (("colours", (16, 16, 3)), ("indices", (16, 16))):
    with zipfile.ZipFile(folder / name, "w") as archive:
        archive.writestr("labelmap.txt", "# comment\nbackground:0,0,0::\nsky:1,1,1::\n")
        picture = cv2.imencode(".png", np.ones(shape, np.uint8))[1].tobytes()
        archive.writestr("SegmentationClass/a/b.png", picture)
        archive.writestr("annotations.xml", xml)
