"""A result as arrays."""

import binascii
import io
from functools import cached_property
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from .objects import FreeSpace, Object
from .transport import Json


def decode_png(data: bytes) -> NDArray[Any]:
    with PIL.Image.open(io.BytesIO(data), formats=["PNG"]) as image:
        return np.array(image)


class Result:
    """Every map is HxW and belongs to the left image. Each is decoded when it is first used."""

    def __init__(self, reply: Json) -> None:
        self.json = reply
        self.width: int = reply["width"]
        self.height: int = reply["height"]
        self.camera: dict[str, float] | None = reply["camera"]
        self.classes: list[str] = reply.get("classes", [])
        self.uncertainty: float | None = reply.get("uncertainty")
        self.warnings: list[str] = reply["warnings"]

    def __repr__(self) -> str:
        return f"<Result {self.width}x{self.height}>"

    def _output(self, name: str) -> Any:
        if name not in self.json:
            raise LookupError(f"this result has no {name}; name it in outputs=")
        return self.json[name]

    def _map(self, name: str) -> NDArray[Any]:
        return decode_png(binascii.a2b_base64(self._output(name)["data"]))

    @cached_property
    def labels(self) -> NDArray[np.uint8]:
        """Indices into classes; 255 is none."""
        return self._map("labels")

    @cached_property
    def disparity(self) -> NDArray[np.float32]:
        """In pixels; 0 is unknown. Converged or cropped cameras give negative values."""
        stored = self._map("disparity")
        disparity = stored.astype(np.float32)
        disparity /= self.json["disparity"]["scale"]
        disparity[stored != 0] += self.json["disparity"].get("offset", 0)
        return disparity

    @cached_property
    def depth(self) -> NDArray[np.float32]:
        """In metres, sky and doubtful pixels included; NaN is unknown."""
        if not self.camera:
            raise LookupError("depth is in metres, so it needs calib= or camera=")
        shifted = self.disparity + np.float32(self.camera["doffs"])
        depth = np.full_like(shifted, np.nan)
        known = (self.disparity != 0) & (shifted > 0)
        np.divide(self.camera["fx"] * self.camera["baseline_m"], shifted, out=depth, where=known)
        return depth

    def trusted_depth(self, min_confidence: float = 0.8) -> NDArray[np.float32]:
        """depth, with NaN where the disparity is less likely to be right than this."""
        return np.where(self.confidence >= 255 * min_confidence, self.depth, np.float32(np.nan))

    @cached_property
    def confidence(self) -> NDArray[np.uint8]:
        """255 x the probability that the disparity is right."""
        return self._map("confidence")

    @cached_property
    def segments(self) -> NDArray[np.uint16]:
        """Indices into the rows of beliefs; 65535 is none."""
        return self._map("segments").astype(np.uint16, copy=False)

    @cached_property
    def beliefs(self) -> NDArray[np.float32]:
        """Segments x classes; each row sums to 1."""
        return np.array(self._output("beliefs"), np.float32)

    @cached_property
    def objects(self) -> list[Object]:
        return [Object.from_json(item) for item in self._output("objects")]

    @cached_property
    def instances(self) -> NDArray[np.uint16]:
        """The ids of objects; 0 is none."""
        self._output("objects")  # the output that brings it
        return self._map("instances").astype(np.uint16, copy=False)

    @cached_property
    def free_space(self) -> FreeSpace:
        space = self._output("free_space")
        return FreeSpace.from_json(space, decode_png(binascii.a2b_base64(space["grid"]["data"])))

    @cached_property
    def pose(self) -> NDArray[np.float64] | None:
        """In a sequence with a calibration: 3x4, from this camera's coordinates to the first's."""
        pose = self.json.get("sequence", {}).get("pose")
        return np.reshape(np.array(pose, np.float64), (3, 4)) if pose else None

    @cached_property
    def state(self) -> bytes | None:
        """In a sequence: what the next frame takes as previous=."""
        sequence = self.json.get("sequence")
        return binascii.a2b_base64(sequence["state"]) if sequence else None

    def mask(self, name: str) -> NDArray[np.bool_]:
        """The pixels of one class."""
        if name not in self.classes:
            raise LookupError(f"there is no class {name!r}; the classes are {self.classes}")
        return np.asarray(self.labels == self.classes.index(name))
