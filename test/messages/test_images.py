from dataclasses import replace

import cv2
import numpy as np
import pytest

from sep_tracking.core.errors import InputError
from sep_tracking.core.values import Box, BoxScan, VideoFrame
from sep_tracking.io.bags.types import make_message
from sep_tracking.messages.detections import decode_boxes, encode_boxes
from sep_tracking.messages.images import decode_compressed_image, decode_image, encode_compressed_image, encode_image

BGR = np.full((4, 6, 3), (40, 120, 200), np.uint8)
Y, U, V = 132, 81, 169  # That colour, by BT.601, in its studio range.


def message(encoding, pixels, n_padding=0):
    rows = np.pad(np.uint8(pixels).reshape(4, -1), ((0, 0), (0, n_padding)))
    plain = encode_image(VideoFrame(7, BGR), "eye", make_message)
    return replace(plain, encoding=encoding, step=rows.shape[1], data=rows.ravel())


@pytest.mark.parametrize("n_padding", [0, 6])
@pytest.mark.parametrize(
    ("encoding", "pixels", "expected"),
    [
        ("bgr8", BGR, BGR),
        ("rgb8", BGR[..., ::-1], BGR),
        ("bgra8", cv2.cvtColor(BGR, cv2.COLOR_BGR2BGRA), BGR),
        ("mono8", BGR[..., 1], BGR[..., 1]),
        ("yuv422", np.tile([U, Y, V, Y], 12), BGR),
        ("yuv422_yuy2", np.tile([Y, U, Y, V], 12), BGR),
    ],
)
def test_each_encoding_gives_the_picture(encoding, pixels, expected, n_padding):
    np.testing.assert_allclose(decode_image(message(encoding, pixels, n_padding)).image.astype(int), expected, atol=4)


def test_a_compressed_image_keeps_stamp_and_colour():
    frame = decode_compressed_image(encode_compressed_image(VideoFrame(7, BGR), "eye", make_message))
    assert frame.stamp_ns == 7
    np.testing.assert_array_equal(frame.image, BGR)


@pytest.mark.parametrize(("encoding", "expected"), [("32FC1", "publish rgb8"), ("bgra8", "no 6x4 bgra8 image")])
def test_a_wrong_image_is_refused(encoding, expected):
    with pytest.raises(InputError, match=expected):
        decode_image(message(encoding, BGR))


def test_our_boxes_arrive_whole_and_of_anothers_only_the_people():
    scan = BoxScan(5, (Box((1, 2, 31, 82), 0.75, "blob", np.full(36, 0.125)),), "eye", (640, 480))
    (box,) = (decoded := decode_boxes(encode_boxes(scan, make_message))).boxes
    assert replace(decoded, boxes=()) == replace(scan, boxes=())
    assert (box.edges_px, box.score, box.kind, set(box.look)) == ((1, 2, 31, 82), 0.75, "blob", {0.125})
    theirs = encode_boxes(BoxScan(5, (Box((1, 2, 31, 82), 0.75, "person"),) * 3), make_message)
    for detection, name in zip(theirs.detections, ("0", "chair", "Face"), strict=True):
        detection.results[0].hypothesis.class_id = name
    assert [box.kind for box in decode_boxes(theirs).boxes] == ["person", "face"]
