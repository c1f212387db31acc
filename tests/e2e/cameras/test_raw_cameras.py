"""Rectification against OpenCV's, and the pair checks on real frames."""

import base64

import cv2
import numpy as np
import pytest
from support import calibrations as rig
from support.daemon import problem
from support.pairs import decode, encode, pair_pixels

SIZE = (320, 240)
K = [np.array([[310.0, 0, cx], [0, 305, cy], [0, 0, 1]]) for cx, cy in ((158, 116), (163, 125))]
FULL_MODEL = [-0.2, 0.05, 0.002, -0.001, 0.01, 0.02, 0.01, 0.003, 0.002, 0, -0.001, 0, 0.01, -0.02]
R = cv2.Rodrigues(np.array([0.01, 0.02, -0.015]))[0]
T = np.array([-0.25, 0.004, 0.01])


def text(matrix):
    return " ".join(f"{value:.12g}" for value in np.ravel(matrix))


def send(daemon, images, texts=(), path="/v1/infer", **query):
    parts = [
        (side, encode(image, ".pgm" if image.ndim == 2 else ".ppm"))
        for side, image in zip(("left", "right"), images)
    ]
    return daemon.post(path, files=parts + rig.calib_parts(texts), params=query)


def result_of(reply):
    assert reply.status_code == 200, reply.text
    return reply.json()


def picture(result, name):
    return decode(base64.b64decode(result[name]["data"]))


def rectified_by_daemon(daemon, images, texts, **query):
    paths = (f"/v1/infer/rectified-{side}.png" for side in ("left", "right"))
    return [decode(send(daemon, images, texts, path, **query).content) for path in paths]


def assert_same_picture(ours, image, maps):
    """OpenCV blends with black over the outermost pixel, and rounds places to 1/32."""
    theirs = cv2.remap(image, *maps, cv2.INTER_LINEAR)
    inside = cv2.remap(np.full(image.shape[:2], 255, np.uint8), *maps, cv2.INTER_LINEAR)
    difference = np.abs(ours.astype(int) - theirs)
    assert (inside == 255).mean() > 0.5
    assert difference[inside == 255].mean() < 0.5 and difference[inside == 255].max() <= 8
    assert not ours[inside == 0].any()


def opencv_rig(distortion, alpha):
    d = np.array(distortion)
    r1, r2, p1, p2 = cv2.stereoRectify(K[0], d, K[1], d, SIZE, R, T, alpha=alpha)[:4]
    lenses = {"M1": K[0], "D1": d, "M2": K[1], "D2": d, "R": R, "T": T}
    view = {"R1": r1, "R2": r2, "P1": p1, "P2": p2}
    return d, lenses, view


def written(matrices):
    return [rig.opencv(**{name: text(value) for name, value in matrices.items()})]


@pytest.mark.parametrize("grey", [False, True])
def test_given_rectification_matches_opencv(daemon, grey):
    d, lenses, view = opencv_rig(FULL_MODEL, alpha=1)
    images = [image[..., 0] if grey else image for image in pair_pixels(*SIZE)]
    ours = rectified_by_daemon(daemon, images, written(lenses | view), rectified="no", check_pair=0)
    for side in (0, 1):
        r, p = view[f"R{side + 1}"], view[f"P{side + 1}"]
        maps = cv2.initUndistortRectifyMap(K[side], d, r, p, SIZE, cv2.CV_32FC1)
        assert_same_picture(ours[side], images[side], maps)


def test_a_view_found_from_the_pose_matches_opencv(daemon):
    d, lenses, view = opencv_rig(FULL_MODEL[:5], alpha=0)
    images, query = pair_pixels(*SIZE), {"rectified": "no", "check_pair": 0}
    camera = result_of(send(daemon, images, written(lenses), outputs="disparity", **query))[
        "camera"
    ]
    p = np.array([[camera["fx"], 0, camera["cx"]], [0, camera["fy"], camera["cy"]], [0, 0, 1]])
    assert p == pytest.approx(view["P1"][:, :3], rel=0.01)
    for side, ours in enumerate(rectified_by_daemon(daemon, images, written(lenses), **query)):
        maps = cv2.initUndistortRectifyMap(K[side], d, view[f"R{side + 1}"], p, SIZE, cv2.CV_32FC1)
        assert_same_picture(ours, images[side], maps)
        assert ours.max(axis=2).all()


def test_a_fisheye_matches_opencv(daemon):
    d = np.array([0.1, -0.01, 0.002, 0])
    texts = [rig.ros(p, "equidistant", text(d), text(K[0]), text(R)) for p in (rig.LEFT, rig.RIGHT)]
    images, p = pair_pixels(*SIZE), np.array(rig.LEFT.split(), float).reshape(3, 4)
    ours = rectified_by_daemon(daemon, images, texts, rectified="no", check_pair=0)[0]
    maps = cv2.fisheye.initUndistortRectifyMap(K[0], d, R, p, SIZE, cv2.CV_32FC1)
    assert_same_picture(ours, images[0], maps)


def test_maps_come_back_in_the_raw_pixels(daemon):
    d, lenses, view = opencv_rig(FULL_MODEL[:5], alpha=0)
    texts, straight = written(lenses | view), pair_pixels(*SIZE)
    grid = np.mgrid[: SIZE[1], : SIZE[0]][::-1].transpose(1, 2, 0).astype(np.float32)
    places = [
        cv2.undistortPoints(
            grid.reshape(-1, 1, 2), K[i], d, R=view[f"R{i + 1}"], P=view[f"P{i + 1}"]
        ).reshape(grid.shape)
        for i in (0, 1)
    ]
    raw = [cv2.remap(*job, None, cv2.INTER_CUBIC) for job in zip(straight, places)]
    result = result_of(send(daemon, raw, texts))
    assert result["was_raw"] and abs(result["row_offset_px"]) < 0.1
    assert result["camera"]["fx"] == pytest.approx(view["P1"][0, 0])

    truth = np.full(SIZE[::-1], 4, np.uint8)
    truth[80:160, 106:212] = 9
    truth = cv2.remap(truth, places[0], None, cv2.INTER_NEAREST)
    seen, disparity = truth > 0, picture(result, "disparity") / result["disparity"]["scale"]
    assert 0.02 < (~seen).mean() < 0.3
    assert (np.abs(disparity - truth)[seen] < 1).mean() > 0.97
    unlabelled = picture(result, "labels") == 255
    assert (unlabelled != ~seen).mean() < 0.002
    assert np.array_equal(unlabelled, picture(result, "segments") == 65535)
    assert not disparity[unlabelled].any()

    taken = result_of(send(daemon, straight, texts, outputs="disparity"))
    assert not taken["was_raw"] and "taken as rectified" in taken["warnings"][0]
    assert problem(send(daemon, straight, texts, rectified="no"), 422)["code"] == "pair_misaligned"
    assert problem(send(daemon, raw, texts, rectified="yes"), 422)["code"] == "pair_misaligned"


def test_a_real_raw_pair(daemon, data):
    folder = data / "calibration/unrectified"
    texts = [path.read_bytes() for path in folder.glob("*.yml")]
    raw = [cv2.imread(str(folder / f"{side}01.jpg"), 0) for side in ("left", "right")]
    query = {"baseline_unit": "mm", "outputs": "disparity"}
    assert result_of(send(daemon, raw, texts, **query))["was_raw"]
    assert problem(send(daemon, raw, **query), 422)["code"] == "pair_misaligned"

    ours = rectified_by_daemon(daemon, raw, texts, **query)
    left, right = (cv2.findChessboardCorners(image, (9, 6))[1] for image in ours)
    assert np.abs(left - right)[..., 1].mean() < 0.4
    assert not result_of(send(daemon, ours, texts, **query))["was_raw"]


def real_pairs(data, step):
    lefts = sorted((data / "kitti/train/image_2").iterdir())[::step]
    names = [(str(path), str(path).replace("image_2", "image_3")) for path in lefts]
    names += [(f"{scene}/im0.png", f"{scene}/im1.png") for scene in (data / "middlebury").iterdir()]
    names += [(f"{data}/aloe/aloeL.jpg", f"{data}/aloe/aloeR.jpg")]
    return [[cv2.imread(name, 0) for name in pair] for pair in names]


def verdict(daemon, images):
    """The checks run for every output; this one needs nothing else."""
    reply = send(daemon, images, path="/v1/infer/rectified-left.png")
    return "ok" if reply.status_code == 200 else problem(reply, 422)["code"]


def lit(image, gain, bias=0, noise=0):
    grain = np.zeros(image.shape, np.float32)
    cv2.randn(grain, 0, noise)
    return (image * np.float32(gain) + bias + grain).clip(0, 255).astype(np.uint8)


def glare(image):
    x = np.linspace(-2, 2, image.shape[1], dtype=np.float32)
    return lit(image, 1, 500 * np.exp(-(x**2)))


def jpeg(image, quality):
    return decode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes())


def fence(image, shift):
    return lit(np.tile(image[:200, 300:331], (1, 22))[:, shift : shift + 600], 1, noise=2)


def snow(image):
    """Flakes so near that each camera sees its own."""
    flakes = np.float32(cv2.randu(np.zeros(image.shape, np.float32), 0, 1) < 0.002)
    return lit(image, 1, cv2.GaussianBlur(12000 * flakes, (0, 0), 3))


HARD = {
    "snow": lambda *pair: [snow(image) for image in pair],
    "night": lambda *pair: [lit(image, 0.08, noise=3) for image in pair],
    "night, brightened": lambda *pair: [jpeg(lit(lit(i, 0.04, 9, 4), 5), 40) for i in pair],
    "glare": lambda *pair: [glare(image) for image in pair],
    "exposure": lambda left, right: [lit(left, 0.5), lit(right, 1.6)],
    "no texture": lambda *pair: [lit(image, 0, 120) for image in pair],
    "covered lens": lambda left, right: [left, lit(right, 0, 5, 2)],
    "distant": lambda left, _: [lit(left, 1, noise=1.5), lit(left, 1, noise=1.5)],
    "fence": lambda left, _: [fence(left, 0), fence(left, 20)],
    "tiny": lambda *pair: [image[100:116, 100:116] for image in pair],
}


@pytest.mark.plain_build
def test_no_real_pair_is_refused(daemon, data):
    assert {verdict(daemon, pair) for pair in real_pairs(data, 3)} == {"ok"}


@pytest.mark.plain_build
def test_hard_frames_pass_and_bad_pairs_do_not(daemon, data):
    cv2.setRNGSeed(1)
    pairs = real_pairs(data, 16)[:5]
    for number, (left, right) in enumerate(pairs):
        for name, make in HARD.items():
            assert verdict(daemon, make(left, right)) == "ok", (name, number)
        stranger = cv2.resize(pairs[number - 1][1], left.shape[::-1])
        assert verdict(daemon, [right, left]) == "pair_swapped"
        assert verdict(daemon, [left, left]) == "pair_identical"
        assert verdict(daemon, [left[8:], right[:-8]]) == "pair_misaligned"
        assert verdict(daemon, [left, stranger]) == "pair_unrelated"


def test_a_refusal_names_the_cure_and_can_be_overridden(daemon):
    swapped = pair_pixels(*SIZE)[::-1]
    assert "check_pair=false" in problem(send(daemon, swapped, outputs="disparity"), 422)["detail"]
    result_of(send(daemon, swapped, outputs="disparity", check_pair="false"))


def test_a_knocked_rig_is_reported(daemon):
    left, right = pair_pixels(*SIZE)
    result = result_of(send(daemon, [left[2:], right[:-2]], outputs="disparity"))
    assert result["row_offset_px"] == pytest.approx(2, abs=0.05)
    assert "made up for" in result["warnings"][0]
    assert np.mean(np.abs(picture(result, "disparity")[:60] / 256 - 4) < 0.5) > 0.95
