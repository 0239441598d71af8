//! A prepared product with one column, which shows each window of rows while it is in the cache.

use std::ops::Range;

use super::kernels::rows::Strip;
use super::repacked::Repacked;
use crate::base::{Plain, Result, Scalar, with_width};
use crate::device::cpu::memory::Scratch;
use crate::device::{Cpu, Storage};
use crate::host::shared::Shared;
use crate::host::team::Order;
use crate::ops::common::cpu::blocks::Blocks;
use crate::ops::common::cpu::grid::Grid;
use crate::ops::common::cpu::long_rows::LongRows;

impl<T: Scalar> Repacked<T> {
    /// `c ← A·b`, with what `visit` makes of each window once that is written. The windows depend on
    /// A alone. If it has none, or rows that are summed apart, nothing is done.
    ///
    /// # Safety
    /// Both must be contiguous columns that fit A, and `c` must be the caller's alone.
    pub(crate) unsafe fn multiply_by_windows<'h, R: Plain>(
        &self,
        cpu: &'h Cpu,
        [b, c]: [Grid<T>; 2],
        visit: &(dyn Fn(Range<usize>) -> R + Sync),
    ) -> Result<Option<Scratch<'h, R>>> {
        let pattern = self.arranged().pattern;
        if LongRows::new(pattern.offsets, pattern.longest_row).may_exist() {
            return Ok(None);
        }
        let (a, Some(forms)) = self.for_product(cpu, 1)? else { return Ok(None) };
        let (alpha, beta, streamed, prefetches) = (T::one(), T::zero(), false, false);
        let whole = Strip {
            alpha,
            a: Blocks::new(a),
            b,
            beta,
            c,
            rows: 0..0,
            cols: 1,
            streamed,
            prefetches,
        };
        let mut findings = cpu.scratch(forms.sliced.windows().len())?;
        let places = Shared::new(findings.as_mut_slice());
        let team = cpu.team(a.values.len() + 2 * pattern.rows);
        let team = if forms.backwards { team.in_order(Order::Backwards) } else { team };
        team.run(team.tasks(), |part| {
            let mut own = forms.sliced.balanced_windows(team.tasks(), part);
            while let Some(number) = if forms.backwards { own.next_back() } else { own.next() } {
                let rows = forms.sliced.windows()[number].rows.clone();
                let strip = Strip { rows: rows.clone(), ..whole };
                with_width!(pattern.columns.wide, W => forms.multiply::<W>(cpu, number, strip, false));
                // SAFETY: each window is one task's.
                unsafe { places.slice(number..number + 1)[0] = visit(rows) };
            }
        });
        Ok(Some(findings))
    }
}
