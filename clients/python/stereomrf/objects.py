"""Objects and free space, and the hints that split and merge objects."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .hints import Hint
from .transport import Json


@dataclass(frozen=True)
class Object:
    """What is in metres is None with no calibration."""

    id: int  # its value in Result.instances
    name: str  # of its class
    belief: float
    box: list[int]  # x0, y0, x1, y1, both ends included
    distance_m: float | None  # the median depth of its pixels
    position_m: list[float] | None  # the middle of its footprint: x right, y down, z forward
    size_m: list[float] | None  # length, width and height
    heading_rad: float | None  # 0 is straight ahead, and right is positive
    json: Json

    @classmethod
    def from_json(cls, reply: Json) -> "Object":
        keys = ("id", "class", "belief", "box", "distance_m", "position_m", "size_m", "heading_rad")
        values: list[Any] = [*(reply[key] for key in keys), reply]
        return cls(*values)


@dataclass(frozen=True)
class FreeSpace:
    ground: Json  # a point p lies normal . p + height_m above it
    bearings_deg: NDArray[np.float64]  # 0 is straight ahead, and right is positive
    obstacles_m: NDArray[np.float64]  # to the first obstacle at each bearing; NaN for none
    free_m: NDArray[np.float64]  # to that, or else to the farthest ground that is seen
    grid: NDArray[np.uint8]  # from above: 0 occupied, 205 unknown, 254 free
    cell_m: float

    @classmethod
    def from_json(cls, reply: Json, grid: NDArray[np.uint8]) -> "FreeSpace":
        bearings, obstacles, free = (
            np.array([direction[key] for direction in reply["directions"]], np.float64)
            for key in ("bearing_deg", "obstacle_m", "free_m")
        )
        return cls(reply["ground"], bearings, obstacles, free, grid, reply["cell_m"])


def split(points: ArrayLike) -> Hint:
    """Cuts an object along the line through two rows of x, y, or round the polygon of more."""
    return {"split": np.asarray(points).tolist()}


def merge(points: ArrayLike) -> Hint:
    """Joins the objects under rows of x, y."""
    return {"merge": np.asarray(points).tolist()}
