//! What a backend supplies, and its checked arguments.

use std::ops::Range;

use crate::base::{Result, Scalar};
use crate::device::{Device, Span, SpanMut};
use crate::matrix::{DenseMut, DenseRef, PatternAndValues, Runs, StoredMatrix, Target};
use crate::ops::dense::contract::DenseBackend;
use crate::ops::elementwise::contract::ElementwiseBackend;
use crate::ops::rearrange::contract::Stripe;

/// The shape of a new matrix, and whether its columns have 64 bits, as its operands' then do.
#[derive(Clone, Copy)]
pub(crate) struct Outline {
    pub shape: (usize, usize),
    pub wide: bool,
}

/// Blocks that lie side by side on some rows, from left to right, each after its first column.
pub(crate) struct Shelf<'a, T, B: Device> {
    pub rows: Range<usize>,
    pub blocks: Vec<(usize, StoredMatrix<'a, T, B>)>,
}

/// A diagonal that is not empty, with a value for each of its elements or one for all.
pub(crate) struct Filled<'a, T, B: Device> {
    pub stripe: Stripe,
    pub values: Span<'a, T, B>,
}

impl<T, B: Device> Filled<'_, T, B> {
    /// How far apart neighbouring elements' values are.
    pub fn step(&self) -> usize {
        usize::from(self.values.len() > 1)
    }
}

/// The known unknowns X and the right-hand sides B of a square system. Both have a row for each of
/// its own, and equally many columns.
pub(crate) struct Sides<'a, T, B: Device> {
    pub diagonal: T,
    pub x: DenseRef<'a, T, B>,
    pub b: DenseMut<'a, T, B>,
}

pub(crate) trait BuildBackend: ElementwiseBackend + DenseBackend {
    fn build_kernels<T: Scalar>(&self) -> &dyn BuildKernels<T, Self>;

    fn edit_kernels<T: Scalar>(&self) -> &dyn EditKernels<T, Self>;
}

/// New CSR matrices.
pub(crate) trait BuildKernels<T: Scalar, B: Device> {
    /// The shelves follow each other, and cover all rows.
    fn stack(&self, c: Outline, shelves: &[Shelf<'_, T, B>]) -> Result<PatternAndValues<T, B>>;

    fn kron(&self, c: Outline, ab: [StoredMatrix<'_, T, B>; 2]) -> Result<PatternAndValues<T, B>>;

    /// The diagonals' offsets ascend strictly.
    fn diagonals(&self, c: Outline, all: &[Filled<'_, T, B>]) -> Result<PatternAndValues<T, B>>;
}

/// New values on a CSR matrix's pattern. A row is fixed if its mark is one.
pub(crate) trait EditKernels<T: Scalar, B: Device> {
    fn assemble(
        &self,
        runs: Runs<'_, B>,
        values: Span<'_, T, B>,
        to: SpanMut<'_, T, B>,
    ) -> Result<()>;

    /// Sets the stored entries of a diagonal, in the fixed rows or in all. Returns whether none of
    /// those was missing.
    fn set_diagonal(
        &self,
        a: Target<'_, T, B>,
        diagonal: &Filled<'_, T, B>,
        fixed: Option<Span<'_, u8, B>>,
    ) -> Result<bool>;

    /// Zeroes the fixed rows. With `sides`, it zeroes those columns too, and subtracts their part of
    /// A·X from the other rows of B. A fixed row of B becomes the diagonal times that of X.
    fn zero_lines(
        &self,
        a: Target<'_, T, B>,
        fixed: Span<'_, u8, B>,
        sides: Option<Sides<'_, T, B>>,
    ) -> Result<()>;
}
