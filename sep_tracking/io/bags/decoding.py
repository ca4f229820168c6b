"""Applies the codecs to a bag's messages."""

from collections.abc import Iterator
from contextlib import contextmanager

from sep_tracking.core.errors import InputError
from sep_tracking.core.values import VideoFrame
from sep_tracking.io.bags.bag import Bag, Record, Topic
from sep_tracking.io.bags.topics import COMPRESSED_IMAGE
from sep_tracking.messages.images import decode_compressed_image, decode_image


@contextmanager
def decoding(bag: Bag, topic: Topic) -> Iterator[None]:
    """Within it, a refusal names the topic, and fields that differ from the codec's are refused."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{bag.path}, {topic.name}: {error}") from error
    except AttributeError as error:
        raise InputError(
            f"{bag.path}, {topic.name}: this version of {topic.kind} has no field '{error.name}': choose another topic"
        ) from error


def decode_frame(record: Record) -> VideoFrame:
    return (decode_compressed_image if record.topic.kind == COMPRESSED_IMAGE else decode_image)(record.message)
