"""Splitting and merging objects, exporting them, and searching jobs by them."""

import json

import numpy as np
import pytest
from support.annotation import done_job, exported, id_of, refine, save
from support.daemon import problem
from support.pairs import decode
from support.results import map_of
from support.streets import render, street_files

WALL = {"box": [0, 0, 95, 63], "class": "building", "spread": False}
CAR = {"box": [10, 20, 59, 39], "class": "vehicle", "spread": False}
OTHER = {"box": [70, 20, 89, 39], "class": "vehicle", "spread": False}
CUT = {"split": [[30, 10], [30, 50]]}


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streets")
    render(folder, 480, 144)
    return street_files(folder)


def boxes(daemon, job, *hints):
    return sorted(o["box"] for o in refine(daemon, job, *hints, outputs="objects")["objects"])


def test_objects_follow_paint_splits_and_merges(daemon, pair):
    job = done_job(daemon, pair)
    assert boxes(daemon, job, WALL) == []
    assert boxes(daemon, job, WALL, CAR, OTHER) == [CAR["box"], OTHER["box"]]
    left, right = [10, 20, 30, 39], [31, 20, 59, 39]
    assert boxes(daemon, job, WALL, CAR, OTHER, CUT) == [left, right, OTHER["box"]]
    join = {"merge": [[40, 30], [0, 0], [-5, 900], [80, 30]]}
    assert boxes(daemon, job, WALL, CAR, OTHER, CUT, join) == [left, [31, 20, 89, 39]]
    # A loop takes a part of the object that it mostly holds, and none of its neighbour.
    loop = {"split": [[45, 0], [72, 0], [72, 60], [45, 60]]}
    parts = [[10, 20, 44, 39], [45, 20, 59, 39], OTHER["box"]]
    assert boxes(daemon, job, WALL, CAR, OTHER, loop) == parts
    assert boxes(daemon, job, WALL, CAR, {"split": [[0, 0], [90, 5]]}) == [CAR["box"]]


@pytest.mark.parametrize(
    "hint", [{"split": [[1, 2]]}, {"merge": 3}, {"split": [[1, 2], [3]]}, CUT | {"class": "sky"}]
)
def test_a_bad_edit_is_named(daemon, pair, hint):
    reply = daemon.post(f"{done_job(daemon, pair)}/refine", json={"hints": [WALL, hint]})
    assert "hint 1 " in problem(reply, 400)["detail"]


def test_edits_are_saved_and_exported_as_one_region_each(daemon, pair):
    job = done_job(daemon, pair)
    assert daemon.post(f"{job}/refine", json={"hints": [CUT] * 257}).status_code == 413
    hints = [WALL, CAR, OTHER, CUT, {"merge": [[40, 30], [80, 30]]}]
    assert save(daemon, job, 0, *hints).json()["hints"] == hints
    for name in ("coco.json", "polygons.json"):
        found = daemon.get(f"/v1/export/{name}?jobs={id_of(job)}").json()["annotations"]
        cars = sorted((a["bbox"], a["area"], a["iscrowd"]) for a in found if a["category_id"] == 1)
        assert cars == [([10, 20, 21, 20], 420, 0), ([31, 20, 59, 20], 980, 0)]
    assert sorted(len(a["segmentation"]) for a in found) == [1, 1, 2]
    archive = exported(daemon, "cvat.zip", jobs=id_of(job))
    row = decode(archive.read(f"SegmentationObject/{id_of(job)}.png"))[30]
    wall, first, second, third = (tuple(row[x]) for x in (0, 20, 40, 80))
    assert second == third and len({wall, first, second}) == 3


def test_found_objects_are_kept_grown_removed_and_exported(daemon, street):
    job = done_job(daemon, street)
    found = json.loads(daemon.get(f"{job}/objects.json").content)["objects"]
    assert len(found) >= 3 and refine(daemon, job, outputs="objects")["objects"] == found
    coco = daemon.get(f"/v1/export/coco.json?jobs={id_of(job)}").json()["annotations"]
    counted = [a for a in coco if a["category_id"] in (1, 4) and not a["iscrowd"]]
    assert len(counted) == len(found)
    assert coco == daemon.get(f"{job}/coco.json").json()["annotations"]

    largest = max(found, key=lambda o: o["pixels"])
    instances = decode(daemon.get(f"{job}/instances.png").content)
    x = (largest["box"][0] + largest["box"][2]) // 2
    y = int(np.flatnonzero(instances[:, x] == largest["id"])[0])
    roof_rack = {"box": [x, y - 12, x + 4, y + 3], "class": largest["class"], "spread": False}
    grown = refine(daemon, job, roof_rack, outputs="objects")
    assert map_of(grown["instances"])[y - 12, x] == largest["id"]
    whole = {"box": np.add(largest["box"], [-60, -40, 60, 40]).tolist(), "class": largest["class"]}
    painted = map_of(refine(daemon, job, whole | {"spread": False}, outputs="objects")["instances"])
    assert painted[y - 30, x] == painted[y + 5, x] > 0, "paint takes in the fragment that was found"
    gone = {"box": largest["box"], "class": "building", "spread": False}
    assert largest["id"] not in {
        o["id"] for o in refine(daemon, job, gone, outputs="objects")["objects"]
    }
    lines = daemon.post(f"{job}/refine/kitti.txt", json={"hints": [gone]}).text.splitlines()
    assert 0 < len(lines) < len(found)


def test_jobs_are_searched_by_their_objects(start_daemon, street):
    daemon = start_daemon()
    views = {side: street[side] for side in ("left", "right")}
    plain, fine, no_metres, no_labels = (
        done_job(daemon, street),
        done_job(daemon, street, classes="cityscapes"),
        done_job(daemon, views),
        done_job(daemon, street, outputs="disparity"),
    )
    assert "objects" not in daemon.get(f"{plain}/result.json").json()
    found = daemon.get(f"{plain}/objects.json").json()["objects"]
    nearest = min(o["distance_m"] for o in found if o["class"] == "vehicle")

    def listed(**query):
        return {
            f"/v1/jobs/{job['id']}" for job in daemon.get("/v1/jobs", params=query).json()["jobs"]
        }

    assert listed() == {plain, fine, no_metres, no_labels}
    assert listed(object="vehicle") == {plain, fine, no_metres}
    assert listed(object="car") == {fine}
    assert listed(object="vehicle", within_m=1.1 * nearest) == {plain, fine}
    assert listed(object="vehicle", within_m=0.9 * nearest) == listed(object="sky") == set()
    assert listed(within_m=1000) == {plain, fine}
    assert "within_m" in problem(daemon.get("/v1/jobs?within_m=-1"), 400)["detail"]
    assert daemon.delete(fine).ok and listed(object="car") == set()
