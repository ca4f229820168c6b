"""What a network is told of one talker in one frame. All are logarithms of ratios, alike for any array and level."""

import math

import numpy as np

from sep_tracking.core.bins import smoothed
from sep_tracking.core.kernel import kernel
from sep_tracking.core.lanes import Lanes, across_sum, empty, lanes
from sep_tracking.separation import hermitian
from sep_tracking.separation.framing import VOICE_HZ

N_CUES = 15
N_OWN_CUES = 12  # The rest are the first network's verdicts, which only the second gets.
FILTERED_CUES = (1, 2, 3, 4, 5, 6, 7)  # Those that come from the beams.
LOG_UNIT = 4.0
N_MEANS = 4
_SLACK = 3e-3
_PLACE = (VOICE_HZ / 1500).astype(np.float32) ** 2


@kernel
def _odds(share: Lanes) -> Lanes:
    return (share + _SLACK) / (1.0001 - share + _SLACK)


@kernel
def describe(
    frame: np.ndarray,
    steering: np.ndarray,
    own: np.ndarray,
    beams: np.ndarray,
    mask: np.ndarray,
    rest: np.ndarray,
    means: np.ndarray,
) -> np.ndarray:
    """(N_CUES, bins). own, beams: the power of the talker's beam, and of all. mask, rest: the talker's, and nobody's.

    means: (N_MEANS, bins), renewed in place: the beam's power over 0.1 and 1.5 s, the mask, and the beam's level.
    """
    n_bins, per_mic = len(own), 1 / len(frame)
    result, bounded = empty((N_CUES, n_bins)), empty((2, n_bins))
    heard, along = lanes(hermitian.energy(frame)), lanes(hermitian.inner(steering, frame))
    cues, powers, past, place = lanes(result), lanes(bounded), lanes(means), lanes(_PLACE)
    mine, everybodys, masks, nobodys = lanes(own), lanes(beams), lanes(mask), lanes(rest)
    total = beam_total = 0.0
    for f in range(len(heard)):
        total += heard[f]
    least = 1e-7 * across_sum(total) / n_bins + hermitian.TINY
    for f in range(len(heard)):
        powers[0, f] = per_mic * heard[f] + least
        powers[1, f] = min(max(mine[f], 1e-4 * powers[0, f]), 100 * powers[0, f])
        beam_total += powers[1, f]
    nearby, level = lanes(smoothed(bounded, 3)), across_sum(beam_total) / n_bins
    for f in range(len(heard)):
        mic, beam = powers[0, f], powers[1, f]
        past[0, f] += 0.15 * (beam - past[0, f])
        past[1, f] = min(past[1, f] + 0.01 * (beam - past[1, f]), 1e4 * past[0, f])
        past[2, f] += 0.25 * (masks[f] + hermitian.TINY - past[2, f])
        past[3, f] = min(past[3, f] + 0.02 * (level - past[3, f]), 1e4 * level)
        cues[0, f], cues[1, f], cues[2, f] = _odds(masks[f]), beam / mic, 30 * beam / past[3, f] + 1e-4
        cues[3, f], cues[4, f] = beam / past[0, f] + _SLACK, beam / past[1, f] + _SLACK
        cues[5, f] = min(max(everybodys[f] - mine[f], _SLACK * beam) / beam, 1 / _SLACK)
        cues[6, f], cues[7, f] = nearby[1, f] / nearby[0, f], beam / nearby[1, f] + _SLACK
        cues[8, f] = _odds(min(per_mic**2 * (along[0, f] * along[0, f] + along[1, f] * along[1, f]) / mic, 1))
        cues[9, f], cues[10, f], cues[11, f] = _odds(nobodys[f]), _odds(past[2, f]), place[f]
    for row in range(N_CUES):
        for f in range(len(heard)):
            cues[row, f] = math.log(cues[row, f]) / LOG_UNIT if row < N_OWN_CUES else 0
    return result
