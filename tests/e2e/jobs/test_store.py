"""The job store under damage and passing faults; its check, its backup and its upgrade."""

import contextlib
import fcntl
import resource
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from support.daemon import Daemon, problem, wait_until
from support.fleet import Site, finished, listed, show, stored_files, stored_path, submit
from support.models import renamed_model
from support.pairs import CALIB, pair_files
from support.released import copy_store_1
from support.store import DAMAGES, check_as_released, damage, refusal, store, url


def database(daemon):
    return contextlib.closing(
        sqlite3.connect(daemon.data_dir / "jobs/jobs.db", isolation_level=None)
    )


def correct(daemon, job):
    hints = {"hints": [{"x": 9, "y": 9, "class": "sky"}]}
    assert daemon.put(url(job, "/corrections"), json=hints, headers={"If-Match": "0"}).ok


@pytest.mark.parametrize("loss", ["missing", "empty", "no tables", "no folder"])
def test_a_lost_database_stops_the_start(start_daemon, pair, loss):
    daemon = start_daemon()
    job = finished(daemon, submit(daemon, pair))
    daemon.stop()
    folder = daemon.data_dir / "jobs"
    kept = shutil.copytree(folder, daemon.data_dir.parent / "kept")
    (folder / "jobs.db").unlink()
    if loss == "empty":
        (folder / "jobs.db").touch()
    elif loss == "no tables":
        with database(daemon) as db:
            db.execute("PRAGMA journal_mode = WAL")
    elif loss == "no folder":
        shutil.rmtree(folder)
    for _ in range(2):
        assert "jobs.db is missing or empty" in refusal(daemon.data_dir)
    assert "missing or empty" in store(daemon, "check", code=1)
    shutil.copytree(kept, folder, dirs_exist_ok=True)
    assert daemon.start().get(url(job, "/depth.png")).ok


def test_a_store_from_a_newer_program_is_refused(start_daemon):
    daemon = start_daemon()
    daemon.stop()
    with database(daemon) as db:
        db.execute("PRAGMA user_version = 99")
    assert "format 99" in refusal(daemon.data_dir)


@pytest.mark.parametrize("kind", DAMAGES)
def test_a_damaged_result_is_never_served_and_can_be_computed_again(daemon, pair, kind):
    job = finished(daemon, submit(daemon, pair))
    labels = daemon.get(url(job, "/labels.png")).content
    assert daemon.put(url(job, "/approval"), headers={"If-Match": "0"}).ok
    damage(stored_path(daemon, job, "result"), kind)
    for rest in ("/result.json", "/labels.png", "/corrections/labels.png"):
        found = problem(daemon.get(url(job, rest)), 500)
        assert found["code"] == "job_damaged" and job["id"] in found["detail"]
    assert daemon.post(url(job, "/retry")).status_code == 202
    assert finished(daemon, job)["corrections"] is None
    assert daemon.get(url(job, "/labels.png")).content == labels
    wait_until(lambda: stored_files(daemon).count(f"{job['id']}.result") == 1)


@pytest.mark.parametrize("kind", DAMAGES)
def test_damaged_inputs_are_never_served_and_a_repeated_upload_restores_them(daemon, pair, kind):
    assert daemon.put("/v1/cameras/front", files={"calib": CALIB}).ok
    images = {side: pair[side] for side in ("left", "right")}
    job = finished(daemon, submit(daemon, images, key=kind, camera="front"))
    damage(stored_path(daemon, job, "inputs"), kind)
    for rest in ("/inputs", "/inputs/left", "/depth.png"):
        assert problem(daemon.get(url(job, rest)), 500)["code"] == "job_damaged"
    other = images | {"left": pair_files(seed=1)["left"]}
    reply = daemon.post("/v1/jobs?camera=front", files=other, headers={"Idempotency-Key": kind})
    assert problem(reply, 500)["code"] == "job_damaged"
    assert submit(daemon, images, key=kind, camera="front") == job
    assert daemon.get(url(job, "/inputs/left")).content == pair["left"]


@pytest.mark.parametrize("workers", [0, 1], ids=["local", "cluster"])
def test_damage_fails_only_its_own_job_and_a_read_error_fails_none(tmp_path, pair, workers):
    with Site(tmp_path, workers=workers) as site:
        daemon = site.daemon
        with site.held():
            jobs = {kind: submit(daemon, pair, key=kind) for kind in DAMAGES}
            unreadable, good = submit(daemon, pair), submit(daemon, pair)
            for kind, job in jobs.items():
                damage(stored_path(daemon, job, "inputs"), kind)
            path = stored_path(daemon, unreadable, "inputs")
            aside = path.rename(tmp_path / "aside")
            path.symlink_to(tmp_path)
        finished(daemon, good)
        for kind, job in jobs.items():
            assert finished(daemon, job, "failed")["error"]["code"] == "job_damaged"
            finished(daemon, submit(daemon, pair, key=kind))
        assert wait_until(lambda: show(daemon, unreadable)["last_fault"])["code"] == "file_error"
        aside.replace(path)
        done = finished(daemon, unreadable)
        assert (done["attempts"], done["error"], done["last_fault"]) == (1, None, None)


def test_a_job_too_large_for_one_node_waits_for_another(tmp_path):
    with Site(tmp_path, "--memory-mb", 1, workers=1) as site:
        job = submit(site.daemon, pair_files(320, 160))
        fault = wait_until(lambda: show(site.daemon, job)["last_fault"])
        assert fault["code"] == "memory_budget_exceeded"
        site.add("worker")
        assert finished(site.daemon, job)["attempts"] == 1


@pytest.mark.plain_build
@pytest.mark.parametrize("code", ["out_of_memory", "disk_full"])
def test_a_job_outlasts_a_lack_of_memory_or_of_room(tmp_path, code):
    with Site(tmp_path, workers=1) as site:
        daemon = site.daemon
        finished(daemon, submit(daemon, pair_files()))
        large = pair_files(1280, 480)
        if code == "out_of_memory":
            # After a job the node has all its threads, whose stacks count towards the limit.
            victim, limit = site.computer, resource.RLIMIT_AS
            size = int(victim.memory_mb("VmSize") + 12) << 20
            resource.prlimit(victim.pid, limit, (size, resource.RLIM_INFINITY))
            job = submit(daemon, large)
        else:
            with site.held():
                job = submit(daemon, large, outputs="rectified")
                daemon.prefix = ["prlimit", "--fsize=2000000:"]
                daemon.restart()
                victim, limit = daemon, resource.RLIMIT_FSIZE
        assert wait_until(lambda: show(daemon, job)["last_fault"])["code"] == code
        resource.prlimit(victim.pid, limit, (resource.RLIM_INFINITY,) * 2)
        assert finished(daemon, job)["attempts"] == 1
        wait_until(lambda: len(stored_files(daemon)) == 4)


def zero_a_page(daemon):
    """One that no usual call reads."""
    with database(daemon) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        query = "SELECT rootpage FROM sqlite_master WHERE name = 'by_uncertainty_ppm'"
        ((page,),), ((size,),) = db.execute(query), db.execute("PRAGMA page_size")
    with (daemon.data_dir / "jobs/jobs.db").open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))


def test_a_damaged_database_is_not_ready_and_takes_or_removes_nothing(start_daemon, pair):
    daemon = start_daemon()
    job = finished(daemon, submit(daemon, pair, key="k"))
    assert daemon.get("/readyz").ok
    zero_a_page(daemon)
    wait_until(lambda: not daemon.get("/readyz").ok)
    for _ in ("found while running", "found at the start"):
        for reply in (
            daemon.get("/readyz"),
            daemon.post("/v1/jobs", files=pair),
            daemon.post("/v1/jobs", files=pair, headers={"Idempotency-Key": "k"}),
            daemon.get(url(job, "/inputs")),
            daemon.delete(url(job)),
        ):
            assert problem(reply, 503)["code"] == "store_damaged"
        assert daemon.get(url(job, "/labels.png")).ok and daemon.get("/healthz").ok
        daemon.restart()
    assert daemon.events("store_damaged")
    assert "jobs.db, is damaged" in store(daemon, "check", code=1)
    assert "jobs.db, is damaged" in store(daemon, "backup", daemon.data_dir.parent / "b", code=1)


def test_check_names_each_damaged_job(start_daemon, pair):
    daemon = start_daemon()
    jobs = [finished(daemon, submit(daemon, pair)) for _ in range(4)]
    correct(daemon, jobs[2])
    assert "8 file(s)" in store(daemon, "check")
    damage(stored_path(daemon, jobs[0], "inputs"), "flipped")
    damage(stored_path(daemon, jobs[1], "result"), "missing")
    with database(daemon) as db:
        ((document,),) = db.execute("SELECT document FROM corrections")
        db.execute("UPDATE corrections SET document = ?", [DAMAGES["flipped"](document)])
    (model,) = daemon.data_dir.glob("models/archive/*")
    damage(model, "flipped")
    stored_path(daemon, jobs[3], "inputs").with_suffix(".stray").touch()
    said = store(daemon, "check", code=1)
    for job, what in zip(jobs, ("inputs", "result", "corrections")):
        assert f"job {job['id']} is damaged in its {what}" in said
    assert jobs[3]["id"] not in said and model.name in said and "4 item(s)" in said
    assert "1 file(s) in jobs/frames belong to no job" in said
    assert problem(daemon.get(url(jobs[2], "/corrections")), 500)["code"] == "job_damaged"


@pytest.mark.concurrent
def test_a_backup_taken_while_jobs_come_and_go_is_a_whole_data_folder(tmp_path, start_daemon, pair):
    daemon = start_daemon()
    assert daemon.put("/v1/models/mine", data=renamed_model("car")).ok
    assert daemon.put("/v1/cameras/front", files={"calib": CALIB}).ok
    kept = finished(daemon, submit(daemon, pair, model="mine"))
    correct(daemon, kept)
    doomed = [submit(daemon, pair) for _ in range(30)]
    token = daemon.make_token("boss", "admin")
    bearer = {"Authorization": f"Bearer {token}"}

    def churn():
        for job in reversed(doomed):
            assert requests.delete(daemon.url + url(job), headers=bearer).ok
            assert requests.post(f"{daemon.url}/v1/jobs", files=pair, headers=bearer).ok

    with ThreadPoolExecutor(1) as pool:
        busy = pool.submit(churn)
        store(daemon, "backup", tmp_path / "data")
        busy.result()
    for target in (tmp_path / "data", daemon.data_dir / "inner"):
        assert "new or empty folder" in store(daemon, "backup", target, code=1)
    assert not (daemon.data_dir / "inner").exists()

    with Daemon(tmp_path) as restored:
        problem(restored.get("/v1/jobs"), 401)
        jobs = [finished(restored, job, token=token) for job in listed(restored, token)]
        assert len(stored_files(restored)) == 2 * len(jobs) and "no job" not in store(
            restored, "check"
        )
        for path in (url(kept), url(kept, "/corrections/labels.png"), "/v1/cameras", "/v1/models"):
            assert restored.get(path, token=token).content == daemon.get(path, token=token).content


def test_what_killed_writers_left_goes_at_the_start(tmp_path):
    daemon = Daemon(tmp_path)
    left = [daemon.data_dir / name / ".partial-1f" for name in ("", "cameras", "models/archive")]
    for path in left:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("half")
    with (daemon.data_dir / ".partial-2e").open("w") as still_written:
        fcntl.flock(still_written, fcntl.LOCK_EX)
        with daemon:
            assert [path.name for path in daemon.data_dir.rglob(".partial-*")] == [".partial-2e"]


def test_job_store_1_opens_whole(tmp_path):
    daemon = Daemon(tmp_path)
    expected = copy_store_1(daemon.data_dir)
    assert "format 1" in store(daemon, "check", code=1)
    with daemon:
        with database(daemon) as db:
            unchecked = "SELECT 1 FROM jobs WHERE inputs_size < 0 OR status = 2 AND result_size < 0"
            wait_until(lambda: not db.execute(unchecked).fetchall(), "checksums")
        check_as_released(daemon, expected)
        daemon.restart()
        check_as_released(daemon, expected)
        jobs = {name: show(daemon, then["job"]) for name, then in expected.items()}
        names = [jobs[name]["name"] for name in ("corrected", "approved", "uploaded", "queued")]
        assert names == ["drive1/000001.png", "drive2/000001.png", "frame-7", None]
        assert daemon.get(url(jobs["approved"], "/depth.png")).ok
        assert "9 file(s)" in store(daemon, "check")

        files = {
            part: daemon.get(url(jobs["corrected"], f"/inputs/{part}")).content
            for part in ("left", "right", "calib")
        }
        details = {name: jobs["corrected"][name] for name in ("vehicle", "captured_at")}
        again = submit(daemon, files, key="one", metadata='{"a": 1}', **details)
        assert again == jobs["corrected"]

        damage(stored_path(daemon, jobs["uploaded"], "inputs"), "flipped")
        problem(daemon.get(url(jobs["uploaded"], "/inputs/left")), 500)
        for job in jobs.values():
            assert daemon.delete(url(job)).ok
        assert stored_files(daemon) == [] and daemon.metric("jobs_bytes") == 0


def test_damage_from_before_the_upgrade_gets_no_checksum(tmp_path):
    daemon = Daemon(tmp_path)
    jobs = {name: then["job"] for name, then in copy_store_1(daemon.data_dir).items()}
    damage(stored_path(daemon, jobs["approved"], "result"), "halved")
    damage(stored_path(daemon, jobs["uploaded"], "inputs"), "halved")
    damage(stored_path(daemon, jobs["failed"], "inputs"), "missing")
    with daemon:
        problem(daemon.get(url(jobs["approved"], "/result.json")), 500)
        assert "3 item(s)" in store(daemon, "check", code=1)
