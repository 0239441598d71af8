//! Checked construction, borrowed views and reassembly.

use fastrand::Rng;
use sparlin::IndexBase::{One, Zero};
use sparlin::{
    Assembly, Backend, Complex64, Coo, CooRef, Cpu, Csr, CsrRef, Dense, DenseMut, DenseRef, Layout,
};

use crate::judge::checks::{self, assert_sparse};
use crate::judge::reference::{Full, Model, OPS, narrowed};
use crate::support::{assert_fails, bits};

#[test]
fn malformed_arrays_are_refused() {
    let build = |offsets: &[i64], columns: &[i32], base| {
        Csr::new((2, 3), offsets.to_vec(), columns.to_vec(), vec![1.0; columns.len()], base)
    };
    assert_fails(build(&[0, 1], &[0], Zero), "expected 3 row offsets");
    assert_fails(build(&[1, 2, 2], &[1], Zero), "row 0 starts at offset 1, not at the base 0");
    assert_fails(build(&[0, 2, 1], &[0], Zero), "row 1 ends at offset 1, before its start at 2");
    assert_fails(build(&[0, -1, 1], &[0], Zero), "row 0 ends at offset -1");
    assert_fails(build(&[0, 1, 3], &[0, 1], Zero), "expected 3 column indices");
    assert_fails(build(&[0, 0, 2], &[2, 1], Zero), "row 1 has column 2 before column 1");
    assert_fails(build(&[0, 2, 2], &[1, 1], Zero), "row 0 repeats column 1");
    assert_fails(build(&[0, 1, 1], &[-1], Zero), "row 0, column -1 is outside");
    assert_fails(build(&[0, 3, 3], &[0, 9, 1], Zero), "row 0, column 9 is outside");
    assert_fails(build(&[1, 1, 2], &[0], One), "row 1, column -1 is outside");
    assert_fails(CsrRef::new((1, 1), &[0, 1], &[0], &[1.0, 2.0], Zero), "expected 1 values");
    assert_fails(
        Csr::<f64, i32>::from_triplets((1, 1 << 31), []),
        "does not fit the index type i32",
    );
    assert_fails(Csr::<f64, usize>::from_triplets((usize::MAX, 1), []), "does not fit");
    assert_fails(Csr::<f64>::from_triplets((2, 2), [(2, 0, 1.0)]), "row 2, column 0 is outside");
    assert_fails(
        CooRef::new((2, 2), &[1, 3], &[1, 1], &[1.0, 1.0], One),
        "row 2, column 0 is outside",
    );
}

#[test]
fn unsorted_arrays_are_checked_too() {
    for (offsets, columns, words) in [
        (&[0, 1, 2][..], [0, 2], "row 1, column 2 is outside"),
        (&[0, 2], [1, 0], "expected 3 row offsets"),
        (&[0, 3, 2], [1, 0], "row 1 ends at offset 2"),
        (&[0, 1, 3], [1, 0], "expected 3 column indices"),
    ] {
        assert_fails(Csr::from_unsorted((2, 2), offsets, &columns, &[1.0; 2], Zero), words);
        assert_fails(Assembly::from_unsorted((2, 2), offsets, &columns, Zero), words);
    }
}

#[test]
fn malformed_dense_views_are_refused() {
    assert_fails(DenseRef::new((2, 3), Layout::RowMajor, 2, &[0.0; 6]), "it must be at least 3");
    assert_fails(DenseMut::new((2, 3), Layout::ColumnMajor, 3, &mut [0.0; 7]), "needs 8 elements");
    assert_fails(
        DenseRef::new((3, 1), Layout::RowMajor, usize::MAX, &[0.0; 6]),
        "but the array has 6",
    );
    assert_fails(Dense::from_vec((2, 2), Layout::RowMajor, vec![0.0; 3]), "expected 4 elements");
    assert_fails(DenseRef::from(&[0.0; 2][..]).submatrix((1, 0), (2, 1)), "reaches outside");
}

#[test]
fn a_dense_view_needs_no_element_past_its_last() {
    let counted: Vec<f64> = (0..9).map(f64::from).collect();
    for (leading_dim, len, last) in [(3, 6, 5.0), (4, 7, 6.0), (4, 9, 6.0)] {
        let view = DenseRef::new((2, 3), Layout::RowMajor, leading_dim, &counted[..len]).unwrap();
        assert_eq!(view.get(1, 2), Some(last));
    }
}

#[test]
fn a_leading_dimension_that_leads_nowhere_may_be_of_any_size() {
    let (cpu, huge) = (Cpu::new(), usize::MAX);
    for (inner, layout, expected) in [
        (0, Layout::ColumnMajor, [0.; 3]),
        (0, Layout::RowMajor, [0.; 3]),
        (1, Layout::RowMajor, [2., 4., 6.]),
    ] {
        let a = Csr::<f64>::from_triplets((inner, 1), (0..inner).map(|row| (row, 0, 2.))).unwrap();
        let b = DenseRef::new((inner, 3), layout, huge, &[1., 2., 3.]).unwrap();
        let mut c = [7.; 3];
        let output = DenseMut::new((1, 3), Layout::RowMajor, huge, &mut c).unwrap();
        cpu.spmm(1.0, a.transpose(), b, 0.0, output).unwrap();
        assert_eq!(c, expected);
    }
}

#[test]
fn every_constructor_builds_the_same_matrix() {
    let a = Csr::new((3, 3), vec![0, 2, 2, 3], vec![0, 2, 1], vec![1.0, 5.0, 4.0], Zero).unwrap();
    assert_eq!(
        Csr::new((3, 3), vec![1usize, 3, 3, 4], vec![1, 3, 2], vec![1.0, 5.0, 4.0], One).unwrap(),
        a
    );
    let (offsets, columns, values) = ([1, 4, 4, 5], [3, 1, 3, 2], [2.0, 1.0, 3.0, 4.0]);
    assert_eq!(Csr::from_unsorted((3, 3), &offsets, &columns, &values, One).unwrap(), a);
    assert_eq!(
        Assembly::from_unsorted((3, 3), &offsets, &columns, One)
            .unwrap()
            .assemble(&values)
            .unwrap(),
        a
    );
    let coo = Coo::new((3, 3), vec![1, 1, 1, 3], columns.to_vec(), values.to_vec(), One).unwrap();
    assert_eq!(coo.view().to_csr().unwrap(), a);
    assert_eq!(
        coo.view().transpose().to_csr().unwrap(),
        Cpu::new().materialize(a.transpose()).unwrap()
    );
    assert_eq!(a.to_dense(Layout::ColumnMajor).unwrap().view().to_csr().unwrap(), a);
    assert_eq!(Cpu::new().spgemm(1.0, &Csr::identity(3).unwrap(), &a).unwrap(), a);
}

#[test]
fn duplicates_are_summed_in_order_at_any_size() {
    let random = &mut Rng::with_seed(1);
    let mut draw = || (random.usize(..300), random.usize(..200), random.f64() - 0.5);
    let triplets: Vec<_> = (0..200_000).map(|_| draw()).collect();
    let coo = Coo::<f64, u64>::from_triplets((300, 200), triplets.iter().copied()).unwrap();
    let expected = Model::new(
        (300, 200),
        triplets.iter().map(|&(row, column, value)| (row, column, value.into())),
    );
    let mut a = coo.view().to_csr().unwrap();
    assert_eq!(Model::of(&a), expected);

    let (assembly, doubled) = (Assembly::new(&coo).unwrap(), a.map(|value| 2.0 * value).unwrap());
    let values: Vec<_> = coo.view().values().iter().map(|value| 2.0 * value).collect();
    assembly.assemble_into(&values, &mut a).unwrap();
    assert_eq!(bits(a.values()), bits(doubled.values()));
    assert_fails(assembly.assemble_into(&values[1..], &mut a), "expected 200000 values");
    assert_fails(assembly.assemble_into(&values, &mut Csr::identity(2).unwrap()), "differs");
}

#[test]
fn one_based_views_serve_every_operation() {
    let (cpu, random) = (Cpu::new(), &mut Rng::with_seed(2));
    let model =
        Model::random((150, 150), random, |_| 40).map(narrowed::<f64>).with_exact_pivots::<f64>();
    let owned = model.to_csr::<f64, i32>();
    let offsets: Vec<u64> = owned.row_offsets().map(|offset| offset as u64 + 1).collect();
    let columns: Vec<i32> = owned.column_indices().iter().map(|column| column + 1).collect();
    let borrowed = CsrRef::new((150, 150), &offsets, &columns, owned.values(), One).unwrap();

    for (op, cols) in OPS.into_iter().flat_map(|op| [1, 4, 9].map(|cols| (op, cols))) {
        let (a, meaning, x) =
            (op.view(borrowed), model.op(op), Full::random::<f64>((150, cols), random));
        checks::spmm(&cpu, a, (&x, &meaning.times_full(&x)), random);
        let lower = Model::of(&cpu.materialize(op.view(owned.lower())).unwrap());
        checks::spmm(&cpu, op.view(borrowed.lower()), (&x, &lower.times_full(&x)), random);
        checks::solve(&cpu, op.view(borrowed.lower()), (&x, &lower.times_full(&x)), random);

        let one = 1.0.into();
        assert_sparse(
            &cpu,
            &cpu.add(1.0, a, 1.0, &owned).unwrap(),
            &meaning.combine(one, one, &model),
        );
        let mut c = cpu.spgemm_add(1.0, borrowed, a, 1.0, a).unwrap();
        assert_sparse(&cpu, &c, &model.times(&meaning).combine(one, one, &meaning));
        let (info, fused) = (cpu.analyze_spgemm_add(&owned, a, a).unwrap(), c.clone());
        c.values_mut().fill(0.0);
        cpu.spgemm_add_into(&info, 1.0, borrowed, a, 1.0, a, &mut c).unwrap();
        assert_eq!(c, fused);
    }
}

#[test]
fn views_compose_in_order() {
    let (cpu, a) = (Cpu::new(), crate::support::sparse(&Cpu::new(), &[[1., 2.], [3., 4.]]));
    let entries = |view| {
        cpu.materialize::<f64, i32, sparlin::format::Rows>(view)
            .unwrap()
            .triplets()
            .collect::<Vec<_>>()
    };
    assert_eq!(entries(a.lower().transpose()), [(0, 0, 1.), (0, 1, 3.), (1, 1, 4.)]);
    assert_eq!(entries(a.transpose().lower()), [(0, 0, 1.), (1, 0, 2.), (1, 1, 4.)]);
}

#[test]
fn conjugation_survives_a_second_transposition_but_not_a_second_adjoint() {
    let (cpu, one, value) = (Cpu::new(), Complex64::ONE, Complex64::new(1., 2.));
    let a = Csr::<_, i32>::from_triplets((1, 2), [(0, 1, value)]).unwrap();
    assert_eq!(cpu.materialize(a.adjoint().adjoint()).unwrap(), a);
    assert_eq!(cpu.add(one, a.adjoint().transpose(), one, &a).unwrap().values(), [2.0 * one]);
}
