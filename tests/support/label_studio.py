"""A real Label Studio on loopback, and a reader of its brush masks."""

import os
import shutil
import socket
import subprocess
import tempfile

import numpy as np
import requests
from support.daemon import PATIENCE_S, ROOT, wait_until
from support.pairs import decode
from support.tools import installed

CONFIG = (ROOT / "clients/label-studio/config.xml").read_text()
USER, PASSWORD, LEGACY_TOKEN = "tester@example.com", "only-for-tests", "legacy-secret"
# It must reach nothing but what the test gives it.
OFFLINE = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "FEATURE_FLAGS_OFFLINE": "true",
    "AWS_EC2_METADATA_DISABLED": "true",
}
DATABASE = "label_studio.sqlite3"


def environment(folder):
    return {"PATH": os.environ["PATH"], "HOME": str(folder)} | OFFLINE


def empty_database():
    """Its migrations take longer than all the tests, so it is kept beside the installed copy."""
    kept = installed("label-studio") / DATABASE
    if not kept.exists():
        with tempfile.TemporaryDirectory(dir=kept.parent) as folder:
            command = [kept.parent / "bin/label-studio", "version", "--data-dir", folder]
            subprocess.run(command, env=environment(folder), stdin=subprocess.DEVNULL, check=True)
            os.replace(f"{folder}/{DATABASE}", kept)
    return kept


class LabelStudio:
    """Keeps its data under folder. settings are its environment.

    Calls go through a signed-in session, as those of its own pages do. token is a personal access
    token.
    """

    def __init__(self, folder, **settings):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self.log_path = folder / "label-studio.log"
        command = [installed("label-studio/bin/label-studio"), "start", "--no-browser"]
        command += ["--internal-host", "127.0.0.1", "--port", str(port), "--data-dir", folder]
        command += ["--username", USER, "--password", PASSWORD, "--user-token", LEGACY_TOKEN]
        shutil.copy(empty_database(), folder)
        env = environment(folder) | settings
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=env, cwd=folder)
        self.http = requests.Session()
        self.http.trust_env = False

    def __enter__(self):
        try:
            wait_until(self._is_up, "Label Studio")
            form = {"email": USER, "password": PASSWORD}
            form["csrfmiddlewaretoken"] = self.http.cookies["csrftoken"]
            self.http.post(self.url + "/user/login/", data=form, timeout=PATIENCE_S)
            self.token = self.api("POST", "/token/")["token"]
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.kill()
        self.process.wait()

    def _is_up(self):
        assert self.process.poll() is None, self.log_path.read_text()[-3000:]
        try:
            return self.http.get(self.url + "/user/login/", timeout=PATIENCE_S).ok
        except requests.ConnectionError:
            return False

    def call(self, method, path, **arguments):
        return self.http.request(method, self.url + path, timeout=PATIENCE_S, **arguments)

    def api(self, method, path, **arguments):
        """The JSON reply of a call that must succeed."""
        reply = self.call(method, "/api" + path, **arguments)
        assert reply.ok, reply.text[:2000]
        return reply.json() if reply.content else None

    def create_project(self, config=CONFIG):
        return self.api("POST", "/projects", json={"title": "streets", "label_config": config})[
            "id"
        ]

    def add_task(self, project, data):
        return self.api("POST", "/tasks/", json={"project": project, "data": data})["id"]

    def upload(self, project, name, content):
        """Imports an image, and gives what Label Studio then holds in its task's data."""
        query = {"return_task_ids": "true"}
        done = self.api("POST", f"/projects/{project}/import", params=query, files={name: content})
        (task,) = done["task_ids"]
        data = self.api("GET", f"/tasks/{task}/", params={"resolve_uri": "false"})["data"]
        self.api("DELETE", f"/tasks/{task}/")
        return next(iter(data.values()))


def point(x, y, name, size, **more):
    """A smart key point, as Label Studio's editor sends it."""
    value = {"x": 100 * (x + 0.5) / size[0], "y": 100 * (y + 0.5) / size[1], "width": 0.5}
    region = {"type": "keypointlabels", "from_name": "click", "to_name": "image"}
    return region | {"value": value | {"keypointlabels": [name]}} | more


def left_half(name, **more):
    value = {"points": [[0, 0], [50, 0], [50, 100], [0, 100]], "polygonlabels": [name]}
    region = {"type": "polygonlabels", "from_name": "labels", "to_name": "image", "id": name}
    return region | {"value": value} | more


def stored_labels(daemon, count):
    """Once so many annotations are stored: the last one's class names, by pixel."""
    events = wait_until(lambda: daemon.events("label_studio_annotation_stored")[count - 1 :])
    job = f"/v1/jobs/{events[0]['job']}"
    assert daemon.get(f"{job}?wait=100").json()["corrections"]["approved"]
    names = daemon.get(f"{job}/result.json").json()["classes"]
    labels = decode(daemon.get(f"{job}/corrections/labels.png").content)
    return np.array(names + [""] * (256 - len(names)))[labels]


def masks(prediction):
    """Each class's regions together."""
    found = {}
    for region in prediction["result"]:
        name = region["value"]["brushlabels"][0]
        found[name] = found.get(name, False) | brush_mask(region)
    return found


def brush_mask(region):
    bits = "".join(f"{byte:08b}" for byte in region["value"]["rle"])
    at = 0

    def take(count):
        nonlocal at
        at += count
        return int(bits[at - count : at], 2)

    total, word = take(32), take(5) + 1
    widths = [take(4) + 1 for _ in range(4)]
    values = bytearray()
    while len(values) < total:
        repeat, count = take(1), take(widths[take(2)]) + 1
        values += bytes([take(word)] * count if repeat else [take(word) for _ in range(count)])
    shape = (region["original_height"], region["original_width"], 4)
    return np.frombuffer(values, np.uint8).reshape(shape)[..., 3] > 0
