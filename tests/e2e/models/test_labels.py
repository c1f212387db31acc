"""The label variants through the daemon, and `stereomrf train`."""

import base64
import json
import shutil

import cv2
import numpy as np
import pytest
from support.daemon import problem, run_program
from support.pairs import decode
from support.streets import render, street_files

VARIANTS = ["Nw_EP", "Nw2D_EP", "Nw3D_EP", "Nw_E3D", "Nw3D_E3D", "learned"]
GROUND_ID, SKY_ID = 7, 23


@pytest.fixture(scope="module")
def streets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streets")
    render(folder, 192, 64, count=4)
    return folder


def infer(daemon, files, **options):
    reply = daemon.post("/v1/infer", files=files, params=options)
    assert reply.ok, reply.text
    return reply.json()


def picture(result, name):
    return decode(base64.b64decode(result[name]["data"]))


def border_length(labels):
    return (labels[1:] != labels[:-1]).sum() + (labels[:, 1:] != labels[:, :-1]).sum()


def train(*arguments):
    done = run_program("stereomrf", "train", *arguments, "--threads", 1)
    assert done.returncode == 0, done.stderr
    return done


def true_ids(streets, number):
    return decode((streets / f"semantic/{number:06}_10.png").read_bytes())


def plain_folder(folder, streets, names, relabel):
    """The first three streets in the plain layout, with classes of their own."""
    for part in ("left", "right", "labels"):
        (folder / part).mkdir(parents=True)
    for number in range(3):
        files = street_files(streets, number)
        for side in ("left", "right"):
            (folder / side / f"{number}.png").write_bytes(files[side])
        cv2.imwrite(str(folder / f"labels/{number}.png"), relabel(true_ids(streets, number)))
    classes = [{"name": name, "color": f"#{3 * i:02x}80ff"} for i, name in enumerate(names)]
    (folder / "classes.json").write_text(json.dumps({"version": 1, "classes": classes}))
    return folder


def serve(daemon, name, path):
    reply = daemon.put(f"/v1/models/{name}", data=path.read_bytes())
    assert reply.ok, reply.text


def test_each_variant_gives_its_own_sound_beliefs(daemon, streets):
    seen = set()
    for variant in VARIANTS:
        result = infer(daemon, street_files(streets), variant=variant)
        beliefs, segments = np.array(result["beliefs"]), picture(result, "segments")
        assert np.allclose(beliefs.sum(axis=1), 1, atol=1e-3)
        chosen = beliefs[segments, picture(result, "labels")]
        assert np.array_equal(chosen, beliefs.max(axis=1)[segments])
        beyond_beliefs = result["uncertainty"] - (1 - chosen.mean())
        assert abs(beyond_beliefs) < 0.02 if variant == "learned" else beyond_beliefs > 0.02
        seen.add(beliefs.tobytes())
    assert len(seen) == len(VARIANTS)
    assert infer(daemon, street_files(streets))["beliefs"] == result["beliefs"]


@pytest.mark.parametrize("variant", ["Nw_EP", "Nw3D_E3D", "learned"])
def test_a_larger_beta_smooths_more(daemon, streets, variant):
    results = (infer(daemon, street_files(streets), variant=variant, beta=b) for b in (0, 30))
    loose, tight = (border_length(picture(result, "labels")) for result in results)
    assert tight < loose


@pytest.mark.parametrize("variant", VARIANTS)
def test_only_variants_in_metres_need_a_calibration(daemon, streets, variant):
    files = {name: data for name, data in street_files(streets).items() if name != "calib"}
    reply = daemon.post("/v1/infer", files=files, params={"variant": variant})
    if variant in ("Nw_EP", "Nw2D_EP", "learned"):
        assert reply.ok
    else:
        assert "baseline_m" in problem(reply, 422)["detail"]


def test_segments_follow_the_net_whatever_else_is_asked_for(daemon, streets):
    files = street_files(streets)
    alone = infer(daemon, files, outputs="segments")["segments"]
    assert alone == infer(daemon, files)["segments"]
    assert alone == infer(daemon, files, classes="cityscapes")["segments"]
    assert alone != infer(daemon, files, variant="Nw_EP")["segments"]


def test_segments_are_fine_when_asked_for_and_for_the_papers(daemon, tmp_path):
    render(tmp_path, 1000, 300, count=1)
    files = street_files(tmp_path)
    usual, fine = infer(daemon, files), infer(daemon, files, segmenter="fine")
    assert 1.7 < fine["segments"]["count"] / usual["segments"]["count"] < 2.4
    assert (picture(fine, "labels") == picture(usual, "labels")).mean() > 0.97
    for paper in ({"variant": "Nw3D_E3D"}, {"stereo": "pcbp"}):
        asked = infer(daemon, files, outputs="segments", segmenter="fine", **paper)
        assert infer(daemon, files, outputs="segments", **paper)["segments"] == asked["segments"]


@pytest.mark.parametrize("fx", [1, 1e6])
@pytest.mark.parametrize("segmenter", ["slic", "fine", "meanshift"])
def test_absurd_lenses_give_finite_beliefs(daemon, streets, fx, segmenter):
    files = {name: data for name, data in street_files(streets).items() if name != "calib"}
    camera = {"fx": fx, "cx": 96, "cy": 32, "baseline_m": 0.1}
    beliefs = np.array(infer(daemon, files, segmenter=segmenter, **camera)["beliefs"])
    assert np.allclose(beliefs.sum(axis=1), 1, atol=1e-3)


@pytest.mark.plain_build
def test_two_classes_are_learned_from_scribbles(daemon, streets, tmp_path):
    def scribbles(ids):
        labels = np.full_like(ids, 255)
        labels[:, 4::16] = (ids == GROUND_ID)[:, 4::16]
        return labels

    folder = plain_folder(tmp_path / "set", streets, ["not road", "road"], scribbles)
    calib = streets / "calib_cam_to_cam/000000.txt"
    train(folder, "--calib", calib, "--steps", 80, "-o", tmp_path / "road.smrf")
    serve(daemon, "road", tmp_path / "road.smrf")
    result = infer(daemon, street_files(streets, 3), model="road")
    assert result["classes"] == ["not road", "road"]
    assert (picture(result, "labels") == (true_ids(streets, 3) == GROUND_ID)).mean() > 0.93


def test_sixty_four_classes_of_which_most_never_occur(daemon, streets, tmp_path):
    names = [f"class {i}" for i in range(64)]
    folder = plain_folder(tmp_path / "set", streets, names, lambda ids: 63 - ids)
    calib = streets / "calib_cam_to_cam/000000.txt"
    train(folder, "--calib", calib, "--steps", 1, "-o", tmp_path / "many.smrf")
    serve(daemon, "many", tmp_path / "many.smrf")
    assert len(infer(daemon, street_files(streets), model="many")["beliefs"][0]) == 64
    labels = picture(
        infer(daemon, street_files(streets), model="many", variant="Nw3D_E3D"), "labels"
    )
    assert (labels == 63 - true_ids(streets, 0)).mean() > 0.75


def test_a_set_with_no_calibration_gives_the_variants_that_need_none(daemon, streets, tmp_path):
    folder = plain_folder(
        tmp_path / "set", streets, ["land", "sky"], lambda ids: (ids == SKY_ID).astype(np.uint8)
    )
    done = train(folder, "--steps", 1, "-o", tmp_path / "sky.smrf")
    assert done.stdout.endswith("variants Nw_EP Nw2D_EP learned\n")
    serve(daemon, "sky", tmp_path / "sky.smrf")
    assert infer(daemon, street_files(streets), model="sky")["model"]["version"] in done.stdout
    options = {"model": "sky", "variant": "Nw3D_EP"}
    reply = daemon.post("/v1/infer", files=street_files(streets), params=options)
    assert "learned" in problem(reply, 422)["detail"]


def test_faults_are_named_before_the_net_is_trained(streets, tmp_path):
    def refusal(*arguments):
        done = run_program("stereomrf", "train", *arguments, "--learn", "net")
        assert done.returncode == 1 and "training the net" not in done.stderr
        return done.stderr

    assert f"--out is the folder {tmp_path}" in refusal(streets, "-o", tmp_path)
    copy = shutil.copytree(streets, tmp_path / "copy")
    shutil.copy(copy / "image_2/000002_10.png", copy / "image_3/000002_10.png")
    assert "000002_10.png" in refusal(copy, "-o", tmp_path / "m.smrf")
    assert not (tmp_path / "m.smrf").exists()


@pytest.fixture
def three_classes(streets, tmp_path):
    def relabel(ids):
        return np.select([ids == GROUND_ID, ids == SKY_ID], [0, 1], 2).astype(np.uint8)

    folder = plain_folder(tmp_path / "set", streets, ["floor", "air", "rest"], relabel)
    shutil.copy(streets / "calib_cam_to_cam/000000.txt", folder / "calib.txt")
    return folder


def accuracy_of(folder, *flags):
    done = run_program("stereomrf", "eval", folder, "--json", *flags)
    return json.loads(done.stdout)["accuracy"]


@pytest.mark.plain_build
def test_a_trained_net_learns_new_classes(three_classes, tmp_path):
    train(
        three_classes,
        "--learn",
        "net",
        "--steps",
        60,
        "-o",
        tmp_path / "m.smrf",
        "--from",
        "street",
    )
    assert accuracy_of(three_classes, "--model", tmp_path / "m.smrf") > 95


@pytest.mark.plain_build
def test_tuning_keeps_what_the_net_knew_of_other_frames(streets, data, tmp_path):
    for part in ("image_2", "image_3", "semantic"):
        (tmp_path / part).mkdir()
        shutil.copy(data / "kitti/train" / part / "000005_10.png", tmp_path / part)
    shutil.copy(data / "kitti/train/calib_cam_to_cam.txt", tmp_path)
    train(streets, "--learn", "net", "--steps", 60, "-o", tmp_path / "m.smrf", "--from", "street")
    assert accuracy_of(tmp_path, "--model", tmp_path / "m.smrf") > accuracy_of(tmp_path) - 3


@pytest.mark.plain_build
def test_the_learned_edges_do_not_swamp_a_weak_net(three_classes, tmp_path):
    model = tmp_path / "weak.smrf"
    train(three_classes, "--steps", 40, "-o", model)
    without_edges = accuracy_of(three_classes, "--model", model, "--beta", 0)
    assert accuracy_of(three_classes, "--model", model) > without_edges - 1


@pytest.mark.plain_build
def test_the_default_model_labels_real_streets_in_colour_and_in_grey(data, tmp_path):
    """Training frames: this guards against a model that no longer fits the code."""
    source = data / "kitti/train"
    for part, mode in (("image_2", 0), ("image_3", 0), ("semantic", cv2.IMREAD_UNCHANGED)):
        for kind in ("colour", "grey"):
            (tmp_path / kind / part).mkdir(parents=True)
            shutil.copy(source / "calib_cam_to_cam.txt", tmp_path / kind)
        for name in ("000005_10.png", "000034_10.png"):
            shutil.copy(source / part / name, tmp_path / "colour" / part)
            image = cv2.imread(str(source / part / name), mode)
            cv2.imwrite(str(tmp_path / "grey" / part / name), image)

    def accuracy(kind, variant):
        return accuracy_of(tmp_path / kind, "--variant", variant)

    assert accuracy("colour", "learned") > 92
    assert accuracy("grey", "learned") > 91
    assert accuracy("colour", "Nw3D_E3D") > accuracy("colour", "Nw_EP") + 5


def test_new_mixtures_leave_the_net_as_it_was(daemon, streets, tmp_path):
    train(streets, "--learn", "gmms", "--from", "street", "-o", tmp_path / "m.smrf")
    serve(daemon, "refitted", tmp_path / "m.smrf")
    for variant, same in (("learned", True), ("Nw_EP", False)):
        old, new = (
            infer(daemon, street_files(streets), model=name, variant=variant)
            for name in ("street", "refitted")
        )
        assert (old["beliefs"] == new["beliefs"]) == same
