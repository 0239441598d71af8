"""Fast sparse products, linear solvers and eigenvalues for SciPy's matrices.

>>> import numpy as np, scipy.sparse, sparlin
>>> a = sparlin.csr(scipy.sparse.diags_array([1.0, 2.0, 4.0]))
>>> a @ np.ones(3)
array([1., 2., 4.])
>>> sparlin.solve(a, np.ones(3))
array([1.  , 0.5 , 0.25])
"""

from ._direct import Factorization, factorize, solve, solve_triangular
from ._files import read, write
from ._iterative import LeastSquares, Multigrid, amg, bicgstab, cg, gmres, lsmr, minres
from ._machine import get_num_threads, gpu_count, set_num_threads
from ._matrix import csr
from ._ordering import amd, nested_dissection, reverse_cuthill_mckee
from ._products import masked_matmul, sampled_matmul
from ._spectrum import eigsh, svds

__all__ = [
    "Factorization",
    "LeastSquares",
    "Multigrid",
    "amd",
    "amg",
    "bicgstab",
    "cg",
    "csr",
    "eigsh",
    "factorize",
    "get_num_threads",
    "gmres",
    "gpu_count",
    "lsmr",
    "masked_matmul",
    "minres",
    "nested_dissection",
    "read",
    "reverse_cuthill_mckee",
    "sampled_matmul",
    "set_num_threads",
    "solve",
    "solve_triangular",
    "svds",
    "write",
]
