"""sep-tracking demo: the main job, on a built-in scene."""

from pathlib import Path

import click

from sep_tracking.cli.run import PATH


@click.command()
@click.option("--out", default="out/demo", show_default=True, type=PATH, metavar="DIR", help="Folder for the results.")
def demo(out: Path) -> None:
    """Run on a simulated room; needs no hardware.

    People walk about and talk over each other. The recording, its rig and the truth are kept in DIR/scene.
    """
    click.echo("Simulating the scene.", err=True)
    from sep_tracking.cli.job import run_job
    from sep_tracking.io.audio_file import saving_audio
    from sep_tracking.io.output_folder import staged
    from sep_tracking.lab.scenes import demo_scene

    scene = out / "scene"
    with staged(scene) as folder:
        recording = demo_scene()
        with saving_audio():
            recording.save(folder)
    run_job(scene / "audio.flac", str(scene / "rig.yaml"), out)
