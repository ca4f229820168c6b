"""Finds the filters that make a block of frames independent: AuxIVA or ILRMA, by the model that it is given."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from sep_tracking.separation import hermitian
from sep_tracking.separation.blind.iva.frames import covariance, covariances, demixed, measure_powers, parts, transform
from sep_tracking.separation.blind.iva.models import Model
from sep_tracking.separation.blind.iva.projection import (
    LOADING,
    as_filters,
    as_matrices,
    is_live,
    mixing_columns,
    project,
    reference_microphone,
)


class Analysis:
    """frames: split (n_frames, n_mics, 2, bins), at any level.

    It works on whitened frames. That changes no step's result, but float32 could not hold the covariances of a small
    array's bass. in_place: the given frames are whitened, until `restore`, in place of a copy.
    """

    def __init__(self, frames: np.ndarray, n_sources: int, in_place: bool = False) -> None:
        n_frames, n_mics, _, n_bins = frames.shape
        plain = as_matrices(covariance(frames))
        self._reference = reference_microphone(plain)
        powers, axes = np.linalg.eigh(plain)
        sizes = np.sqrt(np.abs(powers) + LOADING * powers.mean(axis=1, keepdims=True) + hermitian.TINY)[:, None]
        self._colouring, self._whitening = axes * sizes, (axes / sizes).conj().swapaxes(1, 2)
        self._frames = frames if in_place else frames.copy()
        transform(self._frames, as_filters(self._whitening))
        self._covariance = as_matrices(covariance(self._frames))
        self._powers = np.empty((n_sources, n_frames, n_bins), np.float32)
        # From the microphones: principal components come in another order in every bin.
        live_first = np.argsort(~is_live(plain), kind="stable")[:n_sources]
        rows = self._colouring[:, live_first] / np.sqrt(np.square(sizes).mean())
        self._rows = np.ascontiguousarray(rows + 1e-3 * np.eye(n_sources, n_mics))  # Copied channels must differ.

    def iterate(self, model: Model, n_iterations: int) -> None:
        columns = np.empty_like(self._rows)
        for _ in range(n_iterations):
            measure_powers(self._frames, as_filters(self._rows), self._powers)
            model.weigh(self._powers)
            project(self._rows, self._covariance, covariances(self._frames, self._powers), columns)

    def cost(self, model: Model) -> float:
        """What no iteration raises: the model's cost, less the mean of log det(W C W^H)."""
        measure_powers(self._frames, as_filters(self._rows), self._powers)
        volumes = np.linalg.slogdet(self._rows @ self._covariance @ self._rows.conj().swapaxes(1, 2))[1]
        return model.cost(self._powers) - float(volumes.mean())

    def restore(self) -> None:
        """Give the frames back as they came, but for rounding."""
        transform(self._frames, as_filters(self._colouring))

    def filters(self) -> np.ndarray:
        """For frames as they were given. Each gives its source as the first live microphone hears it."""
        gains = mixing_columns(self._rows, self._covariance) @ self._colouring[:, self._reference, :, None]
        return as_filters(gains * self._rows @ self._whitening)


def filters_for(
    frames: np.ndarray,
    n_sources: int,
    model: Model,
    n_iterations: int,
    earlier: np.ndarray | None = None,
    n_spare: int = 0,
    in_place: bool = False,
) -> np.ndarray:
    """In the order of the earlier ones, if any.

    n_spare: further outputs to solve for, as far as there are microphones. They take up echoes and noise, and are
    dropped. in_place: spares a copy of the frames, but rounds them.
    """
    analysis = Analysis(frames, min(n_sources + n_spare, frames.shape[1]), in_place)
    analysis.iterate(model, n_iterations)
    filters = analysis.filters()
    if in_place:
        analysis.restore()
    if len(filters) > n_sources:
        filters = filters[_distinct(frames, filters, n_sources)]
    return filters if earlier is None else _in_order(filters, earlier, frames)


def _distinct(frames: np.ndarray, filters: np.ndarray, count: int) -> list[int]:
    """Loud outputs that are not each other's echoes: each in turn has the most that the earlier ones' loudness, now and
    just before, does not explain."""
    loudness = np.concatenate([np.abs(demixed(part, filters)).sum(axis=(2, 3), dtype=float) for part in parts(frames)])
    chosen, known = list[int](), [np.ones(len(loudness))]
    for _ in range(count):
        basis = np.transpose(known)
        rest = np.linalg.norm(loudness - basis @ np.linalg.lstsq(basis, loudness, rcond=None)[0], axis=0)
        rest[chosen] = -1
        chosen.append(int(rest.argmax()))
        known += [np.roll(loudness[:, chosen[-1]], lag) for lag in range(4)]
    return chosen


def _in_order(filters: np.ndarray, earlier: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """The filters, each in the place of the earlier one whose output on these frames is most like its own."""
    cross, powers = np.zeros((len(earlier), len(filters), frames.shape[3]), complex), np.zeros(1)
    for part in parts(frames):
        old, new = outputs = np.array([hermitian.joined(demixed(part, each)) for each in (earlier, filters)], complex)
        cross += np.einsum("tof,tnf->onf", old.conj(), new)
        powers = powers + np.square(np.abs(outputs)).sum(axis=1)
    coherence = (np.square(np.abs(cross)) / (powers[0, :, None] * powers[1] + float(hermitian.TINY) ** 2)).sum(axis=2)
    return np.asarray(filters[linear_sum_assignment(coherence, maximize=True)[1]])
