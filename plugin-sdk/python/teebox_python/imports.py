"""Provides for the modules that are imported only once a test runs."""

import contextlib
import functools
import importlib
import importlib.machinery
import os
import re
import shutil
import sys
from collections.abc import Iterable
from typing import Any

from .layout import EXCHANGE, PROJECT, STDLIB, files_below

#: What the standard library itself imports late, on common paths.
_COMMON = (
    *("_strptime", "ast", "tokenize", "unicodedata", "unittest._log", "encodings.ascii", "encodings.latin_1"),
    *("encodings.cp1252", "encodings.unicode_escape", "encodings.utf_8_sig", "encodings.utf_16", "encodings.utf_32"),
)
#: These need a screen or an installer, or act when imported.
_USELESS = (
    *("antigravity", "config-*", "ensurepip", "idlelib", "this", "tkinter", "turtle", "turtle.py", "turtledemo"),
    *("venv", "__hello__", "__phello__", "__pycache__"),
)
_IMPORT = re.compile(rb"""^[ \t]*(?:from|import)[ \t]+(\w[\w.]*)|import(?:_module|__)\(["'](\w[\w.]*)""", re.MULTILINE)
_INDENTED_IMPORT = re.compile(rb"^[ \t]+(?:from|import)[ \t].*", re.MULTILINE)

#: Installed packages that hold compiled code for the host.
NATIVE: set[str] = set()


@functools.cache
def _named_in(path: str) -> frozenset[str]:
    with open(path, "rb") as file:
        return frozenset((statement or call).decode() for statement, call in _IMPORT.findall(file.read()))


def _imported_by(paths: Iterable[str]) -> set[str]:
    return {name for path in paths if path.endswith(".py") for name in _named_in(path)}


def _top(module: str) -> str:
    return module.partition(".")[0]


def preload_stdlib() -> None:
    """Imports the standard modules that the project names. Else each test would compile them anew."""
    for name in sorted(_imported_by(files_below(PROJECT)).union(_COMMON)):
        if _top(name) in sys.stdlib_module_names and _top(name) not in _USELESS:
            # The test that needs it will get this error itself.
            with contextlib.suppress(Exception):
                importlib.import_module(name)


def _precompile(paths: list[str]) -> None:
    """Compiles the modules that functions of loaded modules import. Importing them could have effects."""
    loaded = {vars(module).get("__file__", "") for module in list(sys.modules.values()) if type(module) is type(sys)}
    words: set[bytes] = set()
    for path in loaded.intersection(paths):
        with open(path, "rb") as file:
            words.update(re.findall(rb"\w+", b" ".join(_INDENTED_IMPORT.findall(file.read()))))
    loader: Any = importlib.machinery.SourceFileLoader
    get_code, compiled = loader.get_code, {}
    for path in set(paths) - loaded:
        name = os.path.basename(path.removesuffix("/__init__.py").removesuffix(".py"))
        if name.encode(errors="replace") in words:
            with contextlib.suppress(Exception):
                compiled[path] = loader(name, path).get_code(name)
    loader.get_code = lambda self, name: compiled.get(self.path) or get_code(self, name)


def export_libraries() -> None:
    """Hands `teebox pack` the standard library, and lists the installed packages that the project may import."""
    skip = shutil.ignore_patterns(*_USELESS)
    for folder, folders, names in os.walk(STDLIB):
        folders[:] = set(folders) - skip(folder, folders)
        os.makedirs(f"{EXCHANGE}/data{folder}")
        for name in set(names) - skip(folder, names):
            shutil.copyfile(f"{folder}/{name}", f"{EXCHANGE}/data{folder}/{name}")
    libraries = sorted(_installed_libraries())
    _precompile([path for root in (PROJECT, *libraries) for path in files_below(root) if path.endswith(".py")])
    with open(f"{EXCHANGE}/libraries.txt", "w", encoding="utf-8") as file:
        file.writelines(f"{path}\n" for path in libraries)


def _installed_libraries() -> set[str]:
    installed: dict[str, list[str]] = {}
    for site in (path for path in sys.path if path[1:].isdigit() and path not in (PROJECT, EXCHANGE)):
        for entry in os.listdir(site):
            # A package, a module, or the metadata of either.
            installed.setdefault(re.split(r"[.-]", entry)[0].lower(), []).append(f"{site}/{entry}")
    loaded = {_top(name).lower() for name in sys.modules}
    pending = loaded | {_top(name).lower() for name in _imported_by(files_below(PROJECT))}
    needed: set[str] = set()
    while pending:
        name = pending.pop()
        entries = installed.pop(name, [])
        files = [path for entry in entries for path in files_below(entry)]
        if any(path.endswith((".so", ".pyd")) for path in files):
            NATIVE.add(name)
            # Those are large, and seldom work. One that has loaded has a fallback in Python.
            if name not in loaded:
                continue
        needed.update(entries)
        library = (path for path in files if not re.search(r"/(tests?|testing)/|/conftest\.py", path))
        pending |= {_top(module).lower() for module in _imported_by(library)}
    return needed
