"""Tracks as vision_msgs detections. What that type has no field for travels as further hypotheses."""

import math

import numpy as np

from sep_tracking.core.errors import InputError
from sep_tracking.core.transforms import FURTHEST_M, Transform, pose_matrix, quaternion_of
from sep_tracking.core.values import Speaker, SpeakerSet
from sep_tracking.messages.audio import decode_speaker_id, speaker_frame
from sep_tracking.messages.common import (
    Make,
    Message,
    check_range,
    decode_point,
    decode_stamp,
    encode_header,
    encode_point,
    encode_vector,
)
from sep_tracking.messages.geometry import decode_quaternion, encode_quaternion

_HEAD_M = np.full(3, 0.2)
_MOST_SPEAKERS = 256


def encode_speakers(speakers: SpeakerSet, frame_id: str, make: Make) -> Message:
    """frame_id is for a set that names none."""
    header, rig = encode_header(speakers.stamp_ns, speakers.frame_id or frame_id, make), None
    if speakers.speakers and speakers.world_from_rig is not None:  # So that no other node needs TF.
        at, turn = speakers.world_from_rig[:3, 3], quaternion_of(speakers.world_from_rig)
        rig = make("geometry_msgs/Pose", position=encode_point(at, make), orientation=encode_quaternion(turn, make))
    detections = [_detection(speaker, header, rig, make) for speaker in speakers.speakers]
    return make("vision_msgs/Detection3DArray", header=header, detections=detections)


def decode_speakers(message: Message) -> SpeakerSet:
    speakers, world_from_rig = tuple(_speaker(detection) for detection in message.detections), None
    if not len({speaker.id for speaker in speakers}) == len(speakers) <= _MOST_SPEAKERS:
        raise InputError(f"the speakers share an id, or are more than {_MOST_SPEAKERS}: give each its own")
    for result in message.detections[0].results if speakers else ():
        if result.hypothesis.class_id == "rig":
            rotation = decode_quaternion(result.pose.pose.orientation)
            check_range("the length of the rig's quaternion", math.hypot(*rotation), 0.5, 2)
            world_from_rig = pose_matrix(_place(result.pose), rotation)
    return SpeakerSet(decode_stamp(message), speakers, message.header.frame_id, world_from_rig)


def speaker_transforms(speakers: SpeakerSet, frame_id: str) -> list[Transform]:
    """A frame at each mouth, parallel to the set's; frame_id is for a set that names none."""
    parent = speakers.frame_id or frame_id
    return [
        Transform(speakers.stamp_ns, parent, speaker_frame(speaker.id), tuple(speaker.position_m), (0, 0, 0, 1))
        for speaker in speakers.speakers
    ]


def encode_active_speaker(speaker: Speaker, stamp_ns: int, frame_id: str, make: Make) -> Message:
    header = encode_header(stamp_ns, frame_id, make)
    return make("geometry_msgs/PointStamped", header=header, point=encode_point(speaker.position_m, make))


def _detection(speaker: Speaker, header: Message, rig: Message | None, make: Make) -> Message:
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
    if rig is not None:
        results.append(result("rig", 0.0, make("geometry_msgs/PoseWithCovariance", pose=rig)))
    box = make("vision_msgs/BoundingBox3D", center=centre, size=encode_vector(_HEAD_M, make))
    return make("vision_msgs/Detection3D", header=header, results=results, bbox=box, id=str(speaker.id))


def _speaker(detection: Message) -> Speaker:
    scores = {result.hypothesis.class_id: result.hypothesis.score for result in detection.results}
    poses = {result.hypothesis.class_id: result.pose for result in detection.results}
    if not {"person", "speaking", "range_known"} <= scores.keys():
        raise InputError("a detection is no speaker: it lacks one of the results person, speaking and range_known")
    covariance_m2 = np.reshape(poses["person"].covariance, (6, 6))[:3, :3].copy()
    check_range("a speaker's covariance", covariance_m2, -(FURTHEST_M**2), FURTHEST_M**2)
    check_range("a speaker's score", list(scores.values()), 0, 1.001)
    return Speaker(
        id=decode_speaker_id(detection.id),
        position_m=_place(poses["person"]),
        covariance_m2=covariance_m2,
        range_known=bool(scores["range_known"]),
        existence=scores["person"],
        speaking=scores["speaking"],
        mirror_m=_place(poses["mirror"]) if "mirror" in poses else None,
    )


def _place(pose: Message) -> np.ndarray:
    place_m = decode_point(pose.pose.position)
    check_range("a speaker's position", math.hypot(*place_m), 0, 10 * FURTHEST_M)
    return place_m
