"""Separation guided by the tracks: dereverberation, masks from a spatial mixture, a beamformer for each talker."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from sep_tracking.core.lanes import zeros
from sep_tracking.core.rig import Rig
from sep_tracking.core.values import Speaker
from sep_tracking.separation.dereverberation import Dereverberator
from sep_tracking.separation.framing import HELD_FRAMES, HOP_S, SILENCE, VOICE_HZ, mean_between, voice_frame
from sep_tracking.separation.mixture import Component, assign
from sep_tracking.separation.prior import Prior
from sep_tracking.separation.voice import SPEECH_BAND, Heard, Voice, gentle_gain

REMEMBERED_VOICES = 16
_REFRESH_FRAMES = 4
_LIGHT_STRIDES = 4, 2  # Of the frames that are learned from, and filtered. The window also adds up at twice the hop.
_OTHERS_WEIGHT = 5.0
_WHOLE = np.ones(len(VOICE_HZ), np.float32)


class GuidedSeparator:
    """Learns from the newest frame and filters the oldest that it holds, so each filter has heard 176 ms ahead."""

    def __init__(self, rig: Rig, *, is_light: bool = False) -> None:
        """is_light: leave the reverberation in, and use a few of the frames, which overlap by three quarters."""
        self._rig, (self._stride, self._output_stride) = rig, _LIGHT_STRIDES if is_light else (1, 1)
        self._refresh_frames = _REFRESH_FRAMES * self._stride
        n_mics, n_bins = len(rig.channels), len(VOICE_HZ)
        self._dereverberator = None if is_light else Dereverberator(n_mics, n_bins)
        self._prior = Prior(rig)
        self._background = Component(self._prior, n_mics, n_bins)
        self._voices: dict[int, Voice] = {}  # The longest silent first.
        self._held = deque([(zeros((n_mics, 2, n_bins)), False)] * (HELD_FRAMES + 1), HELD_FRAMES + 1)
        self._newest_frame = -1

    def process(self, spectrum: np.ndarray, talkers: Sequence[Speaker], is_intact: bool) -> dict[int, np.ndarray]:
        self._newest_frame += 1
        frame = voice_frame(np.ascontiguousarray(spectrum.T))
        if self._dereverberator:
            frame = self._dereverberator.process(frame, is_intact)
        self._held.append((frame, is_intact))
        is_due = self._newest_frame % self._stride == 0
        if is_intact and is_due:
            self._prior.learn_levels(frame)
        if self._newest_frame % self._refresh_frames == 0:
            self._prior.refresh()
            self._background.refresh(None)
        voices = [self._refreshed_voice(talker) for talker in talkers]
        while len(self._voices) > max(REMEMBERED_VOICES, len(voices)):
            del self._voices[next(iter(self._voices))]

        (oldest, oldest_is_intact), shares = self._held[0], []
        if voices:  # A voice that has just come on catches up with all the held frames.
            n_unseen = int(min(self._newest_frame - min(voice.newest_frame for voice in voices), len(self._held)))
            for age in reversed(range(n_unseen)):
                shares = self._learn(voices, age)
        elif oldest_is_intact and is_due:  # Newer frames may hold a talker whom the tracker has yet to report.
            self._background.hear(oldest, np.empty_like(_WHOLE))
            self._background.learn(oldest, _WHOLE)
        if self._dereverberator:
            self._dereverberator.learn(self._dry_share(shares))
        if self._newest_frame % self._output_stride:
            return {talker.id: SILENCE for talker in talkers}
        heard = Heard(oldest, oldest_is_intact, self._newest_frame - HELD_FRAMES, voices)
        return {
            talker.id: voice.spectrum(heard.beams[voice], self._gain(voice, heard), self._output_stride)
            for talker, voice in zip(talkers, voices, strict=True)
        }

    def _estimate(self, voice: Voice, heard: Heard, mask: np.ndarray, rest: np.ndarray) -> Sequence[np.ndarray]:
        """The masks that the mixture and the beam learn from, and the voice's share of its beam's power."""
        return mask, mask, mask

    def _dry_share(self, shares: list[np.ndarray]) -> np.ndarray:
        """The talkers' variance over the dereverberated power, given each one's share of their beam."""
        return _WHOLE

    def _gain(self, voice: Voice, heard: Heard) -> np.ndarray:
        return gentle_gain(voice.held_mask())

    def _refreshed_voice(self, talker: Speaker) -> Voice:
        voice = self._voices.pop(talker.id, None) or Voice(self._rig, self._prior, talker)
        if n_missed := self._newest_frame - 1 - voice.newest_frame:
            others = [v.component.heard for v in self._voices.values() if v.newest_frame == self._newest_frame - 1]
            voice.beamformer.resume(n_missed, _OTHERS_WEIGHT * sum(others, self._background.heard))
            voice.refresh(talker, n_missed * HOP_S)
        elif self._newest_frame % self._refresh_frames == 0:
            voice.refresh(talker, self._refresh_frames * HOP_S)
        voice.speaking = talker.speaking
        self._voices[talker.id] = voice
        return voice

    def _learn(self, voices: Sequence[Voice], age: int) -> list[np.ndarray]:
        (frame, is_intact), index = self._held[-1 - age], self._newest_frame - age
        if index % self._stride:
            for voice in voices:
                if voice.newest_frame < index:
                    voice.hold(None, index)
            return []
        masks = assign([*(voice.component for voice in voices), self._background], frame)
        heard, shares, rest = Heard(frame, is_intact, index, voices), [], masks[-1]
        for k, voice in enumerate(voices):
            if voice.newest_frame < index:
                voice.hold(mask := masks[k], index)
                for_mixture, for_beam, share = self._estimate(voice, heard, mask, rest)
                shares.append(share)
                if is_intact:
                    voice.component.learn(frame, for_mixture)
                    voice.beamformer.learn(frame, voice.steering.vector, heard.powers[voice], share, for_beam)
        if is_intact and age == 0:
            self._prior.learn_tolerance(rest)
            # Mostly from the talkers' pauses, or it would take over the bands that the prior fits badly.
            self._background.learn(frame, rest, mean_between(rest, SPEECH_BAND) ** 2)
        return shares
