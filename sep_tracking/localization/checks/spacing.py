"""How large an array is: from its delays, and from the coherence of reverberation, sinc(k d) (Cook et al. 1955)."""

import numpy as np
from scipy.spatial.distance import pdist

from sep_tracking.core.values import RATE_HZ, SOUND_SPEED_M_S
from sep_tracking.localization.checks.arrivals import BINS, FRAME_SAMPLES, Arrivals, Sound
from sep_tracking.localization.checks.shape import LEVEL, n_telling, plane_waves

_TOO_LONG = 1.1  # No sound gives delays longer than the spacing; echoes seem to, by a few per cent.
_TOO_SHORT = 0.85
_DIFFUSE_BIAS = 1.04  # Mismatch and noise lower the coherence, as distance does.
_SCALES = np.geomspace(0.2, 5, 130)
_WORST_MISFIT = 0.27  # In coherence. Beyond it the sound was not diffuse.
_CYCLES_PER_M = np.arange(BINS.start, BINS.stop) * RATE_HZ / (FRAME_SAMPLES * SOUND_SPEED_M_S)


def coherence(spectra: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """(bins, mics, mics)"""
    kept = (spectra[frames, bin_] for bin_, frames in enumerate(chosen.T))  # A bin at a time, to spare memory.
    cross = np.array([values.T @ values.conj() for values in kept])
    sizes = np.sqrt(np.einsum("bmm->bm", cross).real + 1e-12)
    return np.asarray(cross / (sizes[:, :, None] * sizes[:, None]))


def diffuse_scale(sound: Sound, microphones_m: np.ndarray) -> float | None:
    """By what factor the positions must grow, within about a tenth; None if the sample has too little reverberation.

    The tails still hold some direct sound, so their coherence is fitted by a mix of the sinc and the onsets'.
    """
    counts = sound.tails.sum(axis=0)[:, None]
    if np.median(counts[:64]) < 30:
        return None
    first, second = np.triu_indices(len(microphones_m), 1)
    tails, onsets = (coherence(sound.spectra, chosen)[:, first, second] for chosen in (sound.tails, sound.onsets))
    cycles = _CYCLES_PER_M[:, None] * pdist(microphones_m)
    weights = counts / (counts + 50) / (1 + (cycles / 0.8) ** 4)  # The main lobe; the rest depends on the room.

    def misfit(scale: float) -> float:
        model = np.sinc(2 * scale * cycles)
        rest, direct = tails - model, onsets - model
        share = np.sum(weights * (rest * direct.conj()).real) / (np.sum(weights * np.abs(direct) ** 2) + 1e-12)
        return float(np.sqrt(np.average(np.abs(rest - np.clip(share, 0, 0.7) * direct) ** 2, weights=weights)))

    best = min(_SCALES, key=misfit)
    return float(best) if misfit(best) < _WORST_MISFIT else None


def size_factor(offsets_m: np.ndarray, arrivals: Arrivals, diffuse: float | None) -> tuple[float, bool]:
    """1 unless the stated size is clearly wrong, and whether the sample can tell. diffuse: from `diffuse_scale`.

    Long delays prove an array larger. Short ones may come from above, so only reverberation proves it smaller.
    """
    rank = offsets_m.shape[1]
    lengths = np.repeat(np.linalg.norm(plane_waves(offsets_m, arrivals), axis=1), arrivals.n_segments)
    longest = float(np.percentile(lengths, (90, 70, 50)[rank - 1]))
    diffuse = diffuse and diffuse / _DIFFUSE_BIAS
    if rank == 3:  # Nothing is outside its span.
        return (1.0 if _TOO_SHORT < longest < _TOO_LONG else longest), True
    if rank == 2 and longest > _TOO_LONG and (diffuse is None or diffuse > 1.03):
        return longest / LEVEL, True
    if diffuse is None:
        return 1.0, rank == 2 and longest > _TOO_SHORT and n_telling(arrivals) > 1
    if rank == 1:  # Talkers are rarely at its very end.
        size = longest / LEVEL if 0.85 < longest / diffuse < 1.2 else diffuse
        is_wrong = max(size, longest) < 0.78 or size > (_TOO_LONG if longest > _TOO_LONG else 1.45)
        return (size if is_wrong else 1.0), True
    if max(longest, diffuse) < _TOO_SHORT:
        return max(longest / LEVEL, 0.93 * diffuse), True
    return 1.0, True
