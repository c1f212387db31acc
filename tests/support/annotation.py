"""Correcting, approving and exporting a job, which is named by its path."""

import io
import zipfile

from support.pairs import decode
from support.results import map_of

CLICK = {"x": 48, "y": 32, "class": "people"}
PAINT = {"box": [4, 4, 20, 12], "class": "vehicle", "spread": False}


def done_job(daemon, files, token=None, **query):
    reply = daemon.post("/v1/jobs", files=files, params=query, token=token)
    assert reply.status_code == 202, reply.text
    path = f"/v1/jobs/{reply.json()['id']}"
    assert daemon.get(f"{path}?wait=100", token=token).json()["status"] == "done"
    return path


def refine(daemon, job, *hints, **query):
    reply = daemon.post(f"{job}/refine", json={"hints": hints}, params=query)
    assert reply.status_code == 200, reply.text
    return reply.json()


def refined(daemon, job, *hints):
    return map_of(refine(daemon, job, *hints, outputs="labels")["labels"])


def at_version(version):
    return {"If-Match": f'"{version}"'}


def save(daemon, job, version, *hints, **arguments):
    body = {"hints": hints}
    return daemon.put(f"{job}/corrections", json=body, headers=at_version(version), **arguments)


def approve(daemon, job, version):
    reply = daemon.put(f"{job}/approval", headers=at_version(version))
    assert reply.status_code == 200 and reply.json()["approved"], reply.text


def corrected(daemon, job):
    return decode(daemon.get(f"{job}/corrections/labels.png").content)


def exported(daemon, name, **query):
    reply = daemon.get(f"/v1/export/{name}", params=query)
    assert reply.status_code == 200, reply.text
    return zipfile.ZipFile(io.BytesIO(reply.content))


def id_of(job):
    return job.rsplit("/", 1)[1]
