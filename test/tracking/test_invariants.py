"""What holds for the default tracker on any input: seeded crowds, clutter, late boxes and a robot that drives."""

from dataclasses import asdict, replace

import numpy as np
import pytest

from sep_tracking.core.camera import Camera
from sep_tracking.core.transforms import Transform, moved, pose_matrix
from sep_tracking.core.values import CHUNK_SAMPLES, NS_PER_S, SAMPLE_NS, Bearing, BearingScan, Box, BoxScan
from sep_tracking.lab.scenes import ring
from sep_tracking.pipeline.fusion import FusionSettings, fusion_stage

STEP_NS, N_STEPS = CHUNK_SAMPLES * SAMPLE_NS, 300
RIG = replace(ring(4, 0.04), camera=Camera(fov_rad=1.4, position_m=(0, 0, 0.1)))


def heard(rng, towards):
    direction = towards / np.linalg.norm(towards) + rng.normal(0, 0.02, 3)
    information = np.diag([1.0, 1.0, 0.0]) * 10 ** rng.uniform(1, 5)
    return Bearing(direction / np.linalg.norm(direction), information, rng.choice([0, 1, 0.95, rng.random()]))


def seen(rng, towards):
    """Roughly where the camera shows somebody who is ahead."""
    x_px, size_px = 320 - 380 * towards[1] / towards[0] + rng.normal(0, 3), 380 / towards[0]
    return Box((x_px - size_px / 4, 240 - size_px / 2, x_px + size_px / 4, 240 + 1.2 * size_px), rng.random(), "person")


def inputs(seed):
    """Pairs of a method of the stage and its argument."""
    rng = np.random.default_rng(seed)
    mouths_m = rng.uniform([-4, -4, 1.2], [4, 4, 1.8], (rng.integers(2, 12), 3))
    steps_m, (speed_m, turn_rad) = rng.normal(0, 0.01, mouths_m.shape) * [1, 1, 0], rng.normal(0, 0.01, 2)
    stamp_ns = 100 * NS_PER_S
    for step in range(N_STEPS):
        stamp_ns += STEP_NS * int(rng.choice([1, 10, 1000], p=[0.98, 0.015, 0.005]))
        place = (step * speed_m, 0, 1.1), (0, 0, np.sin(step * turn_rad / 2), np.cos(step * turn_rad / 2))
        people_m = moved(np.linalg.inv(pose_matrix(*place)), mouths_m + step * steps_m)
        around_m = [*people_m[rng.random(len(people_m)) < 0.6], *rng.normal(0, 3, (rng.poisson(0.5), 3))]
        yield "on_transform", Transform(stamp_ns, "odom", RIG.frame_id, *place)
        yield "on_bearings", BearingScan(stamp_ns, 0, tuple(heard(rng, one) for one in around_m[:5]))
        if step % 2:
            boxes = tuple(seen(rng, one) for one in around_m if one[0] > 0.1)
            yield "on_boxes", BoxScan(stamp_ns - int(rng.integers(NS_PER_S // 4)), boxes, "", (640, 480))


def tracked(stage, calls):
    return [found for method, value in calls for found in getattr(stage, method)(value) or ()]


@pytest.mark.parametrize("seed", range(12))
def test_every_scan_gives_one_set_of_valid_speakers_whose_ids_only_grow(seed):
    sets, highest = tracked(fusion_stage(FusionSettings(), RIG), inputs(seed)), 0
    assert [one.stamp_ns for one in sets] == [scan.stamp_ns for _, scan in inputs(seed) if type(scan) is BearingScan]
    for speakers in (one.speakers for one in sets):
        ids = [speaker.id for speaker in speakers]
        fresh = [key for key in ids if key > highest]
        assert ids == sorted(set(ids)) and fresh == list(range(highest + 1, highest + 1 + len(fresh)))
        highest += len(fresh)
        for speaker in speakers:
            covariance_m2 = speaker.covariance_m2
            assert 0 < speaker.existence <= 1 and 0 <= speaker.speaking <= 1
            assert np.abs(speaker.position_m).max() < 100
            assert np.abs(covariance_m2 - covariance_m2.T).max() < 1e-9 * covariance_m2.max()
            assert np.linalg.eigvalsh(covariance_m2)[0] > -1e-12 * covariance_m2.max()
    assert highest >= 2


def test_results_are_repeatable_stay_as_they_were_given_and_share_no_id_across_a_reset():
    stage, other = (fusion_stage(FusionSettings(), RIG) for _ in range(2))
    copies = [asdict(found) for call in inputs(0) for found in tracked(other, [call])]
    first = tracked(stage, inputs(0))
    stage.reset()
    before, after = ({s.id for one in sets for s in one.speakers} for sets in (first, tracked(stage, inputs(0))))
    np.testing.assert_equal([asdict(found) for found in first], copies)
    assert min(after) > max(before)
