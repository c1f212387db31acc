"""Each feature through the interface that its users call, with one worker on one thread."""

import base64
import itertools
import json
import shutil
from collections.abc import Callable
from typing import Any

import numpy as np
import requests
import stereomrf
from support.annotation import approve, done_job, save
from support.daemon import ROOT, Daemon, run_program
from support.host import Host
from support.pairs import decode, encode
from support.streets import render_drive, street_files, street_paths
from support.tools import run

from bench.rig import SIZES, Action, Rig, disparities_for, post, print_by_size, sgbm_png_to_png

FOLDER_PAIRS = 4


def sender(daemon: Daemon, path: str, **arguments: Any) -> Action:
    """Posts a request that was encoded beforehand, and reads the reply."""
    request = requests.Request("POST", daemon.url + path, **arguments).prepare()

    def send() -> None:
        reply = daemon.http.send(request)
        assert reply.ok, f"{path}: {reply.text[:300]}"

    return send


def time_all(rig: Rig, daemon: Daemon, actions: dict[str, Action]) -> dict[str, float]:
    next(iter(actions.values()))()
    return {name: rig.median_ms(action, daemon) for name, action in actions.items()}


def inputs(rig: Rig, size: str) -> dict[str, float]:
    files = rig.files(size)
    left, right = decode(files["left"]), decode(files["right"])

    def recoded(extension: str, change: Callable[[Any], Any] = lambda pixels: pixels) -> Any:
        return files | {
            "left": encode(change(left), extension),
            "right": encode(change(right), extension),
        }

    forms = {
        "PNG": files,
        "PNG, 16-bit grey": recoded(".png", lambda pixels: pixels[..., 1].astype(np.uint16) * 257),
        "JPEG": recoded(".jpg"),
        "PPM": recoded(".ppm"),
        "PNG, side by side": {"pair": encode(np.hstack([left, right])), "calib": files["calib"]},
    }
    with rig.daemon() as daemon:
        daemon.put("/v1/cameras/rig", files={"calib": files["calib"]}).raise_for_status()
        actions = {name: sender(daemon, "/v1/infer", files=parts) for name, parts in forms.items()}
        views = {side: files[side] for side in ("left", "right")}
        actions["PNG, stored camera"] = sender(daemon, "/v1/infer?camera=rig", files=views)
        text = {name: base64.b64encode(file).decode() for name, file in files.items()}
        actions["PNG in JSON"] = sender(daemon, "/v1/infer", json=text)
        everything = "/v1/infer?outputs=labels,disparity,segments,beliefs,objects,free_space"
        actions["PNG, with objects and free space"] = sender(daemon, everything, files=files)
        actions["*OpenCV SGBM, PNG to PNG*"] = lambda: sgbm_png_to_png(files, disparities_for(size))
        return time_all(rig, daemon, actions)


def artifacts(rig: Rig, size: str) -> dict[str, float]:
    files = rig.files(size)
    with rig.daemon() as daemon:
        route = daemon.get("/openapi.json").json()["paths"]["/v1/infer/{artifact}"]["post"]
        names = next(item for item in route["parameters"] if item["name"] == "artifact")["schema"][
            "enum"
        ]
        if disparities_for(size) > 255:
            names.remove("disparity.png")  # which cannot hold them
        actions = {name: sender(daemon, f"/v1/infer/{name}", files=files) for name in names}
        return time_all(rig, daemon, actions)


def jobs(rig: Rig, size: str) -> dict[str, float]:
    files = rig.files(size)
    width, height = SIZES[size]
    with rig.daemon() as daemon:

        def run_job() -> str:
            path = f"/v1/jobs/{post(daemon, '/v1/jobs', files=files).json()['id']}"
            assert daemon.get(path + "?wait=60").json()["status"] == "done"
            return path

        def refine(job: str, hints: list[dict[str, Any]]) -> Action:
            return sender(daemon, f"{job}/refine?outputs=labels", json={"hints": hints})

        def get(path: str) -> Action:
            return lambda: daemon.get(path).raise_for_status()

        job = run_job()
        clicks = [
            {"x": width * (2 * i + 1) // 40, "y": height * (7 * i % 20) // 20, "class": "tree"}
            for i in range(20)
        ]
        stroke = {
            "points": [[x, height // 2] for x in range(0, width // 2, 4)],
            "radius": 8,
            "class": "sky",
        }
        cut = {"split": [[width // 2, 0], [width // 2, height - 1]]}
        first_click = rig.once_ms(refine(job, clicks[:1]), daemon)
        approve(daemon, job, 0)
        actions = {
            "a job, from upload to done": run_job,
            "its result.json": get(f"{job}/result.json"),
            "its labels.png": get(f"{job}/labels.png"),
            "its overlay.png": get(f"{job}/overlay.png"),
            "the list of jobs": get("/v1/jobs?sort=-uncertainty"),
            "the review list": get("/v1/jobs?sort=review"),
            "jobs like this one": get(f"/v1/jobs?like={job.rsplit('/')[-1]}"),
            "jobs with a vehicle within 20 m": get("/v1/jobs?object=vehicle&within_m=20"),
            "refine, 1 click": refine(job, clicks[:1]),
            "refine, 20 clicks": refine(job, clicks),
            "refine, a brush stroke": refine(job, [stroke]),
            "refine, splitting an object": sender(
                daemon, f"{job}/refine?outputs=objects", json={"hints": [cut]}
            ),
            "export, blurred": get("/v1/export/dataset.zip?blur=true"),
            "export as COCO": get(f"/v1/export/coco.json?jobs={job.rsplit('/')[-1]}"),
        }
        return time_all(rig, daemon, actions) | {"refine, the first click on a frame": first_click}


def tensors(arrays: dict[str, Any]) -> dict[str, Any]:
    """The arguments for an Open Inference request whose tensors, both ways, are binary."""
    inputs, body = [], b""
    for name, array in arrays.items():
        is_file = isinstance(array, bytes)
        data = len(array).to_bytes(4, "little") + array if is_file else array.tobytes()
        kind, shape = ("BYTES", [1]) if is_file else ("UINT8", array.shape)
        stated = {"binary_data_size": len(data)}
        inputs.append({"name": name, "datatype": kind, "shape": shape, "parameters": stated})
        body += data
    head = json.dumps({"inputs": inputs, "parameters": {"binary_data_output": True}}).encode()
    return {"data": head + body, "headers": {"Inference-Header-Content-Length": str(len(head))}}


def tools(rig: Rig, size: str) -> dict[str, float]:
    files = rig.files(size)
    pixels = {side: decode(files[side])[..., ::-1].copy() for side in ("left", "right")}
    task = {"id": 1, "data": {"image": "/left.png", "right": "/right.png", "camera": "rig"}}
    config = (ROOT / "clients/label-studio/config.xml").read_text()
    predict = {"tasks": [task], "project": "1", "label_config": config, "params": {}}
    with Host() as studio, rig.daemon("--label-studio-url", studio.url) as daemon:
        studio.paths |= {f"/{side}.png": files[side] for side in pixels}
        daemon.put("/v1/cameras/rig", files={"calib": files["calib"]}).raise_for_status()
        client = stereomrf.Client(daemon.url)

        def with_client(views: dict[str, Any]) -> Action:
            def infer() -> object:
                result = client.infer(views["left"], views["right"], camera="rig")
                return result.labels, result.disparity, result.beliefs

            return infer

        kserve = "/v2/models/street/infer"
        actions = {
            "KServe, raw pixels": sender(daemon, kserve, **tensors(files | pixels)),
            "KServe, PNG": sender(daemon, kserve, **tensors(files)),
            "Label Studio, one task": sender(daemon, "/label-studio/predict", json=predict),
            "Python, arrays to arrays": with_client(pixels),
            "Python, PNG to arrays": with_client(files),
        }
        return time_all(rig, daemon, actions)


def command(*arguments: object) -> None:
    done = run_program("stereomrf", *arguments)
    assert done.returncode == 0, done.stderr


def command_line(rig: Rig, size: str) -> dict[str, float]:
    street, folder, out = rig.street(size), rig.folder / f"copies-{size}", rig.folder / "out"
    for file, copy in itertools.product(street.glob("*/000000*"), range(FOLDER_PAIRS)):
        name = folder / file.parent.name / file.name.replace("000000", f"{copy:06}")
        name.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, name)
    left, right, calib = street_paths(street).values()
    alone = ("--threads", 1)

    def each_pair_ms(*arguments: object) -> float:
        return rig.median_ms(lambda: command(*arguments, *alone)) / FOLDER_PAIRS

    pair = ("infer", left, right, "--calib", calib, "-o", out, *alone)
    train = ("train", folder, "-o", rig.folder / "model.smrf")
    return {
        "infer, one pair": rig.median_ms(lambda: command(*pair)),
        f"infer, each of {FOLDER_PAIRS} pairs": each_pair_ms(
            "infer", folder, "-o", out, "--workers", 1
        ),
        "eval, each pair": each_pair_ms("eval", folder),
        "train the mixtures, each pair": each_pair_ms(*train, "--learn", "gmms"),
        "train those and 50 steps of the net, each pair": each_pair_ms(
            *train, "--learn", "net", "--steps", 50
        ),
    }


def drives(rig: Rig, size: str) -> dict[str, float]:
    drive = render_drive(rig.folder / f"drive-{size}", *SIZES[size], FOLDER_PAIRS)
    (width, height), out = SIZES[size], rig.folder / "out"
    left, right, calib = street_paths(drive).values()
    first, second = (street_files(drive, index) for index in range(2))
    video = rig.folder / f"{size}.mp4"
    views = (view.with_name("*.png") for view in (left, right))
    sources = [word for view in views for word in ("-pattern_type", "glob", "-i", view)]
    run("ffmpeg", *sources, "-filter_complex", "hstack", "-preset", "ultrafast", video)

    def each_frame_ms(*arguments: object) -> float:
        alone = ("--workers", 1, "--threads", 1, "-o", out)
        return rig.median_ms(lambda: command("infer", *arguments, *alone)) / FOLDER_PAIRS

    with rig.daemon() as daemon:
        state = post(daemon, "/v1/infer/state.bin", files=first).content
        jobs = [done_job(daemon, files, vehicle="car") for files in (first, second)]
        patch = [[0, height // 2], [width // 4, height // 2], [width // 4, height - 1]]
        save(daemon, jobs[0], 0, {"polygon": patch, "class": "other"}).raise_for_status()
        carried = f"{jobs[1]}/corrections/carried?from={jobs[0].rsplit('/')[-1]}"
        actions = {
            "/v1/infer, a frame alone": sender(daemon, "/v1/infer", files=second),
            "/v1/infer, after the frame before": sender(
                daemon, "/v1/infer", files=second | {"previous": state}
            ),
            "carrying a correction over": lambda: daemon.get(carried).raise_for_status(),
        }
        served = time_all(rig, daemon, actions)
    labels = ("--artifacts", "labels.png")
    return served | {
        f"infer, each of {FOLDER_PAIRS} frames": each_frame_ms(drive, *labels),
        "the same, from a video": each_frame_ms(video, "--calib", calib, *labels),
        "the same, as a sequence": each_frame_ms(drive, "--sequence", *labels),
        "that, with the cloud and the video": each_frame_ms(drive, "--sequence"),
    }


def section(title: str, measure: Callable[[Rig, str], dict[str, float]]) -> Callable[[Rig], None]:
    return lambda rig: print_by_size(title, rig, measure)


SECTIONS = {
    "inputs": section("POST /v1/infer, by form of input", inputs),
    "artifacts": section("POST /v1/infer/ARTIFACT, from PNG", artifacts),
    "jobs": section("Jobs and refinement", jobs),
    "tools": section("KServe, Label Studio and the Python client", tools),
    "drives": section("Drives, on one thread", drives),
    "cli": section("The command line, on one thread", command_line),
}
