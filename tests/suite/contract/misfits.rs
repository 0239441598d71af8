//! Calls refuse operands of the wrong size or kind, and leave them as they were.

use sparlin::decompositions::{Cholesky, Ldl, Qr};
use sparlin::direct::{Factorization, Options, backward_error};
use sparlin::level3::{self, Buffer, Handle, Positions};
use sparlin::solvers::{SolveOptions, solve_with};
use sparlin::{
    Backend, Blas, Build, Complex64, Csr, Dense, Descriptor, Diagonal, Direction, Elementwise,
    IndexBase, Layout, Reduce, Reduction, Result, Semiring, Side, Stacking, Triangle,
};

use crate::support::{MakesHandles, assert_fails, dense, elements, sparse};

on_every_backend!(
    errors_name_the_operand_and_its_shape,
    dense_operands_of_the_blas,
    dense_operands_beside_sparse_ones,
    right_hand_sides,
    arrays_of_level3,
    matrices_that_are_not_square,
    numbers_out_of_range,
    complex_numbers_have_no_order
);

/// The call must take operands of these shapes, and refuse any of them with one more row or column.
#[track_caller]
fn assert_needs<B: Backend, R, const N: usize>(
    on: &B,
    shapes: [(usize, usize); N],
    call: impl Fn(&mut [Dense<f64, B>; N]) -> Result<R>,
) {
    let ones =
        |shape| Dense::from_fn(shape, Layout::RowMajor, |_, _| 1.0).unwrap().upload(on).unwrap();
    call(&mut shapes.map(ones)).unwrap();
    for (operand, more) in (0..N).flat_map(|operand| [(operand, (1, 0)), (operand, (0, 1))]) {
        let mut shapes = shapes;
        shapes[operand] = (shapes[operand].0 + more.0, shapes[operand].1 + more.1);
        let mut operands = shapes.map(ones);
        assert!(call(&mut operands).is_err(), "{shapes:?} was taken");
        assert!(operands.iter().flat_map(|it| elements(on, it)).all(|it| it == 1.0), "{shapes:?}");
    }
}

/// The same for arrays, with one element less.
#[track_caller]
fn assert_needs_lengths<B: Backend, const N: usize>(
    on: &B,
    lens: [usize; N],
    call: impl Fn(&mut [Buffer<f64, B>; N]) -> Result<()>,
) {
    let zeros = |len| Buffer::zeros(on, len).unwrap();
    call(&mut lens.map(zeros)).unwrap();
    for array in 0..N {
        let mut lens = lens;
        lens[array] -= 1;
        assert!(call(&mut lens.map(zeros)).is_err(), "{lens:?} was taken");
    }
}

fn dense_operands_of_the_blas(on: &impl Backend) {
    let (wide, tall, square, two, three) = ((2, 3), (3, 2), (2, 2), (2, 1), (3, 1));
    let lower = Triangle::Lower;
    assert_needs(on, [wide; 2], |[x, y]| on.axpby_columns(&[1.0; 3], &*x, &[1.0; 3], y));
    assert_needs(on, [wide; 2], |[x, y]| on.dot(&*x, &*y));
    assert_needs(on, [wide; 2], |[x, y]| on.column_dots(&*x, &*y));
    assert_needs(on, [wide, wide, three], |[x, y, d]| on.dotc_columns(&*x, &*y, d));
    assert_needs(on, [two, wide, wide], |[d, a, c]| on.dgmm(Side::Left, &*d, &*a, c));
    assert_needs(on, [wide; 2], |[a, c]| on.unpack(&*a, c));
    assert_needs(on, [wide, three, two], |[a, x, y]| on.gemv(1.0, &*a, &*x, 0.0, y));
    assert_needs(on, [square, two], |[a, x]| on.trmv(a.lower(), x));
    assert_needs(on, [two, three, wide], |[x, y, a]| on.ger(1.0, &*x, &*y, a));
    assert_needs(on, [wide, tall, square], |[a, b, c]| on.gemm_mixed(1.0, &*a, &*b, 0.0, c));
    assert_needs(on, [wide, tall, square], |[a, b, c]| on.gemmt(lower, 1.0, &*a, &*b, 0.0, c));
    assert_needs(on, [wide, wide, square], |[a, b, c]| on.syr2k(lower, 1.0, &*a, &*b, 0.0, c));

    let [x, mut y] = [(); 2].map(|()| dense(on, &[[1.0, 2.0]]));
    assert_fails(on.axpby_columns(&[1.0], &x, &[1.0; 2], &mut y), "coefficients");
    let column = dense(on, &[[1.0]]);
    assert_fails(on.gemmt(lower, 1.0, &column, &x, 0.0, &mut y), "C");
    let mut tall = dense(on, &[[1.0], [2.0]]);
    assert!(on.gemv(1.0, x.lower(), &tall, 0.0, &mut dense(on, &[[0.0]])).is_err());
    assert!(on.trmv(x.lower().transpose(), &mut tall).is_err());
    assert!(on.with_scratch::<f64, _>((usize::MAX, 2), |_| Ok(())).is_err());
}

fn dense_operands_beside_sparse_ones(on: &impl Backend) {
    let a = sparse(on, &[[1., 0., 2.], [0., 3., 0.]]);
    assert_needs(on, [(3, 1), (2, 1)], |[x, y]| on.spmv(1.0, &a, &*x, 0.0, y));
    assert_needs(on, [(3, 2), (2, 2)], |[b, c]| on.spmm_over(Semiring::Max, &a, &*b, c));
    assert_needs(on, [(2, 3), (3, 4), (2, 4)], |[values, b, c]| {
        on.spmm_batched(Stacking::Horizontal, 1.0, &a, &*values, &*b, 0.0, c)
    });
    let square = || sparse(on, &[[1., 2.], [3., 4.]]);
    assert_needs(on, [(2, 1)], |[values]| on.set_diagonal(0, &*values, &mut square()));
    assert_needs(on, [(2, 3); 2], |[x, b]| {
        on.zero_rows_and_columns(0..1, 1.0, &*x, &mut square(), b)
    });
    let (x, mut b) = (dense(on, &[[1.], [2.]]), dense(on, &[[1.], [2.]]));
    let mut wide = sparse(on, &[[1., 0., 2.], [0., 3., 0.]]);
    assert_fails(on.zero_rows_and_columns(0..1, 1.0, &x, &mut wide, &mut b), "square");
}

fn right_hand_sides(on: &impl Backend) {
    let values = [[4., 1.], [1., 3.]];
    let (a, full, sides) = (sparse(on, &values), dense(on, &values), [(2, 3); 2]);
    let factors = Factorization::new(on, &a, &Options::new()).unwrap();
    assert_needs(on, sides, |[b, x]| factors.solve(on, &*b, x));
    assert_needs(on, sides, |[b, x]| factors.substitute(on, &*b, x));
    assert_needs(on, sides, |[b, x]| backward_error(on, &a, &*b, &*x));
    let prepared =
        on.prepare_triangular(&on.analyze_triangular(a.lower()).unwrap(), a.lower()).unwrap();
    assert_needs(on, sides, |[b, x]| on.solve_prepared(1.0, &prepared, &*b, x));

    let mut long = dense(on, &[[1.0]; 3]);
    assert_fails(Cholesky::new(on, &full).unwrap().solve(on, &mut long), "X");
    assert_fails(Ldl::new(on, &full).unwrap().solve(on, &mut long), "X");
    assert_fails(Qr::new(on, &full).unwrap().least_squares(on, &long), "B");
}

fn arrays_of_level3(on: &impl MakesHandles) {
    let handle = &Handle::new(on.another_handle());
    let indices = |len| Buffer::<i32, _>::zeros(on, len).unwrap();
    let listed = Buffer::from_host(on, &[0, 2]).unwrap();
    let positions = &Positions::new(on, &listed, IndexBase::Zero).unwrap();
    assert_needs_lengths(on, [2, 3], |[x, y]| level3::gthrz(handle, y, x, positions));
    assert_needs_lengths(on, [2, 3], |[x, y]| level3::axpyi(handle, 1.0, &*x, positions, y));
    assert_needs_lengths(on, [2, 3], |[x, y]| level3::roti(handle, x, positions, y, 0.6, 0.8));
    assert_needs_lengths(on, [2, 3, 1], |[x, y, dot]| {
        level3::doti(handle, &*x, positions, &*y, dot)
    });

    let a = sparse(on, &[[1., 0., 2.], [0., 3., 0.]]);
    assert_needs_lengths(on, [3, 3, 4], |[values, rows, offsets]| {
        let (mut rows, mut offsets) = (indices(rows.len()), indices(offsets.len()));
        level3::csr2csc(handle, &a, Some(values.into()), &mut rows, &mut offsets, IndexBase::Zero)
    });
    let full = dense(on, &[[0.0; 2]; 3]);
    assert_needs_lengths(on, [3], |[counts]| {
        level3::dense2csr(handle, &full, &indices(counts.len())).map(drop)
    });
    assert_needs_lengths(on, [3], |[counts]| {
        level3::nnz(handle, Direction::Row, &full, &mut indices(counts.len())).map(drop)
    });
}

fn matrices_that_are_not_square(on: &impl Backend) {
    let wide = dense(on, &[[1., 0., 2.], [0., 3., 0.]]);
    assert_fails(Cholesky::new(on, &wide), "Cholesky");
    assert_fails(Ldl::new(on, &wide), "LDLᵀ");
    let a = sparse(on, &[[1., 0., 2.], [0., 3., 0.]]);
    let mirrored = a.described(Descriptor::Symmetric(Triangle::Lower, Diagonal::Stored));
    assert_fails(on.add(1.0, mirrored, 1.0, &a), "square");
}

fn numbers_out_of_range(on: &impl Backend) {
    let (one, b) = (sparse(on, &[[1.0]]), dense(on, &[[1.0]]));
    assert_fails(on.is_symmetric(&one, -1.0), "tolerance");
    assert_fails(solve_with(on, &one, &b, &SolveOptions::new().tolerance(f64::NAN)), "tolerance");
    for faulty in [[[f64::NAN, 1.], [1., 2.]], [[1., f64::INFINITY], [f64::INFINITY, 2.]]] {
        assert!(Ldl::new(on, &dense(on, &faulty)).is_err());
    }
}

fn complex_numbers_have_no_order(on: &impl Backend) {
    let a = Csr::<Complex64>::identity(2).unwrap().upload(on).unwrap();
    let [b, mut c] = [(); 2].map(|()| Dense::zeros(on, (2, 1), Layout::RowMajor).unwrap());
    assert_fails(on.maximum(&a, &a), "complex");
    assert_fails(on.reduce_rows(Reduction::Max, &a), "complex");
    assert_fails(on.spmm_over(Semiring::Min, &a, &b, &mut c), "complex");
}

fn errors_name_the_operand_and_its_shape(on: &impl Backend) {
    let (wide, square) =
        (sparse(on, &[[1., 2., 3.], [4., 5., 6.]]), sparse(on, &[[1., 0.], [2., 3.]]));
    let (tall, mut c) = (dense(on, &[[1.]; 3]), dense(on, &[[7.]; 2]));
    assert_fails(
        on.spmm(1.0, &square, &tall, 0.0, &mut c),
        "op(B) is 3×1, but the other operands need it to be 2×1",
    );
    assert_fails(on.spmm(1.0, wide.transpose(), &dense(on, &[[1.]; 2]), 0.0, &mut c), "C is 2×1");
    assert_fails(on.spmm(1.0, wide.lower(), &tall, 0.0, &mut c), "must be square");
    assert_fails(on.add(1.0, &wide, 1.0, &square), "B is 2×2");
    assert_fails(on.spgemm(1.0, &wide, &square), "op(B) is 2×2");
    assert_fails(on.spgemm_add(1.0, &square, &wide, 1.0, &square), "D is 2×2");
    assert_fails(on.analyze_triangular(&square), "triangular descriptor");
    assert_fails(on.analyze_triangular(wide.lower()), "must be square");
    let info = on.analyze_triangular(square.lower()).unwrap();
    assert_fails(on.solve_triangular(&info, 1.0, square.lower(), &tall, &mut c), "op(B) is 3×1");
    assert_fails(
        on.solve_triangular(&info, 1.0, square.lower(), &dense(on, &[[1.; 2]; 2]), &mut c),
        "X is 2×1",
    );
    assert_eq!(elements(on, &c), [7., 7.]);
}
