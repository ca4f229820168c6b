"""What `run` takes: a recording's audio, video and poses, as one stream that starts at time 0."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from sep_tracking.core.errors import InputError
from sep_tracking.core.rig import Rig
from sep_tracking.core.values import AudioChunk
from sep_tracking.io.audio_file import AudioFile
from sep_tracking.io.bags.files import is_bag
from sep_tracking.io.pose_file import load_poses, transforms_of
from sep_tracking.io.rig_file import UnusableCamera
from sep_tracking.pipeline.offline import Input, in_order

if TYPE_CHECKING:  # OpenCV and rosbags are loaded only for a recording that needs them.
    from sep_tracking.io.video_file import VideoFile

_POSE_SLACK_S = 0.25  # As long as a transform buffer holds a pose.


class Recording(Protocol):
    """origin_ns: the sensors' time at the first audio sample. duration_s: as declared, or 0.

    facts: what the report says of it. has_boxes: whether it brings detections, so that its images need no detector.
    """

    path: Path
    files: list[Path]
    n_channels: int
    rate_hz: int
    origin_ns: int
    duration_s: float
    has_images: bool
    has_boxes: bool
    facts: dict[str, str]

    def inputs(self) -> Iterator[Input]: ...

    @property
    def read_s(self) -> float:
        """How far `inputs` has come."""

    @property
    def problems(self) -> list[str]:
        """Once `inputs` has ended: what was wrong with it, one sentence each."""


class FileRecording:
    """Files that start together. Whatever cannot work is refused here, before any work is done."""

    origin_ns, has_boxes = 0, False

    def __init__(self, audio: Path, video: Path | None, poses: Path | None, rig: Rig, world_frame: str = "") -> None:
        self.path, self.files = audio, [path for path in (audio, video, poses) if path]
        self._audio = AudioFile(audio)
        self.n_channels, self.rate_hz = self._audio.n_channels, self._audio.rate_hz
        self._video = _video(video, rig) if video else None
        self._media = [file for file in (self._audio, self._video) if file]
        self._poses = _poses(poses, self._audio.duration_s) if poses else np.empty((0, 8))
        self._frames = world_frame or "odom", rig.frame_id
        self.has_images = video is not None
        self.duration_s = max(file.duration_s for file in self._media)
        self.facts = {"Poses": poses.name} if poses else {}
        if self._video:
            self.facts["Video"] = "{}, {}x{} at {:.3g} Hz".format(
                self._video.path.name, *self._video.size_px, self._video.rate_hz
            )

    def inputs(self) -> Iterator[Input]:
        poses = transforms_of(self._poses, *self._frames)
        return in_order(poses, self._video.frames() if self._video else (), self._audio.chunks())

    @property
    def read_s(self) -> float:
        return max(file.read_s for file in self._media)

    @property
    def problems(self) -> list[str]:
        doubt = (
            f"{self.path} is Ogg, whose encoders may reorder {self.n_channels} channels as surround sound: "
            "use WAV or FLAC, or run 'sep-tracking check' on it"
        )
        return [doubt] * self._audio.may_be_reordered + [problem for file in self._media for problem in file.problems]


def audio_of(path: Path, rig: Rig) -> Iterator[AudioChunk]:
    """Of an audio file, or of a bag."""
    if not is_bag(path):
        return AudioFile(path).chunks()
    from sep_tracking.io.bags.recording import BagRecording

    inputs = BagRecording(path, rig, {"image": "none", "detections": "none"}).inputs()
    return (item for item in inputs if isinstance(item, AudioChunk))


def _video(path: Path, rig: Rig) -> "VideoFile":
    from sep_tracking.io.video_file import VideoFile

    video, camera = VideoFile(path), rig.camera
    if isinstance(camera, UnusableCamera):
        raise InputError(camera.problem)
    lacks = ["a 'calibration' file or a 'fov'"] * (camera.lens is None and camera.fov_rad is None)
    lacks += ["a 'position'"] * (camera.position_m is None)
    if lacks:
        raise InputError(
            f"the rig does not describe the camera of {path}: give its 'camera' {', and '.join(lacks)}, "
            "as in 'camera: {fov: 1.2, position: [0, 0, 0.1]}'"
        )
    try:
        if camera.lens:
            camera.lens.resized(video.size_px)
    except InputError as error:
        raise InputError(f"{path} does not fit the rig: {error}") from error
    return video


def _poses(path: Path, duration_s: float) -> np.ndarray:
    poses = load_poses(path)
    first_s, last_s = poses[[0, -1], 0]
    if first_s > _POSE_SLACK_S or last_s < duration_s - _POSE_SLACK_S:
        raise InputError(
            f"the poses in {path} are from {first_s:.2f} to {last_s:.2f} s, but the audio is from 0 to "
            f"{duration_s:.2f} s: give poses for all of it, with their times in seconds from its first sample"
        )
    return poses
