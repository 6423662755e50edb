"""How a mesh or an image reaches Dask's workers, and how long they keep it."""

import os
import threading
import time
from collections.abc import Callable
from typing import Any
from weakref import WeakValueDictionary

import dask
import dask.array as da
import numpy as np
from dask.utils import parse_timedelta

KEEP_SETTING, KEEP_DEFAULT = "isthmus.keep", "2 minutes"
MOST_KEPT = 4


class Shelf:
    """What this process has built, by key. The last few outlive their parcels for a while, so that the next
    computation finds them."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.alive: WeakValueDictionary[str, Any] = WeakValueDictionary()
        self.building = threading.Lock()
        self.kept: dict[str, tuple[float, Any]] = {}  # with their deadlines, the last used last
        self.changed = threading.Condition()
        self.is_swept = False

    def find(self, key: str, build: Callable[[], Any]) -> Any:
        with self.building:
            if (found := self.alive.get(key)) is None:
                found = self.alive[key] = build()
            return found

    def keep(self, key: str, built: Any, seconds: float) -> None:
        with self.changed:
            self.kept.pop(key, None)
            self.kept[key] = time.monotonic() + seconds, built
            if len(self.kept) > MOST_KEPT:
                del self.kept[next(iter(self.kept))]
            if not self.is_swept:
                threading.Thread(target=self.sweep, name="isthmus-shelf", daemon=True).start()
                self.is_swept = True
            self.changed.notify()

    def sweep(self) -> None:
        with self.changed:
            while self.kept:
                key = min(self.kept, key=lambda each: self.kept[each][0])
                if (left := self.kept[key][0] - time.monotonic()) > 0:
                    self.changed.wait(min(left, threading.TIMEOUT_MAX))
                else:
                    del self.kept[key]
            self.is_swept = False


shelf = Shelf()
os.register_at_fork(after_in_child=shelf.reset)  # a child has neither the sweeper nor its parent's GPU


class Parcel:
    """The plain contents of a mesh or an image, and the function that builds it from them.

    It is one node of a graph, so Dask moves it once to each worker, and again if one dies. Unpickling builds
    nothing, since the scheduler unpickles graphs too. `key` must determine what is built. `original` serves
    the tasks that run in this process.
    """

    def __init__(
        self, key: str, build: Callable[..., Any], contents: dict[str, Any], original: Any = None
    ) -> None:
        self.key, self.build, self.contents, self.built = key, build, contents, original
        self.keep_seconds: float = parse_timedelta(dask.config.get(KEEP_SETTING, KEEP_DEFAULT)) or 0
        self.has_travelled = False
        if original is not None:
            shelf.alive.setdefault(key, original)

    def open(self) -> Any:
        if self.built is None:
            self.built = shelf.find(self.key, lambda: self.build(**self.contents))
        if self.has_travelled:
            shelf.keep(self.key, self.built, self.keep_seconds)
        return self.built

    def as_array(self) -> Any:
        """One with no axes, whose only block is the parcel."""
        return da.Array({(self.key,): self}, self.key, (), meta=np.empty((), object))

    def __dask_tokenize__(self) -> str:
        return self.key

    def __sizeof__(self) -> int:
        """The scheduler weighs transfers by it."""
        return sum(each.nbytes for each in self.contents.values() if isinstance(each, np.ndarray))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"built": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, has_travelled=True)
