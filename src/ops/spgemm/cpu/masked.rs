//! Masked sparse × sparse: sharing out the rows.

use super::kernels::masked::{Masked, MaskedSegments};
use super::kernels::segments::{DenseRow, SEGMENT};
use super::packed::Segmented;
use super::tuning::DENSE_WINDOW;
use crate::base::{Result, Scalar, Width, with_width};
use crate::device::{Cpu, Storage};
use crate::host::shared::Shared;
use crate::matrix::Target;
use crate::ops::common::cpu::rows::{Matrix, Rows};
use crate::ops::common::cpu::tuning::LENGTHS_TO_SEARCH;
use crate::ops::rearrange::contract::Marks;
use crate::ops::spgemm::contract::{MaskedKernel, Product};

/// A type of its own, since unlike other work space it is all zero between calls.
#[derive(Default)]
struct Places(Vec<u32>);

impl<T: Scalar> MaskedKernel<T, Cpu> for Cpu {
    fn masked_product(
        &self,
        product: Product<'_, T, Cpu>,
        mask: Target<'_, T, Cpu>,
    ) -> Result<Marks<Cpu>> {
        with_width!(mask.pattern.columns.wide, W => multiply::<T, W>(self, product, mask))
    }
}

pub(crate) fn multiply<T: Scalar, W: Width>(
    cpu: &Cpu,
    product @ Product { alpha, a, b, .. }: Product<'_, T, Cpu>,
    mask: Target<'_, T, Cpu>,
) -> Result<Vec<u32>> {
    let (pattern, mut all_marks) = (mask.pattern, cpu.zeros(mask.pattern.nnz())?);
    let (values, marks) = (Shared::new(mask.values.into_slice()), Shared::new(&mut all_marks));
    let terms = a.pattern.nnz().saturating_mul(1 + b.pattern.nnz() / b.pattern.rows.max(1));
    let team = cpu.team(terms.saturating_add(pattern.nnz() + pattern.rows));
    // Where the mask's rows are short, searching B for them skips most terms.
    let is_thin = pattern.nnz() / pattern.rows.max(1) * LENGTHS_TO_SEARCH < b.pattern.longest_row;
    let segmented =
        if is_thin { None } else { Segmented::where_they_pay::<W>(cpu, product.terms()) };
    let spread = segmented.as_ref().and_then(|it| it.spread::<T, W>(cpu, Matrix::new(b)));
    if let Some((segmented, spread)) = segmented.as_ref().zip(spread.as_ref()) {
        let mut states = cpu.states(team, |(sums, reached): &mut (DenseRow<T>, Vec<u8>)| {
            sums.reserve(cpu.memory, pattern.cols)?;
            cpu.memory.ensure_len(reached, pattern.cols.div_ceil(SEGMENT))
        })?;
        team.run_with(&mut states, team.tasks(), |(sums, reached), task| {
            // SAFETY: `ops` checked the shapes, and each row is one task's.
            unsafe {
                cpu.simd.run_up_to_avx2(MaskedSegments {
                    alpha,
                    a: Matrix::<T, W>::new(a),
                    b: segmented.with(spread),
                    mask: Rows::new(pattern),
                    rows: a.pattern.balanced_rows(team.tasks(), task),
                    sums: sums.sums(),
                    reached,
                    values,
                    marks,
                })
            };
        });
        return Ok(all_marks);
    }

    let width = if pattern.cols <= DENSE_WINDOW { pattern.cols } else { 0 };
    let mut states =
        cpu.states(team, |places: &mut Places| cpu.memory.ensure_len(&mut places.0, width))?;
    team.run_with(&mut states, team.tasks(), |places, task| {
        // SAFETY: `ops` checked the shapes, and each row is one task's.
        unsafe {
            cpu.simd.run_up_to_avx2(Masked {
                alpha,
                a: Matrix::<T, W>::new(a),
                b: Matrix::new(b),
                mask: Rows::new(pattern),
                rows: a.pattern.balanced_rows(team.tasks(), task),
                places: &mut places.0[..width],
                values,
                marks,
            })
        };
    });
    Ok(all_marks)
}
