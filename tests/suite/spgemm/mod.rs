//! Sparse × sparse.

mod blocks;
mod masked;

use fastrand::Rng;
use sparlin::{Backend, Complex32, Complex64, Index, Scalar};

use crate::judge::cases::{Case, for_cases};
use crate::judge::checks;
use crate::judge::checks::{Subject, assert_sparse};
use crate::judge::reference::{Model, Op, small};
use crate::judge::shapes::{BANDS, clustered, flawed_grid, mesh, skewed};

on_every_backend!(
    random_operands,
    every_row_size,
    a_mesh,
    repeated_rows_of_every_size,
    a_grid_with_flaws,
    each_short_length,
    wider_than_any_window,
    many_scattered_rows,
    huge_rows,
    clustered_columns,
    an_infinite_factor_meets_stored_entries_only
);

fn random_operands(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, case: &Case, random: &mut Rng) {
        let (rows, inner, cols) = case.sizes();
        let [a, b, d] = [(rows, inner), (inner, cols), (rows, cols)]
            .map(|shape| case.subject::<T, I, B>(on, shape, random));
        let product = checks::spgemm(on, [&a, &b, &d], random);
        assert_eq!(product.full(), a.meaning.full().times(&b.meaning.full()));
    }
    for_cases(|case| for_all_types!(check(on, case, &mut Rng::with_seed(case.seed))));
}

fn product<T: Scalar, I: Index, B: Backend>(on: &B, operands: [&Model; 3], random: &mut Rng) {
    let [a, b, d] = operands.map(|model| Subject::<T, I, B>::general(on, model, Op::None));
    checks::spgemm(on, [&a, &b, &d], random);
}

fn every_row_size(on: &impl Backend) {
    let random = &mut Rng::with_seed(4);
    let [a, b, d] =
        [(2000, 3000), (3000, 20_000), (2000, 20_000)].map(|shape| skewed(shape, random));
    product::<f64, i32, _>(on, [&a, &b, &d], random);
    product::<Complex64, i64, _>(on, [&a, &b, &d], random);
}

fn a_mesh(on: &impl Backend) {
    let random = &mut Rng::with_seed(5);
    let a = mesh(7, random);
    product::<f32, i32, _>(on, [&a, &a, &skewed(a.shape(), random)], random);
    product::<Complex32, i64, _>(on, [&a, &a, &a], random);
}

fn repeated_rows_of_every_size(on: &impl Backend) {
    let random = &mut Rng::with_seed(17);
    let distinct = Model::random((60, 400), random, |row| [3, 9, 14, 40, 200][row % 5]);
    let copies = distinct.rows.iter().enumerate().flat_map(|(at, row)| vec![row; 1 + at % 29]);
    let entries = copies.enumerate().flat_map(|(row, own)| own.keys().map(move |&at| (row, at)));
    let a = Model::new((900, 400), entries.map(|(row, column)| (row, column, small(random))));
    for cols in [450, 5000] {
        let [b, d] =
            [400, 900].map(|rows| Model::random((rows, cols), random, |row| 20 + row % 70));
        product::<f64, i32, _>(on, [&a, &b, &d], random);
    }
}

fn a_grid_with_flaws(on: &impl Backend) {
    let random = &mut Rng::with_seed(11);
    for offsets in BANDS {
        let [a, b] = [(); 2].map(|()| flawed_grid(3000, offsets, random));
        product::<f64, i32, _>(on, [&a, &b, &a], random);
    }
}

fn each_short_length(on: &impl Backend) {
    let random = &mut Rng::with_seed(14);
    let b = Model::random((2000, 100_000), random, |_| 1);
    let a = Model::random((1200, 2000), random, |row| row / 2);
    product::<f32, i32, _>(
        on,
        [&a, &b, &Model::random((1200, 100_000), random, |row| row % 2)],
        random,
    );
}

fn wider_than_any_window(on: &impl Backend) {
    let random = &mut Rng::with_seed(6);
    // Most rows stay within a band far from column zero; some reach across the whole width.
    let mut widened = |shape: (usize, usize), cols: usize| {
        let place = |row: usize, column: usize| match row % 40 {
            0 => column / 20 * (cols / 100) + column % 20,
            _ => cols - 5000 + column / 16 + row,
        };
        let narrow = skewed(shape, random);
        Model::new(
            (shape.0, cols),
            narrow.entries().map(|(row, column, value)| (row, place(row, column), value)),
        )
    };
    let [b, d] = [300, 1000].map(|rows| widened((rows, 2000), 1_000_000_000));
    let [wider_b, wider_d] = [300, 1000].map(|rows| widened((rows, 2000), 1 << 40));
    let a = skewed((1000, 300), random);
    product::<f64, i32, _>(on, [&a, &b, &d], random);
    product::<Complex32, u64, _>(on, [&a, &wider_b, &wider_d], random);
}

fn many_scattered_rows(on: &impl Backend) {
    let (n, random) = (210_000, &mut Rng::with_seed(10));
    let a = Model::random((n, n), random, |row| row % 3);
    let host = a.to_csr::<Complex64, i64>().upload(on).unwrap();
    assert_sparse(on, &on.spgemm(Complex64::ONE, &host, &host).unwrap(), &a.times(&a));
}

fn huge_rows(on: &impl Backend) {
    let (n, random) = (40_000, &mut Rng::with_seed(3));
    let one_hub = |shape: (usize, usize), random: &mut Rng| {
        Model::random(shape, random, |row| if row == 7 { 2 * shape.1 } else { row % 3 })
    };
    let band = (0..n).flat_map(|row| (0..3).map(move |step| (row, (row + 50 * step) % n)));
    let banded = Model::new((n, n), band.map(|(row, column)| (row, column, small(random))));
    let scattered = Model::random((n, n), random, |_| 3);
    let [a, d] = [(); 2].map(|()| one_hub((40, n), random));
    product::<f64, i32, _>(on, [&a, &banded, &d], random);
    product::<Complex32, i64, _>(on, [&a, &scattered, &d], random);

    // One short row of A names the huge row of B.
    let a = Model::new(
        (40, 40),
        [(3, 7, Complex64::ONE), (3, 8, Complex64::ONE), (4, 2, Complex64::ONE)],
    );
    let [b, d] = [(); 2].map(|()| one_hub((40, 100_000), random));
    product::<f32, i32, _>(on, [&a, &b, &d], random);
}

fn clustered_columns(on: &impl Backend) {
    let random = &mut Rng::with_seed(15);
    let [a, b, d] = [(); 3].map(|()| clustered(1501, random));
    product::<f64, i32, _>(on, [&a, &b, &d], random);
    product::<Complex32, i64, _>(on, [&a, &b, &d], random);
}

fn an_infinite_factor_meets_stored_entries_only(on: &impl Backend) {
    let random = &mut Rng::with_seed(16);
    let [a, b] = [(); 2].map(|()| clustered(1501, random).map(|_| Complex64::ONE));
    let (pattern, inner) = (a.times(&b), *a.rows[0].keys().next().unwrap());
    let mut factors = a.to_csr::<f64, i32>();
    factors.values_mut()[0] = f64::INFINITY;
    let (left, right) = (factors.upload(on).unwrap(), b.upload::<f64, i32, _>(on));

    let info = on.analyze_spgemm(&left, &right).unwrap();
    let mut again = info.zeros(on).unwrap();
    on.spgemm_into(&info, 1.0, &left, &right, &mut again).unwrap();
    let masked = on.spgemm_masked(1.0, &left, &right, &again).unwrap();
    let expected = pattern.entries().map(|(row, column, sum)| {
        let meets_it = row == 0 && b.rows[inner].contains_key(&column);
        (row, column, if meets_it { f64::INFINITY } else { sum.re })
    });
    let expected: Vec<_> = expected.collect();
    for found in [on.spgemm(1.0, &left, &right).unwrap(), again, masked] {
        assert!(found.download(on).unwrap().triplets().eq(expected.iter().copied()));
    }
}
