"""The default fusion method: bearings and boxes of any timing, through one labelled multi-Bernoulli filter."""

import bisect
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from sep_tracking.core.camera import LINK_FROM_OPTICAL, Lens, pinhole
from sep_tracking.core.errors import InputError
from sep_tracking.core.rig import Rig
from sep_tracking.core.settings import setting
from sep_tracking.core.transforms import Transform
from sep_tracking.core.values import CHUNK_SAMPLES, NS_PER_S, RATE_HZ, BearingScan, BoxScan, Speaker, SpeakerSet
from sep_tracking.pipeline.fusion_base import Fusion
from sep_tracking.pipeline.placement import MOUTH_HEIGHT_M, USUAL_HEIGHT_M, Placement, View
from sep_tracking.pipeline.sightings import KINDS, sighting
from sep_tracking.pipeline.status import Status
from sep_tracking.tracking.history import LATEST_NS, History
from sep_tracking.tracking.state import NEARNESS_PRIOR
from sep_tracking.tracking.tracker import Tracker, TrackerSettings

_PERIOD_S = CHUNK_SAMPLES / RATE_HZ
_DISTINCT_RAD = math.radians(10)
_PATIENCE_NS = NS_PER_S // 4  # Boxes wait this long for the bearings of their time, which take longer to make.
_FURTHEST_NS = 10 * NS_PER_S  # More than any queue holds: sensors this far apart have different clocks.
_BLIND_NS = NS_PER_S // 2


@dataclass(frozen=True)
class LmbSettings(TrackerSettings):
    world_frame: str = setting(
        "", "The TF frame that tracks live in. Empty: odom, base_footprint or base_link if TF has it, else the rig's."
    )


class LmbFusion(Fusion):
    """Bearings set the pace while they come, and boxes when they do not."""

    # The newest stamps: of bearings, of boxes, and of boxes applied.
    _heard_ns: int | None
    _newest_ns: int | None
    _seen_ns: int | None

    def __init__(self, settings: LmbSettings, rig: Rig) -> None:
        self._settings, self._rig, self.status = settings, rig, Status()
        self.placement = Placement(rig, settings.world_frame, self.status)
        self._has_mirror = len(rig.arrays) == 1 and rig.arrays[0].blind_axis[:2].any()
        height_m = USUAL_HEIGHT_M if rig.height_m is None else rig.height_m
        rise_m = MOUTH_HEIGHT_M - height_m - rig.microphones_m[:, 2].mean()
        # A flat array learns nothing of the elevation from a start in its own plane.
        least_rad = 0.1 * any(len(array.span) == 2 for array in rig.arrays) if rig.has_baseline else 0.1
        elevation_rad = math.copysign(max(least_rad, abs(math.atan(rise_m * NEARNESS_PRIOR))), rise_m)
        self._tracker = Tracker(settings, elevation_rad, is_triangulating=rig.has_baseline)
        self._frame_id, self._kind = "", "blob"
        self.reset()

    def on_bearings(self, scan: BearingScan) -> list[SpeakerSet]:
        """The set comes after the last array's scan."""
        if not 0 <= scan.array < len(self._rig.arrays):
            raise InputError(
                f"bearings came from array {scan.array}, which the rig lacks: give every node the same rig"
            )
        if (now_ns := self._history.stamp_ns) is not None:
            # Boxes may have run ahead of audio that stalled; audio that goes back by itself has begun again.
            heard_ns = now_ns if self._heard_ns is None else self._heard_ns
            if scan.stamp_ns < max(heard_ns - LATEST_NS, now_ns - _FURTHEST_NS):
                self.reset()
        self._heard_ns, self._unheard_ns = scan.stamp_ns, 0
        self._see_until(scan.stamp_ns)
        if (pose := self._pose(scan.stamp_ns)) is None:
            return []
        array = self._rig.arrays[scan.array]
        self._apply(scan.stamp_ns, pose, partial(self._tracker.hear, scan.bearings, array, _PERIOD_S, pose))
        return self._speakers(scan.stamp_ns, pose) if scan.array == len(self._rig.arrays) - 1 else []

    def on_boxes(self, scan: BoxScan) -> list[SpeakerSet]:
        now_ns = self._history.stamp_ns
        step_ns = scan.stamp_ns - (scan.stamp_ns if self._newest_ns is None else self._newest_ns)
        if step_ns >= 0 or step_ns < -2 * LATEST_NS:
            self._newest_ns, self._unheard_ns = scan.stamp_ns, self._unheard_ns + min(abs(step_ns), _PATIENCE_NS // 2)
        is_leading = self._unheard_ns > _PATIENCE_NS
        if is_leading and step_ns < -2 * LATEST_NS:
            self.reset()
            self._newest_ns, self._unheard_ns, now_ns = scan.stamp_ns, 2 * _PATIENCE_NS, None
        elif not is_leading and now_ns is not None and abs(scan.stamp_ns - now_ns) > _FURTHEST_NS:
            self.status.report(
                "clocks",
                "boxes are ignored, since their stamps are far from the audio's: give "
                "the camera and the microphones one clock",
            )
            return []
        self.status.clear("clocks")
        bisect.insort(self._waiting, scan, key=lambda waiting: waiting.stamp_ns)
        if not is_leading:
            self._see_until(-math.inf if now_ns is None else now_ns)
            return []
        self._see_until(scan.stamp_ns)
        pose = self.placement.world_from_rig(scan.stamp_ns)
        return [] if pose is None else self._speakers(scan.stamp_ns, pose)

    def on_lens(self, lens: Lens) -> None:
        self.placement.add_lens(lens)

    def on_transform(self, transform: Transform) -> None:
        self.placement.add_transform(transform)

    def warm_up(self) -> None:
        tracker, view = Tracker(self._settings, 0.1), View(pinhole((4, 3), 1.0), LINK_FROM_OPTICAL)
        tracker.hear([], self._rig.arrays[0], _PERIOD_S)
        tracker.see(*sighting([], "blob", view, (0.0, 1.0), _PERIOD_S))
        tracker.advance(0.0)
        tracker.carry(np.zeros(3))
        tracker.speakers()

    def reset(self) -> None:
        self._tracker.forget()
        self._history = History(self._tracker)
        self._waiting: list[BoxScan] = []
        self._heard_ns = self._newest_ns = self._seen_ns = None
        self._told_ns = -math.inf
        self._unheard_ns, self._seen_period_ns = 0, NS_PER_S / 15

    def _pose(self, stamp_ns: int) -> np.ndarray | None:
        if (frame_id := self.placement.world_frame()) != self._frame_id:
            self._tracker.forget()
            self._frame_id, self._history = frame_id, History(self._tracker)
        pose = self.placement.world_from_rig(stamp_ns)
        self.status.counts["unplaced_scans"] += pose is None
        return pose

    def _apply(self, stamp_ns: int, pose: np.ndarray, update: Callable[[], None]) -> None:
        self.status.counts["late_scans"] += not self._history.apply(stamp_ns, pose[:3, 3], update)

    def _see_until(self, stamp_ns: float) -> None:
        while self._waiting and self._waiting[0].stamp_ns <= stamp_ns:
            scan = self._waiting.pop(0)
            if (pose := self._pose(scan.stamp_ns)) is not None and (view := self.placement.view(scan)):
                self._see(scan, pose, view)

    def _see(self, scan: BoxScan, pose: np.ndarray, view: View) -> None:
        kinds = {box.kind for box in scan.boxes}  # A detector of bodies and faces gives each person twice.
        self._kind = next((kind for kind in KINDS if kind in kinds), self._kind)
        gap_ns = scan.stamp_ns - (scan.stamp_ns if self._seen_ns is None else self._seen_ns)
        was_blind = self._kind == "blob" and gap_ns > max(_BLIND_NS, 3 * self._seen_period_ns)
        self._seen_ns = scan.stamp_ns - min(gap_ns, 0)
        self._seen_period_ns += (min(max(gap_ns, 0), 4 * self._seen_period_ns, NS_PER_S) - self._seen_period_ns) / 10
        boxes = [box for box in scan.boxes if box.kind == self._kind]
        period_s = max(self._seen_period_ns / NS_PER_S, 1e-3)
        measured = sighting(boxes, self._kind, view, self.placement.floor_m(pose), period_s)

        def update() -> None:
            if was_blind:
                self._tracker.look_afresh()
            self._tracker.see(*measured)

        self._apply(scan.stamp_ns, pose, update)

    def _speakers(self, stamp_ns: int, pose: np.ndarray) -> list[SpeakerSet]:
        if stamp_ns <= self._told_ns:
            return []
        self._told_ns, speakers = stamp_ns, self._tracker.speakers()
        if self._has_mirror:
            speakers = [speaker if speaker.range_known else self._with_mirror(speaker, pose) for speaker in speakers]
        if self._frame_id == self._rig.frame_id:
            return [SpeakerSet(stamp_ns, tuple(speakers))]
        return [SpeakerSet(stamp_ns, tuple(speakers), self._frame_id, pose)]

    def _with_mirror(self, speaker: Speaker, world_from_rig: np.ndarray) -> Speaker:
        """Report a lone array's likelier side, and declare the other unless it is just above or below."""
        array, turn = self._rig.arrays[0], world_from_rig[:3, :3]
        centre_m, axis = turn @ array.centre_m + world_from_rig[:3, 3], turn @ array.blind_axis
        reflection = np.eye(3) - 2 * np.outer(axis, axis)
        towards_m = speaker.position_m - centre_m
        mirror_m = reflection @ towards_m
        turn_rad = math.atan2(mirror_m[1], mirror_m[0]) - math.atan2(towards_m[1], towards_m[0])
        if math.cos(turn_rad) > math.cos(_DISTINCT_RAD):
            return speaker
        if towards_m @ axis >= 0:
            return replace(speaker, mirror_m=centre_m + mirror_m)
        covariance_m2 = reflection @ speaker.covariance_m2 @ reflection
        return replace(
            speaker, position_m=centre_m + mirror_m, covariance_m2=covariance_m2, mirror_m=speaker.position_m
        )
