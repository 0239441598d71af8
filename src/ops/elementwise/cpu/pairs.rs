//! Products, maxima and minima of two matrices' elements, from the script of their sum.

use super::script::{Choices, Script};
use super::{SumPlan, union};
use crate::base::{Result, Scalar, Width, needs_wide};
use crate::device::{Cpu, IndexBuffer};
use crate::host::shared::Shared;
use crate::matrix::{Pattern, PatternAndValues, StoredMatrix};

/// A script's `len` steps, 64 at a time: the bits of A, and those of B.
fn words(script: Script<'_>, len: usize) -> impl Iterator<Item = [u64; 2]> {
    (0..len).step_by(64).map(move |start| {
        let steps = u64::MAX >> (64 - (len - start).min(64));
        let word = |bits: &[u8]| *bits[start / 8..].first_chunk().expect("a script has slack");
        script.bits.map(|bits| u64::from_le_bytes(word(bits)) & steps)
    })
}

pub(super) fn choice<T: Scalar, W: Width, const LARGER: bool>(
    cpu: &Cpu,
    [a, b]: [StoredMatrix<'_, T, Cpu>; 2],
) -> Result<PatternAndValues<T, Cpu>> {
    let operands = [a, b].map(|it| it.values.as_slice());
    // SAFETY: the script is written from these patterns, and the kernel writes a value for each step.
    unsafe {
        union::<T, W>(cpu, [a.pattern, b.pattern], |script, values| {
            cpu.simd.run(Choices::<T, LARGER> { script, operands, values });
        })
    }
}

/// Before any place, the entries of both are those of A and of B, less those of their sum.
pub(super) fn product<T: Scalar, W: Width>(
    cpu: &Cpu,
    [a, b]: [StoredMatrix<'_, T, Cpu>; 2],
) -> Result<PatternAndValues<T, Cpu>> {
    let (plan, ends_in_sum) = SumPlan::new::<W>(cpu, [a.pattern, b.pattern])?;
    let (rows, nnz) = (a.pattern.rows, a.pattern.nnz() + b.pattern.nnz() - plan.nnz());
    let mut offsets = IndexBuffer::untouched(cpu.memory, rows + 1, W::WIDE || needs_wide(nnz))?;
    let (mut columns, mut values) =
        (cpu.memory.with_capacity::<W>(nnz)?, cpu.memory.with_capacity(nnz)?);
    let (to_offsets, to_columns, to_values) =
        (offsets.view_mut(), Shared::spare(&mut columns, nnz), Shared::spare(&mut values, nnz));
    let (own_columns, factors) =
        (a.pattern.columns.stored::<W>(), [a, b].map(|it| it.values.as_slice()));

    plan.for_each_piece(cpu, 1, |piece, script| {
        for row in piece.places.start.row + 1..=piece.places.end.row {
            let in_sum = piece.entries.start + ends_in_sum.view().get(row);
            let end = a.pattern.offsets.get(row) + b.pattern.offsets.get(row) - in_sum;
            // SAFETY: each row ends in one piece.
            unsafe { to_offsets.set(row, end) };
        }
        let mut next = script.first_entries;
        let mut position = next[0] + next[1] - piece.entries.start;
        for bits in words(script, piece.entries.len()) {
            let (mut both, is_alike) = (bits[0] & bits[1], bits[0] == bits[1]);
            while both != 0 {
                let (step, before) = (both.trailing_zeros(), (both - 1) & !both);
                let [in_a, in_b] = [0, 1].map(|side| {
                    next[side]
                        + if is_alike { step } else { (bits[side] & before).count_ones() } as usize
                });
                let column = W::new(own_columns[in_a].get() - a.pattern.columns.base);
                // SAFETY: the pieces' entries do not overlap.
                unsafe {
                    to_columns.write(position, column);
                    to_values.write(position, factors[0][in_a] * factors[1][in_b]);
                }
                (position, both) = (position + 1, both & (both - 1));
            }
            next = [0, 1].map(|side| next[side] + bits[side].count_ones() as usize);
        }
    });
    let longest_row = a.pattern.longest_row.min(b.pattern.longest_row);
    // SAFETY: the pieces wrote every entry, and each row is a part of one of A's, in its order.
    unsafe {
        columns.set_len(nnz);
        values.set_len(nnz);
        let columns = IndexBuffer::from_vec(columns);
        Ok((Pattern::from_valid(a.pattern.cols, longest_row, offsets, columns), values))
    }
}
