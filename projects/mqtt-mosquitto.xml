<?xml version="1.0" encoding="UTF-8"?>
<project name="MQTT mosquitto">
  <description>The MQTT 3.1.1 suite against mosquitto 2.0.11 on loopback</description>
  <config>
    <process ready="127.0.0.1:18831">
      <arg>mosquitto</arg><arg>-c</arg><arg>../configs/mqtt311-brokers/mosquitto.conf</arg>
    </process>
    <grant network="127.0.0.1:18831"/>
    <property name="host" value="127.0.0.1"/>
    <property name="port" value="18831"/>
    <conformance pics="../configs/mqtt311.pics"/>
  </config>
  <testcase name="mqtt311" config="mqtt311-mosquitto.xml"/>
</project>
