<?xml version="1.0" encoding="UTF-8"?>
<config>
  <process ready="127.0.0.1:18830"><arg>mosquitto</arg><arg>-p</arg><arg>18830</arg></process>
  <grant network="127.0.0.1:18830"/>
  <property name="broker" value="127.0.0.1:18830"/>
  <limits timeout="10s"/>
</config>
