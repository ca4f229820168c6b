"""Faulty microphones, wrong rigs and the robot's own voice."""

from dataclasses import replace

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from sep_tracking.cli.main import main
from sep_tracking.core.errors import InputError
from sep_tracking.core.values import NS_PER_S, RATE_HZ, AudioChunk
from sep_tracking.io.rig_file import load_rig, save_rig
from sep_tracking.io.sound_card import Device, choose_device
from sep_tracking.lab.metrics import chunks_of, listen, score_tracks
from sep_tracking.lab.scenes import clip, rig_of, ring, sequence
from sep_tracking.lab.simulation import Scene, Source, place, simulate
from sep_tracking.pipeline.health import MicWatch
from sep_tracking.pipeline.mic_array import MicArraySettings, MicArrayStage

RING = ring(6, 0.0463)


@pytest.fixture(scope="module")
def tour():
    """One talker, from three places in turn."""
    turns = [
        Source(sequence({4 * k: clip(f"john-{k + 1}")[:56_000]}), place(at, 1.2, 0.2))
        for k, at in enumerate((0, 90, -135))
    ]
    return simulate(Scene(RING, turns, 12))


def check(folder, audio, rig, *options):
    soundfile.write(folder / "sample.wav", audio, RATE_HZ)
    save_rig(rig, folder / "rig.yaml")
    runner = CliRunner()
    runner.mix_stderr = False  # For click before 8.2, as on Humble and Jazzy.
    result = runner.invoke(main, ["check", str(folder / "sample.wav"), "--rig", str(folder / "rig.yaml"), *options])
    (folder / "fitted.yaml").write_text(result.stdout)
    return result, load_rig(folder / "fitted.yaml") if result.stdout else None


def test_check_passes_a_right_rig(tour, tmp_path):
    result, fitted = check(tmp_path, tour.audio, RING, "--from", "0,90,-135")
    assert (result.exit_code, fitted) == (0, None) and "No fault found" in result.stderr


def test_check_finds_swapped_channels_and_prints_the_rig_that_fits(tour, tmp_path):
    result, fitted = check(tmp_path, tour.audio[:, [0, 3, 2, 1, 4, 5]], RING)
    assert result.exit_code == 1 and "channels 1 and 3 are swapped" in result.stderr
    assert fitted.channels == (0, 3, 2, 1, 4, 5)


@pytest.mark.parametrize("factor", [0.7, 1.5])
def test_check_finds_a_wrong_spacing(tour, tmp_path, factor):
    result, fitted = check(tmp_path, tour.audio, rig_of(factor * RING.microphones_m))
    assert "the spacing is wrong" in result.stderr
    np.testing.assert_allclose(fitted.microphones_m, RING.microphones_m, atol=0.005)


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (lambda audio: 0, "channel 2 is dead"),
        (lambda audio: audio[:, 0], "channel 2 duplicates channel 0"),
        (lambda audio: np.clip(20 * audio[:, 2], -1, 1), "channel 2 is clipped"),
    ],
)
def test_check_names_a_broken_channel(tour, tmp_path, fault, expected):
    audio = tour.audio.copy()
    audio[:, 2] = fault(audio)
    result, _ = check(tmp_path, audio, RING)
    assert result.exit_code == 1 and expected in result.stderr


@pytest.mark.parametrize("n_inputs", [0, 1, 2])
def test_a_card_with_too_few_inputs_gets_the_likely_causes(n_inputs):
    with pytest.raises(InputError, match=r"needs 6 channels.*PulseAudio.*firmware"):
        choose_device([Device(0, "ReSpeaker 4 Mic Array (UAC1.0)", n_inputs)], load_rig("respeaker_usb_4").device, 6)


@pytest.mark.parametrize("shift", [1, 2, 5, 7])
def test_rotated_channels_are_named_and_undone_within_five_seconds(tour, shift):
    right, watch = np.pad(tour.audio[: 5 * RATE_HZ], ((0, 0), (0, 2))), MicWatch(replace(RING, stream_channels=8))
    mended = [watch.on_raw(chunk) for chunk in chunks_of(np.roll(right, shift, axis=1))]
    assert f"rotated by {shift}" in watch.status.problems["rotated"]
    np.testing.assert_array_equal(mended[-1].samples, right[-len(mended[-1].samples) :])


@pytest.mark.parametrize(("level", "expected"), [(0, "is dead"), (0.1, "carries only noise")])
def test_a_microphone_that_fails_is_named_and_the_others_carry_on(tour, level, expected):
    audio, watch = tour.audio.copy(), MicWatch(RING)
    audio[2 * RATE_HZ :, 4] = level * np.random.default_rng(0).standard_normal(10 * RATE_HZ)
    watch.on_raw(AudioChunk(0, audio))
    assert [f"channel 4 {expected}" in problem for problem in watch.status.problems.values()] == [True]
    outcome = listen(audio, RING)
    score = score_tracks(outcome.sets, tour.talkers)
    assert score.found > 0.85 and score.error_deg < 4 and all(np.isfinite(v).all() for v in outcome.voices.values())


@pytest.fixture(scope="module")
def interruption():
    """The robot speaks until 7.5 s, 12 dB above a person who cuts in at 3 s and speaks again at 9 s."""
    played = sequence({0.3: clip("ljspeech-1")[:60_000], 4.0: clip("ljspeech-2")[:56_000], 12: np.zeros(0)})
    person = Source(sequence({3: clip("john-1")[:56_000], 9: clip("john-2")[:40_000]}), place(50))
    recording = simulate(Scene(RING, [person, Source(0.4 * played, place(170, 0.12, -0.08), is_voice=False)], 12))
    return recording, 0.1 * played[:, None]


def heard_after(stage, chunks, before_each):
    cleaned = []
    for chunk in chunks:
        before_each(chunk)
        cleaned += stage.on_raw(chunk)
    return listen(np.concatenate([chunk.samples for chunk in cleaned]), RING)


@pytest.mark.parametrize("is_topic", [False, True])
def test_with_its_playback_the_robot_hears_only_the_person_who_interrupts(interruption, is_topic):
    recording, played = interruption
    if is_topic:
        stage = MicArrayStage(MicArraySettings(), RING)
        outcome = heard_after(
            stage, chunks_of(recording.audio), lambda chunk: chunk.stamp_ns or stage.on_playback(AudioChunk(0, played))
        )
    else:
        outcome = listen(np.hstack([recording.audio, played]), replace(RING, playback_channels=(6,)))
    score = score_tracks(outcome.sets, recording.talkers)
    assert outcome.ids == {1} and score.found > 0.85 and score.error_deg < 4
    both = slice(4 * RATE_HZ, 6 * RATE_HZ)
    assert np.corrcoef(outcome.voices[1][both], recording.direct[0][both, 0])[0, 1] > 0.5


def test_with_only_a_flag_no_track_or_utterance_comes_from_the_robots_voice(interruption):
    stage = MicArrayStage(MicArraySettings(), RING)
    outcome = heard_after(
        stage,
        chunks_of(interruption[0].audio),
        lambda chunk: stage.on_robot_speaking(chunk.stamp_ns, 0.3 < chunk.end_ns / NS_PER_S < 7.5),
    )
    assert outcome.ids == {1} and outcome.utterances
    for utterance in outcome.utterances:
        assert utterance.start_ns > 8.8 * NS_PER_S and np.degrees(utterance.azimuth_rad) == pytest.approx(50, abs=4)


def test_two_sentences_that_overlap_are_two_utterances_in_every_result(tmp_path):
    talkers = [
        Source(sequence({0.5: clip("john-1")[:48_000]}), place(30)),
        Source(sequence({2: clip("cori-1")[:48_000]}), place(-80)),
    ]
    simulate(Scene(RING, talkers, 6.5)).save(tmp_path)
    CliRunner().invoke(
        main, ["run", *(f"{tmp_path}/audio.flac", "--rig", f"{tmp_path}/rig.yaml", "--out", f"{tmp_path}/out")]
    )
    turns = [line.split() for line in (tmp_path / "out/speakers.rttm").read_text().splitlines()]
    assert [turn[7] for turn in turns] == ["speaker_1", "speaker_2"]
    np.testing.assert_allclose([(float(turn[3]), float(turn[4])) for turn in turns], [(0.5, 3), (2, 3)], atol=0.35)
    rows = np.genfromtxt(tmp_path / "out/utterances.csv", delimiter=",", names=True, dtype=None, encoding="utf-8")
    np.testing.assert_allclose(rows["azimuth_deg"], [30, -80], atol=4)
    for row in rows:
        assert soundfile.info(tmp_path / "out" / row[-1]).duration == pytest.approx(
            row["end"] - row["start"], abs=0.001
        )
