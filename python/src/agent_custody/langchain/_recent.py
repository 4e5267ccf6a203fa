import threading
from collections import OrderedDict
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """A map that forgets its oldest keys, for any thread."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._items: OrderedDict[object, T] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: object) -> T | None:
        return self._items.get(key)

    def setdefault(self, key: object, value: T) -> T:
        with self._lock:
            kept = self._items.setdefault(key, value)
            if len(self._items) > self._size:
                self._items.popitem(last=False)
            return kept

    def pop(self, key: object) -> T | None:
        with self._lock:
            return self._items.pop(key, None)
