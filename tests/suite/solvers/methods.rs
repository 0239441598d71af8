//! What MINRES and flexible GMRES can do that the other methods cannot.

use std::cell::Cell;

use sparlin::solvers::{Identity, Jacobi, Solver, Status};
use sparlin::{Backend, Blas, Cpu, Dense, Scalar};

use super::{floating, from_ones, iterations, poisson, turned};
use crate::support::sparse;

on_every_backend!(
    minres_takes_indefinite_and_singular_matrices,
    the_preconditioner_of_fgmres_may_change
);

fn minres_takes_indefinite_and_singular_matrices(on: &impl Backend) {
    fn check<T: Scalar, B: Backend>(on: &B) {
        let grid = poisson::<f64, 2>([9, 8]);
        let shifted = Cpu::new()
            .map_indexed(&grid, |row, column, it| it - 1.3 * f64::from(row == column))
            .unwrap();
        for scale in [1.0, 1e-15, 1e15] {
            let a = turned::<T>(&shifted.map(|it| it * scale).unwrap());
            let counts = [Solver::minres(), Solver::gmres(100)]
                .map(|solver| iterations(on, solver, &a, &Identity));
            assert!(counts[0] <= counts[1] + counts[1] / 2, "{counts:?}");
            assert!(
                iterations(
                    on,
                    Solver::minres(),
                    &a,
                    &Jacobi::new(on, &a.upload(on).unwrap()).unwrap()
                ) < 100
            );
        }
        assert!(iterations(on, Solver::minres(), &turned::<T>(&floating(&grid)), &Identity) < 60);
    }
    for_each_type!(check(on));

    let unsymmetric = sparse(on, &[[1.0, 5.0, 0.0], [-5.0, 1.0, 3.0], [0.0, -3.0, 1.0]]);
    let report = from_ones(on, Solver::minres().max_iterations(20), &unsymmetric, &Identity);
    assert_eq!(report.columns[0].status, Status::NotHermitian);
}

fn the_preconditioner_of_fgmres_may_change<B: Backend>(on: &B) {
    let (a, calls) = (poisson::<f64, 2>([20, 20]), Cell::new(0));
    let uploaded = a.upload(on).unwrap();
    let inner = |r: &Dense<f64, B>, z: &mut Dense<f64, B>| {
        calls.set(calls.get() + 1);
        on.axpby(0.0, r, 0.0, &mut *z)?;
        Solver::cg()
            .max_iterations(5 + calls.get() % 7)
            .solve(on, &uploaded, &Identity, r, z)
            .map(drop)
    };
    let count = iterations(on, Solver::fgmres(30), &a, &inner);
    assert!(count < 25, "{count}");
    assert!(!from_ones(on, Solver::gmres(30).max_iterations(count), &uploaded, &inner).converged());
}
