"""The four nodes together give what the offline loop gives."""

import array
import pickle
import subprocess
import sys
from dataclasses import astuple, replace

import numpy as np
import pytest
import soundfile
import soxr
from audio_common_msgs.msg import AudioData, AudioDataStamped, AudioInfo
from geometry_msgs.msg import PointStamped
from sensor_msgs.msg import PointCloud2
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from sep_tracking.core.geometry import angles_from_direction
from sep_tracking.core.values import NS_PER_S, RATE_HZ, SAMPLE_NS, SpeakerAudio, SpeakerSet
from sep_tracking.io.audio_file import AudioFile
from sep_tracking.io.rig_file import save_rig
from sep_tracking.messages.audio import decode_speaker_audio
from sep_tracking.messages.common import decode_point, decode_stamp, encode_header
from sep_tracking.messages.speakers import decode_speakers
from sep_tracking.ros import qos
from sep_tracking.ros.factory import make_message

HELD_BACK_NS = NS_PER_S // 2  # Offline, the end is flushed; live, the stream just goes on.


OFFLINE = """
import pickle, sys
from sep_tracking.io.audio_file import AudioFile
from sep_tracking.io.rig_file import load_rig
from sep_tracking.pipeline.offline import run_offline
from sep_tracking.pipeline.settings import PipelineSettings
results = run_offline(AudioFile(sys.argv[1]).chunks(), load_rig(sys.argv[2]), PipelineSettings())
pickle.dump(list(results), sys.stdout.buffer)
"""


def offline_result(audio, rig):
    """From the second of two processes: a kernel rounds differently when just compiled than when loaded from cache."""
    for _ in range(2):
        output = subprocess.check_output([sys.executable, "-c", OFFLINE, audio, rig])
    return pickle.loads(output)


def azimuth_deg(position_m):
    return np.degrees(angles_from_direction(position_m)[0])


def who_and_when(scans):
    return [(scan.stamp_ns, [speaker.id for speaker in scan.speakers]) for scan in scans]


def figures(scans):
    """Every number of every track."""
    speakers = [speaker for scan in scans for speaker in scan.speakers]
    return np.concatenate([np.ravel(value) for speaker in speakers for value in astuple(speaker) if value is not None])


class Run:
    """The offline result for a file, and the nodes after mic_array with a probe on their outputs."""

    def __init__(self, graph, audio, rig):
        self._graph, self.duration_ns = graph, round(AudioFile(audio).duration_s * NS_PER_S)
        self._offline = offline_result(audio, rig)
        self._tracks = graph.listen(Detection3DArray, "speakers")
        self._voices = graph.listen(AudioDataStamped, "speakers/audio")
        self._audio = graph.listen(AudioDataStamped, "audio")
        for node, consumers in {"tdoa": "fusion", "fusion": "separation probe", "separation": "probe"}.items():
            graph.start(node, rig=rig, wait_for=consumers)

    def wait_for(self, time_ns):
        """Collect the tracks and voices up to a time, counted from the first sample."""
        self._graph.wait_until(lambda: self._audio)
        start_ns = decode_stamp(self._audio[0])
        topics = (self._tracks, self._voices)
        self._graph.wait_until(lambda: all(got and decode_stamp(got[-1]) > start_ns + time_ns for got in topics))
        self.tracks, self.voices = (
            [replace(value, stamp_ns=value.stamp_ns - start_ns) for value in map(decode, messages)]
            for decode, messages in zip((decode_speakers, decode_speaker_audio), topics, strict=True)
        )

    def voice(self, speaker_id, pieces=None):
        """One speaker's stream on the recording's time axis."""
        samples = np.zeros(self.duration_ns // SAMPLE_NS + 2 * RATE_HZ)
        for piece in self.voices if pieces is None else pieces:
            if piece.id == speaker_id:
                start = round(piece.stamp_ns / SAMPLE_NS)
                samples[start : start + len(piece.samples)] += piece.samples
        return samples

    def id_at(self, degrees):
        (found,) = {
            s.id for scan in self.tracks for s in scan.speakers if abs(azimuth_deg(s.position_m) - degrees) < 15
        }
        return found

    def assert_equals_offline(self):
        until_ns = self.duration_ns - HELD_BACK_NS
        tracks = [result for result in self._offline if isinstance(result, SpeakerSet)]
        voices = [result for result in self._offline if isinstance(result, SpeakerAudio)]
        live, offline = ([scan for scan in scans if scan.stamp_ns < until_ns] for scans in (self.tracks, tracks))
        assert who_and_when(live) == who_and_when(offline)
        np.testing.assert_allclose(figures(live), figures(offline), rtol=1e-6, atol=1e-9)
        ids = {self.id_at(40), self.id_at(-100)}
        assert {piece.id for piece in self.voices} == {piece.id for piece in voices} == ids
        for speaker_id in ids:
            live, offline = (self.voice(speaker_id, pieces)[: until_ns // SAMPLE_NS] for pieces in (None, voices))
            assert np.abs(offline).max() > 0.01
            np.testing.assert_allclose(live, offline, rtol=0, atol=2**-15)


def test_a_file_gives_the_offline_result_and_everything_that_is_shown(graph, scene, recording):
    markers, active = graph.listen(MarkerArray, "markers"), graph.listen(PointStamped, "active_speaker")
    delays = graph.listen(PointCloud2, "tdoa")
    audio, rig = scene / "audio.flac", scene / "rig.yaml"
    # mic_array is up first, and must wait for the rest.
    source = graph.start("mic_array", rig=rig, source="file", file=audio, wait_for="tdoa separation probe")
    graph.wait_until(lambda: "Waiting for" in graph.output(source))
    run = Run(graph, audio, rig)
    run.wait_for(run.duration_ns - 1_000_000)
    run.assert_equals_offline()

    # The words that the end of the file cuts off still come out.
    first, second = run.id_at(40), run.id_at(-100)
    end = len(recording.audio)
    assert np.std(run.voice(first)[end - 3200 : end]) > 0.2 * np.std(recording.direct[0][-3200:, 0])

    # A new voice says one word, and all of it arrives on the subscription made before anybody spoke.
    word = recording.direct[1][:, 0]
    heard = run.voice(second)[:end]
    for part in np.array_split(np.flatnonzero(np.abs(word) > 0.1 * np.abs(word).max()), 4):
        assert np.std(heard[part]) > 0.2 * np.std(word[part])

    labels = {marker.text for picture in markers for marker in picture.markers if marker.ns == "label"}
    assert labels == {str(first), str(second)}
    looked_at = np.array([azimuth_deg(decode_point(message.point)) for message in active])
    assert np.minimum(abs(looked_at - 40), abs(looked_at + 100)).max() < 15
    assert abs(looked_at + 100).min() < 15 and abs(looked_at[0] - 40) < 15
    assert {message.width for message in delays} == {6}  # One row per pair.


@pytest.fixture
def captured(recording, tmp_path):
    """The recording as a sound card might give it: 48 kHz, 16 bits, the microphones on channels 4 to 1."""
    microphones = soxr.resample(recording.audio, RATE_HZ, 48_000)
    samples = (np.column_stack([microphones.mean(axis=1), microphones[:, ::-1]]) * 2**15).astype("<i2")
    soundfile.write(tmp_path / "captured.wav", samples, 48_000)
    rig = recording.scene.rig
    save_rig(replace(rig, arrays=(replace(rig.arrays[0], channels=(4, 3, 2, 1)),)), tmp_path / "rig.yaml")
    return samples


def test_a_topic_gives_the_offline_result(graph, captured, tmp_path):
    run = Run(graph, tmp_path / "captured.wav", tmp_path / "rig.yaml")
    probe = graph.probe
    graph.start("mic_array", rig=tmp_path / "rig.yaml", source="topic", wait_for="tdoa separation probe")
    raw = probe.create_publisher(AudioDataStamped, "audio/raw", qos.FAN_OUT)
    info = probe.create_publisher(AudioInfo, "audio/raw_info", qos.LATCHED)
    info.publish(AudioInfo(channels=5, sample_rate=48_000, sample_format="S16LE", coding_format="wave"))
    graph.wait_until(raw.get_subscription_count)

    starts = list(range(0, len(captured), 480))

    def send():
        if starts:
            start = starts.pop(0)
            header = encode_header(77 * NS_PER_S + start * NS_PER_S // 48_000, "card", make_message)
            data = array.array("B", captured[start : start + 480].tobytes())
            raw.publish(AudioDataStamped(header=header, audio=AudioData(data=data)))

    probe.create_timer(0.01, send)
    run.wait_for(run.duration_ns - HELD_BACK_NS + 50_000_000)
    run.assert_equals_offline()
