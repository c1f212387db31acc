"""Calibration files, the size rules and stored cameras, through the daemon."""

import base64
import json
import threading

import numpy as np
import pytest
import requests
from support import calibrations as rig
from support.calibrations import CAMERA, POSED_SAMPLES, SAMPLES, calib_parts
from support.daemon import problem, run_program
from support.pairs import decode, encode, pair_files

SPELLINGS = {
    "plain": lambda text: text.encode(),
    "windows": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "carriage returns": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "  \n\n")).encode(),
    "lower case": lambda text: text.lower().encode(),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0").encode(),
}


def put(daemon, texts, name="rig", **query):
    return daemon.put(f"/v1/cameras/{name}", files=calib_parts(texts), params=query)


def numbers(camera):
    return {key: camera[key] for key in CAMERA}


def infer(daemon, width, height, texts=(), **query):
    pair = pair_files(width, height)
    parts = [("left", pair["left"]), ("right", pair["right"]), *calib_parts(texts)]
    return daemon.post("/v1/infer", files=parts, params={"outputs": "disparity"} | query)


def ok(reply):
    assert reply.status_code == 200, reply.text
    return reply.json()


@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_reads_alike_however_it_is_saved(daemon, name):
    for spelling, spell in SPELLINGS.items():
        files = [spell(text) for text in SAMPLES[name]]
        assert numbers(ok(put(daemon, files))) == pytest.approx(CAMERA), spelling
    assert numbers(ok(put(daemon, SAMPLES[name][::-1]))) == pytest.approx(CAMERA)


@pytest.mark.parametrize("name", POSED_SAMPLES)
def test_a_pose_alone_gives_a_raw_camera(daemon, name):
    cameras = [ok(put(daemon, [spell(POSED_SAMPLES[name][0])])) for spell in SPELLINGS.values()]
    assert cameras[0]["raw"] and cameras[0]["baseline_m"] == pytest.approx(0.25)
    assert all(camera == cameras[0] for camera in cameras)


@pytest.mark.parametrize(
    "pattern, unit, fx, baseline",
    [
        ("kitti-raw.txt", "auto", 707.05, 0.5373),
        ("kitti-object.txt", "mm", 721.54, 0.5327),
        ("kitti-odometry-grey.txt", "auto", 718.86, 0.5372),
        ("kitti-no-keys.txt", "auto", 707.09, 0.5372),
        ("middlebury.txt", "auto", 1758.23, 0.1115),
        ("ros/*", "auto", 433.81, 0.0786),
        ("opencv-one-file.yml", "auto", None, 0.5372),
        ("opencv-two-files/*", "mm", 1555.85, 0.0801),
        ("unrectified/*.yml", "mm", 438.14, 0.1003),
        ("zed.conf", "auto", None, 0.12),
    ],
)
def test_real_files(daemon, data, pattern, unit, fx, baseline):
    files = [path.read_bytes() for path in (data / "calibration").glob(pattern)]
    camera = ok(put(daemon, files, baseline_unit=unit))
    assert camera["baseline_m"] == pytest.approx(baseline, abs=6e-5)
    assert fx is None or camera["fx"] == pytest.approx(fx, abs=0.006)


@pytest.mark.parametrize(
    "folder, option", [("ros-zero-baseline", "baseline_m"), ("opencv-two-files", "baseline_unit")]
)
def test_real_files_that_need_an_option(daemon, data, folder, option):
    files = [path.read_bytes() for path in (data / "calibration" / folder).iterdir()]
    assert option in problem(put(daemon, files), 422)["detail"]
    assert ok(put(daemon, files, baseline_m=0.3))["baseline_m"] == 0.3


def test_doffs_moves_the_depth(daemon):
    calib = SAMPLES["middlebury"][0].replace("doffs=0", "doffs=6")
    reply = daemon.post("/v1/infer/depth.png", files=pair_files(320, 240) | {"calib": calib})
    assert np.median(decode(reply.content)[:60]) / 256 == pytest.approx(75 / (4 + 6), rel=0.02)


KITTI, MIDDLEBURY = SAMPLES["kitti-object"][0], SAMPLES["middlebury"][0]
REFUSALS = [
    ([KITTI.replace("-75", "nan")], "not a finite number"),
    ([KITTI.replace("-75", "-75,5")], "decimal mark"),
    ([KITTI.replace("-75", "0")], "baseline_m"),
    ([KITTI.replace("-75", "75")], "right camera on the left"),
    ([KITTI.replace("-75", "-75000")], "baseline_unit"),
    ([KITTI.replace("P3", "P4")], "no P3"),
    ([KITTI + "P3: " + rig.LEFT], "twice"),
    ([KITTI.replace("P3: 300", "P3: 320")], "not a rectified pair"),
    ([f"```\n{json.dumps(CAMERA)}\n```"], "remove those lines"),
    ([f"// car 1\n{json.dumps(CAMERA)}"], "not valid JSON"),
    (["K1:\n\trows: 3\n   cols: 3\n"], "not tabs"),
    ([KITTI, MIDDLEBURY], "do not belong together"),
    ([MIDDLEBURY.replace("baseline=250", "baseline=0.25")], "baseline_unit"),
    (
        [MIDDLEBURY.replace("[300 0 160; 0 300 120; 0 0", "[300 0 0; 0 300 0; 160 120")],
        "transposed",
    ),
    ([MIDDLEBURY.replace("300", "0")], "fx"),
    ([json.dumps(CAMERA | {"fx": float("nan")})], "NaN"),
    ([rig.ros(rig.RIGHT)], "left.yaml and right.yaml"),
    ([rig.ros(rig.LEFT), rig.ros(rig.RIGHT.replace("-75", "75"))], "right camera on the left"),
    ([rig.ros(p, "double_sphere") for p in (rig.LEFT, rig.RIGHT)], "double_sphere"),
    ([rig.ros(p, rotation=rig.LENS) for p in (rig.LEFT, rig.RIGHT)], "not a rotation"),
    ([rig.opencv(**rig.INTRINSICS)], "R and T"),
    ([rig.opencv(**rig.POSE)], "M1, D1"),
    ([rig.opencv(**rig.INTRINSICS, R=rig.IDENTITY, T="0 0 -0.25")], "ahead of the other"),
    ([rig.opencv(**rig.INTRINSICS, R=rig.IDENTITY, T="-25 0 0")], "baseline_unit"),
    (["a: " + "[" * 5000], "levels deep"),
    (["a: 1\n" * 5000], "entries"),
    (["hello"], "no known format"),
    ([" \n"], "empty"),
    ([pair_files()["left"]], "not a text file"),
    (['{"stereomrf_camera": 2}'], "version 2"),
]


@pytest.mark.parametrize("texts, words", REFUSALS, ids=[words for _, words in REFUSALS])
def test_refusals_name_the_cause(daemon, texts, words):
    assert words in problem(put(daemon, texts, "refused"), 422)["detail"]
    problem(daemon.get("/v1/cameras/refused"), 404)


def test_options_settle_and_replace(daemon):
    posed = [rig.opencv(**rig.INTRINSICS, R=rig.IDENTITY, T="-25 0 0")]
    assert ok(put(daemon, posed, baseline_unit="cm"))["baseline_m"] == 0.25
    assert "raw" in problem(put(daemon, posed, fx=400), 422)["detail"]
    assert numbers(ok(put(daemon, [KITTI], fx=310))) == CAMERA | {"fx": 310, "fy": 310}
    assert numbers(ok(daemon.put("/v1/cameras/rig", params=CAMERA))) == CAMERA
    assert "missing: cx cy" in problem(infer(daemon, 96, 64, fx=9, baseline_m=1), 422)["detail"]
    problem(daemon.put("/v1/cameras/rig"), 422)
    problem(put(daemon, [KITTI], stereo="sgm"), 400)
    problem(put(daemon, [KITTI] * 11), 400)
    problem(put(daemon, [KITTI + " " * 2**20]), 413)


def test_a_size_is_kept_scaled_or_refused(daemon):
    near = ok(infer(daemon, 315, 237, [MIDDLEBURY]))
    assert near["camera"] == CAMERA and not near["warnings"]
    half = ok(infer(daemon, 160, 120, [MIDDLEBURY.replace("doffs=0", "doffs=6")]))
    assert half["camera"] == CAMERA | {"fx": 150, "fy": 150, "cx": 79.75, "cy": 59.75, "doffs": 3}
    assert "scaled" in half["warnings"][0]
    for size in ((320, 200), (310, 240)):
        assert "320x240" in problem(infer(daemon, *size, [MIDDLEBURY]), 422)["detail"]


def test_a_file_with_no_size_is_not_used_for_a_resized_pair(daemon):
    assert problem(infer(daemon, 160, 120, [KITTI]), 422)["code"] == "calibration_size_mismatch"
    assert ok(infer(daemon, 160, 120, [KITTI + "width: 320\nheight: 240"]))["camera"]["fx"] == 150
    assert ok(infer(daemon, 160, 120, **CAMERA))["camera"] == CAMERA


def test_the_size_chooses_among_a_files_modes(daemon, data):
    zed = [(data / "calibration/zed.conf").read_bytes()]
    assert ok(infer(daemon, 672, 376, zed, rectified="yes"))["camera"]["fx"] == pytest.approx(
        339, abs=1
    )
    assert "more than one" in problem(infer(daemon, 320, 180, zed), 422)["detail"]


def test_cameras_last_until_they_are_deleted(start_daemon):
    daemon = start_daemon()
    stored = ok(put(daemon, SAMPLES["ros"], "b"))
    assert ok(daemon.put("/v1/cameras/a", data=KITTI))["fx"] == 300
    assert ok(daemon.put("/v1/cameras/c", json={"calib": CAMERA}))["fx"] == 300
    assert daemon.delete("/v1/cameras/c").status_code == 204
    daemon.kill()
    (daemon.data_dir / "cameras/new.json").write_text('{"stereomrf_camera": 2}')
    daemon.start()

    listed = ok(daemon.get("/v1/cameras"))["cameras"]
    assert [camera["name"] for camera in listed] == ["a", "b", "new"]
    assert listed[1] == stored == ok(daemon.get("/v1/cameras/b"))
    assert "version 2" in listed[2]["error"]
    assert ok(infer(daemon, 320, 240, camera="a"))["camera"] == CAMERA
    assert problem(infer(daemon, 320, 240, camera="new"), 422)["code"] == "newer_format"
    assert problem(infer(daemon, 320, 240, camera="c"), 404)["code"] == "unknown_camera"
    problem(daemon.delete("/v1/cameras/c"), 404)

    problem(put(daemon, ["broken"], "b"), 422)
    exported = daemon.get("/v1/cameras/b/calib.json").content
    assert ok(put(daemon, [exported], "b")) == stored
    for name in ("..%2Fescape", ".hidden", "x" * 65):
        assert put(daemon, [KITTI], name).status_code in (400, 404)
    assert len(list(daemon.data_dir.rglob("*.json"))) == 3


def test_only_admins_change_cameras(start_daemon):
    daemon = start_daemon()
    ok(put(daemon, [KITTI]))
    car = daemon.make_token("car", "upload")
    ok(daemon.get("/v1/cameras/rig", token=car))
    problem(daemon.put("/v1/cameras/rig", data=KITTI, token=car), 403)
    problem(daemon.delete("/v1/cameras/rig", token=car), 403)
    problem(daemon.get("/v1/cameras"), 401)


def test_a_stored_mask_takes_the_bonnet_out(daemon, tmp_path):
    mask = np.zeros((240, 320), np.uint8)
    mask[200:, 40:300] = 255
    files = [*calib_parts([MIDDLEBURY]), ("mask", encode(mask))]
    assert ok(daemon.put("/v1/cameras/masked", files=files))["mask"]
    pair = {side: pair_files(160, 120)[side] for side in ("left", "right")}
    result = ok(daemon.post("/v1/infer?camera=masked", files=pair))
    labels, segments = (decode(base64.b64decode(result[m]["data"])) for m in ("labels", "segments"))
    assert np.array_equal(labels == 255, mask[::2, ::2] > 0)
    assert np.array_equal(segments == 65535, labels == 255)

    for side, content in pair.items():
        (tmp_path / side).write_bytes(content)
    flags = ("--camera", "masked", "--data-dir", daemon.data_dir, "-o", tmp_path / "labels.png")
    done = run_program("stereomrf", "infer", tmp_path / "left", tmp_path / "right", *flags)
    assert done.returncode == 0, done.stderr
    assert np.array_equal(decode((tmp_path / "labels.png").read_bytes()), labels)

    for wrong, words in ((mask[100:], "same shape"), (mask | 255, "every pixel")):
        reply = daemon.put("/v1/cameras/masked", files=[files[0], ("mask", encode(wrong))])
        assert words in problem(reply, 422)["detail"]


@pytest.mark.concurrent
def test_a_camera_can_be_replaced_while_it_is_in_use(start_daemon):
    daemon = start_daemon("--workers", 2)
    ok(put(daemon, SAMPLES["ros"]))
    pair = {side: pair_files(96, 72)[side] for side in ("left", "right")}
    url = daemon.url + "/v1/infer?camera=rig&outputs=disparity&rectified=no"
    replies = []

    def use():
        with requests.Session() as http:
            http.trust_env = False
            replies.extend(http.post(url, files=pair, timeout=120) for _ in range(8))

    threads = [threading.Thread(target=use) for _ in range(2)]
    for thread in threads:
        thread.start()
    for turn in range(8):
        ok(put(daemon, SAMPLES["ros"], baseline_m=0.25 + turn % 2))
    for thread in threads:
        thread.join()
    assert len(replies) == 16
    assert {round(ok(reply)["camera"]["baseline_m"], 2) for reply in replies} <= {0.25, 1.25}
