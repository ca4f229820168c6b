import csv
import os
import signal
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

from sep_tracking.cli import job
from sep_tracking.cli.main import main
from sep_tracking.cli.progress import compile_notice
from sep_tracking.core.values import SpeakerAudio

RUN = "run talk.flac --rig respeaker_pi_4 --out ."


def invoke(line):
    return CliRunner().invoke(main, line, catch_exceptions=False)


def content():
    return {path.name: path.is_file() and path.read_bytes() for path in Path().iterdir()}


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def in_a_folder_with_a_recording(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("talk.flac", np.random.default_rng(0).normal(0, 0.01, (48000, 4)), 48000)
    Path("mm.yaml").write_text("arrays: [{microphones: [[32, 0, 0], [-32, 0, 0]]}]")
    Path("pair.yaml").write_text("arrays: [{microphones: [[0.1, 0, 0], [-0.1, 0, 0]]}]")


@pytest.mark.usefixtures("in_a_folder_with_a_recording")
class TestRun:
    def test_results_are_added_beside_the_users_files(self):
        before = content()
        result = invoke(RUN)
        assert (result.exit_code, "No speakers in 0:01" in result.output) == (0, True)
        assert content().items() > before.items()
        added = {name for name in content().keys() - before.keys() if not name.startswith(".")}
        tables = {"tracks.csv", "speakers.csv", "utterances.csv", "speakers.rttm"}
        assert added == {*tables, "resolved_settings.yaml", "report.html"}

    def test_the_resolved_settings_repeat_the_run_and_set_wins_over_them(self):
        invoke(f"{RUN} --set mic_array.loop=true")
        first = content()
        assert b"loop: true" in first["resolved_settings.yaml"]
        assert invoke(f"{RUN} --params resolved_settings.yaml").exit_code == 0
        assert content() == first
        invoke(f"{RUN} --set mic_array.loop=false --params resolved_settings.yaml")
        assert b"loop: false" in content()["resolved_settings.yaml"]

    @pytest.mark.parametrize(
        ("line", "status", "message"),
        [
            (RUN.replace("talk", "walk"), 1, "walk.flac (No such file"),
            (RUN.replace("talk.flac", "mm.yaml"), 1, "not audio"),
            (RUN.replace("pi_4", "usb_4"), 1, "has 4 channels but the rig uses channel 5"),
            (RUN.replace("respeaker_pi_4", "pair.yaml"), 1, "has 4 channels but the rig describes 2"),
            (RUN.replace("respeaker_pi_4", "mm.yaml"), 1, "64 m across"),
            (RUN.replace("respeaker_pi_4", "talk.flac"), 1, "not YAML"),
            (RUN.replace("out .", "out talk.flac"), 1, "cannot write to talk.flac"),
            (f"{RUN} --set separation.metod=none", 1, "did you mean 'method'"),
            (f"{RUN} --params absent.yaml", 1, "cannot read the parameter file absent.yaml"),
            ("run talk.flac --out .", 2, "Missing option '--rig'. See 'sep-tracking run --help'"),
        ],
    )
    def test_a_mistake_gets_one_line_and_changes_nothing(self, line, status, message):
        before = content()
        result = invoke(line)
        (said,) = result.output.splitlines()
        assert message in said
        assert (result.exit_code, content()) == (status, before)

    @pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
    def test_a_stopped_run_leaves_the_earlier_results(self, monkeypatch, stop):
        def stopped(*_, **__):
            yield SpeakerAudio(1, 0, np.ones(20000, np.float32))
            os.kill(os.getpid(), stop)

        invoke(RUN)
        before = content()
        monkeypatch.setattr(job, "run_offline", stopped)
        on_interrupt = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
        result = invoke(RUN)
        signal.signal(signal.SIGINT, on_interrupt)
        assert (result.exit_code, content()) == (130, before)

    def test_a_cut_off_recording_is_used_with_a_warning(self):
        Path("talk.flac").write_bytes(Path("talk.flac").read_bytes()[:-20000])
        result = invoke(RUN)
        assert result.exit_code == 0
        assert "talk.flac is cut off" in result.output
        assert b"cut off" in content()["report.html"]


def test_help_needs_no_heavy_library():
    script = "import sys; from sep_tracking.cli.main import main; main(['run', '-h'], standalone_mode=False); "
    script += "print('numpy' in sys.modules)"
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "--rig" in said
    assert said.endswith("False\n")


@pytest.mark.parametrize(("is_kept", "prospect"), [(True, "later starts"), (False, "at every start")])
def test_compiling_is_announced_once(capsys, tmp_path, monkeypatch, is_kept, prospect):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    with compile_notice():
        assert capsys.readouterr().err == ""
        for value in (1, 1.0):
            numba.njit(cache=is_kept)(lambda x: x)(value)
    (said,) = capsys.readouterr().err.splitlines()
    assert said.startswith("Compiling") and prospect in said


def test_the_demo_tracks_and_separates_its_talkers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert invoke("demo --out .").exit_code == 0
    tracks, truth = rows(Path("tracks.csv")), rows(Path("scene/truth/tracks.csv"))
    speaking = np.array([[row["time"], row["azimuth_deg"]] for row in tracks if float(row["speaking"]) > 0.5], float)
    assert len(speaking)
    for person in {row["id"] for row in truth}:
        true = np.array(
            [[r["time"], r["azimuth_deg"]] for r in truth if (r["id"], r["speaking"]) == (person, "1")], float
        )
        apart = true[:, None] - speaking
        near = (np.abs(apart[..., 0]) < 0.1) & (np.abs((apart[..., 1] + 180) % 360 - 180) < 15)
        assert near.any(axis=1).mean() > 0.6
    voices = rows(Path("speakers.csv"))
    assert {row["id"] for row in voices} == {row["id"] for row in tracks} == {"1", "2", "3"}
    assert all(soundfile.read(row["file"])[0].any() for row in voices)
    assert content()["report.html"].count(b"<audio") == len(voices)
    assert content()["report.html"].count(b"<video") == 1
