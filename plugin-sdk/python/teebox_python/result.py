"""Turns what unittest says of one test into findings and an outcome."""

import re
import unittest
from typing import TYPE_CHECKING, Any

from . import lacking
from .contract import recorder, types
from .discovery import place_of
from .layout import PROJECT, shown

if TYPE_CHECKING:
    from _typeshed import OptExcInfo

_FRAME = re.compile(rf'File "({PROJECT}/[^"]*)", line (\d+)')
_PASSED = types.Outcome_Passed()


def location(place: tuple[str, int] | None) -> Any:
    return place and types.Location(*place)


class Result(unittest.TestResult):
    """The class holds the state at the start, so that a test that passes writes little."""

    passed = failed = broke = False
    skip_reason: str | None = None

    def outcome(self) -> Any:
        if self.broke:
            return types.Outcome_Error()
        if self.failed:
            return types.Outcome_Failed()
        if self.passed:
            return _PASSED
        if self.skip_reason is not None:
            return types.Outcome_Skipped(self.skip_reason)
        recorder.report(types.Finding(types.Severity.ERROR, "unittest gave the test no result", "", None))
        return types.Outcome_Error()

    def startTest(self, test: unittest.TestCase) -> None:
        pass

    def stopTest(self, test: unittest.TestCase) -> None:
        pass

    def addDuration(self, test: unittest.TestCase, elapsed: float) -> None:
        pass

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.passed = True

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.skip_reason = valid(str(reason)) or "skipped"

    def addFailure(self, test: unittest.TestCase, err: "OptExcInfo") -> None:
        self.failed = True
        self._report(types.Severity.FAILED, test, err)

    def addError(self, test: unittest.TestCase, err: "OptExcInfo") -> None:
        self.broke = True
        self._report(types.Severity.ERROR, test, err)

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: "OptExcInfo | None") -> None:
        if err is None:
            # Counts where other subtests are skipped, for then unittest does not call `addSuccess`.
            self.passed = True
        elif isinstance(err[1], test.failureException):
            self.addFailure(subtest, err)
        else:
            self.addError(subtest, err)

    def addExpectedFailure(self, test: unittest.TestCase, err: "OptExcInfo") -> None:
        traceback = self._traceback(test, err)
        if lacking.cause(traceback):
            self.addError(test, err)
        else:
            self.passed = True
            recorder.log(f"failed, as expected:\n{_for_user(traceback)}")

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self.failed = True
        message = "unexpected success: the test is marked expectedFailure"
        recorder.report(types.Finding(types.Severity.FAILED, message, "", location(place_of(test))))

    def _traceback(self, test: unittest.TestCase, err: "OptExcInfo") -> str:
        # unittest's own form, without its frames.
        return valid(self._exc_info_to_string(err, test))  # type: ignore[attr-defined]

    def _report(self, severity: Any, test: unittest.TestCase, err: "OptExcInfo") -> None:
        traceback = self._traceback(test, err)
        parts = (lacking.cause(traceback), _step(test), _headline(err[1]))
        frames = _FRAME.findall(traceback)
        place = (shown(frames[-1][0]), int(frames[-1][1])) if frames else place_of(test)
        message = valid(": ".join(part for part in parts if part))
        recorder.report(types.Finding(severity, message, _for_user(traceback), location(place)))


def _step(test: object) -> str:
    """Names the subtest or the fixture, if it was one of these."""
    if hasattr(test, "_subDescription"):
        return f"subTest {test._subDescription()}"
    return "" if isinstance(test, unittest.TestCase) else str(test)


def _headline(error: BaseException | None) -> str:
    try:
        lines = str(error).strip().splitlines()
    except Exception:  # noqa: BLE001
        lines = []
    if lines and lines[0].startswith("Failed to import test module"):
        return f"{lines[0]}: {lines[-1]}"
    return ": ".join([type(error).__name__, *lines[:1]])


def _for_user(traceback: str) -> str:
    return _FRAME.sub(lambda frame: f'File "{shown(frame[1])}", line {frame[2]}', traceback)


def valid(text: str) -> str:
    """A lone surrogate would trap on its way to the host."""
    return text.encode(errors="backslashreplace").decode()
