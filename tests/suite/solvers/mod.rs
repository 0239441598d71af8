//! The Krylov solvers and their preconditioners.

mod bases;
mod eigen;
mod hard_systems;
mod jacobi_sweeps;
mod least_squares;
mod looks;
mod methods;
mod multigrid;
mod operators;
mod preconditioners;
mod singular;

use std::ops::ControlFlow;

use sparlin::io::Reader;
use sparlin::solvers::{
    Identity, Incomplete, Jacobi, Preconditioner, Report, Solver, Space, Status,
};
use sparlin::{
    Backend, Complex64, Cpu, Csr, Dense, Direction, Index, Layout, Result, Scalar, gallery,
};

use crate::judge::reference::{Full, Model, Op, narrowed};
use crate::support::{assert_fails, bits, dense, elements, sparse, test_data};

on_every_backend!(
    every_method_and_preconditioner,
    columns_do_not_disturb_each_other,
    failures_are_named,
    progress_is_told_and_can_stop,
    factors_take_new_values,
    refusals,
);
on_every_backend!(with_data: iteration_counts_on_real_matrices);

fn methods() -> [Solver<'static>; 5] {
    [Solver::cg(), Solver::bicgstab(), Solver::gmres(7), Solver::minres(), Solver::fgmres(7)]
}

/// Diagonally dominant, and Hermitian if `mirror` is one.
fn dominant<T: Scalar>(mirror: f64) -> Model {
    let grid =
        Model::of(&gallery::stencil7::<T, i32>(6).unwrap()).filter(|row, column, _| column < row);
    let others = grid.combine(Complex64::ONE, mirror.into(), &grid.op(Op::Adjoint));
    let pivot = |row: usize| {
        (row, row, (0.3 + others.rows[row].values().map(|it| it.norm()).sum::<f64>()).into())
    };
    Model::new(grid.shape(), others.entries().chain((0..grid.cols).map(pivot))).map(narrowed::<T>)
}

fn full<T: Scalar>(x: &Dense<T>) -> Full {
    Full::from_fn(x.shape(), |row, column| x[(row, column)].to_complex64())
}

fn every_method_and_preconditioner(on: &impl Backend) {
    fn check<T: Scalar, I: Index, B: Backend>(on: &B) {
        let tolerance = if is_double::<T>() { 1e-8 } else { 1e-5 };
        for (mut solver, mirror) in methods().into_iter().zip([1.0, 0.4, -0.7, 1.0, 0.4]) {
            let model = dominant::<T>(mirror);
            let (a, zero) = (model.upload::<T, I, B>(on), T::zero());
            let mut preconditioners: Vec<Box<dyn Preconditioner<B, Dense<T, B>>>> = vec![
                Box::new(Identity),
                Box::new(Jacobi::new(on, &a).unwrap()),
                Box::new(Incomplete::ilu0(on, zero, &a).unwrap()),
                Box::new(
                    Incomplete::ilu0(on, zero, &on.to_bsr(&a, 5, Direction::Row).unwrap()).unwrap(),
                ),
            ];
            if mirror == 1.0 {
                preconditioners.push(Box::new(Incomplete::ic0(on, zero, &a).unwrap()));
            }
            for (cols, layout) in [(1, Layout::RowMajor), (3, Layout::ColumnMajor)] {
                let b = gallery::random_dense::<T>((model.cols, cols), layout).unwrap();
                let solve = |m: &dyn Preconditioner<_, _>| {
                    let mut x = b.upload(on).unwrap();
                    let report = solver.solve(on, &a, m, &b.upload(on).unwrap(), &mut x).unwrap();
                    let image = model.times_full(&full(&x.download(on).unwrap()));
                    for (column, outcome) in report.columns.iter().enumerate() {
                        let norm = |x: &Full| {
                            (0..x.shape.0)
                                .map(|row| x.at(row, column).norm_sqr())
                                .sum::<f64>()
                                .sqrt()
                        };
                        let residual =
                            norm(&image.combine(Complex64::ONE, -Complex64::ONE, &full(&b)))
                                / norm(&full(&b));
                        assert_eq!(outcome.status, Status::Converged, "{solver:?}");
                        assert!(
                            outcome.residual <= tolerance
                                && (residual - outcome.residual).abs() < tolerance / 20.0
                        );
                    }
                    report.iterations()
                };
                let counts: Vec<_> = preconditioners.iter().map(|m| &**m).map(solve).collect();
                assert!(counts[2..].iter().all(|&count| 3 * count < 2 * counts[0]), "{counts:?}");
            }
        }
    }
    for_all_scalars!(check(on));
}

fn is_double<T: Scalar>() -> bool {
    narrowed::<T>(0.1.into()) == 0.1.into()
}

fn poisson<T: Scalar, const N: usize>(sides: [usize; N]) -> Csr<T> {
    gallery::diffusion(sides, |_, _| 1.0).unwrap()
}

/// The Laplacian of the graph that a matrix has, which is singular.
fn floating(a: &Csr<f64>) -> Csr<f64> {
    let edges =
        a.triplets().filter(|it| it.0 != it.1).map(|(row, column, it)| (row, column, it.abs()));
    let entries = edges.flat_map(|(i, j, weight)| {
        [(i, j, -weight), (j, i, -weight), (i, i, weight), (j, j, weight)]
    });
    Csr::from_triplets(a.shape(), entries).unwrap()
}

/// With each unknown turned by a phase of its own, if the type has those. The eigenvalues stay.
fn turned<T: Scalar>(a: &Csr<f64>) -> Csr<T> {
    let phase = |at: usize| if T::IS_COMPLEX { Complex64::cis(at as f64) } else { Complex64::ONE };
    Cpu::new()
        .map_indexed(a, |row, column, it| T::from_complex64(phase(row) * phase(column).conj() * it))
        .unwrap()
}

/// The iterations for a random solution. Plain loops check the residual.
#[track_caller]
fn iterations<T: Scalar, B: Backend>(
    on: &B,
    mut solver: Solver<'_>,
    a: &Csr<T>,
    m: &dyn Preconditioner<B, Dense<T, B>>,
) -> usize {
    let times = |x: &Dense<T>| {
        let mut image = x.clone();
        image.as_mut_slice().fill(T::zero());
        a.triplets().for_each(|(row, column, it)| {
            (0..2).for_each(|at| image[(row, at)] += it * x[(column, at)])
        });
        image
    };
    let b = times(&gallery::random_dense((a.shape().0, 2), Layout::RowMajor).unwrap());
    let mut x = Dense::zeros(on, b.shape(), Layout::RowMajor).unwrap();
    let report =
        solver.solve(on, &a.upload(on).unwrap(), m, &b.upload(on).unwrap(), &mut x).unwrap();
    let (image, given) = (times(&x.download(on).unwrap()).into_vec(), b.into_vec());
    let missed = length(image.iter().zip(&given).map(|(&found, &given)| found - given));
    assert!(
        report.converged()
            && missed <= if is_double::<T>() { 1.1e-8 } else { 1.1e-5 } * length(given),
        "{report:?}"
    );
    report.iterations()
}

fn length<T: Scalar>(elements: impl IntoIterator<Item = T>) -> f64 {
    elements.into_iter().fold(0.0, |all, it| all.hypot(it.to_complex64().norm()))
}

fn from_ones<T: Scalar, B: Backend>(
    on: &B,
    mut solver: Solver<'_>,
    a: &Csr<T, i32, B>,
    m: &dyn Preconditioner<B, Dense<T, B>>,
) -> Report {
    let shape = (a.shape().0, 1);
    let ones =
        Dense::from_fn(shape, Layout::RowMajor, |_, _| T::one()).unwrap().upload(on).unwrap();
    let [mut b, mut x] = [(); 2].map(|()| Dense::zeros(on, shape, Layout::RowMajor).unwrap());
    on.spmm(T::one(), a, &ones, T::zero(), &mut b).unwrap();
    solver.solve(on, a, m, &b, &mut x).unwrap()
}

/// The counts are SciPy's, with a plain ILU(0).
fn iteration_counts_on_real_matrices(on: &impl Backend) {
    let folder = test_data("matrices");
    let open = |name: &str| Reader::open(folder.join(format!("{name}.mtx.gz"))).unwrap();
    for (name, expected) in [("bcsstk16", 40), ("pyamg_bar", 51)] {
        let a = open(name).read_csr().unwrap().upload(on).unwrap();
        let report = from_ones(on, Solver::cg(), &a, &Incomplete::ic0(on, 0.0, &a).unwrap());
        assert!(
            report.converged() && report.iterations().abs_diff(expected) <= 1,
            "{name}: {report:?}"
        );
    }
    let a = open("pyamg_helmholtz_2D").read_csr().unwrap().upload(on).unwrap();
    let report =
        from_ones(on, Solver::bicgstab(), &a, &Incomplete::ilu0(on, Complex64::ZERO, &a).unwrap());
    assert!(report.converged() && report.iterations().abs_diff(37) <= 3, "{report:?}");
}

fn columns_do_not_disturb_each_other(on: &impl Backend) {
    let (a, n) = (dominant::<f64>(1.0).upload::<f64, i32, _>(on), 216);
    let scales = [1.0, 0.0, f64::NAN, 2f64.powi(-700), 2f64.powi(700)];
    let b =
        Dense::from_fn((n, 5), Layout::RowMajor, |row, column| scales[column] * (row % 7) as f64)
            .unwrap();
    for mut solver in methods() {
        let start = Dense::from_fn((n, 5), Layout::RowMajor, |_, column| f64::from(column == 1));
        let mut x = start.unwrap().upload(on).unwrap();
        let report = solver.solve(on, &a, &Identity, &b.upload(on).unwrap(), &mut x).unwrap();
        let ends: Vec<_> = report.columns.iter().map(|it| (it.status, it.iterations)).collect();
        let usual = (Status::Converged, ends[0].1);
        assert_eq!(ends, [usual, (Status::Converged, 0), (Status::Breakdown, 0), usual, usual]);
        assert!(!report.converged() && report.residual().is_nan());
        for row in elements(on, &x).chunks(5) {
            assert_eq!(row[1..], [0.0, 0.0, row[0] * scales[3], row[0] * scales[4]]);
        }
    }
}

fn failures_are_named(on: &impl Backend) {
    let status = |report: Report| report.columns[0].status;
    let grid = dominant::<f64>(1.0).upload::<f64, i32, _>(on);
    for solver in methods() {
        let report = from_ones(on, solver.max_iterations(3), &grid, &Identity);
        assert_eq!((report.iterations(), status(report)), (3, Status::IterationLimit));
    }
    for solver in methods() {
        let b = gallery::random_dense((216, 1), Layout::RowMajor).unwrap().upload(on).unwrap();
        let mut x = on.zeros_like(&b).unwrap();
        let report = solver.tolerance(1e-30).solve(on, &grid, &Identity, &b, &mut x).unwrap();
        assert!(report.residual() < 1e-14 && report.iterations() < 1000, "{report:?}");
        assert_eq!(status(report), Status::Stagnated);
    }

    let (rotation, singular) =
        (sparse(on, &[[0.0, 1.0], [-1.0, 0.0]]), sparse(on, &[[0.0, 1.0], [0.0, 0.0]]));
    assert_eq!(
        status(from_ones(on, Solver::cg(), &sparse(on, &[[1.0, 0.0], [0.0, -1.0]]), &Identity)),
        Status::Breakdown
    );
    assert_eq!(status(from_ones(on, Solver::bicgstab(), &singular, &Identity)), Status::Breakdown);
    assert_eq!(status(from_ones(on, Solver::gmres(1), &rotation, &Identity)), Status::Stagnated);
    assert_eq!(status(from_ones(on, Solver::gmres(2), &rotation, &Identity)), Status::Converged);
    assert_eq!(status(from_ones(on, Solver::gmres(5), &singular, &Identity)), Status::Breakdown);
    for (solver, a) in
        methods().into_iter().zip([(); 3].map(|()| sparse(on, &[[-2.0, 0.0], [0.0, -2.0]])))
    {
        let report = from_ones(on, solver, &a, &Identity);
        assert_eq!((report.iterations(), status(report)), (1, Status::Converged));
    }
    assert!(
        from_ones(on, Solver::cg(), &crate::support::stored(on, (0, 0), &[]), &Identity)
            .converged()
    );
}

fn progress_is_told_and_can_stop(on: &impl Backend) {
    let a = dominant::<f64>(1.0).upload::<f64, i32, _>(on);
    for solver in methods() {
        let mut told = Vec::new();
        let solver = solver.on_progress(|now| {
            told.push((now.iteration, now.residuals[0]));
            if now.iteration == 9 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let end = from_ones(on, solver, &a, &Identity).columns[0];
        assert_eq!((end.status, end.iterations), (Status::Stopped, 9));
        assert!(told.iter().map(|it| it.0).eq(1..=9));
        assert!((told[8].1 / end.residual - 1.0).abs() < 1e-6, "the estimate is the true residual");
    }
}

fn factors_take_new_values(on: &impl Backend) {
    let [first, second, singular] = [1.0, 2.0, 0.0]
        .map(|last| crate::support::stored(on, (2, 2), &[(0, 0, 4.0), (1, 1, last * last)]));
    let (r, mut z) = (dense(on, &[[8.0], [8.0]]), dense(on, &[[0.0], [0.0]]));
    for mut m in
        [Incomplete::ilu0(on, 0.0, &first).unwrap(), Incomplete::ic0(on, 0.0, &first).unwrap()]
    {
        m.update(on, 0.0, &second).unwrap();
        assert_fails(m.update(on, 0.0, &singular), "zero pivot: row 1");
        m.apply(on, &r, &mut z).unwrap();
        assert_eq!(elements(on, &z), [2.0, 2.0]);
    }
}

fn refusals(on: &impl Backend) {
    let (a, b, mut x) =
        (sparse(on, &[[1.0, 1.0], [1.0, 0.0]]), dense(on, &[[1.0]; 2]), dense(on, &[[7.0]; 2]));
    assert_fails(Solver::cg().tolerance(-1.0).solve(on, &a, &Identity, &b, &mut x), "zero or more");
    assert_fails(Solver::gmres(0).solve(on, &a, &Identity, &b, &mut x), "between restarts");
    assert_fails(
        Solver::cg().solve(on, &a, &Identity, &dense(on, &[[0.0]; 3]), &mut x),
        "shape mismatch",
    );
    assert_fails(Jacobi::new(on, &a), "row 1 stores no diagonal entry");
    assert_eq!(elements(on, &x), [7.0, 7.0]);
}

/// Plain vectors, with a weighted inner product.
struct Weighted(Vec<f64>);

impl Space<Vec<f64>> for Weighted {
    type Scalar = f64;

    fn column_count(&self, _: &Vec<f64>) -> usize {
        1
    }

    fn zeros_like(&self, x: &Vec<f64>) -> Result<Vec<f64>> {
        Ok(vec![0.0; x.len()])
    }

    fn dots(&self, x: &Vec<f64>, y: &Vec<f64>) -> Result<Vec<f64>> {
        Ok(vec![self.0.iter().zip(x).zip(y).map(|((weight, x), y)| weight * x * y).sum()])
    }

    fn combine(&self, alpha: &[f64], x: &Vec<f64>, beta: &[f64], y: &mut Vec<f64>) -> Result<()> {
        let term = |coefficient: f64, value: f64| {
            if coefficient == 0.0 { 0.0 } else { coefficient * value }
        };
        y.iter_mut().zip(x).for_each(|(y, &x)| *y = term(alpha[0], x) + term(beta[0], *y));
        Ok(())
    }
}

/// `W⁻¹·A` is self-adjoint only in W's inner product, so CG ends in n steps only if it uses the space's.
#[test]
fn a_space_of_the_callers_own() {
    let space = Weighted(vec![1.0, 10.0, 100.0, 3.0]);
    let a = |x: &Vec<f64>, y: &mut Vec<f64>| {
        let at = |row: usize| x.get(row).copied().unwrap_or(0.0);
        (0..4).for_each(|row| {
            y[row] = (2.0 * at(row) - at(row + 1) - at(row.wrapping_sub(1))) / space.0[row]
        });
        Ok(())
    };
    let mut x = vec![0.0; 4];
    let report =
        Solver::cg().solve(&space, &a, &Identity, &vec![0.0, 0.0, 0.0, 5.0 / 3.0], &mut x).unwrap();
    assert!(report.converged() && report.iterations() == 4, "{report:?}");
    assert!(x.iter().zip(1..).all(|(x, expected)| (x - f64::from(expected)).abs() < 1e-9), "{x:?}");
}

#[test]
fn thread_counts_give_the_same_solution() {
    let lower = gallery::dominant_lower(&gallery::stencil27::<f32, i32>(30).unwrap()).unwrap();
    let a = Cpu::new().add(1.0, &lower, 1.0, lower.transpose()).unwrap();
    let b = gallery::random_dense((a.shape().0, 4), Layout::RowMajor).unwrap();
    let [first, second] = [1, 5].map(|threads| {
        let (cpu, mut x) = (Cpu::with_threads(threads).unwrap(), b.clone());
        assert!(
            Solver::cg()
                .solve(&cpu, &a, &Incomplete::ic0(&cpu, 0.0, &a).unwrap(), &b, &mut x)
                .unwrap()
                .converged()
        );
        bits(x.as_slice())
    });
    assert!(first == second);
}

#[test]
fn a_space_of_the_callers_own_has_the_same_safeguards() {
    let space = Weighted(vec![1.0; 2]);
    let exchange = |x: &Vec<f64>, y: &mut Vec<f64>| {
        *y = vec![x[1], x[0]];
        Ok(())
    };
    for scale in [1e-320, 1e-200, 1.0, 1e200] {
        let mut x = vec![0.0; 2];
        let report =
            Solver::bicgstab().solve(&space, &exchange, &Identity, &vec![scale, 0.0], &mut x);
        assert!(report.unwrap().converged(), "{scale}");
        assert!((x[0] / scale).abs() < 1e-8 && (x[1] / scale - 1.0).abs() < 1e-8, "{x:?}");
    }
}
