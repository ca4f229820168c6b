"""The votes that the weighted bins of the last few frames cast for each direction."""

from typing import NamedTuple

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.core.layers import ONE, ZERO
from sep_tracking.localization.grid import N_BINS, Grid
from sep_tracking.localization.steering import pooled_misfit, vote

N_FRAMES = 6  # 0.1 s: long enough for a syllable, short enough to follow a walker.
N_VOICE_BANDS, N_TALLIES = 4, 6
_VOICE_BAND = np.digitize(np.arange(N_BINS), [22, 55, 120])
_LEAST_WEIGHT = 0.03


class Ballot(NamedTuple):
    """For each of the frames, in a ring, its first `counts[frame]` rows are the bins that carry any weight."""

    counts: np.ndarray  # (frames,)
    bins: np.ndarray  # (frames, rows)
    weights: np.ndarray  # (frames, rows)
    least: np.ndarray  # (frames, rows) misfit
    phasors: np.ndarray  # (frames, rows, mics) complex
    votes: np.ndarray  # (frames, rows, cells)


def empty_ballot(grid: Grid) -> Ballot:
    rows = (N_FRAMES, N_BINS)
    return Ballot(
        np.zeros(N_FRAMES, np.int64),
        np.zeros(rows, np.int64),
        np.zeros(rows, np.float32),
        np.zeros(rows, np.float32),
        np.zeros((*rows, len(grid.offsets_m)), np.complex64),
        np.zeros((*rows, len(grid.points)), np.float32),
    )


@kernel
def cast(
    ballot: Ballot,
    frame: int,
    weights: np.ndarray,
    onsets: np.ndarray,
    phasors: np.ndarray,
    beams: np.ndarray,
    least: np.ndarray,
    width: np.ndarray,
    tallies: np.ndarray,
) -> None:
    """Replace one frame of the ballot, and add its votes to `tallies` (N_TALLIES, cells).

    The tallies are those of voices in four bands, then those of any onset in two: music and knocks have only these.
    """
    n_mics, row = phasors.shape[1], 0
    for bin_ in range(N_BINS):
        voice, inverse, floor = weights[bin_], ONE / width[bin_], least[bin_]
        onset = min(ONE, max(ZERO, onsets[bin_])) * vote(np.float32(0.25) * floor * inverse)
        if max(voice, np.float32(0.3) * onset) < _LEAST_WEIGHT:
            continue
        votes, beam, band = ballot.votes[frame, row], beams[bin_], _VOICE_BAND[bin_]
        of_voices, of_onsets = tallies[band], tallies[N_VOICE_BANDS + band // 2]
        for cell in range(len(votes)):
            votes[cell] = vote((pooled_misfit(beam[cell], n_mics) - floor) * inverse)
        for cell in range(len(votes)):
            of_voices[cell] += voice * votes[cell]
            of_onsets[cell] += onset * votes[cell]
        if voice >= _LEAST_WEIGHT:
            ballot.bins[frame, row], ballot.weights[frame, row], ballot.least[frame, row] = bin_, voice, floor
            for mic in range(n_mics):
                ballot.phasors[frame, row, mic] = complex(phasors[0, mic, bin_], phasors[1, mic, bin_])
            row += 1
    ballot.counts[frame] = row
