"""Plays a playback topic as the robot's player does: what comes early is queued, and stamps are only hints."""

from collections import deque

from sep_tracking.core.values import CHUNK_SAMPLES, NS_PER_S, RATE_HZ, SAMPLE_NS, AudioChunk
from sep_tracking.enhancement.echo.canceller import Canceller
from sep_tracking.enhancement.echo.playback import Playback
from sep_tracking.pipeline.conversion import Converter
from sep_tracking.pipeline.status import Status

_MOST_CHANNELS = 8
_MOST_WAITING = 4000  # Messages, while the microphones give nothing.
_LONGEST_QUEUE_SAMPLES = 600 * RATE_HZ
_BELIEVED_NS = (-NS_PER_S * 2 // 5, 5 * NS_PER_S)  # From the microphones' time. Beyond that it is another clock.
_HELD_SAMPLES = RATE_HZ // 20  # More than a resampler holds back.
_WOBBLE_SAMPLES = RATE_HZ * 35 // 100


class PlaybackTopic:
    def __init__(self, n_mics: int, first: AudioChunk, status: Status) -> None:
        self._n_channels, self._status = first.samples.shape[1], status
        self._playback = Playback(min(self._n_channels, _MOST_CHANNELS))
        self.canceller = Canceller(n_mics, self._playback, is_from_topic=True)
        self._waiting: deque[AudioChunk] = deque(maxlen=_MOST_WAITING)
        self._converter: Converter | None = None
        self._rate_hz = 0
        self._sent_until_ns = 0  # By the sender's stamps.

    def takes(self, chunk: AudioChunk) -> bool:
        return bool(chunk.samples.shape[1] == self._n_channels)

    def add(self, chunk: AudioChunk) -> None:
        self._waiting.append(chunk)

    def place(self, now_ns: int) -> None:
        """Hand what has come to the canceller, whose next block begins at now_ns."""
        while self._waiting:
            chunk = self._waiting.popleft()
            if self._playback.n_ahead > _LONGEST_QUEUE_SAMPLES:
                self._status.counts["dropped_playback"] += 1
                continue
            is_believed = _BELIEVED_NS[0] <= chunk.stamp_ns - now_ns <= _BELIEVED_NS[1]
            index = (chunk.stamp_ns - now_ns) // SAMPLE_NS if is_believed else CHUNK_SAMPLES
            if not self._follows_on(chunk, index):
                self._end_stream()
                self._playback.jump_to(index)
            is_sentence = len(chunk.samples) > chunk.rate_hz
            if is_sentence:  # Whole, so it can have the resampler that keeps the treble but holds audio back.
                self._end_stream()
            if self._converter is None:
                channels = range(self._playback.n_channels)
                self._converter = Converter(channels, chunk.rate_hz, "HQ" if is_sentence else "LQ")
            self._playback.append(self._converter.process(chunk.samples.clip(-1, 1)))  # As its player would.
            if is_sentence:
                self._end_stream()
            self._rate_hz, self._sent_until_ns = chunk.rate_hz, chunk.end_ns

    def _end_stream(self) -> None:
        if self._converter:
            self._playback.append(self._converter.finish())
        self._converter = None

    def _follows_on(self, chunk: AudioChunk, index: int) -> bool:
        if self._rate_hz != chunk.rate_hz:
            return False
        gap_samples = index - self._playback.n_ahead
        is_unbroken = abs(chunk.stamp_ns - self._sent_until_ns) < _HELD_SAMPLES * SAMPLE_NS
        may_have_paused = gap_samples > _HELD_SAMPLES and not is_unbroken and self.canceller.has_run_dry
        return gap_samples <= _WOBBLE_SAMPLES and not may_have_paused
