"""The functions of the interface `store`. componentize-py looks for its resource in `store.py`."""

import store


class Store:
    def capacity(self) -> int:
        return store.capacity()
