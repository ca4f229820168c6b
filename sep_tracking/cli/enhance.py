"""sep-tracking enhance: noise out of a recording; and the commands that train its model."""

from contextlib import ExitStack
from pathlib import Path

import click

from sep_tracking.cli.run import PATH
from sep_tracking.cli.training import FOLDER, corpus_options, model_option, training_into
from sep_tracking.core.errors import InputError

_METHODS = ("subtraction", "subspace", "factor_analysis", "splice")  # Restated, so that --help needs no NumPy.
_pieces = click.option("--pieces", default=32, show_default=True, type=click.IntRange(1), help="SPLICE's Gaussians.")


@click.command()
@click.argument("source", metavar="IN", type=PATH)
@click.argument("out", type=PATH)
@click.option("--method", default=_METHODS[0], show_default=True, type=click.Choice(_METHODS))
@click.option("--cepstra", type=PATH, metavar="FILE", help="Also write SPLICE's corrected cepstra, as CSV.")
@click.option("--model", type=PATH, metavar="FILE", help="From `train splice` or `train noise`, for the shipped one.")
def enhance(source: Path, out: Path, method: str, cepstra: Path | None, model: Path | None) -> None:
    """Take the noise out of a recording of speech.

    IN and OUT are WAV, FLAC or Ogg files. OUT has the length, timing, sample rate and channels of IN.
    """
    from sep_tracking.cli.progress import compile_notice, warn, with_progress
    from sep_tracking.enhancement.model import SHIPPED, load_model
    from sep_tracking.enhancement.recording import corrected_cepstra, enhanced_blocks
    from sep_tracking.io.audio_file import AudioFile
    from sep_tracking.io.enhanced_files import write_cepstra, write_like
    from sep_tracking.io.output_file import staged_file

    audio, trained, inputs = AudioFile(source), load_model(model or SHIPPED), [source, model or SHIPPED]
    if cepstra and cepstra.resolve() == out.resolve():
        raise InputError(f"{out} is given for both the audio and the cepstra: choose two names")
    with compile_notice(), ExitStack() as results:
        table = results.enter_context(staged_file(cepstra, inputs)) if cepstra else None
        recording = results.enter_context(staged_file(out, inputs))
        write_like(audio, enhanced_blocks(with_progress(audio), method, trained), recording)
        if table:
            write_cepstra(corrected_cepstra(with_progress(audio), trained), table)
    warn(*audio.problems)
    click.echo(f"Wrote {out}")


@click.command("splice")
@click.option("--clean", type=FOLDER, help="Clean recordings.")
@click.option("--noisy", type=FOLDER, help="The same with noise: equal names, timing and level.")
@corpus_options(required=False)
@model_option
@click.option("--pairs", default=400, show_default=True, type=click.IntRange(1), help="To mix, of 4 s each.")
@_pieces
def train_splice(
    clean: Path | None, noisy: Path | None, speech: Path | None, noise: Path | None, out: Path, pairs: int, pieces: int
) -> None:
    """Fit SPLICE on clean and noisy pairs.

    Give the pairs as --clean and --noisy, or have them mixed from --speech and --noise. Use the result with
    `enhance --model` or --set separation.post_filter_model=FILE.
    """
    from sep_tracking.enhancement.model import Model, load_model
    from sep_tracking.io.corpus import read_pairs, read_recordings

    if clean and noisy and not (speech or noise):
        examples = read_pairs(clean, noisy)
    elif speech and noise and not (clean or noisy):
        from sep_tracking.lab.noisy_speech import random_pairs

        examples = random_pairs(read_recordings(speech), read_recordings(noise), pairs)
    else:
        raise click.UsageError("Give either --clean and --noisy, or --speech and --noise.")
    with training_into(out) as path:
        from sep_tracking.lab.training.splice import fit_splice

        tracker = load_model().tracker
        Model(tracker, fit_splice(examples, tracker, pieces)).save(path)


@click.command("noise")
@corpus_options(required=True)
@model_option
@click.option("--pairs", default=3000, show_default=True, type=click.IntRange(2), help="Of 4 s and 0.3 MB each.")
@click.option("--epochs", default=12, show_default=True, type=click.IntRange(1))
@_pieces
def train_noise(speech: Path, noise: Path, out: Path, pairs: int, epochs: int, pieces: int) -> None:
    """Fit the noise tracker of enhancement, and then SPLICE to it."""
    from sep_tracking.io.corpus import read_recordings

    with training_into(out) as path:
        from sep_tracking.lab.training.noise_tracker import train_enhancement

        corpus = read_recordings(speech), read_recordings(noise)
        train_enhancement(*corpus, pairs, epochs, pieces).save(path)
