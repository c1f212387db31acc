"""TIFF, WebP, BMP, MPO and Bayer mosaics, against Pillow and OpenCV."""

import io
import struct
import zipfile

import cv2
import numpy as np
import pytest
from PIL import Image, ImageSequence
from support.daemon import problem, run_program
from support.fleet import finished, listed
from support.pairs import CALIB, decode, encode, pair_pixels
from support.results import fetch

LEFT, RIGHT = pair_pixels()
PICTURE, OTHER = (Image.fromarray(view[..., ::-1]) for view in (LEFT, RIGHT))
AS_SENT = {"check_pair": "false"}


def saved(picture, kind, **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def seen(daemon, file, **query):
    return decode(fetch(daemon, "left.png", {"left": file, "right": file}, **AS_SENT, **query))


def by_pillow(file):
    picture = Image.open(io.BytesIO(file))
    grey = picture.mode in ("1", "L", "LA")
    return np.array(picture.convert("L")) if grey else np.array(picture.convert("RGB"))[..., ::-1]


def big_endian_tiff(samples, tile, orientation=1, size=None):
    """16-bit grey in tiles, which neither Pillow nor OpenCV writes."""
    height, width = samples.shape
    padded = np.pad(samples, ((0, -height % tile), (0, -width % tile))).astype(">u2")
    tiles = [
        padded[y : y + tile, x : x + tile].tobytes()
        for y in range(0, height, tile)
        for x in range(0, width, tile)
    ]
    count, each = len(tiles), len(tiles[0])
    lists = struct.pack(f">{2 * count}I", *range(8, 8 + count * each, each), *[each] * count)
    at = 8 + count * each
    width, height = size or (width, height)
    tags = {256: width, 257: height, 258: 16, 262: 1, 274: orientation, 322: tile, 323: tile}
    entries = [struct.pack(">HHII", tag, 4, 1, value) for tag, value in tags.items()]
    entries += [struct.pack(">HHII", 324 + i, 4, count, at + 4 * count * i) for i in (0, 1)]
    directory = struct.pack(">H", len(entries)) + b"".join(entries) + bytes(4)
    return b"MM\0*" + struct.pack(">I", at + len(lists)) + b"".join(tiles) + lists + directory


FILES = {
    **{
        f"{mode}.bmp": saved(PICTURE.convert(mode), "bmp")
        for mode in ("1", "L", "P", "RGB", "RGBA")
    },
    **{
        f"{mode}.tif": saved(PICTURE.convert(mode), "tiff", compression="tiff_lzw")
        for mode in ("1", "L", "LA", "P", "RGB", "RGBA")
    },
    **{
        f"{codec}.tif": saved(PICTURE, "tiff", compression=codec)
        for codec in ("raw", "packbits", "tiff_adobe_deflate", "jpeg")
    },
    "few-colours.bmp": saved(PICTURE.quantize(20), "bmp"),
    "lossy.webp": saved(PICTURE, "webp"),
    "lossless.webp": saved(PICTURE, "webp", lossless=True),
    "alpha.webp": saved(Image.merge("RGBA", [*PICTURE.split(), OTHER.split()[0]]), "webp"),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_decodes_as_pillow_does_and_is_refused_when_cut(daemon, name):
    file = FILES[name]
    assert np.array_equal(seen(daemon, file), by_pillow(file))
    reply = daemon.post(
        "/v1/infer",
        files={"left": file[: len(file) * 3 // 4], "right": file},
        params={"outputs": "disparity"},
    )
    assert "left is a damaged" in problem(reply, 400)["detail"]


def test_deep_tiled_and_turned_tiffs(daemon):
    twelve_bits = LEFT.astype(np.uint16) * 16 + 5
    assert np.array_equal(seen(daemon, encode(twelve_bits, ".tif")), LEFT)
    grey = twelve_bits[..., 0]
    assert np.array_equal(seen(daemon, big_endian_tiff(grey, 48)), LEFT[..., 0])
    assert np.array_equal(seen(daemon, big_endian_tiff(grey, 48, 6)), np.rot90(LEFT[..., 0], -1))
    palette = PICTURE.convert("P")
    upside_down = saved(palette, "tiff", tiffinfo={274: 3})
    assert np.array_equal(
        seen(daemon, upside_down), np.array(palette.convert("RGB"))[::-1, ::-1, ::-1]
    )


def with_size(bmp, width, height):
    return bmp[:18] + struct.pack("<ii", width, height) + bmp[26:]


BMP, ZEROS = FILES["L.bmp"], np.zeros((64, 96), np.uint16)
REFUSALS = {
    "90000x90000": (with_size(BMP, 90000, -90000), 413),
    "99999x64": (big_endian_tiff(ZEROS, 48, size=(99999, 64)), 413),
    "far larger than the picture": (big_endian_tiff(np.zeros((16, 1537), np.uint16), 1536), 400),
    "compressed or an OS/2 BMP": (BMP[:30] + b"\1" + BMP[31:], 415),
    "animated": (saved(PICTURE, "webp", save_all=True, append_images=[OTHER]), 415),
    "32 bits": (saved(PICTURE.convert("I"), "tiff"), 415),
    "several pages": (saved(PICTURE, "tiff", save_all=True, append_images=[OTHER]), 415),
}


@pytest.mark.parametrize("words", REFUSALS)
def test_a_refusal_names_the_cause(daemon, words):
    file, status = REFUSALS[words]
    assert words in problem(daemon.post("/v1/infer", files={"pair": file}), status)["detail"]


def mpo(first, second, kind=0x020002, viewpoints=(1, 2)):
    """As cameras write it: each picture has its own MPF segment, and the first has the index."""

    def directory(*entries, following=0):
        rows = b"".join(struct.pack(">HHII", *entry) for entry in entries)
        return struct.pack(">H", len(entries)) + rows + struct.pack(">I", following)

    def with_segment(jpeg, body):
        body = b"MPF\0MM\0*\0\0\0\x08" + body
        return jpeg[:2] + b"\xff\xe2" + struct.pack(">H", len(body) + 2) + body + jpeg[2:]

    own = [directory((0xB101, 4, 1, number)) for number in viewpoints]
    tail = with_segment(second, own[1])
    index = directory((0xB001, 4, 1, 2), (0xB002, 7, 32, 38), following=70)
    size = len(with_segment(first, index + bytes(32) + own[0]))
    entries = struct.pack(">8I", 0x20020002, size, 0, 0, kind, len(tail), size - 10, 0)
    return with_segment(first, index + entries + own[0]) + tail


JPEGS = [saved(view, "jpeg", quality=95) for view in (PICTURE, OTHER)]


def views_of(daemon, pair):
    names = ("rectified-left.png", "rectified-right.png")
    return [decode(fetch(daemon, name, {"pair": pair}, **AS_SENT)) for name in names]


def test_an_mpo_is_two_whole_views_in_order(daemon):
    truth = [by_pillow(jpeg) for jpeg in JPEGS]
    assert Image.open(io.BytesIO(mpo(*JPEGS))).n_frames == 2
    for file in (mpo(*JPEGS), mpo(*JPEGS[::-1], viewpoints=(2, 1))):
        assert np.array_equal(views_of(daemon, file), truth)
    pillows = saved(PICTURE, "mpo", save_all=True, append_images=[OTHER])
    frames = [
        np.array(f)[..., ::-1] for f in ImageSequence.Iterator(Image.open(io.BytesIO(pillows)))
    ]
    assert np.array_equal(views_of(daemon, pillows), frames)
    cut = mpo(*JPEGS)[: -len(JPEGS[1]) - 40]
    assert "second picture" in problem(daemon.post("/v1/infer", files={"pair": cut}), 400)["detail"]


@pytest.mark.parametrize("kind", [0x010001, 0], ids=["preview", "gain map"])
def test_a_side_by_side_jpeg_with_a_second_picture_is_no_mpo(daemon, kind):
    wide = encode(np.hstack([LEFT, RIGHT]), ".jpg")
    assert np.array_equal(np.hstack(views_of(daemon, mpo(wide, JPEGS[0], kind))), decode(wide))


def test_a_folder_of_side_by_side_frames(tmp_path):
    frames, out = tmp_path / "frames", tmp_path / "frames/out"
    frames.mkdir()
    (frames / "a.bmp").write_bytes(encode(np.hstack([LEFT, RIGHT]), ".bmp"))
    (frames / "b.MPO").write_bytes(mpo(*JPEGS))
    (frames / "mask.png").write_bytes(encode(np.eye(64, 96, dtype=np.uint8) * 255))
    for _ in range(2):
        done = run_program("stereomrf", "infer", frames, "--outputs", "disparity", "-o", out)
        assert done.returncode == 0, done.stderr
    assert sorted(path.name for path in out.iterdir()) == ["a", "b"]
    for name in "ab":
        disparity = decode((out / name / "disparity.png").read_bytes())
        assert disparity.shape == (64, 96) and np.median(disparity) / 256 == pytest.approx(
            4, abs=0.3
        )

    for side, view in (("left", LEFT), ("right", RIGHT)):
        (frames / f"c_{side}.png").write_bytes(encode(view))
    assert "single views" in run_program("stereomrf", "infer", frames, "-o", out).stderr


def mosaic(image, pattern):
    samples = np.empty(image.shape[:2], image.dtype)
    for i, colour in enumerate(pattern):
        samples[i // 2 :: 2, i % 2 :: 2] = image[i // 2 :: 2, i % 2 :: 2, "bgr".index(colour)]
    return samples


def mosaic_warnings(daemon, image, **query):
    files = dict.fromkeys(("left", "right"), encode(image, ".pgm"))
    reply = daemon.post("/v1/infer", files=files, params={"outputs": "rectified"} | AS_SENT | query)
    return [warning for warning in reply.json()["warnings"] if "Bayer" in warning]


# OpenCV names a pattern after the second row's second and third pixels.
@pytest.mark.parametrize(
    "pattern, theirs", [("rggb", "BG"), ("grbg", "GB"), ("gbrg", "GR"), ("bggr", "RG")]
)
def test_a_mosaic_is_demosaiced_as_by_opencv(daemon, pattern, theirs):
    samples = mosaic(LEFT, pattern)
    truth = cv2.cvtColor(samples, getattr(cv2, f"COLOR_Bayer{theirs}2BGR"))
    for file in (encode(samples), encode(samples.astype(np.uint16) * 4 + 1, ".tif")):
        assert np.array_equal(seen(daemon, file, bayer=pattern)[1:-1, 1:-1], truth[1:-1, 1:-1])
    flat = np.full((32, 32, 3), (200, 90, 30), np.uint8)
    assert np.array_equal(seen(daemon, encode(mosaic(flat, pattern)), bayer=pattern), flat)


def test_train_and_eval_see_a_mosaic_in_colour(daemon, tmp_path):
    samples = encode(mosaic(LEFT, "grbg"))
    views = {"mosaic": samples, "colour": encode(seen(daemon, samples, bayer="grbg"))}
    outcomes = []
    for name, flags in (("mosaic", ["--bayer", "grbg"]), ("colour", []), ("mosaic", [])):
        folder, model = tmp_path / name, tmp_path / "m.smrf"
        labels = encode(np.where(LEFT[..., 2] > LEFT[..., 0], 1, 0).astype(np.uint8))
        for kind, file in (("left", views[name]), ("labels", labels)):
            (folder / kind).mkdir(parents=True, exist_ok=True)
            (folder / kind / "a.png").write_bytes(file)
        trained = run_program("stereomrf", "train", folder, "--learn", "gmms", "-o", model, *flags)
        scored = run_program("stereomrf", "eval", folder, "--model", model, *flags)
        assert trained.returncode == scored.returncode == 0, trained.stderr + scored.stderr
        outcomes.append((model.read_bytes(), scored.stdout))
    assert outcomes[0] == outcomes[1] != outcomes[2]


def test_only_a_mosaic_without_its_pattern_is_warned_of(daemon):
    smooth = cv2.GaussianBlur(LEFT, (0, 0), 1.5)
    samples, grey = mosaic((smooth * (0.6, 1, 0.8)).astype(np.uint8), "rggb"), smooth[..., 0]
    assert mosaic_warnings(daemon, samples) and not mosaic_warnings(daemon, samples, bayer="rggb")
    rows, columns = np.indices(grey.shape, np.uint8)
    noise = np.random.default_rng(0).integers(0, 256, grey.shape, np.uint8)
    enlarged = cv2.resize(grey, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST)
    interlaced, striped = grey // 2 + 20 * (rows % 2), grey // 2 + 20 * (columns % 2)
    for image in (grey, noise, enlarged, interlaced, striped, (rows // 2 + columns // 2) % 2 * 255):
        assert not mosaic_warnings(daemon, image)
    reply = daemon.post(
        "/v1/infer/left.png?bayer=rggb", files={"pair": encode(np.hstack([LEFT, RIGHT]))}
    )
    assert problem(reply, 422)["code"] == "not_a_mosaic"


def test_a_folder_of_side_by_side_frames_is_uploaded_once(start_daemon, tmp_path):
    daemon = start_daemon()
    (tmp_path / "calib.txt").write_bytes(CALIB)
    (tmp_path / "a.png").write_bytes(encode(np.hstack([LEFT, RIGHT])))
    (tmp_path / "b.mpo").write_bytes(mpo(*JPEGS))
    (tmp_path / "c.mpo").write_bytes(mpo(*JPEGS)[:-50])
    flags = ("upload", tmp_path, "--url", daemon.url, "--once", "--settle-s", 0)
    assert "c.mpo is cut short" in run_program("stereomrf", *flags).stderr
    run_program("stereomrf", *flags, "--remove")
    assert sorted((job["metadata"]["name"], job["status"]) for job in listed(daemon)) == [
        ("a", "done"),
        ("b", "done"),
    ]
    assert daemon.metric('requests_total{method="POST",route="/v1/jobs",status="200"}') == 0
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == ["c.mpo", "calib.txt"]


def test_a_tiff_of_floats_is_a_disparity_map(daemon):
    truth = np.tile(np.linspace(3, 5, 96, dtype=np.float32), (64, 1))
    views = {"left": encode(LEFT), "right": encode(RIGHT)}
    maps = [
        fetch(daemon, "disparity.pfm", views | {"disparity": encode(truth, kind)})
        for kind in (".tif", ".pfm")
    ]
    assert maps[0] == maps[1] != fetch(daemon, "disparity.pfm", views)


def test_an_export_holds_the_views_of_an_mpo_and_the_colours_of_a_mosaic(daemon):
    raw = {"left": encode(mosaic(LEFT, "gbrg")), "right": encode(mosaic(RIGHT, "gbrg"))}
    for files, query, right in (
        ({"pair": mpo(*JPEGS)}, {}, by_pillow(JPEGS[1])),
        (raw, {"bayer": "gbrg"}, seen(daemon, raw["right"], bayer="gbrg")),
    ):
        reply = daemon.post("/v1/jobs", files=files | {"calib": CALIB}, params=query)
        name = finished(daemon, reply.json())["id"]
        assert daemon.put(f"/v1/jobs/{name}/approval", headers={"If-Match": '"0"'}).ok
        export = daemon.get("/v1/export/dataset.zip", params={"jobs": name}).content
        file = zipfile.ZipFile(io.BytesIO(export)).read(f"right/{name}.png")
        assert np.array_equal(decode(file), right)
