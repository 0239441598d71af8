//! Small inputs on which other sparse libraries have gone wrong.

use sparlin::level3::Buffer;
use sparlin::{
    Backend, Bsr, Csr, CsrRef, Dense, Descriptor, Diagonal, Direction, Error, Index, IndexBase,
    Layout, PivotKind, Reduce, Semiring, Triangle, direct, solvers,
};

use crate::support::{arrays, dense, elements, sparse, stored};

on_every_backend!(
    products_of_empty_shapes,
    empty_product_plus_a_full_addend,
    zero_beta_overwrites_nan,
    dense_times_one_sparse_column,
    huge_number_of_dense_columns,
    huge_entry_count_is_exact,
    huge_blocks_of_which_none_is_stored,
    reused_product_with_the_last_one_based_column,
    no_rows_and_countless_columns,
    sum_keeps_zeros,
    sum_of_blocks_keeps_the_sign_of_zero,
    reused_product_keeps_zeros,
    transposed_right_hand_side,
    leading_dimensions_differ,
    analysis_outlives_values,
    missing_and_zero_pivots,
    block_shapes_count_elements,
    block_columns_are_sorted,
);

const NAN: f64 = f64::NAN;

fn products_of_empty_shapes(on: &impl Backend) {
    let c = on
        .spgemm(1.0, &stored(on, (0, 3), &[]), &sparse(on, &[[1., 0.], [0., 2.], [3., 0.]]))
        .unwrap();
    assert_eq!((c.shape(), arrays(on, &c).0), ((0, 2), vec![0]));
    let c = on.spgemm(1.0, &stored(on, (2, 0), &[]), &stored(on, (0, 3), &[])).unwrap();
    assert_eq!((c.shape(), arrays(on, &c).0), ((2, 3), vec![0, 0, 0]));
}

fn empty_product_plus_a_full_addend(on: &impl Backend) {
    let d = sparse(on, &[[1.0; 9]]);
    let c =
        on.spgemm_add(1.0, &stored(on, (1, 4), &[]), &stored(on, (4, 9), &[]), 1.0, &d).unwrap();
    assert_eq!(arrays(on, &c), arrays(on, &d));
}

fn zero_beta_overwrites_nan(on: &impl Backend) {
    let mut c = dense(on, &[[NAN; 2]; 2]);
    on.spmm(
        1.0,
        &sparse(on, &[[2., 0.], [0., 0.]]),
        &dense(on, &[[1., 2.], [3., 4.]]),
        0.0,
        &mut c,
    )
    .unwrap();
    assert_eq!(elements(on, &c), [2., 4., 0., 0.]);
}

fn dense_times_one_sparse_column(on: &impl Backend) {
    let b = sparse(on, &[[2.], [0.], [-1.]]);
    let (by_rows, by_columns) =
        (dense(on, &[[1., 2., 3.], [4., 5., 6.]]), dense(on, &[[1., 4.], [2., 5.], [3., 6.]]));
    for a in [by_rows.view(), by_columns.transpose()] {
        let mut c = dense(on, &[[NAN], [NAN]]);
        on.dense_spmm(1.0, a, &b, 0.0, &mut c).unwrap();
        assert_eq!(elements(on, &c), [-1., 2.]);
    }
}

fn huge_number_of_dense_columns(on: &impl Backend) {
    // Odd, for the narrowest tiles, and more than 65535 of them.
    let shape = (2, 2_200_001);
    for layout in [Layout::RowMajor, Layout::ColumnMajor] {
        let b = Dense::from_fn(shape, layout, |_, _| 1.0).unwrap().upload(on).unwrap();
        let mut c = Dense::zeros(on, shape, layout).unwrap();
        on.spmm(1.0, &sparse(on, &[[1., 2.], [0., 3.]]), &b, 0.0, &mut c).unwrap();
        assert!(elements(on, &c).iter().all(|&element| element == 3.0));
    }
}

fn huge_entry_count_is_exact(on: &impl Backend) {
    fn count<I: Index>(on: &impl Backend, n: usize) -> usize {
        let column = Csr::<f32, I>::from_triplets((n, 1), (0..n).map(|row| (row, 0, 1.0)))
            .unwrap()
            .upload(on)
            .unwrap();
        on.spgemm_nnz(&column, column.transpose()).unwrap()
    }
    assert_eq!(count::<i32>(on, 46_341), 2_147_488_281);
    assert_eq!(count::<u32>(on, 65_536), 4_294_967_296);
}

#[test]
fn column_out_of_range_is_named() {
    let error =
        Csr::new((2, 2), vec![0, 1, 2], vec![0, 5], vec![1.0, 1.0], IndexBase::Zero).unwrap_err();
    assert!(matches!(error, Error::IndexOutOfRange { row: 1, column: 5, .. }));
    assert!(error.to_string().starts_with("row 1, column 5 is outside a 2×2 matrix"));
}

fn huge_blocks_of_which_none_is_stored(on: &impl Backend) {
    for rows in [1, 5] {
        let (shape, dim) = ((rows, rows), i32::MAX as usize);
        let a = Bsr::<f32>::new(
            shape,
            dim,
            Direction::Row,
            vec![0, 0],
            vec![],
            vec![],
            IndexBase::Zero,
        );
        let a = a.unwrap().upload(on).unwrap();
        let ones = Dense::from_fn((rows, 1 << 16), Layout::RowMajor, |_, _| 1.0).unwrap();
        let [b, mut c] = [(); 2].map(|()| ones.upload(on).unwrap());
        on.spmm(1.0, &a, &b, 2.0, &mut c).unwrap();
        assert!(elements(on, &c).iter().all(|&element| element == 2.0));
        let unit = a.described(Descriptor::Triangular(Triangle::Lower, Diagonal::Unit));
        on.solve_triangular(&on.analyze_triangular(unit).unwrap(), 3.0, unit, &b, &mut c).unwrap();
        assert!(elements(on, &c).iter().all(|&element| element == 3.0));
    }
}

/// The analysis keeps its own copy of the pattern, which counts from zero.
fn reused_product_with_the_last_one_based_column(on: &impl Backend) {
    let [offsets, columns] =
        [&[1, 2][..], &[u32::MAX]].map(|it| Buffer::from_host(on, it).unwrap());
    let (values, shape) = (Buffer::from_host(on, &[3.0]).unwrap(), (1, u32::MAX as usize));
    let b = CsrRef::from_buffers(on, shape, &offsets, &columns, &values, IndexBase::One).unwrap();
    let a = Csr::<f64, u32>::identity(1).unwrap().upload(on).unwrap();
    let info = on.analyze_spgemm_add(&a, b, b).unwrap();
    let mut c = info.zeros(on).unwrap();
    on.spgemm_add_into(&info, 2.0, &a, b, 1.0, b, &mut c).unwrap();
    assert!(c.download(on).unwrap().triplets().eq([(0, shape.1 - 1, 9.0)]));
}

fn no_rows_and_countless_columns(on: &impl Backend) {
    let a = stored(on, (0, 0), &[]);
    let [b, mut x] = [(); 2].map(|()| Dense::zeros(on, (0, usize::MAX), Layout::RowMajor).unwrap());
    assert_eq!(solvers::solve(on, &a, &b).unwrap().x.shape(), b.shape());
    assert_eq!(direct::backward_error(on, &a, &b, &x).unwrap(), 0.0);
    let factors = direct::Factorization::new(on, &a, &direct::Options::new()).unwrap();
    factors.substitute(on, &b, &mut x).unwrap();
    factors.solve(on, &b, &mut x).unwrap();
    on.spmm_over(Semiring::Max, &a, &b, &mut x).unwrap();

    let (few, mut c) = (b.view().submatrix((0, 0), (0, 2)).unwrap(), dense(on, &[[1., 2.]]));
    on.spmm(1.0, &stored(on, (1, 0), &[]), few, 2.0, &mut c).unwrap();
    assert_eq!(elements(on, &c), [2., 4.]);
}

fn sum_of_blocks_keeps_the_sign_of_zero(on: &impl Backend) {
    let blocks = |offsets, columns, values| {
        let a =
            Bsr::<f64>::new((2, 2), 2, Direction::Row, offsets, columns, values, IndexBase::Zero);
        a.unwrap().upload(on).unwrap()
    };
    let (none, one) =
        (blocks(vec![0, 0], vec![], vec![]), blocks(vec![0, 1], vec![0], vec![-0.0; 4]));
    for (a, b) in [(&none, &one), (&one, &none)] {
        let sum = on.add(1.0, a, 1.0, b).unwrap().download(on).unwrap();
        assert_eq!(sum.values().iter().filter(|it| it.is_sign_negative()).count(), 4);
    }
}

fn sum_keeps_zeros(on: &impl Backend) {
    let (a, b) = (
        stored(on, (2, 2), &[(0, 0, 0.), (1, 1, 2.)]),
        stored(on, (2, 2), &[(0, 1, 5.), (1, 1, -2.)]),
    );
    assert_eq!(
        arrays(on, &on.add(1.0, &a, 1.0, &b).unwrap()),
        (vec![0, 2, 3], vec![0, 1, 1], vec![0., 5., 0.])
    );
}

fn reused_product_keeps_zeros(on: &impl Backend) {
    let (mut a, b) =
        (stored(on, (1, 2), &[(0, 0, 1.), (0, 1, 0.)]), sparse(on, &[[3., 0.], [0., 4.]]));
    let info = on.analyze_spgemm(&a, &b).unwrap();
    let mut c = info.zeros(on).unwrap();
    on.spgemm_into(&info, 1.0, &a, &b, &mut c).unwrap();
    assert_eq!(arrays(on, &c), (vec![0, 2], vec![0, 1], vec![3., 0.]));
    a.set_values(on, &[1., 2.]).unwrap();
    on.spgemm_into(&info, 1.0, &a, &b, &mut c).unwrap();
    assert_eq!(arrays(on, &c), (vec![0, 2], vec![0, 1], vec![3., 8.]));
}

fn transposed_right_hand_side(on: &impl Backend) {
    let (l, b) = (sparse(on, &[[2., 0.], [1., 4.]]), dense(on, &[[2., 9.], [4., 14.], [6., 19.]]));
    let (info, mut x) = (on.analyze_triangular(l.lower()).unwrap(), dense(on, &[[NAN; 3]; 2]));
    on.solve_triangular(&info, 1.0, l.lower(), b.transpose(), &mut x).unwrap();
    assert_eq!(elements(on, &x), [1., 2., 3., 2., 3., 4.]);
}

fn leading_dimensions_differ(on: &impl Backend) {
    let l = sparse(on, &[[2., 0.], [1., 4.]]);
    let (b, mut x) = (dense(on, &[[2., 9., NAN], [4., 14., NAN]]), dense(on, &[[99.; 4]; 2]));
    let right = b.transpose().submatrix((0, 0), (2, 2)).unwrap();
    let unknowns = x.view_mut().transpose().submatrix((0, 0), (2, 2)).unwrap();
    on.solve_triangular(
        &on.analyze_triangular(l.lower()).unwrap(),
        1.0,
        l.lower(),
        right,
        unknowns,
    )
    .unwrap();
    assert_eq!(elements(on, &x), [1., 2., 99., 99., 2., 3., 99., 99.]);
}

fn analysis_outlives_values(on: &impl Backend) {
    let (mut l, b, mut x) =
        (sparse(on, &[[2., 0.], [1., 4.]]), dense(on, &[[2.], [9.]]), dense(on, &[[NAN]; 2]));
    let info = on.analyze_triangular(l.lower()).unwrap();
    on.solve_triangular(&info, 1.0, l.lower(), &b, &mut x).unwrap();
    assert_eq!(elements(on, &x), [1., 2.]);
    l.set_values(on, &[1., 3., 2.]).unwrap();
    on.solve_triangular(&info, 1.0, l.lower(), &b, &mut x).unwrap();
    assert_eq!(elements(on, &x), [2., 1.5]);
}

fn missing_and_zero_pivots(on: &impl Backend) {
    let entries = [(0, 0, 2.), (1, 0, 1.), (2, 1, 1.), (2, 2, 3.), (1, 1, 0.)];
    for (count, kind) in [(4, PivotKind::Structural), (5, PivotKind::Numerical)] {
        let l = stored(on, (3, 3), &entries[..count]);
        let info = on.analyze_triangular(l.lower()).unwrap();
        let pivot = on.zero_pivot(&info, l.lower()).unwrap().unwrap();
        assert_eq!((pivot.row, pivot.kind), (1, kind));
        assert_eq!(info.structural_pivot(), (kind == PivotKind::Structural).then_some(pivot));

        let mut x = dense(on, &[[7.]; 3]);
        let refusal = on.solve_triangular_in_place(&info, 1.0, l.lower(), &mut x);
        assert!(matches!(refusal, Err(Error::ZeroPivot(found)) if found == pivot));
        assert_eq!(elements(on, &x), [7.; 3]);
        assert!(
            matches!(on.prepare_triangular(&info, l.lower()), Err(Error::ZeroPivot(found)) if found == pivot)
        );
    }
}

fn block_shapes_count_elements(on: &impl Backend) {
    let b = dense(on, &[[1., 1.], [2., 1.], [3., 1.], [4., 1.], [5., 1.], [6., 1.]]);
    for (direction, values) in [
        (Direction::Row, [1., 2., 3., 4., 5., 6., 7., 8.]),
        (Direction::Column, [1., 3., 2., 4., 5., 7., 6., 8.]),
    ] {
        let a = Bsr::new(
            (4, 6),
            2,
            direction,
            vec![0, 1, 2],
            vec![0, 2],
            values.to_vec(),
            IndexBase::Zero,
        )
        .unwrap();
        let mut c = dense(on, &[[NAN; 2]; 4]);
        on.spmm(1.0, &a.upload(on).unwrap(), &b, 0.0, &mut c).unwrap();
        assert_eq!(elements(on, &c), [5., 3., 11., 7., 61., 11., 83., 15.]);
    }
}

fn block_columns_are_sorted(on: &impl Backend) {
    let a =
        on.to_bsr(&sparse(on, &[[0., 0., 0., 7.], [5., 0., 0., 0.]]), 2, Direction::Row).unwrap();
    let expected = (vec![0, 2], vec![0, 1], vec![0., 0., 5., 0., 0., 7., 0., 0.]);
    assert_eq!(a.download(on).unwrap().into_arrays::<i32>().unwrap(), expected);
}
