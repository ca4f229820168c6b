"""The hardware: where the microphones and the camera are, and which channel carries each microphone."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from sep_tracking.core.camera import Camera
from sep_tracking.core.errors import InputError

MAX_MICROPHONES = 16
MAX_CHANNELS = 256
MIN_RATE_HZ, MAX_RATE_HZ = 8000, 384_000
MAX_APERTURE_M = 1.5
MIN_SPACING_M = 0.002
MAX_HEIGHT_M = 10.0
BASELINE_M = 0.7
_THIN = 0.1  # An axis with less extent than this share of the longest tells nothing in a real room.


@dataclass(frozen=True)
class MicArray:
    """Microphones close enough together to share one direction to a speaker.

    microphones_m: (n_mics, 3) in the rig's frame. channels: each one's channel in the captured stream.
    """

    microphones_m: np.ndarray
    channels: tuple[int, ...]

    def __post_init__(self) -> None:
        shape = self.microphones_m.shape
        if len(shape) != 2 or shape[1] != 3 or not np.isfinite(self.microphones_m).all():
            raise InputError("a microphone position is not three numbers: write each as [x, y, z] in metres")
        if shape[0] < 2:
            raise InputError("an array has one microphone, which hears no direction: list at least 2")
        if shape[0] > MAX_MICROPHONES:
            raise InputError(f"an array has {shape[0]} microphones: list at most {MAX_MICROPHONES}")
        if len(self.channels) != shape[0]:
            raise InputError(f"an array has {shape[0]} microphones but {len(self.channels)} channels: give one each")
        aperture = f"the array is {self.aperture_m:.3g} m across"
        if self.aperture_m > MAX_APERTURE_M:
            raise InputError(
                f"{aperture}, over the limit of {MAX_APERTURE_M} m: give positions in metres, not millimetres or "
                "centimetres, and list distant groups as separate arrays"
            )
        too_close = np.argwhere(np.triu(self._distances_m < MIN_SPACING_M, k=1))
        if len(too_close):
            first, second = (self.channels[index] for index in too_close[0])
            raise InputError(
                f"the microphones on channels {first} and {second} are in the same place ({aperture}): "
                "give each its own position in metres"
            )

    @cached_property
    def _distances_m(self) -> np.ndarray:
        return np.asarray(np.linalg.norm(self.microphones_m[:, None] - self.microphones_m, axis=-1))

    @cached_property
    def aperture_m(self) -> float:
        return float(self._distances_m.max())

    @cached_property
    def centre_m(self) -> np.ndarray:
        return np.asarray(self.microphones_m.mean(axis=0))

    @cached_property
    def span(self) -> np.ndarray:
        """(rank, 3) orthonormal axes that the array extends along: 1 for a line, 2 if flat, else 3."""
        _, extents, axes = np.linalg.svd(self.microphones_m - self.centre_m, full_matrices=False)
        return np.ascontiguousarray(axes[extents > _THIN * extents[0]])

    @cached_property
    def blind_axis(self) -> np.ndarray:
        """The unit vector along which a sound and its mirror image differ, pointing up or forward; zero in 3-D."""
        if len(self.span) == 3:
            return np.zeros(3)
        likelier = np.array([1, 1e-3, 0] if len(self.span) == 1 else [0.5, 1e-3, 1])
        axis = likelier - self.span.T @ (self.span @ likelier)
        return np.asarray(axis / np.linalg.norm(axis))


@dataclass(frozen=True)
class Rig:
    """One or more arrays on one sound card. The `audio` topic holds their microphones in this order.

    height_m: of the rig's origin above the floor. frame_id: the rig's TF frame.
    stream_channels: how many channels the captured stream has; None allows any that holds the ones in use.
    device: part of the sound card's name. rate_hz: what to capture at; None leaves it to the card.
    """

    arrays: tuple[MicArray, ...]
    height_m: float | None = None
    playback_channels: tuple[int, ...] = ()
    frame_id: str = "mic_array"
    stream_channels: int | None = None
    device: str = ""
    rate_hz: int | None = None
    camera: Camera = field(default_factory=Camera)

    def __post_init__(self) -> None:
        if not 2 <= len(self.channels) <= MAX_MICROPHONES:
            raise InputError(f"the rig has {len(self.channels)} microphones: list 2 to {MAX_MICROPHONES}")
        used = [*self.channels, *self.playback_channels]
        if min(used) < 0:
            raise InputError(f"the rig names channel {min(used)}: channels count from 0")
        if (last := max(*used, (self.stream_channels or 1) - 1)) >= MAX_CHANNELS:
            raise InputError(f"the rig needs {last + 1} channels: use at most {MAX_CHANNELS}")
        if twice := sorted({channel for channel in used if used.count(channel) > 1}):
            raise InputError(f"the rig uses channel {twice[0]} twice: give each microphone its own")
        if self.stream_channels is not None and max(used) >= self.stream_channels:
            raise InputError(
                f"the rig names channel {max(used)} but stream_channels is {self.stream_channels}: "
                "channels count from 0"
            )
        if self.height_m is not None and not 0 <= self.height_m <= MAX_HEIGHT_M:
            raise InputError(f"the rig is {self.height_m:g} m above the floor: give 0 to {MAX_HEIGHT_M:g}, in metres")
        if self.rate_hz is not None and not MIN_RATE_HZ <= self.rate_hz <= MAX_RATE_HZ:
            raise InputError(f"the rig's rate is {self.rate_hz}: give {MIN_RATE_HZ} to {MAX_RATE_HZ}, in hertz")

    def check_stream(self, n_channels: int) -> None:
        """Refuse audio that this rig cannot have captured."""
        has = f"the audio has {n_channels} channel{'s' * (n_channels != 1)}"
        last = max(*self.channels, *self.playback_channels)
        if n_channels <= last:
            raise InputError(
                f"{has} but the rig uses channel {last}, counting from 0: "
                "record all of the array's channels, or use the rig that made this audio"
            )
        if self.stream_channels not in (None, n_channels):
            raise InputError(
                f"{has} but the rig describes {self.stream_channels}: use the rig that made this audio, or put "
                f"'stream_channels: {n_channels}' and the microphones' 'channels' in the rig file"
            )

    @cached_property
    def channels(self) -> tuple[int, ...]:
        return tuple(channel for array in self.arrays for channel in array.channels)

    @cached_property
    def microphones_m(self) -> np.ndarray:
        return np.concatenate([array.microphones_m for array in self.arrays])

    @cached_property
    def has_baseline(self) -> bool:
        """Whether its arrays are far enough apart for their bearings to tell a range."""
        return any(np.linalg.norm(array.centre_m - self.arrays[0].centre_m) > BASELINE_M for array in self.arrays)

    @cached_property
    def columns(self) -> tuple[slice, ...]:
        """Each array's columns of the 16 kHz audio."""
        ends = np.cumsum([len(array.channels) for array in self.arrays])
        return tuple(
            slice(int(end) - len(array.channels), int(end)) for end, array in zip(ends, self.arrays, strict=True)
        )
