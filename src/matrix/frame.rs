//! Where the elements of a dense matrix lie in its array.

use std::fmt;

use crate::base::{Error, Result};

/// The order in which a dense matrix's elements are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum Layout {
    /// Row after row. The faster one for operands with many columns.
    #[default]
    RowMajor,
    /// Column after column.
    ColumnMajor,
}

/// A shape, a layout, and the distance between rows (if row-major) or columns.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Frame {
    pub shape: (usize, usize),
    pub layout: Layout,
    pub leading_dim: usize,
}

impl Frame {
    pub fn packed(shape: (usize, usize), layout: Layout) -> Self {
        let leading_dim = if layout == Layout::RowMajor { shape.1 } else { shape.0 };
        Self { shape, layout, leading_dim }
    }

    /// Errors unless lines do not overlap, and `len` elements hold them all.
    pub fn checked(
        shape: (usize, usize),
        layout: Layout,
        leading_dim: usize,
        len: usize,
    ) -> Result<Self> {
        let (frame, (rows, cols)) = (Self { shape, layout, leading_dim }, shape);
        let packed = Self::packed(shape, layout);
        let line = packed.leading_dim;
        if leading_dim < line {
            return Err(Error::invalid(format!(
                "a leading dimension of {leading_dim} is too short for a {rows}×{cols} matrix in \
                 {layout:?} layout; it must be at least {line}"
            )));
        }
        if frame.extent() > len as u128 {
            return Err(Error::invalid(format!(
                "a {rows}×{cols} matrix with a leading dimension of {leading_dim} needs {} \
                 elements, but the array has {len}",
                frame.extent()
            )));
        }
        // With one line or none, the array does not bound the distance, and kernels could overflow.
        Ok(if frame.extent() == packed.extent() { packed } else { frame })
    }

    /// How far apart neighbouring rows are, and neighbouring columns.
    #[inline(always)]
    pub fn strides(self) -> (usize, usize) {
        match self.layout {
            Layout::RowMajor => (self.leading_dim, 1),
            Layout::ColumnMajor => (1, self.leading_dim),
        }
    }

    pub fn is_empty(self) -> bool {
        self.shape.0 == 0 || self.shape.1 == 0
    }

    /// The distance from the first element to just past the last.
    pub fn extent(self) -> u128 {
        if self.is_empty() {
            return 0;
        }
        let (down, across) = self.strides();
        (self.shape.0 - 1) as u128 * down as u128 + (self.shape.1 - 1) as u128 * across as u128 + 1
    }

    /// The number of elements, if no padding lies between them.
    pub fn len_if_packed(self) -> Option<usize> {
        (self.extent() == self.shape.0 as u128 * self.shape.1 as u128)
            .then(|| self.extent() as usize)
    }

    /// The frame of another crate's matrix, if its rows or its columns are contiguous and in order.
    #[cfg(any(feature = "faer", feature = "nalgebra", feature = "ndarray"))]
    pub fn strided(shape: (usize, usize), (down, across): (isize, isize)) -> Option<Self> {
        // An axis of one element, or of an empty array, has no stride to speak of.
        let is_free = |len| len <= 1 || shape.0 == 0 || shape.1 == 0;
        let fit = |layout, (lines, line_len), apart: isize, step: isize| {
            let leading_dim =
                if is_free(lines) { line_len } else { usize::try_from(apart).ok()? };
            let frame = Self { shape, layout, leading_dim };
            ((is_free(line_len) || step == 1) && leading_dim >= line_len).then_some(frame)
        };
        fit(Layout::RowMajor, shape, down, across)
            .or_else(|| fit(Layout::ColumnMajor, (shape.1, shape.0), across, down))
    }

    pub fn transposed(self) -> Self {
        let layout = match self.layout {
            Layout::RowMajor => Layout::ColumnMajor,
            Layout::ColumnMajor => Layout::RowMajor,
        };
        Self { shape: (self.shape.1, self.shape.0), layout, ..self }
    }

    /// How many elements lie before a part, and the part's frame.
    pub fn submatrix(self, corner: (usize, usize), shape: (usize, usize)) -> Result<(usize, Self)> {
        let fits = |start: usize, len, all| start.checked_add(len).is_some_and(|end| end <= all);
        if !fits(corner.0, shape.0, self.shape.0) || !fits(corner.1, shape.1, self.shape.1) {
            return Err(Error::invalid(format!(
                "a part of shape {shape:?} at {corner:?} reaches outside a matrix of shape {:?}",
                self.shape
            )));
        }
        let (frame, (down, across)) = (Self { shape, ..self }, self.strides());
        // The distance between the lines of an empty matrix can be too large to count in bytes.
        Ok(match frame.is_empty() {
            true => (0, Self::packed(shape, self.layout)),
            false => (corner.0 * down + corner.1 * across, frame),
        })
    }

    pub fn debug_as(self, name: &str, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct(name)
            .field("shape", &self.shape)
            .field("layout", &self.layout)
            .field("leading_dim", &self.leading_dim)
            .finish_non_exhaustive()
    }
}
