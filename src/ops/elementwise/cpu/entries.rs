//! Marking and scaling single entries.

use crate::base::{Result, Scalar};
use crate::device::{Cpu, Span, Storage};
use crate::matrix::Target;
use crate::ops::elementwise::contract::EntryKernels;
use crate::ops::rearrange::cpu::select::for_each_entry;

impl<T: Scalar> EntryKernels<T, Cpu> for Cpu {
    fn mark_above(&self, values: Span<'_, T, Cpu>, tolerance: f64) -> Result<Vec<u32>> {
        let values = values.as_slice();
        let mut marks = self.zeros(values.len())?;
        self.team(values.len()).run_chunks(&mut marks, |first, marks| {
            for (mark, value) in marks.iter_mut().zip(&values[first..]) {
                let value = value.to_complex64();
                let size = if T::IS_COMPLEX { value.norm() } else { value.re.abs() };
                *mark = (size > tolerance || value.is_nan()).into();
            }
        });
        Ok(marks)
    }

    fn scale_entries(
        &self,
        a: Target<'_, T, Cpu>,
        factors: Span<'_, T, Cpu>,
        by_rows: bool,
    ) -> Result<()> {
        for_each_entry(self, a.pattern, a.values.into_slice(), |(row, column), _, value| {
            *value = value.scaled(factors.as_slice()[if by_rows { row } else { column }]);
        });
        Ok(())
    }
}
