"""Drives the stages from a recording, wired as the nodes are."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TypeVar

from sep_tracking.core.rig import Rig
from sep_tracking.core.values import AudioChunk, BearingScan, SpeakerAudio, SpeakerSet
from sep_tracking.pipeline.fusion import FusionStage
from sep_tracking.pipeline.mic_array import MicArrayStage
from sep_tracking.pipeline.separation import SeparationStage
from sep_tracking.pipeline.settings import PipelineSettings
from sep_tracking.pipeline.tdoa import TdoaStage

Results = Iterator[SpeakerSet | SpeakerAudio]
Input = TypeVar("Input")
Output = TypeVar("Output")


def _each(handle: Callable[[Input], list[Output]], inputs: list[Input]) -> list[Output]:
    return [output for item in inputs for output in handle(item)]


def run_offline(chunks: Iterable[AudioChunk], rig: Rig, settings: PipelineSettings, batch: int = 32) -> Results:
    """What the `speakers` and `speakers/audio` topics would carry, given `chunks` on `audio/raw`.

    Each stage takes `batch` inputs in a row, while its tables are in the processor's cache; the results are the same.
    """
    mic_array = MicArrayStage(settings.mic_array, rig)
    tdoa = TdoaStage(settings.tdoa, rig)
    fusion = FusionStage(settings.fusion, rig)
    separation = SeparationStage(settings.separation, rig)

    def on_speakers(sets: list[SpeakerSet]) -> Results:
        yield from sets
        yield from _each(separation.on_speakers, sets)

    def on_bearings(scans: list[BearingScan]) -> Results:
        yield from on_speakers(_each(fusion.on_bearings, scans))

    def on_audio(audio: list[AudioChunk]) -> Results:
        yield from _each(separation.on_audio, audio)
        yield from on_bearings(_each(tdoa.on_audio, audio))

    raw = iter(chunks)
    while captured := list(islice(raw, batch)):
        audio = _each(mic_array.on_raw, captured)
        for start in range(0, len(audio), batch):  # Long chunks must not put the audio far ahead of its tracks.
            yield from on_audio(audio[start : start + batch])
    yield from on_audio(mic_array.flush())
    yield from on_bearings(tdoa.flush())
    yield from on_speakers(fusion.flush())
    yield from separation.flush()
