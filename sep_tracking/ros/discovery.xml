<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS now and then misses a new node until its next announcement, which is by default 3 s later. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <participant profile_name="sep_tracking" is_default_profile="true">
    <rtps>
      <builtin>
        <discovery_config>
          <leaseAnnouncement>
            <sec>0</sec>
            <nanosec>400000000</nanosec>
          </leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
</profiles>
