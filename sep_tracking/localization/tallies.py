"""What the sound from each direction is like: the bins' votes summed by band, under several weightings."""

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.core.layers import ONE, ZERO
from sep_tracking.localization.cues import BAND, LEVEL, N_BANDS, ONSET, PEAK
from sep_tracking.localization.grid import N_BINS
from sep_tracking.localization.steering import largest, vote

# The first row of each kind: votes of voice, of anything else, by loudness, of onsets, of harmonics, of held notes.
VOICE, REST, LOUD, ONSETS, HARMONIC, HELD, UNSHARED, N_TALLIES = np.cumsum([0, 8, 8, N_BANDS, 4, 4, 4, 1]).tolist()


@kernel
def _add(row: np.ndarray, votes: np.ndarray, weight: np.float32) -> None:
    if weight > 0.01:
        for cell in range(len(row)):
            row[cell] += weight * votes[cell]


@kernel
def tally(
    tallies: np.ndarray,
    votes: np.ndarray,
    weights: np.ndarray,
    misfits: np.ndarray,
    of_bins: np.ndarray,
    held: np.ndarray,
    activity: np.ndarray,
) -> None:
    """Add one frame to tallies (N_TALLIES, cells). votes: (bins, cells). misfits: each bin's least, in widths.

    activity: (cells,), from `cell_cues`. A bin that fits several directions goes mostly to the more active one,
    so that a source's side lobes and aliases get little of it.
    """
    own, favour, most = np.empty_like(activity), np.empty_like(activity), activity[largest(activity)]
    for cell in range(len(own)):
        favour[cell] = np.sqrt(activity[cell] / most) + np.float32(0.1)
    for bin_ in range(N_BINS):
        cast, band, voice = votes[bin_], BAND[bin_], weights[bin_]
        for cell in range(len(own)):
            own[cell] = cast[cell] * favour[cell]
        inverse = ONE / own[largest(own)]
        for cell in range(len(own)):
            own[cell] *= cast[cell] * inverse
        direct = vote(np.float32(0.25) * misfits[bin_])
        _add(tallies[UNSHARED], cast, voice)
        _add(tallies[VOICE + band // 2], own, voice)
        _add(tallies[REST + band // 2], own, direct * (ONE - voice))
        _add(tallies[LOUD + band], own, direct * np.exp(np.float32(2) * min(of_bins[LEVEL, bin_], np.float32(3)) - ONE))
        _add(tallies[ONSETS + band // 4], own, direct * min(ONE, of_bins[ONSET, bin_]))
        _add(tallies[HARMONIC + band // 4], own, direct * max(ZERO, of_bins[PEAK, bin_]))
        _add(tallies[HELD + band // 4], own, direct * held[bin_])
