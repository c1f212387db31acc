"""The range, the pair check and its warnings, and odd rigs, on scenes with exact truth."""

import base64
import functools
import importlib
import json

import cv2
import numpy as np
import pytest
from support.daemon import ROOT, problem
from support.fleet import finished, submit
from support.pairs import decode, encode, texture
from support.results import fetch, map_of
from support.rigs import Panel, Rig, chessboard, room, rotation

ROOM = room()
NUMBERS = {"fx": 300, "cx": 199.5, "cy": 149.5, "baseline_m": 0.2}


def parts(left, right, calib=None):
    files = {"left": encode(left, ".pgm"), "right": encode(right, ".pgm")}
    return files | ({"calib": calib} if calib else {})


def infer(daemon, files, outputs="disparity,confidence", **options):
    return json.loads(fetch(daemon, "result.json", files, outputs=outputs, **options))


def refusal(daemon, files, status=422, artifact="disparity.pfm", **options):
    return problem(daemon.post(f"/v1/infer/{artifact}", files=files, params=options), status)


def disparity_of(result):
    """NaN where unknown."""
    member, stored = result["disparity"], map_of(result["disparity"])
    return np.where(stored > 0, stored / member["scale"] + member.get("offset", 0), np.nan)


def share_right(found, truth, tolerance=1):
    return (np.abs(found - truth) < tolerance).mean()


def share_at_true_distance(result, rig, distance):
    """Of the pixels with a disparity. Rectifying turns the camera, which keeps distances."""
    camera, along = result["camera"], np.array(rig.translation) / np.linalg.norm(rig.translation)
    baseline = -rig.turn.T @ along
    forward = np.array([0, 0, 1]) + rig.turn[2]
    forward -= baseline * (forward @ baseline)
    z = distance * (rig.rays() @ (forward / np.linalg.norm(forward)))
    found = disparity_of(result) + camera["doffs"]
    truth = camera["fx"] * camera["baseline_m"] / z
    return share_right(found[np.isfinite(found)], truth[np.isfinite(found)])


@functools.cache
def level_pair():
    """Left, right and disparity, which runs from 15 to 30."""
    rig = Rig()
    left, right, distance = rig.photograph(ROOM)
    return left, right, rig.focal * 0.2 / (distance * rig.rays()[..., 2])


def cropped(by):
    left, right, truth = level_pair()
    return left[:, by:], right[:, :-by], truth[:, by:] - by


@pytest.mark.parametrize("stereo", ["fast", "sgm", "pcbp", "layered"])
def test_both_ends_of_the_range_are_found(daemon, stereo):
    left, right, truth = cropped(22)
    result = infer(daemon, parts(left, right), stereo=stereo)
    assert -16 < result["min_disparity"] < -7 and result["warnings"] == []
    assert share_right(disparity_of(result), truth) > 0.85


def test_no_artifact_wraps_or_clips_a_negative_disparity(daemon):
    left, right, truth = cropped(22)
    files = parts(left, right)
    result = infer(daemon, files, "disparity,planes", **NUMBERS, doffs=22)
    floats = decode(fetch(daemon, "disparity.pfm", files, **NUMBERS, doffs=22))
    assert np.abs(floats - disparity_of(result)).max() <= 1 / 256 and floats.min() < -6
    assert result["camera"]["doffs"] == 22
    centres = [(truth[int(p["y0"]), int(p["x0"])], p["c"]) for p in result["planes"]]
    assert share_right(*np.transpose(centres)) > 0.85
    metres = decode(fetch(daemon, "depth.png", files, **NUMBERS, doffs=22)) / 256
    wall = (truth < -6) & (metres > 0)
    assert wall.mean() > 0.3 and np.median(metres[wall]) == pytest.approx(4, rel=0.02)
    assert decode(fetch(daemon, "disparity-color.png", files)).any(axis=2).all()
    overflow = refusal(daemon, files, artifact="disparity.png")
    assert overflow["code"] == "disparity_overflow" and "disparity.pfm" in overflow["detail"]


def test_jobs_kserve_and_the_python_client_keep_the_sign(daemon, monkeypatch):
    files = parts(*cropped(22)[:2])
    floats = decode(fetch(daemon, "disparity.pfm", files))
    job = finished(daemon, submit(daemon, files, outputs="disparity"))
    stored = f"/v1/jobs/{job['id']}"
    assert problem(daemon.get(f"{stored}/disparity.png"), 422)["code"] == "disparity_overflow"
    assert np.array_equal(decode(daemon.get(f"{stored}/disparity.pfm").content), floats)

    inputs = [
        {"name": name, "datatype": "BYTES", "shape": [1], "data": [base64.b64encode(data).decode()]}
        for name, data in files.items()
    ]
    call = {"inputs": inputs, "outputs": [{"name": "disparity"}]}
    tensor = daemon.post("/v2/models/street/infer", json=call).json()["outputs"][0]
    assert np.abs(np.reshape(tensor["data"], tensor["shape"]) - floats).max() < 1e-4

    monkeypatch.syspath_prepend(ROOT / "clients/python")
    result = importlib.import_module("stereomrf").Result(infer(daemon, files, **NUMBERS, doffs=22))
    assert np.median(result.disparity[:40]) == pytest.approx(-7, abs=0.2)
    assert np.median(result.depth[:40]) == pytest.approx(4, rel=0.02)


def test_a_result_with_no_negative_value_has_no_new_member(daemon):
    result = infer(daemon, parts(*level_pair()[:2]))
    assert not {"min_disparity", "layout", "taken_as_fisheye"} & set(result)
    assert set(result["disparity"]) == {"encoding", "scale", "invalid", "data"}


def test_min_disparity_sets_the_lower_end(daemon):
    left, right, truth = level_pair()
    for least in (-41, 11):
        result = infer(daemon, parts(left, right), min_disparity=least)
        assert result["min_disparity"] == least and share_right(disparity_of(result), truth) > 0.9
    clipped = infer(daemon, parts(*cropped(22)[:2]), min_disparity=0)
    assert "offset" not in clipped["disparity"] and "lower min_disparity" in clipped["warnings"][0]
    assert (
        "raise max_disparity" in infer(daemon, parts(left, right), max_disparity=18)["warnings"][0]
    )
    bad = refusal(daemon, parts(left, right), 400, min_disparity=9, max_disparity=9)
    assert "min_disparity is 9" in bad["detail"]


def test_a_given_map_may_be_signed_or_mark_holes_with_one_negative_number(daemon):
    left, right, truth = cropped(22)
    files = parts(left, right) | {"disparity": encode(truth.astype(np.float32), ".pfm")}
    assert share_right(disparity_of(infer(daemon, files)), truth) > 0.95
    left, right, truth = level_pair()
    holed = np.where(np.indices(truth.shape)[1] % 16 < 4, -1, truth).astype(np.float32)
    result = infer(daemon, parts(left, right) | {"disparity": encode(holed, ".pfm")})
    assert "min_disparity" not in result and share_right(disparity_of(result), truth) > 0.9


def test_the_ground_or_the_calibration_tells_converged_from_swapped(daemon):
    left, right, truth = (part[170:] for part in cropped(70))
    result = infer(daemon, parts(left, right))
    assert share_right(disparity_of(result), truth) > 0.85 and result["max_disparity"] < 0
    assert "converged" in result["warnings"][0]
    assert infer(daemon, parts(left, right), **NUMBERS, doffs=70)["warnings"] == []
    assert "doffs" in refusal(daemon, parts(left, right), **NUMBERS)["detail"]
    swapped = parts(*(view[170:] for view in level_pair()[1::-1]))
    for options in ({}, NUMBERS, NUMBERS | {"doffs": 70}):
        assert refusal(daemon, swapped, **options)["code"] == "pair_swapped"


def test_where_they_cannot_be_told_apart_the_refusal_names_both_cures(daemon):
    wall = ROOM[0].picture[:200]
    files = parts(wall[:, 30:430], wall[:, :400])
    detail = refusal(daemon, files)["detail"]
    assert "send each image as the other" in detail
    least = detail.split("min_disparity=")[1].split(";")[0]
    result = infer(daemon, files, min_disparity=least)
    assert share_right(disparity_of(result), -30) > 0.95 and result["warnings"] == []


def test_a_yawed_rig_is_told_that_points_lie_beyond_infinity(daemon):
    left, right, truth = cropped(18)
    result = infer(daemon, parts(left, right), **NUMBERS)
    assert share_right(disparity_of(result), truth) > 0.9
    assert len(result["warnings"]) == 1 and "beyond infinity" in result["warnings"][0]


@pytest.mark.parametrize("travel", [0.25, -0.25])
def test_views_from_two_moments_are_refused(daemon, travel):
    left, right, _ = Rig((-0.2, 0, -travel)).photograph(ROOM)
    assert "different moments" in refusal(daemon, parts(left, right))["detail"]


def repeating(kind):
    y, x = np.indices((240, 700))
    tile = texture(np.random.default_rng(0), 32, 32)[..., 0]
    return {
        "tiles": tile[y % 32, x % 32],
        "checks": 50 + 150 * ((x // 16 + y // 16) % 2),
        "stripes": 128 + 80 * np.sin(x * 2 * np.pi / 23),
        "fine stripes": 128 + 80 * np.sin((x + 0.6 * y) * 2 * np.pi / 6),
    }[kind]


def seen_at_45(wall):
    random = np.random.default_rng(1)
    views = (wall[:, x : x + 640] + random.normal(0, 2, (240, 640)) for x in (0, 45))
    return parts(*(np.clip(view, 0, 255).astype(np.uint8) for view in views))


@pytest.mark.parametrize("kind", ["tiles", "checks", "stripes", "fine stripes"])
def test_a_repeating_wall_is_accepted_and_never_confidently_wrong(daemon, kind):
    result = infer(daemon, seen_at_45(repeating(kind)))
    wrong = np.abs(disparity_of(result) - 45) > 2
    assert (wrong & (map_of(result["confidence"]) > 64)).mean() < 0.01
    assert len(result["warnings"]) == 1 and "repeats" in result["warnings"][0]


def test_faint_marks_or_a_short_range_settle_a_repeating_wall(daemon):
    tiles = repeating("tiles")
    marked = tiles + np.random.default_rng(2).normal(0, 8, tiles.shape)
    for result in (
        infer(daemon, seen_at_45(marked)),
        infer(daemon, seen_at_45(tiles), min_disparity=30, max_disparity=58),
    ):
        assert share_right(disparity_of(result), 45) > 0.9 and result["warnings"] == []
        assert np.median(map_of(result["confidence"])) > 64


def test_a_black_border_is_not_matched(daemon):
    left, right, truth = level_pair()
    y, x = np.indices(left.shape)
    inside = [np.abs((x - cx) / 195) ** 4 + np.abs((y - 150) / 146) ** 4 < 1 for cx in (205, 185)]
    files = parts(left * inside[0], right * inside[1])
    assert infer(daemon, files)["warnings"] == []
    found = disparity_of(infer(daemon, files, stereo="sgm"))
    assert np.isfinite(found[~inside[0]]).mean() < 0.02
    assert share_right(found[np.isfinite(found)], truth[np.isfinite(found)]) > 0.95


def tilted_board(seed):
    """A raw rig whose rows are one diagonal step of the board apart, so false ties line up."""
    random = np.random.default_rng(seed)
    tilt, width_m = random.uniform(0.2, 0.55) * (-1) ** seed, 1.3
    step = 300 * width_m / 12 / 1.5 * np.sqrt(2) * np.sin(np.pi / 4 - abs(tilt))
    rig = Rig(turn=rotation(x=step / 300 * (-1) ** (seed // 2)), distortion=(-0.05, 0, 0, 0, 0))
    dim = Panel(ROOM[0].picture // 16 + 40, (0, 0, 4), 20)
    return rig, [dim, chessboard((0.1, 0, 1.5), width_m, rotation(z=tilt))]


@pytest.mark.parametrize("seed", range(4))
def test_a_tilted_chessboard_does_not_pass_for_rectified(daemon, seed):
    rig, scene = tilted_board(seed)
    left, right, distance = rig.photograph(scene)
    result = infer(daemon, parts(left, right, rig.calib()))
    camera, board = result["camera"], np.nanmedian(disparity_of(result)[distance < 2])
    assert result["was_raw"]
    assert camera["fx"] * camera["baseline_m"] / board == pytest.approx(1.5, rel=0.03)


@pytest.mark.parametrize("fisheye", [False, True])
@pytest.mark.parametrize("distortion", [(-0.12, 0.01, 0.001, -0.001), (-0.05, 0.01, 0.02, -0.004)])
def test_the_pair_decides_what_four_coefficients_mean(daemon, fisheye, distortion):
    rig = Rig((-0.3, 0, 0), rotation(0.01, 0.02, 0.01), distortion, fisheye, focal=230)
    left, right, distance = rig.photograph(ROOM)
    result = infer(daemon, parts(left, right, rig.calib()))
    assert result.get("taken_as_fisheye", False) == fisheye and result["warnings"] == []
    assert share_at_true_distance(result, rig, distance) > 0.85
    named = rig.calib() + b"distortion_model: " + (b"equidistant" if fisheye else b"plumb_bob")
    for artifact in ("disparity.pfm", "cloud.ply"):
        files = [parts(left, right, calib) for calib in (rig.calib(), named)]
        assert fetch(daemon, artifact, files[0]) == fetch(daemon, artifact, files[1])


def test_a_pair_that_cannot_decide_says_so(daemon):
    blank, rig = np.full((300, 400), 128, np.uint8), Rig(distortion=(-0.1, 0.01, 0, 0))
    warnings = infer(daemon, parts(blank, blank, rig.calib()))["warnings"]
    assert "read as a pinhole" in warnings[0] and "distortion_model" in warnings[0]


@pytest.mark.parametrize("stereo", ["fast", "pcbp"])
@pytest.mark.parametrize(("layout", "down"), [("below", 0.2), ("above", -0.2)])
def test_stacked_cameras(daemon, layout, down, stereo):
    rig = Rig((0.004, -down, 0.003), rotation(0.01, -0.03, 0.02), (-0.1, 0.02, 0, 0, 0))
    left, right, distance = rig.photograph(ROOM)
    assert daemon.put("/v1/cameras/stacked", files={"calib": rig.calib()}).ok
    outputs = "disparity,labels,planes,rectified"
    result = infer(daemon, parts(left, right), outputs, camera="stacked", stereo=stereo)
    assert result["layout"] == layout and result["was_raw"] and result["warnings"] == []
    assert share_at_true_distance(result, rig, distance) > 0.85
    assert map_of(result["labels"]).shape == left.shape
    floor = [plane["b"] for plane in result["planes"] if 235 < plane["y0"] < 265]
    assert np.median(floor) == pytest.approx(0.2, abs=0.03)

    views = [map_of(result[f"rectified_{side}"]) for side in ("left", "right")]
    assert not infer(daemon, parts(*views), camera="stacked")["was_raw"]
    assert "layout=" in refusal(daemon, parts(*views))["detail"]
    assert np.nanmin(disparity_of(infer(daemon, parts(*views), layout=layout))[:100, 50:-50]) > 0
    tall_pixels = {"fx": 200, "fy": 300, "cx": 100, "cy": 100, "baseline_m": 0.2}
    camera = infer(daemon, parts(*views), layout=layout, **tall_pixels)["camera"]
    assert camera["fx"] * camera["baseline_m"] == pytest.approx(300 * 0.2)
    other = "above" if layout == "below" else "below"
    conflict = refusal(daemon, parts(*views), camera="stacked", layout=other)
    assert conflict["code"] == "calibration_conflict"


@pytest.mark.parametrize("down", [0.2, -0.2])
def test_stacked_cameras_with_opencvs_own_view(daemon, down):
    rig = Rig((0.004, -down, 0), rotation(0.05, 0.01, 0), (-0.1, 0.02, 0, 0, 0))
    left, right, distance = rig.photograph(ROOM)
    lens = (rig.matrix, np.array(rig.distortion))
    view = cv2.stereoRectify(*lens, *lens, rig.size, rig.turn, np.array(rig.translation), flags=0)
    calib = rig.calib(**dict(zip(("R1", "R2", "P1", "P2"), view)))
    result = infer(daemon, parts(left, right, calib))
    assert abs(result["camera"]["doffs"]) > 5
    assert share_at_true_distance(result, rig, distance) > 0.85


def test_alpha_keeps_the_pixels_that_the_crop_loses(daemon):
    rig = Rig(turn=rotation(0.02, 0.02, 0.03), distortion=(-0.22, 0.05, 0, 0, 0))
    left, right, distance = rig.photograph(ROOM)
    assert (
        daemon.put("/v1/cameras/whole?alpha=1", files={"calib": rig.calib()}).json()["alpha"] == 1
    )
    results = [
        infer(daemon, parts(left, right), "disparity,labels", camera="whole", **options)
        for options in ({"alpha": 0}, {"alpha": 0.5}, {})
    ]
    lost = [(map_of(result["labels"]) == 255).mean() for result in results]
    assert lost[0] > 0.1 and lost[0] > lost[1] > lost[2] == 0
    assert share_at_true_distance(results[2], rig, distance) > 0.8 and results[2]["warnings"] == []


def test_toed_in_cameras_show_the_scene_and_name_the_cause_of_its_gaps(daemon):
    turn = rotation(y=0.56)
    rig = Rig(-turn @ (1.1, 0, 0.32), turn, focal=600)
    board = Panel(ROOM[0].picture[:300, :300], (0, 0, 2.06), 3, rotation(y=-0.28))
    left, right, distance = rig.photograph([board])
    result = infer(daemon, parts(left, right, rig.calib()))
    assert np.isfinite(disparity_of(result)).mean() > 0.95
    assert share_at_true_distance(result, rig, distance) > 0.8
    assert len(result["warnings"]) == 1 and "toed in" in result["warnings"][0]


def test_a_view_that_loses_most_of_the_image_says_so(daemon):
    rig = Rig(distortion=(-0.01, 0, 0, 0, 0))
    p = np.array([[500, 0, 200, 0], [0, 500, 150, 0], [0, 0, 1, 0.0]])
    calib = rig.calib(R1=np.eye(3), R2=np.eye(3), P1=p, P2=p - 100 * np.eye(3, 4, 3))
    files = parts(*rig.photograph(ROOM)[:2], calib)
    assert "keeps only 35%" in infer(daemon, files, rectified="no")["warnings"][0]
    assert infer(daemon, files, rectified="no", alpha=1)["warnings"] == []


def test_with_a_calibration_a_distance_has_one_colour(daemon):
    def wall_colour(scene, **options):
        files = parts(*Rig().photograph(scene)[:2])
        colours = decode(fetch(daemon, "disparity-color.png", files, **options))
        return np.median(colours[10:40, 100:300], axis=(0, 1))

    assert np.abs(wall_colour(ROOM, **NUMBERS) - wall_colour(ROOM[:1], **NUMBERS)).max() < 8
    assert np.abs(wall_colour(ROOM) - wall_colour(ROOM[:1])).max() > 50
