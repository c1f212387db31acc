"""Reading what the daemon answers."""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray
from support.daemon import Daemon
from support.pairs import decode


def fetch(daemon: Daemon, artifact: str, files: Any, **options: object) -> bytes:
    """An artifact that must be there."""
    reply = daemon.post(f"/v1/infer/{artifact}", files=files, params=options)
    assert reply.status_code == 200, reply.text
    return reply.content


def map_of(member: dict[str, Any]) -> NDArray[np.generic]:
    """The pixels of a member of the result, such as labels."""
    return decode(base64.b64decode(member["data"], validate=True))
