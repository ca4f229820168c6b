"""The whole recipe for the localisation model. Each step keeps its results, and a second run goes on from them."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import soxr
import torch
from tqdm import tqdm

from sep_tracking.core.errors import InputError
from sep_tracking.core.values import RATE_HZ
from sep_tracking.io.audio_file import AudioFile
from sep_tracking.lab.music import compose
from sep_tracking.lab.random_scenes import Corpus
from sep_tracking.lab.training.bin_data import bin_data
from sep_tracking.lab.training.examples import Example, make_example
from sep_tracking.lab.training.networks import Scorer, Weigher, fit
from sep_tracking.lab.training.peak_data import peak_data
from sep_tracking.localization.model import Model

Arrays = dict[str, Any]
_COMPOSED_PER_SCENE = 0.1
_NOISY_SHARE = 0.35
_RECORDED_MUSIC_WEIGHT = 30  # A recorded piece is longer than a composed one, and counts as this many.


def _recordings(folder: Path) -> list[np.ndarray]:
    files = [AudioFile(path) for path in sorted(folder.rglob("*")) if path.suffix.lower() in (".wav", ".flac", ".ogg")]
    if not files:
        raise InputError(f"{folder} holds no recordings: give a folder of WAV, FLAC or Ogg files")
    return [soxr.resample(np.concatenate([c.samples[:, 0] for c in f.chunks()]), f.rate_hz, RATE_HZ) for f in files]


def _kept(folder: Path, seed: int, make: Callable[[int], Arrays]) -> Arrays:
    path = folder / f"{seed:05}.npz"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".part").open("wb") as file:
            np.savez(file, **make(seed))
        path.with_suffix(".part").replace(path)
    with np.load(path) as arrays:
        return dict(arrays)


def _gathered(folder: Path, seeds: range, make: Callable[[int], Arrays], join: Callable[..., np.ndarray]) -> Arrays:
    parts = [_kept(folder, seed, make) for seed in tqdm(seeds, folder.name, unit="scene")]
    return {name: join([part.pop(name) for part in parts]) for name in list(parts[0])}


def train_localizer(
    speech: Path, noise: Path, music: Path, soundfont: Path, work: Path, n_scenes: int, epochs: int
) -> Model:
    @cache
    def corpus() -> Corpus:
        voices, noises, pieces = (_recordings(folder) for folder in (speech, noise, music))
        composed = compose(soundfont, max(1, round(n_scenes * _COMPOSED_PER_SCENE)), np.random.default_rng(0))
        return Corpus(voices, noises, composed + pieces * _RECORDED_MUSIC_WEIGHT)

    def example(seed: int) -> Example:
        noisy = seed >= (1 - _NOISY_SHARE) * n_scenes
        return Example(**_kept(work / "scenes", seed, lambda seed: vars(make_example(corpus(), seed, noisy))))

    recipe = work / "options.txt"
    options = f"--speech {speech} --noise {noise} --music {music} --scenes {n_scenes} --epochs {epochs}"
    if recipe.exists() and recipe.read_text() != options:
        raise InputError(f"{work} holds work begun with {recipe.read_text()}: give those again, or another --out")
    if not recipe.exists():
        corpus()
        work.mkdir(parents=True, exist_ok=True)
        recipe.write_text(options)

    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    weigher, scorer, seeds = Weigher(), Scorer(), range(n_scenes)
    bins = _gathered(work / "bins", seeds, lambda seed: bin_data(example(seed), np.random.default_rng(seed)), np.stack)
    fit(weigher, bins, epochs, work / "weigher.pt")
    del bins
    half = Model(weigher.layers(), scorer.layers())
    peaks = _gathered(
        work / "peaks", seeds, lambda seed: peak_data(example(seed), half, np.random.default_rng(seed)), np.concatenate
    )
    fit(scorer, peaks, epochs, work / "scorer.pt")
    return Model(weigher.layers(), scorer.layers())
