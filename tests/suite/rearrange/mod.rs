//! Transposing, applying descriptors, and picking entries.

mod parts;
mod picks;

use fastrand::Rng;
use sparlin::{Backend, Complex64, Cpu, Csr, Descriptor, Diagonal, Index, Scalar, Triangle};

use crate::judge::cases::{Case, for_cases};
use crate::judge::checks::{Subject, assert_sparse};
use crate::judge::reference::{Model, OPS, Op};
use crate::judge::shapes::skewed;

on_every_backend!(random_operands, descriptors_of_a_large_matrix);

fn random_operands(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, case: &Case, random: &mut Rng) {
        let a = case.subject::<T, I, B>(on, (case.sizes().0, case.sizes().2), random);
        assert_sparse(on, &on.materialize(a.view()).unwrap(), &a.meaning);
    }
    for_cases(|case| for_all_types!(check(on, case, &mut Rng::with_seed(case.seed))));
}

fn descriptors_of_a_large_matrix(on: &impl Backend) {
    let stored = skewed((9000, 9000), &mut Rng::with_seed(2));
    let descriptors = [
        Descriptor::General,
        Descriptor::Hermitian(Triangle::Upper, Diagonal::Stored),
        Descriptor::Triangular(Triangle::Lower, Diagonal::Unit),
    ];
    for (descriptor, op) in
        descriptors.into_iter().flat_map(|descriptor| OPS.map(|op| (descriptor, op)))
    {
        let a = Subject::<Complex64, i32, _>::new(on, &stored, descriptor, op);
        assert_sparse(on, &on.materialize(a.view()).unwrap(), &a.meaning);
    }
}

/// More threads than entries to a row, which sorts in two steps.
#[test]
fn many_threads_sort_few_entries_to_a_row() {
    let (n, random) = (300_000, &mut Rng::with_seed(6));
    let model = Model::random((n, n), random, |row| if row == 9 { 50_000 } else { row % 2 });
    rayon::ThreadPoolBuilder::new().num_threads(16).build().unwrap().install(|| {
        let (cpu, a): (_, Csr<f64>) = (Cpu::new(), model.to_csr());
        let real = model.map(|value| value.re.into());
        assert_sparse(&cpu, &a, &real);
        assert_sparse(&cpu, &cpu.materialize(a.transpose()).unwrap(), &real.op(Op::Transpose));
    });
}
