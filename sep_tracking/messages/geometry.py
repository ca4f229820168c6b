"""Transforms and camera calibrations."""

from collections.abc import Iterable

import numpy as np

from sep_tracking.core.camera import Lens
from sep_tracking.core.transforms import Transform
from sep_tracking.messages.common import Make, Message, check_range, decode_stamp, encode_header, encode_vector


def encode_quaternion(rotation: Iterable[float], make: Make) -> Message:
    return make("geometry_msgs/Quaternion", **dict(zip("xyzw", map(float, rotation), strict=True)))


def decode_quaternion(rotation: Message) -> tuple[float, ...]:
    return rotation.x, rotation.y, rotation.z, rotation.w


def encode_transforms(transforms: Iterable[Transform], make: Make) -> Message:
    def stamped(transform: Transform) -> Message:
        shift = encode_vector(np.array(transform.translation_m), make)
        pose = make("geometry_msgs/Transform", translation=shift, rotation=encode_quaternion(transform.rotation, make))
        header = encode_header(transform.stamp_ns, transform.parent, make)
        return make("geometry_msgs/TransformStamped", header=header, child_frame_id=transform.child, transform=pose)

    return make("tf2_msgs/TFMessage", transforms=[stamped(transform) for transform in transforms])


def decode_transforms(message: Message, *, is_static: bool) -> list[Transform]:
    transforms = []
    for entry in message.transforms:
        shift, rotation = entry.transform.translation, decode_quaternion(entry.transform.rotation)
        frames = entry.header.frame_id, entry.child_frame_id
        transforms.append(Transform(decode_stamp(entry), *frames, (shift.x, shift.y, shift.z), rotation, is_static))
    return transforms


def encode_lens(lens: Lens, stamp_ns: int, make: Make) -> Message:
    return make(
        "sensor_msgs/CameraInfo",
        header=encode_header(stamp_ns, lens.frame_id, make),
        width=lens.size_px[0],
        height=lens.size_px[1],
        distortion_model=lens.model,
        d=lens.distortion.tolist(),
        k=lens.matrix.flatten(),
        r=np.eye(3).ravel(),
        p=(lens.matrix @ np.eye(3, 4)).ravel(),
    )


def decode_lens(message: Message) -> Lens:
    """For the images as they are sent, after any binning and cropping. An uncalibrated camera is an InputError."""
    k, d = (message.k, message.d) if hasattr(message, "k") else (message.K, message.D)  # ROS 1 has capitals.
    matrix, distortion = np.array(k, float).reshape(3, 3), np.array(d, float) if len(d) else np.zeros(4)
    matrix[:2, 2] -= message.roi.x_offset, message.roi.y_offset
    size_px = message.roi.width or message.width, message.roi.height or message.height
    lens = Lens(size_px, matrix, message.distortion_model or "plumb_bob", distortion, message.header.frame_id)
    check_range("the focal length, in image widths,", matrix.diagonal()[:2] / size_px[0], 0.05, 100)
    check_range("the camera's matrix", matrix, -1e6, 1e6)
    check_range("the distortion", distortion, -1e6, 1e6)
    binning = message.binning_x or 1, message.binning_y or 1
    check_range("the binning", binning, 1, min(size_px))
    return lens.resized((size_px[0] // binning[0], size_px[1] // binning[1]))
