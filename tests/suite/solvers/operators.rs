//! What an operator tells of itself.

use sparlin::solvers::{Identity, Operator, Solver};
use sparlin::{Backend, Complex64, Csr, Dense};

use crate::support::{assert_fails, dense, elements, sparse};

on_every_backend!(matrices_offer_their_shape_and_adjoint, a_rectangle_is_refused_by_its_shape);

fn matrices_offer_their_shape_and_adjoint<B: Backend>(on: &B) {
    let a = Csr::<_, i32>::from_triplets((1, 2), [(0, 0, Complex64::I), (0, 1, 2.0.into())]);
    let (a, ones) = (a.unwrap().upload(on).unwrap(), |len| Dense::from(vec![Complex64::ONE; len]));
    let operators: [&dyn Operator<B, _>; 2] = [&a, &a.view()];
    for operator in operators {
        let (adjoint, mut y) = (operator.adjoint_operator().unwrap(), ones(2).upload(on).unwrap());
        assert_eq!((operator.shape(), adjoint.shape()), (Some((1, 2)), Some((2, 1))));
        adjoint.apply(on, &ones(1).upload(on).unwrap(), &mut y).unwrap();
        assert_eq!(elements(on, &y), [-Complex64::I, 2.0.into()]);
    }
    let prepared: &dyn Operator<B, _> = &on.prepare_spmm(a.transpose()).unwrap();
    assert!(prepared.shape() == Some((2, 1)) && prepared.adjoint_operator().is_none());
}

fn a_rectangle_is_refused_by_its_shape(on: &impl Backend) {
    let (a, b, mut x) = (sparse(on, &[[1.0, 2.0]]), dense(on, &[[1.0]]), dense(on, &[[0.0]; 2]));
    assert_fails(
        Solver::auto().solve(on, &a, &Identity, &b, &mut x),
        "square matrix, but A is 1×2",
    );
}
