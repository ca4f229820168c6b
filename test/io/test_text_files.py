"""YAML, pose, label and model files, as users have them and beyond the limits."""

import zipfile

import numpy as np
import pytest
import soundfile

from sep_tracking.core.errors import InputError
from sep_tracking.core.model_file import load_arrays
from sep_tracking.io.calibration_file import load_calibration
from sep_tracking.io.label_file import read_meeting
from sep_tracking.io.parameter_file import load_settings
from sep_tracking.io.pose_file import load_poses
from sep_tracking.io.rig_file import load_rig
from sep_tracking.io.yaml_file import parse_yaml

PAIR = "arrays: [{microphones: [[0.1, 0, 0], [-0.1, 0, 0]]}]"
DOUBLINGS = "a0: &a0 [0, 0]\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(25))
CHAIN = "a0: &a0 [0]\n" + "".join(f"a{k + 1}: &a{k + 1} [*a{k}]\n" for k in range(40))


@pytest.mark.parametrize("load", [load_rig, load_calibration, lambda path: load_settings("", [path])])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        pytest.param("[" * 5000, "line 1 is nested over 32 levels", id="brackets"),
        pytest.param(CHAIN, "line 31 is nested over 32 levels", id="chained aliases"),
        pytest.param(DOUBLINGS, "over 200000 values", id="doubling aliases"),
        pytest.param("a: &a {b: *a}", "inside its own anchor", id="loop"),
        pytest.param("#" * 4_000_001, "over 4 MB", id="large"),
        pytest.param("a: !!python/object/apply:os.mkdir [ran]", "without tags", id="code"),
        pytest.param("a: !!bool maybe", "not YAML", id="tag"),
    ],
)
def test_yaml_beyond_the_limits_is_refused(tmp_path, monkeypatch, load, text, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError, match=f"a.yaml: .*{cause}"):
        load(tmp_path / "a.yaml")
    assert not (tmp_path / "ran").exists()


def test_aliases_and_merges_work():
    assert parse_yaml("a: &a {x: [1]}\nb: {<<: *a, y: *a}")["b"] == {"x": [1], "y": {"x": [1]}}


def test_a_rig_with_too_many_channels_is_refused(tmp_path):
    (tmp_path / "a.yaml").write_text(f"{PAIR}\nstream_channels: 257")
    with pytest.raises(InputError, match="257 channels: use at most 256"):
        load_rig(tmp_path / "a.yaml")


@pytest.mark.parametrize(
    "text",
    [
        "0 1e-3 0 1 0 0 0 1\n2.5 0 0 1 0 0 1 0\n",
        "\ufeff# é\r\n2.5\t0 0 1 0 0 1 0 # last\r\n\r\n0.0 .001 0 1 0 0 0 1",
        "Time,X,Y,Z,QX,QY,QZ,QW\n0,0.001,0,1,0,0,0,1\n2.5, 0, 0, 1, 0, 0, 1, 0\n",
        '"t";"x";"y";"z";"qx";"qy";"qz";"qw"\n"0";"0.001";0;1;0;0;0;1\n2.5;0;0;1;0;0;1;0\n',
    ],
)
def test_poses_may_be_spelt_in_many_ways(tmp_path, text):
    (tmp_path / "poses").write_bytes(text.encode())
    assert load_poses(tmp_path / "poses").tolist() == [[0, 0.001, 0, 1, 0, 0, 0, 1], [2.5, 0, 0, 1, 0, 0, 1, 0]]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("t x y z qw qx qy qz", "puts qw first"),
        ("# time, x, y, z, qw, qx, qy, qz", "puts qw first"),
        ("0,5;0;0;1;0;0;0;1", "is not 8 numbers but '0 5 0"),
        ("1e308 0 0 1 0 0 0 1", "is not 8 numbers"),
        ("0 nan 0 1 0 0 0 1", "is not 8 numbers"),
    ],
)
def test_a_doubtful_pose_is_refused(tmp_path, row, cause):
    (tmp_path / "poses").write_text(f"{row}\n1 0 0 1 0 0 0 1\n")
    with pytest.raises(InputError, match=f"line 1 {cause}"):
        load_poses(tmp_path / "poses")


class TestLabels:
    def read(self, folder, text):
        soundfile.write(folder / "a.wav", np.zeros((480, 2)), 16000)
        (folder / "a.csv").write_text(text)
        return read_meeting(folder / "a.wav").labels.T.tolist()

    def test_a_spreadsheets_file_is_read(self, tmp_path):
        assert self.read(tmp_path, ",Label ,Time,Channel\n,Speaker,0.01,1\n,,,\n \n") == [[0, 0, 0], [0, 1, 1]]

    @pytest.mark.parametrize(
        ("text", "cause"),
        [
            ("", "start it with time,channel,label"),
            ("time;channel;label\n0;0;speaker", "starts with 'time;channel;label'"),
            ("time,channel,label\n", "holds no labels"),
            ("time,channel,label\n0,-1,speaker", "line 2 is '0,-1,speaker'"),
        ],
    )
    def test_a_file_that_would_be_learned_wrongly_is_refused(self, tmp_path, text, cause):
        with pytest.raises(InputError, match=cause):
            self.read(tmp_path, text)


def test_a_model_runs_no_code(tmp_path):
    class Code:
        def __reduce__(self):
            return (tmp_path / "ran").mkdir, ()

    np.savez(tmp_path / "a.npz", format=1, layer=np.array([Code()]))
    with pytest.raises(InputError, match="cannot load the model"):
        load_arrays(tmp_path / "a.npz", dict, "noise")
    assert not (tmp_path / "ran").exists()


def test_a_huge_model_is_refused_unread(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("layer.npy", bytes(100_000_001))
    with pytest.raises(InputError, match="over 100 MB"):
        load_arrays(tmp_path / "a.npz", dict, "noise")
