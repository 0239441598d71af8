//! Between a dense matrix and its elements that are not zero.

use std::ops::Range;

use crate::base::{Result, Scalar};
use crate::device::{Cpu, Indices, IndicesMut, SpanMut};
use crate::host::ranges::pieces;
use crate::host::shared::Shared;
use crate::matrix::{DenseMut, DenseRef, StoredMatrix};
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::tuning::ROWS_PER_STRIP;
use crate::ops::convert::contract::NonzeroKernels;

impl<T: Scalar> NonzeroKernels<T, Cpu> for Cpu {
    fn count_nonzeros(&self, a: DenseRef<'_, T>, counts: IndicesMut<'_, Cpu>) -> Result<()> {
        for_each_strip(self, a, |rows| {
            for (row, count) in rows.clone().zip(scan_strip(a, rows, |_, _, _, _| ())) {
                // SAFETY: the strips are disjoint.
                unsafe { counts.set(row, count) };
            }
        });
        Ok(())
    }

    fn list_nonzeros(
        &self,
        a: DenseRef<'_, T>,
        offsets: Indices<'_, Cpu>,
        columns: IndicesMut<'_, Cpu>,
        values: SpanMut<'_, T, Cpu>,
    ) -> Result<()> {
        let values = Shared::new(values.into_slice());
        for_each_strip(self, a, |rows| {
            scan_strip(a, rows, |row, rank, column, value| {
                let entry = offsets.get(row) + rank;
                // SAFETY: the offsets were counted from the same elements, so the entry is this row's.
                unsafe {
                    columns.set(entry, column);
                    values.write(entry, value);
                }
            });
        });
        Ok(())
    }

    fn place_entries(&self, a: StoredMatrix<'_, T, Cpu>, mut c: DenseMut<'_, T>) -> Result<()> {
        let (pattern, values, c) = (a.pattern, a.values.as_slice(), Grid::writing(&mut c));
        self.team(pattern.nnz()).run_ranges(pattern.rows, |rows| {
            for (row, entry) in rows.flat_map(|row| pattern.row(row).map(move |entry| (row, entry)))
            {
                // SAFETY: `ops` checked that C has A's shape, and the ranges are disjoint.
                unsafe { *c.at(row, pattern.columns.get(entry)) = values[entry] };
            }
        });
        Ok(())
    }
}

/// Shares out strips of rows, which serve either layout well.
fn for_each_strip<T: Scalar>(cpu: &Cpu, a: DenseRef<'_, T>, task: impl Fn(Range<usize>) + Sync) {
    let (rows, cols) = a.shape();
    cpu.team(rows * cols).run_ranges(rows, |rows| pieces(rows, ROWS_PER_STRIP).for_each(&task));
}

/// Calls `visit(row, rank within the row, column, value)`, and returns each row's count.
fn scan_strip<T: Scalar>(
    a: DenseRef<'_, T>,
    rows: Range<usize>,
    visit: impl Fn(usize, usize, usize, T),
) -> [usize; ROWS_PER_STRIP] {
    let mut counts = [0; ROWS_PER_STRIP];
    for column in 0..a.shape().1 {
        for (row, count) in rows.clone().zip(&mut counts) {
            if let Some(value) = a.get(row, column).filter(|value| !value.is_zero()) {
                visit(row, *count, column, value);
                *count += 1;
            }
        }
    }
    counts
}
