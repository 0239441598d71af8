"""Products of which only some entries are wanted."""

from typing import Any

from . import _core
from ._dense import Operand, library_of
from ._dtypes import working_type
from ._matrix import csr


def masked_matmul(a: Any, b: Any, mask: Any) -> csr:
    """The entries of the sparse product `a @ b` at the places that `mask` stores.

    This counts the triangles of a graph:

    >>> lower = sparlin.csr(np.tri(4, k=-1))
    >>> float(sparlin.masked_matmul(lower, lower, mask=lower).sum())
    4.0
    """
    left = csr(a)
    return left._times_matrix(left._beside(b), left._beside(mask))


def sampled_matmul(x: Any, y: Any, mask: Any) -> csr:
    """The entries of the dense product `x @ y` at the places that `mask` stores, as floats.

    >>> x = np.array([[1.0, 2.0], [3.0, 4.0]])
    >>> sparlin.sampled_matmul(x, x.T, mask=scipy.sparse.eye_array(2)).data
    array([ 5., 25.])
    """
    pattern = csr(mask)
    if library_of(x) is not library_of(y):
        raise TypeError("x and y must be arrays of one library")
    left = Operand(x, "x", pattern.shape[0])
    if left.array.ndim != 2:
        raise ValueError("x must have two dimensions")
    right = Operand(y, "y", left.array.shape[1])
    dtype = working_type(left.dtype, right.dtype)
    left.convert(dtype)
    right.convert(dtype)
    sampled = _core.sampled_product(
        pattern._by_rows(dtype), left.lent(), right.lent(), left.stream()
    )
    return csr._of(sampled, dtype)
