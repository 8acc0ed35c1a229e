"""Finds tests as `python -m unittest discover` does, in folders that are no packages too."""

import inspect
import os
import traceback
import unittest
from collections.abc import Iterator

from .layout import FOLDER, PROJECT, files_below, in_project, shown


def _is_test_file(path: str) -> bool:
    name = os.path.basename(path)
    if name.endswith("_test.py") and not name.startswith("test"):
        # A script may have such a name, and importing would run it.
        with open(path, "rb") as file:
            return b"TestCase" in file.read()
    return name.startswith("test") and name.endswith(".py")


class _Loader(unittest.TestLoader):
    def _match_path(self, path: str, full_path: str, pattern: str) -> bool:
        return _is_test_file(full_path) if pattern == "test*.py" else super()._match_path(path, full_path, pattern)


class _Undiscovered(unittest.TestCase):
    """Stands for the tests of a folder in which discovery broke."""

    def __init__(self, folder: str) -> None:
        super().__init__()
        self._name = f"discover({shown(folder)})"
        self._why = traceback.format_exc()

    def id(self) -> str:
        return self._name

    def runTest(self) -> None:
        raise ImportError(f"cannot discover tests; if two files share a name, add __init__.py files\n{self._why}")


def _import_root(path: str) -> str:
    """The nearest folder above that is no package."""
    folder = os.path.dirname(path)
    return _import_root(folder) if folder != PROJECT and os.path.exists(f"{folder}/__init__.py") else folder


def _flatten(test: unittest.TestCase | unittest.TestSuite) -> Iterator[unittest.TestCase]:
    if isinstance(test, unittest.BaseTestSuite):
        for child in test:
            yield from _flatten(child)
    else:
        yield test


def discover() -> list[unittest.TestCase]:
    tests: list[unittest.TestCase] = []
    for root in sorted({_import_root(path) for path in files_below(FOLDER) if _is_test_file(path)}):
        start = max(root, FOLDER, key=len)
        try:
            tests += _flatten(_Loader().discover(start, top_level_dir=root))
        except (Exception, SystemExit):  # noqa: BLE001
            tests.append(_Undiscovered(start))
    return tests


def place_of(test: unittest.TestCase) -> tuple[str, int] | None:
    method = inspect.unwrap(getattr(type(test), getattr(test, "_testMethodName", ""), place_of))
    code = getattr(method, "__code__", None)
    return (shown(code.co_filename), code.co_firstlineno) if code and in_project(code.co_filename) else None
