//! A run of a prepared matrix's rows, and how it is cut into slices.

use std::ops::Range;

use super::kernels::slices::{Kind, SLICE, Slice};
use super::tuning::{
    AVERAGES_IN_A_WINDOW, ENTRIES_TO_GO_ABREAST, LEAST_WINDOW, LONGEST_GATHERED_ROW, NARROW_BYTES,
    ROWS_PER_USEFUL_SLICE, SLICE_WINDOW, WINDOW_ENTRIES,
};
use crate::base::Width;
use crate::device::Cpu;
use crate::device::cpu::simd::SimdLevel;
use crate::host::ranges::{partition_point, pieces};
use crate::matrix::PatternRef;
use crate::ops::common::cpu::long_rows::LongRows;
use crate::ops::common::cpu::rows::Rows;

pub(crate) struct Window {
    pub rows: Range<usize>,
    pub entries: Range<usize>,
    /// Whether each row is a slice of its own, in order. Then its values are those of CSR.
    pub is_plain: bool,
    /// Its part of the slices' columns.
    pub columns: Range<usize>,
    pub slices: Vec<Slice>,
}

/// Small or dense matrices get short windows, in a number that threads can share evenly.
fn window_height(a: PatternRef<'_, Cpu>) -> usize {
    let count = (a.rows / LEAST_WINDOW).max(a.nnz() / (WINDOW_ENTRIES / 8)).clamp(1, 16);
    let tallest = WINDOW_ENTRIES / (a.nnz() / a.rows.max(1)).max(1);
    a.rows.div_ceil(1 << count.ilog2()).min(tallest).clamp(1, SLICE_WINDOW).next_multiple_of(SLICE)
}

/// Makes slices of runs of shifted rows, and of the others as soon as enough of one length are met.
fn cut<W: Width>(a: PatternRef<'_, Cpu>, rows: Range<usize>, is_regular: bool) -> Vec<Slice> {
    let (pattern, mut next) = (Rows::<W>::new(a), rows.start);
    let mut slices = Vec::with_capacity(rows.len() / 4);
    let mut waiting = [([0u16; SLICE], 0u8); LONGEST_GATHERED_ROW + 1];
    while next < rows.end {
        // SAFETY: the rows exist.
        let (alike, shift) =
            unsafe { pattern.alike(next..if is_regular { rows.end } else { next + 1 }) };
        let (first, len) = ((next - rows.start) as u16, a.row(next).len() as u32);
        let shifted = (shift * alike.len() / SLICE * SLICE) as u16;
        for first in (first..first + shifted).step_by(SLICE) {
            let rows = std::array::from_fn(|lane| first + lane as u16);
            slices.push(Slice::new(rows, len, Kind::Shifted));
        }
        for row in first + shifted..first + alike.len() as u16 {
            let Some((rows, count)) = waiting.get_mut(len as usize) else {
                slices.push(Slice::new([row; SLICE], len, Kind::Single));
                continue;
            };
            rows[usize::from(*count)] = row;
            *count = (*count + 1) % SLICE as u8;
            if *count == 0 {
                slices.push(Slice::new(*rows, len, Kind::Gathered));
            }
        }
        next = alike.end;
    }
    for (len, (rows, count)) in (0..).zip(&waiting) {
        let single = |&row| Slice::new([row; SLICE], len, Kind::Single);
        slices.extend(rows[..usize::from(*count)].iter().map(single));
    }
    slices
}

impl Window {
    /// They have every row but the long ones, and no slices yet.
    pub fn all(a: PatternRef<'_, Cpu>) -> Vec<Self> {
        let (height, mut windows) = (window_height(a), Vec::new());
        let most = AVERAGES_IN_A_WINDOW * height * a.nnz().div_ceil(a.rows.max(1));
        LongRows::new(a.offsets, a.longest_row).for_each_run(0..a.rows, |run| {
            for mut rest in pieces(run, height) {
                while !rest.is_empty() {
                    let first = a.offsets.get(rest.start);
                    let fits = |row: usize| a.offsets.get(row + 1) - first <= most;
                    let rows = rest.start..partition_point(rest.start + 1..rest.end, fits);
                    let entries = first..a.offsets.get(rows.end);
                    rest.start = rows.end;
                    windows.push(Self {
                        rows,
                        entries,
                        is_plain: false,
                        columns: 0..0,
                        slices: Vec::new(),
                    });
                }
            }
        });
        windows
    }

    fn has_long_rows(&self) -> bool {
        self.entries.len() >= ENTRIES_TO_GO_ABREAST * self.rows.len()
    }

    /// Whether dense rows of so many bytes are better multiplied by a copy of its values in the
    /// order of CSR.
    pub fn wants_order(&self, level: SimdLevel, bytes: usize) -> bool {
        let goes_abreast = level == SimdLevel::Avx512 && self.has_long_rows();
        bytes > NARROW_BYTES && !goes_abreast && !self.is_plain
    }

    pub fn cut<W: Width>(&mut self, a: PatternRef<'_, Cpu>, is_regular: bool) {
        self.slices = cut::<W>(a, self.rows.clone(), is_regular);
        self.is_plain =
            !self.has_long_rows() && self.rows.len() < ROWS_PER_USEFUL_SLICE * self.slices.len();
        if self.is_plain {
            let single =
                |(own, row)| Slice::new([own; SLICE], a.row(row).len() as u32, Kind::Single);
            self.slices = (0..).zip(self.rows.clone()).map(single).collect();
        }
    }

    /// About the cycles that its slices take to multiply one column.
    #[cfg(target_arch = "x86_64")]
    pub fn cycles(&self) -> f64 {
        0.9 * self.columns.len() as f64 + 0.15 * self.entries.len() as f64 + self.rows.len() as f64
    }

    /// Writes for each row twice where its values start, plus one if they are a slice's width apart.
    pub fn locate_rows(&self, places: &mut [u32]) {
        let mut start = 0;
        for slice in &self.slices {
            for (lane, &row) in slice.rows[..slice.height()].iter().enumerate() {
                places[usize::from(row)] =
                    2 * (start + lane) as u32 + u32::from(slice.kind != Kind::Single);
            }
            start += slice.value_count();
        }
    }

    /// Writes all of `to`, from what `from` has for each entry: of all a slice's rows in turn, if it
    /// `takes_all`, or else of its first.
    pub fn interleave<P: Copy, Q>(
        &self,
        a: PatternRef<'_, Cpu>,
        takes_all: impl Fn(&Slice) -> bool,
        from: &[P],
        convert: impl Fn(P) -> Q,
        mut to: &mut [std::mem::MaybeUninit<Q>],
    ) {
        for slice in &self.slices {
            let len = slice.len as usize;
            let row = |lane: usize| {
                &from[a.offsets.get(self.rows.start + usize::from(slice.rows[lane]))..][..len]
            };
            let lanes = if takes_all(slice) { SLICE } else { 1 };
            let own = to.split_off_mut(..len * lanes).expect("sized for the slices");
            if lanes == 1 {
                own.iter_mut().zip(row(0)).for_each(|(to, &item)| _ = to.write(convert(item)));
                continue;
            }
            let rows: [&[P]; SLICE] = std::array::from_fn(row);
            for (step, to) in (0..len).zip(own.as_chunks_mut::<SLICE>().0) {
                to.iter_mut().zip(rows).for_each(|(to, row)| _ = to.write(convert(row[step])));
            }
        }
    }
}
