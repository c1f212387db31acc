"""calibration_seeds.py FOLDER: each format, with a form feed between the two files of a pair."""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.calibrations import CAMERA, POSED_SAMPLES, SAMPLES

folder = Path(sys.argv[1])
for name, texts in (SAMPLES | POSED_SAMPLES).items():
    (folder / name).write_text("\f".join(texts))
(folder / "wide").write_text(SAMPLES["bare"][0], encoding="utf-16")

lens = {"model": "pinhole", "fx": 300, "fy": 300, "cx": 160, "cy": 120}
lens |= {"distortion": [0.01] * 14, "rotation": [1, 0, 0, 0, 1, 0, 0, 0, 1]}
mode = {"width": 320, "height": 240, "fit_view": False, "any_size": False, "camera": CAMERA}
stored = {
    "stereomrf_camera": 1,
    "modes": [mode | {"left": lens, "right": lens}],
    "mask": {"width": 32, "height": 24, "runs": [700, 40, 8, 20]},
}
(folder / "stored").write_text(json.dumps(stored))
