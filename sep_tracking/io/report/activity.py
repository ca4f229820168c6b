"""Condenses a folder of results to what a page can show, in the same memory however long the recording was."""

import csv
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from sep_tracking.io.results import SPEAKERS, TRACKS
from sep_tracking.pipeline.active_speaker import SPEAKING

SECTOR_DEG = 10
_N_COLUMNS = 1000  # About one for each pixel.
_LONGEST_STEP_S = 0.1  # A live track has at least 10 rows a second.


class Moment(NamedTuple):
    """One row of tracks.csv."""

    time_s: float
    azimuth_deg: float
    std_deg: float
    mirror_deg: float | None
    speaking: bool


class Voice(NamedTuple):
    """One row of speakers.csv."""

    path: Path
    start_s: float


@dataclass(eq=False)
class Person:
    """moments: one row for each column of the charts; a mean would put somebody between their two mirror places.

    speech_by_sector_s: seconds spoken from each SECTOR_DEG of azimuth, counter-clockwise from straight ahead.
    """

    id: int
    last_s: float
    moments: dict[int, Moment] = field(default_factory=dict)
    speech_by_sector_s: list[float] = field(default_factory=lambda: [0.0] * (360 // SECTOR_DEG))
    voice: Voice | None = None

    @property
    def first_s(self) -> float:
        return next(iter(self.moments.values())).time_s

    @property
    def speech_s(self) -> float:
        return sum(self.speech_by_sector_s)

    @property
    def usual_azimuth_deg(self) -> int:
        """The middle of the sector that the person spoke from most."""
        sector = self.speech_by_sector_s.index(max(self.speech_by_sector_s))
        return 180 - (180 - sector * SECTOR_DEG) % 360


@dataclass(frozen=True)
class Activity:
    """speech_s, overlap_s: how long at least one, and at least two, people were speaking."""

    duration_s: float
    column_s: float
    people: tuple[Person, ...]
    speech_s: float
    overlap_s: float


def read_activity(folder: Path, duration_s: float) -> Activity:
    column_s = max(duration_s / _N_COLUMNS, _LONGEST_STEP_S)
    people: dict[int, Person] = {}
    at_least_s = [0.0, 0.0]
    now_s, n_speaking = -1.0, 0
    with (folder / TRACKS).open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            moment, speaker_id = _moment(row), int(row["id"])
            if speaker_id not in people:
                people[speaker_id] = Person(speaker_id, moment.time_s)
            step_s = _add(people[speaker_id], moment, int(moment.time_s / column_s))
            if moment.time_s != now_s:
                now_s, n_speaking = moment.time_s, 0
            if moment.speaking and n_speaking < len(at_least_s):
                at_least_s[n_speaking] += step_s
                n_speaking += 1
    with (folder / SPEAKERS).open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if person := people.get(int(row["id"])):
                person.voice = Voice(folder / row["file"], float(row["start"]))
    return Activity(duration_s, column_s, tuple(people[key] for key in sorted(people)), *at_least_s)


def clock(time_s: float) -> str:
    """As players show it: 0:07, 12:30 or 1:05:00."""
    minutes, seconds = divmod(round(time_s), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


def _moment(row: dict[str, str]) -> Moment:
    # A flat array's mirror lies straight below, where a chart of azimuths has nothing to add.
    mirror_deg = None if row["mirror_azimuth_deg"] in ("", row["azimuth_deg"]) else float(row["mirror_azimuth_deg"])
    speaking = float(row["speaking"]) >= SPEAKING
    return Moment(float(row["time"]), float(row["azimuth_deg"]), float(row["azimuth_std_deg"]), mirror_deg, speaking)


def _add(person: Person, moment: Moment, column: int) -> float:
    """Returns the time that the row stands for."""
    step_s, person.last_s = min(moment.time_s - person.last_s, _LONGEST_STEP_S), moment.time_s
    if moment.speaking:
        sectors = person.speech_by_sector_s
        sectors[round(moment.azimuth_deg / SECTOR_DEG) % len(sectors)] += step_s
    shown = person.moments.get(column)
    if shown is None or moment.speaking > shown.speaking:  # One word still shows on an hour's chart.
        person.moments[column] = moment
    return step_s
