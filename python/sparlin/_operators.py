"""Matrices, preconditioners and SciPy's linear operators, as the compiled solvers take them."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from ._dtypes import Dtype
from ._inverse import Inverse
from ._matrix import csr


def operator_of(given: Any, beside: Any = None) -> Any:
    """A matrix, an inverse or a `LinearOperator`. A new matrix goes to the device of the one `beside`."""
    if isinstance(given, csr | Inverse | LinearOperator):
        return given
    if hasattr(given, "matvec"):
        return aslinearoperator(given)
    return beside._beside(given) if isinstance(beside, csr) else csr(given)


def gpu_of_operator(operator: Any) -> int | None:
    return operator._stored.gpu if isinstance(operator, csr) else getattr(operator, "_gpu", None)


def check_square(name: str, operator: Any, side: int | None = None) -> int:
    side = int(operator.shape[0]) if side is None else side
    if tuple(operator.shape) != (side, side):
        raise ValueError(f"{name} has the shape {operator.shape}, but must have {(side, side)}")
    return side


def count_of(name: str, given: Any) -> int | None:
    if given is not None and not (isinstance(given, Real) and 1 <= float(given) < 2**63):
        raise ValueError(f"{name} must be a number from 1 up, but is {given!r}")
    return None if given is None else int(float(given))


def compiled(operator: Any, dtype: Dtype) -> Any:
    if isinstance(operator, csr):
        return operator._by_rows(dtype)
    if isinstance(operator, Inverse) and operator.dtype == dtype:
        return operator._held
    linear = aslinearoperator(operator)

    def flat(times_vector: Any, times_matrix: Any) -> Callable[[NDArray[Any]], NDArray[Any]]:
        def apply(x: NDArray[Any]) -> NDArray[Any]:
            image = times_vector(x[:, 0]) if x.shape[1] == 1 else times_matrix(x)
            return np.asarray(image).astype(dtype, casting="same_kind", copy=False).ravel()

        return apply

    return linear.shape, flat(linear.matvec, linear.matmat), flat(linear.rmatvec, linear.rmatmat)
