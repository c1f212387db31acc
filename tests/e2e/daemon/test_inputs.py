"""Images and request bodies as people have them."""

import base64
import io
import json
import struct
import subprocess
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps
from support.daemon import problem
from support.pairs import decode, encode, pair_files, pair_pixels
from support.results import fetch, map_of

LEFT, RIGHT = pair_pixels()


def seen(daemon, image, other=None):
    """The pixels that the daemon decodes from a file."""
    files = {"left": image, "right": other or image}
    return decode(fetch(daemon, "left.png", files, check_pair="false"))


def outputs_of(reply):
    assert reply.status_code == 200, reply.text
    return reply.json() | {"timings_ms": None}


@pytest.fixture(scope="module")
def clean(daemon):
    return outputs_of(daemon.post("/v1/infer", files=pair_files()))


def saved(picture, kind, **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def png_header(width, height):
    chunk = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\r" + chunk + struct.pack(">I", zlib.crc32(chunk))


def test_pngsuite_decodes_as_pillow_does(daemon, data):
    """Pillow does not use libpng."""
    compared = 0
    for path in sorted((data / "pngsuite").glob("*.png")):
        picture = Image.open(path)
        if min(picture.size) < 16:
            continue
        if picture.mode.startswith("I"):
            picture = Image.fromarray((np.array(picture) >> 8).astype(np.uint8))
        expected = np.array(picture.convert("RGBA"))[..., 2::-1]
        assert (np.atleast_3d(seen(daemon, path.read_bytes())) == expected).all(), path.name
        compared += 1
    assert compared == 140


def deep(pixels, bits):
    noise = np.random.default_rng(0).integers(0, 1 << bits - 8, pixels.shape)
    return (pixels.astype(np.uint16) << bits - 8 | noise).astype(np.uint16)


FORMS = {
    "ppm": lambda pixels: encode(pixels, ".ppm"),
    "ppm with a comment and CRLF": lambda pixels: (
        b"P6\r\n# by a camera\r\n96 64\r\n255\r\n" + pixels[..., ::-1].tobytes()
    ),
    "12-bit ppm": lambda pixels: (
        b"P6 96 64 4095\n" + deep(pixels[..., ::-1], 12).astype(">u2").tobytes()
    ),
    "alpha": lambda pixels: encode(cv2.cvtColor(pixels, cv2.COLOR_BGR2BGRA)),
    "every filter": lambda pixels: saved(Image.fromarray(pixels[..., ::-1]), "png", optimize=True),
    "bytes after the end": lambda pixels: encode(pixels) + b"\r\n",
    "8 bits in 16": lambda pixels: encode(pixels.astype(np.uint16)),
    "10 bits in 16": lambda pixels: encode(deep(pixels, 10)),
    "12 bits in 16": lambda pixels: encode(deep(pixels, 12)),
    "16 bits": lambda pixels: encode(deep(pixels, 16)),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_lossless_form_gives_the_same_result(daemon, pair, clean, form):
    files = pair | {"left": FORMS[form](LEFT), "right": FORMS[form](RIGHT)}
    assert outputs_of(daemon.post("/v1/infer", files=files)) == clean


def test_grey_is_the_same_as_pgm_and_png(daemon):
    grey = LEFT[..., 1]
    assert (seen(daemon, encode(grey, ".pgm")) == grey).all()
    assert (seen(daemon, encode(deep(grey, 12), ".pgm")) == grey).all()


def test_dark_deep_images_are_scaled_alike_and_not_brightened(daemon):
    dark = LEFT // 8
    assert (seen(daemon, encode(deep(dark, 12)), encode(deep(RIGHT, 12))) == dark).all()
    assert (seen(daemon, encode(dark.astype(np.uint16) * 257)) == dark).all()
    assert (seen(daemon, encode(dark.astype(np.uint16) << 8)) == dark).all()


def test_one_side_by_side_frame(daemon, pair, clean):
    files = {"pair": encode(np.hstack([LEFT, RIGHT])), "calib": pair["calib"]}
    assert outputs_of(daemon.post("/v1/infer", files=files)) == clean


@pytest.mark.parametrize("orientation", range(1, 9))
def test_jpeg_is_turned_as_its_exif_says(daemon, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    picture = Image.fromarray(LEFT).convert("L" if orientation == 5 else "RGB")
    jpeg = saved(picture, "jpeg", exif=exif, progressive=orientation % 2 == 0)
    expected = np.array(ImageOps.exif_transpose(Image.open(io.BytesIO(jpeg))).convert("RGB"))
    assert (np.atleast_3d(seen(daemon, jpeg)) == expected[..., ::-1]).all()


@pytest.mark.parametrize("size", [(16, 16), (17, 300), (301, 16)])
@pytest.mark.parametrize("level", [0, 128, 255])
def test_flat_frames_of_odd_sizes_give_finite_numbers(daemon, size, level):
    flat = encode(np.full(size, level, np.uint8))
    files = {"left": flat, "right": flat}
    options = {"fx": 100, "cx": size[1] / 2, "cy": size[0] / 2, "baseline_m": 0.5}
    options["outputs"] = "labels,disparity,beliefs,confidence"
    reply = json.loads(fetch(daemon, "result.json", files, **options))
    assert map_of(reply["labels"]).shape == size
    assert np.isfinite(np.load(io.BytesIO(fetch(daemon, "beliefs.npy", files, **options)))).all()
    assert map_of(reply["confidence"]).max() < 64


JPEG = encode(LEFT, ".jpg")
PROGRESSIVE = saved(Image.fromarray(LEFT), "jpeg", progressive=True)
REFUSALS = {
    "cut png": ({"left": encode(LEFT)[:-200]}, 400, "left is a damaged PNG"),
    "cut jpeg": ({"right": JPEG[: len(JPEG) // 2]}, 400, "right is a damaged JPEG"),
    "jpeg cut and closed": ({"right": JPEG[: len(JPEG) // 2] + b"\xff\xd9"}, 400, "damaged JPEG"),
    "last scan lost": ({"left": PROGRESSIVE[: PROGRESSIVE.rindex(b"\xff\xda")]}, 400, "JPEG"),
    "cut ppm": ({"left": encode(LEFT, ".ppm")[:-1]}, 400, "cut short"),
    "empty": ({"left": b""}, 400, "left is empty"),
    "cmyk": ({"left": saved(Image.new("CMYK", (96, 64)), "jpeg")}, 415, "CMYK"),
    "gif": ({"left": saved(Image.fromarray(LEFT), "gif")}, 415, "GIF"),
    "a path": ({"left": (None, "left.png")}, 415, "put @"),
    "sizes differ": ({"right": encode(RIGHT[:, 1:])}, 422, "right is 95x64 but left is 96x64"),
    "too small": ({"left": encode(LEFT[:15])}, 422, "at least 16"),
    "too many pixels": ({"left": png_header(8000, 8000)}, 413, "8000x8000"),
    "too wide": ({"left": png_header(2**31 - 1, 1)}, 413, "8192"),
    "a huge pgm": ({"left": b"P5 100000 100000 255\n"}, 413, "100000x100000"),
    "no right": ({"right": None}, 400, "right is missing"),
    "an unknown part": ({"lefts": b"x"}, 400, '"lefts"'),
    "an option as a part": ({"fx": (None, "700")}, 400, "query"),
    "pair and left": ({"pair": encode(LEFT)}, 400, "both views"),
    "an odd pair": ({"pair": encode(LEFT[:, 1:]), "left": None, "right": None}, 422, "odd"),
    "8-bit disparity": ({"disparity": encode(LEFT[..., 0])}, 422, "x 256"),
    "disparity's size": ({"disparity": encode(np.ones((20, 20), np.uint16))}, 422, "20x20"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_bad_part_is_refused_by_name(daemon, pair, case):
    change, status, words = REFUSALS[case]
    assert words in problem(daemon.post("/v1/infer", files=pair | change), status)["detail"]


def test_a_part_or_a_calibration_given_twice_is_refused(daemon, pair):
    twice = daemon.post("/v1/infer", files=[*pair.items(), ("left", pair["left"])])
    assert problem(twice, 400)["code"] == "repeated_part"
    assert daemon.put("/v1/cameras/car", files={"calib": pair["calib"]}).ok
    assert (
        problem(daemon.post("/v1/infer?camera=car", files=pair), 400)["code"] == "two_calibrations"
    )


@pytest.mark.plain_build
def test_a_header_that_lies_costs_no_memory(start_daemon, pair):
    daemon = start_daemon()
    liar = png_header(7000, 4000) + pair["left"][33:]
    before = daemon.memory_mb("VmHWM")
    reply = daemon.post("/v1/infer/disparity.png", files={"left": liar, "right": liar})
    assert reply.status_code in (400, 413) and daemon.memory_mb("VmHWM") < before + 30


def test_another_matchers_disparity_is_used(daemon, pair):
    ramp = np.repeat(np.linspace(3, 11, 64, dtype=np.float32)[:, None], 96, axis=1)
    ramp = np.round(ramp * 16) / 16
    holed = np.where(np.arange(96) % 16 == 0, np.inf, ramp).astype(np.float32)
    kitti = encode((np.nan_to_num(holed, posinf=0) * 256).astype(np.uint16))
    big_endian = b"Pf\n96 64\n1.0\n" + holed[::-1].astype(">f4").tobytes()
    replies = {
        fetch(daemon, "disparity.pfm", pair | {"disparity": given})
        for given in (kitti, encode(holed, ".pfm"), big_endian)
    }
    assert len(replies) == 1 and np.median(np.abs(decode(replies.pop()) - ramp)) < 0.1


def test_a_mask_painted_in_black_on_a_clear_layer(daemon, pair):
    layer = np.zeros((64, 96, 4), np.uint8)
    layer[50:, :, 3] = 255
    labels = decode(fetch(daemon, "labels.png", pair | {"mask": encode(layer)}))
    assert (labels[50:] == 255).all() and (labels[:50] != 255).all()


@pytest.mark.parametrize(
    "wrap",
    [
        base64.b64encode,
        base64.encodebytes,
        lambda data: base64.urlsafe_b64encode(data).rstrip(b"="),
        lambda data: b"data:application/octet-stream;base64," + base64.b64encode(data),
    ],
)
def test_json_gives_the_same_result(daemon, pair, clean, wrap):
    body = {name: wrap(data).decode() for name, data in pair.items()}
    assert outputs_of(daemon.post("/v1/infer", json=body)) == clean
    body["calib"] = clean["camera"]
    assert outputs_of(daemon.post("/v1/infer", json=body)) == clean


def test_json_nested_too_deeply_is_refused(daemon):
    reply = daemon.post("/v1/infer", data=b'{"left":' + b"[" * 100_000)
    assert "32" in problem(reply, 413)["detail"]


@pytest.mark.parametrize("header", ["Transfer-Encoding: chunked", "Expect: 100-continue"])
def test_curl(daemon, pair, clean, tmp_path, header):
    for name, content in pair.items():
        (tmp_path / name).write_bytes(content)
    command = ["curl", "-sSf", "--noproxy", "*", "-H", header, *(f"-F{n}=@{n}" for n in pair)]
    printed = subprocess.check_output([*command, daemon.url + "/v1/infer"], cwd=tmp_path)
    assert json.loads(printed) | {"timings_ms": None} == clean
