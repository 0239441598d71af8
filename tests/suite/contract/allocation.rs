//! Numeric phases allocate nothing once they are warm, and a product little beside its result.

use std::sync::atomic::Ordering::Relaxed;

use sparlin::direct::{Analysis, Factorization, Options, solve_once};
use sparlin::io::{Field, Reader};
use sparlin::solvers::Incomplete;
use sparlin::{Backend, Complex64, Cpu, Csr, Dense, Layout, Scalar, Side, Structure, gallery};

use super::heap::{THREADS, watch};
use super::real_matrices::files;

#[test]
fn warm_numeric_phases_allocate_nothing() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(THREADS).build().unwrap();
    pool.install(|| {
        let (cpu, a): (_, Csr<f64>) = (Cpu::new(), gallery::stencil7(28).unwrap());
        let b = gallery::random_dense((a.shape().0, 8), Layout::ColumnMajor).unwrap();
        let mut x = Dense::zeros(&cpu, b.shape(), Layout::ColumnMajor).unwrap();
        let product = cpu.analyze_spgemm(&a, a.transpose()).unwrap();
        let sum = cpu.analyze_add(&a, a.transpose()).unwrap();
        let (mut c, mut d) = (product.zeros(&cpu).unwrap(), sum.zeros(&cpu).unwrap());
        let triangle = cpu.analyze_triangular(a.lower()).unwrap();
        let mut prepared = cpu.prepare_spmm(a.transpose()).unwrap();
        let (vector, mut image) = (
            gallery::random_dense((a.shape().0, 1), Layout::RowMajor).unwrap(),
            Dense::zeros(&cpu, (a.shape().0, 1), Layout::RowMajor).unwrap(),
        );
        let transposition = cpu.analyze_materialize(a.transpose()).unwrap();
        let mut transpose = transposition.zeros(&cpu).unwrap();
        let mut factors =
            [Incomplete::ilu0(&cpu, 9.0, &a).unwrap(), Incomplete::ic0(&cpu, 9.0, &a).unwrap()];
        let small: Csr<f64> = gallery::stencil7(14).unwrap();
        let mut whole = Factorization::new(&cpu, small.transpose(), &Options::new()).unwrap();
        let (given, mut found) = (vec![1.0; small.shape().0], vec![0.0; small.shape().0]);
        let mut step = || {
            whole.refactor(&cpu, small.transpose()).unwrap();
            whole.solve(&cpu, &given, &mut found).unwrap();
            cpu.materialize_into(&transposition, a.transpose(), &mut transpose).unwrap();
            cpu.scale_by_diagonal(Side::Left, &vector, &mut transpose).unwrap();
            cpu.sddmm(1.0, &b, b.transpose(), 1.0, &mut transpose).unwrap();
            factors.iter_mut().for_each(|factors| factors.update(&cpu, 8.0, &a).unwrap());
            cpu.spmm(1.0, a.transpose(), &vector, 0.0, &mut image).unwrap();
            cpu.spgemm_into(&product, 2.0, &a, a.transpose(), &mut c).unwrap();
            cpu.add_into(&sum, 2.0, &a, 3.0, a.transpose(), &mut d).unwrap();
            cpu.solve_triangular(&triangle, 1.0, a.lower(), &b, &mut x).unwrap();
            prepared.update(&cpu, a.transpose()).unwrap();
            cpu.spmm_prepared(1.0, &prepared, &b, 0.0, &mut x).unwrap();
        };

        let tally = watch();
        step();
        assert!(tally.allocations.swap(0, Relaxed) > 0, "warming up should be seen to allocate");
        (0..3).for_each(|_| step());
        assert_eq!(tally.allocations.load(Relaxed), 0);
    });
}

#[test]
fn solving_once_gives_the_same_bits_without_a_copy_of_the_matrix() {
    let a: Csr<f64> = gallery::diffusion([12; 3], |_, _| 1.0).unwrap();
    let b = vec![1.0; a.shape().0];
    let peak_and_solution = |solve: &(dyn Fn(&Cpu, &mut Vec<f64>) + Sync)| {
        rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
            let (mut x, tally) = (b.clone(), watch());
            solve(&Cpu::new(), &mut x);
            (tally.peak.load(Relaxed) as usize, x)
        })
    };
    let kept = peak_and_solution(&|cpu, x| {
        Factorization::new(cpu, &a, &Options::new()).unwrap().solve(cpu, &b, x).unwrap();
    });
    let once = peak_and_solution(&|cpu, x| {
        solve_once(cpu, &a, &b, x, &Options::new()).unwrap();
    });
    assert_eq!(once.1, kept.1);
    assert!(once.0 + 8 * a.nnz() <= kept.0, "{} and {}", once.0, kept.0);
}

/// As docs/performance.md states it. The analysis holds the factors' indices.
fn assert_needs_little_beside_the_factors<T: Scalar>(a: &Csr<T>) {
    let b = gallery::random_dense((a.shape().0, 1), Layout::RowMajor).unwrap();
    rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap().install(|| {
        let (mut x, solving) = (b.clone(), watch());
        let summary = solve_once(&Cpu::new(), a, &b, &mut x, &Options::new()).unwrap();
        let (options, analysing) = (Options::new().method(summary.method), watch());
        let _analysis = Analysis::new(&Cpu::new(), a, &options).unwrap();
        let factors = summary.factor_nnz * size_of::<T>() + analysing.bytes.load(Relaxed) as usize;
        let peak = solving.net_peak.load(Relaxed) as usize;
        assert!((factors / 4..=factors * 3 / 2).contains(&peak), "{peak} and {factors} for {a:?}");
    });
}

#[test]
fn a_direct_solve_needs_little_beside_its_factors() {
    let (cpu, cube) = (Cpu::new(), gallery::diffusion([14; 3], |_, _| 1.0).unwrap());
    for a in [
        gallery::diffusion([60; 2], |_, _| 1.0),
        gallery::diffusion([100; 2], |_, _| 1.0),
        gallery::elastic_block([6; 3]).map(|(stiffness, _)| stiffness),
        cpu.map_indexed(&cube, |row, column, it: f64| if row == column { 0.3 * it } else { it }),
        cpu.map_indexed(&cube, |row, column, it| if row < column { 0.9 * it } else { it }),
    ] {
        assert_needs_little_beside_the_factors(&a.unwrap());
    }
}

outside_data::test! {
    fn real_systems_need_little_beside_their_factors() {
        for file in files().into_iter().map(|path| Reader::open(path).unwrap()) {
            let (rows, cols) = file.header().shape;
            match file.header().field {
                _ if rows != cols || rows > 20_000 => {}
                Field::Pattern => {}
                Field::Complex => assert_needs_little_beside_the_factors::<Complex64>(&file.read_csr().unwrap()),
                _ => assert_needs_little_beside_the_factors::<f64>(&file.read_csr().unwrap()),
            }
        }
    }
}

fn bytes(a: &Csr<f64>) -> usize {
    12 * a.nnz() + 4 * a.shape().0
}

#[test]
fn a_product_needs_little_beside_its_result() {
    let spread = gallery::uniform::<f64, i32>(20_000, 6).unwrap();
    let entries = spread.triplets().map(|(row, column, value)| (row, 50_000 * column, value));
    let hypersparse = Csr::from_triplets((20_000, 1_000_000_000), entries).unwrap();
    let [grid, graph, path] =
        [gallery::stencil27(24), gallery::rmat(13, 8), gallery::uniform(200_000, 1)]
            .map(Result::unwrap);
    for (a, b) in [(&grid, &grid), (&graph, &graph), (&path, &path), (&spread, &hypersparse)] {
        rayon::ThreadPoolBuilder::new().num_threads(THREADS).build().unwrap().install(|| {
            let tally = watch();
            let (result, inputs) =
                (bytes(&Cpu::new().spgemm(1.0, a, b).unwrap()), bytes(a) + bytes(b));
            // As docs/performance.md states it.
            let per_thread = 14 * b.shape().1.min(1 << 21) + (256 << 10);
            let peak = tally.peak.load(Relaxed) as usize;
            assert!(peak >= result, "the result should be seen");
            assert!(
                inputs + peak <= (inputs + result) * 13 / 10 + THREADS * per_thread,
                "{peak} bytes for {a:?}"
            );
        });
    }
}
