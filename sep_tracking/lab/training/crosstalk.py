"""Fits the crosstalk model to labelled meetings."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np
from sklearn.metrics import roc_curve
from sklearn.mixture import GaussianMixture

from sep_tracking.activity.describer import Describer
from sep_tracking.activity.features import FEATURES, n_dimensions
from sep_tracking.activity.hmm import likeliest
from sep_tracking.activity.labels import N_LABELS, NAMES, Meeting
from sep_tracking.activity.model import Model
from sep_tracking.core.errors import InputError
from sep_tracking.lab.training.parcel import Hull, Subset, leaders, parcel

Described = tuple[np.ndarray, np.ndarray]  # All features, (frames, channels, dimensions), and the labels.
_OWNERS = np.repeat(list(FEATURES), list(map(n_dimensions, FEATURES)))
_LEAST_FRAMES, _TRIAL_FRAMES, _MOST_FRAMES = 400, 2000, 25_000  # Of each label.
_TRUST = 0.12
_BALANCED_MEETINGS = 24


def described(meeting: Meeting) -> Described:
    describer = Describer(FEATURES, meeting.audio.shape[1])
    values = np.concatenate(describer.process(meeting.audio) + describer.flush())
    n_frames = min(len(values), len(meeting.labels))
    return values[:n_frames], meeting.labels[:n_frames]


def columns_of(features: Iterable[str]) -> np.ndarray:
    return np.isin(_OWNERS, list(features))


def _samples(meetings: Sequence[Described], most: int) -> list[np.ndarray]:
    """For each label, (frames, dimensions) in random order."""
    samples = [
        np.concatenate([values[(labels == label) & ~np.isnan(values[..., 0])] for values, labels in meetings])
        for label in range(N_LABELS)
    ]
    for name, own in zip(NAMES, samples, strict=True):
        if len(own) < _LEAST_FRAMES:
            raise InputError(f"the meetings hold too little '{name}': give more of them")
    return [own[np.random.default_rng(0).permutation(len(own))[:most]] for own in samples]


def _mixture(values: np.ndarray, n_components: int, n_iterations: int) -> GaussianMixture:
    options = {"reg_covar": 1e-3, "tol": 3e-3, "init_params": "k-means++", "random_state": 0}
    return GaussianMixture(n_components, max_iter=n_iterations, **options).fit(values.astype(float))


def select(meetings: Sequence[Described], features: Collection[str]) -> tuple[list[str], dict[str, Hull]]:
    """The features that lead any label's hull, and the hulls. Small mixtures learn on half, and are tried on half."""
    halves = meetings[: len(meetings) // 2], meetings[len(meetings) // 2 :]
    taught, tried = (_samples(half or meetings, _TRIAL_FRAMES) for half in halves)
    truth, trials = np.repeat(range(N_LABELS), list(map(len, tried))), np.concatenate(tried)

    @cache
    def scores(subset: Subset) -> np.ndarray:
        columns = columns_of(subset)
        return np.array([_mixture(own[:, columns], 3, 100).score_samples(trials[:, columns]) for own in taught])

    def roc(label: int, subset: Subset) -> np.ndarray:
        odds = scores(subset)[label] - np.logaddexp.reduce(np.delete(scores(subset), label, axis=0))
        return np.column_stack(roc_curve(truth == label, odds)[:2])

    hulls = {name: parcel(features, partial(roc, label)) for label, name in enumerate(NAMES)}
    return [name for name in FEATURES if any(name in leaders(hull)[0] for hull in hulls.values())], hulls


def fit(meetings: Sequence[Described], features: Sequence[str], n_components: int) -> Model:
    """features: in the order of FEATURES."""
    mixtures = [_mixture(own[:, columns_of(features)], n_components, 100) for own in _samples(meetings, _MOST_FRAMES)]
    counts = 1 + sum(
        np.bincount((N_LABELS * labels[:-1] + labels[1:]).ravel(), minlength=N_LABELS**2) for _, labels in meetings
    )
    steps = np.reshape(counts, (N_LABELS, N_LABELS))
    transitions = steps + steps.T  # A symmetric chain favours no label for being common.
    transitions = transitions / np.sqrt(np.outer(transitions.sum(axis=1), transitions.sum(axis=1)))
    np.fill_diagonal(transitions, 1 - transitions.sum(axis=1) + transitions.diagonal())
    parts = (
        np.array([getattr(each, name) for each in mixtures]) for name in ("weights_", "means_", "precisions_cholesky_")
    )
    model = Model(np.array(features), np.log(next(parts)), next(parts), next(parts), transitions, np.array(_TRUST))
    return _balanced(model, meetings[:_BALANCED_MEETINGS])


def _balanced(model: Model, meetings: Sequence[Described]) -> Model:
    """With priors under which the labels are found about equally often."""
    scores = [model.scores(values[..., columns_of(model.features)]) for values, _ in meetings]
    truth, priors = np.concatenate([labels.ravel() for _, labels in meetings]), np.zeros(N_LABELS)
    for _ in range(16):
        paths = np.concatenate([likeliest(each + priors, model.transitions).ravel() for each in scores])
        found = np.bincount(truth, paths == truth, N_LABELS) / np.maximum(np.bincount(truth, minlength=N_LABELS), 1)
        priors -= 0.25 * (found - found.mean())
    return replace(model, log_weights=model.log_weights + priors[:, None] / model.trust)
