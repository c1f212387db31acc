"""Arrays, files and calibrations as the parts of a request."""

import os
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from .transport import Body, to_json

File = bytes | str | os.PathLike[str]
Image = File | NDArray[Any] | PIL.Image.Image
Calibration = File | Mapping[str, Any] | Sequence[File]

Chunks = list[bytes | memoryview]


def _raw(pixels: NDArray[Any], dtype: str) -> memoryview:
    return np.ascontiguousarray(pixels, dtype).reshape(-1).view(np.uint8).data


def pnm(name: str, pixels: NDArray[Any]) -> Chunks:
    """PGM and PPM are a header and the pixels as they are, so nothing is encoded."""
    if pixels.dtype == bool:
        pixels = pixels.astype(np.uint8) * 255
    if pixels.dtype.kind != "u" or pixels.itemsize > 2:
        raise TypeError(f"{name} is {pixels.dtype}; it must be uint8 or uint16")
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    if pixels.ndim not in (2, 3) or channels not in (1, 3, 4):
        raise ValueError(f"{name} has the shape {pixels.shape}; it must be HxW, HxWx3 or HxWx4")
    kind = 5 if channels == 1 else 6
    header = f"P{kind}\n{pixels.shape[1]} {pixels.shape[0]}\n{256**pixels.itemsize - 1}\n"
    kept = pixels[..., :3] if channels == 4 else pixels
    return [header.encode(), _raw(kept, f">u{pixels.itemsize}")]


def _pfm(pixels: NDArray[Any]) -> Chunks:
    if pixels.dtype.kind != "f" or pixels.ndim != 2:
        raise TypeError("disparity must be HxW floats in pixels, 0 where unknown")
    return [f"Pf\n{pixels.shape[1]} {pixels.shape[0]}\n-1\n".encode(), _raw(pixels[::-1], "<f4")]


def _pixels_of(image: PIL.Image.Image) -> NDArray[Any]:
    if image.mode.startswith("I"):
        return np.asarray(image).astype(np.uint16)
    return np.asarray(image if image.mode in ("F", "L", "RGB") else image.convert("RGB"))


def _content(name: str, value: object) -> tuple[str, Chunks]:
    """The part's file name, which is empty unless it came from a file, and its bytes."""
    if isinstance(value, PIL.Image.Image):
        value = _pixels_of(value)
    if isinstance(value, np.ndarray):
        return "", _pfm(value) if name == "disparity" else pnm(name, value)
    if isinstance(value, Mapping):
        return "", [to_json(dict(value)).encode()]
    if isinstance(value, bytes | bytearray):
        return "", [bytes(value)]
    if isinstance(value, str | os.PathLike):
        return Path(value).name, [Path(value).read_bytes()]
    raise TypeError(f"{name} is {type(value).__name__}, not an array, an image, bytes or a path")


def form(frame_name: str | None = None, /, **parts: object) -> Body:
    """multipart/form-data. None leaves a part out, and calib may be a list of files. frame_name
    replaces the left view's file name."""
    boundary = secrets.token_hex(16)
    chunks: Chunks = []
    for name, given in parts.items():
        for value in given if name == "calib" and isinstance(given, list | tuple) else [given]:
            if value is None:
                continue
            filename, content = _content(name, value)
            if frame_name and name in ("left", "pair"):
                filename = frame_name.replace("\\", "/")
            safe = "".join(c if c.isprintable() and c not in '"\\' else "_" for c in filename)
            disposition = f'form-data; name="{name}"' + (f'; filename="{safe}"' if safe else "")
            chunks += [f"--{boundary}\r\nContent-Disposition: {disposition}\r\n\r\n".encode()]
            chunks += [*content, b"\r\n"]
    chunks.append(f"--{boundary}--\r\n".encode())
    return Body(f"multipart/form-data; boundary={boundary}", chunks)
