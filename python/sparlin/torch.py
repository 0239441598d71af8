"""Sparse × dense for PyTorch, with gradients for both operands. Importing this imports PyTorch."""

from typing import Any

import numpy as np
import torch

from . import _core
from ._dense import TORCH, Operand
from ._dtypes import working_type
from ._imports import is_sparse_tensor
from ._matrix import csr

__all__ = ["matmul"]


def matmul(a: Any, x: torch.Tensor, values: torch.Tensor | None = None) -> torch.Tensor:
    """`a @ x`, for a vector or a matrix x on a's device.

    To learn a's entries, pass them as `values`, in the order of `a.data`. A sparse tensor gets its
    own gradient, but is converted in each call, which a `sparlin.csr` is not.

    >>> a = sparlin.csr([[1.0, 1.0], [0.0, 1.0]])
    >>> values = torch.tensor([1.0, 2.0, 3.0], requires_grad=True)
    >>> matmul(a, torch.tensor([10.0, 20.0]), values).sum().backward()
    >>> values.grad
    tensor([10., 20., 20.])
    """
    if is_sparse_tensor(a):
        a = a.to_sparse_coo().coalesce()
        values = a.values() if values is None else values
    elif isinstance(a, torch.Tensor):
        raise TypeError("a must be sparse; a dense tensor has torch.matmul")
    if not all(isinstance(it, torch.Tensor) for it in (x, values) if it is not None):
        raise TypeError("x and the values must be tensors")
    matrix = csr(a)
    if x.ndim not in (1, 2) or x.shape[0] != matrix.shape[1]:
        raise ValueError(f"dimension mismatch: the shapes are {matrix.shape} and {tuple(x.shape)}")
    # A constant matrix follows the precision of the model.
    dtype = working_type(*(TORCH.dtype(it) for it in (x, values) if it is not None))
    if values is None and matrix.dtype.kind == "c":
        dtype = working_type(dtype, np.dtype(np.complex64))
    x = TORCH.cast(x, dtype)
    if values is None:
        product = _Constant.apply(matrix, x)
    elif tuple(values.shape) != (matrix.nnz,):
        raise ValueError(
            f"there must be {matrix.nnz} values, but their shape is {tuple(values.shape)}"
        )
    else:
        arguments = matrix._by_rows(), TORCH.cast(values, dtype), x
        product = _Learned.apply(*arguments)
    return product  # type: ignore[no-any-return]


def _times(matrix: _core.Matrix, is_transposed: bool, prepares: bool, x: torch.Tensor) -> Any:
    cols, rows = matrix.shape if is_transposed else matrix.shape[::-1]
    return Operand(x.detach(), "x", cols).mapped(
        rows, _core.product, matrix, is_transposed, prepares
    )


class _Constant(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, a: csr, x: torch.Tensor) -> Any:
        ctx.a = a
        return _times(a._stored_as(TORCH.dtype(x)), a._is_transposed, True, x)

    @staticmethod
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[None, torch.Tensor]:
        return None, matmul(ctx.a.T, gradient.conj()).conj()


class _Learned(torch.autograd.Function):
    """Its values change with each step, so preparing them would not pay."""

    @staticmethod
    def forward(ctx: Any, pattern: _core.Matrix, values: torch.Tensor, x: torch.Tensor) -> Any:
        given = Operand(values.detach(), "values", pattern.nnz)
        ctx.a = pattern.with_values(given.lent(), given.stream())
        ctx.save_for_backward(x)
        return _times(ctx.a, False, False, x)

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, gradient: torch.Tensor) -> tuple[None, Any, Any]:
        (x,), of_values, of_x = ctx.saved_tensors, None, None
        if ctx.needs_input_grad[1]:
            left, right = (it if it.ndim == 2 else it[:, None] for it in (gradient, x.detach()))
            factors = [TORCH.lend(TORCH.adopt(it)) for it in (left, right.mH)]
            sampled = _core.sampled_product(ctx.a, factors[0], factors[1], TORCH.stream(x))
            of_values = x.new_empty(sampled.nnz)
            sampled.values_into(TORCH.lend(of_values), TORCH.stream(x))
        if ctx.needs_input_grad[2]:
            of_x = _times(ctx.a, True, False, gradient.conj()).conj()
        return None, of_values, of_x
