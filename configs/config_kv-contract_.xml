<?xml version="1.0" encoding="UTF-8"?>
<!-- The store to test when no project or flag names one. -->
<config>
  <service name="kv-rust"/>
</config>
