"""Objects and free space, against rendered truth, and the object net's training."""

import json
import math
import shutil
import sys

import cv2
import numpy as np
import pytest
from support.classes import STREET
from support.daemon import ROOT, problem, run_program
from support.models import renamed_model
from support.pairs import decode, encode
from support.results import fetch, map_of
from support.streets import render, street_files

sys.path.insert(0, str(ROOT / "clients/python"))

import stereomrf

WIDTH, HEIGHT = 640, 192
CAMERA_HEIGHT_M = 1.65


@pytest.fixture(scope="module")
def streets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streets")
    render(folder, WIDTH, HEIGHT, count=2)
    return folder


@pytest.fixture(scope="module")
def street(streets):
    return street_files(streets)


def infer(daemon, files, outputs="objects", **options):
    return json.loads(fetch(daemon, "result.json", files, outputs=outputs, **options))


def matches(result, streets):
    """For each large true object of the first street, its mask and the object found for it."""
    truth = decode((streets / "instance/000000_10.png").read_bytes())
    instances, found = map_of(result["instances"]), {o["id"]: o for o in result["objects"]}
    for value in np.unique(truth[truth % 256 > 0]):
        mask = truth == value
        if mask.sum() > 400:
            best = np.bincount(instances[mask]).argmax()
            overlap = (mask & (instances == best)).sum() / (mask | (instances == best)).sum()
            yield mask, found[best] if best and overlap > 0.5 else None


def test_objects_are_the_rendered_ones_at_their_distances(daemon, street, streets):
    result = infer(daemon, street, "objects,disparity")
    scale = result["camera"]["fx"] * result["camera"]["baseline_m"]
    truth = decode((streets / "disp_occ_0/000000_10.png").read_bytes()) / 256
    pairs = list(matches(result, streets))
    assert len(pairs) >= 3 and all(found for _, found in pairs)
    for mask, found in pairs:
        assert found["distance_m"] == pytest.approx(scale / np.median(truth[mask]), rel=0.06)

    instances, disparity = map_of(result["instances"]), map_of(result["disparity"]) / 256
    assert {o["id"] for o in result["objects"]} == set(np.unique(instances)) - {0}
    for found in result["objects"]:
        rows, columns = np.nonzero(instances == found["id"])
        assert found["box"] == [columns.min(), rows.min(), columns.max(), rows.max()]
        assert found["pixels"] == len(rows) and 0 < found["belief"] <= 1
        own = scale / np.median(disparity[rows, columns])
        assert found["distance_m"] == pytest.approx(own, rel=0.03)

    assert json.loads(fetch(daemon, "objects.json", street))["objects"] == result["objects"]
    assert (decode(fetch(daemon, "instances.png", street)) == instances).all()
    drawn = decode(fetch(daemon, "objects.png", street)) != decode(street["left"])
    assert (drawn.any(axis=2) == (instances > 0)).all()


def test_asking_for_objects_changes_nothing_else(daemon, street):
    plain = infer(daemon, street, "labels,disparity,beliefs")
    more = infer(daemon, street, "labels,disparity,beliefs,objects,free_space")
    assert all(plain[name] == more[name] for name in ("labels", "disparity", "beliefs"))
    assert not {"objects", "instances", "free_space"} & set(plain)


def test_kittis_boxes_project_onto_their_objects(daemon, street):
    result = infer(daemon, street)
    camera, lines = result["camera"], fetch(daemon, "kitti.txt", street).decode().splitlines()
    checked = 0
    for line, found in zip(lines, result["objects"], strict=True):
        kind, *numbers = line.split(" ")
        _, _, alpha, *box, h, w, length, x, y, z, turn, score = map(float, numbers)
        assert box == found["box"] and score == found["belief"]
        assert kind in {"vehicle": ("Car", "Truck"), "people": ("Pedestrian",)}[found["class"]]
        assert math.cos(turn - math.atan2(x, z) - alpha) > 0.999
        if kind != "Car" or found["pixels"] < 800 or box[0] == 0 or box[2] == WIDTH - 1:
            continue
        # The development kit's computeBox3D.
        rotation = cv2.Rodrigues(np.array([0, turn, 0]))[0]
        corners = [
            (a * length, b * h, c * w) for a in (-0.5, 0.5) for b in (-1, 0) for c in (-0.5, 0.5)
        ]
        points = np.array(corners) @ rotation.T + (x, y, z)
        pixels = points[:, :2] / points[:, 2:] * camera["fx"] + (camera["cx"], camera["cy"])
        size, seen = np.ptp(pixels, axis=0), np.reshape(box, (2, 2))
        # The 3D box holds what is seen, and may go on behind another car.
        assert (seen[0] > pixels.min(0) - 0.2 * size).all()
        assert (seen[1] < pixels.max(0) + 0.2 * size).all()
        assert (seen[1] - seen[0] > 0.5 * size).all()
        assert abs(math.sin(turn)) > 0.95, "rendered cars stand along the street"
        checked += 1
    assert checked


def test_free_space_ends_at_the_objects(daemon, street):
    with stereomrf.Client(daemon.url) as client:
        result = client.infer(*street.values(), outputs=["objects", "free_space"])
    space = result.free_space
    assert space.ground["measured"] and space.ground["normal"][1] < -0.999
    assert space.ground["height_m"] == pytest.approx(CAMERA_HEIGHT_M, abs=0.06)
    assert (np.diff(space.bearings_deg) == 1).all() and space.bearings_deg[0] < -38
    nearest = max(result.objects, key=lambda found: (result.instances == found.id).sum())
    x, _, z = nearest.position_m
    at = np.abs(space.bearings_deg - math.degrees(math.atan2(x, z))).argmin()
    assert 0 < math.hypot(x, z) - space.obstacles_m[at] < nearest.size_m[0]
    assert (decode(fetch(daemon, "occupancy.png", street)) == space.grid).all()
    assert set(np.unique(space.grid)) == {0, 205, 254}
    assert (
        json.loads(fetch(daemon, "free-space.json", street))["free_space"]
        == result.json["free_space"]
    )

    picture = decode(fetch(daemon, "birds-eye.png", street)).astype(int)
    per_metre = len(picture) / len(space.grid) / space.cell_m
    pixel = picture[int(len(picture) - z * per_metre), int(len(picture) / 2 + x * per_metre)]
    assert np.ptp(pixel) > 50, "an object is the only thing in a strong colour"


def test_the_citys_lane_is_empty(daemon, data):
    drive = data / "drives/city"
    calib = next(drive.glob("calib*")).read_bytes()
    for left in sorted((drive / "left").iterdir())[::5]:
        files = {"left": left.read_bytes(), "right": (drive / "right" / left.name).read_bytes()}
        space = infer(daemon, files | {"calib": calib}, "free_space")["free_space"]
        grid, cell = map_of(space["grid"]), space["cell_m"]
        middle, half = len(grid) // 2, round(1 / cell)
        assert (grid[: -round(7 / cell), middle - half : middle + half] == 254).all()
        assert (grid == 0).sum() > 100


def test_a_masked_car_is_neither_object_nor_obstacle(daemon, street):
    before = infer(daemon, street, "objects,free_space")
    x0, y0, x1, y1 = max(before["objects"], key=lambda found: found["pixels"])["box"]
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    mask[y0 : y1 + 1, x0 : x1 + 1] = 255
    after = infer(daemon, street | {"mask": encode(mask)}, "objects,free_space")
    assert after["objects"] and not map_of(after["instances"])[mask > 0].any()
    bearing = math.atan2((x0 + x1) / 2 - after["camera"]["cx"], after["camera"]["fx"])
    near, far = (
        next(
            d
            for d in result["free_space"]["directions"]
            if d["bearing_deg"] > math.degrees(bearing)
        )
        for result in (before, after)
    )
    assert (far["obstacle_m"] or math.inf) > near["obstacle_m"] + 1


def test_with_no_calibration_objects_have_no_metres(daemon, street):
    pair = {side: street[side] for side in ("left", "right")}
    found = infer(daemon, pair)["objects"]
    assert found and all(o["distance_m"] is None and o["position_m"] is None for o in found)
    for path in (
        "/v1/infer?outputs=free_space",
        "/v1/jobs?outputs=free_space",
        "/v1/infer/kitti.txt",
    ):
        assert problem(daemon.post(path, files=pair), 422)["code"] == "calibration_required"


@pytest.mark.parametrize(
    "options, names",
    [
        ({"classes": "cityscapes"}, {"car", "truck", "bus", "person", "rider"}),
        ({"stereo": "sgm"}, {"vehicle", "people"}),
        ({"min_disparity": -8}, {"vehicle", "people"}),
    ],
)
def test_other_classes_and_methods_find_the_same_objects(daemon, street, streets, options, names):
    usual, other = (list(matches(infer(daemon, street, **o), streets)) for o in ({}, options))
    (_, first), (_, second) = (max(pairs, key=lambda p: p[0].sum()) for pairs in (usual, other))
    assert second["class"] in names
    assert second["distance_m"] == pytest.approx(first["distance_m"], rel=0.05)


def train(*arguments):
    done = run_program("stereomrf", "train", *arguments)
    assert done.returncode == 0, done.stderr


def test_a_class_map_says_what_is_counted(daemon, street, streets, tmp_path):
    assert daemon.put("/v1/models/odd", data=renamed_model("thing")).ok
    assert "thing" not in {o["class"] for o in infer(daemon, street, model="odd")["objects"]}

    class_map = json.loads(STREET.read_text())
    for entry in class_map["classes"]:
        entry["countable"] = entry["name"] == "tree"
    (tmp_path / "classes.json").write_text(json.dumps(class_map))
    flags = ("--learn", "gmms,objects", "--object-steps", 0, "--from", "street")
    train(streets, *flags, "--classes", tmp_path / "classes.json", "-o", tmp_path / "trees.smrf")
    assert daemon.put("/v1/models/trees", data=(tmp_path / "trees.smrf").read_bytes()).ok
    for classes, name in (("default", "tree"), ("cityscapes", "vegetation")):
        found = infer(daemon, street, model="trees", classes=classes)["objects"]
        assert {o["class"] for o in found} == {name}


def test_training_repeats_itself_and_goes_into_the_model(daemon, street, tmp_path):
    render(tmp_path / "small", 320, 96)
    flags = (tmp_path / "small", "--learn", "objects", "--from", "street", "--object-steps", 2)
    for threads in (1, 3):
        train(*flags, "--threads", threads, "-o", tmp_path / f"{threads}.smrf")
    assert (tmp_path / "1.smrf").read_bytes() == (tmp_path / "3.smrf").read_bytes()
    assert daemon.put("/v1/models/tuned", data=(tmp_path / "1.smrf").read_bytes()).ok
    usual, tuned = (
        map_of(infer(daemon, street, model=m)["instances"]) > 0 for m in ("street", "tuned")
    )
    assert (usual != tuned).any() and (usual & tuned).sum() > 0.7 * (usual | tuned).sum()

    shutil.rmtree(tmp_path / "small/instance")
    done = run_program("stereomrf", "train", *flags, "-o", tmp_path / "none.smrf")
    assert done.returncode and "instances" in done.stderr
