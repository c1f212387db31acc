"""Short forms of the trials, which check their own results. Their times are not looked at."""

import pytest
from bench import fleet_trials


@pytest.mark.concurrent
def test_no_frame_is_lost_to_dropped_links_and_kills(tmp_path):
    fleet_trials.kills(tmp_path, cars=12, frames=72, count=4)


@pytest.mark.concurrent
def test_no_job_is_lost_when_a_worker_the_gateway_and_nats_are_killed(tmp_path):
    fleet_trials.cluster_kills(tmp_path, cars=6, frames=60, rounds=1)


@pytest.mark.concurrent
def test_requests_are_answered_beside_a_backlog(tmp_path):
    fleet_trials.backlog(tmp_path, jobs=40, calls=5, tiny=True)


@pytest.mark.plain_build
def test_a_backlog_drains(tmp_path):
    fleet_trials.drain(tmp_path, jobs=24, tiny=True)


@pytest.mark.plain_build
def test_a_long_listing_shows_each_job_once(tmp_path):
    fleet_trials.listing(tmp_path, jobs=1200)


@pytest.mark.parametrize("limit", ["quota"] + ["disk"] * fleet_trials.can_mount())
def test_a_full_store_gives_507_and_recovers(tmp_path, limit):
    fleet_trials.full_disk(tmp_path, real=limit == "disk")
