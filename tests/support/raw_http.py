"""Requests on bare sockets, for what HTTP clients will not do: stall, trickle and leave."""

import http.client
import json
import socket
from dataclasses import dataclass
from email.message import Message

from support.daemon import PATIENCE_S
from urllib3.filepost import encode_multipart_formdata


@dataclass
class Reply:
    status: int
    headers: Message
    body: bytes

    @property
    def code(self) -> str:
        """Of a problem."""
        return str(json.loads(self.body)["code"])


def head(path: str, *headers: str, method: str = "POST") -> bytes:
    lines = [f"{method} {path} HTTP/1.1", "Host: 127.0.0.1", *headers, "", ""]
    return "\r\n".join(lines).encode("latin-1")


def form(files: dict[str, bytes], path: str = "/v1/infer", *headers: str) -> tuple[bytes, bytes]:
    """The head and the body of a multipart request."""
    body, kind = encode_multipart_formdata([(name, (name, data)) for name, data in files.items()])
    return head(path, f"Content-Type: {kind}", f"Content-Length: {len(body)}", *headers), body


def connect(port: int, first: bytes = b"") -> socket.socket:
    link = socket.create_connection(("127.0.0.1", port), timeout=PATIENCE_S)
    link.sendall(first)
    return link


def read_reply(link: socket.socket) -> Reply:
    with http.client.HTTPResponse(link) as reply:
        reply.begin()
        return Reply(reply.status, reply.headers, reply.read())


def ask(port: int, request: bytes) -> Reply:
    """Sends everything before reading anything, as Python's http.client does."""
    with connect(port, request) as link:
        return read_reply(link)


def is_closed(link: socket.socket) -> bool:
    """Whether the other side has closed, without waiting."""
    link.setblocking(False)
    try:
        return link.recv(1, socket.MSG_PEEK) == b""
    except BlockingIOError:
        return False
    except ConnectionError:
        return True
    finally:
        link.settimeout(PATIENCE_S)
