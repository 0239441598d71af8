"""Matrices that several test files use."""

import numpy as np
import scipy.sparse as sp

FLOATS = [np.float32, np.float64, np.complex64, np.complex128]


def poisson(side, dimensions=2):
    line = a = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    for _ in range(dimensions - 1):
        a = sp.kronsum(a, line)
    return sp.csr_array(a)


def dense(shape, dtype=np.float64, seed=0):
    real, imaginary = np.random.default_rng(seed).standard_normal((2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def scattered(shape, dtype=np.float64, seed=0):
    kept = np.random.default_rng(seed + 100).random(shape) < 0.15
    return sp.csr_array(dense(shape, dtype, seed) * kept)


def regular(n, dtype=np.float64):
    return (scattered((n, n), dtype) + 8 * sp.eye_array(n)).astype(dtype)


def assert_close(found, expected):
    assert found.dtype == expected.dtype and found.shape == expected.shape
    share = 2e3 * np.finfo(expected.dtype).eps
    np.testing.assert_allclose(found, expected, rtol=0, atol=share * abs(expected).max())
