"""Data set folders, as `stereomrf eval` and `train` read them, and eval's figures."""

import json
import shutil
import sys

import cv2
import numpy as np
import pytest
from PIL import Image
from support.classes import CLASSES, STREET
from support.daemon import ROOT, run_program
from support.pairs import CALIB, decode, encode, pair_files
from support.results import map_of
from support.streets import render, street_files
from support.tools import run

IDS = np.array([entry["ids"][0] for entry in CLASSES] + [0] * 249, np.uint8)
COLOURS = np.zeros((256, 3), np.uint8)
COLOURS[:7] = [list(bytes.fromhex(entry["color"][1:])) for entry in CLASSES]

# Class c has c + 1 columns, and the rest is unlabelled.
TRUTH = np.full((64, 96), 255, np.uint8)
TRUTH[:, :28] = np.repeat(np.arange(7), np.arange(1, 8))
PIXELS = [64 * (c + 1) for c in range(7)]
DISPARITY = np.full((64, 96), 4 * 256, np.uint16)


def write(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Image.Image):
            content.save(path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else encode(content))
    return folder


def plain(folder, changes=None):
    pair = pair_files()
    files = {"left/a.png": pair["left"], "right/a.png": pair["right"], "labels/a.png": TRUTH}
    files |= {"calib.txt": CALIB} | (changes or {})
    return write(folder, {name: file for name, file in files.items() if file is not None})


def evaluate(*arguments):
    done = run_program("stereomrf", "eval", "--json", *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def pixels_of(report):
    return [entry["pixels"] for entry in report["classes"]]


def palette(indices, colours):
    image = Image.fromarray(indices, "P")
    image.putpalette(np.asarray(colours, np.uint8).tobytes())
    return image


def test_every_layout_gives_the_same_figures(tmp_path):
    left, right = pair_files()["left"], pair_files()["right"]
    camera = {
        "extrinsic": {"baseline": 0.5},
        "intrinsic": {"fx": 120, "fy": 120, "u0": 48, "v0": 32},
    }
    kitti = {
        "training/image_2/000003_10.png": left,
        "training/image_2/000003_11.png": left,
        "training/image_2/._000003_10.png": b"a Mac's litter",
        "training/image_2/Thumbs.db": b"",
        "training/image_3/000003_10.png": right,
        "training/semantic/000003_10.png": IDS[TRUTH],
        "training/disp_noc_0/000003_10.png": DISPARITY,
        "training/calib_cam_to_cam/000003.txt": CALIB,
    }
    cityscapes = {
        "leftImg8bit/train/ulm/ulm_0_9_leftImg8bit.png": b"not for eval",
        "gtFine/train/ulm/ulm_0_9_gtFine_labelIds.png": b"not for eval",
        "leftImg8bit/val/bonn/bonn_0_1_leftImg8bit.png": left,
        "rightImg8bit/val/bonn/bonn_0_1_rightImg8bit.png": right,
        "gtFine/val/bonn/bonn_0_1_gtFine_labelIds.png": IDS[TRUTH],
        "gtFine/val/bonn/bonn_0_1_gtFine_color.png": COLOURS[TRUTH],
        "disparity/val/bonn/bonn_0_1_disparity.png": DISPARITY + 1,
        "camera/val/bonn/bonn_0_1_camera.json": json.dumps(camera).encode(),
    }
    expected = evaluate(plain(tmp_path / "plain", {"disparity/a.png": DISPARITY}))
    assert pixels_of(expected) == PIXELS and expected["d1"] > 0
    by_ids = evaluate(write(tmp_path / "kitti", kitti))
    assert by_ids["finer"] and by_ids | {"finer": None} == expected  # indices name only groups
    assert evaluate(write(tmp_path / "cityscapes", cityscapes)) == by_ids
    assert evaluate(tmp_path / "cityscapes/leftImg8bit/val/bonn") == by_ids
    together = evaluate(tmp_path / "plain", tmp_path / "kitti", tmp_path / "cityscapes")
    assert pixels_of(together) == [3 * count for count in PIXELS]
    assert together["accuracy"] == pytest.approx(expected["accuracy"])


ORDER = np.array([3, 0, 6, 2, 5, 1, 4] + [7] * 249, np.uint8)
SAVED_AS = {
    "grey": IDS[TRUTH],
    "16 bits": IDS[TRUTH].astype(np.uint16),
    "grey as RGB": np.dstack([IDS[TRUTH]] * 3),
    "colours": Image.fromarray(COLOURS[TRUTH]),
    "colours over transparent sky": Image.fromarray(
        np.dstack([COLOURS[np.where(TRUTH < 7, TRUTH, 5)], (TRUTH < 7) * np.uint8(255)])
    ),
    "ids with a palette to look at": palette(IDS[TRUTH], [(i, 200, 9) for i in range(256)]),
    "colours made a palette": palette(ORDER[TRUTH], COLOURS[np.argsort(ORDER[:8])]),
    "grey made a palette": palette(ORDER[TRUTH], np.repeat(IDS[np.argsort(ORDER[:8])], 3)),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_labels_read_alike_however_they_were_saved(tmp_path, form):
    folder = plain(tmp_path, {"labels/a.png": SAVED_AS[form]})
    assert pixels_of(evaluate(folder, "--classes", STREET, "--variant", "Nw_EP")) == PIXELS


def test_a_folders_own_class_map_is_matched_by_name(tmp_path):
    own = [
        {"name": "sky", "color": "#010101", "ids": [0, 1]},
        {"name": "tree", "color": [9, 9, 0], "ids": [6]},
    ]
    folder = plain(tmp_path, {"classes.json": json.dumps(own).encode()})
    done = run_program("stereomrf", "eval", folder, "--json", "--classes", STREET)
    assert pixels_of(json.loads(done.stdout)) == [0, 0, 0, 0, 7 * 64, 3 * 64, 0]
    assert "64% of its labels are in no class" in done.stderr


TWO_CLASSES = b'[{"name": "sky", "color": "#000001"}, {"name": "moon", "color": "#000002"}]'
FAULTS = [
    ({"right/a.png": None, "right/b.png": b""}, "left/a.png has no right image"),
    ({"labels/b.png": TRUTH}, "labels/b.png has no left image"),
    ({"left/a.jpg": b""}, "are for the same frame"),
    ({"right/a.png": pair_files()["right"][:900]}, "right/a.png"),
    ({"labels/a.png": TRUTH[:, :90]}, "labels/a.png is 90x64"),
    ({"labels/a.png": encode(TRUTH, ".jpg")}, "labels/a.png"),
    ({"labels/a.png": IDS[TRUTH]}, "labels/a.png holds 26, which is not the index"),
    ({"labels/a.png": np.full_like(TRUTH, 255)}, "no pixel of its label images is in any class"),
    ({"labels/a.png": np.zeros((64, 96, 3), np.uint8)}, "no pixel of its label images is in any"),
    ({"labels/a.png": None}, "has no frame with labels"),
    ({"labels/a.png": palette(TRUTH, [COLOURS[5], (1, 2, 3)])}, "labels/a.png: its palette"),
    ({"disparity/a.png": DISPARITY[:60]}, "disparity/a.png is 96x60"),
    ({"calib/a.txt": b"P0: 1 2 3"}, "calib/a.txt: "),
    ({"classes.json": b"[1,"}, "classes.json: "),
    ({"classes.json": TWO_CLASSES}, 'has the class "moon"'),
]


@pytest.mark.parametrize(("changes", "message"), FAULTS, ids=[fault[1] for fault in FAULTS])
def test_the_file_at_fault_is_named(tmp_path, changes, message):
    done = run_program("stereomrf", "eval", plain(tmp_path, changes))
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr and str(tmp_path) in done.stderr


def test_left_only_frames_are_trained_on_and_scored(tmp_path):
    jpeg = encode(decode(pair_files()["left"]), ".jpg")
    lone = write(tmp_path / "lone", {"image_2/a.JPG": jpeg, "semantic/a.png": IDS[TRUTH]})
    assert pixels_of(evaluate(lone, "--variant", "Nw_EP")) == PIXELS
    flags = ("--learn", "gmms", "-o", tmp_path / "model.smrf")
    done = run_program("stereomrf", "train", plain(tmp_path / "pairs"), lone, *flags)
    assert done.returncode == 0 and "2/2" in done.stderr, done.stderr


def filled(disparity):
    """Each hole takes the smaller of the nearest known values in its row."""
    out = disparity.copy()
    for y, x in zip(*np.nonzero(disparity == 0), strict=True):
        sides = (disparity[y, :x][::-1], disparity[y, x:])
        out[y, x] = min((side[side > 0][0] for side in sides if side.any()), default=0)
    return out


def test_the_figures_are_those_of_the_daemons_maps(tmp_path, daemon):
    folder = tmp_path / "street"
    assert run_program("stereomrf", "render", folder, "--width=320", "--height=96").returncode == 0
    bonnet = np.zeros((96, 320), np.uint8)
    bonnet[90:] = 255
    write(folder, {"mask.png": bonnet})
    names = {"left": "image_2", "right": "image_3", "calib": "calib_cam_to_cam"}
    files = {part: next((folder / name).iterdir()).read_bytes() for part, name in names.items()}
    reply = daemon.post("/v1/infer?stereo=sgm", files=files | {"mask": encode(bonnet)}).json()
    maps = {k: map_of(reply[k]) for k in ("labels", "disparity", "segments")}
    report = evaluate(folder, "--stereo", "sgm", "--errors", tmp_path / "errors")

    ids = decode((folder / "semantic/000000_10.png").read_bytes())
    truth = np.select([np.isin(ids, c["ids"]) for c in CLASSES], range(7), 255)
    for label, entry in enumerate(report["classes"]):
        actual, given = truth == label, (maps["labels"] == label) & (truth != 255)
        assert entry["confusion"] == [np.sum(actual & (maps["labels"] == c)) for c in range(7)]
        assert entry["unlabelled"] == np.sum(actual[90:])
        union = np.sum(actual | given)
        assert entry["iou"] == (
            pytest.approx(100 * np.sum(actual & given) / union) if union else None
        )
    right = maps["labels"] == truth
    assert report["accuracy"] == pytest.approx(100 * right[truth != 255].mean())
    edges = cv2.morphologyEx(truth.astype(np.uint8), cv2.MORPH_GRADIENT, np.ones((7, 7))) > 0
    assert report["edge_accuracy"] == pytest.approx(100 * right[edges & (truth != 255)].mean())

    scored = (truth != 255) & (bonnet == 0)
    belief = np.max(reply["beliefs"], axis=1)[maps["segments"][scored]]
    gaps = np.bincount((belief * 15).astype(int).clip(max=14), right[scored] - belief)
    assert report["calibration_error"] == pytest.approx(np.abs(gaps).sum() / scored.sum(), abs=2e-3)

    actual = decode((folder / "disp_noc_0/000000_10.png").read_bytes()) / 256
    error = np.abs(filled(maps["disparity"] / reply["disparity"]["scale"]) - actual)
    outliers = (error > 3) & (error > 0.05 * actual) & (actual > 0)
    assert report["d1"] == pytest.approx(100 * outliers[actual > 0].mean(), abs=0.02)
    assert report["mean_error_px"] == pytest.approx(error[actual > 0].mean(), abs=2e-3)

    picture = decode((tmp_path / "errors/000000_10-labels.png").read_bytes())
    assert np.ptp(picture[right], axis=1).max() == 0 < np.ptp(picture[~right], axis=1).max()
    picture = decode((tmp_path / "errors/000000_10-disparity.png").read_bytes())
    assert abs(np.sum(picture[..., 2] == 255) - outliers.sum()) <= 5

    table = run_program("stereomrf", "eval", folder, "--stereo", "sgm").stdout
    assert f"accuracy {report['accuracy']:.2f}%" in table and f"D1 {report['d1']:.2f}%" in table
    shutil.rmtree(folder / "calib_cam_to_cam")
    assert evaluate(folder, "--stereo=sgm", "--outputs=disparity")["accuracy"] is None


def test_the_uncertainty_rank_is_spearmans(tmp_path, daemon):
    render(tmp_path, 128, 48, count=6)
    wrong, expected = [], []
    for number in range(6):
        reply = daemon.post("/v1/infer?variant=Nw_EP", files=street_files(tmp_path, number)).json()
        ids = decode((tmp_path / f"semantic/{number:06}_10.png").read_bytes())
        truth = np.select([np.isin(ids, c["ids"]) for c in CLASSES], range(7), 255)
        wrong.append(np.mean((map_of(reply["labels"]) != truth)[truth != 255]))
        expected.append(reply["uncertainty"])
    rho = np.corrcoef(np.argsort(np.argsort([wrong, expected])))[0, 1]
    assert evaluate(tmp_path, "--variant=Nw_EP")["uncertainty_rank"] == pytest.approx(rho)


def test_camvid_becomes_a_folder_whose_labels_are_sets(tmp_path):
    ids = np.tile(np.repeat(np.arange(12, dtype=np.uint8), 4), (36, 1))
    frame = cv2.resize(decode(pair_files()["left"]), (48, 36))
    for name in ("a", "b"):
        write(tmp_path / "CamVid", {f"val/{name}.png": frame, f"valannot/{name}.png": ids})
    run(sys.executable, ROOT / "make/camvid.py", tmp_path / "CamVid", tmp_path / "out")
    report = evaluate(tmp_path / "out", "--variant=Nw_EP")
    # Of the twelve bands, void and the two whose sets span groups have no class among the seven.
    assert [round(pixels / (800 * 450 / 12)) for pixels in pixels_of(report)] == [
        1,
        2,
        1,
        1,
        0,
        1,
        3,
    ]
