"""A store in memory. It knows nothing of teebox."""

from componentize_py_types import Err
from wit_world.exports.store import Error_EmptyKey, Error_Full
from wit_world.imports import store as settings

BUCKETS: dict[str, dict[str, bytes]] = {}


def capacity() -> int:
    return int(settings.get("capacity") or 100)


class Bucket:
    def __init__(self, name: str) -> None:
        self.entries = BUCKETS.setdefault(name, {})

    def get(self, key: str) -> bytes | None:
        return self.entries.get(key)

    def set(self, key: str, value: bytes) -> None:
        if not key:
            raise Err(Error_EmptyKey())
        if len(self.entries) >= capacity() and key not in self.entries:
            raise Err(Error_Full(capacity()))
        self.entries[key] = value

    def delete(self, key: str) -> bool:
        return self.entries.pop(key, None) is not None

    def keys(self, prefix: str) -> list[str]:
        return sorted(key for key in self.entries if key.startswith(prefix))
