"""Tells when an error comes from something that the sandbox lacks."""

import re
import sys

from .imports import NATIVE

_NO_PROCESSES = (
    r"does not support processes|module '(os|posix)' has no attribute '(fork|system|exec\w+|spawn\w+|kill|pipe)'"
    r"|No module named '_(multiprocessing|posixshmem|posixsubprocess)'"
)
_CAUSES = (
    (r"RuntimeError: can't start new thread", "threads, which WebAssembly tests do not have"),
    (_NO_PROCESSES, "processes, which WebAssembly tests do not have"),
    (r"Error: \[Errno 6[39]\]", "to write files, and in the sandbox all but /tmp is read-only"),
    (r"OSError: \[Errno 58\]", "a service of the system that WebAssembly tests do not have"),
)


def cause(traceback: str) -> str | None:
    """Goes by the text, since that is all that unittest keeps of a failed import."""
    for pattern, need in _CAUSES:
        if re.search(pattern, traceback):
            return f"the test needs {need}"
    for module in re.findall(r"^ModuleNotFoundError: No module named '(\w+)", traceback, re.MULTILINE):
        if module in sys.stdlib_module_names:
            return f"the test needs the module {module}, which Python for WebAssembly does not have"
        if module.lower() in NATIVE:
            return f"the test needs {module}, whose native code cannot run in WebAssembly"
    return None
