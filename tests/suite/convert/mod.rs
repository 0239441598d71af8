//! Between CSR and BSR.

use fastrand::Rng;
use sparlin::{Backend, Bsr, Cpu, Direction, Index, IndexBase, Scalar};

use crate::judge::blocks::{DIMS, any_direction, blocked, filled};
use crate::judge::cases::{Case, for_cases};
use crate::judge::checks::assert_sparse;
use crate::judge::reference::{OPS, narrowed};
use crate::support::{assert_fails, sparse};

on_every_backend!(random_operands, refusals);

fn random_operands(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B, case: &Case, random: &mut Rng) {
        let (dim, direction, op) =
            (DIMS[random.usize(..12)], any_direction(random), OPS[random.usize(..3)]);
        let model = case.model((case.rows, case.cols), random).map(narrowed::<T>);
        let a = on
            .to_bsr(
                op.view(model.op(op).to_csr::<T, I>().upload(on).unwrap().view()),
                dim,
                direction,
            )
            .unwrap();
        assert_eq!(a.download(on).unwrap(), blocked(&model, dim, direction));
        assert!(dim == 1 || a.direction() == direction);
        assert_sparse(on, &on.to_csr(op.view(a.view())).unwrap(), &filled(&model, dim).op(op));
        assert_sparse(
            on,
            &on.to_csr(&on.materialize(op.view(a.view())).unwrap()).unwrap(),
            &filled(&model, dim).op(op),
        );
    }
    for_cases(|case| for_all_scalars!(check(on, case, &mut Rng::with_seed(case.seed))));
}

fn refusals(on: &impl Backend) {
    let tall = Bsr::<f64, i64>::new(
        (1 << 45, 1),
        i32::MAX as usize,
        Direction::Row,
        vec![0; 16_386],
        vec![],
        vec![],
        IndexBase::Zero,
    );
    assert_fails(Cpu::new().to_csr(&tall.unwrap()), "out of memory");
    assert_fails(on.to_bsr(&sparse(on, &[[1.]]), 0, Direction::Row), "dimension must be from 1");
    assert_fails(
        Bsr::new((3, 3), 2, Direction::Row, vec![0, 1, 1], vec![0], vec![1.; 3], IndexBase::Zero),
        "expected 4 values",
    );
    assert_eq!(
        Cpu::new()
            .to_bsr(&sparse(&Cpu::new(), &[[1., 0., 2.]]), 2, Direction::Row)
            .unwrap()
            .get(0, 2),
        Some(2.)
    );
}
