"""Refining a job, saving and approving corrections, and exporting them for training."""

import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import requests
from support.daemon import problem, run_program
from support.models import renamed_model
from support.pairs import decode, encode, pair_files, pair_pixels
from support.results import map_of
from support.tools import run_python

CLICK = {"x": 48, "y": 32, "class": "people"}
PAINT = {"box": [4, 4, 20, 12], "class": "vehicle", "spread": False}


def done_job(daemon, files, token=None, **query):
    reply = daemon.post("/v1/jobs", files=files, params=query, token=token)
    assert reply.status_code == 202, reply.text
    path = f"/v1/jobs/{reply.json()['id']}"
    assert daemon.get(f"{path}?wait=100", token=token).json()["status"] == "done"
    return path


def refine(daemon, job, *hints, **query):
    reply = daemon.post(f"{job}/refine", json={"hints": hints}, params=query)
    assert reply.status_code == 200, reply.text
    return reply.json()


def at_version(version):
    return {"If-Match": f'"{version}"'}


def save(daemon, job, version, *hints, **arguments):
    body = {"hints": hints}
    return daemon.put(f"{job}/corrections", json=body, headers=at_version(version), **arguments)


def approve(daemon, job, version):
    reply = daemon.put(f"{job}/approval", headers=at_version(version))
    assert reply.status_code == 200 and reply.json()["approved"], reply.text


def corrected(daemon, job):
    return decode(daemon.get(f"{job}/corrections/labels.png").content)


def exported(daemon, name, **query):
    reply = daemon.get(f"/v1/export/{name}", params=query)
    assert reply.status_code == 200, reply.text
    return zipfile.ZipFile(io.BytesIO(reply.content))


def id_of(job):
    return job.rsplit("/", 1)[1]


@pytest.fixture(scope="module")
def job(daemon):
    return done_job(daemon, pair_files())


def test_no_hints_give_the_jobs_own_result(daemon, job):
    stored, refined = daemon.get(f"{job}/result.json").json(), refine(daemon, job)
    del stored["timings_ms"], refined["timings_ms"]
    assert refined == stored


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


READ_COCO = """
import json, sys
from pycocotools import mask
coco = json.load(sys.stdin)
print(json.dumps([mask.decode(a["segmentation"]).tolist() for a in coco["annotations"]]))
"""


def test_masks_of_many_jobs_have_their_corrections_and_names(daemon, pair):
    named = pair | {"left": ("drive/0007.png", pair["left"])}
    jobs = [done_job(daemon, named), done_job(daemon, named)]
    assert save(daemon, jobs[1], 0, CLICK, PAINT).ok
    ids = [id_of(job) for job in jobs]
    archive = exported(daemon, "cvat.zip", jobs=",".join(ids + ids))
    assert archive.read("ImageSets/Segmentation/default.txt").decode().split() == ["0007", ids[1]]
    assert list(decode(archive.read(f"SegmentationClass/{ids[1]}.png"))[8, 8]) == [142, 0, 0]
    assert daemon.post("/v1/export/polygons.json", json={"jobs": ids}).json()["annotations"]

    coco = daemon.post("/v1/export/coco.json", json={"jobs": ids})
    painted = np.full((2, 64, 96), 255)
    masks = json.loads(run_python("-c", READ_COCO, stdin=coco.text))
    for entry, mask in zip(coco.json()["annotations"], masks, strict=True):
        painted[entry["image_id"] - 1][np.array(mask, bool)] = entry["category_id"] - 1
    assert (painted == [corrected(daemon, job) for job in jobs]).all()


def test_upload_correct_approve_export_retrain_swap(start_daemon, tmp_path):
    daemon = start_daemon()
    problem(daemon.get("/v1/export/dataset.zip"), 404)
    assert daemon.put("/v1/cameras/front", files={"calib": pair_files()["calib"]}).ok
    assert daemon.put("/v1/models/other", data=renamed_model("car")).ok
    views = [{side: pair_files(seed=seed)[side] for side in ("left", "right")} for seed in range(4)]
    jobs = [
        done_job(daemon, views[0], camera="front", vehicle="van"),
        done_job(daemon, views[1], fx=120, cx=48, cy=32, baseline_m=0.5, model="other"),
        done_job(daemon, {"pair": encode(np.hstack(pair_pixels(seed=2)))}, camera="front"),
        done_job(daemon, views[3], camera="front"),
    ]
    wall = {"box": [0, 0, 95, 63], "class": "building", "spread": False}
    box = {"box": [32, 21, 63, 41], "class": "people", "spread": False}
    for job in jobs:
        assert save(daemon, job, 0, wall, box).ok
    assert save(daemon, jobs[1], 1, wall, box, {"x": 0, "y": 0, "class": "car", "spread": False}).ok
    for job, version in zip(jobs[:3], (1, 2, 1), strict=True):
        approve(daemon, job, version)
    daemon.kill()
    daemon.start()

    assert len(exported(daemon, "dataset.zip", vehicle="van").namelist()) == 5
    folder = tmp_path / "approved"
    exported(daemon, "dataset.zip").extractall(folder)
    assert {path.stem for path in (folder / "labels").iterdir()} == set(map(id_of, jobs[:3]))
    assert (folder / f"left/{id_of(jobs[0])}.png").read_bytes() == views[0]["left"]
    half = decode((folder / f"right/{id_of(jobs[2])}.png").read_bytes())
    assert (half == pair_pixels(seed=2)[1]).all()
    names = [
        entry["name"] for entry in json.loads((folder / "classes.json").read_text())["classes"]
    ]
    assert names[decode((folder / f"labels/{id_of(jobs[1])}.png").read_bytes())[0, 0]] == "car"

    model = tmp_path / "new.smrf"
    done = run_program("stereomrf", "train", folder, "--learn", "gmms", "-o", model)
    assert done.returncode == 0, done.stderr
    report = json.loads(run_program("stereomrf", "eval", folder, "--model", model, "--json").stdout)
    assert [entry["name"] for entry in report["classes"]] == names and report["accuracy"] > 90

    assert daemon.put("/v1/models/street", data=model.read_bytes()).ok
    reply = daemon.post("/v1/infer?camera=front", files=views[3]).json()
    assert reply["model"]["version"] == report["model"]["version"]
    assert np.mean(map_of(reply["labels"]) == corrected(daemon, jobs[3])) > 0.85
