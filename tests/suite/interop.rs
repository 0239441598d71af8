//! sprs, ndarray, approx, operators and `Display`.

use approx::{
    assert_abs_diff_eq, assert_relative_eq, assert_relative_ne, assert_ulps_eq, assert_ulps_ne,
};
use ndarray::{Array1, Array2, ArrayView2, s};
use sparlin::interop::ndarray_0_17::{input, output};
use sparlin::{Backend, Cpu, Csr, CsrRef, Dense, DenseRef, IndexBase, Layout, gallery};
use sprs::CsMat;

use crate::support::{dense, sparse};

#[test]
fn sprs_matrices_go_in_and_out_without_a_copy() {
    let (cpu, ours): (_, Csr<f64, usize>) = (Cpu::new(), gallery::uniform(40, 5).unwrap());
    let (columns, values) = (ours.column_indices().as_ptr(), ours.values().as_ptr());
    let csr = CsMat::try_from(ours).unwrap();
    assert_eq!((csr.indices().as_ptr(), csr.data().as_ptr()), (columns, values));

    let csc = csr.to_csc();
    for view in [
        csr.view(),
        csc.view(),
        csr.slice_outer(7..30),
        csc.slice_outer(7..30),
        csr.slice_outer(9..9),
    ] {
        let (a, by_rows) = (CsrRef::try_from(view).unwrap(), view.to_csr());
        let copy = CsMat::try_from(cpu.materialize(a).unwrap()).unwrap();
        assert!(copy.shape() == view.shape() && copy.iter().eq(by_rows.iter()));
        let square =
            CsMat::try_from(cpu.spgemm(1.0, a, a.transpose()).unwrap()).unwrap().to_dense();
        let expected = by_rows.to_dense().dot(&by_rows.to_dense().t());
        assert!((square - expected).iter().all(|error| error.abs() < 1e-14));
    }
}

#[test]
fn csc_arrays_are_a_view() {
    let b = CsrRef::from_csc((3, 1), &[1, 3], &[1, 3], &[2.0, -1.0], IndexBase::One).unwrap();
    assert_eq!(Cpu::new().materialize(b).unwrap(), sparse(&Cpu::new(), &[[2.], [0.], [-1.]]));
}

#[test]
fn ndarray_views_of_any_stride_serve() {
    let (cpu, a) = (Cpu::new(), sparse(&Cpu::new(), &[[1., 0., 2.], [0., 3., 0.], [4., 0., 5.]]));
    let (full, whole) = (
        Array2::from(a.to_dense(Layout::ColumnMajor).unwrap()),
        Array2::from_shape_fn((6, 6), |(i, j)| (7 * i + j) as f64),
    );
    let line = Array1::from(vec![1., 2., 3.]);
    let borrows = |view: ArrayView2<f64>| {
        format!("{:?}", DenseRef::from(&input(view).unwrap())).contains("leading_dim: 6")
    };
    assert!(
        borrows(whole.slice(s![1..4, 2..5]))
            && borrows(whole.slice(s![1..4, 2..5]).reversed_axes())
    );

    for part in [s![..3, 1..4], s![..;2, ..3], s![..;2, ..;2], s![..;-2, 3..], s![3.., ..;-2]] {
        for b in
            [whole.slice(part), whole.slice(part).reversed_axes(), line.broadcast((3, 3)).unwrap()]
        {
            let (mut found, mut expected) = (whole.clone(), whole.clone());
            cpu.spmm(1.0, &a, &input(b).unwrap(), 2.0, &mut output(found.slice_mut(part)).unwrap())
                .unwrap();
            expected.slice_mut(part).assign(&(full.dot(&b) + 2.0 * &whole.slice(part)));
            assert_eq!(found, expected);
        }
    }
    let mut y = Array1::zeros(6);
    cpu.spmm(
        1.0,
        &a,
        &input(line.view()).unwrap(),
        0.0,
        &mut output(y.slice_mut(s![..;2])).unwrap(),
    )
    .unwrap();
    assert_eq!(y.to_vec(), [7., 0., 6., 0., 19., 0.]);
}

#[test]
fn dense_results_move_into_ndarray() {
    for layout in [Layout::RowMajor, Layout::ColumnMajor] {
        let x = Dense::from_fn((3, 2), layout, |row, column| (2 * row + column) as f64).unwrap();
        let (address, array) = (x.as_slice().as_ptr(), Array2::from(x));
        assert_eq!(
            (array.as_ptr(), array),
            (address, ndarray::array![[0., 1.], [2., 3.], [4., 5.]])
        );
    }
}

#[test]
fn operators_compute() {
    let cpu = Cpu::new();
    let (a, b, x) = (
        sparse(&cpu, &[[1., 2.], [0., 3.]]),
        sparse(&cpu, &[[0., 0.], [4., 1.]]),
        dense(&cpu, &[[1., 2.], [3., 4.]]),
    );
    assert_eq!(&a * &b, sparse(&cpu, &[[8., 2.], [12., 3.]]));
    assert_eq!(&a + &b, sparse(&cpu, &[[1., 2.], [4., 4.]]));
    assert_eq!(&a - &b, sparse(&cpu, &[[1., 2.], [-4., 2.]]));
    assert_eq!(&a * &x, dense(&cpu, &[[7., 10.], [9., 12.]]));
    assert_eq!(&x * &a, dense(&cpu, &[[1., 8.], [3., 18.]]));
}

#[test]
#[should_panic(expected = "shape mismatch")]
fn operators_panic_on_misfit_shapes() {
    let a = sparse(&Cpu::new(), &[[1., 2.]]);
    _ = &a * &a;
}

#[test]
fn matrices_display_as_grids() {
    assert_eq!(
        format!("{:.1}", sparse(&Cpu::new(), &[[1., 0.], [-2.25, 3.]])),
        "2×2\n  1.0    ·\n -2.2  3.0"
    );
    let large = Csr::<f64>::identity(1000).unwrap().to_string();
    assert_eq!((large.lines().count(), large.lines().last()), (12, Some(" · · · · · … · · · · 1")));
}

#[test]
fn matrices_compare_approximately() {
    let (cpu, a) = (Cpu::new(), sparse(&Cpu::new(), &[[1., 0., 3.]]));
    let near = a.map(|value| value * (1.0 + 1e-9)).unwrap();
    assert_relative_eq!(a, near, max_relative = 1e-8);
    assert_relative_ne!(a, near);
    assert_relative_ne!(a, sparse(&cpu, &[[0., 1., 3.]]), max_relative = 1.0);
    assert_abs_diff_eq!(dense(&cpu, &[[1.]]), dense(&cpu, &[[1.01]]), epsilon = 0.02);
    let single = |ulps| a.map(|value| f32::from_bits((value as f32).to_bits() + ulps)).unwrap();
    assert_ulps_eq!(single(0), single(3));
    assert_ulps_ne!(single(0), single(9));
}

#[test]
fn sprs_matrices_of_any_index_type_are_converted() {
    let narrow = sprs::CsMatI::<f64, i16, u16>::new_csc(
        (2, 3),
        vec![0, 1, 1, 2],
        vec![1, 0],
        vec![4.0, 5.0],
    );
    let a = sparlin::Csr::<f64>::try_from(&narrow).unwrap();
    assert_eq!(a.triplets().collect::<Vec<_>>(), [(0, 2, 5.0), (1, 0, 4.0)]);
    assert_eq!(sprs::CsMatI::<f64, i16, u16>::try_from(&a).unwrap(), narrow.to_csr());
    let wide = sparlin::Csr::<f64>::from_triplets((1, 40_000), []).unwrap();
    crate::support::assert_fails(sprs::CsMatI::<f64, i16>::try_from(&wide), "index type i16");
}

#[test]
fn serde_checks_what_comes_in() {
    use sparlin::{Backend, Bsr, Complex64, Coo, Csr, Dense, Direction, Layout, Permutation};
    let listed =
        Coo::<Complex64>::from_triplets((3, 2), [(2, 1, Complex64::I), (0, 0, 2.0.into())])
            .unwrap();
    let a = listed.to_csr().unwrap();
    let blocks = sparlin::Cpu::new().to_bsr(&a, 2, Direction::Column).unwrap();
    let all = (
        a.to_dense(Layout::ColumnMajor).unwrap(),
        a,
        blocks,
        listed,
        Permutation::new(vec![1, 0]).unwrap(),
    );
    let text = serde_json::to_string(&all).unwrap();
    type All = (Dense<Complex64>, Csr<Complex64>, Bsr<Complex64>, Coo<Complex64>, Permutation);
    assert_eq!(serde_json::from_str::<All>(&text).unwrap(), all);
    for (valid, invalid, words) in [
        (r#""columns":[0,1]"#, r#""columns":[0,2]"#, "outside a 3×2 matrix"),
        (
            r#""shape":[3,2],"column_major""#,
            r#""shape":[3,3],"column_major""#,
            "expected 9 elements",
        ),
        ("[2,1,[", "[3,1,[", "outside a 3×2 matrix"),
        ("[1,0]]", "[1,1]]", "a second time"),
    ] {
        let error = serde_json::from_str::<All>(&text.replace(valid, invalid)).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}
