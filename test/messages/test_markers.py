import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from visualization_msgs.msg import Marker

from sep_tracking.core.values import NS_PER_S, SpeakerSet
from sep_tracking.messages.common import decode_point
from sep_tracking.messages.markers import RAY_M, SpeakerMarkers
from sep_tracking.ros.factory import make_message


@pytest.fixture
def draw(rig, wire):
    """Feed one set to a viewer's model, and return the markers on its screen by (namespace, id)."""
    drawing, screen = SpeakerMarkers(rig, make_message), {}

    def update(time_s, *speakers):
        for picture in drawing.update(SpeakerSet(round(time_s * NS_PER_S), speakers)):
            markers = wire(picture).markers
            assert len({(marker.ns, marker.id) for marker in markers}) == len(markers)  # RViz refuses duplicates.
            for marker in markers:
                assert marker.header.frame_id == "head"
                if marker.action == Marker.DELETEALL:
                    screen.clear()
                else:
                    screen[marker.ns, marker.id] = marker
        return screen

    return update


def points(marker):
    return np.array([decode_point(point) for point in marker.points])


@pytest.mark.parametrize("range_m", [0.7, 5.0])
def test_an_unknown_range_is_a_ray_in_a_cone_and_never_a_position(draw, speaker, range_m):
    covariance = range_m**2 * np.diag([0.05**2, 9.0, 0.2**2])
    screen = draw(0, speaker(4, (0, range_m, 0), covariance_m2=covariance))
    assert {name for name, _ in screen} == {"microphones", "label", "ray", "uncertainty"}
    assert (screen["label", 4].type, screen["label", 4].text) == (Marker.TEXT_VIEW_FACING, "4")
    assert screen["ray", 4].type == Marker.ARROW
    np.testing.assert_allclose(points(screen["ray", 4]), [[0, 0, 0], [0, RAY_M, 0]])
    cone = screen["uncertainty", 4]
    assert cone.type == Marker.TRIANGLE_LIST and len(cone.points) % 3 == 0
    np.testing.assert_allclose(np.arcsin(points(cone).max(axis=0)[[0, 2]] / RAY_M), [0.1, 0.4])


def test_a_known_range_is_a_position_in_its_ellipsoid(draw, speaker):
    covariance = np.array([[0.05, 0.02, 0.0], [0.02, 0.03, 0.01], [0.0, 0.01, 0.02]])
    screen = draw(0, speaker(1, (3, 1, 0.5), range_known=True, covariance_m2=covariance))
    assert ("ray", 1) not in screen
    assert decode_point(screen["position", 1].pose.position).tolist() == [3, 1, 0.5]
    ellipsoid = screen["uncertainty", 1]
    axes = Rotation.from_quat([getattr(ellipsoid.pose.orientation, name) for name in "xyzw"]).as_matrix()
    np.testing.assert_allclose(axes * (decode_point(ellipsoid.scale) / 4) ** 2 @ axes.T, covariance, atol=1e-12)


def test_a_mirror_is_a_second_ray(draw, speaker):
    screen = draw(0, speaker(1, (3, 4, 0), mirror_m=np.array([-3.0, 4.0, 0.0])))
    np.testing.assert_allclose(points(screen["mirror", 1])[1], RAY_M * np.array([-0.6, 0.8, 0]))


def test_who_speaks_is_marked_and_dead_tracks_vanish(draw, speaker):
    screen = draw(0, speaker(1, speaking=0.9), speaker(2, speaking=0.1))
    assert [key for key in screen if key[0] == "speaking"] == [("speaking", 1)]
    assert all(marker.lifetime.sec for marker in screen.values())
    screen = draw(0.1, speaker(2))
    assert {marker_id for name, marker_id in screen if name != "microphones"} == {2}


def test_a_trail_holds_the_last_seconds_and_not_a_future_that_was_rewound(draw, speaker):
    for time_s in np.arange(0, 6, 0.032):
        screen = draw(time_s, speaker(1, (1, time_s, 0), range_known=True))
    trail = points(screen["trail", 1])[:, 1]
    assert screen["trail", 1].type == Marker.LINE_STRIP
    np.testing.assert_allclose(trail[[0, -1]], [2, 6], atol=0.15)
    np.testing.assert_allclose(np.diff(trail), 0.096)
    assert ("trail", 1) not in draw(1, speaker(1))


@pytest.mark.parametrize("range_known", [False, True])
def test_a_degenerate_track_is_still_drawable(draw, speaker, range_known):
    screen = draw(0, speaker(1, (0, 0, 0), covariance_m2=np.zeros((3, 3)), range_known=range_known))
    assert np.isfinite(points(screen["uncertainty", 1])).all()
    assert (decode_point(screen["uncertainty", 1].scale) > 0).all()
