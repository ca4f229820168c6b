"""sep-tracking demo: the main job, on a built-in scene."""

from pathlib import Path

import click

from sep_tracking.cli.run import PATH


@click.command()
@click.option("--out", default="out/demo", show_default=True, type=PATH, metavar="DIR", help="Folder for the results.")
@click.option("--bag", is_flag=True, help="Also write the scene as a bag, DIR/scene/bag.")
def demo(out: Path, bag: bool) -> None:
    """Run on a simulated room; needs no hardware.

    People walk about and talk over each other. The audio, the video, the rig and the truth are kept in DIR/scene.
    """
    click.echo("Simulating the scene.", err=True)
    from sep_tracking.cli.job import run_job
    from sep_tracking.io.output_folder import staged
    from sep_tracking.io.recording import FileRecording
    from sep_tracking.io.rig_file import load_rig
    from sep_tracking.lab.scenes import demo_scene
    from sep_tracking.pipeline.settings import PipelineSettings

    def opened(folder: Path) -> FileRecording:
        return FileRecording(folder / "audio.flac", folder / "video.mp4", None, rig)

    scene = out / "scene"
    with staged(scene) as folder:
        demo_scene().save(folder)
        rig = load_rig(folder / "rig.yaml")
        if bag:
            from sep_tracking.io.bags.scene import save_bag

            save_bag(opened(folder).inputs(), rig, folder / "bag")
    run_job(opened(scene), rig, "rig.yaml", PipelineSettings(), out)
