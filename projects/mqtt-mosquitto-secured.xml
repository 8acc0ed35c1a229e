<?xml version="1.0" encoding="UTF-8"?>
<project name="MQTT mosquitto secured">
  <description>The MQTT 3.1.1 suite against mosquitto 2.0.11 on loopback, with a password and an access list</description>
  <config>
    <process ready="127.0.0.1:18834">
      <arg>mosquitto</arg><arg>-c</arg><arg>../configs/mqtt311-brokers/mosquitto-secured.conf</arg>
    </process>
    <grant network="127.0.0.1:18834"/>
    <conformance pics="../configs/mqtt311-secured.pics" pixit="../configs/mqtt311-secured.pixit"/>
  </config>
  <testcase name="mqtt311" config="mqtt311-mosquitto.xml"/>
</project>
