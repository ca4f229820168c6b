"""Fitting the shipped models; needs the `train` extra."""
