//! Sparse × dense.

mod blocks;
mod prepared;
mod stacked;

use fastrand::Rng;
use sparlin::{Backend, Complex32, Dense, Descriptor, Diagonal, Index, Layout, Scalar, Triangle};

use crate::judge::cases::{Case, for_cases};
use crate::judge::checks;
use crate::judge::checks::Subject;
use crate::judge::reference::{Full, Model, Op};
use crate::judge::shapes::{BANDS, flawed_grid, hubs, mesh, skewed};
use crate::support::elements;

on_every_backend!(
    random_operands,
    long_rows,
    huge_rows,
    short_rows_at_every_width,
    few_columns_of_a_large_described_matrix,
    wide_column_major_operands,
    beyond_the_caches
);

fn random_operands(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, case: &Case, random: &mut Rng) {
        let (rows, inner, _) = case.sizes();
        let (a, b) = (
            case.subject::<T, I, B>(on, (rows, inner), random),
            Full::random::<T>((inner, case.cols), random),
        );
        checks::spmm(on, a.view(), (&b, &a.meaning.full().times(&b)), random);
    }
    for_cases(|case| for_all_types!(check(on, case, &mut Rng::with_seed(case.seed))));
}

fn long_rows(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, stored: &Model, random: &mut Rng) {
        for (op, cols) in
            [(Op::None, 1), (Op::None, 3), (Op::None, 32), (Op::Adjoint, 2), (Op::Transpose, 13)]
        {
            let a = Subject::<T, I, B>::new(on, stored, Descriptor::General, op);
            let b = Full::random::<T>((a.meaning.cols, cols), random);
            checks::spmm(on, a.view(), (&b, &a.meaning.times_full(&b)), random);
        }
    }
    let random = &mut Rng::with_seed(1);
    let (skewed, mesh) = (skewed((6000, 7001), random), mesh(9, random));
    for_all_types!(check(on, &skewed, random));
    check::<f64, i32, _>(on, &mesh, random);
    check::<Complex32, i64, _>(on, &mesh, random);
}

fn huge_rows(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, stored: &Model, random: &mut Rng) {
        for (op, cols) in [(Op::None, 1), (Op::None, 3), (Op::None, 18), (Op::Adjoint, 2)] {
            let a = Subject::<T, I, B>::new(on, stored, sparlin::Descriptor::General, op);
            let b = Full::random::<T>((a.meaning.cols, cols), random);
            checks::spmm(on, a.view(), (&b, &a.meaning.times_full(&b)), random);
        }
    }
    let random = &mut Rng::with_seed(1);
    let stored = hubs((3000, 30_000), random);
    check::<f64, i32, _>(on, &stored, random);
    check::<Complex32, i64, _>(on, &stored, random);
}

fn short_rows_at_every_width(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, stored: &Model, random: &mut Rng) {
        let a = Subject::<T, I, B>::general(on, stored, Op::None);
        for cols in [8, 16, 32, 64, 96, 129, 192] {
            let b = Full::random::<T>((stored.cols, cols), random);
            checks::spmm(on, a.view(), (&b, &a.meaning.times_full(&b)), random);
        }
    }
    let random = &mut Rng::with_seed(17);
    for longest in [9, 120] {
        let stored = Model::random((301, 200), random, |row| row % longest);
        for_all_types!(check(on, &stored, random));
    }
}

fn few_columns_of_a_large_described_matrix(on: &impl Backend) {
    let random = &mut Rng::with_seed(15);
    let descriptors = [
        Descriptor::General,
        Descriptor::Hermitian(Triangle::Upper, Diagonal::Stored),
        Descriptor::Triangular(Triangle::Upper, Diagonal::Unit),
    ];
    for stored in [flawed_grid(30_000, BANDS[2], random), skewed((25_000, 25_000), random)] {
        for (descriptor, op) in
            descriptors.into_iter().flat_map(|it| [(it, Op::None), (it, Op::Adjoint)])
        {
            let a = Subject::<Complex32, i32, _>::new(on, &stored, descriptor, op);
            let b = Full::random::<Complex32>((stored.cols, random.usize(1..=4)), random);
            checks::spmm(on, a.view(), (&b, &a.meaning.times_full(&b)), random);
        }
    }
}

fn wide_column_major_operands(on: &impl Backend) {
    let random = &mut Rng::with_seed(16);
    let scattered = Model::random((3000, 30_000), random, |row| 25 + row % 7);
    for (stored, cols) in [(scattered, 67), (flawed_grid(5000, BANDS[1], random), 33)] {
        let a = Subject::<f64, i32, _>::general(on, &stored, Op::None);
        let (b, prepared) =
            (Full::random::<f64>((stored.cols, cols), random), on.prepare_spmm(a.view()).unwrap());
        let by_columns = |full: &Full| {
            Dense::from_fn(full.shape, Layout::ColumnMajor, |row, column| full.at(row, column).re)
                .unwrap()
        };
        let mut c = Dense::zeros(on, (stored.rows.len(), cols), Layout::ColumnMajor).unwrap();
        on.spmm_prepared(1.0, &prepared, &by_columns(&b).upload(on).unwrap(), 0.0, &mut c).unwrap();
        assert!(elements(on, &c) == by_columns(&a.meaning.times_full(&b)).into_vec());
    }
}

fn beyond_the_caches(on: &impl Backend) {
    let (n, random) = (90_000, &mut Rng::with_seed(9));
    let a = Subject::<f64, u32, _>::general(
        on,
        &Model::random((n, n), random, |row| row % 3),
        Op::None,
    );
    let b = Full::random::<f64>((n, 48), random);
    let host =
        Dense::from_fn(b.shape, Layout::RowMajor, |row, column| b.at(row, column).re).unwrap();
    let (b_there, mut c) = (host.upload(on).unwrap(), host.upload(on).unwrap());
    on.spmm(2.0, a.view(), &b_there, 0.0, &mut c).unwrap();
    assert!(
        elements(on, &c).into_iter().eq(a
            .meaning
            .times_full(&b)
            .elements
            .iter()
            .map(|sum| 2.0 * sum.re))
    );
}
