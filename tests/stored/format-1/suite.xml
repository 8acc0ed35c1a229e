<?xml version="1.0" encoding="UTF-8"?>
<config format="1">
  <conformance pics="lab.pics" pixit="lab.pixit" bit="first"/>
</config>
