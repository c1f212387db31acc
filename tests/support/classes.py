"""The street classes. Each entry's "ids" are all the Cityscapes ids that it takes in."""

import json
from pathlib import Path

STREET = Path(__file__).parents[2] / "config/classes/street.json"
_map = json.loads(STREET.read_text())
FINE_CLASSES = _map["finer"]["classes"]
CLASSES = [
    group
    | {
        "ids": [i for c in FINE_CLASSES if c["group"] == group["name"] for i in c["ids"]]
        + [i for i in group.get("ids", []) if isinstance(i, int)]
    }
    for group in _map["classes"]
]
