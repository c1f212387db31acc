"""Each allocation of a request fails in turn. The reply must be the usual one or say that memory
ran out, never a wrong result or blame on the input; and the daemon must serve on. Under ASan this
also finds what those paths leak.

No call here makes a zip file, since libarchive ends the process where it cannot copy a name.
"""

import base64
import ctypes
import http.client
import mmap
import os
import re
from pathlib import Path

import pytest
import requests
from support.calibrations import SAMPLES
from support.daemon import PATIENCE_S, Daemon
from support.pairs import encode, pair_files, pair_pixels
from support.tools import run

MOST_TRIES = 100  # a request that allocates more often has a sample of its allocations fail
VARYING = re.compile(rb'"timings_ms":\{.*?\}\}|"compute_ms":[^,}]*')

SIZE = (48, 32)
FILES = pair_files(*SIZE)
TEXTS = {name: base64.b64encode(data).decode() for name, data in FILES.items()}


def views(extension):
    return dict(zip(("left", "right"), (encode(side, extension) for side in pair_pixels(*SIZE))))


def camera(sample):
    files = [("calib", text.encode()) for text in SAMPLES[sample]]
    return "PUT", "/v1/cameras/sample", {"files": files}


def artifact(name):
    return "POST", f"/v1/infer/{name}", {"files": FILES}


TENSORS = [
    {"name": name, "datatype": "BYTES", "shape": [1], "data": [text]}
    for name, text in TEXTS.items()
]
CALLS = {
    "form": ("POST", "/v1/infer?outputs=labels,disparity,planes,beliefs", {"files": FILES}),
    "json": ("POST", "/v1/infer", {"json": TEXTS}),
    "jpeg": ("POST", "/v1/infer?camera=front", {"files": views(".jpg")}),
    "ppm": ("POST", "/v1/infer?camera=front", {"files": views(".ppm")}),
    "mask": (
        "POST",
        "/v1/infer",
        {"files": FILES | {"mask": encode(pair_pixels(*SIZE)[0] // 255)}},
    ),
    "kserve": ("POST", "/v2/models/street/infer", {"json": {"inputs": TENSORS}}),
    "kserve-metadata": ("GET", "/v2/models/street", {}),
    "models": ("GET", "/v1/models", {}),
    "cameras": ("GET", "/v1/cameras", {}),
    "openapi": ("GET", "/openapi.json", {}),
    **{
        f"calibration-{name}": camera(name)
        for name in ("kitti-raw", "cityscapes", "ros", "opencv-xml")
    },
    **{name: artifact(name) for name in ("overlay.png", "cloud.ply", "coco.json")},
    **{name: artifact(name) for name in ("beliefs.npy", "polygons.json", "disparity.pfm")},
}


@pytest.fixture(scope="module")
def starved(tmp_path_factory):
    """A daemon, and the count of allocations until one of its own fails."""
    folder = tmp_path_factory.mktemp("starved")
    source, library = Path(__file__).with_name("failing_malloc.c"), folder / "failing_malloc.so"
    run("cc", "-D_GNU_SOURCE", "-O1", "-shared", "-fPIC", "-o", library, source)
    (folder / "countdown").write_bytes(bytes(8))
    with (folder / "countdown").open("r+b") as file:
        countdown = ctypes.c_int64.from_buffer(mmap.mmap(file.fileno(), 8))
    env = {
        "LD_PRELOAD": str(library),
        "SMRF_MALLOC_COUNTDOWN": str(folder / "countdown"),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    }
    with Daemon(folder, env=env) as daemon:
        assert daemon.put("/v1/cameras/front", files={"calib": FILES["calib"]}).ok
        yield daemon, countdown
        countdown.value = 0


@pytest.mark.parametrize("name", CALLS)
def test_any_allocation_of_a_request_may_fail(starved, name):
    daemon, countdown = starved
    method, path, arguments = CALLS[name]
    request = requests.Request(method, daemon.url + path, **arguments).prepare()

    def call(failing):
        """The status and the body; 0 for a dropped connection."""
        countdown.value = failing
        link = http.client.HTTPConnection("127.0.0.1", daemon.port, timeout=PATIENCE_S)
        try:
            link.request(method, path, request.body, request.headers)
            reply = link.getresponse()
            return reply.status, VARYING.sub(b"", reply.read())
        except ConnectionError:
            return 0, b""
        finally:
            link.close()

    call(0)
    usual = call(0)
    assert usual[0] == 200, usual
    allocations = -countdown.value
    refusals = 0
    for failing in range(1, allocations + 1, 1 + allocations // MOST_TRIES):
        status, body = outcome = call(failing)
        assert daemon.process.poll() is None, f"allocation {failing}: {daemon.log()[-3000:]}"
        refused = status == 503 and b'"out_of_memory"' in body
        assert refused or status == 0 or outcome == usual, f"allocation {failing}"
        refusals += refused
    assert refusals and call(0) == usual
