"""One ROS-free stage per node, and the loop that drives them offline."""
