"""The daemon's routes."""

import os
import ssl
import uuid
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from .job import Job
from .parts import Calibration, Image, form
from .result import Result
from .training import TrainingRoutes
from .transport import File, Json, Transport, file_body, json_body, route


def _request(
    left: Image,
    right: Image | None,
    calib: Calibration | None,
    options: dict[str, Any],
    metadata: Mapping[str, Any] | None = None,
    frame_name: str | None = None,
) -> dict[str, Any]:
    views = {"pair": left} if right is None else {"left": left, "right": right}
    maps = {name: options.pop(name, None) for name in ("mask", "disparity", "previous")}
    body = form(frame_name, **views, calib=calib, **maps, metadata=metadata)
    return {"query": options, "body": body}


class Client(TrainingRoutes):
    """Threads may share one. Failures raise Error; a busy or unreachable daemon is tried again.

    An image is an array (grey or RGB, uint8 or uint16), a Pillow image, a path or a file's bytes.
    With no right image, left holds both views side by side. options are the query's, such as
    outputs=["labels"] or camera="front"; mask=, disparity= and previous= send those parts.
    """

    def __init__(
        self,
        url: str = "http://127.0.0.1:8080",
        token: str | None = None,
        *,
        timeout: float = 150,
        retries: int = 5,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self._transport = Transport(url, token, timeout, retries, tls)

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def infer(
        self,
        left: Image,
        right: Image | None = None,
        calib: Calibration | None = None,
        **options: Any,
    ) -> Result:
        request = _request(left, right, calib, options)
        return Result(self._transport.json("POST", route("infer"), **request))

    def artifact(
        self,
        name: str,
        left: Image,
        right: Image | None = None,
        calib: Calibration | None = None,
        **options: Any,
    ) -> bytes:
        """One file of the result, such as overlay.png or cloud.ply."""
        request = _request(left, right, calib, options)
        return self._transport.read("POST", route("infer", name), **request)

    def submit(
        self,
        left: Image,
        right: Image | None = None,
        calib: Calibration | None = None,
        *,
        key: str | None = None,
        name: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> Job:
        """Stores a pair once, however often it is retried. A key of your own extends that to
        later calls. name is the frame's in exports, such as "drive2/000001.png"."""
        request = _request(left, right, calib, options, metadata, name)
        headers = {"Idempotency-Key": key or str(uuid.uuid4())}
        reply = self._transport.json("POST", route("jobs"), headers=headers, **request)
        return Job(self._transport, reply)

    def job(self, job_id: str) -> Job:
        return Job(self._transport, self._transport.json("GET", route("jobs", job_id)))

    def jobs(self, **filters: Any) -> Iterator[Job]:
        """Every job that matches, page after page. Write the filter class as class_, and those
        of the metadata as metadata={"weather": "rain"}."""
        query = {name.rstrip("_"): value for name, value in filters.items()}
        while True:
            page = self._transport.json("GET", route("jobs"), query=query)
            yield from (Job(self._transport, job) for job in page["jobs"])
            if not page["next_cursor"]:
                return
            query["cursor"] = page["next_cursor"]

    def to_review(self, **filters: Any) -> Iterator[Job]:
        """The frames that await approval, with those that a model would learn most from first."""
        return self.jobs(sort="review", status="done", labelled=True, approved=False, **filters)

    def similar(self, job: Job | str, **filters: Any) -> Iterator[Job]:
        """The jobs by their likeness to this one, itself first. Each json has a "distance"."""
        return self.jobs(like=job.id if isinstance(job, Job) else job, **filters)

    def import_labels(
        self, file: File, *, approve: bool = False, overwrite: bool = False, **filters: Any
    ) -> Json:
        """Saves a COCO or CVAT file's frames as the corrections of the jobs that they are named
        after. Look at the report's "failed": Error is raised only if no frame could be saved."""
        query = {name.rstrip("_"): value for name, value in filters.items()}
        query |= {"approve": approve, "overwrite": overwrite}
        return self._transport.json("POST", route("import"), query=query, body=file_body(file))

    def job_filters(self) -> Json:
        """The vehicles, classes and models that jobs() can select."""
        return self._transport.json("GET", route("job-filters"))

    def erase(self, *, dry_run: bool = False, **filters: Any) -> Json:
        """Erases for good the jobs that jobs(**filters) lists, such as vehicle="car-7", and gives
        their number as "jobs". A filter that is None is refused, since it would select more."""
        query = {
            name.rstrip("_"): "" if value is None else value for name, value in filters.items()
        }
        return self._transport.json("DELETE", route("jobs"), query=query | {"dry_run": dry_run})

    def export(
        self,
        name: str,
        path: str | os.PathLike[str],
        jobs: Sequence[Job | str] | None = None,
        **filters: Any,
    ) -> None:
        """Saves dataset.zip, coco.json, polygons.json or cvat.zip of these jobs, or else of the
        approved ones. path changes only once the whole file is here."""
        ids = [job.id if isinstance(job, Job) else job for job in jobs or []]
        method, body = ("GET", None) if jobs is None else ("POST", json_body({"jobs": ids}))
        partial = Path(path).with_name(f".{uuid.uuid4().hex}.partial")
        try:
            with partial.open("wb") as out:
                self._transport.download(out, method, route("export", name), filters, body)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

    def models(self) -> list[Json]:
        return list(self._transport.json("GET", route("models"))["models"])

    def put_model(self, name: str, model: File) -> Json:
        return self._transport.json("PUT", route("models", name), body=file_body(model))

    def define_classes(
        self, name: str, classes: Sequence[str | Mapping[str, Any]], *, parent: str
    ) -> Json:
        """Makes the model name from parent, at once. Each class is a name that parent has, or such
        as {"name": "guard rail", "from": "fence"}."""
        body = json_body({"from": parent, "classes": list(classes)})
        return self._transport.json("PUT", route("models", name, "classes"), body=body)

    def cameras(self) -> list[Json]:
        return list(self._transport.json("GET", route("cameras"))["cameras"])

    def put_camera(
        self,
        name: str,
        calib: Calibration | None = None,
        *,
        mask: Image | None = None,
        **numbers: float | str,
    ) -> Json:
        body = None if calib is None and mask is None else form(calib=calib, mask=mask)
        return self._transport.json("PUT", route("cameras", name), query=numbers, body=body)

    def delete_camera(self, name: str) -> None:
        self._transport.read("DELETE", route("cameras", name))
