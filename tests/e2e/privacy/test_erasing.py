"""DELETE /v1/jobs."""

import json
import sys

import pytest
from support.annotation import CLICK, done_job, id_of, refine, save
from support.daemon import ROOT, Daemon, problem
from support.fleet import finished, listed, stored_files, submit
from support.pairs import pair_files
from support.released import copy_store_1
from support.store import store

sys.path.insert(0, str(ROOT / "clients/python"))
import stereomrf


def on_disk(daemon):
    files = daemon.data_dir.glob("jobs/**/*")
    return b"".join(path.read_bytes() for path in files if path.is_file())


@pytest.mark.parametrize("place", ["folder", "bucket"])
def test_nothing_of_a_vehicles_jobs_is_left_when_the_call_returns(start_daemon, request, place):
    flags = request.getfixturevalue("seaweed").prefix().flags if place == "bucket" else ()
    daemon = start_daemon(*flags)
    kept = done_job(daemon, pair_files(seed=1), vehicle="van")
    files = pair_files() | {"left": ("secret-name.png", pair_files()["left"])}
    note = json.dumps({"driver": "secret-driver " * 500})
    jobs = [done_job(daemon, files, vehicle="secret-car", metadata=note) for _ in range(3)]
    refine(daemon, jobs[0], CLICK)
    assert save(daemon, jobs[0], 0, CLICK).ok
    assert b"secret-" in on_disk(daemon) and daemon.metric("refine_cache_bytes") > 0
    assert daemon.delete(jobs[2]).ok

    assert daemon.delete("/v1/jobs?vehicle=secret-car").json() == {
        "jobs": 2,
        "corrected": 1,
        "erased": True,
    }
    left = on_disk(daemon)
    assert b"secret-" not in left and pair_files()["left"][100:200] not in left
    assert b'"hints"' not in left and daemon.metric("refine_cache_bytes") == 0
    assert [id_of(kept) in str(name) for name in stored_files(daemon)] == [True, True]
    assert [job["id"] for job in listed(daemon)] == [id_of(kept)]
    problem(daemon.get(jobs[0]), 404)
    finished(daemon, submit(daemon, pair_files()))
    store(daemon, "check", *flags)


def test_a_period_is_erased_across_batches_whatever_its_jobs_are_doing(start_daemon):
    daemon = start_daemon()
    for second in range(140):
        submit(daemon, pair_files(32, 32), captured_at=1000 + second, check_pair="false")
    with stereomrf.Client(daemon.url) as client:
        counted = client.erase(since=1001, until=1139, dry_run=True)
        assert counted == {"jobs": 138, "corrected": 0, "erased": False}
        assert len(listed(daemon)) == 140
        with pytest.raises(stereomrf.Error, match="vehicle is empty"):
            client.erase(vehicle=None, since=1001)
        assert client.erase(since=1001, until=1139)["jobs"] == 138
        assert client.erase(since=1001, until=1139)["jobs"] == 0
    times = [finished(daemon, job)["captured_at"] for job in listed(daemon)]
    assert times == ["1970-01-01T00:18:59Z", "1970-01-01T00:16:40Z"]


def test_it_takes_an_admin_and_a_filter(start_daemon):
    daemon = start_daemon()
    job = submit(daemon, pair_files(), vehicle="van")
    for query in ("", "dry_run=false", "vehicle=", "vehicle=&until=2099-01-01", "vehicel=van"):
        problem(daemon.delete(f"/v1/jobs?{query}"), 400)
    admin, annotator = daemon.make_token("a", "admin"), daemon.make_token("b", "annotate")
    problem(daemon.delete("/v1/jobs?vehicle=van", token=annotator), 403)
    assert [each["id"] for each in listed(daemon, admin)] == [job["id"]]
    assert daemon.delete("/v1/jobs?vehicle=van", token=admin).json()["jobs"] == 1


def test_the_wrong_bucket_is_not_taken_for_an_empty_one(start_daemon, seaweed):
    right = seaweed.prefix().flags
    daemon = start_daemon(*right)
    done_job(daemon, pair_files(), vehicle="van")
    daemon.flags = list(seaweed.prefix().flags)
    daemon.restart()
    assert "same call finishes" in problem(daemon.delete("/v1/jobs?vehicle=van"), 503)["detail"]
    daemon.flags = list(right)
    daemon.restart()
    assert daemon.delete("/v1/jobs?vehicle=van").json()["jobs"] == 0
    assert not stored_files(daemon)


def test_a_released_store_is_erased_too(tmp_path):
    expected = copy_store_1(tmp_path / "data")
    with Daemon(tmp_path) as daemon:
        finished(daemon, expected["queued"]["job"])
        assert daemon.delete("/v1/jobs?since=1970-01-01").json()["jobs"] == len(expected)
        assert b'"hints"' not in on_disk(daemon) and not stored_files(daemon)
