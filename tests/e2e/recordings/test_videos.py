"""`stereomrf infer` on videos that FFmpeg wrote."""

import numpy as np
import pytest
from support.daemon import run_program
from support.host import Host
from support.sources.recorded import assert_frames, infer, side_by_side, views, write_video


@pytest.mark.parametrize(
    ("name", "options", "tolerance"),
    [
        ("drive.mkv", (), 0),
        ("DRIVE.MP4", ("-c:v", "libx264", "-crf", "10", "-pix_fmt", "yuv420p", "-bf", "2"), 3),
        ("drive.avi", ("-c:v", "mjpeg", "-q:v", "2"), 3),
        ("drive.ts", ("-c:v", "mpeg2video", "-q:v", "1"), 3),
    ],
)
def test_a_side_by_side_video_gives_its_frames(tmp_path, name, options, tolerance):
    said, seen = infer(tmp_path / "out", side_by_side(tmp_path / name, 4, *options))
    assert_frames(seen, range(4), tolerance)
    assert "infer: 4 in" in said and "damaged" not in said


def one_side(path, side, *options):
    return write_video(path, [views(number)[side] for number in range(6)], "-c:v", "ffv1", *options)


def test_two_videos_are_paired_by_time_where_each_dropped_frames(tmp_path):
    left = one_side(tmp_path / "l.mkv", 0, "-vf", "select='not(eq(n,4))'")
    right = one_side(tmp_path / "r.mkv", 1, "-vf", "select='not(eq(n,0)+eq(n,2))'")
    said, seen = infer(tmp_path / "out", left, right)
    assert "2 left and 1 right frames have no partner" in said
    assert list(seen) == [1, 3, 4]
    assert_frames(dict(zip([1, 3, 5], seen.values(), strict=True)), [1, 3, 5])


def test_videos_with_clocks_of_their_own_need_an_offset(tmp_path):
    left = one_side(tmp_path / "l.mkv", 0)
    right = one_side(tmp_path / "r.mkv", 1, "-output_ts_offset", "7.25")
    assert "--right-offset-s=-7.250" in infer(tmp_path / "out", left, right, code=1)[0]
    assert_frames(infer(tmp_path / "out", left, right, "--right-offset-s=-7.250")[1], range(6))


@pytest.mark.parametrize("kind", [np.uint8, np.uint16])
def test_grey_video_stays_grey(tmp_path, kind):
    grey = np.hstack(views(0))[..., 1]
    twelve_bits = 16 if kind is np.uint16 else 1
    video = write_video(tmp_path / "grey.mkv", [grey.astype(kind) * twelve_bits])
    assert np.abs(np.hstack(infer(tmp_path / "out", video)[1][0]) - grey.astype(int)).max() <= 1


@pytest.mark.parametrize("name", ["-y.mkv", "concat:a|b.mkv", "pipe:0.mkv", "a %d 'ü' $x.mkv"])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name):
    side_by_side(tmp_path / name, 1)
    monkeypatch.chdir(tmp_path)
    assert_frames(infer(tmp_path / "out", "--", name)[1], [0])


def test_a_playlist_named_like_a_video_opens_nothing_else(tmp_path):
    side_by_side(tmp_path / "other.mkv", 1)
    with Host() as host:
        playlists = [
            "ffconcat version 1.0\nfile other.mkv\n",
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{host.url}/a.ts\n#EXT-X-ENDLIST\n",
        ]
        for text in playlists:
            (tmp_path / "list.mp4").write_text(text)
            said, seen = infer(tmp_path / "out", tmp_path / "list.mp4", code=1)
            assert "cannot be read as a video" in said and not seen
        assert not host.seen


def test_a_video_that_was_cut_short_gives_its_whole_frames(tmp_path):
    video = side_by_side(tmp_path / "cut.mkv", 4)
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 5 // 8])
    said, seen = infer(tmp_path / "out", video)
    assert_frames(seen, range(2))
    assert "it is damaged" in said


def test_mistakes_are_named(tmp_path):
    video = side_by_side(tmp_path / "a.mkv", 1)
    for arguments, env, words in [
        ([tmp_path / "none.mp4"], None, "No such file"),
        ([video, video, video], None, "one recording at a time"),
        ([video], {"PATH": str(tmp_path)}, "needs the program ffmpeg"),
        ([video.with_suffix(".bag").touch() or video.with_suffix(".bag")], {"PATH": ""}, "pip"),
    ]:
        done = run_program("stereomrf", "infer", *arguments, "-o", tmp_path / "out", env=env)
        assert done.returncode == 1 and words in done.stderr
