"""Requests as clients send them, the limits on them, and connections that misbehave."""

import contextlib
import io
import json
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support.daemon import problem, wait_until
from support.fleet import finished, submit
from support.pairs import BOX_DISPARITY, WALL_DISPARITY, decode, encode, pair_files
from support.raw_http import ask, connect, form, head, is_closed, read_reply

MB = 1 << 20
LABELS = "/v1/infer/labels.png"


@pytest.fixture
def strict(start_daemon):
    return start_daemon("--max-body-mb", 1, "--buffer-mb", 2)


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


def test_a_pair_gives_its_disparity(daemon, pair):
    reply = daemon.post("/v1/infer/disparity.png", files=pair)
    assert reply.headers["Content-Type"] == "image/png"
    disparity = decode(reply.content) / 256
    assert np.median(disparity[26:38, 38:58]) == pytest.approx(BOX_DISPARITY, abs=0.5)
    assert np.median(disparity[:16]) == pytest.approx(WALL_DISPARITY, abs=0.5)


def test_curl_sends_a_pair(daemon, pair, tmp_path):
    command = ["curl", "-sSf", "--noproxy", "*", daemon.url + LABELS]
    for name, data in pair.items():
        (tmp_path / name).write_bytes(data)
        command += ["-F", f"{name}=@{tmp_path / name}"]
    expected = daemon.post(LABELS, files=pair).content
    for header in ("Expect:", "Expect: 100-continue", "Transfer-Encoding: chunked"):
        assert subprocess.check_output([*command, "-H", header]) == expected


def test_a_body_in_odd_chunks(daemon, pair):
    start, body = form(pair, LABELS)
    start = start.replace(b"Content-Length: %d" % len(body), b"Transfer-Encoding: chunked")
    pieces = b"".join(chunk(body[i : i + 997]) for i in range(0, len(body), 997))
    reply = ask(daemon.port, start + pieces + chunk(b""))
    assert reply.body == daemon.post(LABELS, files=pair).content


def test_continue_comes_before_the_body(daemon, pair):
    start, body = form(pair, LABELS, "Expect: 100-continue")
    with connect(daemon.port, start) as link:
        assert link.recv(100).startswith(b"HTTP/1.1 100 ")
        link.sendall(body)
        assert read_reply(link).status == 200


def test_one_connection_outlives_errors(daemon, pair):
    requests = [
        (head("/nowhere", method="GET"), 404),
        (head("/v1/infer", method="GET"), 405),
        (b"".join(form({"left": pair["left"]})), 400),
        (b"".join(form(pair)), 200),
    ]
    with connect(daemon.port) as link:
        for request, status in requests:
            link.sendall(request)
            assert read_reply(link).status == status


@pytest.mark.parametrize(
    ("path", "status", "code", "named"),
    [
        ("/v1/infer?colour=red", 400, "unknown_option", "colour"),
        ("/v1/infer?beta=lots", 400, "bad_option", "lots"),
        ("/v1/infer?outputs=labels&outputs=beliefs", 400, "repeated_option", "outputs"),
        ("/v1/infer?model=street%00x", 400, "bad_url", "%00"),
        ("/v1/infer?model=absent", 404, "unknown_model", "absent"),
        ("/v1/infer%2Flabels.png", 404, "unknown_route", "%2F"),
        ("/v1/infer/", 404, "unknown_route", "/v1/infer/"),
        ("/v1/infer?" + "a" * 9000, 400, "url_too_long", "8192"),
        ("/healthz", 405, "method_not_allowed", "GET"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_targets_are_named(daemon, pair, path, status, code, named):
    reply = ask(daemon.port, b"".join(form(pair, path)))
    assert (reply.status, reply.code) == (status, code)
    assert named in json.loads(reply.body)["detail"]


def test_doubtful_framing_is_refused(daemon):
    both = head("/v1/infer", "Content-Length: 5", "Transfer-Encoding: chunked") + chunk(b"")
    assert ask(daemon.port, both).code == "bad_framing"
    assert ask(daemon.port, head("/v1/infer", "Transfer-Encoding: gzip")).code == "bad_framing"


def test_a_compressed_body_is_refused_by_name(daemon, pair):
    reply = daemon.post("/v1/infer", files=pair, headers={"Content-Encoding": "gzip"})
    assert "gzip" in problem(reply, 415)["detail"]


def test_head_has_no_body(daemon):
    reply = daemon.call("HEAD", "/healthz")
    assert (reply.status_code, reply.content) == (200, b"")


def test_a_large_body_is_refused_unsent(strict):
    for expect in ([], ["Expect: 100-continue"]):
        with connect(strict.port, head("/v1/infer", f"Content-Length: {1 << 40}", *expect)) as link:
            assert link.recv(12) == b"HTTP/1.1 413"


def test_a_client_that_sends_everything_first_hears_413(strict):
    reply = ask(strict.port, head("/v1/infer", f"Content-Length: {40 * MB}") + bytes(40 * MB))
    assert (reply.status, reply.code) == (413, "body_too_large")
    assert str(MB) in reply.body.decode()


@pytest.mark.concurrent
def test_refused_sockets_linger_while_the_metrics_are_read(strict):
    too_large = head("/v1/infer", f"Content-Length: {2 * MB}") + bytes(1000)
    requests = [too_large, head("/metrics", method="GET")] * 300
    with ThreadPoolExecutor(4) as clients:
        statuses = list(clients.map(lambda request: ask(strict.port, request).status, requests))
    assert statuses == [413, 200] * 300


def test_an_endless_chunked_body_hears_413(strict, pair):
    reply = ask(
        strict.port, head("/v1/infer", "Transfer-Encoding: chunked") + chunk(bytes(MB)) * 20
    )
    assert (reply.status, reply.code) == (413, "body_too_large")
    assert strict.post(LABELS, files=pair).ok
    wait_until(lambda: strict.metric("buffer_used_bytes") == 0)


def test_bodies_share_a_budget_that_leavers_give_back(strict, pair):
    most = head("/v1/infer", f"Content-Length: {MB}") + bytes(MB - 1)
    with connect(strict.port, most), connect(strict.port, most):
        wait_until(lambda: strict.metric("buffer_used_bytes") == 2 * MB)
        refused = strict.post(LABELS, files=pair)
        assert problem(refused, 503)["code"] == "buffers_full"
        assert refused.headers["Retry-After"]
        assert strict.get("/healthz").ok
    wait_until(lambda: strict.metric("buffer_used_bytes") == 0)
    assert strict.post(LABELS, files=pair).ok


def test_announced_bodies_do_not_book_the_budget(strict, pair):
    with contextlib.ExitStack() as stack:
        for _ in range(20):
            stack.enter_context(
                connect(strict.port, head("/v1/infer", "Content-Length: 400000") + b"-")
            )
        wait_until(lambda: strict.metric("requests_in_progress") == 21)
        assert strict.post(LABELS, files=pair).ok


def test_a_pair_past_the_memory_budget_is_refused(start_daemon, pair):
    daemon = start_daemon("--memory-mb", 100)
    flat = encode(np.zeros((2000, 3000), np.uint8))
    refused = daemon.post("/v1/infer?outputs=disparity", files={"left": flat, "right": flat})
    assert problem(refused, 413)["code"] == "memory_budget_exceeded"
    assert daemon.post(LABELS, files=pair).ok


@pytest.mark.plain_build
def test_limits_hold_under_a_memory_cap(start_daemon):
    daemon = start_daemon(prefix=["prlimit", f"--as={500 * MB}"])
    flat = encode(np.zeros((4000, 8000), np.uint8))
    problem(daemon.post("/v1/infer?outputs=disparity", files={"left": flat, "right": flat}), 413)
    with connect(daemon.port, head("/v1/infer", "Transfer-Encoding: chunked")) as link:
        piece = chunk(bytes(MB))
        for _ in range(600):
            link.sendall(piece)
        assert read_reply(link).status == 413
    assert daemon.post(LABELS, files=pair_files(640, 240)).ok


def test_idle_stalled_and_trickling_connections_are_closed(start_daemon):
    daemon = start_daemon("--idle-timeout-s", 0.4, "--min-rate-kb", 100)
    upload = head("/v1/infer", "Content-Length: 10000000")
    quiet = [connect(daemon.port), connect(daemon.port, upload + b"--")]
    trickling = [
        connect(daemon.port, b"GET /healthz HTTP/1.1\r\nX: "),
        connect(daemon.port, upload),
    ]

    def all_closed():
        for link in trickling:
            with contextlib.suppress(ConnectionError):
                link.send(b"x")
        return all(is_closed(link) for link in quiet + trickling)

    wait_until(all_closed)
    wait_until(lambda: [line["status"] for line in daemon.events("request")] == [408, 408])
    for link in quiet + trickling:
        link.close()


@pytest.mark.concurrent
def test_the_longest_silent_connection_makes_way(start_daemon, pair):
    daemon = start_daemon("--max-connections", 50, "--idle-timeout-s", 1000)
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(connect(daemon.port, b"GET /")) for _ in range(300)]
        assert daemon.post(LABELS, files=pair).ok
        assert daemon.metric("connections") <= 50
        assert is_closed(idle[0]) and not is_closed(idle[-1])


@pytest.mark.concurrent
def test_a_file_of_many_pieces_arrives_whole_and_may_be_left_halfway(start_daemon):
    daemon = start_daemon()
    job = finished(daemon, submit(daemon, pair_files(480, 240)))
    assert daemon.put(f"/v1/jobs/{job['id']}/approval", headers={"If-Match": '"0"'}).ok
    path = "/v1/export/dataset.zip"
    connect(daemon.port, head(path, method="GET")).close()
    with connect(daemon.port, head(path, method="GET")) as link:
        assert link.recv(12) == b"HTTP/1.1 200"
    for _ in range(2):
        file = daemon.get(path).content
        assert len(file) > 256 << 10 and zipfile.ZipFile(io.BytesIO(file)).testzip() is None
    command = ["ls", "-l", f"/proc/{daemon.pid}/fd"]
    wait_until(
        lambda: b"(deleted)" not in subprocess.run(command, capture_output=True, check=False).stdout
    )
