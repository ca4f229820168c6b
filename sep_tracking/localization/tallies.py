"""What the sound from each direction is like: the bins' votes summed by band, under several weightings."""

import math

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.core.lanes import across_max, empty, lanes
from sep_tracking.core.layers import ZERO
from sep_tracking.localization.cues import EDGES, LEVEL, N_BANDS, ONSET, PEAK
from sep_tracking.localization.grid import N_BINS
from sep_tracking.localization.steering import vote

# The first row of each kind: votes of voice, of anything else, by loudness, of onsets, of harmonics, of held notes.
VOICE, REST, LOUD, ONSETS, HARMONIC, HELD, UNSHARED, N_TALLIES = np.cumsum([0, 8, 8, N_BANDS, 4, 4, 4, 1]).tolist()


@kernel
def _weightings(weights: np.ndarray, misfits: np.ndarray, of_bins: np.ndarray, held: np.ndarray) -> np.ndarray:
    """(6, bins), for the kinds in their order."""
    result = empty((6, N_BINS))
    kinds, voice, least, cues, lasting = lanes(result), lanes(weights), lanes(misfits), lanes(of_bins), lanes(held)
    for f in range(len(voice)):
        direct = vote(0.25 * least[f])
        kinds[0, f], kinds[1, f] = voice[f], direct * (1 - voice[f])
        kinds[2, f], kinds[3, f] = direct * math.exp(2 * min(cues[LEVEL, f], 3) - 1), direct * min(cues[ONSET, f], 1)
        kinds[4, f], kinds[5, f] = direct * cues[PEAK, f], direct * lasting[f]
        for kind in range(6):
            kinds[kind, f] *= kinds[kind, f] > 0.01
    return result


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
    kinds, scales = _weightings(weights, misfits, of_bins, held), empty((N_BINS,))
    sums, cast, favour = lanes(tallies), lanes(votes), lanes(np.sqrt(activity / activity.max()) + np.float32(0.1))
    for bin_ in range(N_BINS):
        top = ZERO
        for cells in range(len(favour)):
            top = max(top, cast[bin_, cells] * favour[cells])
        scales[bin_] = np.float32(1) / across_max(top)
    for band in range(N_BANDS):
        for cells in range(len(favour)):
            unshared = voice = rest = loud = onsets = harmonic = lasting = ZERO
            for bin_ in range(np.uint64(EDGES[band]), np.uint64(EDGES[band + 1])):
                own = cast[bin_, cells] * cast[bin_, cells] * scales[bin_]
                unshared += kinds[0, bin_] * cast[bin_, cells]
                voice, rest, loud = (
                    voice + kinds[0, bin_] * own,
                    rest + kinds[1, bin_] * own,
                    loud + kinds[2, bin_] * own,
                )
                onsets, harmonic = onsets + kinds[3, bin_] * own, harmonic + kinds[4, bin_] * own
                lasting += kinds[5, bin_] * own
            sums[UNSHARED, cells] += unshared
            sums[VOICE + band // 2, cells] += favour[cells] * voice
            sums[REST + band // 2, cells] += favour[cells] * rest
            sums[LOUD + band, cells] += favour[cells] * loud
            sums[ONSETS + band // 4, cells] += favour[cells] * onsets
            sums[HARMONIC + band // 4, cells] += favour[cells] * harmonic
            sums[HELD + band // 4, cells] += favour[cells] * lasting
