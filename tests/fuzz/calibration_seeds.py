"""calibration_seeds.py FOLDER: each format, with three form feeds between two files."""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.calibrations import CAMERA, POSED_SAMPLES, SAMPLES
from support.rig_files import RIGS, realsense_table

SEPARATOR = b"\f\f\f"
folder = Path(sys.argv[1])
for name, texts in (SAMPLES | POSED_SAMPLES).items():
    (folder / name).write_bytes(SEPARATOR.join(text.encode() for text in texts))
for name, (files, _) in RIGS.items():
    contents = [file[1] if isinstance(file, tuple) else file for file in files[:2]]
    encoded = (text.encode() if isinstance(text, str) else text for text in contents)
    (folder / f"rig-{name}").write_bytes(SEPARATOR.join(encoded))
(folder / "realsense-table").write_text(realsense_table())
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
