"""A client for stereomrfd: labels, disparity and beliefs from stereo pairs, as NumPy arrays."""

from .client import Client
from .hints import Hint, around, box, point, polygon, stroke
from .job import Corrections, Job
from .result import Result
from .transport import Error

__all__ = [
    "Client",
    "Corrections",
    "Error",
    "Hint",
    "Job",
    "Result",
    "around",
    "box",
    "point",
    "polygon",
    "stroke",
]
