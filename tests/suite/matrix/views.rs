//! Views are read as their owners are, and take part in arithmetic.

use fastrand::Rng;
use sparlin::solvers::{Identity, Jacobi, Solver};
use sparlin::{Backend, Complex64, Cpu, Csr, CsrRef, DenseMut, Direction, IndexBase, Layout};

use crate::judge::checks::any_subject;
use crate::judge::reference::Model;
use crate::support::{assert_fails, dense, sparse};

#[test]
fn a_view_gives_the_entries_that_it_means() {
    let (cpu, random) = (Cpu::new(), &mut Rng::with_seed(1));
    for shape in [(0, 0), (9, 5)].into_iter().chain([(8, 8); 9]) {
        let subject = any_subject::<Complex64, i32, _>(&cpu, shape, random);
        let (a, model) = (subject.view().conjugate(), subject.meaning.map(|it| it.conj()));
        assert_eq!(Model::new(shape, a.triplets()), model);
        assert_eq!(a.to_dense(Layout::RowMajor).unwrap().into_vec(), model.full().elements);
        for (row, column) in (0..100).map(|at| (at / 10, at % 10)) {
            assert_eq!(
                a.get(row, column),
                model.rows.get(row).and_then(|it| it.get(&column).copied())
            );
        }
    }
}

#[test]
fn arrays_are_lent_only_where_they_mean_what_they_say() {
    let (cpu, mut a) = (Cpu::new(), sparse(&Cpu::new(), &[[1.0, 2.0], [0.0, 3.0]]));
    *a.get_mut(0, 1).unwrap() = 5.0;
    assert_eq!(
        (a.get_mut(1, 0).is_none(), a.view().row(0).unwrap()),
        (true, Some((&[0, 1][..], &[1.0, 5.0][..])))
    );
    assert_fails(a.transpose().row(0), "`materialize` it first");
    let one = CsrRef::<f64>::new((1, 2), &[1, 2], &[2], &[4.0], IndexBase::One).unwrap();
    assert_fails(one.column_indices(), "count from one");
    let offsets = one.row_offsets().unwrap();
    assert_eq!((offsets.as_slice::<i32>(), offsets.collect()), (None, vec![0, 1]));
    let mut blocks = cpu.to_bsr(&a, 2, Direction::Column).unwrap();
    *blocks.get_mut(1, 0).unwrap() = 7.0;
    assert_eq!(
        (blocks.values(), blocks.transpose().get(0, 1)),
        (&[1.0, 7.0, 5.0, 3.0][..], Some(7.0))
    );

    let mut elements = [1.0, 2.0, 9.0, 3.0, 4.0];
    let mut padded = DenseMut::new((2, 2), Layout::RowMajor, 3, &mut elements).unwrap();
    *padded.get_mut(1, 0).unwrap() += 10.0;
    assert_eq!(
        (padded.get(1, 0), padded.get_mut(0, 2).is_none(), padded.as_mut_slice()),
        (Some(13.0), true, None)
    );
    assert_eq!(padded.view().submatrix((1, 0), (1, 2)).unwrap().as_slice(), Some(&[13.0, 4.0][..]));
}

#[test]
fn operators_take_views_vectors_and_scalars() {
    let cpu = Cpu::new();
    let (a, x) = (sparse(&cpu, &[[1.0, 2.0], [0.0, 3.0]]), dense(&cpu, &[[1.0, 10.0]]));
    assert_eq!(a.transpose() * &a, sparse(&cpu, &[[1.0, 2.0], [2.0, 13.0]]));
    assert_eq!(&(2.0 * a.transpose()) - a.upper(), sparse(&cpu, &[[1.0, -2.0], [4.0, 3.0]]));
    assert_eq!(-&a / 2.0, sparse(&cpu, &[[-0.5, -1.0], [0.0, -1.5]]));
    assert_eq!(
        [&a * &[1.0, 10.0], &a * &vec![1.0, 10.0], a.view() * x.as_slice()],
        [[21.0, 30.0]; 3]
    );
    assert_eq!(
        [(&a * x.transpose()).into_vec(), (&x * a.transpose()).into_vec()],
        [[21.0, 30.0]; 2]
    );
}

#[test]
fn solvers_take_slices_and_vectors() {
    let (cpu, b) = (Cpu::new(), [6.0, 8.0]);
    let a: Csr<f64> = sparse(&cpu, &[[2.0, 0.0], [0.0, 4.0]]);
    let (mut vector, mut longer) = (vec![0.0; 2], [0.0; 3]);
    let first = Solver::cg()
        .solve(&cpu, &a, &Jacobi::new(&cpu, &a).unwrap(), &b.to_vec(), &mut vector)
        .unwrap();
    let second = Solver::auto().solve(&cpu, &a, &Identity, &b[..], &mut longer[1..]).unwrap();
    assert!(first.converged() && second.converged());
    assert!(
        vector
            .iter()
            .chain(&longer)
            .zip([3.0, 2.0, 0.0, 3.0, 2.0])
            .all(|(x, exact)| (x - exact).abs() < 1e-12)
    );
    assert_fails(
        Solver::cg().solve(&cpu, &a, &Identity, &b[..], &mut longer[..]),
        "shape mismatch",
    );
}
