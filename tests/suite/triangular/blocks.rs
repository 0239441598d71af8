//! Solves with BSR.

use fastrand::Rng;
use sparlin::{Backend, Descriptor, Diagonal, Direction, Index, PivotKind, Scalar, Triangle};

use crate::judge::blocks::{DIMS, arrow, large, operand};
use crate::judge::cases::{any_part, for_cases};
use crate::judge::checks;
use crate::judge::reference::{Full, Model};
use crate::support::{dense, elements, sparse};

on_every_backend!(
    random_operands,
    large_matrices_and_huge_rows,
    pivots,
    missing_unit_block_spreads_no_nan
);

fn substitute<T: Scalar, I: Index, B: Backend>(
    on: &B,
    model: &Model,
    dim: usize,
    cols: usize,
    random: &mut Rng,
) {
    let (triangle, diagonal) = any_part(random);
    let model = if diagonal == Diagonal::Stored {
        model.clone().with_exact_pivots::<T>()
    } else {
        model.clone()
    };
    let (descriptor, (a, op, meaning)) =
        (Descriptor::Triangular(triangle, diagonal), operand::<T, I, B>(on, &model, dim, random));
    let x = Full::random::<T>((model.cols, cols), random);
    checks::solve(
        on,
        op.view(a.view()).described(descriptor),
        (&x, &meaning.described(descriptor).times_full(&x)),
        random,
    );
}

fn random_operands(on: &impl Backend) {
    for_cases(|case| {
        let random = &mut Rng::with_seed(case.seed);
        let model = case.model((case.rows, case.rows), random);
        for_all_scalars!(substitute(on, &model, DIMS[random.usize(..12)], case.cols, random));
    });
}

fn missing_unit_block_spreads_no_nan(on: &impl Backend) {
    let a = on.to_bsr(&sparse(on, &[[0.; 2]; 2]), 2, Direction::Row).unwrap();
    let (l, mut x) = (
        a.described(Descriptor::Triangular(Triangle::Lower, Diagonal::Unit)),
        dense(on, &[[f64::INFINITY], [1.]]),
    );
    on.solve_triangular_in_place(&on.analyze_triangular(l).unwrap(), 1.0, l, &mut x).unwrap();
    assert_eq!(elements(on, &x), [f64::INFINITY, 1.]);
}

fn large_matrices_and_huge_rows(on: &impl Backend) {
    let random = &mut Rng::with_seed(1);
    for ([model], dim) in large(random) {
        for cols in [1, 9] {
            substitute::<f64, usize, _>(on, &model, dim, cols, random);
        }
    }
    let arrow = arrow(random);
    for cols in [1, 5] {
        substitute::<f64, i32, _>(on, &arrow, 2, cols, random);
    }
}

fn pivots(on: &impl Backend) {
    let blocks =
        |rows: &[[f64; 3]], dim| on.to_bsr(&sparse(on, rows), dim, Direction::Column).unwrap();
    for (rows, row, kind) in [
        ([[2., 0., 0.], [1., 0., 0.], [0., 1., 3.]], 1, PivotKind::Numerical),
        ([[2., 0., 0.], [1., 1., 0.], [0., 1., 0.]], 2, PivotKind::Structural),
    ] {
        let a = blocks(&rows, 2);
        let pivot =
            on.zero_pivot(&on.analyze_triangular(a.lower()).unwrap(), a.lower()).unwrap().unwrap();
        assert_eq!((pivot.row, pivot.kind), (row, kind));
    }
}
