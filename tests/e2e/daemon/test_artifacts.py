"""The result JSON and every artifact, read by other people's decoders."""

import base64
import io
import json
import zipfile

import cv2
import numpy as np
import pytest
from PIL import Image
from support.daemon import problem
from support.pairs import decode, encode, pair_files, texture
from support.results import fetch, map_of
from support.streets import render, street_files
from support.tools import run_python

WIDTH, HEIGHT = 256, 96
EVERYTHING = "labels,disparity,segments,beliefs,confidence,planes,rectified"


@pytest.fixture(scope="module")
def street(tmp_path_factory):
    folder = tmp_path_factory.mktemp("street")
    render(folder, WIDTH, HEIGHT)
    files = street_files(folder)
    bonnet = np.zeros((HEIGHT, WIDTH), np.uint8)
    bonnet[-6:, 100:150] = 255
    return files | {"mask": encode(bonnet)}


@pytest.fixture(scope="module")
def result(daemon, street):
    return json.loads(fetch(daemon, "result.json", street, outputs=EVERYTHING))


def test_the_default_result_keeps_the_contract(daemon, street):
    reply = daemon.post("/v1/infer", files=street).json()
    assert (reply["width"], reply["height"]) == (WIDTH, HEIGHT)
    assert reply["model"]["name"] == "street" and reply["model"]["version"]
    assert set(reply["camera"]) == {"fx", "fy", "cx", "cy", "baseline_m", "doffs"}
    assert len(reply["classes"]) == len(reply["colors"]) == 7
    assert {"queue", "decode", "compute", "stages"} <= set(reply["timings_ms"])
    assert reply["warnings"] == [] and 0 < reply["uncertainty"] < 1
    assert (reply["disparity"]["scale"], reply["disparity"]["invalid"]) == (256, 0)
    assert not {"confidence", "planes", "rectified_left"} & set(reply)

    labels, segments = map_of(reply["labels"]), map_of(reply["segments"])
    assert (labels.dtype, segments.dtype) == (np.uint8, np.uint16)
    beliefs = np.array(reply["beliefs"])
    assert beliefs.shape == (reply["segments"]["count"], 7)
    assert np.abs(beliefs.sum(axis=1) - 1).max() < 1e-9
    masked = decode(street["mask"]) > 0
    assert (labels[masked] == 255).all() and (segments[masked] == 65535).all()
    assert (beliefs.argmax(axis=1)[segments[~masked]] == labels[~masked]).all()


@pytest.mark.parametrize("output", EVERYTHING.split(",")[:-1])
def test_an_output_does_not_depend_on_the_others(daemon, street, result, output):
    alone = json.loads(fetch(daemon, "result.json", street, outputs=output))
    assert alone[output] == result[output]
    assert not (set(EVERYTHING.split(",")) - {output}) & set(alone)
    assert ("classes" in alone) == (output in ("labels", "beliefs"))


@pytest.mark.parametrize(
    "member", ["labels", "disparity", "segments", "confidence", "rectified_left", "rectified_right"]
)
def test_a_png_is_the_same_alone_as_in_the_json(daemon, street, result, member):
    png = fetch(daemon, member.replace("_", "-") + ".png", street)
    assert png == base64.b64decode(result[member]["data"])
    Image.open(io.BytesIO(png)).verify()


@pytest.mark.concurrent
def test_two_threads_write_the_same_bytes(start_daemon, street, result):
    reply = json.loads(
        fetch(start_daemon("--threads", 2), "result.json", street, outputs=EVERYTHING)
    )
    assert reply | {"timings_ms": 0} == result | {"timings_ms": 0}


def test_beliefs_as_numpy_and_as_a_picture(daemon, street, result):
    beliefs = np.load(io.BytesIO(fetch(daemon, "beliefs.npy", street)))
    assert beliefs.dtype == np.float32
    assert np.abs(beliefs - np.array(result["beliefs"])).max() < 1e-3
    segments = map_of(result["segments"])
    known = segments != 65535
    doubt = decode(fetch(daemon, "uncertainty.png", street))
    assert np.abs(doubt[known] - 255 * (1 - beliefs.max(axis=1))[segments[known]]).max() < 0.51


VERTEX = [("xyz", "<f4", 3), ("rgb", "u1", 3), ("label", "u1"), ("confidence", "u1")]


def test_depth_and_the_cloud_hold_only_trusted_points(daemon, street):
    confidence = decode(fetch(daemon, "confidence.png", street))
    dense = decode(fetch(daemon, "depth.png", street, min_confidence=0))
    for least, options in ((0.8, {}), (0.97, {"min_confidence": 0.97})):
        depth = decode(fetch(daemon, "depth.png", street, **options))
        assert (depth == np.where(confidence >= 255 * least, dense, 0)).all()
        assert 0.1 * (dense > 0).sum() < (depth > 0).sum() < (dense > 0).sum()
        header, body = fetch(daemon, "cloud.ply", street, **options).split(b"end_header\n", 1)
        points = np.frombuffer(body, VERTEX)
        assert header.endswith(b"property uchar label\nproperty uchar confidence\n")
        assert (points["confidence"] == confidence[depth > 0]).all()
        assert (points["label"] == decode(fetch(daemon, "labels.png", street))[depth > 0]).all()


def test_disparity_depth_and_the_cloud_agree(daemon, street):
    options = {"doffs": 0.5, "stereo": "sgm", "min_confidence": 0}
    camera = json.loads(fetch(daemon, "planes.json", street, **options))["camera"]
    exact = decode(fetch(daemon, "disparity.pfm", street, **options))
    known = np.isfinite(exact)
    kitti = decode(fetch(daemon, "disparity.png", street, **options))
    assert 0.5 < known.mean() < 1 and ((kitti > 0) == known).all()
    assert np.abs(kitti / 256 - exact)[known].max() <= 1 / 512

    metres = camera["fx"] * camera["baseline_m"] / (exact + 0.5)
    metres[metres > 255] = 0
    assert (
        np.abs(decode(fetch(daemon, "depth.png", street, **options)) / 256 - metres).max() < 0.003
    )

    header, body = fetch(daemon, "cloud.ply", street, **options).split(b"end_header\n", 1)
    points = np.frombuffer(body, VERTEX)
    assert f"element vertex {len(points)}\n".encode() in header
    y, x = np.nonzero(metres)
    rays = [(x - camera["cx"]) / camera["fx"], (y - camera["cy"]) / camera["fy"], np.ones(len(x))]
    assert np.allclose(points["xyz"], (np.array(rays) * metres[y, x]).T, atol=1e-3)
    assert (points["rgb"] == decode(street["left"])[y, x, ::-1]).all()


def test_planes_give_the_disparity_and_boundaries_join_neighbours(daemon, street, result):
    planes = json.loads(fetch(daemon, "planes.json", street))
    assert (planes["planes"], planes["boundaries"]) == (result["planes"], result["boundaries"])
    segments = map_of(result["segments"])[:-6]
    a, b, c, x0, y0 = np.array([list(p.values()) for p in planes["planes"]])[segments].T
    x, y = np.indices(a.shape)
    disparity = map_of(result["disparity"])[:-6] / 256
    assert np.median(np.abs((a * (x - x0) + b * (y - y0) + c).T - disparity)) < 0.3

    across = zip(segments[:, :-1].ravel(), segments[:, 1:].ravel())
    touching = {tuple(sorted(pair)) for pair in across if pair[0] != pair[1]}
    assert len(touching & {tuple(b["segments"]) for b in planes["boundaries"]}) > 0.8 * len(
        touching
    )
    occlusions = [b for b in planes["boundaries"] if b["type"] == "occlusion"]
    centre = np.array([plane["c"] for plane in planes["planes"]])
    assert np.mean([centre[b["front"]] == centre[b["segments"]].max() for b in occlusions]) > 0.8


def test_pictures_show_what_they_say(daemon, street, result):
    left, labels = decode(street["left"]).astype(int), map_of(result["labels"])
    colours = np.array([list(bytes.fromhex(colour[1:]))[::-1] for colour in result["colors"]])
    tint = np.where(labels[..., None] == 255, left, colours[labels.clip(max=6)])
    assert (decode(fetch(daemon, "overlay.png", street)) == (left + tint) // 2).all()

    disparity = map_of(result["disparity"])
    shades = decode(fetch(daemon, "disparity-color.png", street)).reshape(-1, 3)
    far, near = shades[disparity.argmin()], shades[disparity.argmax()]
    assert far[0] > far[2] and near[2] > near[0]

    lines = decode(fetch(daemon, "boundaries.png", street))
    segments = map_of(result["segments"])
    edges = cv2.morphologyEx(segments, cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0
    assert (lines.max(axis=2) >= 150)[edges].any() and (lines[~edges] < 128).all()


def test_disparity_past_255_is_never_wrapped(daemon):
    wall = texture(np.random.default_rng(0), 1200, 32)
    files = {"left": encode(wall[:, :900]), "right": encode(wall[:, 280:1180])}
    reply = json.loads(fetch(daemon, "result.json", files, outputs="disparity", max_disparity=300))
    assert reply["disparity"]["scale"] == 128 and reply["camera"] is None
    assert abs(np.median(map_of(reply["disparity"])[:, 300:]) / 128 - 280) < 0.5
    refusal = daemon.post("/v1/infer/disparity.png?max_disparity=300", files=files)
    assert "disparity.pfm" in problem(refusal, 422)["detail"]


@pytest.mark.parametrize("artifact", ["depth.png", "cloud.ply", "labels.png?variant=Nw3D_EP"])
def test_metres_need_a_calibration(daemon, pair, artifact):
    del pair["calib"]
    refusal = problem(daemon.post(f"/v1/infer/{artifact}", files=pair), 422)
    assert refusal["code"] == "calibration_required" and "baseline_m" in refusal["detail"]


def test_an_unknown_artifact_lists_the_known(daemon, pair):
    assert "boundaries.png" in problem(daemon.post("/v1/infer/x.png", files=pair), 404)["detail"]


COCO_READER = """
import sys, numpy as np
from pycocotools import mask
from pycocotools.coco import COCO
labels = np.load(sys.argv[1])
runs, polygons = COCO(sys.argv[2]), COCO(sys.argv[3])
assert {a["category_id"] - 1 for a in runs.anns.values()} == set(labels[labels != 255].tolist())
painted = np.full_like(labels, 255)
for a in runs.anns.values():
    truth = runs.annToMask(a) > 0
    assert (painted[truth] == 255).all()
    painted[truth] = a["category_id"] - 1
    theirs = mask.encode(np.asfortranarray(truth.astype(np.uint8)))
    assert a["segmentation"]["counts"] == theirs["counts"].decode()
    assert a["area"] == mask.area(theirs) and a["bbox"] == mask.toBbox(theirs).tolist()
assert (painted == labels).all()
filled = np.full_like(labels, 255)
for a in polygons.anns.values():
    filled[polygons.annToMask(a) > 0] = a["category_id"] - 1
assert (filled == labels).mean() > 0.98, (filled == labels).mean()
"""


def test_pycocotools_reads_runs_and_polygons(daemon, street, result, tmp_path):
    np.save(tmp_path / "labels.npy", map_of(result["labels"]))
    image = "cars/" * 20 + "front-left-0007.png"
    files = street | {"left": (image, street["left"])}
    for name in ("coco.json", "polygons.json"):
        (tmp_path / name).write_bytes(fetch(daemon, name, files))
    coco = json.loads((tmp_path / "coco.json").read_text())
    assert coco["images"] == [{"id": 1, "file_name": image, "width": WIDTH, "height": HEIGHT}]
    assert [category["name"] for category in coco["categories"]] == result["classes"]
    names = ("labels.npy", "coco.json", "polygons.json")
    run_python("-c", COCO_READER, *(tmp_path / name for name in names))


def test_cvats_archive_gives_the_labels_back(daemon, street, result):
    files = street | {"left": ("drive/straße.png", street["left"])}
    archive = zipfile.ZipFile(io.BytesIO(fetch(daemon, "cvat.zip", files)))
    assert archive.testzip() is None and "SegmentationObject/drive/straße.png" in archive.namelist()
    assert archive.read("ImageSets/Segmentation/default.txt").decode() == "drive/straße\n"
    lines = [line.split(":") for line in archive.read("labelmap.txt").decode().splitlines()[1:]]
    assert [line[0] for line in lines] == ["background", *result["classes"]]
    colours = np.array([line[1].split(",") for line in lines], int)
    pixels = np.array(Image.open(archive.open("SegmentationClass/drive/straße.png")))
    assert (pixels == colours[map_of(result["labels"]) + np.uint8(1)]).all()


OPENAPI_CHECKER = """
import json, sys
from openapi_schema_validator import OAS30Validator
from openapi_spec_validator import validate
document, replies = json.load(sys.stdin)
validate(document)
for name, reply in replies:
    schema = {"$ref": "#/components/schemas/" + name, "components": document["components"]}
    OAS30Validator(schema).validate(reply)
    assert set(reply) <= set(document["components"]["schemas"][name]["properties"])
"""


def test_the_openapi_document_is_valid_and_true(daemon, result):
    document = daemon.get("/openapi.json").json()
    uncalibrated = {side: pair_files()[side] for side in ("left", "right")}
    replies = [
        ("Result", result),
        ("Result", daemon.post("/v1/infer?outputs=disparity", files=uncalibrated).json()),
        ("Problem", daemon.post("/v1/infer").json()),
    ]
    run_python("-c", OPENAPI_CHECKER, stdin=json.dumps([document, replies]))

    operation = document["paths"]["/v1/infer/{artifact}"]["post"]
    parameters = {parameter["name"]: parameter["schema"] for parameter in operation["parameters"]}
    assert "pcbp" in parameters["stereo"]["enum"] and parameters["max_disparity"]["maximum"] > 255
    for artifact in parameters["artifact"]["enum"]:
        reply = daemon.post(f"/v1/infer/{artifact}", files=pair_files())
        assert (
            reply.ok and reply.headers["Content-Type"] in operation["responses"]["200"]["content"]
        )
