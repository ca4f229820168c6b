"""Puts the networks into the guided chain. They run once for each talker, with shared weights.

The second counts only as far as a voice has settled: a beam that is new, or lags behind a turn, misleads it.
"""

import math
from collections import deque
from collections.abc import Sequence
from functools import reduce
from weakref import WeakKeyDictionary

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.core.lanes import lanes, zeros
from sep_tracking.core.layers import HALF
from sep_tracking.core.rig import Rig
from sep_tracking.separation.framing import HELD_FRAMES, VOICE_HZ
from sep_tracking.separation.guided import GuidedSeparator
from sep_tracking.separation.learned.cues import N_MEANS, N_OWN_CUES, describe
from sep_tracking.separation.learned.network import N_STATES, Model, judge
from sep_tracking.separation.voice import Heard, Voice, gentle_gain

BEFORE, AFTER = range(2)
_FRAMES_AHEAD = (0, 2, 5)  # Whose first gains the second network hears.
_LEAST_SHARE = np.float32(0.1)  # A variance that is too sure makes the filter cancel the voice.
_LEAST_GAIN = 0.02


class _Memory:
    def __init__(self) -> None:
        self.means = list(zeros((2, N_MEANS, len(VOICE_HZ))))
        self.states = list(zeros((2, N_STATES, 1)))
        # For each held frame: the first network's gain, and the background's mask.
        self.held = deque([(np.zeros(len(VOICE_HZ), np.float32),) * 2] * (HELD_FRAMES + 1), HELD_FRAMES + 1)

    def cues(self, network: int, voice: Voice, heard: Heard, mask: np.ndarray, rest: np.ndarray) -> np.ndarray:
        powers = heard.powers[voice], heard.total
        return describe(heard.frame, voice.steering.vector, *powers, mask, rest, self.means[network])


class LearnedSeparator(GuidedSeparator):
    def __init__(self, rig: Rig, model: Model) -> None:
        super().__init__(rig)
        self._layers = model.before, model.after
        self._memories: WeakKeyDictionary[Voice, _Memory] = WeakKeyDictionary()

    def _estimate(self, voice: Voice, heard: Heard, mask: np.ndarray, rest: np.ndarray) -> Sequence[np.ndarray]:
        memory = self._memories.get(voice) or self._memories.setdefault(voice, _Memory())
        if not heard.is_intact:  # The networks would remember it.
            memory.held.append((mask, rest))
            return super()._estimate(voice, heard, mask, rest)
        verdicts = self._judge(
            BEFORE, voice, heard, memory.cues(BEFORE, voice, heard, mask, rest), memory.states[BEFORE]
        )
        better, gain = verdicts[0], verdicts[1]
        memory.held.append((gain, rest))
        return better, HALF * (mask + better), gain + _LEAST_SHARE

    def _dry_share(self, shares: list[np.ndarray]) -> np.ndarray:
        return reduce(np.maximum, shares) if shares else super()._dry_share(shares)

    def _gain(self, voice: Voice, heard: Heard) -> np.ndarray:
        if not heard.is_intact:
            return super()._gain(voice, heard)
        memory, mask = self._memories[voice], voice.held_mask()
        cues = memory.cues(AFTER, voice, heard, mask, memory.held[0][1])
        for row, ahead in enumerate(_FRAMES_AHEAD, N_OWN_CUES):
            cues[row] = memory.held[ahead][0]
        return _blended(mask, self._judge(AFTER, voice, heard, cues, memory.states[AFTER])[1], voice.settled / 2)

    def _judge(self, network: int, voice: Voice, heard: Heard, cues: np.ndarray, state: np.ndarray) -> np.ndarray:
        """Training listens in here."""
        return judge(self._layers[network], cues, state)


@kernel
def _blended(mask: np.ndarray, gain: np.ndarray, say: float) -> np.ndarray:
    """Alone, the network now and then suppresses a talker firmly; the mixture's gentle gain errs elsewhere."""
    result = gentle_gain(mask)
    plain, learned = lanes(result), lanes(gain)
    for f in range(len(plain)):
        plain[f] *= math.exp(say * math.log((_LEAST_GAIN + (1 - _LEAST_GAIN) * learned[f]) / plain[f]))
    return result
