"""label_studio_seeds.py FOLDER: a labelling config, a form feed, and a task with its prompts."""

import json
import sys
from pathlib import Path

CONFIG = """<View><Image name="i" value="$image"/><Image name="j" valueList="$images"/>
<CONTROL name="c" toName="i"><Label value="Car" alias="car" predicted_values="vehicle, sky"/>
<Label value="ground"/></CONTROL></View>"""
box = {"x": 10, "y": 20.5, "width": 30, "height": 40, "rotation": 15, "rectanglelabels": ["car"]}
point = {"x": 50, "y": 90, "keypointlabels": ["ground"]}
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
    ],
}
for control in ("BrushLabels", "PolygonLabels"):
    text = CONFIG.replace("CONTROL", control) + "\f" + json.dumps(task)
    (Path(sys.argv[1]) / control).write_text(text)
