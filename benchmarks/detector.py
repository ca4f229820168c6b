"""CPU milliseconds per frame of the detector, from an image to its boxes, beside OpenCV's subtractors on one thread.

Run it from the checkout, in an environment that has the package: python benchmarks/detector.py

Each VIDEO is scaled to each size; without any, three simulated people walk. Decoding is not counted. OpenCV's
subtractors are timed for their mask alone, with no morphology or boxes.
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import itertools
import time
from collections import Counter
from pathlib import Path

import click
import cv2
import numpy as np

from sep_tracking.core.values import VideoFrame
from sep_tracking.io.video_file import VideoFile
from sep_tracking.lab.description import Scene
from sep_tracking.lab.pictures import frames_of
from sep_tracking.lab.scenes import ring, walk, with_camera
from sep_tracking.pipeline.detector import DetectorSettings, DetectorStage

SIZES_PX = [(320, 240), (640, 480), (1920, 1080)]
N_UNTIMED = 15  # Every model allocates and settles at first.


def simulated():
    ways = [({0: 45, 3: 20, 6: -25}, 2.0), ({0: -45, 3: -10, 6: 25}, 3.0), ({0: 45, 2: 0, 6: 5}, 3.8)]
    people = [walk(np.zeros(1), azimuths_deg, range_m) for azimuths_deg, range_m in ways]
    return frames_of(Scene(with_camera(ring(4, 0.05)), people, 6))


def cpu_ms(frames, size_px):
    """All take each frame in turn, so that a busy machine slows them alike."""
    stage, mog2, knn = (
        DetectorStage(DetectorSettings()),
        cv2.createBackgroundSubtractorMOG2(),
        cv2.createBackgroundSubtractorKNN(),
    )
    stage.warm_up()
    methods = {"kde": stage.on_frame, "mog2": lambda f: mog2.apply(f.image), "knn": lambda f: knn.apply(f.image)}
    totals_s, n_timed = Counter(), 0
    for index, frame in enumerate(frames):
        scaled = VideoFrame(frame.stamp_ns, cv2.resize(frame.image, size_px))
        n_timed += index >= N_UNTIMED
        for name, method in methods.items():
            start_s = time.process_time()
            method(scaled)
            totals_s[name] += (time.process_time() - start_s) * (index >= N_UNTIMED)
    return [1000 * total_s / n_timed for total_s in totals_s.values()]


@click.command(help=__doc__)
@click.argument("videos", nargs=-1, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--frames", "n_frames", default=90, show_default=True, type=click.IntRange(N_UNTIMED + 1))
def main(videos, n_frames):
    cv2.setNumThreads(1)
    print("| Video | Size | Detector, ms | MOG2, ms | KNN, ms | Detector / MOG2 |")
    print("| --- " * 6 + "|")
    for video, size_px in itertools.product(videos or [None], SIZES_PX):
        frames = VideoFile(video).frames() if video else simulated()
        ours, mog2, knn = cpu_ms(itertools.islice(frames, n_frames), size_px)
        cells = [video or "simulated", "{}x{}".format(*size_px), f"{ours:.1f}", f"{mog2:.1f}", f"{knn:.1f}"]
        print("|", " | ".join(map(str, cells)), f"| {ours / mog2:.2f} |", flush=True)


if __name__ == "__main__":
    main()
