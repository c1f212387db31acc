"""Small synthetic stereo pairs: a textured wall with a nearer box before it."""

import functools

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]

WALL_DISPARITY = 4
BOX_DISPARITY = 9


def calib(width: int = 96, height: int = 64) -> bytes:
    """KITTI's odometry form: fx 120, a baseline of 0.5 m, and the principal point in the middle."""
    rows = [f"120 0 {width / 2:g} {shift} 0 120 {height / 2:g} 0 0 0 1 0" for shift in (0, -60)]
    return f"P0: {rows[0]}\nP1: {rows[1]}\n".encode()


CALIB = calib()


def texture(random: np.random.Generator, width: int, height: int) -> Pixels:
    def layer(cell: int, channels: int) -> NDArray[np.float64]:
        noise = random.random((height // cell + 2, width // cell + 2, channels))
        return np.atleast_3d(cv2.resize(noise, (width, height), interpolation=cv2.INTER_LINEAR))

    return (90 * layer(2, 1) + 65 * layer(5, 1) + 100 * layer(16, 3)).astype(np.uint8)


def pair_pixels(width: int = 96, height: int = 64, seed: int = 0) -> tuple[Pixels, Pixels]:
    """Left and right, as OpenCV's BGR. The box fills the middle third of the left image."""
    random = np.random.default_rng(seed)
    wall = texture(random, width + WALL_DISPARITY, height)
    left, right = wall[:, :width].copy(), wall[:, WALL_DISPARITY:].copy()
    x, y = width // 3, height // 3
    if x >= BOX_DISPARITY:
        box = texture(random, x, y)
        left[y : 2 * y, x : 2 * x] = box
        right[y : 2 * y, x - BOX_DISPARITY : 2 * x - BOX_DISPARITY] = box
    return left, right


def encode(pixels: NDArray[np.generic], extension: str = ".png") -> bytes:
    return bytes(cv2.imencode(extension, pixels)[1])


def decode(data: bytes) -> NDArray[np.generic]:
    return np.asarray(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED))


@functools.lru_cache(maxsize=16)
def _encoded(width: int, height: int, seed: int) -> tuple[bytes, ...]:
    return tuple(encode(side) for side in pair_pixels(width, height, seed))


def pair_files(width: int = 96, height: int = 64, seed: int = 0) -> dict[str, bytes]:
    """The parts of a request."""
    left, right = _encoded(width, height, seed)
    return {"left": left, "right": right, "calib": calib(width, height)}
