//! Comparing a rank's rows with a single process's result.

use sparlin::distributed::{self, Cluster, Partition};
use sparlin::{Backend, Complex64, Cpu, Csr, Dense, Layout, Scalar, Structure, gallery};

pub type Whole<T> = Csr<T, i64>;

pub fn size<T: Scalar>(value: T) -> f64 {
    value.to_complex64().norm()
}

pub fn scalar<T: Scalar>(re: f64, im: f64) -> T {
    T::from_complex64(Complex64::new(re, im))
}

pub fn sizes<T: Scalar>(a: &Whole<T>) -> Whole<f64> {
    Csr::from_triplets(a.shape(), a.triplets().map(|(i, j, value)| (i, j, size(value)))).unwrap()
}

pub fn dense_sizes<T: Scalar>(a: &Dense<T>) -> Dense<f64> {
    Dense::from_fn(a.shape(), Layout::RowMajor, |i, j| size(a[(i, j)])).unwrap()
}

/// Twice the manual's γ for sums along `a`'s rows or columns, since both results are rounded.
pub fn gamma<T: Scalar>(a: &Whole<T>) -> f64 {
    let (mut rows, mut columns) = (vec![0; a.shape().0], vec![0; a.shape().1]);
    for (row, column, _) in a.triplets() {
        rows[row] += 1;
        columns[column] += 1;
    }
    let terms = 1 + rows.into_iter().chain(columns).max().unwrap_or(0);
    let is_single = scalar::<T>(1.0 + 1e-10, 0.0) == T::one();
    let unit = if is_single { f64::from(f32::EPSILON) } else { f64::EPSILON } / 2.0;
    let factor = if scalar::<T>(0.0, 1.0) == T::zero() { 1.0 } else { 3.0 };
    2.0 * factor * f64::from(terms + 2) * unit
}

pub fn own_rows<T: Scalar, B: Backend>(
    cluster: &Cluster<B>,
    rows: &Partition,
    whole: &Whole<T>,
) -> Whole<T> {
    Cpu::new().row_range(whole, rows.range(cluster.rank())).unwrap()
}

pub fn spread<T: Scalar, B: Backend>(
    cluster: &Cluster<B>,
    rows: &Partition,
    whole: &Whole<T>,
) -> distributed::Csr<T, B> {
    distributed::Csr::from_rows(cluster, &own_rows(cluster, rows, whole), None).unwrap()
}

/// Odd ranks get no rows, and the others unequal numbers.
pub fn lopsided<B: Backend>(cluster: &Cluster<B>, len: usize) -> Partition {
    let last = cluster.size().div_ceil(2);
    let end = |rank: usize| len * rank.div_ceil(2).pow(2) / last.pow(2);
    Partition::new(cluster, end(cluster.rank() + 1) - end(cluster.rank())).unwrap()
}

/// One random matrix, whole and spread.
pub fn random<T: Scalar, B: Backend>(
    cluster: &Cluster<B>,
    rows: &Partition,
    cols: usize,
) -> (Dense<T>, distributed::Dense<T, B>) {
    let whole = gallery::random_dense::<T>((rows.total(), cols), Layout::RowMajor).unwrap();
    let spread = distributed::Dense::from_fn(cluster, rows, cols, |i, j| whole[(i, j)]).unwrap();
    (whole, spread)
}

#[track_caller]
pub fn assert_dense_within<T: Scalar, B: Backend>(
    cluster: &Cluster<B>,
    found: &distributed::Dense<T, B>,
    expected: &Dense<T>,
    bound: impl Fn(usize, usize) -> f64,
) {
    assert_eq!(found.shape(), expected.shape());
    let own = found.local().download(cluster.backend()).unwrap();
    for (local, row) in found.row_partition().range(cluster.rank()).enumerate() {
        for column in 0..expected.shape().1 {
            let (found, expected) = (own[(local, column)], expected[(row, column)]);
            let is_near = size(found - expected) <= bound(row, column);
            assert!(is_near, "({row}, {column}) is {found:?}, not {expected:?}");
        }
    }
}

/// `sizes` has the expected pattern, and the sum of the sizes of each entry's terms.
#[track_caller]
pub fn assert_sparse_within<T: Scalar, B: Backend>(
    cluster: &Cluster<B>,
    found: &distributed::Csr<T, B>,
    expected: &Whole<T>,
    (gamma, sizes): (f64, &Whole<f64>),
) {
    assert_eq!((found.shape(), found.nnz()), (expected.shape(), expected.nnz()));
    let own = found.to_rows(cluster).unwrap();
    let expected = own_rows(cluster, found.row_partition(), expected);
    let sizes = own_rows(cluster, found.row_partition(), sizes);
    assert_eq!((own.nnz(), own.nnz()), (expected.nnz(), sizes.nnz()));
    for ((found, expected), bound) in own.triplets().zip(expected.triplets()).zip(sizes.values()) {
        let is_near = size(found.2 - expected.2) <= gamma * bound + f64::MIN_POSITIVE;
        assert!(
            (found.0, found.1) == (expected.0, expected.1) && is_near,
            "{found:?}, {expected:?}"
        );
    }
}

/// With the same bits, but for a NaN's.
#[track_caller]
pub fn assert_same<T: Scalar, B: Backend>(
    cluster: &Cluster<B>,
    found: &distributed::Csr<T, B>,
    expected: &Whole<T>,
) {
    assert_eq!((found.shape(), found.nnz()), (expected.shape(), expected.nnz()));
    let entries = |a: Whole<T>| -> Vec<_> {
        let bits = |part: f64| (!part.is_nan()).then(|| part.to_bits());
        let parts = |value: Complex64| [value.re, value.im].map(bits);
        a.triplets()
            .map(|(row, column, value)| (row, column, parts(value.to_complex64())))
            .collect()
    };
    let expected = entries(own_rows(cluster, found.row_partition(), expected));
    assert!(entries(found.to_rows(cluster).unwrap()) == expected, "the entries differ");
}
