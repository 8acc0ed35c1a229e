# Four shards side by side, then one report. teebox must be on the PATH of the runners.
name: Tests
on: [push, pull_request]

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v4
      # Failures are annotated on their source lines.
      - run: teebox run samples --shard "$SHARD/4" --out "shards/$SHARD"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: shards/${{ matrix.shard }}/events.jsonl

  report:
    needs: shard
    if: always()
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      # Make this job the required check: it is red if a shard is missing or unfinished, too.
      - run: teebox report shards/* --out report
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: report
          path: report
