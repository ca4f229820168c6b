"""Tables as people save them: UTF-8, with or without a byte-order mark, with any line ending."""

from collections.abc import Iterator
from pathlib import Path

from sep_tracking.core.errors import InputError


def text_lines(path: Path, kind: str, where_to_look: str = "check the path") -> Iterator[str]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield from (line.rstrip("\n") for line in file)
    except OSError as error:
        raise InputError(f"cannot read the {kind} {path} ({error.strerror}): {where_to_look}") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text: save the {kind} as plain text in UTF-8") from error
