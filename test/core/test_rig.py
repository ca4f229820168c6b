import numpy as np
import pytest

from sep_tracking.core.errors import InputError
from sep_tracking.core.rig import MicArray, Rig

SQUARE_M = np.array([[0.032, 0, 0], [0, 0.032, 0], [-0.032, 0, 0], [0, -0.032, 0]])


def array(microphones_m=SQUARE_M, first=0):
    return MicArray(np.array(microphones_m, float), tuple(range(first, first + len(microphones_m))))


@pytest.mark.parametrize(
    ("microphones_m", "rank"),
    [
        (SQUARE_M[::2], 1),
        ([[0, -0.05, 0], [0.001, 0, 0], [0, 0.05, 0]], 1),
        (SQUARE_M, 2),
        ([*SQUARE_M, [0, 0, 0.03]], 3),
    ],
)
def test_span_tells_a_line_a_plane_and_a_volume_apart(microphones_m, rank):
    span = array(microphones_m).span
    np.testing.assert_allclose(span @ span.T, np.eye(rank), atol=1e-12)


def test_aperture_and_centre():
    moved = array(np.add(SQUARE_M, [3, 0, 1]))
    assert moved.aperture_m == pytest.approx(0.064)
    np.testing.assert_allclose(moved.centre_m, [3, 0, 1], atol=1e-12)


def test_arrays_share_the_audio_in_their_order():
    rig = Rig((array(SQUARE_M[:2], first=5), array()))
    assert rig.channels == (5, 6, 0, 1, 2, 3)
    np.testing.assert_array_equal(rig.microphones_m[rig.columns[1]], SQUARE_M)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: array(SQUARE_M * 1000), "64 m across.*millimetres"),
        (lambda: array(SQUARE_M * 100), "6.4 m across.*centimetres"),
        (lambda: array(SQUARE_M[[0, 1, 2, 1]]), "channels 1 and 3 are in the same place.*0.064 m across"),
        (lambda: array(SQUARE_M[:1]), "one microphone"),
        (lambda: array(SQUARE_M * np.nan), "three numbers"),
        (lambda: array([[0.01 * index, 0, 0] for index in range(17)]), "at most 16"),
        (lambda: MicArray(SQUARE_M, (0, 1)), "4 microphones but 2 channels"),
        (lambda: Rig(tuple(array(first=4 * index) for index in range(5))), "20 microphones"),
        (lambda: Rig((array(), array(first=3))), "channel 3 twice"),
        (lambda: Rig((array(),), playback_channels=(0,)), "channel 0 twice"),
        (lambda: Rig((array(first=-1),)), "count from 0"),
        (lambda: Rig((array(first=1),), stream_channels=4), "count from 0"),
        (lambda: Rig((array(),), height_m=110.0), "in metres"),
    ],
)
def test_impossible_hardware_is_refused(build, message):
    with pytest.raises(InputError, match=message):
        build()


def test_a_stream_must_hold_every_channel_and_be_as_wide_as_stated():
    Rig((array(),)).check_stream(6)
    with pytest.raises(InputError, match="has 3 channels but the rig uses channel 3"):
        Rig((array(),)).check_stream(3)
    with pytest.raises(InputError, match="uses channel 4"):
        Rig((array(),), playback_channels=(4,)).check_stream(4)
    with pytest.raises(InputError, match="has 6 channels but the rig describes 4"):
        Rig((array(),), stream_channels=4).check_stream(6)
