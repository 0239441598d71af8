//! The phases, what they tell, and what they refuse.

use fastrand::Rng;
use sparlin::direct::{Analysis, Factorization, Method, Options, Ordering, solve_once};
use sparlin::solvers::Solver;
use sparlin::{
    Backend, Complex64, Cpu, Csr, Dense, Descriptor, Diagonal, Elementwise, Error, Layout,
    Operation, Structure, Triangle,
};

use super::{KINDS, Kind, backward_error, factorize, laplacian, matrix, right_sides, solved};
use crate::support::{assert_fails, dense, elements, sparse};

on_every_backend!(
    an_analysis_serves_new_values_of_any_scale,
    descriptors_and_transpositions_are_honoured,
    a_chosen_method_follows_the_values,
    solving_once_gives_the_bits_of_kept_factors,
    bad_input_changes_nothing,
    single_precision_factors_precondition_a_double_solve
);

fn an_analysis_serves_new_values_of_any_scale(on: &impl Backend) {
    let (cpu, random) = (Cpu::new(), &mut Rng::with_seed(1));
    for kind in KINDS {
        let (a, b) = (matrix::<f64>(kind, 300, 2, random), right_sides((300, 2), random));
        let uploaded = a.upload(on).unwrap();
        let analysis = Analysis::new(on, &uploaded, &Options::new()).unwrap();
        assert_eq!(analysis.method(), kind.method());
        let mut factors = analysis.factor(on, &uploaded).unwrap();
        let first = solved(on, &factors, &b);
        let scale = |at: usize| 10f64.powi(at as i32 * 7 % 13 - 6);
        let other =
            cpu.map_indexed(&a, |row, column, it| it * (scale(row) * scale(column))).unwrap();
        factors.refactor(on, &other.upload(on).unwrap()).unwrap();
        assert!(
            backward_error(&other, Operation::NonTranspose, &b, &solved(on, &factors, &b)) < 1e-14
        );
        factors.refactor(on, &uploaded).unwrap();
        assert_eq!(solved(on, &factors, &b), first);
    }
}

fn solving_once_gives_the_bits_of_kept_factors<B: Backend>(on: &B) {
    let (random, options) = (&mut Rng::with_seed(2), Options::new());
    for kind in KINDS {
        let a = matrix::<Complex64>(kind, 60, 2, random).upload(on).unwrap();
        for (a, cols) in
            [(a.view(), 1), (a.view(), 3), (a.transpose(), 1), (a.adjoint().transpose(), 1)]
        {
            let (given, factors) =
                (right_sides((60, cols), random), Factorization::new(on, a, &options).unwrap());
            let [b, mut x] = [(); 2].map(|()| given.upload(on).unwrap());
            let summary = solve_once(on, a, &b, &mut x, &options).unwrap();
            assert_eq!(x.download(on).unwrap(), solved(on, &factors, &given));
            assert_eq!(
                (summary.method, summary.factor_nnz),
                (factors.method(), factors.factor_nnz())
            );
        }
    }
    let (one, two) = (&[[1.0]], &[[1.0], [2.0]]);
    let refusal = |a: &Csr<f64, i32, B>, b: &[[f64; 1]], x: &[[f64; 1]]| {
        solve_once(on, a, &dense(on, b), &mut dense(on, x), &options)
    };
    assert_fails(refusal(&sparse(on, &[[1.0, 2.0]]), one, two), "square");
    assert_fails(refusal(&sparse(on, one), two, two), "B");
    assert_fails(refusal(&sparse(on, one), one, two), "X");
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
    for method in [Method::Cholesky, Method::Ldlt, Method::Lu] {
        let analysis = Analysis::new(&cpu, &a, &Options::new().method(method)).unwrap();
        assert_eq!(analysis.factor(&cpu, &a).unwrap().factor_nnz(), analysis.factor_nnz());
    }

    let needed = natural.bytes::<f64>(&cpu).unwrap();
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

fn descriptors_and_transpositions_are_honoured(on: &impl Backend) {
    let (cpu, random) = (Cpu::new(), &mut Rng::with_seed(2));
    let (a, b) =
        (matrix::<sparlin::Complex64>(Kind::General, 60, 3, random), right_sides((60, 1), random));
    let definite = matrix(Kind::Definite, 60, 3, random);
    let half = cpu.band(&definite, 0..).unwrap();
    let [a, definite, half] = [a, definite, half].map(|it| it.upload(on).unwrap());
    for view in [
        a.adjoint(),
        half.described(Descriptor::Hermitian(Triangle::Upper, Diagonal::Stored)),
        definite.lower(),
    ] {
        let x = solved(on, &Factorization::new(on, view, &Options::new()).unwrap(), &b);
        assert!(
            backward_error(
                &on.materialize(view).unwrap().download(on).unwrap(),
                Operation::NonTranspose,
                &b,
                &x
            ) < 1e-14
        );
    }
    assert_fails(
        Factorization::new(on, &half, &Options::new().method(Method::Cholesky)),
        "describe the matrix as Hermitian",
    );
}

fn a_chosen_method_follows_the_values(on: &impl Backend) {
    let definite = [[4.0, 1.0], [1.0, 3.0]];
    let mut factors = Factorization::new(on, &sparse(on, &definite), &Options::new()).unwrap();
    for (rows, method) in [
        (definite, Method::Cholesky),
        ([[1.0, 2.0], [2.0, 1.0]], Method::Ldlt),
        (definite, Method::Ldlt),
        ([[4.0, 1.0], [2.0, 3.0]], Method::Lu),
        (definite, Method::Lu),
    ] {
        factors.refactor(on, &sparse(on, &rows)).unwrap();
        let (b, mut x) = (dense(on, &rows.map(|row| [row[0]])), dense(on, &[[7.0]; 2]));
        factors.solve(on, &b, &mut x).unwrap();
        assert_eq!((factors.method(), elements(on, &x)), (method, vec![1.0, 0.0]));
    }
    let singular = factors.refactor(on, &sparse(on, &[[4.0, 1.0], [8.0, 2.0]]));
    assert!(matches!(singular, Err(Error::ZeroPivot(_))) && factors.condition().is_err());

    let damped = |by: f64| {
        let entries = [(0, 0, 4.0, by), (0, 1, 1.0, 0.0), (1, 0, 1.0, 0.0), (1, 1, 3.0, by)];
        let entries = entries.map(|(row, column, re, im)| (row, column, Complex64::new(re, im)));
        Csr::<_, i32>::from_triplets((2, 2), entries).unwrap().upload(on).unwrap()
    };
    let mut sweep =
        Factorization::new(on, &damped(0.0), &Options::new().method(Method::Ldlt)).unwrap();
    sweep.refactor(on, &damped(1.0)).unwrap();
    let found = sweep.log_determinant(on).unwrap();
    assert!((found.sign * found.log_abs.exp() - Complex64::new(10.0, 7.0)).norm() < 1e-13);
}

fn bad_input_changes_nothing(on: &impl Backend) {
    let column = |values: [f64; 2]| dense(on, &values.map(|it| [it]));
    let a = sparse(on, &[[4.0, 1.0], [1.0, 3.0]]);
    let cholesky = Options::new().method(Method::Cholesky);
    let (mut factors, mut x) = (Factorization::new(on, &a, &cholesky).unwrap(), column([7.0; 2]));
    assert_fails(factors.refactor(on, &sparse(on, &[[4.0, 0.0], [0.0, 3.0]])), "analyse it again");
    assert_fails(
        factors.refactor(on, &sparse(on, &[[4.0, 1.0], [2.0, 3.0]])),
        "row 0, column 1 (from zero) does not match",
    );
    assert_fails(
        factors.refactor(on, &sparse(on, &[[4.0, 1.0], [1.0, f64::NAN]])),
        "NaN or infinite",
    );
    assert_fails(factors.solve(on, &dense(on, &[[1.0]; 3]), &mut x), "B is 3×1");
    assert_fails(
        factors.solve(on, &column([1.0, f64::INFINITY]), &mut x),
        "row 1, column 0 (from zero) of B",
    );
    let mut wide = [[1.0; 40]; 2];
    wide[1][35] = f64::NAN;
    assert_fails(factors.solve(on, &dense(on, &wide), &mut dense(on, &wide)), "row 1, column 35 ");
    let [complex, mut other] =
        [(); 2].map(|()| Dense::from(vec![Complex64::ONE; 2]).upload(on).unwrap());
    assert_fails(factors.substitute(on, &complex, &mut other), "both be real");
    assert_fails(Analysis::new(on, &a, &Options::new().pivot_threshold(f64::NAN)), "from 0 to 1");
    assert_fails(Analysis::new(on, &sparse(on, &[[1.0, 2.0]]), &Options::new()), "square");
    assert_eq!(elements(on, &x), [7.0; 2]);
    factors.solve(on, &column([4.0, 1.0]), &mut x).unwrap();
    assert_eq!(elements(on, &x), [1.0, 0.0]);

    assert_fails(
        factors.refactor(on, &sparse(on, &[[1.0, 2.0], [2.0, 1.0]])),
        "not positive definite",
    );
    assert_fails(factors.solve(on, &column([4.0, 1.0]), &mut x), "the last factorisation failed");
    assert!(factors.inertia(on).is_err() && factors.log_determinant(on).is_err());
    factors.refactor(on, &a).unwrap();
    assert!((factors.log_determinant(on).unwrap().log_abs - 11f64.ln()).abs() < 1e-14);

    let tiny = Factorization::new(on, &sparse(on, &[[1e-200]]), &Options::new()).unwrap();
    let mut x = dense(on, &[[1.0]]);
    assert!(matches!(
        tiny.solve(on, &dense(on, &[[1e200]]), &mut x),
        Err(Error::Inaccurate { .. })
    ));
    assert_eq!(elements(on, &x), [1.0]);
}

#[cfg(feature = "cuda")]
#[test]
#[ignore = "needs a GPU"]
fn cuda_dissects_a_chain_that_the_cpu_follows() {
    let (cpu, gpu, a) = (Cpu::new(), crate::support::gpu(), laplacian(&[20_000], false));
    let by = |ordering| {
        Analysis::new(&cpu, &a, &Options::new().ordering(ordering)).unwrap().factor_nnz()
    };
    let chosen = Analysis::new(gpu, &a.upload(gpu).unwrap(), &Options::new()).unwrap();
    assert_eq!(
        [by(Ordering::Auto), chosen.factor_nnz()],
        [by(Ordering::Amd), by(Ordering::NestedDissection)]
    );
    assert_ne!(by(Ordering::Auto), chosen.factor_nnz());
}

#[cfg(feature = "cuda")]
#[test]
#[ignore = "needs a GPU"]
fn cuda_refuses_factors_with_their_size() {
    let (gpu, a) = (crate::support::gpu(), laplacian(&[22, 22, 22], false));
    let a = a.upload(gpu).unwrap();
    let analysis = Analysis::new(gpu, &a, &Options::new()).unwrap();
    let needed = analysis.bytes::<f64>(gpu).unwrap();
    let within = |share: f64| {
        let capped =
            sparlin::Cuda::new(0).unwrap().with_memory_limit((share * needed as f64) as usize);
        analysis.factor(&capped, &a).map(|factors| factors.factor_nnz())
    };
    assert_eq!(within(1.05).unwrap(), analysis.factor_nnz());
    for share in [0.1, 0.9] {
        assert!(matches!(within(share), Err(Error::OutOfMemory { bytes, .. }) if bytes == needed));
    }
}

fn single_precision_factors_precondition_a_double_solve(on: &impl Backend) {
    let (cpu, a) = (Cpu::new(), laplacian(&[60, 60], false));
    let single: Csr<f32> = cpu.cast(&a).unwrap();
    let factors = factorize(on, &single, &Options::new()).unwrap();
    let b = Dense::from_fn((3600, 2), Layout::RowMajor, |row, column| {
        [1e-60, 1e60][column] * (row % 7) as f64
    })
    .unwrap();
    let (a, b) = (a.upload(on).unwrap(), b.upload(on).unwrap());
    let mut x = Dense::zeros(on, b.shape(), Layout::RowMajor).unwrap();
    let report = Solver::cg().tolerance(1e-12).solve(on, &a, &factors, &b, &mut x).unwrap();
    assert!(report.converged() && report.iterations() <= 5, "{report:?}");
}
