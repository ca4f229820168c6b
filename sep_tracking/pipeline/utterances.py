"""Cuts each speaker's voice into utterances."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sep_tracking.activity.labeller import is_crosstalk
from sep_tracking.activity.model import Model, load_model
from sep_tracking.core.geometry import angles_from_direction
from sep_tracking.core.settings import Settings, setting
from sep_tracking.core.values import NS_PER_S, Speaker, SpeakerAudio
from sep_tracking.pipeline.active_speaker import SPEAKING
from sep_tracking.pipeline.slices import Slice

_BEGINS_AT = 0.3  # As early as separation gives a voice; an utterance is kept only if its track reaches SPEAKING.
_GOES_ON_AT = 10 ** (-13 / 10)  # Of the utterance's mean power: such sound bridges a track that drops out.
_AUDIBLE_AT = 10 ** (-25 / 10)  # Of its loudest slice's power: where the words begin and end.
_TAIL_NS = NS_PER_S // 5
_SUSPECT_SHARE = 0.8
_LULL_SLICES = 5  # Longer than the closure of a plosive, so that a cut falls between words.


@dataclass(frozen=True)
class UtteranceSettings(Settings):
    utterance_pause_s: float = setting(
        0.5, "Silence that ends an utterance. Longer joins more phrases, and delays each.", low=0.1, high=10.0
    )
    longest_utterance_s: float = setting(
        28.0, "Longer speech is cut at a lull, losing nothing. Whisper takes 30 s.", low=2.0, high=300.0
    )
    drop_crosstalk: bool = setting(True, "Whether to drop an utterance that is only another speaker's, leaking.")


@dataclass(frozen=True)
class Utterance:
    """start_ns, end_ns: of the words. audio: those with pre-roll and tail; None when voices are not separated.

    azimuth_rad: the mean, in the rig's frame.
    """

    id: int
    start_ns: int
    end_ns: int
    azimuth_rad: float
    audio: SpeakerAudio | None


class _Part(NamedTuple):
    """One speaker's share of a slice."""

    stamp_ns: int
    end_ns: int
    samples: np.ndarray
    power: float
    speaking: float
    position_m: np.ndarray
    rival: np.ndarray  # The loudest other voice.
    is_under: bool  # Whether that is louder.


class _Turn:
    """An utterance that has not ended."""

    def __init__(self, speaker: Speaker, stamp_ns: int, model: Model | None) -> None:
        self._model = model
        self.parts: list[_Part] = []
        self.heard_ns = stamp_ns
        self._id, self._position_m = speaker.id, speaker.position_m
        self._total_power, self._n_spoken, self._is_sure = 0.0, 0, False

    @property
    def _faint(self) -> float:
        return _GOES_ON_AT * self._total_power / self._n_spoken

    def add(self, now: Slice, powers: dict[int, float], speaker: Speaker | None) -> None:
        samples, power, speaking = now.voice(self._id), powers.get(self._id, 0.0), speaker.speaking if speaker else 0.0
        if speaker and speaking >= _BEGINS_AT:
            self._position_m, self._is_sure = speaker.position_m, self._is_sure or speaking >= SPEAKING
            self._total_power, self._n_spoken = self._total_power + power, self._n_spoken + 1
        if speaking >= _BEGINS_AT or power > self._faint:
            self.heard_ns = now.end_ns
        rival = max((key for key in powers if key != self._id), key=powers.__getitem__, default=None)
        is_under = rival is not None and powers[rival] > power
        part = _Part(now.stamp_ns, now.end_ns, samples, power, speaking, self._position_m, now.voice(rival), is_under)
        self.parts.append(part)

    def cut(self) -> list[Utterance]:
        """Give what lies before the deepest lull of the last third."""
        first = 2 * len(self.parts) // 3
        lulls = np.convolve([part.power for part in self.parts[first:]], np.ones(_LULL_SLICES), "valid")
        at = min(first + int(lulls.argmin()) + _LULL_SLICES // 2, len(self.parts) - 1)
        head, self.parts = self.parts[:at], self.parts[at:]
        return self._utterance(head)

    def finish(self) -> list[Utterance]:
        return self._utterance([part for part in self.parts if part.stamp_ns < self.heard_ns + _TAIL_NS])

    def _utterance(self, parts: list[_Part]) -> list[Utterance]:
        peak = max((part.power for part in parts), default=0.0)
        if not parts or not self._is_sure or peak < self._faint:  # A cut can leave only the room's echo.
            return []
        samples, least = np.concatenate([part.samples for part in parts]), _AUDIBLE_AT * peak
        words = [part for part in parts if (part.power > least if len(samples) else part.speaking >= SPEAKING)]
        if not words or words[-1].end_ns == words[0].stamp_ns or self._is_leak(words):
            return []
        azimuths_rad = angles_from_direction(np.array([part.position_m for part in words]))[0]
        audio = SpeakerAudio(self._id, parts[0].stamp_ns, samples) if len(samples) else None
        azimuth_rad = float(np.angle(np.exp(1j * azimuths_rad).sum()))
        return [Utterance(self._id, words[0].stamp_ns, words[-1].end_ns, azimuth_rad, audio)]

    def _is_leak(self, words: list[_Part]) -> bool:
        """Only what lies under another voice nearly throughout is worth labelling."""
        if not self._model or np.mean([part.is_under for part in words]) < _SUSPECT_SHARE:
            return False
        return is_crosstalk(np.hstack([(part.samples, part.rival) for part in words]).T, self._model)


class Utterances:
    """An utterance begins with the slice in which its track speaks; the tracks' lead over the sound is the pre-roll."""

    def __init__(self, settings: UtteranceSettings) -> None:
        self._pause_ns = round(settings.utterance_pause_s * NS_PER_S)
        self._longest_ns = round(settings.longest_utterance_s * NS_PER_S)
        self._turns: dict[int, _Turn] = {}
        self._model = load_model() if settings.drop_crosstalk else None
        if self._model:
            is_crosstalk(np.ones((2048, 2), np.float32), self._model)  # Warm up.

    @property
    def heard_ns(self) -> dict[int, int]:
        """For each utterance under way, the oldest first: until when its speaker was heard."""
        return {key: turn.heard_ns for key, turn in self._turns.items()}

    def on_slice(self, now: Slice) -> list[Utterance]:
        speakers, ended = {speaker.id: speaker for speaker in now.speakers}, []
        for key, turn in list(self._turns.items()):
            if not 0 <= now.stamp_ns - turn.parts[-1].stamp_ns <= NS_PER_S:  # Time has jumped.
                ended += self._turns.pop(key).finish()
        for key, speaker in speakers.items():
            if speaker.speaking >= _BEGINS_AT and key not in self._turns:
                self._turns[key] = _Turn(speaker, now.stamp_ns, self._model)
        powers = {key: float(voice.dot(voice)) / now.n_samples for key, voice in now.voices.items()}
        for key, turn in list(self._turns.items()):
            turn.add(now, powers, speakers.get(key))
            if now.end_ns - turn.parts[0].stamp_ns > self._longest_ns:
                ended += turn.cut()
            if now.end_ns - turn.heard_ns >= self._pause_ns:
                ended += self._turns.pop(key).finish()
        return ended

    def flush(self) -> list[Utterance]:
        turns, self._turns = self._turns, {}
        return [utterance for turn in turns.values() for utterance in turn.finish()]
