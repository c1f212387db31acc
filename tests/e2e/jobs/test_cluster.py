"""What only a cluster has: outages, large pairs, several gateways, credentials and TLS."""

import contextlib
import json
import os
import re
import signal
import sqlite3
import subprocess

import pytest
import requests
from support.daemon import BUILD, ROOT, problem, run_program, wait_until
from support.fleet import (
    Broker,
    BrokerCluster,
    Site,
    certificate,
    finished,
    listed,
    show,
    submit,
    untimed,
)
from support.models import renamed_model
from support.pairs import pair_files
from support.tools import program

CONNECTED = "nats_connected"


def check_result(daemon, job, files, **query):
    finished(daemon, job)
    direct = daemon.post("/v1/infer", files=files, params=query)
    assert untimed(daemon.get(f"/v1/jobs/{job['id']}/result.json")) == untimed(direct)


def tickets(broker):
    return broker.ask("STREAM.INFO.stereomrf").get("state", {}).get("messages")


def catch_running(daemon, node):
    """A job whose node has been stopped by SIGSTOP while it ran."""
    while True:
        job = submit(daemon, pair_files(640, 320))
        wait_until(lambda job=job: show(daemon, job)["status"] != "queued")
        os.kill(node.pid, signal.SIGSTOP)
        if show(daemon, job, wait=0.3)["status"] == "running":
            return job
        os.kill(node.pid, signal.SIGCONT)


@pytest.mark.concurrent
def test_uploads_are_accepted_while_nats_is_down_and_it_heals(tmp_path, pair):
    with Site(tmp_path, workers=1) as site:
        daemon = site.daemon
        site.broker.kill()
        wait_until(lambda: not daemon.metric(CONNECTED))
        during = submit(daemon, pair)
        for process in (daemon, site.computer):
            process.restart()
        from_the_start = submit(daemon, pair)
        assert problem(daemon.get("/readyz"), 503)["code"] == "queue_unavailable"
        assert show(daemon, during)["status"] == "queued"
        site.broker.start()
        for job in (during, from_the_start):
            check_result(daemon, job, pair)

        site.broker.kill()
        later = submit(daemon, pair)
        site.broker.start()
        finished(daemon, later)
        assert not (site.computer.data_dir / "jobs").exists()


@pytest.mark.parametrize("loss", ["STREAM.PURGE.stereomrf", "STREAM.DELETE.stereomrf"])
def test_the_stream_is_bounded_and_what_it_loses_is_offered_again(tmp_path, pair, loss):
    with Site(tmp_path, "--cluster-window", 3, "--cluster-lease-s", 1, workers=1) as site:
        with site.held():
            jobs = [submit(site.daemon, pair) for _ in range(6)]
            wait_until(lambda: tickets(site.broker) == 3)
            assert site.broker.ask(loss)["success"]
            wait_until(lambda: tickets(site.broker) == 3)
        for job in jobs:
            finished(site.daemon, job)
        wait_until(lambda: tickets(site.broker) == 0)


@pytest.mark.plain_build
def test_a_silent_workers_job_goes_to_another_and_its_late_result_collapses(tmp_path):
    with Site(tmp_path, "--cluster-lease-s", 1, workers=1) as site:
        daemon, sleeper = site.daemon, site.computer
        job = catch_running(daemon, sleeper)
        try:
            site.add("worker")
            done = finished(daemon, job)
            result = daemon.get(f"/v1/jobs/{job['id']}/result.json").content
        finally:
            os.kill(sleeper.pid, signal.SIGCONT)
        wait_until(lambda: not sleeper.metric('queue_running{queue="worker"}'))
        sleeper.stop()
        assert show(daemon, job) == done
        assert daemon.get(f"/v1/jobs/{job['id']}/result.json").content == result
        assert daemon.metric('job_events_total{event="done"}') == len(listed(daemon))


def test_pairs_models_and_results_may_be_larger_than_a_message(tmp_path):
    files = pair_files(320, 160)
    broker = Broker(tmp_path / "nats", config="max_payload: 8KB")
    with Site(tmp_path, workers=1, broker=broker) as site:
        assert len(files["left"]) > 8 * 8192
        check_result(site.daemon, submit(site.daemon, files), files)


@pytest.mark.concurrent
def test_gateways_share_workers_and_each_job_gets_its_own_model(tmp_path):
    with Site(tmp_path, workers=1) as site:
        gateways = [site.daemon, site.add("gateway")]
        for gateway, name in zip(gateways, ("car", "lorry")):
            assert gateway.put("/v1/models/mine", data=renamed_model(name)).ok
        sent = [(gateways[n % 2], pair_files(seed=n)) for n in range(8)]
        for gateway, files in sent[:2]:
            finished(gateway, submit(gateway, files, model="mine"))
        jobs = [submit(gateway, files, model="mine") for gateway, files in sent]
        for job, (gateway, files) in zip(jobs, sent):
            check_result(gateway, job, files, model="mine")
        assert site.computer.metric("worker_model_fetches_total") == 2
        assert [len(listed(gateway)) for gateway in gateways] == [5, 5]

        with site.held():
            orphan = submit(gateways[1], sent[0][1])
            wait_until(lambda: tickets(site.broker) == 1)
            gateways[1].kill()
        finished(gateways[0], submit(gateways[0], sent[0][1]))
        finished(gateways[1].start(), orphan)


@pytest.mark.parametrize("form", ["url", "password", "token"])
def test_credentials_are_used_and_never_logged(tmp_path, start_daemon, pair, form):
    flags = ("--auth", "s3cret") if form == "token" else ("--user", "me", "--pass", "s3cret")
    secret = tmp_path / "secret"
    with Broker(tmp_path / "nats", *flags) as broker:

        def start(role, password):
            if form == "url":
                url = broker.url.replace("//", f"//me:{password}@")
                return start_daemon("--role", role, "--nats-url", url)
            secret.write_text(f"\ufeff{'me:' * (form == 'password')}{password}\r\n")
            return start_daemon(
                "--role", role, "--nats-url", broker.url, "--nats-secret-file", secret
            )

        stranger = start("worker", "s3cret-not")
        assert "Authentication" in wait_until(lambda: stranger.events("nats_failed"))[0]["message"]
        gateway, worker = start("gateway", "s3cret"), start("worker", "s3cret")
        finished(gateway, submit(gateway, pair))
        assert not stranger.metric(CONNECTED)
        assert not any("s3cret" in process.log() for process in (stranger, gateway, worker))


def test_tls_checks_both_sides(tmp_path, start_daemon, pair):
    cert, key = certificate(tmp_path, "broker")
    own_cert, own_key = certificate(tmp_path, "node")
    misnamed_cert, misnamed_key = certificate(tmp_path, "misnamed", "DNS:other.invalid")
    identity = ("--nats-cert", own_cert, "--nats-key", own_key)
    mutual = ("--tlsverify", "--tlscert", cert, "--tlskey", key, "--tlscacert", own_cert)
    with contextlib.ExitStack() as stack:
        broker, plain, misnamed = (
            stack.enter_context(Broker(tmp_path / name, *flags))
            for name, flags in {
                "mutual": mutual,
                "plain": (),
                "misnamed": ("--tls", "--tlscert", misnamed_cert, "--tlskey", misnamed_key),
            }.items()
        )

        def start(role, server, *flags):
            url = server.url.replace("nats:", "tls:")
            return start_daemon("--role", role, "--nats-url", url, *flags)

        gateway = start("gateway", broker, "--nats-ca", cert, *identity)
        start("worker", broker, "--nats-ca", cert, *identity)
        finished(gateway, submit(gateway, pair))
        for refused in (
            start("worker", broker, *identity),
            start("worker", broker, "--nats-ca", cert),
            start("worker", plain),
            start("worker", misnamed, "--nats-ca", misnamed_cert),
        ):
            wait_until(lambda r=refused: r.events("nats_failed") or r.events(CONNECTED))
            assert not refused.events(CONNECTED)


def test_frames_bypass_the_broker_where_the_gateway_can_be_reached(tmp_path, pair):
    cert, key = certificate(tmp_path, "gateway")
    calls = 'requests_total{method="POST",route="/v1/cluster/calls",status="200"}'
    with Site(tmp_path, workers=1) as site:
        gateway, worker = site.daemon, site.computer
        token = gateway.make_token("boss", "admin")
        gateway.flags += ["--tls-cert", str(cert), "--tls-key", str(key)]
        gateway.flags += ["--gateway-url", "https://127.0.0.1:{port}/"]
        gateway.http.verify = str(cert)
        gateway.restart()
        problem(gateway.post("/v1/cluster/calls", data=b"{}", token=token), 401)

        relayed = finished(gateway, submit(gateway, pair, token=token), token=token)
        assert "certificate" in worker.events("gateway_url_failed")[0]["message"]
        assert gateway.metric(calls, token) == 0

        worker.flags += ["--gateway-ca", str(cert)]
        worker.restart()
        direct = finished(gateway, submit(gateway, pair, token=token), token=token)
        wait_until(lambda: gateway.metric(calls, token) == 2, "start and finish")
        results = (
            gateway.get(f"/v1/jobs/{job['id']}/result.json", token=token)
            for job in (relayed, direct)
        )
        assert untimed(next(results)) == untimed(next(results))
        assert "smrf_" not in gateway.log() + worker.log()


@pytest.mark.parametrize(
    "flag",
    [f"nats-{name}" for name in ("ca", "secret-file", "credentials", "cert")]
    + ["cluster-name", "gateway-url", "gateway-ca"],
)
def test_a_setting_that_cannot_work_stops_the_start(tmp_path, flag):
    value = "a.b" if flag == "cluster-name" else tmp_path / f"no-{flag}"
    with Broker(tmp_path) as broker:
        flags = ("--role", "worker", "--listen", "127.0.0.1:0", "--nats-url", broker.url)
        for mode in (["--data-dir", tmp_path], ["--check-config", "--data-dir", tmp_path]):
            done = run_program("stereomrfd", *flags, *mode, f"--{flag}", value)
            assert done.returncode == 1 and flag in done.stderr


@pytest.mark.plain_build
def test_the_script_of_make_cluster_starts_and_stops_everything(tmp_path, pair):
    (tmp_path / "stereomrfd").symlink_to(BUILD / "stereomrfd")
    folders = [os.path.dirname(program(name)) for name in ("nats-server", "weed")]
    path = {"PATH": ":".join([*folders, os.environ["PATH"]])}
    command = [ROOT / "make/cluster.sh", tmp_path, "0", "-1", "s3"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=path) as script:
        try:
            url = re.search(r"http://[\d.:]+", script.stdout.readline())[0]
            job = requests.post(f"{url}/v1/jobs", files=pair).json()
            assert requests.get(f"{url}/v1/jobs/{job['id']}?wait=100").json()["status"] == "done"
        finally:
            script.terminate()
    assert script.returncode == 0
    assert "Server Exiting" in (tmp_path / "cluster/nats.log").read_text()
    assert not list(tmp_path.glob("cluster/*/jobs/frames"))


def call_gateway(broker, daemon, head):
    """A worker node's call over NATS. Returns the head of the answer, which must fit a message."""
    with contextlib.closing(sqlite3.connect(daemon.data_dir / "jobs/jobs.db")) as db:
        ((name,),) = db.execute("SELECT name FROM store")
    pack = json.dumps(head | {"format": 1, "parts": []}) + "\n"
    return broker.request(f"stereomrf.call.{name}", pack)


def test_a_repeated_call_spends_one_attempt(tmp_path, pair):
    with Site(tmp_path, workers=1) as site, site.held():
        job = submit(site.daemon, pair)
        wait_until(lambda: tickets(site.broker) == 1)
        for call, attempts in (("start", 1), ("start", 1), ("finish", 0), ("finish", 0)):
            head = {"call": call, "id": job["id"], "run": "0123456789abcdef"}
            assert call_gateway(site.broker, site.daemon, head).keys() & {"format", "refused"} == {
                "format"
            }
            assert show(site.daemon, job)["attempts"] == attempts
        assert call_gateway(site.broker, site.daemon, head | {"run": "../x"})["refused"]


@pytest.mark.plain_build
@pytest.mark.parametrize("direct", [True, False], ids=["gateway-url", "nats"])
def test_a_gateway_that_is_stopped_waits_for_a_running_job(tmp_path, direct):
    with Site(
        tmp_path, "--cluster-lease-s", 100, "--drain-timeout-s", 100, workers=1, direct=direct
    ) as site:
        daemon, node = site.daemon, site.computer
        job = catch_running(daemon, node)
        try:
            os.kill(daemon.pid, signal.SIGTERM)
            wait_until(lambda: daemon.events("draining"))
        finally:
            os.kill(node.pid, signal.SIGCONT)
        assert daemon.process.wait(50) == 0
        node.stop()
        assert not node.events("gateway_url_failed")
        done = show(daemon.start(), job)
        assert (done["status"], done["attempts"]) == ("done", 1)


@pytest.mark.plain_build
def test_no_node_is_ready_while_the_stream_has_no_majority(tmp_path, pair):
    cluster = BrokerCluster(tmp_path / "nats")
    with Site(tmp_path, workers=1, broker=cluster) as site:
        nodes = (site.daemon, site.computer)
        wait_until(lambda: all(node.get("/readyz").ok for node in nodes))
        leader = cluster.holder()
        survivor = next(node for node in cluster.nodes.values() if node is not leader)
        for node in set(cluster.nodes.values()) - {survivor}:
            node.kill()
        for node in nodes:
            wait_until(lambda n=node: "stream does not answer" in n.get("/readyz").text)
            assert problem(node.get("/readyz"), 503)["code"] == "queue_unavailable"
        assert show(site.daemon, submit(site.daemon, pair))["status"] == "queued"
