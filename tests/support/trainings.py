"""Trainings on the server, kept to a few steps on small frames."""

import io

import numpy as np
from PIL import Image
from support.annotation import approve, at_version, done_job
from support.daemon import PATIENCE_S
from support.pairs import decode
from support.streets import render, street_files

SIZE = (160, 48)
QUICK = {"steps": 2, "teacher": "none"}  # the same whether or not the large model is installed
ENDLESS = {"steps": 1_000_000}
TINTS = [(1, 1, 0.4), (1, 0.5, 1), (0.4, 1, 1), (0.5, 0.5, 1)]


def png_of(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return file.getvalue()


def rendered_frames(folder, count):
    """Streets that are tinted each in its own way, so that none passes for another's neighbour."""
    render(folder, *SIZE, count)
    frames = [street_files(folder, number) for number in range(count)]
    for files, tint in zip(frames, TINTS):
        for side in ("left", "right"):
            pixels = np.asarray(Image.open(io.BytesIO(files[side])).convert("RGB"))
            files[side] = png_of((pixels * tint).astype(np.uint8))
    return frames


def start(daemon, name, **body):
    reply = daemon.post("/v1/trainings", json={"name": name} | QUICK | body)
    assert reply.status_code == 202, reply.text
    return reply.json()


def finished(daemon, training, status="done"):
    training = daemon.get(f"/v1/trainings/{training['id']}?wait={PATIENCE_S - 10}").json()
    assert training["status"] == status and (status == "failed") == bool(training["error"]), (
        training
    )
    return training


def train(daemon, name, **body):
    return finished(daemon, start(daemon, name, **body))


def approve_mask(daemon, job, labels):
    reply = daemon.put(f"{job}/corrections/labels.png", data=png_of(labels), headers=at_version(0))
    assert reply.ok, reply.text
    approve(daemon, job, 1)


def train_rival(daemon, files):
    """A model for the name street that differs much from it, and so is far worse on frames whose
    labels are street's own."""
    approve(daemon, done_job(daemon, files), 0)
    return train(daemon, "street", **{"from": "starter"})


def version_of(daemon, name):
    return daemon.get(f"/v1/models/{name}").json()["version"]


def labels_of(daemon, files, model):
    reply = daemon.post("/v1/infer/labels.png", files=files, params={"model": model})
    assert reply.ok, reply.text
    return decode(reply.content)
