"""The CVAT function against the real daemon, with a mock of CVAT's SDK."""

import importlib.util
import itertools
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from PIL import Image
from support.daemon import ROOT
from support.pairs import decode
from support.streets import render, street_files, street_paths

FRAME = "image_2/000000_10.png"


def encode_mask(bitmap, /, bbox):
    left, top, right, bottom = bbox
    assert bitmap.dtype == bool and right <= bitmap.shape[1] and bottom <= bitmap.shape[0]
    flat = bitmap[top:bottom, left:right].ravel()
    runs = [len(list(run)) for _, run in itertools.groupby(flat)]
    return [0] * int(flat[0]) + runs + [left, top, right - 1, bottom - 1]


def decode_mask(points, shape):
    *runs, left, top, right, bottom = points
    mask = np.zeros(shape, bool)
    box = mask[top : bottom + 1, left : right + 1]
    box[:] = np.repeat(np.arange(len(runs)) % 2, runs).reshape(box.shape)
    return mask


@pytest.fixture
def function(monkeypatch):
    """The module, loaded as cvat-cli loads it."""
    interface = SimpleNamespace(
        DetectionFunctionSpec=SimpleNamespace,
        DetectionFunctionContext=object,
        label_spec=lambda name, id: (name, id),
        mask=lambda label_id, points: ("mask", label_id, points),
        polygon=lambda label_id, points: ("polygon", label_id, points),
    )
    modules = {
        "cvat_sdk": SimpleNamespace(auto_annotation=interface),
        "cvat_sdk.auto_annotation": interface,
        "cvat_sdk.masks": SimpleNamespace(encode_mask=encode_mask),
        "cvat_sdk.models": SimpleNamespace(LabeledShapeRequest=object),
    }
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.syspath_prepend(ROOT / "clients/python")
    monkeypatch.delenv("STEREOMRF_TOKEN", raising=False)
    path = ROOT / "clients/cvat/stereomrf_function.py"
    spec = importlib.util.spec_from_file_location("__cvat_function__", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(scope="module")
def drive(tmp_path_factory, daemon):
    folder = tmp_path_factory.mktemp("drive")
    render(folder, 192, 64)
    assert daemon.put("/v1/cameras/car", data=street_files(folder)["calib"]).ok
    return folder


@pytest.fixture(scope="module")
def labels(daemon, drive):
    return decode(daemon.post("/v1/infer/labels.png", files=street_files(drive)).content)


def detect(detector, drive, name=FRAME, threshold=None, polygons=False):
    context = SimpleNamespace(frame_name=name, conf_threshold=threshold, conv_mask_to_poly=polygons)
    with Image.open(drive / FRAME) as image:
        return detector.detect(context, image)


def test_masks_are_the_daemons_labels(function, daemon, drive, labels):
    detector = function.create(root=str(drive), url=daemon.url, camera="car")
    assert detector.spec.labels[:2] == [("vehicle", 0), ("ground", 1)]
    shapes = detect(detector, drive)
    assert [label for _, label, _ in shapes] == list(np.unique(labels))
    for kind, label, points in shapes:
        assert kind == "mask" and np.array_equal(decode_mask(points, labels.shape), labels == label)
    assert len(detect(detector, drive, threshold=0.99)) < len(shapes)


def test_polygons_on_request(function, daemon, drive, labels):
    calib = str(street_paths(drive)["calib"])
    detector = function.create(root=str(drive), url=daemon.url, calib=calib)
    filled = np.full(np.multiply(labels.shape, 4), 255, np.uint8)
    for kind, label, points in detect(detector, drive, polygons=True):
        assert kind == "polygon"
        cv2.fillPoly(filled, [(np.reshape(points, (-1, 2)) * 4).astype(np.int32)], label)
    assert (filled[2::4, 2::4] == labels).mean() > 0.95


@pytest.mark.parametrize(
    "left, right",
    [
        ("/left/a/image_02/data/1.png", "/left/a/image_03/data/1.png"),
        ("/c/leftImg8bit/x/x_0_leftImg8bit.png", "/c/rightImg8bit/x/x_0_rightImg8bit.png"),
        ("/cleft/left01.jpg", "/cleft/right01.jpg"),
        ("/image_0/image_20.png", "/image_1/image_20.png"),
        ("/Piano/im0.png", "/Piano/im1.png"),
    ],
)
def test_the_right_view_follows_from_the_name(function, left, right):
    assert Path(right) in function.right_paths(Path(left), function.RIGHT_WORDS)


def test_own_words_bad_pairs_and_missing_views(function, daemon, drive, tmp_path, caplog):
    (tmp_path / "starboard").mkdir()
    shutil.copy(street_paths(drive)["right"], tmp_path / "starboard/good.png")
    shutil.copy(street_paths(drive)["left"], tmp_path / "starboard/same.png")
    detector = function.create(
        root=str(tmp_path / "port"), url=daemon.url, camera="car", left="port", right="starboard"
    )
    assert detect(detector, drive, "good.png")
    assert detect(detector, drive, "same.png") == [] and "same image" in caplog.text
    with pytest.raises(FileNotFoundError, match=r"starboard/absent\.png"):
        detect(detector, drive, "absent.png")
    with pytest.raises(ValueError, match="outside"):
        detect(detector, drive, "../port/good.png")
