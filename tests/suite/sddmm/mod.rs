//! Sampled dense products, and the softmax.

use fastrand::Rng;
use sparlin::{Backend, Complex64, Csr, Index, Structure, Value};

use crate::judge::checks::{Padded, coefficient};
use crate::judge::reference::{Full, Model, narrowed};
use crate::support::{assert_fails, dense, sparse};

on_every_backend!(dense_products, softmax, refusals);

fn as_model<T: Value, I: Index, B: Backend>(on: &B, a: &Csr<T, I, B>) -> Model {
    Model::of(&a.download(on).unwrap().map(T::widen).unwrap())
}

fn dense_products(on: &impl Backend) {
    fn check<T: Value, I: Index, B: Backend>(
        on: &B,
        pattern: &Model,
        inner: usize,
        random: &mut Rng,
    ) {
        let (old, (rows, cols)) = (pattern.map(narrowed::<T>), pattern.shape());
        let [a, b] = [(rows, inner), (inner, cols)].map(|shape| Full::random::<T>(shape, random));
        let ((alpha, wide_alpha), (beta, wide_beta)) =
            (coefficient::<T::Wide>(random), coefficient::<T::Wide>(random));
        let [left, right] = [&a, &b].map(|it| match wide_alpha {
            Complex64::ZERO => Padded::<T, B>::poisoned(on, it.shape, random),
            _ => Padded::input(on, it, random),
        });
        let mut c = old
            .map(|value| if wide_beta == Complex64::ZERO { f64::NAN.into() } else { value })
            .upload::<T, I, B>(on);
        on.sddmm(alpha, left.view(), right.view(), beta, &mut c).unwrap();
        let expected = old.refilled(|row, column| {
            let sum: Complex64 = (0..inner).map(|at| a.at(row, at) * b.at(at, column)).sum();
            narrowed::<T>(wide_alpha * sum + wide_beta * old.rows[row][&column])
        });
        assert!(
            as_model(on, &c) == expected,
            "{rows}×{inner}×{cols} in {}",
            std::any::type_name::<T>()
        );
    }
    let random = &mut Rng::with_seed(3);
    for shape in [(0, 3), (3, 0), (1, 1), (13, 9), (40, 300)] {
        let pattern = Model::random(shape, random, |row| [1, 0, 5, 250][row % 4]);
        for inner in [0, 1, 3, 8, 16, 32, 67, 128] {
            for_all_values!(check(on, &pattern, inner, random));
        }
    }
    // Long and even rows, which one group of lanes takes or several.
    for length in [20, 150] {
        let pattern = Model::random((37, 300), random, |row| length + row % 11 - 5);
        for inner in [7, 12, 30, 64, 100] {
            for_all_values!(check(on, &pattern, inner, random));
        }
    }
    check::<f32, i32, _>(
        on,
        &Model::random((5000, 6000), random, |row| if row == 9 { 5000 } else { row % 9 }),
        24,
        random,
    );
}

fn softmax(on: &impl Backend) {
    fn check<T: Value, B: Backend>(on: &B, scores: &Model, tolerance: f64) {
        let mut a = scores.upload::<T, i32, B>(on);
        on.softmax_rows(&mut a).unwrap();
        for (found, scores) in as_model(on, &a).rows.iter().zip(&scores.rows) {
            let weights = || scores.values().map(|score| (score.re - 200.0).exp());
            let total: f64 = weights().sum();
            assert!(
                found
                    .values()
                    .zip(weights())
                    .all(|(found, weight)| (found.re * total / weight - 1.0).abs() < tolerance)
            );
        }
    }
    let random = &mut Rng::with_seed(4);
    for longest in [2, 40, 3000] {
        // Their exponentials would overflow in single precision.
        let scores = Model::random((50, 4000), random, |row| [0, 1, longest][row % 3])
            .map(|it| (it.re + 200.0).into());
        check::<f64, _>(on, &scores, 1e-12);
        check::<f32, _>(on, &scores, 1e-4);
        check::<sparlin::bf16, _>(on, &scores, 5e-3);
    }
    assert_fails(
        on.softmax_rows(&mut Csr::<Complex64>::identity(1).unwrap().upload(on).unwrap()),
        "real values",
    );
}

fn refusals(on: &impl Backend) {
    let (mut a, x) = (sparse(on, &[[1.0, 2.0]]), dense(on, &[[1.0, 2.0]]));
    assert_fails(on.sddmm(1.0, &x, &x, 0.0, &mut a), "op(B) is 1×2");
    assert_fails(on.sddmm(1.0, &x, x.transpose(), 0.0, &mut a), "C is 1×2");
}
