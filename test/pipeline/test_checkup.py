import numpy as np

from sep_tracking.core.values import AudioChunk
from sep_tracking.lab.scenes import clip, ring, walk
from sep_tracking.lab.simulation import Scene, simulate
from sep_tracking.pipeline.checkup import examine


def test_a_blend_of_two_talkers_that_recurs_in_a_long_sample_is_no_fault():
    john = np.concatenate([clip(f"john-{n}") for n in (1, 2, 3, 4)])
    cori = np.concatenate([clip(f"cori-{n}") for n in (2, 3, 4, 1)])
    people = [walk(john, {0: 50, 5: 10, 10: 50}, 2.0), walk(cori, {0: -50, 5: -15, 10: -50}, 3.0)]
    scene = Scene(ring(4, 0.032), people, 10)
    findings = examine(AudioChunk(0, np.tile(simulate(scene).audio, (10, 1))), scene.rig)
    assert findings.is_judged and not findings.faults
