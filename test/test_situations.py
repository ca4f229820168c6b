"""The whole pipeline, on default settings, in the situations that trouble robots."""

import numpy as np
import pytest
import soxr

from sep_tracking.core.geometry import angles_from_direction
from sep_tracking.core.values import NS_PER_S, RATE_HZ
from sep_tracking.io.parameter_file import load_settings
from sep_tracking.lab import noises
from sep_tracking.lab.metrics import listen, score_tracks
from sep_tracking.lab.room import Room
from sep_tracking.lab.scenes import clip, rig_of, ring, sequence, walk
from sep_tracking.lab.simulation import Scene, Source, place, simulate

RING = ring(4, 0.032)
VOICES = ("john", "cori", "ljspeech")


def rng():
    return np.random.default_rng(0)


def says(voice, *starts_s, length_s=2.0):
    turns = {start: clip(f"{voice}-{k % 4 + 1}")[: round(length_s * RATE_HZ)] for k, start in enumerate(starts_s)}
    return sequence(turns)


def follow(sources, duration_s, rig=RING, **scene):
    recording = simulate(Scene(rig, sources, duration_s, **scene))
    outcome = listen(recording.audio, rig, separate=False)
    return outcome, score_tracks(outcome.sets, recording.talkers)


def assert_one_id_each(outcome, score, found=0.9):
    assert [len(ids) for ids in score.ids] == [1] * len(score.ids)
    assert len({next(iter(ids)) for ids in score.ids}) == len(outcome.ids) == len(score.ids)
    assert score.found > found and score.error_deg < 4


def test_a_voice_opposite_music_is_tracked_alone():
    music = Source(noises.tune(10, rng()), place(-140), is_voice=False)
    assert_one_id_each(*follow([music, Source(says("cori", 2, 6, length_s=4), place(40))], 10))


@pytest.mark.parametrize(("range_m", "rt60_s"), [(0.5, 0.3), (2.0, 0.6), (5.0, 0.9)])
def test_one_talker_near_or_far_is_one_track(range_m, rt60_s):
    talker = Source(says("john", 0.5, 5, length_s=4), place(25, range_m, 0.3))
    assert_one_id_each(*follow([talker], 9, room=Room((9, 7, 3.2), rt60_s)))


def test_the_robots_motor_is_nobody_for_five_minutes_and_hides_nobody():
    motor = Source(0.1 * np.tile(noises.motor(62, rng()), 5), place(200, 0.15, -0.03), is_voice=False)
    outcome, score = follow([motor, Source(says("ljspeech", 301, length_s=4), place(60))], 306)
    assert not any(moment.speakers for moment in outcome.sets if moment.stamp_ns < 301 * NS_PER_S - 10**8)
    assert_one_id_each(outcome, score)


def test_hum_and_hiss_on_every_channel_are_nobody():
    recording = simulate(Scene(RING, [Source(says("john", 8, length_s=4), place(100))], 13))
    hum = np.sin(2 * np.pi * 50 * np.arange(13 * RATE_HZ)[:, None] * [1, 2, 3, 5] / RATE_HZ).sum(axis=1)
    outcome = listen(recording.audio + 0.01 * (hum + rng().standard_normal(len(hum)))[:, None], RING, separate=False)
    assert_one_id_each(outcome, score_tracks(outcome.sets, recording.talkers))


def test_twenty_people_in_turn():
    talkers = [Source(says(VOICES[k % 3], 0.5 + 2.2 * k, length_s=1.6), place(18 * (7 * k % 20))) for k in range(20)]
    outcome, score = follow(talkers, 45, ring(6, 0.0463))
    assert_one_id_each(outcome, score)
    for k, ids in enumerate(score.ids):
        later = [moment for moment in outcome.sets if moment.stamp_ns > (0.5 + 2.2 * k + 1.6 + 0.5 - 0.064) * NS_PER_S]
        assert all(s.speaking < 0.5 for moment in later for s in moment.speakers if s.id in ids)


def test_claps_and_ring_tones_are_nobody_but_speech_from_there_is():
    sounds = sequence({0: noises.knocks(8, rng()), 9: noises.tune(6, rng())})
    outcome, score = follow([Source(sounds, place(70), is_voice=False), Source(says("cori", 17), place(70))], 20)
    assert not any(moment.speakers for moment in outcome.sets if moment.stamp_ns < 16.9 * NS_PER_S)
    assert_one_id_each(outcome, score, found=0.8)


@pytest.mark.parametrize("rig", [RING, ring(8, 0.1)], ids=["small", "large"])
@pytest.mark.parametrize("azimuth_deg", [10, 50])
def test_a_near_wall_is_no_second_speaker(rig, azimuth_deg):
    talker = Source(says("john", 0.5, 5, length_s=4.5), place(azimuth_deg))
    assert_one_id_each(*follow([talker], 10, rig, rig_at_m=(0.3, 2.4, 1.1)))


def test_a_talker_behind_a_line_is_declared_on_both_sides():
    line = rig_of([[0, y, 0] for y in (-0.06, -0.02, 0.02, 0.06)])
    outcome, _ = follow([Source(says("cori", 0.5, length_s=3), place(140))], 3.5, line)
    (speaker,) = outcome.sets[-1].speakers
    azimuths_deg = np.degrees(angles_from_direction(np.array([speaker.position_m, speaker.mirror_m]))[0])
    np.testing.assert_allclose(np.sort(azimuths_deg), [40, 140], atol=5)
    assert not speaker.range_known


@pytest.mark.parametrize("azimuth_deg", [70, 80, 90, 110])
def test_a_talker_off_the_end_of_a_short_line_is_one_track_in_front(azimuth_deg):
    line = rig_of([[0, y, 0] for y in (-0.03, -0.01, 0.01, 0.03)])
    talker = Source(says("john", 0.3, 6.5, length_s=5), place(azimuth_deg, 1.8))
    outcome, _ = follow([talker], 10, line, seed=azimuth_deg)
    assert outcome.ids == {1}
    azimuths_deg = [np.degrees(angles_from_direction(s.position_m)[0]) for m in outcome.sets for s in m.speakers]
    assert min(azimuths_deg) > 30 and max(azimuths_deg) <= 95


def test_two_seated_people_keep_their_ids_through_long_pauses():
    first, second = says("john", 0.5, 4.5, 16.5, 48.5), says("cori", 2.5, 6.5, 18.5, 50.5)
    assert_one_id_each(*follow([Source(first, place(-30, 1.2, 0.1)), Source(second, place(45, 1.8, 0.1))], 53))


@pytest.mark.parametrize("pause_s", [0.1, 3.0])
def test_talkers_twenty_degrees_apart_do_not_slide(pause_s):
    starts_s = 0.5 + (2 + pause_s) * np.arange(6)
    talkers = [Source(says("john", *starts_s[::2]), place(100)), Source(says("ljspeech", *starts_s[1::2]), place(120))]
    outcome, score = follow(talkers, starts_s[-1] + 2)
    assert outcome.ids == {1, 2} and score.found > 0.9
    for moment in outcome.sets:
        for speaker in moment.speakers:
            assert abs(np.degrees(angles_from_direction(speaker.position_m)[0]) - (80 + 20 * speaker.id)) < 8


def test_walkers_who_cross_keep_their_ids():
    first = walk(says("john", 0.3, 4.8, length_s=4.4), {0: -60, 9: 60}, 1.3)
    second = walk(says("ljspeech", 0.6, 4.9, length_s=4.2), {0: 70, 9: -70}, 1.9)
    outcome, score = follow([first, second], 9, ring(8, 0.0525))
    assert len(outcome.ids) == 2 and score.found > 0.9
    assert [ids.most_common(1)[0][1] / ids.total() > 0.9 for ids in score.ids] == [True, True]


def energy(signal, start_s, end_s):
    return np.sum(signal[round(start_s * RATE_HZ) : round(end_s * RATE_HZ)].astype(float) ** 2)


@pytest.mark.parametrize("voice", VOICES)
def test_a_new_voices_only_word_arrives_whole(voice):
    recording = simulate(Scene(RING, [Source(sequence({2: clip(f"{voice}-word")}), place(20))], 4))
    (heard,) = listen(recording.audio, RING).voices.values()
    for start_s in 2 + 0.1 * np.arange(4):
        assert energy(heard, start_s, start_s + 0.1) > 0.25 * energy(recording.direct[0][:, 0], start_s, start_s + 0.1)


def test_people_who_come_and_go_have_only_their_own_speech_under_their_id():
    turns = {"john": (30, [0.5, 9.5]), "cori": (-60, [3.5, 12.5]), "ljspeech": (150, [6.5])}
    talkers = [Source(says(voice, *starts_s), place(azimuth)) for voice, (azimuth, starts_s) in turns.items()]
    outcome = listen(simulate(Scene(RING, talkers, 15)).audio, RING)
    score = score_tracks(outcome.sets, talkers)
    assert_one_id_each(outcome, score)
    for (id_,), (_, starts_s) in zip(score.ids, turns.values(), strict=True):
        own = [energy(outcome.voices[id_], start_s - 0.2, start_s + 2.5) for start_s in starts_s]
        assert min(own) > 0.2 * sum(own) and sum(own) > 0.9999 * energy(outcome.voices[id_], 0, 15)


@pytest.fixture(scope="module")
def conversation():
    talkers = [
        Source(says("john", 0.3, 5, length_s=4.6), place(20)),
        Source(says("cori", 1, 5.4, length_s=4.2), place(130)),
    ]
    return simulate(Scene(RING, talkers, 10))


def figures(sets):
    return [(m.stamp_ns, s.id, s.speaking, *s.position_m) for m in sets for s in m.speakers]


@pytest.mark.parametrize("gain", [1e-4, 2.0**15])
def test_the_level_does_not_matter(conversation, gain):
    usual, scaled = (listen(conversation.audio * np.float32(g), RING, separate=False) for g in (1, gain))
    np.testing.assert_allclose(figures(scaled.sets), figures(usual.sets), rtol=1e-9, atol=0.02)


@pytest.mark.parametrize("rate_hz", [8000, 11025])
def test_a_narrow_band_recording_gives_the_same_people(conversation, rate_hz):
    audio = soxr.resample(soxr.resample(conversation.audio, RATE_HZ, rate_hz), rate_hz, RATE_HZ)
    outcome = listen(audio, RING)
    assert_one_id_each(outcome, score_tracks(outcome.sets, conversation.talkers))
    for id_, voice in listen(conversation.audio, RING).voices.items():
        assert np.corrcoef(voice, outcome.voices[id_])[0, 1] > 0.9


def test_the_light_preset_finds_the_same_people_and_nearly_the_same_voices(conversation):
    light = listen(conversation.audio, RING, settings=load_settings("light"))
    assert_one_id_each(light, score_tracks(light.sets, conversation.talkers))
    assert set(np.diff([moment.stamp_ns for moment in light.sets])) == {64_000_000}
    for id_, voice in listen(conversation.audio, RING).voices.items():
        assert np.corrcoef(voice, light.voices[id_])[0, 1] > 0.85
        assert np.std(light.voices[id_]) == pytest.approx(np.std(voice), rel=0.2)


@pytest.mark.parametrize("chunk_samples", [37, 16001])
def test_any_chunking_gives_the_same_output(conversation, chunk_samples):
    usual, other = listen(conversation.audio, RING), listen(conversation.audio, RING, chunk_samples=chunk_samples)
    assert usual.voices.keys() == other.voices.keys() == {1, 2}
    assert figures(other.sets) == figures(usual.sets)
    assert all(np.array_equal(other.voices[id_], voice) for id_, voice in usual.voices.items())


@pytest.mark.parametrize("cut_s", [1.45, 6.123])
def test_tracks_wait_for_a_tenth_of_a_second_and_voices_for_three(conversation, cut_s):
    whole, cut = listen(conversation.audio, RING), listen(conversation.audio[: round(cut_s * RATE_HZ)], RING)
    assert cut.sets[-1].stamp_ns > (cut_s - 0.1) * NS_PER_S
    assert figures(cut.sets) == figures(whole.sets[: len(cut.sets)])
    settled = round((cut_s - 0.3) * RATE_HZ)
    assert whole.voices[1][:settled].any()
    for id_, voice in whole.voices.items():
        assert np.array_equal(voice[:settled], cut.voices.get(id_, np.zeros(settled))[:settled])


FAULTS = {
    "silence": np.zeros_like,
    "duplicates": lambda audio: np.repeat(audio[:, :1], 4, axis=1),
    "dc": lambda audio: audio + np.array([0.4, -0.3, 0.2, 0.45]),
    "clipping": lambda audio: np.clip(100 * audio, -1, 1),
    "not numbers": lambda audio: np.full_like(audio, np.nan),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_tracking_recovers_from_broken_audio(conversation, fault):
    audio = conversation.audio.copy()
    audio[2 * RATE_HZ : 5 * RATE_HZ] = FAULTS[fault](audio[2 * RATE_HZ : 5 * RATE_HZ])
    outcome = listen(audio, RING)
    assert np.isfinite(figures(outcome.sets)).all() and all(np.isfinite(v).all() for v in outcome.voices.values())
    score = score_tracks([moment for moment in outcome.sets if moment.stamp_ns > 7 * NS_PER_S], conversation.talkers)
    assert score.found > 0.95 and score.error_deg < 4 and score.false_s < 0.2
    assert [set(ids) for ids in score.ids] == [{1}, {2}]
