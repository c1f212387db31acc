"""`stereomrf infer --sequence`, against rendered truth and a real drive."""

import json
import shutil
import subprocess

import cv2
import numpy as np
import pytest
from support.daemon import run_program
from support.pairs import decode, encode, texture
from support.streets import (
    NAMES,
    drift,
    errors,
    infer,
    read_poses,
    render_drive,
    street_files,
    street_paths,
)
from support.tools import program

SIZE, COUNT = (480, 144), 8
MAPS = ("--artifacts", "labels.png,disparity.png")


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    return render_drive(tmp_path_factory.mktemp("drive"), *SIZE, COUNT)


@pytest.fixture(scope="module")
def whole(drive, tmp_path_factory):
    """The folder of one run with every file of the drive but the video."""
    out = tmp_path_factory.mktemp("whole")
    frames = ("--artifacts", "labels.png,disparity.png,objects.json,instances.png")
    infer(drive, out, "--sequence", *frames, "--drive-artifacts", "poses.txt,cloud.ply")
    return out


def lay_out(folder, frames):
    """Frames as the parts of requests, in the plain layout, with numbers that have no zeros."""
    for number, files in enumerate(frames, 8):
        for side in ("left", "right"):
            (folder / side).mkdir(parents=True, exist_ok=True)
            (folder / side / f"{number}.png").write_bytes(files[side])
    (folder / "calib.txt").write_bytes(frames[0]["calib"])
    return folder


def labels_of(out, name):
    return decode((out / f"{name}/labels.png").read_bytes())


def read_cloud(path):
    head, body = path.read_bytes().split(b"end_header\n")
    points = np.frombuffer(
        body, [("at", "<f4", 3), ("rgb", "u1", 3), ("label", "u1"), ("frames", "u1")]
    )
    assert int(head.split(b"element vertex ")[1].split()[0]) == len(points)
    return points


def test_poses_follow_the_camera(drive, whole):
    poses, truth = read_poses(whole), read_poses(drive)
    assert drift(poses, truth) < 0.02
    assert np.abs(poses - truth)[:, :, :3].max() < 0.003


def test_labels_and_depth_are_as_right_as_frame_by_frame(drive, whole, tmp_path):
    infer(drive, tmp_path, *MAPS)
    assert np.array_equal(labels_of(whole, "000000_10"), labels_of(tmp_path, "000000_10"))
    assert np.all(np.subtract(errors(drive, whole, COUNT), errors(drive, tmp_path, COUNT)) < 0.006)


def test_objects_keep_their_ids_and_gain_their_speeds(whole):
    frames = [
        json.loads((whole / f"{n:06}_10/objects.json").read_text())["objects"] for n in range(COUNT)
    ]
    assert all(found["speed_mps"] is None for found in frames[0])

    def nearest_at(objects, low, high):
        """The largest vehicle whose side-to-side position lies in that range."""
        cars = [o for o in objects if o["class"] == "vehicle" and low < o["position_m"][0] < high]
        return max(cars, key=lambda car: car["pixels"])

    ahead = [nearest_at(objects, -1.6, 1) for objects in frames]
    assert len({(car["id"], car["track"]) for car in ahead}) == 1
    assert abs(ahead[-1]["velocity_mps"][2] - 7) < 2.5
    assert nearest_at(frames[-1], 2, 4.5)["speed_mps"] < 1.5
    instances = decode((whole / f"{COUNT - 1:06}_10/instances.png").read_bytes())
    assert {o["id"]: o["pixels"] for o in frames[-1]} == {
        number: np.sum(instances == number) for number in np.unique(instances)[1:]
    }


def test_the_cloud_has_one_road_and_no_trail_of_the_car_ahead(whole):
    points = read_cloud(whole / "cloud.ply")
    x, y, _ = points["at"].T
    lane = np.abs(x) < 0.8
    assert lane.sum() > 500 and points["frames"].min() >= 2
    assert np.mean(np.abs(y[lane] - 1.65) < 0.15) > 0.97
    assert np.mean(points["label"][lane] == NAMES.index("ground")) > 0.97
    assert np.sum(points["label"] == NAMES.index("vehicle")) > 100


def test_the_video_has_every_frame_at_the_rate_of_the_times(drive, tmp_path):
    program("ffmpeg")
    folder = lay_out(tmp_path / "in", [street_files(drive, n) for n in range(3)])
    (folder / "times.txt").write_bytes(b"\xef\xbb\xbf0.0e0\r\n0.2\r\n0.4\r\n")
    infer(folder, tmp_path / "-out:1", "--sequence")
    command = [program("ffprobe"), "-v", "error", "-count_frames", "-show_streams", "-of", "json"]
    stream = json.loads(subprocess.check_output([*command, tmp_path / "-out:1/video.mp4"]))[
        "streams"
    ][0]
    assert (stream["width"], stream["height"]) == (SIZE[0], 3 * SIZE[1])
    assert (stream["nb_read_frames"], stream["r_frame_rate"]) == ("3", "5/1")


def test_a_missing_ffmpeg_fails_only_where_the_video_was_asked_for(drive, tmp_path):
    folder = lay_out(tmp_path / "in", [street_files(drive, n) for n in range(2)])
    command = ("stereomrf", "infer", folder, "-o", tmp_path / "out", "--sequence")
    done = run_program(*command, env={"PATH": str(tmp_path)})
    assert done.returncode == 0 and "no video.mp4" in done.stderr
    assert (tmp_path / "out/cloud.ply").exists()
    done = run_program(*command, "--drive-artifacts", "video.mp4", env={"PATH": str(tmp_path)})
    assert done.returncode == 1 and "ffmpeg" in done.stderr


def test_dropped_and_damaged_frames_are_bridged(drive, tmp_path):
    numbers = [0, 1, 3, 4, 5, 6]
    frames = [street_files(drive, n) for n in numbers]
    frames[3]["left"] = frames[3]["left"][:100]
    done = run_program(
        "stereomrf", "infer", lay_out(tmp_path / "in", frames), "-o", tmp_path, "--sequence", *MAPS
    )
    assert (
        done.returncode == 1
        and "1 of 6 frames failed" in done.stderr
        and "afresh" not in done.stderr
    )
    poses = read_poses(tmp_path)
    assert np.array_equal(poses[3], poses[2]) and drift(poses, read_poses(drive)[numbers]) < 0.03


def test_after_a_cut_the_result_is_the_frames_own_and_the_cloud_a_new_one(drive, tmp_path):
    def upside_down(number):
        """Another scene, and still a stereo pair."""
        files = street_files(drive, number)
        left, right = (encode(decode(files[side])[::-1]) for side in ("left", "right"))
        return files | {"left": left, "right": right}

    folder = lay_out(
        tmp_path / "in",
        [upside_down(0), upside_down(1), street_files(drive, 0), street_files(drive, 1)],
    )
    said = infer(folder, tmp_path / "out", "--sequence", *MAPS, "--drive-artifacts", "cloud.ply")
    infer(folder, tmp_path / "alone", *MAPS)
    assert said.count("afresh") == 1 and "10.png: warning" in said
    assert np.array_equal(labels_of(tmp_path / "out", 10), labels_of(tmp_path / "alone", 10))
    assert len(read_cloud(tmp_path / "out/cloud-2.ply")) > 200


def test_a_standing_car_stays_put_and_steady_while_a_bus_fills_the_view(drive, tmp_path):
    random, files = np.random.default_rng(0), street_files(drive, 0)
    bus, frames = cv2.GaussianBlur(texture(random, 600, SIZE[1]), (0, 0), 1), []
    for reach in (0, 0, 0, 0, 40, 80, 120, 160, 200, 240, 280, 320):
        views = {}
        for side, shift in (("left", 0), ("right", 30)):
            pixels = decode(files[side]) + random.normal(0, 3, (*SIZE[::-1], 3))
            shown = max(reach - shift, 0)
            pixels[:, :shown] = bus[:, 600 - shown :]
            views[side] = encode(pixels.clip(0, 255).astype(np.uint8))
        frames.append(files | views)
    folder = lay_out(tmp_path / "in", frames)
    infer(folder, tmp_path / "out", "--sequence", *MAPS)
    infer(lay_out(tmp_path / "quiet", frames[:4]), tmp_path / "alone", *MAPS)
    assert np.abs(read_poses(tmp_path / "out")[:, :, 3]).max() < 0.1
    steady, alone = (
        np.mean(labels_of(tmp_path / name, 10) != labels_of(tmp_path / name, 11))
        for name in ("out", "alone")
    )
    assert steady < 0.7 * alone


def test_a_calibration_that_is_off_by_two_pixels_is_made_up_for(drive, tmp_path):
    infer(drive, tmp_path, "--sequence", "--artifacts", "labels.png", "--doffs", 2)
    steps, truth = (np.diff(read_poses(folder)[:, 2, 3]) for folder in (tmp_path, drive))
    wrong = np.abs(steps / truth - 1)
    assert wrong[-2:].mean() < 0.75 * wrong[0]


def test_with_no_calibration_objects_keep_their_ids_and_there_are_no_poses(drive, tmp_path):
    folder = lay_out(tmp_path / "in", [street_files(drive, n) for n in range(3)])
    (folder / "calib.txt").unlink()
    said = infer(folder, tmp_path, "--sequence", "--artifacts", "objects.json")
    assert "--calib" in said and "afresh" not in said and not (tmp_path / "poses.txt").exists()
    first, last = (
        json.loads((tmp_path / f"{n}/objects.json").read_text())["objects"] for n in (8, 10)
    )
    assert max(last, key=lambda o: o["pixels"])["track"] <= len(first)
    assert all(found["speed_mps"] is None for found in last)


def test_one_pair_at_a_time_gives_the_drives_labels(drive, whole, tmp_path):
    for number, flags in enumerate([["--sequence"], ["--previous", tmp_path / "0/state.bin"]]):
        paths = street_paths(drive, number)
        done = run_program(
            "stereomrf",
            "infer",
            paths["left"],
            paths["right"],
            "--calib",
            paths["calib"],
            "-o",
            tmp_path / str(number),
            *flags,
        )
        assert done.returncode == 0, done.stderr
    assert np.array_equal(labels_of(tmp_path, 1), labels_of(whole, "000001_10"))


def test_the_true_poses_are_never_overwritten(drive, tmp_path):
    copy = shutil.copytree(drive, tmp_path / "copy")
    done = run_program("stereomrf", "infer", copy, "-o", copy, "--sequence")
    assert done.returncode == 1 and "poses.txt" in done.stderr
    assert (copy / "poses.txt").read_bytes() == (drive / "poses.txt").read_bytes()


@pytest.mark.plain_build
def test_a_real_drive_through_a_bend(data, tmp_path):
    infer(data / "drives/grey", tmp_path, "--sequence", "--artifacts", "beliefs.npy")
    assert drift(read_poses(tmp_path), read_poses(data / "drives/grey")) < 0.02
