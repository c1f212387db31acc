"""`stereomrf upload`, against the real daemon, at times through a relay that misbehaves."""

import hashlib
import json
import os
import shutil
import struct

import pytest
from support.daemon import (
    wait_until,
)
from support.fleet import Site, certificate, finished, listed, submit
from support.pairs import CALIB, encode, pair_files, pair_pixels
from support.sources.uploads import POSTS, following, images, make_spool, names, once, put, relay


@pytest.fixture
def spool(tmp_path):
    return make_spool(tmp_path)


def test_each_frame_is_sent_once_and_stays(start_daemon, spool):
    daemon = start_daemon()
    for seed, name in enumerate(["a", "b c&ü"]):
        put(spool, name, seed)
    os.utime(spool / "left/a.png", ns=(0, 1_700_000_000_123_456_789))
    flags = ("--vehicle", "van 1&2", "--metadata", '{"route": 7}', "--beta", 2)
    assert "2/2" in once(spool, daemon.url + "/", *flags)
    first = finished(daemon, listed(daemon, sort="created_at")[0])
    assert (first["vehicle"], first["captured_at"]) == ("van 1&2", "2023-11-14T22:13:20.123456789Z")
    assert (first["metadata"], first["options"]["beta"]) == ({"name": "a", "route": 7}, 2)
    assert daemon.get(f"/v1/jobs/{first['id']}/inputs/right").content == pair_files()["right"]

    once(spool, daemon.url, *flags)
    assert daemon.metric(POSTS) == 2
    copy = shutil.copytree(spool, spool.parent / "copy", copy_function=shutil.copy)
    once(copy, daemon.url, *flags)
    (spool / ".stereomrf-upload").write_bytes(b"\0\0 torn")
    once(spool, daemon.url, *flags)
    assert names(daemon) == ["a", "b c&ü"] and len(images(spool)) == 4

    put(spool, "a", seed=5)
    once(spool, daemon.url, *flags)
    assert names(daemon) == ["a", "a", "b c&ü"]
    other = start_daemon()
    once(spool, other.url)
    assert len(listed(other)) == 2


@pytest.mark.parametrize("extension", [".png", ".jpg", ".ppm"])
def test_half_written_files_wait(start_daemon, spool, extension):
    daemon = start_daemon()
    left, right = (encode(side, extension) for side in pair_pixels())
    with following(spool, daemon.url, "--vehicle", extension) as printed:
        (spool / f"left/slow{extension}").write_bytes(left)
        put(spool, "whole")
        wait_until(lambda: names(daemon, vehicle=extension))
        with (spool / f"right/slow{extension}").open("wb", buffering=0) as file:
            file.write(right[:-9])
            wait_until(lambda: "cut short" in printed())
            assert names(daemon, vehicle=extension) == ["whole"]
            file.write(right[-9:])
        wait_until(lambda: len(names(daemon, vehicle=extension)) == 2)
    job = listed(daemon, vehicle=extension)[0]
    assert daemon.get(f"/v1/jobs/{job['id']}/inputs/right").content == right
    assert not any(line["status"] >= 400 for line in daemon.events("request"))


def test_frames_that_cannot_go_stay_and_hold_up_no_others(start_daemon, spool):
    daemon = start_daemon()
    left = pair_files()["left"]
    put(spool, "1-lonely", right=None)
    put(spool, "2-refused", right=pair_files(80, 64)["right"])
    put(spool, "3-failing", left=left[:200] + bytes(500) + left[700:])
    put(spool, "4-good")
    before = images(spool)
    printed = once(spool, daemon.url, "--remove", code=1)
    for words in ("1-lonely is left", "80x64", "status failed", "3 frame(s)"):
        assert words in printed
    assert images(spool) == [name for name in before if "good" not in name]


def test_a_frame_is_removed_only_once_its_result_exists(tmp_path, spool):
    with Site(tmp_path / "site") as site:
        daemon = site.daemon
        for seed, name in enumerate(["deleted", "half-removed", "plain", "replaced"]):
            put(spool, name, seed, left=pair_files(seed=seed)["left"] + b".")
        with site.held():
            with following(spool, daemon.url, "--remove"):
                wait_until(
                    lambda: any(line["path"].count("/") == 3 for line in daemon.events("request"))
                )
            assert len(images(spool)) == 8
            daemon.delete(f"/v1/jobs/{listed(daemon, sort='created_at')[0]['id']}")
        (spool / "right/half-removed.png").unlink()

        # Other bytes under the same name, size and time, in a place that no decoder reads.
        file = spool / "left/replaced.png"
        facts, changed = file.stat(), file.read_bytes()[:-1] + b"!"
        file.write_bytes(changed)
        os.utime(file, ns=(facts.st_atime_ns, facts.st_mtime_ns))
        once(spool, daemon.url, "--remove")
        assert images(spool) == [] and (spool / "calib.txt").exists()
        assert names(daemon, status="done") == [
            "deleted",
            "half-removed",
            "plain",
            "replaced",
            "replaced",
        ]
        assert daemon.get(f"/v1/jobs/{listed(daemon)[0]['id']}/inputs/left").content == changed


def test_frames_keep_their_relative_names(start_daemon, spool):
    daemon = start_daemon()
    for drive in ("drive1", "drive2/rear"):
        for side in ("left", "right"):
            (spool / side / drive).mkdir(parents=True)
        put(spool, f"{drive}/000001")
    put(spool, "a;b ü.1")
    once(f"{spool}/", daemon.url)
    stored = [daemon.get(f"/v1/jobs/{job['id']}/inputs").json() for job in listed(daemon)]
    sent = sorted(job["inputs"][0]["filename"] for job in stored)
    assert sent == ["a;b ü.1.png", "drive1/000001.png", "drive2/rear/000001.png"]


@pytest.mark.parametrize("copied", [False, True])
@pytest.mark.parametrize("harm", ["deleted", "flipped"])
def test_a_frame_whose_inputs_the_daemon_lost_is_sent_again_before_it_is_removed(
    start_daemon, spool, harm, copied
):
    daemon = start_daemon()
    put(spool, "a")
    once(spool, daemon.url)
    finished(daemon, listed(daemon)[0])
    (file,) = daemon.data_dir.rglob("*.inputs")
    if harm == "deleted":
        file.unlink()
    else:
        file.write_bytes(file.read_bytes().replace(b"IDAT", b"IDAX"))
    if copied:  # its time now differs from the job's, so its own key cannot mend the job
        os.utime(spool / "left/a.png", (0, 1_700_000_000))
    assert "will be sent again" in once(spool, daemon.url, "--remove")
    assert images(spool) == []
    for side in ("left", "right"):
        stored = daemon.get(f"/v1/jobs/{listed(daemon)[0]['id']}/inputs/{side}")
        assert stored.content == pair_files()[side]


def job_reply(status, **members):
    return (200, {}, json.dumps({"id": "0" * 32, "status": status, **members}).encode())


def test_a_frame_stays_while_the_daemon_shows_other_bytes(daemon, spool):
    put(spool, "a")
    left = hashlib.sha256(pair_files()["left"]).hexdigest()
    inputs = {"inputs": [{"name": side, "sha256": left} for side in ("left", "right")]}
    attempt = [job_reply("done"), job_reply("done"), (200, {}, json.dumps(inputs).encode())]
    with relay(daemon, attempt * 3) as (url, times):
        assert "a is left where it is: the daemon holds other" in once(
            spool, url, "--remove", code=1
        )
    assert len(images(spool)) == 2 and len(times) == 9


@pytest.mark.parametrize(
    ("status", "code"), [(503, "out_of_memory"), (413, "memory_budget_exceeded")]
)
def test_a_job_that_failed_for_a_passing_fault_is_retried(tmp_path, spool, status, code):
    put(spool, "a")
    failed = job_reply("failed", error={"status": status, "code": code, "detail": "no room"})
    with Site(tmp_path / "site") as site:
        with relay(site.daemon, ["pass", failed, "pass", failed, "pass", failed]) as (url, _):
            with site.held():
                once(spool, url)
                (job,) = listed(site.daemon)
                site.daemon.post(f"/v1/jobs/{job['id']}/cancel")  # so that a retry is needed
            assert "no room" in once(spool, url, "--remove", code=1)
            assert len(images(spool)) == 2
            finished(site.daemon, job)
        paths = [line["path"] for line in site.daemon.events("request") if line["method"] == "POST"]
        assert (paths.count("/v1/jobs"), paths.count(f"/v1/jobs/{job['id']}/retry")) == (1, 1)


def test_a_withdrawn_receipt_adds_one_line_to_the_journal(start_daemon, spool):
    daemon = start_daemon()
    left = pair_files()["left"]
    put(spool, "good")
    for name in range(8):
        put(spool, name, left=left[:200] + bytes(500) + left[700:])
    with following(spool, daemon.url, "--remove") as printed:
        wait_until(lambda: printed().count("is left where it is") >= 8)
    lines = (spool / ".stereomrf-upload").read_text().splitlines()
    assert len(lines) == 1 + 9 + 8 and sum(line.endswith(" -") for line in lines) == 8
    posts = daemon.metric(POSTS)
    put(spool, "later")
    once(spool, daemon.url)
    assert daemon.metric(POSTS) - posts == 9


def journal_digest(*pieces):
    sized = b"".join(struct.pack("<Q", len(piece)) + piece for piece in pieces)
    return hashlib.blake2b(sized, digest_size=16).hexdigest()


def test_a_journal_of_format_1_is_believed(start_daemon, spool):
    daemon = start_daemon()
    put(spool, "a")
    job = submit(daemon, pair_files())
    stamps, contents = [], []
    for file in (spool / "left/a.png", spool / "right/a.png"):
        numbers = struct.pack("<3q", file.stat().st_size, *divmod(file.stat().st_mtime_ns, 10**9))
        stamps.append(journal_digest(daemon.url.encode(), b"a", numbers))
        contents.append(journal_digest(file.read_bytes()))
    line = " ".join([*stamps, *contents, job["id"]])
    (spool / ".stereomrf-upload").write_text(f"stereomrf-upload 1\n{line}\n{line[:-9]}")
    once(spool, daemon.url, "--remove")
    assert images(spool) == [] and daemon.metric(POSTS) == 1


def test_it_backs_off_and_stores_nothing_twice_over_a_bad_link(start_daemon, spool):
    daemon = start_daemon()
    put(spool, "a")
    put(spool, "b", 1)
    script = [(429, {"Retry-After": "1"}, b""), "drop", "pass", (507, {}, b""), (500, {}, b"")]
    with relay(daemon, script) as (url, times):
        assert once(spool, url).count("trying again") == 4
    assert times[1] - times[0] >= 1 and times[2] - times[1] >= 0.25
    assert names(daemon) == ["a", "b"] and len(times) == 6


def test_a_portal_page_is_not_taken_for_an_answer(start_daemon, spool):
    daemon = start_daemon()
    put(spool, "a")
    portal = (200, {}, b"<html>Sign in</html>")
    with relay(daemon, [portal, "pass", portal]) as (url, _):
        for _ in range(2):
            assert "not from stereomrfd" in once(spool, url, "--remove", code=1)
            assert len(images(spool)) == 2
        once(spool, url, "--remove")
    assert images(spool) == []


def test_it_outlasts_the_daemon_and_its_own_crashes(start_daemon, spool):
    daemon = start_daemon()
    for number in range(24):
        put(spool, f"{number:02}", number % 8)
    daemon.kill()
    assert "connect" in once(spool, daemon.url, "--retries", 1, code=1)
    with following(spool, daemon.url, "--remove") as printed:
        wait_until(lambda: "trying again" in printed())
        assert "another upload" in once(spool, daemon.url, code=1)
        daemon.start()
        wait_until(lambda: listed(daemon))
    for left in (40, 20):
        with following(spool, daemon.url, "--remove"):
            wait_until(lambda left=left: len(images(spool)) <= left)
    once(spool, daemon.url, "--remove")
    assert images(spool) == [] and names(daemon, status="done") == [f"{n:02}" for n in range(24)]


def test_tokens_tls_and_a_stored_camera(start_daemon, spool, tmp_path):
    cert, key = certificate(tmp_path, "daemon")
    daemon = start_daemon("--tls-cert", cert, "--tls-key", key)
    daemon.http.verify = str(cert)
    assert daemon.put("/v1/cameras/front", files={"calib": CALIB}).ok
    token = daemon.make_token("car-7", "upload")
    put(spool, "a")
    assert "certificate" in once(spool, daemon.url, code=1)
    flags = ("--ca-file", cert, "--camera", "front")
    assert "--token-file" in once(spool, daemon.url, *flags, code=1)
    (tmp_path / "token").write_text(f"\ufeff{token} \r\n")
    printed = once(spool, daemon.url, *flags, "--token-file", tmp_path / "token")
    put(spool, "b")
    printed += once(spool, daemon.url, *flags, env={"STEREOMRF_TOKEN": token})
    jobs = listed(daemon, token)
    assert [(job["vehicle"], job["options"]["camera"]) for job in jobs] == [("car-7", "front")] * 2
    assert token not in printed


def test_mistakes_are_named(daemon, spool, tmp_path):
    put(spool, "a")
    assert "No such file" in once(tmp_path / "missing", daemon.url, code=1)
    assert "left/" in once(spool / "left", daemon.url, code=1)
    assert "JSON object" in once(spool, daemon.url, "--metadata", "[]", code=1)
    assert "not an upload journal" in once(
        spool, daemon.url, "--journal", spool / "calib.txt", code=1
    )
    (spool / ".stereomrf-upload").write_text("stereomrf-upload 2\n")
    assert "format 2" in once(spool, daemon.url, code=1)
