"""Many jobs as one file, for annotation tools and for training."""

import contextlib
import io
import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import requests
from support.annotation import (
    CLICK,
    PAINT,
    approve,
    at_version,
    corrected,
    done_job,
    exported,
    id_of,
    save,
)
from support.daemon import problem, run_program, wait_until
from support.fleet import finished, stored_path
from support.models import renamed_model
from support.pairs import decode, encode, pair_files, pair_pixels
from support.raw_http import connect, form
from support.results import map_of
from support.tools import run_python
from urllib3 import encode_multipart_formdata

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
    assert archive.read("ImageSets/Segmentation/default.txt").decode().split() == [
        "drive/0007",
        ids[1],
    ]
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

    assert len(exported(daemon, "dataset.zip", vehicle="van").namelist()) == 6
    folder = tmp_path / "approved"
    exported(daemon, "dataset.zip").extractall(folder)
    assert {path.stem for path in (folder / "labels").iterdir()} == set(map(id_of, jobs[:3]))
    assert (folder / f"left/{id_of(jobs[0])}.png").read_bytes() == views[0]["left"]
    half = decode((folder / f"right/{id_of(jobs[2])}.png").read_bytes())
    assert (half == pair_pixels(seed=2)[1]).all()
    classes = json.loads((folder / "classes.json").read_text())["classes"]
    names = [entry["name"] for entry in classes]
    renamed = decode((folder / f"labels/{id_of(jobs[1])}.png").read_bytes())[0, 0]
    assert classes[names.index("vehicle")]["ids"] == [0, renamed] and "car" not in names

    model = tmp_path / "new.smrf"
    done = run_program("stereomrf", "train", folder, "--learn", "gmms", "-o", model)
    assert done.returncode == 0, done.stderr
    report = json.loads(run_program("stereomrf", "eval", folder, "--model", model, "--json").stdout)
    assert [entry["name"] for entry in report["classes"]] == names and report["accuracy"] > 90

    assert daemon.put("/v1/models/street", data=model.read_bytes()).ok
    reply = daemon.post("/v1/infer?camera=front", files=views[3]).json()
    assert reply["model"]["version"] == report["model"]["version"]
    assert np.mean(map_of(reply["labels"]) == corrected(daemon, jobs[3])) > 0.85


def test_no_frame_takes_anothers_name(daemon, pair):
    names = [
        "a\tb.png",
        "a%09b.png",
        "a_b.png",
        "drive1/1.png",
        "drive2/1.png",
        "../c\t.png",
        "left",
    ]
    jobs = []
    for index, name in enumerate(names):
        body, kind = encode_multipart_formdata(pair | {"left": ("NAME", pair["left"])})
        body = body.replace(b'"NAME"', f'"{name}"'.encode())  # the library would escape a tab
        reply = daemon.post("/v1/jobs", data=body, headers={"Content-Type": kind})
        jobs.append(f"/v1/jobs/{finished(daemon, reply.json())['id']}")
        assert save(
            daemon,
            jobs[-1],
            0,
            PAINT | {"box": [index, 0, index, 63]},
        ).ok
    ids = list(map(id_of, jobs))
    stems = [ids[0], "a%09b", "a_b", "drive1/1", "drive2/1", "%2E./c%09", ids[6]]
    archive = exported(daemon, "cvat.zip", jobs=",".join(ids))
    assert archive.read("ImageSets/Segmentation/default.txt").decode().splitlines() == stems
    for stem, job in zip(stems, jobs, strict=True):
        blue = (decode(archive.read(f"SegmentationClass/{stem}.png")) == [142, 0, 0]).all(axis=2)
        assert (blue == (corrected(daemon, job) == 0)).all()
    for file in ("coco.json", "polygons.json"):
        images = daemon.post(f"/v1/export/{file}", json={"jobs": ids}).json()["images"]
        assert [image["file_name"] for image in images] == [f"{stem}.png" for stem in stems]


def test_the_manifest_says_what_each_frame_is(start_daemon, pair):
    daemon = start_daemon()
    ann = daemon.make_token("ann", "annotate")
    named = pair | {"left": ("drive/7.png", pair["left"])}
    job = done_job(daemon, named, token=ann, vehicle="van", captured_at="2026-05-01T14:00:00+02:00")
    approval = daemon.put(f"{job}/approval", headers=at_version(0), token=ann).json()
    shown = daemon.get(job, token=ann).json()
    archive = zipfile.ZipFile(io.BytesIO(daemon.get("/v1/export/dataset.zip", token=ann).content))
    assert json.loads(archive.read("manifest.json"))["frames"] == [
        {key: shown[key] for key in ("id", "model", "created_at", "captured_at")}
        | {"name": "drive/7.png", "vehicle": "van", "corrections_version": 0}
        | {"approved_by": "ann", "approved_at": approval["approved_at"]}
    ]


@pytest.mark.parametrize(("file", "kind"), [("dataset.zip", "inputs"), ("coco.json", "result")])
def test_a_damaged_job_is_named(daemon, pair, file, kind):
    jobs = [done_job(daemon, pair) for _ in range(2)]
    for job in jobs:
        approve(daemon, job, 0)
    path = stored_path(daemon, {"id": id_of(jobs[1])}, kind)
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    reply = daemon.post(f"/v1/export/{file}", json={"jobs": list(map(id_of, jobs))})
    assert id_of(jobs[1]) in problem(reply, 500)["detail"]


@pytest.mark.concurrent
def test_an_export_survives_the_deletion_of_a_job(start_daemon, pair):
    daemon = start_daemon()
    jobs = [done_job(daemon, pair) for _ in range(20)]  # more than are read at one go
    slow = b"".join(form(pair_files(1024, 512), "/v1/infer?stereo=pcbp"))
    body = {"jobs": list(map(id_of, jobs))}
    with ThreadPoolExecutor(1) as pool:
        with contextlib.ExitStack() as links:  # these keep the one worker until they are closed
            for _ in range(10):
                links.enter_context(connect(daemon.port, slow))
            wait_until(lambda: daemon.metric('queue_waiting{queue="worker"}') == 9)
            url = f"{daemon.url}/v1/export/coco.json"
            export = pool.submit(requests.post, url, json=body, timeout=100)
            wait_until(lambda: daemon.metric('queue_waiting{queue="worker"}') == 10)
            assert daemon.delete(jobs[18]).ok
        reply = export.result()
    assert len(reply.json()["images"]) == 19
    assert "1 of 20 jobs were deleted" in reply.headers["X-Stereomrf-Warning"]
