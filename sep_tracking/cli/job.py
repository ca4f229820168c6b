"""The job behind `run` and `demo`: a recording in, a folder of results out."""

from collections.abc import Iterable
from pathlib import Path

from sep_tracking.io.audio_file import AudioFile
from sep_tracking.io.output_folder import staged
from sep_tracking.io.parameter_file import apply_assignment, apply_parameter_file, save_parameter_file
from sep_tracking.io.results import SPEAKERS, TRACKS, VOICE, write_results
from sep_tracking.io.rig_file import load_rig
from sep_tracking.pipeline.offline import run_offline
from sep_tracking.pipeline.settings import PipelineSettings

_SETTINGS = "resolved_settings.yaml"


def run_job(
    audio_path: Path, rig_name: str, out: Path, parameter_files: Iterable[Path] = (), assignments: Iterable[str] = ()
) -> None:
    settings = PipelineSettings()
    for path in parameter_files:
        settings = apply_parameter_file(settings, path)
    for assignment in assignments:
        settings = apply_assignment(settings, assignment)
    rig, audio = load_rig(rig_name), AudioFile(audio_path)
    rig.check_stream(audio.n_channels)
    with staged(out, [TRACKS, SPEAKERS, VOICE.format("[0-9]*"), _SETTINGS], [audio_path]) as folder:
        write_results(run_offline(audio.chunks(), rig, settings), folder)
        save_parameter_file(settings, folder / _SETTINGS)
