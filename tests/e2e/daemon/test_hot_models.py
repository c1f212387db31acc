"""Named, versioned models, swapped while the daemon serves."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from support.daemon import problem, run_program, wait_until
from support.models import DEFAULT_MODEL, renamed_model


def served(daemon):
    return {model["name"]: model for model in daemon.get("/v1/models").json()["models"]}


def test_the_built_in_model_is_served_and_stays(daemon, pair):
    street = daemon.get("/v1/models").json()["models"][0]
    assert street["default"] and street["built_in"] and "Nw3D_E3D" in street["variants"]
    result = daemon.post("/v1/infer", files=pair).json()
    assert result["model"] == {"name": "street", "version": street["version"]}
    assert result["classes"] == street["classes"]
    assert daemon.get("/v1/models/street/file").content == DEFAULT_MODEL.read_bytes()
    assert problem(daemon.delete("/v1/models/street"), 409)["code"] == "built_in_model"


def test_a_model_is_put_used_kept_and_deleted(start_daemon, pair):
    daemon = start_daemon()
    first = daemon.put("/v1/models/mine", data=renamed_model("car"))
    second = daemon.put("/v1/models/mine", files={"model": renamed_model("lorry")})
    assert (first.status_code, second.status_code) == (201, 200)
    assert first.json()["version"] != second.json()["version"]
    daemon.kill()
    daemon.start()
    assert daemon.get("/v1/models/mine").json() == second.json()
    result = daemon.post("/v1/infer?model=mine", files=pair).json()
    assert (result["model"]["name"], result["classes"][0]) == ("mine", "lorry")
    assert daemon.delete("/v1/models/mine").status_code == 204
    problem(daemon.post("/v1/infer?model=mine", files=pair), 404)
    daemon.restart()
    assert list(served(daemon)) == ["street", "starter", "street-large"]


def test_deleting_a_replacement_brings_the_built_in_back(start_daemon):
    daemon = start_daemon()
    before = served(daemon)
    assert not daemon.put("/v1/models/street", data=renamed_model("car")).json()["built_in"]
    daemon.delete("/v1/models/street")
    assert served(daemon) == before


def test_a_corrupt_file_leaves_the_old_model_serving(start_daemon):
    daemon = start_daemon()
    good = renamed_model("car")
    daemon.put("/v1/models/mine", data=good)
    before = served(daemon)
    for bad in (b"", good[:-1], good[:999] + bytes([good[999] ^ 1]) + good[1000:]):
        assert 400 <= daemon.put("/v1/models/mine", data=bad).status_code < 500
    stored = daemon.data_dir / "models/mine.smrf"
    assert stored.read_bytes() == good
    stored.write_bytes(good[:500])
    daemon.reload()
    assert served(daemon) == before
    assert daemon.metric('model_loads_total{outcome="refused"}') == 4
    assert run_program("stereomrfd", "--data-dir", daemon.data_dir, "--check-config").returncode


def test_the_built_in_model_does_not_stand_in_for_a_corrupt_one(tmp_path):
    (tmp_path / "models").mkdir()
    (tmp_path / "models/street.smrf").write_bytes(renamed_model("car")[:500])
    done = run_program("stereomrfd", "--listen", "127.0.0.1:0", "--data-dir", tmp_path)
    assert done.returncode == 1 and "street.smrf" in done.stderr


@pytest.mark.parametrize("name", ["..%2Fescape", ".hidden", "a%20b", "x" * 65])
def test_a_name_cannot_leave_the_folder(daemon, name):
    reply = daemon.put(f"/v1/models/{name}", data=renamed_model("car"))
    assert problem(reply, 400)["code"] == "bad_name"
    assert not list(daemon.data_dir.rglob("*.smrf"))


def test_sighup_follows_the_folder(start_daemon):
    daemon = start_daemon()
    file = daemon.data_dir / "models/night.smrf"
    file.parent.mkdir(exist_ok=True)
    for first_class in ("car", "lorry"):
        file.write_bytes(renamed_model(first_class))
        daemon.reload()
        assert served(daemon)["night"]["classes"][0] == first_class
    file.unlink()
    daemon.reload()
    assert list(served(daemon)) == ["street", "starter", "street-large"]


def test_another_model_can_be_the_default(start_daemon, pair):
    daemon = start_daemon()
    daemon.put("/v1/models/mine", data=renamed_model("car"))
    daemon.flags += ["--default-model", "mine"]
    daemon.restart()
    assert daemon.post("/v1/infer", files=pair).json()["model"]["name"] == "mine"
    assert problem(daemon.delete("/v1/models/mine"), 409)["code"] == "default_model"


@pytest.mark.concurrent
def test_swaps_under_load_fail_no_request(start_daemon, pair):
    daemon = start_daemon("--workers", 2)
    files = {name: renamed_model(name) for name in ("car", "lorry")}
    versions = {
        daemon.put("/v1/models/street", data=file).json()["version"]: name
        for name, file in files.items()
    }
    done = threading.Event()

    def load():
        with requests.Session() as http:
            http.trust_env = False
            while True:
                result = http.post(daemon.url + "/v1/infer?outputs=labels", files=pair).json()
                assert result["classes"][0] == versions[result["model"]["version"]]
                if done.is_set():
                    return

    with ThreadPoolExecutor(2) as pool:
        clients = [pool.submit(load) for _ in range(2)]
        try:
            for file in list(files.values()) * 15:
                assert daemon.put("/v1/models/street", data=file).ok
        finally:
            done.set()
        for client in clients:
            client.result()
    wait_until(lambda: daemon.metric("models_loaded") == 4, "old versions to be freed")
