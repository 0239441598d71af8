"""Krylov methods, least squares and multigrid."""

from collections.abc import Callable
from math import prod
from numbers import Real
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse
from scipy.sparse.linalg import aslinearoperator

from . import _core
from ._dense import Operand
from ._dtypes import working_type
from ._inverse import Inverse
from ._matrix import csr
from ._operators import check_square, compiled, count_of, gpu_of_operator, operator_of

Callback: TypeAlias = Callable[[float], object] | None


class Multigrid(Inverse):
    """An algebraic multigrid preconditioner, as `amg` makes it. Printing it shows its levels."""

    __module__ = "sparlin"

    def __repr__(self) -> str:
        return f"<sparlin.Multigrid of shape {self.shape}>\n{self._held.description}"


def amg(
    A: Any, B: Any = None, *, blocksize: int | None = None, cycle: Literal["V", "W"] = "V"
) -> Multigrid:
    """A preconditioner for a definite matrix, with which iterations do not grow with the grid.

    For a system of equations such as elasticity, give the unknowns of a node as `blocksize`, and
    the motions that cost no energy as the columns of `B`.

    >>> a = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(999, 999))
    >>> x, info = scipy.sparse.linalg.cg(a, np.ones(999), M=sparlin.amg(a), maxiter=20)
    >>> info
    0
    """
    if cycle not in ("V", "W"):
        raise ValueError(f"the cycle must be 'V' or 'W', not {cycle!r}")
    matrix = csr(A)
    space = None if B is None else np.asarray(B)
    dtype = working_type(matrix.dtype)
    if space is not None:
        space = space.astype(dtype, casting="same_kind", copy=False)
    stored = matrix._by_rows()
    return Multigrid(_core.Inverse.multigrid(stored, space, blocksize, cycle == "W"), stored, dtype)


def _length(x: Any) -> float:
    largest = float(abs(x).max()) if 0 not in x.shape else 0.0
    return largest * float((abs(x / largest) ** 2).sum()) ** 0.5 if largest > 0 else largest


def _iterate(a: Any, m: Any, b: Any, x0: Any, atol: float, **call: Any) -> tuple[Any, str, int]:
    given = Operand(b, "b", a.shape[0])
    guess = None if x0 is None else Operand(x0, "x0", a.shape[1])
    dtype = working_type(*(it.dtype for it in (a, given) if it.dtype is not None))
    if any(it is not None and it.dtype is not None and it.dtype.kind == "c" for it in (m, guess)):
        dtype = working_type(dtype, np.dtype(np.complex64))
    if not (isinstance(atol, Real) and atol >= 0):
        raise ValueError(f"atol must be a number, zero or more, but is {atol!r}")
    call["maxiter"] = count_of("maxiter", call["maxiter"])
    # SciPy takes a single column for a vector.
    if given.array.ndim == 2 and given.array.shape[1] == 1:
        given.array = given.array[:, 0]
    given.convert(dtype)
    if guess is not None:
        if guess.library is not given.library:
            raise TypeError("b and x0 must be arrays of one library")
        if prod(guess.array.shape[1:]) != prod(given.array.shape[1:]):
            raise ValueError("b and x0 must have the same number of columns")
        guess.convert(dtype)
    if atol > 0:
        longest = max(
            map(_length, given.array.T if given.array.ndim == 2 else [given.array]), default=0
        )
        call["rtol"] = max(call["rtol"], atol / longest if atol < longest else 1.0)
    preconditioner = None if m is None else compiled(m, dtype)
    call = {"restart": 0, "damp": 0.0, **call, "gpu": gpu_of_operator(a)}
    call |= {"a": compiled(a, dtype), "m": preconditioner}
    x, start = given.empty(a.shape[1]), None if guess is None else guess.lent()
    ending = _core.iterate(call, given.lent(), start, given.library.lend(x), given.stream())
    return x, *ending


def _krylov(A: Any, M: Any, b: Any, x0: Any, atol: float, **call: Any) -> tuple[Any, int]:
    a = operator_of(A)
    m, side = None if M is None else operator_of(M, a), check_square("A", a)
    if m is not None:
        check_square("M", m, side)
    call["rtol"] = min(call["rtol"], 1.0)
    if call["maxiter"] is None:
        call["maxiter"] = 10 * max(side, 10) * call.get("restart", 1)
    x, ending, iterations = _iterate(a, m, b, x0, atol, **call)
    return x, {"converged": 0, "breakdown": -1}.get(ending, max(iterations, 1))


def cg(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> tuple[Any, int]:
    """Conjugate gradients, for a Hermitian definite A. It returns x and a code, as SciPy's does.

    The code is 0 on convergence, -1 after a breakdown, and else the number of iterations. A and M
    may be matrices or linear operators, and b may have several columns. After each iteration,
    `callback` gets the relative residual, and not x as SciPy's does.

    >>> a = sparlin.csr([[4.0, 1.0], [1.0, 3.0]])
    >>> sparlin.cg(a, [5, 4], M=sparlin.amg(a))
    (array([1., 1.]), 0)
    """
    return _krylov(A, M, b, x0, atol, method="cg", rtol=rtol, maxiter=maxiter, callback=callback)


def minres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> tuple[Any, int]:
    """MINRES, for a Hermitian A that may be indefinite, less `shift` times the identity. See `cg`."""
    if shift != 0:
        A = operator_of(A)
        moved = scipy.sparse.eye_array(check_square("A", A), dtype=working_type(A.dtype)) * shift
        A = A - moved if isinstance(A, csr) else aslinearoperator(A) - aslinearoperator(moved)
    return _krylov(A, M, b, x0, 0.0, method="minres", rtol=rtol, maxiter=maxiter, callback=callback)


def bicgstab(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
) -> tuple[Any, int]:
    """BiCGStab, for any square A. See `cg`."""
    call = {"rtol": rtol, "maxiter": maxiter, "callback": callback}
    return _krylov(A, M, b, x0, atol, method="bicgstab", **call)


def gmres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    callback_type: Literal["pr_norm"] | None = None,
) -> tuple[Any, int]:
    """GMRES, for any square A. `maxiter` counts cycles of `restart` iterations. See `cg`."""
    if callback_type not in (None, "pr_norm"):
        raise NotImplementedError("a callback gets the relative residual, which is 'pr_norm'")
    restart = count_of("restart", restart) or 20
    most = None if maxiter is None else maxiter * restart
    call = {"rtol": rtol, "restart": restart, "maxiter": most, "callback": callback}
    return _krylov(A, M, b, x0, atol, method="gmres", **call)


class LeastSquares(NamedTuple):
    """What `lsmr` returns, in SciPy's order. The two estimates of A that SciPy adds are NaN."""

    x: Any
    istop: int
    """0 if x = 0 is the solution, 1 if x solves the system, 2 if it is least, and 7 if unconverged."""
    itn: int
    normr: float
    normar: float
    norma: float
    conda: float
    normx: float


def lsmr(
    A: Any,
    b: Any,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float | None = None,
    maxiter: int | None = None,
    *,
    x0: Any = None,
) -> LeastSquares:
    """The x that makes ‖A @ x - b‖² + ‖damp * x‖² least, to the smaller of the two tolerances.

    It never stops early for a large condition, so `conlim` has no effect.

    >>> sparlin.lsmr(sparlin.csr([[1, 0], [1, 1], [1, 2]]), [1, 3, 5]).x
    array([1., 2.])
    """
    a, tolerance = operator_of(A), min(atol, btol)
    call = {"rtol": tolerance, "maxiter": maxiter, "damp": damp, "callback": None}
    x, ending, iterations = _iterate(a, None, b, x0, 0.0, method="lsmr", **call)
    image = a @ x
    given = Operand(b, "b", a.shape[0]).array.reshape(image.shape)
    residual, normx = given - image, _length(x)
    normr = float(np.hypot(_length(residual), damp * normx))
    slope = (
        a.rmatvec(residual) if x.ndim == 1 or isinstance(a, csr) else a.H @ residual
    ) - damp**2 * x
    is_solved = normr <= tolerance * _length(given)
    istop = 7 if ending != "converged" else 0 if normx == 0 else 1 if is_solved else 2
    return LeastSquares(x, istop, iterations, normr, _length(slope), np.nan, np.nan, normx)
