"""request_seeds.py FOLDER: a request in each form, as two lines and a body."""

import base64
import gzip
import json
import struct
import sys
from pathlib import Path

IMAGE = b"P5 16 16 255\n" + bytes(256)
CALIB = b"P0: 120 0 8 0 0 120 8 0 0 0 1 0\nP1: 120 0 8 -60 0 120 8 0 0 0 1 0\n"
QUERY = "outputs=labels,planes&stereo=pcbp&beta=1.5&max_disparity=64&model=a.b&check_pair=no&cx=-3"


def seed(name: str, first: object, second: str, body: bytes) -> None:
    (Path(sys.argv[1]) / name).write_bytes(f"{first}\n{second}\n".encode() + body)


def part(name: str, content: bytes) -> bytes:
    header = f'--B\r\nContent-Disposition: form-data; name="{name}"; filename="a;\\"b"\r\n'
    return header.encode() + b"Content-Transfer-Encoding: binary\r\n\r\n" + content + b"\r\n"


form = part("left", IMAGE) + part("right", IMAGE) + part("calib", CALIB) + b"--B--\r\n"
seed("multipart", QUERY, 'multipart/form-data; charset=utf-8; Boundary="B"', form)

text = base64.b64encode(IMAGE).decode()
members = {
    "left": text,
    "right": "data:image/png;base64," + base64.encodebytes(IMAGE).decode(),
    "calib": [{"fx": 120, "fy": 120, "cx": 8, "cy": 8, "baseline_m": 0.5}],
    "mask": None,
}
seed("json", "fx=100&baseline_m=0.2", "application/json", json.dumps(members).encode())

inputs = [
    {"name": "left", "datatype": "UINT8", "shape": [16, 16], "data": [[7] * 16] * 16},
    {"name": "right", "datatype": "BYTES", "shape": [1], "data": [text]},
    {"name": "calib", "datatype": "BYTES", "shape": [1], "data": [CALIB.decode()]},
]
outputs = [{"name": "labels", "parameters": {"binary_data": True}}, {"name": "depth.png"}]
call = {"id": "1", "inputs": inputs, "outputs": outputs, "parameters": {"beta": 2, "priority": 1}}
seed("kserve-json", "", "", json.dumps(call).encode())

tensors = {
    "left": ("UINT8", [1, 16, 16, 1], bytes(256)),
    "right": ("BYTES", [1], struct.pack("<I", len(IMAGE)) + IMAGE),
}
inputs = [
    {"name": name, "datatype": kind, "shape": shape, "parameters": {"binary_data_size": len(data)}}
    for name, (kind, shape, data) in tensors.items()
]
head = json.dumps({"inputs": inputs, "parameters": {"binary_data_output": True}}).encode()
binary = head + b"".join(data for _, _, data in tensors.values())
seed("kserve-binary", len(head), "", binary)
seed("kserve-gzip", len(head), "gzip", gzip.compress(binary, mtime=0))
