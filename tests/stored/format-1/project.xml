<?xml version="1.0" encoding="UTF-8"?>
<project name="Stored" format="1">
  <description>Each element and attribute of a project</description>
  <execution mode="sequential" repeat="2" timeout="90s" retries="1" fail-fast="false"/>
  <config digest="any">
    <property name="greeting" value="hello"/>
  </config>
  <testcase name="scripted" version="^1" config="config.xml" digest="any"/>
  <testcase name="answered" as="suite" config="suite.xml"/>
  <testcase name="answer*" enabled="false"/>
</project>
