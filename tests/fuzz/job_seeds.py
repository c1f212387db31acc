"""Writes the seeds of job_fuzz.c into a folder."""

import sys
from pathlib import Path

from PIL import Image

folder = Path(sys.argv[1])
head = '{"options":"beta=2","format":1,"parts":[["left","l.png",3],["camera","",2]]}'
for number, text in enumerate([f"{head}\nabc{{}}", "2026-05-01T14:00:00.25+02:00", "1700000000.5"]):
    (folder / f"text-{number}").write_text(text)
(folder / "result").write_text('{"a":[1,{"labels":2}],"labels":{"data":"}"},"z":null}')
for extension in ("png", "jpg", "pgm"):
    Image.new("L", (16, 16)).save(folder / f"image.{extension}")
