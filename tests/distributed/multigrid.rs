//! Multigrid on a cluster.

use sparlin::distributed::{self, Cluster, Partition};
use sparlin::solvers::{Multigrid, Solver};
use sparlin::{Backend, Cpu, Csr, Dense, Error, Layout, gallery};

use crate::judge::*;

on_ranks!([1, 3, 8] => takes_about_the_iterations_of_one_process, small_lopsided_and_faulty_matrices);

/// Those on the cluster, and those of one process.
fn iterations<B: Backend>(
    cluster: &Cluster<B>,
    rows: &Partition,
    whole: &Whole<f64>,
) -> [usize; 2] {
    let (cpu, a, (solution, spread_solution)) =
        (Cpu::new(), spread(cluster, rows, whole), random::<f64, B>(cluster, rows, 2));
    let [mut b, mut x] = [(); 2].map(|()| distributed::Dense::zeros(cluster, rows, 2).unwrap());
    cluster.spmm(1.0, &a, &spread_solution, 0.0, &mut b).unwrap();
    let m = cluster.multigrid(&a).unwrap();
    let found =
        Solver::cg().solve(cluster, &cluster.prepare_spmm(&a).unwrap(), &m, &b, &mut x).unwrap();

    let [mut b, mut x] =
        [(); 2].map(|()| Dense::zeros(&cpu, solution.shape(), Layout::RowMajor).unwrap());
    cpu.spmm(1.0, whole, &solution, 0.0, &mut b).unwrap();
    let alone =
        Solver::cg().solve(&cpu, whole, &Multigrid::new(&cpu, whole).unwrap(), &b, &mut x).unwrap();
    assert!(found.converged() && alone.converged(), "{found:?}, {alone:?}");
    [found.iterations(), alone.iterations()]
}

fn takes_about_the_iterations_of_one_process<B: Backend>(cluster: &Cluster<B>) {
    let grid: Whole<f64> = gallery::diffusion([150, 140], |_, _| 1.0).unwrap();
    let degree = |row: usize| grid.row(row).unwrap().0.len() as f64 - 1.0;
    let checkered = |_, cell: [usize; 3]| {
        if cell.iter().map(|it| it / 7).sum::<usize>() % 2 == 0 { 1.0 } else { 1e6 }
    };
    for whole in [
        Cpu::new()
            .map_indexed(&grid, |row, column, it| if row == column { degree(row) } else { it })
            .unwrap(),
        gallery::diffusion([30; 3], |_, _| 1.0).unwrap(),
        gallery::diffusion([28; 3], checkered).unwrap(),
        gallery::diffusion([120; 2], |axis, _| [1e-3, 1.0][axis]).unwrap(),
        grid.clone(),
    ] {
        let [spread, alone] =
            iterations(cluster, &Partition::even(cluster, whole.shape().0).unwrap(), &whole);
        assert!(10 * spread <= 13 * alone, "{spread} against {alone} for {whole:?}");
    }
}

fn small_lopsided_and_faulty_matrices<B: Backend>(cluster: &Cluster<B>) {
    let grid = |side| gallery::diffusion([side; 2], |_, _| 1.0).unwrap();
    for whole in [grid(0), grid(10), grid(60), Csr::identity(2000).unwrap()] {
        assert!(iterations(cluster, &lopsided(cluster, whole.shape().0), &whole)[0] <= 10);
    }
    let rows = Partition::even(cluster, 100).unwrap();
    let [zero, nan] =
        [0.0, f64::NAN].map(|pivot| {
            let faulty = Cpu::new().map_indexed(&grid(10), |row, column, it| {
                if (row, column) == (90, 90) { pivot } else { it }
            });
            cluster.multigrid(&spread(cluster, &rows, &faulty.unwrap())).unwrap_err()
        });
    assert!(matches!(zero, Error::ZeroPivot(pivot) if pivot.row == 90));
    assert!(nan.to_string().contains("row 90, column 90"), "{nan}");
}
