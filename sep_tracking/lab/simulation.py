"""Turn a described scene into what the rig records, with the truth beside it."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import scipy.ndimage
import scipy.signal
import soundfile
from scipy.interpolate import interp1d

from sep_tracking.core.geometry import angles_from_direction, direction_from_angles
from sep_tracking.core.rig import Rig
from sep_tracking.core.values import RATE_HZ
from sep_tracking.io.rig_file import save_rig
from sep_tracking.lab.room import STEP_SAMPLES, Room, diffuse, propagate

TRUTH_STEP_S = 0.1
_BLOCK = 160
_AUDIBLE_DB = -27.0  # Against the talker's mean power while sounding.
_SHORTEST_PAUSE_S = 0.3


def place(azimuth_deg: float, range_m: float = 1.5, height_m: float = 0.45) -> np.ndarray:
    """A point in the rig's frame, range_m away on the floor plan and height_m above the rig."""
    return range_m * direction_from_angles(np.radians(azimuth_deg), 0.0) + [0, 0, height_m]


@dataclass(frozen=True)
class Source:
    """signal: as loud as it is at 1 m. places_m: one point in the rig's frame, or one for each of times_s.

    directivity_db: how much weaker its reverberation is than that of a source that radiates equally all round.
    """

    signal: np.ndarray
    places_m: np.ndarray | Sequence[np.ndarray]
    times_s: np.ndarray | Sequence[float] = (0.0,)
    is_voice: bool = True
    directivity_db: float = 0.0

    def position_m(self, time_s: np.ndarray) -> np.ndarray:
        places = np.atleast_2d(np.asarray(self.places_m, float))
        if len(places) == 1:
            return np.tile(places[0], (len(time_s), 1))
        return np.asarray(interp1d(self.times_s, places, axis=0)(np.clip(time_s, self.times_s[0], self.times_s[-1])))

    def speaking(self, time_s: np.ndarray) -> np.ndarray:
        """Whether the source is audible, or in a pause too short to end an utterance."""
        power = np.mean(self.signal[: len(self.signal) // _BLOCK * _BLOCK].reshape(-1, _BLOCK) ** 2, axis=1)
        if not power.any():
            return np.zeros(time_s.shape, bool)
        audible = power > power[power > 1e-4 * power.max()].mean() * 10 ** (_AUDIBLE_DB / 10)
        bridge = round(_SHORTEST_PAUSE_S * RATE_HZ / _BLOCK)
        joined = scipy.ndimage.binary_closing(np.pad(audible, bridge), np.ones(bridge))[bridge - 1 :]
        return np.asarray(joined[np.clip((time_s * RATE_HZ / _BLOCK + 1).astype(int), 0, len(joined) - 1)])


@dataclass(frozen=True)
class Scene:
    """rig_at_m: the rig's origin in the room; their axes are parallel.

    ambient_db: power of the diffuse noise, in the sources' units; each microphone's own hiss is 15 dB lower.
    mismatch: relative error of the microphones' responses. scattering: the same, but different for each source,
    as a housing causes.
    """

    rig: Rig
    sources: Sequence[Source]
    duration_s: float
    room: Room = field(default_factory=Room)
    rig_at_m: tuple[float, float, float] = (2.8, 2.4, 1.1)
    ambient_db: float = -30.0
    mismatch: float = 0.03
    scattering: float = 0.0
    seed: int = 0


@dataclass(frozen=True)
class Recording:
    """audio: (n_samples, n_mics). direct: for each talker, the direct sound alone in the same shape."""

    scene: Scene
    audio: np.ndarray
    direct: tuple[np.ndarray, ...]

    @property
    def talkers(self) -> list[Source]:
        return [source for source in self.scene.sources if source.is_voice]

    def save(self, folder: Path) -> None:
        """Write audio.flac, rig.yaml, and under truth/ the tracks and each voice at the first microphone.

        FLAC ends at 8 channels; more go to audio.wav.
        """
        truth = folder / "truth"
        truth.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / ("audio.flac" if self.audio.shape[1] <= 8 else "audio.wav"), self.audio, RATE_HZ)
        save_rig(self.scene.rig, folder / "rig.yaml")
        times_s = np.arange(0, self.scene.duration_s, TRUTH_STEP_S)
        with (truth / "tracks.csv").open("w", newline="") as file:
            table = csv.writer(file)
            table.writerow(["time", "id", "azimuth_deg", "elevation_deg", "x", "y", "z", "speaking"])
            for person, (talker, direct) in enumerate(zip(self.talkers, self.direct, strict=True), 1):
                soundfile.write(truth / f"speaker_{person}.flac", direct[:, 0], RATE_HZ)
                places_m = talker.position_m(times_s)
                figures = np.column_stack([*np.degrees(angles_from_direction(places_m)), places_m]).round(3)
                for time_s, row, speaking in zip(times_s, figures, talker.speaking(times_s), strict=True):
                    table.writerow([f"{time_s:.1f}", person, *row, int(speaking)])


def _coloured(audio: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Filter each channel by one plus its column of errors."""
    filtered = scipy.signal.oaconvolve(audio, errors.astype(np.float32), axes=0)[: len(audio)]
    return np.asarray(audio + filtered)


def simulate(scene: Scene) -> Recording:
    """The recording peaks at half of full scale."""
    rng = np.random.default_rng(scene.seed)
    n_samples, microphones_m = round(scene.duration_s * RATE_HZ), scene.rig.microphones_m + scene.rig_at_m
    shape = (n_samples, len(microphones_m))
    steps_s = np.arange(n_samples // STEP_SAMPLES + 2) * STEP_SAMPLES / RATE_HZ
    fading = 0.6 * 0.8 ** np.arange(16)[:, None]  # Of unit energy.
    mismatch = scene.mismatch * fading * rng.standard_normal((len(fading), shape[1]))

    level = 10 ** (scene.ambient_db / 20)
    rumble = scipy.signal.lfilter([0.44], [1, -0.9], rng.standard_normal(shape, np.float32), axis=0)
    audio = level * (diffuse(rumble, microphones_m) + 10 ** (-15 / 20) * rng.standard_normal(shape, np.float32))
    voices = []
    for source in scene.sources:
        signal = np.pad(source.signal[:n_samples], (0, max(0, n_samples - len(source.signal)))).astype(np.float32)
        path_m = source.position_m(steps_s) + scene.rig_at_m
        if (path_m <= 0).any() or (path_m >= scene.room.size_m).any():
            raise ValueError("a source leaves the room")
        direct, reverberation = propagate(scene.room, signal, path_m, microphones_m, rng)
        direct = _coloured(direct, mismatch + scene.scattering * fading * rng.standard_normal(mismatch.shape))
        audio += direct + 10 ** (-source.directivity_db / 20) * _coloured(reverberation, mismatch)
        if source.is_voice:
            voices.append(direct)
    gain = np.float32(0.5 / np.abs(audio).max())
    return Recording(scene, (gain * audio).astype(np.float32), tuple(gain * voice for voice in voices))
