"""Photographs of textured rectangles by any rig that OpenCV can describe, with exact distances."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from support.calibrations import opencv
from support.pairs import Pixels, texture

Floats = NDArray[np.float64]


def rotation(x: float = 0, y: float = 0, z: float = 0) -> Floats:
    """About the vector (x, y, z), by its length in radians."""
    return np.asarray(cv2.Rodrigues(np.array([x, y, z], float))[0])


@dataclass
class Panel:
    """A picture in the left camera's frame. Unturned, it faces the camera."""

    picture: Pixels
    centre: Sequence[float]
    width_m: float
    turn: Floats = field(default_factory=rotation)


def room(seed: int = 0) -> list[Panel]:
    """A wall 4 m ahead, a floor 1 m below and two nearer boards."""
    random = np.random.default_rng(seed)
    wall, floor, board = (
        cv2.cvtColor(texture(random, side, side), cv2.COLOR_BGR2GRAY) for side in (600, 500, 60)
    )
    return [
        Panel(wall, (0, 0, 4), 20),
        Panel(floor, (0, 1, 2), 10, rotation(x=np.pi / 2)),
        Panel(board, (-0.7, -0.3, 2.5), 1),
        Panel(board.T.copy(), (0.9, -0.2, 2.2), 0.9),
    ]


def chessboard(centre: Sequence[float], width_m: float, turn: Floats) -> Panel:
    squares = (np.indices((8, 10)).sum(axis=0) % 2 * 200 + 25).astype(np.uint8)
    picture = np.kron(np.pad(squares, 1, constant_values=225), np.ones((12, 12), np.uint8))
    return Panel(picture, centre, width_m, turn)


@dataclass
class Rig:
    """Two like cameras, with right = turn @ left + translation."""

    translation: Sequence[float] = (-0.2, 0, 0)
    turn: Floats = field(default_factory=rotation)
    distortion: Sequence[float] = (0, 0, 0, 0, 0)
    fisheye: bool = False
    focal: float = 300
    size: tuple[int, int] = (400, 300)

    @property
    def matrix(self) -> Floats:
        cx, cy = ((side - 1) / 2 for side in self.size)
        return np.array([[self.focal, 0, cx], [0, self.focal, cy], [0, 0, 1]])

    def calib(self, **more: Any) -> bytes:
        matrices = {"R": self.turn, "T": self.translation, **more}
        for side in "12":
            matrices |= {f"M{side}": self.matrix, f"D{side}": self.distortion}
        texts = {name: " ".join(f"{v:.12g}" for v in np.ravel(m)) for name, m in matrices.items()}
        return str(opencv(**texts)).encode()

    def rays(self) -> Floats:
        """Height x width x 3, of length 1."""
        pixels = np.indices(self.size).T.reshape(-1, 1, 2).astype(float)
        undistort = cv2.fisheye.undistortPoints if self.fisheye else cv2.undistortPoints
        flat = undistort(pixels, self.matrix, np.array(self.distortion, float))
        rays = cv2.convertPointsToHomogeneous(flat).reshape(*self.size[::-1], 3)
        return np.asarray(rays / np.linalg.norm(rays, axis=2, keepdims=True))

    def photograph(self, scene: list[Panel]) -> tuple[Pixels, Pixels, Floats]:
        """Left, right, and each left pixel's distance from its camera."""
        rays = self.rays()
        left, distance = _render(scene, np.zeros(3), rays)
        right, _ = _render(scene, -self.turn.T @ self.translation, rays @ self.turn)
        return left, right, distance


def _render(scene: list[Panel], origin: Floats, rays: Floats) -> tuple[Pixels, Floats]:
    image, nearest = np.full(rays.shape[:2], 90.0), np.full(rays.shape[:2], np.inf)
    for panel in scene:
        start, along = (origin - panel.centre) @ panel.turn, rays @ panel.turn
        distance = -start[2] / np.where(along[..., 2] == 0, 1e-12, along[..., 2])
        height, width = panel.picture.shape
        at = (start + along * distance[..., None])[..., :2] * width / panel.width_m
        hit = (np.abs(at) < (width / 2, height / 2)).all(axis=2)
        hit &= (distance > 0) & (distance < nearest)
        places = np.where(hit[..., None], at + np.array([width, height]) / 2, 0).astype(np.float32)
        seen = cv2.remap(panel.picture, places, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        image[hit], nearest[hit] = seen[hit], distance[hit]
    noise = np.random.default_rng(int(origin.any())).normal(0, 1, image.shape)
    return np.clip(cv2.GaussianBlur(image, (0, 0), 0.6) + noise, 0, 255).astype(np.uint8), nearest
