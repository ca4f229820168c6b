"""Run the pipeline on a simulated recording, and compare what comes out with the truth."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from sep_tracking.core.geometry import angles_from_direction, wrapped
from sep_tracking.core.rig import Rig
from sep_tracking.core.values import CHUNK_SAMPLES, NS_PER_S, SAMPLE_NS, AudioChunk, SpeakerAudio, SpeakerSet
from sep_tracking.lab.simulation import Source
from sep_tracking.pipeline.active_speaker import SPEAKING
from sep_tracking.pipeline.offline import run_offline
from sep_tracking.pipeline.settings import PipelineSettings
from sep_tracking.pipeline.utterances import Utterance

_GATE_DEG = 20.0
_COLLAR_S = np.array([-0.2, -0.1, 0.0, 0.1, 0.2])


@dataclass(frozen=True)
class Outcome:
    """voices: each id's audio on the recording's own time axis."""

    sets: list[SpeakerSet]
    voices: dict[int, np.ndarray]
    utterances: list[Utterance] = field(default_factory=list)

    @property
    def ids(self) -> set[int]:
        return {speaker.id for moment in self.sets for speaker in moment.speakers}


def chunks_of(audio: np.ndarray, size: int = CHUNK_SAMPLES) -> Iterable[AudioChunk]:
    return (AudioChunk(start * SAMPLE_NS, audio[start : start + size]) for start in range(0, len(audio), size))


def listen(
    audio: np.ndarray,
    rig: Rig,
    separate: bool = True,
    chunk_samples: int = CHUNK_SAMPLES,
    settings: PipelineSettings | None = None,
) -> Outcome:
    """The whole pipeline, by default on default settings, over (n_samples, n_mics) at 16 kHz."""
    settings = settings or PipelineSettings()
    if not separate:
        settings = settings.updated("separation", {"method": "none"})
    sets, utterances = [], []
    voices: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(len(audio), np.float32))
    for result in run_offline(chunks_of(audio, chunk_samples), rig, settings):
        if isinstance(result, SpeakerSet):
            sets.append(result)
        elif isinstance(result, Utterance):
            utterances.append(result)
        elif isinstance(result, SpeakerAudio):
            place = voices[result.id][result.stamp_ns // SAMPLE_NS :][: len(result.samples)]
            place[:] = result.samples[: len(place)]
    return Outcome(sets, dict(voices), utterances)


@dataclass(frozen=True)
class TrackScore:
    """Who was found speaking where. Within 0.2 s of a start or an end of speech, nothing counts as wrong.

    found: share of the speech that had a speaking track within 20 degrees. error_deg: their mean azimuth error.
    false_s: seconds of speaking tracks that were nobody. ids: for each talker, the scans under each id.
    """

    found: float
    error_deg: float
    false_s: float
    ids: list[Counter[int]]


def score_tracks(sets: Sequence[SpeakerSet], talkers: Sequence[Source]) -> TrackScore:
    times_s = np.array([moment.stamp_ns for moment in sets]) / NS_PER_S
    near = np.reshape([t.speaking(times_s[:, None] + _COLLAR_S) for t in talkers], (-1, len(sets), len(_COLLAR_S))) > 0
    must, may = near.min(axis=2), near.max(axis=2)
    truths = np.reshape([angles_from_direction(t.position_m(times_s))[0] for t in talkers], (-1, len(sets)))
    errors_deg, n_false, ids = [], 0, [Counter[int]() for _ in talkers]
    for step, moment in enumerate(sets):
        speakers = [speaker for speaker in moment.speakers if speaker.speaking >= SPEAKING]
        azimuths = np.array([angles_from_direction(speaker.position_m)[0] for speaker in speakers])
        apart_deg = np.degrees(np.abs(wrapped(truths[:, step, None] - azimuths)))
        apart_deg[~may[:, step]] = _GATE_DEG
        n_false += len(speakers)
        for talker, speaker in zip(*linear_sum_assignment(np.minimum(apart_deg, _GATE_DEG)), strict=True):
            if apart_deg[talker, speaker] < _GATE_DEG:
                n_false -= 1
                if must[talker, step]:
                    errors_deg.append(apart_deg[talker, speaker])
                    ids[talker][speakers[speaker].id] += 1
    found = len(errors_deg) / max(1, int(must.sum()))
    return TrackScore(float(found), float(np.mean(errors_deg or [0])), n_false * float(np.diff(times_s).mean()), ids)
