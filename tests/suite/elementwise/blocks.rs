//! Sums of BSR matrices.

use fastrand::Rng;
use sparlin::{Backend, Bsr, Complex64, Direction, Index, Scalar};

use crate::judge::blocks::{DIMS, any_direction, blocked, large, operand, sparser};
use crate::judge::cases::for_cases;
use crate::judge::checks::{assert_sparse, coefficient};
use crate::judge::reference::Model;
use crate::support::{assert_fails, sparse};

on_every_backend!(random_operands, large_matrices, refusals);

fn add<T: Scalar, I: Index, B: Backend>(on: &B, models: &[Model; 2], dim: usize, random: &mut Rng) {
    let operands = models.each_ref().map(|model| operand::<T, I, B>(on, model, dim, random));
    let ((alpha, exact_alpha), (beta, exact_beta)) =
        (coefficient::<T>(random), coefficient::<T>(random));
    let assert_is =
        |c: &Bsr<T, I, B>, expected: &Model| assert_sparse(on, &on.to_csr(c).unwrap(), expected);
    let [a, b] = operands.each_ref().map(|(matrix, op, _)| op.view(matrix.view()));
    let [left, right] = operands.each_ref().map(|(_, _, meaning)| meaning);

    let (sum, info) = (left.combine(exact_alpha, exact_beta, right), on.analyze_add(a, b).unwrap());
    assert_is(&on.add(alpha, a, beta, b).unwrap(), &sum);
    let mut c = blocked::<T, I>(&sum.map(|_| Complex64::ONE), dim, any_direction(random))
        .upload(on)
        .unwrap();
    let padding = |c: &Bsr<T, I, B>| {
        c.download(on)
            .unwrap()
            .values()
            .iter()
            .filter(|value| value.to_complex64().is_nan())
            .count()
    };
    let before = padding(&c);
    on.add_into(&info, alpha, a, beta, b, &mut c).unwrap();
    assert_is(&c, &sum);
    assert_eq!(padding(&c), before);
}

fn random_operands(on: &impl Backend) {
    for_cases(|case| {
        let (random, cols) = (&mut Rng::with_seed(case.seed), case.cols / 3);
        let models = [(case.rows, cols); 2].map(|shape| sparser(case, shape, random));
        for_all_scalars!(add(on, &models, DIMS[random.usize(..12)], random));
    });
}

fn large_matrices(on: &impl Backend) {
    let random = &mut Rng::with_seed(1);
    for (models, dim) in large(random) {
        add::<f32, i32, _>(on, &models, dim, random);
    }
}

fn refusals(on: &impl Backend) {
    let [twos, threes] =
        [2, 3].map(|dim| on.to_bsr(&sparse(on, &[[1.; 3]; 3]), dim, Direction::Column).unwrap());
    assert_fails(on.add(1.0, &twos, 1.0, &threes), "blocks of 2 and of 3");
}
