//! Summaries of a matrix on the CPU.

mod contest;
mod lines;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::Reduction;
use super::contract::{Contest, LineKernels, ReduceBackend};
use crate::base::{Result, Scalar, Width, with_width};
use crate::device::{Cpu, SpanMut};
use crate::matrix::{PatternRef, StoredMatrix};
use crate::ops::common::cpu::rows::Rows;
use crate::ops::common::precompiled;

impl ReduceBackend for Cpu {
    fn reach(&self, a: PatternRef<'_, Cpu>) -> Result<(usize, usize)> {
        let farthest = [0; 2].map(AtomicUsize::new);
        self.team(a.rows).run_ranges(a.rows, |own| {
            with_width!(a.columns.wide, W => {
                let (rows, mut reach) = (Rows::<W>::new(a), [0, 0]);
                for row in own {
                    // SAFETY: the row exists.
                    let (columns, diagonal) = (unsafe { rows.row(row) }, row + rows.base);
                    if let (Some(first), Some(last)) = (columns.first(), columns.last()) {
                        reach[0] = diagonal.saturating_sub(first.get()).max(reach[0]);
                        reach[1] = last.get().saturating_sub(diagonal).max(reach[1]);
                    }
                }
                farthest.iter().zip(reach).for_each(|(all, own)| _ = all.fetch_max(own, Relaxed));
            })
        });
        Ok(farthest.map(AtomicUsize::into_inner).into())
    }

    fn line_kernels<T: Scalar>(&self) -> &dyn LineKernels<T, Self> {
        precompiled!(self, LineKernels<T: Scalar>)
    }
}

impl<T: Scalar> LineKernels<T, Cpu> for Cpu {
    fn reduce_lines(
        &self,
        how: Reduction,
        a: StoredMatrix<'_, T, Cpu>,
        by_columns: bool,
        to: SpanMut<'_, T, Cpu>,
    ) -> Result<()> {
        lines::reduce(self, how, a, by_columns, to.into_slice())
    }

    fn is_mirrored(
        &self,
        a: StoredMatrix<'_, T, Cpu>,
        conjugates: bool,
        tolerance: f64,
    ) -> Result<bool> {
        let agrees = |value: T, image: T| {
            let image = if conjugates { image.conjugate() } else { image };
            value == image || magnitude(value - image) <= tolerance
        };
        Ok(with_width!(a.pattern.columns.wide, W => is_mirrored::<T, W>(self, a, agrees)))
    }

    fn contest(&self, call: Contest<'_, T, Cpu>) -> Result<()> {
        contest::run(self, call);
        Ok(())
    }
}

/// NaN if either part is.
#[inline(always)]
fn magnitude<T: Scalar>(value: T) -> f64 {
    match value.to_complex64() {
        value if !T::IS_COMPLEX => value.re.abs(),
        value if value.is_nan() => f64::NAN,
        value => value.norm(),
    }
}

/// Looks up the mirror image of each entry up to the diagonal. If those images are all the entries
/// beyond it, they need no look of their own.
fn is_mirrored<T: Scalar, W: Width>(
    cpu: &Cpu,
    a: StoredMatrix<'_, T, Cpu>,
    agrees: impl Fn(T, T) -> bool + Sync,
) -> bool {
    let (rows, values, team) =
        (Rows::<W>::new(a.pattern), a.values.as_slice(), cpu.team(2 * a.pattern.nnz()));
    let (differs, checked) = (AtomicBool::new(false), AtomicUsize::new(0));
    for is_upper in [false, true] {
        team.run(team.tasks(), |part| {
            let mut count = 0;
            for row in a.pattern.balanced_rows(team.tasks(), part) {
                let side = if is_upper { row + 1..rows.len() } else { 0..row + 1 };
                // SAFETY: the matrix is square, so each of its columns is a row too.
                let all_agree = unsafe {
                    rows.within(row, Some(&side)).all(|entry| {
                        let image = rows.find(rows.column(entry), row);
                        count += 1 + usize::from(image.is_some_and(|image| image != entry));
                        agrees(values[entry], image.map_or(T::zero(), |image| values[image]))
                    })
                };
                if !all_agree || differs.load(Relaxed) {
                    return differs.store(true, Relaxed);
                }
            }
            checked.fetch_add(count, Relaxed);
        });
        if differs.load(Relaxed) || checked.load(Relaxed) == values.len() {
            break;
        }
    }
    !differs.into_inner()
}
