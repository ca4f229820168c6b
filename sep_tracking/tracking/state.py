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
    """The first five are the settings of those names. The defaults were fitted on simulated scenes."""

    detection_probability: float
    births_hz: float
    speech_starts_hz: float
    speech_ends_hz: float
    stay_s: float
    elevation_rad: float  # Where mouths usually are, seen from the rig.

    # A bearing's odds against clutter are gain * (its odds of speech) ** power; its error is scaled, as scans overlap.
    score_gain: float = 0.25
    score_power: float = 2.2
    error_scale: float = 1.25

    # Random walks per root second: of somebody standing, up to a spread of place_rad; of a walker's other coordinates.
    sway_rad: float = 0.009
    place_rad: float = 0.05
    stride_rad: float = 0.1

    # The spread of a walker's turn rate about the rig, and how long one lasts.
    turn_rate_rad_s: float = 0.22
    walk_memory_s: float = 150.0
    swerve_memory_s: float = 1.0

    # Changes of mode: still <-> swerving <-> walking. In silence, a doubtful walk is given up at doubt_hz.
    moving_share: float = 0.15
    sets_off_hz: float = 0.03
    halts_hz: float = 0.15
    silent_halts_hz: float = 0.25
    swerves_hz: float = 0.06
    steadies_hz: float = 1.5
    doubt_hz: float = 5.0

    # Next to a person who is speaking, a bearing may be a blend of two people's, which tells neither's place...
    blend_rad: float = 0.23
    blend_doubt: float = 0.96
    # ...or their side lobe, so that a track needs exp(spill_doubt) times the evidence until it has been heard a while.
    spill_rad: float = 0.3
    spill_doubt: float = 11.0
    proven_s: float = 1.0
