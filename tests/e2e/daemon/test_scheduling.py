"""Overload, deadlines, clients that leave, and shutting down."""

import contextlib
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.daemon import problem, wait_until
from support.pairs import pair_files
from support.raw_http import ask, connect, form, head, is_closed, read_reply

LABELS = "/v1/infer/labels.png"
COMPUTED = 'stage_duration_seconds_count{stage="compute"}'
LEFT = 'requests_total{method="POST",route="/v1/infer/{artifact}",status="499"}'


@contextlib.contextmanager
def burst(daemon, count, files, leave=False):
    """Connections whose requests all become whole while the daemon is paused."""
    request = b"".join(form(files, LABELS))
    with contextlib.ExitStack() as stack:
        links = [stack.enter_context(connect(daemon.port, request[:-1])) for _ in range(count)]
        wait_until(lambda: daemon.metric("requests_in_progress") == count + 1)
        os.kill(daemon.pid, signal.SIGSTOP)
        for link in links:
            link.sendall(request[-1:])
            if leave:
                link.close()
        os.kill(daemon.pid, signal.SIGCONT)
        yield links


@pytest.mark.concurrent
def test_a_full_queue_gives_503_and_disturbs_nobody(start_daemon):
    daemon = start_daemon("--queue", 2)
    files = pair_files(320, 160)
    with burst(daemon, 30, files) as links:
        replies = [read_reply(link) for link in links]
    served = [reply.body for reply in replies if reply.status == 200]
    refused = [reply for reply in replies if reply.status != 200]
    assert len(served) >= 3 and set(served) == {daemon.post(LABELS, files=files).content}
    assert {(r.status, r.code, r.headers["Retry-After"]) for r in refused} == {
        (503, "queue_full", "1")
    }


@pytest.mark.concurrent
def test_work_for_clients_that_left_is_cancelled(start_daemon):
    daemon = start_daemon()
    with burst(daemon, 30, pair_files(320, 160), leave=True):
        wait_until(lambda: daemon.metric("requests_in_progress") == 1)
    assert daemon.metric(COMPUTED) < 15
    assert daemon.metric(LEFT) > 15


def test_the_deadline_counts_time_in_the_queue(start_daemon):
    daemon = start_daemon("--request-timeout-s", 0.05, "--queue", 200)
    with burst(daemon, 120, pair_files(320, 160)) as links:
        replies = [read_reply(link) for link in links]
    assert {reply.code for reply in replies if reply.status != 200} == {"deadline_exceeded"}
    assert daemon.metric(COMPUTED) < 100


@pytest.mark.concurrent
def test_workers_agree_within_a_tight_memory_budget(start_daemon):
    sizes = [(96, 64), (320, 160), (200, 90)]
    daemon = start_daemon("--memory-mb", 1)
    detail = problem(daemon.post(LABELS, files=pair_files(320, 160)), 413)["detail"]
    one_pair_mb = int(detail.split("needs up to ")[1].split()[0])

    daemon = start_daemon("--workers", 3, "--threads", 2, "--memory-mb", one_pair_mb)
    expected = [daemon.post(LABELS, files=pair_files(*size)).content for size in sizes]
    requests = [b"".join(form(pair_files(*size), LABELS)) for size in sizes]
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda request: ask(daemon.port, request).body, requests * 6))
    assert replies == expected * 6
    assert daemon.metric("memory_used_bytes") <= daemon.metric("memory_budget_bytes")


@pytest.mark.concurrent
def test_sigterm_fails_readiness_and_finishes_what_has_begun(start_daemon, pair):
    daemon = start_daemon("--drain-timeout-s", 1000, "--idle-timeout-s", 1000)
    request = b"".join(form(pair, LABELS))
    with connect(daemon.port, request[:-1]) as begun, connect(daemon.port):
        wait_until(lambda: daemon.metric("requests_in_progress") == 2)
        daemon.process.terminate()
        wait_until(lambda: daemon.get("/readyz").status_code == 503)
        assert daemon.get("/healthz").ok
        assert problem(daemon.post(LABELS, files=pair), 503)["code"] == "draining"
        begun.sendall(request[-1:])
        assert read_reply(begun).status == 200
        assert daemon.process.wait(100) == 0


def test_a_stalled_upload_cannot_keep_the_daemon_up(start_daemon):
    daemon = start_daemon("--drain-timeout-s", 0.05, "--idle-timeout-s", 1000)
    with connect(daemon.port, head("/v1/infer", "Content-Length: 100")) as stalled:
        wait_until(lambda: daemon.metric("requests_in_progress") == 2)
        daemon.stop()
        assert is_closed(stalled)
