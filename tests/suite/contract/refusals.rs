//! A refused allocation is an error that spoils nothing.

use std::sync::atomic::Ordering::Relaxed;

use sparlin::direct::{Factorization, Method, Options, Ordering};
use sparlin::io::{Reader, Writer};
use sparlin::solvers::eigen::{Eigs, Svds};
use sparlin::solvers::{
    BlockJacobi, Chebyshev, Coarsening, Identity, Ilut, IlutOptions, Lsmr, Multigrid,
    MultigridOptions, Preconditioner, Solver, WithAdjoint,
};
use sparlin::{Assembly, Backend, Coo, Cpu, Csr, Dense, Direction, Error, Layout, gallery};

use super::heap::{THREADS, watch};

/// As docs/reliability.md states it.
const LARGE: usize = 256 << 10;

/// Solvers allocate so often that they are tried on a small grid, where an index for each row takes this much.
const SIDE: usize = 64;
const ROWS: usize = SIDE * SIDE;
const SMALL: usize = 4 * ROWS;

/// Runs `call` on a new handle once for each large allocation that it makes, with that one refused.
/// That handle must then still give the right result.
fn refuse_each<R: PartialEq>(name: &str, call: impl Fn(&Cpu) -> sparlin::Result<R> + Sync) {
    refuse_each_from(LARGE, name, call);
}

fn refuse_each_from<R: PartialEq>(
    large: usize,
    name: &str,
    call: impl Fn(&Cpu) -> sparlin::Result<R> + Sync,
) {
    rayon::ThreadPoolBuilder::new().num_threads(THREADS).build().unwrap().install(|| {
        let (expected, tally, mut failures) = (call(&Cpu::new()).unwrap(), watch(), 0);
        tally.large.store(large, Relaxed);
        for refused in 1.. {
            let cpu = Cpu::new();
            tally.until_refusal.store(refused, Relaxed);
            let outcome = call(&cpu);
            if tally.until_refusal.swap(0, Relaxed) > 0 {
                break;
            }
            // A call may go on without what only makes it faster.
            let found = outcome.unwrap_or_else(|error| {
                assert!(matches!(error, Error::OutOfMemory { .. }), "{name}: {error}");
                failures += 1;
                call(&cpu).unwrap()
            });
            assert!(found == expected, "{name}, after refusing allocation {refused}");
        }
        assert!(failures > 0, "{name} should be seen to allocate");
    });
}

#[test]
fn a_refused_allocation_spoils_nothing() {
    let n = 70_000;
    let hub = (0..n).flat_map(|at| [(at, at, 2.0), (at, at / 2, 0.5), (n - 1, at, 1.0)]);
    for a in
        [gallery::stencil7::<f64, i32>(42), Csr::from_triplets((n, n), hub)].map(Result::unwrap)
    {
        let b = gallery::random_dense((a.shape().0, 5), Layout::ColumnMajor).unwrap();
        refuse_each("a multiply", |cpu| {
            let mut c = Dense::zeros(cpu, b.shape(), b.layout())?;
            cpu.spmm(1.0, a.transpose(), &b, 0.0, &mut c)?;
            cpu.spmm_prepared(1.0, &cpu.prepare_spmm(a.lower())?, &b, 1.0, &mut c).map(|()| c)
        });
        refuse_each("a sum", |cpu| cpu.add(1.0, &a, 1.0, a.transpose()));
        refuse_each("a product", |cpu| cpu.spgemm(1.0, &a, &a));
        refuse_each("a reused product", |cpu| {
            let info = cpu.analyze_spgemm(&a, &a)?;
            let mut c = info.zeros(cpu)?;
            cpu.spgemm_into(&info, 1.0, &a, &a, &mut c).map(|()| c)
        });
        refuse_each("a solve", |cpu| {
            let (l, mut x) = (a.lower(), b.upload(cpu)?);
            cpu.solve_triangular_in_place(&cpu.analyze_triangular(l)?, 1.0, l, &mut x)?;
            Ok(x.as_slice().iter().fold(0, |all, value| all ^ value.to_bits()))
        });
        refuse_each("a conversion", |cpu| cpu.to_csr(&cpu.to_bsr(&a, 2, Direction::Row)?));
    }
}

#[test]
fn a_refused_allocation_spoils_no_long_row() {
    let n = 70_000;
    let backwards = || (0..n).rev().map(|at| (0, at, 0.1 * at as f64));
    let row = Csr::<f64>::from_triplets((1, n), backwards()).unwrap();
    let far_apart =
        Csr::from_triplets((n, 1 << 30), (0..n).map(|at| (at, at * 7919 % n * 9000, 1.0))).unwrap();
    let mut text = Vec::new();
    Writer::new().write(&mut text, &row).unwrap();

    refuse_each("a hypersparse product", |cpu| cpu.spgemm(1.0, &row, &far_apart));
    refuse_each("assembly", |_| {
        let listed = Coo::<f64>::from_triplets((1, n), backwards().chain(backwards()))?;
        Ok([listed.view().to_csr()?, Assembly::new(&listed)?.assemble(listed.view().values())?])
    });
    refuse_each("reading", |_| Reader::new(text.as_slice())?.read_csr::<f64, i32>());
    refuse_each("writing", |_| Writer::new().write(std::io::sink(), &row));
}

#[test]
fn a_refused_allocation_spoils_no_direct_solve() {
    let (n, options) = (35_000, Options::new().ordering(Ordering::NestedDissection));
    let shifted =
        (0..n).flat_map(|at| [(at, (at + 1) % n, 3.0), (at, (at + 2) % n, 1.0), (at, at / 3, 0.5)]);
    let a = Csr::<f64>::from_triplets(
        (n, n),
        shifted.filter(|it| it.0.abs_diff(it.1) < 99 || it.2 > 2.0),
    )
    .unwrap();
    refuse_each("a direct solve", |cpu| {
        let (b, mut x) = (
            gallery::random_dense((n, 1), Layout::RowMajor)?,
            Dense::zeros(cpu, (n, 1), Layout::RowMajor)?,
        );
        Factorization::new(cpu, &a, &options)?.solve(cpu, &b, &mut x).map(|_| x)
    });
}

fn grid() -> Csr<f64> {
    gallery::diffusion([SIDE; 2], |_, _| 1.0).unwrap()
}

/// The result of a few iterations.
fn iterated(
    cpu: &Cpu,
    solver: Solver<'_>,
    a: &Csr<f64>,
    m: &impl Preconditioner<Cpu, Dense<f64>>,
) -> sparlin::Result<Dense<f64>> {
    let b = gallery::random_dense((ROWS, 1), Layout::RowMajor)?;
    let mut x = Dense::zeros(cpu, b.shape(), b.layout())?;
    solver.max_iterations(3).solve(cpu, &cpu.prepare_spmm(a)?, m, &b, &mut x).map(|_| x)
}

#[test]
fn a_refused_allocation_spoils_no_pivoting() {
    let indefinite = Cpu::new()
        .map_indexed(&grid(), |row, column, it| if row == column { 0.001 } else { it })
        .unwrap();
    let circuit = (0..ROWS).flat_map(|at| [(at, (at + 1) % ROWS, 3.0), (at, at / 3, 0.5)]);
    let circuit = Csr::<f64>::from_triplets((ROWS, ROWS), circuit).unwrap();
    let dissecting = Options::new().ordering(Ordering::NestedDissection);
    for (name, a, options) in [
        ("LDLᵀ", &indefinite, dissecting.method(Method::Ldlt)),
        ("thin factors", &circuit, Options::new()),
    ] {
        refuse_each_from(SMALL, name, |cpu| {
            let factors = Factorization::new(cpu, a, &options)?;
            Ok((iterated(cpu, Solver::gmres(2), a, &factors)?, factors.log_determinant(cpu)?))
        });
    }
}

#[test]
fn a_refused_allocation_spoils_no_multigrid() {
    let a = grid();
    for coarsening in [Coarsening::Classical, Coarsening::Aggregation] {
        refuse_each_from(SMALL, &format!("{coarsening:?}"), |cpu| {
            let mut m =
                Multigrid::with_options(cpu, &a, &MultigridOptions::new().coarsening(coarsening))?;
            m.update(cpu, &a)?;
            iterated(cpu, Solver::cg(), &a, &m)
        });
    }
}

#[test]
fn a_refused_allocation_spoils_no_iteration() {
    let a = grid();
    // Its ordering is another crate's, whose smaller arrays cannot be refused.
    refuse_each("ILUT", |cpu| {
        iterated(cpu, Solver::fgmres(2), &a, &Ilut::new(cpu, &a, &IlutOptions::new())?)
    });
    refuse_each_from(SMALL, "block Jacobi", |cpu| {
        iterated(cpu, Solver::bicgstab(), &a, &BlockJacobi::new(cpu, &a, 4)?)
    });
    refuse_each_from(SMALL, "Chebyshev", |cpu| {
        iterated(cpu, Solver::minres(), &a, &Chebyshev::new(cpu, &a, 2)?)
    });
    refuse_each_from(SMALL, "LSMR", |cpu| {
        let b = gallery::random_dense::<f64>((ROWS, 1), Layout::RowMajor)?;
        let mut x = Dense::zeros(cpu, b.shape(), b.layout())?;
        Lsmr::new().max_iterations(3).solve(cpu, &WithAdjoint::new(cpu, &a)?, &b, &mut x).map(|_| x)
    });
}

#[test]
fn a_refused_allocation_spoils_no_eigenvalues() {
    let a = grid();
    refuse_each_from(SMALL, "the largest", |cpu| {
        Ok(Eigs::largest(2).max_iterations(2).solve(cpu, &a)?.vectors)
    });
    refuse_each_from(SMALL, "the smallest", |cpu| {
        let mut search = Eigs::smallest(2).max_iterations(2);
        Ok(search.solve_operator(cpu, ROWS, &cpu.prepare_spmm(&a)?, None, &Identity)?.vectors)
    });
    refuse_each_from(SMALL, "singular values", |cpu| {
        Ok(Svds::largest(2).max_iterations(2).solve(cpu, &a)?.u)
    });
}
