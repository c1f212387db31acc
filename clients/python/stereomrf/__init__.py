"""A client for stereomrfd: labels, disparity and beliefs from stereo pairs, as NumPy arrays."""

from .client import Client
from .drive import Drive
from .hints import Hint, around, box, point, polygon, stroke
from .job import Corrections, Job
from .objects import FreeSpace, Object, merge, split
from .result import Result
from .training import Training
from .transport import Error

__all__ = [
    "Client",
    "Corrections",
    "Drive",
    "Error",
    "FreeSpace",
    "Hint",
    "Job",
    "Object",
    "Result",
    "Training",
    "around",
    "box",
    "merge",
    "point",
    "polygon",
    "split",
    "stroke",
]
