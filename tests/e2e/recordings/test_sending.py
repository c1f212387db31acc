"""`stereomrf upload` of videos and bags."""

import os

import numpy as np
from support.fleet import finished, listed
from support.pairs import CALIB, decode, encode
from support.sources.recorded import (
    CAMERA,
    compressed,
    drive,
    image,
    mosaic,
    side_by_side,
    views,
    with_bag_reader,
    write_bag,
    write_video,
)
from support.sources.uploads import POSTS, names, once, relay


def stored(daemon, job, side="left"):
    return daemon.get(f"/v1/jobs/{job['id']}/inputs/{side}").content


def test_a_video_arrives_frame_by_frame_with_its_times(start_daemon, tmp_path):
    daemon = start_daemon()
    stated = ("-c:v", "ffv1", "-metadata", "creation_time=2026-05-01T12:00:00Z")
    video = side_by_side(tmp_path / "a&b.mkv", 3, *stated)
    (tmp_path / "calib.txt").write_bytes(CALIB)
    once(video, daemon.url, "--calib", tmp_path / "calib.txt", "--vehicle", "van")
    for number, job in enumerate(listed(daemon, vehicle="van", sort="created_at")):
        assert finished(daemon, job)["name"] == f"a&b/00000{number}.png"
        assert job["captured_at"] == f"2026-05-01T12:00:00{['', '.100', '.200'][number]}Z"
        assert job["metadata"] == {"name": f"a&b/00000{number}", "time_ms": 100 * number}
        for side, view in zip(("left", "right"), views(number), strict=True):
            assert np.array_equal(decode(stored(daemon, job, side))[..., ::-1], view)
    assert len(names(daemon)) == 3

    flags = ("--vehicle", "bus", "--start-time", "2020-01-01T00:00:00Z", "--jpeg-quality", 95)
    once(video, daemon.url, *flags)
    job = listed(daemon, vehicle="bus")[0]
    assert (job["name"], job["captured_at"]) == ("a&b/000002.jpg", "2020-01-01T00:00:00.200Z")
    assert np.abs(decode(stored(daemon, job))[..., ::-1] - views(2)[0].astype(int)).mean() < 3


def test_an_upload_that_is_started_again_neither_repeats_nor_misses(start_daemon, tmp_path):
    daemon = start_daemon()
    shown = [0, 0, 1, 2, 2, 3]
    video = write_video(tmp_path / "a.mkv", [np.hstack(views(number)) for number in shown])
    expected = [f"a/00000{number}" for number in (0, 2, 3, 5)]
    with relay(daemon, ["pass", "pass", "drop", (401, {}, b"")]) as (url, calls):
        once(video, url, "--skip-similar", code=1)
        said = once(video, url, "--skip-similar")
        assert "2 of those had been sent before" in said and "skipped 2 of 6 frames" in said
        assert names(daemon) == expected and len(calls) == 6
        once(video, url, "--skip-similar")
        assert len(calls) == 6

        os.utime(video, (1, 1))
        (tmp_path / ".a.mkv.stereomrf-upload").unlink()
        once(video, url, "--skip-similar")
        assert names(daemon) == expected

        side_by_side(tmp_path / "b.mkv", 1).replace(video)  # its one frame is known
        once(video, url)
        write_video(tmp_path / "b.mkv", [np.hstack(views(9))]).replace(video)
        once(video, url)
        assert names(daemon) == sorted([*expected, "a/000000"])


def test_a_recording_is_never_removed_and_refusals_are_counted(daemon, tmp_path):
    video = side_by_side(tmp_path / "a.mkv", 2)
    assert "never removed" in once(video, daemon.url, "--remove", code=1)
    assert video.exists() and not daemon.metric(POSTS)
    said = once(video, daemon.url, "--camera", "none", code=1)
    assert "a/000001 is not sent" in said and "2 frame(s) did not go through" in said


def test_a_bag_arrives_with_its_camera_stamps_and_own_bytes(start_daemon, tmp_path):
    daemon, reader = start_daemon(), with_bag_reader(tmp_path)
    files = [encode(view[..., ::-1], ".jpg") for view in views(0)]
    messages = drive(
        [[compressed(file, "jpeg") for file in files]], [f"{t}/compressed" for t in CAMERA]
    )
    messages += drive([[None, None], [image(mosaic(view), "bayer_grbg8") for view in views(1)]])[2:]
    bag = write_bag(tmp_path / "run.1", "ros2", messages)
    for topic in (f"{CAMERA[0]}/compressed", CAMERA[0]):
        once(f"{bag}/", daemon.url, "--left-topic", topic, env=reader)
    packed, raw = (finished(daemon, job) for job in listed(daemon, sort="created_at"))
    assert (packed["name"], packed["captured_at"]) == ("run.1/000000.jpg", "2023-11-14T22:13:20Z")
    assert [stored(daemon, packed, side) for side in ("left", "right")] == files
    assert (raw["captured_at"], raw["options"]["bayer"]) == ("2023-11-14T22:13:20.100Z", "grbg")
    assert np.array_equal(decode(stored(daemon, raw)), mosaic(views(1)[0]))
    assert daemon.get(f"/v1/jobs/{raw['id']}/result.json").json()["camera"]["baseline_m"] == 0.5
