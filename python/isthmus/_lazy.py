"""Telling Dask's collections from other arguments, without importing Dask."""

import sys

eager_kinds: set[type] = set()


def is_lazy(*sources: object) -> bool:
    """Whether any is one of Dask's collections, or a dict with one as a column. Every query asks this."""
    if "dask" not in sys.modules:
        return False
    for source in sources:
        if (kind := type(source)) in eager_kinds:
            continue
        if isinstance(source, dict):
            if is_lazy(*source.values()):
                return True
        elif hasattr(kind, "__dask_graph__") and any(map(is_of_dask, kind.__mro__)):
            return True
        else:
            eager_kinds.add(kind)
    return False


def is_of_dask(kind: type) -> bool:
    return kind.__module__.partition(".")[0] == "dask"
