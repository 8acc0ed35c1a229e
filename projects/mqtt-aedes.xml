<?xml version="1.0" encoding="UTF-8"?>
<project name="MQTT aedes">
  <description>The MQTT 3.1.1 suite against aedes 1.2.0 on loopback</description>
  <config>
    <process ready="127.0.0.1:18832">
      <arg>node</arg><arg>../configs/mqtt311-brokers/aedes.cjs</arg><arg>18832</arg>
    </process>
    <grant network="127.0.0.1:18832"/>
    <property name="host" value="127.0.0.1"/>
    <property name="port" value="18832"/>
    <conformance pics="../configs/mqtt311.pics"/>
  </config>
  <testcase name="mqtt311" config="mqtt311-aedes.xml"/>
</project>
