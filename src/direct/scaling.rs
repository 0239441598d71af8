//! Scaling rows and columns, so that each has its largest entry near one. Thresholds then mean the
//! same in every equation. The scales are powers of two, which change no digit.

use num_traits::{Float, Zero};

use super::rows::{Rows, extent, larger};
use crate::base::{Result, Scalar, magnitude};
use crate::device::Cpu;
use crate::host::limit::Memory;
use crate::ops::frontal::contract::Pivoting;
use crate::ops::frontal::source::Source;

/// Each sweep over a symmetric matrix halves the exponents that are left, so few are ever needed.
const MOST_SWEEPS: usize = 16;

/// A row with so many times the average number of entries is a hub.
const HUB: usize = 20;

/// The factors of the rows, and of the columns. A definite matrix keeps only those of the rows.
pub(super) struct Scales(pub [Vec<f64>; 2]);

/// For the nearest whole exponent at which both it and its reciprocal are normal.
#[inline]
pub(super) fn power_of_two(exponent: f64) -> f64 {
    f64::from_bits(((exponent.clamp(-1022.0, 1022.0) + 1023.5) as u64) << 52)
}

/// The whole part of the logarithm, or zero for zero.
#[inline]
pub(super) fn exponent_of(size: f64) -> f64 {
    if size == 0.0 { 0.0 } else { (size.to_bits() >> 52) as f64 - 1023.0 }
}

/// Whether all the scales lie within this share of the exponents that `T` has.
pub(super) fn are_in_range<T: Scalar>(sides: [&[f64]; 2], share: f64) -> bool {
    let tiniest = magnitude(T::from_parts(T::Real::min_positive_value(), Zero::zero()));
    let least = power_of_two(share * exponent_of(tiniest));
    let range = least..=least.recip();
    sides.iter().all(|side| side.iter().all(|it| range.contains(it)))
}

impl Scales {
    pub fn ones(memory: Memory, n: usize, pivoting: Pivoting) -> Result<Self> {
        let ones = |len| memory.collect(std::iter::repeat_n(1.0, len));
        Ok(Self([ones(n)?, ones(if pivoting == Pivoting::Definite { 0 } else { n })?]))
    }

    #[inline]
    pub fn sides(&self) -> [&[f64]; 2] {
        let [rows, columns] = &self.0;
        [rows, if columns.is_empty() { rows } else { columns }]
    }

    #[inline]
    pub fn applied_to<'a, T>(&'a self, a: Rows<'a, T>) -> Source<'a, T> {
        Source { pattern: a.pattern, values: a.values, scales: self.sides() }
    }

    /// Gives each row and its column the geometric mean of their scales.
    pub fn make_symmetric(&mut self) {
        let [rows, columns] = &mut self.0;
        for (row, column) in rows.iter_mut().zip(columns) {
            *row = power_of_two((exponent_of(*row) + exponent_of(*column)) / 2.0);
            *column = *row;
        }
    }

    /// Adapts the scales that a matching has `planned` for the columns to the values that are to be factorised.
    pub fn balance<T: Scalar>(
        &mut self,
        cpu: &Cpu,
        a: Rows<'_, T>,
        pivoting: Pivoting,
        planned: Option<&[f64]>,
    ) {
        let [rows, columns] = &mut self.0;
        match planned {
            Some(planned) => columns.copy_from_slice(planned),
            None => columns.fill(1.0),
        }
        // Elimination gathers a hub's entries into a few, which would then outweigh every pivot. So a
        // hub is measured by their sum.
        let is_hub = |row: usize| a.pattern[row].len() * a.len() > HUB * a.values.len();
        let sum = |row, columns: &[f64]| {
            a.row(row).map(|(column, value)| magnitude(value) * columns[column]).sum::<f64>()
        };
        match pivoting {
            Pivoting::Definite => {
                a.fill_rows(cpu, rows, |row| {
                    power_of_two(-exponent_of(magnitude(a.diagonal(row))) / 2.0)
                });
            }
            Pivoting::General => {
                a.fill_rows(cpu, rows, |row| {
                    let size =
                        if is_hub(row) { sum(row, columns) } else { a.peak(row, |it| columns[it]) };
                    power_of_two(-exponent_of(size))
                });
                columns.fill(0.0);
                a.entries().for_each(|(row, column, value)| {
                    columns[column] = larger(columns[column], extent(value) * rows[row])
                });
                columns.iter_mut().for_each(|peak| *peak = power_of_two(-exponent_of(*peak)));
            }
            Pivoting::Hermitian | Pivoting::Symmetric => {
                for _ in 0..MOST_SWEEPS {
                    a.fill_rows(cpu, rows, |row| {
                        let excess = exponent_of(a.peak(row, |it| columns[it]) * columns[row]);
                        power_of_two(exponent_of(columns[row]) - f64::from(excess as i32 / 2))
                    });
                    if rows == columns {
                        break;
                    }
                    columns.copy_from_slice(rows);
                }
                for hub in (0..a.len()).filter(|&row| is_hub(row)) {
                    rows[hub] = power_of_two(-exponent_of(sum(hub, columns)));
                }
                columns.copy_from_slice(rows);
            }
        }
    }
}
