"""The Open Inference Protocol, by hand and through NVIDIA's tritonclient."""

import base64
import gzip
import json

import numpy as np
import pytest
from support.pairs import CALIB, decode, pair_files, pair_pixels
from support.results import fetch
from support.tools import run_python

INFER = "/v2/models/street/infer"
LEFT, RIGHT = (side[..., ::-1].copy() for side in pair_pixels())

CLIENT = """
import sys, numpy as np, tritonclient.http as http
from tritonclient.utils import InferenceServerException
client, known = http.InferenceServerClient(sys.argv[1]), np.load(sys.argv[2])

def tensor(name, value, binary=True):
    if isinstance(value, bytes):
        value = np.array([value], object)
    made = http.InferInput(name, value.shape, "UINT8" if value.dtype == np.uint8 else "BYTES")
    made.set_data_from_numpy(value, binary)
    return made

def check(reply, names=("labels", "disparity", "segments", "beliefs", "confidence")):
    for name in names:
        assert reply.as_numpy(name).shape == known[name].shape, name
        assert np.abs(reply.as_numpy(name) - known[name]).max() < 2e-5, name

assert client.is_server_live() and client.is_server_ready()
assert "binary_tensor_data" in client.get_server_metadata()["extensions"]
metadata = client.get_model_metadata("street")
version = metadata["versions"][0]
assert client.is_model_ready("street", version) and not client.is_model_ready("nothing")
assert client.get_model_config("street")["input"][0]["data_type"] == "TYPE_UINT8"

calib = known["calib"].tobytes()
pixels = [tensor("left", known["left"]), tensor("right", known["right"]), tensor("calib", calib)]
reply = client.infer("street", pixels, version, request_id="7", priority=1, timeout=60_000_000)
check(reply)
assert reply.get_response()["id"] == "7" and reply.as_numpy("classes")[0] == b"vehicle"
outputs = reply.get_response()["outputs"]
assert [(o["name"], o["datatype"]) for o in outputs] == [
    (o["name"], o["datatype"]) for o in metadata["outputs"]]

for algorithm in ("gzip", "deflate"):
    check(client.infer("street", pixels, request_compression_algorithm=algorithm))

files = [tensor(side, known[side + "_png"].tobytes()) for side in ("left", "right")]
numbers = {"fx": 120, "cx": 48.0, "cy": "32", "baseline_m": 0.5, "check_pair": True}
wanted = [http.InferRequestedOutput("labels.png"), http.InferRequestedOutput("beliefs", False),
          http.InferRequestedOutput("disparity")]
reply = client.infer("street", files, outputs=wanted, parameters=numbers)
check(reply, ["beliefs", "disparity"])
assert reply.as_numpy("labels.png")[0] == known["labels_png"].tobytes()

text = [tensor("left", known["left"], False), tensor("right", known["right"][None], False),
        tensor("calib", calib, False)]
names = ("labels", "disparity", "segments")
wanted = [http.InferRequestedOutput(name, False) for name in names]
check(client.infer("street", text, outputs=wanted), names)

try:
    client.infer("street", files, parameters={"variant": "Nw3D_EP"})
    sys.exit("no calibration was needed")
except InferenceServerException as error:
    assert "baseline_m" in error.message()
"""


def test_tritonclient_works_unchanged(daemon, pair, tmp_path):
    files = {"left_png": pair["left"], "right_png": pair["right"], "calib": CALIB}
    files["labels_png"] = fetch(daemon, "labels.png", pair)
    (tmp_path / "beliefs.npy").write_bytes(fetch(daemon, "beliefs.npy", pair))
    np.savez(
        tmp_path / "known.npz",
        left=LEFT,
        right=RIGHT,
        beliefs=np.load(tmp_path / "beliefs.npy"),
        disparity=decode(fetch(daemon, "disparity.pfm", pair)),
        **{
            n: decode(fetch(daemon, f"{n}.png", pair)) for n in ("labels", "segments", "confidence")
        },
        **{name: np.frombuffer(content, np.uint8) for name, content in files.items()},
    )
    run_python("-c", CLIENT, f"127.0.0.1:{daemon.port}", tmp_path / "known.npz")


def files_as_json():
    return [
        {"name": name, "datatype": "BYTES", "shape": [1], "data": [base64.b64encode(data).decode()]}
        for name, data in pair_files().items()
    ]


def test_plain_json_with_files_and_with_nested_pixels(daemon, pair):
    expected = decode(fetch(daemon, "labels.png", pair))
    nested = {"name": "left", "datatype": "UINT8", "shape": LEFT.shape, "data": LEFT.tolist()}
    for inputs in (files_as_json(), [nested, *files_as_json()[1:]]):
        reply = daemon.post(INFER, json={"inputs": inputs, "parameters": {"outputs": "labels"}})
        assert "Inference-Header-Content-Length" not in reply.headers
        labels, classes = reply.json()["outputs"]
        assert (np.reshape(labels["data"], labels["shape"]) == expected).all()
        assert classes["shape"] == [7] and classes["data"][0] == "vehicle"


GREY = {"name": "left", "datatype": "UINT8", "shape": [64, 96], "data": [0] * 64 * 96}
REFUSALS = {
    "channels first": (GREY | {"shape": [3, 64, 32]}, "[height, width, 3]"),
    "too few": (GREY | {"data": [1, 2]}, "has 2 elements"),
    "past 255": (GREY | {"data": [256] * 64 * 96}, "whole numbers"),
    "negative": (GREY | {"data": [-1] * 64 * 96}, "whole numbers"),
    "floats": (GREY | {"datatype": "FP32"}, "FP32"),
    "no bytes": (GREY | {"parameters": {"binary_data_size": 6144}}, "binary_data_size"),
    "a huge shape": (GREY | {"shape": [99999] * 4}, "shape"),
    "twice": (GREY | {"name": "right"}, "twice"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_bad_tensor_is_refused_in_the_protocols_words(daemon, case):
    tensor, words = REFUSALS[case]
    reply = daemon.post(INFER, json={"inputs": [tensor, *files_as_json()[1:]]})
    assert reply.status_code == 400 and words in reply.json()["error"]


def test_unknown_names_are_refused(daemon):
    body = {"inputs": files_as_json()}
    assert daemon.post("/v2/models/nothing/infer", json=body).status_code == 404
    assert daemon.post("/v2/models/street/versions/1/infer", json=body).status_code == 404
    assert "lables" in daemon.post(INFER, json=body | {"outputs": [{"name": "lables"}]}).text
    assert "bta" in daemon.post(INFER, json=body | {"parameters": {"bta": 1}}).json()["error"]


def test_access_and_the_body_limit_hold_here_too(start_daemon):
    daemon = start_daemon("--max-body-mb", 1)
    bomb = gzip.compress(b" " * (4 << 20))
    assert daemon.post(INFER, data=bomb, headers={"Content-Encoding": "gzip"}).status_code == 413
    token = daemon.make_token("car", "upload")
    body = json.dumps({"inputs": files_as_json()})
    refusal = daemon.post(INFER, data=body)
    assert refusal.status_code == 401 and refusal.json()["error"]
    assert daemon.post(INFER, data=body, token=token).ok and daemon.get("/v2/", token=token).ok
    assert daemon.get("/v2/health/ready").ok and not daemon.get("/v2/models/street").ok
