"""Separation guided by the tracks: dereverberation, masks from a spatial mixture, a beamformer for each talker."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from sep_tracking.core.rig import Rig
from sep_tracking.core.values import Speaker
from sep_tracking.separation import hermitian
from sep_tracking.separation.beamformer import Beamformer
from sep_tracking.separation.dereverberation import Dereverberator
from sep_tracking.separation.framing import HELD_FRAMES, HOP_S, N_BINS, VOICE_BINS, VOICE_HZ, bins_between, smoothed
from sep_tracking.separation.mixture import Component, assign
from sep_tracking.separation.prior import Prior
from sep_tracking.separation.steering import Steering

REMEMBERED_VOICES = 16
_REFRESH_FRAMES = 4

# What was learned fades to 1 / e while a talker moves this far round the array.
_MASK_MEMORY_RAD = math.radians(10)
_BEAM_MEMORY_RAD = math.radians(20)

_SPEECH_BAND = bins_between(0, 4000)
_PRESENCE_WEIGHT = 0.3
_OTHERS_WEIGHT = 5.0
_VARIANCE_REACH, _VARIANCE_SPREAD = 16, 0.1
_GAIN_POWER, _LEAST_MASK = 0.3, 0.005
_BASS_GAIN = np.interp(VOICE_HZ, [55, 100], [0, 1]).astype(np.float32)


class _Voice:
    """All that is known about one track's sound."""

    def __init__(self, rig: Rig, prior: Prior, speaker: Speaker) -> None:
        self._prior = prior
        self._steering = Steering(rig, speaker)
        self.component = Component(prior, len(rig.channels), len(VOICE_HZ))
        self.beamformer = Beamformer(rig, len(VOICE_HZ))
        self.masks = deque([np.zeros(len(VOICE_HZ), np.float32)] * (HELD_FRAMES + 2), HELD_FRAMES + 2)
        self.newest_frame = -math.inf

    def refresh(self, speaker: Speaker, elapsed_s: float) -> None:
        if moved_rad := self._steering.follow(speaker, elapsed_s):
            self.component.heard *= math.exp(-moved_rad / _MASK_MEMORY_RAD)
            self.beamformer.fade(math.exp(-moved_rad / _BEAM_MEMORY_RAD))
        self.component.refresh(self._steering.vector)
        self.beamformer.refresh(self._steering.vector, self._prior.levels)

    def learn(self, frame: np.ndarray, power: np.ndarray, mask: np.ndarray) -> None:
        # A band that the prior fits badly wins no bins, so it also learns from frames that are the talker's elsewhere.
        self.component.learn(frame, power, mask + _PRESENCE_WEIGHT * float(mask[_SPEECH_BAND].mean()) ** 2)
        variance = mask * hermitian.energy(self.beamformer.apply(frame)[None])
        variance += _VARIANCE_SPREAD * smoothed(variance[None], _VARIANCE_REACH)[0]
        self.beamformer.learn(frame, self._steering.vector, variance, mask)

    def spectrum(self, oldest_frame: np.ndarray) -> np.ndarray:
        """The beam, under a gentle mask: a harder one costs more in intelligibility than it removes."""
        mask = smoothed((self.masks[0] + self.masks[1] + self.masks[2])[None], 1)[0] / 3
        gain = _BASS_GAIN * (mask + _LEAST_MASK) ** _GAIN_POWER
        spectrum = np.zeros(N_BINS, np.complex64)
        spectrum.real[VOICE_BINS], spectrum.imag[VOICE_BINS] = self.beamformer.apply(oldest_frame) * gain
        return spectrum


class GuidedSeparator:
    """Learns from the newest frame and filters the oldest that it holds, so each filter has heard 176 ms ahead."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        n_mics, n_bins = len(rig.channels), len(VOICE_HZ)
        self._dereverberator = Dereverberator(n_mics, n_bins)
        self._prior = Prior(rig)
        self._background = Component(self._prior, n_mics, n_bins)
        self._voices: dict[int, _Voice] = {}  # The longest silent first.
        self._held = deque([np.zeros((n_mics, 2, n_bins), np.float32)] * (HELD_FRAMES + 1), HELD_FRAMES + 1)
        self._newest_frame = -1

    def process(self, spectrum: np.ndarray, talkers: Sequence[Speaker]) -> dict[int, np.ndarray]:
        self._newest_frame += 1
        self._held.append(self._dereverberator.process(hermitian.split(spectrum[VOICE_BINS].T)))
        self._prior.learn_levels(self._held[-1])
        if self._newest_frame % _REFRESH_FRAMES == 0:
            self._prior.refresh()
            self._background.refresh(None)
        voices = [self._refreshed_voice(talker) for talker in talkers]
        while len(self._voices) > max(REMEMBERED_VOICES, len(voices)):
            del self._voices[next(iter(self._voices))]

        oldest = self._held[0]
        if voices:  # A voice that has just come on catches up with all the held frames.
            n_unseen = int(min(self._newest_frame - min(voice.newest_frame for voice in voices), len(self._held)))
            for age in reversed(range(n_unseen)):
                self._learn(voices, age)
        elif oldest.any():  # Newer frames may hold a talker whom the tracker has yet to report.
            self._background.learn(oldest, self._background.power(oldest), np.ones(len(VOICE_HZ), np.float32))
        return {talker.id: voice.spectrum(oldest) for talker, voice in zip(talkers, voices, strict=True)}

    def _refreshed_voice(self, talker: Speaker) -> _Voice:
        voice = self._voices.pop(talker.id, None) or _Voice(self._rig, self._prior, talker)
        if n_missed := self._newest_frame - 1 - voice.newest_frame:
            others = [v.component.heard for v in self._voices.values() if v.newest_frame == self._newest_frame - 1]
            voice.beamformer.resume(n_missed, _OTHERS_WEIGHT * sum(others, self._background.heard))
            voice.refresh(talker, n_missed * HOP_S)
        elif self._newest_frame % _REFRESH_FRAMES == 0:
            voice.refresh(talker, _REFRESH_FRAMES * HOP_S)
        self._voices[talker.id] = voice
        return voice

    def _learn(self, voices: Sequence[_Voice], age: int) -> None:
        frame, index = self._held[-1 - age], self._newest_frame - age
        is_sound = frame.any()  # Digital silence has no direction.
        components = [*(voice.component for voice in voices), self._background]
        powers = [component.power(frame) for component in components]
        *masks, rest = assign(components, powers)
        for voice, power, mask in zip(voices, powers, masks, strict=False):
            if voice.newest_frame < index:
                voice.newest_frame = index
                voice.masks.append(mask)
                if is_sound:
                    voice.learn(frame, power, mask)
        if is_sound and age == 0:
            self._prior.learn_tolerance(sum(masks[1:], masks[0]))
            # Mostly from the talkers' pauses, or it would take over the bands that the prior fits badly.
            self._background.learn(frame, powers[-1], rest * float(rest[_SPEECH_BAND].mean()) ** 2)
