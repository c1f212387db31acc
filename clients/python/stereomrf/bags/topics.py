"""Which topics are a stereo camera's."""

import re
from collections.abc import Mapping

from .storage import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE, BagError

# What drivers and data sets call a left camera, and its partner.
SIDES = {
    "left": "right",
    "Left": "Right",
    "LEFT": "RIGHT",
    "cam0": "cam1",  # Kalibr, EuRoC
    "cam_0": "cam_1",
    "infra1": "infra2",  # RealSense
    "fisheye1": "fisheye2",
    "image_00": "image_01",  # KITTI
    "image_02": "image_03",
}
NOT_A_PHOTOGRAPH = re.compile("depth|disparity|confidence", re.IGNORECASE)


def _partner(left: str, images: list[str]) -> str | None:
    """A side's word may also name where the whole camera is: /front_left/left/image_raw."""
    for word, other in SIDES.items():
        last = other.join(left.rsplit(word, 1))
        for name in (last, left.replace(word, other)):
            if name != left and name in images:
                return name
    return None


def _find(name: str, images: list[str]) -> str:
    for topic in images:
        if topic.strip("/") == name.strip("/"):
            return topic
    raise BagError(f"there are no images on {name}; there are on {', '.join(images)}")


def choose_images(types: Mapping[str, str], left: str | None, right: str | None) -> list[str]:
    """The left and the right topic, or a single one of side-by-side images."""
    images = sorted(topic for topic, kind in types.items() if kind in (IMAGE, COMPRESSED_IMAGE))
    if not images:
        kinds = ", ".join(sorted(set(types.values()))) or "no messages"
        raise BagError(f"the recording has no sensor_msgs Image or CompressedImage, but {kinds}")
    right = right and _find(right, images)
    if left:
        left = _find(left, images)
        right = right or _partner(left, images)
        return [left, right] if right else [left]
    pairs = [
        [topic, other]
        for topic in images
        if (other := _partner(topic, images))
        and (other == right if right else not NOT_A_PHOTOGRAPH.search(topic.rsplit("/", 1)[-1]))
    ]
    if len(pairs) == 1:
        return pairs[0]
    if pairs:
        choices = ", ".join(topic for topic, _ in pairs)
        raise BagError(f"there are several stereo pairs; choose a --left-topic from {choices}")
    raise BagError(
        "no two topics are named like a stereo pair; give --left-topic and, unless its images "
        f"are side by side, --right-topic, from {', '.join(images)}"
    )


def camera_info_of(image: str, types: Mapping[str, str]) -> str | None:
    """By ROS's convention it is the image's sibling, or that of a parent of the image."""
    while "/" in image:
        image = image.rsplit("/", 1)[0]
        if types.get(f"{image}/camera_info") == CAMERA_INFO:
            return f"{image}/camera_info"
    return None
