"""Choosing frames: the review order, frames that look alike, and the filters."""

import json
import sqlite3

import cv2
import numpy as np
import pytest
from support.annotation import CLICK, approve, save
from support.daemon import Daemon, problem, wait_until
from support.fleet import finished, listed, submit
from support.models import renamed_model
from support.pairs import decode, encode
from support.released import copy_store_1
from support.streets import render, street_files

STREETS, CLIP = 5, 6
WAITING = {"sort": "review", "approved": "false"}


@pytest.fixture(scope="module")
def streets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streets")
    render(folder, 192, 64, count=STREETS)
    return [street_files(folder, number) for number in range(STREETS)]


def altered(files, change):
    return files | {side: encode(change(decode(files[side]))) for side in ("left", "right")}


def add(daemon, files, name, **query):
    return finished(daemon, submit(daemon, files, metadata=json.dumps({"name": name}), **query))


def names(jobs):
    return [job["name"] for job in jobs]


def fill(daemon, streets):
    """A frame of each street, and a clip that creeps along the one with the least sure labels."""
    jobs = [add(daemon, files, f"street {n}") for n, files in enumerate(streets)]
    hardest = max(range(STREETS), key=lambda n: jobs[n]["uncertainty"])
    for step in range(1, CLIP):
        moved = altered(streets[hardest], lambda view, step=step: np.roll(view, step // 2, axis=1))
        add(daemon, moved, f"street {hardest}")
    return jobs[hardest]


def test_one_clip_does_not_fill_the_list_and_what_is_approved_counts(start_daemon, streets):
    daemon = start_daemon()
    hardest = fill(daemon, streets)
    dark = add(daemon, altered(streets[0], np.zeros_like), "covered lens", check_pair="false")
    add(daemon, streets[0], "depth only", outputs="disparity")
    by_uncertainty = names(listed(daemon, sort="-uncertainty"))
    assert by_uncertainty[0] == dark["name"] and by_uncertainty[1:5].count(hardest["name"]) > 1

    order = listed(daemon, **WAITING)
    assert sorted(names(order[:STREETS])) == [f"street {n}" for n in range(STREETS)]
    assert names(order[-2:]) == ["covered lens", "depth only"]
    assert order[0]["reason"] and order[9]["reason"] == "random"
    assert listed(daemon, **WAITING, limit=5) == order

    approve(daemon, f"/v1/jobs/{hardest['id']}", 0)
    assert hardest["name"] not in names(listed(daemon, **WAITING))[: STREETS - 1]


def test_pages_keep_their_order_while_jobs_come_and_go(start_daemon, streets):
    daemon = start_daemon()
    fill(daemon, streets)
    order = [job["id"] for job in listed(daemon, **WAITING)]
    cursor = daemon.get("/v1/jobs", params=WAITING | {"limit": 3}).json()["next_cursor"]
    for job in (order[0], order[4]):
        approve(daemon, f"/v1/jobs/{job}", 0)
    daemon.delete(f"/v1/jobs/{order[6]}")
    add(daemon, altered(streets[0], lambda view: 255 - view), "later")
    rest = [job["id"] for job in listed(daemon, **WAITING, limit=2, cursor=cursor)]
    assert rest == [order[3], order[5], *order[7:]]

    for query in (
        f"cursor={cursor}",
        f"like={order[1]}&cursor={cursor}",
        "sort=review&cursor=1.2.3",
    ):
        assert problem(daemon.get(f"/v1/jobs?{query}"), 400)["code"] == "invalid_cursor"
    problem(daemon.get(f"/v1/jobs?sort=review&cursor={cursor}000"), 400)
    daemon.restart()
    expired = problem(daemon.get("/v1/jobs", params=WAITING | {"cursor": cursor}), 409)
    assert expired["code"] == "cursor_expired"


def test_a_frame_is_found_under_another_exposure_or_size(start_daemon, streets):
    daemon = start_daemon()
    jobs = [add(daemon, files, f"street {n}") for n, files in enumerate(streets)]
    add(daemon, altered(streets[2], lambda view: (view * 0.8).astype(np.uint8)), "darker")
    larger = altered(streets[2], lambda view: cv2.resize(view, None, fx=1.5, fy=1.5))
    add(daemon, {side: larger[side] for side in ("left", "right")}, "larger", outputs="disparity")
    alike = listed(daemon, like=jobs[2]["id"], limit=2)
    assert names(alike)[0] == "street 2" and set(names(alike)[1:3]) == {"darker", "larger"}
    distances = [job["distance"] for job in alike]
    assert distances[0] == 0 and distances == sorted(distances) and len(alike) == STREETS + 2
    assert "larger" not in names(listed(daemon, like=jobs[2]["id"], labelled="true"))

    problem(daemon.get("/v1/jobs?like=nothing"), 404)
    problem(daemon.get(f"/v1/jobs?like={jobs[0]['id']}&sort=review"), 400)
    token = daemon.make_token("car", "upload")
    for query in ("sort=review", f"like={jobs[0]['id']}"):
        problem(daemon.get(f"/v1/jobs?{query}", token=token), 403)


def descriptors(daemon, change="SELECT 1"):
    with sqlite3.connect(daemon.data_dir / "jobs/jobs.db") as db:
        db.execute(change)
        rows = db.execute("SELECT * FROM descriptors").fetchall()
    db.close()
    return rows


def test_jobs_with_no_descriptor_take_part_and_get_the_one_they_would_have_had(
    start_daemon, streets
):
    daemon = start_daemon()
    jobs = [add(daemon, files, f"street {n}") for n, files in enumerate(streets[:3])]
    joined = np.hstack([decode(streets[3][side]) for side in ("left", "right")])
    add(daemon, {"pair": encode(joined)}, "joined", classes="cityscapes")
    fresh = descriptors(daemon)
    assert len(fresh) == 4 and descriptors(daemon, "DELETE FROM descriptors") == []
    assert len(listed(daemon, **WAITING)) == 4
    alike = listed(daemon, like=jobs[1]["id"])
    assert [job["distance"] for job in alike] == [0, None, None, None]

    daemon.restart()
    wait_until(lambda: daemon.events("jobs_described"))
    assert descriptors(daemon) == fresh
    daemon.delete(f"/v1/jobs/{jobs[0]['id']}")
    assert descriptors(daemon) == fresh[1:]


def test_jobs_of_the_release_are_compared(tmp_path):
    daemon = Daemon(tmp_path)
    expected = copy_store_1(daemon.data_dir)
    with daemon:
        wait_until(lambda: daemon.events("jobs_described"))
        alike = listed(daemon, like=expected["uploaded"]["job"]["id"], status="done")
        assert len(alike) >= 3 and all(job["distance"] is not None for job in alike)
        assert expected["uploaded"]["job"]["id"] in [job["id"] for job in listed(daemon, **WAITING)]


def test_filters_by_metadata_and_model(start_daemon, pair):
    daemon = start_daemon()
    assert daemon.put("/v1/models/other", data=renamed_model("car")).ok
    records = [
        {"weather": "rain", "gps": {"fix": True, "speed": 12.5}, "tags": ["night", "tunnel"]},
        {"weather": "rainbow", "gps.fix": False, "drive": 9007199254740993, "note": "it's 100%"},
        {"météo": "été", "drive": "7", "note": None},
        {"drive": 7.0},
    ]
    jobs = [finished(daemon, submit(daemon, pair, metadata=json.dumps(each))) for each in records]
    jobs.append(finished(daemon, submit(daemon, pair, model="other")))
    assert save(daemon, f"/v1/jobs/{jobs[1]['id']}", 0, CLICK).ok
    ids = [job["id"] for job in jobs]
    for query, expected in [
        ({"metadata.weather": "rain"}, [0]),
        ({"metadata.weather": "Rain"}, []),
        ({"metadata.gps.fix": "True"}, [0]),
        ({"metadata.gps.fix": "false"}, [1]),
        ({"metadata.gps.speed": "12.50"}, [0]),
        ({"metadata.tags": ["tunnel", "night"]}, [0]),
        ({"metadata.tags": ["tunnel", "day"]}, []),
        ({"metadata.drive": "7"}, [2, 3]),
        ({"metadata.drive": "9007199254740992"}, []),
        ({"metadata.météo": "été"}, [2]),
        ({"metadata.note": "it's 100%"}, [1]),
        ({"metadata.note": "null"}, [2]),
        ({"model": "other"}, [4]),
        ({"model_version": jobs[0]["model"]["version"], "corrected": "false"}, [0, 2, 3]),
    ]:
        for sort in ("created_at", "review"):
            found = [ids.index(job["id"]) for job in listed(daemon, sort=sort, limit=2, **query)]
            assert sorted(found) == expected, query
    problem(daemon.get("/v1/jobs", params={f"metadata.{n}": n for n in range(9)}), 400)

    for job in ids[2:]:
        approve(daemon, f"/v1/jobs/{job}", 0)
    assert len(daemon.get("/v1/export/coco.json?metadata.drive=7").json()["images"]) == 2
