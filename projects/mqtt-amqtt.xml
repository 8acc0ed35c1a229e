<?xml version="1.0" encoding="UTF-8"?>
<project name="MQTT amqtt">
  <description>The MQTT 3.1.1 suite against amqtt 0.12.1 on loopback</description>
  <config>
    <process ready="127.0.0.1:18833">
      <arg>amqtt</arg><arg>-c</arg><arg>../configs/mqtt311-brokers/amqtt.yaml</arg>
    </process>
    <grant network="127.0.0.1:18833"/>
    <property name="host" value="127.0.0.1"/>
    <property name="port" value="18833"/>
    <conformance pics="../configs/mqtt311.pics"/>
  </config>
  <testcase name="mqtt311" config="mqtt311-amqtt.xml"/>
</project>
