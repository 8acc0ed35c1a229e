"""Makes the snapshot behave like an interpreter that has just imported the user's modules."""

import contextlib
import functools
import gc
import os
import random
import sys
from collections.abc import Callable, Iterator
from typing import Any

from . import imports
from .layout import FOLDER, PROJECT

#: Puts back what componentize-py resets when an instance starts.
RESTORERS: list[Callable[[], object]] = []


@contextlib.contextmanager
def loading() -> Iterator[None]:
    """Surrounds the import of the user's modules."""
    sys.dont_write_bytecode = True
    sys.path.remove(PROJECT)
    sys.path.insert(0, PROJECT)
    if os.path.isdir(f"{PROJECT}/src") and not os.path.exists(f"{PROJECT}/src/__init__.py"):
        sys.path.insert(1, f"{PROJECT}/src")
    os.chdir(FOLDER)
    environment = dict(os.environ)
    seed, seeds = random.seed, []

    def noting_seed(a: Any = None, version: int = 2) -> None:
        seeds.append(a)
        seed(a, version)

    random.seed = noting_seed
    yield
    random.seed = seed

    if seeds and seeds[-1] is not None:
        RESTORERS.append(functools.partial(random.setstate, random.getstate()))
    for name, value in os.environ.items() - environment.items():
        RESTORERS.append(functools.partial(os.environ.setdefault, name, value))
    imports.preload_stdlib()
    if "tempfile" in sys.modules:
        # While packing there is no /tmp, so it may have settled on another folder.
        vars(sys.modules["tempfile"])["tempdir"] = None
    if "asyncio" in sys.modules:
        _let_event_loops_run()


def _let_event_loops_run() -> None:
    """An event loop wants a socket pair, which WASI lacks, only so that other threads and signals can wake it."""
    loop = sys.modules["asyncio.selector_events"].BaseSelectorEventLoop
    loop._make_self_pipe = loop._close_self_pipe = loop._write_to_self = lambda _: None


def finish() -> None:
    """A page of the snapshot is copied when an instance first writes to it, and a collection would write to all."""
    gc.collect()
    gc.freeze()
