"""The commands on a full disk, when stopped, and with awkward files."""

import ctypes
import os
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
import soundfile
import soxr
from click.testing import CliRunner

from sep_tracking.cli.main import main
from sep_tracking.cli.stopping import stoppable
from sep_tracking.io.rig_file import load_rig
from sep_tracking.io.video_writer import VideoWriter
from sep_tracking.lab.description import Scene, Source
from sep_tracking.lab.scenes import clip
from sep_tracking.lab.simulation import place, simulate

RIG = "arrays: [{microphones: [[0.1, 0, 0], [-0.1, 0, 0]]}]\ncamera: {fov: 1.2, position: [0, 0, 0.1]}"
RUN = "run a.wav --rig rig.yaml --set separation.method=none"


def invoke(line):
    return CliRunner().invoke(main, line, catch_exceptions=False)


def results():
    return {path: path.read_bytes() if path.is_file() else b"" for path in Path("out").rglob("*")}


def film(path):
    writer, rng = VideoWriter(Path(path), 10, (64, 48)), np.random.default_rng(0)
    for _ in range(8):
        writer.write(rng.integers(256, size=(48, 64, 3), dtype=np.uint8))
    writer.finish()


@cache
def talker_at_60_degrees():
    return simulate(Scene(load_rig("respeaker_pi_4"), [Source(clip("john-1"), place(60, 1.5, 0.3))], 2.0)).audio


@contextmanager
def room_for(n_bytes):
    """In each file. Python ignores SIGXFSZ, so writes beyond it fail as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture(autouse=True)
def in_a_folder_with_a_recording(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("a.wav", np.random.default_rng(0).normal(0, 0.05, (12000, 2)), 16000)
    Path("rig.yaml").write_text(RIG)
    film("a.mp4")


@pytest.mark.parametrize(
    "line",
    [
        f"{RUN} --video a.mp4 --write-bag --out out",
        "separate a.wav --out out",
        "enhance a.wav out/a.wav",
        "enhance a.wav out/a.flac",
        "enhance a.wav out/a.ogg",
        "crosstalk a.wav --out out/labels.csv",
    ],
)
def test_a_full_disk_is_named_and_the_earlier_results_stay(line):
    assert invoke(line).exit_code == 0
    before = results()
    for n_bytes in (0, max(map(len, before.values())) - 100):
        with room_for(n_bytes):
            result = invoke(line)
        assert (result.exit_code, "free space" in result.output, results() == before) == (1, True, True)


@pytest.mark.parametrize("name", ["b.webm", "b.mp4"])
def test_a_video_that_did_not_fit_is_an_error(name):
    film(name)
    with room_for(Path(name).stat().st_size // 2), pytest.raises(OSError, match="could not be saved"):
        film(name)


@pytest.mark.parametrize(
    ("name", "shown"), [("é \"<b>&'%d", "é &quot;&lt;b&gt;&amp;&#x27;%d."), (os.fsdecode(b"latin-\xe9"), "latin-?.")]
)
def test_any_name_works_and_stays_text(name, shown):
    for kind in ("wav", "mp4"):
        Path(f"a.{kind}").rename(f"{name}.{kind}")
    result = invoke(["run", f"{name}.wav", "--video", f"{name}.mp4", "--rig", "rig.yaml", "--out", name])
    page = Path(name, "report.html").read_text("utf-8")
    assert (result.exit_code, page.count("<video"), page.count(shown), name in page) == (0, 1, 3, False)


@pytest.mark.parametrize(
    ("rate_hz", "kind", "subtype"), [(8000, "WAV", "PCM_16"), (44100, "WAVEX", "PCM_24"), (96000, "RF64", "FLOAT")]
)
def test_any_rate_and_format_gives_the_talkers_direction(rate_hz, kind, subtype):
    soundfile.write("b.wav", soxr.resample(talker_at_60_degrees(), 16000, rate_hz), rate_hz, subtype, format=kind)
    assert "mostly at   60 degrees" in invoke("run b.wav --rig respeaker_pi_4 --out out").output


def test_check_does_not_judge_positions_without_the_treble():
    soundfile.write("b.wav", soxr.resample(talker_at_60_degrees(), 16000, 8000), 8000)
    result = invoke("check b.wav --rig respeaker_pi_4")
    assert (result.exit_code, "cannot be judged at 8000 Hz" in result.output) == (0, True)


def test_huge_images_are_refused():
    cv2.imwrite("wide.png", np.zeros((16, 8200), np.uint8))
    assert "8200x16: scale them to at most 8192" in invoke("detect wide.png --out boxes.txt").output


def test_ogg_that_may_be_in_surround_order_gets_a_warning():
    soundfile.write("a.ogg", np.random.default_rng(0).normal(0, 0.05, (4000, 8)), 16000)
    assert "may reorder 8 channels" in invoke("run a.ogg --rig matrix_voice --out out").output


def test_an_audio_file_needs_neither_opencv_nor_rosbags():
    script = f"import sys; from sep_tracking.cli.main import main; main({RUN!r}.split() + ['--out', 'out'], "
    script += "standalone_mode=False); print({'cv2', 'rosbags'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("set()\n")


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
class TestStopping:
    @pytest.fixture(autouse=True)
    def not_under_nohup(self, stop):
        before = signal.signal(stop, signal.SIG_DFL)
        yield
        signal.signal(stop, before)

    def test_within_a_callback_from_c(self, stop):
        with pytest.raises(KeyboardInterrupt), stoppable():
            ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(stop))()
            for _ in range(500):
                time.sleep(0.01)

    def test_within_a_library_that_turns_it_into_another_error(self, stop):
        with pytest.raises(KeyboardInterrupt), stoppable():
            try:
                signal.raise_signal(stop)
            except BaseException as error:
                raise SystemError from error
