"""Tracks as vision_msgs detections. What that type has no field for travels as further hypotheses."""

import numpy as np

from sep_tracking.core.values import Speaker, SpeakerSet
from sep_tracking.messages.common import (
    Make,
    Message,
    decode_point,
    decode_stamp,
    encode_header,
    encode_point,
    encode_vector,
)

_HEAD_M = np.full(3, 0.2)


def encode_speakers(speakers: SpeakerSet, frame_id: str, make: Make) -> Message:
    header = encode_header(speakers.stamp_ns, frame_id, make)
    detections = [_detection(speaker, header, make) for speaker in speakers.speakers]
    return make("vision_msgs/Detection3DArray", header=header, detections=detections)


def decode_speakers(message: Message) -> SpeakerSet:
    return SpeakerSet(decode_stamp(message), tuple(_speaker(detection) for detection in message.detections))


def encode_active_speaker(speaker: Speaker, stamp_ns: int, frame_id: str, make: Make) -> Message:
    header = encode_header(stamp_ns, frame_id, make)
    return make("geometry_msgs/PointStamped", header=header, point=encode_point(speaker.position_m, make))


def _detection(speaker: Speaker, header: Message, make: Make) -> Message:
    def result(class_id: str, score: float, pose: Message) -> Message:
        hypothesis = make("vision_msgs/ObjectHypothesis", class_id=class_id, score=float(score))
        return make("vision_msgs/ObjectHypothesisWithPose", hypothesis=hypothesis, pose=pose)

    covariance = np.zeros((6, 6))
    covariance[:3, :3] = speaker.covariance_m2
    centre = make("geometry_msgs/Pose", position=encode_point(speaker.position_m, make))
    pose = make("geometry_msgs/PoseWithCovariance", pose=centre, covariance=covariance.ravel())
    results = [
        result("person", speaker.existence, pose),
        result("speaking", speaker.speaking, pose),
        result("range_known", speaker.range_known, pose),
    ]
    if speaker.mirror_m is not None:
        mirror = make("geometry_msgs/Pose", position=encode_point(speaker.mirror_m, make))
        results.append(result("mirror", speaker.existence, make("geometry_msgs/PoseWithCovariance", pose=mirror)))
    box = make("vision_msgs/BoundingBox3D", center=centre, size=encode_vector(_HEAD_M, make))
    return make("vision_msgs/Detection3D", header=header, results=results, bbox=box, id=str(speaker.id))


def _speaker(detection: Message) -> Speaker:
    scores = {result.hypothesis.class_id: result.hypothesis.score for result in detection.results}
    poses = {result.hypothesis.class_id: result.pose for result in detection.results}
    return Speaker(
        id=int(detection.id),
        position_m=decode_point(poses["person"].pose.position),
        covariance_m2=np.reshape(poses["person"].covariance, (6, 6))[:3, :3].copy(),
        range_known=bool(scores["range_known"]),
        existence=scores["person"],
        speaking=scores["speaking"],
        mirror_m=decode_point(poses["mirror"].pose.position) if "mirror" in poses else None,
    )
