<?xml version="1.0" encoding="UTF-8"?>
<config>
  <service name="kv-rust" version="^1">
    <setting name="capacity" value="10"/>
  </service>
  <property name="capacity" value="10"/>
</config>
