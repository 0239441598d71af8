//! Matrices and coefficients that borrow the caller's arrays, in any backend's memory.

use super::{Slice, SliceMut};
use crate::api::Backend;
use crate::base::{Index, IndexBase, Result, Scalar, check_length};
use crate::device::{Coefficient, Indices, Place};
use crate::matrix::format::Format;
use crate::matrix::{
    BsrRef, CsrRef, DenseMut, DenseRef, Direction, Frame, Geometry, Layout, PatternRef, SparseRef,
    StoredMatrix,
};

impl<'a, T: Scalar, I: Index, B: Backend> CsrRef<'a, T, I, B> {
    /// Borrows three arrays in a backend's memory. The indices are checked, for which a GPU
    /// waits, so make the view once and keep it.
    ///
    /// # Errors
    /// As for [`Csr::new`](crate::Csr::new).
    pub fn from_buffers(
        on: &B,
        shape: (usize, usize),
        row_offsets: impl Into<Slice<'a, I, B>>,
        columns: impl Into<Slice<'a, I, B>>,
        values: impl Into<Slice<'a, T, B>>,
        base: IndexBase,
    ) -> Result<Self> {
        let indices = [row_offsets.into(), columns.into()];
        checked(on, Geometry::scalar(shape), indices, values.into(), base)
    }
}

impl<'a, T: Scalar, I: Index, B: Backend> BsrRef<'a, T, I, B> {
    /// A view of a caller's BSR arrays, checked as [`CsrRef::from_buffers`] checks CSR's.
    ///
    /// # Errors
    /// As for [`Bsr::new`](crate::Bsr::new).
    pub fn from_buffers(
        on: &B,
        shape: (usize, usize),
        block_dim: usize,
        direction: Direction,
        row_offsets: impl Into<Slice<'a, I, B>>,
        columns: impl Into<Slice<'a, I, B>>,
        values: impl Into<Slice<'a, T, B>>,
        base: IndexBase,
    ) -> Result<Self> {
        let geometry = Geometry::blocked::<I>(shape, block_dim, direction)?;
        checked(on, geometry, [row_offsets.into(), columns.into()], values.into(), base)
    }
}

fn checked<'a, T: Scalar, I: Index, B: Backend, F: Format>(
    on: &B,
    geometry: Geometry,
    [offsets, columns]: [Slice<'a, I, B>; 2],
    values: Slice<'a, T, B>,
    base: IndexBase,
) -> Result<SparseRef<'a, T, I, B, F>> {
    let shape = geometry.shape_in_blocks();
    let longest_row = on.check_pattern(shape, [offsets.0, columns.0], base)?;
    let [offsets, columns] = [offsets, columns].map(|it| Indices::new(it.0, base.get()));
    // SAFETY: just checked.
    on_pattern(
        unsafe { PatternRef::from_valid(shape.1, longest_row, offsets, columns) },
        geometry,
        values,
    )
}

pub(super) fn on_pattern<'a, T: Scalar, I: Index, B: Backend, F: Format>(
    pattern: PatternRef<'a, B>,
    geometry: Geometry,
    Slice(values): Slice<'a, T, B>,
) -> Result<SparseRef<'a, T, I, B, F>> {
    check_length("values", values.len(), pattern.nnz().saturating_mul(geometry.block_len()))?;
    Ok(SparseRef::from_stored(StoredMatrix { pattern, geometry, values }))
}

impl<'a, T: Scalar, B: Backend> DenseRef<'a, T, B> {
    /// [`DenseRef::new`] in any backend's memory.
    ///
    /// # Errors
    /// As for [`DenseRef::new`].
    pub fn from_buffer(
        shape: (usize, usize),
        layout: Layout,
        leading_dim: usize,
        elements: impl Into<Slice<'a, T, B>>,
    ) -> Result<Self> {
        let Slice(span) = elements.into();
        let frame = Frame::checked(shape, layout, leading_dim, span.len())?;
        Ok(Self { span, frame, conjugated: false })
    }
}

impl<'a, T: Scalar, B: Backend> DenseMut<'a, T, B> {
    /// [`DenseMut::new`] in any backend's memory.
    ///
    /// # Errors
    /// As for [`DenseMut::new`].
    pub fn from_buffer(
        shape: (usize, usize),
        layout: Layout,
        leading_dim: usize,
        elements: impl Into<SliceMut<'a, T, B>>,
    ) -> Result<Self> {
        let SliceMut(span) = elements.into();
        Ok(Self { frame: Frame::checked(shape, layout, leading_dim, span.len())?, span })
    }
}

impl<'a, T: Scalar, B: Backend> Coefficient<'a, T, B> {
    /// The one element of `slice`, which a GPU reads when the call's turn comes.
    ///
    /// # Errors
    /// If there are more, or none.
    pub fn stored(slice: impl Into<Slice<'a, T, B>>) -> Result<Self> {
        let Slice(span) = slice.into();
        check_length("coefficient", span.len(), 1).map(|()| Self(Place::Backend(span)))
    }
}
