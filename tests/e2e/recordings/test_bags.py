"""`stereomrf infer` and the Python client on bags that other people's libraries wrote."""

import json

import cv2
import numpy as np
import pytest
from support.pairs import encode
from support.sources.recorded import (
    CAMERA,
    PERIOD_NS,
    START_NS,
    assert_frames,
    compressed,
    drive,
    image,
    infer,
    logged,
    mosaic,
    views,
    with_bag_reader,
    write_bag,
)
from support.tools import installed, run

# Nearly all of this is Python. test_sending.py reads a bag under the sanitizers.
pytestmark = pytest.mark.plain_build


@pytest.fixture
def reader(tmp_path):
    return with_bag_reader(tmp_path)


def plain(count):
    return [[image(view) for view in views(number)] for number in range(count)]


@pytest.mark.parametrize("kind", ["ros1", "ros2", "db3", "mcap", "converted"])
def test_each_kind_of_file_gives_its_pairs_and_its_camera(tmp_path, reader, kind):
    pairs = plain(5)
    pairs[0][1] = pairs[2][0] = None
    pairs.append([(name, fields | {"data": b"cut"}) for name, fields in pairs[1]])
    messages = drive(pairs)
    if kind in ("ros2", "db3"):
        bag = write_bag(tmp_path / "-drive", "ros2", messages)
        bag = next(bag.glob("*.db3")) if kind == "db3" else bag
    elif kind == "mcap":  # one topic after another, as converters write
        bag = write_bag(tmp_path / "drive.mcap", "mcap", sorted(messages, key=lambda m: m[0]))
    else:
        bag = write_bag(tmp_path / "drive.bag", "ros1", messages)
        bag = write_bag(tmp_path / "drive.mcap", kind, bag) if kind == "converted" else bag
    said, seen = infer(tmp_path / "out", bag, env=reader)
    assert "1 left and 1 right frames have no partner" in said
    assert "1 frames are left out" in said
    assert list(seen) == [1, 2, 3]
    assert_frames(dict(zip([1, 3, 4], seen.values(), strict=True)), [1, 3, 4])
    camera = json.loads((tmp_path / "out/000001/result.json").read_text())["camera"]
    assert (camera["fx"], camera["baseline_m"]) == pytest.approx((120, 0.5))


def test_encodings(tmp_path, reader):
    def demosaiced(rgb):
        return cv2.cvtColor(mosaic(rgb), cv2.COLOR_BayerGB2RGB)

    def yuv(rgb):
        return np.ascontiguousarray(rgb[..., :2] // (1, 4) + (0, 96), np.uint8)

    cases = [  # how it is stored, what it shows, and within how much
        (lambda v: image(v[..., ::-1], "bgr8", padding=5), None, 0),
        (lambda v: image(np.dstack([v[..., ::-1], v[..., 0]]), "bgra8"), None, 0),
        (lambda v: image(v[..., 1], "mono8"), lambda v: v[..., 1], 0),
        (lambda v: image((v[..., 1] * 257.0).astype(">u2"), "mono16"), lambda v: v[..., 1], 0),
        (lambda v: image(v.astype("<u2") * 16, "rgb16"), None, 1),
        (lambda v: image(mosaic(v), "bayer_grbg8"), demosaiced, 1),
        (lambda v: image(mosaic(v).astype("<u2") * 257, "bayer_grbg16"), demosaiced, 1),
        (
            lambda v: image(yuv(v), "yuv422_yuy2"),
            lambda v: cv2.cvtColor(yuv(v), cv2.COLOR_YUV2RGB_YUY2),
            0.5,
        ),
        (
            lambda v: image(yuv(v)[..., ::-1], "yuv422"),
            lambda v: cv2.cvtColor(yuv(v)[..., ::-1].copy(), cv2.COLOR_YUV2RGB_UYVY),
            0.5,
        ),
    ]
    packed = [
        (lambda v: compressed(encode(v[..., ::-1]), "rgb8; png compressed bgr8"), None, 0),
        (lambda v: compressed(encode(v[..., ::-1], ".jpg"), "jpeg"), None, 3),
        (lambda v: compressed(encode(mosaic(v)), "bayer_grbg8; png compressed "), demosaiced, 1),
        (lambda v: compressed(encode(v[..., ::-1]), "bayer_grbg8; png compressed bgr8"), None, 0),
    ]
    for chosen, suffix in ((cases, ""), (packed, "/compressed")):
        pairs = [[store(view) for view in views(0)] for store, _, _ in chosen]
        messages = drive(pairs, [topic + suffix for topic in CAMERA])
        bag = write_bag(tmp_path / f"{len(chosen)}.bag", "ros1", messages)
        _, seen = infer(bag.with_suffix(""), bag, env=reader)
        assert len(seen) == len(chosen)
        for number, (_, show, tolerance) in enumerate(chosen):
            expected = [show(view) if show else view for view in views(0)]
            assert np.abs(np.array(seen[number], int) - expected).mean() <= tolerance, number


def test_topics_are_chosen_or_asked_for(tmp_path, reader):
    messages = drive(plain(1), baseline_m=0)
    messages += [
        logged(f"/cam{side}/image_raw", image(views(1)[side]), START_NS) for side in (0, 1)
    ]
    messages += [logged("/both", image(np.hstack(views(2))), START_NS)]
    messages += [logged("/depth", image(np.zeros((64, 96), "<f4"), "32FC1"), START_NS)]
    bag = write_bag(tmp_path / "a.bag", "ros1", messages)
    said, _ = infer(tmp_path / "out", bag, env=reader, code=1)
    assert "--left-topic from /cam0/image_raw, /stereo/left/image_raw" in said
    for number, topic in enumerate([CAMERA[0], "cam0/image_raw", "/both"]):
        said, seen = infer(tmp_path / "out", bag, "--left-topic", topic, env=reader)
        assert_frames({number: seen[0]}, [number])
        assert ("no camera_info" if number else "no baseline") in said
    for topic, words in (("/none", "no images on /none"), ("/depth", "'32FC1' cannot be read")):
        assert words in infer(tmp_path / "out", bag, "--left-topic", topic, env=reader, code=1)[0]


def test_a_clock_that_jumps_back_beside_a_dropped_frame_loses_no_others(tmp_path, reader):
    messages = [
        logged(
            topic, message, (500 if n < 2 else 5) * 10**9 + n * PERIOD_NS, START_NS + n * PERIOD_NS
        )
        for n, pair in enumerate(plain(4))
        for topic, message in zip(CAMERA, pair, strict=True)
        if (n, topic) != (1, CAMERA[1])
    ]
    bag = write_bag(tmp_path / "a.bag", "ros1", messages)
    assert_frames(infer(tmp_path / "out", bag, env=reader)[1], [0, 2, 3])


def test_damaged_files(tmp_path, reader):
    bag = write_bag(tmp_path / "cut.mcap", "mcap", drive(plain(4)))
    bag.write_bytes(bag.read_bytes()[: bag.stat().st_size * 5 // 8])
    said, seen = infer(tmp_path / "out", bag, env=reader)
    assert_frames(seen, range(2))
    assert "is cut short" in said
    for name in ("a.bag", "a.mcap", "a.db3"):
        (tmp_path / name).write_bytes(b"something else" * 100)
        said, _ = infer(tmp_path / "out", tmp_path / name, env=reader, code=1)
        assert f"{name} cannot be read" in said and "Traceback" not in said


def test_the_python_client_sends_a_bag(tmp_path, reader, daemon):
    pairs = [[image(mosaic(view), "bayer_grbg8") for view in views(n)] for n in range(2)]
    bag = write_bag(tmp_path / "a.mcap", "mcap", drive(pairs))
    script = """if True:
        import sys, stereomrf, stereomrf.bags
        client = stereomrf.Client(sys.argv[1])
        for frame in stereomrf.bags.read(sys.argv[2]):
            result = client.infer(frame.left, frame.right, frame.calib, **frame.options)
            print(frame.number, frame.time_s, frame.clock_ns, result.camera["baseline_m"])
    """
    printed = run(installed("bags/bin/python"), "-c", script, daemon.url, bag, env=reader)
    assert printed.splitlines() == [f"0 0.0 {START_NS} 0.5", f"1 0.1 {START_NS + PERIOD_NS} 0.5"]
