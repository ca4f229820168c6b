import numpy as np
import pyroomacoustics
import pytest

from sep_tracking.core.values import RATE_HZ, SOUND_SPEED_M_S
from sep_tracking.lab.noises import NOISES
from sep_tracking.lab.random_scenes import Corpus, random_scene
from sep_tracking.lab.room import Room, diffuse, propagate
from sep_tracking.lab.scenes import clip, ring, sequence, walk
from sep_tracking.lab.simulation import Scene, Source, place, simulate
from sep_tracking.localization.gcc import pair_peaks
from sep_tracking.localization.grid import analysis


@pytest.mark.parametrize("rt60_s", [0.3, 0.8])
def test_a_room_has_its_flight_time_and_reverberation_time(rt60_s):
    click, path_m = np.eye(1, 2 * RATE_HZ, dtype=np.float32)[0], np.tile([1.0, 2.0, 1.5], (64, 1))
    room = Room(rt60_s=rt60_s, treble_ratio=1)
    direct, rest = propagate(room, click, path_m, np.array([[3.0, 2.0, 1.5]]), np.random.default_rng(0))
    assert direct.argmax() == round(2 / SOUND_SPEED_M_S * RATE_HZ) and direct.sum() == pytest.approx(1 / 2, rel=0.01)
    assert pyroomacoustics.experimental.measure_rt60(rest[:, 0], RATE_HZ, 40) == pytest.approx(rt60_s, rel=0.1)


def test_images_follow_a_source_that_moves():
    here, there = np.array([1.0, 2.0, 1.5]), np.array([4.0, 0.7, 1.1])
    (offsets, signs, _), (far_offsets, far_signs, _) = Room().images(here), Room().images(there)
    np.testing.assert_allclose((offsets + signs * there)[:25], (far_offsets + far_signs * there)[:25], atol=1e-5)


def test_diffuse_noise_is_coherent_only_at_long_wavelengths():
    noise = diffuse(np.random.default_rng(0).standard_normal((160000, 2)), np.array([[0, 0, 0], [0.1, 0, 0]]))
    spectra = analysis(2).process(noise)
    coherence = np.mean(spectra[..., 0] * spectra[..., 1].conj(), axis=0).real / np.mean(
        np.abs(spectra) ** 2, axis=(0, 2)
    )
    np.testing.assert_allclose(coherence, np.sinc(2 * np.linspace(0, 8000, 257) * 0.1 / SOUND_SPEED_M_S), atol=0.15)


def test_a_walker_is_heard_where_the_truth_says():
    rig, talker = ring(2, 0.1), walk(clip("john-1"), {0: 30, 4: 150})
    spectra = analysis(2).process(simulate(Scene(rig, [talker], 4, mismatch=0)).direct[0])
    for frame in (30, 120, 210):
        distances_m = np.linalg.norm(talker.position_m(np.array([frame * 0.016])) - rig.microphones_m, axis=1)
        delay_s = pair_peaks(spectra[frame - 2 : frame + 3], rig.microphones_m)[1][0, 0]
        assert delay_s == pytest.approx(np.diff(distances_m)[0] / SOUND_SPEED_M_S, abs=1e-5)


def test_short_pauses_count_as_speaking():
    tone = np.ones(RATE_HZ // 2)
    source = Source(sequence({1.0: tone, 1.7: tone, 3.0: tone}), place(0))
    assert source.speaking(np.array([0.9, 1.2, 1.6, 2.6, 3.2, 3.7, 9])).tolist() == [0, 1, 1, 0, 1, 0, 0]


@pytest.mark.parametrize("kind", NOISES)
def test_noises_have_unit_power(kind):
    assert np.mean(NOISES[kind](3, np.random.default_rng(0)) ** 2) == pytest.approx(1, rel=1e-3)


def test_a_seed_settles_a_random_scene():
    corpus = Corpus([clip("cori-1")], [clip("john-word")], [NOISES["tune"](2, np.random.default_rng(0))])
    first, again, other = (simulate(random_scene(corpus, 2, seed)).audio for seed in (1, 1, 2))
    assert np.abs(first).max() == pytest.approx(0.5)
    assert np.array_equal(first, again) and not np.array_equal(first, other)
