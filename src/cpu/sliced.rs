//! A prepared matrix's second copy, for products with one column.
//!
//! Rows of equal length are packed side by side, as in sliced ELLPACK but with no padding. That
//! makes the loops predictable, and inside a regular grid turns gathers into vector loads.

use super::Cpu;
use super::grid::Grid;
use super::kernels::product::is_shifted;
use super::kernels::slices::{Kind, SLICE, Slice, SlicedProduct};
use crate::engine::Spmm;
use crate::error::Result;
use crate::host::memory;
use crate::host::prefix;
use crate::host::shared::Shared;
use crate::host::team::balanced_part;
use crate::matrix::{General, PatternRef};
use crate::scalar::Scalar;
use crate::storage::{IndexBuffer, Indices, Plain};
use crate::tuning::SLICE_WINDOW;

/// A window's values start where its first row's do in CSR.
pub(crate) struct Sliced<T> {
    windows: Vec<Vec<Slice>>,
    /// Where each window's columns start.
    column_offsets: IndexBuffer<Cpu>,
    columns: Vec<u32>,
    values: Vec<T>,
}

impl<T: Scalar> Sliced<T> {
    /// `None` for blocks, which share their loads already, and for 64-bit columns.
    pub(super) fn new(cpu: &Cpu, a: General<'_, T, Cpu>) -> Result<Option<Self>> {
        let pattern = a.pattern;
        if a.geometry.is_blocked() || pattern.columns.wide {
            return Ok(None);
        }
        let team = cpu.team(pattern.nnz() + 8 * pattern.rows);
        let mut windows: Vec<_> =
            (0..pattern.rows).step_by(SLICE_WINDOW).map(|_| Vec::new()).collect();
        team.run_each(&mut windows, |window, slices| *slices = cut(pattern, window * SLICE_WINDOW));
        let offsets = prefix::offsets(team, windows.len(), false, |window| {
            windows[window]
                .iter()
                .map(|slice| slice.len as usize * slice.indexed_rows().len())
                .sum()
        })?;

        let mut columns = memory::zeros(offsets.total)?;
        let (to, starts) = (Shared::new(&mut columns), offsets.buffer.view());
        team.run(windows.len(), |window| {
            let (from, slices) = (pattern.columns.stored(), &windows[window]);
            // SAFETY: windows do not overlap.
            let to = unsafe { to.slice(starts.range(window)) };
            interleave(pattern.offsets, window, slices, Slice::indexed_rows, from, to);
        });
        let values = memory::zeros(pattern.nnz())?;
        let mut sliced = Self { windows, column_offsets: offsets.buffer, columns, values };
        sliced.take_values(cpu, a);
        Ok(Some(sliced))
    }

    pub(super) fn take_values(&mut self, cpu: &Cpu, a: General<'_, T, Cpu>) {
        let (from, to) = (a.values.as_slice(), Shared::new(&mut self.values));
        cpu.team(from.len()).run(self.windows.len(), |window| {
            let entries = entries_before(a.pattern, window)..entries_before(a.pattern, window + 1);
            // SAFETY: windows do not overlap.
            let to = unsafe { to.slice(entries) };
            interleave(a.pattern.offsets, window, &self.windows[window], Slice::all_rows, from, to);
        });
    }

    /// Multiplies if B is one contiguous column, and returns whether it is.
    pub(super) fn multiply(&self, cpu: &Cpu, call: &mut Spmm<'_, T, Cpu>) -> bool {
        let Spmm { alpha, a: General { pattern, .. }, b, beta, .. } = *call;
        let (x, y) = (Grid::reading(b), Grid::writing(&mut call.c));
        if b.shape().1 != 1 || x.down != 1 || b.conjugated || alpha.is_zero() {
            return false;
        }
        let team = cpu.team(pattern.nnz() + pattern.rows);
        let weight = |window| entries_before(pattern, window) + window * SLICE_WINDOW;
        team.run(team.tasks(), |task| {
            for window in balanced_part(self.windows.len(), weight, team.tasks(), task) {
                // `ops` checked the shapes, and passes the matrix that was sliced.
                cpu.simd.run_scalar(SlicedProduct {
                    alpha,
                    slices: &self.windows[window],
                    columns: &self.columns[self.column_offsets.view().get(window)..],
                    values: &self.values[entries_before(pattern, window)..],
                    x,
                    beta,
                    y: y.skip_rows(window * SLICE_WINDOW),
                });
            }
        });
        true
    }
}

fn entries_before(a: PatternRef<'_, Cpu>, window: usize) -> usize {
    a.offsets.get(a.rows.min(window * SLICE_WINDOW))
}

/// Takes a window's runs of shifted rows first, and then groups the others by length.
fn cut(a: PatternRef<'_, Cpu>, first_row: usize) -> Vec<Slice> {
    let columns_of = |row: u16| &a.columns.stored::<u32>()[a.row(first_row + usize::from(row))];
    let slice =
        |rows: [u16; SLICE], kind| Slice { rows, len: columns_of(rows[0]).len() as u32, kind };
    let rows: Vec<u16> = (0..SLICE_WINDOW.min(a.rows - first_row) as u16).collect();
    let (mut slices, mut others) = (Vec::new(), Vec::new());
    for run in rows.chunk_by(|&previous, &own| is_shifted(columns_of(previous), columns_of(own))) {
        let (whole, left) = run.as_chunks();
        // Empty rows count as shifted, and have no columns to move.
        slices.extend(whole.iter().map(|&rows| slice(rows, Kind::Shifted)));
        others.extend(left.iter().map(|&row| (columns_of(row).len(), row)));
    }
    others.sort_unstable();
    for alike in others.chunk_by(|left, right| left.0 == right.0) {
        let (whole, left) = alike.as_chunks::<SLICE>();
        slices.extend(whole.iter().map(|rows| slice(rows.map(|(_, row)| row), Kind::Gathered)));
        slices.extend(left.iter().map(|&(_, row)| slice([row; SLICE], Kind::Single)));
    }
    slices
}

/// Copies what `from` has for each entry of some `rows` of each slice, a row at a time in turn.
fn interleave<P: Plain>(
    offsets: Indices<'_, Cpu>,
    window: usize,
    slices: &[Slice],
    rows: fn(&Slice) -> &[u16],
    from: &[P],
    mut to: &mut [P],
) {
    for slice in slices {
        let lanes = rows(slice).len();
        let own = to.split_off_mut(..slice.len as usize * lanes).expect("sized for the slices");
        for (lane, &row) in rows(slice).iter().enumerate() {
            let entries = &from[offsets.range(window * SLICE_WINDOW + usize::from(row))];
            own.chunks_exact_mut(lanes).zip(entries).for_each(|(to, &item)| to[lane] = item);
        }
    }
}
