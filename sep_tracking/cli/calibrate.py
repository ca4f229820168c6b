"""sep-tracking calibrate: the camera against the microphones."""

import math
from pathlib import Path

import click

from sep_tracking.cli.run import PATH

_RIG, _CALIBRATION, _PARAMETERS = "rig.yaml", "camera.yaml", "cbmember.yaml"


@click.command()
@click.argument("audio", type=PATH)
@click.option("--video", required=True, type=PATH, metavar="FILE", help="The rig's camera, starting with AUDIO.")
@click.option("--rig", required=True, metavar="FILE", help="A rig file whose camera has a calibration or a fov.")
@click.option("--out", required=True, type=PATH, metavar="DIR", help="Folder for the corrected rig and the parameters.")
def calibrate(audio: Path, video: Path, rig: str, out: Path) -> None:
    """Find how the camera is turned against the microphones.

    Record about 20 s of one person who keeps talking while walking across the view and back. The results are
    rig.yaml with the camera's yaw, and cbmember.yaml with the line from image x to delay for --preset cbmember.
    """
    from sep_tracking.cli.progress import compile_notice, progress, warn
    from sep_tracking.io.output_folder import staged
    from sep_tracking.io.parameter_file import save_parameters
    from sep_tracking.io.recording import FileRecording
    from sep_tracking.io.rig_file import load_rig, save_rig
    from sep_tracking.pipeline.calibration.line import fit_line
    from sep_tracking.pipeline.calibration.walk import LONGEST_S, follow_walk
    from sep_tracking.pipeline.calibration.yaw import fit_yaw, turned
    from sep_tracking.pipeline.settings import PipelineSettings

    given = load_rig(rig)
    recording = FileRecording(audio, video, None, turned(given, 0.0))
    given.check_stream(recording.n_channels)
    with staged(out, (_RIG, _CALIBRATION, _PARAMETERS), [*recording.files, Path(rig)]) as folder, compile_notice():
        walk = follow_walk(progress(recording, recording.inputs()), given, PipelineSettings())
        is_long = recording.read_s > LONGEST_S
        warn(*([f"only the first {LONGEST_S} s are used"] if is_long else recording.problems))
        yaw = fit_yaw(walk, given)
        corrected = turned(given, round(yaw.yaw_rad, 4))
        fit = fit_line(walk, corrected)
        save_rig(corrected, folder / _RIG)
        values = {
            "delay_first_microphone": fit.pair[0],
            "delay_second_microphone": fit.pair[1],
            "delay_slope_s": round(fit.line.slope_s, 8),
            "delay_offset_s": round(fit.line.offset_s, 8),
        }
        save_parameters({"fusion": values}, folder / _PARAMETERS)

    yaw_deg = math.degrees(corrected.camera.rpy_rad[2])
    before = f"the rig said {math.degrees(given.camera.rpy_rad[2]):.1f}"
    if given.camera.position_m is None:
        before = "the rig gave no position, so the camera is put at its origin"
    click.echo(
        f"Camera yaw: {yaw_deg:.1f} +- {math.degrees(yaw.error_rad):.1f} degrees ({before})\n"
        f"  {yaw.agrees.mean():.0%} of {len(yaw.agrees)} bearings agree, "
        f"with a scatter of {math.degrees(yaw.scatter_rad):.1f} degrees\n"
        f"Delay from microphone {fit.pair[0]} to {fit.pair[1]}: "
        f"{1e6 * fit.line.offset_s:.1f} +- {1e6 * fit.errors.offset_s:.1f} us at the image's middle, "
        f"{1e6 * fit.line.slope_s:+.1f} +- {1e6 * fit.errors.slope_s:.1f} us from its left edge to its right\n"
        f"  {fit.share:.0%} of the scans have a peak on that line, with a scatter of {1e6 * fit.scatter_s:.1f} us\n"
        f"Use --rig {out / _RIG}, "
        f"and with --preset cbmember also --params {out / _PARAMETERS}"
    )
