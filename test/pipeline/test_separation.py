"""The stage's timing, for every track-driven method. The quality of the voices is tested in test/separation."""

import tracemalloc

import numpy as np
import pytest

from sep_tracking.core.values import NS_PER_S, RATE_HZ, SAMPLE_NS, AudioChunk, Speaker, SpeakerAudio, SpeakerSet
from sep_tracking.lab.metrics import chunks_of
from sep_tracking.lab.scenes import clip, rig_of
from sep_tracking.pipeline.pairing import LONGEST_WAIT_S, SET_LAG_NS
from sep_tracking.pipeline.voices import VoicesSettings, VoicesStage
from sep_tracking.separation.methods import TRACK_DRIVEN

RIG = rig_of([[0, 0.05, 0], [0, -0.05, 0]])
N_SAMPLES = 2 * RATE_HZ + 77
HISS = 1e-4 * np.random.default_rng(0).standard_normal((N_SAMPLES, 2), np.float32)
AUDIO = 0.1 * clip("john-1")[:N_SAMPLES, None] + HISS  # From straight ahead.
PERIOD_NS = 32_000_000
AHEAD, LEFT = np.array([2.0, 0, 0]), np.array([0, 2.0, 0])


@pytest.fixture(params=TRACK_DRIVEN)
def stage(request):
    return VoicesStage(VoicesSettings(method=request.param), RIG)


def sets(start_ns=0, n_samples=N_SAMPLES):
    """One person throughout, and another from 0.5 s to 1 s."""
    first, second = (Speaker(key, place, np.eye(3), False, 1.0, 1.0) for key, place in ((1, AHEAD), (7, LEFT)))
    times_ns = range(0, n_samples * SAMPLE_NS - SET_LAG_NS + 1, PERIOD_NS)
    return [SpeakerSet(start_ns + t, (first, second) if 0.5e9 < t < 1e9 else (first,)) for t in times_ns]


def chunks(start_ns=0, size=512, audio=AUDIO):
    return [AudioChunk(start_ns + chunk.stamp_ns, chunk.samples) for chunk in chunks_of(audio, size)]


def due_ns(item):
    return item.end_ns if isinstance(item, AudioChunk) else item.stamp_ns + SET_LAG_NS


def feed(stage, items):
    return [
        out
        for item in items
        for out in (stage.on_audio(item) if isinstance(item, AudioChunk) else stage.on_speakers(item))
        if isinstance(out, SpeakerAudio)
    ]


def run(stage, items):
    return feed(stage, items) + [out for out in stage.flush() if isinstance(out, SpeakerAudio)]


def bits(outputs, since_ns=0):
    return [(out.id, out.stamp_ns - since_ns, out.samples.tobytes()) for out in outputs]


def voice(outputs, key=1):
    """The first stamp and the samples of an id whose chunks must be gap-free."""
    own = [out for out in outputs if out.id == key]
    ends_ns = [out.stamp_ns + len(out.samples) * SAMPLE_NS for out in own]
    assert [out.stamp_ns for out in own[1:]] == ends_ns[:-1]
    return own[0].stamp_ns, np.concatenate([out.samples for out in own])


def shuffled(audio, speakers, seed):
    """Each input in its own order, interleaved in bursts."""
    rng = np.random.default_rng(seed)
    times = [np.cumsum(rng.exponential(size=len(items)) ** 4) for items in (audio, speakers)]
    return [(audio + speakers)[index] for index in np.argsort(np.concatenate(times), kind="stable")]


def test_a_voice_covers_the_recording_with_the_delay_taken_out(stage):
    start_ns = 1_700_000_000 * NS_PER_S + 123
    outputs = run(stage, chunks(start_ns) + sets(start_ns))
    stamp_ns, samples = voice(outputs)
    assert (stamp_ns, len(samples), samples.dtype) == (start_ns, N_SAMPLES, np.float32)
    assert np.corrcoef(samples, AUDIO[:, 0])[0, 1] > 0.9
    sizes = [len(out.samples) for out in outputs]
    assert min(sizes) > 0 and np.median(sizes) == max(sizes) == 512


def test_a_short_track_gets_audio_from_before_its_first_set_until_after_its_last(stage):
    stamp_ns, samples = voice(run(stage, chunks() + sets()), key=7)
    assert stamp_ns < 0.36e9 and 1e9 < stamp_ns + len(samples) * SAMPLE_NS < 1.2e9


def test_neither_chunking_nor_order_of_arrival_changes_a_bit(stage):
    expected = bits(run(stage, chunks() + sets()))
    assert bits(run(stage, sets() + chunks())) == expected
    for size in (7, 333, 512, N_SAMPLES):
        assert bits(run(stage, shuffled(chunks(size=size), sets(), seed=size))) == expected


def test_wobbling_stamps_give_the_same_output_in_any_order(stage):
    rng = np.random.default_rng(0)
    audio = [AudioChunk(chunk.stamp_ns + int(rng.integers(1_500_000)), chunk.samples) for chunk in chunks()]
    assert bits(run(stage, audio + sets())) == bits(run(stage, sets() + audio))


@pytest.mark.parametrize("size", [512, 511])
def test_every_sample_is_out_within_the_delay_and_is_final(stage, size):
    outputs, out_ns = [], 0
    for chunk in chunks(size=size):
        assert chunk.end_ns - out_ns <= 290e6
        due = [moment for moment in sets() if chunk.stamp_ns < due_ns(moment) <= chunk.end_ns]
        outputs += feed(stage, [chunk, *due])
        out_ns = len(voice(outputs)[1]) * SAMPLE_NS if outputs else 0
    stage.reset()
    longer = run(stage, chunks(audio=np.tile(AUDIO, (2, 1))) + sets(n_samples=2 * N_SAMPLES))
    assert bits(longer[: len(outputs)]) == bits(outputs)


def test_lost_audio_is_silence_and_shifts_nothing(stage):
    _, samples = voice(run(stage, chunks()[:20] + chunks()[30:] + sets()))
    assert len(samples) == N_SAMPLES and not samples[22 * 512 : 28 * 512].any()
    assert np.corrcoef(samples[31 * 512 :], AUDIO[31 * 512 :, 0])[0, 1] > 0.9


@pytest.mark.parametrize("second_ns", [0, NS_PER_S, 60 * NS_PER_S])
def test_a_jump_in_time_ends_the_voices_and_starts_afresh(stage, second_ns):
    once = run(stage, chunks() + sets())
    audio, speakers = chunks() + chunks(second_ns), sets() + sets(second_ns)
    for items in (audio + speakers, speakers + audio, shuffled(audio, speakers, 0)):
        outputs = run(stage, items)
        assert bits(outputs[: len(once)]) == bits(outputs[len(once) :], second_ns) == bits(once)


def test_either_input_may_start_late(stage):
    stamp_ns, samples = voice(run(stage, sorted(chunks()[30:] + sets(), key=due_ns)))
    assert (stamp_ns, len(samples)) == (30 * PERIOD_NS, N_SAMPLES - 30 * 512)
    stamp_ns, samples = voice(run(stage, sorted(chunks() + sets()[40:], key=due_ns)))
    assert 0.5e9 < stamp_ns < 40 * PERIOD_NS and stamp_ns // SAMPLE_NS + len(samples) == N_SAMPLES


@pytest.mark.parametrize("survivor", ["audio", "speakers"])
def test_memory_is_bounded_while_an_input_is_dead_and_the_stage_recovers(stage, survivor):
    n_steps = (LONGEST_WAIT_S + 2) * NS_PER_S // PERIOD_NS
    feed(stage, sorted(chunks()[:62] + sets(), key=due_ns))
    tracemalloc.start()
    used = []
    for first in (62, 62 + n_steps, 62 + 2 * n_steps):
        for stamp_ns in range(first * PERIOD_NS, (first + n_steps) * PERIOD_NS, PERIOD_NS):
            item = AudioChunk(stamp_ns, HISS[:512].copy()) if survivor == "audio" else SpeakerSet(stamp_ns, ())
            feed(stage, [item])
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[-1] < 1.2 * used[0]
    start_ns = stamp_ns + PERIOD_NS
    outputs = feed(stage, sorted(chunks(start_ns) + sets(start_ns), key=due_ns))
    assert outputs[-1].stamp_ns > start_ns + 1.6e9


def test_reset_forgets_all_and_flush_repeats_nothing(stage):
    expected = bits(run(stage, chunks() + sets()))
    assert stage.flush() == []
    feed(stage, chunks()[:40] + sets()[:20])
    stage.reset()
    assert bits(run(stage, chunks() + sets())) == expected


def test_method_none_emits_nothing():
    assert run(VoicesStage(VoicesSettings(method="none"), RIG), chunks() + sets()) == []
