import numpy as np
import pytest

from sep_tracking.core.values import AudioChunk
from sep_tracking.pipeline.timeline import Timeline

MS = 1_000_000


def chunk(stamp_ms):
    return AudioChunk(stamp_ms * MS, np.ones((160, 2), np.float32))


@pytest.fixture
def timeline():
    """Holds the 10 ms from 1000 ms on."""
    started = Timeline()
    started.append(chunk(1000))
    return started


def test_lost_samples_become_silence_and_stamps_stay_right(timeline):
    np.testing.assert_array_equal(timeline.append(chunk(1040))[:, 0], [0] * 480 + [1] * 160)
    assert (timeline.n_samples, timeline.stamp_ns(0), timeline.stamp_ns(640)) == (800, 1000 * MS, 1040 * MS)


@pytest.mark.parametrize("stamp_ms", [1007, 1013])
def test_jitter_moves_the_clock_and_adds_no_samples(timeline, stamp_ms):
    assert len(timeline.append(chunk(stamp_ms))) == 160
    assert timeline.stamp_ns(160) == stamp_ms * MS


@pytest.mark.parametrize(("stamp_ms", "broken"), [(1000, True), (1008, False), (2000, False), (2100, True)])
def test_only_a_jump_back_or_a_long_gap_breaks_it(timeline, stamp_ms, broken):
    assert timeline.is_broken_by(chunk(stamp_ms)) == broken
    assert not Timeline().is_broken_by(chunk(stamp_ms))
