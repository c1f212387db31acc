"""Writes class maps into the folder that the first argument names."""

import shutil
import sys
from pathlib import Path

folder = Path(sys.argv[1])
shutil.copy(Path(__file__).parents[2] / "config/classes/street.json", folder)
(folder / "by-index").write_text(
    '[{"name": "caf\\u00e9", "colour": [1, 2, 3]}, {"name": "b", "color": "#FFFFFF"}]'
)
(folder / "sets").write_text(
    '{"classes": [{"name": "a", "color": "#000001"}, {"name": "b", "color": "#000002"}],'
    ' "sets": [{"classes": ["a", "b"], "ids": [4, "#ff0000"]}]}'
)
