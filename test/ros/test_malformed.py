"""Each node is fed a scene in which messages are spoilt at random, and then the same scene whole.

The nodes run in this process and their callbacks are called in turn, so that a seed always gives the same order.
"""

import array
import contextlib
import copy
import importlib
import os
from dataclasses import replace

import numpy as np
import pytest
import rclpy
from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message, serialize_message
from rclpy.signals import SignalHandlerOptions

from sep_tracking.core.camera import Camera, pinhole
from sep_tracking.core.transforms import Transform
from sep_tracking.core.values import (
    CHUNK_SAMPLES,
    LOOK_SIZE,
    NS_PER_S,
    SAMPLE_NS,
    AudioChunk,
    Box,
    BoxScan,
    SpeakerAudio,
    VideoFrame,
)
from sep_tracking.io.rig_file import save_rig
from sep_tracking.messages import audio, clouds, geometry, images
from sep_tracking.messages.common import decode_stamp, encode_header
from sep_tracking.messages.detections import encode_boxes
from sep_tracking.messages.speakers import encode_speakers
from sep_tracking.pipeline.fusion import FusionSettings, fusion_stage
from sep_tracking.pipeline.tdoa import TdoaSettings, TdoaStage
from sep_tracking.ros.factory import make_message

N_CHUNKS, START_NS, CHUNK_NS = 80, 100 * NS_PER_S, CHUNK_SAMPLES * SAMPLE_NS
N_LAPS = int(os.environ.get("SPOILT_LAPS", "3"))  # Raise it after changing a codec.
REALS = [np.nan, np.inf, -np.inf, 1e300, -1e300, 1e30, 1e7, -1e4, 1e-300, 1e-9, 0.0, -1.0, 2.0]
TEXTS = ["", "0", "-1", "9" * 30, "\N{SUPERSCRIPT TWO}", "speaker_" + "9" * 12, "rig", "face", "odom", "bayer_rggb8"]
# By node: its class, its arguments, and the topic that must flow again.
NODES = {
    "mic_array": ("MicArrayNode", [], "audio"),
    "tdoa": ("TdoaNode", [], "bearings"),
    "detector raw": ("DetectorNode", ["-r", "image/compressed:=unused"], "detections"),
    "detector jpeg": ("DetectorNode", ["-r", "image:=unused"], "detections"),
    "fusion": ("FusionNode", [], "speakers"),
    "fusion cbmember": ("FusionNode", ["-p", "method:=cbmember"], "speakers"),
    "separation": ("SeparationNode", [], "speakers/audio"),
    "crosstalk": ("CrosstalkNode", [], "crosstalk"),
    "hri_bridge": ("HriBridgeNode", [], "/humans/voices/tracked"),
}


def fields_of(message):
    """(owner, name, type) of every field, at any depth."""
    for name, kind in message.get_fields_and_field_types().items():
        value = getattr(message, name)
        if hasattr(value, "get_fields_and_field_types"):
            yield from fields_of(value)
        else:
            yield message, name, kind
            for item in value if "/" in kind else ():
                yield from fields_of(item)


def spoilt(message, rng, spared):
    """With one field changed to something that its type allows."""
    message = deserialize_message(serialize_message(message), type(message))
    fields = [field for field in fields_of(message) if field[1] not in spared]
    weights = np.array([1 + 9 * (name == "data") for _, name, _ in fields])
    owner, name, kind = fields[rng.choice(len(fields), p=weights / weights.sum())]
    value, real = getattr(owner, name), REALS[rng.integers(len(REALS))]
    if isinstance(value, array.array) and value.typecode == "B" and len(value) >= 8 and rng.random() < 0.8:
        with np.errstate(over="ignore"):
            number = np.array([real] * rng.choice([1, 1, 3, 500]), rng.choice(["<f4", "<f8"])).tobytes()
        start = 4 * rng.integers(len(value) // 4)
        value = array.array("B", (bytes(value[:start]) + number + bytes(value[start + len(number) :]))[: len(value)])
    elif kind.startswith(("sequence<double", "double[")) and len(value):
        value[rng.integers(min(len(value), 15))] = real
    elif isinstance(value, list | array.array):
        value = [value[:0], value[:-1], value * 2, value * 40][rng.integers(4)]
    elif isinstance(value, str):
        value = TEXTS[rng.integers(len(TEXTS))]
    elif isinstance(value, bool):
        value = not value
    elif isinstance(value, int):
        limits = np.iinfo(kind)
        value = int(
            np.clip(rng.choice([limits.min, limits.max, 0, 1, 2, value + 1, value * 2]), limits.min, limits.max)
        )
    elif isinstance(value, float):
        value = real
    setattr(owner, name, value)
    return message


def numbers_of(message):
    """Every real number that it publishes, also those packed as bytes."""
    for owner, name, kind in fields_of(message):
        if "double" in kind or "float" in kind:
            yield getattr(owner, name)
    if hasattr(message, "is_dense") and message.is_dense:
        for field in message.fields:
            dtype = {6: "<u4", 7: "<f4", 8: "<f8"}[field.datatype]
            starts = range(field.offset, len(message.data), message.point_step)
            yield [np.frombuffer(message.data, dtype, field.count, start) for start in starts]
    if hasattr(message, "audio") and not message.header.frame_id.startswith("speaker_"):
        yield np.frombuffer(message.audio.data, "<f4")


@pytest.fixture(scope="module")
def messages(recording):
    """(topic, message) of every input of every node, in the order of their time."""
    rig, make, lens = recording.scene.rig, make_message, pinhole((160, 120), 1.6)
    tdoa, fusion = TdoaStage(TdoaSettings(), rig), fusion_stage(FusionSettings(), rig)
    wall = np.random.default_rng(0).integers(60, 200, (6, 8, 3), np.uint8).repeat(20, axis=0).repeat(20, axis=1)
    look, info = np.full(LOOK_SIZE, 1 / 6), audio.encode_audio_info(audio.AudioFormat(4), make)
    sent = []
    for index, samples in enumerate(np.split(recording.audio[: N_CHUNKS * CHUNK_SAMPLES], N_CHUNKS)):
        chunk = AudioChunk(stamp_ns := START_NS + index * CHUNK_NS, samples)
        pose = Transform(stamp_ns, "odom", rig.frame_id, (index / 500, 0, 1.1), (0, 0, 0, 1))
        fusion.on_transform(pose)
        sent += [("/tf", geometry.encode_transforms([pose], make))]
        sent += [(topic, info) for topic in ("audio/raw_info", "playback_info")]
        sent += [("playback", audio.encode_audio(AudioChunk(stamp_ns, 0 * samples), "", make))]
        sent += [(topic, audio.encode_audio(chunk, "", make)) for topic in ("audio/raw", "audio")]
        sent += [("speakers/audio", audio.encode_speaker_audio(SpeakerAudio(1, stamp_ns, samples[:, 0]), make))]
        for scan in tdoa.on_audio(chunk):
            sent += [("tdoa", clouds.encode_pair_delays(tdoa.pair_delays(), "", make))]
            sent += [("bearings", clouds.encode_bearings(scan, rig, make))]
            sent += [("speakers", encode_speakers(found, "", make)) for found in fusion.on_bearings(scan)]
        frame, boxes = VideoFrame(stamp_ns, wall), (Box((5, 20, 30, 118), 0.9, "person", look),)
        sent += [("camera_info", geometry.encode_lens(lens, stamp_ns, make))]
        sent += [("image/compressed", images.encode_compressed_image(frame, "", make))]
        sent += [("image", images.encode_image(frame, "", make))]
        sent += [("detections", encode_boxes(BoxScan(stamp_ns, boxes, "", lens.size_px), make))]
    return sent


@contextlib.contextmanager
def running(graph, name, rig_path):
    kind, words, _ = NODES[name]
    arguments = ["--ros-args", "-r", "__ns:=/sep_tracking", "-p", f"rig:={rig_path}", *words]
    rclpy.init(args=arguments, domain_id=graph.domain, signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = getattr(importlib.import_module(f"sep_tracking.ros.{name.split()[0]}"), kind)()
        yield node
        node.destroy_node()
    finally:
        rclpy.shutdown()


def later(message, lap):
    message = copy.deepcopy(message)
    for stamped in getattr(message, "transforms", [message] * hasattr(message, "header")):
        stamp_ns = decode_stamp(stamped) + lap * N_CHUNKS * CHUNK_NS
        stamped.header = encode_header(stamp_ns, stamped.header.frame_id, make_message)
    return message


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", NODES)
def test_spoilt_messages_stop_no_node_reach_no_result_and_are_got_over(graph, recording, messages, tmp_path, name):
    save_rig(replace(recording.scene.rig, camera=Camera(position_m=(0, 0, 0.1))), tmp_path / "rig.yaml")
    with running(graph, name, tmp_path / "rig.yaml") as node:
        readers = [node, *([node.reader] if hasattr(node, "reader") else [])]
        inlets = {one.topic_name: one.callback for reader in readers for one in reader.subscriptions}
        outlets = [one for one in node.publishers if one.topic_name not in ("/parameter_events", "/diagnostics")]
        results = {
            one.topic_name: graph.listen(one.msg_type, one.topic_name, QoSProfile(depth=5000)) for one in outlets
        }
        graph.wait_until(lambda: all(one.get_subscription_count() > (one.topic_name in inlets) for one in outlets))
        mine = [
            (inlets[full], one) for topic, one in messages if (full := graph.probe.resolve_topic_name(topic)) in inlets
        ]
        for lap in range(N_LAPS + 1):
            # A jump in time clears a stage, which would hide the harm that the rest has done.
            rng, spared = np.random.default_rng(lap), ("sec", "nanosec") * (lap % 2 == 0)
            for callback, message in mine:
                message = later(message, lap)
                callback(spoilt(message, rng, spared) if lap < N_LAPS and rng.random() < 0.4 else message)
        flowing, last_ns = results[node.resolve_topic_name(NODES[name][2])], START_NS + lap * N_CHUNKS * CHUNK_NS
        graph.wait_until(lambda: flowing and 60 < (decode_stamp(flowing[-1]) - last_ns) / CHUNK_NS < N_CHUNKS)
    for topic, received in results.items():
        assert all(np.isfinite(numbers).all() for message in received for numbers in numbers_of(message)), topic
    if NODES[name][2] == "speakers":
        assert flowing[-1].detections
