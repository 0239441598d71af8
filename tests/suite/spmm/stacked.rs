//! Sparse × dense in batches, and in half precision.

use fastrand::Rng;
use sparlin::{
    Backend, Complex64, Dense, Descriptor, Diagonal, Index, Layout, Stacking, Triangle, Value,
    bf16, f16,
};

use crate::judge::checks::{Padded, coefficient};
use crate::judge::reference::{Full, Model, OPS, narrowed, stored_as};
use crate::support::{assert_fails, dense, sparse};

on_every_backend!(batches, many_products, half_precision, refusals);

/// Short rows, long ones, and rows long enough to be cut.
fn patterns(random: &mut Rng) -> Vec<Model> {
    let shapes = [((0, 2), 0), ((3, 0), 0), ((20, 20), 4), ((70, 90), 60), ((11, 2500), 3000)];
    shapes
        .into_iter()
        .map(|(shape, longest)| Model::random(shape, random, |row| [longest, 0, 2][row % 3]))
        .collect()
}

fn stack(parts: &[Full], shape: (usize, usize), stacking: Stacking) -> Full {
    match stacking {
        Stacking::Vertical => Full::from_fn((shape.0 * parts.len(), shape.1), |row, column| {
            parts[row / shape.0].at(row % shape.0, column)
        }),
        Stacking::Horizontal => Full::from_fn((shape.0, shape.1 * parts.len()), |row, column| {
            parts[column / shape.1].at(row, column % shape.1)
        }),
        _ => unreachable!(),
    }
}

fn check_batch<T: Value, I: Index, B: Backend>(
    on: &B,
    pattern: &Model,
    (count, cols): (usize, usize),
    random: &mut Rng,
) {
    let ((rows, inner), nnz) = (pattern.shape(), pattern.entries().count());
    let (stacking, is_shared) = (
        [Stacking::Vertical, Stacking::Horizontal][random.usize(..2)],
        count > 0 && random.u8(..4) == 0,
    );
    let ((alpha, wide_alpha), (beta, wide_beta)) =
        (coefficient::<T::Wide>(random), coefficient::<T::Wide>(random));
    let values = Full::random::<T>((count, nnz), random);
    let [b, c] =
        [(inner, if is_shared { 1 } else { count }), (rows, count)].map(|(height, count)| {
            (0..count).map(|_| Full::random::<T>((height, cols), random)).collect::<Vec<_>>()
        });
    let product = |number: usize| {
        let mut own = (0..nnz).map(|entry| values.at(number, entry));
        pattern
            .refilled(|_, _| own.next().unwrap())
            .times_full(&b[number % b.len()])
            .combine(wide_alpha, wide_beta, &c[number])
    };
    let expected = stack(&(0..count).map(product).collect::<Vec<_>>(), (rows, cols), stacking);

    let padded = |row, entry| {
        stored_as::<T>(if entry < nnz { values.at(row, entry) } else { f64::NAN.into() })
    };
    let values =
        Dense::from_fn((count, nnz + 3), Layout::RowMajor, padded).unwrap().upload(on).unwrap();
    let values = values.view().submatrix((0, 0), (count, nnz)).unwrap();
    let b = Padded::input(on, &stack(&b, (inner, cols), stacking), random);
    let mut found = Padded::output(on, &stack(&c, (rows, cols), stacking), random);
    on.spmm_batched(
        stacking,
        alpha,
        &pattern.upload::<T, I, B>(on),
        values,
        b.view(),
        beta,
        found.view_mut(),
    )
    .unwrap();
    found.assert_holds(on, &expected);
}

fn batches(on: &impl Backend) {
    let random = &mut Rng::with_seed(1);
    for pattern in patterns(random) {
        for sizes in [(0, 2), (2, 0), (1, 3), (3, 1), (4, 5), (3, 8), (2, 32)] {
            for_all_values!(check_batch(on, &pattern, sizes, random));
        }
    }
}

fn many_products(on: &impl Backend) {
    let random = &mut Rng::with_seed(2);
    let pattern = Model::random((3, 2), random, |_| 2);
    (0..3).for_each(|_| check_batch::<f32, i32, _>(on, &pattern, (70_000, 2), random));
}

/// Sums of small whole numbers are exact in `f32` but not in half precision, so each result must be the
/// exact one, rounded once.
fn half_precision(on: &impl Backend) {
    fn check<T: Value, I: Index, B: Backend>(
        on: &B,
        stored: &Model,
        cols: usize,
        random: &mut Rng,
    ) {
        let is_square = stored.shape().0 == stored.shape().1;
        let descriptor = if is_square && random.bool() {
            Descriptor::Symmetric(Triangle::Lower, Diagonal::Unit)
        } else {
            Descriptor::General
        };
        let (stored, op) =
            (stored.map(|value| (37.0 * value.re).into()), OPS[random.usize(..4) / 3]);
        let (a, meaning) =
            (stored.upload::<T, I, B>(on), stored.map(narrowed::<T>).described(descriptor).op(op));
        let (a, (rows, inner)) = (op.view(a.described(descriptor)), meaning.shape());
        let [b, c] = [inner, rows].map(|height| Full::random::<T>((height, cols), random));
        for is_prepared in [false, true, true] {
            let ((alpha, wide_alpha), (beta, wide_beta)) =
                (coefficient::<T::Wide>(random), coefficient::<T::Wide>(random));
            let right = Padded::input(on, &b, random);
            let mut found = match wide_beta {
                Complex64::ZERO => Padded::poisoned(on, c.shape, random),
                _ => Padded::output(on, &c, random),
            };
            match is_prepared {
                true => on
                    .spmm_prepared(
                        alpha,
                        &on.prepare_spmm(a).unwrap(),
                        right.view(),
                        beta,
                        found.view_mut(),
                    )
                    .unwrap(),
                false => on.spmm(alpha, a, right.view(), beta, found.view_mut()).unwrap(),
            }
            found.assert_holds(on, &meaning.times_full(&b).combine(wide_alpha, wide_beta, &c));
        }
    }
    let random = &mut Rng::with_seed(3);
    for pattern in patterns(random) {
        for cols in [0, 1, 3, 8, 24, 64, 128, 131] {
            check::<f16, i64, _>(on, &pattern, cols, random);
            check::<bf16, i32, _>(on, &pattern, cols, random);
        }
    }
}

fn refusals(on: &impl Backend) {
    let (a, values) = (sparse(on, &[[1.0, 0.0], [0.0, 1.0]]), dense(on, &[[1.0, 2.0], [3.0, 4.0]]));
    let (b, mut c) = (dense(on, &[[1.0]; 4]), dense(on, &[[1.0]; 4]));
    let mut run =
        |stacking, a, values, b| on.spmm_batched(stacking, 1.0, a, values, b, 0.0, &mut c);
    assert_fails(run(Stacking::Horizontal, a.view(), values.view(), b.view()), "C is 4×1");
    assert_fails(run(Stacking::Vertical, a.view(), values.view(), values.view()), "op(B) is 2×2");
    assert_fails(run(Stacking::Vertical, a.view(), b.view(), b.view()), "`values` is 4×1");
    assert_fails(run(Stacking::Vertical, a.view(), values.transpose(), b.view()), "row-major");
    assert_fails(
        run(Stacking::Vertical, a.transpose(), values.view(), b.view()),
        "no transposition",
    );
}
