//! BSR × dense.

use fastrand::Rng;
use sparlin::{Backend, Descriptor, Index, Scalar};

use crate::judge::blocks::{DIMS, arrow, large, operand};
use crate::judge::cases::{any_part, for_cases};
use crate::judge::checks;
use crate::judge::reference::{Full, Model};

on_every_backend!(random_operands, large_matrices_and_huge_rows, long_rows_of_each_block_size);

fn multiply<T: Scalar, I: Index, B: Backend>(
    on: &B,
    model: &Model,
    dim: usize,
    cols: usize,
    random: &mut Rng,
) {
    let ((a, op, meaning), b) =
        (operand::<T, I, B>(on, model, dim, random), Full::random::<T>((model.cols, cols), random));
    checks::spmm(on, op.view(a.view()), (&b, &meaning.times_full(&b)), random);
    if model.cols == model.rows.len() {
        let (triangle, diagonal) = any_part(random);
        let descriptor = [Descriptor::Symmetric, Descriptor::Hermitian, Descriptor::Triangular]
            [random.usize(..3)](triangle, diagonal);
        checks::spmm(
            on,
            op.view(a.view()).described(descriptor),
            (&b, &meaning.described(descriptor).times_full(&b)),
            random,
        );
    }
}

fn random_operands(on: &impl Backend) {
    for_cases(|case| {
        let random = &mut Rng::with_seed(case.seed);
        let model =
            case.model((case.rows, if random.bool() { case.rows } else { case.inner }), random);
        for_all_scalars!(multiply(on, &model, DIMS[random.usize(..12)], case.cols, random));
    });
}

fn large_matrices_and_huge_rows(on: &impl Backend) {
    let random = &mut Rng::with_seed(1);
    for ([model], dim) in large(random) {
        for cols in [1, 9] {
            multiply::<f64, usize, _>(on, &model, dim, cols, random);
        }
    }
    let arrow = arrow(random);
    for cols in [1, 5] {
        multiply::<f64, i32, _>(on, &arrow, 2, cols, random);
    }
}

fn long_rows_of_each_block_size(on: &impl Backend) {
    let random = &mut Rng::with_seed(2);
    let model = Model::random((53, 2501), random, |row| if row % 25 == 3 { 900 } else { row % 2 });
    for (dim, cols) in [(2, 32), (3, 8), (4, 33), (7, 40), (9, 16), (16, 32), (17, 9)] {
        multiply::<f64, i32, _>(on, &model, dim, cols, random);
        multiply::<f32, i64, _>(on, &model, dim, cols, random);
    }
}
