<?xml version="1.0" encoding="UTF-8"?>
<project name="Examples">
  <description>One small case for each built-in model</description>
  <testcase name="calculator"/>
  <testcase name="stack"/>
  <testcase name="wordcount"/>
</project>
