//! LSMR and the solve in one call, judged by the dense SVD.

use std::ops::ControlFlow;

use sparlin::decompositions::Svd;
use sparlin::solvers::{Lsmr, Status, WithAdjoint, solve};
use sparlin::{Backend, Build, Complex64, Cpu, Csr, Dense, Layout, Scalar, gallery};

use super::{is_double, length};
use crate::support::{assert_fails, dense, elements, sparse};

on_every_backend!(
    any_shape_and_rank,
    scales_hide_nothing,
    a_guess_is_used_unless_it_is_huge,
    endings_and_refusals
);

/// Tall, wide, and each with repeated rows and columns.
fn matrices<T: Scalar>() -> [Csr<T>; 4] {
    let cpu = Cpu::new();
    let tall = cpu
        .vstack([&gallery::uniform::<T, i32>(20, 6).unwrap(), &gallery::uniform(20, 9).unwrap()])
        .unwrap();
    let doubled = cpu.block_matrix([[Some(&tall); 2]; 2]).unwrap();
    [
        cpu.materialize(tall.adjoint()).unwrap(),
        cpu.materialize(doubled.adjoint()).unwrap(),
        tall,
        doubled,
    ]
}

#[track_caller]
fn assert_is_least<T: Scalar>(a: &Csr<T>, damping: f64, b: &Dense<T>, x: &Dense<T>) {
    let Svd { u, values, v, .. } =
        Svd::new(&Cpu::new(), &a.map(T::to_complex64).unwrap().to_dense(Layout::RowMajor).unwrap())
            .unwrap();
    let expected = Dense::from_fn(x.shape(), Layout::RowMajor, |row, column| {
        let along = |at: usize| {
            (0..b.shape().0)
                .map(|i| u[(i, at)].conj() * b[(i, column)].to_complex64())
                .sum::<Complex64>()
        };
        let kept = values.iter().enumerate().filter(|it| *it.1 > 1e-9);
        kept.map(|(at, value)| {
            v[(row, at)] * along(at) * value / (value * value + damping * damping)
        })
        .sum::<Complex64>()
    });
    let expected = expected.unwrap().into_vec();
    let error =
        length(x.as_slice().iter().zip(&expected).map(|(found, it)| found.to_complex64() - it))
            / length(expected.iter().copied());
    assert!(
        error < if is_double::<T>() { 1e-6 } else { 1e-3 },
        "{error:e} for {a:?} and {damping}"
    );
}

fn any_shape_and_rank(on: &impl Backend) {
    fn check<T: Scalar, B: Backend>(on: &B) {
        for a in matrices::<T>() {
            let b = gallery::random_dense((a.shape().0, 3), Layout::ColumnMajor).unwrap();
            let both = WithAdjoint::new(on, &a.upload(on).unwrap()).unwrap();
            let mut x = Dense::zeros(on, (a.shape().1, 3), Layout::RowMajor).unwrap();
            // The second solve starts from the first one's result.
            for damping in [0.0, 0.7] {
                let report = Lsmr::new()
                    .damping(damping)
                    .solve(on, &both, &b.upload(on).unwrap(), &mut x)
                    .unwrap();
                assert!(report.converged() && report.iterations() < 60, "{report:?}");
                assert_is_least(&a, damping, &b, &x.download(on).unwrap());
            }
        }
    }
    for_each_type!(check(on));
}

#[test]
fn one_call_takes_any_shape_and_rank() {
    for (a, method) in matrices::<Complex64>().into_iter().zip(["ldlt", "lsmr", "ldlt", "lsmr"]) {
        let b = gallery::random_dense((a.shape().0, 2), Layout::RowMajor).unwrap();
        let solution = solve(&Cpu::new(), &a, &b).unwrap();
        assert_eq!(solution.route.to_string(), method);
        assert_is_least(&a, 0.0, &b, &solution.x);
    }
    for (rows, cols) in [(0, 3), (3, 0), (3, 2)] {
        let zeros = Csr::<f64>::from_triplets((rows, cols), []).unwrap();
        assert_eq!(
            solve(&Cpu::new(), &zeros, &vec![1.0; rows]).unwrap().x.into_vec(),
            vec![0.0; cols]
        );
    }
}

#[test]
fn one_call_fits_polynomials_of_high_degree() {
    fn misfit<T: Scalar>(terms: usize) -> f64 {
        let (at, real) = (|row: usize| row as f64 / 99.0, |it: f64| T::from_complex64(it.into()));
        let a: Csr<T> = Dense::from_fn((100, terms), Layout::RowMajor, |row, power| {
            real(at(row).powi(power as i32))
        })
        .unwrap()
        .view()
        .to_csr()
        .unwrap();
        let mut b = Vec::from_iter(
            (0..100).map(|row| real(((terms - 1) as f64 * (2.0 * at(row) - 1.0).acos()).cos())),
        );
        let solution = solve(&Cpu::new(), &a, &b).unwrap();
        Cpu::new().spmv(-T::one(), &a, &solution.x, T::one(), &mut b).unwrap();
        length(b)
    }
    // Chebyshev's polynomial needs the direction that the matrix shrinks most.
    assert!(misfit::<f64>(15) < 1e-3 && misfit::<f32>(6) < 1e-2);
}

fn scales_hide_nothing(on: &impl Backend) {
    let small_column = ([[1.0, 0.0], [0.0, 1e-10], [1.0, 0.0]], [[1.0], [2.0], [3.0]], [2.0, 2e10]);
    let small_row = ([[1.0, 0.0], [0.0, 1e-10], [0.0, 0.0]], [[1.0], [2e-10], [0.0]], [1.0, 2.0]);
    let huge =
        ([[1e200, 0.0], [0.0, 2e200], [1e200, 0.0]], [[1e200], [2e200], [3e200]], [2.0, 1.0]);
    for (a, b, expected) in [small_column, small_row, huge] {
        let mut x = dense(on, &[[0.0]; 2]);
        let report = Lsmr::new().solve(on, &sparse(on, &a), &dense(on, &b), &mut x).unwrap();
        let found = elements(on, &x);
        assert!(
            report.converged() && (0..2).all(|at| (found[at] / expected[at] - 1.0).abs() < 1e-7),
            "{found:?} {report:?}"
        );
    }
}

fn a_guess_is_used_unless_it_is_huge(on: &impl Backend) {
    let (a, b) =
        (sparse(on, &[[1.0, 0.0], [0.0, 2.0], [1.0, 0.0]]), dense(on, &[[1.0], [2.0], [3.0]]));
    let a = WithAdjoint::new(on, &a).unwrap();
    for (guess, is_right) in [([[2.0], [1.0]], true), ([[1e200], [-1e200]], false)] {
        let mut x = dense(on, &guess);
        let report = Lsmr::new().max_iterations(3).solve(on, &a, &b, &mut x).unwrap();
        assert!(report.converged() && (report.iterations() == 0) == is_right, "{report:?}");
        assert!(
            elements(on, &x).iter().zip([2.0, 1.0]).all(|(found, it)| (found - it).abs() < 1e-12)
        );
    }
}

fn endings_and_refusals<B: Backend>(on: &B) {
    let a = matrices::<f64>()[2].upload(on).unwrap();
    let b = Dense::from_fn((40, 3), Layout::RowMajor, |row, column| {
        [(row as f64).sin(), 0.0, f64::NAN][column]
    })
    .unwrap()
    .upload(on)
    .unwrap();
    let stopping = Lsmr::new().on_progress(|now| {
        if now.iteration < 3 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    for (mut lsmr, status, count) in
        [(stopping, Status::Stopped, 3), (Lsmr::new().max_iterations(2), Status::IterationLimit, 2)]
    {
        let mut x = dense(on, &[[0.0; 3]; 20]);
        let report = lsmr.solve(on, &a, &b, &mut x).unwrap();
        let statuses: Vec<_> = report.columns.iter().map(|it| it.status).collect();
        assert_eq!(
            (statuses, report.iterations()),
            (vec![status, Status::Converged, Status::Breakdown], count)
        );
        assert!(
            report.columns[0].residual < 1.0 && elements(on, &x).iter().all(|it| it.is_finite())
        );
    }
    let x = &mut dense(on, &[[0.0; 3]; 20]);
    assert_fails(Lsmr::new().damping(-1.0).solve(on, &a, &b, x), "zero or more");
    assert_fails(Lsmr::new().solve(on, &on.prepare_spmm(&a).unwrap(), &b, x), "adjoint");
    assert_fails(Lsmr::new().solve(on, &a, &b, &mut dense(on, &[[0.0; 3]; 21])), "shape");
}
