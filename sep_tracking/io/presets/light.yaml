# For a small computer: fewer frames and bearings, and no networks or dereverberation in separation: docs/methods.md.
/sep_tracking/tdoa:
  ros__parameters:
    method: light
    max_bearings: 3
/sep_tracking/fusion:
  ros__parameters:
    detection_probability: 0.6  # A scan lasts twice as long.
/sep_tracking/separation:
  ros__parameters:
    method: light
    drop_crosstalk: false
