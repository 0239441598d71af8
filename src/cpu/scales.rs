//! Finding each row's largest magnitude, and scaling dense rows by it.

use num_traits::{Float, Zero};

use super::Cpu;
use super::grid::Grid;
use super::long_rows::LongRows;
use super::spmm::Sliced;
use crate::matrix::{DenseMut, General};
use crate::scalar::Scalar;

pub(super) fn of_rows<T: Scalar>(
    cpu: &Cpu,
    a: General<'_, T, Cpu>,
    sliced: Option<&Sliced>,
    to: &mut [T],
) {
    let (General { pattern, geometry, .. }, values) = (a, a.values.as_slice());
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

pub(super) fn apply<T: Scalar>(cpu: &Cpu, scales: &[T], divides: bool, mut c: DenseMut<'_, T>) {
    let ((rows, cols), c) = (c.shape(), Grid::writing(&mut c));
    cpu.team(rows * cols).run_ranges(rows, |rows| {
        for (row, scale) in rows.map(|row| (row, scales[row].re())).filter(|it| !it.1.is_zero()) {
            let scaled = |part| if divides { part / scale } else { part * scale };
            for column in 0..cols {
                // SAFETY: the element is C's, and its row is this task's alone.
                let value = unsafe { &mut *c.at(row, column) };
                *value = T::from_parts(scaled(value.re()), scaled(value.im()));
            }
        }
    });
}
