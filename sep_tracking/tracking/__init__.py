"""From bearings to labelled people."""
