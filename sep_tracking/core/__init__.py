"""Value types, settings, geometry and the STFT; imports nothing else of the package."""
