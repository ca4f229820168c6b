"""What guided separation knows about one track's sound."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from sep_tracking.core.bins import smoothed
from sep_tracking.core.kernel import kernel
from sep_tracking.core.lanes import empty, lanes
from sep_tracking.core.rig import Rig
from sep_tracking.core.values import Speaker
from sep_tracking.separation import hermitian
from sep_tracking.separation.beamformer import Beamformer
from sep_tracking.separation.framing import (
    FIRST_BIN,
    HELD_FRAMES,
    HOP_S,
    N_BINS,
    VOICE_HZ,
    bins_between,
    kept_per_frame,
    mean_between,
)
from sep_tracking.separation.mixture import Component
from sep_tracking.separation.prior import Prior
from sep_tracking.separation.steering import Steering

# What was learned fades to 1 / e while a talker moves this far round the array.
_MASK_MEMORY_RAD = math.radians(10)
_BEAM_MEMORY_RAD = math.radians(20)
_SETTLING_S = 2.0

SPEECH_BAND = bins_between(0, 4000)
_GAIN_POWER, _LEAST_MASK = 0.3, 0.005

# Presence is the recent peak of the share of the speech band that a talker wins, plus some of the track's speaking
# probability. It tells a track that has dropped out from a turn that has ended, where only other voices would leak.
_PRESENCES = (0.06, 0.12)
_TRACK_WEIGHT = 0.25
_PRESENCE_KEPT = kept_per_frame(0.25)

_BASS_GAIN = np.interp(VOICE_HZ, [55, 100], [0, 1]).astype(np.float32)


class Voice:
    def __init__(self, rig: Rig, prior: Prior, speaker: Speaker) -> None:
        self._prior = prior
        self.steering = Steering(rig, speaker)
        self.component = Component(prior, len(rig.channels), len(VOICE_HZ))
        self.beamformer = Beamformer(rig, len(VOICE_HZ))
        self._masks = deque([np.zeros(len(VOICE_HZ), np.float32)] * (HELD_FRAMES + 2), HELD_FRAMES + 2)
        self.newest_frame = -math.inf
        self.speaking = self._presence = 0.0
        self.settled = 0.0  # Nears 1 as the filter learns, and falls as the talker moves round the array.

    def refresh(self, speaker: Speaker, elapsed_s: float) -> None:
        if moved_rad := self.steering.follow(speaker, elapsed_s):
            self.component.heard *= math.exp(-moved_rad / _MASK_MEMORY_RAD)
            self.beamformer.fade(kept := math.exp(-moved_rad / _BEAM_MEMORY_RAD))
            self.settled *= kept
        self.component.refresh(self.steering.vector)
        self.beamformer.refresh(self.steering.vector, self._prior.levels)

    def hold(self, mask: np.ndarray | None, index: int) -> None:
        """Keep the mask of the frame with this index until that frame is filtered. None repeats the last one."""
        self._presence *= _PRESENCE_KEPT ** (index - self.newest_frame)
        if mask is not None:
            self._presence = max(self._presence, mean_between(mask, SPEECH_BAND) + _TRACK_WEIGHT * self.speaking)
        self._masks.append(self._masks[-1] if mask is None else mask)
        self.settled += HOP_S / _SETTLING_S * (1 - self.settled)
        self.newest_frame = index

    def held_mask(self) -> np.ndarray:
        """The oldest frame's, smoothed."""
        return _blurred(self._masks[0], self._masks[1], self._masks[2])

    def spectrum(self, beam: np.ndarray, gain: np.ndarray, scale: float) -> np.ndarray:
        presence = min(max((self._presence - _PRESENCES[0]) / (_PRESENCES[1] - _PRESENCES[0]), 0.0), 1.0)
        return _spectrum(beam, gain, scale * presence)


class Heard:
    """A split frame, its index, each voice's beam of it and that beam's power, and the power of all beams together."""

    def __init__(self, frame: np.ndarray, is_intact: bool, index: int, voices: Sequence[Voice]) -> None:
        self.frame, self.is_intact, self.index = frame, is_intact, index
        self.beams, self.powers, self.total = {}, {}, np.zeros(len(VOICE_HZ), np.float32)
        for voice in voices:
            self.beams[voice], self.powers[voice] = _beam(voice.beamformer.weights, frame, self.total)


@kernel
def _beam(weights: np.ndarray, frame: np.ndarray, total: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    beam = hermitian.inner(weights, frame)
    power = hermitian.energy(beam)
    for f in range(len(total)):
        total[f] += power[f]
    return beam, power


@kernel
def _blurred(before: np.ndarray, now: np.ndarray, after: np.ndarray) -> np.ndarray:
    return smoothed((before + now + after) / np.float32(3), 1)


@kernel
def gentle_gain(mask: np.ndarray) -> np.ndarray:
    """A harder one costs more in intelligibility than it removes."""
    result = empty((len(mask),))
    gain, masks = lanes(result), lanes(mask)
    for f in range(len(gain)):
        gain[f] = math.exp(_GAIN_POWER * math.log(masks[f] + _LEAST_MASK))
    return result


@kernel
def _spectrum(beam: np.ndarray, gain: np.ndarray, presence: float) -> np.ndarray:
    spectrum = np.zeros(N_BINS, np.complex64)
    parts = spectrum[FIRST_BIN:].view(np.float32)
    for f in range(len(gain)):
        factor = _BASS_GAIN[f] * gain[f] * np.float32(presence)
        parts[2 * f], parts[2 * f + 1] = factor * beam[0, f], factor * beam[1, f]
    return spectrum
