"""The web page in Chromium and Firefox. The scenarios are in web/; these tests set their stage."""

import base64
import io
import json
import re
import select
import subprocess
from pathlib import Path

import pytest
from PIL import Image
from support.annotation import approve, done_job, save
from support.daemon import ROOT, problem
from support.models import serve_finer_model
from support.pairs import decode, encode
from support.streets import render, render_drive, street_files, street_paths
from support.tools import PATIENCE_S, node_environment, program
from support.trainings import ENDLESS, finished, rendered_frames, start, train_rival

SIZE, ROAD = (320, 96), (150, 88)
PROGRAMS = {"chromium": "chromium", "firefox": "firefox-esr"}

pytestmark = pytest.mark.plain_build


@pytest.fixture(scope="module")
def streets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streets")
    render(folder, *SIZE)
    return folder


@pytest.fixture(scope="module", params=PROGRAMS)
def browser(request, tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    command = [program("node"), Path(__file__).parents[1] / "web/drive.cjs", request.param]
    command += [program(PROGRAMS[request.param]), downloads]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=node_environment(), **pipes) as driver:
        driver.downloads = downloads
        yield driver


class Stage:
    """A daemon with no jobs, and a browser to play a scenario against it."""

    def __init__(self, daemon, browser, streets):
        self.daemon, self.browser, self.files = daemon, browser, street_files(streets)

    def add_job(self, name=None, files=None, **query):
        query["metadata"] = json.dumps({"name": name})
        job = self.daemon.post("/v1/jobs", params=query, files=self.files | (files or {})).json()
        assert "id" in job, job
        return self.daemon.get(f"/v1/jobs/{job['id']}?wait=100").json()["id"]

    def add_jobs(self, count):
        """In the order of the page's list."""
        for _ in range(count):
            self.add_job()
        return [job["id"] for job in self.daemon.get("/v1/jobs?sort=review").json()["jobs"]]

    def at_road(self, job):
        result = self.daemon.get(f"/v1/jobs/{job}/result.json").json()
        label, segment, stored = (
            int(decode(base64.b64decode(result[name]["data"]))[ROAD[::-1]])
            for name in ("labels", "segments", "disparity")
        )
        disparity = stored / result["disparity"]["scale"] + result["disparity"].get("offset", 0)
        return {
            "classes": result["classes"],
            "name": result["classes"][label],
            "beliefs": result["beliefs"][segment],
            "disparity": disparity,
            "distance": result["camera"]["fx"] * result["camera"]["baseline_m"] / disparity,
        }

    def play(self, scenario, **settings):
        settings |= {"scenario": scenario, "size": SIZE, "road": ROAD}
        settings |= {"url": self.daemon.url, "pid": self.daemon.pid}
        print(json.dumps(settings, default=str), file=self.browser.stdin, flush=True)
        if not select.select([self.browser.stdout], [], [], PATIENCE_S)[0]:
            self.browser.terminate()
            pytest.fail(f"{scenario} does not end")
        if failure := json.loads(self.browser.stdout.readline()):
            pytest.fail(failure, pytrace=False)


@pytest.fixture
def stage(start_daemon, browser, streets):
    return Stage(start_daemon(), browser, streets)


def test_every_file_is_served_without_a_token_under_a_strict_policy(start_daemon):
    daemon = start_daemon()
    daemon.make_token("boss", "admin")
    for file in (ROOT / "clients/web").rglob("*.*"):
        if file.name != "jsconfig.json":
            path = file.relative_to(ROOT / "clients")
            reply = daemon.get("/" if file.name == "index.html" else f"/{path}")
            assert reply.content == file.read_bytes(), file.name
            policy = reply.headers["Content-Security-Policy"]
            assert "default-src 'none'" in policy and not re.search(r"unsafe|\*|http", policy)
    problem(daemon.get("/web/jsconfig.json"), 404)


def test_looking_shows_the_results_values_and_changes_nothing(stage):
    job = stage.add_job()
    stage.play("looking", jobs=[job], expected=stage.at_road(job))


@pytest.mark.parametrize(
    "scenario, count",
    [
        ("tools", 1),
        ("removing", 1),
        ("unfinishedPolygon", 2),
        ("tablet", 2),
        ("twoTabs", 1),
        ("lostReplies", 1),
        ("slowLink", 3),
        ("hungDaemon", 2),
    ],
)
def test_corrections_are_saved_as_they_were_meant(stage, scenario, count):
    stage.play(scenario, jobs=stage.add_jobs(count))


def test_objects_are_split_and_merged(stage):
    job = stage.add_job()
    wall = {"box": [0, 0, *SIZE], "class": "building", "spread": False}
    crowd = {"box": [100, 72, 200, 88], "class": "people", "spread": False}
    assert save(stage.daemon, f"/v1/jobs/{job}", 0, wall, crowd).ok
    stage.play("splitting", jobs=[job])


def test_reviewing_goes_through_every_frame_with_labels(stage):
    names = [f"2011_09_26_drive_000{n}_sync/image_02/data/0000000000.png" for n in range(2)]
    names.append("<img src=x onerror=alert(1)>")
    jobs = [
        stage.add_job(names[n], vehicle=f"car-{n}", captured_at=1_700_000_000 + n)
        for n in (2, 1, 0)
    ]
    depth_only = stage.add_job(outputs="disparity")
    stage.play("reviewing", jobs=jobs[::-1], names=names, depthOnly=depth_only)


def test_choosing_frames_own_classes_and_an_import(stage):
    darker = {side: encode(decode(stage.files[side]) // 2) for side in ("left", "right")}
    jobs = [stage.add_job(f"{n}.png", darker if n == 1 else None) for n in range(3)]
    image = {"id": 1, "file_name": "0.png"}
    shape = {"image_id": 1, "category_id": 1, "segmentation": [[0, 0, 320, 0, 320, 96, 0, 96]]}
    coco = {"images": [image, {"id": 2, "file_name": "<b>9.png"}], "annotations": [shape]}
    coco["categories"] = [{"id": 1, "name": "guard rail"}]
    stage.play("choosing", jobs=jobs)
    stage.play("ownClasses", jobs=jobs, coco=json.dumps(coco))


def test_history_and_failed_jobs(stage):
    jobs = stage.add_jobs(2)
    stage.play("history", jobs=jobs, failed=stage.add_job(files={"right": stage.files["left"]}))


def test_only_an_annotators_token_is_taken(stage):
    jobs, make = stage.add_jobs(1), stage.daemon.make_token
    stage.play("tokens", jobs=jobs, token=make("a", "annotate"), uploadToken=make("car", "upload"))


def test_downloads_hold_the_corrections_under_names_of_their_own(stage):
    jobs = [stage.add_job("1700000000.100"), stage.add_job("1700000000.200")]
    stage.play("downloading", jobs=jobs)

    def read(job, stem, name):
        return (stage.browser.downloads / f"1700000000.{stem}-{job[:6]}-{name}").read_bytes()

    for job, stem in zip(jobs, (100, 200)):
        labels = stage.daemon.get(f"/v1/jobs/{job}/corrections/labels.png").content
        assert (decode(read(job, stem, "labels.png")) == decode(labels)).all()
    assert json.loads(read(jobs[0], 100, "coco.json"))["annotations"]
    assert decode(read(jobs[1], 200, "disparity.png")).shape == SIZE[::-1]


def test_negative_disparities_and_many_classes(stage, streets):
    serve_finer_model(stage.daemon, streets)
    right, shifted = Image.open(io.BytesIO(stage.files["right"])), io.BytesIO()
    shift = round(stage.at_road(stage.add_job())["disparity"]) + 4
    right.transform(SIZE, Image.AFFINE, (1, 0, -shift, 0, 1, 0)).save(shifted, "PNG")
    options = {"model": "fine", "classes": "cityscapes"}
    options |= {"min_disparity": -shift - 2, "doffs": shift}
    job = stage.add_job(files={"right": shifted.getvalue()}, **options)
    files = {part + path.suffix: path for part, path in street_paths(streets).items()}
    stage.play("otherResults", jobs=[job], expected=stage.at_road(job), files=files)


@pytest.mark.parametrize("scenario", ["dropping", "cancelling"])
def test_a_pair_is_sent_as_the_dialog_shows_it(stage, streets, tmp_path, scenario):
    files = street_paths(streets) | {"pair": tmp_path / "both.mpo", "bmp": tmp_path / "left.bmp"}
    left, right = (Image.open(files[side]) for side in ("left", "right"))
    left.save(files["pair"], save_all=True, append_images=[right], quality=95)
    left.save(files["bmp"])
    stage.play(scenario, files=files)


def test_a_training_is_compared_promoted_and_rolled_back(stage, tmp_path):
    daemon, frames = stage.daemon, rendered_frames(tmp_path, 3)
    bad = train_rival(daemon, frames[0])
    approve(daemon, done_job(daemon, frames[1]), 0)
    done_job(daemon, frames[2])
    finished(daemon, daemon.post(f"/v1/trainings/{bad['id']}/compare").json())
    start(daemon, "endless", **ENDLESS)
    stage.play("training", bad=bad["version"])


def test_corrections_are_carried_to_the_next_frames(stage, tmp_path):
    drive = render_drive(tmp_path, *SIZE, 3)
    jobs = [stage.add_job(files=street_files(drive, n), captured_at=n) for n in range(3)]
    patch = {"box": [110, 70, 190, 90], "class": "people", "spread": False}
    assert save(stage.daemon, f"/v1/jobs/{jobs[0]}", 0, patch).ok
    stage.play("carrying", jobs=jobs)


def test_a_vehicles_jobs_are_counted_and_then_erased(stage):
    erased = [stage.add_job(vehicle="a&b <car>") for _ in range(2)]
    stage.play("erasing", erased=erased, kept=stage.add_job(vehicle="van"))
