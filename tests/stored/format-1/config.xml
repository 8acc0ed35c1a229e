<?xml version="1.0" encoding="UTF-8"?>
<config format="1">
  <property name="script" value="print:3 fail skip trap attach:2 log:1 fail pass pass pass pass pass"/>
  <property name="token" from-env="STORED_TOKEN"/>
  <require property="greeting" value="hello"/>
  <grant network="127.0.0.1:1883"/>
  <grant dir="." as="/stored" write="false"/>
  <process><arg>sleep</arg><arg>3600</arg></process>
  <limits timeout="2m" memory="256MiB" tmp="1MiB" attachments="2MiB"/>
  <known-failure test="step::6" reason="it always has"/>
</config>
