"""Stands for the user's `app.py`, in which componentize-py then finds the exports."""

import importlib
import sys

from . import snapshot

with snapshot.loading():
    sys.modules[__name__] = importlib.import_module("app")
snapshot.finish()
