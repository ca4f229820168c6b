"""From microphone spectra to bearings."""
