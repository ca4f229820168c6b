"""What all nodes share: parameters, errors and shutdown."""

import signal
import sys
from dataclasses import asdict, fields

import numpy as np
import pytest
import soundfile
from rcl_interfaces.srv import DescribeParameters, GetParameters
from rclpy.parameter import parameter_value_to_python

from sep_tracking.pipeline.fusion import FusionSettings


@pytest.mark.parametrize(
    ("node", "parameters", "expected"),
    [
        ("fusion", {"rig": "no_such_rig"}, "unknown rig 'no_such_rig'"),
        ("fusion", {"rig": "''"}, "no rig is given"),
        ("separation", {"method": "magic"}, "unknown method 'magic'"),
        ("mic_array", {"loop": "7"}, "loop is 7: give true or false"),
        ("mic_array", {"source": "file"}, "no audio file is given"),
        ("mic_array", {"source": "file", "file": "missing.wav"}, "cannot read the recording missing.wav"),
    ],
)
def test_a_mistake_is_one_line_and_a_failure(graph, scene, node, parameters, expected):
    status, lines = graph.ending(graph.start(node, **({"rig": scene / "rig.yaml"} | parameters)))
    assert status == 1 and len(lines) == 1 and expected in lines[0]


def test_a_file_that_does_not_fit_the_rig_is_refused_without_waiting_for_other_nodes(graph, scene, tmp_path):
    soundfile.write(tmp_path / "stereo.wav", np.zeros((100, 2)), 16_000)
    node = graph.start("mic_array", rig=scene / "rig.yaml", source="file", file=tmp_path / "stereo.wav")
    status, lines = graph.ending(node)
    assert status == 1 and len(lines) == 1 and "2 channels" in lines[0]


def test_a_misspelt_key_in_a_parameter_file_is_refused(graph, scene, tmp_path):
    (tmp_path / "params.yaml").write_text("/sep_tracking/mic_array: {ros__parameters: {lop: true}}")
    node = graph.start("mic_array", "--params-file", tmp_path / "params.yaml", rig=scene / "rig.yaml")
    assert graph.ending(node) == (1, ["error: unknown parameter 'lop': did you mean 'loop'?"])


def test_every_setting_is_a_described_parameter_and_takes_a_whole_number_for_a_real_one(graph, scene):
    graph.start("fusion", rig=scene / "rig.yaml", memory_s=7, use_sim_time=False)

    def ask(service, name):
        client = graph.probe.create_client(service, f"fusion/{name}")
        graph.wait_until(lambda: client.service_is_ready() and graph.probe.count_subscribers("bearings"))
        answer = client.call_async(service.Request(names=[field.name for field in fields(FusionSettings)]))
        graph.wait_until(answer.done)
        return answer.result()

    values = [parameter_value_to_python(value) for value in ask(GetParameters, "get_parameters").values]
    assert values == list(asdict(FusionSettings(memory_s=7.0)).values())
    described = ask(DescribeParameters, "describe_parameters").descriptors
    assert [entry.description for entry in described] == [field.metadata["help"] for field in fields(FusionSettings)]
    assert all(entry.read_only for entry in described)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_node_quietly(graph, scene, stop):
    node = graph.start("tdoa", rig=scene / "rig.yaml")
    graph.wait_until(lambda: graph.probe.count_subscribers("audio"))
    node.send_signal(stop)
    assert graph.ending(node) == (0, [])


def test_a_node_that_hangs_on_its_way_out_is_ended(graph):
    code = "import atexit, sys, time; from sep_tracking.ros.node import spin; "
    node = graph.run(sys.executable, "-c", code + "atexit.register(time.sleep, 1000); spin(sys.exit)")
    assert graph.ending(node) == (-signal.SIGALRM, [])
