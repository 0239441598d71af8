//! What matrices and infos say of themselves: elements, equality, and descriptions.

use sparlin::IndexBase::{One, Zero};
use sparlin::{
    Assembly, Backend, Bsr, Complex64, Coo, Cpu, Csr, CsrRef, Dense, DenseRef, Direction, Layout,
};

use crate::support::{assert_fails, dense, sparse, stored};

#[test]
fn sparse_elements_are_found_inside_the_shape_only() {
    let cpu = Cpu::new();
    let mut a = sparse(&cpu, &[[1., 0., 2., 0., 3.], [0., 4., 0., 0., 0.], [5., 0., 0., 6., 7.]]);
    assert_eq!([a.row(0), a.row(3)], [Some((&[0, 2, 4][..], &[1., 2., 3.][..])), None]);
    assert_eq!((a.nnz(), a.transpose().nnz(), a.row_offsets().collect()), (7, 7, vec![0, 3, 4, 7]));
    assert_eq!(
        [(2, 3), (2, 2), (3, 0), (0, 5)].map(|(row, column)| a.get(row, column)),
        [Some(6.), None, None, None]
    );

    for direction in [Direction::Row, Direction::Column] {
        let blocks = cpu.to_bsr(&a, 2, direction).unwrap();
        assert_eq!((blocks.block_dim(), blocks.direction(), blocks.nnz()), (2, direction, 6));
        for (row, column) in (0..4).flat_map(|row| (0..6).map(move |column| (row, column))) {
            let expected = (row < 3 && column < 5).then(|| a.get(row, column).unwrap_or(0.0));
            assert_eq!(blocks.get(row, column), expected, "({row}, {column})");
        }
    }
    let single = cpu.to_bsr(&a, 1, Direction::Column).unwrap();
    assert_eq!(single.direction(), Direction::Row);
    assert_eq!(cpu.materialize(single.transpose()).unwrap().direction(), Direction::Row);
    a.values_mut()[1] = 9.0;
    assert_eq!(a.get(0, 2), Some(9.0));
}

#[test]
fn dense_elements_are_found_inside_the_shape_only() {
    let x = Dense::from_fn((2, 3), Layout::RowMajor, |row, column| {
        Complex64::new(row as f64, column as f64)
    })
    .unwrap();
    assert_eq!(
        [(1, 2), (2, 0), (0, 3)].map(|(row, column)| x.view().get(row, column)),
        [Some(Complex64::new(1., 2.)), None, None]
    );
    assert_eq!(x.adjoint().get(2, 1), Some(Complex64::new(1., -2.)));
    assert_eq!(x.adjoint().adjoint().to_dense(Layout::ColumnMajor).unwrap(), x);
    for outside in [(2, 0), (0, 3)] {
        assert!(std::panic::catch_unwind(|| x[outside]).is_err());
    }

    let part = x.view().submatrix((1, 1), (1, 2)).unwrap();
    assert_eq!(part.get(0, 1), Some(x[(1, 2)]));
    assert_fails(x.view().submatrix((0, 2), (1, 2)), "reaches outside");
    for shape in [(0, usize::MAX), (usize::MAX, 0)] {
        assert!(DenseRef::<f64>::new(shape, Layout::RowMajor, shape.1, &[]).is_ok());
    }
}

#[test]
fn listed_entries_are_zero_based_in_either_base() {
    let mut coo = Coo::new((2, 3), vec![2], vec![3], vec![1.0], One).unwrap();
    coo.push(0, 1, 2.0).unwrap();
    coo.values_mut()[0] = 5.0;
    assert_fails(coo.push(0, 3, 1.0), "row 0, column 3 is outside");
    assert_eq!(coo.view().triplets().collect::<Vec<_>>(), [(1, 2, 5.0), (0, 1, 2.0)]);
    assert_eq!(coo.view().transpose().shape(), (3, 2));
}

#[test]
fn equal_matrices_have_the_same_shape_entries_and_values() {
    let cpu = &Cpu::new();
    let x = dense(cpu, &[[1., 2.], [3., 4.]]);
    assert_eq!(x, x.view().to_dense(Layout::ColumnMajor).unwrap());
    assert!(
        x != dense(cpu, &[[1., 2.], [3., 5.]]) && x != dense(cpu, &[[1., 2.], [3., 4.], [0., 0.]])
    );

    let a = stored(cpu, (2, 2), &[(0, 0, 1.), (1, 1, 2.)]);
    assert_eq!(a, a.clone());
    for other in [
        stored(cpu, (2, 3), &[(0, 0, 1.), (1, 1, 2.)]),
        stored(cpu, (2, 2), &[(0, 0, 1.), (0, 1, 2.)]),
        stored(cpu, (2, 2), &[(0, 0, 1.), (1, 0, 2.)]),
        stored(cpu, (2, 2), &[(0, 0, 1.), (1, 1, 3.)]),
    ] {
        assert_ne!(a, other);
    }
    let block = |values: [f64; 4], direction| {
        Bsr::new((2, 2), 2, direction, vec![0, 1], vec![0], values.to_vec(), Zero).unwrap()
    };
    assert_eq!(block([1., 2., 3., 4.], Direction::Row), block([1., 3., 2., 4.], Direction::Column));
    assert_ne!(block([1., 2., 3., 4.], Direction::Row), block([1., 2., 3., 5.], Direction::Row));
}

#[test]
fn everything_describes_itself() {
    let cpu = Cpu::new();
    let (a, mut x) = (sparse(&cpu, &[[2., 0.], [1., 4.]]), dense(&cpu, &[[1.], [2.]]));
    let (sum, product) =
        (cpu.analyze_add(&a, a.transpose()).unwrap(), cpu.analyze_spgemm(&a, &a).unwrap());
    let triangle = cpu.analyze_triangular(a.lower()).unwrap();
    let listed = Coo::<f64>::from_triplets((1, 1), [(0, 0, 1.); 2]).unwrap();
    for (description, words) in [
        (format!("{a:?}"), "Sparse { shape: (2, 2), nnz: 3"),
        (format!("{:?}", a.transpose()), "transposed: true"),
        (format!("{x:?}"), "Dense { shape: (2, 1), layout: RowMajor"),
        (format!("{:?}", x.transpose()), "DenseRef { shape: (1, 2), layout: ColumnMajor"),
        (format!("{:?}", x.view_mut()), "DenseMut { shape: (2, 1)"),
        (format!("{:?}", Assembly::new(&listed).unwrap()), "inputs: 2, nnz: 1"),
        (format!("{sum:?}"), "AddInfo { nnz: 4"),
        (format!("{product:?}"), "SpgemmInfo { nnz: 3"),
        (format!("{:?}", cpu.prepare_spmm(&a).unwrap()), "PreparedSpmm { shape: (2, 2), nnz: 3"),
        (
            format!("{:?}", cpu.prepare_triangular(&triangle, a.lower()).unwrap()),
            "shape: (2, 2), levels: 2",
        ),
    ] {
        assert!(description.contains(words), "{description}");
    }
}

#[test]
fn an_info_tells_patterns_apart_by_their_contents() {
    let cpu = Cpu::new();
    let view = |cols, offsets: &'static [i32], columns: &'static [i32]| {
        CsrRef::new((2, cols), offsets, columns, &[1.0, 1.0][..columns.len()], Zero).unwrap()
    };
    let a = view(2, &[0, 1, 2], &[0, 1]);
    let info = cpu.analyze_add(a, a).unwrap();
    let mut c: Csr<f64> = info.zeros(&cpu).unwrap();
    // Twice, since an answer may be remembered.
    for _ in 0..2 {
        for other in [
            view(2, &[0, 2, 2], &[0, 1]),
            view(2, &[0, 1, 2], &[1, 1]),
            view(2, &[0, 1, 1], &[0]),
            view(3, &[0, 1, 2], &[0, 1]),
        ] {
            assert_fails(cpu.add_into(&info, 1.0, a, 1.0, other, &mut c), "B differs");
        }
        cpu.add_into(&info, 1.0, a, 1.0, view(2, &[0, 1, 2], &[0, 1]), &mut c).unwrap();
    }
    assert_eq!(c.values(), [2.0, 2.0]);
}
