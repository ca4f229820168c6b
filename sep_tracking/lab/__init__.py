"""Simulation, metrics and training; no node imports it."""
