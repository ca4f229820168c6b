import numpy as np

from sep_tracking.core.values import NS_PER_S, AudioChunk, SpeakerSet
from sep_tracking.io.rig_file import load_rig
from sep_tracking.pipeline.offline import run_offline
from sep_tracking.pipeline.settings import PipelineSettings


def test_results_come_while_the_recording_is_still_being_read():
    noise, read = np.random.default_rng(0).normal(0, 0.01, (1600, 6)).astype(np.float32), []

    def chunks():
        for tenth in range(10):
            read.append(AudioChunk(tenth * NS_PER_S // 10, noise))
            yield read[-1]

    results = run_offline(chunks(), load_rig("respeaker_usb_4"), PipelineSettings(), batch=1)
    stamps_ns = np.array([(r.stamp_ns, read[-1].stamp_ns) for r in results if isinstance(r, SpeakerSet)])
    assert len(stamps_ns) >= 10
    assert (np.diff(stamps_ns[:, 0]) > 0).all()
    assert (stamps_ns[:, 1] - stamps_ns[:, 0]).max() <= NS_PER_S // 10
    assert stamps_ns[-1, 0] >= 0.9 * NS_PER_S
