"""A bag as a recording: its sensors in the order of their stamps, counted from the first audio sample."""

import heapq
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from sep_tracking.core.camera import Lens
from sep_tracking.core.errors import InputError
from sep_tracking.core.rig import Rig
from sep_tracking.core.values import NS_PER_S, AudioChunk, VideoFrame
from sep_tracking.io.bags.audio import BagAudio
from sep_tracking.io.bags.bag import Bag, Record
from sep_tracking.io.bags.decoding import decode_frame, decoding
from sep_tracking.io.bags.files import METADATA
from sep_tracking.io.bags.fixed import fixed_inputs, rig_lens
from sep_tracking.io.bags.topics import choose_topics
from sep_tracking.messages.common import decode_stamp
from sep_tracking.messages.detections import decode_boxes
from sep_tracking.messages.geometry import decode_transforms
from sep_tracking.pipeline.offline import Input

_SORTED_NS = NS_PER_S  # What reached the recorder later than this stays out of order.
_OTHER_CLOCK_NS = 5 * NS_PER_S  # A stamp this far from the audio's that came with it is not just late.
_WOBBLE_NS = 4_000_000
_LONGEST_GAP_NS = 3600 * NS_PER_S  # More is a clock being set, as after booting.


class BagRecording:
    """See io.recording.Recording; named and audio_format are as for `choose_topics` and `BagAudio`."""

    def __init__(self, path: Path, rig: Rig, named: Mapping[str, str] | None = None, audio_format: str = "") -> None:
        self.path, self._bag = path, Bag(path)
        self._topics = topics = choose_topics(self._bag, named)
        self._audio = BagAudio(self._bag, topics, audio_format)
        time_ns, first = self._audio.first
        self.files = [*self._bag.files, self._bag.files[0].with_name(METADATA)]
        self.n_channels, self.rate_hz, self.origin_ns = first.samples.shape[1], first.rate_hz, first.stamp_ns
        self.duration_s = (self._bag.end_ns - time_ns + first.end_ns - first.stamp_ns) / NS_PER_S
        self.has_images, self.has_boxes = topics.image is not None, topics.detections is not None
        self.facts = {"Topics": ", ".join(topics.remappings())}
        self.read_s = 0.0
        self._fixed, self._notes = fixed_inputs(self._bag, topics)
        if not any(isinstance(item, Lens) for item in self._fixed):
            self._fixed += rig_lens(self._bag, topics, rig)
        self._skipped: Counter[str] = Counter()  # By reason.
        self._lost_ns, self._is_format_stated = 0, bool(audio_format)

    @property
    def problems(self) -> list[str]:
        lost = [f"{self._lost_ns / NS_PER_S:.3f} s of {self._topics.audio.name} are missing; silence stands in"]
        skipped = [f"{count} message{'s' * (count > 1)} left out: {reason}" for reason, count in self._skipped.items()]
        return self._notes + lost * bool(self._lost_ns) + skipped

    def inputs(self) -> Iterator[Input]:
        yield from self._fixed
        waiting: list[tuple[int, int, int, Input | Record]] = []  # Ties go as for files: poses, pictures, audio.
        serials = itertools.count()
        for now_ns, entries in self._arrivals():
            for stamp_ns, rank, item in entries:
                heapq.heappush(waiting, (stamp_ns, rank, next(serials), item))
            while waiting and waiting[0][0] < now_ns - _SORTED_NS:
                yield from self._released(*heapq.heappop(waiting))
        for entry in sorted(waiting):
            yield from self._released(*entry)
        if self._is_format_stated and self.read_s > 1.2 * self.duration_s + 0.5:
            self._note(f"{self.read_s:.1f} s of audio were recorded in {self.duration_s:.1f} s: check --audio-format")

    def _arrivals(self) -> Iterator[tuple[int, list[tuple[int, int, Input | Record]]]]:
        """For each message, the audio's time when it was recorded, and its contents with their stamps and ranks."""
        topics, origin_ns, end_ns = self._topics, self.origin_ns, 0
        lag_ns = self._audio.first[0] - (self._audio.first[1].end_ns - origin_ns)
        others = self._bag.read([topic for topic in (topics.image, topics.detections, *topics.transforms) if topic])
        records = ((record.time_ns, record) for record in others)
        streams: list[Iterator[tuple[int, AudioChunk | Record]]] = [self._audio.chunks(), records]
        for time_ns, item in heapq.merge(*streams, key=lambda received: received[0]):
            if isinstance(item, AudioChunk):
                gap_ns = item.stamp_ns - origin_ns - end_ns
                if not -_WOBBLE_NS <= gap_ns <= _LONGEST_GAP_NS:
                    origin_ns += gap_ns
                    self._note(f"the stamps on {topics.audio.name} jump; the results' time runs on without the jump")
                elif gap_ns > _WOBBLE_NS:
                    self._lost_ns += gap_ns
                chunk = replace(item, stamp_ns=item.stamp_ns - origin_ns)
                end_ns, lag_ns = chunk.end_ns, time_ns - chunk.end_ns
                yield end_ns, [(end_ns, 2, chunk)]
            else:
                yield time_ns - lag_ns, list(self._contents(item, origin_ns, time_ns - lag_ns))

    def _contents(self, record: Record, origin_ns: int, now_ns: int) -> Iterator[tuple[int, int, Input | Record]]:
        """Images stay packed while they wait."""
        with decoding(self._bag, record.topic):
            if record.topic == self._topics.image:
                parts: list[tuple[int, int, Any]] = [(decode_stamp(record.message), 1, record)]
            elif record.topic == self._topics.detections:
                parts = [(decode_stamp(record.message), 1, decode_boxes(record.message))]
            else:
                parts = [(pose.stamp_ns, 0, pose) for pose in decode_transforms(record.message, is_static=False)]
        for stamp_ns, rank, item in parts:
            stamp_ns = stamp_ns - origin_ns if stamp_ns else now_ns  # Some drivers leave the header empty.
            if abs(stamp_ns - now_ns) > _OTHER_CLOCK_NS:
                reason = f"stamps on {record.topic.name} are over 5 s from the audio's: give all sensors one clock"
                self._skipped[reason] += 1
            elif stamp_ns >= (0 if rank else -_SORTED_NS):
                yield stamp_ns, rank, item if item is record else replace(item, stamp_ns=stamp_ns)

    def _released(self, stamp_ns: int, rank: int, _: int, item: Input | Record) -> Iterator[Input]:
        if rank:
            self.read_s = max(self.read_s, stamp_ns / NS_PER_S)
        if not isinstance(item, Record):
            yield item
            return
        try:
            frame = decode_frame(item)
        except InputError as error:
            self._skipped[f"on {item.topic.name}, {error}" if len(self._skipped) < 5 else "more bad images"] += 1
        else:
            yield VideoFrame(stamp_ns, frame.image)

    def _note(self, problem: str) -> None:
        if problem not in self._notes:
            self._notes.append(problem)
