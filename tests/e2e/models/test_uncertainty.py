"""A frame's `uncertainty` is high wherever its labels are bad, whatever the cause."""

import cv2
import numpy as np
import pytest
from support import calibrations
from support.classes import CLASSES
from support.pairs import decode, encode
from support.results import map_of
from support.streets import render, street_files

VARIANTS = ["Nw_EP", "Nw2D_EP", "Nw3D_EP", "Nw_E3D", "Nw3D_E3D", "learned"]
BLANK_WARNING = "shows almost nothing"


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    folder = tmp_path_factory.mktemp("street")
    render(folder, 320, 240)
    return street_files(folder)


def infer(daemon, files, **options):
    reply = daemon.post("/v1/infer", files=files, params=options)
    assert reply.ok, reply.text
    return reply.json()


def warned(result):
    return any(BLANK_WARNING in warning for warning in result["warnings"])


def changed(files, change):
    random = np.random.default_rng(1)
    views = {side: change(decode(files[side]).astype(np.float32)) for side in ("left", "right")}
    noisy = {side: view + random.normal(0, 1.5, view.shape) for side, view in views.items()}
    return files | {
        side: encode(view.clip(0, 255).astype(np.uint8)) for side, view in noisy.items()
    }


NOTHING_TO_SEE = {
    "no light": lambda image: 0 * image + 3,
    "a covered lens": lambda image: cv2.GaussianBlur(image, (0, 0), 60) * 0.3,
    "thick fog": lambda image: 200 + 0.02 * image,
}


@pytest.mark.parametrize("cause", NOTHING_TO_SEE)
def test_a_frame_with_nothing_to_see_is_flagged(daemon, street, cause):
    files = changed(street, NOTHING_TO_SEE[cause])
    for variant in VARIANTS:
        result = infer(daemon, files, variant=variant)
        assert warned(result) and result["uncertainty"] > 0.5, variant


def test_a_dim_frame_is_not(daemon, street):
    for files in (street, changed(street, lambda image: 0.3 * image)):
        result = infer(daemon, files)
        assert not warned(result) and result["uncertainty"] < 0.5


def test_pixels_that_rectification_leaves_out_count_as_wrong(daemon, street):
    zoomed = "1500 0 160 {} 0 1500 120 0 0 0 1 0"
    texts = [
        calibrations.ros(zoomed.format(shift), rotation=calibrations.IDENTITY)
        for shift in (0, -375)
    ]
    files = [(side, street[side]) for side in ("left", "right")] + calibrations.calib_parts(texts)
    result = infer(daemon, files, rectified="no", check_pair="false")
    assert (map_of(result["labels"]) == 255).mean() > 0.9 and result["uncertainty"] > 0.85


@pytest.mark.plain_build
@pytest.mark.parametrize(
    "variant", [*VARIANTS, "Nw2D_EP, with no calibration", "learned, with no calibration"]
)
def test_it_is_near_the_share_of_wrong_pixels_on_real_streets(daemon, data, variant):
    source, wrong, expected = data / "kitti/train", [], []
    for left in sorted((source / "image_2").iterdir())[::8]:
        files = {"left": left.read_bytes(), "right": (source / "image_3" / left.name).read_bytes()}
        if variant in VARIANTS:
            files["calib"] = (source / "calib_cam_to_cam.txt").read_bytes()
        result = infer(daemon, files, variant=variant.split(",")[0], outputs="labels")
        ids = decode((source / "semantic" / left.name).read_bytes())
        truth = np.select([np.isin(ids, c["ids"]) for c in CLASSES], range(7), 255)
        wrong.append(np.mean((map_of(result["labels"]) != truth)[truth != 255]))
        expected.append(result["uncertainty"])
    assert 1 / 3 < np.mean(wrong) / np.mean(expected) < 2
