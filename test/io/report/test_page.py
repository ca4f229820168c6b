import base64
import io
import json
import re

import numpy as np
import pytest
import soundfile

from sep_tracking.core.geometry import direction_from_angles
from sep_tracking.core.values import NS_PER_S, RATE_HZ, Speaker, SpeakerAudio, SpeakerSet
from sep_tracking.io.report.activity import Voice, clock, read_activity
from sep_tracking.io.report.page import write_report
from sep_tracking.io.report.player import player
from sep_tracking.io.results import write_results

TONE = np.sin(0.1 * np.arange(RATE_HZ)).astype(np.float32)


def at(speaker_id, azimuth_deg, speaking, mirror_m=None):
    position_m = direction_from_angles(np.radians(azimuth_deg), 0.0)
    return Speaker(speaker_id, position_m, 1e-3 * np.eye(3), False, 1.0, float(speaking), mirror_m)


def tracked(folder, duration_s, speakers_at, audio=()):
    sets = (SpeakerSet(step * NS_PER_S // 10, speakers_at(step / 10)) for step in range(10 * duration_s))
    write_results([*sets, *audio], folder)
    return read_activity(folder, duration_s)


def page(folder, activity, title="a.wav", **facts):
    write_report(folder, activity, title, facts)
    return (folder / "report.html").read_text(encoding="utf-8")


def heard(html):
    return soundfile.read(io.BytesIO(base64.b64decode(re.search(r'base64,([^"]*)', html)[1])))[0]


def played(folder, samples, compact=False):
    soundfile.write(folder / "voice.wav", samples, RATE_HZ, "FLOAT")
    html = "".join(player(Voice(folder / "voice.wav", 5.0), compact))
    assert [path.name for path in folder.iterdir()] == ["voice.wav"]
    return html


def test_who_spoke_how_long_and_from_where(tmp_path):
    activity = tracked(tmp_path, 10, lambda t: (at(4, 40, 1 <= t < 5), at(9, -120, 4 <= t < 6), at(2, 0, False)))
    figures = [(person.id, round(person.speech_s, 3), person.usual_azimuth_deg) for person in activity.people]
    assert figures == [(2, 0, 0), (4, 4, 40), (9, 2, -120)]
    assert (activity.speech_s, activity.overlap_s) == pytest.approx((5, 1))


def test_a_long_recording_is_condensed_and_keeps_a_single_word(tmp_path):
    (person,) = tracked(tmp_path, 600, lambda t: (at(1, 0, t == 300.3),)).people
    assert len(person.moments) <= 1000
    assert [moment.time_s for moment in person.moments.values() if moment.speaking] == [300.3]


def test_a_line_breaks_where_it_wraps_round_or_the_person_is_away(tmp_path):
    html = page(tmp_path, tracked(tmp_path, 10, lambda t: () if 7 < t < 8 else (at(1, 170 + 2.1 * t, True),)))
    assert re.search(r'class="speaking" d="([^"]*)', html)[1].count("M") == 3


@pytest.mark.parametrize(("mirror_m", "shown"), [([-1.0, 0.0, 0.0], True), ([1.0, 0.0, -1.0], False)])
def test_a_mirror_is_shown_if_it_has_another_azimuth(tmp_path, mirror_m, shown):
    html = page(tmp_path, tracked(tmp_path, 1, lambda t: (at(1, 0, True, np.array(mirror_m)),)))
    assert ("mirror direction" in html) == shown


def test_the_page_has_a_player_per_voice_and_fetches_nothing(tmp_path):
    audio = [SpeakerAudio(1, 0, TONE), SpeakerAudio(2, 0, TONE)]
    html = page(tmp_path, tracked(tmp_path, 2, lambda t: tuple(at(n, 50 * n, True) for n in (1, 2, 3)), audio))
    assert html.count("<article") == 3
    assert re.findall(r'(?:src|href)="([^;"]*)|url\(|@import', html) == ["data:audio/flac"] * 2


def test_names_stay_text_and_an_empty_result_says_so(tmp_path):
    html = page(tmp_path, tracked(tmp_path, 1, lambda t: ()), "<img src=x> é&\udcff.wav", Rig="<img>.yaml")
    assert "<img" not in html
    assert "&lt;img src=x&gt; é&amp;" in html
    assert "Nobody was heard" in html


@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize("level", [1e-8, 1.0, 30000.0])
def test_a_voice_is_audible_at_any_level(tmp_path, level, compact):
    np.testing.assert_allclose(heard(played(tmp_path, level * TONE, compact)), 0.6 * TONE, atol=0.08)


def test_one_knock_does_not_make_the_voice_faint(tmp_path):
    samples = np.tile(0.01 * TONE, 10)
    samples[100] = 1.0
    out = heard(played(tmp_path, samples))
    assert (out[100], out[RATE_HZ:].max()) == pytest.approx((0.99, 0.6), abs=0.01)


def test_long_silences_are_cut_and_the_cuts_lead_back_to_the_recording(tmp_path):
    html = played(tmp_path, np.concatenate([TONE, np.zeros(20 * RATE_HZ), TONE[:-7]]))
    assert len(heard(html)) == 3 * RATE_HZ - 7
    assert json.loads(re.search(r'data-cuts="([^"]*)', html)[1]) == [[0, 5], [1.5, 25.5]]


@pytest.mark.parametrize("n_samples", [0, 100])
def test_silence_gets_no_player(tmp_path, n_samples):
    assert "<audio" not in played(tmp_path, np.zeros(n_samples))


def test_clock():
    assert [clock(time_s) for time_s in (7.2, 59.7, 750, 3900)] == ["0:07", "1:00", "12:30", "1:05:00"]
