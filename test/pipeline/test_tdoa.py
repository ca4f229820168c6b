import numpy as np
import pytest

from sep_tracking.core.rig import MicArray, Rig
from sep_tracking.core.values import NS_PER_S, SAMPLE_NS, AudioChunk
from sep_tracking.lab.metrics import chunks_of
from sep_tracking.lab.scenes import clip, rig_of, ring
from sep_tracking.lab.simulation import Scene, Source, place, simulate
from sep_tracking.pipeline.tdoa import TdoaSettings, TdoaStage

RIGS = {
    "pair": rig_of([[0, 0.1, 0], [0, -0.1, 0]]),
    "line": rig_of([[0, y, 0] for y in (-0.03, 0.01, -0.01, 0.03)]),
    "triangle": ring(3, 0.13),
    "ring": ring(4, 0.032),
    "sixteen": ring(16, 0.1),
    "upright": rig_of(ring(6, 0.05).microphones_m[:, ::-1]),
    "solid": rig_of(0.04 * np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])),
}
MOUTHS_M = [place(37), place(-24)]


def record(rig):
    return simulate(Scene(rig, [Source(clip("john-1"), MOUTHS_M[0]), Source(clip("cori-2"), MOUTHS_M[1])], 4)).audio


def scans_of(audio, rig):
    stage = TdoaStage(TdoaSettings(), rig)
    return [scan for chunk in chunks_of(audio) for scan in stage.on_audio(chunk)]


@pytest.mark.parametrize("name", RIGS)
def test_any_geometry_hears_two_talkers_at_once(name):
    rig = RIGS[name]
    span, scans = rig.arrays[0].span, scans_of(record(rig), rig)
    voices = [bearing for scan in scans for bearing in scan.bearings if bearing.speech > 0.5]
    truths = MOUTHS_M / np.linalg.norm(MOUTHS_M, axis=1, keepdims=True)
    errors = np.linalg.norm((np.array([bearing.direction for bearing in voices])[:, None] - truths) @ span.T, axis=2)
    assert ((errors < 0.2).sum(axis=0) > 0.5 * len(scans)).all()
    assert np.median(errors.min(axis=1)) < 0.08 and np.mean(errors.min(axis=1) > 0.3) < 0.05
    assert {np.linalg.matrix_rank(bearing.information, 1e-3) for bearing in voices} == {len(span)}


def test_a_scan_uses_64_ms_beyond_its_stamp_and_follows_a_jump():
    stage, block = TdoaStage(TdoaSettings(), RIGS["ring"]), np.zeros((2048, 4), np.float32)
    for start_ns in (50 * NS_PER_S, 7 * NS_PER_S):
        stamps_ns = [scan.stamp_ns for scan in stage.on_audio(AudioChunk(start_ns, block))]
        assert stamps_ns == [start_ns + samples * SAMPLE_NS for samples in (0, 512, 1024)]


def test_each_array_has_its_own_scans_and_pairs():
    points_m = ring(3, 0.1).microphones_m
    rig = Rig((MicArray(points_m, (0, 1, 2)), MicArray(points_m[:2] + np.array([1, 0, 0]), (3, 4))))
    stage = TdoaStage(TdoaSettings(), rig)
    assert stage.pair_delays() is None
    scans = stage.on_audio(AudioChunk(0, record(rig)))
    assert [scan.array for scan in scans[:4]] == [0, 1, 0, 1]
    delays = stage.pair_delays()
    assert delays.pairs.tolist() == [[0, 1], [0, 2], [1, 2], [3, 4]] and delays.stamp_ns == scans[-1].stamp_ns
