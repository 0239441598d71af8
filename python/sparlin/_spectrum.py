"""A few eigenvalues of a Hermitian matrix, and singular values of any."""

from typing import Any, Literal

import numpy as np
import scipy.linalg
from numpy.typing import NDArray
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from . import _core
from ._dtypes import Dtype, working_type
from ._inverse import real_type
from ._matrix import csr
from ._operators import check_square, compiled, count_of, gpu_of_operator, operator_of

# SciPy asks for all that rounding allows with a tolerance of zero.
LEAST_ROUNDINGS = 256


def _search(a: Any, dtype: Dtype, k: int, tol: float | None, maxiter: int | None) -> dict[str, Any]:
    if not 0 < k <= min(a.shape):
        raise ValueError(f"k must be from 1 to {min(a.shape)}, but is {k}")
    maxiter = count_of("maxiter", maxiter)
    if tol is not None:
        if not 0 <= tol < np.inf:
            raise ValueError(f"tol must be finite and zero or more, but is {tol}")
        tol = max(tol, LEAST_ROUNDINGS * float(np.finfo(dtype).eps))
    return {"a": compiled(a, dtype), "gpu": gpu_of_operator(a), "tol": tol, "maxiter": maxiter}


def _converged(found: tuple[list[float], bool], dtype: Dtype) -> NDArray[Any]:
    if not found[1]:
        raise np.linalg.LinAlgError("the values did not converge; raise maxiter or tol")
    return np.array(found[0], real_type(dtype))


def _is_dominant(a: Any) -> bool:
    """Whether Gershgorin's discs show at a glance that no eigenvalue is negative."""
    if not isinstance(a, csr):
        return False
    sums = abs(a.astype(working_type(a.dtype))).sum(1)
    return bool(
        (2 * a.diagonal().real.astype(float) >= sums * (1 - 8 * np.finfo(sums.dtype).eps)).all()
    )


def _largest_within(a: Any, m: Any, parts: list[Any], k: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """The pairs of largest magnitude, which the columns of the `parts` must span."""
    dtype = parts[0].dtype
    basis = np.linalg.qr(np.hstack(parts).astype(np.result_type(dtype, float)))[0]
    projected = basis.conj().T @ (a @ basis)
    if (
        abs(projected - projected.conj().T).max()
        > np.finfo(dtype).eps ** 0.5 * abs(projected).max()
    ):
        raise ValueError("A is not symmetric (Hermitian); ask for its singular values")
    values, weights = scipy.linalg.eigh(
        projected, None if m is None else basis.conj().T @ (m @ basis)
    )
    chosen = np.sort(np.argsort(-abs(values), kind="stable")[:k])
    return values[chosen].astype(real_type(dtype)), (basis @ weights[:, chosen]).astype(dtype)


def _as_its_own_adjoint(a: Any) -> Any:
    if isinstance(a, csr):
        return a
    linear = aslinearoperator(a)
    return LinearOperator(
        a.shape, linear.matvec, linear.matvec, linear.matmat, a.dtype, linear.matmat
    )


def eigsh(
    A: Any,
    k: int = 6,
    M: Any = None,
    sigma: float | None = None,
    which: Literal["LM", "SM", "LA", "SA"] = "LM",
    v0: Any = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float | None = None,
    return_eigenvectors: bool = True,
) -> Any:
    """k values of `A @ x = value * M @ x` in ascending order, and their vectors as columns.

    `which` asks for the largest or smallest in magnitude ("LM", "SM") or algebraically ("LA", "SA").
    With `sigma` they are the nearest to it. A repeated value comes back repeated. `tol` bounds the
    residuals, and is 1e-8 or in single precision 1e-4; the values are far more exact.
    `v0` and `ncv` are hints for ARPACK, and have no effect.

    >>> sparlin.eigsh(scipy.sparse.diags_array([3.0, 1.0, 1.0, 5.0]), 3, which="SA")[0]
    array([1., 1., 3.])
    """
    a = operator_of(A)
    m, rows = None if M is None else operator_of(M, a), check_square("A", a)
    if m is not None:
        check_square("M", m, rows)
    if which not in ("LM", "SM", "LA", "SA") or (sigma is not None and which != "LM"):
        raise NotImplementedError("which must be 'LM', 'SM', 'LA' or 'SA', and with sigma 'LM'")
    if (sigma is not None or which == "SM") and not all(
        isinstance(it, csr | None) for it in (a, m)
    ):
        raise NotImplementedError("values inside the spectrum need matrices, and not operators")
    if sigma is not None and not np.isfinite(sigma):
        raise ValueError(f"sigma must be finite, but is {sigma}")
    dtype = working_type(*(it.dtype for it in (a, m) if it is not None))
    search, mass = _search(a, dtype, k, tol, maxiter), None if m is None else compiled(m, dtype)

    def nearest(target: float) -> tuple[NDArray[Any], NDArray[Any]]:
        vectors = np.empty((rows, k), dtype)
        return _converged(_core.eigenpairs(search, mass, target, vectors), dtype), vectors

    if sigma is not None or which != "LM" or _is_dominant(a):
        target = {"SM": 0.0, "SA": -np.inf}.get(which, np.inf) if sigma is None else sigma
        values, vectors = nearest(target)
    elif m is None:
        # The singular values are the magnitudes, so no work goes to an end that is not wanted.
        u, _, vh = svds(_as_its_own_adjoint(a), k, tol=tol, maxiter=maxiter)
        values, vectors = _largest_within(a, m, [u, vh.conj().T], k)
    else:
        values, vectors = _largest_within(a, m, [nearest(end)[1] for end in (np.inf, -np.inf)], k)
    return (values, vectors) if return_eigenvectors else values


def svds(
    A: Any,
    k: int = 6,
    ncv: int | None = None,
    tol: float | None = None,
    which: Literal["LM"] = "LM",
    v0: Any = None,
    maxiter: int | None = None,
    return_singular_vectors: bool | Literal["u", "vh"] = True,
) -> Any:
    """The k largest singular triplets as `u, s, vh`, with s ascending as in SciPy. See `eigsh`.

    >>> sparlin.svds(sparlin.csr([[3, 0], [0, 2], [4, 0]]), 1)[1]
    array([5.])
    """
    if which != "LM":
        raise NotImplementedError("only the largest singular values can be found")
    if return_singular_vectors not in (True, False, "u", "vh"):
        raise ValueError("return_singular_vectors must be True, False, 'u' or 'vh'")
    a = operator_of(A)
    dtype = working_type(a.dtype)
    search = _search(a, dtype, k, tol, maxiter)
    u, v = (np.empty((side, k), dtype) for side in a.shape)
    values = _converged(_core.singular_triplets(search, u, v), dtype)[::-1].copy()
    if not return_singular_vectors:
        return values
    left = None if return_singular_vectors == "vh" else u[:, ::-1].copy()
    return left, values, None if return_singular_vectors == "u" else v[:, ::-1].T.conj().copy()
