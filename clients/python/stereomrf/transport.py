"""HTTP to one daemon: kept-alive connections, errors and retries."""

import contextlib
import email.utils
import http.client
import io
import json
import os
import random
import shutil
import ssl
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote, urlencode, urlsplit

import numpy as np

Json = dict[str, Any]

BUSY_STATUSES = (429, 502, 503)
FIRST_PAUSE_S = 0.25
LONGEST_PAUSE_S = 30.0
LONGEST_RETRY_AFTER_S = 300.0


class Error(Exception):
    """A refusal, with the daemon's stable code. status is 0 where no reply came."""

    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(status, code, detail)
        self.status = status
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.detail} ({self.code})"


@dataclass(frozen=True)
class Body:
    media_type: str
    chunks: Sequence[bytes | memoryview] = field(repr=False)


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    raise TypeError(f"{type(value).__name__} cannot be sent as JSON")


def to_json(value: object) -> str:
    """Takes NumPy's numbers and arrays too."""
    return json.dumps(value, default=_plain, allow_nan=False)


def json_body(value: object) -> Body:
    return Body("application/json", [to_json(value).encode()])


File = bytes | str | os.PathLike[str]


def file_body(file: File) -> Body:
    """A file's bytes, or its path."""
    content = file if isinstance(file, bytes) else Path(file).read_bytes()
    return Body("application/octet-stream", [content])


def route(*segments: str) -> str:
    return "/v1/" + "/".join(quote(segment, safe="") for segment in segments)


def _query_value(value: object) -> str:
    if isinstance(value, list | tuple | set):
        return ",".join(map(str, value))
    if isinstance(value, datetime):
        return value.isoformat()
    return str(value).lower() if isinstance(value, bool) else str(value)


def _query_items(query: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    """A mapping within, as in metadata={"weather": "rain"}, gives metadata.weather=rain."""
    for name, value in query.items():
        if isinstance(value, Mapping):
            yield from _query_items(value, f"{prefix}{name}.")
        elif value is not None or prefix:
            yield prefix + name, "null" if value is None else _query_value(value)


def _refusal(reply: http.client.HTTPResponse) -> Error:
    text = reply.read().decode(errors="replace")
    try:
        problem = json.loads(text)
        return Error(reply.status, problem["code"], problem["detail"])
    except (ValueError, KeyError, TypeError):
        return Error(reply.status, "http_error", f"{reply.status} {reply.reason}: {text[:200]}")


def _retry_after_s(header: str) -> float:
    if header.strip().isdecimal():
        return float(header)
    date = email.utils.parsedate_tz(header)
    return max(email.utils.mktime_tz(date) - time.time(), 0) if date else 0


class Transport:
    """Any number of threads may share one. Every call must be safe to repeat."""

    def __init__(
        self, url: str, token: str | None, timeout: float, retries: int, tls: ssl.SSLContext | None
    ) -> None:
        self._url = urlsplit(url)
        if self._url.scheme not in ("http", "https") or not self._url.hostname:
            raise ValueError("the URL must start with http:// or https:// and name a host")
        if self._url.username is not None:
            raise ValueError("give the token as token=, not in the URL")
        self._headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
        self.timeout = timeout
        self._retries = retries
        self._tls = tls
        self._idle: list[http.client.HTTPConnection] = []

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _connection(self) -> http.client.HTTPConnection:
        try:
            return self._idle.pop()
        except IndexError:
            host = self._url.netloc
            if self._url.scheme == "https":
                return http.client.HTTPSConnection(host, timeout=self.timeout, context=self._tls)
            return http.client.HTTPConnection(host, timeout=self.timeout)

    def _send(
        self,
        connection: http.client.HTTPConnection,
        line: tuple[str, str],
        headers: dict[str, str],
        body: Body | None,
    ) -> http.client.HTTPResponse:
        reused = connection.sock is not None
        if not reused:
            connection.connect()
        try:
            # A refusal may come before the whole body has gone, and can still be read.
            with contextlib.suppress(ConnectionError, ssl.SSLEOFError):
                connection.request(*line, body.chunks if body else None, headers)
            return connection.getresponse()
        except (ConnectionError, ssl.SSLEOFError):
            if not reused:
                raise
        connection.close()  # the daemon had closed it as idle
        return self._send(connection, line, headers, body)

    def _attempt(
        self, out: BinaryIO, line: tuple[str, str], headers: dict[str, str], body: Body | None
    ) -> tuple[Error | None, float]:
        """The failure, if any, and the least time to wait before the next try."""
        connection = self._connection()
        try:
            reply = self._send(connection, line, headers, body)
            failure = _refusal(reply) if reply.status >= 300 else None
            if not failure:
                out.seek(0)
                out.truncate()
                shutil.copyfileobj(reply, out, 1 << 20)
            if reply.length:
                raise ConnectionError("the reply was cut short")
        except (OSError, http.client.HTTPException) as cause:
            connection.close()
            if isinstance(cause, ssl.SSLCertVerificationError):
                raise Error(0, "bad_certificate", str(cause)) from cause
            return Error(0, "unreachable", f"no reply from {self._url.netloc}: {cause}"), 0
        self._idle.append(connection)
        return failure, _retry_after_s(reply.getheader("Retry-After", ""))

    def download(
        self,
        out: BinaryIO,
        method: str,
        path: str,
        query: Mapping[str, object] | None = None,
        body: Body | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        given = dict(_query_items(query or {}))
        target = self._url.path.rstrip("/") + path + (f"?{urlencode(given)}" if given else "")
        fields = {**self._headers, **(headers or {})}
        if body:
            fields["Content-Type"] = body.media_type
            fields["Content-Length"] = str(sum(map(len, body.chunks)))
        for attempt in range(self._retries + 1):
            failure, asked_s = self._attempt(out, (method, target), fields, body)
            if not failure:
                return
            if (
                attempt == self._retries
                or failure.status not in (0, *BUSY_STATUSES)
                or asked_s > LONGEST_RETRY_AFTER_S
            ):
                raise failure
            pause_s = min(FIRST_PAUSE_S * 2 ** min(attempt, 16), LONGEST_PAUSE_S)
            time.sleep(asked_s + random.uniform(0.5, 1) * pause_s)

    def read(self, method: str, path: str, **arguments: Any) -> bytes:
        out = io.BytesIO()
        self.download(out, method, path, **arguments)
        return out.getvalue()

    def json(self, method: str, path: str, **arguments: Any) -> Json:
        reply: Json = json.loads(self.read(method, path, **arguments))
        return reply
