"""The separation node's whole job: separate, filter, and cut into utterances and a stream for a recogniser."""

from dataclasses import dataclass

from sep_tracking.core.rig import Rig
from sep_tracking.core.values import SAMPLE_NS, AudioChunk, SpeakerAudio, SpeakerSet
from sep_tracking.enhancement.framing import HOP_SAMPLES as POST_FILTER_SAMPLES
from sep_tracking.pipeline.pairing import Pairing, Piece
from sep_tracking.pipeline.post_filter import PostFilterSettings, PostFilterStage
from sep_tracking.pipeline.separation import Separation, SeparationSettings
from sep_tracking.pipeline.slices import Slice, Slicer
from sep_tracking.pipeline.speech import SpeechChunk, SpeechStream
from sep_tracking.pipeline.utterances import Utterance, Utterances, UtteranceSettings
from sep_tracking.separation.framing import HOP_SAMPLES
from sep_tracking.separation.voices import DELAY_SAMPLES

Heard = SpeakerAudio | SpeechChunk | Utterance


@dataclass(frozen=True)
class VoicesSettings(UtteranceSettings, PostFilterSettings, SeparationSettings):
    """The parameters of the separation node."""


class VoicesStage:
    """The output depends on the inputs' stamps and contents alone, not on their order of arrival.

    Where voices are not separated, the only output is utterances without audio, from the tracks.
    """

    def __init__(self, settings: VoicesSettings, rig: Rig) -> None:
        self._settings, self._n_mics = settings, len(rig.channels)
        self._separates = settings.method != "none"
        self._separation, self._post_filter = Separation(settings, rig), PostFilterStage(settings)
        self._n_held = DELAY_SAMPLES + POST_FILTER_SAMPLES * (settings.post_filter != "none")  # By `_voices_of`.
        self.reset()

    def on_audio(self, chunk: AudioChunk) -> list[Heard]:
        return self._on_pieces(self._pairing.add_audio(chunk)) if self._separates else []

    def on_speakers(self, speakers: SpeakerSet) -> list[Heard]:
        speakers = speakers.in_rig_frame()
        if self._separates:
            return self._on_pieces(self._pairing.add_speakers(speakers))
        return [*self._utterances.on_slice(Slice(speakers.stamp_ns, 0, {}, speakers.speakers))]

    def on_stall(self) -> list[Heard]:
        """The input has stopped, perhaps for good: give the utterances that would wait for their pause."""
        return [*self._utterances.flush()]

    def flush(self) -> list[Heard]:
        return self._on_pieces(self._pairing.flush()) + self.on_stall()

    def reset(self) -> None:
        self._separation.reset()
        self._post_filter.reset()
        self._pairing = Pairing(self._n_mics, HOP_SAMPLES)
        self._utterances = Utterances(self._settings)
        self._begin_stretch()

    def _begin_stretch(self) -> None:
        self._slicer, self._speech, self._n_pending = Slicer(), SpeechStream(), 0

    def _voices_of(self, piece: Piece) -> list[SpeakerAudio]:
        """Every step that changes a voice. Together they may hold back `_n_held` samples, and none at a last piece."""
        voices = self._separation.on_piece(piece)
        voices = [filtered for voice in voices for filtered in self._post_filter.on_voice(voice)]
        separated_ns = piece.stamp_ns + (len(piece.samples) - DELAY_SAMPLES) * SAMPLE_NS
        return voices + (self._post_filter.flush() if piece.is_last else self._post_filter.on_time(separated_ns))

    def _on_pieces(self, pieces: list[Piece]) -> list[Heard]:
        heard: list[Heard] = []
        for piece in pieces:
            voices, stamp_ns = self._voices_of(piece), piece.stamp_ns - self._n_pending * SAMPLE_NS
            heard += voices
            self._n_pending += len(piece.samples)
            n_complete = max(0, self._n_pending - (0 if piece.is_last else self._n_held))
            self._n_pending -= n_complete
            for now in self._slicer.add(voices, stamp_ns, n_complete, piece.speakers, is_last=piece.is_last):
                heard += self._utterances.on_slice(now)
                heard.append(self._speech.on_slice(now, self._utterances.heard_ns))
            if piece.is_last:
                heard += self._utterances.flush()
                self._begin_stretch()
        return heard
