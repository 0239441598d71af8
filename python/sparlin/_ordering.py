"""Orders of a square matrix's rows and columns. `a[order][:, order]` applies one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._matrix import csr


def _order(graph: Any, method: str) -> NDArray[np.int32]:
    return _core.order(csr(graph, device="cpu")._by_rows(), method)


def reverse_cuthill_mckee(graph: Any, symmetric_mode: bool = False) -> NDArray[np.int32]:
    """An order that brings the entries near the diagonal. Symmetry is found without being told.

    >>> a = sparlin.csr([[1, 0, 1], [0, 1, 0], [1, 0, 1]])
    >>> order = sparlin.reverse_cuthill_mckee(a)
    >>> int(a[order][:, order][0, 2])
    0
    """
    return _order(graph, "rcm")


def amd(graph: Any) -> NDArray[np.int32]:
    """An order by approximate minimum degree, in which the factors have little fill."""
    return _order(graph, "amd")


def nested_dissection(graph: Any) -> NDArray[np.int32]:
    """An order that takes longer to find than `amd`, and gives large meshes less fill."""
    return _order(graph, "dissection")
