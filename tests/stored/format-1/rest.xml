<?xml version="1.0" encoding="UTF-8"?>
<!-- What config.xml and suite.xml lack. -->
<config format="1" digest="any">
  <require feature="os.name" value="linux"/>
  <service name="store" version="^1" digest="any">
    <setting name="capacity" value="10"/>
  </service>
  <service name="clock" path="clock.wasm"/>
  <process ready="127.0.0.1:1883" ready-timeout="5s"><arg>broker</arg></process>
  <reference><redact pattern="\d+ ms" with="[time]"/></reference>
</config>
