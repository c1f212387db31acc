"""The Label Studio backend's routes, called directly, with images on hosts that can misbehave.

test_label_studio_server.py has the real Label Studio.
"""

import base64
import json
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
import requests
from support.annotation import PAINT, done_job, id_of, save
from support.daemon import ROOT, Daemon, problem, run_program, wait_until
from support.host import Host
from support.label_studio import CONFIG, left_half, masks, point, stored_labels
from support.models import renamed_model, serve_finer_model
from support.pairs import decode
from support.streets import render, street_files

SIZE = WIDTH, HEIGHT = 192, 64
SAMPLE = json.loads((ROOT / "clients/label-studio/tasks.json").read_text())[0]["data"]
SECRET = "legacy-secret"


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    folder = tmp_path_factory.mktemp("street")
    render(folder, WIDTH, HEIGHT)
    return street_files(folder)


@pytest.fixture(scope="module")
def studio(street):
    with Host() as host:
        host.paths |= {SAMPLE["image"]: street["left"], SAMPLE["right"]: street["right"]}
        yield host


@pytest.fixture(scope="module")
def bucket(street):
    with Host() as host:
        host.paths["/left.png?signature=private"] = street["left"]
        yield host


@pytest.fixture(scope="module")
def daemon(tmp_path_factory, street, studio, bucket):
    flags = ["--label-studio-url", studio.url + "/", "--label-studio-hosts", bucket.address]
    flags += ["--max-body-mb", 1, "--workers", 2]
    env = {"STEREOMRF_LABEL_STUDIO_TOKEN": SECRET, "http_proxy": bucket.url}
    with Daemon(tmp_path_factory.mktemp("daemon"), *flags, env=env) as running:
        assert running.put("/v1/cameras/car-1", data=street["calib"]).ok
        yield running
        assert SECRET not in running.log() and "private" not in running.log()
    assert all(authorization is None for _, authorization in bucket.seen)


@pytest.fixture(scope="module")
def native(daemon, street):
    result = daemon.post("/v1/infer", files=street).json()
    labels = decode(base64.b64decode(result["labels"]["data"]))
    return {name: labels == index for index, name in enumerate(result["classes"])}


def call(*changes, config=CONFIG, prompts=None):
    return {
        "tasks": [
            {"id": 7 + i, "data": SAMPLE | change} for i, change in enumerate(changes or [{}])
        ],
        "project": "1.1700000000",
        "label_config": config,
        "params": {"login": None, "password": None, "context": prompts and {"result": prompts}},
    }


def predict(daemon, *changes, **options):
    reply = daemon.post("/label-studio/predict", json=call(*changes, **options))
    assert reply.status_code == 200, reply.text
    return reply.json()


def failure(daemon, **change):
    reply = predict(daemon, change)
    assert reply["results"] == [[]]
    return reply["errors"][0]


def test_brush_regions_are_the_native_labels(daemon, native):
    version = daemon.post("/label-studio/setup", json={"schema": CONFIG}).json()["model_version"]
    (entry,) = predict(daemon)["results"]
    assert entry["model_version"] == version and 0 < entry["score"] <= 1
    found = masks(entry)
    assert len(found) > 2 and set(found) == {name for name, mask in native.items() if mask.any()}
    assert all(np.array_equal(mask, native[name]) for name, mask in found.items())
    assert len({region["id"] for region in entry["result"]}) == len(entry["result"]) > len(found)
    for region in entry["result"]:
        assert (region["from_name"], region["to_name"]) == ("labels", "image")
        assert region["type"] == "brushlabels" and 0 < region["score"] <= 1


def test_polygons_aliases_and_image_lists(daemon, native):
    config = """<View><Image name="v" valueList="$views"/>
      <PolygonLabels name="a&quot;b" toName="v">
        <Label value="Road" alias="r" predicted_values="people, Ground"/><Label value="Cat"/>
      </PolygonLabels></View>"""
    views = {"views": [SAMPLE["image"], SAMPLE["right"]]}
    body = call(views, config=config)
    del body["tasks"][0]["data"]["right"]
    filled = np.zeros((HEIGHT * 4, WIDTH * 4), np.uint8)
    for region in daemon.post("/label-studio/predict", json=body).json()["results"][0]["result"]:
        assert region["value"]["polygonlabels"] == ["r"] and region["item_index"] == 0
        assert (region["type"], region["from_name"]) == ("polygonlabels", 'a"b')
        points = np.array(region["value"]["points"]) * (WIDTH, HEIGHT) / 25
        cv2.fillPoly(filled, [points.round().astype(np.int32)], 1)
    assert (filled[2::4, 2::4] == (native["ground"] | native["people"])).mean() > 0.98


@pytest.mark.plain_build
def test_labels_that_name_finer_classes_get_those(start_daemon, studio, street, tmp_path):
    env = {"STEREOMRF_LABEL_STUDIO_TOKEN": SECRET}
    daemon = start_daemon("--label-studio-url", studio.url, env=env)
    daemon.put("/v1/cameras/car-1", data=street["calib"])
    render(tmp_path, WIDTH, HEIGHT)
    serve_finer_model(daemon, tmp_path)

    def answer(config, prompts=None):
        body = call(config=config, prompts=prompts)
        return masks(daemon.post("/label-studio/fine/predict", json=body).json()["results"][0])

    for classes, clicked in (("default", "people"), ("cityscapes", "bicycle")):
        result = daemon.post(f"/v1/infer?model=fine&classes={classes}", files=street).json()
        labels = decode(base64.b64decode(result["labels"]["data"]))
        tags = "".join(f'<Label value="{name}"/>' for name in [*result["classes"], "car"])
        config = f"""<View><Image name="image" value="$image"/>
          <BrushLabels name="labels" toName="image">{tags}</BrushLabels></View>"""
        found = answer(config)
        assert len(found) == len(np.unique(labels))
        assert all(
            (mask == (labels == result["classes"].index(n))).all() for n, mask in found.items()
        )
        assert answer(config, [point(96, 60, clicked, SIZE)])[clicked][60, 96]


def test_a_failed_task_keeps_its_place(daemon):
    swapped = {"image": SAMPLE["right"], "right": SAMPLE["image"]}
    changes = [
        {"right": "/gone"},
        {},
        {"camera": "none"},
        {"right": 3},
        {"camera": ""},
        swapped,
        {},
    ]
    reply = predict(daemon, *changes)
    sound = ({}, {"camera": ""})
    assert [bool(entry) for entry in reply["results"]] == [change in sound for change in changes]
    assert [(error["task"], error["code"]) for error in reply["errors"]] == [
        (7, "fetch_failed"),
        (9, "unknown_camera"),
        (10, "bad_task"),
        (12, "pair_swapped"),
    ]
    wait_until(lambda: daemon.events("label_studio_task_failed"))


@pytest.mark.parametrize(
    "config, status, words",
    [
        ("<View>", 400, "not valid XML"),
        ("<View/>", 422, "no BrushLabels"),
        (CONFIG.replace('name="image"', 'name="x"'), 422, "no Image"),
        (CONFIG.replace('<Label value="', '<Label value="x'), 422, "classes are vehicle"),
    ],
)
def test_a_config_that_cannot_be_answered(daemon, config, status, words):
    reply = daemon.post("/label-studio/predict", json=call(config=config))
    assert words in problem(reply, status)["detail"]


def test_prompts_return_their_object_from_a_cached_frame(daemon, studio):
    found = masks(predict(daemon, prompts=[point(96, 60, "people", SIZE)])["results"][0])
    assert list(found) == ["people"] and found["people"][60, 96]
    assert cv2.connectedComponents(found["people"].astype(np.uint8))[0] == 2
    downloads = len(studio.seen)

    prompts = [point(96, 60, "ground", SIZE), point(120, 56, "ground", SIZE, is_positive=False)]
    ground = masks(predict(daemon, prompts=prompts)["results"][0])["ground"]
    assert ground[60, 96] and not ground[56, 120]

    value = {"x": 25, "y": 50, "width": 25, "height": 25, "rectanglelabels": ["vehicle"]}
    boxed = predict(daemon, prompts=[{"type": "rectanglelabels", "value": value}])
    vehicle = masks(boxed["results"][0])["vehicle"]
    assert 0 < vehicle.sum() == vehicle[32:49, 48:97].sum()
    assert len(studio.seen) == downloads

    unknown = daemon.post("/label-studio/predict", json=call(prompts=[point(1, 1, "cat", SIZE)]))
    assert "cat" in problem(unknown, 422)["detail"]


def test_images_by_url_by_redirect_and_inline(daemon, studio, bucket, street):
    signed = bucket.url + "/left.png?signature=private"
    studio.paths |= {"/a%20%C3%A9.png": street["left"], "/moved": signed}
    inline = "data:image/png;base64," + base64.b64encode(street["left"]).decode()
    values = ["/a é.png", "/moved", signed, inline, studio.url + SAMPLE["image"]]
    reply = predict(daemon, *({"image": value} for value in values))
    assert not reply["errors"] and len({entry["score"] for entry in reply["results"]}) == 1
    assert {authorization for _, authorization in studio.seen} == {f"Token {SECRET}"}
    bucket.paths["/closed"] = 403
    assert "token" not in failure(daemon, image=bucket.url + "/closed")["detail"]


def test_only_the_named_hosts_are_reached(daemon, studio, bucket, street, tmp_path):
    (tmp_path / "left.png").write_bytes(street["left"])
    with Host() as stranger:
        stranger.paths["/left.png"] = street["left"]
        url = stranger.url + "/left.png?signature=private"
        studio.paths |= {"/away": url, "/circle": "/circle", "/file": f"file://{tmp_path}/left.png"}
        for value in (url, "/away", f"http://{studio.address}@{stranger.address}/left.png"):
            assert failure(daemon, image=value)["code"] == "host_not_allowed"
        assert not stranger.seen
    for value in ("/file", f"file://{tmp_path}/left.png", "left.png"):
        assert failure(daemon, image=value)["code"] == "bad_url"
    assert "redirects" in failure(daemon, image="/circle")["detail"]
    bucket.paths["/large"] = bytes(2**20 + 1)
    assert failure(daemon, image=bucket.url + "/large")["code"] == "image_too_large"


def test_nothing_is_fetched_by_default(start_daemon, bucket):
    daemon, before = start_daemon(), len(bucket.seen)
    daemon.post("/label-studio/setup", json={"hostname": bucket.url, "access_token": "x"})
    for value in (bucket.url + "/left.png", SAMPLE["image"]):
        assert failure(daemon, image=value, camera=None)["code"] == "host_not_allowed"
    assert len(bucket.seen) == before


def test_a_label_studio_under_a_prefix_and_a_slow_one(start_daemon, street):
    with Host() as studio:
        studio.paths["/ls/data/upload/1/left.png"] = street["left"]
        studio.paths |= {"/ls" + SAMPLE["right"]: street["right"], "/ls/slow": "stall"}
        daemon = start_daemon("--label-studio-url", studio.url + "/ls")
        daemon.put("/v1/cameras/car-1", data=street["calib"])
        values = [start + "upload/1/left.png" for start in ("", "/data/", "/ls/data/")]
        assert not predict(daemon, *({"image": value} for value in values))["errors"]

        daemon.flags += ["--label-studio-timeout-s", "1"]
        daemon.restart()
        assert failure(daemon, image="/slow")["code"] == "fetch_timed_out"


def test_a_batch_under_way_at_shutdown_is_answered_in_part(start_daemon, street):
    with Host() as studio, ThreadPoolExecutor() as pool:
        studio.paths["/slow"] = "stall"
        daemon = start_daemon("--label-studio-url", studio.url)
        pending = pool.submit(predict, daemon, *[{"image": "/slow", "camera": None}] * 3)
        wait_until(lambda: studio.seen)
        daemon.process.terminate()
        wait_until(lambda: daemon.events("draining"))
        studio.closing.set()
        reply = pending.result()
        assert daemon.process.wait(120) == 0
    assert reply["results"] == [[], [], []] and reply["errors"][1]["code"] == "batch_cut_short"


def test_the_webhook_stores_each_annotation_once_and_spares_later_work(start_daemon, street):
    daemon = start_daemon()
    job = done_job(daemon, street)
    config = CONFIG.replace('value="tree"', 'value="Green" predicted_values="tree"')

    def send(*regions, data=None, **more):
        annotation = {"result": regions, "completed_by": 4, "updated_at": "2020-01-01T00:00:00Z"}
        event = {"action": "ANNOTATION_CREATED", "project": {"id": 1, "label_config": config}}
        event["task"] = {"id": 2, "data": data or {"job": id_of(job)}}
        event["annotation"] = annotation | more
        assert daemon.post("/label-studio/webhook", json=event).json() == {}

    send(left_half("sky"), was_cancelled=True)
    send(left_half("Green"), left_half("sky", to_name="right"), point(3, 3, "people", SIZE))
    assert stored_labels(daemon, 1)[3, [3, 95, 96]].tolist() == ["tree", "tree", ""]
    send(left_half("Green"))
    stored_labels(daemon, 2)
    assert save(daemon, job, 1, PAINT).ok

    send(left_half("sky"))
    send(left_half("guard rail"), updated_at="2100-01-01T00:00:00Z")
    cut = {"type": "brushlabels", "value": {"rle": [0, 0, 192, 0, 57], "brushlabels": ["sky"]}}
    send(cut, updated_at="2100-01-01T00:00:00Z")
    urls = {s: "data:image/png;base64," + base64.b64encode(street[s]).decode() for s in street}
    send(left_half("sky"), data={"image": urls["left"], "right": urls["right"]})
    assert stored_labels(daemon, 3)[0, 0] == "sky"
    codes = [event["code"] for event in daemon.events("label_studio_annotation_failed")]
    assert codes == ["corrections_exist", "unknown_class", "bad_annotation"]
    assert daemon.get(f"{job}/corrections").json()["version"] == 2
    assert len(daemon.get("/v1/jobs").json()["jobs"]) == 2


def test_access_and_versions(start_daemon, street):
    daemon = start_daemon("--label-studio-camera", "car-1")

    def version(prefix="/label-studio"):
        return daemon.post(prefix + "/setup", json={}).json()["model_version"]

    first = version()
    daemon.put("/v1/cameras/car-1", data=street["calib"])
    assert daemon.put("/v1/models/mine", data=renamed_model("car")).ok
    assert len({first, version(), version("/label-studio/mine")}) == 3
    problem(daemon.post("/label-studio/absent/setup", json={}), 404)

    annotator, car = daemon.make_token("studio", "annotate"), daemon.make_token("car", "upload")
    for route, body in (("setup", {}), ("predict", call())):
        path = f"/label-studio/{route}"
        problem(daemon.post(path, json=body), 401)
        problem(daemon.post(path, json=body, auth=("any", car)), 403)
        assert daemon.post(path, json=body, auth=("any", annotator)).ok
    assert daemon.get("/label-studio/health").json()["status"] == "UP"
    event = {"action": "ANNOTATION_CREATED", "annotation": "x" * 3_000_000}
    assert daemon.post("/label-studio/webhook", json=event).json() == {}


@pytest.mark.parametrize("flag, value", [("url", "studio:8080"), ("hosts", "*.example")])
def test_a_wrong_setting_stops_the_daemon(tmp_path, flag, value):
    flags = ("--listen", "127.0.0.1:0", "--data-dir", tmp_path, f"--label-studio-{flag}", value)
    for only_check in ([], ["--check-config"]):
        done = run_program("stereomrfd", *flags, *only_check)
        assert done.returncode != 0 and f"label-studio-{flag}" in done.stderr


@pytest.mark.concurrent
def test_batches_and_prompts_at_once(daemon):
    def send(number):
        body = call({}, prompts=[point(96, 60, "sky", SIZE)]) if number % 2 else call({}, {})
        with requests.Session() as http:
            http.trust_env = False
            reply = http.post(daemon.url + "/label-studio/predict", json=body, timeout=120).json()
        return [region["value"] for entry in reply["results"] for region in entry["result"]]

    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(send, range(8)))
    assert replies[0] and replies[1] and replies == replies[:2] * 4
