//! Sparse + sparse on the CPU: the analysis writes a script of who has each entry, which the rest
//! follows.

mod entries;
mod pairs;
mod script;
mod tuning;

use std::mem::MaybeUninit;
use std::ops::Range;

use super::contract::{ElementwiseBackend, EntryKernels, Pairing, Sum, SumKernels};
use crate::base::{Result, Scalar, Width, needs_wide, with_width};
use crate::device::{Cpu, IndexBuffer};
use crate::host::ranges::partition_point;
use crate::host::shared::Shared;
use crate::matrix::{Pattern, PatternAndValues, PatternRef, StoredMatrix, Target};
use crate::ops::common::cpu::blocks::{Blocks, update_block};
use crate::ops::common::cpu::rows::Rows;
use crate::ops::common::cpu::sample;
use crate::ops::common::precompiled;
use script::{Columns, Compare, Place, SCRIPT_SLACK, Script, Values};
use tuning::{SHORT_SUM, SUM_PIECE};

pub(crate) struct SumPlan {
    pieces: Vec<Piece>,
    /// Each piece's bits for A, and then for B.
    bits: Vec<u8>,
}

struct Piece {
    places: Range<Place>,
    bytes: Range<usize>,
    /// Its entries in the sum.
    entries: Range<usize>,
}

type Patterns<'a> = [PatternRef<'a, Cpu>; 2];

impl<T: Scalar> SumKernels<T, Cpu> for Cpu {
    fn sum_values(
        &self,
        plan: &SumPlan,
        sum: Sum<'_, T, Cpu>,
        c: Target<'_, T, Cpu>,
    ) -> Result<()> {
        values(self, plan, sum, c);
        Ok(())
    }

    fn fused_sum(&self, sum: Sum<'_, T, Cpu>) -> Result<PatternAndValues<T, Cpu>> {
        with_width!(sum.a.pattern.columns.wide, W => {
            let write = |script: Script<'_>, to: &mut _| write_values(self, sum, script, to);
            // SAFETY: the kernel writes a value for each step of the script.
            unsafe { union::<T, W>(self, [sum.a.pattern, sum.b.pattern], write) }
        })
    }

    fn pair(
        &self,
        pairing: Pairing,
        operands: [StoredMatrix<'_, T, Cpu>; 2],
    ) -> Result<PatternAndValues<T, Cpu>> {
        with_width!(operands[0].pattern.columns.wide, W => match pairing {
            Pairing::Product => pairs::product::<T, W>(self, operands),
            Pairing::Larger => pairs::choice::<T, W, true>(self, operands),
            Pairing::Smaller => pairs::choice::<T, W, false>(self, operands),
        })
    }
}

impl ElementwiseBackend for Cpu {
    type SumPlan = SumPlan;

    fn sum_pattern(
        &self,
        a: PatternRef<'_, Self>,
        b: PatternRef<'_, Self>,
    ) -> Result<(Pattern<Self>, SumPlan)> {
        with_width!(a.columns.wide, W => pattern::<W>(self, [a, b]))
    }

    fn sum_kernels<T: Scalar>(&self) -> &dyn SumKernels<T, Self> {
        precompiled!(self, SumKernels<T: Scalar>)
    }

    fn entry_kernels<T: Scalar>(&self) -> &dyn EntryKernels<T, Self> {
        precompiled!(self, EntryKernels<T: Scalar>)
    }
}

/// The place that about so many entries and rows come before. It may lie within a row, but never
/// between two entries of one column.
fn place_after([a, b]: Patterns<'_>, weight: usize) -> Place {
    let before = |row| a.offsets.get(row) + b.offsets.get(row) + row;
    let row = partition_point(0..a.rows, |row| before(row + 1) <= weight);
    if row == a.rows {
        return Place { row, entries: [a.nnz(), b.nnz()] };
    }
    let entries = |column| [a, b].map(|it| it.columns.lower_bound(it.row(row), column));
    let is_early = |column| entries(column).iter().sum::<usize>() + row < weight;
    Place { row, entries: entries(partition_point(0..a.cols, is_early)) }
}

impl SumPlan {
    /// Also returns the row offsets, each counted from the start of the piece in which its row ends.
    fn new<W: Width>(cpu: &Cpu, patterns: Patterns<'_>) -> Result<(Self, IndexBuffer<Cpu>)> {
        let [a, b] = patterns;
        let (entries, mut bytes) = (a.nnz() + b.nnz(), 0);
        let mut offsets = IndexBuffer::zeros(cpu, a.rows + 1, W::WIDE || needs_wide(entries))?;
        let mut start = Place { row: 0, entries: [0; 2] };
        let mut pieces =
            cpu.memory.collect((0..(entries + a.rows).div_ceil(SUM_PIECE)).map(|number| {
                let end = place_after(patterns, (number + 1) * SUM_PIECE);
                let most = end.entries[0] + end.entries[1] - start.entries[0] - start.entries[1];
                let first_byte = bytes;
                bytes += 2 * (most / 8 + SCRIPT_SLACK);
                Piece {
                    places: std::mem::replace(&mut start, end)..end,
                    bytes: first_byte..bytes,
                    entries: 0..0,
                }
            }))?;

        let is_regular = patterns.iter().all(|&pattern| sample::is_regular::<W>(pattern));
        let has_short_rows = !is_regular && a.longest_row + b.longest_row <= SHORT_SUM;
        let mut bits = cpu.memory.zeros(bytes)?;
        let (to_bits, to_offsets) = (Shared::new(&mut bits), offsets.view_mut());
        cpu.team(entries + a.rows).run_each(&mut pieces, |_, piece| {
            // SAFETY: the pieces' bytes do not overlap.
            let own = unsafe { to_bits.slice(piece.bytes.clone()) };
            let compare = Compare {
                patterns: patterns.map(Rows::<W>::new),
                places: piece.places.clone(),
                is_regular,
                bits: own.split_at_mut(piece.bytes.len() / 2).into(),
                offsets: &to_offsets,
                len: &mut piece.entries.end,
            };
            // SAFETY: the piece's places lie in both patterns, and its bits and offsets are its own.
            unsafe { if has_short_rows { compare.one_by_one() } else { cpu.simd.run(compare) } }
        });
        let mut total = 0;
        for Piece { entries, .. } in &mut pieces {
            *entries = total..total + entries.len();
            total = entries.end;
        }
        Ok((Self { pieces, bits }, offsets))
    }

    fn nnz(&self) -> usize {
        self.pieces.last().map_or(0, |last| last.entries.end)
    }

    fn for_each_piece(
        &self,
        cpu: &Cpu,
        block_len: usize,
        task: impl Fn(&Piece, Script<'_>) + Sync,
    ) {
        let rows = self.pieces.last().map_or(0, |last| last.places.end.row);
        cpu.team(self.nnz() * block_len + rows).run(self.pieces.len(), |number| {
            let piece = &self.pieces[number];
            let bits = self.bits[piece.bytes.clone()].split_at(piece.bytes.len() / 2).into();
            task(piece, Script { bits, first_entries: piece.places.start.entries });
        });
    }

    /// Writes the columns and completes the offsets. Each piece then goes to `also`.
    fn finish<W: Width>(
        &self,
        cpu: &Cpu,
        [a, b]: Patterns<'_>,
        mut offsets: IndexBuffer<Cpu>,
        also: impl Fn(&Piece, Script<'_>) + Sync,
    ) -> Result<Pattern<Cpu>> {
        let mut all_columns = cpu.memory.with_capacity::<W>(self.nnz())?;
        let (to_columns, to_offsets) =
            (Shared::spare(&mut all_columns, self.nnz()), offsets.view_mut());
        self.for_each_piece(cpu, 1, |piece, script| {
            let ended_rows = piece.places.start.row + 1..piece.places.end.row + 1;
            // SAFETY: each entry is in one piece, and each row ends in one.
            let columns = unsafe {
                to_offsets.increase(ended_rows, piece.entries.start);
                to_columns.slots(piece.entries.clone())
            };
            // SAFETY: the script was written from these patterns, and has as many steps as `columns` has room.
            unsafe { cpu.simd.run(Columns { script, patterns: [a, b].map(Rows::new), columns }) };
            also(piece, script);
        });
        // SAFETY: the pieces wrote every entry.
        unsafe { all_columns.set_len(self.nnz()) };
        let longest_row = (a.longest_row + b.longest_row).min(a.cols);
        // SAFETY: each row is the merge of two sorted rows.
        Ok(unsafe {
            Pattern::from_valid(a.cols, longest_row, offsets, IndexBuffer::from_vec(all_columns))
        })
    }
}

fn pattern<W: Width>(cpu: &Cpu, patterns: Patterns<'_>) -> Result<(Pattern<Cpu>, SumPlan)> {
    let (plan, offsets) = SumPlan::new::<W>(cpu, patterns)?;
    Ok((plan.finish::<W>(cpu, patterns, offsets, |_, _| {})?, plan))
}

fn write_values<T: Scalar>(
    cpu: &Cpu,
    sum: Sum<'_, T, Cpu>,
    script: Script<'_>,
    values: &mut [MaybeUninit<T>],
) {
    let summands = [(sum.alpha, sum.a.values.as_slice()), (sum.beta, sum.b.values.as_slice())];
    // SAFETY: `ops` checked that the summands have the patterns that the script was written from.
    unsafe { cpu.simd.run(Values { script, summands, values }) };
}

fn values<T: Scalar>(cpu: &Cpu, plan: &SumPlan, sum: Sum<'_, T, Cpu>, c: Target<'_, T, Cpu>) {
    if c.geometry.is_blocked() {
        return block_values(cpu, plan, sum, c);
    }
    let to_values = Shared::new(c.values.into_slice());
    plan.for_each_piece(cpu, 1, |piece, script| {
        // SAFETY: each entry is in one piece, and the kernel writes only values.
        write_values(cpu, sum, script, unsafe { to_values.slots(piece.entries.clone()) });
    });
}

fn block_values<T: Scalar>(cpu: &Cpu, plan: &SumPlan, sum: Sum<'_, T, Cpu>, c: Target<'_, T, Cpu>) {
    let (a, b, geometry) = (Blocks::new(sum.a), Blocks::new(sum.b), c.geometry);
    let (len, to_values) = (geometry.block_len(), Shared::new(c.values.into_slice()));
    plan.for_each_piece(cpu, len, |piece, script| {
        let mut row = piece.places.start.row;
        for (entry, [in_a, in_b]) in piece.entries.clone().zip(script.sources()) {
            while c.pattern.row(row).end <= entry {
                row += 1;
            }
            // SAFETY: each entry is in one piece.
            let block = unsafe { to_values.slice(entry * len..(entry + 1) * len) };
            let (left, right) = (in_a.map(|at| a.block(at)), in_b.map(|at| b.block(at)));
            let size = (geometry.height(row), geometry.width(c.pattern.columns.get(entry)));
            update_block(block, geometry.block_strides(), size, |row, column, _| {
                let left = left.map_or(-T::zero(), |it| it.get(row, column).scaled(sum.alpha));
                left + right.map_or(-T::zero(), |it| it.get(row, column).scaled(sum.beta))
            });
        }
    });
}

/// A matrix on the entries of either pattern.
///
/// # Safety
/// `write` must write every value that it is given room for, and nothing else.
unsafe fn union<T: Scalar, W: Width>(
    cpu: &Cpu,
    patterns: Patterns<'_>,
    write: impl Fn(Script<'_>, &mut [MaybeUninit<T>]) + Sync,
) -> Result<PatternAndValues<T, Cpu>> {
    let (plan, offsets) = SumPlan::new::<W>(cpu, patterns)?;
    cpu.memory.check_room(plan.nnz() as u128, size_of::<W>() + size_of::<T>())?;
    let mut values = cpu.memory.with_capacity(plan.nnz())?;
    let to_values = Shared::spare(&mut values, plan.nnz());
    let pattern = plan.finish::<W>(cpu, patterns, offsets, |piece, script| {
        // SAFETY: each entry is in one piece.
        write(script, unsafe { to_values.slots(piece.entries.clone()) });
    })?;
    // SAFETY: the pieces wrote every entry.
    unsafe { values.set_len(plan.nnz()) };
    Ok((pattern, values))
}
