"""Separation guided by the tracks: dereverberation, masks from a spatial mixture, a beamformer for each talker."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from sep_tracking.core.rig import Rig
from sep_tracking.core.values import Speaker
from sep_tracking.separation import hermitian, mixture
from sep_tracking.separation.beamformer import Beamformer
from sep_tracking.separation.dereverberation import Dereverberator
from sep_tracking.separation.framing import HELD_FRAMES, HOP_S, N_BINS, VOICE_BINS, VOICE_HZ
from sep_tracking.separation.steering import Steering

_REFRESH_EVERY = 2
_REMEMBERED = 16
_SEED = 1.0
_MASK_POWER = 2
_GAIN_POWER = 0.3
_LEAST_GAIN = 0.05
_BASS = np.interp(VOICE_HZ, [55, 100], [0, 1]).astype(np.float32)


class _Voice:
    """All that is known about one track's sound."""

    def __init__(self, rig: Rig, diffuse: np.ndarray, speaker: Speaker) -> None:
        self._steering = Steering(rig, speaker)
        self.spatial = mixture.SpatialClass(diffuse)
        self.beamformer = Beamformer(len(diffuse), len(VOICE_HZ))
        self.newest_frame = -np.inf

    def refresh(self, speaker: Speaker, elapsed_s: float) -> None:
        self._vector = self._steering.follow(speaker, elapsed_s)
        self.spatial.refresh(self._vector)
        self.beamformer.refresh(self._vector)

    def learn(self, frame: np.ndarray, mask: np.ndarray) -> None:
        variance = mask * hermitian.energy(self.beamformer.apply(frame)[None])
        self.beamformer.learn(frame, self._vector, variance, mask**_MASK_POWER)
        self.spatial.learn(frame, mask)


class GuidedSeparator:
    """Learns from the newest frame, and filters the one HELD_FRAMES before it."""

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        n_mics, n_bins = len(rig.channels), len(VOICE_HZ)
        self._dereverberator = Dereverberator(n_mics, n_bins)
        self._diffuse = mixture.diffuse_field(rig.microphones_m)
        self._background = mixture.SpatialClass(self._diffuse)
        self._voices: dict[int, _Voice] = {}
        self._held = deque([np.zeros((n_mics, 2, n_bins), np.float32)] * (HELD_FRAMES + 1), HELD_FRAMES + 1)
        self._n_frames = 0

    def process(self, spectrum: np.ndarray, talkers: Sequence[Speaker]) -> dict[int, np.ndarray]:
        self._held.append(self._dereverberator.process(hermitian.split(spectrum[VOICE_BINS].T)))
        self._n_frames += 1
        voices = [self._voice_of(talker) for talker in talkers]
        if self._n_frames % _REFRESH_EVERY == 0:
            self._background.refresh(None)
        classes = [*(voice.spatial for voice in voices), self._background]
        for index, frame in enumerate(self._held, self._n_frames - HELD_FRAMES):
            if any(voice.newest_frame < index for voice in voices):
                masks = mixture.masks(classes, frame, index)
                for voice, mask in zip(voices, masks, strict=False):
                    if voice.newest_frame < index:
                        voice.newest_frame = index
                        if frame.any():
                            voice.learn(frame, mask)
        frame = self._held[0]
        masks = mixture.masks(classes, frame, self._n_frames - HELD_FRAMES)
        if frame.any():
            self._background.learn(frame, masks[-1])
        spectra = np.zeros((len(voices), N_BINS), np.complex64)
        for out, voice, mask in zip(spectra, voices, masks, strict=False):
            gain = _BASS * np.maximum(mask**_GAIN_POWER, _LEAST_GAIN)
            out[VOICE_BINS] = hermitian.joined(voice.beamformer.apply(frame) * gain)
        return {talker.id: out for talker, out in zip(talkers, spectra, strict=True)}

    def _voice_of(self, talker: Speaker) -> _Voice:
        voice = self._voices.pop(talker.id, None) or _Voice(self._rig, self._diffuse, talker)
        n_missed = self._n_frames - 1 - voice.newest_frame
        if n_missed:
            recent = [v.spatial.heard for v in self._voices.values() if v.newest_frame >= self._n_frames - 1]
            voice.beamformer.resume(np.float32(_SEED) * sum(recent, self._background.heard), n_missed)
            voice.refresh(talker, n_missed * HOP_S)
        elif self._n_frames % _REFRESH_EVERY == 0:
            voice.refresh(talker, _REFRESH_EVERY * HOP_S)
        self._voices[talker.id] = voice
        oldest = next(iter(self._voices))
        if len(self._voices) > _REMEMBERED and self._voices[oldest].newest_frame < self._n_frames - 1:
            del self._voices[oldest]
        return voice
