from dataclasses import replace

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from sep_tracking.cli.main import main
from sep_tracking.cli.separate import separate as command
from sep_tracking.core.errors import InputError
from sep_tracking.core.stft import Stft
from sep_tracking.core.values import NS_PER_S, RATE_HZ
from sep_tracking.io.parameter_file import load_settings
from sep_tracking.lab.chase import chase
from sep_tracking.lab.metrics import listen, score_tracks
from sep_tracking.lab.room import Room
from sep_tracking.lab.scenes import clip, rig_of, sequence
from sep_tracking.lab.simulation import Scene, Source, place, simulate
from sep_tracking.separation import hermitian
from sep_tracking.separation.blind import recording as whole
from sep_tracking.separation.blind.glimpsing.clouds import Clouds
from sep_tracking.separation.blind.glimpsing.patterns import Glimpse
from sep_tracking.separation.blind.iva.analysis import Analysis
from sep_tracking.separation.blind.iva.models import Gauss, Laplace, LowRank
from sep_tracking.separation.blind.methods import FOLLOWERS, WHOLE_FILE, IvaSettings

METHODS = [*WHOLE_FILE, *FOLLOWERS]
every_method = pytest.mark.parametrize("method", METHODS)
LINE = rig_of([[0, y, 0] for y in (0.06, -0.06, 0.0)])


def voice(name):
    return np.concatenate([clip(f"{name}-1"), clip(f"{name}-2")])


@pytest.fixture(scope="module")
def pair():
    talkers = [
        Source(sequence({0.2: voice("john")}), place(40, 1, 0)),
        Source(sequence({0.7: voice("cori")}), place(-35, 1, 0)),
    ]
    return simulate(Scene(LINE, talkers, 7, Room(rt60_s=0.16)))


def separated(audio, method, **options):
    return np.hstack(list(whole.separate(np.array_split(audio, 9), audio.shape[1], method, IvaSettings(**options))))


def contrast_db(voices, direct, part=slice(3 * RATE_HZ, None)):
    """For each output, how much more of the first talker it holds than of the second."""
    shares = np.linalg.lstsq(np.column_stack([d[part, 0] for d in direct]), np.transpose(voices)[part], rcond=None)[0]
    return 20 * np.log10(np.abs(shares[0] / shares[1]))


@every_method
@pytest.mark.parametrize("n_mics", [2, 3])
def test_two_talkers_come_apart_in_step_with_the_recording(pair, method, n_mics):
    voices = separated(pair.audio[:, :n_mics], method)
    low, high = np.sort(contrast_db(voices, pair.direct))
    assert voices.shape == (2, len(pair.audio)) and low < -5 and high > 5


@pytest.mark.parametrize("model", [Gauss, Laplace, LowRank])
@pytest.mark.parametrize("n_sources", [2, 3])
def test_the_cost_never_rises(pair, model, n_sources):
    analysis, fitted, costs = (
        Analysis(hermitian.split(Stft(512, 256, 3).process(pair.audio).swapaxes(1, 2)), n_sources),
        model(),
        [],
    )
    for _ in range(15):
        costs.append(analysis.cost(fitted))
        analysis.iterate(fitted, 1)
    assert np.diff(costs).max() < 1e-4 and costs[-1] < costs[0] - 0.1


def test_a_long_recording_keeps_its_outputs_in_order_from_block_to_block(pair, monkeypatch):
    monkeypatch.setattr(whole, "_BLOCK_S", 4)
    monkeypatch.setattr(whole, "_SHORTEST_BLOCK_S", 2)
    louder = pair.audio + 2 * pair.direct[1]
    voices = separated(np.concatenate([pair.audio + 2 * pair.direct[0], louder]), "auxiva")
    first, second = (contrast_db(half, pair.direct) for half in np.split(voices, 2, axis=1))
    assert first.argmax() == second.argmax()


@every_method
@pytest.mark.parametrize(
    "fault",
    [np.zeros_like, lambda audio: audio[:, [0, 0, 0]], lambda audio: audio * [0, 1, 1], lambda audio: audio[:100]],
)
def test_broken_audio_gives_finite_output(pair, method, fault):
    audio = fault(pair.audio[:RATE_HZ]).astype(np.float32)
    voices = separated(audio, method)
    assert voices.shape == (2, len(audio)) and np.abs(voices).max() < 10


@every_method
def test_more_sources_than_microphones_are_glimpsed_or_refused(pair, method):
    if method == "glimpsing":
        assert np.isfinite(separated(pair.audio[:RATE_HZ, :2], method, speakers=3)).all()
    else:
        with pytest.raises(InputError, match="3 speakers with 2 microphones"):
            separated(pair.audio[:, :2], method, speakers=3)


def test_a_silent_sources_cloud_stands_still_and_spreads():
    clouds, ones = Clouds(1, 2, 16, 32), np.ones((1, 16), np.float32)
    others = hermitian.split(np.eye(2)[..., None, None] * ones).swapaxes(2, 3).copy()

    def run(active, frame):
        for _ in range(60):
            frames = hermitian.split(np.tile(frame, (16, 1)).T)
            clouds.update(frames, Glimpse(active * ones, 100 * ones, None, others), 0 * frames, 0 * ones[0])
        return hermitian.joined(clouds.moments()[1, 0, :, 0])

    heard = run(1, np.array([7, 7j]))
    unheard = run(0, np.array([7, -7j]))
    np.testing.assert_allclose(heard, 0.5j, atol=0.1)
    np.testing.assert_allclose(np.angle(unheard), np.angle(heard), atol=1e-5)
    assert (np.diff(np.abs(unheard / heard), prepend=1) < 0).all()


@every_method
def test_live_outputs_take_the_ids_of_their_tracks(pair, method):
    outcome = listen(pair.audio, LINE, settings=load_settings(assignments=[f"separation.method={method}"]))
    ids = [ids.most_common(1)[0][0] for ids in score_tracks(outcome.sets, pair.talkers).ids]
    first, second = contrast_db([outcome.voices[key] for key in ids], pair.direct)
    assert first > 4 and second < -4


@pytest.mark.parametrize(("preset", "most_m"), [("", 0.2), ("glimpsing", 0.6)])
def test_two_arrays_place_two_walkers_who_talk_at_once_without_ghosts(preset, most_m):
    scene = chase([voice("john"), voice("cori")], 3)
    talkers = [replace(one, signal=voice(name)) for one, name in zip(scene.sources, ("john", "cori"), strict=True)]
    recording = simulate(replace(scene, sources=talkers, duration_s=7))
    outcome = listen(recording.audio, scene.rig, separate=False, settings=load_settings(preset))
    errors_m = [
        min(np.linalg.norm((speaker.position_m - at_m)[:2]) for speaker in moment.speakers)
        for moment in outcome.sets[60:]
        for at_m in (talker.position_m(np.array([moment.stamp_ns / NS_PER_S]))[0] for talker in talkers)
    ]
    assert len(outcome.ids) == 2 and np.median(errors_m) < most_m


def test_the_command_writes_a_voice_for_each_speaker_and_refuses_one_channel(pair, tmp_path):
    assert set(command.params[1].type.choices) == set(METHODS)
    for n_channels, status, text in ((3, 0, "Wrote 2 voices"), (1, 1, "at least 2 channels")):
        soundfile.write(tmp_path / "in.wav", pair.audio[:44_100, :n_channels], 44_100)
        result = CliRunner().invoke(main, ["separate", str(tmp_path / "in.wav"), "--out", str(tmp_path / "out")])
        assert result.exit_code == status and text in result.output
        assert (tmp_path / "out/speakers.csv").read_text().splitlines()[2] == "2,0.0000000,speaker_2.wav"
        assert soundfile.info(tmp_path / "out/speaker_2.wav").frames == RATE_HZ
