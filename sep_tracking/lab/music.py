"""Random instrumental music for training, played by FluidSynth."""

import subprocess
import tempfile
from pathlib import Path

import mido
import numpy as np
import soundfile

from sep_tracking.core.values import RATE_HZ
from sep_tracking.lab.scenes import unit_power

_PIECE_S = 12
_TICKS_PER_S = 960  # MIDI's default tempo, at mido's default resolution.
_DRUMS = 9
_SCALE = np.array([0, 2, 4, 5, 7, 9, 11])
_PROGRAMS = [program for program in range(120) if program not in (52, 53, 54, 85, 91)]  # No sampled voices.


def _part(channel: int, beat_s: float, key: int, rng: np.random.Generator) -> list[tuple[float, mido.Message]]:
    events = [(0.0, mido.Message("program_change", channel=channel, program=int(rng.choice(_PROGRAMS))))]
    events.append((0.0, mido.Message("control_change", channel=channel, control=1, value=int(127 * rng.random() ** 3))))
    centre, chord, legato = rng.integers(18, 42), rng.choice([1, 1, 1, 2, 3]), rng.uniform(0.4, 1.2)
    unit_s, kit, time_s = beat_s * rng.choice([0.25, 0.5, 0.5, 1, 2]), rng.integers(35, 72, 4), 0.0
    while time_s < _PIECE_S:
        length_s = unit_s * rng.choice([1, 1, 1, 2, 3])
        degrees = centre + rng.integers(-5, 6) + 2 * np.arange(chord)
        notes = rng.choice(kit, chord) if channel == _DRUMS else key + 12 * (degrees // 7) + _SCALE[degrees % 7]
        for note in notes[: chord * (rng.random() < 0.88)]:
            on = mido.Message("note_on", channel=channel, note=int(note), velocity=int(rng.integers(50, 120)))
            events += [(time_s, on), (time_s + 0.98 * legato * length_s, on.copy(velocity=0))]
        time_s += length_s
    return events


def compose(soundfont: Path, n_pieces: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Pieces for one to five General MIDI instruments, at unit power."""
    events = []
    for piece in range(n_pieces):
        beat_s, key = rng.uniform(0.3, 0.8), int(rng.integers(12))
        for channel in [*range(rng.integers(1, 5)), *[_DRUMS] * int(rng.random() < 0.45)]:
            part = _part(channel, beat_s, key, rng)
            events += [(piece * _PIECE_S + min(time_s, _PIECE_S - 0.01), message) for time_s, message in part]
    events.sort(key=lambda event: event[0])
    waits = np.diff([round(time_s * _TICKS_PER_S) for time_s, _ in events], prepend=0)
    track = mido.MidiTrack(message.copy(time=int(wait)) for wait, (_, message) in zip(waits, events, strict=True))
    with tempfile.TemporaryDirectory() as folder:
        score, played = Path(folder, "score.mid"), Path(folder, "played.wav")
        mido.MidiFile(tracks=[track]).save(score)
        options = ["-niq", "-R", "0", "-C", "0", "-O", "float", "-r", str(RATE_HZ), "-F", str(played)]
        subprocess.run(["fluidsynth", *options, str(soundfont.resolve()), str(score)], check=True, capture_output=True)
        audio = soundfile.read(played, dtype="float32")[0].mean(axis=1)
    size = _PIECE_S * RATE_HZ
    return [unit_power(audio[piece * size : (piece + 1) * size]) for piece in range(n_pieces)]
