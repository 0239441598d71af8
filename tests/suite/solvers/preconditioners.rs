//! ILUT, block Jacobi, Chebyshev's polynomial, and IC(0) that raises its diagonal.

use sparlin::io::Reader;
use sparlin::solvers::{BlockJacobi, Chebyshev, Identity, Ilut, IlutOptions, Incomplete, Solver};
use sparlin::{Backend, Build, Cpu, Csr, Dense, Error, Layout, Scalar, Structure, gallery};

use super::{iterations, poisson, turned};
use crate::support::{assert_fails, sparse, test_data};

on_every_backend!(
    ilut_is_exact_if_it_drops_nothing,
    ilut_keeps_to_its_fill,
    ilut_keeps_the_scales_of_a_long_chain_near_one,
    block_jacobi_inverts_its_blocks,
    more_steps_of_chebyshev_take_fewer_iterations,
    ic0_raises_its_diagonal,
    refusals,
);
on_every_backend!(with_data: ilut_and_ic0_on_hard_matrices);

fn ilut_is_exact_if_it_drops_nothing(on: &impl Backend) {
    fn check<T: Scalar, B: Backend>(on: &B) {
        let a = gallery::rows_rotated(&gallery::stencil27::<T, i32>(4).unwrap()).unwrap();
        for threshold in [0.1, 1.0] {
            let options =
                IlutOptions::new().drop_tolerance(0.0).fill(100.0).pivot_threshold(threshold);
            let m = Ilut::new(on, &a.upload(on).unwrap(), &options).unwrap();
            assert!(iterations(on, Solver::gmres(30), &a, &m) <= 2);
        }
    }
    for_each_type!(check(on));

    // Whatever the matching, the second pivot is zero unless columns are exchanged.
    let a = sparse(&Cpu::new(), &[[1.0, 1.0, 1.0], [1.0, 1.0, -1.0], [1.0, -1.0, 1.0]]);
    let m = Ilut::new(on, &a.upload(on).unwrap(), &IlutOptions::new()).unwrap();
    assert_eq!(iterations(on, Solver::gmres(30), &a, &m), 1);
}

/// Some of these pairs are rounded apart by the matching, however close they are.
fn ilut_keeps_the_scales_of_a_long_chain_near_one(on: &impl Backend) {
    let n = 2000;
    for above in (32..40).map(|it| it as f32 / 32.0) {
        let diagonal = (0..n).map(|row| (row, row, above * 0.9999));
        let entries = diagonal.chain((1..n).map(|row| (row - 1, row, above)));
        let a = Csr::<f32>::from_triplets((n, n), entries).unwrap();
        let m = Ilut::new(on, &a.upload(on).unwrap(), &IlutOptions::new()).unwrap();
        assert!(iterations(on, Solver::gmres(30), &a, &m) <= 2, "{above}");
    }
}

/// The matching's scales change by 2¹⁰ along each link, and so leave the range of `f32`.
#[test]
fn ilut_drops_scales_that_its_type_cannot_hold() {
    let (cpu, n) = (Cpu::new(), 40);
    let entries = (0..n).map(|row| (row, row, 1.0)).chain((1..n).map(|row| (row - 1, row, 1024.0)));
    let a = Csr::<f32>::from_triplets((n, n), entries).unwrap();
    let m = Ilut::new(&cpu, &a, &IlutOptions::new()).unwrap();
    let b = Dense::from_fn((n, 1), Layout::RowMajor, |row, _| f32::from(row == 1)).unwrap();
    let mut x = Dense::from(vec![0.0; n]);
    let report = Solver::gmres(30).solve(&cpu, &a, &m, &b, &mut x).unwrap();
    assert!(report.converged(), "{report:?}");
    assert_eq!(x.as_slice()[..3], [-1024.0, 1.0, 0.0]);
}

fn ilut_keeps_to_its_fill(on: &impl Backend) {
    let a = poisson::<f64, 3>([10; 3]);
    let [few, many] = [1.0, 4.0].map(|fill| {
        let m = Ilut::new(on, &a.upload(on).unwrap(), &IlutOptions::new().fill(fill)).unwrap();
        assert!(m.factor_nnz() as f64 <= fill * a.nnz() as f64 + 1000.0);
        iterations(on, Solver::gmres(30), &a, &m)
    });
    assert!(2 * many < few, "{few} {many}");
}

fn block_jacobi_inverts_its_blocks(on: &impl Backend) {
    fn check<T: Scalar, B: Backend>(on: &B) {
        let (cpu, full) = (Cpu::new(), |n| gallery::uniform::<T, i32>(n, n).unwrap());
        let a = cpu
            .block_diagonal([&full(4), &gallery::rows_rotated(&full(4)).unwrap(), &full(3)])
            .unwrap();
        let count = |size| {
            iterations(
                on,
                Solver::gmres(30),
                &a,
                &BlockJacobi::new(on, &a.upload(on).unwrap(), size).unwrap(),
            )
        };
        assert!(count(4) == 1 && count(usize::MAX) == 1 && count(2) > 1);
    }
    for_each_type!(check(on));
    let exchange = sparse(&sparlin::Cpu::new(), &[[0.0, 1.0], [2.0, 0.0]]);
    let m = BlockJacobi::new(on, &exchange.upload(on).unwrap(), 2).unwrap();
    assert_eq!(iterations(on, Solver::gmres(30), &exchange, &m), 1);
}

fn more_steps_of_chebyshev_take_fewer_iterations(on: &impl Backend) {
    fn check<T: Scalar, B: Backend>(on: &B) {
        let a = turned::<T>(&poisson([40, 40]));
        let mut last = iterations(on, Solver::cg(), &a, &Identity);
        for steps in [2, 5, 16] {
            let count = iterations(
                on,
                Solver::cg(),
                &a,
                &Chebyshev::new(on, &a.upload(on).unwrap(), steps).unwrap(),
            );
            assert!(3 * count < 2 * last, "{count} after {last}");
            last = count;
        }
    }
    for_each_type!(check(on));
}

fn ic0_raises_its_diagonal(on: &impl Backend) {
    // Kershaw's matrix is definite, and yet has a negative pivot.
    let kershaw = |pivot: f64| {
        sparse(
            &Cpu::new(),
            &[
                [pivot, -2.0, 0.0, 2.0],
                [-2.0, pivot, -2.0, 0.0],
                [0.0, -2.0, pivot, -2.0],
                [2.0, 0.0, -2.0, pivot],
            ],
        )
    };
    let [hard, easy] = [3.0, 5.0].map(|pivot| kershaw(pivot).upload(on).unwrap());
    let mut m = Incomplete::ic0(on, 0.0, hard.transpose()).unwrap();
    for (a, pivot, boost) in [(&easy, 5.0, 0.0), (&hard, 3.0, 0.256), (&easy, 5.0, 0.0)] {
        m.update(on, 0.0, a.transpose()).unwrap();
        assert!(m.boost() == boost && iterations(on, Solver::cg(), &kershaw(pivot), &m) <= 4);
    }
}

fn ilut_and_ic0_on_hard_matrices(on: &impl Backend) {
    let open = |name: &str| -> Csr<f64> {
        Reader::open(test_data("matrices").join(format!("{name}.mtx.gz")))
            .unwrap()
            .read_csr()
            .unwrap()
    };
    for a in ["bayer10", "adder_dcop_05", "plskz362"].map(open) {
        let m = Ilut::new(on, &a.upload(on).unwrap(), &IlutOptions::new()).unwrap();
        assert!(iterations(on, Solver::gmres(30), &a, &m) < 30);
    }
    let a = open("bcsstk13");
    let m = Incomplete::ic0(on, 0.0, &a.upload(on).unwrap()).unwrap();
    assert!(m.boost() > 0.0 && iterations(on, Solver::cg(), &a, &m) < 800);
}

fn refusals(on: &impl Backend) {
    let (a, usual) =
        (sparse(on, &[[1.0, 0.0, 0.0], [0.0, 1.0, 2.0], [0.0, 2.0, 0.0]]), IlutOptions::new());
    assert!(matches!(BlockJacobi::new(on, &a, 2), Err(Error::ZeroPivot(pivot)) if pivot.row == 2));
    assert_fails(BlockJacobi::new(on, &a, 0), "at least one row");
    assert_fails(Chebyshev::new(on, &a, 2), "row 2 stores no diagonal");
    assert_fails(Chebyshev::new(on, &a, 17), "from 1 to 16");
    assert_fails(Ilut::new(on, &on.band(&a, 0..).unwrap(), &usual), "singular");
    assert_fails(Ilut::new(on, &sparse(on, &[[f64::NAN]]), &usual), "row 0, column 0");
    assert_fails(Ilut::new(on, &sparse(on, &[[1.0, 2.0]]), &usual), "square");
    for options in [usual.fill(0.5), usual.fill(f64::NAN), usual.pivot_threshold(2.0)] {
        assert_fails(Ilut::new(on, &a, &options), "ILUT needs");
    }

    let empty = Csr::<f64>::identity(0).unwrap();
    let uploaded = empty.upload(on).unwrap();
    assert_eq!(iterations(on, Solver::cg(), &empty, &Ilut::new(on, &uploaded, &usual).unwrap()), 0);
    assert_eq!(iterations(on, Solver::cg(), &empty, &Chebyshev::new(on, &uploaded, 3).unwrap()), 0);
    assert_eq!(
        iterations(on, Solver::cg(), &empty, &BlockJacobi::new(on, &uploaded, 3).unwrap()),
        0
    );
}
