//! Products of BSR matrices.

use fastrand::Rng;
use sparlin::{Backend, Bsr, Direction, Index, Scalar};

use crate::judge::blocks::{DIMS, large, operand, sparser};
use crate::judge::cases::for_cases;
use crate::judge::checks::{assert_sparse, coefficient};
use crate::judge::reference::Model;
use crate::support::{assert_fails, sparse};

on_every_backend!(random_operands, large_matrices, refusals);

fn multiply<T: Scalar, I: Index, B: Backend>(
    on: &B,
    models: &[Model; 3],
    dim: usize,
    random: &mut Rng,
) {
    let operands = models.each_ref().map(|model| operand::<T, I, B>(on, model, dim, random));
    let ((alpha, exact_alpha), (beta, exact_beta)) =
        (coefficient::<T>(random), coefficient::<T>(random));
    let assert_is =
        |c: &Bsr<T, I, B>, expected: &Model| assert_sparse(on, &on.to_csr(c).unwrap(), expected);
    let [a, b, d] = operands.each_ref().map(|(matrix, op, _)| op.view(matrix.view()));
    let [left, right, added] = operands.each_ref().map(|(_, _, meaning)| meaning);

    let product = left.times(right);
    assert_is(&on.spgemm(T::one(), a, b).unwrap(), &product);
    let info = on.analyze_spgemm_add(a, b, d).unwrap();
    let mut c = info.zeros(on).unwrap();
    (0..2).for_each(|_| on.spgemm_add_into(&info, alpha, a, b, beta, d, &mut c).unwrap());
    assert_is(&c, &product.combine(exact_alpha, exact_beta, added));
}

fn random_operands(on: &impl Backend) {
    for_cases(|case| {
        let (random, cols) = (&mut Rng::with_seed(case.seed), case.cols / 3);
        let models = [(case.rows, case.inner), (case.inner, cols), (case.rows, cols)]
            .map(|shape| sparser(case, shape, random));
        for_all_scalars!(multiply(on, &models, DIMS[random.usize(..12)], random));
    });
}

fn large_matrices(on: &impl Backend) {
    let random = &mut Rng::with_seed(1);
    for (models, dim) in large(random) {
        multiply::<f32, i32, _>(on, &models, dim, random);
    }
}

fn refusals(on: &impl Backend) {
    let [twos, threes] =
        [2, 3].map(|dim| on.to_bsr(&sparse(on, &[[1.; 3]; 3]), dim, Direction::Column).unwrap());
    assert_fails(on.spgemm(1.0, &twos, &threes), "blocks of 2 and of 3");
    assert_fails(on.spgemm(1.0, twos.lower(), &twos), "to_csr");
}
