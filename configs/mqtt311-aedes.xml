<?xml version="1.0" encoding="UTF-8"?>
<!-- The statements of MQTT 3.1.1 that aedes 1.2.0 breaks. -->
<config>
  <known-failure test="connect::unknown_level_gets_code_1"
    reason="MQTT-3.1.2-2: closes on Protocol Level 6 without a CONNACK"/>
  <known-failure test="connect::empty_id_with_session_gets_code_2"
    reason="MQTT-3.1.3-8: accepts an empty Client Identifier with CleanSession 0"/>
  <known-failure test="connect::*will_qos_3*"
    reason="MQTT-3.1.2-14, MQTT-3.1.4-1: accepts Will QoS 3"/>
  <known-failure test="connect::*password_without_user*"
    reason="MQTT-3.1.2-22, MQTT-3.1.4-1: accepts a Password without a User Name"/>
  <known-failure test="encoding::bad_utf8_closes::*"
    reason="MQTT-1.5.3-1: accepts ill-formed UTF-8 in every place"/>
  <known-failure test="encoding::null_character_closes::*"
    reason="MQTT-1.5.3-2: accepts U+0000 in every place"/>
  <known-failure test="encoding::packet_id_0_closes::*"
    reason="MQTT-2.3.1-1: acknowledges packets with Packet Identifier 0"/>
  <known-failure test="publish::qos_0_with_dup_closes"
    reason="MQTT-3.3.1-2: stays open after a QoS 0 message with DUP 1"/>
  <known-failure test="publish::dup_is_not_passed_on::*"
    reason="MQTT-3.3.1-3: passes the publisher's DUP on to the subscriber"/>
  <known-failure test="session::second_delivery_has_dup::*"
    reason="MQTT-3.3.1-1: sends an unacknowledged message again with DUP 0"/>
  <known-failure test="subscribe::repeated_filter_gets_two_codes"
    reason="MQTT-3.8.4-5, MQTT-3.9.3-1: gives a repeated filter one return code"/>
  <known-failure test="unsubscribe::no_filter_closes"
    reason="MQTT-3.10.3-2: acknowledges an UNSUBSCRIBE without a filter"/>
  <known-failure test="wildcards::misplaced_plus_closes::before_text"
    reason="MQTT-4.7.1-3: grants the filter w/+z"/>
</config>
