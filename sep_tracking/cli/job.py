"""The job behind `run` and `demo`: a recording in, a folder of results out."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol

import click

from sep_tracking.cli.progress import Item, compile_notice, progress, warn
from sep_tracking.core.errors import InputError
from sep_tracking.core.rig import Rig
from sep_tracking.core.values import VideoFrame
from sep_tracking.io.output_folder import staged
from sep_tracking.io.parameter_file import save_parameter_file
from sep_tracking.io.recording import Recording
from sep_tracking.io.report.activity import Activity, clock, read_activity
from sep_tracking.io.report.page import FILM, REPORT, write_report
from sep_tracking.io.results import SPEAKERS, TRACKS, VOICE, write_results
from sep_tracking.io.utterance_files import RTTM, UTTERANCE, UTTERANCES
from sep_tracking.pipeline.offline import run_offline
from sep_tracking.pipeline.placement import Placement
from sep_tracking.pipeline.settings import PipelineSettings
from sep_tracking.pipeline.status import Status

_SETTINGS = "resolved_settings.yaml"
_BAG = "results_bag"
_SPEECH = (UTTERANCE.format("[0-9]*_speaker_[0-9]*"), UTTERANCES, RTTM)
_RESULTS = (TRACKS, SPEAKERS, VOICE.format("[0-9]*"), *_SPEECH, _SETTINGS, REPORT, FILM)
_MOST_LISTED = 12


class _Watcher(Protocol):
    def on_input(self, item: object) -> None: ...

    def on_result(self, result: object) -> None: ...

    def finish(self) -> None: ...


def run_job(
    recording: Recording, rig: Rig, rig_name: str, settings: PipelineSettings, out: Path, *, write_bag: bool = False
) -> None:
    try:
        rig.check_stream(recording.n_channels)
    except InputError as error:
        raise InputError(f"{recording.path} does not fit {rig_name}: {error}") from error
    problems: list[str] = []

    def on_problem(problem: str) -> None:
        problems.append(problem)
        warn(problem)

    with staged(out, [*_RESULTS, *[f"{_BAG}/*"] * write_bag], recording.files) as folder, compile_notice():
        with ExitStack() as stack:
            watchers = _watchers(recording, rig, settings, folder, stack, write_bag)
            inputs = _shown(progress(recording, recording.inputs()), [watcher.on_input for watcher in watchers])
            if recording.has_boxes:
                inputs = (item for item in inputs if not isinstance(item, VideoFrame))
            results = run_offline(inputs, rig, settings, on_problem=on_problem)
            write_results(
                _shown(results, [watcher.on_result for watcher in watchers]), folder, recording.path.absolute().stem
            )
            for watcher in watchers:
                watcher.finish()
        for problem in recording.problems:
            on_problem(problem)
        save_parameter_file(settings, folder / _SETTINGS)
        activity = read_activity(folder, recording.read_s)
        write_report(
            folder, activity, recording.path.absolute().name, _facts(recording, rig, rig_name, settings), problems
        )
    click.echo(_summary(activity, out))


def _watchers(
    recording: Recording, rig: Rig, settings: PipelineSettings, folder: Path, stack: ExitStack, write_bag: bool
) -> list[_Watcher]:
    """Each is imported only if it is needed: they bring OpenCV and rosbags."""
    watchers: list[_Watcher] = []
    if recording.has_images:
        from sep_tracking.io.report.film import Film

        placement = Placement(rig, settings.fusion.world_frame, Status())  # Fusion's own tells of any problem.
        watchers.append(Film(folder / FILM, placement, recording.duration_s))
    if write_bag:
        from sep_tracking.io.bags.results import ResultsBag
        from sep_tracking.io.bags.writer import bag_writer

        watchers.append(ResultsBag(stack.enter_context(bag_writer(folder / _BAG)), rig, recording.origin_ns))
    return watchers


def _shown(items: Iterable[Item], watchers: list[Callable[[Item], None]]) -> Iterator[Item]:
    for item in items:
        for watch in watchers:
            watch(item)
        yield item


def _facts(recording: Recording, rig: Rig, rig_name: str, settings: PipelineSettings) -> dict[str, str]:
    return {
        "Audio": f"{recording.n_channels} channels at {recording.rate_hz / 1000:g} kHz",
        **recording.facts,
        "Rig": f"{Path(rig_name).name}, {len(rig.channels)} microphones",
        "Separation": settings.separation.method,
    }


def _summary(activity: Activity, out: Path) -> str:
    people = activity.people
    lines = [f"{len(people) or 'No'} speaker{'s' * (len(people) != 1)} in {clock(activity.duration_s)} of audio"]
    for person in people[:_MOST_LISTED]:
        spoke = f"spoke for {clock(person.speech_s)}, mostly at {person.usual_azimuth_deg:4} degrees"
        file = person.voice.path.name if person.voice else ""
        lines.append(f"  {person.id:3}  {spoke if person.speech_s else 'did not speak'}  {file}".rstrip())
    if len(people) > _MOST_LISTED:
        lines.append(f"  and {len(people) - _MOST_LISTED} more")
    return "\n".join([*lines, f"Open {out / REPORT}"])
