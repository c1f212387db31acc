"""What jobs and trainings share: a status to wait for."""

import math
import time
from typing import Any, TypeVar

from .transport import Error, Json, Transport, route

LONGEST_POLL_S = 30

Self = TypeVar("Self", bound="Queued")


class Queued:
    _KIND: str

    def __init__(self, transport: Transport, reply: Json) -> None:
        self._transport = transport
        self.json = reply
        self.id: str = reply["id"]

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id} {self.status}>"

    @property
    def status(self) -> str:
        return str(self.json["status"])

    def _call(self, method: str, *segments: str, **arguments: Any) -> Json:
        return self._transport.json(
            method, route(f"{self._KIND}s", self.id, *segments), **arguments
        )

    def _failure(self) -> Error:
        return Error(*(self.json["error"][key] for key in ("status", "code", "detail")))

    def refresh(self: Self) -> Self:
        self.json = self._call("GET")
        return self

    def wait(self: Self, timeout: float = math.inf) -> Self:
        """Raises Error if it failed or was cancelled, and TimeoutError if time runs out."""
        deadline = time.monotonic() + timeout
        while self.status != "done":
            left = max(deadline - time.monotonic(), 0)
            seconds = min(left, LONGEST_POLL_S, self._transport.timeout / 2)
            self.json = self._call("GET", query={"wait": f"{seconds:.3f}"})
            if self.status == "failed":
                raise self._failure()
            if self.status == "cancelled":
                raise Error(409, "cancelled", f"{self._KIND} {self.id} was cancelled")
            if self.status != "done" and time.monotonic() >= deadline:
                raise TimeoutError(f"{self._KIND} {self.id} is still {self.status}")
        return self

    def cancel(self) -> None:
        self.json = self._call("POST", "cancel")

    def delete(self) -> None:
        self._transport.read("DELETE", route(f"{self._KIND}s", self.id))
