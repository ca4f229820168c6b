"""Watches the captured channels for faults, and keeps a broken one from spoiling the others."""

from dataclasses import replace

import numpy as np

from sep_tracking.core.rig import Rig
from sep_tracking.core.values import AudioChunk
from sep_tracking.pipeline.status import Status
from sep_tracking.pipeline.symptoms import FRAME_S, N_FRAMES, Symptoms

_TO_BEGIN, _TO_END = 3, 4  # Windows that show a fault, or its absence, with none between that shows the opposite.
_TO_END_CLIPPING = 20  # It comes with each loud word, and should be one piece of news.
_QUIET_DB = -10.0  # A deaf microphone that is this far below the others is dead, not noisy.
_NEW_STREAM_NS = 500_000_000


class _Fault:
    """Begins and ends only on repeated evidence."""

    def __init__(self, to_end: int = _TO_END) -> None:
        self.is_on, self._against, self._to_end = False, 0, to_end

    def see(self, present: bool) -> None:
        self._against = self._against + 1 if present != self.is_on else 0
        if self._against == (self._to_end if self.is_on else _TO_BEGIN):
            self.is_on, self._against = present, 0


class MicWatch:
    """Names dead, noisy, clipped, duplicated and rotated channels in `status`, however the input was chunked.

    A dead or noisy microphone is muted until it hears again, and a rotation is undone. Other audio passes untouched.
    muted: those microphones' channels. rotation: how many channels later than in the rig the microphones arrive.
    """

    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self.status = Status()
        self._mates = {c: [mate for mate in a.channels if mate != c] for a in rig.arrays for c in a.channels}
        self.reset()
        Symptoms(np.ones((N_FRAMES * 128, 1), np.float32))  # Warm up.

    def reset(self) -> None:
        self.rotation = self._n_filled = self._n_windows = self._end_ns = 0
        self._window = np.empty((0, 0), np.float32)
        self._forget_faults()

    def _forget_faults(self) -> None:
        self.muted: list[int] = []
        self._proposals: list[int] = []
        self._deaf, self._copied = ({channel: _Fault() for channel in self._mates} for _ in range(2))
        self._clipped = {channel: _Fault(_TO_END_CLIPPING) for channel in self._mates}
        self.status.problems.clear()

    def on_raw(self, chunk: AudioChunk) -> AudioChunk:
        samples = chunk.samples
        shape = N_FRAMES * round(FRAME_S * chunk.rate_hz), samples.shape[1]
        # A card that is opened again may be rotated differently, or mended.
        if shape != self._window.shape or abs(chunk.stamp_ns - self._end_ns) > _NEW_STREAM_NS:
            self._rig.check_stream(shape[1])
            self.reset()
            self._window = np.empty(shape, np.float32)
        self._end_ns, mended, start = chunk.end_ns, samples, 0
        while start < len(samples):
            piece = samples[start : start + shape[0] - self._n_filled]
            if self.rotation:
                piece = np.roll(piece, -self.rotation, axis=1)
            if self.rotation or self.muted:
                mended = samples.copy() if mended is samples else mended
                mended[start : start + len(piece)] = piece
                mended[start : start + len(piece), self.muted] = 0
            self._window[self._n_filled : self._n_filled + len(piece)] = piece
            start, self._n_filled = start + len(piece), (self._n_filled + len(piece)) % shape[0]
            if not self._n_filled:
                self._examine(Symptoms(self._window))
        return chunk if mended is samples else replace(chunk, samples=mended)

    def _examine(self, symptoms: Symptoms) -> None:
        mics = list(self._mates)
        anything = symptoms.audible[mics].any()
        deaf = []
        for index, (channel, mates) in enumerate(self._mates.items()):
            live = [mate for mate in mates if not symptoms.constant[mate] and mate not in self.muted]
            if symptoms.hears_with(channel, mates):
                self._deaf[channel].see(False)
            elif (symptoms.constant[channel] and anything) or symptoms.is_deaf(channel, live):
                deaf.append(channel)
                self._deaf[channel].see(True)
            elif not live and symptoms.audible[channel]:  # Nobody is left to speak against it.
                self._deaf[channel].see(False)
            self._tell_deaf(channel, symptoms, live)
            # Only loud words clip, so the pauses between them speak against it only once it is known.
            if symptoms.clipped[channel] or self._clipped[channel].is_on or not self._n_windows % _TO_END_CLIPPING:
                self._clipped[channel].see(bool(symptoms.clipped[channel]))
            self._tell_copy(channel, symptoms.original_of(channel, mics[:index]), symptoms.audible[channel])
        self._n_windows += 1
        self.muted = [channel for channel in mics if self._deaf[channel].is_on]
        if clipped := [str(channel) for channel in mics if self._clipped[channel].is_on and channel not in self.muted]:
            which = f"channel {clipped[0]} is" if len(clipped) == 1 else f"channels {', '.join(clipped)} are"
            self.status.report("clipped", f"{which} clipped: turn the capture gain down")
        else:
            self.status.clear("clipped")
        if deaf:
            self._consider_rotation(symptoms, deaf)

    def _tell_deaf(self, channel: int, symptoms: Symptoms, live: list[int]) -> None:
        if not self._deaf[channel].is_on:
            self.status.clear(f"deaf_{channel}")
        elif channel not in self.muted:
            quiet = not live or symptoms.above_db(channel, live) < _QUIET_DB
            self.status.report(
                f"deaf_{channel}",
                f"channel {channel} {'is dead' if quiet else 'carries only noise'}, and is left out: "
                "check that microphone, and that the rig names the right channels",
            )

    def _tell_copy(self, channel: int, original: int | None, audible: bool) -> None:
        if audible:
            self._copied[channel].see(original is not None)
        if not self._copied[channel].is_on:
            self.status.clear(f"copy_{channel}")
        elif original is not None:
            self.status.report(
                f"copy_{channel}",
                f"channel {channel} duplicates channel {original}: capture from the card itself, with its raw "
                "channels, not through a sound server that makes up the missing ones",
            )

    def _consider_rotation(self, symptoms: Symptoms, deaf: list[int]) -> None:
        """Some drivers start at any channel: the live ones are then the rig's, all shifted by the same number."""
        mics, n_channels = self._rig.channels, len(symptoms.level_db)
        good = [channel for channel in mics if channel not in deaf]
        alike = [c for c in range(n_channels) if symptoms.hears_with(c, good) and abs(symptoms.above_db(c, good)) < 10]
        shifts = [s for s in range(1, n_channels) if {(c + s) % n_channels for c in mics} == set(alike)]
        unnamed = set(range(n_channels)) - {*mics, *self._rig.playback_channels}
        # A lone spare channel may be the array's processed one, which sounds like a microphone when another has died.
        if len(shifts) != 1 or (len(unnamed) == 1 and set(alike) - set(mics) == unnamed):
            return
        self._proposals = [*self._proposals[-1:], shifts[0]]
        if self._proposals == shifts * 2:
            self.rotation = rotation = (self.rotation + shifts[0]) % n_channels
            self._forget_faults()
            if rotation:
                self.status.report(
                    "rotated",
                    f"the channels are rotated by {rotation}: the microphone of channel {mics[0]} arrives on "
                    f"{(mics[0] + rotation) % n_channels}. That is undone here; the cure is a driver that keeps order",
                )
