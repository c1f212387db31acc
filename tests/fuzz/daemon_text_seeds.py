"""Seeds for daemon_text_fuzz.c, written into the folder that is named."""

import json
import sys
from pathlib import Path

TOKEN = {"name": "car-1", "role": "upload", "sha256": "5a" * 32, "created": 1700000000}
SEEDS = {
    "config": "\ufeff# mine\r\nworkers = 2 # two\nisa = avx2\ndata-dir = '/srv/a b'\n",
    "tokens": json.dumps({"version": 1, "tokens": [TOKEN, TOKEN | {"name": "boss"}]}),
    "url": "/v1/models/a%2Fb/file?outputs=labels%2Cbeliefs&flag&beta=2",
    "origins": "https://a.example/, http://localhost:3000",
}

for name, text in SEEDS.items():
    (Path(sys.argv[1]) / name).write_text(text, encoding="utf-8")
