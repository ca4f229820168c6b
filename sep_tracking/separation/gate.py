"""Decides whose voices are worked on."""

from collections.abc import Sequence

from sep_tracking.core.values import Speaker
from sep_tracking.separation.framing import HELD_FRAMES, HOP_S

_OPENS_AT = 0.3


class Gate:
    """Opens for a track that speaks, and stays open while the track's speaking probability drops out."""

    def __init__(self, hold_s: float) -> None:
        self._open_frames = HELD_FRAMES + 1 + round(hold_s / HOP_S)
        self._open: dict[int, tuple[Speaker, int]] = {}

    def step(self, speakers: Sequence[Speaker]) -> list[Speaker]:
        """The talkers of the next frame, by id. One whose track has gone stays until its held frames are out."""
        before = self._open
        self._open = {key: (talker, min(left, HELD_FRAMES + 1) - 1) for key, (talker, left) in before.items()}
        for speaker in speakers:
            if speaker.speaking >= _OPENS_AT:
                self._open[speaker.id] = (speaker, self._open_frames)
            elif speaker.id in before:
                self._open[speaker.id] = (speaker, before[speaker.id][1] - 1)
        self._open = {key: entry for key, entry in sorted(self._open.items()) if entry[1] > 0}
        return [talker for talker, _ in self._open.values()]
