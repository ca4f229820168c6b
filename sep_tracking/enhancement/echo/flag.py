"""When to shut the microphones, given only word of when the robot speaks."""

from collections import deque

import numpy as np

from sep_tracking.core.values import CHUNK_SAMPLES, NS_PER_S, SAMPLE_NS
from sep_tracking.enhancement.echo.signature import Signature

_LATEST_NS = NS_PER_S * 6 // 10  # How long a sound like the robot's waits for the flag to claim it.
_RINGING_NS = NS_PER_S // 5
_NEVER_NS = -(2**62)


class SpeakingFlag:
    """Flags often come late or end early, so once the loudspeaker has been heard its own sound shuts them too."""

    def __init__(self, n_mics: int, tail_s: float) -> None:
        self._tail_ns = round(tail_s * NS_PER_S)
        self._signature = Signature(n_mics)
        self._changes: deque[tuple[int, bool]] = deque(maxlen=1000)
        self.was_set = self._is_up = self._has_learned = False
        self._until_ns = _NEVER_NS
        self._unclaimed_ns = 0

    def set(self, stamp_ns: int, is_speaking: bool) -> None:
        self.was_set = True
        self._changes.append((stamp_ns, is_speaking))

    def go_back(self) -> None:
        """Time has jumped back: what was said before holds from now."""
        self._changes = deque(((_NEVER_NS, is_up) for _, is_up in self._changes), self._changes.maxlen)
        self._until_ns = _NEVER_NS

    def shuts(self, stamp_ns: int, heard: np.ndarray) -> bool:
        """Whether a block (mics, CHUNK_SAMPLES) may hold the robot's voice."""
        end_ns, was_up = stamp_ns + CHUNK_SAMPLES * SAMPLE_NS, self._is_up
        # A flag that rises counts at once: the audio that is still on its way makes up for some of its lateness.
        while self._changes and (self._changes[0][1] or self._changes[0][0] < end_ns):
            self._is_up = self._changes.popleft()[1]
            was_up |= self._is_up
        if was_up:
            self._signature.learn(heard)
            self._until_ns, self._unclaimed_ns, self._has_learned = end_ns + self._tail_ns, 0, True
        elif self._has_learned and self._signature.matches(heard):
            self._until_ns = max(self._until_ns, end_ns + _RINGING_NS)
            self._unclaimed_ns += end_ns - stamp_ns
            if self._unclaimed_ns > _LATEST_NS:  # Somebody else sounds like that.
                self._signature.forget()
                self._has_learned = False
        elif stamp_ns >= self._until_ns:
            self._unclaimed_ns = 0
        return stamp_ns < self._until_ns
