"""Settings, the log and the metrics."""

import re
import subprocess

import pytest
from support.daemon import BUILD, ROOT, clean_environment, run_program, wait_until
from support.raw_http import ask, head
from support.tools import program, run

CONFIG = ROOT / "config/stereomrfd.conf"


def settings(tmp_path, *flags, env=None):
    home = {"XDG_STATE_HOME": str(tmp_path)}
    done = run_program("stereomrfd", "--check-config", *flags, env=home | (env or {}))
    assert done.returncode == 0, done.stderr
    return dict(line.split(" = ") for line in done.stdout.splitlines())


def test_flags_win_over_variables_and_those_over_the_file(tmp_path):
    config = tmp_path / "my.conf"
    config.write_text("workers = 3\nthreads = 3\nqueue = 3\nlabel-studio-token = secret\n")
    variables = {"STEREOMRF_CONFIG": str(config), "STEREOMRF_THREADS": "4", "STEREOMRF_QUEUE": "4"}
    found = settings(tmp_path, "--queue=5", env=variables | {"STEREOMRF_WORKERS": ""})
    assert [found[name] for name in ("workers", "threads", "queue")] == ["3", "4", "5"]
    assert found["data-dir"] == str(tmp_path / "stereomrf")
    assert "secret" not in found["label-studio-token"]
    assert list(tmp_path.iterdir()) == [config]


def test_the_shipped_config_shows_every_setting_with_its_default(tmp_path):
    lines = re.findall(r"^#([a-z0-9-]+ =.*)$", CONFIG.read_text(), re.MULTILINE)
    (tmp_path / "all.conf").write_text("\n".join(lines))
    defaults = settings(tmp_path)
    del defaults["config"]
    assert [line.split()[0] for line in lines] == list(defaults)
    assert settings(tmp_path, "--config", tmp_path / "all.conf").items() >= defaults.items()


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--wrokers", "2"], "wrokers"),
        (["--workers", "many"], "many"),
        (["--workers"], "needs a value"),
        (["--listen", "8080"], "HOST:PORT"),
        (["--config", "absent.conf"], "absent.conf"),
        (["--tls-cert", "cert.pem"], "tls-key"),
        (["--cors-origins", "*"], "wildcard"),
        (["--default-model", "absent"], "absent.smrf"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, flags, named):
    for mode in (["--check-config"], ["--listen", "127.0.0.1:0"]):
        done = run_program("stereomrfd", "--data-dir", tmp_path, *mode, *flags)
        assert done.returncode != 0 and named in done.stderr


def test_a_folder_or_port_in_use_is_refused(daemon, tmp_path):
    done = run_program("stereomrfd", "--listen", "127.0.0.1:0", "--data-dir", daemon.data_dir)
    assert done.returncode == 1 and "another stereomrfd" in done.stderr
    done = run_program("stereomrfd", "--listen", f"127.0.0.1:{daemon.port}", "--data-dir", tmp_path)
    assert done.returncode == 1 and "already in use" in done.stderr


def test_the_instruction_set_can_be_capped(start_daemon, daemon, pair):
    if daemon.metric('isa_info{isa="neon"}'):
        return
    capped = start_daemon("--isa", "sse2")
    assert capped.metric('isa_info{isa="sse2"}') == 1
    replies = [each.post("/v1/infer/beliefs.npy", files=pair).content for each in (daemon, capped)]
    assert replies[0] == replies[1]


def test_one_log_line_a_request(start_daemon, pair):
    daemon = start_daemon()
    reply = daemon.post("/v1/infer", files=pair)
    odd = ask(daemon.port, head('/\xff"\x1b%0A', "X-Request-Id: trace-7", method="GET"))
    daemon.stop()
    first, second = daemon.events("request")
    assert first["id"] == reply.headers["X-Request-Id"]
    assert (first["method"], first["path"], first["status"]) == ("POST", "/v1/infer", 200)
    assert first["bytes_out"] == len(reply.content)
    assert second["id"] == odd.headers["X-Request-Id"] == "trace-7"
    assert second["status"] == 404 and "\x1b" not in daemon.log()


def test_a_log_that_nobody_reads_holds_nobody_up(tmp_path):
    command = [BUILD / "stereomrfd", "--listen", "127.0.0.1:0", "--data-dir", tmp_path]
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=clean_environment()) as process:
        try:
            line = next(line for line in process.stderr if b"listening" in line)
            port = int(re.search(rb":(\d+)\"}", line)[1])
            for _ in range(100):
                assert ask(port, head("/" + "x" * 3000, method="GET")).status == 404
        finally:
            process.kill()


def test_promtool_accepts_the_metrics(daemon, pair):
    assert daemon.post("/v1/infer", files=pair).ok
    daemon.get("/no/such/route")
    wait_until(lambda: daemon.metric('errors_total{code="unknown_route"}') == 1)
    run(program("promtool"), "check", "metrics", stdin=daemon.get("/metrics").text)
    assert daemon.metric('requests_total{method="POST",route="/v1/infer",status="200"}') == 1
    assert daemon.metric('stage_duration_seconds_sum{stage="compute"}') > 0
    assert daemon.metric("disk_free_bytes") > 0
