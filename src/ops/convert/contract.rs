//! What a backend supplies, and its checked arguments.

use crate::base::{Result, Scalar};
use crate::device::{Device, Indices, IndicesMut, SpanMut};
use crate::matrix::{DenseMut, DenseRef, Geometry, PatternRef, StoredMatrix};
use crate::ops::dense::contract::DenseBackend;
use crate::ops::rearrange::contract::{RearrangeBackend, Remap};

/// Conversions between formats.
pub(crate) trait ConvertBackend: RearrangeBackend + DenseBackend {
    /// The blocks that cover a CSR pattern, with a source for each of their values.
    fn block_pattern(&self, a: PatternRef<'_, Self>, to: Geometry) -> Result<Remap<Self>>;

    fn nonzero_kernels<T: Scalar>(&self) -> &dyn NonzeroKernels<T, Self>;
}

/// Between a dense matrix and its elements that are not zero.
pub(crate) trait NonzeroKernels<T: Scalar, B: Device> {
    /// Counts each row's elements that are not zero.
    fn count_nonzeros(&self, a: DenseRef<'_, T, B>, counts: IndicesMut<'_, B>) -> Result<()>;

    /// Lists those elements, row after row, where their `offsets` say.
    fn list_nonzeros(
        &self,
        a: DenseRef<'_, T, B>,
        offsets: Indices<'_, B>,
        columns: IndicesMut<'_, B>,
        values: SpanMut<'_, T, B>,
    ) -> Result<()>;

    /// Writes the entries of a CSR matrix to their places in C, and leaves the other places alone.
    fn place_entries(&self, a: StoredMatrix<'_, T, B>, c: DenseMut<'_, T, B>) -> Result<()>;
}
