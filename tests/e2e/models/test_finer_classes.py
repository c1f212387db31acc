"""A model's finer classes: the option `classes`, exports, and labels that name sets."""

import base64
import io
import json
import shutil
import zipfile

import numpy as np
import pytest
from support.classes import CLASSES, FINE_CLASSES
from support.daemon import problem, run_program
from support.fleet import finished, submit
from support.pairs import decode, encode
from support.results import map_of
from support.streets import render, street_files, street_paths

NAMES = [entry["name"] for entry in CLASSES]
FINE_NAMES = [entry["name"] for entry in FINE_CLASSES]


@pytest.fixture(scope="module")
def streets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streets")
    render(folder, 192, 64, count=2)
    return folder


def command(*arguments):
    done = run_program("stereomrf", *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def train(out, *arguments):
    return command("train", *arguments, "--learn", "net", "--steps", 1, "--threads", 1, "-o", out)


@pytest.fixture(scope="module")
def model(streets, daemon, tmp_path_factory):
    """Served as `fine`."""
    path = tmp_path_factory.mktemp("model") / "fine.smrf"
    assert "7 classes (19 as classes=cityscapes)" in train(path, streets)
    assert daemon.put("/v1/models/fine", data=path.read_bytes()).ok
    return path


def test_every_front_end_answers_in_the_classes_asked_for(daemon, streets, model, tmp_path):
    files, options = street_files(streets), {"model": "fine", "classes": "cityscapes"}
    assert (
        daemon.post("/v1/infer?model=fine&classes=default", files=files).json()["classes"] == NAMES
    )
    result = daemon.post("/v1/infer", files=files, params=options).json()
    assert result["classes"] == FINE_NAMES and len(result["beliefs"][0]) == 19
    assert result["colors"] == [entry["color"] for entry in FINE_CLASSES]
    labels = map_of(result["labels"])

    job = finished(daemon, submit(daemon, files, **options))
    assert np.array_equal(decode(daemon.get(f"/v1/jobs/{job['id']}/labels.png").content), labels)

    inputs = [
        {"name": name, "datatype": "BYTES", "shape": [1], "data": [base64.b64encode(data).decode()]}
        for name, data in files.items()
    ]
    body = {"inputs": inputs, "parameters": {"outputs": "labels", "classes": "cityscapes"}}
    tensors = daemon.post("/v2/models/fine/infer", json=body).json()["outputs"]
    assert [tensor["data"] for tensor in tensors] == [labels.ravel().tolist(), FINE_NAMES]

    left, right, calib = street_paths(streets).values()
    flags = ("--calib", calib, "--model", model, "--classes", "cityscapes")
    command("infer", left, right, *flags, "-o", tmp_path / "labels.png")
    assert np.array_equal(decode((tmp_path / "labels.png").read_bytes()), labels)


def test_a_model_lists_its_finer_classes(daemon, model):
    finer = daemon.get("/v1/models/fine").json()["finer"]
    assert (finer["name"], finer["classes"]) == ("cityscapes", FINE_NAMES)
    assert finer["groups"] == [entry["group"] for entry in FINE_CLASSES]


@pytest.mark.parametrize("route", ["/v1/infer", "/v1/jobs"])
def test_classes_that_it_cannot_give_are_refused(daemon, pair, model, route):
    for options, word in (
        ("classes=coco", "cityscapes"),
        ("classes=cityscapes&variant=Nw_EP", "learned"),
    ):
        assert (
            word in problem(daemon.post(f"{route}?model=fine&{options}", files=pair), 422)["detail"]
        )


def painted_job(daemon, files, name, **options):
    """An approved job that is one class all over."""
    job = finished(daemon, submit(daemon, files, model="fine", **options))
    path, hint = f"/v1/jobs/{job['id']}", {"box": [0, 0, 191, 63], "class": name, "spread": False}
    for version, route, body in ((0, "corrections", {"hints": [hint]}), (1, "approval", None)):
        reply = daemon.put(f"{path}/{route}", json=body, headers={"If-Match": f'"{version}"'})
        assert reply.ok, reply.text
    return job["id"]


def export(daemon, folder, *jobs):
    reply = daemon.get("/v1/export/dataset.zip", params={"jobs": ",".join(jobs)})
    zipfile.ZipFile(io.BytesIO(reply.content)).extractall(folder)
    return folder


def labelled(view):
    return {
        entry["name"]: entry["pixels"] // (192 * 64) for entry in view["classes"] if entry["pixels"]
    }


@pytest.mark.plain_build
def test_an_export_of_both_views_holds_no_contradiction(daemon, streets, model, tmp_path):
    files = street_files(streets)
    car = painted_job(daemon, files, "car", classes="cityscapes")
    vehicle = painted_job(daemon, files, "vehicle")
    for name, jobs in (("both", [car, vehicle]), ("fine", [car])):
        folder = export(daemon, tmp_path / name, *jobs)
        train(tmp_path / "new.smrf", folder)
        report = json.loads(command("eval", folder, "--json", "--model", tmp_path / "new.smrf"))
        assert [entry["name"] for entry in report["classes"]] == NAMES
        assert (labelled(report), labelled(report["finer"])) == ({"vehicle": len(jobs)}, {"car": 1})


@pytest.mark.plain_build
def test_labels_of_groups_keep_only_finer_classes_that_a_model_knows(
    daemon, streets, model, tmp_path
):
    folder = export(daemon, tmp_path / "set", painted_job(daemon, street_files(streets), "vehicle"))
    assert "19 as classes=cityscapes" in train(tmp_path / "m.smrf", folder, "--from", model)
    assert "7 classes, " in train(tmp_path / "m.smrf", folder)
    assert json.loads(command("eval", folder, "--json", "--model", model))["finer"] is None


def test_eval_scores_the_finer_classes_that_the_daemon_gives(daemon, streets, model):
    ids = np.array([entry["ids"][0] for entry in FINE_CLASSES])
    right = []
    for number in range(2):
        reply = daemon.post(
            "/v1/infer/labels.png?model=fine&classes=cityscapes",
            files=street_files(streets, number),
        )
        truth = decode((streets / f"semantic/{number:06}_10.png").read_bytes())
        right += list((ids[decode(reply.content)] == truth)[np.isin(truth, ids)])
    report = json.loads(command("eval", streets, "--json", "--model", model))
    assert report["finer"]["accuracy"] == pytest.approx(100 * np.mean(right))
    assert "With classes=cityscapes" in command("eval", streets, "--model", model)


def test_plain_labels_may_index_the_finer_classes(streets, model, tmp_path):
    for part, path in street_paths(streets).items():
        (tmp_path / part).mkdir()
        shutil.copy(path, tmp_path / part / f"a{path.suffix}")
    (tmp_path / "labels").mkdir()
    (tmp_path / "labels/a.png").write_bytes(
        encode(np.full((64, 192), FINE_NAMES.index("bus"), np.uint8))
    )
    report = json.loads(
        command("eval", tmp_path, "--json", "--model", model, "--classes=cityscapes")
    )
    assert (labelled(report), labelled(report["finer"])) == ({"vehicle": 1}, {"bus": 1})
