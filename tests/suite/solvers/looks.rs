//! A solve's result does not depend on when the host looks.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use sparlin::solvers::{Identity, Incomplete, Jacobi, Operator, Preconditioner, Solver};
use sparlin::{Backend, Csr, Dense, Layout, gallery};

use crate::support::{bits, elements, stored};

on_every_backend!(
    watching_changes_no_bit,
    a_late_loss_of_rank_is_taken_back,
    closures_are_called_for_each_iteration_and_no_more,
);

/// A grid's Laplacian, with rows and columns of different scales and, if it has `drift`, no symmetry.
fn diffusion(side: usize, drift: f64) -> Csr<f64> {
    let unit = |row: usize| 1.0 + (row % 7 * (row % 5)) as f64;
    let entries = (0..side * side).flat_map(|row| {
        let earlier = [(row % side > 0).then(|| row - 1), row.checked_sub(side)];
        let edges = earlier.into_iter().flatten();
        let pairs = edges.flat_map(move |it| [(row, it, -1.0 - drift), (it, row, drift - 1.0)]);
        pairs.chain([(row, row, 4.0)])
    });
    let scaled =
        entries.map(|(row, column, value)| (row, column, value * (unit(row) * unit(column))));
    Csr::from_triplets((side * side, side * side), scaled).unwrap()
}

/// Solves with the host looking after each iteration, and whenever it likes.
fn assert_alike<B: Backend>(
    on: &B,
    solver: impl Fn() -> Solver<'static>,
    a: &dyn Operator<B, Dense<f64, B>>,
    m: &dyn Preconditioner<B, Dense<f64, B>>,
    b: &Dense<f64>,
) -> usize {
    let watched = solver().on_progress(|_| ControlFlow::Continue(()));
    let [expected, found] = [watched, solver()].map(|mut solver| {
        let mut x = Dense::zeros(on, b.shape(), Layout::RowMajor).unwrap();
        let report = solver.solve(on, a, m, &b.upload(on).unwrap(), &mut x).unwrap();
        (report, bits(&elements(on, &x)))
    });
    assert!(found == expected, "{:?} is not {:?}", found.0, expected.0);
    found.0.iterations()
}

fn watching_changes_no_bit<B: Backend>(on: &B) {
    let methods: [(fn() -> Solver<'static>, f64); 5] = [
        (Solver::cg, 0.0),
        (Solver::bicgstab, 0.2),
        (|| Solver::gmres(11), 0.2),
        (|| Solver::gmres(usize::MAX), 0.2),
        (|| Solver::cg().max_iterations(29), 0.0),
    ];
    for (solver, drift) in methods {
        let a = diffusion(12, drift).upload(on).unwrap();
        let (prepared, jacobi) = (on.prepare_spmm(&a).unwrap(), Jacobi::new(on, &a).unwrap());
        let factors = Incomplete::ilu0(on, 0.0, &a).unwrap();
        for cols in [1, 3] {
            // The columns end at different times.
            let element =
                |row, column| if column == 1 { 1.0 } else { gallery::random_element(row) };
            let b = Dense::from_fn((144, cols), Layout::RowMajor, element).unwrap();
            assert!(assert_alike(on, solver, &prepared, &Identity, &b) >= 29);
            assert_alike(on, solver, &a, &jacobi, &b);
            assert_alike(on, solver, &prepared, &factors, &b);
        }
    }
}

fn a_late_loss_of_rank_is_taken_back(on: &impl Backend) {
    let shift: Vec<_> = (0..20).map(|row| (row, row + 1, 0.3 + row as f64 / 7.0)).collect();
    let (a, b) = (stored(on, (21, 21), &shift), gallery::random_dense((21, 2), Layout::RowMajor));
    assert!(assert_alike(on, || Solver::gmres(30), &a, &Identity, &b.unwrap()) > 8);
}

fn closures_are_called_for_each_iteration_and_no_more<B: Backend>(on: &B) {
    let a = diffusion(12, 0.0).upload(on).unwrap();
    let b = gallery::random_dense((144, 2), Layout::RowMajor).unwrap().upload(on).unwrap();
    let (calls, mut checkpoints) = (AtomicUsize::new(0), Vec::new());
    // It even hands back a block of the other layout.
    let m = |r: &Dense<f64, B>, z: &mut Dense<f64, B>| {
        calls.fetch_add(1, Relaxed);
        *z = Dense::zeros(on, r.shape(), Layout::ColumnMajor)?;
        Identity.apply(on, r, z)
    };
    let mut x = Dense::zeros(on, b.shape(), Layout::RowMajor).unwrap();
    let report = Solver::cg().solve(on, &a, &m, &b, &mut x).unwrap();
    assert!(report.converged() && calls.into_inner() == report.iterations(), "{report:?}");

    let mut x = Dense::zeros(on, b.shape(), Layout::RowMajor).unwrap();
    let mut solver = Solver::cg().on_checkpoint(|now| {
        checkpoints.push(now.iteration);
        if now.iteration < 40 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    let stopped = solver.solve(on, &a, &Identity, &b, &mut x).unwrap();
    drop(solver);
    assert!(!stopped.converged() && checkpoints.last() == Some(&stopped.iterations()));
    assert_eq!(checkpoints.len() < 20, on.can_record(), "{checkpoints:?}");
}
