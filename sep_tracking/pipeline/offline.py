"""Drives the stages from a recording, wired as the nodes are."""

from collections.abc import Iterable, Iterator

from sep_tracking.core.rig import Rig
from sep_tracking.core.values import AudioChunk, BearingScan, SpeakerAudio, SpeakerSet
from sep_tracking.pipeline.fusion import FusionStage
from sep_tracking.pipeline.mic_array import MicArrayStage
from sep_tracking.pipeline.separation import SeparationStage
from sep_tracking.pipeline.settings import PipelineSettings
from sep_tracking.pipeline.tdoa import TdoaStage

Results = Iterator[SpeakerSet | SpeakerAudio]


def run_offline(chunks: Iterable[AudioChunk], rig: Rig, settings: PipelineSettings) -> Results:
    """What the `speakers` and `speakers/audio` topics would carry, given `chunks` on `audio/raw`."""
    mic_array = MicArrayStage(settings.mic_array, rig)
    tdoa = TdoaStage(settings.tdoa, rig)
    fusion = FusionStage(settings.fusion, rig)
    separation = SeparationStage(settings.separation, rig)

    def on_speakers(sets: list[SpeakerSet]) -> Results:
        for speakers in sets:
            yield speakers
            yield from separation.on_speakers(speakers)

    def on_bearings(scans: list[BearingScan]) -> Results:
        for scan in scans:
            yield from on_speakers(fusion.on_bearings(scan))

    def on_audio(audio: list[AudioChunk]) -> Results:
        for chunk in audio:
            yield from separation.on_audio(chunk)
            yield from on_bearings(tdoa.on_audio(chunk))

    for chunk in chunks:
        yield from on_audio(mic_array.on_raw(chunk))
    yield from on_audio(mic_array.flush())
    yield from on_bearings(tdoa.flush())
    yield from on_speakers(fusion.flush())
    yield from separation.flush()
