"""ROS messages as the files that the daemon reads."""

import json
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..parts import pnm
from .storage import BagError

# The order of a pixel's samples. OpenCV's own type names, such as 8UC3, mean its order.
SAMPLES = {"mono": "y", "rgb": "rgb", "bgr": "bgr", "rgba": "rgba", "bgra": "bgra"}
OPENCV_TYPES = {"8UC1": "mono8", "16UC1": "mono16", "8UC3": "bgr8", "8UC4": "bgra8"}
YUV_ORDERS = {"yuv422": "uyvy", "uyvy": "uyvy", "yuv422_yuy2": "yuyv", "yuyv": "yuyv"}
# BT.601 with limited range, as cv_bridge takes it: a row for each of R, G and B.
YUV_TO_RGB = np.array([[1.164, 0, 1.596], [1.164, -0.391, -0.813], [1.164, 2.018, 0]], np.float32)
STILL_FORMATS = (b"\xff\xd8", b"\x89PNG", b"II*\0", b"MM\0*", b"RIFF")
MOSAIC = re.compile("bayer_(rggb|grbg|gbrg|bggr)")


def _samples(image: Any, channels: int, size: int) -> NDArray[Any]:
    """Height x width x channels, without the rows' padding."""
    used = image.width * channels * size
    if not used or image.step < used or len(image.data) < image.step * image.height:
        raise BagError(
            f"an image of {image.width}x{image.height} in {image.encoding} has rows of "
            f"{image.step} bytes, and {len(image.data)} bytes in all"
        )
    kind = np.dtype(f"{'>' if image.is_bigendian else '<'}u{size}")
    shape, strides = (image.height, image.width, channels), (image.step, channels * size, size)
    return np.ndarray(shape, kind, image.data, strides=strides)


def _from_yuv(image: Any, order: str) -> NDArray[np.uint8]:
    if image.width % 2:
        raise BagError(f"an image in {image.encoding} has the odd width {image.width}")
    samples = _samples(image, 2, 1).astype(np.float32)
    luma, chroma = samples[..., order.index("y")], samples[..., order.index("u")]
    u, v = (np.repeat(chroma[:, first::2], 2, axis=1) for first in (0, 1))
    rgb = np.dstack([luma - 16, u - 128, v - 128]) @ YUV_TO_RGB.T
    return np.asarray(rgb.round().clip(0, 255), np.uint8)


def _pixels(image: Any) -> NDArray[Any]:
    encoding = MOSAIC.sub("mono", OPENCV_TYPES.get(image.encoding, image.encoding))
    if encoding in YUV_ORDERS:
        return _from_yuv(image, YUV_ORDERS[encoding])
    named = re.fullmatch("([a-z]+)(8|16)", encoding)
    if not named or named[1] not in SAMPLES:
        raise BagError(
            f"images in the encoding {image.encoding!r} cannot be read; those in mono, rgb, bgr, "
            "rgba, bgra and bayer, of 8 or 16 bits, and in yuv422 can"
        )
    order = SAMPLES[named[1]]
    samples = _samples(image, len(order), int(named[2]) // 8)
    return samples[..., 2::-1] if order.startswith("bgr") else samples


def image_file(image: Any) -> bytes:
    """Of an Image or a CompressedImage. No pixel is changed, but for YUV's."""
    if hasattr(image, "encoding"):
        return b"".join(pnm("an image", _pixels(image)))
    data = bytes(image.data)
    if not data.startswith(STILL_FORMATS):
        raise BagError(
            f"a compressed image in the format {image.format!r} is no JPEG, PNG, TIFF or WebP file"
        )
    return data


def bayer_pattern(image: Any) -> str:
    """compressed_image_transport writes "bayer_rggb8; jpeg compressed bgr8" once it has colour."""
    source, _, stored = (image.encoding if hasattr(image, "encoding") else image.format).partition(
        ";"
    )
    found = MOSAIC.match(source)
    return found[1] if found and not re.search(r"\b(bgr|rgb)a?\d", stored) else "none"


def matrix(info: Any, name: str) -> list[float]:
    """ROS 1 names them in capitals."""
    return [float(x) for x in getattr(info, name if hasattr(info, name) else name.lower())]


def calibration_file(info: Any) -> bytes:
    """A CameraInfo as `rostopic echo` prints it."""
    sizes = ("width", "height", "binning_x", "binning_y", "distortion_model")
    fields = {name: getattr(info, name) for name in sizes}
    fields |= {name: matrix(info, name) for name in "KDRP"}
    fields["roi"] = {
        name: getattr(info.roi, name) for name in ("x_offset", "y_offset", "width", "height")
    }
    if not fields["D"]:
        fields |= {"D": [0] * 5, "distortion_model": "plumb_bob"}
    return json.dumps(fields).encode()
