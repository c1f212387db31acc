"""Writes class maps into the folder that the first argument names."""

import shutil
import sys
from pathlib import Path

folder = Path(sys.argv[1])
shutil.copy(Path(__file__).parents[2] / "config/classes/street.json", folder)
(folder / "by-index").write_text(
    '[{"name": "caf\\u00e9", "colour": [1, 2, 3]}, {"name": "b", "color": "#FFFFFF"}]'
)
