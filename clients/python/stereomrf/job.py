"""A stored frame, and its corrections."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from .hints import Hint
from .queued import Queued
from .result import Result, decode_png
from .transport import Body, Error, File, Json, file_body, json_body, route, to_json

STALE = 412


@dataclass(frozen=True)
class Corrections:
    version: int  # 0 before the first save
    hints: list[Hint]
    approved: bool
    author: str | None
    approved_by: str | None = None

    @classmethod
    def from_json(cls, reply: Json) -> "Corrections":
        return cls(
            reply["version"],
            reply["hints"],
            reply["approved"],
            reply["author"],
            reply.get("approved_by"),
        )


class Job(Queued):
    """json is the job as it was last read."""

    _KIND = "job"

    def result(self, outputs: Sequence[str] | None = None) -> Result:
        """Waits for the job. The result is the model's own, without corrections."""
        return Result(self.wait()._call("GET", "result.json", query={"outputs": outputs}))

    def artifact(self, name: str) -> bytes:
        return self.wait()._transport.read("GET", route("jobs", self.id, name))

    def retry(self) -> "Job":
        """Queues a job again that failed or was cancelled."""
        self.json = self._call("POST", "retry")
        return self

    def inputs(self) -> list[Json]:
        """Has the daemon check what it stored: each part's name, filename, size and sha256."""
        return list(self._call("GET", "inputs")["inputs"])

    def refine(self, hints: Sequence[Hint], outputs: Sequence[str] = ("labels",)) -> Result:
        """The result under all the hints so far. Nothing is saved."""
        body = json_body({"hints": list(hints)})
        return Result(self.wait()._call("POST", "refine", query={"outputs": outputs}, body=body))

    def corrections(self) -> Corrections:
        return Corrections.from_json(self.wait()._call("GET", "corrections"))

    def carried_hints(self, source: "Job | str | None" = None) -> list[Hint]:
        """The saved corrections of another frame, moved to this one; by default those of the last
        corrected frame of the ten before it. Nothing is saved."""
        query = {"from": source.id if isinstance(source, Job) else source}
        return list(self.wait()._call("GET", "corrections", "carried", query=query)["hints"])

    def corrected_labels(self) -> NDArray[np.uint8]:
        path = route("jobs", self.id, "corrections", "labels.png")
        return decode_png(self.wait()._transport.read("GET", path))

    def _change(self, method: str, path: str, version: int, **arguments: Any) -> Corrections:
        headers = {"If-Match": f'"{version}"'}
        reply = self.wait()._call(method, *path.split("/"), headers=headers, **arguments)
        return Corrections.from_json(reply)

    def save(self, hints: Sequence[Hint], version: int) -> Corrections:
        """Replaces the corrections of that version; Error 412 if someone else has saved since."""
        try:
            body = json_body({"hints": list(hints)})
            return self._change("PUT", "corrections", version, body=body)
        except Error as error:
            if error.status != STALE:
                raise
            # An earlier try may have been saved, and only its reply lost.
            saved = self.corrections()
            if saved.version == version + 1 and saved.hints == json.loads(to_json(list(hints))):
                return saved
            raise

    def save_mask(self, labels: NDArray[np.uint8], version: int) -> Corrections:
        """Saves finished class indices, 255 for unlabelled, in place of all earlier corrections."""
        file = io.BytesIO()
        PIL.Image.fromarray(labels).save(file, "PNG")
        body = Body("image/png", [file.getvalue()])
        return self._change("PUT", "corrections/labels.png", version, body=body)

    def save_file(self, file: File, version: int) -> Corrections:
        """The same, from this job's frame in a COCO or CVAT file."""
        return self._change("PUT", "corrections/file", version, body=file_body(file))

    def approve(self, version: int, approved: bool = True) -> Corrections:
        return self._change("PUT" if approved else "DELETE", "approval", version)
