"""Solving in one call, by substitution, and with factors that are kept."""

from typing import Any, Literal, TypeAlias

from . import _core
from ._dense import Operand
from ._dtypes import working_type
from ._inverse import Inverse, real_type
from ._matrix import csr, is_matrix

Method: TypeAlias = Literal["cholesky", "ldlt", "lu"]


def _system(A: Any, b: Any) -> tuple[_core.Matrix, Operand]:
    matrix = csr(A)
    given = Operand(csr(b).toarray() if is_matrix(b) else b, "b", matrix.shape[0])
    given.convert(working_type(matrix.dtype, given.dtype))
    return matrix._by_rows(given.dtype), given


def solve(A: Any, b: Any, *, method: Method | None = None, rtol: float | None = None) -> Any:
    """Solves `A @ x = b` by whichever method suits A, for a vector or for each column of b.

    If A is not square, x is the least-squares solution of least norm. `method` insists on a
    factorisation, and `rtol` is the tolerance of iterations if it comes to those. A singular system
    with no solution raises `numpy.linalg.LinAlgError`.

    >>> sparlin.solve(scipy.sparse.csr_array([[0, 2], [2, 1]]), [6, 5])
    array([1., 3.])
    """
    matrix, given = _system(A, b)
    return given.mapped(matrix.shape[1], _core.solve_system, matrix, method, rtol)


def solve_triangular(
    A: Any,
    b: Any,
    lower: bool = True,
    overwrite_A: bool = False,
    overwrite_b: bool = False,
    unit_diagonal: bool = False,
) -> Any:
    """Solves with the lower or the upper triangle of A. The rest of A is not read, and nothing is overwritten.

    >>> sparlin.solve_triangular(sparlin.csr([[2, 9], [1, 1]]), [2, 4])
    array([1., 3.])
    """
    matrix, given = _system(A, b)
    arguments = matrix, bool(lower), bool(unit_diagonal)
    return given.mapped(matrix.shape[1], _core.solve_triangular, *arguments)


class Factorization(Inverse):
    """The factors of a square matrix, as `factorize` makes them."""

    __module__ = "sparlin"
    _named_method: Method | None

    def solve(self, rhs: Any, trans: Literal["N", "T", "H"] = "N") -> Any:
        """Solves with A, its transpose or its conjugate transpose, to the factors' precision."""
        return self._through(rhs, self._held.solve, trans)

    __call__ = solve

    def rmatvec(self, b: Any) -> Any:
        """Solves with the conjugate transpose."""
        return self.solve(b, "H")

    def refactor(self, A: Any) -> None:
        """Takes the factors of new values. If the pattern is the same, it is not ordered again.

        If that fails, the old factors stay.
        """
        matrix = csr(A, device="cpu" if self._gpu is None else f"cuda:{self._gpu}")
        if working_type(matrix.dtype, self.dtype).kind != self.dtype.kind:
            raise TypeError("the factors are real, but the new matrix is complex")
        if matrix.shape != self.shape:
            raise ValueError(f"the new matrix has the shape {matrix.shape}, and not {self.shape}")
        self._held = self._held.refactored(matrix._by_rows(self.dtype), self._named_method)

    def slogdet(self) -> tuple[Any, Any]:
        """The determinant's sign and the logarithm of its size, as `numpy.linalg.slogdet` gives them."""
        sign, logarithm = self._held.slogdet()
        typed_sign = self.dtype.type(sign if self.dtype.kind == "c" else sign.real)
        return typed_sign, real_type(self.dtype).type(logarithm)

    @property
    def method(self) -> str:
        """Which factorisation it is: "cholesky", "ldlt" or "lu"."""
        return self._held.description

    @property
    def nnz(self) -> int:
        """The entries of the factors."""
        return self._held.summary()[0]

    @property
    def condition(self) -> float:
        """An estimate of the condition of the matrix, once its rows and columns are scaled."""
        return self._held.summary()[1]

    def __repr__(self) -> str:
        entries = f"{self.nnz:,} {self.dtype} entries"
        return f"<sparlin.Factorization of shape {self.shape} by {self.method}, with {entries}>"


def factorize(A: Any, *, method: Method | None = None) -> Factorization:
    """Factorises a square matrix by the cheapest method that suits it, unless one is named.

    >>> factors = sparlin.factorize(scipy.sparse.csr_array([[4.0, 1.0], [1.0, 3.0]]))
    >>> factors.method, factors.solve([5, 4])
    ('cholesky', array([1., 1.]))
    """
    matrix = csr(A)
    stored = matrix._by_rows()
    held = _core.Inverse.factorize(stored, method)
    factors = Factorization(held, stored, working_type(matrix.dtype))
    factors._named_method = method
    return factors
