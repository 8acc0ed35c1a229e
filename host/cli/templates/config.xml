<?xml version="1.0" encoding="UTF-8"?>
<!-- The case named in this file's name runs with it. It may also hold properties, services, grants and processes. -->
<config>
  <limits timeout="10s" memory="64MiB"/>
</config>
