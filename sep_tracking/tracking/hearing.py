"""The labelled multi-Bernoulli update with one array's bearings (Reuter et al. 2014), and births from the rest."""

import numpy as np

from sep_tracking.core.kernel import kernel
from sep_tracking.tracking.association import associate
from sep_tracking.tracking.gaussian import assign, blend, condition, sight, square_root
from sep_tracking.tracking.motion import ELEVATION_SPREAD_RAD, NEARNESS_PRIOR, NEARNESS_SPREAD, set_turn_spread
from sep_tracking.tracking.state import AZIMUTH, ELEVATION, N_STATES, NEARNESS, STILL, WALKING, Model, Track

LEAST_EXISTENCE = 1e-3
_SURE = 0.995


@kernel
def _stranger(
    mean: np.ndarray, covariance: np.ndarray, direction: np.ndarray, roots: np.ndarray, model: Model
) -> float:
    """Fill in the state of somebody new who caused this bearing; returns its mean likelihood over all newcomers."""
    mean[AZIMUTH], mean[NEARNESS] = np.arctan2(direction[1], direction[0]), NEARNESS_PRIOR
    covariance[AZIMUTH, AZIMUTH] = 2 * np.pi  # As dense at its peak as a uniform azimuth is.
    covariance[ELEVATION, ELEVATION], covariance[NEARNESS, NEARNESS] = ELEVATION_SPREAD_RAD**2, NEARNESS_SPREAD**2
    mean[ELEVATION] = model.elevation_rad
    likelihood = condition(mean, covariance, sight(mean, np.zeros(3)), direction, roots)
    covariance[AZIMUTH, AZIMUTH] = min(
        covariance[AZIMUTH, AZIMUTH], 0.3**2 + covariance[AZIMUTH, ELEVATION] ** 2 / covariance[ELEVATION, ELEVATION]
    )
    return likelihood + 1e-6


@kernel
def _absorb(
    track: Track, shares: np.ndarray, fits: np.ndarray, means: np.ndarray, covariances: np.ndarray, model: Model
) -> None:
    """Collapse one track's hypotheses: it was missed, or it caused bearing j, with probability shares[j].

    fits: (bearings, modes), how the modes divide each hypothesis; means, covariances: their updated states.
    """
    detected = min(shares.sum(), 1.0)
    unheard = 1 - track.speaking * model.detection_probability
    missed = (1 - detected) * track.existence * unheard / (1 - track.existence * (1 - unheard))
    existence = missed + detected + 1e-12
    for mode in range(2):
        weight = missed * track.modes[mode] + 1e-300
        for j in range(len(shares)):
            extra = shares[j] * fits[j, mode]
            if extra > 1e-9:
                weight += extra
                blend(track.mean[mode], track.covariance[mode], means[j, mode], covariances[j, mode], extra / weight)
        track.modes[mode] = weight / existence
    track.speaking = (detected + missed * track.speaking * (1 - model.detection_probability) / unheard) / existence
    track.existence = min(existence, 1.0) if existence > LEAST_EXISTENCE else 0.0


@kernel
def _bear(
    tracks: np.ndarray, existence: float, mean: np.ndarray, covariance: np.ndarray, origin_m: np.ndarray, model: Model
) -> None:
    """Start a track in a free slot; failing that, in the place of the least likely or the longest silent one."""
    track, least = tracks[0], np.inf
    for other in tracks:
        worth = other.existence / (1 + other.silent_s)
        if worth < least:
            track, least = other, worth
    if least > max(existence, 0.3):
        return
    track.existence, track.speaking, track.silent_s, track.heard_s, track.id = existence, 1.0, 0.0, 0.0, 0
    track.modes[STILL], track.modes[WALKING] = 1 - model.walking_share, model.walking_share
    assign(track.anchor_m, origin_m)
    for mode in range(2):
        assign(track.mean[mode], mean)
        assign(track.covariance[mode], covariance)
    set_turn_spread(track.mean[WALKING], track.covariance[WALKING], model.turn_rate_rad_s)


@kernel
def hear(
    tracks: np.ndarray,
    origin_m: np.ndarray,
    directions: np.ndarray,
    informations: np.ndarray,
    speech: np.ndarray,
    model: Model,
    period_s: float,
) -> None:
    """Update in place. origin_m, directions (n, 3) and informations (n, 3, 3) are in the world frame."""
    live, n = [i for i in range(len(tracks)) if tracks[i].existence > 0], len(speech)
    new_means, new_covariances = np.zeros((n, N_STATES)), np.zeros((n, N_STATES, N_STATES))
    births, scales = np.empty(n), np.empty(n)
    roots = [square_root(informations[j] / model.error_scale**2) for j in range(n)]
    for j in range(n):
        # The odds of a voice against clutter; the bearing's weight of being either, a new voice, is the unit.
        odds = model.score_gain * (min(speech[j], _SURE) / (1 - min(speech[j], _SURE))) ** model.score_power
        newcomer = odds * model.births_hz * period_s
        births[j] = newcomer / (1 + newcomer)
        scales[j] = odds / (1 + newcomer) / _stranger(new_means[j], new_covariances[j], directions[j], roots[j], model)

    weights, fits = np.zeros((len(live), n)), np.empty((len(live), n, 2))
    means, covariances = np.empty((len(live), n, 2, N_STATES)), np.empty((len(live), n, 2, N_STATES, N_STATES))
    offset_m = np.empty(3)
    for i in range(len(live)):
        track = tracks[live[i]]
        for axis in range(3):
            offset_m[axis] = origin_m[axis] - track.anchor_m[axis]
        heard = track.existence * track.speaking * model.detection_probability
        for mode in range(2):
            seen = sight(track.mean[mode], offset_m)
            for j in range(n):
                mean, covariance = means[i, j, mode], covariances[i, j, mode]
                assign(mean, track.mean[mode])
                assign(covariance, track.covariance[mode])
                fits[i, j, mode] = track.modes[mode] * condition(mean, covariance, seen, directions[j], roots[j])
        for j in range(n):
            fit = fits[i, j, STILL] + fits[i, j, WALKING] + 1e-300
            weights[i, j] = heard * fit * scales[j] / (1 - heard)
            fits[i, j, STILL], fits[i, j, WALKING] = fits[i, j, STILL] / fit, fits[i, j, WALKING] / fit

    shares = associate(weights)
    for i in range(len(live)):
        _absorb(tracks[live[i]], shares[i], fits[i], means[i], covariances[i], model)
    for j in range(n):
        existence = births[j] * (1 - shares[:, j].sum())
        if existence > LEAST_EXISTENCE:
            _bear(tracks, existence, new_means[j], new_covariances[j], origin_m, model)
