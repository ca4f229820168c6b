"""Runs the real tracker and the separator as it now is, and notes what its networks see. Only some bins are kept."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from sep_tracking.core.rig import Rig
from sep_tracking.core.stft import Stft
from sep_tracking.core.values import SAMPLE_NS, SpeakerSet
from sep_tracking.lab.metrics import listen
from sep_tracking.pipeline.pairing import SET_LAG_NS
from sep_tracking.separation import hermitian
from sep_tracking.separation.framing import FRAME_SAMPLES, HOP_SAMPLES, VOICE_BINS, VOICE_HZ
from sep_tracking.separation.gate import Gate
from sep_tracking.separation.learned.network import N_POOLED, POOLING, Model
from sep_tracking.separation.learned.separator import AFTER, BEFORE, LearnedSeparator
from sep_tracking.separation.voice import Heard, Voice
from sep_tracking.separation.voices import Voices

Example = dict[str, np.ndarray]
N_FRAMES, N_KEPT_BINS, N_KEPT_MICS = 128, 40, 4
_CHANCES = 1 / (VOICE_HZ + 600) / np.sum(1 / (VOICE_HZ + 600))
_LEAST_FIT = 0.15  # A track whose beam holds less of any talker is nobody's.


class _Witness(LearnedSeparator):
    """direct: (frames, talkers, mics, kept bins) the clean spectra; there may be no talkers."""

    def __init__(self, rig: Rig, model: Model, bins: np.ndarray, direct: np.ndarray) -> None:
        super().__init__(rig, model)
        self._bins, self._direct = bins, direct
        self.notes: dict[Voice, tuple[dict[int, Example], ...]] = defaultdict(lambda: ({}, {}))

    def _judge(self, network: int, voice: Voice, heard: Heard, cues: np.ndarray, state: np.ndarray) -> np.ndarray:
        weights = hermitian.joined(voice.beamformer.weights[..., self._bins]).conj()
        frame = hermitian.joined(heard.frame[..., self._bins])
        self.notes[voice][network][heard.index] = {
            "bands": (cues[:N_POOLED] @ POOLING).ravel().astype(np.float16),
            "cues": cues[:, self._bins].T.astype(np.float16),
            "beam": (weights * frame).sum(axis=0),
            "clean": (weights * self._direct[heard.index]).sum(axis=1),
            "frame": frame[:N_KEPT_MICS].T,
        }
        return super()._judge(network, voice, heard, cues, state)


def _coloured(clean: np.ndarray, heard: np.ndarray) -> np.ndarray:
    """The part of (frames, bins) that the direct sound explains by a short filter: early echoes count as the voice."""
    taps = np.stack([np.roll(clean, lag, axis=0) for lag in (-1, 0, 1, 2)], axis=2).swapaxes(0, 1).astype(complex)
    gram = taps.conj().swapaxes(1, 2) @ taps
    gram += np.eye(4) * (3e-3 * gram[:, :1, :1].real + 1e-30)
    return np.asarray(
        (taps @ np.linalg.solve(gram, taps.conj().swapaxes(1, 2) @ heard.T[..., None]))[..., 0].T, np.complex64
    )


def _separate(audio: np.ndarray, sets: Sequence[SpeakerSet], witness: _Witness) -> None:
    voices = Voices(witness, Gate(0.5), audio.shape[1])
    released = np.array([moment.stamp_ns + SET_LAG_NS for moment in sets]) // SAMPLE_NS
    for end in range(HOP_SAMPLES, released[-1] + 1, HOP_SAMPLES):
        voices.process(audio[end - HOP_SAMPLES : end], sets[int(np.searchsorted(released, end))].speakers)


def examples_of(
    audio: np.ndarray, rig: Rig, direct: Sequence[np.ndarray], model: Model, rng: np.random.Generator
) -> list[Example]:
    """Stretches of N_FRAMES of each track. audio and each talker's direct sound: (samples, mics) at 16 kHz.

    An array's first axis is the network. Without direct sounds, there is no `clean` or `image`.
    """
    bins = np.sort(rng.choice(len(VOICE_HZ), N_KEPT_BINS, replace=False, p=_CHANCES))
    spectra = np.zeros((len(audio) // HOP_SAMPLES, len(direct), audio.shape[1], N_KEPT_BINS), np.complex64)
    for talker, sound in enumerate(direct):
        spectra[:, talker] = (
            Stft(FRAME_SAMPLES, HOP_SAMPLES, sound.shape[1]).process(sound)[:, VOICE_BINS][:, bins].swapaxes(1, 2)
        )
    witness, examples = _Witness(rig, model, bins, spectra), []
    _separate(audio, listen(audio, rig, separate=False).sets, witness)
    for notes in witness.notes.values():
        indices = sorted(index for index in notes[BEFORE].keys() & notes[AFTER].keys() if index >= 0)
        if len(indices) < N_FRAMES:
            continue
        track = {
            name: np.array([[own[index][name] for index in indices] for own in notes]) for name in notes[0][indices[0]]
        }
        clean, track["frame"] = track.pop("clean"), track["frame"][:1]
        if len(direct):
            beam = track["beam"][AFTER]
            fits = [
                np.sum(np.abs(_coloured(clean[AFTER, :, k], beam))) / np.sum(np.abs(beam) + 1e-20)
                for k in range(len(direct))
            ]
            if max(fits) < _LEAST_FIT:
                continue
            talker = int(np.argmax(fits))
            track["clean"] = np.array([_coloured(clean[k, :, talker], track["beam"][k]) for k in (BEFORE, AFTER)])
            heard = np.moveaxis(track["frame"][0], 2, 0)
            track["image"] = np.stack(
                [_coloured(spectra[indices, talker, m], each) for m, each in enumerate(heard)], 2
            )[None]
        for name in track.keys() & {"frame", "image"}:
            track[name] = np.pad(track[name], [(0, 0)] * 3 + [(0, N_KEPT_MICS - track[name].shape[3])])
        for start in np.linspace(0, len(indices) - N_FRAMES, round(len(indices) / N_FRAMES)).astype(int):
            examples.append(
                {name: values[:, start : start + N_FRAMES] for name, values in track.items()} | {"bins": bins}
            )
    return examples
