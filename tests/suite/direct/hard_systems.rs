//! Systems that need pivoting, scaling or a refusal.

use fastrand::Rng;
use sparlin::direct::{Factorization, Method, Options, Ordering};
use sparlin::{Backend, Build, Cpu, Csr, Dense, Error, Layout, Operation, PivotKind, Structure};

use super::{
    Kind, backward_error, factorize, laplacian, largest_residual, matrix, right_sides, solved,
    times, unit_vector,
};
use crate::support::{sparse, stored};

on_every_backend!(
    saddle_points,
    a_full_matrix_whose_only_pivots_are_far_apart,
    a_repeated_constraint_is_named,
    rows_and_columns_of_any_scale,
    an_indefinite_matrix_that_looks_definite_goes_on_to_ldlt,
    a_singular_matrix_names_a_row,
    shapes_of_tree_that_are_not_bushy,
    a_huge_inverse_hides_no_singular_part,
    a_constraint_on_the_mean_puts_off_few_pivots,
    a_matrix_that_only_its_asymmetry_makes_regular_goes_on_to_lu
);

#[track_caller]
fn assert_solves<B: Backend>(on: &B, a: &Csr<f64>, options: &Options) -> Factorization<f64, B> {
    let b = times(a, &right_sides((a.shape().0, 1), &mut Rng::with_seed(1)));
    let factors = factorize(on, a, options).unwrap();
    let error = backward_error(a, Operation::NonTranspose, &b, &solved(on, &factors, &b));
    assert!(error < 1e-14, "{error:e} with {options:?}");
    factors
}

#[track_caller]
fn singular_row(on: &impl Backend, a: &Csr<f64>, options: &Options) -> (usize, PivotKind) {
    match factorize(on, a, options) {
        Err(Error::ZeroPivot(pivot)) => (pivot.row, pivot.kind),
        other => panic!("{other:?} with {options:?}"),
    }
}

fn pivoting_options() -> impl Iterator<Item = Options> {
    let both =
        |method| [true, false].map(|matches| Options::new().method(method).matching(matches));
    [Method::Ldlt, Method::Lu].into_iter().flat_map(both)
}

fn saddle_points(on: &impl Backend) {
    let (cpu, stiffness) = (Cpu::new(), laplacian(&[40, 40], false));
    let differences = (0..700)
        .flat_map(|row| [(row, 2 * row, 1.0), (row, 2 * row + 41, -1.0), (row, 2 * row + 2, 0.3)]);
    for weight in [1.0, 1e-9, 1e9] {
        let constraints = Csr::from_triplets(
            (700, 1600),
            differences.clone().map(|it| (it.0, it.1, weight * it.2)),
        )
        .unwrap();
        let blocks = [
            [None, Some(constraints.view())],
            [Some(constraints.transpose()), Some(stiffness.view())],
        ];
        let a = cpu.block_matrix(blocks).unwrap();
        pivoting_options()
            .step_by(if weight == 1.0 { 1 } else { 2 })
            .for_each(|options| _ = assert_solves(on, &a, &options));
        let inertia = assert_solves(on, &a, &Options::new()).inertia(on).unwrap().unwrap();
        assert_eq!((inertia.positive, inertia.negative), (1600, 700));
    }
}

fn a_full_matrix_whose_only_pivots_are_far_apart(on: &impl Backend) {
    let n = 300;
    let element = |row: usize, column: usize| {
        if row + column == n - 1 { 1.0 } else { 1e-4 * ((row * column) as f64).sin() }
    };
    let a = Dense::from_fn((n, n), Layout::RowMajor, element).unwrap().view().to_csr().unwrap();
    pivoting_options().for_each(|options| _ = assert_solves(on, &a, &options));
}

fn a_repeated_constraint_is_named(on: &impl Backend) {
    let (n, random) = (12, &mut Rng::with_seed(8));
    for _ in 0..40 {
        let mut entries: Vec<_> = matrix::<f64>(Kind::Hermitian, n, 2, random).triplets().collect();
        for row in 0..n {
            let weight = f64::from(random.i8(1..));
            for (own, value) in [(n, weight), (n + 1, 3.0 * weight)] {
                entries.extend([(own, row, value), (row, own, value)]);
            }
        }
        let a = Csr::from_triplets((n + 2, n + 2), entries).unwrap();
        match factorize(on, &a, &Options::new()) {
            Err(Error::ZeroPivot(pivot)) => assert!(pivot.row >= n),
            Err(ref error @ Error::Inaccurate { row: Some(row), .. }) => {
                assert!(row >= n && error.to_string().contains(&format!("row {row} ")), "{error}");
            }
            other => panic!("{other:?}"),
        }
    }
}

fn rows_and_columns_of_any_scale(on: &impl Backend) {
    let (cpu, random) = (Cpu::new(), &mut Rng::with_seed(5));
    let [left, right] =
        [(); 2].map(|()| (0..400).map(|_| 10f64.powi(random.i32(-100..=100))).collect::<Vec<_>>());
    for a in [
        laplacian(&[20, 20], false),
        matrix(Kind::Hermitian, 400, 2, random),
        matrix(Kind::General, 400, 2, random),
    ] {
        for (rows, columns) in [(&left, None), (&left, Some(&left)), (&left, Some(&right))] {
            let scale_of = |column: usize| columns.map_or(1.0, |all| all[column]);
            let scaled =
                cpu.map_indexed(&a, |row, column, it| it * (rows[row] * scale_of(column))).unwrap();
            let x = Dense::from_fn((400, 1), Layout::RowMajor, |row, _| {
                (1 + row % 3) as f64 / scale_of(row)
            })
            .unwrap();
            let factors = factorize(on, &scaled, &Options::new()).unwrap();
            let found = solved(on, &factors, &times(&scaled, &x));
            assert!(
                found
                    .as_slice()
                    .iter()
                    .zip(x.as_slice())
                    .all(|(found, x)| (found / x - 1.0).abs() < 1e-11)
            );
        }
    }
}

fn an_indefinite_matrix_that_looks_definite_goes_on_to_ldlt(on: &impl Backend) {
    let a = Cpu::new()
        .map_indexed(
            &laplacian(&[30, 30], false),
            |row, column, it| if row == column { 3.1 } else { it },
        )
        .unwrap();
    assert_eq!(Method::suiting(&Cpu::new(), &a).unwrap(), Method::Cholesky);
    assert_eq!(assert_solves(on, &a, &Options::new()).method(), Method::Ldlt);
    let b = right_sides((a.shape().0, 1), &mut Rng::with_seed(1));
    let [second_try, at_once] = [Options::new(), Options::new().method(Method::Ldlt)]
        .map(|options| solved(on, &factorize(on, &a, &options).unwrap(), &b));
    assert_eq!(second_try, at_once);
    singular_row(on, &a, &Options::new().method(Method::Cholesky));
}

#[test]
fn asymmetry_of_a_few_roundings_is_refined_away() {
    let cpu = Cpu::new();
    for (change, method) in [(1e-14, Method::Cholesky), (1e-9, Method::Lu)] {
        let a = cpu.map_indexed(&laplacian(&[30, 30], false), |row, column, it| {
            if row < column { it + change } else { it }
        });
        assert_eq!(assert_solves(&cpu, &a.unwrap(), &Options::new()).method(), method);
    }
    let a = sparse(&cpu, &[[1.0, 0.5 + 1e-14], [0.5, 1.0]]);
    let factors = factorize(&cpu, &a, &Options::new()).unwrap();
    let steps = [[0.0; 2], [1.0, -1.0]]
        .map(|b| factors.solve(&cpu, &b, &mut [0.0; 2]).unwrap().refinements);
    assert_eq!(steps, [0, 1]);
    for lone in [(0, 2, 1.0), (2, 0, 1.0), (1, 0, 1.0)] {
        let a = stored(
            &cpu,
            (3, 3),
            &[(0, 0, 4.0), (1, 1, 4.0), (2, 2, 4.0), (1, 2, 1.0), (2, 1, 1.0), lone],
        );
        assert_eq!(Method::suiting(&cpu, &a).unwrap(), Method::Lu);
    }
}

#[test]
fn a_solution_that_is_mostly_zero_is_accepted() {
    let (cpu, a) = (Cpu::new(), laplacian(&[30, 30], false));
    let x = Dense::from_fn((900, 2), Layout::RowMajor, |row, column| {
        f64::from(row == 400 && column == 0)
    })
    .unwrap();
    let found =
        solved(&cpu, &Factorization::new(&cpu, &a, &Options::new()).unwrap(), &times(&a, &x));
    assert!(found.as_slice().iter().zip(x.as_slice()).all(|(found, x)| (found - x).abs() < 1e-14));
}

/// Rounding leaves a little in unknowns that are truly zero, so their equations are never met in their own scale.
#[test]
fn a_column_of_the_inverse_is_found_despite_its_zeros() {
    let (cpu, n) = (Cpu::new(), 30);
    let b = unit_vector(n, 0);
    for seed in 0..2000 {
        let random = &mut Rng::with_seed(seed);
        let mut entries: Vec<_> = (0..n).map(|row| (row, row, 0.05)).collect();
        entries.extend((0..2 * n).map(|at| (at / 2, random.usize(..n), 2.0 * random.f64() - 1.0)));
        let a = Csr::from_triplets((n, n), entries).unwrap();
        let factors = factorize(&cpu, &a, &Options::new().ordering(Ordering::Amd)).unwrap();
        let x = solved(&cpu, &factors, &b);
        let largest = x.as_slice().iter().fold(0.0, |all, it| it.abs().max(all));
        assert!(largest_residual(&a, &b, &x) < 1e-13 * largest, "seed {seed}");
    }
}

fn a_singular_matrix_names_a_row(on: &impl Backend) {
    let (cpu, random) = (Cpu::new(), &mut Rng::with_seed(7));
    let empty_row = sparse(&cpu, &[[1.0, 2.0, 0.0], [0.0, 0.0, 0.0], [3.0, 0.0, 1.0]]);
    assert_eq!(singular_row(on, &empty_row, &Options::new()), (1, PivotKind::Structural));
    assert_eq!(singular_row(on, &empty_row, &Options::new().matching(false)).0, 1);

    // Rounding leaves these with a last pivot that is tiny, and not zero.
    for sides in [&[2][..], &[1000], &[70, 50], &[12, 13, 14]] {
        let weight = |at: usize| 1.0 + (at % 5) as f64 / 7.0;
        let floating = cpu
            .map_indexed(&laplacian(sides, true), |row, column, it| {
                it * (weight(row) * weight(column))
            })
            .unwrap();
        let a = cpu.block_diagonal([&laplacian(&[9], false), &floating]).unwrap();
        assert!(
            pivoting_options()
                .chain([Options::new()])
                .all(|options| singular_row(on, &a, &options).0 >= 9)
        );
    }
    for n in 4..60 {
        let a = matrix::<f64>(Kind::General, n, 3, random);
        let mixed = a
            .triplets()
            .filter(|it| it.0 < 2)
            .map(|(row, column, it)| (3, column, it * [0.3, -1.7][row]));
        let a =
            Csr::from_triplets((n, n), a.triplets().filter(|it| it.0 != 3).chain(mixed)).unwrap();
        // Where the old row held a column's only entry, the pattern alone is singular, and names any row.
        let has_empty_column = (0..n).any(|column| a.triplets().all(|it| it.1 != column));
        let (row, kind) = singular_row(on, &a, &Options::new());
        assert_eq!(kind == PivotKind::Structural, has_empty_column, "{n} rows");
        assert!(has_empty_column || [0, 1, 3].contains(&row), "row {row} of {n}");
    }
}

fn shapes_of_tree_that_are_not_bushy(on: &impl Backend) {
    let (cpu, n) = (Cpu::new(), 30_000);
    let arrow =
        (1..n).flat_map(|at| [(0, at, 1.0), (at, 0, 0.5), (at, at, 2.0)]).chain([(0, 0, 1.0)]);
    let pairs =
        cpu.kron(&cpu.identity(n / 2).unwrap(), &sparse(&cpu, &[[0.0, 2.0], [2.0, 0.0]])).unwrap();
    let shifted = cpu
        .permute(&laplacian(&[n], false), Some(&(1..n).chain([0]).collect::<Vec<_>>()), None)
        .unwrap();
    for a in [Csr::from_triplets((n, n), arrow).unwrap(), pairs, laplacian(&[n], false), shifted] {
        for ordering in
            [sparlin::direct::Ordering::Auto, sparlin::direct::Ordering::NestedDissection]
        {
            let nnz = assert_solves(on, &a, &Options::new().ordering(ordering)).factor_nnz();
            assert!(nnz < 20 * n, "{nnz} entries for {a:?} by {ordering:?}");
        }
    }
}

fn a_huge_inverse_hides_no_singular_part(on: &impl Backend) {
    let cpu = Cpu::new();
    let doubling = Csr::from_triplets(
        (80, 80),
        (0..80).map(|at| (at, at, 1.0)).chain((1..80).map(|at| (at - 1, at, -2.0))),
    )
    .unwrap();
    assert!(assert_solves(on, &doubling, &Options::new()).condition().unwrap() > 1e23);
    for step in 1..40 {
        let row = |first: f64| [0.0, 1.0, 2.0].map(|it| 0.1 * f64::from(step) + 0.1 * (first + it));
        let a = cpu
            .block_diagonal([&doubling, &sparse(&cpu, &[row(1.0), row(4.0), row(7.0)])])
            .unwrap();
        assert!(singular_row(on, &a, &Options::new()).0 >= 80);
    }
}

#[test]
fn unknowns_far_below_the_largest_are_found_too() {
    let cpu = Cpu::new();
    let (a, mut x) =
        (Csr::<f32>::from_triplets((2, 2), [(0, 0, 1e-30), (1, 1, 1e30)]).unwrap(), [0.0; 2]);
    Factorization::new(&cpu, &a, &Options::new().method(Method::Lu))
        .unwrap()
        .solve(&cpu, &[1.0, 1.0], &mut x)
        .unwrap();
    assert_eq!(x, [1.0 / 1e-30, 1.0 / 1e30]);

    let a = cpu.block_diagonal([&laplacian(&[3], false); 3]).unwrap();
    let x = Dense::from_fn((9, 1), Layout::RowMajor, |row, _| {
        [1e300, 1e-20, 1e-300][row / 3] / (row + 3) as f64
    })
    .unwrap();
    let found =
        solved(&cpu, &Factorization::new(&cpu, &a, &Options::new()).unwrap(), &times(&a, &x));
    assert!(
        found.as_slice().iter().zip(x.as_slice()).all(|(found, x)| (found / x - 1.0).abs() < 1e-13),
        "{found:?}"
    );
}

/// Solves for `A·x` in a fixed order, and returns the true backward error.
fn error_of_solve(cpu: &Cpu, a: &Csr<f64>, x: Vec<f64>) -> f64 {
    let (b, options) = (times(a, &Dense::from(x)), Options::new().ordering(Ordering::Amd));
    let found = solved(cpu, &factorize(cpu, a, &options).unwrap(), &b);
    backward_error(a, Operation::NonTranspose, &b, &found)
}

/// Unknowns over forty decades leave some equations with terms far below the rounding of the others.
#[test]
fn refinement_goes_on_until_the_smallest_equations_are_met() {
    let (cpu, n) = (Cpu::new(), 30);
    for seed in 0..500 {
        let random = &mut Rng::with_seed(seed);
        let mut entries: Vec<_> = (0..n).map(|row| (row, row, 5.0)).collect();
        entries.extend((0..3 * n).map(|at| (at / 3, random.usize(..n), 2.0 * random.f64() - 1.0)));
        let a = Csr::from_triplets((n, n), entries).unwrap();
        let error = error_of_solve(&cpu, &a, (0..n).map(|_| 1e-40f64.powf(random.f64())).collect());
        assert!(error < 1e-12, "seed {seed}: {error:e}");
    }
}

/// Once such a system is scaled, the rounding of a step for its large equations can outweigh its small ones.
#[test]
fn refinement_spoils_no_equation_that_is_met() {
    let (cpu, n) = (Cpu::new(), 30);
    for seed in 0..1500 {
        let random = &mut Rng::with_seed(seed);
        let scales: Vec<_> = (0..n).map(|_| 1e100f64.powf(2.0 * random.f64() - 1.0)).collect();
        let mut entries: Vec<_> = (0..n).map(|row| (row, row, 0.05)).collect();
        for row in 0..n {
            let (column, value) = (random.usize(..n), 2.0 * random.f64() - 1.0);
            entries.extend([(row, column, value), (column, row, value)]);
        }
        entries.iter_mut().for_each(|(row, column, it)| *it *= scales[*row] * scales[*column]);
        let error =
            error_of_solve(&cpu, &Csr::from_triplets((n, n), entries).unwrap(), vec![1.0; n]);
        assert!(error < 1e-12, "seed {seed}: {error:e}");
    }
}

fn a_constraint_on_the_mean_puts_off_few_pivots(on: &impl Backend) {
    let (cpu, n) = (Cpu::new(), 30_000);
    let (floating, ones) =
        (laplacian(&[n], true), Csr::from_triplets((1, n), (0..n).map(|at| (0, at, 1.0))).unwrap());
    let a = cpu
        .block_matrix([[Some(floating.view()), Some(ones.transpose())], [Some(ones.view()), None]])
        .unwrap();
    // A GPU's chain is ordered by dissection, which plans 17 entries a row.
    let most = if on.can_record() { 20 * n } else { 16 * n };
    assert!(pivoting_options().all(|options| assert_solves(on, &a, &options).factor_nnz() < most));
}

fn a_matrix_that_only_its_asymmetry_makes_regular_goes_on_to_lu(on: &impl Backend) {
    let a = sparse(&Cpu::new(), &[[1.0, 1.0 + 60.0 * f64::EPSILON], [1.0, 1.0]]);
    assert_eq!(Method::suiting(&Cpu::new(), &a).unwrap(), Method::Ldlt);
    assert_eq!(assert_solves(on, &a, &Options::new()).method(), Method::Lu);
}

#[test]
fn rows_that_stand_alone_do_not_spoil_a_dissection() {
    let (cpu, grid) = (Cpu::new(), laplacian(&[20, 20, 20], false));
    let padded = cpu.block_diagonal([&cpu.identity(100_000).unwrap(), &grid]).unwrap();
    let options = Options::new().ordering(sparlin::direct::Ordering::NestedDissection);
    let [plain, padded] = [grid, padded]
        .map(|a| sparlin::direct::Analysis::new(&cpu, &a, &options).unwrap().operations());
    assert!(padded < 1.4 * plain, "{padded:e} {plain:e}");
}
