"""Seeded properties of the STFT, at any size and under any chunking."""

import numpy as np
import pytest

from sep_tracking.core.stft import OverlapAdd, Stft


@pytest.mark.parametrize("seed", range(20))
def test_any_chunking_gives_the_same_frames_and_they_add_up_to_the_input(seed):
    rng = np.random.default_rng(seed)
    hop, n_mics = int(rng.integers(8, 300)), int(rng.integers(1, 17))
    size = 2 * hop * int(rng.integers(1, 4))
    audio = rng.standard_normal((size + rng.integers(hop, 4000), n_mics), np.float32)
    whole, stft, parts, n_given = Stft(size, hop, n_mics).process(audio), Stft(size, hop, n_mics), [], 0
    for chunk in np.split(audio, np.sort(rng.integers(len(audio), size=30).repeat(rng.integers(1, 3, 30)))):
        buffer = np.array(chunk, order=rng.choice(["C", "F"]))
        parts.append(stft.process(buffer))
        buffer.fill(np.nan)  # As a driver reuses its buffer.
        n_given += len(chunk)
        assert sum(map(len, parts)) == n_given // hop
    np.testing.assert_array_equal(np.concatenate(parts), whole)

    synthesis, mic = OverlapAdd(size, hop), rng.integers(n_mics)
    samples = np.concatenate([synthesis.process(frame[:, mic]) for frame in whole])
    np.testing.assert_allclose(samples, np.r_[np.zeros(size - hop), audio[:, mic]][: len(samples)], atol=1e-5)
