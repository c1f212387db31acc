"""Each tool's calibration file, held to what OpenCV makes of the same cameras."""

import json
import pickle
import shutil

import cv2
import numpy as np
import pytest
from support import calibrations as rectified
from support import rig_files as rig
from support.calibrations import calib_parts
from support.daemon import problem, run_program
from support.fleet import finished, listed
from support.pairs import decode, encode, pair_files, pair_pixels
from support.rig_files import RIGS, SIZE, K, as_json, matrices, saved

LINK = {1: (2, rig.LEFT_TO_RIGHT)}


def put(daemon, files, **query):
    return daemon.put("/v1/cameras/rig", files=calib_parts(files), params=query)


def modes(daemon, files, **query):
    reply = put(daemon, files, **query)
    assert reply.status_code == 200, reply.text
    return daemon.get("/v1/cameras/rig/calib.json").json()["modes"]


def matrix_of(numbers):
    return np.array(
        [[numbers["fx"], 0, numbers["cx"]], [0, numbers["fy"], numbers["cy"]], [0, 0, 1]]
    )


def flat(numbers):
    return [numbers[key] for key in ("fx", "fy", "cx", "cy", "baseline_m", "doffs")]


@pytest.mark.parametrize("name", RIGS)
def test_every_tools_file_gives_the_same_rig(daemon, name):
    files, terms = RIGS[name]
    (mode,) = modes(daemon, files)
    assert (mode["width"], mode["height"]) in (SIZE, (0, 0))
    assert mode["camera"]["baseline_m"] == pytest.approx(np.linalg.norm(rig.T))
    assert "model_unstated" not in mode
    turns = cv2.stereoRectify(K[0], None, K[1], None, SIZE, rig.R, rig.T)[:2]
    for i, lens in enumerate((mode["left"], mode["right"])):
        assert lens["model"] == ("equidistant" if terms is rig.FISHEYE else "pinhole")
        assert matrix_of(lens) == pytest.approx(K[i])
        assert lens["distortion"] == pytest.approx(terms[i] + [0] * (14 - len(terms[i])))
        assert lens["rotation"] == pytest.approx(turns[i].ravel(), abs=1e-7)


def test_four_terms_with_no_model_are_left_open(daemon):
    assert modes(daemon, [as_json(matrices(terms=rig.FISHEYE))])[0]["model_unstated"]


@pytest.mark.parametrize("resolution, size", [("4k", (3840, 2160)), ("QHDPLUS", (3200, 1800))])
def test_a_zeds_large_resolutions(daemon, resolution, size):
    (mode,) = modes(daemon, [rig.zed(None, rig.RATIONAL, resolution=resolution)])
    assert (mode["width"], mode["height"]) == size


def test_an_oak_has_the_devices_view_and_its_cropped_mode(daemon):
    full, cropped = modes(daemon, [rig.oak(LINK, size=(1280, 800))])
    assert matrix_of(full["camera"]) == pytest.approx(K[1])
    assert cropped["height"] == 720
    for part in ("left", "right", "camera"):
        assert cropped[part] == full[part] | {"cy": full[part]["cy"] - 40}


def test_a_realsenses_infrared_pair_is_rectified_already(daemon):
    table = modes(daemon, [rig.realsense_table()])
    assert [(mode["width"], "left" in mode) for mode in table] == [(1280, False), (848, False)]
    assert flat(table[1]["camera"]) == pytest.approx([425, 425, 427, 238, 0.0501, 0])
    link = rig.pose(np.eye(3), (-0.05, 0, 0))
    report = rig.realsense_report("Infrared", "Brown Conrady", [[0] * 5] * 2, [K[0]] * 2, link)
    (mode,) = modes(daemon, [report])
    assert "left" not in mode and flat(mode["camera"]) == [352, 350, 331, 184, 0.05, 0]


def test_a_rectified_pair_from_q_or_from_arrays_with_any_names(daemon):
    lenses = (K[0], None, K[1], None)
    p1, p2, q = cv2.stereoRectify(*lenses, SIZE, rig.R, rig.T, flags=0)[2:5]
    truth = [p1[0, 0], p1[1, 1], p1[0, 2], p1[1, 2], np.linalg.norm(rig.T), p2[0, 2] - p1[0, 2]]
    for files in ([saved(np.savez, Q=q)], [saved(np.save, p2), saved(np.save, p1)]):
        assert flat(modes(daemon, files)[0]["camera"]) == pytest.approx(truth)


def test_a_camchain_of_three_says_which_two_it_took(daemon):
    third = rig.as_yaml({"cam2": rig.kalibr_camera(1) | rig.CHAINED[1]})
    assert put(daemon, [RIGS["kalibr"][0][0] + third]).status_code == 200
    pair = {side: pair_files(*SIZE)[side] for side in ("left", "right")}
    reply = daemon.post("/v1/infer?camera=rig&outputs=rectified&rectified=yes", files=pair)
    assert any("cam0 and cam1" in warning for warning in reply.json()["warnings"])


def test_ros_binning_and_roi_move_the_camera(daemon):
    readout = "binning_x: 2\nbinning_y: 4\n"
    readout += "roi:\n  x_offset: 40\n  y_offset: 20\n  width: 240\n  height: 200\n"
    (mode,) = modes(daemon, [text + readout for text in rectified.SAMPLES["ros"]])
    assert (mode["width"], mode["height"]) == (120, 50)
    assert flat(mode["camera"]) == pytest.approx([150, 75, 59.75, 24.625, 0.25, 0])
    assert matrix_of(mode["left"])[:2].ravel() == pytest.approx([155, 0, 58.75, 0, 77.5, 24.875])


def test_skew_is_undone(daemon):
    """With no distortion or rotation, rectifying is the homography from one matrix to the other."""
    skewed, view = np.array([[300, 20, 160], [0, 300, 120], [0, 0, 1.0]]), rectified.CAMERA
    file = {"K1": skewed, "K2": skewed, "D1": [0] * 5, "D2": [0] * 5}
    file |= {"R1": np.eye(3), "R2": np.eye(3), "P1": rectified.LEFT, "P2": rectified.RIGHT}
    assert put(daemon, [as_json(file)]).status_code == 200
    left, right = pair_pixels(320, 240)
    path = "/v1/infer/rectified-left.png?camera=rig&rectified=no&check_pair=0"
    ours = decode(daemon.post(path, files={"left": encode(left), "right": encode(right)}).content)
    theirs = cv2.warpPerspective(left, matrix_of(view) @ np.linalg.inv(skewed), (320, 240))
    assert np.abs(ours.astype(int) - theirs)[:, 12:-12].mean() < 0.5


def test_the_command_takes_a_file_for_each_matrix(tmp_path):
    flags = ["--rectified", "no", "--check-pair=false", "-o", tmp_path / "rectified-left.png"]
    for name, content in RIGS["npy"][0]:
        (tmp_path / name).write_bytes(content)
        flags += ["--calib", tmp_path / name]
    (tmp_path / "pair.png").write_bytes(encode(np.hstack(pair_pixels(*SIZE))))
    done = run_program("stereomrf", "infer", tmp_path / "pair.png", *flags)
    assert done.returncode == 0, done.stderr
    assert decode((tmp_path / "rectified-left.png").read_bytes()).shape[1::-1] == SIZE


def raw_folder(folder, files):
    labels = np.full(SIZE[::-1], 7, np.uint8)
    labels[:, :150] = 23
    frame = zip(("image_2", "image_3", "semantic"), (*pair_pixels(*SIZE), labels), strict=True)
    for name, image in frame:
        (folder / name).mkdir()
        (folder / name / "a.png").write_bytes(encode(image))
    for name, content in files:
        (folder / name).write_bytes(content)
    return [word for name, _ in files for word in ("--calib", folder / name)]


def test_eval_and_upload_take_a_file_for_each_matrix(start_daemon, tmp_path):
    flags = [*raw_folder(tmp_path, RIGS["npy"][0]), "--rectified", "no", "--check-pair=false"]
    done = run_program("stereomrf", "eval", tmp_path, "--json", "--variant", "Nw3D_EP", *flags)
    assert done.returncode == 0 and "accuracy" in json.loads(done.stdout), done.stderr
    daemon = start_daemon()
    sending = ("--url", daemon.url, "--once", "--settle-s", 0)
    assert run_program("stereomrf", "upload", tmp_path, *sending, *flags).returncode == 0
    (job,) = listed(daemon)
    assert daemon.get(f"/v1/jobs/{job['id']}/inputs/calib6").content == RIGS["npy"][0][5][1]


def test_lone_images_of_a_raw_camera_are_trained_on_and_scored(tmp_path):
    flags = raw_folder(tmp_path, RIGS["npy"][0])
    shutil.rmtree(tmp_path / "image_3")
    model = tmp_path / "m.smrf"
    done = run_program("stereomrf", "train", tmp_path, "--learn", "gmms", "-o", model, *flags)
    assert done.returncode == 0, done.stderr
    done = run_program("stereomrf", "eval", tmp_path, "--json", "--model", model, *flags)
    assert json.loads(done.stdout)["accuracy"] > 90


KALIBR, NPZ = RIGS["kalibr"][0][0], RIGS["npz"][0][0]
MIDDLEBURY = rectified.SAMPLES["middlebury"][0]
REFUSALS = {
    "stereoParametersToOpenCV": [b"MATLAB 5.0 MAT-file".ljust(124) + b"\0\1IM"],
    "Python pickle": [pickle.dumps(matrices())],
    "pickled objects": [saved(np.save, matrices())],
    "tables for OpenCV's remap": [saved(np.savez, leftMapX=np.zeros((9, 9)), Q=np.eye(4))],
    "damaged zip": [NPZ[:-40]],
    "cut short": [saved(np.save, K[0])[:-8]],
    "pinhole-equi": [KALIBR.replace("pinhole", "omni")],
    '"fov"': [KALIBR.replace("radtan", "fov")],
    "T_cn_cnm1": [rig.camchain([{}, {}])],
    "of one camera": [rig.camchain([{}], order=[0])],
    "cam0 and cam1": [rig.euroc(0)],
    "same size": [KALIBR.replace("672", "640", 1)],
    "cameraType": [rig.oak(LINK, camera_type=2)],
    "do not link": [rig.oak({})],
    '"Inverse"': [rig.realsense_report("Infrared", "Inverse Brown Conrady", rig.PLAIN)],
    "left_cam_vga.skew": [rig.zed(rig.PLAIN).replace("k1=", "skew=0.4\nk1=")],
    "xi1": [as_json(matrices() | {"xi1": 1.2})],
    '"MEI"': [as_json(matrices() | {"model_type": "MEI"})],
    "k1 would change": [as_json(rectified.CAMERA | {"k1": -0.2})],
    "dist_coeffs would change": [as_json(rectified.CAMERA | {"dist_coeffs": rig.PLAIN[0]})],
    "as k1 and as mtxl": [as_json(matrices() | {"mtxL": K[1]})],
    "does not say which": [as_json({"K": K[0], "D": rig.PLAIN[0]})],
    "a skew of 3": [MIDDLEBURY.replace("300 0 160", "300 3 160")],
    "not a rectified pair": [MIDDLEBURY.replace("cam1=[300", "cam1=[330")],
    "roi.width": [text + "roi:\n  width: 400\n" for text in rectified.SAMPLES["ros"]],
}


@pytest.mark.parametrize("words", REFUSALS)
def test_what_is_not_read_is_named(daemon, words):
    assert words in problem(put(daemon, REFUSALS[words]), 422)["detail"]


@pytest.mark.parametrize(
    "pattern, unit, baseline",
    [
        ("zed-mini/calib.conf", "auto", 0.0629),
        ("euroc/camchain.yaml", "auto", 0.11008),
        ("euroc/cam?-sensor.yaml", "auto", 0.11008),
        ("oak-d/calib.json", "auto", 0.07381),
        ("blank-wall/rig.json", "mm", 0.08017),
        ("numpy-matlab/P?.npy", "cm", 0.05396),
    ],
)
def test_published_files(daemon, data, pattern, unit, baseline):
    files = [(path.name, path.read_bytes()) for path in (data / "rigs").glob(pattern)]
    camera = modes(daemon, files, baseline_unit=unit)[0]["camera"]
    assert camera["baseline_m"] == pytest.approx(baseline, abs=6e-6)


def test_a_camera_stored_by_the_first_release_opens_unchanged(daemon):
    lens = {"model": "equidistant", "fx": 310, "fy": 305, "cx": 158, "cy": 121}
    lens |= {"distortion": [0.1, -0.01] + [0] * 12, "rotation": [1, 0, 0, 0, 1, 0, 0, 0, 1]}
    mode = {"width": 320, "height": 240, "fit_view": False, "any_size": False}
    mode |= {"camera": rectified.CAMERA, "left": lens, "right": lens | {"cx": 163}}
    assert modes(daemon, [as_json({"stereomrf_camera": 1, "modes": [mode]})]) == [mode]


def test_a_job_keeps_the_names_of_its_arrays(daemon):
    views = [(side, pair_files(*SIZE)[side]) for side in ("left", "right")]
    path = "/v1/jobs?outputs=disparity&rectified=yes"
    job = finished(daemon, daemon.post(path, files=views + calib_parts(RIGS["npy"][0])).json())
    assert daemon.get(f"/v1/jobs/{job['id']}/inputs/calib6").content == RIGS["npy"][0][5][1]
