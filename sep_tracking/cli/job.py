"""The job behind `run` and `demo`: a recording in, a folder of results out."""

from collections.abc import Iterable
from pathlib import Path

import click

from sep_tracking.cli.progress import compile_notice, with_progress
from sep_tracking.core.errors import InputError
from sep_tracking.core.rig import Rig
from sep_tracking.io.audio_file import AudioFile
from sep_tracking.io.output_folder import staged
from sep_tracking.io.parameter_file import apply_assignment, apply_parameter_file, save_parameter_file
from sep_tracking.io.report.activity import Activity, clock, read_activity
from sep_tracking.io.report.page import REPORT, write_report
from sep_tracking.io.results import SPEAKERS, TRACKS, VOICE, write_results
from sep_tracking.io.rig_file import load_rig
from sep_tracking.pipeline.offline import run_offline
from sep_tracking.pipeline.settings import PipelineSettings

_SETTINGS = "resolved_settings.yaml"
_RESULTS = (TRACKS, SPEAKERS, VOICE.format("[0-9]*"), _SETTINGS, REPORT)
_MOST_LISTED = 12


def run_job(
    audio_path: Path, rig_name: str, out: Path, parameter_files: Iterable[Path] = (), assignments: Iterable[str] = ()
) -> None:
    settings = PipelineSettings()
    for path in parameter_files:
        settings = apply_parameter_file(settings, path)
    for assignment in assignments:
        settings = apply_assignment(settings, assignment)
    rig, audio = load_rig(rig_name), AudioFile(audio_path)
    try:
        rig.check_stream(audio.n_channels)
    except InputError as error:
        raise InputError(f"{audio_path} does not fit {rig_name}: {error}") from error

    with staged(out, _RESULTS, [audio_path]) as folder, compile_notice():
        write_results(run_offline(with_progress(audio), rig, settings), folder)
        save_parameter_file(settings, folder / _SETTINGS)
        activity = read_activity(folder, audio.read_s)
        write_report(folder, activity, audio_path.name, _facts(audio, rig, rig_name, settings))
    if audio.damage:
        click.echo(f"Warning: {click.format_filename(audio_path)} {audio.damage}; the results end there.", err=True)
    click.echo(_summary(activity, out))


def _facts(audio: AudioFile, rig: Rig, rig_name: str, settings: PipelineSettings) -> dict[str, str]:
    return {
        "Audio": f"{audio.n_channels} channels at {audio.rate_hz / 1000:g} kHz",
        "Rig": f"{Path(rig_name).name}, {len(rig.channels)} microphones",
        "Separation": settings.separation.method,
    } | ({"Warning": f"the file {audio.damage}"} if audio.damage else {})


def _summary(activity: Activity, out: Path) -> str:
    people = activity.people
    lines = [f"{len(people) or 'No'} speaker{'s' * (len(people) != 1)} in {clock(activity.duration_s)} of audio"]
    for person in people[:_MOST_LISTED]:
        spoke = f"spoke for {clock(person.speech_s)}, mostly at {person.usual_azimuth_deg:4} degrees"
        file = person.voice.path.name if person.voice else ""
        lines.append(f"  {person.id:3}  {spoke if person.speech_s else 'did not speak'}  {file}".rstrip())
    if len(people) > _MOST_LISTED:
        lines.append(f"  and {len(people) - _MOST_LISTED} more")
    return "\n".join([*lines, f"Open {click.format_filename(out / REPORT)}"])
