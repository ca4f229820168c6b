"""Camera images, raw and compressed."""

import cv2
import numpy as np

from sep_tracking.core.camera import check_image_size
from sep_tracking.core.errors import InputError
from sep_tracking.core.values import VideoFrame
from sep_tracking.messages.common import Make, Message, decode_stamp, encode_bytes, encode_header

# OpenCV names a Bayer pattern by its second row and column.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2BGR,
    "bggr": cv2.COLOR_BayerRG2BGR,
    "gbrg": cv2.COLOR_BayerGR2BGR,
    "grbg": cv2.COLOR_BayerGB2BGR,
}
# Channels, bytes per channel, and the conversion to blue, green, red.
_ENCODINGS: dict[str, tuple[int, int, int | None]] = {
    **{f"bgr{bits}": (3, bits // 8, None) for bits in (8, 16)},
    **{f"rgb{bits}": (3, bits // 8, cv2.COLOR_RGB2BGR) for bits in (8, 16)},
    **{f"bgra{bits}": (4, bits // 8, cv2.COLOR_BGRA2BGR) for bits in (8, 16)},
    **{f"rgba{bits}": (4, bits // 8, cv2.COLOR_RGBA2BGR) for bits in (8, 16)},
    **{f"mono{bits}": (1, bits // 8, None) for bits in (8, 16)},
    **{f"bayer_{order}{bits}": (1, bits // 8, code) for order, code in _BAYER.items() for bits in (8, 16)},
    **dict.fromkeys(("yuv422", "uyvy"), (2, 1, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (2, 1, cv2.COLOR_YUV2BGR_YUY2)),
    "8uc1": (1, 1, None),
    "8uc3": (3, 1, None),
}


def decode_image(message: Message) -> VideoFrame:
    """Of 16 bits, the upper 8 are kept."""
    if message.encoding.lower() not in _ENCODINGS:
        raise InputError(f"images are encoded as '{message.encoding}': publish rgb8, bgr8, mono8, yuv422 or Bayer")
    n_channels, n_bytes, conversion = _ENCODINGS[message.encoding.lower()]
    height, width, step = int(message.height), int(message.width), int(message.step)
    check_image_size((width, height))
    data, row_bytes = np.frombuffer(message.data, np.uint8), width * n_channels * n_bytes
    is_half_pair = n_channels == 2 and width % 2
    if not height or not width or is_half_pair or step < row_bytes or len(data) < height * step:
        raise InputError(
            f"{len(data)} bytes in rows of {step} are no {width}x{height} {message.encoding} image: "
            "check the camera's driver"
        )
    values = data[: height * step].reshape(height, step)[:, :row_bytes].reshape(height, width, n_channels, n_bytes)
    image = values[..., 0 if message.is_bigendian else -1]
    image = image[..., 0] if n_channels == 1 else image
    return VideoFrame(decode_stamp(message), image.copy() if conversion is None else cv2.cvtColor(image, conversion))


def decode_compressed_image(message: Message) -> VideoFrame:
    """JPEG or PNG, which hold true colours whatever the format field says of the raw image."""
    data = np.frombuffer(message.data, np.uint8)
    try:
        image = cv2.imdecode(data, cv2.IMREAD_ANYCOLOR)
    except cv2.error:  # No bytes, or an absurd size.
        image = None
    if image is None:
        raise InputError(f"a compressed image ('{message.format}') cannot be decoded: publish JPEG or PNG")
    check_image_size((image.shape[1], image.shape[0]))
    return VideoFrame(decode_stamp(message), image)


def encode_image(frame: VideoFrame, frame_id: str, make: Make) -> Message:
    width, height = frame.size_px
    return make(
        "sensor_msgs/Image",
        header=encode_header(frame.stamp_ns, frame_id, make),
        height=height,
        width=width,
        encoding=_encoding(frame),
        step=frame.image[0].size,
        data=encode_bytes(frame.image),
    )


def encode_compressed_image(frame: VideoFrame, frame_id: str, make: Make) -> Message:
    return make(
        "sensor_msgs/CompressedImage",
        header=encode_header(frame.stamp_ns, frame_id, make),
        format=f"{_encoding(frame)}; png compressed {_encoding(frame)}",
        data=encode_bytes(cv2.imencode(".png", frame.image)[1]),
    )


def _encoding(frame: VideoFrame) -> str:
    return "bgr8" if frame.image.ndim == 3 else "mono8"
