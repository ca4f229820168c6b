"""Whom a robot should look at."""

from sep_tracking.core.values import Speaker, SpeakerSet

SPEAKING = 0.5  # The probability from which a person counts as speaking.


class ActiveSpeaker:
    """Whoever has the floor keeps it until they pause, so that a head does not swing between overlapping voices."""

    def __init__(self) -> None:
        self._id: int | None = None

    def update(self, speakers: SpeakerSet) -> Speaker | None:
        """The active speaker, or None while nobody speaks."""
        talking = (speaker for speaker in speakers.speakers if speaker.speaking >= SPEAKING)
        active = max(talking, key=lambda speaker: (speaker.id == self._id, speaker.speaking), default=None)
        if active is not None:  # After a shared pause, the floor returns to whoever had it.
            self._id = active.id
        return active
