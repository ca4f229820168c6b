"""sep-tracking crosstalk: who speaks on which personal microphone; and the command that trains its model."""

from pathlib import Path

import click

from sep_tracking.cli.run import PATH
from sep_tracking.cli.training import corpus_options, model_option, training_into


@click.command()
@click.argument("audio", type=PATH)
@click.option("--out", required=True, type=PATH, metavar="FILE", help="Where the labels go, as CSV.")
@click.option("--model", type=PATH, metavar="FILE", help="From `train crosstalk`, for the shipped one.")
def crosstalk(audio: Path, out: Path, model: Path | None) -> None:
    """Label every 10 ms of a recording in which each channel is one person's microphone.

    The rows are time, channel and label: speaker, speaker+crosstalk, crosstalk or silence.
    """
    from sep_tracking.activity.labeller import label_recording
    from sep_tracking.activity.model import SHIPPED, load_model
    from sep_tracking.cli.progress import compile_notice, warn, with_progress
    from sep_tracking.io.audio_file import AudioFile
    from sep_tracking.io.label_file import write_labels
    from sep_tracking.io.output_file import staged_file
    from sep_tracking.pipeline.conversion import converted

    file, trained = AudioFile(audio), load_model(model or SHIPPED)
    with staged_file(out, [audio, model or SHIPPED]) as path, compile_notice():
        chunks = converted(with_progress(file), file.n_channels, file.rate_hz)
        seconds = write_labels(label_recording(chunks, file.n_channels, trained), path, file.n_channels)
    warn(*file.problems)
    at_once = ", ".join(f"{count} for {time_s:.1f} s" for count, time_s in enumerate(seconds) if time_s)
    click.echo(f"Speaking at once: {at_once}\nWrote {out}")


@click.command("crosstalk")
@click.argument("meetings", nargs=-1, type=PATH)
@corpus_options(required=False)
@model_option
@click.option("--simulated", default=48, show_default=True, type=click.IntRange(1), help="Meetings of 40 s.")
@click.option("--components", default=24, show_default=True, type=click.IntRange(1, 100), help="Of each mixture.")
def train_crosstalk(
    meetings: tuple[Path, ...], speech: Path | None, noise: Path | None, out: Path, simulated: int, components: int
) -> None:
    """Select features by Parcel, and fit the crosstalk model.

    MEETINGS are audio files, each beside a .csv of labels as `crosstalk` writes them. With --speech, meetings are
    simulated too. Each label's maximum realisable ROC is plotted beside the model, as NAME.roc.png.
    """
    if not (meetings or speech):
        raise click.UsageError("Give labelled MEETINGS, or --speech to simulate some.")
    with training_into(out) as path:
        from tqdm import tqdm

        from sep_tracking.activity.features import FEATURES
        from sep_tracking.activity.labeller import check_channels
        from sep_tracking.io.corpus import read_recordings
        from sep_tracking.io.label_file import read_meeting
        from sep_tracking.io.output_file import staged_file
        from sep_tracking.lab.meetings import varied_meeting
        from sep_tracking.lab.training.crosstalk import described, fit, select
        from sep_tracking.lab.training.parcel import plot_hulls

        data = []
        for meeting in map(read_meeting, meetings):
            check_channels(meeting.audio.shape[1])
            data.append(described(meeting))
        if speech:
            sounds = read_recordings(speech), read_recordings(noise) if noise else []
            data += [described(varied_meeting(*sounds, seed)) for seed in tqdm(range(simulated), "Simulating")]
        features, hulls = select(data, FEATURES)
        fit(data, features, components).save(path)
        with staged_file(out.with_suffix(".roc.png")) as plot:
            plot_hulls(hulls, plot)
        click.echo(f"Features: {', '.join(features)}")
