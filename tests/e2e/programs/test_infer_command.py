"""stereomrf infer."""

import json
import shutil

import numpy as np
import pytest
from support.daemon import ROOT, run_program
from support.pairs import decode, encode, texture
from support.results import fetch
from support.streets import render, street_files, street_paths


def infer(*arguments):
    return run_program("stereomrf", "infer", *arguments)


@pytest.fixture(scope="module")
def streets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streets")
    render(folder, 160, 64, count=3)
    return folder


def test_a_pair_gives_the_daemons_bytes(daemon, streets, tmp_path):
    left, right, calib = street_paths(streets).values()
    done = infer(left, right, "--calib", calib, "--variant=Nw3D_E3D", "-o", tmp_path / "new")
    assert (done.returncode, done.stderr) == (0, "")
    written = {path.name: path.read_bytes() for path in (tmp_path / "new").iterdir()}
    assert json.loads(written.pop("result.json"))["variant"] == "Nw3D_E3D"
    assert {"labels.png", "disparity.png", "beliefs.npy", "overlay.png"} <= set(written)
    for name, content in written.items():
        assert content == fetch(daemon, name, street_files(streets), variant="Nw3D_E3D"), name


def test_one_file_from_a_stored_camera_and_model(daemon, streets, tmp_path):
    files = street_files(streets)
    assert daemon.put("/v1/cameras/car", files={"calib": files["calib"]}).ok
    assert daemon.put("/v1/models/own", data=(ROOT / "config/models/street.smrf").read_bytes()).ok
    left, right, _ = street_paths(streets).values()
    flags = ("--camera", "car", "--model", "own", "--data-dir", daemon.data_dir)
    assert infer(left, right, *flags, "-o", tmp_path / "labels.png").returncode == 0
    assert [path.name for path in tmp_path.iterdir()] == ["labels.png"]
    assert (tmp_path / "labels.png").read_bytes() == fetch(daemon, "labels.png", files)


@pytest.mark.concurrent
def test_a_bad_frame_does_not_stop_a_folder(daemon, streets, tmp_path):
    folder = shutil.copytree(streets, tmp_path / "in")
    street_paths(folder, 1)["right"].write_bytes(b"\x89PNG\r\n\x1a\n")
    done = infer(
        folder, "--workers", 2, "--artifacts", "labels.png,depth.png", "-o", tmp_path / "out"
    )
    assert done.returncode == 1 and "1 of 3 frames failed" in done.stderr and "3/3" in done.stderr
    assert "000001_10.png: right is a damaged PNG" in done.stderr
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["000000_10", "000002_10"]
    depth = fetch(daemon, "depth.png", street_files(streets, 2))
    assert (tmp_path / "out/000002_10/depth.png").read_bytes() == depth


def test_two_calibration_files(data, tmp_path):
    first, second = sorted((data / "calibration/ros").iterdir())
    flat = tmp_path / "flat.png"
    flat.write_bytes(encode(np.zeros((200, 320), np.uint8)))
    done = infer(flat, flat, "--calib", first, "--calib", second, "-o", tmp_path / "result.json")
    assert done.returncode == 0, done.stderr
    camera = json.loads((tmp_path / "result.json").read_text())["camera"]
    assert camera["baseline_m"] == pytest.approx(0.0786, abs=1e-4)


def test_wide_disparities_of_a_side_by_side_frame_go_to_a_pfm(tmp_path):
    wall = texture(np.random.default_rng(0), 1200, 32)
    (tmp_path / "both.png").write_bytes(encode(np.hstack([wall[:, :900], wall[:, 280:1180]])))
    done = infer(
        tmp_path / "both.png", "--outputs=disparity", "--max-disparity=300", "-o", tmp_path
    )
    assert done.returncode == 0 and not (tmp_path / "disparity.png").exists()
    assert abs(np.median(decode((tmp_path / "disparity.pfm").read_bytes())[:, 300:]) - 280) < 0.5


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["--variant", "Nw3D_EP"], 1, "--calib"),
        (["--calib", "missing.txt"], 1, "missing.txt: No such file"),
        (["--model", "./missing.smrf"], 1, "missing.smrf"),
        (["--stereo", "quick"], 2, "one of fast, sgm"),
        (["--betta", "1"], 2, "--betta"),
        (["--beta"], 2, "needs a value"),
        (["--mask", "a", "--mask", "b"], 2, "too often"),
    ],
)
def test_a_mistake_is_named_and_writes_nothing(streets, tmp_path, flags, status, words):
    left, right, _ = street_paths(streets).values()
    done = infer(left, right, "-o", tmp_path / "out", *flags)
    assert done.returncode == status and words in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_file_of_any_name_holds_the_one_artifact_named(streets, tmp_path):
    left, right, _ = street_paths(streets).values()
    refused = infer(left, right, "-o", tmp_path / "mine.png")
    assert refused.returncode and "--artifacts" in refused.stderr and not list(tmp_path.iterdir())
    infer(left, right, "-o", tmp_path / "mine.png", "--artifacts", "disparity.png")
    infer(left, right, "-o", tmp_path / "disparity.png")
    assert (tmp_path / "mine.png").read_bytes() == (tmp_path / "disparity.png").read_bytes()


def test_an_input_is_never_overwritten(streets, tmp_path):
    left, right, _ = street_paths(streets).values()
    theirs = encode(np.full((64, 160), 1024, np.uint16))
    given = tmp_path / "disparity.png"
    given.write_bytes(theirs)
    done = infer(left, right, "--disparity", given, "--outputs=disparity", "-o", tmp_path)
    assert done.returncode == 1 and "is an input" in done.stderr and given.read_bytes() == theirs


def test_help_lists_commands_and_options():
    assert "infer" in run_program("stereomrf", "--help").stdout
    assert "--max-disparity" in infer("--help").stdout
    assert run_program("stereomrf", "infre").returncode == 2
