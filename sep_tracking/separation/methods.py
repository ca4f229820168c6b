"""The separation methods by name, and what each must do."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from sep_tracking.core.rig import Rig
from sep_tracking.core.values import Speaker
from sep_tracking.separation.guided import GuidedSeparator


class Separator(Protocol):
    def process(self, spectrum: np.ndarray, talkers: Sequence[Speaker], is_intact: bool) -> dict[int, np.ndarray]:
        """Take the next (N_BINS, n_mics) spectrum; give each talker's (N_BINS,) of HELD_FRAMES earlier, by id.

        A spectrum that is not intact must be passed on, but not learned from.
        """


METHODS: dict[str, Callable[[Rig], Separator]] = {"guided": GuidedSeparator}
