//! Each row's largest magnitude.

use num_traits::{Float, Zero};

use super::repacked::Repacked;
use super::sliced::Sliced;
use crate::base::{Result, Scalar};
use crate::device::{Cpu, SpanMut};
use crate::matrix::StoredMatrix;
use crate::ops::common::cpu::long_rows::LongRows;
use crate::ops::spmm::contract::RowScalesKernels;

impl<T: Scalar> RowScalesKernels<T, Cpu> for Cpu {
    fn of_stored(&self, a: StoredMatrix<'_, T, Cpu>, to: SpanMut<'_, T, Cpu>) -> Result<()> {
        of_rows(self, a, None, to.into_slice());
        Ok(())
    }

    fn of_repacked(&self, a: &Repacked<T>, to: SpanMut<'_, T, Cpu>) -> Result<()> {
        of_rows(self, a.arranged(), a.sliced.as_ref(), to.into_slice());
        Ok(())
    }
}

fn of_rows<T: Scalar>(
    cpu: &Cpu,
    a: StoredMatrix<'_, T, Cpu>,
    sliced: Option<&Sliced>,
    to: &mut [T],
) {
    let (StoredMatrix { pattern, geometry, .. }, values) = (a, a.values.as_slice());
    let in_order = |row: usize| largest(values[pattern.row(row)].iter());
    if let Some(sliced) = sliced {
        let long = LongRows::new(pattern.offsets, pattern.longest_row);
        long.all().for_each(|row| to[row] = in_order(row));
        return sliced.summarise_rows(cpu, values, to, largest);
    }
    let (down, across) = geometry.block_strides();
    let in_blocks = |row: usize| {
        let (block_row, within) = (row / geometry.block_dim, row % geometry.block_dim);
        largest(pattern.row(block_row).flat_map(|entry| {
            let own = &values[entry * geometry.block_len() + within * down..];
            own.iter().step_by(across).take(geometry.width(pattern.columns.get(entry)))
        }))
    };
    cpu.team(values.len() + to.len()).run_chunks(to, |first, to| {
        for (row, to) in (first..).zip(to) {
            *to = if geometry.is_blocked() { in_blocks(row) } else { in_order(row) };
        }
    });
}

/// NaN is passed over, and a magnitude beyond the type's range counts as its largest number.
fn largest<'a, T: Scalar>(values: impl Iterator<Item = &'a T>) -> T {
    let zero = T::Real::zero();
    let found = values.fold(zero, |found, value| match value.re().abs() + value.im().abs() {
        bound if bound > found && T::IS_COMPLEX => found.max(value.re().hypot(value.im())),
        bound if bound > found => bound,
        _ => found,
    });
    T::from_parts(found.min(T::Real::max_value()), zero)
}
