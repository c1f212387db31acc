"""Hints for Job.refine. negative means "not this class"; spread=False changes no other pixel."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Hint = dict[str, Any]


def _hint(shape: Hint, name: str, negative: bool, spread: bool) -> Hint:
    return {**shape, "not" if negative else "class": name, **({} if spread else {"spread": False})}


def point(x: float, y: float, name: str, *, negative: bool = False, spread: bool = True) -> Hint:
    return _hint({"x": x, "y": y}, name, negative, spread)


def stroke(
    points: ArrayLike, name: str, *, radius: float = 0, negative: bool = False, spread: bool = True
) -> Hint:
    """A brush stroke through rows of x, y."""
    return _hint({"points": np.asarray(points).tolist(), "radius": radius}, name, negative, spread)


def polygon(corners: ArrayLike, name: str, *, negative: bool = False, spread: bool = True) -> Hint:
    """Every pixel on or inside the closed line through rows of x, y."""
    return _hint({"polygon": np.asarray(corners).tolist()}, name, negative, spread)


def box(corners: ArrayLike, name: str, *, negative: bool = False, spread: bool = True) -> Hint:
    """Every pixel from x0, y0 to x1, y1, both included."""
    return _hint({"box": np.ravel(corners).tolist()}, name, negative, spread)


def around(corners: ArrayLike, name: str) -> Hint:
    """The object in the middle of the box x0, y0, x1, y1."""
    return {"object": np.ravel(corners).tolist(), "class": name}
