from dataclasses import replace

import numpy as np
import pytest

from sep_tracking.core.camera import Camera, Lens
from sep_tracking.core.geometry import direction_from_angles
from sep_tracking.core.transforms import pose_matrix
from sep_tracking.core.values import NS_PER_S, SOUND_SPEED_M_S, Speaker, SpeakerSet
from sep_tracking.io.pose_file import load_poses
from sep_tracking.io.video_file import VideoFile
from sep_tracking.lab.av_scenes import pair_scene, ring_scene, table_scene
from sep_tracking.lab.description import Drive, Film, Scene, Source
from sep_tracking.lab.label_scores import count_labels
from sep_tracking.lab.pictures import frames_of
from sep_tracking.lab.scenes import clip, ring, walk, with_camera
from sep_tracking.lab.sightings import true_boxes
from sep_tracking.lab.simulation import place, simulate
from sep_tracking.localization.gcc import pair_peaks
from sep_tracking.localization.grid import analysis

RIG, SILENT = with_camera(ring(2, 0.1)), np.zeros(16000)
GREEN = Film(1, np.full((9, 9, 3), (0, 255, 0), np.uint8), noise=0)


def test_a_figure_stands_on_the_floor_with_its_crown_above_the_mouth():
    left, top, right, bottom = true_boxes(Scene(RIG, [Source(SILENT, place(0, 3.8, 0.5))], 0.1))[0].boxes[0].edges_px
    toes_px = 380 * 1.2 / (3.8 - 0.16)
    assert ((left + right) / 2, top, bottom) == pytest.approx((320, 240 - 56, 240 + toes_px), abs=2)
    assert 42 < right - left < 62


def test_the_boxes_frame_what_is_drawn_through_any_lens_and_behind_a_table():
    lens = Lens((360, 288), np.array([[370.0, 0, 180], [0, 370, 144], [0, 0, 1]]), distortion=np.eye(5)[0] * -0.28)
    rig = replace(RIG, camera=Camera(lens, position_m=(-1.5, 0, 0.6), rpy_rad=(0.1, 0.25, 0)))
    bottoms = []
    for furniture_m in ((), [((0, -3, -1.1), (1, 3, -0.3))]):
        scene = Scene(rig, [walk(SILENT, {0: -40, 3: 40}, 2)], 3, film=replace(GREEN, furniture_m=furniture_m))
        empty = next(frames_of(replace(scene, sources=[]))).image
        for frame, scan in zip(frames_of(scene), true_boxes(scene), strict=True):
            rows, columns = np.nonzero((frame.image != empty)[..., 2])  # A shadow on green changes no red.
            drawn = (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
            assert scan.boxes[0].edges_px == pytest.approx(drawn, abs=5)
        bottoms.append(drawn[3])
    assert bottoms[1] < bottoms[0] - 30


def test_the_nearer_person_hides_the_other():
    far, near = Source(SILENT, place(1, 4)), Source(SILENT, place(0, 2))
    both, away = (Scene(RIG, [near, other], 1, film=GREEN) for other in (far, replace(far, places_m=place(30, 4))))
    np.testing.assert_array_equal(*(next(frames_of(scene)).image[200:280, 300:330] for scene in (both, away)))
    (blob,), (first, second) = true_boxes(both, "blob")[0].boxes, true_boxes(away, "blob")[0].boxes
    assert len(true_boxes(both, "face")[0].boxes) == 1 and blob.look @ first.look > 0.99 > blob.look @ second.look


def test_the_room_turns_against_the_rig_and_the_exposure_steps():
    film = Film(1, noise=0, exposure_steps={1.5: 0.5})
    scene = Scene(RIG, [], 3, drive=Drive([0, 1], [0, np.arctan(20 / 380)]), film=film)
    before, after, dark = (frame.image[150:330].astype(float) for frame in frames_of(scene))
    errors = [np.abs(np.roll(before, shift, axis=1) - after)[:, 280:380].mean() for shift in range(-30, 31)]
    assert np.argmin(errors) - 30 == 20
    np.testing.assert_allclose(dark, after / 2, atol=0.5)


def test_sound_poses_and_truth_follow_a_moving_rig(tmp_path):
    drive = Drive([0, 2], [0, np.pi / 2], [(0, 0, 0), (0.5, 0, 0)])
    people = [Source(clip("john-1"), (0.5, 2, 0.4)), Source(SILENT, (2.5, 0, 0.4))]
    recording = simulate(scene := Scene(RIG, people, 2.5, mismatch=0, drive=drive, film=Film(2)))
    spectra = analysis(2).process(recording.direct[0])
    for frame in (30, 120):
        ways_m = np.linalg.norm(scene.in_rig_frame(people[0], np.array([frame * 0.016])) - RIG.microphones_m, axis=1)
        delay_s = pair_peaks(spectra[frame - 2 : frame + 3], RIG.microphones_m)[1][0, 0]
        assert delay_s == pytest.approx(np.diff(ways_m)[0] / SOUND_SPEED_M_S, abs=1.5e-5)

    recording.save(tmp_path)
    truth = np.genfromtxt(tmp_path / "truth/tracks.csv", delimiter=",", names=True)
    assert truth[["azimuth_deg", "x", "visible"]][truth["time"] == 2.2].tolist() == [(0, 0.5, 1), (-90, 2.5, 0)]
    last = load_poses(tmp_path / "poses.txt")[-1]
    np.testing.assert_allclose(
        pose_matrix(tuple(last[1:4]), tuple(last[4:]))[:2], [[0, -1, 0, 0.5], [1, 0, 0, 0]], atol=1e-5
    )
    boxes = np.loadtxt(tmp_path / "truth/boxes.txt", delimiter=",")
    assert (
        boxes[[0, -1], :2].tolist() == [[1, 2], [5, 1]] and len(list(VideoFile(tmp_path / "video.mp4").frames())) == 5
    )
    assert [path.name for path in tmp_path.glob("truth/*.flac")] == ["speaker_1.flac"]


@pytest.mark.parametrize("make", [pair_scene, ring_scene, table_scene])
def test_random_people_walk_in_the_room_and_keep_apart(make):
    for seed in range(3):
        scene = make([clip("cori-1")], [], seed)
        paths_m = np.array([person.places_m for person in scene.people])
        assert (paths_m + scene.rig_at_m > 0).all() and (paths_m + scene.rig_at_m < scene.room.size_m).all()
        assert np.linalg.norm(np.diff(paths_m, axis=1), axis=2).max() < 0.125
        assert np.linalg.norm(paths_m[0] - paths_m[1], axis=1).min() > 0.4


def test_labels_are_counted(tmp_path):
    rows = [f"{1 + n / 10:.1f},{row}" for n in range(4) for row in ("1,30,0,1", "2,-40,1,0", "3,100,0,0")]
    (tmp_path / "tracks.csv").write_text("\n".join(["time,id,azimuth_deg,speaking,visible", *rows]))
    moments = [{1: 30, 2: -40, 3: 100}, {1: 35}, {1: 30, 4: -40, 5: 170}, {1: -40, 4: 30}]
    sets = [
        SpeakerSet(
            (10 + step) * NS_PER_S // 10,
            tuple(
                Speaker(n, direction_from_angles(np.radians(a), 0), np.eye(3), False, 1, 0) for n, a in found.items()
            ),
        )
        for step, found in enumerate(moments)
    ]
    wanted = {"frames": 4, "complete": 3, "targets": 8, "missed": 1, "false": 1, "switched": 3}
    assert count_labels(sets, tmp_path / "tracks.csv") == wanted
