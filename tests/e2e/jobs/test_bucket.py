"""Frames in object storage, against SeaweedFS. test_jobs.py runs the whole job API on it too."""

import contextlib
import os
import signal

import pytest
from support.bucket import SlowLink
from support.daemon import Daemon, problem, run_program, wait_until
from support.fleet import (
    Site,
    certificate,
    finished,
    listed,
    show,
    stored_files,
    stored_path,
    submit,
    untimed,
)
from support.pairs import pair_files
from support.released import copy_store_1
from support.store import DAMAGES, check_as_released, damage, refusal, store, url

RELAYED = "worker_bucket_failures_total"


def local_files(daemon):
    return list(daemon.data_dir.glob("jobs/frames/*/*"))


def ready(daemon):
    wait_until(lambda: daemon.get("/readyz").ok, "/readyz")
    return daemon


def not_ready(daemon):
    wait_until(lambda: not daemon.get("/readyz").ok, "/readyz to fail")
    return problem(daemon.get("/readyz"), 503)["code"]


@pytest.mark.concurrent
def test_frames_pass_through_neither_gateway_nor_broker_again(tmp_path, seaweed):
    files = pair_files(640, 480)

    def bytes_written(process):
        with open(f"/proc/{process.pid}/io") as counts:
            return int(counts.read().split("wchar:")[1].split()[0])

    with Site(tmp_path, *seaweed.prefix().flags, workers=1) as site:
        finished(site.daemon, submit(site.daemon, pair_files()))
        before = bytes_written(site.broker)
        job = finished(site.daemon, submit(site.daemon, files))
        assert bytes_written(site.broker) - before < len(files["left"])
        assert not local_files(site.daemon) and len(stored_files(site.daemon)) == 4
        direct = untimed(site.daemon.post("/v1/infer", files=files))
        assert untimed(site.daemon.get(url(job, "/result.json"))) == direct

        # A node with no bucket, or the wrong one, goes through the gateway.
        site.computer.stop()
        for flags in ((), seaweed.prefix().flags):
            node = site.add("worker", *flags)
            before = bytes_written(site.broker)
            assert finished(site.daemon, submit(site.daemon, files))["attempts"] == 1
            assert bytes_written(site.broker) - before > len(files["left"])
            assert node.metric(RELAYED) == bool(flags)
            node.stop()
        store(site.daemon, "check", *site.flags)


@pytest.mark.parametrize("kind", DAMAGES)
def test_a_damaged_object_is_never_used_and_a_repeat_restores_it(tmp_path, seaweed, pair, kind):
    prefix = seaweed.prefix()
    with Site(tmp_path, *prefix.flags, workers=1) as site:
        with site.held():
            job = submit(site.daemon, pair, key="k")
            (path,) = prefix.paths()
            if DAMAGES[kind]:
                assert prefix.call("PUT", path, DAMAGES[kind](prefix.call("GET", path).content)).ok
            else:
                assert prefix.call("DELETE", path).ok
        assert finished(site.daemon, job, "failed")["error"]["code"] == "job_damaged"
        assert job["id"] in store(site.daemon, "check", *prefix.flags, code=1)
        finished(site.daemon, submit(site.daemon, pair, key="k"))


@pytest.mark.plain_build
def test_an_outage_refuses_uploads_fails_no_job_and_heals(tmp_path, seaweed, pair):
    with Site(tmp_path, *seaweed.prefix().flags, workers=1) as site:
        daemon = site.daemon
        done, deleted = (finished(daemon, submit(daemon, pair)) for _ in range(2))
        with site.held():
            queued = submit(daemon, pair)
            seaweed.kill()
        try:
            for reply in (
                daemon.post("/v1/jobs", files=pair),
                daemon.get(url(done, "/labels.png")),
            ):
                assert problem(reply, 503)["code"] == "storage_unavailable"
                assert reply.headers["Retry-After"]
            assert daemon.delete(url(deleted)).ok
            daemon.restart()
            assert not_ready(daemon) == "storage_unavailable"
            assert show(daemon, queued)["status"] == "queued" and len(listed(daemon)) == 2
        finally:
            seaweed.start()
        assert finished(ready(daemon), queued)["attempts"] == 1
        assert daemon.get(url(done, "/labels.png")).ok
        wait_until(lambda: len(stored_files(daemon)) == 4)


@pytest.mark.plain_build
def test_slow_replies_are_waited_for_up_to_the_timeout(tmp_path, seaweed, pair):
    prefix = seaweed.prefix()
    with SlowLink(prefix) as link, Daemon(tmp_path, *link.flags) as daemon:
        link.delay_s = 0.3
        job = finished(daemon, submit(daemon, pair))

        # The object arrives, and its acknowledgement does not: no 202, and nothing is left over.
        link.delay_s = 0
        daemon.flags += ["--s3-timeout-s", "1"]
        daemon.restart()
        ready(daemon)
        link.delay_s = 3
        reply = daemon.post("/v1/jobs", files=pair)
        assert "Timeout" in problem(reply, 503)["detail"]
        link.delay_s = 0
        wait_until(lambda: len(prefix.names()) == 2)
        assert listed(daemon) == [job]


@pytest.mark.plain_build
def test_a_silent_server_holds_up_neither_other_routes_nor_a_stop(tmp_path, seaweed, pair):
    flags = (*seaweed.prefix().flags, "--s3-timeout-s", 3600, "--drain-timeout-s", 0.1)
    with Daemon(tmp_path, *flags) as daemon:
        job = finished(daemon, submit(daemon, pair))
        os.kill(seaweed.pid, signal.SIGSTOP)
        try:
            while daemon.metric('queue_running{queue="frames"}') < 12:
                with contextlib.suppress(OSError):
                    daemon.get(url(job, "/labels.png"), timeout=0.05)
            assert listed(daemon) == [job] and daemon.post("/v1/infer", files=pair).ok
            daemon.stop()
        finally:
            os.kill(seaweed.pid, signal.SIGCONT)


def test_https_needs_a_trusted_certificate(tmp_path, seaweed):
    files, identity = pair_files(640, 480), certificate(tmp_path, "bucket")
    with SlowLink(seaweed.prefix(), identity) as link, Daemon(tmp_path, *link.flags) as daemon:
        assert "certificate" in problem(daemon.post("/v1/jobs", files=files), 503)["detail"]
        daemon.flags += ["--s3-ca", str(identity[0])]
        daemon.restart()
        job = finished(daemon, submit(daemon, files))
        assert daemon.get(url(job, "/inputs/left")).content == files["left"]


def test_the_wrong_bucket_or_key_is_no_damage(tmp_path, seaweed, pair):
    prefix, wrong_key = seaweed.prefix(), tmp_path / "wrong"
    wrong_key.write_text("stereomrf:hunter2")
    secret = (seaweed.folder / "secret").read_text().strip()
    (tmp_path / "typed").write_text(f"\ufeff{secret.replace(':', ' : ')}\r\n")
    right = ["--s3-url", f"{prefix.url}/", "--s3-secret-file", str(tmp_path / "typed")]
    with Daemon(tmp_path, *right) as daemon:
        job = finished(daemon, submit(daemon, pair))
        for flags, word in [
            (seaweed.prefix().flags, "not the one"),
            (("--s3-url", prefix.url.replace("/frames/", "/no-such/")), "NoSuchBucket"),
            (("--s3-secret-file", str(wrong_key)), "SignatureDoesNotMatch"),
        ]:
            daemon.flags = [*right, *flags]
            daemon.restart()
            for reply in (daemon.get(url(job, "/inputs")), daemon.post("/v1/jobs", files=pair)):
                assert problem(reply, 503)["code"] == "storage_unavailable"
            assert word in reply.json()["detail"] and not_ready(daemon) == "storage_unavailable"
    assert "hunter2" not in daemon.log() and secret.split(":")[1] not in daemon.log()
    assert "set s3-url" in refusal(daemon.data_dir)


@pytest.mark.parametrize("bad", ["s3://b", "http://me:pw@127.0.0.1/b", "http://127.0.0.1/b?x", ""])
def test_settings_that_cannot_work_stop_the_start(tmp_path, bad):
    (tmp_path / "secret").write_text("a:b" if bad else "only a key")
    flags = ("--s3-url", bad or "http://127.0.0.1/b", "--s3-secret-file", tmp_path / "secret")
    done = run_program("stereomrfd", "--check-config", "--data-dir", tmp_path, *flags)
    assert done.returncode == 1 and ("s3-url must" if bad else "ACCESS_KEY") in done.stderr


def test_one_command_moves_a_released_store_and_a_backup_brings_it_back(tmp_path, seaweed):
    prefix = seaweed.prefix()
    daemon = Daemon(tmp_path / "first", *prefix.flags)
    expected = copy_store_1(daemon.data_dir)
    assert "8 file(s)" in store(daemon, "move", *prefix.flags)
    assert not local_files(daemon) and len(prefix.names()) == 8
    with daemon:
        check_as_released(ready(daemon), expected)
        store(daemon, "backup", tmp_path / "whole/data", *prefix.flags)
        store(daemon, "backup", tmp_path / "rows/data", "--without-bucket", *prefix.flags)
    for name, flags, count in (("whole", (), 9), ("rows", prefix.flags, 0)):
        with Daemon(tmp_path / name, *flags) as restored:
            check_as_released(restored, expected)
            assert len(local_files(restored)) == count


def test_a_store_moves_while_its_daemon_serves_it(start_daemon, seaweed, pair):
    prefix, daemon = seaweed.prefix(), start_daemon()
    good, bad = (finished(daemon, submit(daemon, pair)) for _ in range(2))
    assert "has not connected to a bucket" in store(daemon, "move", *prefix.flags, code=1)
    daemon.flags += prefix.flags
    daemon.restart()
    result = ready(daemon).get(url(good, "/result.json")).content
    damaged = stored_path(daemon, bad, "inputs")
    damage(damaged, "flipped")
    assert bad["id"] in store(daemon, "move", *prefix.flags, code=1)
    assert local_files(daemon) == [damaged] and len(prefix.names()) == 3
    assert daemon.get(url(good, "/result.json")).content == result
    assert daemon.delete(url(good)).ok and daemon.delete(url(bad)).ok
    wait_until(lambda: not stored_files(daemon))
