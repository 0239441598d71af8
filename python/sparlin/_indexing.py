"""What one index of `a[rows, columns]` picks."""

import operator
from typing import Any

import numpy as np


def is_single(index: Any) -> bool:
    return isinstance(index, int | np.integer) and not isinstance(index, bool)


def lines(index: Any, count: int) -> Any:
    """The ends of a range, or a list, among so many rows or columns."""
    if isinstance(index, slice):
        picked = range(count)[index]
        if picked.step == 1:
            return picked.start, max(picked.start, picked.stop)
        return np.arange(picked.start, picked.stop, picked.step).astype(np.uintp)
    listed = np.array([operator.index(index)] if is_single(index) else index)
    if listed.dtype == bool and listed.shape == (count,):
        return np.flatnonzero(listed).astype(np.uintp)
    if listed.ndim != 1 or (listed.size and listed.dtype.kind not in "iu"):
        raise IndexError(
            f"an index must be an integer, a slice, a list or a mask of length {count}"
        )
    if listed.size and not -count <= int(listed.min()) <= int(listed.max()) < count:
        raise IndexError(f"an index is out of range for an axis of length {count}")
    return (listed.astype(np.int64) % max(count, 1)).astype(np.uintp)
