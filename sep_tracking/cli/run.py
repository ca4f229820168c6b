"""sep-tracking run: the main job, on a recording."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path, readable=False)  # The readers say better what is wrong with a file.


def _topic_option(role: str, help: str) -> Callable[[Any], Any]:
    return click.option(f"--{role.replace('_', '-')}-topic", role, metavar="TOPIC", help=help)


@click.command()
@click.argument("recording", type=PATH, metavar="AUDIO|BAG")
@click.option("--rig", required=True, metavar="FILE|NAME", help="A rig file, or a shipped rig such as respeaker_usb_4.")
@click.option("--out", required=True, type=PATH, metavar="DIR", help="Folder for the results.")
@click.option("--video", type=PATH, metavar="FILE", help="The rig's camera, starting with AUDIO.")
@click.option("--poses", type=PATH, metavar="FILE", help="The moving rig's poses, as rows of t x y z qx qy qz qw.")
@click.option("--preset", default="", metavar="NAME", help="Shipped settings, such as cbmember or glimpsing.")
@click.option("--params", multiple=True, type=PATH, metavar="FILE", help="A ROS 2 parameter file. May be repeated.")
@click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="NODE.PARAMETER=VALUE",
    help="One setting, which wins over --params. May be repeated. separation.method=none only tracks.",
)
@click.option("--write-bag", is_flag=True, help="Also write the results as DIR/results_bag, for RViz and Foxglove.")
@_topic_option("audio", "The bag's microphones, if it has several audio topics.")
@_topic_option("image", "The bag's camera, if it has several; or none.")
@_topic_option("camera_info", "That camera's calibration, if it is not beside the images; or none.")
@_topic_option("detections", "Boxes in the bag, to use in place of finding people in its images; or none.")
@click.option("--audio-format", default="", metavar="FORMAT", help="For a bag without AudioInfo, as in S16LE,6,16000.")
def run(
    recording: Path,
    rig: str,
    out: Path,
    video: Path | None,
    poses: Path | None,
    preset: str,
    params: tuple[Path, ...],
    assignments: tuple[str, ...],
    write_bag: bool,
    audio_format: str,
    **topics: str,
) -> None:
    """Track and separate the speakers in a recording.

    AUDIO is a WAV, FLAC or Ogg file with all of the array's channels. BAG is a rosbag2 folder, or a .mcap, .db3 or
    .bag file. The results are the tracks, one audio file per speaker, the settings used, and report.html.
    """
    from sep_tracking.cli.job import run_job
    from sep_tracking.io.bags.files import is_bag
    from sep_tracking.io.parameter_file import load_settings
    from sep_tracking.io.recording import FileRecording, Recording
    from sep_tracking.io.rig_file import load_rig

    settings, hardware = load_settings(preset, params, assignments), load_rig(rig)
    source: Recording
    if is_bag(recording):
        if video or poses:
            raise click.UsageError("--video and --poses go with an audio file; a bag has its own images and /tf.")
        from sep_tracking.io.bags.recording import BagRecording

        source = BagRecording(recording, hardware, topics, audio_format)
    else:
        if audio_format or any(topics.values()):
            raise click.UsageError("--audio-format and the topic options go with a bag, not with an audio file.")
        source = FileRecording(recording, video, poses, hardware, settings.fusion.world_frame)
    run_job(source, hardware, rig, settings, out, write_bag=write_bag)
