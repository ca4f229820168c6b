"""From microphone spectra and tracks to one voice per track."""
