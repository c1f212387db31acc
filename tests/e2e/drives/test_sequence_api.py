"""Sequences over HTTP and from Python: /v1/infer, jobs, and carried corrections."""

import base64
import gzip
import sys

import numpy as np
import pytest
from support.annotation import done_job, id_of, refined, save
from support.daemon import ROOT, problem
from support.models import renamed_model
from support.pairs import decode
from support.results import map_of
from support.streets import (
    NAMES,
    infer,
    read_poses,
    render_drive,
    street_files,
    street_paths,
    true_labels,
)

sys.path.insert(0, str(ROOT / "clients/python"))

import stereomrf

COUNT = 6
VEHICLE, PEOPLE = NAMES.index("vehicle"), NAMES.index("people")


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    return render_drive(tmp_path_factory.mktemp("drive"), 416, 128, COUNT)


@pytest.fixture(scope="module")
def expected(drive, tmp_path_factory):
    out = tmp_path_factory.mktemp("expected")
    infer(drive, out, "--sequence", "--artifacts", "labels.png")
    labels = [decode((out / f"{n:06}_10/labels.png").read_bytes()) for n in range(COUNT)]
    return labels, read_poses(out)


@pytest.fixture(scope="module")
def state(daemon, drive):
    return daemon.post("/v1/infer/state.bin", files=street_files(drive, 0)).content


def follow(daemon, files, state, **query):
    return daemon.post("/v1/infer", files=files | {"previous": state}, params=query)


def test_frames_may_go_to_any_daemon(daemon, start_daemon, drive, expected):
    daemons, files = [daemon, start_daemon("--threads", 2)], {}
    for number in range(3):
        reply = (
            daemons[number % 2]
            .post("/v1/infer?sequence=true", files=street_files(drive, number) | files)
            .json()
        )
        sequence = reply["sequence"]
        files = {"previous": base64.b64decode(sequence["state"])}
        assert (sequence["index"], sequence["link"]) == (number, "follows" if number else "first")
        assert np.array_equal(map_of(reply["labels"]), expected[0][number])
        assert sequence["pose"] == list(expected[1][number].ravel())
    assert abs(sequence["speed_mps"] - 8) < 0.4


def test_speeds_go_by_the_times_or_else_the_rate(daemon, drive):
    state = daemon.post("/v1/infer/state.bin?time_s=1700000000.5", files=street_files(drive, 0))
    for query, speed in (({"time_s": 1700000000.7}, 4), ({"time_s": 3, "frame_rate": 20}, 16)):
        reply = follow(daemon, street_files(drive, 1), state.content, **query).json()
        assert abs(reply["sequence"]["speed_mps"] / speed - 1) < 0.05


def test_another_size_is_a_cut_and_another_model_keeps_only_the_motion(daemon, drive, state, pair):
    reply = follow(daemon, pair, state).json()
    assert reply["sequence"]["link"] == "cut"
    assert reply["labels"] == daemon.post("/v1/infer", files=pair).json()["labels"]
    assert daemon.put("/v1/models/other", data=renamed_model("lorry")).ok
    files = street_files(drive, 1)
    alone = map_of(daemon.post("/v1/infer", files=files).json()["labels"])
    other, same = (
        follow(daemon, files, state, **query).json() for query in ({"model": "other"}, {})
    )
    assert other["sequence"]["pose"] == same["sequence"]["pose"]
    assert np.mean(map_of(other["labels"]) != alone) < 0.5 * np.mean(
        map_of(same["labels"]) != alone
    )


@pytest.mark.parametrize("route", ["/v1/infer", "/v1/jobs"])
def test_what_is_not_a_state_is_refused(daemon, drive, state, route):
    files, raw = street_files(drive, 1), gzip.decompress(state)
    flipped = state[:999] + bytes([state[999] ^ 1]) + state[1000:]
    bomb = gzip.compress(bytes(30 << 20), 1)
    for wrong in (
        b"",
        state[:-9],
        flipped,
        base64.b64encode(state),
        gzip.compress(raw[:-1]),
        bomb,
        bomb[:-4] + state[-4:],
        files["left"],
    ):
        assert (
            problem(daemon.post(route, files=files | {"previous": wrong}), 400)["code"]
            == "bad_state"
        )


def test_jobs_follow_unfinished_ones_and_run_again_when_those_are_gone(daemon, drive, expected):
    with stereomrf.Client(daemon.url) as client:
        sequence = stereomrf.Drive(client, street_paths(drive)["calib"])
        paths = [street_paths(drive, number) for number in range(4)]
        jobs = [
            sequence.submit(p["left"], p["right"], key=f"frame-{n}") for n, p in enumerate(paths)
        ]
        for job, labels in zip(jobs, expected[0]):
            assert np.array_equal(job.result().labels, labels)
        jobs[2].delete()
        assert np.array_equal(jobs[3].result(["labels", "planes"]).labels, expected[0][3])
        assert np.array_equal(jobs[3].refine([]).labels, expected[0][3])
        again = {"left": paths[3]["left"], "right": paths[3]["right"], "previous_job": jobs[2].id}
        assert sequence.submit(**again, key="frame-3").id == jobs[3].id
        with pytest.raises(stereomrf.Error, match="previous_job"):
            sequence.submit(**again)


def test_a_job_follows_one_of_no_sequence_and_passes_over_one_that_failed(daemon, drive):
    first = done_job(daemon, street_files(drive, 0), captured_at=100)
    files = street_files(drive, 1)
    query = {"previous_job": id_of(first), "captured_at": 100.1}
    failed = daemon.post("/v1/jobs", files=files | {"right": files["left"]}, params=query).json()[
        "id"
    ]
    assert daemon.get(f"/v1/jobs/{failed}?wait=100").json()["status"] == "failed"
    last = done_job(daemon, street_files(drive, 2), previous_job=failed)
    sequence = daemon.get(f"{last}/result.json").json()["sequence"]
    assert sequence["link"] == "follows" and abs(sequence["pose"][11] - 1.6) < 0.1


def test_a_token_cannot_follow_anothers_job(start_daemon, drive):
    daemon = start_daemon()
    own, other = (daemon.make_token(name, "upload") for name in ("car-1", "car-2"))
    query = {"previous_job": id_of(done_job(daemon, street_files(drive), own))}
    problem(daemon.post("/v1/jobs", files=street_files(drive, 1), params=query, token=other), 404)


def test_the_python_client_gives_the_commands_poses(daemon, drive, expected, tmp_path):
    with stereomrf.Client(daemon.url) as client:
        sequence = stereomrf.Drive(client, street_paths(drive)["calib"], outputs=["labels"])
        for paths in (street_paths(drive, number) for number in range(3)):
            with pytest.raises(stereomrf.Error):
                sequence.infer(paths["left"], paths["left"])
            sequence.infer(paths["left"], paths["right"])
    sequence.save_poses(tmp_path / "poses.txt")
    assert np.array_equal(read_poses(tmp_path), expected[1][:3])


def test_a_correction_stays_on_its_cars_for_five_frames(daemon, drive):
    """Every vehicle, moving or parked, is corrected to a class that the model would not choose."""
    jobs = [
        done_job(daemon, street_files(drive, n), vehicle="van", captured_at=n / 10)
        for n in range(COUNT)
    ]
    nothing = {"from": None, "follows": False, "hints": []}
    assert daemon.get(f"{jobs[1]}/corrections/carried").json() == nothing
    with stereomrf.Client(daemon.url) as client:
        first, last = (client.job(id_of(jobs[index])) for index in (0, -1))
        first.save_mask(
            np.where(true_labels(drive, 0) == VEHICLE, PEOPLE, first.result().labels).astype(
                np.uint8
            ),
            0,
        )
        at_once, leap = last.carried_hints(), client.job(id_of(jobs[1])).carried_hints(first)
    for number, job in enumerate(jobs[1:]):
        carried = daemon.get(f"{job}/corrections/carried").json()
        assert carried["from"] == id_of(jobs[number]) and (number or carried["hints"] == leap)
        assert save(daemon, job, 0, *carried["hints"]).ok

    truth = true_labels(drive, COUNT - 1)
    for hints in (at_once, carried["hints"]):
        marked = (refined(daemon, jobs[-1], *hints) == PEOPLE) & (truth != PEOPLE)
        right = np.sum(marked & (truth == VEHICLE))
        assert right > 0.8 * marked.sum() and right > 0.6 * np.sum(truth == VEHICLE)


def test_nothing_is_carried_across_a_cut(daemon, drive, pair):
    first, second = (
        done_job(daemon, files, vehicle="cut") for files in (street_files(drive), pair)
    )
    query = {"from": id_of(first)}
    assert (
        problem(daemon.get(f"{second}/corrections/carried", params=query), 409)["code"]
        == "no_corrections"
    )
    assert save(daemon, first, 0, {"box": [0, 0, 90, 60], "class": "sky"}).ok
    assert daemon.get(f"{second}/corrections/carried").json() == query | {
        "follows": False,
        "hints": [],
    }
