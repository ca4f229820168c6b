"""Steady-state CPU seconds per second of audio, on one core, with everybody talking all the time.

Each cell of ours is through the library, then through `sep-tracking run` with its files and report.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import subprocess
import sys
import tempfile
import time
from collections import deque
from functools import partial
from pathlib import Path

import click
import numpy as np
import soundfile
from odas import odas_loads

from sep_tracking.core.values import RATE_HZ
from sep_tracking.io.parameter_file import load_settings
from sep_tracking.lab.metrics import chunks_of
from sep_tracking.lab.scenes import clip, ring, walk
from sep_tracking.lab.simulation import Scene, simulate
from sep_tracking.pipeline.offline import run_offline

SCENE_S, REPEATS = 16, 9
VOICES = ("john", "cori", "ljspeech")
CASES = [(2, 2), (4, 1), (4, 2), (8, 2), (8, 4), (16, 2), (16, 8)]
SYSTEMS = {
    "Tracking": ("", "separation.method=none"),
    "`light`": ("light", "separation.method=light"),
    "Default": ("", "separation.method=learned"),
}
# A child starts with its parent's peak memory, so a small process must come between.
METER = "import resource,subprocess,sys; subprocess.run(sys.argv[1:],check=True,capture_output=True); "
METER += "u=resource.getrusage(resource.RUSAGE_CHILDREN); print(u.ru_utime+u.ru_stime, u.ru_maxrss/1000)"


def speech(talker):
    return np.concatenate([clip(f"{VOICES[talker % 3]}-{(talker + n) % 4 + 1}") for n in range(4)])


def record(n_mics, n_talkers):
    starts_deg = 20 + np.arange(n_talkers) * 360 / max(4, n_talkers)
    talkers = [walk(speech(k), {0: at, SCENE_S / 2: at + 30, SCENE_S: at}) for k, at in enumerate(starts_deg)]
    return simulate(Scene(ring(n_mics, 0.032 if n_mics <= 4 else 0.0525), talkers, SCENE_S))


def cost(line, folder):
    """A command's CPU seconds, and its peak MB."""
    words = [sys.executable, "-c", METER, Path(sys.executable).with_name("sep-tracking"), *line.split()]
    return tuple(map(float, subprocess.check_output(words, cwd=folder).split()))


def library_s(recording, preset, assignment, repeats):
    chunks, settings = chunks_of(np.tile(recording.audio, (repeats, 1))), load_settings(preset, (), [assignment])
    start_s = time.process_time()
    deque(run_offline(chunks, recording.scene.rig, settings), 0)
    return time.process_time() - start_s


def command_s(folder, preset, assignment, repeats):
    return cost(f"run {repeats}.wav --rig rig.yaml --out out --preset={preset} --set {assignment}", folder)[0]


def load(timer):
    """The difference between a long and a short run leaves the start-up out."""
    return (timer(REPEATS) - timer(1)) / ((REPEATS - 1) * SCENE_S)


def row(recording, folder, odas):
    loads = [load(partial(timer, *system)) for system in SYSTEMS.values() for timer in timers(recording, folder)]
    audio = np.tile(recording.audio, (REPEATS, 1))
    return loads + (odas_loads(odas, folder, audio, recording.scene.rig) if odas else [np.nan] * 2)


def timers(recording, folder):
    return partial(library_s, recording), partial(command_s, folder)


@click.command(help=__doc__)
@click.option("--case", "cases", type=(int, int), multiple=True, default=CASES, metavar="MICS TALKERS")
@click.option("--odas", type=Path, help="A checkout of ODAS that has build/bin/odaslive, to time beside.")
@click.option("--rounds", default=3, show_default=True, help="Each figure is the median of this many.")
def main(cases, odas, rounds):
    print(f"| Microphones | Talkers | {' | '.join(SYSTEMS)} | ODAS: tracking, all |\n{'| --- ' * 6}|")
    for n_mics, n_talkers in cases:
        with tempfile.TemporaryDirectory() as scratch:
            (recording := record(n_mics, n_talkers)).save(folder := Path(scratch))
            for repeats in (1, REPEATS):
                soundfile.write(folder / f"{repeats}.wav", np.tile(recording.audio, (repeats, 1)), RATE_HZ)
            for system in SYSTEMS.values():  # Compile.
                library_s(recording, *system, 1)
            pairs = np.median([row(recording, folder, odas) for _ in range(rounds)], axis=0).reshape(-1, 2)
        cells = " | ".join("{:.3f}, {:.3f}".format(*pair) for pair in pairs)
        print(f"| {n_mics} | {n_talkers} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
