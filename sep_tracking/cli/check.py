"""sep-tracking check: is the array plugged in, and does its rig fit what it hears?"""

import math
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sep_tracking.cli.run import PATH

if TYPE_CHECKING:
    from sep_tracking.core.rig import Rig
    from sep_tracking.core.values import AudioChunk


def _azimuths_rad(_context: click.Context, _option: click.Parameter, text: str) -> list[float]:
    degrees = click.FloatRange(-360, 360)
    return [math.radians(degrees(word, _option, _context)) for word in text.replace(",", " ").split()]


@click.command()
@click.argument("recording", type=PATH, required=False, metavar="[AUDIO|BAG]")
@click.option("--rig", metavar="FILE|NAME", help="The rig to check. Without one, the sound cards are listed.")
@click.option("--device", default="", metavar="NAME", help="Part of the sound card's name, if it is not the rig's.")
@click.option("--seconds", type=click.FloatRange(2, 120), help="How much to listen to.  [default: 15; 60 of a file]")
@click.option(
    "--from",
    "azimuths_rad",
    default="",
    metavar="DEGREES,...",
    callback=_azimuths_rad,
    help="Where the talker stands, in turn, as in 0,90,-135. This also finds an array that is turned or mirrored.",
)
def check(
    recording: Path | None, rig: str | None, device: str, seconds: float | None, azimuths_rad: list[float]
) -> None:
    """List sound cards, or check a rig against a short sample.

    One person should speak from three places round the array, for 5 s each. Findings go to standard error, and the
    rig that fits, if it differs, to standard output. The exit status is 1 if there is a fault. Nothing is saved.
    """
    from sep_tracking.io.rig_file import load_rig, with_arrays_of

    if not rig:
        if recording:
            raise click.UsageError("A recording needs --rig.")
        return _list_cards()
    from sep_tracking.cli.progress import compile_notice
    from sep_tracking.io.recording import audio_of
    from sep_tracking.pipeline.checkup import examine, first_seconds

    stated = load_rig(rig)
    sample = (
        first_seconds(audio_of(recording, stated), seconds or 60)
        if recording
        else _capture(stated, device, seconds or 15)
    )
    with compile_notice():
        findings = examine(sample, stated, azimuths_rad)
    roles = dict.fromkeys(stated.channels, "microphone") | dict.fromkeys(stated.playback_channels, "playback")
    lines = ["Channel  Level, dB  Peak, dB  Use"]
    for channel, (level_db, peak_db) in enumerate(zip(findings.levels_db, findings.peaks_db, strict=True)):
        lines.append(f"{channel:7}  {level_db:9.1f}  {peak_db:8.1f}  {roles.get(channel, 'none')}")
    for label, notes in (("Heard", findings.heard), ("Fault", findings.faults.values()), ("Note", findings.doubts)):
        lines += [f"{label}: {note}" for note in notes]
    if findings.rig:
        lines.append("This rig fits:")
    elif not findings.faults:
        lines.append("No fault found." if findings.is_judged else "The channels work; the positions were not judged.")
    click.echo("\n".join(lines), err=True)
    if findings.rig:
        click.echo(with_arrays_of(findings.rig, rig), nl=False)
    if findings.faults:
        raise click.exceptions.Exit(1)


def _list_cards() -> None:
    from sep_tracking.io.rig_file import load_rig, rig_names
    from sep_tracking.io.sound_card import list_devices

    cards = {name: load_rig(name).device for name in rig_names()}
    lines = []
    for device in list_devices():
        rigs = [name for name, card in cards.items() if device.is_called(card)]
        if device.n_inputs or rigs:
            lines.append(f"{device}{': try --rig ' * bool(rigs)}{' or '.join(rigs)}")
    click.echo("\n".join(lines) or "No sound card has an input: plug one in, or stop the program that holds it.")


def _capture(rig: "Rig", device: str, seconds: float) -> "AudioChunk":
    from contextlib import closing

    from sep_tracking.io.sound_card import SoundCard
    from sep_tracking.pipeline.checkup import first_seconds

    with closing(SoundCard(rig, device)) as card:
        start = f"Listening to {card.device} for {seconds:g} s: speak from three places round the array."
        click.echo("\n".join([*card.remarks, start]), err=True)
        return first_seconds(card.chunks(), seconds)
