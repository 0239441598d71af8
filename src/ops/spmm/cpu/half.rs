//! Sparse × dense in half precision. Rows of whole vectors are converted in registers, and any other
//! operands in work space, for the `f32` kernels.

use std::ops::Range;

use bytemuck::Zeroable;

use super::Multiplied;
use crate::base::{Lanes, Result, Value, Width, with_width};
use crate::device::Cpu;
use crate::device::cpu::simd::{Isa, Kernel, halves};
use crate::matrix::StoredMatrix;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::long_rows::LongRows;
use crate::ops::common::cpu::rows::Rows;
use crate::ops::common::cpu::tuning::{COLUMNS_PER_UNIT_OF_WORK, PREFETCH_SUMMANDS};
use crate::ops::common::cpu::{prefetch, unrolled};
use crate::ops::dense::cpu::widened::Widened;
use crate::ops::spmm::contract::Spmm;

fn multiply<H: Value<Wide = f32>>(cpu: &Cpu, mut call: Spmm<'_, H, Cpu>) -> Result<()> {
    let (pattern, cols) = (call.a.pattern, call.c.shape().1);
    let suits_registers = cols.is_multiple_of(8)
        && call.alpha != 0.0
        && !call.a.geometry.is_blocked()
        && call.b.has_plain_rows()
        && call.c.view().has_plain_rows()
        && LongRows::new(pattern.offsets, pattern.longest_row).all().next().is_none();
    if !suits_registers {
        return multiply_widened(cpu, call);
    }
    let (alpha, beta, values) = (call.alpha, call.beta, call.a.values.as_slice());
    let (b, c) = (Grid::reading(call.b), Grid::writing(&mut call.c));
    let team =
        cpu.team((values.len() + pattern.rows).saturating_mul(cols) / COLUMNS_PER_UNIT_OF_WORK);
    team.run(team.tasks(), |part| {
        with_width!(pattern.columns.wide, W => {
            let (a, rows) = (Rows::<W>::new(pattern), pattern.balanced_rows(team.tasks(), part));
            let kernel = InRegisters { alpha, a, values, b, beta, c, rows, cols };
            // SAFETY: `ops` checked the shapes, the parts are disjoint, and the vectors fit the rows.
            unsafe {
                if cols.is_multiple_of(16) { cpu.simd.run(kernel) } else { cpu.simd.run_up_to_avx2(kernel) }
            }
        });
    });
    Ok(())
}

/// Invariant: the shapes fit, the rows of B and C are `cols` contiguous elements that make whole
/// vectors, and these `rows` of C are this task's alone.
struct InRegisters<'a, H, W> {
    alpha: f32,
    a: Rows<'a, W>,
    values: &'a [H],
    b: Grid<H>,
    beta: f32,
    c: Grid<H>,
    rows: Range<usize>,
    cols: usize,
}

impl<H: Value<Wide = f32>, W: Width> Kernel for InRegisters<'_, H, W> {
    #[inline(always)]
    unsafe fn run<S: Isa>(self, simd: S) {
        for row in self.rows.clone() {
            let mut first = 0;
            while first < self.cols {
                // SAFETY: the invariant, and so many vectors are left.
                first += unsafe {
                    match (self.cols - first) / halves::lanes::<S>() {
                        8.. => self.multiply_panel::<S, 8>(simd, row, first),
                        4.. => self.multiply_panel::<S, 4>(simd, row, first),
                        2.. => self.multiply_panel::<S, 2>(simd, row, first),
                        _ => self.multiply_panel::<S, 1>(simd, row, first),
                    }
                };
            }
        }
    }
}

impl<H: Value<Wide = f32>, W: Width> InRegisters<'_, H, W> {
    /// Does `N` vectors of a row from column `first` on, and returns their width.
    #[inline(always)]
    unsafe fn multiply_panel<S: Isa, const N: usize>(
        &self,
        simd: S,
        row: usize,
        first: usize,
    ) -> usize {
        let (&Self { a, values, b, c, .. }, lanes) = (self, halves::lanes::<S>());
        let mut sums = [S::f32s::zeroed(); N];
        // SAFETY: the caller's promise.
        unsafe {
            for entry in a.range(row) {
                let later =
                    b.at(a.column((entry + PREFETCH_SUMMANDS).min(values.len() - 1)), first);
                unrolled!(for line in 0..(N * size_of::<S::f32s>() / 2).div_ceil(64) => {
                    prefetch(later.wrapping_byte_add(64 * line))
                });
                let (factor, from) =
                    (halves::splat(simd, values[entry]), b.at(a.column(entry), first));
                unrolled!(for at in 0..N => {
                    let term = halves::load(simd, from.add(at * lanes));
                    sums[at] = f32::times_plus(simd, factor, term, sums[at])
                });
            }
            for (at, sum) in sums.into_iter().enumerate() {
                let to = c.at(row, first + at * lanes);
                let mut new = f32::times(simd, sum, f32::splat(simd, self.alpha));
                if self.beta != 0.0 {
                    new = f32::times_plus(
                        simd,
                        f32::splat(simd, self.beta),
                        halves::load(simd, to),
                        new,
                    );
                }
                halves::store(simd, to, new);
            }
        }
        N * lanes
    }
}

fn multiply_widened<H: Value<Wide = f32>>(cpu: &Cpu, call: Spmm<'_, H, Cpu>) -> Result<()> {
    let Spmm { alpha, a: StoredMatrix { pattern, geometry, values }, b, beta, c } = call;
    let (values, b) =
        (Widened::new(cpu, alpha, values.as_slice().into())?, Widened::new(cpu, alpha, b)?);
    let (a, mut sums) = (
        StoredMatrix { pattern, geometry, values: values.view().span },
        Widened::new(cpu, beta, c.view())?,
    );
    f32::multiply(cpu, Spmm { alpha, a, b: b.view(), beta, c: sums.view_mut() })?;
    sums.narrow_into(cpu, c);
    Ok(())
}

impl Multiplied for half::f16 {
    fn multiply(cpu: &Cpu, call: Spmm<'_, Self, Cpu>) -> Result<()> {
        multiply(cpu, call)
    }
}

impl Multiplied for half::bf16 {
    fn multiply(cpu: &Cpu, call: Spmm<'_, Self, Cpu>) -> Result<()> {
        multiply(cpu, call)
    }
}
