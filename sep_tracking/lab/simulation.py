"""Turn a described scene into what the rig records, with the truth beside it."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import scipy.signal

from sep_tracking.core.geometry import angles_from_direction, direction_from_angles
from sep_tracking.core.transforms import moved
from sep_tracking.core.values import RATE_HZ
from sep_tracking.io.audio_writer import write_audio
from sep_tracking.io.pose_file import save_poses
from sep_tracking.io.rig_file import save_rig
from sep_tracking.lab.description import Scene, Source
from sep_tracking.lab.pictures import save_video
from sep_tracking.lab.room import STEP_SAMPLES, diffuse, propagate
from sep_tracking.lab.sightings import in_view, save_boxes

TRUTH_STEP_S = 0.1
_POSE_STEP_S = 0.02


def place(azimuth_deg: float, range_m: float = 1.5, height_m: float = 0.45) -> np.ndarray:
    """A point in the rig's frame, range_m away on the floor plan and height_m above the rig."""
    return range_m * direction_from_angles(np.radians(azimuth_deg), 0.0) + [0, 0, height_m]


@dataclass(frozen=True)
class Recording:
    """audio: (n_samples, n_mics). direct: for each talker, the direct sound alone in the same shape."""

    scene: Scene
    audio: np.ndarray
    direct: tuple[np.ndarray, ...]

    @property
    def talkers(self) -> list[Source]:
        return self.scene.people

    def save(self, folder: Path) -> None:
        """Write audio.flac, rig.yaml, and under truth/ the tracks and each voice at the first microphone.

        FLAC ends at 8 channels; more go to audio.wav. A camera adds video.mp4, camera.yaml and truth/boxes.txt, and
        a drive adds poses.txt.
        """
        scene, truth = self.scene, folder / "truth"
        truth.mkdir(parents=True, exist_ok=True)
        n_mics = self.audio.shape[1]
        write_audio(folder / ("audio.flac" if n_mics <= 8 else "audio.wav"), [self.audio], RATE_HZ, n_mics)
        save_rig(scene.rig, folder / "rig.yaml")
        _save_tracks(scene, truth / "tracks.csv")
        for person, direct in enumerate(self.direct, 1):
            if direct.any():
                write_audio(truth / f"speaker_{person}.flac", [direct[:, 0]], RATE_HZ, 1)
        if scene.is_filmed:
            save_video(scene, folder / "video.mp4")
            save_boxes(scene, truth / "boxes.txt")
        if scene.drive:
            times_s = np.arange(0, scene.duration_s + _POSE_STEP_S, _POSE_STEP_S)
            save_poses(scene.drive.transforms(times_s, "world", scene.rig.frame_id), folder / "poses.txt")


def _save_tracks(scene: Scene, path: Path) -> None:
    """Angles are in the rig's frame at each time, and places in the world."""
    times_s = np.arange(0, scene.duration_s, TRUTH_STEP_S)
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        columns = ["time", "id", "azimuth_deg", "elevation_deg", "x", "y", "z", "speaking"]
        table.writerow(columns + ["visible"] * scene.is_filmed)
        for number, person in enumerate(scene.people, 1):
            angles_deg = np.degrees(angles_from_direction(scene.in_rig_frame(person, times_s)))
            figures = np.column_stack([*angles_deg, person.position_m(times_s)]).round(3)
            flags = [person.speaking(times_s), *([in_view(scene, person, times_s)] if scene.is_filmed else [])]
            for time_s, row, flag in zip(times_s, figures, np.column_stack(flags).astype(int), strict=True):
                table.writerow([f"{time_s:.1f}", number, *row, *flag])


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
    if scene.drive:
        poses = scene.world_from_rig(steps_s)
        microphones_m = np.array([moved(pose, scene.rig.microphones_m) for pose in poses]) + scene.rig_at_m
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
