//! Products of bytes, as dot products of 16-bit lines. Their sums are exact.

use std::ops::Range;

use super::tuning::PRODUCTS_PER_UNIT_OF_WORK;
use crate::base::Result;
use crate::device::cpu::memory::Scratch;
use crate::device::cpu::simd::{Isa, Kernel};
use crate::device::{Cpu, Storage};
use crate::host::ranges::pieces;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::tuning::ROWS_PER_STRIP;
use crate::ops::dense::contract::{Bytes, IntegerGemm};

/// So many products of at most 255² fit an `i32`.
const EXACT_TERMS: usize = 1 << 15;

/// Columns that share each load of A.
const ABREAST: usize = 4;

pub(super) fn multiply(cpu: &Cpu, call: IntegerGemm<'_, Cpu>) -> Result<()> {
    let IntegerGemm { alpha, a, b, beta, bias, mut c } = call;
    let ((rows, cols), inner, c) = (c.shape(), a.bytes.shape().1, Grid::writing(&mut c));
    let (mut a, mut b) =
        (centred(cpu, a)?, centred(cpu, Bytes { bytes: b.bytes.transpose(), ..b })?);
    let (a, b) = (&*a.as_mut_slice(), &*b.as_mut_slice());
    let bias =
        bias.map(|(span, (down, across))| Grid { origin: span.address().cast_mut(), down, across });
    // SAFETY: C and any bias have the element, and it is in one task's tile only.
    let finish = |row, column, sum: i64| unsafe {
        let old = if beta == 0.0 { 0.0 } else { beta * f64::from(*c.at(row, column)) };
        let bias = bias.map_or(0.0, |bias| f64::from(*bias.at(row, column)));
        *c.at(row, column) = (alpha * sum as f64 + old + bias).round_ties_even() as i32;
    };

    let across = cols.div_ceil(ROWS_PER_STRIP);
    let team = cpu.team((rows * cols).saturating_mul(inner + 64) / PRODUCTS_PER_UNIT_OF_WORK);
    team.run(rows.div_ceil(ROWS_PER_STRIP) * across, |tile| {
        let strip = |at: usize, len: usize| at * ROWS_PER_STRIP..len.min((at + 1) * ROWS_PER_STRIP);
        let (rows, columns) = (strip(tile / across, rows), strip(tile % across, cols));
        // SAFETY: the kernel checks its bounds.
        unsafe { cpu.simd.run(Dots { a, b, inner, rows, columns, finish: &finish }) };
    });
    Ok(())
}

/// The factor's values, row by row.
fn centred<'h>(
    cpu: &'h Cpu,
    Bytes { bytes, flip, zero }: Bytes<'_, Cpu>,
) -> Result<Scratch<'h, i16>> {
    let ((rows, cols), from) = (bytes.shape(), Grid::reading(bytes));
    let mut values = cpu.scratch::<i16>(rows * cols)?;
    let to = Grid { origin: values.as_mut_slice().as_mut_ptr(), down: cols, across: 1 };
    let centre = |byte: u8, to: &mut i16| *to = i16::from(byte ^ flip) - i16::from(zero);
    // SAFETY: both have the shape, and the ranges are disjoint.
    cpu.team(rows * cols).run_ranges(rows, |rows| unsafe { to.update(from, rows, cols, centre) });
    Ok(values)
}

struct Dots<'a> {
    a: &'a [i16],
    b: &'a [i16],
    inner: usize,
    rows: Range<usize>,
    columns: Range<usize>,
    finish: &'a dyn Fn(usize, usize, i64),
}

impl Kernel for Dots<'_> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, _: S) {
        let Self { a, b, inner, .. } = self;
        for columns in pieces(self.columns, ABREAST) {
            for row in self.rows.clone() {
                let mut totals = [0; ABREAST];
                for terms in pieces(0..inner, EXACT_TERMS) {
                    let left = &a[row * inner..][terms.clone()];
                    let right: [_; ABREAST] = std::array::from_fn(|at| {
                        &b[(columns.start + at).min(columns.end - 1) * inner + terms.start..]
                            [..left.len()]
                    });
                    let mut sums = [0i32; ABREAST];
                    for (term, &factor) in left.iter().enumerate() {
                        for (sum, right) in sums.iter_mut().zip(right) {
                            *sum = sum.wrapping_add(i32::from(factor) * i32::from(right[term]));
                        }
                    }
                    totals.iter_mut().zip(sums).for_each(|(total, sum)| *total += i64::from(sum));
                }
                columns
                    .clone()
                    .zip(totals)
                    .for_each(|(column, sum)| (self.finish)(row, column, sum));
            }
        }
    }
}
