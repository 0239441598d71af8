//! Masked sparse × sparse: sharing out the rows.

use super::kernels::masked::Masked;
use super::tuning::DENSE_WINDOW;
use crate::base::{Result, Scalar, Width, with_width};
use crate::device::{Cpu, Storage};
use crate::host::shared::Shared;
use crate::matrix::Target;
use crate::ops::common::cpu::rows::{Matrix, Rows};
use crate::ops::rearrange::contract::Marks;
use crate::ops::spgemm::contract::{MaskedKernel, Product};

impl<T: Scalar> MaskedKernel<T, Cpu> for Cpu {
    fn masked_product(
        &self,
        product: Product<'_, T, Cpu>,
        mask: Target<'_, T, Cpu>,
    ) -> Result<Marks<Cpu>> {
        with_width!(mask.pattern.columns.wide, W => multiply::<T, W>(self, product, mask))
    }
}

fn multiply<T: Scalar, W: Width>(
    cpu: &Cpu,
    Product { alpha, a, b, .. }: Product<'_, T, Cpu>,
    mask: Target<'_, T, Cpu>,
) -> Result<Vec<u32>> {
    let (pattern, mut all_marks) = (mask.pattern, cpu.zeros(mask.pattern.nnz())?);
    let (values, marks) = (Shared::new(mask.values.into_slice()), Shared::new(&mut all_marks));
    let terms = a.pattern.nnz().saturating_mul(1 + b.pattern.nnz() / b.pattern.rows.max(1));
    let team = cpu.team(terms.saturating_add(pattern.nnz() + pattern.rows));
    let with_rows_of = |width| {
        let states = cpu.states(team, |row: &mut Vec<T>| cpu.memory.ensure_len(row, width));
        states.map(|states| (width, states))
    };
    // The product is only slower without a dense row.
    let (width, mut states) =
        with_rows_of(if pattern.cols <= DENSE_WINDOW { pattern.cols } else { 0 })
            .or_else(|_| with_rows_of(0))?;
    team.run_with(&mut states, team.tasks(), |row, task| {
        // SAFETY: `ops` checked the shapes, and each row is one task's.
        unsafe {
            cpu.simd.run_up_to_avx2(Masked {
                alpha,
                a: Matrix::<T, W>::new(a),
                b: Matrix::new(b),
                mask: Rows::new(pattern),
                rows: a.pattern.balanced_rows(team.tasks(), task),
                dense_row: &mut row[..width],
                values,
                marks,
            })
        };
    });
    Ok(all_marks)
}
