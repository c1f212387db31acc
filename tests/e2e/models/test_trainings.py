"""Training on the server, promotion, rollback and relabelling."""

import sys

import numpy as np
import pytest
from support.annotation import PAINT, approve, corrected, done_job, id_of, refined, save
from support.backbones import install, tiny_backbone
from support.daemon import ROOT, problem, run_program, wait_until
from support.fleet import Site
from support.pairs import decode
from support.released import STORE_1
from support.trainings import (
    ENDLESS,
    QUICK,
    SIZE,
    approve_mask,
    finished,
    labels_of,
    rendered_frames,
    start,
    train,
    train_rival,
    version_of,
)

sys.path.insert(0, str(ROOT / "clients/python"))

import stereomrf

(RELEASED_MODEL,) = STORE_1.glob("data/models/archive/*.smrf")
ROAD_PATCH = np.full(SIZE[::-1], 255, np.uint8)  # labels that every model gets right
ROAD_PATCH[-8:-2, 60:90] = 1


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    return rendered_frames(tmp_path_factory.mktemp("streets"), 4)


def approve_all(daemon, frames, **query):
    jobs = [done_job(daemon, files, **query) for files in frames]
    for job in jobs:
        approve(daemon, job, 0)
    return jobs


def card_of(daemon, training):
    return daemon.get(f"/v1/versions/{training['version']}").json()


def promote(daemon, training, **body):
    return daemon.post(f"/v1/trainings/{training['id']}/promote", json=body)


def test_one_approved_job_gives_a_model_under_the_new_name(start_daemon, frames):
    daemon = start_daemon("--threads", 3)
    body = {"from": "street", "name": "tuned"}
    assert problem(daemon.post("/v1/trainings", json=body), 409)["code"] == "nothing_approved"
    (job,) = approve_all(daemon, frames[:1])
    unlabelled = done_job(daemon, frames[1])
    reply = daemon.post("/v1/trainings", json=body | QUICK)
    assert reply.status_code == 202 and reply.json()["status"] == "queued"
    assert reply.headers["Location"] == f"/v1/trainings/{reply.json()['id']}"
    training = finished(daemon, reply.json())
    assert training["served"] and training["progress"] == 1
    assert version_of(daemon, "tuned") == training["version"] != version_of(daemon, "street")
    agreement = labels_of(daemon, frames[2], "tuned") == labels_of(daemon, frames[2], "street")
    assert agreement.mean() > 0.97
    card = card_of(daemon, training)
    assert card["parent"] == {"name": "street", "version": version_of(daemon, "street")}
    assert card["approved_jobs"] == [id_of(job)] and card["non_commercial"]
    assert card["unlabelled_jobs"] == [id_of(unlabelled)]

    # Nothing could score it, until a frame of another street is approved.
    assert training["comparisons"][0]["verdict"] == "unknown"
    assert problem(promote(daemon, training, name="street"), 409)["code"] == "not_compared"
    approve(daemon, unlabelled, 0)
    (unseen,) = approve_all(daemon, frames[2:3])
    daemon.post(f"/v1/trainings/{training['id']}/compare", json={"against": "street"})
    (comparison,) = finished(daemon, training)["comparisons"]
    assert [frame["job"] for frame in comparison["frames"]] == [id_of(unseen)]
    assert comparison["accuracy"]["before"] == 100  # the labels are the parent's own

    daemon.restart()
    assert daemon.get("/v1/trainings").json()["trainings"][0]["comparisons"] == [comparison]
    assert daemon.delete(f"/v1/trainings/{training['id']}").status_code == 204
    assert daemon.get("/v1/trainings").json() == {"trainings": []}
    assert version_of(daemon, "tuned") == training["version"]


def test_a_worse_model_is_served_only_by_force_and_rolled_back_in_one_call(start_daemon, frames):
    daemon = start_daemon()
    street, drafts = version_of(daemon, "street"), [labels_of(daemon, f, "street") for f in frames]
    bad = train_rival(daemon, frames[0])
    assert not bad["served"] and version_of(daemon, "street") == street

    (honest,) = approve_all(daemon, frames[2:3])
    daemon.post(f"/v1/trainings/{bad['id']}/compare")
    _, comparison = finished(daemon, bad)["comparisons"]
    picture = daemon.get(f"/v1/versions/{bad['version']}/jobs/{id_of(honest)}/labels.png")
    truth, answer = drafts[2], decode(picture.content)
    padded = np.pad(truth, 1, mode="edge")
    inside = np.ones(truth.shape, bool)
    for shifted in (padded[2:, 1:-1], padded[:-2, 1:-1], padded[1:-1, 2:], padded[1:-1, :-2]):
        inside &= shifted == truth
    truth, answer = truth[inside], answer[inside]
    assert comparison["accuracy"]["after"] == pytest.approx(
        100 * (truth == answer).mean(), abs=0.01
    )
    (ground,) = (each for each in comparison["classes"] if each["name"] == "ground")
    iou = ((truth == 1) & (answer == 1)).sum() / ((truth == 1) | (answer == 1)).sum()
    assert ground["iou"] == {"before": 100, "after": pytest.approx(100 * iou, abs=0.01)}

    refusal = problem(promote(daemon, bad), 409)
    assert refusal["code"] == "worse_model" and "falls from 100.0" in refusal["detail"]
    assert version_of(daemon, "street") == street
    assert promote(daemon, bad, force=True).json()["version"] == bad["version"]
    daemon.restart()
    assert version_of(daemon, "street") == bad["version"]
    assert daemon.post("/v1/models/street/rollback").json()["built_in"]
    history = daemon.get("/v1/models/street/versions").json()["versions"]
    assert [(each["version"], each["reason"], each["training"]) for each in history] == [
        (street, "built_in", None),
        (bad["version"], "forced", bad["id"]),
        (street, "rollback", None),
    ]
    assert problem(daemon.post("/v1/models/street/rollback"), 409)["code"] == "no_earlier_version"
    forward = daemon.post("/v1/models/street/rollback", json={"version": bad["version"]})
    assert forward.json()["version"] == bad["version"]


def test_a_promotion_needs_a_score_against_what_the_name_serves_now(start_daemon, frames):
    daemon = start_daemon()
    for files in frames[:3]:
        approve_mask(daemon, done_job(daemon, files), ROAD_PATCH)
    first, second = train(daemon, "mine"), train(daemon, "mine", seed=2, **{"from": "street"})
    assert first["frames"]["held_out"] == 1 and first["frames"]["approved"] == 2
    against = [each["against"]["version"] for each in second["comparisons"]]
    assert against == [version_of(daemon, "street"), first["version"]]
    scored = {frame["job"] for frame in second["comparisons"][1]["frames"]}
    learned = card_of(daemon, first)["approved_jobs"] + card_of(daemon, second)["approved_jobs"]
    assert scored and not scored & set(learned)
    assert version_of(daemon, "mine") == first["version"]
    assert promote(daemon, second).json()["version"] == second["version"]
    assert problem(promote(daemon, first), 409)["code"] == "not_compared"


def test_frames_of_one_clip_are_not_split_between_learning_and_scoring(start_daemon, frames):
    daemon = start_daemon()
    clip = [
        done_job(daemon, files, vehicle="van", captured_at=f"2026-05-01T12:00:0{second}Z")
        for second, files in enumerate(frames[:3])
    ]
    for job in clip:
        approve(daemon, job, 0)
    training = train(daemon, "one-clip")
    assert training["frames"]["held_out"] == 0 and not training["comparisons"][0]["frames"]

    (other,) = approve_all(daemon, frames[3:])
    twin = done_job(daemon, frames[3], vehicle="bus")
    training = train(daemon, "two-clips")
    assert [frame["job"] for frame in training["comparisons"][0]["frames"]] == [id_of(other)]
    assert id_of(twin) not in card_of(daemon, training)["unlabelled_jobs"]


def test_a_training_can_be_cancelled_and_survives_a_stop_and_a_kill(start_daemon, frames):
    daemon = start_daemon()
    approve_all(daemon, frames[:1])
    endless, waiting = start(daemon, "endless", **ENDLESS), start(daemon, "waiting")
    path = f"/v1/trainings/{endless['id']}"
    for attempts, interrupt in ((1, daemon.stop), (1, daemon.kill)):
        wait_until(lambda: daemon.get(path).json()["status"] == "running")
        assert daemon.get(path).json()["attempts"] == attempts
        interrupt()
        daemon.start()
    wait_until(lambda: daemon.get(path).json()["stage"] == "training")
    assert daemon.get(path).json()["attempts"] == 2 and daemon.metric('trainings{status="queued"}')
    assert labels_of(daemon, frames[0], "street").size and done_job(daemon, frames[1])
    assert problem(daemon.delete(path), 409)["code"] == "wrong_training_status"
    assert problem(promote(daemon, endless), 409)["code"] == "training_has_no_model"
    assert daemon.post(f"{path}/cancel").json()["status"] == "cancelled"
    assert finished(daemon, waiting)["served"]
    assert daemon.get("/v1/models/endless").status_code == 404
    assert daemon.get(path).json()["status"] == "cancelled"


def test_too_little_memory_fails_the_training_and_says_what_it_needs(start_daemon, frames):
    daemon = start_daemon("--training-memory-mb", 20)
    approve_all(daemon, frames[:1])
    training = finished(daemon, start(daemon, "tuned"), "failed")
    assert "training-memory-mb is 20" in training["error"]["detail"]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ({}, 400, "needs a name"),
        ([], 400, "JSON object"),
        ({"name": "../up"}, 400, "name"),
        ({"name": "a", "form": "street"}, 400, "form"),
        ({"name": "a", "steps": "many"}, 400, "steps"),
        ({"name": "a", "from": "nothing"}, 404, "nothing"),
        ({"name": "a", "teacher": "nothing"}, 404, "nothing"),
    ],
)
def test_a_bad_request_says_what_is_wrong(daemon, body, status, words):
    assert words in problem(daemon.post("/v1/trainings", json=body), status)["detail"]


def test_only_an_admin_trains_and_deploys(start_daemon):
    daemon = start_daemon()
    token = daemon.make_token("ann", "annotate")
    assert daemon.get("/v1/trainings", token=token).status_code == 200
    for path in ("trainings", "trainings/0/promote", "models/street/rollback", "models/a/relabel"):
        problem(daemon.post(f"/v1/{path}", token=token), 403)


@pytest.mark.plain_build
def test_the_large_model_teaches_unasked_only_what_is_under_its_licence(
    start_daemon, frames, tmp_path
):
    backbones = install(tmp_path / "backbones", tiny_backbone())
    daemon = start_daemon("--backbone-dir", backbones)
    approve_all(daemon, frames[:1])
    done_job(daemon, frames[1])

    rendered_frames(tmp_path / "streets", 1)
    for name, flags in (("street-large", ("--backbone", "tiny")), ("own", ())):
        flags += ("--backbone-dir", backbones, "--steps", 1, "--learn", "net", "--threads", 1)
        done = run_program("stereomrf", "train", tmp_path / "streets", "-o", tmp_path / "m", *flags)
        assert done.returncode == 0, done.stderr
        assert daemon.put(f"/v1/models/{name}", data=(tmp_path / "m").read_bytes()).ok
    taught = train(daemon, "taught", teacher="auto", **{"from": "street"})
    assert taught["teacher"]["name"] == "street-large" and taught["frames"]["unlabelled"] == 1
    assert card_of(daemon, train(daemon, "own", teacher="taught"))["non_commercial"]
    assert not daemon.get(f"/v1/versions/{version_of(daemon, 'own')}").json()["non_commercial"]
    for parent, teacher in (("own", None), ("starter", None), ("taught", taught["teacher"])):
        assert start(daemon, "next", teacher="auto", **{"from": parent})["teacher"] == teacher


def test_relabelling_leaves_corrected_and_approved_jobs_alone(start_daemon, frames):
    daemon = start_daemon()
    plain, other_car, edited, approved = (
        done_job(daemon, files, vehicle=vehicle) for files, vehicle in zip(frames, "abaa")
    )
    fine = done_job(daemon, frames[0], vehicle="a", classes="cityscapes")
    assert save(daemon, edited, 0, PAINT).ok
    approve(daemon, approved, 0)
    before = {job: corrected(daemon, job) for job in (plain, other_car, edited, approved)}
    refined(daemon, plain)  # so that the old frame is in the cache
    assert daemon.put("/v1/models/next", data=RELEASED_MODEL.read_bytes()).ok

    reply = daemon.post("/v1/models/next/relabel?vehicle=a").json()
    assert [reply[name] for name in ("queued", "corrected", "unsuited")] == [1, 2, 1]
    job = daemon.get(f"{plain}?wait=100").json()
    assert job["status"] == "done" and job["model"] == reply["model"]
    assert daemon.get(f"{plain}/result.json").json()["model"] == reply["model"]
    due = labels_of(daemon, frames[0], "next")
    assert (due != before.pop(plain)).any()
    assert (corrected(daemon, plain) == due).all() and (refined(daemon, plain) == due).all()
    assert daemon.post("/v1/models/next/relabel?vehicle=a").json()["up_to_date"] == 1
    problem(save(daemon, plain, 0, PAINT), 412)
    assert daemon.get(f"{plain}/corrections").headers["ETag"] == '"1"'
    assert save(daemon, plain, 1, PAINT).json()["version"] == 2
    for job, labels in before.items():
        assert (corrected(daemon, job) == labels).all()
    assert daemon.get(fine).json()["model"]["name"] == "street"


@pytest.mark.plain_build
def test_a_gateway_trains_from_a_bucket_and_its_nodes_relabel(seaweed, frames, tmp_path):
    with Site(tmp_path, *seaweed.prefix().flags, workers=1) as site:
        daemon = site.daemon
        approve_all(daemon, frames[:1])
        old = done_job(daemon, frames[1])
        model = {"name": "tuned", "version": train(daemon, "tuned")["version"]}
        assert daemon.post("/v1/models/tuned/relabel").json()["queued"] == 1
        for job in (old, done_job(daemon, frames[2], model="tuned")):
            assert daemon.get(f"{job}?wait=100").json()["model"] == model
            assert daemon.get(f"{job}/result.json").json()["model"] == model


def test_the_python_client_trains_promotes_and_rolls_back(start_daemon, frames):
    daemon = start_daemon()
    street, (learned,) = version_of(daemon, "street"), approve_all(daemon, frames[:1])
    with stereomrf.Client(daemon.url) as client:
        training = client.train("tuned", from_="street", **QUICK).wait()
        assert [each.id for each in client.trainings()] == [training.id] and training.progress == 1
        assert client.version(training.json["version"])["approved_jobs"] == [id_of(learned)]
        with pytest.raises(stereomrf.Error, match="another drive"):
            training.promote("street")
        approve_mask(daemon, done_job(daemon, frames[1]), ROAD_PATCH)
        assert training.promote("street")["version"] == training.json["version"]
        assert client.relabel("street")["corrected"] == 2
        assert (
            client.rollback("street")["version"]
            == street
            == client.versions("street")[0]["version"]
        )
    keyed = {"json": {"name": "once"} | QUICK, "headers": {"Idempotency-Key": "k"}}
    assert len({daemon.post("/v1/trainings", **keyed).json()["id"] for _ in range(2)}) == 1


@pytest.mark.plain_build
def test_a_class_that_no_model_knew_is_learned(start_daemon, frames):
    daemon = start_daemon()
    classes = daemon.get("/v1/models/street").json()["classes"]
    body = {"from": "street", "classes": [*classes, {"name": "lane", "from": "ground"}, "sidewalk"]}
    assert daemon.put("/v1/models/team/classes", json=body).ok
    lane = len(classes)
    job = done_job(daemon, frames[0], model="team")
    labels = corrected(daemon, job)
    labels[-12:] = lane
    approve_mask(daemon, job, labels)
    train(daemon, "tuned", steps=20, **{"from": "street"})
    assert daemon.get("/v1/models/tuned").json()["classes"][lane:] == ["lane", "sidewalk"]
    found = labels_of(daemon, frames[0], "tuned") == lane
    assert found[-12:].mean() > 0.5 and not found[:12].any()
