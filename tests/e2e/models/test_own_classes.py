"""A team's own classes: a model made from another at once, and labels from before it."""

import io
import json
import zipfile

import numpy as np
import pytest
from support.annotation import approve, at_version, corrected, done_job, id_of, save
from support.daemon import Daemon, problem, run_program
from support.pairs import decode, encode
from support.released import copy_store_1
from support.streets import render, street_files
from support.trainings import approve_mask, labels_of, train

WIDTH, HEIGHT = 192, 64
STREET = ["vehicle", "ground", "building", "people", "tree", "sky", "other"]
RAIL = {"name": "guard rail", "from": "other", "color": "#123456"}
OWN = [*STREET, "sidewalk", RAIL]
WIDE_SIDEWALK = 3  # the seed of a street that has one
SIDEWALK_ID = 8


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("street")
    render(folder, WIDTH, HEIGHT)
    return street_files(folder)


def define(daemon, name, classes, parent="street"):
    return daemon.put(f"/v1/models/{name}/classes", json={"from": parent, "classes": classes})


def names_of(daemon, files, model):
    names = daemon.get(f"/v1/models/{model}").json()["classes"]
    return np.array(names)[labels_of(daemon, files, model)]


def test_own_classes_can_be_annotated_at_once(daemon, tmp_path):
    render(tmp_path, WIDTH, HEIGHT, seed=WIDE_SIDEWALK, varied=True)
    files = street_files(tmp_path, WIDE_SIDEWALK)
    hints = [{"x": 9, "y": 60, "class": "sidewalk"}, {"box": [4, 4, 30, 12], "class": "guard rail"}]
    assert problem(save(daemon, done_job(daemon, files), 0, *hints), 422)["code"] == "unknown_class"
    reply = define(daemon, "ours", OWN)
    assert reply.status_code == 201, reply.text
    model = reply.json()
    assert model["classes"] == [*STREET, "sidewalk", "guard rail"]
    assert model["colors"][-2:] == ["#f423e8", "#123456"]

    before, after = names_of(daemon, files, "street"), names_of(daemon, files, "ours")
    paved = decode((tmp_path / f"semantic/{WIDE_SIDEWALK:06}_10.png").read_bytes()) == SIDEWALK_ID
    assert (after[paved] == "sidewalk").mean() > 0.5 and "guard rail" not in after
    assert (np.where(after == "sidewalk", "ground", after) == before).mean() > 0.98
    job = done_job(daemon, files, model="ours")
    assert save(daemon, job, 0, *hints).ok
    assert corrected(daemon, job)[[60, 8], [9, 9]].tolist() == [7, 8]

    assert problem(define(daemon, "ours", STREET), 409)["code"] == "model_exists"
    again = define(daemon, "ours", [*STREET, "sidewalk", "guard rail", "pole"], parent="ours")
    assert again.status_code == 200 and "fence/guard rail" in again.json()["finer"]["classes"]


def test_the_narrowest_claim_wins(daemon):
    classes = [{"name": "rest", "from": "*"}, {"name": "floor", "from": "ground"}, "terrain"]
    classes += [{"name": "two wheels", "from": ["bicycle", "motorcycle"]}, "vehicle"]
    finer = define(daemon, "narrow", classes).json()["finer"]
    groups = dict(zip(finer["classes"], finer["groups"]))
    asked = ("road", "terrain", "bicycle", "bus", "sky")
    assert [groups[name] for name in asked] == ["floor", "terrain", "two wheels", "vehicle", "rest"]


@pytest.mark.parametrize(
    "classes, status, words",
    [
        (["road", "sky"], 422, "no class starts from sidewalk, building"),
        ([*STREET, "guard rail"], 422, 'Say in "from"'),
        ([*STREET, {"name": "a", "from": "fance"}], 422, '"fance"'),
        ([*STREET, {"name": "a", "from": []}], 400, "a list of names"),
        ([*STREET, {"name": "a" * 60, "from": "sky"}], 422, "shorter"),
        ([*STREET, "sky"], 400, "two classes"),
        ([*STREET, 7], 400, "class 7"),
        ([*STREET, *({"name": f"{n}", "from": "sky"} for n in range(46))], 422, "more than 64"),
        (["sky"], 400, "2 to 64"),
    ],
)
def test_a_bad_list_is_refused_with_its_cause(daemon, classes, status, words):
    assert words in problem(define(daemon, "bad", classes), status)["detail"]
    problem(daemon.get("/v1/models/bad"), 404)


def filled(daemon, files, index, **query):
    job = done_job(daemon, files, **query)
    approve_mask(daemon, job, np.full((HEIGHT, WIDTH), index, np.uint8))
    return job


def meanings(daemon, folder, jobs):
    """The finer classes that each job's one label stands for in an export for training."""
    reply = daemon.get("/v1/export/dataset.zip", params={"jobs": ",".join(map(id_of, jobs))})
    zipfile.ZipFile(io.BytesIO(reply.content)).extractall(folder)
    classes = json.loads((folder / "classes.json").read_text())
    finer = classes["finer"]["classes"]
    sets = {i: {entry["name"]} for entry in finer for i in entry.get("ids", [])}
    sets |= {i: set(entry["classes"]) for entry in classes.get("sets", []) for i in entry["ids"]}
    for group in classes["classes"]:
        members = {entry["name"] for entry in finer if entry["group"] == group["name"]}
        sets |= dict.fromkeys(group.get("ids", []), members)
    pictures = [(folder / f"labels/{id_of(job)}.png").read_bytes() for job in jobs]
    return [sets[decode(picture)[0, 0]] for picture in pictures]


@pytest.mark.plain_build
def test_labels_from_before_stand_for_sets_of_the_new_classes(start_daemon, files, tmp_path):
    daemon = start_daemon()
    jobs = [filled(daemon, files, STREET.index(name)) for name in ("ground", "other")]
    assert define(daemon, "ours", OWN).ok
    jobs += [filled(daemon, files, index, model="ours") for index in (1, 6, 7, 8)]
    other = {"fence", "pole", "traffic light", "traffic sign"}
    assert meanings(daemon, tmp_path / "set", jobs) == [
        {"road", "sidewalk", "terrain"},
        other | {"fence/guard rail"},
        {"road", "terrain"},
        other,
        {"sidewalk"},
        {"fence/guard rail"},
    ]

    (tmp_path / "ours.smrf").write_bytes(daemon.get("/v1/models/ours/file").content)
    flags = ("--from", tmp_path / "ours.smrf", "--steps", 1, "--threads", 1, "--learn", "net")
    done = run_program("stereomrf", "train", tmp_path / "set", *flags, "-o", tmp_path / "new.smrf")
    assert done.returncode == 0, done.stderr
    made = daemon.put("/v1/models/offline", data=(tmp_path / "new.smrf").read_bytes()).json()
    train(daemon, "tuned", **{"from": "ours"})
    tuned = daemon.get("/v1/models/tuned").json()
    assert made["classes"] == tuned["classes"] == [*STREET, "sidewalk", "guard rail"]


def test_a_model_and_labels_of_the_release_take_part(tmp_path, files):
    daemon = Daemon(tmp_path)
    old = f"/v1/jobs/{copy_store_1(daemon.data_dir)['approved']['job']['id']}"
    (released,) = (daemon.data_dir / "models/archive").iterdir()
    file = released.read_bytes()
    with daemon:
        assert daemon.put("/v1/models/old", data=file).ok
        split = define(daemon, "split", [*STREET, {"name": "kerb", "from": "ground"}], parent="old")
        assert split.json()["finer"]["classes"] == [*STREET, "ground/kerb"]
        assert (names_of(daemon, files, "split") == names_of(daemon, files, "old")).mean() > 0.9

        labels = np.full_like(corrected(daemon, old), STREET.index("ground"))
        version = daemon.get(f"{old}/corrections").json()["version"]
        path = f"{old}/corrections/labels.png"
        assert daemon.put(path, data=encode(labels), headers=at_version(version)).ok
        approve(daemon, old, version + 1)
        assert define(daemon, "ours", OWN).ok
        jobs = [old, filled(daemon, files, 7, model="ours")]
        assert meanings(daemon, tmp_path / "set", jobs)[0] == {"road", "sidewalk", "terrain"}
