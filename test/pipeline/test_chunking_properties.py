"""Seeded properties of cutting a captured stream into the graph's chunks."""

import numpy as np
import pytest

from sep_tracking.core.values import CHUNK_SAMPLES, NS_PER_S, RATE_HZ, SAMPLE_NS, AudioChunk
from sep_tracking.lab.scenes import ring
from sep_tracking.pipeline.mic_array import MicArraySettings, MicArrayStage
from sep_tracking.pipeline.timeline import Timeline


def cut(rng, chunk, n_cuts):
    starts = np.sort(np.r_[0, rng.integers(len(chunk.samples), size=n_cuts)])
    stamps_ns = (chunk.stamp_ns + starts * NS_PER_S // chunk.rate_hz).tolist()
    pieces = np.split(chunk.samples, starts[1:])
    return [AudioChunk(stamp_ns, piece, chunk.rate_hz) for stamp_ns, piece in zip(stamps_ns, pieces, strict=True)]


def through_stage(chunks, n_mics):
    stage = MicArrayStage(MicArraySettings(), ring(n_mics, 0.05))
    return [out for chunk in chunks for out in stage.on_raw(chunk)] + stage.flush()


@pytest.mark.parametrize("seed", range(16))
def test_a_stream_with_a_jump_comes_out_whole_and_on_time_however_it_was_cut(seed):
    rng = np.random.default_rng(seed)
    rate_hz, n_mics = int(rng.choice([8000, 16_000, 22_050, 44_100, 96_000])), int(rng.integers(2, 17))
    stretches = [
        AudioChunk(start_s * NS_PER_S, rng.standard_normal((rng.integers(3000, 9000), n_mics), np.float32), rate_hz)
        for start_s in (100, int(rng.choice([50, 102, 500])))
    ]
    expected = through_stage(stretches, n_mics)
    chunks = through_stage([piece for stretch in stretches for piece in cut(rng, stretch, 40)], n_mics)
    for chunk, same in zip(chunks, expected, strict=True):
        np.testing.assert_array_equal(chunk.samples, same.samples)
        assert abs(chunk.stamp_ns - same.stamp_ns) <= 1
    for stretch in stretches:
        own = [chunk for chunk in expected if stretch.stamp_ns <= chunk.stamp_ns < stretch.end_ns]
        assert [chunk.stamp_ns for chunk in own] == [stretch.stamp_ns] + [chunk.end_ns for chunk in own[:-1]]
        assert all(len(chunk.samples) == CHUNK_SAMPLES for chunk in own[:-1])
        assert abs(own[-1].end_ns - stretch.end_ns) <= SAMPLE_NS


@pytest.mark.parametrize("seed", range(8))
def test_lost_chunks_become_silence_and_move_no_sample(seed):
    rng, timeline = np.random.default_rng(seed), Timeline()
    audio = rng.standard_normal((RATE_HZ, 2), np.float32)
    chunks, filled = cut(rng, AudioChunk(7 * NS_PER_S, audio), 40), []
    for chunk in chunks:
        if chunk is not chunks[0] and chunk is not chunks[-1] and len(chunk.samples) > 100 and rng.random() < 0.3:
            chunk.samples.fill(0)  # A view of the audio. Shorter losses pass for jitter.
        else:
            assert not timeline.is_broken_by(chunk)
            filled.append(timeline.append(chunk))
    assert len(filled) < len(chunks) and timeline.stamp_ns(0) == 7 * NS_PER_S
    np.testing.assert_array_equal(np.concatenate(filled), audio)
