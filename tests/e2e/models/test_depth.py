"""The depth nets: tuning them through `stereomrf train`, and a real blank wall."""

import shutil

import numpy as np
import pytest
from support.daemon import run_program
from support.pairs import decode
from support.streets import render, street_paths


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    """Two rendered pairs with no truth."""
    folder = tmp_path_factory.mktemp("pairs")
    render(folder, 200, 64, count=2)
    for truth in ("disp_noc_0", "disp_occ_0", "semantic"):
        shutil.rmtree(folder / truth)
    return folder


def tune(pairs, *flags):
    return run_program("stereomrf", "train", pairs, "--learn", "depth", "--depth-steps", 2, *flags)


def outputs(pairs, out, model):
    files = street_paths(pairs)
    flags = ("--calib", files["calib"], "--model", model, "--artifacts", "labels.png,disparity.png")
    done = run_program("stereomrf", "infer", files["left"], files["right"], *flags, "-o", out)
    assert done.returncode == 0, done.stderr
    return [decode((out / name).read_bytes()) for name in ("labels.png", "disparity.png")]


def test_tuning_without_truth_changes_the_depth_a_little_and_keeps_the_labels(pairs, tmp_path):
    nets, model = tmp_path / "rig.nets", tmp_path / "rig.smrf"
    assert tune(pairs, "--from", "street", "--out", nets).returncode == 0
    assert tune(pairs, "--from", "street", "--depth-from", nets, "--out", model).returncode == 0
    labels, disparity = outputs(pairs, tmp_path / "before", "street")
    tuned_labels, tuned = outputs(pairs, tmp_path / "after", model)
    assert (tuned_labels == labels).all() and (tuned != disparity).any()
    assert np.median(np.abs(tuned / 256 - disparity / 256)) < 0.5


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ((), "need --from"),
        (("--from", "street", "--depth-from", "none"), "need true disparity"),
        (("--from", "street", "--depth-from", __file__), "does not hold depth nets"),
    ],
)
def test_tuning_says_what_it_lacks(pairs, tmp_path, flags, words):
    done = tune(pairs, *flags, "--out", tmp_path / "rig.smrf")
    assert done.returncode != 0 and words in done.stderr
    assert not (tmp_path / "rig.smrf").exists()


@pytest.mark.parametrize("method", ["fast", "best"])
def test_a_real_blank_wall_lies_on_its_plane(daemon, data, method):
    names = {"left": "left.jpg", "right": "right.jpg", "calib": "rig.json"}
    files = {part: (data / "rigs/blank-wall" / name).read_bytes() for part, name in names.items()}
    reply = daemon.post(f"/v1/infer/disparity.pfm?stereo={method}&baseline_unit=mm", files=files)
    beside_the_ukulele = np.delete(decode(reply.content)[:520], np.s_[420:720], axis=1)
    rectified = beside_the_ukulele[np.isfinite(beside_the_ukulele)]
    assert rectified.size > 0.75 * beside_the_ukulele.size
    assert np.mean(np.abs(rectified - 90) <= 10) > 0.8
