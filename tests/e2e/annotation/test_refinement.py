"""Refining a job, and saving and approving corrections."""

import hashlib
import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import requests
from PIL import Image
from support.annotation import (
    CLICK,
    PAINT,
    approve,
    at_version,
    corrected,
    done_job,
    exported,
    id_of,
    refine,
    refined,
    save,
)
from support.daemon import Daemon, problem, run_program
from support.models import renamed_model
from support.pairs import decode, encode, pair_files
from support.released import copy_store_1
from support.results import map_of


@pytest.fixture(scope="module")
def job(daemon):
    return done_job(daemon, pair_files())


def test_no_hints_give_the_jobs_own_result(daemon, job):
    stored, again = daemon.get(f"{job}/result.json").json(), refine(daemon, job)
    del stored["timings_ms"], again["timings_ms"]
    assert again == stored


def test_hints_hold_and_the_result_stays_consistent(daemon, job):
    stroke = {"points": [[60.7, 50], [200, 50]], "radius": 2, "class": "sky"}
    beside = {"x": 49, "y": 32, "class": "tree"}
    not_sky = {"box": [70, 0, 72, 63], "not": "sky"}
    hints = [CLICK, beside, PAINT, stroke, not_sky, {"object": [0, 40, 20, 60], "class": "other"}]
    reply = refine(daemon, job, *hints, outputs="labels,segments,beliefs,planes")
    labels, segments = map_of(reply["labels"]), map_of(reply["segments"])
    names = np.array(reply["classes"])[labels]
    assert list(names[32, 48:50]) == ["people", "tree"] and names[50, 10] == "other"
    assert (names[4:13, 4:21] == "vehicle").all()
    assert (names[48:53, 73:] == "sky").all() and (names[:, 70:73] != "sky").all()
    assert reply["segments"]["count"] == len(reply["beliefs"]) == len(reply["planes"])
    assert np.allclose(np.sum(reply["beliefs"], axis=1), 1)
    assert (np.argmax(reply["beliefs"], axis=1)[segments] == labels).all()
    assert "disparity" not in reply
    file = daemon.post(f"{job}/refine/labels.png", json={"hints": hints})
    assert (decode(file.content) == labels).all()


def test_an_exact_polygon_changes_its_own_pixels_alone(daemon, job):
    triangle = {"polygon": [[10, 10], [40, 10], [10, 40]], "class": "people", "spread": False}
    y, x = np.mgrid[:64, :96]
    expected = np.where(
        (x >= 10) & (y >= 10) & (x + y <= 50), 3, map_of(refine(daemon, job)["labels"])
    )
    assert (map_of(refine(daemon, job, triangle)["labels"]) == expected).all()


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({"hint": []}, 400, 'an array "hints"'),
        ({"hints": [CLICK, {"x": 1, "class": "sky"}]}, 400, "hint 1 needs numbers for both"),
        ({"hints": [CLICK | {"box": [0, 0, 1, 1]}]}, 400, "one shape"),
        ({"hints": [CLICK | {"not": "sky"}]}, 400, 'either "class" or "not"'),
        ({"hints": [CLICK | {"radios": 3}]}, 400, "radios"),
        ({"hints": [CLICK | {"radius": 513}]}, 400, "0 to 512"),
        ({"hints": [{"points": [], "class": "sky"}]}, 400, "points such as"),
        ({"hints": [{"polygon": [[0, 0], [5, 5]], "class": "sky"}]}, 400, "three or more"),
        ({"hints": [CLICK | {"class": "car"}]}, 422, '"car"; the classes are: vehicle, ground'),
        ({"hints": [CLICK | {"x": 96}]}, 422, "outside the 96x64 image"),
        ({"hints": [CLICK] * 2001}, 413, "2001 hints"),
    ],
)
def test_a_bad_hint_is_named(daemon, job, body, status, words):
    assert words in problem(daemon.post(f"{job}/refine", json=body), status)["detail"]


def test_what_cannot_be_refined_is_refused(daemon, job):
    problem(daemon.post(f"/v1/jobs/{'0' * 32}/refine", json={"hints": []}), 404)
    problem(daemon.post(f"{job}/refine?stereo=pcbp", json={"hints": []}), 400)
    problem(daemon.post(f"{job}/refine/cloud.ply", json={"hints": []}), 422)


def test_the_bonnet_stays_unlabelled(daemon, pair):
    bonnet = np.zeros((64, 96), np.uint8)
    bonnet[50:] = 255
    job = done_job(daemon, pair | {"mask": encode(bonnet)})
    labels = map_of(refine(daemon, job, {"box": [0, 40, 95, 63], "class": "people"})["labels"])
    assert (labels[50:] == 255).all() and (labels[40:50] == 3).all()


@pytest.mark.plain_build
def test_a_raw_cameras_hints_and_export_are_in_its_own_pixels(daemon, data, tmp_path):
    folder = data / "calibration/unrectified"
    files = [(side, next(folder.glob(f"{side}*")).read_bytes()) for side in ("left", "right")]
    files += [("calib", path.read_bytes()) for path in folder.glob("*.yml")]
    job = done_job(daemon, files, baseline_unit="mm")
    hints = [{"x": x, "y": 200, "class": "people" if x % 2 else "sky"} for x in range(200, 400, 21)]
    reply = refine(daemon, job, *hints)
    names = [reply["classes"][map_of(reply["labels"])[200, hint["x"]]] for hint in hints]
    assert reply["was_raw"] and names == [hint["class"] for hint in hints]
    approve(daemon, job, 0)
    exported(daemon, "dataset.zip", jobs=id_of(job)).extractall(tmp_path)
    assert (
        json.loads(run_program("stereomrf", "eval", tmp_path, "--json").stdout)["accuracy"] == 100
    )


@pytest.mark.concurrent
def test_the_cache_is_bounded_and_a_miss_gives_the_same(start_daemon):
    daemon = start_daemon("--refine-cache-mb", 10, "--workers", 2)
    jobs = [done_job(daemon, pair_files(seed=seed)) for seed in range(4)]
    expected = [refine(daemon, job, CLICK)["labels"] for job in jobs]
    assert refine(daemon, jobs[-1], CLICK)["labels"] == expected[-1]
    assert daemon.metric('refine_cache_lookups_total{result="hit"}') == 1
    assert daemon.put("/v1/models/street", data=renamed_model("car")).ok

    def click(job):
        return requests.post(f"{daemon.url}{job}/refine", json={"hints": [CLICK]}, timeout=100)

    with ThreadPoolExecutor(3) as pool:
        assert [reply.json()["labels"] for reply in pool.map(click, jobs * 4)] == expected * 4
    assert 0 < daemon.metric("refine_cache_bytes") <= 10 << 20
    assert refine(daemon, jobs[0])["classes"][0] == "vehicle"


@pytest.mark.concurrent
def test_of_two_annotators_one_saves_and_the_other_is_told(daemon, pair):
    job = done_job(daemon, pair)
    first = daemon.get(f"{job}/corrections")
    assert (first.headers["ETag"], first.json()["hints"]) == ('"0"', [])
    for headers in ({}, {"If-Match": "*"}):
        problem(daemon.put(f"{job}/corrections", json={"hints": []}, headers=headers), 428)

    def try_saving(x):
        url, body = f"{daemon.url}{job}/corrections", {"hints": [CLICK | {"x": x}]}
        return requests.put(url, json=body, headers=at_version(0), timeout=100).status_code

    with ThreadPoolExecutor(4) as pool:
        statuses = list(pool.map(try_saving, range(4)))
    assert sorted(statuses) == [200, 412, 412, 412]
    assert daemon.get(f"{job}/corrections").json()["hints"] == [CLICK | {"x": statuses.index(200)}]


def test_approval_is_of_one_version(daemon, pair):
    job = done_job(daemon, pair)
    assert save(daemon, job, 0, CLICK).headers["ETag"] == '"1"'
    problem(daemon.put(f"{job}/approval", headers=at_version(0)), 412)
    approve(daemon, job, 1)
    assert not save(daemon, job, 1, PAINT).json()["approved"]
    reply = daemon.get("/v1/export/dataset.zip", params={"jobs": id_of(job)})
    assert problem(reply, 409)["code"] == "not_approved"
    approve(daemon, job, 2)
    assert not daemon.delete(f"{job}/approval", headers={"If-Match": 'W/"2"'}).json()["approved"]
    assert daemon.get(job).json()["corrections"] == {"version": 2, "approved": False}


def test_a_job_without_labels_gets_them_by_saving(daemon, pair):
    job = done_job(daemon, pair, outputs="disparity")
    assert problem(daemon.put(f"{job}/approval", headers=at_version(0)), 409)["code"] == "no_labels"
    assert save(daemon, job, 0).ok
    assert (corrected(daemon, job) == map_of(refine(daemon, job)["labels"])).all()


def test_only_annotators_correct_and_export(start_daemon, pair):
    daemon = start_daemon()
    car, ann = daemon.make_token("car", "upload"), daemon.make_token("ann", "annotate")
    job = done_job(daemon, pair, token=car)
    problem(daemon.post(f"{job}/refine", json={"hints": []}, token=car), 403)
    problem(save(daemon, job, 0, token=car), 403)
    problem(daemon.get("/v1/export/dataset.zip", token=car), 403)
    assert save(daemon, job, 0, token=ann).json()["author"] == "ann"
    bob = daemon.make_token("bob", "annotate")
    reply = daemon.put(f"{job}/approval", headers=at_version(1), token=bob).json()
    assert reply == daemon.get(f"{job}/corrections", token=ann).json()
    assert reply["approved_by"] == "bob" and reply["approved_at"]
    assert save(daemon, job, 1, token=ann).json()["approved_by"] is None


def test_the_most_points_that_the_docs_allow_can_be_saved(daemon, pair):
    job = done_job(daemon, pair)
    hints = [{"points": [[i % 96, 5]] * 50, "class": "sky", "spread": False} for i in range(2000)]
    assert save(daemon, job, 0, *hints).ok
    assert (refined(daemon, job, *hints)[5] == 5).all()
    hints[0]["points"].append([0, 0])
    assert problem(save(daemon, job, 1, *hints), 413)["code"] == "too_many_hints"


@pytest.fixture
def upgraded(tmp_path):
    """A daemon on a data folder that version 0.1.0 wrote, and what that version answered."""
    daemon = Daemon(tmp_path)
    expected = copy_store_1(daemon.data_dir)
    with daemon:
        yield daemon, expected


@pytest.mark.parametrize("name", ["corrected", "approved"])
def test_labels_approved_under_an_earlier_release_are_the_start_of_further_work(upgraded, name):
    daemon, expected = upgraded[0], upgraded[1][name]
    job = f"/v1/jobs/{expected['job']['id']}"
    file = daemon.get(f"{job}/corrections/labels.png").content
    assert hashlib.sha256(file).hexdigest() == expected["sha256"]["corrections/labels.png"]
    approved, (version, hints) = (
        decode(file),
        map(expected["corrections"].get, ("version", "hints")),
    )
    assert (
        decode(exported(daemon, "dataset.zip").read(f"labels/{id_of(job)}.png")) == approved
    ).all()

    reply = refine(daemon, job, *hints)
    assert (map_of(reply["labels"]) == approved).all()
    assert (np.argmax(reply["beliefs"], axis=1)[map_of(reply["segments"])] == approved).all()
    assert save(daemon, job, version, *hints).ok and (corrected(daemon, job) == approved).all()

    painted = approved.copy()
    painted[4:13, 4:21] = 0
    assert save(daemon, job, version + 1, *hints, PAINT).ok
    assert (corrected(daemon, job) == painted).all()
    assert (refined(daemon, job, *hints) == approved).all()
    clicked = refined(daemon, job, *hints, PAINT, CLICK)
    assert set(clicked[clicked != painted]) == {3}


def test_deleting_a_hint_of_an_earlier_release_takes_back_its_change_alone(upgraded):
    daemon, expected = upgraded[0], upgraded[1]["corrected"]
    job = f"/v1/jobs/{expected['job']['id']}"
    tree, vehicle, stroke = expected["corrections"]["hints"]
    approved, model = corrected(daemon, job), decode(daemon.get(f"{job}/labels.png").content)
    assert np.sum((approved == 4) & (model != 4)) > 300
    for kept, label in (([vehicle, stroke], 4), ([tree, stroke], 0), ([tree, vehicle], 3)):
        own = (approved == label) & (model != label)
        others = (approved != model) & np.isin(approved, list({0, 3, 4} - {label}))
        labels = refined(daemon, job, *kept)
        assert (labels[own] != label).all()
        assert (labels == approved)[others | ((approved == model) & (approved != label))].all()
    assert (refined(daemon, job) == model).all()


def put_mask(daemon, job, version, file):
    return daemon.put(f"{job}/corrections/labels.png", data=file, headers=at_version(version))


def test_a_finished_mask_is_the_base_of_later_hints(daemon, pair):
    job = done_job(daemon, pair)
    assert save(daemon, job, 0, CLICK).json()["mask"] is False
    approve(daemon, job, 1)
    mask = np.full((64, 96), 2, np.uint8)
    mask[:, 80:], mask[::7, 40] = 255, 6
    problem(daemon.put(f"{job}/corrections/labels.png", data=encode(mask)), 428)
    problem(put_mask(daemon, job, 0, encode(mask)), 412)
    reply = put_mask(daemon, job, 1, encode(mask)).json()
    assert [reply[key] for key in ("version", "hints", "mask", "approved")] == [2, [], True, False]
    assert (corrected(daemon, job) == mask).all() and (refined(daemon, job) == mask).all()
    assert (map_of(refine(daemon, job)["segments"])[:, 80:] == 65535).all()

    beside, dot = CLICK | {"x": 79}, CLICK | {"x": 90, "spread": False}
    assert save(daemon, job, 2, beside, dot).json()["mask"]
    assert list(np.argwhere(corrected(daemon, job)[:, 80:] != 255).ravel()) == [32, 10]
    assert save(daemon, job, 3).ok and (corrected(daemon, job) == mask).all()


def test_a_mask_is_read_as_editors_save_it_or_refused_with_the_cause(daemon, pair):
    job = done_job(daemon, pair)
    mask = np.tile(np.array([0, 3, 6, 255], np.uint8), (64, 24))

    def paletted(indices, palette):
        picture, file = Image.fromarray(indices), io.BytesIO()
        picture.putpalette(palette)
        picture.save(file, "PNG")
        return file.getvalue()

    for version, file in enumerate(
        [
            encode(mask.astype(np.uint16)),
            encode(np.dstack([mask] * 3)),
            encode(np.dstack([mask % 255] * 3 + [np.where(mask == 255, 0, 255).astype(np.uint8)])),
            paletted(mask, [value for i in range(256) for value in (i, 0, 200)]),
            paletted(255 - mask, [255 - i for i in range(256) for _ in range(3)]),
        ]
    ):
        assert put_mask(daemon, job, version, file).ok and (corrected(daemon, job) == mask).all()
    for file, status, words in [
        (encode(mask[1:]), 422, "is 96x63, and the frame is 96x64"),
        (encode(mask % 248), 422, "the value 7 at x=3 y=0"),
        (encode(np.dstack([mask, mask, 255 - mask])), 422, "must be grey"),
        (encode(mask, ".jpg"), 415, "JPEG"),
    ]:
        assert words in problem(put_mask(daemon, job, 5, file), status)["detail"]
