"""A recording's images, paired by their time stamps."""

import itertools
import os
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from . import storage
from .convert import bayer_pattern, calibration_file, image_file, matrix
from .storage import BagError
from .topics import camera_info_of, choose_images

SECOND_NS = 10**9
DAY_NS = 86400 * SECOND_NS
MOST_FIRST_FAULTS = 20  # after as many, the fault is taken to be that of every frame


@dataclass(frozen=True)
class Frame:
    """client.infer(frame.left, frame.right, frame.calib, **frame.options) takes one."""

    number: int  # of its left image in the recording, from 0
    time_s: float  # since the first left image
    clock_ns: int  # since 1970
    left: bytes  # an image file
    right: bytes | None  # None where left holds both views
    calib: list[bytes] | None  # the two camera_info
    options: Mapping[str, str]  # bayer and rectified, where the recording states them


class _Shot(NamedTuple):
    number: int
    stamp_ns: int
    log_ns: int
    image: Any


class _Side:
    """One topic's image in hand, and the one after it."""

    def __init__(self, path: Path, topic: str, offset_ns: int = 0) -> None:
        self._shots = self._read(path, topic, offset_ns)
        self.count = 0
        self.now, self.following = next(self._shots, None), next(self._shots, None)
        self.first_ns = self.now.stamp_ns if self.now else 0

    def _read(self, path: Path, topic: str, offset_ns: int) -> Iterator[_Shot]:
        for log_ns, image in storage.messages(path, topic):
            stamp = image.header.stamp
            stamp_ns = stamp.sec * SECOND_NS + stamp.nanosec
            # Some drivers leave every stamp at zero, but a simulation's first one is zero by right.
            unstamped = stamp_ns == 0 and log_ns > DAY_NS
            self.count += 1
            yield _Shot(
                self.count - 1, (log_ns if unstamped else stamp_ns) + offset_ns, log_ns, image
            )

    def advance(self) -> None:
        self.now, self.following = self.following, next(self._shots, None)

    def has_nearer(self, other: _Shot, skew_ns: int) -> bool:
        return bool(self.following and abs(self.following.stamp_ns - other.stamp_ns) < skew_ns)


def _pair_up(left: _Side, right: _Side, max_skew_ns: int) -> Iterator[tuple[_Shot, ...]]:
    pairs = 0
    while left.now and right.now:
        skew_ns = abs(left.now.stamp_ns - right.now.stamp_ns)
        if skew_ns > max(max_skew_ns, SECOND_NS):
            # A gap, or the camera's clock has jumped: only the order of arrival tells which is old.
            (left if left.now.log_ns < right.now.log_ns else right).advance()
        elif skew_ns > max_skew_ns:
            (left if left.now.stamp_ns < right.now.stamp_ns else right).advance()
        elif left.has_nearer(right.now, skew_ns):
            left.advance()
        elif right.has_nearer(left.now, skew_ns):
            right.advance()
        else:
            yield left.now, right.now
            pairs += 1
            left.advance()
            right.advance()
    for side in (left, right):
        while side.now:
            side.advance()
    if not pairs:
        raise BagError(
            "no left and right images are within --max-skew-ms of each other. The first right one "
            f"is {(right.first_ns - left.first_ns) / SECOND_NS:+.3f} s from the first left one; "
            "--right-offset-s is added to the right stamps"
        )
    if left.count + right.count > 2 * pairs:
        warnings.warn(
            f"{left.count - pairs} left and {right.count - pairs} right frames have no partner at "
            "their time, and are left out",
            stacklevel=3,
        )


def _alone(side: _Side) -> Iterator[tuple[_Shot, ...]]:
    while side.now:
        yield (side.now,)
        side.advance()


def _calibration(path: Path, images: list[str], types: Mapping[str, str]) -> list[bytes] | None:
    names = dict.fromkeys(filter(None, (camera_info_of(image, types) for image in images)))
    infos = [
        logged.message
        for name in names
        for logged in itertools.islice(storage.messages(path, name), 1)
    ]
    if len(infos) < 2:
        fault = "has no camera_info for each view"
    elif not all(matrix(info, "K")[0] for info in infos):
        fault = "has camera_info of cameras that were not calibrated"
    elif len({(matrix(info, "P")[3], matrix(info, "P")[7]) for info in infos}) == 1:
        fault = "has camera_info with no baseline in P"
    else:
        return [calibration_file(info) for info in infos]
    warnings.warn(f"{path} {fault}, so depth and raw pairs need another calibration", stacklevel=3)
    return None


def _frame(
    shots: tuple[_Shot, ...], first_ns: int, calib: list[bytes] | None, rectified: bool
) -> Frame:
    left = shots[0]
    patterns = {bayer_pattern(shot.image) for shot in shots}
    if len(patterns) > 1:
        raise BagError(f"the two views have different Bayer patterns: {sorted(patterns)}")
    options = {"rectified": "yes"} if rectified else {}
    if patterns != {"none"}:
        options["bayer"] = patterns.pop()
    # A camera's own clock may count from when it was switched on.
    true_clock = abs(left.stamp_ns - left.log_ns) < DAY_NS
    return Frame(
        number=left.number,
        time_s=(left.stamp_ns - first_ns) / SECOND_NS,
        clock_ns=left.stamp_ns if true_clock else left.log_ns,
        left=image_file(left.image),
        right=image_file(shots[1].image) if len(shots) == 2 else None,
        calib=calib,
        options=options,
    )


def read(
    path: str | os.PathLike[str],
    left_topic: str | None = None,
    right_topic: str | None = None,
    *,
    max_skew_ms: float = 10,
    right_offset_s: float = 0,
) -> Iterator[Frame]:
    """The stereo frames of a .bag, .mcap or .db3 file, or of a ROS 2 bag's folder, in order.

    Raises BagError. What is left out, such as an image with no partner, is told as a warning.
    """
    path = Path(path)
    types = storage.topics(path)
    images = choose_images(types, left_topic, right_topic)
    calib = _calibration(path, images, types)
    left = _Side(path, images[0])
    if len(images) == 2:
        right = _Side(path, images[1], round(right_offset_s * SECOND_NS))
        groups = _pair_up(left, right, round(max_skew_ms * 1e6))
    else:
        groups = _alone(left)
    good, faults = 0, []
    for shots in groups:
        try:
            frame = _frame(shots, left.first_ns, calib, rectified="/image_rect" in images[0])
        except BagError as fault:
            faults.append(str(fault))
            if not good and len(faults) == MOST_FIRST_FAULTS:
                break
        else:
            good += 1
            yield frame
    if faults and not good:
        raise BagError(faults[0])
    if faults:
        warnings.warn(f"{len(faults)} frames are left out; in the first, {faults[0]}", stacklevel=2)
