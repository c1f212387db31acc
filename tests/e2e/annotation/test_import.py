"""Bringing labels in from COCO and CVAT files, as other people's programs write them."""

import io
import json
import zipfile

import cv2
import numpy as np
import pytest
from support.annotation import CLICK, approve, at_version, corrected, done_job, id_of, save
from support.daemon import ROOT, problem
from support.pairs import encode, pair_files
from support.tools import installed, run, run_python

WIDTH, HEIGHT = 96, 64
CLASSES = ["vehicle", "ground", "building", "people", "tree", "sky", "other"]


def drawing(seed):
    """Bands, a slanted quadrangle, a disc and an unlabelled strip; nothing has a hole."""
    labels = np.full((HEIGHT, WIDTH), 5, np.uint8)
    labels[20 + seed :] = 1
    cv2.fillPoly(labels, [np.array([[0, 10], [40 + seed, 14], [50, 45], [0, 38]])], 0)
    cv2.circle(labels, (75, 21), 12 + seed, 4, -1)
    labels[-5:] = 255
    return labels


def named_job(daemon, pair, name, **query):
    return done_job(daemon, pair | {"left": (name, pair["left"])}, **query)


def bring_in(daemon, file, **query):
    reply = daemon.post("/v1/import", data=file, params=query)
    assert reply.status_code == 200, reply.text
    return reply.json()


def put(daemon, job, file):
    version = daemon.get(f"{job}/corrections").json()["version"]
    return daemon.put(f"{job}/corrections/coco.json", data=file, headers=at_version(version))


def coco(shapes, names=("frame.png",), **image):
    """shapes are (class name, segmentation), and are on every image."""
    classes = sorted({name for name, _ in shapes})
    size = {"width": WIDTH, "height": HEIGHT} | image
    annotations = [
        {"image_id": n, "category_id": 7 * classes.index(name), "segmentation": segmentation}
        for n in range(len(names))
        for name, segmentation in shapes
    ]
    file = {
        "annotations": annotations,
        "images": [{"id": n, "file_name": name} | size for n, name in enumerate(names)],
        "categories": [{"id": 7 * n, "name": name} for n, name in enumerate(classes)],
    }
    return json.dumps(file, indent=1).encode()


def square(x, y, side):
    return [[x, y, x + side, y, x + side, y + side, x, y + side]]


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return out.getvalue()


@pytest.fixture(scope="module")
def job(daemon):
    return named_job(daemon, pair_files(), "any/one.png")


@pytest.mark.plain_build
def test_every_format_that_datumaro_writes(start_daemon, pair, tmp_path):
    daemon = start_daemon()
    frames = {"drive1/000001": drawing(0), "drive2/000001": drawing(1), "straße 3.x": drawing(2)}
    jobs = {name: named_job(daemon, pair, f"{name}.jpg") for name in frames}
    np.savez(tmp_path / "labels.npz", **frames)
    (tmp_path / "classes.json").write_text(json.dumps(CLASSES))
    script = ROOT / "tests/e2e/annotation/write_with_datumaro.py"
    run(installed("cvat/bin/python"), "-I", script, tmp_path)
    # Its polygons pass through the centres of a region's outer pixels, so they lose half of those.
    for file, agreement in {
        "coco-masks.zip": 1,
        "coco-polygons.zip": 0.9,
        "voc-colours.zip": 1,
        "cvat.zip": 0.9,
        "voc-indices.zip": 1,
        "cvat/default.xml": 0.9,
        "coco-masks/annotations/instances_default.json": 1,
    }.items():
        report = bring_in(daemon, (tmp_path / file).read_bytes(), overwrite="true")
        assert (report["saved"], report["failed"]) == (3, 0), (file, report)
        for name, labels in frames.items():
            assert (corrected(daemon, jobs[name]) == labels).mean() >= agreement, (file, name)


PYCOCOTOOLS = """import json, sys
import numpy as np
from pycocotools import mask
height, width, masks, polygons = json.load(sys.stdin)
codes = [mask.encode(np.asfortranarray(each, np.uint8))["counts"].decode() for each in masks]
filled = [mask.decode(mask.merge(mask.frPyObjects(each, height, width))) for each in polygons]
print(json.dumps([codes, [each.tolist() for each in filled]]))"""


def test_masks_and_polygons_mean_what_they_do_to_pycocotools(daemon, job):
    random = np.random.default_rng(1)
    masks = [random.random((HEIGHT, WIDTH)) < share for share in (0.002, 0.5, 0.998, 1)]
    angles = np.linspace(0, 2 * np.pi, 9)[:-1, None]
    circle = np.hstack([np.cos(angles), np.sin(angles)])
    polygons = [
        [(random.uniform(15, 40, (8, 1)) * circle + centre).ravel().tolist() for centre in centres]
        for centres in ([(48, 32)], [(2, 60)], [(30, 30), (60, 30)])
    ]
    asked = json.dumps([HEIGHT, WIDTH, [mask.tolist() for mask in masks], polygons])
    codes, filled = json.loads(run_python("-c", PYCOCOTOOLS, stdin=asked))
    for mask, code in zip(masks, codes):
        changes = np.flatnonzero(np.diff(np.r_[0, mask.T.ravel()]))
        for counts in (code, np.diff(np.r_[0, changes, mask.size]).tolist()):
            reply = put(daemon, job, coco([("sky", {"size": [HEIGHT, WIDTH], "counts": counts})]))
            assert reply.json()["mask"] and ((corrected(daemon, job) == 5) == mask).all()
    for polygon, mask in zip(polygons, filled):
        assert put(daemon, job, coco([("sky", polygon)])).ok
        assert ((corrected(daemon, job) == 5) != mask).sum() < 0.02 * np.sum(mask)


@pytest.mark.parametrize("export", ["coco.json", "polygons.json", "cvat.zip"])
def test_an_export_comes_back_to_its_own_jobs(start_daemon, pair, export):
    daemon = start_daemon()
    jobs = [named_job(daemon, pair, name) for name in ("a/1.png", "a/1.png", "../é:.png", "left")]
    for n, job in enumerate(jobs):
        path = f"{job}/corrections/labels.png"
        assert daemon.put(path, data=encode(drawing(n)), headers=at_version(0)).ok
        approve(daemon, job, 1)
    file = daemon.get(f"/v1/export/{export}").content
    for job in jobs:
        assert save(daemon, job, 1, CLICK | {"spread": False}).ok
    refused = problem(daemon.post("/v1/import", data=file), 422)
    assert refused["code"] == "corrections_exist" and corrected(daemon, jobs[0])[32, 48] == 3

    token = daemon.make_token("importer", "annotate")
    daemon.http.headers["Authorization"] = f"Bearer {token}"
    report = bring_in(daemon, file, overwrite="true", approve="true")
    assert [frame["job"] for frame in report["frames"]] == [id_of(job) for job in jobs]
    for n, job in enumerate(jobs):
        assert (corrected(daemon, job) == drawing(n)).mean() >= (0.98 if "poly" in export else 1)
        saved = daemon.get(f"{job}/corrections").json()
        assert (saved["version"], saved["author"], saved["approved_by"]) == (3, *["importer"] * 2)
    assert bring_in(daemon, file)["unchanged"] == len(jobs)
    assert put(daemon, jobs[1], file).json()["version"] == 3
    problem(daemon.post("/v1/import", data=file, token=daemon.make_token("car", "upload")), 403)


def test_frames_are_matched_by_name_and_never_by_guess(start_daemon, pair):
    daemon = start_daemon()
    twins = [named_job(daemon, pair, "000001.png", vehicle=car) for car in ("a", "b")]
    jobs = [named_job(daemon, pair, name) for name in ("x/y/2.png", "3.png", "x/4.png")]
    names = ["000001.png", "y\\2.jpg", "task/data/3.png", "z/4.png", f"up/{id_of(jobs[2])}.png"]
    file = coco([("sky", square(1, 1, 9)), ("tree", [])], names)
    report = bring_in(daemon, file)
    codes = [frame["error"] and frame["error"]["code"] for frame in report["frames"]]
    assert codes == ["ambiguous_frame", None, None, "unknown_frame", None]
    assert [frame["job"] for frame in report["frames"] if frame["job"]] == list(map(id_of, jobs))
    assert report["frames"][1]["ignored_shapes"] == 1
    assert bring_in(daemon, file, vehicle="b")["saved"] == 1
    assert [daemon.get(f"{job}/corrections").json()["version"] for job in twins] == [0, 1]


def test_overlaps_and_the_names_of_classes(daemon, job):
    shapes = [("Traffic_Sign", square(10, 10, 4)), ("background", square(30, 10, 4))]
    shapes += [("ROAD", square(0, 0, 50)), ("car", square(8, 8, 10)[0])]
    assert put(daemon, job, b"\xef\xbb\xbf" + coco(shapes)).ok
    labels = corrected(daemon, job)
    assert [labels[11, x] for x in (2, 9, 11, 31, 60)] == [1, 0, 6, 255, 255]

    xml = f"""<?xml version="1.0" encoding="utf-8"?><annotations><meta><image name="no"/></meta>
      <image name="a.png" width="{WIDTH}" height="{HEIGHT}">
        <polygon label="sky" points="0.00,0.00;20.00,0.00;20.00,20.00;0.00,20.00" z_order="1"/>
        <mask label="tree" rle="1, 4, 1" left="18" top="2" width="3" height="2" z_order="0"/>
        <mask label="people" rle="0, 3, 1" left="1" top="0" width="2" height="2" z_order="2">
          <attribute name="seen">yes</attribute></mask>
        <box label="tree" xtl="30" ytl="30" xbr="40" ybr="40"/>
      </image></annotations>"""
    assert put(daemon, job, zipped({"annotations.xml": xml, "__MACOSX/._x.json": "?"})).ok
    expected = np.full((HEIGHT, WIDTH), 255)
    expected[:20, :20], expected[2, 20], expected[0, 1:3], expected[1, 1] = 5, 4, 3, 3
    assert (corrected(daemon, job) == expected).all()


def runs(counts, size=(HEIGHT, WIDTH)):
    return coco([("sky", {"size": size, "counts": counts})])


def voc(label_map, colour=(3, 2, 1), shape=(HEIGHT, WIDTH, 3)):
    picture = encode(np.full(shape, colour, np.uint8))
    return zipped({"t/SegmentationClass/a.png": picture, "t/labelmap.txt": label_map})


REFUSED = {
    "no file": (b"", 400, "no labelled images"),
    "a picture": (encode(drawing(0)), 400, "no labelled images"),
    "cut JSON": (coco([("sky", square(0, 0, 9))])[:-30], 400, "cut short"),
    "cut zip": (voc("sky:1,2,3::")[:-40], 400, "not a whole archive"),
    "cut XML": (b'<annotations><image name="a">', 400, "not valid XML"),
    "entities": (b'<!DOCTYPE a [<!ENTITY b "c">]><a/>', 400, "DOCTYPE"),
    "unknown class": (coco([("guard rail", square(0, 0, 9))]), 422, '"guard rail" is no class'),
    "resized": (coco([("sky", square(0, 0, 9))], width=48), 422, "48x64"),
    "turned mask": (runs([0, WIDTH * HEIGHT], (WIDTH, HEIGHT)), 422, "64x96"),
    "short runs": (runs([5, 5]), 400, "do not add up"),
    "long runs": (runs([5, 10**12]), 400, "do not add up"),
    "broken code": (runs("5~"), 400, "do not add up"),
    "odd polygon": (coco([("sky", [[1, 2, 3]])]), 400, "x, y"),
    "boxes alone": (coco([("sky", [])]), 422, "boxes"),
    "countless": (coco([("sky", square(0, 0, 99))] * 300), 413, "256 times"),
    "other names": (coco([("sky", square(0, 0, 9))], ["a.png", "b.png"]), 422, "any/one.png"),
    "no label map": (voc(""), 400, "labelmap.txt"),
    "stray colour": (voc("sky:9,9,9::"), 422, "#010203"),
    "shared colour": (voc("sky:1,2,3::\r\ntree:1,2,3::"), 422, "both have"),
    "small picture": (voc("sky:1,2,3::", shape=(20, 20, 3)), 422, "20x20"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_file_is_refused_with_its_cause_and_changes_nothing(daemon, job, case):
    file, status, words = REFUSED[case]
    before = daemon.get(f"{job}/corrections").json()
    assert words in problem(put(daemon, job, file), status)["detail"]
    assert daemon.get(f"{job}/corrections").json() == before


def test_limits_and_versions(start_daemon, pair):
    daemon = start_daemon("--max-body-mb", 8)
    job = named_job(daemon, pair, "0.png")
    path, file = f"{job}/corrections/cvat.zip", voc("sky:1,2,3::")
    problem(daemon.put(path, data=file), 428)
    problem(daemon.put(path, data=file, headers=at_version(1)), 412)
    bomb = zipped({"a.json": b" " * (33 << 20)})
    assert problem(daemon.post("/v1/import", data=bomb), 413)["code"] == "archive_too_large"
    specks = b'<a><image name="0.png">' + b"<mask/>" * 300_000
    assert problem(daemon.post("/v1/import", data=specks), 413)["code"] == "too_many_shapes"

    # More numbers than the daemon takes in any other JSON.
    many = coco([("sky", [square(0, 0, 9)[0] * 125])], [f"{n}.png" for n in range(1100)])
    report = bring_in(daemon, json.dumps(json.loads(many), separators=",:"))
    assert (report["saved"], report["failed"]) == (1, 1099)
