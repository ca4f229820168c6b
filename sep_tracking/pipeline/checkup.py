"""Judges a rig by a short sample of what it captured."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sep_tracking.core.errors import InputError
from sep_tracking.core.rig import MicArray, Rig
from sep_tracking.core.values import RATE_HZ, AudioChunk
from sep_tracking.localization.checks.arrivals import Sound
from sep_tracking.localization.checks.geometry import judge
from sep_tracking.localization.checks.polarity import inverted
from sep_tracking.pipeline.conversion import Converter
from sep_tracking.pipeline.health import MicWatch
from sep_tracking.pipeline.verdicts import doubts_of, faults_of, places_heard

_SHORTEST_S = 2.0
_NEAR_ORIGIN_M = 0.3  # An array that is farther out sees the talker at other azimuths.


@dataclass
class Findings:
    """faults: one sentence per kind. doubts: what the sample could not tell. heard: where sound came from, in words.

    is_judged: whether every array heard a clear direction. rig: the one that fits, if it differs from the given one.
    levels_db, peaks_db: for every channel of the stream, against full scale.
    """

    levels_db: np.ndarray
    peaks_db: np.ndarray
    faults: dict[str, str] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)
    heard: list[str] = field(default_factory=list)
    is_judged: bool = False
    rig: Rig | None = None


def first_seconds(chunks: Iterable[AudioChunk], seconds: float) -> AudioChunk:
    """At least one chunk, joined."""
    parts, n_samples = [], 0
    for chunk in chunks:
        parts.append(chunk.samples)
        n_samples += len(chunk.samples)
        if n_samples >= seconds * chunk.rate_hz:
            break
    return AudioChunk(0, np.concatenate(parts), chunk.rate_hz)


def examine(sample: AudioChunk, rig: Rig, azimuths_rad: Sequence[float] = ()) -> Findings:
    """sample: all channels, as captured. azimuths_rad: where the talker stood, in turn, if that is known."""
    rig.check_stream(sample.samples.shape[1])
    if len(sample.samples) < _SHORTEST_S * sample.rate_hz:
        raise InputError(f"the sample is shorter than {_SHORTEST_S:g} s: give about 15 s of speech")
    samples = Converter(range(sample.samples.shape[1]), sample.rate_hz).process(sample.samples)
    with np.errstate(divide="ignore"):
        findings = Findings(20 * np.log10(samples.std(axis=0)), 20 * np.log10(np.abs(samples).max(axis=0)))
    if not samples[:, rig.channels].any():
        findings.faults["silent"] = "every microphone is silent: unmute the card, and check the rig's channels"
        return findings
    findings.faults, rotation = _channel_faults(sample, rig)
    if any(kind.startswith("copy") for kind in findings.faults):
        findings.doubts.append("the positions cannot be judged until each microphone has its own channel")
        return findings
    if sample.rate_hz < RATE_HZ:  # The empty bins would make the array seem smaller.
        findings.doubts.append(f"the positions cannot be judged at {sample.rate_hz} Hz: record at {RATE_HZ} or more")
        return findings

    samples, arrays, findings.is_judged = np.roll(samples, -rotation, axis=1), [], True
    for array in rig.arrays:
        live = [index for index, channel in enumerate(array.channels) if f"deaf_{channel}" not in findings.faults]
        if len(live) < 2:
            findings.doubts.append(f"too few of channels {list(array.channels)} work to judge their positions")
            findings.is_judged = False
        else:
            arrays.append(_fit(findings, samples, _picked(array, array.microphones_m, live), azimuths_rad))
    mendable = any(kind.startswith(("deaf", "order", "size", "shape", "turn")) for kind in findings.faults)
    if mendable and findings.is_judged:
        findings.rig = replace(rig, arrays=tuple(arrays))
    return findings


def _channel_faults(sample: AudioChunk, rig: Rig) -> tuple[dict[str, str], int]:
    """Those that the live watch names at any time, and the rotation."""
    watch, faults, step = MicWatch(rig), dict[str, str](), sample.rate_hz // 4
    for start in range(0, len(sample.samples), step):
        rotation, stamp_ns = watch.rotation, replace(sample, samples=sample.samples[:start]).end_ns
        watch.on_raw(AudioChunk(stamp_ns, sample.samples[start : start + step], sample.rate_hz))
        faults = (faults if watch.rotation == rotation else {}) | watch.status.problems
    return faults, watch.rotation


def _fit(findings: Findings, samples: np.ndarray, array: MicArray, azimuths_rad: Sequence[float]) -> MicArray:
    """The array that fits. What was found is added to the findings."""
    sound = Sound.of(samples[:, array.channels])
    for index in inverted(sound, array):
        sound.spectra[:, :, index] *= -1
        channel = array.channels[index]
        findings.faults[f"inverted_{channel}"] = f"channel {channel} is inverted: swap that microphone's two wires"
    told_rad = azimuths_rad if np.hypot(*array.centre_m[:2]) < _NEAR_ORIGIN_M else ()
    verdict = judge(sound, array, told_rad)
    findings.faults |= {f"{kind}_{array.channels[0]}": fault for kind, fault in faults_of(verdict, array).items()}
    findings.doubts += doubts_of(verdict, array, is_told=len(told_rad) > 0)
    if verdict.microphones_m is None or not verdict.heard:
        findings.is_judged = False
        return array
    findings.heard.append(places_heard(verdict, array))
    findings.is_judged &= verdict.is_aim_known or not len(told_rad)
    # Each position keeps its place in the list, so that a swap shows in the channels.
    order = np.argsort(verdict.orders[0]) if verdict.orders else np.arange(len(array.channels))
    return _picked(array, verdict.microphones_m.round(4) + 0.0, order.tolist())


def _picked(array: MicArray, microphones_m: np.ndarray, indices: list[int]) -> MicArray:
    return MicArray(microphones_m[indices], tuple(array.channels[index] for index in indices))
