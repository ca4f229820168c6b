"""Boxes as vision_msgs detections, ours or anybody's.

Ours have the class `person` or `face` first. What the type has no field for follows as hypotheses of score 0, so that
no consumer takes them for the best: `blob` marks the kind, `image_size` has the width and height as its position's x
and y, and `look` has the look as its covariance.
"""

import math
from typing import Literal

import numpy as np

from sep_tracking.core.camera import MAX_SIDE_PX
from sep_tracking.core.values import LOOK_SIZE, Box, BoxScan
from sep_tracking.messages.common import Make, Message, decode_stamp, encode_header, encode_point

MAX_BOXES = 64  # Of one message; those with the highest scores are kept.

_KINDS: dict[str, Literal["person", "face"]] = {
    "person": "person",
    "0": "person",  # COCO's number for it.
    "pedestrian": "person",
    "human": "person",
    "face": "face",
    "head": "face",
}


def encode_boxes(scan: BoxScan, make: Make) -> Message:
    header = encode_header(scan.stamp_ns, scan.frame_id, make)
    detections = [_detection(box, scan.size_px, header, make) for box in scan.boxes]
    return make("vision_msgs/Detection2DArray", header=header, detections=detections)


def decode_boxes(message: Message) -> BoxScan:
    """Other classes than people and faces are dropped, and so are boxes that are empty, or in no image."""
    boxes = [box for box in map(_box, message.detections) if box is not None]
    if len(boxes) > MAX_BOXES:
        boxes = sorted(boxes, key=lambda box: -box.score)[:MAX_BOXES]
    size_px = _size_px(message.detections[0]) if message.detections else None
    return BoxScan(decode_stamp(message), tuple(boxes), message.header.frame_id, size_px)


def _detection(box: Box, size_px: tuple[int, int] | None, header: Message, make: Make) -> Message:
    def result(class_id: str, score: float = 0.0, **pose: Message) -> Message:
        hypothesis = make("vision_msgs/ObjectHypothesis", class_id=class_id, score=float(score))
        place = make("geometry_msgs/PoseWithCovariance", **pose)
        return make("vision_msgs/ObjectHypothesisWithPose", hypothesis=hypothesis, pose=place)

    results = [result("face" if box.kind == "face" else "person", box.score)]
    if box.kind == "blob":
        results.append(result("blob"))
    if size_px is not None:
        corner = make("geometry_msgs/Pose", position=encode_point(np.array([*size_px, 0]), make))
        results.append(result("image_size", pose=corner))
    if box.look is not None:
        results.append(result("look", covariance=np.asarray(box.look, float)))
    left, top, right, bottom = map(float, box.edges_px)
    middle = make("vision_msgs/Point2D", x=(left + right) / 2, y=(top + bottom) / 2)
    centre = make("vision_msgs/Pose2D", position=middle)
    bbox = make("vision_msgs/BoundingBox2D", center=centre, size_x=right - left, size_y=bottom - top)
    return make("vision_msgs/Detection2D", header=header, results=results, bbox=bbox)


def _box(detection: Message) -> Box | None:
    best = max((result.hypothesis for result in detection.results), key=lambda best: best.score, default=None)
    kind = "person" if best is None else _KINDS.get(best.class_id.strip().lower())
    score = 1.0 if best is None else best.score
    x, y = detection.bbox.center.position.x, detection.bbox.center.position.y
    width, height = detection.bbox.size_x, detection.bbox.size_y
    edges_px = (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
    is_near = all(abs(edge_px) <= 2 * MAX_SIDE_PX for edge_px in edges_px)
    if kind is None or not is_near or not math.isfinite(score) or min(width, height) <= 0:
        return None
    extras = _extras(detection)
    shares = np.asarray(extras["look"].covariance if "look" in extras else ())
    look = shares.astype(np.float32) if shares.shape == (LOOK_SIZE,) and np.abs(shares).max() <= 1.001 else None
    # A score of 0 is the field's default: the detector gives none.
    return Box(edges_px, min(score, 1.0) if score > 0 else 1.0, "blob" if "blob" in extras else kind, look)


def _size_px(detection: Message) -> tuple[int, int] | None:
    if (size := _extras(detection).get("image_size")) is None:
        return None
    width, height = size.pose.position.x, size.pose.position.y
    return (int(width), int(height)) if 1 <= width <= MAX_SIDE_PX and 1 <= height <= MAX_SIDE_PX else None


def _extras(detection: Message) -> dict[str, Message]:
    return {result.hypothesis.class_id: result.pose for result in detection.results}
