"""Writes lists of hints into the folder that the first argument names."""

import json
import sys
from pathlib import Path

HINTS = [
    {"x": 10, "y": 20, "class": "vehicle"},
    {"points": [[-5, 3], [40.5, 9], [70, 30]], "radius": 3, "class": "sky"},
    {"box": [0, 0, 30, 25], "not": "vehicle", "spread": False},
    {"polygon": [[-4, 2], [60, 8], [20, 40], [35, -3]], "class": "tree"},
    {"object": [5, 5, 50, 28], "class": "people"},
    {"split": [[20, 0], [25, 40]]},
    {"split": [[8, 8], [30, 9], [15, 27]]},
    {"merge": [[10, 20], [40, 15], [-3, 99]]},
    {"x": 11, "y": 21, "radius": 1, "not": "tree"},
]

for count in range(len(HINTS) + 1):
    (Path(sys.argv[1]) / f"hints-{count}").write_text(json.dumps({"hints": HINTS[:count]}))
