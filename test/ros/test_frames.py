import rclpy
from rclpy.signals import SignalHandlerOptions
from tf2_msgs.msg import TFMessage

from sep_tracking.ros import qos
from sep_tracking.ros.frames import FrameReader


def test_one_call_reads_the_whole_backlog_under_a_name_of_its_own(graph):
    arguments = ["--ros-args", "-r", "__node:=ears"]
    rclpy.init(args=arguments, domain_id=graph.domain, signal_handler_options=SignalHandlerOptions.NO)
    try:
        owner, received = rclpy.create_node("fusion"), []
        reader, sender = FrameReader(owner, received.append), owner.create_publisher(TFMessage, "/tf", qos.FAN_OUT)
        graph.wait_until(sender.get_subscription_count)
        for n_messages in (0, 1, 2, 0, 300, 1):
            received.clear()
            for _ in range(n_messages):
                sender.publish(TFMessage())  # Within one process, it has arrived when this returns.
            reader.catch_up()
            assert len(received) == n_messages
        assert reader.get_name() == "_ears_frames"
    finally:
        rclpy.shutdown()
