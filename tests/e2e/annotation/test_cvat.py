"""CVAT's real command line and SDK run the function, and datumaro reads our archives.

CVAT's server is not on PyPI, so a stand-in serves the task and takes its annotations.
"""

import base64
import io
import json
import os
import shutil
import subprocess
import zipfile

import cv2
import numpy as np
import pytest
from support.daemon import ROOT, clean_environment
from support.host import Host
from support.models import serve_finer_model
from support.pairs import decode
from support.streets import render, street_files, street_paths
from support.tools import PATIENCE_S, installed, run

FUNCTION = ROOT / "clients/cvat/stereomrf_function.py"
FRAME = "image_2/000000_10.png"
WIDTH, HEIGHT = 192, 64
FIRST_LABEL_ID = 100
DATE = "2025-01-01T00:00:00Z"

pytestmark = pytest.mark.plain_build


@pytest.fixture(scope="module")
def drive(tmp_path_factory, daemon):
    folder = tmp_path_factory.mktemp("drive")
    render(folder, WIDTH, HEIGHT, count=2)
    assert daemon.put("/v1/cameras/car", data=street_files(folder)["calib"]).ok
    return folder


@pytest.fixture(scope="module")
def result(daemon, drive):
    result = daemon.post("/v1/infer", files=street_files(drive)).json()
    return result | {
        name: decode(base64.b64decode(result[name]["data"])) for name in ("labels", "segments")
    }


def in_sdk(code, *arguments):
    """Runs code beside the SDK and datumaro, and gives the JSON that it prints."""
    env = {"PYTHONPATH": f"{ROOT}/clients/python{os.pathsep}{FUNCTION.parent}"}
    env["PYTHONDONTWRITEBYTECODE"] = "1"
    return json.loads(run(installed("cvat/bin/python"), "-c", code, *arguments, env=env))


def serve_task(cvat, classes, frames):
    chunk = io.BytesIO()
    with zipfile.ZipFile(chunk, "w") as archive:
        for number, content in enumerate(frames.values()):
            archive.writestr(f"{number:06}.png", content)
    labels = [
        {
            "id": FIRST_LABEL_ID + index,
            "name": name,
            "type": "any",
            "attributes": [],
            "sublabels": [],
        }
        for index, name in enumerate(classes)
    ]
    described = [
        {"name": name, "width": WIDTH, "height": HEIGHT, "related_files": 0} for name in frames
    ]
    task = {"id": 12, "size": len(frames), "data_chunk_size": len(frames)}
    task |= {"data_original_chunk_type": "imageset", "updated_date": DATE}
    task |= {"jobs": {"completed": 0, "validation": 0}, "labels": {}, "organization": None}
    meta = {"frames": described, "deleted_frames": [], "chunks_updated_date": DATE}
    cvat.paths |= {
        "/api/tasks/12": task,
        "/api/labels": {"count": len(labels), "next": None, "results": labels},
        "/api/tasks/12/data/meta": meta,
        "/api/tasks/12/data/": chunk.getvalue(),
        "/api/tasks/12/annotations/": {},
    }


@pytest.fixture
def annotate(daemon, drive, result, tmp_path):
    """Runs the documented command, and gives the shapes that CVAT was sent, and its log."""

    def annotate(*flags, names=(FRAME,), labels=result["classes"], **parameters):
        with Host() as cvat:
            serve_task(cvat, labels, dict.fromkeys(names, (drive / FRAME).read_bytes()))
            command = [installed("cvat/bin/cvat-cli"), "--server-host", cvat.url]
            command += ["task", "auto-annotate", "12", "--function-file", FUNCTION, *flags]
            for name, value in ({"root": drive, "url": daemon.url} | parameters).items():
                command += ["-p", f"{name}=str:{value}"]
            env = {"PYTHONPATH": str(ROOT / "clients/python"), "CVAT_ACCESS_TOKEN": "unchecked"}
            env |= {"XDG_CACHE_HOME": str(tmp_path / str(cvat.server_port)), "NO_PROXY": "*"}
            done = subprocess.run(
                command,
                capture_output=True,
                text=True,
                env=clean_environment(env),
                timeout=PATIENCE_S,
                check=False,
            )
        log = done.stdout + done.stderr
        return (json.loads(cvat.bodies[0])["shapes"] if done.returncode == 0 else None), log

    return annotate


def test_masks_are_the_daemons_labels(annotate, result):
    shapes, log = annotate(camera="car")
    assert shapes and {shape["type"] for shape in shapes} == {"mask"}, log
    code = """import json, sys
from cvat_sdk.masks import decode_mask
shapes, width, height = json.loads(sys.argv[1])
masks = [decode_mask(s["points"], image_width=width, image_height=height) for s in shapes]
print(json.dumps([mask.tolist() for mask in masks]))"""
    labels = [shape["label_id"] - FIRST_LABEL_ID for shape in shapes]
    assert labels.count(0) > 1, "each vehicle is a shape"
    painted = np.full_like(result["labels"], 255)
    for label, mask in zip(labels, in_sdk(code, json.dumps([shapes, WIDTH, HEIGHT]))):
        assert (painted[np.array(mask)] == 255).all()
        painted[np.array(mask)] = label
    assert np.array_equal(painted, result["labels"])


def test_polygons_of_the_classes_that_are_sure_enough(annotate, drive, result):
    beliefs, labels = np.array(result["beliefs"])[result["segments"]], result["labels"]
    means = {label: beliefs[labels == label, label].mean() for label in np.unique(labels)}
    least, next_least = sorted(means, key=means.get)[:2]
    flags = ("--conv-mask-to-poly", "--conf-threshold", str((means[least] + means[next_least]) / 2))
    shapes, log = annotate(*flags, calib=street_paths(drive)["calib"])
    assert shapes and {shape["type"] for shape in shapes} == {"polygon"}, log
    filled = np.full((4 * HEIGHT, 4 * WIDTH), 255, np.uint8)
    for shape in shapes:
        corners = (np.reshape(shape["points"], (-1, 2)) * 4).astype(np.int32)
        cv2.fillPoly(filled, [corners], shape["label_id"] - FIRST_LABEL_ID)
    assert least not in filled and (filled[2::4, 2::4] == labels)[labels != least].mean() > 0.95


def test_finer_classes_on_request(annotate, daemon, drive):
    serve_finer_model(daemon, drive)
    options = {"model": "fine", "classes": "cityscapes"}
    result = daemon.post("/v1/infer", files=street_files(drive), params=options).json()
    shapes, log = annotate(labels=result["classes"], camera="car", **options)
    assert shapes and len(result["classes"]) == 19, log
    present = np.unique(decode(base64.b64decode(result["labels"]["data"])))
    assert [shape["label_id"] - FIRST_LABEL_ID for shape in shapes] == list(present)


def test_own_words_bad_pairs_and_missing_views(annotate, drive, tmp_path):
    (tmp_path / "starboard").mkdir()
    shutil.copy(street_paths(drive)["right"], tmp_path / "starboard/good.png")
    shutil.copy(street_paths(drive)["left"], tmp_path / "starboard/same.png")
    words = {"root": tmp_path / "port", "camera": "car", "left": "port", "right": "starboard"}
    shapes, log = annotate(names=["same.png", "good.png"], **words)
    assert "same.png is left unlabelled" in log and {shape["frame"] for shape in shapes} == {1}
    for name, reason in {
        "absent.png": "starboard/absent.png",
        "../port/good.png": "outside",
    }.items():
        shapes, log = annotate(names=[name], **words)
        assert shapes is None and reason in log


def test_the_right_view_follows_from_the_name():
    pairs = {
        "/left/a/image_02/data/1.png": "/left/a/image_03/data/1.png",
        "/c/leftImg8bit/x/x_0_leftImg8bit.png": "/c/rightImg8bit/x/x_0_rightImg8bit.png",
        "/cleft/left01.jpg": "/cleft/right01.jpg",
        "/image_0/image_20.png": "/image_1/image_20.png",
        "/Piano/im0.png": "/Piano/im1.png",
    }
    code = """import json, sys
from stereomrf_function import RIGHT_WORDS, Path, right_paths
print(json.dumps([list(map(str, right_paths(Path(p), RIGHT_WORDS))) for p in sys.argv[1:]]))"""
    for right, candidates in zip(pairs.values(), in_sdk(code, *pairs)):
        assert right in candidates


# Each frame's label names, pixel by pixel, as the importer of a format reads them.
READ_BACK = """import json, sys
import datumaro, numpy as np
from datumaro.components.annotation import AnnotationType
width, height, sources = json.loads(sys.argv[1])
found = {}
for path, format in sources:
    dataset = datumaro.Dataset.import_from(path, format).transform("polygons_to_masks")
    names = [label.name for label in dataset.categories()[AnnotationType.label]]
    for item in dataset:
        labels = np.full((height, width), "", object)
        for mask in item.annotations:
            if mask.type == AnnotationType.mask:
                labels[mask.image != 0] = names[mask.label]
        found.setdefault(path, {})[item.id] = labels.tolist()
print(json.dumps(found))"""


def test_datumaro_reads_every_export_under_the_frames_names(daemon, drive, result, tmp_path):
    expected = {}
    for number, name in enumerate(["drive1/000001", "drive2/000001"]):
        files = street_files(drive, number)
        files["left"] = (name + ".png", files["left"])
        job = "/v1/jobs/" + daemon.post("/v1/jobs", files=files).json()["id"]
        daemon.get(job + "?wait=100")
        hints = {"hints": [{"box": [10, 10, 40, 30], "class": "people", "spread": False}]}
        assert daemon.put(job + "/corrections", json=hints, headers={"If-Match": '"0"'}).ok
        assert daemon.put(job + "/approval", headers={"If-Match": '"1"'}).ok
        labels = decode(daemon.get(job + "/corrections/labels.png").content)
        expected[name] = np.array(result["classes"])[labels]

    archive = zipfile.ZipFile(io.BytesIO(daemon.get("/v1/export/cvat.zip").content))
    archive.extractall(tmp_path / "cvat.zip")
    for name in ("coco.json", "polygons.json"):
        for folder in ("annotations", "images/default"):
            (tmp_path / name / folder).mkdir(parents=True)
        file = tmp_path / name / "annotations/instances_default.json"
        file.write_bytes(daemon.get(f"/v1/export/{name}").content)
    sources = {
        "cvat.zip": ("voc_segmentation", 1),
        "coco.json": ("coco", 1),
        "polygons.json": ("coco", 0.95),
    }
    asked = [[str(tmp_path / name), format] for name, (format, _) in sources.items()]
    found = in_sdk(READ_BACK, json.dumps([WIDTH, HEIGHT, asked]))
    for name, (_, agreement) in sources.items():
        frames = found[str(tmp_path / name)]
        assert frames.keys() == expected.keys(), name
        for frame, labels in frames.items():
            assert (np.array(labels) == expected[frame]).mean() >= agreement, (name, frame)
