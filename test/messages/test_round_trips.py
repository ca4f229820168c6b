"""Whatever a stage can give comes back from the wire as it was. test/ros/test_malformed.py has what it cannot give."""

from dataclasses import asdict, replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sep_tracking.core.camera import Lens
from sep_tracking.core.transforms import Transform, pose_matrix
from sep_tracking.core.values import (
    LOOK_SIZE,
    PATTERN_SIZE,
    AudioChunk,
    Bearing,
    BearingScan,
    Box,
    BoxScan,
    PairDelays,
    Speaker,
    SpeakerAudio,
    SpeakerSet,
    VideoFrame,
)
from sep_tracking.messages import audio, clouds, detections, geometry, images, speakers
from sep_tracking.ros.factory import make_message as make


@pytest.fixture(params=range(12))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def stamp_ns(rng):
    return int(rng.choice([0, 999_999_999, rng.integers(2 * 10**18)], p=[0.15, 0.15, 0.7]))


def unit(rng, size, dtype=float):
    vector = rng.standard_normal(size)
    return (vector / np.linalg.norm(vector)).astype(dtype)


def semi_definite(rng):
    """Of any rank, as a flat array's information is."""
    factor = rng.standard_normal((3, rng.integers(1, 4))) * 10 ** rng.uniform(-3, 3)
    return factor @ factor.T


def assert_same(received, sent):
    np.testing.assert_equal(asdict(received), asdict(sent))


def test_audio(rng, stamp_ns, wire):
    samples = rng.standard_normal((rng.integers(2000), rng.integers(1, 17)), np.float32)
    chunk = AudioChunk(stamp_ns, samples, int(rng.integers(8000, 96_001)))
    info = wire(audio.encode_audio_info(audio.AudioFormat(samples.shape[1], chunk.rate_hz), make))
    assert_same(audio.decode_audio(wire(audio.encode_audio(chunk, "", make)), audio.decode_audio_info(info)), chunk)


def test_a_voice(rng, stamp_ns, wire):
    voice = SpeakerAudio(int(rng.integers(10**9)), stamp_ns, rng.integers(-(2**15), 2**15, rng.integers(2000)) / 2**15)
    assert_same(audio.decode_speaker_audio(wire(audio.encode_speaker_audio(voice, make))), voice)


@pytest.mark.parametrize("n_arrays", [1, 2])
def test_bearings(rng, stamp_ns, wire, rig, n_arrays):
    rig = replace(rig, arrays=rig.arrays[:n_arrays])
    patterns = [unit(rng, PATTERN_SIZE, np.float32) if n_arrays > 1 else None for _ in range(rng.integers(4))]
    bearings = tuple(Bearing(unit(rng, 3), semi_definite(rng), rng.random(), pattern) for pattern in patterns)
    scan = BearingScan(stamp_ns, int(rng.integers(n_arrays)), bearings)
    cloud = wire(clouds.encode_bearings(scan, rig, make))
    assert_same(clouds.decode_bearings(cloud, rig), scan)
    assert cloud.is_dense == bool(bearings)


def test_pair_delays(rng, stamp_ns, wire):
    n_pairs = rng.integers(1, 121)
    delays = PairDelays(stamp_ns, rng.integers(16, size=(n_pairs, 2)), *rng.uniform(-1, 1, (2, n_pairs, 5)))
    assert_same(clouds.decode_pair_delays(wire(clouds.encode_pair_delays(delays, "", make))), delays)


def test_speakers(rng, stamp_ns, wire):
    def person(key):
        mouth_m, mirror_m = rng.normal(0, 100, (2, 3))
        return Speaker(key, mouth_m, semi_definite(rng), key % 2 == 0, *rng.random(2), mirror_m if key % 3 else None)

    people = tuple(map(person, rng.choice(1000, rng.integers(1, 9), replace=False)))
    sent = SpeakerSet(stamp_ns, people, "odom", pose_matrix(rng.normal(0, 100, 3), unit(rng, 4)))
    received = speakers.decode_speakers(wire(speakers.encode_speakers(sent, "head", make)))
    np.testing.assert_allclose(received.world_from_rig, sent.world_from_rig, atol=1e-12)
    assert_same(replace(received, world_from_rig=sent.world_from_rig), sent)


def test_boxes(rng, stamp_ns, wire):
    def box(kind):
        edges_px = tuple(np.cumsum(rng.integers(1, 4000, (2, 2)), axis=0).ravel() / 4)
        look = np.abs(unit(rng, LOOK_SIZE, np.float32)) if rng.random() < 0.5 else None
        return Box(edges_px, rng.uniform(0.01, 1), str(kind), look)

    scan = BoxScan(
        stamp_ns, tuple(map(box, rng.choice(["blob", "person", "face"], rng.integers(1, 9)))), "eye", (1920, 1080)
    )
    assert_same(detections.decode_boxes(wire(detections.encode_boxes(scan, make))), scan)


def test_an_image(rng, stamp_ns, wire):
    shape = (*rng.integers(1, 50, 2), 3)[: rng.integers(2, 4)]
    frame = VideoFrame(stamp_ns, rng.integers(256, size=shape, dtype=np.uint8)[:, ::-1])
    assert_same(images.decode_image(wire(images.encode_image(frame, "eye", make))), frame)


def test_transforms(rng, stamp_ns, wire):
    turns = Rotation.random(rng.integers(1, 6), rng).as_quat()
    sent = [Transform(stamp_ns, "a", f"t\u00eate {x}", tuple(rng.normal(size=3)), (x, *rest)) for x, *rest in turns]
    assert geometry.decode_transforms(wire(geometry.encode_transforms(sent, make)), is_static=False) == sent


def test_a_lens(rng, stamp_ns, wire):
    width, height = rng.integers(200, 2000, 2).tolist()
    matrix = np.array([[rng.uniform(0.3, 2) * width, 0, width / 2], [0, width, height / 2], [0, 0, 1]])
    model, n_terms = [("plumb_bob", 5), ("rational_polynomial", 8), ("equidistant", 4)][rng.integers(3)]
    lens = Lens((width, height), matrix, model, rng.normal(0, 0.1, n_terms), "eye")
    received = geometry.decode_lens(wire(geometry.encode_lens(lens, stamp_ns, make)))
    np.testing.assert_allclose(received.matrix, matrix)
    assert_same(replace(received, matrix=matrix), lens)
