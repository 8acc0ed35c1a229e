<?xml version="1.0" encoding="UTF-8"?>
<!-- The statements of MQTT 3.1.1 that mosquitto 2.0.11 breaks. -->
<config>
  <known-failure test="encoding::acknowledgement_flags_close::*"
    reason="MQTT-2.2.2-2: takes PUBACK, PUBREC and PUBCOMP with a reserved flag set, and stays open"/>
  <known-failure test="encoding::pingreq_flags_close"
    reason="MQTT-2.2.2-2: answers a PINGREQ with a reserved flag set"/>
  <known-failure test="publish::qos_0_with_dup_closes"
    reason="MQTT-3.3.1-2: stays open after a QoS 0 message with DUP 1"/>
  <known-failure test="wildcards::overlap_gets_the_highest_qos::higher_first"
    reason="MQTT-3.3.5-1: with w/# at QoS 2 and w/+ at QoS 1, sends one copy, at QoS 1"/>
</config>
