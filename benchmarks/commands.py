"""CPU, start-up and memory of every command, on 10 s of input and on ten times as much; and of `run` on an hour.

Two people walk and talk before a camera and four microphones. The longer inputs are that again and again.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import click
import cv2
import numpy as np
import pyroomacoustics
import soundfile
from cpu import cost, record, speech

from sep_tracking.core.camera import Camera
from sep_tracking.core.values import RATE_HZ
from sep_tracking.io.bags.scene import save_bag
from sep_tracking.io.recording import FileRecording
from sep_tracking.io.rig_file import save_rig
from sep_tracking.io.video_writer import VideoWriter
from sep_tracking.lab.pictures import frames_of
from sep_tracking.lab.scenes import ring, walk, with_camera
from sep_tracking.lab.simulation import Scene, simulate
from sep_tracking.localization.grid import FIRST_BIN, FRAME_SAMPLES, N_BINS, analysis
from sep_tracking.localization.localizer import Localizer
from sep_tracking.localization.model import load_model
from sep_tracking.localization.peaks import N_FRAMES

SHORT_S, LONG_S, HOUR_S = 10, 100, 3600
SIZES_PX = {"240p": (320, 240), "480p": (640, 480), "1080p": (1920, 1080)}
RUN = "run {0}.wav --rig rig.yaml --out out"
COMMANDS = {
    "run": RUN,
    "run --write-bag": RUN + " --write-bag",
    **{f"run --video {size}": RUN + f" --video {{0}}-{size}.mp4" for size in SIZES_PX},
    "run --video 480p --preset cbmember": RUN + " --video {0}-480p.mp4 --preset cbmember",
    "run BAG": "run {0}_bag --rig rig.yaml --out out --image-topic none",
    "run BAG, with 480p PNG": "run {0}_bag --rig rig.yaml --out out",
    **{f"detect {size}": f"detect {{0}}-{size}.mp4 --out boxes.txt" for size in ("240p", "1080p")},
    "check": "check {0}.wav --rig rig.yaml --seconds 120",
    **{
        f"separate --method {method}": f"separate {{0}}.wav --out voices --method {method}"
        for method in ("auxiva", "ilrma", "online_iva", "glimpsing")
    },
    "enhance": "enhance {0}.wav clean.wav",
    "crosstalk": "crosstalk {0}.wav --out labels.csv",
}


def save_inputs(folder):
    ways = [({0: 50, 5: 10, SHORT_S: 50}, 2.0), ({0: -50, 5: -15, SHORT_S: -50}, 3.0)]
    scene = Scene(with_camera(ring(4, 0.032)), [walk(speech(k), *way) for k, way in enumerate(ways)], SHORT_S)
    audio, images = simulate(scene).audio, [frame.image for frame in frames_of(scene)]
    save_rig(rig := replace(scene.rig, camera=Camera(fov_rad=1.4, position_m=(0, 0, 0.1))), folder / "rig.yaml")
    for duration_s in (SHORT_S, LONG_S, HOUR_S):
        with soundfile.SoundFile(folder / f"{duration_s}.wav", "w", RATE_HZ, 4) as file:
            for _ in range(duration_s // SHORT_S):
                file.write(audio)
    for duration_s in (SHORT_S, LONG_S):
        for name, size_px in SIZES_PX.items():
            writer = VideoWriter(folder / f"{duration_s}-{name}.mp4", scene.film.rate_hz, size_px)
            for image in images * (duration_s // SHORT_S):
                writer.write(cv2.resize(image, size_px))
            writer.finish()
        files = FileRecording(folder / f"{duration_s}.wav", folder / f"{duration_s}-480p.mp4", None, rig)
        save_bag(files.inputs(), rig, folder / f"{duration_s}_bag")


def print_row(name, folder, duration_s):
    times = SHORT_S, SHORT_S, duration_s  # The first run compiles.
    _, (short_s, short_mb), (long_s, long_mb) = (cost(COMMANDS[name].format(time_s), folder) for time_s in times)
    load = (long_s - short_s) / (duration_s - SHORT_S)
    cells = f"{duration_s} | {load:.3f} | {short_s - load * SHORT_S:.1f} | {short_mb:.0f} | {long_mb:.0f}"
    print(f"| `{name}` | {cells} |", flush=True)


def localisation_ms(recording):
    """Per scan: ours, and pyroomacoustics' SRP-PHAT on the same frames, bins and directions."""
    array = recording.scene.rig.arrays[0]
    spectra, ours = (
        analysis(len(array.channels)).process(recording.audio[: 4 * RATE_HZ]),
        Localizer(array, load_model(), 5),
    )
    peer = pyroomacoustics.doa.SRP(array.microphones_m[:, :2].T, RATE_HZ, FRAME_SAMPLES, n_grid=len(ours.grid.points))
    scans = (
        lambda k: ours.process(spectra[k - 2 : k]),
        lambda k: peer.locate_sources(spectra[k - N_FRAMES : k].T, freq_bins=FIRST_BIN + np.arange(N_BINS)),
    )
    for scan in scans:
        scan(N_FRAMES)
        ends, start_s = range(N_FRAMES, len(spectra), 2), time.process_time()
        for end in ends:
            scan(end)
        yield 1000 * (time.process_time() - start_s) / len(ends)


@click.command(help=__doc__)
@click.option("--command", "names", multiple=True, default=list(COMMANDS), type=click.Choice(list(COMMANDS)))
def main(names):
    with tempfile.TemporaryDirectory() as scratch:
        save_inputs(folder := Path(scratch))
        print(f"| Command | Input, s | CPU, s/s | Start-up, s | MB at {SHORT_S} s | MB |\n{'| --- ' * 6}|")
        for name in names:
            for duration_s in (LONG_S, HOUR_S) if name == "run" else (LONG_S,):
                print_row(name, folder, duration_s)
        print(f"\n--help takes {cost('--help', folder)[0]:.2f} s.")
    for n_mics in (4, 8):
        print(
            "With {} microphones, a scan takes {:.2f} ms, and SRP-PHAT's {:.2f}.".format(
                n_mics, *localisation_ms(record(n_mics, 2))
            )
        )


if __name__ == "__main__":
    main()
