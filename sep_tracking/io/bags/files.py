"""Finds a bag's storage files. Their own indexes are believed; metadata.yaml only tells what should be there."""

import re
from collections import Counter
from pathlib import Path

from sep_tracking.core.errors import InputError
from sep_tracking.io.yaml_file import yaml_document

METADATA = "metadata.yaml"
STORAGE = re.compile(r"(?P<name>.*?)(_(?P<part>\d+))?(?P<kind>\.bag|\.mcap|\.db3)(\.zstd|\.active)?", re.DOTALL)


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.name == METADATA or bool(STORAGE.fullmatch(path.name))


def storage_files(path: Path) -> tuple[list[Path], Counter[str]]:
    """In the order recorded, and how many messages the bag declares on each topic."""
    folder = path.parent if path.name == METADATA else path
    if not folder.is_dir():
        if not path.is_file():
            raise InputError(f"cannot read the bag {path} (it is missing, or no plain file): check the path")
        return [path], Counter()
    if (folder / METADATA).exists():
        return _declared(folder / METADATA)
    parts = [match for file in folder.iterdir() if (match := STORAGE.fullmatch(file.name))]  # A killed recorder's.
    if not parts:
        raise InputError(f"the folder {path} holds no bag: give a rosbag2 folder, or a .mcap, .db3 or .bag file")
    if len({(part["name"], part["kind"]) for part in parts}) > 1 or len({part["part"] for part in parts}) < len(parts):
        raise InputError(f"the folder {path} holds several bags: give one, such as {min(part[0] for part in parts)}")
    return [folder / part[0] for part in sorted(parts, key=lambda part: int(part["part"] or 0))], Counter()


def _declared(metadata: Path) -> tuple[list[Path], Counter[str]]:
    with yaml_document(metadata, "bag's metadata") as document:
        counts: Counter[str] = Counter()
        try:
            bag = document["rosbag2_bagfile_information"]
            # Old versions put the folder's name first, and it may have been renamed.
            files = [metadata.with_name(Path(name).name) for name in bag["relative_file_paths"]]
            for entry in bag["topics_with_message_count"]:
                counts[entry["topic_metadata"]["name"]] += entry["message_count"]
        except (KeyError, TypeError, ValueError) as error:
            raise InputError("it does not describe a bag: remove it, or run 'ros2 bag reindex'") from error
        if missing := [file.name for file in files if not file.is_file()]:
            raise InputError(f"its file {missing[0]} is missing: copy the whole folder, or give one storage file")
    return files, counts
