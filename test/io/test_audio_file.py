import os

import numpy as np
import pytest
import soundfile

from sep_tracking.core.errors import InputError
from sep_tracking.core.values import NS_PER_S
from sep_tracking.io.audio_file import AudioFile

SOUND = 0.5 * np.sin(np.arange(44100)[:, None] * [0.05, 0.07, 0.11])


def read(audio):
    return np.concatenate([chunk.samples for chunk in audio.chunks()])


@pytest.mark.parametrize(
    ("kind", "subtype", "tolerance"),
    [
        ("WAV", "PCM_U8", 1e-2),
        ("WAV", "PCM_16", 1e-4),
        ("WAVEX", "PCM_24", 1e-6),
        ("WAV", "PCM_32", 1e-6),
        ("RF64", "FLOAT", 1e-6),
        ("WAV", "DOUBLE", 1e-6),
        ("FLAC", "PCM_24", 1e-6),
        ("OGG", "VORBIS", 0.1),
    ],
)
def test_every_format_gives_the_same_sound(tmp_path, kind, subtype, tolerance):
    path = tmp_path / "réunion du 3 mai"
    soundfile.write(path, SOUND, 44100, subtype, format=kind)
    audio = AudioFile(path)
    assert (audio.rate_hz, audio.n_channels, audio.duration_s) == (44100, 3, 1.0)
    np.testing.assert_allclose(read(audio), SOUND, atol=tolerance)
    assert not audio.problems


def test_chunks_are_about_32_ms_and_stamped_from_zero(tmp_path):
    soundfile.write(tmp_path / "a.wav", SOUND, 44100)
    chunks = list(AudioFile(tmp_path / "a.wav").chunks())
    assert [chunk.stamp_ns for chunk in chunks] == [n * NS_PER_S // 44100 for n in range(0, 44100, 1411)]
    assert chunks[0].samples.dtype == np.float32


@pytest.mark.parametrize("name", ["a.wav", "a.rf64", "a.flac"])
def test_a_cut_off_file_gives_its_beginning(tmp_path, name):
    path = tmp_path / name
    soundfile.write(path, SOUND, 44100)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 + 1])
    audio = AudioFile(path)
    samples = read(audio)
    assert 0.35 < audio.read_s <= 0.5
    np.testing.assert_allclose(samples, SOUND[: len(samples)], atol=1e-4)
    assert f"{name} is cut off or damaged after {audio.read_s:.1f} of its 1.0 s" in audio.problems[0]


@pytest.mark.parametrize("declared", [0x7FFFF000, 0x80000000, 0xFFFFFFFF])  # By sox, arecord and FFmpeg.
def test_a_wav_that_was_written_to_a_pipe_is_read_whole(tmp_path, declared):
    path = tmp_path / "a.wav"
    soundfile.write(path, SOUND, 44100)
    data = path.read_bytes()
    path.write_bytes(data[:40] + declared.to_bytes(4, "little") + data[44:])
    audio = AudioFile(path)
    assert (len(read(audio)), audio.problems) == (len(SOUND), [])


def test_audio_beyond_a_killed_recorders_header_is_not_dropped_in_silence(tmp_path):
    path = tmp_path / "a.wav"
    soundfile.write(path, SOUND, 44100)
    path.write_bytes(path.read_bytes() + bytes(100_000))
    audio = AudioFile(path)
    assert len(read(audio)) == len(SOUND)
    assert "goes on beyond the 1.0 s in its header" in audio.problems[0]


def test_samples_that_are_no_numbers_are_counted(tmp_path):
    soundfile.write(tmp_path / "a.wav", [0, np.nan, 0.5, -np.inf], 16000, "FLOAT")
    audio = AudioFile(tmp_path / "a.wav")
    read(audio)
    assert "holds 2 samples that are not numbers" in audio.problems[0]


def test_a_flac_that_was_written_to_a_pipe_is_read_whole(tmp_path):
    path = tmp_path / "a.flac"
    soundfile.write(path, SOUND, 44100)
    data = path.read_bytes()
    path.write_bytes(data[:22] + bytes(4) + data[26:])  # STREAMINFO's count of samples.
    audio = AudioFile(path)
    assert (audio.duration_s, len(read(audio)), audio.problems) == (0, len(SOUND), [])


@pytest.mark.parametrize(
    ("name", "create", "message"),
    [
        ("a.wav", lambda path: None, "No such file"),
        ("a.wav", lambda path: path.mkdir(), "Is a directory"),
        ("a.wav", os.mkfifo, "a pipe"),
        ("a.wav", lambda path: path.touch(), "empty"),
        ("a.wav", lambda path: path.write_text("arrays: []"), "not audio"),
        ("a.raw", lambda path: path.write_bytes(bytes(100)), "not audio"),
        ("a.wav", lambda path: soundfile.write(path, SOUND[:0], 16000), "holds no audio"),
        ("a.wav", lambda path: soundfile.write(path, SOUND[:9], 1), "1 Hz: resample it to 8000 to 384000"),
        ("a.wav", lambda path: soundfile.write(path, SOUND[:9], 384001), "384001 Hz"),
        ("a.wav", lambda path: soundfile.write(path, np.zeros((9, 257)), 16000), "257 channels: give at most 256"),
    ],
)
def test_what_is_no_recording_is_refused_at_once(tmp_path, name, create, message):
    create(tmp_path / name)
    with pytest.raises(InputError, match=f"{name} .*{message}"):
        AudioFile(tmp_path / name)
