//! Triangular solves.

mod blocks;
#[expect(unsafe_code, reason = "the model checker's cells give addresses")]
mod scheduler;

use fastrand::Rng;
use sparlin::{
    Backend, Complex32, Complex64, Csr, Dense, Descriptor, Diagonal, Index, IndexBase, Layout,
    Scalar, Triangle,
};

use crate::judge::cases::{Case, any_part, for_cases};
use crate::judge::checks;
use crate::judge::checks::Subject;
use crate::judge::reference::{Full, Model, OPS, Op};
use crate::judge::shapes::{hubs, mesh, skewed};
use crate::support::elements;

on_every_backend!(
    random_operands,
    every_shape,
    many_unknowns_in_each_level,
    a_long_chain,
    a_chain_of_a_million_rows,
    huge_rows
);

fn random_operands(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, case: &Case, random: &mut Rng) {
        let (mut stored, (triangle, diagonal)) =
            (case.model((case.rows, case.rows), random), any_part(random));
        if diagonal == Diagonal::Stored {
            stored = stored.with_exact_pivots::<T>();
        }
        let a = Subject::<T, I, B>::new(
            on,
            &stored,
            Descriptor::Triangular(triangle, diagonal),
            OPS[random.usize(..3)],
        );
        let x = Full::random::<T>((case.rows, case.cols), random);
        checks::solve(on, a.view(), (&x, &a.meaning.full().times(&x)), random);
    }
    for_cases(|case| for_all_types!(check(on, case, &mut Rng::with_seed(case.seed))));
}

fn solve<T: Scalar, I: Index, B: Backend>(
    on: &B,
    stored: &Model,
    ways: &[(Triangle, Op, usize)],
    random: &mut Rng,
) {
    let stored = stored.clone().with_exact_pivots::<T>();
    for &(triangle, op, cols) in ways {
        let a = Subject::<T, I, B>::new(
            on,
            &stored,
            Descriptor::Triangular(triangle, Diagonal::Stored),
            op,
        );
        let x = Full::random::<T>((stored.cols, cols), random);
        checks::solve(on, a.view(), (&x, &a.meaning.times_full(&x)), random);
    }
}

fn every_shape(on: &impl Backend) {
    let random = &mut Rng::with_seed(7);
    let ways = [
        (Triangle::Lower, Op::None, 1),
        (Triangle::Upper, Op::None, 16),
        (Triangle::Lower, Op::Adjoint, 5),
    ];
    for stored in [skewed((20_000, 20_000), random), mesh(16, random)] {
        solve::<f64, i32, _>(on, &stored, &ways, random);
        solve::<Complex32, i64, _>(on, &stored, &ways, random);
    }
}

fn many_unknowns_in_each_level(on: &impl Backend) {
    let (n, random) = (30_000, &mut Rng::with_seed(9));
    for width in [10_000, 1000] {
        let rows = (width..n).flat_map(|row| [(row, row - width), (row, row % width / 2)]);
        let stored = Model::new((n, n), rows.map(|(row, column)| (row, column, Complex64::ONE)));
        solve::<f64, i32, _>(on, &stored, &[(Triangle::Lower, Op::None, 40)], random);
    }
}

fn a_long_chain(on: &impl Backend) {
    let (n, random) = (10_000, &mut Rng::with_seed(8));
    let chain = Model::new((n, n), (1..n).map(|row| (row, row - 1, Complex64::ONE)));
    solve::<f64, i32, _>(
        on,
        &chain,
        &[(Triangle::Lower, Op::None, 1), (Triangle::Lower, Op::Transpose, 8)],
        random,
    );
    let chain = chain.to_csr::<f32, i32>().upload(on).unwrap();
    assert_eq!(on.analyze_triangular(chain.lower()).unwrap().levels(), n);
    assert_eq!(on.analyze_triangular(chain.upper()).unwrap().levels(), 1);
}

fn a_chain_of_a_million_rows(on: &impl Backend) {
    const N: usize = 1_000_000;
    let offsets = (0..=N).map(|row| row.saturating_sub(1)).collect::<Vec<_>>();
    let columns = (0..N as u32 - 1).collect();
    let chain = Csr::<f64, u32>::new((N, N), offsets, columns, vec![-1.0; N - 1], IndexBase::Zero);
    let chain = chain.unwrap().upload(on).unwrap();
    let l = chain.described(Descriptor::Triangular(Triangle::Lower, Diagonal::Unit));
    let mut x = Dense::from_fn((N, 1), Layout::RowMajor, |_, _| 1.0).unwrap().upload(on).unwrap();
    on.solve_triangular_in_place(&on.analyze_triangular(l).unwrap(), 1.0, l, &mut x).unwrap();
    assert!(elements(on, &x).into_iter().eq((1..=N).map(|count| count as f64)));
}

fn huge_rows(on: &impl Backend) {
    let random = &mut Rng::with_seed(4);
    let stored = hubs((45_000, 45_000), random);
    let ways = [
        (Triangle::Lower, Op::None, 1),
        (Triangle::Upper, Op::None, 5),
        (Triangle::Lower, Op::None, 2),
    ];
    solve::<f64, i32, _>(on, &stored, &ways, random);
    solve::<Complex32, i64, _>(on, &stored, &ways[..2], random);
}
