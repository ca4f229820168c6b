"""Pairs audio with the tracks of the same time, in an order that only their stamps decide."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from sep_tracking.core.values import (
    CHUNK_SAMPLES,
    RATE_HZ,
    SAMPLE_NS,
    SCAN_LAG_SAMPLES,
    AudioChunk,
    Speaker,
    SpeakerSet,
)
from sep_tracking.pipeline.timeline import Timeline

SET_LAG_NS = SCAN_LAG_SAMPLES * SAMPLE_NS  # A set has seen the audio up to this long after its stamp.
LONGEST_WAIT_S = 30  # An input that is further ahead of the other than this loses its oldest part.
_MOST_SETS = LONGEST_WAIT_S * RATE_HZ // CHUNK_SAMPLES + 32
_VALID_SAMPLES = RATE_HZ // 2  # A set says nothing about audio that is further from it.
_SLACK_SAMPLES = 64  # Stamps that wobble must not move a set to another hop.


@dataclass(frozen=True)
class Piece:
    """(n_samples, n_mics) that follow on from the piece before, and who was there. Time jumps after a last one."""

    stamp_ns: int
    samples: np.ndarray
    speakers: tuple[Speaker, ...]
    is_last: bool = False


class Pairing:
    """Each set releases the whole hops of audio that it has seen, as soon as both have arrived.

    Chunks wait untouched until a set needs them, so that audio which arrived early cannot change the result.
    A stretch is audio between two jumps in time.
    """

    def __init__(self, n_mics: int, hop: int) -> None:
        self._n_mics, self._hop = n_mics, hop
        self._arrivals = Timeline()
        self._stretches: deque[deque[AudioChunk]] = deque([deque()])
        self._n_waiting = 0
        self._sets: deque[SpeakerSet] = deque(maxlen=_MOST_SETS)
        self._restart()

    def add_audio(self, chunk: AudioChunk) -> list[Piece]:
        if not len(chunk.samples):
            return []
        pieces = []
        while self._n_waiting > LONGEST_WAIT_S * RATE_HZ:
            pieces += self._give_up_oldest()
        if self._arrivals.is_broken_by(chunk):
            self._close_stretch()
        self._arrivals.append(chunk)
        self._stretches[-1].append(chunk)
        self._n_waiting += len(chunk.samples)
        return pieces + self._ready()

    def add_speakers(self, speakers: SpeakerSet) -> list[Piece]:
        self._sets.append(speakers)
        return self._ready()

    def flush(self) -> list[Piece]:
        self._close_stretch()
        pieces = self._ready()
        while len(self._stretches) > 1:
            pieces += self._end_stretch()
        self._sets.clear()
        return pieces

    def _restart(self) -> None:
        self._timeline = Timeline()
        self._taken: np.ndarray = np.empty((0, self._n_mics), np.float32)
        self._last_set: SpeakerSet | None = None

    def _close_stretch(self) -> None:
        self._arrivals = Timeline()
        self._stretches.append(deque())

    def _ready(self) -> list[Piece]:
        pieces = []
        while self._sets:
            speakers, is_closed = self._sets[0], len(self._stretches) > 1
            went_back = self._last_set is not None and speakers.stamp_ns < self._last_set.stamp_ns
            is_ahead = not is_closed and not self._has_arrived(speakers.stamp_ns)
            end = None if went_back or is_ahead else self._take_audio_for(speakers)
            if is_closed and (end is None or not 0 <= end <= self._timeline.n_samples + SCAN_LAG_SAMPLES):
                pieces += self._end_stretch()
            elif end is not None and (is_closed or end <= self._timeline.n_samples):
                self._last_set = self._sets.popleft()
                pieces += self._release(end - _VALID_SAMPLES, ()) + self._release(end, speakers.speakers)
            else:
                break
        return pieces

    def _has_arrived(self, stamp_ns: int) -> bool:
        return self._arrivals.n_samples > 0 and stamp_ns <= self._arrivals.stamp_ns(self._arrivals.n_samples)

    def _take_audio_for(self, speakers: SpeakerSet) -> int | None:
        """The index of the first sample that the set does not release; None while the stretch is empty."""
        chunks, end, taken = self._stretches[0], None, [self._taken]
        while True:
            if self._timeline.n_samples:
                seen = (speakers.stamp_ns + SET_LAG_NS - self._timeline.stamp_ns(0)) // SAMPLE_NS
                end = (seen + _SLACK_SAMPLES) // self._hop * self._hop
            if not chunks or (end is not None and end <= self._timeline.n_samples):
                self._taken = np.concatenate(taken)
                return end
            taken.append(self._timeline.append(self._pop_chunk()))

    def _pop_chunk(self) -> AudioChunk:
        chunk = self._stretches[0].popleft()
        self._n_waiting -= len(chunk.samples)
        return chunk

    def _release(self, end: int, speakers: tuple[Speaker, ...]) -> list[Piece]:
        start = self._timeline.n_samples - len(self._taken)
        n_samples = (min(end, self._timeline.n_samples) - start) // self._hop * self._hop
        if n_samples <= 0:
            return []
        samples, self._taken = self._taken[:n_samples], self._taken[n_samples:]
        return [Piece(self._timeline.stamp_ns(start), samples, speakers)]

    def _last_piece(self) -> list[Piece]:
        """What the last set is still good for, whether or not that ends on a hop."""
        while self._last_set and self._stretches[0] and len(self._taken) < _VALID_SAMPLES:
            self._taken = np.concatenate([self._taken, self._timeline.append(self._pop_chunk())])
        pieces = []
        if self._timeline.n_samples:
            stamp_ns = self._timeline.stamp_ns(self._timeline.n_samples - len(self._taken))
            speakers = self._last_set.speakers if self._last_set else ()
            pieces.append(Piece(stamp_ns, self._taken[:_VALID_SAMPLES], speakers, is_last=True))
        self._restart()
        return pieces

    def _end_stretch(self) -> list[Piece]:
        pieces = self._last_piece()
        self._n_waiting -= sum(len(chunk.samples) for chunk in self._stretches.popleft())
        return pieces

    def _give_up_oldest(self) -> list[Piece]:
        if not self._stretches[0]:
            return self._end_stretch()
        pieces = self._last_piece()
        if not pieces:
            self._pop_chunk()
        return pieces
