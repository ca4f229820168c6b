import itertools
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from sep_tracking.activity.hmm import Viterbi, even_beliefs, forward
from sep_tracking.activity.labeller import Labeller, label_recording
from sep_tracking.activity.labels import BOTH, CROSSTALK, SPEAKER, count_speakers
from sep_tracking.activity.model import load_model
from sep_tracking.cli.main import main
from sep_tracking.core.errors import InputError
from sep_tracking.core.values import NS_PER_S, RATE_HZ, Speaker, SpeakerAudio, SpeakerSet
from sep_tracking.io.label_file import read_meeting, write_labels
from sep_tracking.lab.meetings import simulate_meeting
from sep_tracking.lab.metrics import chunks_of
from sep_tracking.lab.scenes import clip, ring, sequence
from sep_tracking.lab.simulation import Scene, Source, place, simulate
from sep_tracking.lab.training.parcel import leaders, parcel
from sep_tracking.pipeline.crosstalk import CrosstalkSettings, CrosstalkStage
from sep_tracking.pipeline.utterances import Utterance
from sep_tracking.pipeline.voices import VoicesSettings, VoicesStage


@pytest.fixture(scope="module")
def meeting():
    voices = [np.concatenate([clip(f"{name}-{k}") for k in (1, 2, 3)]) for name in ("john", "cori", "ljspeech")]
    return simulate_meeting(voices, 40, np.random.default_rng(1))


def labelled(audio, n_chunks=7):
    return np.concatenate(list(label_recording(np.array_split(audio, n_chunks), audio.shape[1], load_model())))


def test_every_label_is_found_whatever_the_chunks_gains_and_order(meeting):
    labels = labelled(meeting.audio)
    assert min(np.mean(labels[meeting.labels == label] == label) for label in range(4)) > 0.75
    np.testing.assert_array_equal(labelled(meeting.audio, 501), labels)
    assert np.mean(labelled(meeting.audio[:, ::-1] * np.float32([0.01, 1, 30]))[:, ::-1] == labels) > 0.99


def test_silence_and_copies_give_finite_probabilities(meeting):
    audio = np.concatenate([np.zeros((RATE_HZ, 3)), meeting.audio[: 2 * RATE_HZ, [0, 0, 0]]])
    chances = Labeller(load_model(), 3).process(audio)
    np.testing.assert_allclose(chances.sum(axis=2), 1)
    assert not chances[:90].argmax(axis=2).any()


def test_the_chain_agrees_with_a_sum_over_all_paths():
    rng = np.random.default_rng(0)
    scores, transitions = rng.normal(0, 1.5, (5, 1, 4)), rng.dirichlet(np.ones(4), 4)
    paths = np.array(list(itertools.product(range(4), repeat=6)))
    joint = transitions[paths[:, :-1], paths[:, 1:]].prod(axis=1) * np.exp(
        scores[range(5), 0, paths[:, 1:]].sum(axis=1)
    )
    np.testing.assert_allclose(
        forward(scores, transitions, even_beliefs(1))[-1, 0], np.bincount(paths[:, -1], joint) / joint.sum()
    )
    viterbi = Viterbi(transitions, 1)
    found = np.concatenate([viterbi.process(scores[:2]), viterbi.process(scores[2:]), viterbi.flush()])
    np.testing.assert_array_equal(found[:, 0], paths[joint.argmax(), 1:])


def test_parcel_keeps_what_widens_the_hull_and_nothing_else():
    def roc(subset):
        found = 0.2 + 0.4 * ("a" in subset) + 0.3 * ("b" in subset) - 0.05 * ("noise" in subset)
        return np.array([[0, 0], [0.2, found], [1, 1]])

    assert leaders(parcel(["noise", "a", "b"], roc))[0] == {"a", "b"}


def test_the_command_labels_a_file_and_trains_on_such_labels(meeting, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sep_tracking.lab.training.crosstalk._TRIAL_FRAMES", 100)
    monkeypatch.setattr("sep_tracking.lab.training.parcel._LEAST_GAIN", 0.05)
    soundfile.write("meeting.wav", meeting.audio, RATE_HZ, "FLOAT")
    write_labels([meeting.labels], tmp_path / "meeting.csv", 3)
    for line in (
        "train crosstalk meeting.wav --out own.npz --components 2",
        "crosstalk meeting.wav --out meeting.csv --model own.npz",
    ):
        result = CliRunner().invoke(main, line.split())
        assert result.exit_code == 0, result.output
    assert "Speaking at once: 0 for" in result.output and (tmp_path / "own.roc.png").exists()
    assert np.mean(read_meeting(tmp_path / "meeting.wav").labels == meeting.labels) > 0.7


def test_a_label_file_may_be_sparse_and_a_wrong_row_is_named(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros((800, 2)), RATE_HZ)
    (tmp_path / "a.csv").write_bytes(b"\xef\xbb\xbftime,channel,label\r\n0.03, 1, crosstalk\r\n1e-2,1,speaker\r\n")
    assert read_meeting(tmp_path / "a.wav").labels.T.tolist() == [[0] * 5, [0, SPEAKER, SPEAKER, CROSSTALK, CROSSTALK]]
    (tmp_path / "a.csv").write_text("time,channel,label\n0,2,speaker\n")
    with pytest.raises(InputError, match=r"line 2 is .* from 0 to 1"):
        read_meeting(tmp_path / "a.wav")


def test_separated_voices_are_labelled_under_their_ids_and_counted():
    first, second = sequence({0.5: clip("john-1")[:64_000]}), sequence({2.5: clip("cori-1")[:32_000]})
    stage, hiss = CrosstalkStage(CrosstalkSettings()), 1e-2 * np.random.default_rng(0).standard_normal((2, 72_000))
    streams = {7: first + 0.05 * second + hiss[0], 9: second + 0.05 * first + hiss[1]}
    voices = [
        SpeakerAudio(key, at * 62_500, s[at : at + 512]) for at in range(0, 72_000, 512) for key, s in streams.items()
    ]
    results = [labels for one in voices for labels in stage.on_voice(one)]
    labels = np.concatenate([result.labels for result in results])
    assert (results[3].stamp_ns, results[3].channels) == (240_000_000, (7, 9))
    assert np.median(labels[100:240], axis=0).tolist() == [SPEAKER, CROSSTALK] and np.median(labels[300:420]) == BOTH
    assert np.median(count_speakers(labels[300:420])) == 2


@pytest.mark.parametrize(("gain", "drops", "ids"), [(0, False, {1, 2}), (0, True, {1}), (0.3, True, {1, 2})])
def test_a_sentence_that_leaks_to_a_second_id_is_one_utterance_but_a_faint_talker_keeps_theirs(gain, drops, ids):
    talkers = [
        Source(sequence({0.3: clip("john-1")}), place(30)),
        Source(gain * sequence({0.8: clip("cori-1")[:48_000]}), place(100)),
    ]
    recording, stage = (
        simulate(Scene(ring(4, 0.032), talkers, 5)),
        VoicesStage(VoicesSettings(drop_crosstalk=drops), ring(4, 0.032)),
    )
    people = [Speaker(key, place(at), np.eye(3), False, 1.0, 1.0) for key, at in ((1, 30), (2, 100))]
    for time_s in np.arange(0, 4.9, 0.032):
        stage.on_speakers(
            SpeakerSet(round(time_s * NS_PER_S), (people[0], replace(people[1], speaking=float(1 < time_s < 3.5))))
        )
    results = [result for chunk in chunks_of(recording.audio) for result in stage.on_audio(chunk)] + stage.flush()
    assert {result.id for result in results if isinstance(result, Utterance)} == ids
