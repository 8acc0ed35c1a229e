# Four shards side by side, then one report. teebox must be on the PATH of the runners.
stages: [test, report]

shard:
  stage: test
  parallel: 4
  script:
    - teebox run samples --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --out "shards/$CI_NODE_INDEX"
  artifacts:
    when: always
    paths: [shards/*/events.jsonl]

report:
  stage: report
  when: always
  script:
    - teebox report shards/* --out report
  artifacts:
    when: always
    paths: [report]
    reports:
      junit: report/TEST-*.xml
