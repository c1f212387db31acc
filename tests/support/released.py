"""What released versions have stored, which every later one must open."""

import json
import shutil
from pathlib import Path
from typing import Any

from support.daemon import ROOT

STORE_1 = ROOT / "tests/data/store-1"


def copy_store_1(data_dir: Path) -> dict[str, dict[str, Any]]:
    """Fills a daemon's data folder before its start, and returns what version 0.1.0 answered about
    the jobs corrected, approved, uploaded, failed and queued: each one's "job", its "corrections",
    and the "sha256" of the files under its path. tests/data/write_store_1.py shows them."""
    shutil.copytree(STORE_1 / "data", data_dir)
    return dict(json.loads((STORE_1 / "expected.json").read_text()))
