"""The part of the mic_array stage that removes the robot's voice, by whatever is known of it."""

from dataclasses import dataclass

import numpy as np

from sep_tracking.core.rig import Rig
from sep_tracking.core.settings import Settings, setting
from sep_tracking.core.values import CHUNK_SAMPLES, NS_PER_S, SAMPLE_NS, AudioChunk
from sep_tracking.enhancement.echo.canceller import Canceller, warm_up
from sep_tracking.enhancement.echo.flag import SpeakingFlag
from sep_tracking.enhancement.echo.playback import Playback
from sep_tracking.pipeline.playback_topic import PlaybackTopic
from sep_tracking.pipeline.status import Status

_FADE = np.minimum(1, np.arange(1, CHUNK_SAMPLES + 1, dtype=np.float32) / 64)
_JITTER_SAMPLES = 64
_LONG_SHUT_NS = 60 * NS_PER_S
_PROBLEMS = {
    "late_playback": "the robot is heard before its playback arrives, so the microphones are shut while it speaks: "
    "publish the playback before it is played",
    "shut": "the microphones have been shut for a minute: publish false on robot_speaking when the robot has finished",
}


@dataclass(frozen=True)
class OwnVoiceSettings(Settings):
    cancel_echo: bool = setting(True, "Whether to remove what the rig's playback channels, or `playback`, carry.")
    robot_tail_s: float = setting(
        0.5, "How long the microphones stay shut after `robot_speaking` ends. Longer in a hall.", low=0.0, high=10.0
    )


class OwnVoice:
    """A playback topic, once heard, replaces the playback channels. The flag counts until an echo is being cancelled.

    channels: those of the captured stream that `remove` takes.
    """

    def __init__(self, settings: OwnVoiceSettings, rig: Rig, status: Status) -> None:
        self._is_on, self._n_mics, self._status = settings.cancel_echo, len(rig.channels), status
        self.channels = rig.channels + (rig.playback_channels if self._is_on else ())
        self._flag = SpeakingFlag(self._n_mics, settings.robot_tail_s)
        self._topic: PlaybackTopic | None = None
        self._canceller: Canceller | None = None
        self._end_ns: int | None = None
        self._shut_ns = 0
        self._last = np.zeros((self._n_mics, 1), np.float32)
        if len(self.channels) > self._n_mics:
            self._canceller = Canceller(self._n_mics, Playback(len(rig.playback_channels)), is_from_topic=False)
            warm_up()

    def on_playback(self, chunk: AudioChunk) -> None:
        if not self._is_on or not chunk.samples.size:
            return
        if self._topic is None or not self._topic.takes(chunk):
            self._topic = PlaybackTopic(self._n_mics, chunk, self._status)
            self._canceller = self._topic.canceller
        self._topic.add(chunk)

    def on_speaking(self, stamp_ns: int, is_speaking: bool) -> None:
        self._flag.set(stamp_ns, is_speaking)

    def remove(self, chunk: AudioChunk) -> AudioChunk:
        """Map at most CHUNK_SAMPLES of `channels` to the microphones alone, with the same stamp."""
        if not (self._canceller or self._flag.was_set):
            self._last = chunk.samples[-1:].T
            return chunk
        block = np.zeros((len(self.channels), CHUNK_SAMPLES), np.float32)
        block[:, : len(chunk.samples)] = chunk.samples.T
        heard = block[: self._n_mics]
        gap_ns, self._end_ns = 0 if self._end_ns is None else chunk.stamp_ns - self._end_ns, chunk.end_ns
        if gap_ns < -NS_PER_S // 2:
            self._flag.go_back()
        is_flagged = self._flag.shuts(chunk.stamp_ns, heard)
        clean = self._cancel(self._canceller, chunk, block, round(gap_ns / SAMPLE_NS)) if self._canceller else heard
        if is_flagged and not (self._canceller and self._canceller.is_cancelling):
            clean = None
        return AudioChunk(chunk.stamp_ns, np.ascontiguousarray(self._faded(clean)[:, : len(chunk.samples)].T))

    def _cancel(self, canceller: Canceller, chunk: AudioChunk, block: np.ndarray, n_lost: int) -> np.ndarray | None:
        playback = canceller.playback
        if abs(n_lost) > _JITTER_SAMPLES:
            playback.skip(n_lost if self._topic else 0)
        if self._topic:
            self._topic.place(chunk.stamp_ns)
        else:
            playback.append(block[self._n_mics :].T[: len(chunk.samples)])
        clean = canceller.process(block[: self._n_mics])
        playback.advance(len(chunk.samples))
        self._tell("late_playback", canceller.is_late)
        return clean

    def _faded(self, clean: np.ndarray | None) -> np.ndarray:
        """Shut microphones give digital silence, which the later stages pass over and learn nothing from."""
        if clean is None:
            out, self._shut_ns = self._last * (1 - _FADE), self._shut_ns + CHUNK_SAMPLES * SAMPLE_NS
        else:
            out, self._shut_ns = clean * _FADE if self._shut_ns else clean, 0
        self._last = out[:, -1:]
        self._tell("shut", self._shut_ns > _LONG_SHUT_NS and "late_playback" not in self._status.problems)
        return out

    def _tell(self, kind: str, is_so: bool) -> None:
        if is_so:
            self._status.report(kind, _PROBLEMS[kind])
        else:
            self._status.clear(kind)
