"""The bindings that componentize-py generates from the WIT contract."""

from wit_world.imports import teebox_recorder as recorder  # type: ignore[import-not-found]
from wit_world.imports import teebox_types as types

__all__ = ["recorder", "types"]
