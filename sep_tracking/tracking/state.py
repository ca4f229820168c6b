"""What the tracker believes of each person, and the model behind it."""

from typing import Any, NamedTuple

import numpy as np

# A mouth is at anchor + direction(azimuth, elevation) / nearness, in the world frame. Unlike x, y and z, these stay
# Gaussian while only directions are measured; a sensor away from the anchor makes nearness observable.
AZIMUTH, ELEVATION, NEARNESS, TURN_RATE = range(4)
N_STATES = 4
STILL, WALKING, SWERVING = range(3)
N_MODES = 3

Track = Any  # One record of TRACK.
TRACK = np.dtype(
    [
        ("existence", float),  # 0 marks a free slot.
        ("speaking", float),  # Given that the person exists, as are the rest.
        ("modes", float, (N_MODES,)),
        ("mean", float, (N_MODES, N_STATES)),
        ("covariance", float, (N_MODES, N_STATES, N_STATES)),
        ("anchor_m", float, (3,)),
        ("silent_s", float),
        ("heard_s", float),
        ("id", np.int64),  # 0 until confirmed.
    ]
)


class Model(NamedTuple):
    """The fields that are not in the fusion settings are described here."""

    detection_probability: float
    births_hz: float
    speech_starts_hz: float
    speech_ends_hz: float
    stay_s: float
    elevation_rad: float  # Where mouths usually are, seen from the rig.
    # Scans overlap and a bearing's score already sums its past, so both count for less than independent evidence.
    score_power: float = 1.0
    score_gain: float = 0.15
    error_scale: float = 1.3
    sway_rad: float = 0.012  # Per root second.
    place_rad: float = 0.05  # How far somebody who stays put strays in the end.
    turn_rate_rad_s: float = 0.35
    walk_memory_s: float = 200.0
    swerve_memory_s: float = 2.0
    stride_rad: float = 0.06
    swerves_hz: float = 0.1
    steadies_hz: float = 0.5
    crowd_rad: float = 0.2
    crowd_doubt: float = 0.9
    crowd_hiding: float = 0.5
    sets_off_hz: float = 0.05
    halts_hz: float = 0.2
    moving_share: float = 0.2
    doubt_hz: float = 1.5
