import numpy as np
import soundfile
from audio_common_msgs.msg import AudioDataStamped, AudioInfo
from rclpy.qos import qos_profile_sensor_data

from sep_tracking.core.values import NS_PER_S, AudioChunk
from sep_tracking.messages.audio import AudioFormat, decode_audio, decode_audio_info, encode_audio, encode_audio_info
from sep_tracking.messages.common import decode_stamp
from sep_tracking.ros import qos
from sep_tracking.ros.factory import make_message

NOISE = np.random.default_rng(0).uniform(-0.5, 0.5, (10_007, 4)).astype(np.float32)


def test_a_looping_file_is_one_unbroken_stream_that_is_never_early(graph, scene, tmp_path):
    soundfile.write(tmp_path / "short.wav", NOISE, 44_100, "FLOAT")
    raw, audio = graph.listen(AudioDataStamped, "audio/raw"), graph.listen(AudioDataStamped, "audio")
    graph.start(
        "mic_array", rig=scene / "rig.yaml", source="file", file=tmp_path / "short.wav", loop=True, wait_for="probe"
    )
    graph.wait_until(lambda: len(raw) > 40 and len(audio) > 30)
    assert decode_stamp(raw[-1]) < graph.probe.get_clock().now().nanoseconds

    info = graph.listen(AudioInfo, "audio/raw_info", qos.LATCHED)  # As a recorder that starts late does.
    graph.wait_until(lambda: info)
    assert decode_audio_info(info[0]) == AudioFormat(4, 44_100)
    chunks = [decode_audio(message, AudioFormat(4, 44_100)) for message in raw]
    samples = np.concatenate([chunk.samples for chunk in chunks])
    np.testing.assert_array_equal(samples[: 3 * len(NOISE)], np.tile(NOISE, (3, 1)))
    assert abs(chunks[-1].end_ns - chunks[0].stamp_ns - len(samples) * NS_PER_S / 44_100) < 2
    np.testing.assert_allclose(np.diff([decode_stamp(message) for message in audio]), 32_000_000, rtol=0, atol=2)


def test_a_file_waits_for_the_whole_graph_by_default(graph, scene):
    node = graph.start("mic_array", rig=scene / "rig.yaml", source="file", file=scene / "audio.flac")
    graph.wait_until(lambda: "Waiting for fusion, separation, tdoa" in graph.output(node))
    assert "Playing" not in graph.output(node)


def test_audio_waits_for_a_format_that_is_sent_late_and_unlatched(graph, scene):
    audio = graph.listen(AudioDataStamped, "audio")
    node = graph.start("mic_array", rig=scene / "rig.yaml", source="topic", wait_for="probe")
    raw = graph.probe.create_publisher(AudioDataStamped, "audio/raw", qos.FAN_OUT)
    info = graph.probe.create_publisher(AudioInfo, "audio/raw_info", qos.LATEST)
    graph.wait_until(lambda: raw.get_subscription_count() and info.get_subscription_count())
    for index in range(160):
        raw.publish(encode_audio(AudioChunk(NS_PER_S + index * 10_000_000, NOISE[:160]), "card", make_message))
    graph.wait_until(lambda: "publish an AudioInfo on /sep_tracking/audio/raw_info" in graph.output(node))
    info.publish(encode_audio_info(AudioFormat(4), make_message))
    graph.wait_until(lambda: len(audio) == 50)
    assert decode_stamp(audio[0]) == NS_PER_S


def test_a_best_effort_driver_is_heard_with_a_qos_override(graph, scene):
    audio = graph.listen(AudioDataStamped, "audio")
    override = "qos_overrides./sep_tracking/audio/raw.subscription.reliability"
    graph.start("mic_array", rig=scene / "rig.yaml", source="topic", **{override: "best_effort"})
    info = graph.probe.create_publisher(AudioInfo, "audio/raw_info", qos.LATCHED)
    info.publish(encode_audio_info(AudioFormat(4), make_message))
    raw = graph.probe.create_publisher(AudioDataStamped, "audio/raw", qos_profile_sensor_data)
    graph.probe.create_timer(0.1, lambda: raw.publish(encode_audio(AudioChunk(0, NOISE[:512]), "card", make_message)))
    graph.wait_until(lambda: audio)
    assert decode_audio(audio[0], AudioFormat(4)).samples.shape == (512, 4)


def test_compressed_audio_is_refused_by_name(graph, scene):
    info = graph.probe.create_publisher(AudioInfo, "audio/raw_info", qos.LATCHED)
    info.publish(AudioInfo(channels=1, sample_rate=16_000, sample_format="S16LE", coding_format="mp3"))
    node = graph.start("mic_array", rig=scene / "rig.yaml", source="topic")
    graph.wait_until(lambda: "coded as 'mp3': send plain PCM" in graph.output(node))
    assert node.poll() is None
