"""What every track-driven method must do for the voices, given tracks as late and as shaky as a tracker's."""

import functools
import itertools
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import scipy.linalg
import scipy.signal

from sep_tracking.core.rig import MicArray, Rig
from sep_tracking.core.values import NS_PER_S, RATE_HZ, SAMPLE_NS, Speaker, SpeakerAudio, SpeakerSet
from sep_tracking.lab import noises
from sep_tracking.lab.metrics import chunks_of
from sep_tracking.lab.room import Room
from sep_tracking.lab.scenes import clip, rig_of, ring, sequence, walk
from sep_tracking.lab.simulation import Scene, Source, place, simulate
from sep_tracking.pipeline.voices import VoicesSettings, VoicesStage
from sep_tracking.separation.methods import TRACK_DRIVEN

RING = ring(4, 0.032)
LINE = rig_of([[0, y, 0] for y in (0.075, 0.025, -0.025, -0.075)])
CUBE = rig_of([[x, y, z] for x in (-0.05, 0.05) for y in (-0.05, 0.05) for z in (-0.05, 0.05)])
PAIRS = Rig(tuple(MicArray(np.array([[0, y + 0.06, 0], [0, y - 0.06, 0]]), c) for y, c in ((1, (0, 1)), (-1, (2, 3)))))

pytestmark = pytest.mark.parametrize("method", TRACK_DRIVEN)


def says(voice, start_s=0.3):
    return sequence({start_s: np.concatenate([clip(f"{voice}-1"), clip(f"{voice}-2")])})


@functools.cache
def conversation():
    return two_talkers(RING)


def two_talkers(rig, **scene):
    return simulate(Scene(rig, [Source(says("john"), place(35)), Source(says("cori", 0.8), place(-45))], 7, **scene))


def tracks(recording, late_s=0.12, range_known=False):
    """Ids count from 0, and each appears late_s after its talker's first sound."""
    rng = np.random.default_rng(0)
    times_s = np.arange(0, recording.scene.duration_s - 0.064, 0.032)
    found = [[] for _ in times_s]
    for key, talker in enumerate(recording.talkers):
        speaking = talker.speaking(times_s - late_s) & (times_s >= late_s)
        places_m = talker.position_m(times_s - late_s) + rng.normal(0, 0.03, (len(times_s), 3)) + [0, 0, 0.1]
        for step in range(speaking.argmax(), len(times_s)):
            found[step].append(Speaker(key, places_m[step], np.eye(3), range_known, 1.0, float(speaking[step])))
    return [SpeakerSet(round(t * NS_PER_S), tuple(speakers)) for t, speakers in zip(times_s, found, strict=True)]


def edited(sets, edit):
    """edit maps a time in seconds and the speakers to other speakers."""
    return [SpeakerSet(moment.stamp_ns, tuple(edit(moment.stamp_ns / NS_PER_S, moment.speakers))) for moment in sets]


def separate(method, recording, sets=None, audio=None):
    audio = recording.audio if audio is None else audio.astype(np.float32)
    stage = VoicesStage(VoicesSettings(method=method), recording.scene.rig)
    outputs = [out for moment in sets or tracks(recording) for out in stage.on_speakers(moment)]
    outputs += [out for chunk in chunks_of(audio) for out in stage.on_audio(chunk)] + stage.flush()
    outputs = [out for out in outputs if isinstance(out, SpeakerAudio)]
    voices = {out.id: np.zeros(len(audio)) for out in outputs}
    for out in outputs:
        assert np.isfinite(out.samples).all()
        voices[out.id][out.stamp_ns // SAMPLE_NS :][: len(out.samples)] = out.samples
    return voices


def span(start_s, end_s=None):
    return slice(round(start_s * RATE_HZ), end_s and round(end_s * RATE_HZ))


def level_db(signal):
    return 10 * np.log10(np.sum(np.square(signal, dtype=float)) + 1e-30)


def sdr_db(reference, estimate):
    """BSS-Eval's, with a 64 ms filter of which 4 ms lead. Rumble is left out, so that removing it earns nothing."""
    high_pass = scipy.signal.butter(4, 80, "high", fs=RATE_HZ, output="sos")
    reference, estimate = scipy.signal.sosfilt(high_pass, [reference, estimate])
    own, cross = (scipy.signal.correlate(x, reference, method="fft") for x in (reference, estimate))
    own, cross = own[len(reference) - 1 :][:1024], cross[len(reference) - 65 :][:1024]
    explained = cross @ scipy.linalg.solve_toeplitz(own, cross)
    return 10 * np.log10(explained / (estimate @ estimate - explained))


def gains_db(recording, voices, part=slice(None)):
    return np.array(
        [
            sdr_db(direct[part, 0], voices[key][part]) - sdr_db(direct[part, 0], recording.audio[part, 0])
            for key, direct in enumerate(recording.direct)
        ]
    )


def octaves_db(recording, voices, key=0):
    """The voice's level over the direct sound's, from 125 Hz to 4 kHz. SDR does not notice a missing band."""
    _, powers = scipy.signal.welch(np.array([voices[key], recording.direct[key][:, 0]]), nperseg=512)
    voice, direct = np.add.reduceat(powers, [4, 8, 16, 32, 64, 128], axis=1)[:, :-1]
    return 10 * np.log10(voice / direct)


@pytest.mark.parametrize(
    ("rig", "least_db"),
    [(rig_of([[0, 0.06, 0], [0, -0.06, 0]]), 6), (RING, 8), (LINE, 8), (CUBE, 11), (ring(16, 0.1), 10), (PAIRS, 5)],
    ids=["pair", "ring", "line", "cube", "sixteen", "two arrays"],
)
def test_two_talkers_on_any_rig(method, rig, least_db):
    recording = two_talkers(rig)
    voices = separate(method, recording, tracks(recording, range_known=len(rig.arrays) > 1))
    assert gains_db(recording, voices).min() > least_db


def test_more_talkers_than_microphones(method):
    sources = [Source(says(voice), place(azimuth)) for voice, azimuth in (("john", 60), ("cori", 0), ("ljspeech", -60))]
    recording = simulate(Scene(rig_of([[0, 0.06, 0], [0, -0.06, 0]]), sources, 6))
    assert gains_db(recording, separate(method, recording)).min() > 2


def test_walkers(method):
    recording = simulate(Scene(RING, [walk(says("john"), {0: 0, 7: 70}), walk(says("cori"), {0: 140, 7: 220})], 7))
    assert gains_db(recording, separate(method, recording)).min() > 6


def test_a_housing_that_bends_the_sound_cancels_no_part_of_the_voice(method):
    recording = two_talkers(ring(8, 0.1), mismatch=0.1, scattering=0.15)
    voices = separate(method, recording)
    assert gains_db(recording, voices).min() > 12
    assert min(octaves_db(recording, voices, key).min() for key in voices) > -5


def test_microphones_of_unequal_gain_cost_little(method):
    recording = conversation()
    voices = separate(method, recording, audio=recording.audio * [1, 1.25, 0.8, 1.1])
    assert (gains_db(recording, voices) > gains_db(recording, separate(method, recording)) - 1).all()


def test_the_others_carry_on_when_a_microphone_is_dead(method):
    recording = two_talkers(ring(6, 0.0463))
    voices = separate(method, recording, audio=recording.audio * [1, 1, 0, 1, 1, 1])
    assert gains_db(recording, voices).min() > 9
    assert min(octaves_db(recording, voices, key).min() for key in voices) > -5


def test_a_track_may_flip_to_its_mirror_image(method):
    def flip(time_s, speakers):
        here, there = ([1, 1, 1], [-1, 1, 1])[:: 1 if time_s % 1 < 0.5 else -1]
        return [replace(s, position_m=s.position_m * here, mirror_m=s.position_m * there) for s in speakers]

    recording = two_talkers(LINE)
    flipping = separate(method, recording, edited(tracks(recording), flip))
    np.testing.assert_allclose(
        gains_db(recording, flipping), gains_db(recording, separate(method, recording)), atol=0.2
    )


@pytest.mark.parametrize("noise", ["tune", "fan"])
def test_an_untracked_noise_is_suppressed(method, noise):
    other = Source(noises.NOISES[noise](7, np.random.default_rng(0)), place(-140), is_voice=False)
    recording = simulate(Scene(RING, [Source(says("cori", 1), place(40)), other], 7))
    assert gains_db(recording, separate(method, recording))[0] > 12


@pytest.mark.parametrize(("range_m", "rt60_s"), [(0.5, 0.3), (2.0, 0.6), (5.0, 0.9)])
def test_one_talker_is_no_worse_than_on_the_microphone(method, range_m, rt60_s):
    recording = simulate(Scene(RING, [Source(says("john"), place(25, range_m, 0.3))], 6, Room((9, 7, 3.2), rt60_s)))
    voices = separate(method, recording)
    direct = recording.direct[0][:, 0]
    assert sdr_db(direct, voices[0]) > min(sdr_db(direct, recording.audio[:, 0]) + 5, 18)
    assert octaves_db(recording, voices).min() > -5


@pytest.mark.parametrize("gain", [2e-4, 2.0])
def test_the_level_does_not_matter(method, gain):
    recording = conversation()
    usual, scaled = separate(method, recording), separate(method, recording, audio=gain * recording.audio)
    assert all(level_db(scaled[key] / gain - usual[key]) < level_db(usual[key]) - 30 for key in usual)


def test_a_new_voices_only_word_arrives_whole(method):
    recording = simulate(Scene(RING, [Source(sequence({1: clip("cori-word")}), place(70))], 3))
    voice, direct = separate(method, recording, tracks(recording, late_s=0.15))[0], recording.direct[0][:, 0]
    parts = np.searchsorted(np.cumsum(direct**2), np.array([0.002, 0.05, 0.5, 0.95, 0.998]) * np.sum(direct**2))
    levels_db = [level_db(voice[a:b]) - level_db(direct[a:b]) for a, b in itertools.pairwise(parts)]
    assert min(levels_db) > -4


def test_a_speaking_probability_that_drops_out_loses_nothing(method):
    recording = conversation()
    sets = edited(tracks(recording), lambda t, speakers: [replace(s, speaking=float(t % 2 < 1.6)) for s in speakers])
    usual = gains_db(recording, separate(method, recording))
    assert (gains_db(recording, separate(method, recording, sets)) > usual - 0.5).all()


def test_a_silent_persons_stream_is_empty(method):
    recording = simulate(Scene(RING, [Source(says("john"), place(35))], 4))
    listener = Speaker(5, place(80), np.eye(3), True, 1.0, 0.05)
    assert list(separate(method, recording, edited(tracks(recording), lambda _, s: (*s, listener)))) == [0]


def test_an_id_carries_nothing_of_the_next_talker_and_returns_with_its_own(method):
    first, second = clip("john-1")[: 3 * RATE_HZ], clip("cori-1")[: 3 * RATE_HZ]
    sources = [Source(sequence({0.2: first, 6.4: first}), place(35)), Source(sequence({3.3: second}), place(-45))]
    recording = simulate(Scene(RING, sources, 9.5))
    sets = edited(tracks(recording), lambda t, speakers: [s for s in speakers if s.id or not 5 < t < 6.5])
    voices = separate(method, recording, sets)
    assert level_db(voices[0][span(3.4, 4.2)]) < level_db(voices[1][span(3.4, 4.2)]) - 18
    assert level_db(voices[1][span(6.5, 7.3)]) < level_db(voices[0][span(6.5, 7.3)]) - 18
    assert not voices[0][span(4.4, 6.2)].any()
    assert sdr_db(recording.direct[0][span(6.4), 0], voices[0][span(6.4)]) > 9


def test_memory_does_not_grow_with_the_number_of_ids(method):
    stage, used = VoicesStage(VoicesSettings(method=method), RING), []
    tracemalloc.start()
    for step, chunk in enumerate(chunks_of(conversation().audio)):
        stage.on_audio(chunk)
        stage.on_speakers(SpeakerSet(chunk.stamp_ns, (Speaker(step // 2, place(step), np.eye(3), False, 1.0, 1.0),)))
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[-1] < 1.2 * used[len(used) // 2]


def test_speech_is_separated_after_a_long_pure_tone(method):
    recording = conversation()
    tone = 0.3 * np.sin(np.pi / 8 * np.arange(10 * RATE_HZ)[:, None] + np.arange(4))
    later = [SpeakerSet(moment.stamp_ns + 10 * NS_PER_S, moment.speakers) for moment in tracks(recording)]
    voices = separate(method, recording, later, np.concatenate([tone, recording.audio]))
    assert gains_db(recording, {key: voice[len(tone) :] for key, voice in voices.items()}).min() > 7


FAULTS = {
    "silence": lambda audio: 0 * audio,
    "duplicates": lambda audio: audio[:, [0, 0, 0, 0]],
    "dc": lambda audio: audio + 0.4,
    "stuck": lambda audio: 0 * audio + 0.4,
    "clipping": lambda audio: np.clip(100 * audio, -1, 1),
    "not numbers": lambda audio: np.where(audio > 0, np.nan, np.inf),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_quality_returns_within_two_seconds_of_a_fault(method, fault):
    recording, after = conversation(), span(5)
    audio = recording.audio.copy()
    audio[span(1, 3)] = FAULTS[fault](audio[span(1, 3)])
    usual = gains_db(recording, separate(method, recording), after)
    assert (gains_db(recording, separate(method, recording, audio=audio), after) > usual - 2).all()
