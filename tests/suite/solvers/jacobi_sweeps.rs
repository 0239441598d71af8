//! Sweeps in place of triangular solves.

use sparlin::solvers::{Incomplete, JacobiSweeps, Preconditioner, Solver};
use sparlin::{Backend, Complex64, Csr, Dense, Layout, gallery};

use super::dominant;
use crate::support::{dense, elements, sparse};

on_every_backend!(
    each_sweep_adds_a_term,
    as_many_as_there_are_levels_are_a_solve,
    they_are_chosen_where_they_are_close,
);

fn each_sweep_adds_a_term(on: &impl Backend) {
    let chain =
        sparse(on, &[[2., 0., 0., 0.], [-4., 2., 0., 0.], [0., -4., 2., 0.], [0., 0., -4., 2.]]);
    let factors = Incomplete::ilu0(on, 0.0, &chain).unwrap();
    let (r, mut z) = (dense(on, &[[2.0], [0.0], [0.0], [0.0]]), dense(on, &[[f64::NAN]; 4]));
    for count in 0..5 {
        JacobiSweeps::new(on, &factors, count).unwrap().apply(on, &r, &mut z).unwrap();
        let expected = [0, 1, 2, 3].map(|row| if row <= count { f64::from(1 << row) } else { 0.0 });
        assert_eq!(elements(on, &z), expected);
    }
}

fn as_many_as_there_are_levels_are_a_solve(on: &impl Backend) {
    let [hermitian, general] =
        [1.0, 0.4].map(|it| dominant::<Complex64>(it).upload::<_, i64, _>(on));
    let r = gallery::random_dense((216, 3), Layout::ColumnMajor).unwrap().upload(on).unwrap();
    let shift = Complex64::ZERO;
    for factors in [Incomplete::ic0(on, shift, &hermitian), Incomplete::ilu0(on, shift, &general)] {
        let factors = factors.unwrap();
        let sweeps = JacobiSweeps::new(on, &factors, 15).unwrap();
        let [expected, found] = [&factors as &dyn Preconditioner<_, _>, &sweeps].map(|m| {
            let mut z = Dense::zeros(on, r.shape(), Layout::RowMajor).unwrap();
            m.apply(on, &r, &mut z).unwrap();
            elements(on, &z)
        });
        assert!(
            found.iter().zip(expected).all(|(found, expected)| (found - expected).norm() < 1e-13)
        );
    }
}

fn they_are_chosen_where_they_are_close(on: &impl Backend) {
    const N: usize = 2000;
    let b = gallery::random_dense((N, 1), Layout::RowMajor).unwrap().upload(on).unwrap();
    // The rows of the Laplacian's factors reach each other undiminished.
    for (pivot, pays) in [(3.0, true), (2.0, false)] {
        let edges = (1..N).flat_map(|row| [(row, row - 1), (row - 1, row)]);
        let entries = edges.map(|(row, column)| (row, column, -1.0));
        let a = Csr::<f64>::from_triplets((N, N), entries.chain((0..N).map(|it| (it, it, pivot))));
        let a = a.unwrap().upload(on).unwrap();
        let chosen = JacobiSweeps::if_faster(on, &Incomplete::ic0(on, 0.0, &a).unwrap()).unwrap();
        assert_eq!(chosen.is_some(), pays && on.can_record(), "{pivot}");
        if let Some(m) = chosen {
            let mut x = Dense::zeros(on, (N, 1), Layout::RowMajor).unwrap();
            let report = Solver::cg().solve(on, &a, &m, &b, &mut x).unwrap();
            assert!(report.converged() && report.iterations() < 12, "{report:?}");
        }
    }
}
