"""sep-tracking detect: boxes round the people in a video."""

from pathlib import Path

import click

from sep_tracking.cli.run import PATH


@click.command()
@click.argument("video", type=PATH)
@click.option("--out", required=True, type=PATH, metavar="FILE", help="Where the boxes go, as MOTChallenge rows.")
@click.option(
    "--method",
    default="kde",
    show_default=True,
    type=click.Choice(["kde", "mog2", "knn"]),
    help="The background model.",
)
@click.option("--min-area", default=0.001, show_default=True, help="Smallest person, as a share of the image's pixels.")
def detect(video: Path, out: Path, method: str, min_area: float) -> None:
    """Find the people in a video from a resting camera.

    Each row is frame,-1,left,top,width,height,score,-1,-1,-1, with frames and pixels counted from 1.
    """
    from sep_tracking.cli.progress import compile_notice, progress, warn
    from sep_tracking.io.output_file import staged_file
    from sep_tracking.io.video_file import VideoFile
    from sep_tracking.pipeline.detector import DetectorSettings, DetectorStage

    stage, file = DetectorStage(DetectorSettings(method=method, min_area=min_area)), VideoFile(video)
    n_frames = n_boxes = 0
    with staged_file(out, [video]) as path, path.open("w") as rows, compile_notice():
        for n_frames, frame in enumerate(progress(file, file.frames()), 1):
            for box in (box for scan in stage.on_frame(frame) for box in scan.boxes):
                left, top, right, bottom = box.edges_px
                place = f"{left + 1:.1f},{top + 1:.1f},{right - left:.1f},{bottom - top:.1f}"
                rows.write(f"{n_frames},-1,{place},{box.score:.3f},-1,-1,-1\n")
                n_boxes += 1
            warn(*stage.status.news())
    warn(*file.problems)
    click.echo(f"Wrote {n_boxes} boxes from {n_frames} frames to {out}")
