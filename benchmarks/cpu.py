"""Steady-state CPU seconds per second of audio, on one core, with everybody talking all the time.

Run it from the checkout, in an environment that has the package: python benchmarks/cpu.py
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np
import soundfile

from sep_tracking.core.values import RATE_HZ
from sep_tracking.lab.metrics import listen
from sep_tracking.lab.scenes import clip, ring, walk
from sep_tracking.lab.simulation import Scene, simulate

SCENE_S, REPEATS = 16, 8
VOICES = ("john", "cori", "ljspeech")
CASES = [(2, 2), (4, 0), (4, 1), (4, 2), (8, 2), (8, 4), (16, 2)]


def record(n_mics, n_talkers):
    talkers = []
    for k in range(n_talkers):
        speech = np.concatenate([clip(f"{VOICES[k % 3]}-{(k + n) % 4 + 1}") for n in range(4)])
        talkers.append(walk(speech, {0: 20 + 90 * k, SCENE_S / 2: 50 + 90 * k, SCENE_S: 20 + 90 * k}))
    return simulate(Scene(ring(n_mics, 0.032 if n_mics <= 4 else 0.0525), talkers, SCENE_S))


def library_s(folder, rig, repeats, separate):
    audio = soundfile.read(folder / f"{repeats}.wav", dtype="float32")[0]
    start_s = time.process_time()
    listen(audio, rig, separate)
    return time.process_time() - start_s


def command_s(folder, rig, repeats, separate):
    words = ["run", folder / f"{repeats}.wav", "--rig", folder / "rig.yaml", "--out", folder / "out"]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    options = [] if separate else ["--set", "separation.method=none"]
    subprocess.run([Path(sys.executable).with_name("sep-tracking"), *words, *options], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


@click.command(help=__doc__)
@click.option("--case", "cases", type=(int, int), multiple=True, default=CASES, metavar="MICS TALKERS")
@click.option("--keep", type=Path, help="Keep the recordings here, to time other tools on them.")
def main(cases, keep):
    print(
        "| Microphones | Talkers | Tracking, library | Tracking, command | All, library | All, command | Start-up, s |"
    )
    print("| --- " * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for n_mics, n_talkers in cases:
            folder, recording = Path(keep or scratch) / f"{n_mics}-{n_talkers}", record(n_mics, n_talkers)
            recording.save(folder)
            for repeats in (1, REPEATS):
                soundfile.write(folder / f"{repeats}.wav", np.tile(recording.audio, (repeats, 1)), RATE_HZ)
            listen(recording.audio, recording.scene.rig)  # Compile.
            cells = []
            for separate in (False, True):
                for timer in (library_s, command_s):
                    # The difference between a long and a short run leaves the start-up out.
                    short_s, long_s = (timer(folder, recording.scene.rig, n, separate) for n in (1, REPEATS))
                    cells.append((long_s - short_s) / ((REPEATS - 1) * SCENE_S))
            figures = " | ".join(f"{cell:.3f}" for cell in cells)
            print(f"| {n_mics} | {n_talkers} | {figures} | {short_s - cells[-1] * SCENE_S:.1f} |", flush=True)


if __name__ == "__main__":
    main()
