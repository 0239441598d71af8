//! The Krylov solvers on a cluster.

use std::ops::ControlFlow;

use sparlin::distributed::{self, Cluster, Reader};
use sparlin::solvers::{Identity, Incomplete, Operator, Report, Solver, Status};
use sparlin::{Backend, Complex64, Cpu, Csr, Dense, Layout, Scalar, io};

use crate::judge::*;
use crate::support::test_data;

on_ranks!(crate::launch::RANKS => on_ranks_without_rows, rows_of_every_scale);
on_ranks!(crate::launch::RANKS => with_data: like_one_process_with_the_same_blocks);

#[derive(Clone, Copy)]
enum Factors {
    Ic0,
    Ilu0,
}

impl Factors {
    fn of<T: Scalar, I: sparlin::Index, B: Backend>(
        self,
        on: &B,
        a: sparlin::CsrRef<'_, T, I, B>,
    ) -> sparlin::Result<Incomplete<T, I, B>> {
        match self {
            Self::Ic0 => Incomplete::ic0(on, T::zero(), a),
            Self::Ilu0 => Incomplete::ilu0(on, T::zero(), a),
        }
    }
}

fn compare<T: Scalar, B: Backend>(
    cluster: &Cluster<B>,
    (a, whole): (&distributed::Csr<T, B>, &Whole<T>),
    solver: fn() -> Solver<'static>,
    factors: Factors,
) {
    let (cpu, rows) = (Cpu::new(), a.row_partition());
    let (b, spread_b) = random::<T, B>(cluster, rows, 2);
    let mut spread_x = distributed::Dense::zeros(cluster, rows, 2).unwrap();
    let m = cluster.block_jacobi(a, |on, block| factors.of(on, block)).unwrap();
    let prepared = cluster.prepare_spmm(a).unwrap();
    let found = solver().solve(cluster, &prepared, &m, &spread_b, &mut spread_x).unwrap();

    let blocks = whole.triplets().filter(|&(row, column, _)| rows.owner(row) == rows.owner(column));
    let blocks: Whole<T> = Csr::from_triplets(whole.shape(), blocks).unwrap();
    let (m, one) = (factors.of(&cpu, blocks.view()).unwrap(), cpu.prepare_spmm(whole).unwrap());
    let mut x = Dense::zeros(&cpu, b.shape(), Layout::RowMajor).unwrap();
    let expected: Report = solver().solve(&cpu, &one, &m, &b, &mut x).unwrap();

    assert!(found.converged() && expected.converged(), "{found:?}, {expected:?}");
    let slack = 2 + expected.iterations() / 10;
    assert!(found.iterations().abs_diff(expected.iterations()) <= slack, "{found:?}, {expected:?}");
    let largest = x.as_slice().iter().copied().map(size).fold(0.0, f64::max);
    assert_dense_within(cluster, &spread_x, &x, |_, _| 1e-5 * largest);
}

fn solve_file<T: Scalar, B: Backend>(
    cluster: &Cluster<B>,
    name: &str,
    solver: fn() -> Solver<'static>,
    factors: Factors,
) {
    let folder = test_data("matrices");
    let path = folder.join(format!("{name}.mtx.gz"));
    let whole = io::Reader::open(&path).unwrap().read_csr().unwrap();
    let a = Reader::open(cluster, path).unwrap().read_csr::<T>(None, None).unwrap();
    compare(cluster, (&a, &whole), solver, factors);
}

fn like_one_process_with_the_same_blocks<B: Backend>(cluster: &Cluster<B>) {
    solve_file::<f64, B>(cluster, "bcsstk16", Solver::cg, Factors::Ic0);
    solve_file::<f64, B>(cluster, "pyamg_bar", Solver::cg, Factors::Ic0);
    solve_file::<f64, B>(cluster, "cage11", Solver::bicgstab, Factors::Ilu0);
    solve_file::<Complex64, B>(cluster, "pyamg_helmholtz_2D", || Solver::gmres(200), Factors::Ilu0);
}

fn on_ranks_without_rows<B: Backend>(cluster: &Cluster<B>) {
    let neighbours = (1..40).flat_map(|row| [(row, row - 1, -1.0), (row - 1, row, -1.0)]);
    let whole = Csr::from_triplets((40, 40), neighbours.chain((0..40).map(|row| (row, row, 3.0))));
    let (whole, rows) = (whole.unwrap(), lopsided(cluster, 40));
    let a = spread(cluster, &rows, &whole);
    compare(cluster, (&a, &whole), Solver::cg, Factors::Ic0);
    compare(cluster, (&a, &whole), || Solver::gmres(5), Factors::Ilu0);

    let (prepared, (_, b)) = (cluster.prepare_spmm(&a).unwrap(), random(cluster, &rows, 1));
    let mut x = distributed::Dense::zeros(cluster, &rows, 1).unwrap();
    let report = Solver::cg().max_iterations(3).solve(cluster, &prepared, &Identity, &b, &mut x);
    assert_eq!(report.map(|it| (it.converged(), it.iterations())).unwrap(), (false, 3));

    let (_, b) = random::<f64, B>(cluster, &rows, 1);
    let own = b.local().download(cluster.backend()).unwrap();
    let b = distributed::Dense::from_rows(cluster, &own).unwrap();
    let mut solver = match cluster.rank() {
        0 => Solver::cg().on_progress(|_| ControlFlow::Break(())),
        _ => Solver::cg(),
    };
    let outcome = solver.solve(cluster, &prepared, &Identity, &b, &mut x).unwrap().columns[0];
    assert_eq!((outcome.status, outcome.iterations), (Status::Stopped, 1));
}

fn rows_of_every_scale<B: Backend>(cluster: &Cluster<B>) {
    let neighbours = (1..6).flat_map(|row| [(row, row - 1, -1.0), (row - 1, row, -1.0)]);
    let diagonal =
        [1e30, 2.0, 2.0, 2.0, 2.0, 1.0].into_iter().enumerate().map(|it| (it.0, it.0, it.1));
    let whole = Csr::from_triplets((6, 6), neighbours.chain(diagonal)).unwrap();
    let rows = distributed::Partition::even(cluster, 6).unwrap();
    let a = cluster.prepare_spmm(&spread(cluster, &rows, &whole)).unwrap();
    let m = cluster.block_jacobi(&spread(cluster, &rows, &whole), |_, _| Ok(Identity)).unwrap();
    let b = distributed::Dense::from_fn(cluster, &rows, 1, |row, _| 1e30 * f64::from(row == 0))
        .unwrap();
    for mut solver in [Solver::auto(), Solver::bicgstab(), Solver::gmres(9)] {
        let mut x = distributed::Dense::zeros(cluster, &rows, 1).unwrap();
        assert!(solver.solve(cluster, &a, &m, &b, &mut x).unwrap().converged());
        assert_dense_within(cluster, &x, &vec![1.0; 6].into(), |_, _| 1e-6);
    }

    let far = Csr::from_triplets((6, 6), [(0, 0, 1.0), (0, 5, -7.0), (5, 5, 2.0)]).unwrap();
    let far = spread(cluster, &rows, &far);
    for (a, expected) in [((&far).into(), [7., 2.]), (far.transpose(), [1., 7.])] {
        let found = cluster.prepare_spmm::<f64>(a).unwrap().row_scales(cluster).unwrap().unwrap();
        let expected = vec![expected[0], 0., 0., 0., 0., expected[1]];
        assert_dense_within(cluster, &found, &expected.into(), |_, _| 0.0);
    }
}
