//! The phases, what they tell, and what they refuse.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use sparlin::direct::{Analysis, Factorization, Method, Options, Ordering};
use sparlin::solvers::Solver;
use sparlin::{
    Backend, Cpu, Csr, Dense, Descriptor, Diagonal, Elementwise, Error, Layout, Operation,
    Structure, Triangle,
};

use super::{KINDS, backward_error, laplacian, matrix, right_sides, solved};
use crate::support::{assert_fails, sparse};

#[test]
fn an_analysis_serves_new_values_of_any_scale() {
    let (cpu, random) = (Cpu::new(), &mut Rng::with_seed(1));
    for kind in KINDS {
        let (a, b) = (matrix::<f64>(kind, 300, 2, random), right_sides((300, 2), random));
        let analysis = Analysis::new(&cpu, &a, &Options::new()).unwrap();
        assert_eq!(analysis.method(), kind.method());
        let mut factors = analysis.factor(&cpu, &a).unwrap();
        let first = solved(&cpu, &factors, &b);
        let scale = |at: usize| 10f64.powi(at as i32 * 7 % 13 - 6);
        let other =
            cpu.map_indexed(&a, |row, column, it| it * (scale(row) * scale(column))).unwrap();
        factors.refactor(&cpu, &other).unwrap();
        assert!(
            backward_error(&other, Operation::NonTranspose, &b, &solved(&cpu, &factors, &b))
                < 1e-14
        );
        factors.refactor(&cpu, &a).unwrap();
        assert_eq!(solved(&cpu, &factors, &b), first);
    }
}

#[test]
fn the_analysis_foretells_the_factors() {
    let cpu = Cpu::new();
    let full = Dense::from_fn(
        (30, 30),
        Layout::RowMajor,
        |row, column| if row == column { 40.0 } else { 1.0 },
    );
    let full: Csr<f64> = full.unwrap().view().to_csr().unwrap();
    for (method, nnz, operations) in [(Method::Cholesky, 465, 8990.0), (Method::Lu, 900, 17980.0)] {
        let analysis = Analysis::new(&cpu, &full, &Options::new().method(method)).unwrap();
        assert_eq!((analysis.factor_nnz(), analysis.operations()), (nnz, operations));
    }

    let a = laplacian(&[22, 22, 22], false);
    let [natural, amd, dissected] = [Ordering::Natural, Ordering::Amd, Ordering::NestedDissection]
        .map(|ordering| Analysis::new(&cpu, &a, &Options::new().ordering(ordering)).unwrap());
    assert!(
        2 * amd.factor_nnz() < natural.factor_nnz()
            && 1.5 * dissected.operations() < amd.operations()
    );
    assert_eq!(amd.factor(&cpu, &a).unwrap().factor_nnz(), amd.factor_nnz());

    let needed = natural.bytes::<f64>(&cpu);
    let refused = natural.factor(&Cpu::new().with_memory_limit(needed as usize - 1), &a);
    assert!(matches!(refused, Err(Error::OutOfMemory { bytes, .. }) if bytes == needed));
    assert_fails(
        Analysis::new(&cpu, &a, &Options::new().max_operations(1e6)),
        "more than is allowed",
    );
}

#[test]
fn the_condition_is_estimated_from_below() {
    // The inverse's columns are parabolas, of which the middle one sums to (n + 1)² / 8.
    let factors =
        Factorization::new(&Cpu::new(), &laplacian(&[999], false), &Options::new()).unwrap();
    assert!((factors.condition().unwrap() / 5e5 - 1.0).abs() < 1e-6);
}

#[test]
fn descriptors_and_transpositions_are_honoured() {
    let (cpu, random) = (Cpu::new(), &mut Rng::with_seed(2));
    let (a, b) = (
        matrix::<sparlin::Complex64>(super::Kind::General, 60, 3, random),
        right_sides((60, 1), random),
    );
    let definite = matrix(super::Kind::Definite, 60, 3, random);
    let half = cpu.band(&definite, 0..).unwrap();
    for view in [
        a.adjoint(),
        half.described(Descriptor::Hermitian(Triangle::Upper, Diagonal::Stored)),
        definite.lower(),
    ] {
        let x = solved(&cpu, &Factorization::new(&cpu, view, &Options::new()).unwrap(), &b);
        assert!(
            backward_error(&cpu.materialize(view).unwrap(), Operation::NonTranspose, &b, &x)
                < 1e-14
        );
    }
    assert_fails(
        Factorization::new(&cpu, &half, &Options::new().method(Method::Cholesky)),
        "describe the matrix as Hermitian",
    );
}

#[test]
fn bad_input_changes_nothing() {
    let cpu = Cpu::new();
    let a = sparse(&cpu, &[[4.0, 1.0], [1.0, 3.0]]);
    let (mut factors, mut x) = (Factorization::new(&cpu, &a, &Options::new()).unwrap(), [7.0; 2]);
    assert_fails(
        factors.refactor(&cpu, &sparse(&cpu, &[[4.0, 0.0], [0.0, 3.0]])),
        "analyse it again",
    );
    assert_fails(
        factors.refactor(&cpu, &sparse(&cpu, &[[4.0, 1.0], [2.0, 3.0]])),
        "row 0, column 1 (from zero) does not match",
    );
    assert_fails(
        factors.refactor(&cpu, &sparse(&cpu, &[[4.0, 1.0], [1.0, f64::NAN]])),
        "NaN or infinite",
    );
    assert_fails(factors.solve(&cpu, &[1.0; 3], &mut x), "B is 3×1");
    assert_fails(
        factors.solve(&cpu, &[1.0, f64::INFINITY], &mut x),
        "row 1, column 0 (from zero) of B",
    );
    assert_fails(
        factors.substitute(&cpu, &[sparlin::Complex64::ONE; 2], &mut [sparlin::Complex64::ONE; 2]),
        "both be real",
    );
    assert_fails(Analysis::new(&cpu, &a, &Options::new().pivot_threshold(f64::NAN)), "from 0 to 1");
    assert_fails(Analysis::new(&cpu, &sparse(&cpu, &[[1.0, 2.0]]), &Options::new()), "square");
    assert_eq!(x, [7.0; 2]);
    factors.solve(&cpu, &[4.0, 1.0], &mut x).unwrap();
    assert_eq!(x, [1.0, 0.0]);

    assert_fails(
        factors.refactor(&cpu, &sparse(&cpu, &[[1.0, 2.0], [2.0, 1.0]])),
        "not positive definite",
    );
    assert_fails(factors.solve(&cpu, &[4.0, 1.0], &mut x), "the last factorisation failed");
    assert!(factors.inertia().is_none() && factors.log_determinant().is_err());
    factors.refactor(&cpu, &a).unwrap();
    assert!((factors.log_determinant().unwrap().log_abs - 11f64.ln()).abs() < 1e-14);

    let tiny = Factorization::new(&cpu, &sparse(&cpu, &[[1e-200]]), &Options::new()).unwrap();
    assert!(
        matches!(tiny.solve(&cpu, &[1e200], &mut x[..1]), Err(Error::Inaccurate { .. }))
            && x[0] == 1.0
    );
}

#[test]
fn progress_is_told_and_can_cancel() {
    let a = laplacian(&[24, 24, 24], false);
    for (cpu, last) in [1, 3]
        .into_iter()
        .flat_map(|threads| [0.0, 0.4, 2.0].map(|it| (Cpu::with_threads(threads).unwrap(), it)))
    {
        let shares = Arc::new(Mutex::new(Vec::new()));
        let heard = Arc::clone(&shares);
        let options = Options::new().on_progress(move |share| {
            heard.lock().unwrap().push(share);
            if share >= last { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let outcome = Factorization::new(&cpu, &a, &options);
        let most = shares.lock().unwrap().iter().copied().fold(0.0, f64::max);
        match outcome {
            Ok(_) => assert!(last > 1.0 && most > 0.99),
            Err(error) => assert!(
                matches!(error, Error::Cancelled) && (last..last + 0.3).contains(&most),
                "{most}"
            ),
        }
    }
}

#[test]
fn single_precision_factors_precondition_a_double_solve() {
    let (cpu, a) = (Cpu::new(), laplacian(&[60, 60], false));
    let single: Csr<f32> = cpu.cast(&a).unwrap();
    let factors = Factorization::new(&cpu, &single, &Options::new()).unwrap();
    let b = Dense::from_fn((3600, 2), Layout::RowMajor, |row, column| {
        [1e-60, 1e60][column] * (row % 7) as f64
    })
    .unwrap();
    let mut x = Dense::zeros(&cpu, b.shape(), Layout::RowMajor).unwrap();
    let report = Solver::cg().tolerance(1e-12).solve(&cpu, &a, &factors, &b, &mut x).unwrap();
    assert!(report.converged() && report.iterations() <= 5, "{report:?}");
}
