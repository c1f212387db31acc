"""stereo=pcbp and stereo=layered through the daemon, and the papers' experiments."""

import json
import subprocess
import sys

import numpy as np
import pytest
from support.daemon import BUILD, ROOT
from support.pairs import BOX_DISPARITY, WALL_DISPARITY, decode, encode
from support.results import fetch
from support.streets import render

MODES = [
    {"stereo": "fast", "segmenter": "meanshift"},
    {"stereo": "pcbp"},
    {"stereo": "pcbp", "segmenter": "meanshift"},
    {"stereo": "layered"},
    {"stereo": "layered", "segmenter": "slic"},
]


def disparity(daemon, files, **options):
    return decode(fetch(daemon, "disparity.png", files, **options)) / 256


@pytest.mark.concurrent
@pytest.mark.parametrize("mode", MODES, ids=lambda mode: "-".join(mode.values()))
def test_a_box_occludes_the_wall_behind_it(daemon, pair, mode):
    found = disparity(daemon, pair, **mode)
    assert np.abs(found[26:37, 38:58] - BOX_DISPARITY).max() < 0.6
    assert np.abs(found[:12, 8:] - WALL_DISPARITY).max() < 0.6
    result = json.loads(fetch(daemon, "planes.json", pair, **mode))
    level = [plane["c"] for plane in result["planes"]]
    right = [
        boundary.get("front") == max(boundary["segments"], key=level.__getitem__)
        for boundary in result["boundaries"]
        if np.ptp([level[i] for i in boundary["segments"]]) > 4
    ]
    assert len(right) >= 5 and np.mean(right) > 0.8


@pytest.mark.parametrize("stereo", ["pcbp", "layered"])
def test_a_flat_frame_has_no_confidence(daemon, stereo):
    flat = encode(np.full((40, 90), 77, np.uint8))
    files = {"left": flat, "right": flat}
    assert not decode(fetch(daemon, "confidence.png", files, stereo=stereo, check_pair=0)).any()


def test_pcbp_keeps_to_a_given_disparity_and_fills_its_holes(daemon):
    flat = encode(np.full((48, 96), 120, np.uint8))
    ramp = np.tile(np.linspace(3, 12, 48)[:, None], 96)
    given = (256 * ramp).astype(np.uint16)
    given[16:32, 40:60] = 0
    files = {"left": flat, "right": flat, "disparity": encode(given)}
    assert np.abs(disparity(daemon, files, stereo="pcbp", check_pair=0) - ramp)[:, 16:].max() < 0.5


@pytest.mark.plain_build
def test_on_a_real_scene_pcbp_beats_the_default(daemon, data):
    scene = data / "middlebury/Motorcycle"
    files = {"left": (scene / "im0.png").read_bytes(), "right": (scene / "im1.png").read_bytes()}
    visible = decode((scene / "mask0nocc.png").read_bytes()) == 255
    floats = (scene / "disp0GT.pfm").read_bytes().split(b"\n", 3)[3]
    truth = np.frombuffer(floats, "<f4").reshape(visible.shape)[::-1]
    bad = {
        stereo: np.mean(np.abs(disparity(daemon, files, stereo=stereo) - truth)[visible] > 2)
        for stereo in ("fast", "pcbp", "layered")
    }
    assert bad["pcbp"] < bad["fast"] and bad["layered"] < 0.08, bad


@pytest.mark.plain_build
def test_the_experiments_run_and_a_term_left_out_shows(tmp_path):
    for seed, split in enumerate(("train", "val")):
        render(tmp_path / split, 96, 40, seed=seed)
    command = [sys.executable, ROOT / "experiments/papers.py", BUILD / "stereomrf", tmp_path]
    done = subprocess.run([*command, "labels", "terms"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    rows = [line.strip("| ").split(" | ") for line in done.stdout.splitlines() if "|" in line]
    assert [len(row) for row in rows if row[0] == "Nw3D_E3D"] == [1 + 4 + 7] * 2
    mean_error = {row[0]: row[2] for row in rows}
    assert float(mean_error["`compatibility`"]) > float(mean_error["nothing"])
