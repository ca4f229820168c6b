import numpy as np
import pytest

from sep_tracking.core.errors import InputError
from sep_tracking.core.rig import MicArray, Rig
from sep_tracking.core.values import CHUNK_SAMPLES, NS_PER_S, RATE_HZ, SAMPLE_NS, AudioChunk
from sep_tracking.pipeline.mic_array import MicArraySettings, MicArrayStage

RIG = Rig((MicArray(np.array([[0, 0.05, 0], [0, -0.05, 0]]), (2, 0)),))
START_NS = 1_700_000_000 * NS_PER_S
MS = 1_000_000


def noise(n_samples):
    return np.random.default_rng(0).normal(0, 0.1, (n_samples, 3)).astype(np.float32)


def tone(frequency_hz, rate_hz):
    return np.sin(2 * np.pi * frequency_hz * np.arange(rate_hz) / rate_hz)[:, None].repeat(3, 1).astype(np.float32)


def captured(samples, rate_hz=RATE_HZ, size=500, start_ns=START_NS):
    starts = range(0, len(samples), size)
    return [AudioChunk(start_ns + n * NS_PER_S // rate_hz, samples[n : n + size], rate_hz) for n in starts]


def convert(chunks):
    stage = MicArrayStage(MicArraySettings(), RIG)
    return [out for chunk in chunks for out in stage.on_raw(chunk)] + stage.flush()


def joined(chunks):
    return np.concatenate([chunk.samples for chunk in chunks])


def test_the_microphones_come_out_in_the_rigs_order():
    raw = tone(1000, RATE_HZ) * np.float32([0.1, 0.2, 0.3])
    np.testing.assert_allclose(joined(convert(captured(raw))), raw[:, [2, 0]], atol=0.01)


@pytest.mark.parametrize("rate_hz", [8000, 11025, 16000, 44100, 48000, 96000])
def test_resampling_keeps_a_sounds_time_level_and_length(rate_hz):
    out = convert(captured(tone(2000, rate_hz), rate_hz))
    assert [chunk.stamp_ns for chunk in out] == [START_NS + 32 * MS * index for index in range(32)]
    assert {(len(chunk.samples), chunk.rate_hz) for chunk in out[:-1]} == {(CHUNK_SAMPLES, RATE_HZ)}
    assert len(joined(out)) == RATE_HZ
    np.testing.assert_allclose(joined(out)[200:-200], tone(2000, RATE_HZ)[200:-200, :2], atol=0.02)


def test_sound_above_8_khz_does_not_fold_down():
    assert np.abs(joined(convert(captured(tone(10_000, 48000), 48000)))[200:-200]).max() < 1e-3


@pytest.mark.parametrize("rate_hz", [16000, 44100, 48000])
def test_any_chunking_gives_the_same_output(rate_hz):
    raw = noise(rate_hz // 2)
    whole, pieces = convert(captured(raw, rate_hz, len(raw))), convert(captured(raw, rate_hz, 77))
    assert [chunk.stamp_ns for chunk in whole] == [chunk.stamp_ns for chunk in pieces]
    np.testing.assert_array_equal(joined(whole), joined(pieces))


@pytest.mark.parametrize(("rate_hz", "held_ms"), [(16000, 0), (32000, 32), (44100, 23), (48000, 21), (96000, 21)])
def test_a_chunk_comes_out_soon_after_its_end(rate_hz, held_ms):
    stage = MicArrayStage(MicArraySettings(), RIG)
    chunks = captured(noise(rate_hz), rate_hz, rate_hz // 1000)
    assert max(raw.end_ns - out.end_ns for raw in chunks for out in stage.on_raw(raw)) <= held_ms * MS


def test_dc_is_removed_without_a_click_and_again_after_a_step():
    raw = noise(RATE_HZ) * 0.01
    offset = np.where(np.arange(RATE_HZ)[:, None] < 8000, 0.5, -0.3).astype(np.float32)
    error = joined(convert(captured(raw + offset))) - joined(convert(captured(raw)))
    assert np.abs(error[:8000]).max() < 1e-6
    assert np.abs(error[12000:]).max() < 1e-6


def test_a_voices_lowest_tone_keeps_its_level():
    assert joined(convert(captured(tone(80, RATE_HZ))))[8000:].max() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("rate_hz", [16000, 48000])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -3e38])
def test_non_numbers_become_silence_and_leave_no_trace(bad, rate_hz):
    raw = noise(rate_hz)
    spoilt = raw.copy()
    spoilt[: rate_hz // 4, 2] = bad
    out = joined(convert(captured(spoilt, rate_hz)))
    assert np.abs(out[:3000, 0]).max() < 1e-6
    np.testing.assert_allclose(out[10000:], joined(convert(captured(raw, rate_hz)))[10000:], atol=1e-6)


def test_digital_silence_after_sound_becomes_exactly_zero():
    assert not joined(convert(captured(np.pad(noise(1000), ((0, RATE_HZ), (0, 0))))))[-1000:].any()


@pytest.mark.parametrize("rate_hz", [16000, 48000])
@pytest.mark.parametrize("resume_ms", [110, 196, 60_000, -5000])
def test_gaps_and_jumps_show_in_the_stamps(resume_ms, rate_hz):
    raw, resume_ns = noise(rate_hz // 10), START_NS + resume_ms * MS
    out = convert(captured(raw, rate_hz) + captured(raw, rate_hz, start_ns=resume_ns))
    assert [len(chunk.samples) for chunk in out] == [512, 512, 512, 64] * 2
    assert (out[3].end_ns, out[4].stamp_ns) == (START_NS + 100 * MS, resume_ns)


def test_a_drifting_clock_is_followed_without_a_break():
    fast = [AudioChunk(index * (32 * MS + 100_000), noise(CHUNK_SAMPLES)) for index in range(100)]
    out = convert(fast)
    assert [chunk.stamp_ns for chunk in out] == [chunk.stamp_ns for chunk in fast]
    np.testing.assert_array_equal(joined(out), joined(convert(captured(joined(fast)))))


def test_the_rate_may_change():
    out = convert(captured(noise(4800), 48000) + captured(noise(1600), start_ns=START_NS + 100 * MS))
    assert (len(joined(out)), out[-1].end_ns) == (3200, START_NS + 3200 * SAMPLE_NS)


def test_reset_forgets_what_was_pending():
    stage = MicArrayStage(MicArraySettings(), RIG)
    stage.on_raw(AudioChunk(0, noise(100)))
    stage.reset()
    assert stage.flush() == []


def test_too_few_channels_are_refused():
    with pytest.raises(InputError, match="2 channels"):
        convert(captured(noise(100)[:, :2]))
