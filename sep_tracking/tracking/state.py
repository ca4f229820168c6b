"""What the tracker believes of each person, and the model behind it."""

from typing import Any, NamedTuple, cast

import numpy as np

from sep_tracking.core.values import LOOK_SIZE, PATTERN_SIZE

# A mouth is at anchor + direction(azimuth, elevation) / nearness, in the world frame. Unlike x, y and z, these stay
# Gaussian while only directions are measured; a sensor away from the anchor makes nearness observable.
# The rates are the level speeds across and towards the anchor, over the level range. SOLE is the feet's z.
AZIMUTH, ELEVATION, NEARNESS, TURN_RATE, APPROACH_RATE, SOLE, WIDTH = range(7)
N_STATES = 7
WIDTH_M, WIDTH_SPREAD_M = 0.48, 0.1
NEARNESS_PRIOR, NEARNESS_SPREAD = 1 / 1.8, 0.25
REMEMBERED = 0.05  # The existence of somebody whom the camera has lost: not reported, but known when they are back.
NEVER_S = 1e30  # So long ago that adding to it changes nothing.
# A mode is a gait, plus LEGLESS if something hides the person's feet. Only those ever seen use the second three.
STILL, WALKING, SWERVING = range(3)
LEGLESS = N_GAITS = 3
N_MODES = 6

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
        ("unseen_s", float),
        ("seen_s", float),
        ("apart_s", float),  # Since they last overlapped somebody in the image.
        ("strain_s", float),  # For how long their boxes have fitted a newcomer better.
        ("shared_s", float),  # Since they last had a box to themselves.
        ("footed_s", float),  # For how long their boxes have fitted somebody with feet, though they seem legless.
        ("twin_s", float),  # For how long, though unseen, they have been heard where somebody else is seen.
        ("was_whole", bool),  # Whether a box has shown their whole width.
        ("look", float, (LOOK_SIZE,)),
        ("looked_s", float),
        ("pattern", np.float32, (PATTERN_SIZE,)),  # Of their bearing in the last scan, which was another array's.
        ("line_rad", float),  # The azimuth of the level line of microphones that heard them, if it was one; or NaN.
        ("lent_rad", float),  # If not 0, a voice this far round has their id for now: they may have set off in a pause.
        ("id", np.int64),  # 0 until confirmed.
    ],
    align=True,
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

    # The odds that two arrays' bearings are one voice's are exp(pattern_gain * their patterns' dot product).
    pattern_gain: float = 9.0

    # Where a new voice is expected; nearness is in 1 / m.
    elevation_spread_rad: float = 0.25
    nearness: float = NEARNESS_PRIOR
    nearness_spread: float = NEARNESS_SPREAD

    # Where arrays place people by ear: a walker's speed, and how fast they may stray from their course in silence.
    placed_speed_m_s: float = 0.0
    placed_walk_m_s: float = 0.0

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

    # A new voice borrows the id of somebody who has just paused within stepped_rad, and could have come at
    # step_rad_s. It keeps the id if it walks on, and gives it back after standing for trial_s.
    stepped_rad: float = 0.3
    step_rad_s: float = 0.3
    trial_s: float = 0.8

    # Next to a person who is speaking, a bearing may be a blend of two people's, which tells neither's place...
    blend_rad: float = 0.23
    blend_doubt: float = 0.96
    # ...or their side lobe, so that a track needs exp(spill_doubt) times the evidence until it has been heard a while.
    spill_rad: float = 0.3
    spill_doubt: float = 11.0
    proven_s: float = 1.0

    # Somebody in view walks at about speed_m_s and changes their gait at gait_hz; the mouth's height wanders.
    speed_m_s: float = 0.5
    gait_hz: float = 0.5
    bob_m: float = 0.02
    width_memory_s: float = 0.8
    seen_readiness: float = 0.07
    seen_spill: float = 0.4
    slack_rad: float = 0.03  # What a camera and an array disagree by.

    # The errors of a box's edges. Some are rough, some lie inside the body since it is covered, a few are strays.
    crown_m: float = 0.036
    flank_m: float = 0.11
    feet_m: float = 0.04
    toe_m: float = 0.1  # How much nearer than the body's axis the feet seem.
    face_m: float = 0.012
    rough_m: float = 0.25
    rough_share: float = 0.16
    cover_share: float = 0.03
    stray_share: float = 0.01

    # A table's edge is as steady as feet are, so feet that fit prove nothing beyond feet_odds. Legs are hidden and
    # shown at cover_hz, and doubted at legless_hz, or at shallow_hz while less than shallow_m of them would be hidden.
    feet_odds: float = 0.9
    cover_hz: float = 0.2
    legless_hz: float = 0.5
    shallow_hz: float = 3.0
    shallow_m: float = 0.2

    # A newcomer's mouth is rise_m above their soles, unless they sit; a box of this likeness is surely a person.
    rise_m: float = 1.54
    rise_spread_m: float = 0.1
    legless_odds: float = 0.15
    seated_odds: float = 0.1
    likeness: float = 0.02
    strain_edges: float = 1.0
    strain_s: float = 0.5
    footing_like: float = 0.2
    footing_s: float = 0.2

    # Boxes: the odds for a known person's over a newcomer's; how fast misses tell; how long somebody is looked for.
    box_odds: float = 20.0
    box_birth: float = 0.3
    miss_hz: float = 10.0
    sought_s: float = 2.0
    member_cover: float = 0.5
    hidden_patience: float = 0.8
    hidden_gain_hz: float = 4.0  # Known for t, somebody is believed to be in another's blob for hidden_gain_hz t².

    # Two looks' odds of being one person's are (look_apart / their distance) ** look_power.
    look_apart: float = 0.35
    look_power: float = 8.0
    look_weight: float = 0.5
    swap_odds: float = 30.0
    known_look_odds: float = 3.0
    rival_s: float = 0.36  # Half in view, somebody may be a known person for this long.
    entry_rad: float = 0.3
    farthest_walk_rad: float = 1.0
    entry_walk_rad: float = 0.9  # How far from the image's border somebody who comes in may last have been heard.
    recognise_odds: float = 100.0

    # A voice within twin_rad of a face is that person's after twin_s, or up to longest_twin_s if both are old.
    twin_rad: float = 0.2
    twin_s: float = 0.1
    longest_twin_s: float = 2.0


def packed(model: Model) -> Model:
    """As a record with the same fields, which a kernel takes by reference; a tuple is unpacked at every call."""
    return cast(Model, np.rec.array([tuple(model)], [(name, float) for name in model._fields])[0])


# A second array tells people apart who are close for the first, and makes a walk through a silence foreseeable.
SEVERAL_ARRAYS = {
    "score_gain": 0.16,
    "elevation_spread_rad": 0.08,
    "nearness": 0.3,
    "nearness_spread": 0.13,
    "placed_speed_m_s": 0.35,
    "placed_walk_m_s": 0.3,
    "sway_rad": 0.013,
    "bob_m": 0.016,
    "walk_memory_s": 8.0,
    "moving_share": 0.4,
    "sets_off_hz": 0.07,
    "silent_halts_hz": 0.06,
    "swerves_hz": 0.1,
    "doubt_hz": 1.0,
    "blend_rad": 0.12,
    "spill_rad": 0.25,
    "spill_doubt": 6.0,
}
