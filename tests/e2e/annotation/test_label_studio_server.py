"""A real Label Studio, set up as docs/annotation-tools.md says, with the daemon as its backend."""

import base64
import json

import numpy as np
import pytest
from support.daemon import ROOT, wait_until
from support.label_studio import (
    CONFIG,
    LEGACY_TOKEN,
    LabelStudio,
    brush_mask,
    left_half,
    masks,
    point,
    stored_labels,
)
from support.pairs import decode
from support.streets import render, street_files
from support.tools import installed, program, run, run_node

SIZE = 192, 64
SAMPLE = json.loads((ROOT / "clients/label-studio/tasks.json").read_text())[0]["data"]

pytestmark = pytest.mark.plain_build


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    """The folder that the sample task's paths start from."""
    folder = tmp_path_factory.mktemp("files")
    render(folder / "drive", *SIZE)
    return folder


@pytest.fixture(scope="module")
def street(root):
    return street_files(root / "drive")


@pytest.fixture(scope="module")
def unconfigured(tmp_path_factory):
    """Label Studio as it comes."""
    with LabelStudio(tmp_path_factory.mktemp("studio")) as studio:
        yield studio


@pytest.fixture(scope="module")
def bucket(seaweed):
    """What Label Studio needs to reach a bucket, by the names of its storage form."""
    endpoint, name = seaweed.url.rsplit("/", 1)
    key, secret = (seaweed.folder / "secret").read_text().strip().split(":")
    access = {"aws_access_key_id": key, "aws_secret_access_key": secret}
    return access | {"s3_endpoint": endpoint, "bucket": name, "region_name": "us-east-1"}


@pytest.fixture(scope="module")
def studio(tmp_path_factory, root, bucket):
    """It keeps its uploads in the bucket."""
    settings = {"ML_BLOCK_LOCAL_IP": "false", "SSRF_PROTECTION_ENABLED": "false"}
    settings["WEBHOOK_TIMEOUT"] = "100"
    settings |= {"LOCAL_FILES_SERVING_ENABLED": "true", "LOCAL_FILES_DOCUMENT_ROOT": str(root)}
    settings |= {
        "STORAGE_TYPE": "s3",
        "STORAGE_AWS_ENDPOINT_URL": bucket["s3_endpoint"],
        "STORAGE_AWS_BUCKET_NAME": bucket["bucket"],
        "STORAGE_AWS_REGION_NAME": bucket["region_name"],
        "STORAGE_AWS_ACCESS_KEY_ID": bucket["aws_access_key_id"],
        "STORAGE_AWS_SECRET_ACCESS_KEY": bucket["aws_secret_access_key"],
    }
    with LabelStudio(tmp_path_factory.mktemp("studio"), **settings) as studio:
        kinds = {"api_tokens_enabled": True, "legacy_api_tokens_enabled": True}
        studio.api("POST", "/jwt/settings", json=kinds)
        yield studio


@pytest.fixture
def backend(start_daemon, street):
    def start(studio, token, *flags):
        env = {"STEREOMRF_LABEL_STUDIO_TOKEN": token}
        daemon = start_daemon("--label-studio-url", studio.url, *flags, env=env)
        assert daemon.put("/v1/cameras/car-1", data=street["calib"]).ok
        return daemon

    return start


@pytest.fixture(scope="module")
def labels(daemon, street):
    result = daemon.post("/v1/infer", files=street).json()
    indices = decode(base64.b64decode(result["labels"]["data"]))
    return {result["classes"][index]: indices == index for index in np.unique(indices)}


def same_masks(prediction, labels):
    found = masks(prediction)
    return found.keys() == labels.keys() and all((found[n] == labels[n]).all() for n in labels)


def connect(studio, daemon, root, config=CONFIG, **more):
    """Makes a project with local files and a model, and gives the ids of both."""
    project = studio.create_project(config)
    storage = {"project": project, "path": str(root / "drive")}
    studio.api("POST", "/storages/localfiles/", json=storage)
    model = {"project": project, "url": daemon.url + "/label-studio", "is_interactive": True}
    connected = studio.api("POST", "/ml/", json=model | more)
    assert connected["state"] == "CO", connected
    return project, connected["id"]


def retrieve_predictions(studio, project, tasks):
    """What the Data Manager's action stores for each task."""
    query = {"id": "retrieve_tasks_predictions", "project": project}
    chosen = {"selectedItems": {"all": True, "excluded": []}}
    studio.api("POST", "/dm/actions", params=query, json=chosen)
    return [studio.api("GET", "/predictions/", params={"task": task}) for task in tasks]


def fetch_errors(daemon, **data):
    """Asks the daemon directly, for a Label Studio that will not."""
    body = {"tasks": [{"id": 1, "data": SAMPLE | data}], "label_config": CONFIG}
    errors = daemon.post("/label-studio/predict", json=body).json()["errors"]
    return " ".join(error["detail"] for error in errors)


def test_what_label_studio_refuses_by_default_is_explained(unconfigured, backend, street):
    studio = unconfigured
    daemon, project = backend(studio, studio.token), studio.create_project()
    model = {"project": project, "url": daemon.url + "/label-studio"}
    assert "reserved network" in studio.call("POST", "/api/ml/", json=model).text
    local = fetch_errors(daemon)
    assert "LOCAL_FILES_SERVING_ENABLED" in local and "token" not in local

    left, right = (studio.upload(project, f"é {s}.png", street[s]) for s in ("left", "right"))
    assert left.startswith("/data/upload/") and not fetch_errors(daemon, image=left, right=right)
    for token, advice in {LEGACY_TOKEN: "legacy token", "": "set label-studio-token"}.items():
        assert advice in fetch_errors(backend(studio, token), image=left, right=right)


@pytest.mark.parametrize("kind", ["personal", "legacy"])
def test_predictions_are_stored_once_and_a_failed_task_stays_open(
    studio, backend, root, labels, kind
):
    token = studio.token if kind == "personal" else LEGACY_TOKEN
    daemon = backend(studio, token)
    password = daemon.make_token("studio", "annotate")
    login = {"auth_method": "BASIC_AUTH", "basic_auth_user": "any", "basic_auth_pass": password}
    project, _ = connect(studio, daemon, root, **login)
    missing = SAMPLE | {"right": "/data/local-files/?d=elsewhere/1.png"}
    tasks = [studio.add_task(project, data) for data in (SAMPLE, missing, SAMPLE)]
    for _ in range(2):
        stored = retrieve_predictions(studio, project, tasks)
        assert [len(predictions) for predictions in stored] == [1, 0, 1]
    assert same_masks(stored[2][0], labels) and 0 < stored[2][0]["score"] <= 1
    failed = wait_until(lambda: daemon.events("label_studio_task_failed"))[0]
    assert "source storage" in failed["detail"] and token not in daemon.log()

    code = """import json, sys
from label_studio_sdk.converter.brush import decode_rle
print(json.dumps(decode_rle(json.load(sys.stdin))[3::4].tolist()))"""
    regions = [region["value"] for region in stored[0][0]["result"]]
    region = next(region for region in regions if region["brushlabels"] == ["ground"])
    python = installed("label-studio/bin/python")
    alpha = np.array(json.loads(run(python, "-c", code, stdin=json.dumps(region["rle"]))))
    assert ((alpha > 0) == labels[region["brushlabels"][0]].ravel()).all()


@pytest.mark.parametrize("presign", [True, False])
def test_images_in_a_bucket(studio, backend, root, street, labels, bucket, presign):
    daemon = backend(studio, studio.token, "--label-studio-hosts", bucket["s3_endpoint"])
    project, _ = connect(studio, daemon, root)
    studio.api("POST", "/storages/s3/", json=bucket | {"project": project, "presign": presign})
    left, right = (studio.upload(project, f"{s}.png", street[s]) for s in ("left", "right"))
    assert left.startswith(f"upload/{project}/")
    tasks = [
        studio.add_task(project, SAMPLE | {"image": start + left, "right": start + right})
        for start in ("", f"s3://{bucket['bucket']}/")
    ]
    stored = retrieve_predictions(studio, project, tasks)
    assert all(stored), daemon.events("label_studio_task_failed")
    assert all(same_masks(prediction, labels) for (prediction,) in stored)


def prompt(studio, model, task, *regions):
    body = {"task": task, "context": {"result": regions}}
    return studio.api("POST", f"/ml/{model}/interactive-annotating", json=body)


def test_clicks_and_boxes_are_answered_for_the_left_image_alone(studio, backend, root):
    daemon = backend(studio, studio.token)
    config = CONFIG.replace('value="$image"', 'valueList="$images"')
    project, model = connect(studio, daemon, root, config)
    task = studio.add_task(
        project, {"images": [SAMPLE["image"], SAMPLE["right"]], "camera": "car-1"}
    )
    on_left = point(96, 60, "people", SIZE, item_index=0)
    on_right = point(20, 10, "people", SIZE, item_index=1)

    answer = prompt(studio, model, task, on_left)["data"]
    people = masks(answer)["people"]
    assert people[60, 96] and [region["item_index"] for region in answer["result"]] == [0]
    assert (masks(prompt(studio, model, task, on_right, on_left)["data"])["people"] == people).all()
    refused = prompt(studio, model, task, on_left, on_right)
    assert "data" not in refused and "422" in refused["errors"][0]

    value = {"x": 25, "y": 50, "width": 25, "height": 25, "rectanglelabels": ["vehicle"]}
    boxed = prompt(studio, model, task, {"type": "rectanglelabels", "value": value})["data"]
    vehicle = masks(boxed)["vehicle"]
    assert 0 < vehicle.sum() == vehicle[32:49, 48:97].sum()


def test_a_click_in_the_editor_adds_its_object_to_the_prediction(studio, backend, root, labels):
    daemon = backend(studio, studio.token)
    project, _ = connect(studio, daemon, root)
    task = studio.add_task(project, SAMPLE)
    retrieve_predictions(studio, project, [task])
    url = f"{studio.url}/projects/{project}/data?task={task}"
    script = ROOT / "tests/e2e/web/label_studio.cjs"
    run_node(script, program("chromium"), url, studio.http.cookies["sessionid"])
    (annotation,) = studio.api("GET", f"/tasks/{task}/annotations/")
    *predicted, clicked = annotation["result"]
    assert same_masks({"result": predicted}, labels)
    assert clicked["value"]["brushlabels"] == ["people"] and brush_mask(clicked)[31:33, 95:97].any()

    stored = stored_labels(daemon, 1)
    assert (stored[brush_mask(clicked)] == "people").any() and (stored != "").all()
    for name, mask in labels.items():
        assert (stored[mask & ~brush_mask(clicked)] == name).all()


def test_a_daemon_with_tokens_asks_for_what_is_submitted(studio, backend, root):
    daemon = backend(studio, studio.token)
    password = daemon.make_token("studio", "annotate")
    daemon.http.headers["Authorization"] = f"Bearer {password}"
    login = {"auth_method": "BASIC_AUTH", "basic_auth_user": "any", "basic_auth_pass": password}
    config = CONFIG.replace("BrushLabels", "PolygonLabels")
    other = studio.create_project(config)
    foreign = studio.add_task(other, SAMPLE)
    studio.api("POST", f"/tasks/{foreign}/annotations/", json={"result": [left_half("sky")]})
    project, model = connect(studio, daemon, root, config, **login)
    task = studio.add_task(project, SAMPLE)

    made = studio.api("POST", f"/tasks/{task}/annotations/", json={"result": [left_half("tree")]})
    assert stored_labels(daemon, 1)[0, 95:97].tolist() == ["tree", ""]
    studio.api("PATCH", f"/annotations/{made['id']}/", json={"result": [left_half("ground")]})
    assert stored_labels(daemon, 2)[0, 95:97].tolist() == ["ground", ""]
    (job,) = daemon.get("/v1/jobs", params={"metadata.label_studio.task": task}).json()["jobs"]
    assert job["name"] == "drive/image_2/000000_10.png" and job["options"]["camera"] == "car-1"
    approver = daemon.get(f"/v1/jobs/{job['id']}/corrections").json()["approved_by"]
    assert approver == f"Label Studio user {made['completed_by']}"

    # Anyone may post an event, and what it claims is not stored.
    forged = {"action": "ANNOTATION_UPDATED", "annotation": {"result": [left_half("sky")]}}
    for ids in ((project, foreign), (other, foreign), (project, task)):
        event = forged | {"project": {"id": ids[0], "label_config": config}}
        event["task"] = {"id": ids[1], "data": SAMPLE}
        assert daemon.post("/label-studio/webhook", json=event, headers={"Authorization": None}).ok
    assert stored_labels(daemon, 3)[0, 0] == "ground"
    (failure,) = daemon.events("label_studio_annotation_failed")
    assert failure["code"] == "project_not_connected"

    assert daemon.delete(f"/v1/jobs/{job['id']}").ok
    studio.api("POST", f"/ml/{model}/train")
    assert stored_labels(daemon, 4)[0, 0] == "ground"


def test_polygons_pass_label_studios_own_validation(studio, backend, root):
    daemon = backend(studio, studio.token)
    project, _ = connect(studio, daemon, root, CONFIG.replace("BrushLabels", "PolygonLabels"))
    task = studio.add_task(project, SAMPLE)
    ((prediction,),) = retrieve_predictions(studio, project, [task])
    assert {region["type"] for region in prediction["result"]} == {"polygonlabels"}
    studio.api("POST", "/predictions/", json={"task": task, "result": prediction["result"]})
