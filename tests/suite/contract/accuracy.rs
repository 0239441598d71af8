//! The error bounds of docs/reliability.md, element by element, against sums in twice the precision.

use std::collections::BTreeMap;

use num_complex::Complex;
use sparlin::{Backend, Complex32, Complex64, Csr, Dense, Direction, Layout, Scalar, gallery};
use twofloat::TwoFloat;

use super::real_matrices::for_each_matrix;
use crate::support::gpu;

/// Rows that are checked in each result: evenly spaced ones, and the longest.
const SAMPLED_ROWS: usize = 150;

outside_data::test! {
    fn with_data_on_the_cpu() {
        check_all(&sparlin::Cpu::new());
    }
}

#[test]
#[ignore = "needs a GPU, the cuda feature and SPARLIN_TEST_DATA"]
fn with_data_on_cuda() {
    check_all(gpu());
}

fn check_all(on: &impl Backend) {
    for_each_matrix(400_000, |a| {
        let is_real = a.values().iter().all(|value| value.im == 0.0);
        let check_as = |a: &Csr<Complex64>, is_single| match (is_real, is_single) {
            (true, false) => check::<f64>(on, a),
            (true, true) => check::<f32>(on, a),
            (false, false) => check::<Complex64>(on, a),
            (false, true) => check::<Complex32>(on, a),
        };
        check_as(a, false);
        if a.nnz() < 300_000 {
            check_as(&rescaled(a, 100.0), false);
            check_as(&rescaled(a, 12.0), true);
        }
    });
}

/// Rows and columns scaled at random, so that the sizes span up to so many decades each way.
fn rescaled(a: &Csr<Complex64>, decades: f64) -> Csr<Complex64> {
    let largest = a.values().iter().fold(0.0, |largest, value| value.norm().max(largest));
    let powers =
        gallery::random_dense::<f64>((a.shape().0.max(a.shape().1), 2), Layout::RowMajor).unwrap();
    let scale = |row, column| {
        10f64.powf(decades * (powers[(row, 0)] + powers[(column, 1)]) / 2.0) / largest
    };
    let entries =
        a.triplets().map(|(row, column, value)| (row, column, value * scale(row, column)));
    Csr::from_triplets(a.shape(), entries).unwrap()
}

/// An exact sum of products, near enough, with what its bound is made of.
#[derive(Default, Clone, Copy)]
struct Sum {
    value: Complex<TwoFloat>,
    size: f64,
    terms: usize,
    /// How much later factors can magnify an underflow.
    gain: f64,
}

impl Sum {
    fn plus<T: Scalar>(self, factors: &[T]) -> Self {
        let factors = factors.iter().map(|factor| factor.to_complex64());
        let widened = factors.clone().map(|it| Complex::new(it.re.into(), it.im.into()));
        Self {
            value: self.value + widened.product::<Complex<TwoFloat>>(),
            size: self.size + factors.clone().map(Complex64::norm).product::<f64>(),
            terms: self.terms + 1,
            gain: factors.map(Complex64::norm).fold(self.gain.max(1.0), f64::max),
        }
    }

    #[track_caller]
    fn assert_near<T: Scalar>(self, found: T, what: &str, row: usize) {
        let (unit, tiniest) = match size_of::<T>() >> usize::from(T::IS_COMPLEX) {
            4 => (f64::from(f32::EPSILON) / 2.0, f64::from(f32::from_bits(1))),
            _ => (f64::EPSILON / 2.0, f64::from_bits(1)),
        };
        let roundings = (self.terms + 2) as f64 * if T::IS_COMPLEX { 3.0 } else { 1.0 };
        let bound = roundings * (unit * self.size + tiniest * self.gain) / (1.0 - roundings * unit);
        let error = self.plus(&[-found]).value;
        let error = error.re.hi().hypot(error.im.hi());
        assert!(
            error <= bound,
            "{what}, row {row}: off by {error:e}, over {bound:e}, in {found:?}"
        );
    }
}

fn entries<T: Scalar>(a: &Csr<T>, row: usize) -> impl Iterator<Item = (usize, T)> {
    let (columns, values) = a.row(row).unwrap();
    columns.iter().map(|&column| column as usize).zip(values.iter().copied())
}

fn sampled_rows<T: Scalar>(a: &Csr<T>) -> impl Iterator<Item = usize> {
    let rows = 0..a.shape().0;
    let longest = rows.clone().max_by_key(|&row| a.row(row).unwrap().0.len());
    rows.step_by(a.shape().0.div_ceil(SAMPLED_ROWS)).chain(longest)
}

fn coefficients<T: Scalar>() -> [T; 2] {
    [Complex64::new(0.7, -0.3), Complex64::new(-1.1, 0.9)].map(T::from_complex64)
}

fn check<T: Scalar>(on: &impl Backend, a: &Csr<Complex64>) {
    let a = &a.map(T::from_complex64).unwrap();
    let transpose = &sparlin::Cpu::new().materialize(a.transpose()).unwrap();
    for cols in [1, 9] {
        multiply(on, a, transpose, cols);
        if a.shape().0 == a.shape().1 {
            solve(on, &gallery::dominant_lower(a).unwrap(), cols);
        }
    }
    combine(on, a, transpose);
}

fn multiply<T: Scalar>(on: &impl Backend, host: &Csr<T>, transpose: &Csr<T>, cols: usize) {
    let ([alpha, beta], (rows, inner)) = (coefficients::<T>(), host.shape());
    let [b, old] = [inner, rows]
        .map(|rows| gallery::random_dense::<T>((rows, cols), Layout::RowMajor).unwrap());
    let (a, transpose, there) =
        (host.upload(on).unwrap(), transpose.upload(on).unwrap(), b.upload(on).unwrap());
    let mut results = [(); 4].map(|()| old.upload(on).unwrap());
    on.spmm(alpha, &a, &there, beta, &mut results[0]).unwrap();
    on.spmm(alpha, transpose.transpose(), &there, beta, &mut results[1]).unwrap();
    on.spmm_prepared(alpha, &on.prepare_spmm(&a).unwrap(), &there, beta, &mut results[2]).unwrap();
    on.spmm(alpha, &on.to_bsr(&a, 2, Direction::Row).unwrap(), &there, beta, &mut results[3])
        .unwrap();
    let results = results.map(|c| c.download(on).unwrap());
    for (row, column) in sampled_rows(host).flat_map(|row| [(row, 0), (row, cols - 1)]) {
        let start = Sum::default().plus(&[beta, old[(row, column)]]);
        let sum = entries(host, row)
            .fold(start, |sum, (at, value)| sum.plus(&[alpha, value, b[(at, column)]]));
        results.iter().for_each(|c| sum.assert_near(c[(row, column)], "sparse × dense", row));
    }
}

fn solve<T: Scalar>(on: &impl Backend, host: &Csr<T>, cols: usize) {
    let ([alpha, _], l) = (coefficients::<T>(), host.upload(on).unwrap());
    let b: Dense<T> = gallery::random_dense((host.shape().0, cols), Layout::RowMajor).unwrap();
    let (blocks, transpose) =
        (on.to_bsr(&l, 3, Direction::Row).unwrap(), on.materialize(l.transpose()).unwrap());
    let (blocks, upper) = (blocks.lower(), transpose.upper().transpose());
    let mut results = [(); 3].map(|()| b.upload(on).unwrap());
    on.solve_triangular_in_place(
        &on.analyze_triangular(l.lower()).unwrap(),
        alpha,
        l.lower(),
        &mut results[0],
    )
    .unwrap();
    on.solve_triangular_in_place(
        &on.analyze_triangular(blocks).unwrap(),
        alpha,
        blocks,
        &mut results[1],
    )
    .unwrap();
    let prepared = on.prepare_triangular(&on.analyze_triangular(upper).unwrap(), upper).unwrap();
    on.solve_prepared_in_place(alpha, &prepared, &mut results[2]).unwrap();
    for x in results.map(|x| x.download(on).unwrap()) {
        for (row, column) in sampled_rows(host).flat_map(|row| [(row, 0), (row, cols - 1)]) {
            let start = Sum::default().plus(&[alpha, b[(row, column)]]);
            let residual = entries(host, row)
                .fold(start, |sum, (at, value)| sum.plus(&[-value, x[(at, column)]]));
            residual.assert_near(T::zero(), "a solve's residual", row);
        }
    }
}

#[track_caller]
fn assert_row_is<T: Scalar>(c: &Csr<T>, row: usize, expected: &BTreeMap<usize, Sum>, what: &str) {
    assert!(
        entries(c, row).map(|(column, _)| column).eq(expected.keys().copied()),
        "{what}, row {row}"
    );
    entries(c, row)
        .zip(expected.values())
        .for_each(|((_, found), sum)| sum.assert_near(found, what, row));
}

fn combine<T: Scalar>(on: &impl Backend, a: &Csr<T>, transpose: &Csr<T>) {
    let ([alpha, beta], other) = (coefficients::<T>(), &gallery::rows_rotated(a).unwrap());
    let [left, right, added] = [a, transpose, other].map(|it| it.upload(on).unwrap());
    let sum = on.add(alpha, &left, beta, &added).unwrap().into_host(on).unwrap();
    for row in sampled_rows(a) {
        let mut sums = BTreeMap::<usize, Sum>::new();
        for (scalar, matrix) in [(alpha, a), (beta, other)] {
            for (column, value) in entries(matrix, row) {
                sums.insert(
                    column,
                    sums.get(&column).copied().unwrap_or_default().plus(&[scalar, value]),
                );
            }
        }
        assert_row_is(&sum, row, &sums, "add");
    }

    let info = on.analyze_spgemm(&left, &right).unwrap();
    let mut again = info.zeros(on).unwrap();
    on.spgemm_into(&info, alpha, &left, &right, &mut again).unwrap();
    let products =
        [again, on.spgemm(alpha, &left, &right).unwrap()].map(|c| c.into_host(on).unwrap());
    for row in sampled_rows(a) {
        let mut sums = BTreeMap::<usize, Sum>::new();
        for (inner, factor) in entries(a, row) {
            for (column, value) in entries(transpose, inner) {
                let sum = sums.entry(column).or_default();
                *sum = sum.plus(&[alpha, factor, value]);
            }
        }
        products.iter().for_each(|c| assert_row_is(c, row, &sums, "sparse × sparse"));
    }
}

#[test]
#[should_panic = "off by"]
fn the_bound_notices_a_few_units_in_the_last_place() {
    Sum::default().plus(&[0.1, 3.0]).assert_near(0.3 + 4e-16, "a test", 0);
}
