"""Systems, least squares and eigenvalues, judged by NumPy's dense routines."""

import numpy as np
import pytest
import scipy.sparse as sp
import sparlin
from problems import FLOATS, assert_close, dense, poisson, regular, scattered
from scipy.sparse import linalg

every_type = pytest.mark.parametrize("dtype", FLOATS)


@every_type
@pytest.mark.parametrize("width", [(), (1,), (3,)])
def test_direct_solves(device, dtype, width):
    s, b = regular(40, dtype), dense((40, *width), dtype)
    a, full = sparlin.csr(s, device=device), s.toarray()
    factors = sparlin.factorize(a)
    assert_close(sparlin.solve(a, b), np.linalg.solve(full, b))
    for trans, matrix in {"N": full, "T": full.T, "H": full.conj().T}.items():
        assert_close(factors.solve(b, trans), np.linalg.solve(matrix, b))
    assert_close(np.array(factors.slogdet()), np.array(np.linalg.slogdet(full)))
    assert_close(sparlin.solve_triangular(a, b), np.linalg.solve(np.tril(full), b))
    assert_close(sparlin.solve_triangular(a.T, b, lower=False), np.linalg.solve(np.tril(full).T, b))
    factors.refactor(2 * s)
    assert_close(factors.solve(b), np.linalg.solve(2 * full, b))


def test_new_values_may_need_another_method(device):
    factors = sparlin.factorize(sparlin.csr([[4.0, 1.0], [1.0, 3.0]], device=device))
    factors.refactor([[4.0, 1.0], [2.0, 3.0]])
    with pytest.raises(np.linalg.LinAlgError):
        factors.refactor([[4.0, 1.0], [8.0, 2.0]])
    assert (factors.method, list(factors.solve([4.0, 2.0]))) == ("lu", [1.0, 0.0])


def test_new_values_may_have_lost_their_stored_zeros(device):
    s = sp.csr_array(([2.0, 0.0, 0.0, 2.0], ([0, 0, 1, 1], [0, 1, 0, 1])))
    factors = sparlin.factorize(sparlin.csr(s, device=device), method="lu")
    factors.refactor(s + 2 * sp.eye_array(2))
    assert (factors.method, list(factors.solve([4.0, 8.0]))) == ("lu", [1.0, 2.0])


def test_mixed_types():
    s, b = (10 * regular(20)).astype(np.int32), dense((20,), np.complex128)
    expected = np.linalg.solve(s.toarray(), b)
    assert_close(sparlin.solve(s, b), expected)
    assert_close(sparlin.factorize(s).solve(b), expected)


def test_least_squares(device):
    s, b = scattered((60, 12)), dense((60,))
    a, expected = sparlin.csr(s, device=device), np.linalg.lstsq(s.toarray(), b)[0]
    assert_close(sparlin.solve(a, b), expected)
    theirs = linalg.lsmr(s, b, 0.5, 1e-14, 1e-14)
    for operator in (a, linalg.aslinearoperator(s)):
        ours = sparlin.lsmr(operator, b, 0.5, 1e-13, 1e-13)
        assert ours.istop == 2 and ours.normar < 1e-10
        np.testing.assert_allclose([*ours.x, ours.normr], [*theirs[0], theirs[3]], rtol=1e-9)


@every_type
@pytest.mark.parametrize("method", [sparlin.cg, sparlin.minres, sparlin.bicgstab, sparlin.gmres])
def test_krylov_methods(device, dtype, method):
    s, b = poisson(12).astype(dtype), dense((144,), dtype)
    a, wrapped = sparlin.csr(s, device=device), linalg.aslinearoperator(s)
    jacobi = sp.eye_array(144) / 4
    pairs = [(a, None), (a, sparlin.amg(a)), (a, sparlin.factorize(a)), (a, jacobi)]
    for operator, m in [*pairs, (wrapped, linalg.aslinearoperator(jacobi))]:
        heard = []
        x, info = method(operator, b, M=m, rtol=1e-4, callback=heard.append)
        assert info == 0 and x.dtype == dtype and heard[-1] < 1e-3
        assert np.linalg.norm(s @ x - b) <= 1.1e-4 * np.linalg.norm(b)
    assert method(a, b, maxiter=1)[1] > 0
    assert method(a, b, x0=x, rtol=1e-3, maxiter=1)[1] == 0


def test_scipys_solvers_take_ours(device):
    a, b, steps = sparlin.csr(poisson(100), device=device), np.ones(10_000), []
    x, info = linalg.cg(a, b, M=sparlin.amg(a), rtol=1e-8, callback=steps.append)
    assert info == 0 and len(steps) < 15 and np.linalg.norm(a @ x - b) < 2e-6
    assert linalg.gmres(a, b, M=sparlin.factorize(a), maxiter=1, restart=2)[1] == 0


@every_type
@pytest.mark.parametrize("shift", [-9.0, -0.1, 0.0, 9.0])
@pytest.mark.parametrize("which", ["LM", "SM", "LA", "SA"])
def test_eigenpairs(device, dtype, shift, which):
    half = scattered((70, 70), dtype)
    s = (half + half.conj().T + shift * sp.eye_array(70)).astype(dtype)
    every = np.linalg.eigvalsh(s.toarray())
    rank = {"LM": -abs(every), "SM": abs(every), "LA": -every, "SA": every}[which]
    values, vectors = sparlin.eigsh(sparlin.csr(s, device=device), 5, which=which)
    assert values.dtype == every.dtype and vectors.dtype == dtype
    np.testing.assert_allclose(values, np.sort(every[np.argsort(rank)[:5]]), atol=2e-4)
    np.testing.assert_allclose(s @ vectors, vectors * values, atol=2e-3)


@pytest.mark.parametrize("diagonal", [[1, 1, 1, 1], [-2, -2, 0, 0], [0, 0, 0, 0], [-3, 3, 1, -1]])
def test_the_two_ends_may_overlap(diagonal):
    values, vectors = sparlin.eigsh(linalg.aslinearoperator(np.diag(diagonal)), 3)
    np.testing.assert_allclose(np.sort(abs(values)), np.sort(np.abs(diagonal))[1:], atol=1e-12)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(3), atol=1e-12)


@pytest.mark.parametrize(
    "diagonal",
    [
        [1e9, 1, 2, 3, -5, -4.0],
        np.r_[1e4, np.linspace(0, 1, 50), -2, -3].astype(np.float32),
        np.r_[10, 9, 8, np.linspace(0, 1, 400), -20, -30, -40],
        np.r_[-1, 0.7 ** np.arange(1, 300)],
    ],
)
def test_the_largest_magnitudes_come_from_either_end(diagonal):
    expected = np.sort(sorted(diagonal, key=abs)[-3:])
    np.testing.assert_allclose(sparlin.eigsh(sp.diags_array(diagonal), 3)[0], expected, rtol=1e-3)


def test_single_precision_factors_take_any_double():
    factors = sparlin.factorize(sp.eye_array(2, dtype=np.float32) * 2)
    for size in (1e-50, 1e50):
        np.testing.assert_allclose(factors.solve(np.full(2, size)), size / 2, rtol=1e-6)
    columns = np.array([[1e-50, 1e50, 0.0]] * 2)
    np.testing.assert_allclose(factors.solve(columns), columns / 2, rtol=1e-6)
    factors = sparlin.factorize(sp.eye_array(2, dtype=np.complex64) * 2)
    columns = np.array([[1e-310, 1.7e308 + 1.7e308j]] * 2)
    np.testing.assert_allclose(factors.solve(columns), columns / 2, rtol=1e-6)


def test_a_mass_and_a_target():
    s, masses = poisson(9), np.linspace(1, 2, 81)
    every = np.linalg.eigvalsh(s.toarray() / np.sqrt(np.outer(masses, masses)))
    values = sparlin.eigsh(s, 4, sp.diags_array(masses), 2.0, return_eigenvectors=False)
    assert_close(values, np.sort(every[np.argsort(abs(every - 2))[:4]]))


@every_type
def test_singular_triplets(device, dtype):
    s = scattered((50, 80), dtype)
    expected = np.linalg.svd(s.toarray(), compute_uv=False)[3::-1]
    for operator in (sparlin.csr(s, device=device), linalg.aslinearoperator(s)):
        u, values, vh = sparlin.svds(operator, 4)
        assert_close(values, expected)
        np.testing.assert_allclose(u.conj().T @ s, values[:, None] * vh, atol=2e-3)


def test_orders():
    shuffled = np.random.default_rng(0).permutation(400)
    a = sparlin.csr(poisson(20))[shuffled][:, shuffled]

    def reordered(order):
        return a[order][:, order].to_scipy().tocsc()

    def fill(order):
        return linalg.splu(reordered(order), permc_spec="NATURAL").nnz

    entries = reordered(sparlin.reverse_cuthill_mckee(a)).tocoo()
    assert abs(entries.row - entries.col).max() <= 21
    assert max(fill(sparlin.amd(a)), fill(sparlin.nested_dissection(a))) < fill(shuffled) / 2


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: sparlin.solve([[1, 1], [1, 1]], [1, 2]), np.linalg.LinAlgError, "row"),
        (lambda: sparlin.solve(np.eye(2), [1, np.nan]), ValueError, "NaN"),
        (lambda: sparlin.solve(np.eye(2), [1, 2], method="qr"), ValueError, "'ldlt'"),
        (lambda: sparlin.factorize(np.ones((2, 3))), ValueError, "square"),
        (lambda: sparlin.factorize(np.eye(2)).refactor(np.eye(3)), ValueError, "shape"),
        (
            lambda: sparlin.solve_triangular([[1, 0], [1, 0]], [1, 1]),
            np.linalg.LinAlgError,
            "row 1",
        ),
        (lambda: sparlin.cg(np.eye(2), [1, 1], M=np.eye(3)), ValueError, "M has the shape"),
        (lambda: sparlin.eigsh([[1, 2], [0, 1]], 1), ValueError, "not symmetric"),
        (lambda: sparlin.eigsh(np.eye(2), 3), ValueError, "k must"),
        (lambda: sparlin.eigsh(poisson(30), maxiter=1), np.linalg.LinAlgError, "converge"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_the_exceptions_of_callbacks_pass_through():
    def fail(_):
        raise KeyError("mine")

    failing = linalg.LinearOperator((400, 400), fail, fail, dtype=float)
    s, b = poisson(20), np.ones(400)
    for call in (
        lambda: sparlin.cg(s, b, callback=fail),
        lambda: sparlin.cg(s, b, M=failing),
        lambda: sparlin.lsmr(failing, b),
        lambda: sparlin.eigsh(failing),
    ):
        with pytest.raises(KeyError, match="mine"):
            call()
    assert sparlin.cg(s, b)[1] == 0
