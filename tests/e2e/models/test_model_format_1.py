"""Model files of version 0.1.0. tests/data/model-1 holds a rendered pair and what that version's
`stereomrf infer` wrote for it, with its default model and the camera below."""

import cv2
import numpy as np
import pytest
from support.daemon import ROOT, run_program

DATA = ROOT / "tests/data/model-1"
MODEL = ROOT / "tests/data/store-1/data/models/archive/a7ad2bdcc39c4c8b.smrf"
CAMERA = ("--fx", 500, "--cx", 128, "--cy", 44, "--baseline-m", 0.2)


def run(*arguments):
    done = run_program("stereomrf", *arguments, *CAMERA)
    assert done.returncode == 0, done.stderr


def label(out, model, *flags):
    pair = (DATA / "left.png", DATA / "right.png")
    run(
        "infer", *pair, "--model", model, "--artifacts", "labels.png,beliefs.npy", "-o", out, *flags
    )
    return labels_in(out)


def labels_in(folder):
    return cv2.imread(str(folder / "labels.png"), cv2.IMREAD_UNCHANGED)


@pytest.mark.parametrize("segmenter", ["slic", "meanshift"])
def test_it_labels_as_it_did(tmp_path, segmenter):
    assert np.array_equal(
        label(tmp_path, MODEL, "--segmenter", segmenter), labels_in(DATA / segmenter)
    )
    assert np.array_equal(
        np.load(tmp_path / "beliefs.npy"), np.load(DATA / segmenter / "beliefs.npy")
    )


@pytest.mark.parametrize("role", ["--from", "--teacher"])
@pytest.mark.plain_build
def test_a_new_model_learns_what_it_knew(tmp_path, role):
    old = labels_in(DATA / "slic")
    for side in ("left", "right"):
        (tmp_path / side).mkdir()
        (tmp_path / side / "0.png").write_bytes((DATA / f"{side}.png").read_bytes())
    if role == "--from":
        (tmp_path / "labels").mkdir()
        dot = np.full_like(old, 255)
        dot[80:90, 120:130] = old[80:90, 120:130]
        cv2.imwrite(str(tmp_path / "labels/0.png"), dot)
    classes = ["vehicle", "ground", "building", "people", "tree", "sky", "other"]
    entries = ", ".join(
        f'{{"name": "{name}", "color": "#00000{i}"}}' for i, name in enumerate(classes)
    )
    (tmp_path / "classes.json").write_text(f'{{"version": 1, "classes": [{entries}]}}')
    steps = 1 if role == "--from" else 120
    run(
        "train",
        tmp_path,
        role,
        MODEL,
        "--steps",
        steps,
        "--threads",
        1,
        "-o",
        tmp_path / "new.smrf",
    )
    assert (label(tmp_path / "out", tmp_path / "new.smrf") == old).mean() > 0.8
