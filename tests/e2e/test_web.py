"""The web page, driven in headless Chromium by the scenarios in web/."""

import base64
import json
import re
from pathlib import Path

import pytest
from support.daemon import ROOT, problem
from support.pairs import decode
from support.streets import render, street_files, street_paths
from support.tools import program, run_node

SIZE, ROAD, WALL = (320, 96), (150, 88), (20, 20)


@pytest.fixture(scope="module")
def streets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streets")
    render(folder, *SIZE, count=3)
    return folder


def play(scenario, daemon, streets, **settings):
    files = {name: str(path) for name, path in street_paths(streets).items()}
    settings |= {"url": daemon.url, "files": files, "size": SIZE, "road": ROAD, "wall": WALL}
    script = Path(__file__).parent / "web/drive.cjs"
    run_node(script, program("chromium"), scenario, json.dumps(settings))


def test_every_file_is_served_without_a_token_under_a_strict_policy(start_daemon):
    daemon = start_daemon()
    daemon.make_token("boss", "admin")
    for file in (ROOT / "clients/web").iterdir():
        if file.name != "jsconfig.json":
            reply = daemon.get("/" if file.name == "index.html" else f"/web/{file.name}")
            assert reply.content == file.read_bytes(), file.name
            policy = reply.headers["Content-Security-Policy"]
            assert "default-src 'none'" in policy and not re.search(r"unsafe|\*|http", policy)
    problem(daemon.get("/web/jsconfig.json"), 404)


@pytest.mark.plain_build
def test_a_dropped_pair_is_inspected_corrected_saved_and_downloaded(
    start_daemon, streets, tmp_path
):
    daemon = start_daemon()
    result = daemon.post("/v1/infer", files=street_files(streets)).json()
    at_road = {
        name: int(decode(base64.b64decode(result[name]["data"]))[ROAD[::-1]])
        for name in ("labels", "segments", "disparity")
    }
    disparity = at_road["disparity"] / result["disparity"]["scale"]
    metres = result["camera"]["fx"] * result["camera"]["baseline_m"] / disparity
    expected = {
        "name": result["classes"][at_road["labels"]],
        "beliefs": result["beliefs"][at_road["segments"]],
        "disparity": disparity,
        "distance": metres,
    }
    play("annotate", daemon, streets, expected=expected, folder=str(tmp_path))

    (job,) = daemon.get("/v1/jobs").json()["jobs"]
    saved = daemon.get(f"/v1/jobs/{job['id']}/corrections").json()
    assert saved["approved"] and saved["hints"][0] == {"x": 150, "y": 88, "class": "people"}
    labels = daemon.get(f"/v1/jobs/{job['id']}/corrections/labels.png").content
    assert (decode((tmp_path / "b_left-labels.png").read_bytes()) == decode(labels)).all()
    assert json.loads((tmp_path / "b_left-coco.json").read_text())["annotations"]
    assert decode((tmp_path / "b_left-disparity.png").read_bytes()).shape == SIZE[::-1]


@pytest.mark.plain_build
def test_two_annotators_with_tokens_work_through_the_fleets_jobs(start_daemon, streets):
    daemon = start_daemon()
    token = daemon.make_token("annotator", "annotate")
    markup = "<img src=x onerror=alert(1)>"
    jobs = []
    for number in range(3):
        query = {"metadata": json.dumps({"name": markup})}
        files = street_files(streets, number)
        job = daemon.post("/v1/jobs", token=token, params=query, files=files).json()
        jobs.append(daemon.get(f"/v1/jobs/{job['id']}?wait=60", token=token).json())
    order = [job["id"] for job in sorted(jobs, key=lambda job: -job["uncertainty"])]
    play("fleet", daemon, streets, token=token, order=order, markup=markup)

    both, discarded = (
        daemon.get(f"/v1/jobs/{id}/corrections", token=token).json() for id in order[:2]
    )
    assert both["approved"] and [hint["class"] for hint in both["hints"]] == ["sky", "people"]
    assert discarded["hints"] == []


@pytest.mark.plain_build
def test_mistakes_are_explained_and_lose_nothing(start_daemon, streets):
    play("mistakes", start_daemon(), streets)
