"""Where frames are, at any recent time. A pose is a (4, 4) matrix named as in `world_from_rig`."""

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sep_tracking.core.values import NS_PER_S

FURTHEST_M = 1e8  # From any frame's origin; the Earth's centre is 6.4e6 m away.
KEPT_NS = 10 * NS_PER_S
_HELD_NS = NS_PER_S // 4  # A link that is late by no more than this keeps its last pose.
_LONGEST_GAP_NS = 2 * NS_PER_S
_MOST_FRAMES = 2000


@dataclass(frozen=True)
class Transform:
    """The pose of a child frame in its parent, as on /tf. rotation: a quaternion x, y, z, w."""

    stamp_ns: int
    parent: str
    child: str
    translation_m: tuple[float, ...]
    rotation: tuple[float, ...]
    is_static: bool = False


def pose_matrix(translation_m: Sequence[float] | np.ndarray, rotation: Sequence[float] | np.ndarray) -> np.ndarray:
    """From a quaternion x, y, z, w of any length but 0. SciPy's Rotation takes ten times as long."""
    x, y, z, w = rotation
    s = 2 / (x * x + y * y + z * z + w * w)
    return np.array(
        [
            [1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), translation_m[0]],
            [s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w), translation_m[1]],
            [s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y), translation_m[2]],
            [0, 0, 0, 1],
        ],
        float,
    )


def quaternion_of(pose: np.ndarray) -> np.ndarray:
    """x, y, z, w of a pose or a rotation matrix. SciPy's Rotation is slow here too, and slow to import."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = pose[:3, :3].tolist()
    multiples = (  # Four times the quaternion, times each of its components; the largest rounds least.
        (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
        (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
        (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
        (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
    )
    best = multiples[max(range(4), key=lambda index: multiples[index][index])]
    return np.array(best) / math.hypot(*best)


def inverse(pose: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.inv(pose))


def moved(pose: np.ndarray, points_m: np.ndarray) -> np.ndarray:
    """(..., 3) points of the pose's child frame, in its parent."""
    return np.asarray(points_m @ pose[:3, :3].T + pose[:3, 3])


@dataclass
class _Link:
    parent: str
    is_static: bool
    stamps_ns: list[int] = field(default_factory=list)
    samples: list[Transform] = field(default_factory=list)

    @property
    def worth(self) -> tuple[bool, int]:
        return self.is_static, self.stamps_ns[-1]

    def pose(self, stamp_ns: int) -> np.ndarray | None:
        later = bisect.bisect_left(self.stamps_ns, stamp_ns)
        before, after = self.samples[max(0, later - 1)], self.samples[min(later, len(self.samples) - 1)]
        if before is after or after.stamp_ns - before.stamp_ns > _LONGEST_GAP_NS:
            nearest = min(before, after, key=lambda sample: abs(sample.stamp_ns - stamp_ns))
            is_valid = self.is_static or abs(nearest.stamp_ns - stamp_ns) <= _HELD_NS
            return pose_matrix(nearest.translation_m, nearest.rotation) if is_valid else None
        share = (stamp_ns - before.stamp_ns) / (after.stamp_ns - before.stamp_ns)
        sign = math.copysign(1, sum(a * b for a, b in zip(before.rotation, after.rotation, strict=True)))
        return pose_matrix(
            [a + share * (b - a) for a, b in zip(before.translation_m, after.translation_m, strict=True)],
            [a + share * (sign * b - a) for a, b in zip(before.rotation, after.rotation, strict=True)],
        )


class TransformBuffer:
    """A tree of frames with 10 s of history. What it does not know is None, never the identity."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}

    def add(self, transform: Transform) -> bool:
        """Whether it was taken: one that is not finite, has no rotation or lacks two frames is not."""
        is_pose = 0.5 < math.hypot(*transform.rotation) < 2 and math.hypot(*transform.translation_m) < FURTHEST_M
        parent, child = transform.parent.lstrip("/"), transform.child.lstrip("/")  # ROS 1 allowed the slash.
        if not (is_pose and parent and child) or parent == child:
            return False
        link = self._links.get(child)
        if link is None and len(self._links) >= _MOST_FRAMES:  # Detectors name a frame after each face or tag.
            del self._links[min(self._links, key=lambda name: self._links[name].worth)]
        went_back = link is not None and transform.stamp_ns < link.stamps_ns[-1] - NS_PER_S
        if link is None or went_back or transform.is_static or link.is_static or link.parent != parent:
            link = self._links[child] = _Link(parent, transform.is_static)
        at = bisect.bisect_left(link.stamps_ns, transform.stamp_ns)
        end = bisect.bisect_right(link.stamps_ns, transform.stamp_ns)
        link.stamps_ns[at:end], link.samples[at:end] = [transform.stamp_ns], [transform]
        old = bisect.bisect_left(link.stamps_ns, link.stamps_ns[-1] - KEPT_NS)
        del link.stamps_ns[:old], link.samples[:old]
        return True

    def knows(self, frame: str) -> bool:
        return frame in self._links or any(link.parent == frame for link in self._links.values())

    def are_linked(self, first: str, second: str) -> bool:
        return self._ancestry(first)[-1] == self._ancestry(second)[-1]

    def lookup(self, target: str, source: str, stamp_ns: int) -> np.ndarray | None:
        """target_from_source at that time."""
        up, down = self._ancestry(source), self._ancestry(target)
        shared = next((frame for frame in up if frame in down), None)
        if shared is None:
            return None
        shared_from = []
        for frames in (up, down):
            pose: np.ndarray = np.eye(4)
            for frame in frames[: frames.index(shared)]:
                step = self._links[frame].pose(stamp_ns)
                if step is None:
                    return None
                pose = step @ pose
            shared_from.append(pose)
        return shared_from[0] if shared == down[0] else inverse(shared_from[1]) @ shared_from[0]

    def _ancestry(self, frame: str) -> list[str]:
        frames = [frame.lstrip("/")]
        while (link := self._links.get(frames[-1])) and link.parent not in frames:
            frames.append(link.parent)
        return frames
