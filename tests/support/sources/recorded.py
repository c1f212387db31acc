"""Videos and bags of small pairs, written by FFmpeg and by ROS's and Foxglove's libraries."""

import importlib.util
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support.daemon import ROOT, run_program
from support.pairs import decode, pair_pixels
from support.tools import installed, program

START_NS = 1_700_000_000 * 10**9
PERIOD_NS = 10**8
CAMERA = ("/stereo/left/image_raw", "/stereo/right/image_raw")


def views(number):
    """Left and right, as RGB."""
    return [np.ascontiguousarray(view[..., ::-1]) for view in pair_pixels(seed=number)]


def mosaic(rgb):
    """GRBG."""
    samples = rgb[..., 1].copy()
    samples[0::2, 1::2], samples[1::2, 0::2] = rgb[0::2, 1::2, 0], rgb[1::2, 0::2, 2]
    return samples


def write_video(path, frames, *options, rate=10):
    height, width = frames[0].shape[:2]
    kind = "rgb24" if frames[0].ndim == 3 else {1: "gray", 2: "gray16le"}[frames[0].itemsize]
    command = [program("ffmpeg"), "-v", "error", "-f", "rawvideo", "-pix_fmt", kind]
    command += ["-s", f"{width}x{height}", "-r", str(rate), "-i", "-"]
    command += [*(options or ("-c:v", "ffv1")), f"file:{path}"]
    subprocess.run(command, input=b"".join(frame.tobytes() for frame in frames), check=True)
    return path


def side_by_side(path, count, *options):
    return write_video(path, [np.hstack(views(number)) for number in range(count)], *options)


def header(stamp_ns):
    sec, nanosec = divmod(stamp_ns, 10**9)
    return {"stamp": {"sec": sec, "nanosec": nanosec}, "frame_id": "camera"}


def image(pixels, encoding="rgb8", padding=0):
    rows = np.pad(np.ascontiguousarray(pixels).reshape(len(pixels), -1), ((0, 0), (0, padding)))
    fields = {"height": pixels.shape[0], "width": pixels.shape[1], "encoding": encoding}
    fields |= {"is_bigendian": int(pixels.dtype.byteorder == ">"), "step": rows[0].nbytes}
    return "Image", fields | {"data": rows.astype(pixels.dtype).tobytes()}


def compressed(file, form):
    return "CompressedImage", {"format": form, "data": file}


def camera_info(baseline_m):
    """The camera of support.pairs.CALIB."""
    fields = {"height": 64, "width": 96, "distortion_model": "plumb_bob", "d": [0.0] * 5}
    fields |= {"k": [120.0, 0.0, 48.0, 0.0, 120.0, 32.0, 0.0, 0.0, 1.0]}
    fields |= {"r": np.eye(3).ravel().tolist(), "binning_x": 0, "binning_y": 0}
    projection = [120, 0, 48, -120 * baseline_m, 0, 120, 32, 0, 0, 0, 1, 0]
    roi = {"x_offset": 0, "y_offset": 0, "height": 0, "width": 0, "do_rectify": False}
    return "CameraInfo", fields | {"p": list(map(float, projection)), "roi": roi}


def logged(topic, message, stamp_ns, log_ns=None):
    kind, fields = message
    return topic, kind, log_ns or stamp_ns + 10**6, fields | {"header": header(stamp_ns)}


def drive(pairs, topics=CAMERA, baseline_m=0.5):
    """The messages of a camera at 10 Hz. Each pair is two images, and None is a dropped one."""
    infos = [
        logged(f"/stereo/{side}/camera_info", camera_info(shift), START_NS)
        for side, shift in (("left", 0), ("right", baseline_m))
    ]
    return infos + [
        logged(topic, message, START_NS + number * PERIOD_NS + side * 300_000)
        for number, pair in enumerate(pairs)
        for side, (topic, message) in enumerate(zip(topics, pair, strict=True))
        if message
    ]


def keeping_bytecode(folder):
    """Compiling NumPy anew would take most of each test's time."""
    return {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder.parent / "bytecode")}


def write_bag(path, writer, messages):
    if writer == "ros1" and not importlib.util.find_spec("rosbag"):
        pytest.skip("python3-rosbag is missing: see docs/development.md")
    python = sys.executable if writer == "ros1" else installed("bags/bin/python")
    command = [python, Path(__file__).with_name("write_bag.py"), writer, path]
    environment = os.environ | (keeping_bytecode(path.parent) if writer != "ros1" else {})
    subprocess.run(command, input=pickle.dumps(messages), check=True, env=environment)
    return path


def with_bag_reader(folder):
    """An environment whose PATH has stereomrf-bag, as pip would have put it there."""
    script = folder / "bin/stereomrf-bag"
    script.parent.mkdir(exist_ok=True)
    script.write_text(
        f"#!{installed('bags/bin/python')}\nfrom stereomrf.bags.stream import main\nmain()\n"
    )
    script.chmod(0o755)
    path = f"{script.parent}:{os.environ['PATH']}"
    return {"PATH": path, "PYTHONPATH": str(ROOT / "clients/python")} | keeping_bytecode(folder)


def infer(out, *arguments, code=0, env=None):
    """What it printed, and the two views as it saw them, as RGB or grey, by frame number."""
    flags = ("--artifacts", "rectified-left.png,rectified-right.png,result.json")
    done = run_program("stereomrf", "infer", *flags, "-o", out, *arguments, env=env)
    assert done.returncode == code, done.stderr

    def read(file):
        return np.atleast_3d(decode(file.read_bytes()))[..., ::-1].squeeze()

    return done.stderr, {
        int(folder.name): [read(folder / f"rectified-{side}.png") for side in ("left", "right")]
        for folder in sorted(out.glob("0*"))
    }


def assert_frames(seen, numbers, tolerance=0):
    assert list(seen) == list(numbers)
    for number, pair in seen.items():
        assert np.abs(np.array(pair, int) - views(number)).mean() <= tolerance, number
