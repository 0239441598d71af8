//! Dense factorisations: their factors multiply back to A, and have the form that is promised.

use fastrand::Rng;
use sparlin::decompositions::{Cholesky, Eigh, Ldl, Lu, Qr, Svd};
use sparlin::{Backend, Blas, Complex64, Dense, DenseMut, Layout, Scalar, StructuredRef};

use crate::judge::checks::Padded;
use crate::judge::reference::{Full, Op, narrowed, stored_as};
use crate::support::{assert_fails, dense};

on_every_backend!(
    definite,
    general,
    indefinite,
    any_shape_and_rank,
    eigenvalues,
    far_scales,
    refusals
);

const SIZES: [usize; 6] = [0, 1, 2, 7, 33, 70];

fn noise<T: Scalar>(shape: (usize, usize), random: &mut Rng) -> Full {
    Full::from_fn(shape, |_, _| {
        narrowed::<T>(Complex64::new(random.f64() - 0.5, random.f64() - 0.5))
    })
}

fn diagonal(values: &[f64]) -> Full {
    Full::from_fn((values.len(), values.len()), |row, column| {
        if row == column { values[row] } else { 0.0 }.into()
    })
}

fn full<'a, T: Scalar, B: Backend>(on: &B, a: impl Into<StructuredRef<'a, T, B>>) -> Full {
    let a = a.into();
    let mut whole = Dense::zeros(on, a.shape(), Layout::RowMajor).unwrap();
    on.unpack(a, &mut whole).unwrap();
    let whole = whole.download(on).unwrap();
    Full::from_fn(a.shape(), |row, column| whole[(row, column)].to_complex64())
}

/// With NaN above the diagonal.
fn lower<T: Scalar, B: Backend>(on: &B, a: &Full, random: &mut Rng) -> Padded<T, B> {
    let element = |row, column| if column <= row { a.at(row, column) } else { f64::NAN.into() };
    Padded::input(on, &Full::from_fn(a.shape, element), random)
}

fn largest(a: &Full) -> f64 {
    a.elements.iter().fold(0.0, |all, it| all.max(it.norm()))
}

#[track_caller]
fn assert_near<T: Scalar>(found: &Full, expected: &Full, scale: f64) {
    let epsilon =
        if narrowed::<T>(0.1.into()).re == 0.1 { f64::EPSILON } else { f32::EPSILON.into() };
    let allowed = 4.0 * epsilon * (found.shape.0.max(found.shape.1) + 4) as f64 * scale;
    assert_eq!(found.shape, expected.shape);
    for (found, expected) in found.elements.iter().zip(&expected.elements) {
        assert!((found - expected).norm() <= allowed, "{found} ≠ {expected}");
    }
}

#[track_caller]
fn assert_orthonormal<T: Scalar>(q: &Full) {
    assert_near::<T>(
        &q.op(Op::Adjoint).times(q),
        &diagonal(&vec![1.0; q.shape.1]),
        1.0 + q.shape.0 as f64 / 100.0,
    );
}

#[track_caller]
fn assert_solves<T: Scalar, B: Backend>(
    on: &B,
    a: &Full,
    solve: impl Fn(DenseMut<'_, T, B>) -> sparlin::Result<()>,
) {
    let random = &mut Rng::with_seed(9);
    let b = noise::<T>((a.shape.0, 3), random);
    let mut x = Padded::<T, B>::output(on, &b, random);
    solve(x.view_mut()).unwrap();
    let x = full(on, x.view());
    assert_near::<T>(&a.times(&x), &b, largest(a) * largest(&x));
}

fn definite(on: &impl Backend) {
    fn check<T: Scalar, B: Backend>(on: &B, n: usize, random: &mut Rng) {
        let root = Full::random::<T>((n, n), random);
        let a = root.times(&root.op(Op::Adjoint)).combine(
            1.0.into(),
            1.0.into(),
            &diagonal(&vec![1.0; n]),
        );
        let factor = Cholesky::new(on, lower::<T, B>(on, &a, random).view()).unwrap();
        let l = full(on, factor.l());
        assert_eq!(l.elements, full(on, factor.l().lower()).elements);
        assert_near::<T>(&l.times(&l.op(Op::Adjoint)), &a, largest(&a));
        assert_solves(on, &a, |x| factor.solve(on, x));
    }
    SIZES.into_iter().for_each(|n| for_each_type!(check(on, n, &mut Rng::with_seed(1))));
}

fn general(on: &impl Backend) {
    fn check<T: Scalar, B: Backend>(on: &B, n: usize, random: &mut Rng) {
        let a = noise::<T>((n, n), random);
        let factors = Lu::new(on, Padded::<T, B>::input(on, &a, random).view()).unwrap();
        let (l, order) = (full(on, factors.l()), factors.permutation());
        assert!(largest(&l) < 1.42, "the pivots are not the largest");
        let permuted = Full::from_fn(a.shape, |row, column| a.at(order[row], column));
        assert_near::<T>(&l.times(&full(on, factors.u())), &permuted, 1.0);
        assert_solves(on, &a, |x| factors.solve(on, x));
    }
    SIZES.into_iter().for_each(|n| for_each_type!(check(on, n, &mut Rng::with_seed(2))));
}

fn indefinite(on: &impl Backend) {
    fn check<T: Scalar, B: Backend>(on: &B, n: usize, random: &mut Rng) {
        for (mirror, has_diagonal) in
            [(Op::Adjoint, true), (Op::Adjoint, n == 1), (Op::Transpose, n == 1)]
        {
            let half = noise::<T>((n, n), random);
            let image = half.op(mirror);
            let a = Full::from_fn((n, n), |row, column| match column == row {
                true if !has_diagonal => Complex64::ZERO,
                _ => narrowed::<T>(half.at(row, column) + image.at(row, column)),
            });
            let stored = lower::<T, B>(on, &a, random);
            let factors = if mirror == Op::Adjoint {
                Ldl::new(on, stored.view())
            } else {
                Ldl::symmetric(on, stored.view())
            };
            let factors = factors.unwrap();
            let (l, order) = (full(on, factors.l()), factors.permutation());
            let d = full(on, &factors.d().unwrap().upload(on).unwrap());
            assert_eq!(l.elements, full(on, factors.l().lower()).elements);
            let permuted = Full::from_fn(a.shape, |row, column| a.at(order[row], order[column]));
            assert_near::<T>(&l.times(&d).times(&l.op(mirror)), &permuted, 2.0);
            assert_solves(on, &a, |x| factors.solve(on, x));

            let values = Eigh::new(on, stored.view()).unwrap().values;
            let negative = values.iter().filter(|&&it| it < 0.0).count();
            let expected =
                (mirror == Op::Adjoint || !T::IS_COMPLEX).then_some((n - negative, negative));
            assert_eq!(factors.inertia().map(|it| (it.positive, it.negative)), expected);
        }
    }
    SIZES.into_iter().for_each(|n| for_each_type!(check(on, n, &mut Rng::with_seed(3))));
}

fn check_qr_and_svd<T: Scalar, B: Backend>(on: &B, a: &Full) {
    let stored = Padded::<T, B>::input(on, a, &mut Rng::with_seed(a.shape.0 as u64));
    let factors = Qr::new(on, stored.view()).unwrap();
    let (q, r) = (full(on, &factors.q(on).unwrap()), full(on, factors.r()));
    assert_orthonormal::<T>(&q);
    assert_near::<T>(&q.times(&r), a, largest(a));
    assert!((0..r.shape.0).all(|row| (0..row).all(|column| r.at(row, column) == Complex64::ZERO)));

    let Svd { u, values, v, .. } = Svd::new(on, stored.view()).unwrap();
    let [u, v] = [&u, &v].map(|it| full(on, it));
    assert_orthonormal::<T>(&u);
    assert_orthonormal::<T>(&v);
    assert!(values.is_sorted_by(|left, right| left >= right && *right >= 0.0));
    assert_near::<T>(&u.times(&diagonal(&values)).times(&v.op(Op::Adjoint)), a, largest(a));
}

fn any_shape_and_rank(on: &impl Backend) {
    fn check<T: Scalar, B: Backend>(on: &B, shape: (usize, usize), random: &mut Rng) {
        let a = noise::<T>(shape, random);
        let low_rank =
            Full::random::<T>((shape.0, 2), random).times(&Full::random::<T>((2, shape.1), random));
        let [ones, zeros] = [1.0, 0.0].map(|it| Full::from_fn(shape, |_, _| Complex64::from(it)));
        [&a, &low_rank, &ones, &zeros].into_iter().for_each(|it| check_qr_and_svd::<T, B>(on, it));
        if shape.0 >= 2 * shape.1 {
            let b = noise::<T>((shape.0, 2), random);
            let [left, right] = [&a, &b].map(|it| Padded::<T, B>::input(on, it, random));
            let x = full(
                on,
                &Qr::new(on, left.view()).unwrap().least_squares(on, right.view()).unwrap(),
            );
            let normal = a.op(Op::Adjoint);
            assert_near::<T>(&normal.times(&a.times(&x)), &normal.times(&b), shape.0 as f64);
        }
    }
    for shape in [(0, 0), (3, 0), (0, 3), (1, 1), (1, 5), (6, 1), (4, 9), (40, 40), (300, 11)] {
        for_each_type!(check(on, shape, &mut Rng::with_seed(4)));
    }
}

fn check_eigh<T: Scalar, B: Backend>(on: &B, a: &Full) -> Vec<f64> {
    let Eigh { values, vectors, .. } =
        Eigh::new(on, lower::<T, B>(on, a, &mut Rng::with_seed(5)).view()).unwrap();
    let v = full(on, &vectors);
    assert_orthonormal::<T>(&v);
    assert!(values.is_sorted());
    assert_near::<T>(&v.times(&diagonal(&values)).times(&v.op(Op::Adjoint)), a, largest(a));
    values
}

fn eigenvalues(on: &impl Backend) {
    fn check<T: Scalar, B: Backend>(on: &B, n: usize, random: &mut Rng) {
        let half = Full::random::<T>((n, n), random);
        check_eigh::<T, B>(on, &half.combine(1.0.into(), 1.0.into(), &half.op(Op::Adjoint)));
        for repeated in [1.0, 0.0] {
            check_eigh::<T, B>(on, &Full::from_fn((n, n), |_, _| repeated.into()));
        }
        // A path graph has a zero diagonal, and eigenvalues that are known.
        let path = Full::from_fn((n, n), |row, column| f64::from(row.abs_diff(column) == 1).into());
        for (at, value) in (1..).zip(check_eigh::<T, B>(on, &path)) {
            let angle = std::f64::consts::PI * f64::from(at) / (n + 1) as f64;
            assert!((value + 2.0 * angle.cos()).abs() < 1e-13);
        }
    }
    SIZES.into_iter().for_each(|n| for_each_type!(check(on, n, &mut Rng::with_seed(6))));
}

#[test]
fn tridiagonal_matrices() {
    let (cpu, n) = (sparlin::Cpu::new(), 120);
    for (scale, rows) in [(1.0, 0..n), (1e200, 7..9), (1e-200, n..n)] {
        let (diagonal, below) = (vec![0.0; n], vec![scale; n - 1]);
        let found = Eigh::of_tridiagonal(&cpu, &diagonal, &below, rows.clone()).unwrap();
        assert_eq!(found.vectors.shape(), (rows.len(), n));
        for (at, value) in found.values.iter().enumerate() {
            let angle = std::f64::consts::PI * (at + 1) as f64 / (n + 1) as f64;
            assert!((value / scale + 2.0 * angle.cos()).abs() < 1e-13);
            for (place, row) in rows.clone().enumerate() {
                let expected = ((row + 1) as f64 * angle).sin() * (2.0 / (n + 1) as f64).sqrt();
                assert!((found.vectors[(place, at)].abs() - expected.abs()).abs() < 1e-11);
            }
        }
    }
    assert_fails(Eigh::of_tridiagonal(&cpu, &[1.0], &[1.0], 0..1), "below the diagonal");
    assert_fails(Eigh::of_tridiagonal(&cpu, &[1.0], &[], 0..2), "among its 1");
    assert_fails(Eigh::of_tridiagonal(&cpu, &[f64::NAN], &[], 0..1), "finite");
}

fn far_scales<B: Backend>(on: &B) {
    fn check<T: Scalar, B: Backend>(on: &B, unit: f64) {
        let half = noise::<T>((6, 6), &mut Rng::with_seed(7));
        let a = half.combine(unit.into(), unit.into(), &half.op(Op::Adjoint));
        let a = Full::from_fn(a.shape, |row, column| narrowed::<T>(a.at(row, column)));
        check_qr_and_svd::<T, B>(on, &a);
        check_eigh::<T, B>(on, &a);
        let stored = Dense::from_fn(a.shape, Layout::RowMajor, |row, column| {
            stored_as::<T>(a.at(row, column))
        });
        let stored = stored.unwrap().upload(on).unwrap();
        assert_solves(on, &a, |x| Lu::new(on, &stored)?.solve(on, x));
        assert_solves(on, &a, |x| Ldl::new(on, &stored)?.solve(on, x));
    }
    [1e300, 1e-300].into_iter().for_each(|unit| check::<Complex64, B>(on, unit));
    [1e33, 1e-33].into_iter().for_each(|unit| check::<f32, B>(on, unit));
}

fn refusals(on: &impl Backend) {
    let (wide, singular) = (dense(on, &[[1.0, 2.0]]), dense(on, &[[1.0, 2.0], [2.0, 4.0]]));
    assert_fails(Cholesky::new(on, &wide), "square");
    assert_fails(Lu::new(on, &wide), "square");
    assert_fails(Ldl::new(on, &wide), "square");
    assert_fails(Eigh::new(on, &wide), "square");
    assert_fails(Qr::new(on, &wide).unwrap().least_squares(on, &dense(on, &[[1.0]])), "not unique");
    assert_fails(Cholesky::new(on, &singular), "row 1 has a pivot that is not positive");
    assert_fails(Lu::new(on, &singular), "row 0 is left without a pivot");
    assert_fails(Ldl::new(on, &singular), "row 0 is left without a pivot");

    let flawed = dense(on, &[[1.0, 0.0], [f64::NAN, 1.0]]);
    assert_fails(Lu::new(on, &flawed), "row 1, column 0 is NaN");
    assert_fails(Svd::new(on, &flawed), "row 1, column 0 is NaN");
    assert_fails(Lu::new(on, &dense(on, &[[1e308, 1e308], [-1e308, 1e308]])), "too large");
    assert_fails(Eigh::new(on, &dense(on, &[[1e308; 2]; 2])), "too large");
    assert_fails(Svd::new(on, &dense(on, &[[1e308; 2]; 2])), "too large");
    let factors = Lu::new(on, &dense(on, &[[2.0]])).unwrap();
    assert_fails(factors.solve(on, &mut dense(on, &[[1.0]; 2])), "X is 2×1");
}
