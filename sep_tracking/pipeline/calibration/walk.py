"""What the camera and the microphones made of the same moments."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sep_tracking.core.camera import Lens, pinhole
from sep_tracking.core.errors import InputError
from sep_tracking.core.rig import Rig
from sep_tracking.core.values import NS_PER_S, AudioChunk, BearingScan, BoxScan, PairDelays, VideoFrame
from sep_tracking.pipeline.detector import DetectorStage
from sep_tracking.pipeline.image_plane import body_boxes
from sep_tracking.pipeline.mic_array import MicArrayStage
from sep_tracking.pipeline.settings import PipelineSettings
from sep_tracking.pipeline.tdoa import TdoaStage
from sep_tracking.tracking.cbmember.tracks import HEIGHT, WIDTH, X

LEAST_SCANS = 60  # Two seconds.
LONGEST_S = 180  # All scans are held, and more would add nothing.
_NEAR_S = 0.15
_DOMINANT = 3.0  # A box with this many times the area of all others is the one person.


@dataclass(frozen=True)
class Walk:
    """A row for each scan that holds a voice while one person is wholly in view.

    boxes: as `body_boxes` gives them. directions: of the likeliest voice, from the array that `arrays` names.
    """

    lens: Lens
    times_s: np.ndarray
    boxes: np.ndarray
    arrays: np.ndarray
    directions: np.ndarray
    delays: list[PairDelays]


def follow_walk(inputs: Iterable[object], rig: Rig, settings: PipelineSettings) -> Walk:
    """From audio with frames or boxes. The rig's camera needs a lens or a field of view."""
    mic_array, tdoa = MicArrayStage(settings.mic_array, rig), TdoaStage(settings.tdoa, rig)
    detector = DetectorStage(settings.detector)
    seen: list[BoxScan] = []
    heard: list[tuple[BearingScan, PairDelays]] = []
    for item in inputs:
        if getattr(item, "stamp_ns", 0) > LONGEST_S * NS_PER_S:
            break
        if isinstance(item, VideoFrame | BoxScan):
            seen += detector.on_frame(item) if isinstance(item, VideoFrame) else [item]
        elif isinstance(item, AudioChunk):
            for chunk in mic_array.on_raw(item):
                voiced = [scan for scan in tdoa.on_audio(chunk) if any(b.speech > 0.5 for b in scan.bearings)]
                if voiced and (delays := tdoa.pair_delays()):
                    heard += [(scan, delays) for scan in voiced]
    if len(heard) < LEAST_SCANS:
        raise InputError("the audio holds under 2 s of speech: record one person who keeps talking, for about 20 s")
    lens, seen_s, boxes = _lone_boxes(seen, rig)
    times_s = np.array([scan.stamp_ns for scan, _ in heard]) / NS_PER_S
    later = np.searchsorted(seen_s, times_s).clip(1, len(seen_s) - 1)
    kept = np.flatnonzero(np.maximum(np.abs(seen_s[later] - times_s), np.abs(seen_s[later - 1] - times_s)) < _NEAR_S)
    if len(kept) < LEAST_SCANS:
        raise InputError(
            "one person is both wholly in view and talking for under 2 s: let them keep talking while they walk, "
            "with nobody else in view, and start the audio and the video together"
        )
    scans, all_delays = zip(*(heard[index] for index in kept), strict=True)
    return Walk(
        lens,
        times_s[kept],
        np.column_stack([np.interp(times_s[kept], seen_s, column) for column in boxes.T]),
        np.array([scan.array for scan in scans]),
        np.array([max(scan.bearings, key=lambda bearing: bearing.speech).direction for scan in scans]),
        list(all_delays),
    )


def _lone_boxes(scans: list[BoxScan], rig: Rig) -> tuple[Lens, np.ndarray, np.ndarray]:
    times_s, lone, size_px = [], [], (0, 0)
    for scan in scans:
        if scan.boxes and scan.size_px:
            boxes, size_px = body_boxes(scan.boxes, scan.size_px), scan.size_px
            areas = boxes[:, WIDTH] * boxes[:, HEIGHT]
            box = boxes[areas.argmax()]
            if areas.max() > _DOMINANT * (areas.sum() - areas.max()) and abs(box[X]) + box[WIDTH] / 2 < 0.49:
                times_s.append(scan.stamp_ns / NS_PER_S)
                lone.append(box)
    if len(lone) < 10:
        raise InputError(
            "the video shows nobody who is alone and wholly in view: keep the camera still, and let one person "
            "walk across its view"
        )
    lens = rig.camera.lens.resized(size_px) if rig.camera.lens else pinhole(size_px, rig.camera.fov_rad or 0)
    return lens, np.array(times_s), np.array(lone)
