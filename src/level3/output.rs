//! Handing a sparse result over to the caller's arrays.

use super::{Slice, SliceMut};
use crate::api::Backend;
use crate::base::{Error, Index, IndexBase, Result, Scalar, check_length};
use crate::device::{Cpu, Indices, IndicesMut};
use crate::matrix::Target;
use crate::ops::rearrange::resolve::Outcome;

/// The caller's arrays for a sparse result, whose row offsets an `_nnz` routine has filled.
#[derive(Debug)]
pub struct CsrOutput<'a, T, I = i32, B: Backend = Cpu> {
    base: IndexBase,
    row_offsets: Slice<'a, I, B>,
    columns: SliceMut<'a, I, B>,
    values: Option<SliceMut<'a, T, B>>,
    /// Whether the columns and values may be longer than the result.
    is_roomy: bool,
    checks_offsets: bool,
}

impl<'a, T: Scalar, I: Index, B: Backend> CsrOutput<'a, T, I, B> {
    /// `columns` and `values` must have as many elements as the `_nnz` routine returned.
    pub fn new(
        base: IndexBase,
        row_offsets: impl Into<Slice<'a, I, B>>,
        columns: impl Into<SliceMut<'a, I, B>>,
        values: impl Into<SliceMut<'a, T, B>>,
    ) -> Self {
        Self { values: Some(values.into()), ..Self::pattern_only(base, row_offsets, columns) }
    }

    /// Asks for the columns, and for no values.
    pub fn pattern_only(
        base: IndexBase,
        row_offsets: impl Into<Slice<'a, I, B>>,
        columns: impl Into<SliceMut<'a, I, B>>,
    ) -> Self {
        let (row_offsets, columns) = (row_offsets.into(), columns.into());
        Self { base, row_offsets, columns, values: None, is_roomy: false, checks_offsets: true }
    }

    /// Lets the columns and values be longer than the result, which then fills their start.
    pub fn with_spare_room(self) -> Self {
        Self { is_roomy: true, ..self }
    }

    /// Takes the row offsets to be right, which spares a GPU a wait. They are then not read.
    pub fn with_trusted_offsets(self) -> Self {
        Self { checks_offsets: false, ..self }
    }

    /// Checks the arrays against `result`, lets `compute` write the values, and writes the columns.
    pub(super) fn fill(
        self,
        on: &B,
        result: &Outcome<B>,
        compute: impl FnOnce(Target<'_, T, B>) -> Result<()>,
    ) -> Result<()> {
        let (pattern, base) = (result.pattern.view(), self.base.get());
        I::check_fits(pattern.nnz() + base)?;
        check_length("row offsets of C", self.row_offsets.0.len(), pattern.rows + 1)?;
        if self.checks_offsets
            && !on.same_indices(Indices::new(self.row_offsets.0, base), pattern.offsets)?
        {
            return Err(Error::invalid(
                "C's row offsets are not those of this result in this base; fill them with the \
                 `_nnz` routine first",
            ));
        }
        let nnz = pattern.nnz();
        let check = |array, len: usize| {
            check_length(array, if self.is_roomy { len.min(nnz) } else { len }, nnz)
        };
        check("columns of C", self.columns.0.len())?;
        if let Some(SliceMut(values)) = self.values {
            check("values of C", values.len())?;
            compute(Target { pattern, geometry: result.geometry, values: values.take(nnz) })?;
        }
        on.copy_indices(pattern.columns, IndicesMut::new(self.columns.0.take(nnz), base))
    }
}

/// Writes a result's row offsets, and returns its number of entries.
pub(super) fn write_offsets<I: Index, B: Backend>(
    on: &B,
    result: &Outcome<B>,
    base: IndexBase,
    SliceMut(row_offsets): SliceMut<'_, I, B>,
) -> Result<usize> {
    let pattern = result.pattern.view();
    I::check_fits(pattern.nnz() + base.get())?;
    check_length("row offsets of C", row_offsets.len(), pattern.rows + 1)?;
    on.copy_indices(pattern.offsets, IndicesMut::new(row_offsets, base.get()))?;
    Ok(pattern.nnz())
}
