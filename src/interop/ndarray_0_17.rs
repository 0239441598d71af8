//! ndarray's vectors and matrices as dense operands, with any strides.
//!
//! ```
//! use ndarray::{Array2, array, s};
//! use sparlin::interop::ndarray_0_17::{input, output};
//! use sparlin::{Backend, Cpu, Csr};
//!
//! let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 1, 3.0)])?;
//! let (x, mut y) = (array![[1.0, 2.0], [3.0, 4.0]], Array2::zeros((2, 2)));
//! Cpu::new().spmm(1.0, &a, &input(x.slice(s![..;-1, ..]))?, 0.0, &mut output(&mut y)?)?;
//! assert_eq!(y, array![[6.0, 8.0], [3.0, 6.0]]);
//! # Ok::<(), sparlin::Error>(())
//! ```

use ndarray::{
    Array1, Array2, ArrayBase, ArrayView, ArrayViewMut, ArrayViewMut2, Axis, CowArray, Dimension,
    Ix1, Ix2, RawData, s,
};

use crate::base::{Result, Scalar};
use crate::device::{Span, SpanMut};
use crate::matrix::{Dense, DenseMut, DenseRef, Frame, Layout};

/// A borrowed array, or a packed copy of one. Pass a reference to it as an operand.
#[derive(Debug)]
pub struct Input<'a, T>(CowArray<'a, T, Ix2>);

/// A mutably borrowed array. If it needed a packed copy, that is written back when this is dropped.
#[derive(Debug)]
pub struct Output<'a, T: Scalar> {
    view: ArrayViewMut2<'a, T>,
    packed: Option<Array2<T>>,
}

/// `Ix1`, which is one column, or `Ix2`. Sealed.
#[expect(private_bounds, reason = "the private supertrait seals this one")]
pub trait Rank: Dimension + AsMatrix {}

trait AsMatrix: Sized {
    fn as_matrix<S: RawData>(array: ArrayBase<S, Self>) -> ArrayBase<S, Ix2>;
}

impl Rank for Ix1 {}

impl Rank for Ix2 {}

impl AsMatrix for Ix1 {
    fn as_matrix<S: RawData>(array: ArrayBase<S, Self>) -> ArrayBase<S, Ix2> {
        array.insert_axis(Axis(1))
    }
}

impl AsMatrix for Ix2 {
    fn as_matrix<S: RawData>(array: ArrayBase<S, Self>) -> ArrayBase<S, Ix2> {
        array
    }
}

/// Borrows an array or a view. It is copied only if neither its rows nor its columns are contiguous
/// and in order.
///
/// # Errors
/// If there is no memory for that copy.
pub fn input<'a, T: Scalar, D: Rank>(
    array: impl Into<ArrayView<'a, T, D>>,
) -> Result<Input<'a, T>> {
    let view = D::as_matrix(array.into());
    Ok(Input(packed_if_need_be(view)?.map_or(view.into(), Into::into)))
}

/// Borrows an array or a view to be written. It is copied when [`input`] would copy it.
///
/// # Errors
/// If there is no memory for that copy.
pub fn output<'a, T: Scalar, D: Rank>(
    array: impl Into<ArrayViewMut<'a, T, D>>,
) -> Result<Output<'a, T>> {
    let view = D::as_matrix(array.into());
    Ok(Output { packed: packed_if_need_be(view.view())?, view })
}

fn packed_if_need_be<T: Scalar>(view: ArrayView<'_, T, Ix2>) -> Result<Option<Array2<T>>> {
    let pack = || {
        Dense::from_fn(view.dim(), Layout::RowMajor, |row, column| view[(row, column)])
            .map(Array2::from)
    };
    frame(view.dim(), view.strides()).is_none().then(pack).transpose()
}

fn frame(shape: (usize, usize), strides: &[isize]) -> Option<Frame> {
    Frame::strided(shape, (strides[0], strides[1]))
}

impl<'a, T: Scalar> From<&'a Input<'_, T>> for DenseRef<'a, T> {
    fn from(Input(array): &'a Input<'_, T>) -> Self {
        let frame = frame(array.dim(), array.strides()).expect("packed if need be");
        // SAFETY: the frame's elements are the array's, which is borrowed.
        let span = unsafe { Span::from_raw(array.as_ptr(), frame.extent() as usize, None) };
        Self { span, frame, conjugated: false }
    }
}

impl<'a, T: Scalar> From<&'a mut Output<'_, T>> for DenseMut<'a, T> {
    fn from(output: &'a mut Output<'_, T>) -> Self {
        let mut array =
            output.packed.as_mut().map_or(output.view.view_mut(), |packed| packed.view_mut());
        let frame = frame(array.dim(), array.strides()).expect("packed if need be");
        // SAFETY: the frame's elements are the array's, which is borrowed exclusively.
        let span = unsafe { SpanMut::from_raw(array.as_mut_ptr(), frame.extent() as usize, None) };
        Self { span, frame }
    }
}

impl<T: Scalar> Drop for Output<'_, T> {
    fn drop(&mut self) {
        if let Some(packed) = &self.packed {
            self.view.assign(packed);
        }
    }
}

/// Moves the elements, without a copy.
impl<T: Scalar> From<Dense<T>> for Array2<T> {
    fn from(matrix: Dense<T>) -> Self {
        let Dense { buffer, start, frame } = matrix;
        let elements =
            Array1::from_vec(buffer).slice_move(s![start..start + frame.extent() as usize]);
        let order = if frame.layout == Layout::RowMajor {
            ndarray::Order::RowMajor
        } else {
            ndarray::Order::ColumnMajor
        };
        elements.into_shape_with_order((frame.shape, order)).expect("the elements are contiguous")
    }
}
