//! The sizes and weights of a level's rows.

use super::super::contract::RowWeights;
use super::super::rules::{DOMINANCE, MARGIN};
use crate::base::{Result, Scalar, magnitude, real};
use crate::device::Cpu;
use crate::matrix::Csr;
use crate::ops::common::cpu::growing::{element, entries, for_each_row};

pub(super) fn diagonal_sizes<T: Scalar>(cpu: &Cpu, a: &Csr<T>) -> Result<Option<Vec<f64>>> {
    // A negative size marks a faulty row.
    let sizes = for_each_row(cpu, a, |row| {
        let size = magnitude(element(a, row, row));
        let is_sound =
            |value: T| value.to_complex64().is_finite() & (size > 0.0 || value.is_zero());
        if entries(a, row).fold(true, |all, it| all & is_sound(it.1)) { size } else { -1.0 }
    })?;
    Ok(sizes.iter().all(|&size| size >= 0.0).then_some(sizes))
}

/// The units of columns beyond the rows are not known, so the given ones are kept then.
pub(super) fn row_weights<T: Scalar>(
    cpu: &Cpu,
    a: &Csr<T>,
    gross: &[f64],
    noise: f64,
) -> Result<RowWeights<T>> {
    let units = for_each_row(cpu, a, |row| match magnitude(element(a, row, row)) {
        size if size > noise * gross[row] && size.is_normal() => size.sqrt().recip(),
        _ => 0.0,
    })?;
    let shares = for_each_row(cpu, a, |row| {
        let [plain, balanced] = entries(a, row).fold([0.0; 2], |sums, (column, value)| {
            let size = magnitude(value) * units[row];
            [sums[0] + size, sums[1] + size * units.get(column).unwrap_or(&0.0)]
        });
        [plain * units[row], balanced]
    })?;
    let damping = |kind: usize| shares.iter().map(|it| it[kind].max(1.0).recip()).sum::<f64>();
    let kind = usize::from(a.shape().0 == a.shape().1 && damping(1) > MARGIN * damping(0));
    let reciprocals = for_each_row(cpu, a, |row| element(a, row, row) * real(shares[row][kind]))?;
    let weights =
        for_each_row(cpu, a, |row| reciprocals[row].safe_reciprocal().unwrap_or(T::zero()))?;
    Ok(RowWeights { weights, reciprocals })
}

pub(super) fn coarse_gross<T: Scalar>(
    cpu: &Cpu,
    [p, adjoint]: [&Csr<T>; 2],
    gross: &[f64],
) -> Result<Vec<f64>> {
    let shares = for_each_row(cpu, p, |row| gross[row] * sum_of_sizes(p, row))?;
    for_each_row(cpu, adjoint, |row| {
        entries(adjoint, row).map(|(fine, weight)| magnitude(weight) * shares[fine]).sum()
    })
}

#[inline(always)]
fn sum_of_sizes<T: Scalar>(a: &Csr<T>, row: usize) -> f64 {
    entries(a, row).map(|(_, value)| magnitude(value)).sum()
}

/// Whether smoothing leaves no error at an unknown, so that coarse levels can pass it over.
#[inline(always)]
pub(super) fn is_settled<T: Scalar>(a: &Csr<T>, row: usize) -> bool {
    let sum = sum_of_sizes(a, row);
    magnitude(element(a, row, row)) >= DOMINANCE * sum.max(1.0) || sum == 0.0
}
