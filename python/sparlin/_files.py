"""Reading and writing matrices."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from ._dtypes import EXACT_BELOW, check_exact, is_whole, peak, working_type
from ._matrix import csr, is_matrix


def read(path: str | PathLike[str]) -> Any:
    """Reads a Matrix Market file, a .npz or .npy file, a table or an edge list, even if compressed.

    A sparse file gives a `csr`, and a dense one a NumPy array, which is a vector if it has one column.
    Values have double precision, or are int64 if the file says that they are integers.
    """
    content, has_integers = _core.read(path)
    if isinstance(content, _core.Matrix):
        values = content.arrays()[0]
        matrix: Any = csr._of(content, values.dtype)
    else:
        values = matrix = content[:, 0] if content.shape[1] == 1 else content
    return matrix.astype(np.int64) if has_integers and peak(values) < EXACT_BELOW else matrix


def write(path: str | PathLike[str], a: Any) -> None:
    """Writes a sparse matrix or an array in the format that the name ends in, whole or not at all."""
    can_say_integer = not {".mtx", ".mm"}.isdisjoint(Path(path).suffixes)
    if is_matrix(a):
        matrix = csr(a, device="cpu")
        _core.write_sparse(path, matrix._by_rows(), can_say_integer and is_whole(matrix.dtype))
        return
    array = np.asarray(a)
    if is_whole(array.dtype):
        check_exact(peak(array))
    values = array.astype(working_type(array.dtype), copy=False)
    _core.write_dense(path, values, can_say_integer and is_whole(array.dtype))
