"""What one index of `a[rows, columns]` picks."""

import operator
from typing import Any

import numpy as np


def is_single(index: Any) -> bool:
    return isinstance(index, int | np.integer) and not isinstance(index, bool)


def both_indices(key: Any) -> tuple[Any, Any]:
    """The index of the rows and that of the columns, also from a grid as `numpy.ix_` makes it."""
    indices = key if isinstance(key, tuple) else (key, slice(None))
    if len(indices) != 2:
        raise IndexError("a matrix takes one index or two")
    rows, columns = indices
    if any(is_single(it) or isinstance(it, slice) for it in indices):
        return rows, columns
    if np.shape(rows)[1:] == (1,) and np.shape(columns)[:-1] in ((), (1,)):
        return np.ravel(rows), np.ravel(columns)
    raise IndexError("two lists would pick single elements; write a[np.ix_(rows, columns)]")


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
