"""`stereomrf render`, checked by OpenCV's matcher and read back by our own commands."""

import cv2
import numpy as np
from support.daemon import run_program
from support.streets import render


def test_opencv_finds_the_disparity_that_the_folder_states(tmp_path):
    render(tmp_path, 320, 96, seed=7)
    left, right, seen, truth, labels = (
        cv2.imread(str(tmp_path / kind / "000007_10.png"), cv2.IMREAD_UNCHANGED)
        for kind in ("image_2", "image_3", "disp_noc_0", "disp_occ_0", "semantic")
    )
    found = cv2.StereoSGBM_create(0, 32, 5, 600, 2400).compute(left, right) / 16
    error = np.abs(found - seen / 256)[(seen > 0) & (found > 0)]
    assert error.size > 15000 and np.median(error) < 0.3
    assert 0 < np.count_nonzero(truth != seen) < 0.2 * truth.size
    assert set(np.unique(labels)) == {7, 11, 17, 21, 23, 24, 26}


def test_eval_reads_the_folder_also_where_disparity_needs_pfm(tmp_path):
    render(tmp_path, 160, 48)
    render(tmp_path, 1536, 16, seed=1)
    assert (tmp_path / "disp_noc_0/000001_10.pfm").exists()
    done = run_program("stereomrf", "eval", tmp_path)
    assert done.returncode == 0 and "D1" in done.stdout and "vehicle" in done.stdout, done.stderr


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    done = run_program("stereomrf", "render", tmp_path / "file", "--width", 16, "--height", 16)
    assert done.returncode == 1 and str(tmp_path / "file") in done.stderr
