"""Any type, format, order and stride gives SciPy's result and result type.

The values are small whole numbers, so that the results must be equal and not merely close.
"""

import operator
import pickle

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import sparlin
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from problems import FLOATS, assert_close, dense, scattered

sides = st.integers(0, 7)
dtypes = st.sampled_from([*FLOATS, bool, np.int8, np.uint8, np.int32, np.int64, np.uint64])


@st.composite
def numbers(draw, shape):
    dtype = np.dtype(draw(dtypes))
    whole = arrays(np.int64, shape, elements=st.integers(0 if dtype.kind == "u" else -99, 99))
    return (draw(whole) + 1j * draw(whole) if dtype.kind == "c" else draw(whole)).astype(dtype)


@st.composite
def matrices(draw, rows, cols):
    count = draw(st.integers(0, 25)) if rows * cols else 0
    width = draw(st.sampled_from([np.int32, np.int64]))
    i, j = (
        draw(arrays(width, count, elements=st.integers(0, max(side - 1, 0))))
        for side in (rows, cols)
    )
    values = draw(numbers(count))
    form = draw(st.sampled_from(["unsorted", "coo", "csr", "csc", "bsr", "lil", "dok", "dia"]))
    if form == "unsorted":
        offsets = np.searchsorted(np.sort(i), np.arange(rows + 1)).astype(width)
        return sp.csr_array((values, j, offsets), (rows, cols))
    entries = draw(st.sampled_from([sp.coo_array, sp.coo_matrix]))((values, (i, j)), (rows, cols))
    return entries.asformat(form if rows * cols else "csc")


@st.composite
def strided(draw, shape):
    x = draw(numbers(shape))
    unaligned = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(shape)
    unaligned[...] = x
    forms = [
        x,
        np.asfortranarray(x),
        x[::-1].copy()[::-1],
        np.repeat(x, 2, axis=0)[::2],
        np.repeat(x, 3, axis=-1)[..., ::3],
        x.astype(x.dtype.newbyteorder()),
        np.broadcast_to(x[:1], shape),
        unaligned,
    ]
    return draw(st.sampled_from(forms))


def summed(s):
    """SciPy sums duplicates in the type of each result, and sparlin once, in the matrix's own."""
    copy = sp.csr_array(s, copy=True)
    copy.sum_duplicates()
    return copy


def assert_same(found, expected):
    if isinstance(found, sparlin.csr):
        found.to_scipy().check_format()
        found, expected = found.to_scipy().toarray(), expected.toarray()
    np.testing.assert_array_equal(found, expected, strict=True)


@given(st.data(), sides, sides, st.sampled_from([(), (0,), (1,), (3,), (33,)]))
def test_products_with_arrays(device, data, rows, cols, width):
    given_matrix = data.draw(matrices(rows, cols))
    a, s = sparlin.csr(given_matrix, device=device), summed(given_matrix)
    x, y = (data.draw(strided((side, *width))) for side in (cols, rows))
    assert_same(a @ x, s @ x)
    assert_same(a.T @ y, s.T @ y)
    assert_same(y.T @ a, y.T @ s)
    assert_same(a.rmatvec(y), s.conj().T @ y if s.dtype != bool else s.T @ y)


@given(st.data(), sides, sides, sides)
def test_products_and_sums_of_matrices(device, data, rows, inner, cols):
    s, t, u = (
        summed(data.draw(matrices(*it))) for it in [(rows, inner), (inner, cols), (rows, inner)]
    )
    a, b = sparlin.csr(s, device=device), sparlin.csr(t, device=device)
    for product in (a @ b, a @ t, s @ b, (b.T @ a.T).T):
        assert_same(product, s @ t)
    operations = [operator.add, operator.mul]
    if "u" not in (s.dtype.kind, u.dtype.kind) and bool not in (s.dtype, u.dtype):
        operations.append(operator.sub)
    for operation in operations:
        assert_same(operation(a, u), operation(s, u))
        assert_same(operation(u, a), operation(u, s))


@given(st.data(), sides, sides, st.sampled_from([2, 0.5, 1j, np.float32(2), np.int8(3)]))
def test_work_on_one_matrix(device, data, rows, cols, number):
    given_matrix = data.draw(matrices(rows, cols))
    a, s = sparlin.csr(given_matrix, device=device).T, summed(given_matrix).T
    assert (a.shape, a.dtype, a.nnz) == (s.shape, s.dtype, s.nnz)
    assert_same(pickle.loads(pickle.dumps(a)), s)
    assert_same(number * a, number * s)
    assert_same(a.astype(np.complex64), s.astype(np.complex64))
    assert_same(a.diagonal(1), s.diagonal(1))
    for axis in (None, 0, -1):
        assert_same(a.sum(axis), s.toarray().sum(axis))
    down, across = data.draw(st.slices(cols)), data.draw(st.slices(rows))
    assert_same(a[down, across], sp.csr_array(s.toarray()[down, across]))


def test_comparisons_and_the_star_of_old_matrices():
    full = np.array([[1.0, 2.0], [0.0, 4.0]])
    a, s = sparlin.csr(full), sp.csr_matrix(full)
    assert (a != s).nnz == 0 and (s != a.T).nnz == 2 and (a > 1).nnz == 2
    assert_same(s * a, s @ s)
    with pytest.raises(ValueError, match="ambiguous"):
        bool(a != s)


def test_indexing(device):
    s = scattered((9, 6))
    a, mask = sparlin.csr(s, device=device), np.arange(6) % 2 == 0
    assert_same(a[[8, 0, -1]][:, mask], s[[8, 0, -1]][:, mask])
    assert [a[i, j] for i in range(9) for j in range(-6, 0)] == list(s.toarray().flat)
    for key in [9, True, (0, -7), [0.5], ([0], [1]), (0, 0, 0), mask]:
        with pytest.raises(IndexError):
            a[key]


@pytest.mark.parametrize("dtype", FLOATS)
def test_masked_and_sampled_products(device, dtype):
    s, t, mask = scattered((30, 20), dtype), scattered((20, 25), dtype), scattered((30, 25), seed=1)
    kept, x, y = mask.toarray() != 0, dense((30, 5), dtype), dense((5, 25), dtype)
    a, pattern = sparlin.csr(s, device=device), sparlin.csr(mask, device=device)
    assert_close(sparlin.masked_matmul(a, t, mask).toarray(), (s @ t).toarray() * kept)
    assert_close(sparlin.sampled_matmul(x, y, pattern).toarray(), (x @ y) * kept)


def test_equal_calls_give_the_same_bits(device):
    a, x = sparlin.csr(scattered((900, 900)), device=device), dense((900, 4))
    for matrix, operand in [(a, x[:, 0]), (a, x), (a.T, x)]:
        assert len({(matrix @ operand).tobytes() for _ in range(60)}) == 1


def test_integers_are_exact_or_refused():
    a = sparlin.csr([[2**40, 1], [0, 3]])
    assert (a @ [2**12, 1]).tolist() == [2**52 + 1, 3]
    for call in (lambda: a @ [2**13, 1], lambda: a @ a, lambda: a * a, lambda: a * 2**13):
        with pytest.raises(OverflowError, match="astype"):
            call()
    with pytest.raises(OverflowError):
        sparlin.csr([[2**53 + 1]])


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda a: a @ np.ones(3), ValueError, "2 rows"),
        (lambda a: a @ 2.0, ValueError, "dimension mismatch"),
        (lambda a: a @ np.ones((2, 2, 2)), ValueError, "dimension mismatch"),
        (lambda a: a @ np.ones(2, np.longdouble), TypeError, "astype"),
        (lambda a: a @ np.array(["a", "b"]), TypeError, "astype"),
        (lambda a: a @ np.ma.array([1.0, 2.0], mask=[0, 1]), TypeError, "masked"),
        (lambda a: a @ sp.eye_array(3), ValueError, "dimension mismatch"),
        (lambda a: a + 1, TypeError, "sparse"),
        (lambda a: a + sp.eye_array(3), ValueError, "shapes"),
        (lambda a: a.to("gpu"), ValueError, "'cuda'"),
        (lambda a: a.to("cuda:99"), RuntimeError, "GPU|driver"),
        (lambda a: a.__setitem__((0, 0), 1), TypeError, "never changes"),
        (lambda a: sparlin.csr(np.ones(3)), ValueError, "two dimensions"),
        (lambda a: sparlin.csr(sp.coo_array((1, 2**31))), OverflowError, "fewer than"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call(sparlin.csr(np.eye(2)))


@pytest.mark.parametrize("name", ["a.mtx", "a.mtx.gz", "a.npz"])
@pytest.mark.parametrize("dtype", [np.float64, np.complex128, np.int64])
def test_files(tmp_path, name, dtype):
    s = (100 * scattered((7, 5), dtype if dtype != np.int64 else float)).astype(dtype)
    sparlin.write(tmp_path / name, s)
    theirs = sp.load_npz if name == "a.npz" else scipy.io.mmread
    assert_same(sparlin.read(tmp_path / name), s * 1.0 if name == "a.npz" else s)
    assert (theirs(tmp_path / name) != s).nnz == 0


def test_dense_and_faulty_files(tmp_path):
    sparlin.write(tmp_path / "x.npy", dense((4, 3)).T)
    assert_same(sparlin.read(tmp_path / "x.npy"), dense((4, 3)).T)
    with pytest.raises(FileNotFoundError):
        sparlin.read(tmp_path / "missing.mtx")
    (tmp_path / "bad.mtx").write_text(
        "%%MatrixMarket matrix coordinate real general\n2 2 1\n3 1 1\n"
    )
    with pytest.raises(ValueError, match="line 3"):
        sparlin.read(tmp_path / "bad.mtx")


def test_the_picture_has_a_cell_for_each_entry():
    s = scattered((20, 30))
    assert sparlin.csr(s)._repr_html_().count("<rect") == s.nnz
    assert sparlin.csr(sp.eye_array(6400))._repr_html_().count("<rect") == 64
    assert "<rect" not in sparlin.csr((0, 0))._repr_html_()


def test_a_complex_sum_keeps_the_finite_part_of_an_infinity(device):
    s = sp.csr_array(np.array([[complex(np.inf, 2), 1j], [0, 3]]))
    for axis in (0, 1):
        np.testing.assert_array_equal(
            sparlin.csr(s, device=device).sum(axis), s.toarray().sum(axis)
        )


@pytest.mark.parametrize("turned", [False, True])
def test_arrays_are_broadcast_to_the_entries(device, turned):
    s = sp.random_array((5, 7), density=0.4, rng=0).tocsr()
    a, s = (it.T if turned else it for it in (sparlin.csr(s, device=device), s))
    rows, cols = s.shape
    for shape in [(cols,), (1, cols), (rows, 1), (rows, cols)]:
        array = 1.0 + np.arange(np.prod(shape)).reshape(shape)
        assert np.array_equal((a * array).toarray(), s.toarray() * array)
        assert np.array_equal((a / array).toarray(), s.toarray() / array)
    with pytest.raises(ValueError, match="broadcast"):
        a * np.ones(6)


def test_a_grid_of_indices_picks_a_submatrix(device):
    full, rows, columns = np.arange(12.0).reshape(3, 4), np.array([2, 0]), [3, 3, 1]
    a = sparlin.csr(full, device=device)
    for key in (np.ix_(rows, columns), (rows[:, None], columns)):
        assert np.array_equal(a[key].toarray(), full[key])


def test_a_missing_method_points_to_scipy():
    with pytest.raises(AttributeError, match=r"to_scipy\(\)\.max"):
        sparlin.csr(np.eye(2)).max()


@pytest.mark.parametrize("name", ["v.npy", "v.mtx", "v.csv"])
def test_a_vector_is_read_back_as_one(tmp_path, name):
    sparlin.write(tmp_path / name, np.array([0.5, 2.0]))
    assert sparlin.read(tmp_path / name).tolist() == [0.5, 2.0]
