"""The Python client, against the daemon and against a stand-in for a bad link."""

import contextlib
import hashlib
import http.server
import json
import shutil
import sys
import threading
import zipfile

import numpy as np
import pytest
from PIL import Image
from support.daemon import ROOT, wait_until
from support.models import renamed_model
from support.pairs import CALIB, WALL_DISPARITY, decode, encode, pair_pixels
from support.tools import run

sys.path.insert(0, str(ROOT / "clients/python"))

import stereomrf

LEFT, RIGHT = (side[..., ::-1] for side in pair_pixels())
CAMERA = {"fx": 120, "fy": 120, "cx": 48, "cy": 32, "baseline_m": np.float32(0.5)}


@pytest.fixture
def client(daemon):
    with stereomrf.Client(daemon.url) as opened:
        yield opened


def test_every_form_of_input_gives_the_same_arrays(client, daemon, pair, tmp_path):
    expected = decode(daemon.post("/v1/infer/disparity.png", files=pair).content) / 256
    for name, content in pair.items():
        (tmp_path / f'"{name}"').write_bytes(content)
    results = [
        client.infer(LEFT, RIGHT, CAMERA),
        client.infer(*pair.values()),
        client.infer(tmp_path / '"left"', str(tmp_path / '"right"'), [tmp_path / '"calib"']),
        client.infer(Image.fromarray(LEFT).convert("RGBA"), Image.fromarray(RIGHT), **CAMERA),
        client.infer(np.hstack([LEFT, RIGHT]), calib=CALIB),
        client.infer(LEFT.astype(np.uint16) * 257, RIGHT.astype(np.uint16) * 257, CALIB),
    ]
    for result in results:
        assert (result.disparity == expected).all()
        assert (result.beliefs.argmax(axis=1)[result.segments] == result.labels).all()
        assert (result.labels == results[0].labels).all()
    assert np.median(result.depth) == pytest.approx(120 * 0.5 / WALL_DISPARITY, rel=0.05)
    assert sum(result.mask(name).sum() for name in result.classes) == 64 * 96


def test_masks_disparities_and_artifacts(client):
    bonnet = np.arange(64)[:, None].repeat(96, axis=1) >= 50
    assert ((client.infer(LEFT, RIGHT, CALIB, mask=bonnet).labels == 255) == bonnet).all()
    slope = np.linspace(3, 9, 64)[:, None].repeat(96, axis=1)
    result = client.infer(LEFT[..., 1], RIGHT[..., 1], disparity=slope, outputs=["disparity"])
    assert np.median(np.abs(result.disparity - slope)) < 0.2
    with pytest.raises(LookupError, match="outputs="):
        _ = result.labels
    assert client.artifact("cloud.ply", LEFT, RIGHT, CALIB).startswith(b"ply")


def test_trusted_depth_holds_the_points_of_depth_png(client):
    result = client.infer(LEFT, RIGHT, CALIB, outputs=["disparity", "confidence"])
    middle = float(np.median(result.confidence)) / 255
    for options in ({}, {"min_confidence": middle}):
        metres = decode(client.artifact("depth.png", LEFT, RIGHT, CALIB, **options)) / 256
        assert np.abs(np.nan_to_num(result.trusted_depth(**options)) - metres).max() < 0.01
    assert 0 < np.isnan(result.trusted_depth(middle)).mean() < 1


def test_options_for_classes_and_unusual_rigs(client):
    assert "sidewalk" in client.infer(LEFT, RIGHT, classes="cityscapes").classes
    converged = client.infer(LEFT[:, 12:], RIGHT[:, :-12], min_disparity=-16)
    assert np.median(converged.disparity) == pytest.approx(WALL_DISPARITY - 12, abs=0.5)
    stacked = client.infer(LEFT.swapaxes(0, 1), RIGHT.swapaxes(0, 1), layout="below")
    assert np.median(stacked.disparity) == pytest.approx(WALL_DISPARITY, abs=0.5)
    red = np.tile(np.array([[200, 0], [0, 0]], np.uint8), (16, 16))
    seen = client.artifact("left.png", red, red, bayer="rggb", check_pair=False)
    assert (decode(seen) == (0, 0, 200)).all()


def test_a_calibration_as_matrices_or_as_a_file_for_each(client, tmp_path):
    lens = np.array([[120.0, 0, 48], [0, 120, 32], [0, 0, 1]])
    matrices = {"K1": lens, "K2": lens, "D1": np.zeros(5), "D2": np.zeros(5), "R": np.eye(3)}
    matrices["T"] = np.array([-0.5, 0, 0])
    for name, matrix in matrices.items():
        np.save(tmp_path / name, matrix)
    for calib in (matrices, list(tmp_path.glob("*.npy"))):
        depth = client.infer(LEFT, RIGHT, calib, outputs=["disparity"]).depth
        assert np.nanmedian(depth) == pytest.approx(120 * 0.5 / WALL_DISPARITY, rel=0.05)


def test_errors_name_their_cause(client):
    with pytest.raises(stereomrf.Error) as caught:
        client.artifact("depth.png", LEFT, RIGHT)
    assert (caught.value.status, caught.value.code) == (422, "calibration_required")
    with pytest.raises(TypeError, match="left is float64"):
        client.infer(LEFT / 255, RIGHT)
    with pytest.raises(ValueError, match=r"\(3, 64, 96\)"):
        client.infer(LEFT.transpose(2, 0, 1), RIGHT)


def test_a_refusal_of_a_large_body_is_read(start_daemon):
    daemon = start_daemon()
    token = daemon.make_token("car", "upload")
    large = np.zeros((3000, 4000), np.uint8)
    with (
        stereomrf.Client(daemon.url, retries=0) as client,
        pytest.raises(stereomrf.Error) as caught,
    ):
        client.infer(large, large)
    assert caught.value.status == 401
    with stereomrf.Client(daemon.url, token, retries=0) as client:
        assert "street" in [model["name"] for model in client.models()]
        daemon.restart()
        assert client.models()


def test_jobs_cameras_corrections_and_export(client, tmp_path):
    assert client.put_camera("front", CALIB)["fx"] == client.put_camera("rear", **CAMERA)["fx"]
    client.delete_camera("rear")
    assert [camera["name"] for camera in client.cameras()] == ["front"]
    client.put_model("mine", renamed_model("car"))
    options = {"camera": "front", "model": "mine", "vehicle": "van 7", "metadata": {"n": 1}}
    jobs = [client.submit(LEFT, RIGHT, key=key, **options) for key in ("a", "a", None, None)]
    assert jobs[0].id == jobs[1].id and jobs[0].json["metadata"] == {"n": 1}
    jobs[3].wait().delete()
    assert [job.id for job in client.jobs(vehicle="van 7", limit=1)] == [jobs[2].id, jobs[0].id]

    job = client.job(jobs[0].id)
    assert (job.result().labels == decode(job.artifact("labels.png"))).all()
    hints = [
        stereomrf.polygon(np.array([[80, 0], [90, 0], [85, 4]]), "sky", spread=False),
        stereomrf.around([30, 20, 66, 44], "people"),
        stereomrf.stroke(np.array([[5, 60], [90, 60]]), "ground", radius=1),
        stereomrf.box([(0, 0), (9, 9)], "car", spread=False),
        stereomrf.point(np.int64(5), 5, "car", negative=True, spread=False),
    ]
    refined = job.refine(hints)
    assert refined.mask("people")[32, 48] and refined.mask("ground")[59:62, 5:91].all()
    assert refined.mask("car")[:10, :10].sum() == 99
    saved = job.save(hints, job.corrections().version)
    assert job.save(hints, 0) == saved  # as when the first reply was lost
    with pytest.raises(stereomrf.Error, match="someone else"):
        job.save(hints[:1], 0)
    assert job.approve(saved.version).approved and (job.corrected_labels() == refined.labels).all()

    client.export("dataset.zip", tmp_path / "out.zip")
    with pytest.raises(stereomrf.Error, match="not approved"):
        client.export("dataset.zip", tmp_path / "out.zip", [job, jobs[2].wait()])
    assert f"left/{job.id}.ppm" in zipfile.ZipFile(tmp_path / "out.zip").namelist()
    assert [path.name for path in tmp_path.iterdir()] == ["out.zip"]
    assert job.save_mask(refined.labels[::-1], saved.version).hints == []
    assert (job.corrected_labels() == refined.labels[::-1]).all()


def test_own_classes_choosing_and_importing(start_daemon, tmp_path):
    with stereomrf.Client(start_daemon().url) as client:
        classes = [{"name": "rest", "from": "*"}, "sky", {"name": "cloud", "from": "sky"}]
        assert client.define_classes("ours", classes, parent="street")["classes"][2] == "cloud"
        jobs = [
            client.submit(
                *pair_pixels(seed=n // 2), name=f"{n}.png", model="ours", metadata={"at": {"n": n}}
            ).wait()
            for n in range(3)
        ]
        assert [job.id for job in client.similar(jobs[0])] == [job.id for job in jobs]
        assert [job.id for job in client.to_review(metadata={"at": {"n": 2}})] == [jobs[2].id]

        jobs[2].save_mask(np.full((64, 96), 2, np.uint8), 0)
        client.export("cvat.zip", tmp_path / "2.zip", [jobs[2]])
        assert jobs[0].save_file(tmp_path / "2.zip", 0).version == 1
        assert (jobs[0].corrected_labels() == 2).all()
        assert client.import_labels(tmp_path / "2.zip", approve=True)["unchanged"] == 1
        assert {job.id for job in client.to_review()} == {jobs[0].id, jobs[1].id}


def test_a_job_has_the_name_given_and_lists_its_inputs(client, pair):
    job = client.submit(pair["left"], RIGHT, name="drive2/000001.png", vehicle="van").wait()
    assert json.loads(job.artifact("coco.json"))["images"][0]["file_name"] == "drive2/000001.png"
    hashes = {part["name"]: part["sha256"] for part in job.inputs()}
    assert hashes["left"] == hashlib.sha256(pair["left"]).hexdigest()
    assert "van" in client.job_filters()["vehicles"]


def test_a_failed_job_can_be_retried(client, daemon):
    job = client.submit(RIGHT, RIGHT)
    with pytest.raises(stereomrf.Error, match="pair_identical"):
        job.wait()
    job.retry()
    wait_until(lambda: sum(job.id in str(event) for event in daemon.events("job_failed")) == 2)


def test_a_failed_job_raises_its_error(client):
    with pytest.raises(stereomrf.Error) as caught:
        client.submit(encode(LEFT)[:4000], RIGHT, CALIB).wait()
    assert caught.value.status == 400 and "left" in caught.value.detail


@contextlib.contextmanager
def scripted_server(replies, keys):
    """Answers each POST with the next raw reply, and notes its idempotency key."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            keys.append(self.headers["Idempotency-Key"])
            self.wfile.write(replies.pop(0))

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()


def test_retries_wait_as_told_and_keep_their_key(monkeypatch):
    pauses, keys = [], []
    monkeypatch.setattr("stereomrf.transport.time.sleep", pauses.append)
    accepted = b"HTTP/1.0 202 Accepted\r\n\r\n" + json.dumps({"id": "7"}).encode()
    busy = b"HTTP/1.0 503 Busy\r\nRetry-After: 7\r\n\r\n<html>"
    cut_short = b'HTTP/1.0 202 Accepted\r\nContent-Length: 99\r\n\r\n{"id": "wrong"}     '
    replies = [b"", busy, cut_short, accepted, *[busy] * 4, b"HTTP/1.0 400 Bad\r\n\r\n"]
    with scripted_server(replies, keys) as url, stereomrf.Client(url, retries=3) as client:
        assert client.submit(LEFT, RIGHT).id == "7"
        assert len(keys) == 4 and len(set(keys)) == 1
        assert pauses[0] < 1 and 7 <= pauses[1] < 8
        for status in (503, 400):
            with pytest.raises(stereomrf.Error) as caught:
                client.submit(LEFT, RIGHT)
            assert caught.value.status == status
    assert len(keys) == 9 and keys[4] != keys[0]


@pytest.mark.plain_build
def test_a_wheel_from_a_git_url_runs_the_readme(start_daemon, pair, tmp_path):
    daemon = start_daemon()
    repository = tmp_path / "repository"
    shutil.copytree(ROOT / "clients/python", repository / "clients/python")
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in (["init"], ["add", "."], ["commit", "-m", "client"]):
        run("git", *author, *command, cwd=repository)
    pip = (sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-cache-dir")
    offline = ("--no-index", "--no-deps", "--no-build-isolation")
    url = f"git+file://{repository}#subdirectory=clients/python"
    run(*pip, "wheel", *offline, "--wheel-dir", tmp_path, url)
    run(*pip, "install", *offline, "--target", tmp_path / "site", *tmp_path.glob("*.whl"))
    assert (tmp_path / "site/stereomrf/py.typed").exists()

    for name, file in zip(("left.png", "right.png", "calib.txt"), pair.values(), strict=True):
        (tmp_path / name).write_bytes(file)
    blocks = (ROOT / "clients/python/README.md").read_text().split("```python")[1:]
    code = "".join(block.split("```")[0] for block in blocks)
    code = code.replace("http://127.0.0.1:8080", daemon.url)
    run(sys.executable, "-c", code, env={"PYTHONPATH": str(tmp_path / "site")}, cwd=tmp_path)
    assert zipfile.is_zipfile(tmp_path / "approved.zip")
