"""The whole graph without hardware: plays the built-in scene, or a recording, in a loop."""

from launch import LaunchDescription
from launch.actions import OpaqueFunction
from launch.substitutions import LaunchConfiguration

from sep_tracking.core.errors import InputError
from sep_tracking.io.audio_file import AudioFile
from sep_tracking.lab.scenes import demo_scene
from sep_tracking.ros.launching import CONFIG, HEARING, Graph, arguments, scratch_folder


def generate_launch_description():
    own = arguments(audio=("", "A recording to play; it needs rig."), video=("", "Its video, if any."))
    return LaunchDescription([*own, OpaqueFunction(function=actions)])


def actions(context):
    audio, video, rig = (LaunchConfiguration(name).perform(context) for name in ("audio", "video", "rig"))
    if bool(audio) != bool(rig) or (video and not audio):
        raise InputError("a recording and its rig go together: give both audio:= and rig:=, or neither")
    if not audio:
        folder = scratch_folder()
        demo_scene().save(folder)
        audio, video, rig = (str(folder / name) for name in ("audio.flac", "video.mp4", "rig.yaml"))
    graph, file = Graph(context, rig, [CONFIG / "demo.yaml"]), AudioFile(audio)
    graph.rig.check_stream(file.n_channels)
    graph.set("mic_array", source="file", file=audio)
    graph.set("detector", file=video, loop=graph.settings.mic_array.loop, loop_s=file.duration_s)
    return [*graph.nodes([*HEARING, "detector"] if video else HEARING), graph.viewer()]
