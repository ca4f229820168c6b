import numpy as np
import pytest

from sep_tracking.core.stft import OverlapAdd, Stft

AUDIO = np.random.default_rng(0).standard_normal((5000, 3)).astype(np.float32)


@pytest.mark.parametrize(("size", "hop"), [(512, 256), (1024, 256)])
def test_overlap_add_gives_the_input_back_a_frame_less_a_hop_later(size, hop):
    synthesis = OverlapAdd(size, hop)
    samples = np.concatenate([synthesis.process(frame[:, 1]) for frame in Stft(size, hop, 3).process(AUDIO)])
    np.testing.assert_allclose(samples[size - hop :], AUDIO[: len(samples) - size + hop, 1], atol=1e-5)


@pytest.mark.parametrize("n_samples", [1, 255, 700])
def test_chunking_changes_no_bit(n_samples):
    stft = Stft(1024, 256, 3)
    spectra = np.concatenate([stft.process(AUDIO[i : i + n_samples]) for i in range(0, len(AUDIO), n_samples)])
    assert spectra.dtype == np.complex64
    np.testing.assert_array_equal(spectra, Stft(1024, 256, 3).process(AUDIO))


def test_a_frame_ends_with_its_hop_and_uses_the_given_window():
    spectra = Stft(512, 128, 3, np.hamming(512)).process(AUDIO)
    assert len(spectra) == len(AUDIO) // 128
    expected = np.fft.rfft(AUDIO[10 * 128 - 512 : 10 * 128] * np.hamming(512)[:, None], axis=0)
    np.testing.assert_allclose(spectra[9], expected, atol=1e-3)
