"""The `teebox:plugin/suite` export, over a folder of unittest tests."""

import collections
import sys
import unittest
from typing import Any

from . import imports, snapshot
from .contract import types
from .discovery import discover, place_of
from .result import Result, location, valid


def _describe(tests: list[unittest.TestCase]) -> list[Any]:
    seen: collections.Counter[str] = collections.Counter()
    described = []
    for test in tests:
        name = valid(test.id())
        seen[name] += 1
        # A class that two modules import is run twice, under one id.
        unique = name if seen[name] == 1 else f"{name} ({seen[name]})"
        description = valid(test.shortDescription() or "")
        info = types.TestInfo(unique, description, location(place_of(test)), None, None, None)
        described.append(types.SuiteTest(info, None))
    return described


def _run(test: unittest.TestCase, result: Result) -> Any:
    try:
        # It is the suite that runs the fixtures of class and module.
        unittest.TestSuite((test,)).run(result)
    except BaseException:  # noqa: BLE001
        result.addError(test, sys.exc_info())
    return result.outcome()


def _warm_up() -> None:
    """Lets the interpreter fill its caches and specialise unittest's code now, and not in each instance."""

    class Passing(unittest.TestCase):
        def runTest(self) -> None:
            self.assertEqual(1, 1)
            self.assertTrue(1)

    # Running a suite would use up the cleanups that the user's modules added on import.
    cleanups = vars(unittest.case)["_module_cleanups"]
    kept, cleanups[:] = cleanups[:], []
    for _ in range(100):
        _run(Passing(), Result())
    cleanups[:] = kept


with snapshot.loading():
    _TESTS = discover()
    _DESCRIBED = _describe(_TESTS)
imports.export_libraries()
_warm_up()
snapshot.finish()


class TeeboxSuite:
    def describe(self) -> Any:
        return types.SuiteInfo(len(_TESTS), False, types.TeardownKind.NONE, None)

    def tests(self, first: int, count: int) -> list[Any]:
        return _DESCRIBED[first : first + count]

    def setup(self) -> Any:
        return types.Outcome_Passed()

    def teardown(self) -> Any:
        return types.Outcome_Passed()

    def run(self, index: int) -> Any:
        while snapshot.RESTORERS:
            snapshot.RESTORERS.pop()()
        return _run(_TESTS[index], Result())
