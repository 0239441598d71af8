"""SciPy's result types, and the four types that the kernels work in.

Integers and booleans are held as doubles, which is exact below 2⁵³.
"""

from functools import cache
from typing import Any, TypeAlias

import numpy as np

Dtype: TypeAlias = np.dtype[Any]

DOUBLE: Dtype = np.dtype(np.float64)
EXACT_BELOW = 2.0**53


@cache
def result_type(*dtypes: Dtype) -> Dtype:
    """The type of a sum or a product, as SciPy has it."""
    for dtype in dtypes:
        if dtype.char not in "?bBhHiIlLqQefdFD":
            raise TypeError(f"sparlin has no values of type {dtype}; convert them with astype")
    common: Dtype = np.dtype(np.result_type(*dtypes).char)
    return np.dtype(np.float32) if common.char == "e" else common


def is_whole(dtype: Dtype) -> bool:
    return dtype.kind in "biu"


@cache
def working_type(*dtypes: Dtype) -> Dtype:
    """The type in which that result is computed, which is also the type of a solution."""
    common = result_type(*dtypes)
    return DOUBLE if is_whole(common) else common


def check_exact(bound: float) -> None:
    """For integers that are about to be computed, and are at most `bound` in size."""
    if bound >= EXACT_BELOW:
        raise OverflowError(
            "sparlin's integers are exact only below 2**53, and these may be larger; "
            "convert an operand with astype(float)"
        )


def peak(values: Any) -> float:
    return max(float(values.max()), -float(values.min())) if 0 not in values.shape else 0.0


def wrapped(doubles: Any, dtype: Dtype) -> Any:
    """Whole numbers in a type that may be too narrow for them, as its own arithmetic leaves them."""
    return doubles.astype(np.int64).astype(dtype, copy=False)
