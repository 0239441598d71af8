//! Reducing each row or column. Every value becomes a share, and a line's shares are joined in order.

use std::ops::Add;

use super::magnitude;
use crate::base::{Plain, Result, Scalar, Width, cast, with_width};
use crate::device::{Cpu, Storage};
use crate::host::ranges::even_part;
use crate::host::shared::Shared;
use crate::matrix::StoredMatrix;
use crate::ops::common::cpu::rows::Matrix;
use crate::ops::dense::reductions::RESCALING;
use crate::ops::reduce::Reduction;

/// Columns are reduced in at most so many parts, each with a share for every column. Their number
/// depends on the matrix alone, and each has at least so many entries, and two for each column.
const MOST_PARTS: usize = 8;
const LEAST_PART: usize = 1 << 15;

/// 2⁴⁸⁰. The squares of magnitudes from its reciprocal up to it can be summed as they are.
const MODERATE: f64 = f64::from_bits((1023 + 480) << 52);

pub(super) fn reduce<T: Scalar>(
    cpu: &Cpu,
    how: Reduction,
    a: StoredMatrix<'_, T, Cpu>,
    by_columns: bool,
    to: &mut [T],
) -> Result<()> {
    let lines = Lines { cpu, a, by_columns, to };
    let real = |number: f64| T::from_complex64(number.into());
    match how {
        Reduction::Sum => lines.fold(cast::<T, T::Double>, Add::add, cast),
        Reduction::Count => lines.fold(|_| 1usize, Add::add, |count| real(count as f64)),
        Reduction::Norm1 => lines.fold(magnitude, Add::add, real),
        // Without a sign, numbers have the order of their bits, and NaN is above all.
        Reduction::NormInfinity => {
            lines.fold(|it| magnitude(it).to_bits(), u64::max, |it| real(f64::from_bits(it)))
        }
        Reduction::Norm2 => {
            let join = |all: [f64; 3], one: [f64; 3]| [0, 1, 2].map(|at| all[at] + one[at]);
            lines.fold(|it| squares(magnitude(it)), join, |sums| real(root(sums)))
        }
        Reduction::Max | Reduction::Min => {
            assert!(!T::IS_COMPLEX);
            let sign = if how == Reduction::Max { 1.0 } else { -1.0 };
            let len = if by_columns { a.pattern.rows } else { a.pattern.cols };
            let share = |value: T| [rank(sign * value.to_complex64().re), 1];
            let join = |all: [u64; 2], one: [u64; 2]| [all[0].max(one[0]), all[1] + one[1]];
            lines.fold(share, join, |[best, count]| {
                let is_full = count > 0 && count == len as u64;
                real(sign * from_rank(if is_full { best } else { best.max(rank(sign * 0.0)) }))
            })
        }
    }
}

/// Bits that have the order of the numbers, with NaN above all.
#[inline(always)]
fn rank(number: f64) -> u64 {
    let bits = number.to_bits();
    (bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)) | u64::from(number.is_nan()).wrapping_neg()
}

fn from_rank(rank: u64) -> f64 {
    f64::from_bits(rank ^ ((!rank as i64 >> 63) as u64 | 1 << 63))
}

/// A square among the tiny, the moderate or the huge ones, as in Blue's method (1978).
#[inline(always)]
fn squares(size: f64) -> [f64; 3] {
    match size {
        _ if size > MODERATE => [0.0, 0.0, (size / RESCALING).powi(2)],
        _ if size < MODERATE.recip() && size > 0.0 => [(size * RESCALING).powi(2), 0.0, 0.0],
        _ => [0.0, size * size, 0.0],
    }
}

#[inline(always)]
fn root([tiny, moderate, huge]: [f64; 3]) -> f64 {
    if tiny + huge == 0.0 || moderate.is_nan() {
        return moderate.sqrt();
    }
    (tiny.sqrt() / RESCALING).hypot(moderate.sqrt()).hypot(huge.sqrt() * RESCALING)
}

struct Lines<'a, T> {
    cpu: &'a Cpu,
    a: StoredMatrix<'a, T, Cpu>,
    by_columns: bool,
    to: &'a mut [T],
}

impl<T: Scalar> Lines<'_, T> {
    /// A share whose bits are zero must change nothing when it is joined.
    fn fold<Share: Plain>(
        self,
        share: impl Fn(T) -> Share + Sync,
        join: impl Fn(Share, Share) -> Share + Sync,
        finish: impl Fn(Share) -> T + Sync,
    ) -> Result<()> {
        let Self { cpu, a, by_columns, to } = self;
        let (values, StoredMatrix { pattern, .. }) = (a.values.as_slice(), a);
        let team = cpu.team(values.len() / 2 + to.len());
        if !by_columns {
            let to = Shared::new(to);
            team.run(team.tasks(), |part| {
                let own = pattern.balanced_rows(team.tasks(), part);
                // SAFETY: the parts are disjoint.
                for (row, to) in own.clone().zip(unsafe { to.slice(own) }) {
                    let shares = values[pattern.row(row)].iter().map(|&value| share(value));
                    *to = finish(shares.fold(Share::zeroed(), &join));
                }
            });
            return Ok(());
        }

        let cols = to.len();
        let parts = 1 << (values.len() / (2 * cols).max(LEAST_PART)).clamp(1, MOST_PARTS).ilog2();
        let mut shares = cpu.scratch::<Share>(parts * cols)?;
        let (shares, mut all) = (shares.as_mut_slice(), [const { None }; MOST_PARTS]);
        all.iter_mut().zip(shares.chunks_mut(cols.max(1))).for_each(|(it, own)| *it = Some(own));
        team.run_each(&mut all[..parts], |part, own| {
            with_width!(pattern.columns.wide, W => {
                let Some(own) = own else { return };
                own.fill(Share::zeroed());
                let (Matrix { rows, .. }, entries) =
                    (Matrix::<T, W>::new(a), even_part(values.len(), parts, part));
                for (column, &value) in rows.columns[entries.clone()].iter().zip(&values[entries]) {
                    let so_far = &mut own[column.get() - rows.base];
                    *so_far = join(*so_far, share(value));
                }
            })
        });
        team.run_chunks(to, |first, to| {
            for (column, to) in (first..).zip(to) {
                let others = (1..parts).map(|part| shares[part * cols + column]);
                *to = finish(others.fold(shares[column], &join));
            }
        });
        Ok(())
    }
}
