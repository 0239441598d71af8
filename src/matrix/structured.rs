//! Dense views that store or read only a part of their matrix: a band, a triangle, a mirrored half.

use super::{Band, Dense, DenseMut, DenseRef, Frame, Layout};
use crate::base::{
    Descriptor, Diagonal, Error, Result, Storable, Triangle, check_length, check_shape,
};
use crate::device::{Cpu, Device};

/// A dense view `V` that is read as a banded, packed, triangular, symmetric or Hermitian matrix.
///
/// [`DenseRef::banded`] and [`DenseRef::packed`] say how a matrix is stored, and
/// [`described`](Self::described) how it is read. What they leave out is never read or written.
/// Every dense operand converts to a plain one.
///
/// ```
/// use sparlin::{Blas, Cpu, DenseRef, Descriptor, Diagonal, Layout, Triangle};
///
/// // The lower triangle of [[2, 1], [1, 3]], row by row.
/// let stored = DenseRef::from(&[2.0, 1.0, 3.0]).packed(2, Triangle::Lower, Layout::RowMajor)?;
/// let a = stored.described(Descriptor::Symmetric(Triangle::Lower, Diagonal::Stored));
/// let mut y = [0.0; 2];
/// Cpu::new().gemv(1.0, a, &[1.0, 10.0], 0.0, &mut y)?;
/// assert_eq!(y, [12.0, 31.0]);
/// # Ok::<(), sparlin::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Structured<V> {
    /// The matrix itself if it `is_full`, and otherwise the array that holds it.
    pub(crate) array: V,
    pub(crate) is_full: bool,
    pub(crate) band: Band,
    /// Whether the band's lines are rows.
    pub(crate) by_rows: bool,
    pub(crate) descriptor: Descriptor,
}

/// A [`Structured`] matrix that is read.
pub type StructuredRef<'a, T, B = Cpu> = Structured<DenseRef<'a, T, B>>;

/// A [`Structured`] matrix that is written.
pub type StructuredMut<'a, T, B = Cpu> = Structured<DenseMut<'a, T, B>>;

impl<V> Structured<V> {
    fn full(array: V, frame: Frame) -> Self {
        // A vector without gaps is best taken as one line.
        let by_rows = match (frame.shape, frame.len_if_packed()) {
            ((_, 1), Some(_)) => false,
            ((1, _), Some(_)) => true,
            _ => frame.layout == Layout::RowMajor,
        };
        let lines = if by_rows { frame } else { frame.transposed() };
        Self { is_full: true, ..Self::new(array, Band::full(lines), by_rows) }
    }

    fn new(array: V, band: Band, by_rows: bool) -> Self {
        Self { array, is_full: false, band, by_rows, descriptor: Descriptor::General }
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> (usize, usize) {
        let Band { lines, places, .. } = self.band;
        if self.by_rows { (lines, places) } else { (places, lines) }
    }

    /// This matrix, read as `descriptor` says. A call refuses it unless it is square or general.
    #[must_use]
    pub fn described(self, descriptor: Descriptor) -> Self {
        Self { descriptor, ..self }
    }

    /// The lower triangle, with the stored diagonal.
    #[must_use]
    pub fn lower(self) -> Self {
        self.described(Descriptor::Triangular(Triangle::Lower, Diagonal::Stored))
    }

    /// The upper triangle, with the stored diagonal.
    #[must_use]
    pub fn upper(self) -> Self {
        self.described(Descriptor::Triangular(Triangle::Upper, Diagonal::Stored))
    }
}

impl<'a, T: Storable, B: Device> StructuredRef<'a, T, B> {
    /// The transpose.
    #[must_use]
    pub fn transpose(self) -> Self {
        let (array, descriptor) = (self.array.transpose(), self.descriptor.flipped_if(true));
        Self { array, by_rows: !self.by_rows, descriptor, ..self }
    }

    /// The conjugate transpose.
    #[must_use]
    pub fn adjoint(self) -> Self {
        Self { array: self.array.conjugate(), ..self }.transpose()
    }

    /// The matrix, if all of it is stored and read.
    pub(crate) fn as_plain(self) -> Option<DenseRef<'a, T, B>> {
        (self.is_full && self.descriptor == Descriptor::General).then_some(self.array)
    }
}

impl<T: Storable, B: Device> Dense<T, B> {
    /// A view that is read as `descriptor` says.
    pub fn described(&self, descriptor: Descriptor) -> StructuredRef<'_, T, B> {
        self.view().described(descriptor)
    }

    /// A view of the lower triangle.
    pub fn lower(&self) -> StructuredRef<'_, T, B> {
        Structured::from(self).lower()
    }

    /// A view of the upper triangle.
    pub fn upper(&self) -> StructuredRef<'_, T, B> {
        Structured::from(self).upper()
    }
}

impl Frame {
    /// The number of elements, for a view that serves as a bare array.
    pub(crate) fn len_as_array(self) -> Result<usize> {
        let has_gaps =
            || Error::invalid("the array has padding; pass one without, such as a slice");
        self.len_if_packed().ok_or_else(has_gaps)
    }
}

macro_rules! structured_views {
    ($($view:ident),*) => {$(
        impl<T: Storable, B: Device> $view<'_, T, B> {
            /// This matrix, read as `descriptor` says.
            pub fn described(self, descriptor: Descriptor) -> Structured<Self> {
                Structured::from(self).described(descriptor)
            }

            /// The matrix of `shape` whose band this view holds, as BLAS stores one.
            ///
            /// The band has `below` diagonals under the main one, and `above` over it. A
            /// column-major view has a column for each of the matrix's, with the main diagonal in
            /// row `above`. A row-major one has a row for each of the matrix's, with the main
            /// diagonal in column `below`.
            ///
            /// # Errors
            /// If the view has another shape than that.
            pub fn banded(
                self,
                shape: (usize, usize),
                (below, above): (usize, usize),
            ) -> Result<Structured<Self>> {
                let width = below.saturating_add(above).saturating_add(1);
                let by_rows = self.layout() == Layout::RowMajor;
                let (stored, sides, reach) = match by_rows {
                    true => ((shape.0, width), shape, (below, above)),
                    false => ((width, shape.1), (shape.1, shape.0), (above, below)),
                };
                check_shape("the band's array", self.shape(), stored)?;
                let band = Band::diagonals(sides, reach, self.frame.leading_dim);
                Ok(Structured::new(self, band, by_rows))
            }

            /// The `n` × `n` matrix of which this array holds one triangle, without gaps, row
            /// after row or column after column. The rest is zero unless a descriptor mirrors it.
            ///
            /// # Errors
            /// If the array has padding, or not n·(n + 1)/2 elements.
            pub fn packed(
                self,
                n: usize,
                triangle: Triangle,
                layout: Layout,
            ) -> Result<Structured<Self>> {
                let len = n.saturating_mul(n.saturating_add(1)) / 2;
                check_length("elements of a packed triangle", self.frame.len_as_array()?, len)?;
                let by_rows = layout == Layout::RowMajor;
                let band = Band::packed(n, by_rows == (triangle == Triangle::Lower));
                Ok(Structured::new(self, band, by_rows))
            }

            /// The matrix of `shape` at the start of this array, whose rows (or columns, if
            /// column-major) are `leading_dim` apart. A strided vector is a row-major column.
            ///
            /// # Errors
            /// If the array has padding or is too short, or `leading_dim` is shorter than a line.
            pub fn view_as(
                mut self,
                shape: (usize, usize),
                layout: Layout,
                leading_dim: usize,
            ) -> Result<Self> {
                self.frame = Frame::checked(shape, layout, leading_dim, self.frame.len_as_array()?)?;
                Ok(self)
            }
        }

        impl<'a, T: Storable, B: Device, X> From<X> for Structured<$view<'a, T, B>>
        where
            X: Into<$view<'a, T, B>>,
        {
            fn from(matrix: X) -> Self {
                let view = matrix.into();
                let frame = view.frame;
                Self::full(view, frame)
            }
        }
    )*};
}

structured_views!(DenseRef, DenseMut);
