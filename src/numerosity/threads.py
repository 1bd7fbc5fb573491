"""Spread work that releases the GIL over the cores, and share the process with the caller's other threads.

Plain threads are used in place of Numba's `parallel=True`, whose OpenMP runtime can clash with torch's
and does not survive a fork.
"""

import os
import re
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import pairwise
from typing import Any, TypeVar

T = TypeVar("T")

PROCESS_STATE = threading.RLock()
"""Hold this from changing something that the whole process shares, such as torch's seed, until it is put back."""


def cores() -> int:
    """The cores that this process may use. NUMEROSITY_THREADS lowers or raises the number."""
    available = os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):  # Linux, where a cluster job may get only some of the cores
        available = len(os.sched_getaffinity(0))
    return max(1, int(os.environ.get("NUMEROSITY_THREADS", available)))


def over_ranges(work: Callable[[int, int], T], total: int, grain: int) -> list[T]:
    """Call `work(start, stop)` on consecutive parts of `range(total)`, each at least `grain` long."""
    parts = max(1, min(cores(), total // grain))
    if parts == 1:
        return [work(0, total)]
    first, *rest = pairwise(total * part // parts for part in range(parts + 1))
    with ThreadPoolExecutor(parts - 1) as pool:
        others = [pool.submit(work, *part) for part in rest]
        return [work(*first), *(other.result() for other in others)]


@contextmanager
def ignoring_warnings(category: type[Warning] = Warning, message: str = "", module: str = "") -> Iterator[None]:
    """Hide the warnings that match, as `warnings.filterwarnings` matches them, until the block ends.

    `warnings.catch_warnings` puts back the whole list of filters. When two threads overlap, that loses the filters
    of one, or leaves them in place for good. This adds one filter, and takes only that one away.
    """
    entry = ("ignore", re.compile(message, re.IGNORECASE), category, re.compile(module), 0)
    filters: Any = warnings.filters
    filters.insert(0, entry)
    try:
        yield
    finally:
        with suppress(ValueError):  # the filters were reset meanwhile
            filters.remove(entry)
