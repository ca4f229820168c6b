"""sep-tracking train: fit the models that the package ships."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from sep_tracking.cli.crosstalk import train_crosstalk
from sep_tracking.cli.enhance import train_noise, train_splice
from sep_tracking.cli.run import PATH
from sep_tracking.cli.training import FOLDER, corpus_options, needing_extra, training_into


@click.group()
def train() -> None:
    """Fit a model; needs the `train` extra."""


for command in (train_crosstalk, train_noise, train_splice):
    train.add_command(command)

_work = click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="Folder for model.npz, and for the work, which a second run goes on from.",
)


def _scene_options(command: Callable[..., Any]) -> Callable[..., Any]:
    music = click.option("--music", required=True, type=FOLDER, help="Music without singing.")
    soundfont = click.option(
        "--soundfont",
        required=True,
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="General MIDI instruments, for FluidSynth to play more music on.",
    )
    return corpus_options(required=True)(music(soundfont(_work(command))))


def _save(model: Any, work: Path) -> None:
    with training_into(work / "model.npz") as path:
        model.save(path)


@train.command()
@_scene_options
@click.option("--scenes", default=4000, show_default=True, type=click.IntRange(2), help="Of 8 s and 3 MB each.")
@click.option("--epochs", default=14, show_default=True, type=click.IntRange(1))
def localizer(speech: Path, noise: Path, music: Path, soundfont: Path, out: Path, scenes: int, epochs: int) -> None:
    """Fit the tdoa node's networks on simulated rooms.

    Use the result with --set tdoa.model=OUT/model.npz.
    """
    with needing_extra():
        from sep_tracking.lab.training.localizer import train_localizer

        _save(train_localizer(speech, noise, music, soundfont, out, scenes, epochs), out)


@train.command()
@_scene_options
@click.option(
    "--loss",
    type=click.Choice(["psm", "misd", "l2", "kld", "teacher_l2"]),
    help="Phase-sensitive masks; Itakura-Saito or L2 after a spatial filter; or, with no clean speech, from a teacher.",
)
@click.option("--architecture", type=click.Choice(["nested", "cascade"]))
@click.option("--rounds", type=click.IntRange(1))
@click.option("--scenes", type=click.IntRange(1), help="A round's, of 9 s and 6 MB.")
@click.option("--steps", type=click.IntRange(1), help="In each round.")
@click.option("--seed", type=click.IntRange(0))
def separator(
    speech: Path, noise: Path, music: Path, soundfont: Path, out: Path, architecture: str | None, **options: Any
) -> None:
    """Fit the separation node's networks on simulated rooms.

    Options that are left out are the shipped model's. Use the result with --set separation.model=OUT/model.npz.
    """
    with needing_extra():
        from sep_tracking.lab.training.separator.recipe import Recipe, simulated, train
        from sep_tracking.lab.training.sounds import load_corpus
        from sep_tracking.lab.training.work import claim

        options["is_nested"] = architecture and architecture == "nested"
        recipe = Recipe(**{name: value for name, value in options.items() if value is not None})
        corpus = load_corpus(speech, noise, music, soundfont, recipe.rounds * recipe.scenes)
        claim(out, f"--speech {speech} --noise {noise} --music {music} and {recipe}")
        _save(train(simulated(corpus), recipe, out), out)


@train.command()
@click.argument("recordings", nargs=-1, required=True, type=PATH)
@click.option("--rig", required=True, metavar="FILE|NAME", help="The rig that made them.")
@_work
@click.option("--steps", default=100, show_default=True, type=click.IntRange(1))
def adapt(recordings: tuple[Path, ...], rig: str, out: Path, steps: int) -> None:
    """Fit the separation networks to your robot, from unlabelled audio files or bags.

    Use the result with --set separation.model=OUT/model.npz, and compare it with the shipped model.
    """
    with needing_extra():
        from sep_tracking.io.rig_file import load_rig
        from sep_tracking.lab.training.separator.recipe import adapted
        from sep_tracking.lab.training.sounds import load_pieces
        from sep_tracking.lab.training.work import claim

        hardware = load_rig(rig)
        pieces = load_pieces(recordings, hardware)
        claim(out, f"{' '.join(map(str, recordings))} --rig {rig} --steps {steps}")
        _save(adapted(pieces, hardware, steps, out), out)
