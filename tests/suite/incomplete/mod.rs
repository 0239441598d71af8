//! Incomplete factorisations. A is made from known factors, which must come back exactly.

use fastrand::Rng;
use sparlin::{
    Backend, Complex64, Cpu, Csr, Descriptor, Diagonal, Direction, Error, Factorize, Index,
    PivotKind, Scalar, Triangle, gallery,
};

use crate::judge::checks::{Subject, assert_sparse};
use crate::judge::reference::{Model, OPS, Op, narrowed, small};
use crate::support::{arrays, assert_fails, sparse, stored};

on_every_backend!(small_patterns, large_patterns, blocks, zero_pivots, refusals);

const UNIT_LOWER: Descriptor = Descriptor::Triangular(Triangle::Lower, Diagonal::Unit);
const LOWER: Descriptor = Descriptor::Triangular(Triangle::Lower, Diagonal::Stored);
const UPPER: Descriptor = Descriptor::Triangular(Triangle::Upper, Diagonal::Stored);

/// `L·U − shift·I` on the pattern.
fn product_on(pattern: &Model, l: &Model, u: &Model, shift: f64) -> Model {
    let columns = u.op(Op::Transpose);
    pattern.refilled(|row, column| {
        let mut lists = [&l.rows[row], &columns.rows[column]];
        lists.sort_by_key(|list| list.len());
        let terms = lists[0].iter().filter_map(|(inner, value)| Some(value * lists[1].get(inner)?));
        terms.sum::<Complex64>() - if row == column { shift } else { 0.0 }
    })
}

/// Both factors in one matrix, and A.
fn lu<T: Scalar>(pattern: &Model, shift: f64, random: &mut Rng) -> [Model; 2] {
    let factors = pattern.refilled(|_, _| narrowed::<T>(small(random))).with_exact_pivots::<T>();
    let a = product_on(&factors, &factors.described(UNIT_LOWER), &factors.described(UPPER), shift);
    [factors, a]
}

fn check<T: Scalar, I: Index, B: Backend>(on: &B, pattern: &Model, random: &mut Rng) {
    let (op, shifts) = (OPS[random.usize(..3)], [0.0, 3.0]);
    let cases =
        shifts.map(|shift| (T::from_complex64(shift.into()), lu::<T>(pattern, shift, random)));
    let info = on.analyze_ilu0(Subject::<T, I, B>::general(on, &cases[0].1[1], op).view()).unwrap();
    let mut found = info.zeros(on).unwrap();
    for (shift, [factors, a]) in cases {
        on.factorize_into(&info, shift, Subject::general(on, &a, op).view(), &mut found).unwrap();
        assert_sparse(on, &found, &factors);
    }

    let mut l = pattern.described(LOWER).refilled(|_, _| narrowed::<T>(small(random)));
    l.rows
        .iter_mut()
        .enumerate()
        .for_each(|(row, own)| _ = own.insert(row, [1.0, 2.0, 4.0][row % 3].into()));
    let lower = product_on(&l, &l, &l.op(Op::Adjoint), 1.0);
    let unread = pattern.filter(|row, column, _| column > row).refilled(|_, _| f64::NAN.into());
    let with_unread = Model::new(l.shape(), lower.entries().chain(unread.entries()));
    let from_upper = Descriptor::Hermitian(Triangle::Upper, Diagonal::Stored);
    for a in [
        Subject::<T, I, B>::general(on, &with_unread, op),
        Subject::new(on, &lower.op(Op::Adjoint), from_upper, Op::None),
    ] {
        let info = on.analyze_ic0(a.view()).unwrap();
        let mut found = info.zeros(on).unwrap();
        on.factorize_into(&info, T::one(), a.view(), &mut found).unwrap();
        assert_sparse(on, &found, &l);
    }
}

fn small_patterns(on: &impl Backend) {
    let random = &mut Rng::with_seed(1);
    for (n, per_row) in [(0, 0), (1, 1), (6, 0), (9, 3), (40, 5), (60, 25), (90, 200)] {
        let pattern = Model::random((n, n), random, |_| per_row);
        for_all_scalars!(check(on, &pattern, random));
    }
}

fn large_patterns(on: &impl Backend) {
    let (random, n) = (&mut Rng::with_seed(2), 20_000);
    // Full rows and columns at the start, in the middle and at the end.
    let cross = |at: usize| {
        [0, n / 2, n - 1].into_iter().flat_map(move |hub| [(hub, at), (at, hub), (at, at / 2)])
    };
    let hubs = Model::new(
        (n, n),
        (0..n).flat_map(cross).map(|(row, column)| (row, column, Complex64::ONE)),
    );
    check::<f64, i32, _>(on, &hubs, random);
    for a in [gallery::stencil7::<f64, i32>(26), gallery::blocks(7, 3), gallery::rmat(11, 12)] {
        check::<f64, i32, _>(on, &Model::of(&a.unwrap()), random);
    }
}

fn blocks(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, dim: usize, random: &mut Rng) {
        let (cpu, direction) = (Cpu::new(), [Direction::Row, Direction::Column][dim % 2]);
        let pattern =
            Model::random((23, 23), random, |_| 1).with_exact_pivots::<f64>().to_csr::<f64, i32>();
        let filled = cpu.to_csr(&cpu.to_bsr(&pattern, dim, direction).unwrap()).unwrap();
        let [factors, a] = lu::<T>(&Model::of(&filled), 2.0, random);
        for op in OPS {
            let a = on.to_bsr(&a.op(op).upload::<T, I, B>(on), dim, direction).unwrap();
            let info = on.analyze_ilu0(op.view(a.view())).unwrap();
            let mut found = info.zeros(on).unwrap();
            on.factorize_into(&info, T::one() + T::one(), op.view(a.view()), &mut found).unwrap();
            assert_eq!(found.block_dim(), dim);
            assert_sparse(on, &on.to_csr(&found).unwrap(), &factors);
        }
    }
    let random = &mut Rng::with_seed(3);
    for dim in [1, 2, 3, 8] {
        for_all_scalars!(check(on, dim, random));
    }
}

fn zero_pivots<B: Backend>(on: &B) {
    let pivot = |a: &Csr<f64, i32, B>, is_cholesky: bool, shift: f64| {
        let info = if is_cholesky { on.analyze_ic0(a) } else { on.analyze_ilu0(a) }.unwrap();
        let mut factors = info.zeros(on).unwrap();
        let Error::ZeroPivot(pivot) = on.factorize_into(&info, shift, a, &mut factors).err()?
        else {
            panic!("another error")
        };
        assert!(arrays(on, &factors).2.iter().all(|&value| value == 0.0), "the output was touched");
        Some((pivot.row, pivot.kind))
    };
    let singular = sparse(on, &[[1.0, 2.0, 0.0], [2.0, 4.0, 1.0], [0.0, 1.0, 3.0]]);
    let indefinite = sparse(on, &[[1.0, 2.0], [2.0, 1.0]]);
    let gap = sparse(on, &[[1.0, 1.0, 0.0], [1.0, 0.0, 1.0], [0.0, 1.0, 1.0]]);
    let both = stored(on, (3, 3), &[(0, 0, 0.0), (1, 0, 1.0), (2, 2, 1.0)]);
    for is_cholesky in [false, true] {
        assert_eq!(pivot(&singular, is_cholesky, 0.0), Some((1, PivotKind::Numerical)));
        assert_eq!(pivot(&singular, is_cholesky, 1.0), None);
        assert_eq!(pivot(&gap, is_cholesky, 0.0), Some((1, PivotKind::Structural)));
        assert_eq!(pivot(&gap, is_cholesky, 2.0), None);
        assert_eq!(pivot(&both, is_cholesky, 0.0), Some((0, PivotKind::Numerical)));
        assert_eq!(
            pivot(&indefinite, is_cholesky, 0.0),
            is_cholesky.then_some((1, PivotKind::Numerical))
        );
        assert_eq!(
            pivot(&sparse(on, &[[f64::NAN, 1.0], [1.0, 1.0]]), is_cholesky, 0.0),
            is_cholesky.then_some((0, PivotKind::Numerical))
        );
    }
    let info = on.analyze_ic0(&indefinite).unwrap();
    assert_fails(
        on.factorize_into(&info, 0.0, &indefinite, &mut info.zeros(on).unwrap()),
        "negative; pass a shift",
    );
}

fn refusals(on: &impl Backend) {
    let (a, other) = (sparse(on, &[[1.0, 2.0], [3.0, 4.0]]), sparse(on, &[[1.0, 0.0], [3.0, 4.0]]));
    assert_fails(on.analyze_ilu0(&sparse(on, &[[1.0, 2.0]])), "only a square matrix");
    assert_fails(on.analyze_ic0(a.lower()), "Hermitian descriptor");
    let info = on.analyze_ilu0(&a).unwrap();
    assert_fails(
        on.factorize_into(&info, 0.0, &other, &mut info.zeros(on).unwrap()),
        "analyse it again",
    );
    assert_fails(
        on.factorize_into(&info, 0.0, &a, &mut on.materialize(&other).unwrap()),
        "`zeros`",
    );
    let [by_rows, mut by_columns] =
        [Direction::Row, Direction::Column].map(|it| on.to_bsr(&a, 2, it).unwrap());
    assert_fails(
        on.factorize_into(&on.analyze_ilu0(&by_rows).unwrap(), 0.0, &by_rows, &mut by_columns),
        "direction",
    );
}
