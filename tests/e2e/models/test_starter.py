"""starter, and what is trained from it, owe nothing to weights that learned from photographs.

The programs are copied with every such built-in file wiped out of them, and must answer the same.
"""

import hashlib
import shutil

import numpy as np
import pytest
from support import daemon as support
from support.daemon import BUILD, ROOT, Daemon, run_program
from support.models import BODY_AT, CHECKSUM_AT
from support.pairs import decode
from support.results import map_of
from support.streets import render, street_files, street_paths

MODELS = ROOT / "config/models"
NETS_FROM_PHOTOGRAPHS = ("depth.nets", "objects.net", "hints.nets")
MODELS_FROM_PHOTOGRAPHS = ("street.smrf", "street-large.smrf")
HINTS = [{"x": 160, "y": 80, "class": "tree"}, {"object": [140, 40, 180, 70], "class": "people"}]


def wipe(program, folder, names):
    content = (BUILD / program).read_bytes()
    for name in names:
        weights = (MODELS / name).read_bytes()
        assert weights in content
        content = content.replace(weights, bytes(len(weights)))
    shutil.copy(BUILD / program, folder)
    (folder / program).write_bytes(content)


@pytest.fixture(scope="module")
def wiped(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wiped")
    wipe("stereomrf", folder, NETS_FROM_PHOTOGRAPHS + MODELS_FROM_PHOTOGRAPHS)
    wipe("stereomrfd", folder, NETS_FROM_PHOTOGRAPHS)  # it reads every built-in model as it starts
    return folder


@pytest.fixture(scope="module")
def streets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streets")
    render(folder, 320, 96, count=2)
    return folder


def infer(programs, streets, out, *flags):
    """The files written, or None after a failure."""
    left, right, calib = street_paths(streets).values()
    artifacts = "--artifacts=labels.png,disparity.pfm,confidence.png,beliefs.npy,instances.png"
    done = run_program(
        programs / "stereomrf", "infer", left, right, "--calib", calib, "-o", out, artifacts, *flags
    )
    return None if done.returncode else {file.name: file.read_bytes() for file in out.iterdir()}


@pytest.mark.parametrize("stereo", ["fast", "best", "pcbp"])
def test_starter_runs_without_them(wiped, streets, tmp_path, stereo):
    flags = ("--model=starter", "--stereo", stereo)
    expected = infer(BUILD, streets, tmp_path / "whole", *flags)
    assert expected and infer(wiped, streets, tmp_path / "wiped", *flags) == expected


def test_street_does_not(wiped, streets, tmp_path):
    model = f"--model={MODELS / 'street.smrf'}"
    assert infer(BUILD, streets, tmp_path / "whole", model)
    assert infer(wiped, streets, tmp_path / "wiped", model) is None


def test_a_model_tuned_from_starter_takes_hints_without_them(wiped, streets, tmp_path, monkeypatch):
    tuned = tmp_path / "tuned.smrf"
    flags = ("--from=starter", "--learn=net", "--steps=2", "-o", tuned)
    done = run_program(wiped / "stereomrf", "train", streets, *flags)
    assert done.returncode == 0, done.stderr
    assert infer(wiped, streets, tmp_path / "out", "--model", tuned)

    monkeypatch.setattr(support, "BUILD", wiped)
    with Daemon(tmp_path / "daemon") as daemon:
        assert daemon.put("/v1/models/tuned", data=tuned.read_bytes()).ok
        job = daemon.post("/v1/jobs?model=tuned", files=street_files(streets)).json()["id"]
        assert daemon.get(f"/v1/jobs/{job}?wait=60").json()["status"] == "done"
        reply = daemon.post(f"/v1/jobs/{job}/refine?outputs=labels", json={"hints": HINTS}).json()
        assert map_of(reply["labels"])[80, 160] == reply["classes"].index("tree")


def sections(name):
    body, found = (MODELS / name).read_bytes()[BODY_AT:], {}
    while body:
        end = 8 + int.from_bytes(body[4:8], "little")
        found[body[:4]], body = body[8:end], body[end:]
    return found


def test_starter_has_its_own_weights_for_pcbp():
    assert sections("starter.smrf")[b"PCBP"] != sections("street.smrf")[b"PCBP"]


def test_other_nets_are_refused_as_hint_nets(daemon):
    parts = sections("starter.smrf")
    parts[b"HNET"] = 2 * parts[b"ONET"]
    body = b"".join(tag + len(part).to_bytes(4, "little") + part for tag, part in parts.items())
    head = (MODELS / "starter.smrf").read_bytes()[: CHECKSUM_AT - 4]
    head += len(body).to_bytes(4, "little") + hashlib.blake2b(body, digest_size=32).digest()
    reply = daemon.put("/v1/models/wrong", data=head + body)
    assert not reply.ok and "hint net" in reply.json()["detail"]


def test_starter_labels_the_plain_street_which_it_never_saw(daemon, streets):
    path = "/v1/infer/labels.png?model=starter&classes=cityscapes"
    labels = decode(daemon.post(path, files=street_files(streets)).content)
    truth = decode((streets / "semantic/000000_10.png").read_bytes())
    for index, cityscapes_id in ((2, 11), (8, 21), (13, 26)):  # building, vegetation, car
        assert np.mean(labels[truth == cityscapes_id] == index) > 0.7
