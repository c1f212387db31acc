"""`stereomrf upload --skip-similar`."""

import cv2
import numpy as np
from support.pairs import encode
from support.sources.uploads import POSTS, images, make_spool, names, once, put


def test_a_standing_car_sends_only_what_is_new(start_daemon, tmp_path, data):
    daemon, spool = start_daemon(), make_spool(tmp_path)
    (spool / "calib.txt").unlink()
    random = np.random.default_rng(0)
    first, second = (cv2.imread(str(data / f"drives/city/left/00000{n}.jpg")) for n in (0, 1))
    walker = first.copy()
    walker[230:290, 600:620] = 20  # as large as a person at 20 m
    pictures = {
        "a-first": first,
        "b-noise": first + random.normal(0, 6, first.shape),
        "c-darker": first * 0.7,
        "d-brighter": first * 1.3,
        "e-shaken": np.pad(first, ((3, 0), (1, 0), (0, 0)), "edge")[:-3, :-1],
        "f-walker": walker,
        "g-walker-waits": walker,
        "h-drives-on": second,
    }
    for name, picture in pictures.items():
        file = encode(picture.clip(0, 255).astype(np.uint8), ".jpg")
        for side in ("left", "right"):
            (spool / side / f"{name}.jpg").write_bytes(file)
    assert "skipped 5 of 8 frames" in once(spool, daemon.url, "--skip-similar")
    assert names(daemon) == ["a-first", "f-walker", "h-drives-on"]


def test_skipped_frames_stay_unless_their_removal_is_asked_for(start_daemon, tmp_path):
    daemon, spool = start_daemon(), make_spool(tmp_path)
    for name, seed in zip("abcde", (0, 0, 1, 1, 1), strict=True):
        put(spool, name, seed)
    assert "skipped 3 of 5" in once(spool, daemon.url, "--skip-similar", "--remove")
    left = [f"{side}/{name}.png" for side in ("left", "right") for name in "bde"]
    assert names(daemon) == ["a", "c"] and images(spool) == left
    once(spool, daemon.url, "--skip-similar", "--remove")
    assert daemon.metric(POSTS) == 2 and images(spool) == left

    put(spool, "d", 2)
    assert "needs --skip-similar" in once(spool, daemon.url, "--remove-skipped", code=1)
    once(spool, daemon.url, "--min-change", 1, "--remove-skipped")
    assert names(daemon) == ["a", "c", "d"] and images(spool) == ["left/d.png", "right/d.png"]


def test_a_refused_frame_hides_none_and_a_plain_run_sends_the_skipped(start_daemon, tmp_path):
    daemon, spool = start_daemon(), make_spool(tmp_path)
    put(spool, "a", right=encode(np.zeros((20, 20), np.uint8)))
    put(spool, "b")
    put(spool, "c")
    once(spool, daemon.url, "--skip-similar", code=1)
    assert names(daemon) == ["b"]
    once(spool, daemon.url, code=1)
    assert names(daemon) == ["b", "c"]
