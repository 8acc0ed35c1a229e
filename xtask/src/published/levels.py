"""`python -m unittest`, which then prints each test's result as a level of teebox."""

import io
import unittest

LEVELS: dict[str, str] = {}


class Result(unittest.TextTestResult):
    def startTest(self, test: unittest.TestCase) -> None:
        super().startTest(test)
        LEVELS[test.id()] = "passed"


runner = unittest.TextTestRunner(io.StringIO(), resultclass=Result)  # type: ignore[arg-type]
result = unittest.main(None, testRunner=runner, exit=False).result
unexpected = [(test, "") for test in result.unexpectedSuccesses]
for level, entries in ("skipped", result.skipped), ("failed", result.failures + unexpected), ("error", result.errors):
    for test, _ in entries:
        # A subtest counts for its test.
        LEVELS[getattr(test, "test_case", test).id()] = level
for name, level in LEVELS.items():
    print("\nlevel", level, name)
