"""A recording as the bag that a robot with this rig would have made of it."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from sep_tracking.core.rig import Rig
from sep_tracking.core.transforms import Transform, quaternion_of
from sep_tracking.core.values import NS_PER_S, AudioChunk, VideoFrame
from sep_tracking.io.bags.types import make_message
from sep_tracking.io.bags.writer import Write, bag_writer
from sep_tracking.messages.audio import AudioFormat, encode_audio, encode_audio_info
from sep_tracking.messages.geometry import encode_lens, encode_transforms
from sep_tracking.messages.images import encode_compressed_image
from sep_tracking.pipeline.offline import Input
from sep_tracking.pipeline.placement import Placement
from sep_tracking.pipeline.status import Status

START_NS = 1_700_000_000 * NS_PER_S  # To TF, time 0 means "the latest".
_OPTICAL_FRAME = "camera_optical_frame"


def save_bag(inputs: Iterable[Input], rig: Rig, folder: Path) -> None:
    """Audio is 32-bit float and images are PNG, so that the bag gives the very tracks that the inputs do."""
    with bag_writer(folder) as write:
        if (pose := rig.camera.rig_from_optical) is not None:
            turn = tuple(quaternion_of(pose))
            mount = Transform(START_NS, rig.frame_id, _OPTICAL_FRAME, tuple(pose[:3, 3]), turn, is_static=True)
            write("/tf_static", START_NS, encode_transforms([mount], make_message))
        audio_format = None
        for item in inputs:
            if isinstance(item, AudioChunk):
                if audio_format is None:
                    audio_format = AudioFormat(item.samples.shape[1], item.rate_hz)
                    write("audio/raw_info", START_NS, encode_audio_info(audio_format, make_message))
                chunk = replace(item, stamp_ns=START_NS + item.stamp_ns)
                write("audio/raw", chunk.end_ns, encode_audio(chunk, rig.frame_id, make_message))
            elif isinstance(item, VideoFrame):
                _write_frame(write, replace(item, stamp_ns=START_NS + item.stamp_ns), rig)
            elif isinstance(item, Transform):
                link = replace(item, stamp_ns=START_NS + item.stamp_ns)
                write("/tf", link.stamp_ns, encode_transforms([link], make_message))


def _write_frame(write: Write, frame: VideoFrame, rig: Rig) -> None:
    if lens := Placement(rig, "", Status()).lens(frame.size_px):
        lens = replace(lens, frame_id=_OPTICAL_FRAME)
        write("camera_info", frame.stamp_ns, encode_lens(lens, frame.stamp_ns, make_message))
    write("image/compressed", frame.stamp_ns, encode_compressed_image(frame, _OPTICAL_FRAME, make_message))
