"""The sparse matrix."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn, TypeAlias, final

import numpy as np
import scipy.sparse
from numpy.typing import DTypeLike, NDArray

from . import _core, _imports
from ._dense import Operand, library_of
from ._dtypes import Dtype, check_exact, is_whole, peak, result_type, working_type, wrapped
from ._indexing import both_indices, is_single, lines
from ._machine import gpu_of
from ._picture import spy

Arrays: TypeAlias = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]


@final
class csr:
    """A sparse matrix that never changes, on the CPU or on a GPU.

    It copies a sparse matrix of SciPy, CuPy or PyTorch, or takes what `scipy.sparse.csr_array` does.
    Unsorted indices are sorted, and duplicates are summed. `device` is "cpu", "cuda" or like "cuda:1".

    >>> a = sparlin.csr([[1.0, 2.0], [0.0, 3.0]])
    >>> a
    <sparlin.csr of shape (2, 2) with 3 stored float64 entries, on cpu>
    >>> a.T @ np.array([1.0, 10.0])
    array([ 1., 32.])
    >>> (a @ a + a).toarray()
    array([[ 2., 10.],
           [ 0., 12.]])
    """

    __slots__ = (
        "__weakref__",
        "_copies",
        "_dtype",
        "_forms",
        "_is_transposed",
        "_shape",
        "_stored",
    )
    __module__ = "sparlin"
    # NumPy then leaves `x @ a` to this class.
    __array_ufunc__ = None
    ndim = 2

    _stored: _core.Matrix
    _is_transposed: bool
    _dtype: Dtype
    _shape: tuple[int, int]
    _copies: Arrays
    # Copies in other types, or transposed, that calls have needed. Transposes share them.
    _forms: dict[tuple[str, bool, bool], _core.Matrix]

    def __new__(
        cls,
        arg1: Any,
        shape: tuple[int, int] | None = None,
        dtype: DTypeLike | None = None,
        *,
        device: object = None,
    ) -> csr:
        if isinstance(arg1, csr):
            made = arg1
        else:
            given, gpu = _imports.on_host(arg1, shape)
            if dtype is not None and is_whole(given.dtype) and not is_whole(np.dtype(dtype)):
                given = given.astype(result_type(np.dtype(dtype)))
            made = cls._of(*_imports.copied(given))._settled()
            device = f"cuda:{gpu}" if device is None and gpu is not None else device
        if shape is not None and tuple(shape) != made.shape:
            raise ValueError(f"the matrix has the shape {made.shape}, and not {shape}")
        made = made if dtype is None else made.astype(dtype)
        return made if device is None else made.to(device)

    @staticmethod
    def _of(stored: _core.Matrix, dtype: Dtype, is_transposed: bool = False) -> csr:
        made = object.__new__(csr)
        made._stored, made._dtype, made._is_transposed, made._forms = (
            stored,
            dtype,
            is_transposed,
            {},
        )
        rows, cols = stored.shape
        made._shape = (cols, rows) if is_transposed else (rows, cols)
        return made

    def _like(self, stored: _core.Matrix, dtype: Dtype) -> csr:
        return self._of(stored, dtype, self._is_transposed)

    def _stored_as(self, dtype: Dtype, conjugated: bool = False) -> _core.Matrix:
        """In a working type. It is this matrix's transpose if that `_is_transposed`."""
        key = dtype.char, conjugated, False
        if key not in self._forms:
            if conjugated:
                self._forms[key] = self._stored_as(dtype).conjugated()
            elif dtype == working_type(self._dtype):
                self._forms[key] = self._stored
            else:
                self._forms[key] = self._stored.cast(dtype.char)
        return self._forms[key]

    def _by_rows(self, dtype: Dtype | None = None) -> _core.Matrix:
        """This very matrix, in a working type."""
        dtype = working_type(self._dtype) if dtype is None else dtype
        if not self._is_transposed:
            return self._stored_as(dtype)
        key = dtype.char, False, True
        if key not in self._forms:
            self._forms[key] = self._stored_as(dtype).transposed()
        return self._forms[key]

    def _values(self) -> NDArray[Any]:
        """As they are stored."""
        values = np.empty(self.nnz, working_type(self._dtype))
        self._stored.values_into(values, None)
        return values

    def _with_values(self, values: NDArray[Any]) -> csr:
        dtype = result_type(values.dtype)
        if is_whole(dtype):
            check_exact(peak(values))
        return self._like(self._stored.with_values(values.astype(working_type(dtype)), None), dtype)

    def _typed_values(self) -> NDArray[Any]:
        return self._values().astype(self._dtype, copy=False)

    def _settled(self) -> csr:
        """With the values that sums of integers or booleans have in their own type."""
        if not is_whole(self._dtype):
            return self
        sums = self._values()
        check_exact(peak(sums))
        values = wrapped(sums, self._dtype)
        return self if np.array_equal(values, sums) else self._with_values(values)

    def _check_product(self, largest_factor: float) -> None:
        """That no sum of this matrix's integers times such factors can be rounded."""
        values = self._values()
        if peak(values) * min(self._shape[1], self.nnz) * largest_factor >= 2.0**53:
            sums = self._with_values(abs(values)) @ np.ones(self._shape[1])
            check_exact(peak(sums) * largest_factor)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and columns."""
        return self._shape

    @property
    def dtype(self) -> Dtype:
        """The type of the values."""
        return self._dtype

    @property
    def nnz(self) -> int:
        """The number of stored entries, stored zeros included."""
        return self._stored.nnz

    @property
    def device(self) -> str:
        """Where the matrix is: "cpu", or like "cuda:0"."""
        return "cpu" if self._stored.gpu is None else f"cuda:{self._stored.gpu}"

    def _arrays(self) -> Arrays:
        """They may be this matrix's own, which kernels trust."""
        matrix = self._by_rows()
        data, indices, indptr = (matrix if matrix.gpu is None else matrix.downloaded()).arrays()
        return data.astype(self._dtype, copy=False), indices, indptr

    def _public_arrays(self) -> Arrays:
        """Users get copies, since `ufunc.at` writes even to read-only arrays."""
        if not hasattr(self, "_copies"):
            data, indices, indptr = (array.copy() for array in self._arrays())
            data.flags.writeable = indices.flags.writeable = indptr.flags.writeable = False
            # Unlike its owner, a view cannot be made writeable again.
            self._copies = data.view(), indices.view(), indptr.view()
        return self._copies

    @property
    def data(self) -> NDArray[Any]:
        """The values, row by row. Like `indices` and `indptr`, it is read-only and on the host."""
        return self._public_arrays()[0]

    @property
    def indices(self) -> NDArray[Any]:
        """The column of each value."""
        return self._public_arrays()[1]

    @property
    def indptr(self) -> NDArray[Any]:
        """Where each row starts among the values, and then their number."""
        return self._public_arrays()[2]

    @property
    def T(self) -> csr:
        """The transpose, which shares this matrix's memory."""
        turned = self._of(self._stored, self._dtype, not self._is_transposed)
        turned._forms = self._forms
        return turned

    def transpose(self) -> csr:
        """The same as `T`."""
        return self.T

    def copy(self) -> csr:
        """This very matrix, since it never changes."""
        return self

    def conj(self) -> csr:
        """The complex conjugate."""
        if self._dtype.kind != "c":
            return self
        return self._like(self._stored_as(self._dtype, conjugated=True), self._dtype)

    def to(self, device: object) -> csr:
        """This matrix on a device: "cpu", "cuda" or like "cuda:1"."""
        gpu, stored = gpu_of(device), self._stored
        if gpu == stored.gpu:
            return self
        stored = stored if stored.gpu is None else stored.downloaded()
        return self._like(stored if gpu is None else stored.uploaded(gpu), self._dtype)

    def astype(self, dtype: DTypeLike) -> csr:
        """This matrix with values of another type, converted as NumPy does."""
        if np.dtype(dtype) == self._dtype:
            return self
        return self._with_values(self._typed_values().astype(dtype))

    def to_scipy(self, copy: bool = True) -> Any:
        """A `scipy.sparse.csr_array`. Unless it is a copy, its arrays may be read-only."""
        arrays = self._arrays() if copy else self._public_arrays()
        made = scipy.sparse.csr_array(arrays, self._shape, copy=copy)
        made.has_canonical_format = True
        return made

    def toarray(self) -> NDArray[Any]:
        """A dense NumPy array."""
        return np.asarray(scipy.sparse.csr_array(self._arrays(), self._shape).toarray())

    def diagonal(self, k: int = 0) -> NDArray[Any]:
        """The main diagonal, or the one so many places above it."""
        length = min(self._shape[0] + min(k, 0), self._shape[1] - max(k, 0))
        diagonal = np.empty(max(length, 0), working_type(self._dtype))
        if length > 0:
            self._stored.diagonal_into(-k if self._is_transposed else k, diagonal)
        return diagonal.astype(self._dtype, copy=False)

    def trace(self, offset: int = 0) -> Any:
        """The sum of a diagonal."""
        return self.diagonal(offset).sum()

    def sum(self, axis: int | None = None, dtype: DTypeLike | None = None, out: None = None) -> Any:
        """The sum of all entries, or those of each column (axis 0) or row (axis 1)."""
        if out is not None:
            raise TypeError("a sum cannot be written to `out`")
        if axis is None:
            return self._typed_values().sum(dtype=dtype)
        total = np.zeros(0, self._dtype).sum(dtype=dtype).dtype
        summed = (self.T, self)[np.lib.array_utils.normalize_axis_index(axis, 2)]
        summed = summed if dtype is None else summed.astype(total)
        if total.kind != "c":
            return summed @ np.ones(summed._shape[1], total)
        # A complex product would turn the other part of an infinity into NaN.
        values, sums = summed._values(), np.empty(summed._shape[0], total)
        sums.real, sums.imag = (summed._with_values(it).sum(1) for it in (values.real, values.imag))
        return sums

    def __matmul__(self, other: Any) -> Any:
        """The product with an array, which is an array of the same library, or with a matrix."""
        dtype = self._dtype
        is_plain = type(other) is np.ndarray and other.dtype == dtype and dtype.kind in "fc"
        if is_plain and 1 <= other.ndim <= 2 and len(other) == self._shape[1]:
            # The commonest call is kept short, for the sake of small matrices.
            out = np.empty((self._shape[0], *other.shape[1:]), dtype)
            _core.product(self._stored, self._is_transposed, True, other, out, None)
            return out
        if not is_plain and is_matrix(other):
            return self._times_matrix(self._beside(other))
        return self._times_array(Operand(other, "the right operand", self._shape[1]))

    def _times_array(self, x: Operand) -> Any:
        dtype = result_type(self._dtype, x.dtype)
        working = working_type(dtype)
        x.convert(working)
        if is_whole(dtype):
            self._check_product(peak(x.array))
        stored = self._stored_as(working)
        out = x.mapped(self._shape[0], _core.product, stored, self._is_transposed, True)
        if is_whole(dtype):
            return x.library.cast(x.library.cast(out, np.dtype(np.int64)), dtype)
        return out

    def _times_matrix(self, other: csr, mask: csr | None = None) -> csr:
        if self._shape[1] != other._shape[0]:
            raise ValueError(f"dimension mismatch: the shapes are {self._shape} and {other._shape}")
        dtype = result_type(self._dtype, other._dtype)
        working = working_type(dtype)
        if is_whole(dtype):
            self._check_product(peak(other._values()))
        within = None if mask is None else mask._by_rows(working)
        product = _core.sparse_product(self._by_rows(working), other._by_rows(working), within)
        return self._of(product, dtype)._settled()

    def __rmatmul__(self, other: Any) -> Any:
        if is_matrix(other):
            return self._beside(other) @ self
        other = library_of(other).adopt(other)
        return (self.T @ other.T).T if other.ndim == 2 else self.T @ other

    # SciPy's solvers take any object with these.
    dot = matvec = matmat = __matmul__

    def rmatvec(self, x: Any) -> Any:
        """The product of the conjugate transpose with x."""
        return self.conj().T @ x

    def _beside(self, other: Any) -> csr:
        """Another library's matrix is brought to this one's device."""
        return other if isinstance(other, csr) else csr(other, device=self.device)

    def _paired(self, other: Any) -> tuple[_core.Matrix, _core.Matrix, Dtype]:
        if not is_matrix(other):
            raise TypeError(f"the other operand must be sparse too, not {type(other).__name__}")
        other = self._beside(other)
        if other._shape != self._shape:
            raise ValueError(f"inconsistent shapes: {self._shape} and {other._shape}")
        dtype = result_type(self._dtype, other._dtype)
        working = working_type(dtype)
        return self._by_rows(working), other._by_rows(working), dtype

    def _plus(self, sign: int, other: Any) -> csr:
        if isinstance(other, int | float) and other == 0:
            return self
        left, right, dtype = self._paired(other)
        return self._of(_core.add(left, sign, right), dtype)._settled()

    def __add__(self, other: Any) -> csr:
        return self._plus(1, other)

    __radd__ = __add__

    def __sub__(self, other: Any) -> csr:
        return self._plus(-1, other)

    def __rsub__(self, other: Any) -> csr:
        return self._beside(other) - self if is_matrix(other) else (-self)._plus(1, other)

    def __neg__(self) -> csr:
        return self._with_values(-self._typed_values())

    def __abs__(self) -> csr:
        return self._with_values(abs(self._typed_values()))

    def __mul__(self, other: Any) -> csr:
        """The product with a number, or entry by entry with a matrix or a NumPy array."""
        if np.isscalar(other) or (isinstance(other, np.ndarray) and other.ndim == 0):
            return self._with_values(self._typed_values() * other)
        if isinstance(other, np.ndarray):
            return self._with_values(self._typed_values() * self._at_entries(other))
        left, right, dtype = self._paired(other)
        return self._of(_core.multiply(left, right), dtype)._settled()

    multiply = __mul__

    def _at_entries(self, array: NDArray[Any]) -> NDArray[Any]:
        """The elements that are broadcast to the entries, as those are stored."""
        stored = self.T if self._is_transposed else self
        _, columns, offsets = stored._arrays()
        rows = np.repeat(np.arange(stored._shape[0]), np.diff(offsets))
        whole = np.broadcast_to(array, self._shape)
        return np.asarray(whole[(columns, rows) if self._is_transposed else (rows, columns)])

    def __rmul__(self, other: Any) -> Any:
        # For SciPy's older matrices, this is the product of matrices.
        return (
            self._beside(other) @ self if isinstance(other, scipy.sparse.spmatrix) else self * other
        )

    def _compared(self, relation: Callable[[Any, Any], Any], other: Any) -> Any:
        """Entry by entry. SciPy does this, on the host."""
        if is_matrix(other):
            other = csr(other).to_scipy()
        elif not (np.isscalar(other) or isinstance(other, np.ndarray)):
            return NotImplemented
        result = relation(self.to_scipy(), other)
        return csr(result, device=self.device) if is_matrix(result) else result

    def __eq__(self, other: object) -> Any:
        return self._compared(operator.eq, other)

    def __ne__(self, other: object) -> Any:
        return self._compared(operator.ne, other)

    def __lt__(self, other: Any) -> Any:
        return self._compared(operator.lt, other)

    def __gt__(self, other: Any) -> Any:
        return self._compared(operator.gt, other)

    def __le__(self, other: Any) -> Any:
        return self._compared(operator.le, other)

    def __ge__(self, other: Any) -> Any:
        return self._compared(operator.ge, other)

    def __bool__(self) -> bool:
        if self._shape != (1, 1):
            raise ValueError("the truth of a matrix is ambiguous; try (a != b).nnz == 0")
        return bool(self[0, 0])

    def __truediv__(self, other: complex | NDArray[Any]) -> csr:
        if isinstance(other, np.ndarray):
            other = self._at_entries(other)
        elif not np.isscalar(other):
            raise TypeError("a sparse matrix can only be divided by a number or a NumPy array")
        return self._with_values(self._typed_values() / other)

    def __getitem__(self, key: Any) -> Any:
        """An element, or the matrix of some rows and columns. One row or column stays a matrix.

        >>> a = sparlin.csr([[1, 2, 0], [0, 3, 4]])
        >>> int(a[1, -1]), a[[1, 0]][:, 1:].toarray().tolist()
        (4, [[3, 4], [2, 0]])
        """
        indices = both_indices(key)
        picks = [lines(index, count) for index, count in zip(indices, self._shape, strict=True)]
        rows, columns = picks[::-1] if self._is_transposed else picks
        part = self._like(_core.select(self._stored, rows, columns), self._dtype)
        return part.diagonal()[0] if all(map(is_single, indices)) else part

    def __setitem__(self, key: object, value: object) -> NoReturn:
        raise TypeError("a sparlin.csr never changes; edit its to_scipy(), and convert that")

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> NoReturn:
            is_scipys = not name.startswith("_") and hasattr(scipy.sparse.csr_array, name)
            advice = f"; write .to_scipy().{name}" if is_scipys else ""
            raise AttributeError(f"a sparlin.csr has no attribute {name!r}{advice}")

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (tuple(it.copy() for it in self._arrays()), self._shape, self.device)

    def __repr__(self) -> str:
        entries = f"{self.nnz:,} stored {self._dtype} entries"
        return f"<sparlin.csr of shape {self._shape} with {entries}, on {self.device}>"

    def _repr_html_(self) -> str:
        picture = spy(self._shape, *self._arrays()[1:])
        return f"<div>{picture}<br><code>{repr(self).strip('<>')}</code></div>"


def restore(arrays: tuple[Any, ...], shape: tuple[int, int], device: str) -> csr:
    """Pickles name this function. One from a GPU opens on the CPU where there is no such GPU."""
    gpu = gpu_of(device)
    return csr(
        arrays, shape, device=device if gpu is not None and gpu < _core.gpu_count() else "cpu"
    )


def is_matrix(x: object) -> bool:
    return isinstance(x, csr) or (type(x) is not np.ndarray and _imports.is_foreign_sparse(x))
