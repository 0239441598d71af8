//! Descriptors say how a matrix's stored entries are read.

/// How stored entries are read. Entries stored outside a chosen triangle are ignored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[non_exhaustive]
pub enum Descriptor {
    /// Every stored entry, as it is.
    #[default]
    General,
    /// One triangle, mirrored across the diagonal.
    Symmetric(Triangle, Diagonal),
    /// One triangle, conjugated and mirrored. A sparse diagonal is read as it is stored. Of a dense
    /// one only the real part is read, as in BLAS.
    Hermitian(Triangle, Diagonal),
    /// One triangle, with nothing in the other.
    Triangular(Triangle, Diagonal),
}

/// One side of the diagonal, with the diagonal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum Triangle {
    /// Column ≤ row.
    #[default]
    Lower,
    /// Column ≥ row.
    Upper,
}

/// Where a matrix's diagonal comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum Diagonal {
    /// From the stored entries.
    #[default]
    Stored,
    /// It is all ones, and stored diagonal entries are not read.
    Unit,
}

/// op(·) of a formula.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum Operation {
    /// A.
    #[default]
    NonTranspose,
    /// Aᵀ.
    Transpose,
    /// Aᴴ.
    ConjugateTranspose,
}

/// The side from which a matrix is multiplied.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Side {
    /// `D·A`, which scales rows.
    Left,
    /// `A·D`, which scales columns.
    Right,
}

impl Triangle {
    #[inline(always)]
    pub(crate) fn contains(self, row: usize, column: usize) -> bool {
        if self == Self::Lower { column <= row } else { column >= row }
    }

    /// The triangle that this one becomes if the matrix is `transposed`.
    pub(crate) fn flipped_if(self, transposed: bool) -> Self {
        if (self == Self::Lower) == transposed { Self::Upper } else { Self::Lower }
    }
}

impl Descriptor {
    /// The triangle and the diagonal that are read, unless everything is.
    pub(crate) fn part(self) -> Option<(Triangle, Diagonal)> {
        match self {
            Self::General => None,
            Self::Symmetric(triangle, diagonal)
            | Self::Hermitian(triangle, diagonal)
            | Self::Triangular(triangle, diagonal) => Some((triangle, diagonal)),
        }
    }

    /// The descriptor that reads the same stored entries if the matrix is `transposed`.
    pub(crate) fn flipped_if(mut self, transposed: bool) -> Self {
        if let Self::Symmetric(triangle, _)
        | Self::Hermitian(triangle, _)
        | Self::Triangular(triangle, _) = &mut self
        {
            *triangle = triangle.flipped_if(transposed);
        }
        self
    }

    pub(crate) fn is_mirrored(self) -> bool {
        matches!(self, Self::Symmetric(..) | Self::Hermitian(..))
    }
}

/// What [`Blas::apply_row_scales`](crate::Blas::apply_row_scales) does with each row's scale.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum RowScaling {
    /// The row is divided by it.
    Divide,
    /// The row is multiplied by it.
    Multiply,
}
