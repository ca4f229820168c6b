"""Seeded properties of the transform buffer, against SciPy's rotations."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sep_tracking.core.transforms import KEPT_NS, Transform, TransformBuffer, pose_matrix, quaternion_of
from sep_tracking.core.values import NS_PER_S


@pytest.fixture(params=range(8))
def rng(request):
    return np.random.default_rng(request.param)


def steady_motion(rng):
    """A function from a stamp to a link that moves and turns evenly. Its quaternions have either sign."""
    start, speed_m_s, spin_rad_s = Rotation.random(None, rng), rng.normal(size=3), rng.normal(size=3)

    def at(stamp_ns):
        time_s = stamp_ns / NS_PER_S
        turn = (Rotation.from_rotvec(spin_rad_s * time_s) * start).as_quat() * rng.choice([-1, 1])
        return Transform(int(stamp_ns), "odom", "base", tuple(speed_m_s * time_s), tuple(turn))

    return at


def test_quaternions_and_matrices_agree_with_scipy_also_at_half_turns(rng):
    half_turns = Rotation.from_rotvec(np.pi * np.vstack([np.eye(3), Rotation.random(None, rng).as_matrix()]))
    for turn in (*Rotation.random(20, rng), *half_turns):
        pose = pose_matrix(np.zeros(3), turn.as_quat() * rng.uniform(0.6, 1.9))
        np.testing.assert_allclose(pose[:3, :3], turn.as_matrix(), atol=1e-12)
        assert abs(quaternion_of(pose) @ turn.as_quat()) == pytest.approx(1, abs=1e-12)


def test_samples_that_come_twice_or_out_of_order_give_the_motion_of_the_last_ten_seconds(rng):
    at, buffer = steady_motion(rng), TransformBuffer()
    stamps_ns = np.cumsum(rng.integers(1, NS_PER_S // 10, 300))
    sent_ns = np.r_[stamps_ns, rng.choice(stamps_ns, 50)]
    for stamp_ns in sent_ns[np.argsort(sent_ns + rng.integers(NS_PER_S // 2, size=len(sent_ns)))]:
        assert buffer.add(at(stamp_ns))
    for stamp_ns in (stamps_ns[-1] - rng.integers(KEPT_NS - NS_PER_S // 10, size=30)).tolist():
        truth, pose = at(stamp_ns), buffer.lookup("odom", "base", stamp_ns)
        np.testing.assert_allclose(pose, pose_matrix(truth.translation_m, truth.rotation), atol=1e-3)
        np.testing.assert_allclose(buffer.lookup("base", "odom", stamp_ns) @ pose, np.eye(4), atol=1e-9)
    for stamp_ns in (stamps_ns[-1] - KEPT_NS - NS_PER_S, stamps_ns[-1] + NS_PER_S):
        assert buffer.lookup("odom", "base", int(stamp_ns)) is None


def test_loops_jumps_and_nonsense_give_a_rigid_pose_or_none(rng):
    buffer, now_ns, n_found = TransformBuffer(), 100 * NS_PER_S, 0
    for _ in range(300):
        now_ns += int(rng.choice([0, 0.02, 30, -30], p=[0.2, 0.78, 0.01, 0.01]) * NS_PER_S)
        numbers = np.r_[rng.normal(size=3), Rotation.random(None, rng).as_quat()]
        if rng.random() < 0.2:
            numbers[rng.integers(7)] = rng.choice([np.nan, np.inf, -1e300])
        parent, child, target, source = rng.choice(["", "a", "/a", "b", "c", "d"], 4).tolist()
        buffer.add(Transform(now_ns, parent, child, tuple(numbers[:3]), tuple(numbers[3:]), rng.random() < 0.3))
        if (pose := buffer.lookup(target, source, now_ns)) is not None:
            n_found += target.lstrip("/") != source.lstrip("/")
            np.testing.assert_allclose(pose[:3, :3] @ pose[:3, :3].T, np.eye(3), atol=1e-9)
            assert np.abs(pose).max() < 100
    assert n_found > 20


def test_a_flood_of_passing_frames_keeps_the_robots_own_and_forgets_the_oldest():
    buffer, link = TransformBuffer(), Transform(0, "odom", "base", (1, 0, 0), (0, 0, 0, 1))
    buffer.add(replace(link, parent="base", child="head", is_static=True))
    for index in range(2100):
        assert buffer.add(replace(link, stamp_ns=index, child=f"face_{index}"))
        assert buffer.add(replace(link, stamp_ns=index))
    assert buffer.lookup("odom", "head", index)[0, 3] == 2
    assert buffer.knows(f"face_{index}") and not buffer.knows("face_0")
