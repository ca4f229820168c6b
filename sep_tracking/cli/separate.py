"""sep-tracking separate: voices from a recording, with no rig and no tracks."""

from pathlib import Path

import click

from sep_tracking.cli.run import PATH

_METHODS = ("auxiva", "ilrma", "online_iva", "glimpsing")  # Restated, so that --help needs no NumPy.


@click.command()
@click.argument("audio", type=PATH)
@click.option("--method", default=_METHODS[0], show_default=True, type=click.Choice(_METHODS))
@click.option("--speakers", default=2, show_default=True, help="How many there are.")
@click.option("--out", required=True, type=PATH, metavar="DIR", help="Folder for speakers.csv and the voices.")
@click.option("--iva-model", type=click.Choice(["gauss", "laplace"]), help="auxiva's; gauss by default.")
@click.option("--particles", "column_particles", type=int, help="glimpsing's, for each source in each bin.")
def separate(audio: Path, method: str, out: Path, **options: object) -> None:
    """Separate a recording blindly: nothing need be known of the microphones.

    Every channel of AUDIO must be a microphone. auxiva and ilrma suit people who stay in place; online_iva and
    glimpsing follow them.
    """
    from sep_tracking.cli.progress import compile_notice, warn, with_progress
    from sep_tracking.core.errors import InputError
    from sep_tracking.core.rig import MAX_MICROPHONES
    from sep_tracking.io.audio_file import AudioFile
    from sep_tracking.io.output_folder import staged
    from sep_tracking.io.results import SPEAKERS, VOICE, write_voices
    from sep_tracking.pipeline.conversion import converted
    from sep_tracking.separation.blind import recording
    from sep_tracking.separation.blind.methods import IvaSettings

    settings, file = IvaSettings().updated({k: v for k, v in options.items() if v is not None}), AudioFile(audio)
    if file.n_channels > MAX_MICROPHONES:
        raise InputError(f"{audio} has {file.n_channels} channels: give at most {MAX_MICROPHONES}")
    with staged(out, (SPEAKERS, VOICE.format("[0-9]*")), [audio]) as folder, compile_notice():
        chunks = converted(with_progress(file), file.n_channels, file.rate_hz)
        write_voices(recording.separate(chunks, file.n_channels, method, settings), folder)
    warn(*file.problems)
    click.echo(f"Wrote {settings.speakers} voices to {out}")
