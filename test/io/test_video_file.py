from pathlib import Path

import pytest

from sep_tracking.io.video_file import VideoFile

VARIABLE_RATE = Path(__file__).with_name("variable_rate.mkv")  # Frames 0, 1, 2, 7, 8 and 19 of a grey film at 10 Hz.


def test_frames_of_a_variable_rate_keep_their_own_times():
    video = VideoFile(VARIABLE_RATE)
    assert [frame.stamp_ns / 1e9 for frame in video.frames()] == pytest.approx([0, 0.1, 0.2, 0.7, 0.8, 1.9])
    assert (video.size_px, video.problems) == ((32, 32), [])


def test_a_cut_off_video_gives_its_beginning(tmp_path):
    data = VARIABLE_RATE.read_bytes()
    (tmp_path / "a.mkv").write_bytes(data[: data.rindex(b"\xff\xd8")])  # The last JPEG image's start.
    video = VideoFile(tmp_path / "a.mkv")
    assert len(list(video.frames())) == 5
    assert "a.mkv is cut off or damaged after 0.9 of its 2.0 s" in video.problems[0]
