<?xml version="1.0" encoding="UTF-8"?>
<!-- Run it with: teebox run samples -->
<project name="Samples">
  <description>A case for each of the assertion, xUnit and reference models</description>
  <execution mode="parallel" timeout="30s"/>
  <testcase name="calculator"/>
  <testcase name="stack"/>
  <testcase name="wordcount"/>
</project>
