"""Where things lie while packing. componentize-py numbers the folders that it is given, in order."""

import os

STDLIB = "/python"
PROJECT = "/0"
#: Holds this package, and the files by which it talks to `teebox pack`.
EXCHANGE = "/1"

with open(f"{EXCHANGE}/folder.txt", encoding="utf-8") as _file:
    #: The folder that the user named: the project, or a folder of tests in it.
    FOLDER = os.path.normpath(os.path.join(PROJECT, _file.read()))


def in_project(path: str) -> bool:
    return path == PROJECT or path.startswith(f"{PROJECT}/")


def shown(path: str) -> str:
    """The path as the user knows it."""
    return os.path.relpath(path, FOLDER) if in_project(path) else path


def files_below(path: str) -> list[str]:
    found = (f"{folder}/{name}" for folder, _, names in os.walk(path) for name in names)
    return [path] if os.path.isfile(path) else sorted(found)
