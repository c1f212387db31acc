"""A recording's topics and messages, whichever kind of file holds them."""

import contextlib
import functools
import struct
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import mcap.exceptions
import mcap.reader
from mcap.records import Channel, Message, Schema
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"

# These three messages are the same in every release of ROS 1, and in every one of ROS 2.
_types = functools.cache(get_typestore)


class BagError(Exception):
    """The recording cannot be read, or holds no stereo frames. The message names the cause."""


class Logged(NamedTuple):
    log_ns: int  # when the recorder received it
    message: Any


@contextlib.contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """A damaged file can raise nearly anything from within the readers and decompressors."""
    try:
        yield
    except Exception as error:
        raise BagError(f"{path} cannot be read: {error or type(error).__name__}") from error


def _is_mcap(path: Path) -> bool:
    return path.suffix.lower() == ".mcap" and not path.is_dir()


def _is_ros1(path: Path) -> bool:
    return path.suffix.lower() == ".bag" and not path.is_dir()


def _open_bag(path: Path) -> rosbag1.Reader | rosbag2.Reader:
    return rosbag1.Reader(path) if _is_ros1(path) else rosbag2.Reader(path)


def _type_of(schema: Schema | None) -> str:
    """As ROS 2 spells it."""
    return schema.name.replace("/msg/", "/").replace("/", "/msg/") if schema else ""


def _mcap_index(path: Path) -> mcap.reader.Summary | None:
    """None for a file whose recorder was killed, or wrote no index."""
    with path.open("rb") as file:
        reader = mcap.reader.SeekingReader(file)
        with contextlib.suppress(mcap.exceptions.McapError, struct.error, ValueError, OSError):
            summary = reader.get_summary()
            return summary if summary and summary.chunk_indexes and summary.channels else None
    return None


def _mcap_messages(
    path: Path, topic: str | None
) -> Iterator[tuple[Schema | None, Channel, Message]]:
    topics = [topic] if topic else None
    with path.open("rb") as file:
        if _mcap_index(path):
            yield from mcap.reader.SeekingReader(file, validate_crcs=True).iter_messages(topics)
            return
        try:
            reader = mcap.reader.NonSeekingReader(file, validate_crcs=True)
            yield from reader.iter_messages(topics, log_time_order=False)
        except Exception:
            if file.read(1):
                raise
            if not topic:
                warnings.warn(f"{path} is cut short; its whole messages are read", stacklevel=2)


def topics(path: Path) -> dict[str, str]:
    """The type of each topic that has messages."""
    with _blaming(path):
        if not _is_mcap(path):
            with _open_bag(path) as bag:
                return {each.topic: each.msgtype for each in bag.connections if each.msgcount}
        if not (index := _mcap_index(path)):
            return {each.topic: _type_of(kind) for kind, each, _ in _mcap_messages(path, None)}
        counts = index.statistics and index.statistics.channel_message_counts
        return {
            each.topic: _type_of(index.schemas.get(each.schema_id))
            for each in index.channels.values()
            if not counts or counts.get(each.id)
        }


def _decode(data: bytes, kind: str, ros1: bool) -> Any:
    if ros1:
        return _types(Stores.ROS1_NOETIC).deserialize_ros1(data, kind)
    return _types(Stores.ROS2_HUMBLE).deserialize_cdr(data, kind)


def messages(path: Path, topic: str) -> Iterator[Logged]:
    """Each call opens the file anew, so topics can be read side by side with nothing held back."""
    with _blaming(path):
        if _is_mcap(path):
            for schema, channel, logged in _mcap_messages(path, topic):
                ros1 = channel.message_encoding == "ros1"
                yield Logged(logged.log_time, _decode(logged.data, _type_of(schema), ros1))
            return
        with _open_bag(path) as bag:
            chosen = [each for each in bag.connections if each.topic == topic]
            for connection, log_ns, data in bag.messages(chosen):
                yield Logged(log_ns, _decode(data, connection.msgtype, _is_ros1(path)))
