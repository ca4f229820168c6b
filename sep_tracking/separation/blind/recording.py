"""Separates a whole recording without tracks, in bounded memory."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from sep_tracking.core.stft import OverlapAdd, Stft
from sep_tracking.core.values import RATE_HZ, SOUND_SPEED_M_S
from sep_tracking.separation import hermitian
from sep_tracking.separation.blind.iva.analysis import filters_for
from sep_tracking.separation.blind.iva.frames import demixed, parts
from sep_tracking.separation.blind.methods import WHOLE_FILE, IvaSettings, check_count, unmixer
from sep_tracking.separation.faults import is_intact
from sep_tracking.separation.framing import FRAME_SAMPLES, HOP_SAMPLES, N_BINS, VOICE_BINS

_ITERATIONS, _N_SPARE = 80, 4
_BLOCK_S, _SHORTEST_BLOCK_S = 30, 10
_LONG_FRAME, _LONG_HOP = 2 * FRAME_SAMPLES, 2 * HOP_SAMPLES
_WIDEST_M = 0.5  # Taken for the array, of which nothing is known.


def separate(chunks: Iterable[np.ndarray], n_mics: int, method: str, settings: IvaSettings) -> Iterator[np.ndarray]:
    """Map (samples, n_mics) at 16 kHz to as many (n_sources, samples), in step with them."""
    check_count(method, settings.speakers, n_mics)
    size, hop = (_LONG_FRAME, _LONG_HOP) if method in WHOLE_FILE else (FRAME_SAMPLES, HOP_SAMPLES)
    # The cube of the synthesis window leaks less between bins, and at this overlap the products still sum evenly.
    window = 4 / 3 * np.sin(np.pi * (np.arange(size) + 0.5) / size) ** 3 if method in WHOLE_FILE else None
    stft, n_in = Stft(size, hop, n_mics, window), 0

    def frames() -> Iterator[tuple[np.ndarray, bool]]:
        nonlocal n_in
        for chunk in itertools.chain(chunks, [None]):
            samples = np.zeros((size, n_mics), np.float32) if chunk is None else chunk
            n_in += 0 if chunk is None else len(chunk)
            yield from ((hermitian.split(spectrum.T), is_intact(samples)) for spectrum in stft.process(samples))

    spectra = (_in_blocks if method in WHOLE_FILE else _in_turn)(frames(), method, settings, n_mics)
    syntheses, start = [OverlapAdd(size, hop) for _ in range(settings.speakers)], hop - size
    for sources in spectra:
        samples = np.array([synthesis.process(source) for synthesis, source in zip(syntheses, sources, strict=True)])
        if 0 <= start < n_in:
            yield samples[:, : n_in - start]
        start += hop


def _in_turn(
    frames: Iterator[tuple[np.ndarray, bool]], method: str, settings: IvaSettings, n_mics: int
) -> Iterator[np.ndarray]:
    live = unmixer(method, settings, np.full(n_mics - 1, _WIDEST_M / SOUND_SPEED_M_S))
    for frame, is_sound in frames:
        sources = np.zeros((settings.speakers, N_BINS), np.complex64)
        sources[:, VOICE_BINS] = live.process(np.ascontiguousarray(frame[..., VOICE_BINS]), is_sound)
        yield sources


def _in_blocks(
    frames: Iterator[tuple[np.ndarray, bool]], method: str, settings: IvaSettings, n_mics: int
) -> Iterator[np.ndarray]:
    """One buffer serves all blocks: with 16 microphones it is 123 MB."""
    buffer = np.empty((_BLOCK_S * RATE_HZ // _LONG_HOP, n_mics, 2, _LONG_FRAME // 2 + 1), np.float32)
    filters = None
    while True:
        n_frames = 0
        for n_frames, (frame, _) in enumerate(itertools.islice(frames, len(buffer)), 1):
            buffer[n_frames - 1] = frame
        if not n_frames:
            return
        block = buffer[:n_frames]
        if filters is None or (n_frames * _LONG_HOP > _SHORTEST_BLOCK_S * RATE_HZ and block.any()):
            model = WHOLE_FILE[method](settings)
            filters = filters_for(block, settings.speakers, model, _ITERATIONS, filters, _N_SPARE, in_place=True)
        for part in parts(block):
            yield from hermitian.joined(demixed(part, filters))
