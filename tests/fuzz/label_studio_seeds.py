"""label_studio_seeds.py FOLDER: a labelling config, a form feed, and a task with its prompts."""

import json
import sys
from pathlib import Path

CONFIG = """<View><Image name="i" value="$image"/><Image name="j" valueList="$images"/>
<CONTROL name="c" toName="i"><Label value="Car" alias="car" predicted_values="vehicle, sky"/>
<Label value="ground"/></CONTROL></View>"""
box = {"x": 10, "y": 20.5, "width": 30, "height": 40, "rotation": 15, "rectanglelabels": ["car"]}
point = {"x": 50, "y": 90, "keypointlabels": ["ground"]}
bits = f"{1024:032b}" + "001110010001101111111"
bits += "".join(f"111{511:016b}{value:08b}" for value in (0, 255)) + "0" * 5
HALF_SET = [int(bits[at : at + 8], 2) for at in range(0, len(bits), 8)]
task = {
    "id": 1,
    "data": {
        "image": "/data/a b.png",
        "right": "s3://b/r.png",
        "camera": "c",
        "images": ["/l", "/r"],
    },
    "result": [
        {"type": "rectanglelabels", "value": box},
        {"type": "keypointlabels", "is_positive": False, "value": point},
        {"type": "brushlabels", "value": {"rle": HALF_SET, "brushlabels": ["car"]}},
        {"type": "labels", "value": {"points": [[0, 0], [90, 5], [3, 70.5]], "labels": ["sky"]}},
    ],
}
for control in ("BrushLabels", "PolygonLabels"):
    text = CONFIG.replace("CONTROL", control) + "\f" + json.dumps(task)
    (Path(sys.argv[1]) / control).write_text(text)
