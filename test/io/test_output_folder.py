import errno
from pathlib import Path

import pytest

from sep_tracking.core.errors import InputError
from sep_tracking.io.output_folder import staged


def write(folder, files, failure=None, **options):
    with staged(folder, **options) as new:
        for name, text in files.items():
            (new / name).parent.mkdir(exist_ok=True)
            (new / name).write_text(text)
        if failure:
            raise failure


def content(folder, hidden=True):
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_text() for name, path in files.items() if hidden or not name.startswith(".")}


@pytest.fixture
def folder(tmp_path):
    """Holds a run's results and a file of the user's."""
    write(tmp_path / "a" / "b", {"tracks": "old", "voices/1": "old", "voices/2": "old"})
    (tmp_path / "a" / "b" / "notes").write_text("mine")
    return tmp_path / "a" / "b"


def test_stale_results_go_and_the_users_files_stay(folder):
    write(folder, {"tracks": "new", "voices/1": "new"}, patterns=["tracks"])
    assert content(folder, hidden=False) == {"tracks": "new", "voices/1": "new", "notes": "mine"}
    assert not list(folder.glob(".*/*"))


@pytest.mark.parametrize(
    ("failure", "raised"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "full"), InputError)]
)
def test_a_failed_run_changes_nothing(folder, failure, raised):
    before = content(folder)
    with pytest.raises(raised):
        write(folder, {"tracks": "new"}, failure)
    assert content(folder) == before


@pytest.mark.parametrize("fatal_move", range(1, 8))
def test_an_interrupt_while_the_files_change_places_is_undone(folder, monkeypatch, fatal_move):
    before, rename, moves = content(folder), Path.rename, []

    def interrupted(source, target):
        moves.append(rename(source, target))
        if len(moves) == fatal_move:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write(folder, {"tracks": "new", "voices/3": "new"})
    assert content(folder) == before


def test_a_users_file_with_a_results_name_is_never_replaced(folder):
    before = content(folder)
    with pytest.raises(InputError, match="notes is in the way"):
        write(folder, {}, AssertionError("the work was started"), patterns=["note*"])
    with pytest.raises(InputError, match="notes is in the way"):
        write(folder, {"tracks": "new", "notes": "new"})
    assert content(folder) == before


def test_an_input_survives_even_if_it_was_a_result(folder):
    write(folder, {"tracks": "new"}, inputs=[folder / "voices" / "1"])
    assert content(folder, hidden=False) == {"tracks": "new", "voices/1": "old", "notes": "mine"}


def test_a_file_is_no_folder(folder):
    with pytest.raises(InputError, match=r"cannot write to .*notes"):
        write(folder / "notes", {})
