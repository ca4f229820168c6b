# The parameters of demo.launch.py. A file given as params:= is applied on top, and has the same form;
# `sep-tracking run --params` reads it too. Add a section for /sep_tracking/tdoa, fusion or separation as needed.
/sep_tracking/mic_array:
  ros__parameters:
    loop: true
