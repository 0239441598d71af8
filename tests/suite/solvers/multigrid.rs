//! Algebraic multigrid.

use sparlin::io::Reader;
use sparlin::solvers::{Coarsening, Cycle, Multigrid, MultigridOptions, Preconditioner, Solver};
use sparlin::{Backend, Blas, Build, Complex64, Cpu, Csr, Dense, Error, Layout, Scalar, gallery};

use super::{floating, iterations, poisson, turned};
use crate::support::{assert_fails, bits, elements, sparse, test_data};

on_every_backend!(
    iterations_do_not_grow_with_the_grid,
    hard_coefficients_and_boundaries,
    singular_matrices,
    blocks_and_near_null_spaces,
    a_cycle_is_hermitian_and_definite,
    new_values_keep_the_levels,
    a_hierarchy_is_the_same_each_time,
    refusals,
);
on_every_backend!(with_data: laplacians_of_real_graphs);

#[track_caller]
fn count_with<T: Scalar>(on: &impl Backend, a: &Csr<T>, options: MultigridOptions<'_, T>) -> usize {
    let m = Multigrid::with_options(on, &a.upload(on).unwrap(), &options).unwrap();
    assert!(m.operator_complexity() < 4.0, "{m}");
    iterations(on, Solver::cg(), a, &m)
}

#[track_caller]
fn count<T: Scalar>(on: &impl Backend, a: &Csr<T>) -> usize {
    count_with(on, a, MultigridOptions::new())
}

fn changed(a: &Csr<f64>, change: impl Fn(usize, usize, f64) -> f64 + Sync) -> Csr<f64> {
    Cpu::new().map_indexed(a, change).unwrap()
}

fn iterations_do_not_grow_with_the_grid(on: &impl Backend) {
    fn check<T: Scalar, B: Backend>(on: &B) {
        for [small, large] in
            [[poisson::<T, 2>([40; 2]), poisson([127; 2])], [poisson([13; 3]), poisson([28; 3])]]
        {
            let counts = [count(on, &small), count(on, &large)];
            assert!(counts[1] <= 12 && 3 * counts[1] <= 4 * counts[0] + 2, "{counts:?}");
        }
    }
    for_each_type!(check(on));

    let a = poisson::<f64, 2>([100; 2]);
    let usual = MultigridOptions::new().coarsening(Coarsening::Aggregation).smoothing_steps(1);
    let counts =
        [usual, usual.cycle(Cycle::W), usual.smoothing_steps(3)].map(|it| count_with(on, &a, it));
    assert!(counts[0] < 18 && counts[1] < counts[0] && counts[2] < counts[0], "{counts:?}");
    for tiny in [poisson::<f64, 1>([0]), poisson([1]), poisson([48]), Csr::identity(500).unwrap()] {
        assert!(count(on, &tiny) <= 1);
    }
}

fn hard_coefficients_and_boundaries(on: &impl Backend) {
    let checkered = |cell: &[usize]| {
        if cell.iter().map(|it| it / 7).sum::<usize>() % 2 == 0 { 1.0 } else { 1e6 }
    };
    let (grid, is_rim) = (poisson([80; 2]), |row: usize| row.is_multiple_of(80) || row < 80);
    let free = floating(&grid);
    for (name, a) in [
        ("anisotropic", gallery::diffusion([80; 2], |axis, _| [1e-4, 1.0][axis]).unwrap()),
        ("layered", gallery::diffusion([20; 3], |axis, _| [1.0, 1.0, 1e3][axis]).unwrap()),
        ("jumps", gallery::diffusion([80; 2], |_, cell| checkered(&cell)).unwrap()),
        ("jumps in 3D", gallery::diffusion([24; 3], |_, cell| checkered(&cell)).unwrap()),
        (
            "penalties",
            changed(&free, |row, column, it| if row == column && is_rim(row) { 1e30 } else { it }),
        ),
        (
            "identity rows",
            changed(&free, |row, column, it| {
                if is_rim(row) || is_rim(column) { f64::from(row == column) } else { 1e9 * it }
            }),
        ),
        ("negative", changed(&grid, |_, _, it| -1e-200 * it)),
        ("a chain", poisson([5000])),
    ] {
        let found = count(on, &a);
        assert!(found <= 20, "{name}: {found}");
    }
    let upwind = changed(&grid, |row, column, it| {
        it + 5.0 * (f64::from(row == column) - f64::from(column == row + 1))
    });
    let only_rows =
        changed(&free, |row, column, it| if is_rim(row) { f64::from(row == column) } else { it });
    for a in [upwind, only_rows] {
        assert!(
            iterations(
                on,
                Solver::gmres(30),
                &a,
                &Multigrid::new(on, &a.upload(on).unwrap()).unwrap()
            ) <= 25
        );
    }
    let damped = Cpu::new()
        .map_indexed(&grid, |row, column, it| Complex64::new(it, 0.01 * f64::from(row == column)))
        .unwrap();
    assert!(
        iterations(
            on,
            Solver::gmres(30),
            &damped,
            &Multigrid::new(on, &damped.upload(on).unwrap()).unwrap()
        ) <= 14
    );
}

fn singular_matrices(on: &impl Backend) {
    let (grid, small) = (floating(&poisson([70, 60])), floating(&gallery::stencil7(2).unwrap()));
    let lonely = Csr::from_triplets((5, 5), []).unwrap();
    let pieces =
        Cpu::new().block_diagonal([&grid, &lonely].into_iter().chain([&small; 100])).unwrap();
    let star = Csr::from_triplets((3000, 3000), (0..2999).map(|leaf| (leaf, 2999, 1.0))).unwrap();
    for a in [grid, small, pieces, floating(&star), floating(&gallery::rmat(12, 8).unwrap())] {
        assert!(count(on, &a) <= 20 && count(on, &a.map(|it| it as f32).unwrap()) <= 20, "{a:?}");
    }
}

fn blocks_and_near_null_spaces(on: &impl Backend) {
    let (a, motions) = gallery::elastic_block::<f64, i32>([24, 6, 6]).unwrap();
    assert_eq!(
        Multigrid::new(on, &a.upload(on).unwrap()).unwrap().coarsening(),
        Coarsening::Aggregation
    );
    let counts =
        [count(on, &a), count_with(on, &a, MultigridOptions::new().near_null_space(&motions))];
    assert!(counts[1] <= 16 && 2 * counts[1] < counts[0], "{counts:?}");

    // The second column repeats the first.
    let a = turned::<Complex64>(&poisson([60; 2]));
    let phases =
        Dense::from_fn((3600, 2), Layout::ColumnMajor, |row, _| Complex64::cis(row as f64))
            .unwrap();
    assert!(count_with(on, &a, MultigridOptions::new().near_null_space(&phases)) <= 12);
}

fn applied<T: Scalar, B: Backend>(on: &B, m: &Multigrid<T, B>, r: &Dense<T>) -> Dense<T, B> {
    let mut z = Dense::from_fn(r.shape(), r.layout(), |_, _| T::from_complex64(f64::NAN.into()))
        .unwrap()
        .upload(on)
        .unwrap();
    m.apply(on, &r.upload(on).unwrap(), &mut z).unwrap();
    z
}

fn a_cycle_is_hermitian_and_definite(on: &impl Backend) {
    let a = turned::<Complex64>(
        &gallery::diffusion([15, 14], |axis, cell| 1.0 + (cell[0] * (axis + 1)) as f64).unwrap(),
    );
    let (cpu, unit) = (
        Cpu::new(),
        Csr::<Complex64>::identity(210).unwrap().to_dense(Layout::ColumnMajor).unwrap(),
    );
    for (coarsening, cycle) in
        [(Coarsening::Classical, Cycle::W), (Coarsening::Aggregation, Cycle::V)]
    {
        let options = MultigridOptions::new().coarsening(coarsening).cycle(cycle);
        let m = Multigrid::with_options(on, &a.upload(on).unwrap(), &options).unwrap();
        let mut whole = applied(on, &m, &unit).download(on).unwrap();
        assert!(
            m.levels().len() > 1 && sparlin::decompositions::Cholesky::new(&cpu, &whole).is_ok()
        );
        cpu.axpy(-Complex64::ONE, whole.clone().adjoint(), &mut whole).unwrap();
        assert!(super::length(whole.into_vec()) < 1e-12);
    }
}

fn new_values_keep_the_levels(on: &impl Backend) {
    let drifted = |share: f64| {
        gallery::diffusion::<f64, i32, 2>([60; 2], |_, cell| 1.0 + share * cell[0] as f64).unwrap()
    };
    let (first, r) = (
        drifted(0.0).upload(on).unwrap(),
        gallery::random_dense((3600, 1), Layout::RowMajor).unwrap(),
    );
    let mut m = Multigrid::new(on, &first).unwrap();
    let (levels, before) = (m.levels().to_vec(), elements(on, &applied(on, &m, &r)));
    let stale = iterations(on, Solver::cg(), &drifted(1.0), &m);
    m.update(on, &drifted(1.0).upload(on).unwrap()).unwrap();
    assert!(m.levels() == levels && 3 * iterations(on, Solver::cg(), &drifted(1.0), &m) < stale);

    m.update(on, &first).unwrap();
    assert!(matches!(
        m.update(on, &poisson::<f64, 2>([40, 90]).upload(on).unwrap()),
        Err(Error::AnalysisMismatch { .. })
    ));
    assert_fails(m.update(on, &drifted(f64::NAN).upload(on).unwrap()), "NaN");
    assert_eq!(bits(&elements(on, &applied(on, &m, &r))), bits(&before));
}

/// The bits of a cycle with each coarsening.
fn large_cycles(on: &impl Backend) -> [Vec<[u64; 2]>; 2] {
    [floating(&gallery::stencil7(40).unwrap()), gallery::elastic_block([14; 3]).unwrap().0].map(
        |a| {
            let r = gallery::random_dense((a.shape().0, 1), Layout::RowMajor).unwrap();
            let m = Multigrid::new(on, &a.upload(on).unwrap()).unwrap();
            bits(&elements(on, &applied(on, &m, &r)))
        },
    )
}

fn a_hierarchy_is_the_same_each_time(on: &impl Backend) {
    assert!(large_cycles(on) == large_cycles(on));
}

#[test]
fn the_bits_do_not_depend_on_the_threads() {
    let [alone, five] = [1, 5].map(|threads| large_cycles(&Cpu::with_threads(threads).unwrap()));
    assert!(alone == five);
}

fn laplacians_of_real_graphs(on: &impl Backend) {
    for name in ["ca-CondMat", "wiki-Vote"] {
        let graph = Reader::open(test_data("matrices").join(format!("{name}.mtx.gz")))
            .unwrap()
            .read_csr()
            .unwrap();
        assert!(count(on, &floating(&graph)) <= 20, "{name}");
    }
}

fn refusals(on: &impl Backend) {
    assert_fails(Multigrid::new(on, &sparse(on, &[[1.0, 2.0]])), "square");
    assert_fails(
        Multigrid::new(on, &sparse(on, &[[1.0, 2.0], [2.0, 0.0]])),
        "row 1 stores no diagonal",
    );
    let (a, usual) = (poisson::<f64, 1>([3]).upload(on).unwrap(), MultigridOptions::new());
    for (options, words) in [
        (usual.block_size(2), "do not divide"),
        (usual.block_size(0), "do not divide"),
        (usual.smoothing_steps(0), "from 1 to 16"),
        (usual.near_null_space(&[1.0; 2]), "near-null space is 2×1"),
        (usual.near_null_space(&[f64::NAN; 3]), "NaN"),
        (usual.block_size(3).coarsening(Coarsening::Classical), "use aggregation"),
    ] {
        assert_fails(Multigrid::with_options(on, &a, &options), words);
    }
}
