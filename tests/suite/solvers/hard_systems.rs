//! Systems on which a solver could claim too much, or give up too soon.

use sparlin::io::Reader;
use sparlin::solvers::{
    Identity, Incomplete, Jacobi, KrylovMethod, Operator, Report, Solver, Status,
};
use sparlin::{
    Backend, Complex64, Csr, Dense, Direction, Error, Factorize, Layout, PivotKind, Scalar,
};

use crate::support::{arrays, assert_fails, dense, elements, sparse, stored, test_data};

on_every_backend!(
    rows_of_every_scale_are_solved,
    a_boundary_value_may_be_zero,
    unknowns_may_have_different_units,
    far_apart_scales_keep_their_sides,
    the_values_choose_the_method,
    bicgstab_recovers,
    singular_systems_keep_their_best_iterate,
    the_scale_of_b_does_not_matter,
    a_solution_beyond_the_range_is_no_success,
    a_shift_fills_the_diagonal,
    ic0_reads_the_triangle_that_is_stored,
    asymmetry_is_named,
);
on_every_backend!(with_data: identity_rows_beside_stiff_ones);

fn solvers() -> [Solver<'static>; 4] {
    [Solver::auto(), Solver::cg(), Solver::bicgstab(), Solver::gmres(30)]
}

/// From zero, with no preconditioner.
fn solve<T: Scalar, B: Backend>(
    on: &B,
    mut solver: Solver<'_>,
    a: &dyn Operator<B, Dense<T, B>>,
    b: &[T],
) -> (Report, Vec<T>) {
    let mut x = Dense::zeros(on, (b.len(), 1), Layout::RowMajor).unwrap();
    let b = Dense::from(b.to_vec()).upload(on).unwrap();
    (solver.solve(on, a, &Identity, &b, &mut x).unwrap(), elements(on, &x))
}

#[track_caller]
fn assert_solved((report, x): (Report, Vec<f64>), expected: &[f64], tolerance: f64) {
    let is_near = |(x, expected): (&f64, &f64)| (x - expected).abs() <= tolerance;
    assert!(report.converged() && x.iter().zip(expected).all(is_near), "{report:?}: {x:?}");
}

fn rows_of_every_scale_are_solved<B: Backend>(on: &B) {
    for penalty in [1e10, 1e30, 1e300] {
        let a = sparse(on, &[[penalty, -1.0, 0.0], [-1.0, 2.0, -1.0], [0.0, -1.0, 1.0]]);
        let (prepared, blocks) = (on.prepare_spmm(&a), on.to_bsr(&a, 2, Direction::Column));
        let operators: [&dyn Operator<B, _>; 3] = [&a, &prepared.unwrap(), &blocks.unwrap()];
        for operator in operators {
            for solver in solvers() {
                assert_solved(solve(on, solver, operator, &[penalty, 0.0, 0.0]), &[1.0; 3], 1e-7);
            }
        }
        for mut solver in solvers() {
            let (b, mut x) = (dense(on, &[[penalty], [0.0], [0.0]]), dense(on, &[[0.0]; 3]));
            let report = solver.solve(on, &a, &Jacobi::new(on, &a).unwrap(), &b, &mut x).unwrap();
            assert_solved((report, elements(on, &x)), &[1.0; 3], 1e-7);
        }
        let (early, _) = solve(on, Solver::cg().max_iterations(1), &a, &[penalty, 0.0, 0.0]);
        assert!(!early.converged() && early.residual() < 1e-8 && early.scaled_residual() > 0.1);
    }
}

fn a_boundary_value_may_be_zero(on: &impl Backend) {
    let a = sparse(on, &[[1e30, -1.0, 0.0], [-2.0, 3.0, -1.0], [0.0, -2.0, 3.0]]);
    assert_solved(solve(on, Solver::auto(), &a, &[0.0, 1.0, 1.0]), &[0.0, 4. / 7., 5. / 7.], 1e-7);
}

fn unknowns_may_have_different_units(on: &impl Backend) {
    let a = sparse(on, &[[4.0, -1.0, 0.0], [-1.0, 4.0, -1e9], [0.0, -1e9, 4e18]]);
    assert_solved(solve(on, Solver::auto(), &a, &[3.0, 2.0, 3e9]), &[1.0, 1.0, 1e-9], 1e-3);
    let a = [[1e-10, 0., 0., 0.], [0., 1e10, 0., 0.], [0., 0., 2., -1.], [0., 0., -1., 3.]];
    let (report, x) = solve(on, Solver::auto(), &sparse(on, &a), &[1.0, 1e10, 1.0, 0.0]);
    assert_solved((report, x[1..].to_vec()), &[1.0, 0.6, 0.2], 1e-2);
}

fn far_apart_scales_keep_their_sides(on: &impl Backend) {
    fn check<T: Scalar>(on: &impl Backend, diagonal: [f64; 2], x: [f64; 2]) {
        let number = |it: f64| T::from_complex64(it.into());
        let a =
            Csr::<T, i32>::from_triplets((2, 2), [0, 1].map(|at| (at, at, number(diagonal[at]))));
        let b = [0, 1].map(|at| number(diagonal[at] * x[at]));
        let (report, found) = solve(on, Solver::auto(), &a.unwrap().upload(on).unwrap(), &b);
        let is_near = |at: usize| (found[at].to_complex64().re / x[at] - 1.0).abs() < 1e-4;
        assert!(
            report.converged() && is_near(0) && is_near(1),
            "{diagonal:?}: {report:?} {found:?}"
        );
    }
    check::<f32>(on, [1e13, 1e-21], [1.0, 1.0]);
    check::<f32>(on, [1e13, 1e-18], [1.0, 1.2345]);
    check::<f32>(on, [1e30, 2e30], [1e-17, 5e-18]);
    check::<f32>(on, [1e-30, 2e-30], [1e17, 5e16]);
    check::<f64>(on, [1e103, 1e-120], [1.0, 1.0]);
    check::<f64>(on, [1e250, 2e250], [1e-140, 5e-141]);
    check::<f64>(on, [1e305, 1e-305], [1.0, 1.2345]);
}

fn identity_rows_beside_stiff_ones(on: &impl Backend) {
    let folder = test_data("matrices");
    let a: Csr<f64> = Reader::open(folder.join("bcsstk16.mtx.gz")).unwrap().read_csr().unwrap();
    let sums: Vec<_> = (0..4884).map(|row| a.row(row).unwrap().1.iter().sum()).collect();
    let a = on.prepare_spmm(&a.upload(on).unwrap()).unwrap();
    for solver in solvers() {
        assert_solved(solve(on, solver, &a, &sums), &[1.0; 4884], 1e-4);
    }
}

fn the_values_choose_the_method(on: &impl Backend) {
    for (a, x, method) in [
        ([[2.0, 1.0], [1.0, 3.0]], [0.4, 0.2], KrylovMethod::Cg),
        ([[2.0, 0.0], [1.0, 4.0]], [0.5, 0.125], KrylovMethod::Gmres),
        ([[1.0, 0.0], [0.0, -1.0]], [1.0, -1.0], KrylovMethod::Minres),
    ] {
        let solved = solve(on, Solver::auto(), &sparse(on, &a), &[1.0; 2]);
        assert_eq!(solved.0.method, method);
        assert_solved(solved, &x, 1e-8);
    }
    let indefinite = sparse(on, &[[2.0, 1.0], [1.0, -3.0]]);
    assert_solved(solve(on, Solver::auto(), &indefinite, &[1.0; 2]), &[4. / 7., -1. / 7.], 1e-8);

    // GMRES that restarts at once gets nowhere on a rotation.
    let rotation = sparse(on, &[[0.0, 1.0], [-1.0, 0.0]]);
    let solved = solve(on, Solver::auto().restart(1), &rotation, &[1.0, 2.0]);
    assert_eq!(solved.0.method, KrylovMethod::Bicgstab);
    assert_solved(solved, &[-2.0, 1.0], 1e-7);

    for (mirrored, method) in
        [(-Complex64::I, KrylovMethod::Cg), (Complex64::I, KrylovMethod::Gmres)]
    {
        let entries =
            [(0, 0, 3.0.into()), (0, 1, Complex64::I), (1, 0, mirrored), (1, 1, 2.0.into())];
        let a = Csr::<_, i32>::from_triplets((2, 2), entries).unwrap().upload(on).unwrap();
        let (report, _) = solve(on, Solver::auto(), &a, &[Complex64::ONE; 2]);
        assert!(report.converged() && report.method == method, "{report:?}");
    }
}

fn bicgstab_recovers<B: Backend>(on: &B) {
    let exchange = sparse(on, &[[0.0, 1.0], [1.0, 0.0]]);
    assert_solved(solve(on, Solver::bicgstab(), &exchange, &[1.0, 0.0]), &[0.0, 1.0], 1e-8);

    let cycle: Vec<_> = (0..9).map(|row| (row, (row + 1) % 9, 1.0)).collect();
    let unit = |at: usize| std::array::from_fn::<_, 9, _>(|row| f64::from(row == at));
    assert_solved(
        solve(on, Solver::bicgstab(), &stored(on, (9, 9), &cycle), &unit(0)),
        &unit(1),
        1e-8,
    );

    // In a skew matrix, every stabilising step is zero but for rounding.
    let skew = sparse(
        on,
        &[[0., 0.3, 0., 0.], [-0.3, 0., 0.7, 0.], [0., -0.7, 0., 1.1], [0., 0., -1.1, 0.]],
    );
    assert_solved(solve(on, Solver::bicgstab(), &skew, &[0.3, 0.4, 0.4, -1.1]), &[1.0; 4], 1e-6);
}

fn singular_systems_keep_their_best_iterate(on: &impl Backend) {
    let neumann =
        sparse(on, &[[1., -1., 0., 0.], [-1., 2., -1., 0.], [0., -1., 2., -1.], [0., 0., -1., 1.]]);
    let b = [1.0, 0.0, 0.0, -0.999999];
    for (solver, most) in solvers().into_iter().zip([3.54e-7, 1.0, 1.0, 3.54e-7]) {
        let (report, x) = solve(on, solver, &neumann, &b);
        let image = [x[0] - x[1], 2. * x[1] - x[0] - x[2], 2. * x[2] - x[1] - x[3], x[3] - x[2]];
        let residual =
            b.iter().zip(image).fold(0.0, |all, (b, it)| (b - it).hypot(all)) / 2f64.sqrt();
        assert!(!report.converged() && residual <= most, "{report:?}: {x:?}");
        let rounding = 2.0 * f64::EPSILON * x[0].abs();
        let error = (report.residual() - residual).abs();
        assert!(error < 0.05 * residual + rounding, "{report:?}: {residual}");
        assert!(most == 1.0 || rounding < residual / 20.0, "{report:?}: {x:?} is best by luck");
    }
}

fn the_scale_of_b_does_not_matter(on: &impl Backend) {
    fn check<T: Scalar, B: Backend>(on: &B, scales: &[f64]) {
        let number = |it: f64| T::from_complex64(it.into());
        let a = [(0, 0, 2.0), (0, 1, -1.0), (1, 0, -1.0), (1, 1, 3.0)]
            .map(|it| (it.0, it.1, number(it.2)));
        let a = Csr::<T, i32>::from_triplets((2, 2), a).unwrap().upload(on).unwrap();
        for scale in scales.iter().map(|&scale| number(scale)) {
            for solver in solvers() {
                let (report, x) = solve(on, solver, &a, &[scale, scale + scale]);
                let error = |x: &T| (x.to_complex64().re / scale.to_complex64().re - 1.0).abs();
                assert!(report.converged() && x.iter().all(|x| error(x) < 1e-4), "{scale}: {x:?}");
            }
        }
    }
    check::<f64, _>(on, &[5e-324, 1e-320, 1e-308, 1e-160, 1e160, 8.9e307]);
    check::<f32, _>(on, &[1.5e-45, 1e-40, 1e-22, 1e22, 1.7e38]);
    check::<Complex64, _>(on, &[1e-320, 8.9e307]);

    let (a, b, mut guess) = (sparse(on, &[[4.0]]), dense(on, &[[4e-300]]), dense(on, &[[1e300]]));
    let report = Solver::cg().solve(on, &a, &Identity, &b, &mut guess).unwrap();
    assert_solved((report, elements(on, &guess)), &[1e-300], 1e-308);
}

fn a_solution_beyond_the_range_is_no_success(on: &impl Backend) {
    for (a, b) in [(1e-10, 1e305), (1e200, 1e-200)] {
        for solver in solvers() {
            let (report, x) = solve(on, solver, &sparse(on, &[[a]]), &[b]);
            assert!(!report.converged() && x == [0.0], "{report:?}: {x:?}");
        }
    }
}

fn a_shift_fills_the_diagonal(on: &impl Backend) {
    let a = sparse(on, &[[2.0, 1.0], [1.0, 0.0]]);
    let (b, mut x) = (dense(on, &[[3.0], [1.0]]), dense(on, &[[0.0]; 2]));
    let m = Incomplete::ilu0(on, 1.0, &a).unwrap();
    let report = Solver::gmres(30).solve(on, &a, &m, &b, &mut x).unwrap();
    assert_solved((report, elements(on, &x)), &[1.0; 2], 1e-8);
    assert_fails(
        Incomplete::ilu0(on, 0.0, &a),
        "row 1 stores no diagonal entry; insert one, or pass a shift",
    );

    let gaps = sparse(on, &[[0.0, 2.0], [2.0, 0.0]]);
    let blocks = on.to_bsr(&gaps, 1, Direction::Row).unwrap();
    let info = on.analyze_ilu0(&blocks).unwrap();
    let mut lu = info.zeros(on).unwrap();
    on.factorize_into(&info, 4.0, &blocks, &mut lu).unwrap();
    assert_eq!(arrays(on, &on.to_csr(&lu).unwrap()).2, [4.0, 2.0, 0.5, 3.0]);
    let info = on.analyze_ic0(&gaps).unwrap();
    let mut l = info.zeros(on).unwrap();
    on.factorize_into(&info, 4.0, &gaps, &mut l).unwrap();
    assert_eq!(arrays(on, &l).2, [2.0, 1.0, 3f64.sqrt()]);
}

fn ic0_reads_the_triangle_that_is_stored(on: &impl Backend) {
    let entries = [(0, 0, 4.0.into()), (0, 1, Complex64::new(0.0, 2.0)), (1, 1, 10.0.into())];
    let upper = Csr::<_, i32>::from_triplets((2, 2), entries).unwrap().upload(on).unwrap();
    let lower = on.materialize(upper.adjoint()).unwrap();
    for a in [upper.view(), upper.adjoint(), lower.view(), lower.adjoint()] {
        let info = on.analyze_ic0(a).unwrap();
        let mut l = info.zeros(on).unwrap();
        on.factorize_into(&info, Complex64::ZERO, a, &mut l).unwrap();
        assert_eq!(l.download(on).unwrap().values(), [2.0.into(), -Complex64::I, 3.0.into()]);
    }
}

fn asymmetry_is_named(on: &impl Backend) {
    let kind = |a| match Incomplete::ic0(on, 0.0, &sparse(on, a)) {
        Err(Error::ZeroPivot(pivot)) => pivot.kind,
        other => panic!("{other:?}"),
    };
    assert_eq!(kind(&[[1.0, 0.1], [2.0, 1.0]]), PivotKind::NotHermitian);
    assert_eq!(kind(&[[1.0, 2.0], [2.0, 1.0]]), PivotKind::Numerical);
    assert_eq!(kind(&[[1.0, 0.0], [2.0, 1.0]]), PivotKind::Numerical);

    // The large row would hide the others from a plain probe.
    let a = sparse(on, &[[1e30, 0.0, 0.0], [0.0, 1.0, 5.0], [0.0, -5.0, 1.0]]);
    let (report, _) = solve(on, Solver::cg(), &a, &[0.0, 1.0, 2.0]);
    assert_eq!(report.columns[0].status, Status::NotHermitian);
}
