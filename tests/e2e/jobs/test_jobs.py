"""The job API. Every test runs against a daemon on its own, a cluster, and one with a bucket."""

import base64
import contextlib
import json
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import numpy as np
import pytest
import requests
from support.daemon import problem, wait_until
from support.fleet import Site, finished, listed, show, stored_files, submit, untimed
from support.models import renamed_model
from support.pairs import CALIB, calib, decode, encode, pair_files, pair_pixels

COMPUTED = 'stage_duration_seconds_count{stage="compute"}'
RUNNING = 'queue_running{queue="worker"}'
SLOW = {"stereo": "pcbp", "segmenter": "meanshift", "max_disparity": 256}


@pytest.fixture(scope="module", params=["local", "cluster", "bucket"])
def make_site(request):
    def make(folder, *flags):
        if request.param == "bucket":
            flags += request.getfixturevalue("seaweed").prefix().flags
        return Site(folder, *flags, workers=int(request.param != "local"))

    return make


@pytest.fixture(scope="module")
def daemon(make_site, tmp_path_factory):
    with make_site(tmp_path_factory.mktemp("site")) as site:
        yield site.daemon


@pytest.fixture
def start_site(make_site, tmp_path):
    with contextlib.ExitStack() as stack:
        yield lambda *flags: stack.enter_context(make_site(tmp_path, *flags))


@pytest.fixture(scope="module")
def slow_pair():
    """With SLOW it takes many seconds, and no test lets it finish."""
    left, right = pair_pixels(1600, 900)
    return {"left": encode(left, ".ppm"), "right": encode(right, ".ppm"), "calib": calib(1600, 900)}


def path(job, *rest):
    return "/".join(["/v1/jobs", job["id"], *rest])


def ids(jobs):
    return [job["id"] for job in jobs]


def test_a_job_says_what_it_was_sent_with_and_what_came_of_it(daemon, pair):
    metadata = {"route": 7, "note": 'Straße "1"', "speed": 0.1, "big": 2**62}
    query = {"vehicle": "bus ü/1", "captured_at": "2026-05-01T14:00:00.25+02:00", "beta": 1.5}
    reply = daemon.post("/v1/jobs", files=pair | {"metadata": json.dumps(metadata)}, params=query)
    assert (reply.status_code, reply.json()["status"]) in {
        (202, s) for s in ("queued", "running", "done")
    }
    assert reply.headers["Location"] == path(reply.json())
    job = finished(daemon, reply.json())
    result = untimed(daemon.get(path(job, "result.json")))
    assert result == untimed(daemon.post("/v1/infer?beta=1.5", files=pair))
    assert (job["vehicle"], job["captured_at"]) == ("bus ü/1", "2026-05-01T12:00:00.250Z")
    assert (job["metadata"], job["options"]["beta"], job["attempts"]) == (metadata, 1.5, 1)
    for name in ("model", "camera", "width", "height"):
        assert job[name] == result[name]
    assert job["uncertainty"] == pytest.approx(result["uncertainty"], abs=1e-4)
    labels = decode(base64.b64decode(result["labels"]["data"]))
    assert job["classes_present"] == [result["classes"][i] for i in np.unique(labels)]
    for name, data in pair.items():
        assert daemon.get(path(job, "inputs", name)).content == data
    assert daemon.get(path(job, "inputs")).json()["inputs"] == [
        {"name": name, "filename": name, "size": len(data), "sha256": sha256(data).hexdigest()}
        for name, data in pair.items()
    ]
    assert "left right calib" in problem(daemon.get(path(job, "inputs/mask")), 404)["detail"]


@pytest.mark.parametrize("outputs", ["labels,disparity,segments,beliefs", "confidence"])
def test_every_artifact_equals_a_direct_calls(daemon, pair, outputs):
    job = finished(daemon, submit(daemon, pair, outputs=outputs))
    route = daemon.get("/openapi.json").json()["paths"]["/v1/jobs/{id}/{artifact}"]["get"]
    names = next(p["schema"]["enum"] for p in route["parameters"] if p["name"] == "artifact")
    assert len(names) >= 13
    for name in set(names) - {"result.json"}:
        direct, kept = daemon.post(f"/v1/infer/{name}", files=pair), daemon.get(path(job, name))
        assert (kept.status_code, kept.content) == (200, direct.content), name
        assert kept.headers["Content-Type"] == direct.headers["Content-Type"]
    other = daemon.get(path(job, "result.json?outputs=planes"))
    assert untimed(other) == untimed(daemon.post("/v1/infer?outputs=planes", files=pair))
    problem(daemon.get(path(job, "nothing.png")), 404)


def test_the_usual_maps_are_not_computed_again(daemon, pair):
    job = finished(daemon, submit(daemon, pair))
    before = daemon.metric(COMPUTED)
    for name in ("result.json", "labels.png", "disparity.png", "segments.png"):
        assert daemon.get(path(job, name)).ok
    assert daemon.metric(COMPUTED) == before
    assert daemon.get(path(job, "depth.png")).ok and daemon.metric(COMPUTED) == before + 1


def test_a_json_body_makes_the_same_job(daemon, pair):
    body = {name: base64.b64encode(data).decode() for name, data in pair.items()}
    first = submit(daemon, pair, key="either form", metadata='{"a":1}')
    headers = {"Idempotency-Key": "either form"}
    again = daemon.post("/v1/jobs", json=body | {"metadata": {"a": 1}}, headers=headers)
    assert again.json()["id"] == first["id"]
    assert (
        "query" in problem(daemon.post("/v1/jobs", json=body | {"vehicle": "car1"}), 400)["detail"]
    )


def test_a_plainly_bad_upload_is_refused_at_once(daemon, pair):
    jpeg = encode(pair_pixels()[0], ".jpg")
    before = ids(listed(daemon))
    for change, query, word in [
        ({"right": None}, {}, "right"),
        ({"calib": None}, {"variant": "Nw3D_EP"}, "calib"),
        ({"calib": b"hello"}, {}, "calib"),
        ({"left": b"not an image"}, {}, "left"),
        ({"left": pair["left"][:-200]}, {}, "cut short"),
        ({"left": jpeg[:-200]}, {}, "cut short"),
        ({"right": pair_files(80, 64)["right"]}, {}, "80x64"),
        ({"camera": CALIB}, {}, "camera"),
        ({"metadata": b"[1]"}, {}, "object"),
        ({"metadata": b"{" + b" " * 20000 + b"}"}, {}, "16384"),
        ({"vehicle": b"a"}, {"vehicle": "b"}, "once"),
        ({}, {"metadata": "{"}, "JSON"),
        ({}, {"vehicle": b"\xff"}, "UTF-8"),
        ({}, {"captured_at": "2026-05-01T12:00:00"}, "zone"),
        ({}, {"model": "nobody"}, "nobody"),
        ({"calib": None}, {"camera": "nobody"}, "nobody"),
        ({}, {"colour": "red"}, "colour"),
    ]:
        reply = daemon.post("/v1/jobs", files=pair | change, params=query)
        assert 400 <= reply.status_code < 500 and word in reply.json()["detail"], reply.text
    problem(daemon.post("/v1/jobs", files=pair, headers={"Idempotency-Key": "k" * 256}), 400)
    assert ids(listed(daemon)) == before


def test_a_pair_that_is_bad_within_fails_as_a_direct_call_does(daemon, pair):
    damaged = pair | {"left": pair["left"][:200] + bytes(500) + pair["left"][700:]}
    direct = daemon.post("/v1/infer", files=damaged).json()
    job = finished(daemon, submit(daemon, damaged), "failed")
    assert job["error"] == {name: direct[name] for name in ("status", "code", "detail")}
    assert problem(daemon.get(path(job, "result.json")), 409)["code"] == "job_has_no_result"
    assert daemon.get(path(job, "inputs/left")).content == damaged["left"]


def test_a_repeated_key_gives_the_same_job_and_other_content_a_conflict(daemon, pair):
    job = submit(daemon, pair, key="once", vehicle="a")
    headers = {"Idempotency-Key": "once"}
    reordered = {name: ("other name", data) for name, data in reversed(pair.items())}
    again = daemon.post("/v1/jobs?stereo=fast&vehicle=a", files=reordered, headers=headers)
    assert (again.status_code, again.json()["id"]) == (202, job["id"])
    assert again.headers["Idempotent-Replayed"] == "true"
    for files, query, word in [
        (pair_files(seed=1), "vehicle=a", "files"),
        (pair | {"left": pair["right"], "right": pair["left"]}, "vehicle=a", "files"),
        (pair, "vehicle=a&beta=3", "options"),
        (pair, "vehicle=b", "vehicle"),
        (pair, "vehicle=a&metadata={}", "metadata"),
    ]:
        reply = daemon.post(f"/v1/jobs?{query}", files=files, headers=headers)
        assert word in problem(reply, 422)["detail"]
    assert submit(daemon, pair)["id"] != submit(daemon, pair)["id"]


@pytest.mark.concurrent
def test_repeats_that_race_are_stored_once(daemon, pair):
    def send(number):
        headers = {"Idempotency-Key": f"race-{number // 6}"}
        reply = requests.post(f"{daemon.url}/v1/jobs?vehicle=racer", files=pair, headers=headers)
        return reply.json()["id"]

    with ThreadPoolExecutor(6) as pool:
        answers = set(pool.map(send, range(24)))
    assert len(answers) == 4 and answers == set(ids(listed(daemon, vehicle="racer")))
    wait_until(lambda: {name[:32] for name in stored_files(daemon)} == set(ids(listed(daemon))))


def test_listings_filter_sort_and_page(start_site):
    daemon = start_site().daemon
    jobs = [
        submit(daemon, pair_files(seed=n % 5), vehicle=f"car-{n % 2}", captured_at=100 + n * 3 % 7)
        for n in range(7)
    ]
    jobs.append(submit(daemon, pair_files(), outputs="disparity", captured_at=99))
    jobs = [finished(daemon, job) for job in jobs]
    for sort in ("created_at", "captured_at", "uncertainty"):
        expected = sorted(jobs, key=lambda job, sort=sort: job[sort] or 0)
        assert listed(daemon, sort=sort, limit=3) == expected
        assert listed(daemon, sort=f"-{sort}", limit=1) == expected[::-1]

    def chosen(**query):
        return listed(daemon, sort="created_at", limit=2, **query)

    assert chosen(vehicle="car-1") == jobs[1:7:2]
    assert chosen(status="done,failed") == chosen(approved="false") == jobs
    assert chosen(status="queued") == chosen(approved="true") == chosen(vehicle="' OR 1 --") == []
    assert chosen(since=101, until="1970-01-01T00:01:43Z") == [jobs[3], jobs[5]]
    for name in ("vehicle", "ground", "building", "people", "tree", "sky", "other", "ky", ","):
        assert chosen(**{"class": name}) == [
            j for j in jobs if name in (j["classes_present"] or [])
        ]

    assert (chosen(labelled="true"), chosen(labelled="false")) == (jobs[:7], jobs[7:])
    classes = sorted({name for job in jobs[:7] for name in job["classes_present"]})
    filters = daemon.get("/v1/job-filters").json()
    models = [jobs[0]["model"]]
    assert filters == {"vehicles": ["car-0", "car-1"], "classes": classes, "models": models}
    alike = listed(daemon, like=jobs[5]["id"], limit=3)
    assert {job["id"] for job in alike if job["distance"] == 0} == set(ids(jobs[::5] + jobs[7:]))

    page = daemon.get("/v1/jobs?limit=4").json()
    daemon.delete(path(page["jobs"][-1]))
    submit(daemon, pair_files())
    assert listed(daemon, cursor=page["next_cursor"]) == jobs[3::-1]
    for query in (
        f"sort=uncertainty&cursor={page['next_cursor']}",
        "cursor=1.x",
        "limit=0",
        "since=now",
    ):
        problem(daemon.get(f"/v1/jobs?{query}"), 400)


@pytest.mark.concurrent
def test_waiting_cancelling_retrying_and_deleting(start_site, pair):
    site = start_site()
    daemon = site.daemon
    with site.held():
        cancelled, deleted, kept = (submit(daemon, pair) for _ in range(3))
        assert show(daemon, kept, wait=0.05)["status"] == "queued"
        assert problem(daemon.get(path(kept, "labels.png")), 409)["code"] == "job_not_done"
        with ThreadPoolExecutor(2) as pool:
            urls = [f"{daemon.url}{path(job)}?wait=300" for job in (cancelled, deleted)]
            waits = pool.map(requests.get, urls)
            wait_until(lambda: daemon.metric("requests_in_progress") == 3)
            for _ in range(2):
                assert daemon.post(path(cancelled, "cancel")).json()["status"] == "cancelled"
            assert daemon.delete(path(deleted)).status_code == 204
            assert next(waits).json()["status"] == "cancelled"
            problem(next(waits), 404)
    finished(daemon, kept)
    assert show(daemon, cancelled)["attempts"] == 0
    problem(daemon.post(path(kept, "cancel")), 409)
    problem(daemon.post(path(kept, "retry")), 409)
    assert daemon.post(path(cancelled, "retry")).status_code == 202
    finished(daemon, cancelled)
    for job in (cancelled, kept):
        assert daemon.delete(path(job)).status_code == 204
        problem(daemon.delete(path(job)), 404)
    wait_until(lambda: not stored_files(daemon))
    assert daemon.metric("jobs_bytes") == 0


@pytest.mark.plain_build
def test_cancelling_stops_the_work(start_site, slow_pair):
    site = start_site()
    job = submit(site.daemon, slow_pair, **SLOW)
    wait_until(lambda: site.computer.metric(RUNNING))
    assert show(site.daemon, job)["status"] == "running"
    assert site.daemon.post(path(job, "cancel")).json()["status"] == "cancelled"
    wait_until(lambda: not site.computer.metric(RUNNING))
    assert site.computer.metric(COMPUTED) == 0
    assert stored_files(site.daemon) == [f"{job['id']}.inputs"]


@pytest.mark.plain_build
def test_a_request_does_not_wait_for_jobs_that_hold_every_worker(start_daemon, slow_pair, pair):
    daemon = start_daemon("--workers", 2, "--drain-timeout-s", 0)
    jobs = [submit(daemon, slow_pair, **SLOW) for _ in range(2)]
    wait_until(lambda: daemon.metric(RUNNING) == 2)
    assert daemon.post("/v1/infer", files=pair).ok and daemon.metric(COMPUTED) == 1
    wait_until(lambda: daemon.metric(RUNNING) == 2)
    assert [show(daemon, job)["attempts"] for job in jobs] == [1, 1]


@pytest.mark.plain_build
def test_a_job_that_keeps_killing_its_process_is_failed_alone(start_site, slow_pair, pair):
    site = start_site("--cluster-lease-s", 1)
    deadly = submit(site.daemon, slow_pair, **SLOW)
    wait_until(lambda: site.computer.metric(RUNNING))
    bystander = submit(site.daemon, pair)
    for attempt in range(1, 6):
        wait_until(lambda n=attempt: show(site.daemon, deadly)["attempts"] == n)
        wait_until(lambda: site.computer.metric(RUNNING))
        site.computer.kill()
        site.computer.start()
    assert finished(site.daemon, deadly, "failed")["error"]["code"] == "too_many_attempts"
    assert finished(site.daemon, bystander)["attempts"] <= 2


@pytest.mark.plain_build
def test_a_stop_that_cuts_a_job_short_does_not_count_against_it(start_site, slow_pair):
    site = start_site("--drain-timeout-s", 0.1)
    job = submit(site.daemon, slow_pair, **SLOW)
    wait_until(lambda: site.computer.metric(RUNNING))
    with site.held():
        assert [show(site.daemon, job)[name] for name in ("status", "attempts")] == ["queued", 0]
        site.daemon.delete(path(job))


def test_a_job_keeps_its_model_and_camera(start_site, pair):
    site = start_site()
    daemon = site.daemon
    images = {side: pair[side] for side in ("left", "right")}
    query = {"model": "mine", "camera": "front"}
    with site.held():
        version = daemon.put("/v1/models/mine", data=renamed_model("car")).json()["version"]
        assert daemon.put("/v1/cameras/front", files={"calib": CALIB}).ok
        direct = untimed(daemon.post("/v1/infer", files=images, params=query))
        depth = daemon.post("/v1/infer/depth.png", files=images, params=query).content
        job = submit(daemon, images, key="pinned", **query)
        assert daemon.put("/v1/models/mine", data=renamed_model("lorry")).ok
        assert daemon.delete("/v1/models/mine").ok and daemon.delete("/v1/cameras/front").ok
        daemon.restart()
    assert finished(daemon, job)["model"] == {"name": "mine", "version": version}
    assert untimed(daemon.get(path(job, "result.json"))) == direct
    assert daemon.get(path(job, "depth.png")).content == depth
    assert submit(daemon, images, key="pinned", **query)["id"] == job["id"]
    calib = daemon.get(path(job, "inputs/calib")).content
    assert daemon.post("/v1/infer/depth.png", files=images | {"calib": calib}).content == depth

    archived = daemon.data_dir / f"models/archive/{version}.smrf"
    assert archived.exists()
    daemon.delete(path(job))
    wait_until(lambda: not archived.exists())


def test_one_car_cannot_starve_the_others(start_site, pair):
    site = start_site("--cluster-window", 2)
    daemon = site.daemon
    greedy, shared = (daemon.make_token(name, "upload") for name in ("greedy", "shared"))
    with site.held():
        flood = [submit(daemon, pair, token=greedy, vehicle=f"alias-{n}") for n in range(16)]
        flood += [submit(daemon, pair, token=shared, vehicle="busy") for _ in range(16)]
        late = submit(daemon, pair, token=shared, vehicle="quiet")
    finished(daemon, late, token=shared)
    for job in flood:
        finished(daemon, job, token=greedy if job["client"] == "greedy" else shared)
    admin = daemon.make_token("root", "admin")
    order = sorted(listed(daemon, admin), key=lambda job: job["finished_at"])
    assert ids(order).index(late["id"]) < 16


def test_a_car_sees_only_its_own_jobs(start_site, pair):
    daemon = start_site().daemon
    one, two = (daemon.make_token(name, "upload") for name in ("one", "two"))
    annotator = daemon.make_token("ann", "annotate")
    mine, theirs = (submit(daemon, pair, key="same", token=token) for token in (one, two))
    assert (mine["vehicle"], mine["client"]) == ("one", "one") and mine["id"] != theirs["id"]
    assert ids(listed(daemon, one)) == [mine["id"]] and listed(daemon, one, vehicle="two") == []
    problem(daemon.get("/v1/jobs?client=two", token=one), 403)
    assert ids(listed(daemon, annotator, client="two")) == [theirs["id"]]
    finished(daemon, theirs, token=annotator)
    for method, rest in [
        ("GET", ""),
        ("GET", "?wait=9"),
        ("GET", "/labels.png"),
        ("GET", "/inputs"),
        ("GET", "/inputs/left"),
        ("POST", "/cancel"),
        ("POST", "/retry"),
        ("DELETE", ""),
    ]:
        assert problem(daemon.call(method, path(theirs) + rest, one), 404)["code"] == "unknown_job"
        problem(daemon.call(method, path(theirs) + rest), 401)


def test_retention_deletes_only_what_has_finished_well(start_site, pair):
    site = start_site("--retention-days", 1e-9)
    daemon = site.daemon
    failed = submit(daemon, pair | {"left": pair["left"][:200] + bytes(500) + pair["left"][700:]})
    finished(daemon, failed, "failed")
    with site.held():
        queued, cancelled = submit(daemon, pair), submit(daemon, pair)
        daemon.post(path(cancelled, "cancel"))
        wait_until(lambda: ids(listed(daemon)) == ids([queued, failed]))
    wait_until(lambda: stored_files(daemon) == [f"{failed['id']}.inputs"])


def test_a_frame_is_named_by_its_left_image_or_else_by_its_metadata(daemon, pair):
    def name(filename, metadata):
        files = pair | {"left": (filename, pair["left"])}
        return submit(daemon, files, metadata=json.dumps(metadata))["name"]

    assert name("drive 2/ü.png", {"name": "other"}) == "drive 2/ü.png"
    assert name("left", {"name": "a/b"}) == "a/b"
    assert name("left", {"name": "ü" * 300}) == "ü" * 255
    assert name("left", {"name": 7}) is None
