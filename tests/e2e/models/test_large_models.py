"""Models that take a backbone's features, from training to serving."""

import shutil

import numpy as np
import pytest
from support.backbones import install, tiny_backbone
from support.classes import FINE_CLASSES
from support.daemon import problem, run_program
from support.fleet import Site, finished, submit, untimed
from support.pairs import decode
from support.streets import render, street_files, street_paths
from support.tools import installed


@pytest.fixture(scope="module")
def streets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streets")
    render(folder, 192, 64, count=2)
    return folder


@pytest.fixture(scope="module")
def backbones(tmp_path_factory):
    return install(tmp_path_factory.mktemp("backbones"), tiny_backbone())


def train(streets, out, backbones, *flags):
    common = ("--learn", "net", "--steps", 1, "--threads", 1, "--backbone-dir", backbones)
    done = run_program("stereomrf", "train", streets, "-o", out, *common, *flags)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def model(streets, backbones, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "big.smrf"
    assert "backbone tiny" in train(streets, path, backbones, "--backbone", "tiny")
    return path


def infer(streets, model, out, *flags):
    paths = street_paths(streets)
    files = (paths["left"], paths["right"], "--calib", paths["calib"])
    return run_program("stereomrf", "infer", *files, "--model", model, "-o", out, *flags)


def test_a_running_daemon_serves_it_once_the_backbone_is_there(
    start_daemon, streets, model, tmp_path
):
    daemon = start_daemon(env={"XDG_DATA_HOME": str(tmp_path)})
    files = street_files(streets)
    described = daemon.put("/v1/models/big", data=model.read_bytes()).json()
    assert (described["backbone"], described["ready"]) == ("tiny", False)
    assert not daemon.get("/v2/models/big/ready").ok
    for route in ("/v1/infer", "/v1/jobs"):
        refusal = problem(daemon.post(f"{route}?model=big", files=files), 422)
        assert refusal["code"] == "backbone_missing" and "make large" in refusal["detail"]
    for options in ("outputs=disparity", "variant=Nw_EP"):
        assert daemon.post(f"/v1/infer?model=big&{options}", files=files).ok

    folder = install(tmp_path / "stereomrf/backbones", tiny_backbone())
    assert daemon.get("/v1/models/big").json()["ready"] and daemon.get("/v2/models/big/ready").ok
    served = daemon.post("/v1/infer/beliefs.npy?model=big", files=files)
    done = infer(streets, model, tmp_path / "beliefs.npy", "--backbone-dir", folder, "--threads", 1)
    assert done.returncode == 0, done.stderr
    assert served.content == (tmp_path / "beliefs.npy").read_bytes()


def test_the_answer_depends_on_the_backbone_and_not_on_the_threads(
    streets, model, backbones, tmp_path
):
    def beliefs(folder, threads):
        done = infer(
            streets, model, tmp_path / "beliefs.npy", "--backbone-dir", folder, "--threads", threads
        )
        assert done.returncode == 0, done.stderr
        return np.load(tmp_path / "beliefs.npy")

    own = beliefs(backbones, 1)
    assert np.allclose(own, beliefs(backbones, 2), atol=1e-3)
    assert not np.array_equal(own, beliefs(install(tmp_path / "other", tiny_backbone(seed=1)), 1))


def test_a_worker_runs_its_jobs_even_after_it_is_deleted(streets, model, backbones, tmp_path):
    files = street_files(streets)
    with Site(tmp_path, "--backbone-dir", backbones, workers=1) as site:
        daemon = site.daemon
        assert daemon.put("/v1/models/big", data=model.read_bytes()).ok
        direct = daemon.post("/v1/infer?model=big&classes=cityscapes", files=files)
        with site.held():
            job = submit(daemon, files, model="big", classes="cityscapes")
            assert daemon.delete("/v1/models/big").ok
            daemon.restart()
        finished(daemon, job)
        assert untimed(daemon.get(f"/v1/jobs/{job['id']}/result.json")) == untimed(direct)
        assert daemon.post(f"/v1/jobs/{job['id']}/refine", json={"hints": []}).ok


FAULTS = {
    "not ONNX": (b"<html>", "tiny.onnx: "),
    "no patch size": (tiny_backbone(stated_px=""), "patch_px"),
    "a wrong patch size": (tiny_backbone(stated_px="8"), "shape [1, 2, 2, C]"),
    "odd channels": (tiny_backbone(channels=10), "multiple of 16"),
    "another output": (tiny_backbone(output="tokens"), "features"),
    "not the one trained on": (tiny_backbone(channels=32), "16 channels"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_backbone_is_named(streets, model, tmp_path, fault):
    graph, message = FAULTS[fault]
    done = infer(streets, model, tmp_path / "out", "--backbone-dir", install(tmp_path, graph))
    assert done.returncode == 1 and message in done.stderr


def test_a_provider_that_the_runtime_lacks_is_named(streets, model, backbones, tmp_path):
    done = infer(streets, model, tmp_path, "--backbone-dir", backbones, "--backbone-provider=cuda")
    assert done.returncode == 1 and "built without it" in done.stderr


@pytest.mark.plain_build
def test_tuning_keeps_the_backbone(streets, model, backbones, tmp_path):
    assert "backbone tiny" in train(streets, tmp_path / "m.smrf", backbones, "--from", model)


def test_a_teacher_needs_neither_labels_nor_right_views(streets, model, backbones, tmp_path):
    shutil.copytree(streets / "image_2", tmp_path / "frames/left")
    said = train(tmp_path / "frames", tmp_path / "m.smrf", backbones, "--teacher", model)
    assert "19 as classes=cityscapes" in said and "backbone" not in said


def test_street_large_says_how_to_get_its_backbone(start_daemon, streets, tmp_path):
    daemon = start_daemon("--backbone-dir", tmp_path)
    assert daemon.get("/v1/models/street-large").json()["built_in"]
    reply = daemon.post("/v1/infer?model=street-large", files=street_files(streets))
    assert "make large" in problem(reply, 422)["detail"]
    assert (
        "make large" in infer(streets, "street-large", tmp_path, "--backbone-dir", tmp_path).stderr
    )


@pytest.mark.plain_build
def test_street_large_labels_a_real_street(start_daemon, data):
    """A training frame: this guards against a backbone that no longer fits the model."""
    daemon = start_daemon("--backbone-dir", installed("backbones"))
    source, name = data / "kitti/train", "000034_10.png"
    paths = {"left": f"image_2/{name}", "right": f"image_3/{name}", "calib": "calib_cam_to_cam.txt"}
    files = {part: (source / path).read_bytes() for part, path in paths.items()}
    reply = daemon.post("/v1/infer/labels.png?model=street-large&classes=cityscapes", files=files)
    ids = np.array([entry["ids"][0] for entry in FINE_CLASSES])
    truth = decode((source / "semantic" / name).read_bytes())
    assert (ids[decode(reply.content)] == truth)[np.isin(truth, ids)].mean() > 0.88
