"""Blurring in exports and in the uploader."""

import json

import cv2
import numpy as np
import pytest
from support.annotation import approve, done_job, exported, id_of, save
from support.daemon import problem
from support.fleet import finished, listed
from support.pairs import decode, encode, pair_files, pair_pixels
from support.rigs import Rig, rotation
from support.sources.uploads import images, make_spool, once, put

SIDES = ("left", "right")


def detail(pixels):
    """The strength of features of a few pixels, such as make a face or a plate."""
    grey = np.atleast_3d(pixels).mean(2)
    return np.abs(grey - cv2.GaussianBlur(grey, (0, 0), 1.5))


def pictures(archive, job):
    return [decode(archive.read(f"{side}/{id_of(job)}.png")) for side in SIDES]


def test_a_real_streets_people_and_cars_lose_their_detail(start_daemon, data):
    daemon, folder = start_daemon(), data / "kitti/val"
    truths = {path.name: cv2.imread(str(path), -1) for path in sorted(folder.glob("semantic/*"))}
    name = max(truths, key=lambda name: np.isin(truths[name], (24, 25)).sum())
    files = {side: (folder / f"image_{2 + i}" / name).read_bytes() for i, side in enumerate(SIDES)}
    job = done_job(daemon, files)
    approve(daemon, job, 0)
    left, right = pictures(exported(daemon, "dataset.zip", blur="true"), job)
    before = decode(files["left"])
    changed = (left != before).any(2)
    for ids in ((24, 25), (26,)):
        shown = np.isin(truths[name], ids)
        assert detail(left)[shown].mean() < 0.2 * detail(before)[shown].mean()
    assert changed[truths[name] == 23].mean() < 0.1  # the sky
    assert (right != decode(files["right"])).any(2).mean() == pytest.approx(changed.mean(), 0.3)


def test_no_file_of_a_blurred_export_is_as_it_was_sent(start_daemon):
    daemon = start_daemon()
    left, right = pair_pixels(192, 128)
    painted = left // 4
    painted[-8:] = 255
    secret = b"\xff\xfe\x00\x08secret"  # a JPEG comment, as EXIF would hold a preview
    files = {side: encode(view, ".jpg") for side, view in zip(SIDES, (left, right), strict=True)}
    files = {side: file[:2] + secret + file[2:] for side, file in files.items()}
    job = done_job(daemon, files | {"mask": encode(painted)})
    approve(daemon, job, 0)

    archive = exported(daemon, "dataset.zip", jobs=id_of(job), blur="true")
    mask = decode(archive.read(f"mask/{id_of(job)}.png"))
    assert (mask[-8:] == 255).all() and not mask[:-8].any()
    assert not any(b"secret" in archive.read(name) for name in archive.namelist())
    pictured = {name.split("/")[0] for name in archive.namelist() if not name.endswith(".json")}
    assert pictured == {"left", "right", "labels", "mask"}
    assert json.loads(archive.read("manifest.json"))["frames"][0]["blurred"]

    plain = exported(daemon, "dataset.zip")
    assert plain.read(f"left/{id_of(job)}.jpg") == files["left"]
    assert plain.read(f"labels/{id_of(job)}.png") == archive.read(f"labels/{id_of(job)}.png")
    posted = daemon.post("/v1/export/dataset.zip?blur=true", json={"jobs": [id_of(job)]})
    assert posted.ok and f"left/{id_of(job)}.png".encode() in posted.content
    problem(daemon.get("/v1/export/dataset.zip?blur_model=none"), 404)


@pytest.mark.parametrize("angles", [(0, 0, 0), (0.03, 0.04, 0.02)], ids=["rectified", "raw"])
def test_what_an_annotator_marked_is_blurred_in_both_views(daemon, data, angles):
    """The mark is on empty road, and the laser says where that is in the right view."""
    name = min((data / "kitti/val/image_2").iterdir()).name
    left, right, truth = (
        cv2.imread(str(data / "kitti/val" / folder / name), -1)[:, 300:940]
        for folder in ("image_2", "image_3", "disp_noc_0")
    )
    turn = rotation(*angles)
    rig = Rig(turn @ (-0.54, 0, 0), turn, focal=720, size=truth.shape[::-1])
    warp = rig.matrix @ turn @ np.linalg.inv(rig.matrix)
    right = cv2.warpPerspective(right, warp, rig.size)
    job = done_job(daemon, {"left": encode(left), "right": encode(right), "calib": rig.calib()})
    x, y = 320, 310
    near = truth[y - 3 : y + 4, x - 20 : x + 21]
    opposite = warp @ (x - np.median(near[near > 0]) / 256, y, 1)
    places = [(x, y), (opposite[:2] / opposite[2]).round().astype(int)]

    def changed(version):
        approve(daemon, job, version)
        blurred = pictures(exported(daemon, "dataset.zip", jobs=id_of(job), blur="true"), job)
        return [
            (after != before).any(2)[y - 5 : y + 6, x - 5 : x + 6].mean()
            for after, before, (x, y) in zip(blurred, (left, right), places, strict=True)
        ]

    assert changed(0) == [0, 0]
    hint = {"box": [x - 5, y - 5, x + 5, y + 5], "class": "people", "spread": False}
    assert save(daemon, job, 0, hint).ok
    assert min(changed(1)) > 0.8


def test_the_uploader_sends_no_sharp_copy(start_daemon, tmp_path, data):
    daemon, spool = start_daemon(), make_spool(tmp_path)
    (spool / "calib.txt").unlink()
    folder = data / "drives/city"
    sharp = [cv2.imread(str(folder / side / "000000.jpg"))[120:300, 300:940] for side in SIDES]
    put(spool, "a", left=encode(sharp[0]), right=encode(sharp[1]))
    put(spool, "b", left=pair_files()["left"][:60] + bytes(99) + pair_files()["left"][159:])
    once(spool, daemon.url, "--blur", code=1)
    (job,) = listed(daemon)
    assert finished(daemon, job)["metadata"] == {"name": "a", "blurred": True}
    labels = decode(
        daemon.post(
            "/v1/infer/labels.png", files=dict(zip(SIDES, map(encode, sharp), strict=True))
        ).content
    )
    assert (labels == 0).mean() > 0.01  # vehicles
    for side, view in zip(SIDES, sharp, strict=True):
        sent = decode(daemon.get(f"/v1/jobs/{job['id']}/inputs/{side}").content)
        changed = (sent != view).any(2)
        assert changed[labels == 0].mean() > 0.8
        assert detail(sent)[changed].mean() < 0.3 * detail(view)[changed].mean()

    once(spool, daemon.url, "--blur", "--remove", code=1)
    assert images(spool) == ["left/b.png", "right/b.png"] and len(listed(daemon)) == 1
