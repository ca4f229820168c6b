import csv
import resource

import numpy as np
import pytest
import soundfile

from sep_tracking.core.errors import InputError
from sep_tracking.core.values import NS_PER_S, SAMPLE_NS, Speaker, SpeakerAudio, SpeakerSet
from sep_tracking.io.results import write_results


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def speaker(position_m, range_known=False, mirror_m=None):
    return Speaker(7, np.array(position_m, float), np.diag([0.04, 9.0, 1.0]), range_known, 0.9, 0.25, mirror_m)


def audio(first_sample, samples, speaker_id=7):
    return SpeakerAudio(speaker_id, first_sample * SAMPLE_NS, np.array(samples, np.float32))


def voice(folder):
    (row,) = rows(folder / "speakers.csv")
    samples, rate_hz = soundfile.read(folder / row["file"], dtype="float32")
    assert (row["id"], rate_hz) == ("7", 16000)
    return float(row["start"]), samples


def test_track_rows(tmp_path):
    sets = [
        SpeakerSet(-1, (speaker([1, 0, 0]),)),
        SpeakerSet(0, ()),
        SpeakerSet(NS_PER_S // 2, (speaker([0, 2, 2], mirror_m=np.array([1.0, -1.0, 0.0])),)),
        SpeakerSet(NS_PER_S, (speaker([0, -2, 0], range_known=True),)),
        SpeakerSet(2 * NS_PER_S, (speaker([0, 0, 1]),)),
    ]
    write_results(sets, tmp_path)
    assert (tmp_path / "tracks.csv").read_text().splitlines() == [
        "time,id,azimuth_deg,elevation_deg,x,y,z,speaking,existence,azimuth_std_deg,mirror_azimuth_deg",
        "0.5000,7,90.00,45.00,,,,0.250,0.900,5.73,-45.00",
        "1.0000,7,-90.00,0.00,0.000,-2.000,0.000,0.250,0.900,5.73,",
        "2.0000,7,0.00,90.00,,,,0.250,0.900,180.00,",
    ]
    assert (tmp_path / "speakers.csv").read_text() == "id,start,file\n"


def test_a_voice_is_placed_by_its_stamps_with_silence_where_it_was_away(tmp_path):
    write_results([audio(8001, np.ones(20000)), audio(108_001, [2, 3]), audio(108_003, [4])], tmp_path)
    start_s, samples = voice(tmp_path)
    assert start_s == 8001 / 16000
    np.testing.assert_array_equal(samples, [1] * 20000 + [0] * 80000 + [2, 3, 4])


def test_audio_from_before_the_recording_is_dropped(tmp_path):
    write_results([audio(-5, [1, 2]), audio(-3, [3, 4, 5, 6, 7])], tmp_path)
    start_s, samples = voice(tmp_path)
    assert (start_s, samples.tolist()) == (0, [6, 7])


def test_no_level_is_lost(tmp_path):
    chunk = audio(0, [1e-9, -3e-7, 2.5, -40000])
    write_results([chunk], tmp_path)
    np.testing.assert_array_equal(voice(tmp_path)[1], chunk.samples)


def test_more_speakers_than_file_handles(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, limits[1]))
    try:
        write_results((audio(n, [n], speaker_id) for n in range(2) for speaker_id in range(300)), tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert [soundfile.info(tmp_path / row["file"]).frames for row in rows(tmp_path / "speakers.csv")] == [2] * 300


def test_a_voice_too_long_for_a_wav_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="split the recording"):
        write_results([audio(0, [1]), audio(19 * 3600 * 16000, [1])], tmp_path)
