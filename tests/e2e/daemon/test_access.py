"""Tokens, roles and rates; and what guards a daemon that has no tokens."""

import os
import re
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from support.daemon import problem, run_program, wait_until
from support.models import renamed_model
from support.raw_http import connect, head

PAGE = "https://labels.example"


def token_command(daemon, *words):
    return run_program("stereomrf", "token", *words, "--data-dir", daemon.data_dir)


@pytest.mark.parametrize(
    ("headers", "code"),
    [
        ({"Host": "rebound.example:8080"}, "foreign_host"),
        ({"Host": "127.0.0.1.rebound.example"}, "foreign_host"),
        ({"Host": "localhost.rebound.example"}, "foreign_host"),
        ({"Host": "[::1].rebound.example"}, "foreign_host"),
        ({"Origin": PAGE}, "foreign_origin"),
        ({"Origin": "http://127.0.0.1:1"}, "foreign_origin"),
        ({"Origin": "null"}, "foreign_origin"),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, "foreign_origin"),
        ({"X-Forwarded-For": "192.0.2.1"}, "proxied_request"),
        ({"Forwarded": "for=192.0.2.1"}, "proxied_request"),
        ({"Via": "1.1 proxy"}, "proxied_request"),
    ],
)
def test_without_tokens_only_this_machine_may_call(daemon, pair, headers, code):
    reply = daemon.post("/v1/infer", files=pair, headers=headers)
    assert problem(reply, 403)["code"] == code
    assert "Access-Control-Allow-Origin" not in reply.headers


def test_this_machine_goes_by_several_names(daemon):
    for host in ("localhost", "LOCALHOST:1", "127.0.0.2:80", "[::1]:8080"):
        assert daemon.get("/v1/models", headers={"Host": host, "Origin": f"http://{host}"}).ok
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert daemon.get("/", headers=link).ok


def test_cors_is_an_allow_list(start_daemon):
    daemon = start_daemon("--cors-origins", f"http://other:3000, {PAGE}/")
    for token in (None, "made"):
        if token:
            token = daemon.make_token("page", "annotate")
        asking = {"Access-Control-Request-Method": "POST"}
        allowed = daemon.call("OPTIONS", "/v1/infer", headers=asking | {"Origin": PAGE})
        assert allowed.status_code == 204
        assert "Authorization" in allowed.headers["Access-Control-Allow-Headers"]
        reply = daemon.get("/v1/models", token=token, headers={"Origin": PAGE})
        assert reply.ok and reply.headers["Access-Control-Allow-Origin"] == PAGE
        foreign = {"Origin": PAGE + ".evil.example"}
        problem(daemon.call("OPTIONS", "/v1/infer", headers=asking | foreign), 403)
        reply = daemon.get("/v1/models", token=token, headers=foreign)
        assert "Access-Control-Allow-Origin" not in reply.headers


def test_listening_off_loopback_needs_a_token(tmp_path):
    flags = ("--listen", "0.0.0.0:0", "--data-dir", tmp_path)
    for extra in ((), ("--check-config",)):
        refused = run_program("stereomrfd", *flags, *extra)
        assert refused.returncode == 1 and "stereomrf token create" in refused.stderr
    run_program("stereomrf", "token", "create", "boss", env={"STEREOMRF_DATA_DIR": str(tmp_path)})
    assert run_program("stereomrfd", *flags, "--check-config").returncode == 0


def test_tokens_come_and_go_at_once_and_never_reopen_the_daemon(start_daemon):
    daemon = start_daemon()
    assert daemon.get("/v1/models").ok
    token = token_command(daemon, "create", "car-1").stdout.strip()
    refused = daemon.get("/v1/models")
    assert problem(refused, 401)["code"] == "token_required"
    assert refused.headers["WWW-Authenticate"].startswith("Bearer")
    assert daemon.get("/v1/models", token=token, headers={"X-Forwarded-For": "192.0.2.1"}).ok
    assert daemon.get("/v1/models", auth=("anyone", token)).ok
    for wrong in (token[:-1], token + "0", token.upper()):
        assert problem(daemon.get("/v1/models", token=wrong), 401)["code"] == "bad_token"
    assert token_command(daemon, "list").stdout.split()[:2] == ["car-1", "upload"]
    assert "already" in token_command(daemon, "create", "car-1").stderr

    assert token_command(daemon, "revoke", "car-1").returncode == 0
    for _ in range(2):
        problem(daemon.get("/v1/models", token=token), 401)
        problem(daemon.get("/v1/models"), 401)
        daemon.restart()


def test_a_damaged_or_missing_token_file_shuts_everyone_out(start_daemon):
    daemon = start_daemon()
    token = daemon.make_token("boss", "admin")
    file = daemon.data_dir / "access/tokens.json"
    good = file.read_text()
    file.write_text(good.replace('"version":1', '"version":2'))
    problem(daemon.get("/v1/models", token=token), 401)
    assert "version 2" in token_command(daemon, "list").stderr
    file.unlink()
    problem(daemon.get("/v1/models"), 401)
    file.write_text(good)
    assert daemon.get("/v1/models", token=token).ok


@pytest.mark.parametrize("fault", ["dangling link", "dangling folder", "link loop", "folder"])
def test_a_token_file_that_cannot_be_read_keeps_everyone_out(start_daemon, fault):
    daemon = start_daemon()
    file = daemon.data_dir / "access/tokens.json"
    token = daemon.make_token("boss", "admin")
    assert daemon.get("/v1/models", token=token).ok
    file.unlink()
    if fault == "folder":
        file.mkdir()
    elif fault == "dangling folder":
        file.parent.rmdir()
        file.parent.symlink_to("unmounted")
    else:
        file.symlink_to("unmounted/tokens.json" if fault == "dangling link" else file.name)
    daemon.reload()
    problem(daemon.get("/v1/models", token=token), 401)
    problem(daemon.get("/v1/models"), 401)
    daemon.stop()
    for flags in (["--check-config"], ["--listen", "127.0.0.1:0"]):
        done = run_program("stereomrfd", "--data-dir", daemon.data_dir, *flags)
        assert done.returncode == 1 and str(file.parent) in done.stderr
    assert token_command(daemon, "create", "other").returncode == 1


def test_a_dangling_link_closes_a_daemon_that_was_open(start_daemon):
    daemon = start_daemon()
    assert daemon.get("/v1/models").ok
    (daemon.data_dir / "access/tokens.json").symlink_to("unmounted/tokens.json")
    problem(daemon.get("/v1/models"), 401)


@pytest.mark.plain_build
def test_tokens_work_up_to_their_limit_and_one_more_is_refused(start_daemon):
    daemon = start_daemon()
    entry = '{"name":"%064d","role":"annotate","sha256":"%064x","created":1700000000}'
    entries = ",\n".join(entry % (number, number) for number in range(250_000 - 1))
    (daemon.data_dir / "access/tokens.json").write_text(f'{{"version":1,"tokens":[{entries}]}}')
    token = daemon.make_token("last", "admin")
    refused = token_command(daemon, "create", "one-more")
    assert refused.returncode == 1 and "250000 tokens" in refused.stderr
    assert daemon.get("/v1/models", token=token).ok
    problem(daemon.get("/v1/models", token=token[:-1]), 401)


def test_control_characters_reach_no_terminal_log_or_reply(start_daemon, tmp_path):
    daemon = start_daemon()
    controls = "\x1b\x7f\x85\x9b\u2028\u202e\u2066"
    name = f"süß{controls}31m"
    reply = daemon.get("/v1/models/" + quote(name))
    assert name in problem(reply, 404)["detail"]
    (daemon.data_dir / "models").mkdir()
    (daemon.data_dir / "models" / name).touch()
    daemon.reload()
    assert name in daemon.events("model_ignored")[0]["message"]
    missing = tmp_path / (name + os.fsdecode(b"\x9b"))
    said = [run_program("stereomrf", "infer", missing, missing).stderr]
    said += [run_program("stereomrfd", "--config", missing).stderr]
    assert all("süß???????31m?" in text for text in said)
    for text in (*said, reply.content.decode(), daemon.log()):
        assert "süß" in text and set(text).isdisjoint(controls)


def test_every_route_but_health_and_the_page_needs_a_token(start_daemon):
    daemon = start_daemon()
    paths = daemon.get("/openapi.json").json()["paths"]
    daemon.make_token("boss", "admin")
    assert len(paths) > 10
    open_paths = {
        path
        for path, methods in (paths | {"/unknown": ["get"]}).items()
        for method in methods
        if daemon.call(method, re.sub(r"{\w+}", "x", path)).status_code != 401
    }
    assert {"/healthz", "/readyz"} <= open_paths
    # Label Studio's other name for health, and its webhooks, which believe no event here.
    label_studio = {"/label-studio"} | {path for path in paths if path.endswith("/webhook")}
    assert {path for path in open_paths if "health" not in path} <= {
        "/readyz",
        "/",
        "/web/{file}",
        "/web/{folder}/{file}",
    } | label_studio


def test_roles(start_daemon, pair):
    daemon = start_daemon()
    tokens = {role: daemon.make_token(role, role) for role in ("upload", "annotate", "admin")}
    for role, token in tokens.items():
        assert daemon.post("/v1/infer", files=pair, token=token).ok
        reply = daemon.put("/v1/models/mine", data=renamed_model("car"), token=token)
        assert reply.status_code == (201 if role == "admin" else 403)


def test_each_token_has_its_own_rate(start_daemon):
    daemon = start_daemon("--rate-limit", 0.001, "--rate-burst", 3)
    busy = daemon.make_token("busy", "upload")
    assert all(daemon.get("/v1/models", token=busy).ok for _ in range(3))
    calm = daemon.make_token("calm", "upload")
    refused = daemon.get("/v1/models", token=busy)
    assert problem(refused, 429)["code"] == "rate_limited"
    assert 1 < int(refused.headers["Retry-After"]) <= 1000
    assert daemon.get("/v1/models", token=calm).ok and daemon.get("/healthz", token=busy).ok


def test_one_token_cannot_take_all_the_buffers(start_daemon, pair):
    daemon = start_daemon("--buffer-mb", 2)
    greedy, other = (daemon.make_token(name, "upload") for name in ("greedy", "other"))
    start = head("/v1/infer", f"Authorization: Bearer {greedy}", f"Content-Length: {1 << 20}")
    with connect(daemon.port, start + bytes((1 << 20) - 1)):
        wait_until(lambda: daemon.metric("buffer_used_bytes", other) == 1 << 20)
        problem(daemon.post("/v1/infer", files=pair, token=greedy), 503)
        assert daemon.post("/v1/infer", files=pair, token=other).ok


def test_no_secret_is_stored_or_logged(start_daemon):
    daemon = start_daemon(env={"STEREOMRF_LABEL_STUDIO_TOKEN": "studio-secret"})
    token = daemon.make_token("car-1", "upload")
    daemon.get(f"/v1/models/{token}", token=token, headers={"X-Request-Id": token[:60]})
    daemon.get("/v1/models?key=query-secret", auth=("user", "basic-secret"))
    daemon.stop()
    assert daemon.events("request")[0]["client"] == "car-1"
    file = daemon.data_dir / "access/tokens.json"
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "secret" not in daemon.log()
    assert token[5:25] not in daemon.log() + file.read_text()


def test_a_first_start_can_make_the_admin_token(start_daemon, tmp_path):
    file = tmp_path / "admin-token"
    daemon = start_daemon("--admin-token-file", file)
    token = file.read_text().strip()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600 and token not in daemon.log()
    file.unlink()
    daemon.restart()
    assert not file.exists()
    problem(daemon.get("/v1/models"), 401)
    assert daemon.put("/v1/models/mine", data=renamed_model("car"), token=token).ok


@pytest.mark.concurrent
def test_tokens_made_at_once_are_all_kept(start_daemon):
    daemon = start_daemon()
    with ThreadPoolExecutor(8) as pool:
        for made in pool.map(lambda i: token_command(daemon, "create", f"car-{i}"), range(8)):
            assert daemon.get("/v1/models", token=made.stdout.strip()).ok
    assert len(token_command(daemon, "list").stdout.splitlines()) == 8


def test_tls(start_daemon, pair, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", cert, "-keyout", key]
    subprocess.run([*command.split(), *names], check=True, capture_output=True)
    daemon = start_daemon("--tls-cert", cert, "--tls-key", key, "--max-body-mb", 1)
    daemon.http.verify = str(cert)
    assert daemon.url.startswith("https://")
    assert daemon.post("/v1/infer", files=pair).ok
    problem(daemon.post("/v1/infer", data=bytes(20 << 20)), 413)
    problem(daemon.post("/v1/infer", data=iter([bytes(1 << 20)] * 3)), 413)
    wrong = ("--tls-cert", cert, "--tls-key", cert, "--data-dir", tmp_path, "--check-config")
    assert "not a PEM certificate" in run_program("stereomrfd", *wrong).stderr
