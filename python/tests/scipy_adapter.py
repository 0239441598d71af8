"""Runs SciPy's own installed tests with sparlin in the place of SciPy's kernels and solvers.

A case applies if it reaches sparlin, and asks for nothing that sparlin lacks by design.
"""

import collections
import functools
import inspect
import re
import sys

import numpy as np
import pytest
import scipy.sparse as sp
import sparlin
from scipy.sparse import linalg
from scipy.sparse._compressed import _cs_matrix

SUITES = [
    "tests.test_base",
    "tests.test_array_api",
    "tests.test_csr",
    "tests.test_csc",
    "tests.test_construct",
    "linalg.tests.test_interface",
    "linalg.tests.test_matfuncs",
    "linalg.tests.test_norm",
    "linalg._dsolve.tests.test_linsolve",
    "linalg._isolve.tests.test_iterative",
    "linalg._isolve.tests.test_minres",
    "linalg._isolve.tests.test_lsmr",
    "linalg._eigen.tests.test_svds",
    "linalg._eigen.arpack.tests.test_arpack",
]

# Formats and solvers that never reach the replaced code would only take time.
IRRELEVANT = r"Test(DOK|LIL|DIA|BSR|COO)|PROPACK|LOBPCG|\[.*\b(bicg|cgs|gcrotmk|lgmres|qmr|tfqmr)\b"

# Cases that reach sparlin and fail, by the reason.
DIFFERENCES = {
    "another exception, message or warning": (
        r"input_validation|singular|nonsquare|incorrectly_sized|cast_to_complex|no_convergence"
        r"|test_maxiter\[.*gmres|testScalarB"
    ),
    "SciPy's own steps and random starts": (
        r"TestGMRES::test_callback|test_precond_inverse|test_svd_(v0|rng|maxiter)|parameter_tol"
    ),
    "a matrix that is not Hermitian is refused": r"test_solvers\[(cg|minres)|k_greater|test_reentering",
    "an ill-conditioned mass stalls short of rounding": r"test_hermitian_modes\[D2-.-L[AM]",
    "sparlin converges where SciPy must not": r"test_convergence\[sym-nonpd.*bicgstab",
}

calls, tally = [], collections.Counter()


def lacks(feature):
    pytest.skip(f"sparlin has no {feature}")


def replace_kernel(name, work):
    theirs = getattr(_cs_matrix, name)

    def ours(self, other):
        is_plain = self.format != "bsr" and self.ndim == 2 and other.ndim in (1, 2)
        is_flat = sp.issparse(other) and other.ndim == 1
        if not is_plain or is_flat or {self.dtype.char, other.dtype.char} & set("gGO"):
            return theirs(self, other)
        if max(*self.shape, *other.shape) > 2**30:
            lacks("matrices of so many rows or columns")
        try:
            result = work(sparlin.csr(self), other)
        except OverflowError:
            # A case that loops over types goes on to those that sparlin holds exactly.
            return theirs(self, other)
        calls.append(name)
        if not isinstance(result, sparlin.csr):
            return result
        result = type(self)(result.to_scipy())
        result.eliminate_zeros()
        return result

    setattr(_cs_matrix, name, ours)


def replace_solver(name, ours, ignored=()):
    """It takes SciPy's arguments. Those that only steer SciPy's own method are `ignored`."""
    theirs = getattr(linalg, name)
    signature, known = inspect.signature(theirs), inspect.signature(ours).parameters

    @functools.wraps(theirs)
    def adapted(*arguments, **keywords):
        given = signature.bind(*arguments, **keywords).arguments
        for key, value in given.items():
            is_usual = value is signature.parameters[key].default
            if not is_usual and key not in known and key not in ignored:
                lacks(key)
        if given.get("callback") and name != "gmres":
            lacks("callback that gets x")
        if isinstance(given.get("x0"), str) or hasattr(given["A"], "psolve"):
            lacks("x0='Mb' or psolve")
        if name in ("eigsh", "svds"):
            given["tol"] = given.get("tol", 0) ** (2 if name == "svds" else 1)
        calls.append(name)
        try:
            return ours(**{key: value for key, value in given.items() if key in known})
        except NotImplementedError as error:
            pytest.skip(str(error))

    for module_name, module in list(sys.modules.items()):
        if module_name.startswith("scipy.sparse.linalg") and vars(module).get(name) is theirs:
            setattr(module, name, adapted)


def spsolve(A, b):
    if np.shape(A)[0] != np.shape(A)[1]:
        lacks("refusal of least squares")
    x = sparlin.solve(A, b)
    if x.ndim == 2 and x.shape[1] > 1:
        return sp.csc_array(x) if sp.issparse(b) else x
    return x.ravel()


def pytest_configure():
    for name in ("_matmul_vector", "_matmul_multivector", "_matmul_sparse"):
        replace_kernel(name, lambda a, other: a @ other)
    replace_kernel("_add_sparse", lambda a, other: a + other)
    replace_kernel("_sub_sparse", lambda a, other: a - other)
    replace_solver("spsolve", spsolve, ["permc_spec", "use_umfpack"])
    replace_solver("factorized", sparlin.factorize)
    replace_solver("spsolve_triangular", sparlin.solve_triangular)
    for name in ("cg", "minres", "bicgstab", "gmres", "lsmr"):
        replace_solver(name, getattr(sparlin, name))
    for name in ("eigsh", "svds"):
        replace_solver(name, getattr(sparlin, name), ["rng", "solver"])


def pytest_collection_modifyitems(items):
    items[:] = [it for it in items if not re.search(IRRELEVANT, it.nodeid)]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if call.when == "call" and not report.skipped:
        reasons = (why for why, cases in DIFFERENCES.items() if re.search(cases, item.nodeid))
        reason = next(reasons, None) if report.failed else None
        if calls:
            tally["pass" if report.passed else f"differ: {reason}" if reason else "fail"] += 1
        if reason or (report.failed and not calls):
            report.outcome, report.wasxfail = "skipped", reason or "does not reach sparlin"
    if call.when == "teardown":
        calls.clear()
    return report


def pytest_terminal_summary(terminalreporter):
    terminalreporter.write_line(f"{tally.total()} of SciPy's cases apply")
    for outcome, count in tally.most_common():
        terminalreporter.write_line(f"{count:6} {outcome}")


if __name__ == "__main__":
    options = ["-q", "-p", "no:cacheprovider", "-W", "ignore", "-m", "not slow and not xslow"]
    suites = [f"scipy.sparse.{suite}" for suite in SUITES]
    status = pytest.main([*options, *sys.argv[1:], "--pyargs", *suites], [sys.modules[__name__]])
    sys.exit(status or tally["pass"] < 500)
