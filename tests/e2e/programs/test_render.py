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


def test_a_drives_poses_and_disparities_carry_one_frame_onto_the_next(tmp_path):
    done = run_program(
        "stereomrf", "render", tmp_path, "--drive", "--count", 4, "--width", 320, "--height", 96
    )
    assert done.returncode == 0, done.stderr
    before, after, disparity, labels = (
        cv2.imread(str(tmp_path / f"{name}_10.png"), cv2.IMREAD_UNCHANGED).astype(np.float32)
        for name in ("image_2/000000", "image_2/000003", "disp_occ_0/000003", "semantic/000003")
    )
    pose, camera = (
        np.loadtxt(tmp_path / "poses.txt")[3].reshape(3, 4),
        np.array([[186, 0, 160], [0, 186, 44], [0, 0, 1]]),
    )
    rays = (
        np.dstack([*np.meshgrid(np.arange(320), np.arange(96)), np.ones((96, 320))])
        @ np.linalg.inv(camera).T
    )
    seen = (
        rays * (186 * 0.54 * 256 / disparity.clip(1))[..., None] @ pose[:, :3].T + pose[:, 3]
    ) @ camera.T
    moved = cv2.remap(
        before, (seen[..., :2] / seen[..., 2:]).astype(np.float32), None, cv2.INTER_LINEAR
    )
    building = labels == 11
    assert np.abs(moved - after)[building].mean() < 0.4 * np.abs(before - after)[building].mean()


def test_varied_streets_state_their_own_rigs_and_instances(tmp_path):
    flags = ("--varied", "--count", 3, "--width", 320, "--height", 96)
    assert run_program("stereomrf", "render", tmp_path, *flags).returncode == 0
    rigs = set()
    for number in range(3):
        disparity, labels, instances = (
            cv2.imread(str(tmp_path / kind / f"{number:06}_10.png"), cv2.IMREAD_UNCHANGED)
            for kind in ("disp_occ_0", "semantic", "instance")
        )
        assert (instances >> 8 == labels).all()
        words = (tmp_path / f"calib_cam_to_cam/{number:06}.txt").read_text().split()
        right = np.array(words[-12:], float)
        rigs.add(tuple(right))
        # On a plane, disparity grows down the image by the baseline over the camera's height.
        y, x = np.nonzero(labels == 7)
        fit = np.linalg.lstsq(np.c_[y, x, np.ones_like(y)], disparity[y, x] / 256, rcond=None)
        assert 1.2 < -right[3] / right[0] / fit[0][0] < 2.05
    assert len(rigs) == 3
    done = run_program("stereomrf", "render", tmp_path, "--drive", *flags)
    assert done.returncode != 0 and "--varied" in done.stderr
