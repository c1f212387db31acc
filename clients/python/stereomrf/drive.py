"""Consecutive frames of one camera."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .client import Client
from .job import Job
from .parts import Calibration, Image
from .result import Result


class Drive:
    """Sends each frame with what the one before it left, so that labels steady, objects keep their
    ids and the camera has a pose. options go with every frame. A frame that raises Error changes
    nothing, so the next one follows the last that worked."""

    def __init__(self, client: Client, calib: Calibration | None = None, **options: Any) -> None:
        self._client = client
        self._calib = calib
        self._options = {**options, "sequence": True}
        self._last_job: str | None = None
        self.state: bytes | None = None
        """Of the last frame that infer() took. Keep it, and set it, to go on later."""
        self.poses: list[NDArray[np.float64]] = []
        """Of the frames that infer() took with a calibration."""

    def infer(self, left: Image, right: Image | None = None, **options: Any) -> Result:
        """Give time_s= where frames may have been dropped."""
        options = {**self._options, **options, "previous": self.state}
        result = self._client.infer(left, right, self._calib, **options)
        self.state = result.state
        if result.pose is not None:
            self.poses.append(result.pose)
        return result

    def submit(self, left: Image, right: Image | None = None, **options: Any) -> Job:
        """Stores a job that follows the last one stored. It does not wait for either."""
        options = {**self._options, "previous_job": self._last_job, **options}
        job = self._client.submit(left, right, self._calib, **options)
        self._last_job = job.id
        return job

    def save_poses(self, path: str | os.PathLike[str]) -> None:
        """In KITTI's odometry format."""
        np.savetxt(Path(path), [pose.ravel() for pose in self.poses], "%.9g")
