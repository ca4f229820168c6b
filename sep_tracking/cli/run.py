"""sep-tracking run: the main job, on a recording."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path, readable=False)  # The readers say better what is wrong with a file.


@click.command()
@click.argument("audio", type=PATH)
@click.option("--rig", required=True, metavar="FILE|NAME", help="A rig file, or a shipped rig such as respeaker_usb_4.")
@click.option("--out", required=True, type=PATH, metavar="DIR", help="Folder for the results.")
@click.option("--params", multiple=True, type=PATH, metavar="FILE", help="A ROS 2 parameter file. May be repeated.")
@click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="NODE.PARAMETER=VALUE",
    help="One setting, which wins over --params. May be repeated. separation.method=none only tracks.",
)
def run(audio: Path, rig: str, out: Path, params: tuple[Path, ...], assignments: tuple[str, ...]) -> None:
    """Track and separate the speakers in a recording.

    AUDIO is a WAV, FLAC or Ogg file with all of the array's channels. The results are the tracks, one audio file per
    speaker, the settings used, and report.html.
    """
    from sep_tracking.cli.job import run_job

    run_job(audio, rig, out, params, assignments)
