"""Stereo frames from ROS 1 and ROS 2 bags and MCAP files."""

try:
    from .frames import Frame, read
    from .storage import BagError
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError(
        f"reading bags needs {missing.name}: pip install './clients/python[bags]'"
    ) from None

__all__ = ["BagError", "Frame", "read"]
