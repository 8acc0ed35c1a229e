<?xml version="1.0" encoding="UTF-8"?>
<project name="Key-value stores">
  <description>One contract suite, on a store in Rust and on one in Python</description>
  <testcase name="kv-contract" as="kv-in-rust" config="kv-rust.xml"/>
  <testcase name="kv-contract" as="kv-in-python" config="kv-python.xml"/>
</project>
