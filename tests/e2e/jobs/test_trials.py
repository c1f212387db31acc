"""Short forms of the trials, which check their own results. Their times are not looked at."""

import pytest
from bench import job_trials, load_trials, loss_trials


@pytest.mark.concurrent
def test_no_frame_is_lost_to_dropped_links_and_kills(tmp_path):
    loss_trials.kills(tmp_path, cars=12, frames=72, count=4)


@pytest.mark.concurrent
def test_no_job_is_lost_when_a_worker_the_gateway_and_nats_are_killed(tmp_path):
    loss_trials.cluster_kills(tmp_path, cars=6, frames=60, rounds=1)


@pytest.mark.plain_build
def test_no_job_is_lost_to_those_kills_with_its_frames_in_a_bucket(tmp_path, seaweed):
    loss_trials.cluster_kills(tmp_path, cars=6, frames=60, rounds=1, storage=seaweed.prefix().flags)


@pytest.mark.plain_build
def test_jobs_finish_with_one_of_three_nats_nodes_dead(tmp_path):
    loss_trials.nats_loss(tmp_path, cars=4, frames=40)


@pytest.mark.concurrent
def test_requests_are_answered_beside_a_backlog(tmp_path):
    job_trials.backlog(tmp_path, jobs=40, calls=5, tiny=True)


@pytest.mark.plain_build
def test_a_backlog_drains(tmp_path):
    job_trials.drain(tmp_path, jobs=24, tiny=True)


@pytest.mark.plain_build
def test_a_long_listing_shows_each_job_once(tmp_path):
    job_trials.listing(tmp_path / "listing", jobs=1200)
    job_trials.review(tmp_path / "review", jobs=1200)


@pytest.mark.parametrize("limit", ["quota", "disk"])
def test_a_full_store_gives_507_and_recovers(tmp_path, limit):
    if limit == "disk" and not loss_trials.can_mount():
        pytest.skip("a full disk needs the right to mount a tmpfs: `unshare -Urm true` fails")
    loss_trials.full_disk(tmp_path, real=limit == "disk")


@pytest.mark.plain_build
def test_overload_gets_only_answers_and_503s_within_the_memory_budget(tmp_path):
    load_trials.overload(tmp_path, answers=8, tiny=True)


@pytest.mark.plain_build
def test_requests_are_answered_beside_slow_connections(tmp_path):
    load_trials.connections(tmp_path, answers=8, tiny=True)
