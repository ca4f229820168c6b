"""The tdoa stage: audio in, bearings out."""

from collections import deque
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sep_tracking.core.rig import MicArray, Rig
from sep_tracking.core.settings import setting
from sep_tracking.core.stft import Stft
from sep_tracking.core.values import SCAN_LAG_SAMPLES, AudioChunk, BearingScan, PairDelays
from sep_tracking.localization.gcc import pair_peaks
from sep_tracking.localization.grid import HOP_SAMPLES, analysis
from sep_tracking.localization.localizer import Localizer
from sep_tracking.localization.model import SHIPPED, load_model
from sep_tracking.localization.peaks import N_FRAMES
from sep_tracking.pipeline.blind_bearings import BlindLocalizer
from sep_tracking.pipeline.timeline import Timeline
from sep_tracking.separation.blind.methods import FOLLOWERS, BlindSettings
from sep_tracking.separation.framing import FRAME_SAMPLES as BLIND_FRAME_SAMPLES


@dataclass(frozen=True)
class TdoaSettings(BlindSettings):
    method: str = setting(
        "pooled",
        "Pooled GCC-PHAT, the same at half the rate, or a blind method's mixing columns.",
        choices=["pooled", "light", *FOLLOWERS],
    )
    max_bearings: int = setting(5, "Most directions that one array reports at once.", low=1, high=12)
    model: str = setting("", "A file from `sep-tracking train localizer`; empty for the shipped one.")


def _localizer(settings: TdoaSettings, array: MicArray, *, has_peers: bool) -> BlindLocalizer | Localizer:
    if settings.method in FOLLOWERS:
        return BlindLocalizer(array, settings.method, settings)
    model = load_model(Path(settings.model or SHIPPED))
    return Localizer(array, model, settings.max_bearings, has_peers=has_peers, is_light=settings.method == "light")


class TdoaStage:
    _stamp_ns: int | None  # Of the newest scans.

    def __init__(self, settings: TdoaSettings, rig: Rig) -> None:
        self._rig, self._is_blind = rig, settings.method in FOLLOWERS
        self._localizers = [_localizer(settings, array, has_peers=len(rig.arrays) > 1) for array in rig.arrays]
        self._frames_per_scan = self._localizers[0].frames_per_scan
        self.reset()
        # Warm up.
        self.on_audio(AudioChunk(0, np.ones((self._frames_per_scan * HOP_SAMPLES, len(rig.channels)), np.float32)))
        self.reset()

    def on_audio(self, chunk: AudioChunk) -> list[BearingScan]:
        """One scan per array every 32 ms; by `light`, every 64."""
        if self._timeline.is_broken_by(chunk):
            self.reset()
        scans = []
        for spectrum in self._stft.process(self._timeline.append(chunk)):
            self._recent.append(spectrum)
            self._n_frames += 1
            if self._n_frames % self._frames_per_scan == 0:
                newest = [self._recent[index] for index in range(-self._frames_per_scan, 0)]
                middle = self._n_frames * HOP_SAMPLES - SCAN_LAG_SAMPLES
                for index, (localizer, columns) in enumerate(zip(self._localizers, self._rig.columns, strict=True)):
                    bearings = localizer.process([frame[:, columns] for frame in newest])
                    if middle >= 0:
                        self._stamp_ns = self._timeline.stamp_ns(middle)
                        scans.append(BearingScan(self._stamp_ns, index, bearings))
        return scans

    def pair_delays(self) -> PairDelays | None:
        """The GCC-PHAT peaks of every pair within an array, for the newest scans; computed only when asked for."""
        if self._stamp_ns is None or self._is_blind:
            return None
        spectra, parts = np.array(self._recent), []
        for array, columns in zip(self._rig.arrays, self._rig.columns, strict=True):
            pairs, delays_s, heights = pair_peaks(spectra[..., columns], array.microphones_m)
            parts.append((pairs + columns.start, delays_s, heights))
        return PairDelays(self._stamp_ns, *(np.concatenate(column) for column in zip(*parts, strict=True)))

    def flush(self) -> list[BearingScan]:
        """Nothing is held back."""
        return []

    def reset(self) -> None:
        self._timeline, n_mics = Timeline(), len(self._rig.channels)
        self._stft = Stft(BLIND_FRAME_SAMPLES, HOP_SAMPLES, n_mics) if self._is_blind else analysis(n_mics)
        self._recent: deque[np.ndarray] = deque(maxlen=N_FRAMES)
        self._n_frames = 0
        self._stamp_ns = None
        for localizer in self._localizers:
            localizer.reset()
