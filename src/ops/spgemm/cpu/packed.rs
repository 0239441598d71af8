//! B's rows with neighbouring columns packed together, so that one step of a kernel takes them all.

use std::ops::Range;

use num_traits::PrimInt;

use super::kernels::segments::{SEGMENT, Segments};
use super::tuning::{
    DENSE_WINDOW, TENTHS_TO_MASK, TENTHS_TO_SEGMENT, USES_TO_IGNORE_PACKING, USES_TO_PACK,
};
use crate::base::{Plain, Result, Scalar, Width};
use crate::device::cpu::memory::Scratch;
use crate::device::cpu::prefix;
use crate::device::{Array, Cpu, IndexBuffer, Storage};
use crate::host::shared::Shared;
use crate::matrix::PatternRef;
use crate::ops::common::cpu::rows::{Matrix, Rows};
use crate::ops::common::cpu::sample;
use crate::ops::spgemm::contract::Terms;

/// For each row, the numbers of the aligned groups of `WIDTH` columns that it has entries in, and a mask with
/// a bit for each column of the group.
pub(crate) struct Packed<Mask, const WIDTH: usize> {
    offsets: IndexBuffer<Cpu>,
    groups: IndexBuffer<Cpu>,
    masks: Vec<Mask>,
}

/// Words of a bitmap, for finding a product's columns.
pub(crate) type Words = Packed<u64, 64>;

/// Segments of a dense row, for summing its values.
pub(crate) type Segmented = Packed<u8, SEGMENT>;

/// B's segments with the values of one call.
pub(crate) struct Spread<'a, T: Scalar> {
    segmented: &'a Segmented,
    values: Scratch<'a, T>,
}

impl<T: Scalar> Spread<'_, T> {
    pub fn view<W: Width>(&self) -> Segments<'_, T, W> {
        Segments {
            masked: self.segmented.view(),
            values: self.values.span().as_slice().as_chunks().0,
        }
    }
}

impl Words {
    pub fn where_they_pay<W: Width>(cpu: &Cpu, terms: Terms<'_, Cpu>) -> Result<Option<Self>> {
        Self::pays(terms, TENTHS_TO_MASK).then(|| Self::new::<W>(cpu, terms.b)).transpose()
    }
}

impl Segmented {
    /// `None` also if memory is short, since a product is only slower without them.
    pub fn where_they_pay<W: Width>(cpu: &Cpu, terms: Terms<'_, Cpu>) -> Option<Self> {
        let is_used_much = terms.a.nnz() >= USES_TO_IGNORE_PACKING * terms.b.rows;
        let pays = terms.b.cols <= DENSE_WINDOW
            && Self::pays(terms, TENTHS_TO_SEGMENT[usize::from(is_used_much)]);
        pays.then(|| Self::new::<W>(cpu, terms.b).ok())?
    }

    /// Spreads the values of the matrix that was packed over its segments, with zeros between.
    pub fn spread<'h, T: Scalar, W: Width>(
        &'h self,
        cpu: &'h Cpu,
        b: Matrix<'_, T, W>,
    ) -> Option<Spread<'h, T>> {
        let mut spread = cpu.scratch::<T>(self.masks.len() * SEGMENT).ok()?;
        let (to, offsets) =
            (Shared::new(spread.as_mut_slice().as_chunks_mut::<SEGMENT>().0), self.offsets.view());
        cpu.team(2 * b.values.len()).run_ranges(b.rows.len(), |rows| {
            let own = offsets.get(rows.start)..offsets.get(rows.end);
            // SAFETY: the ranges are disjoint, and their rows exist.
            unsafe {
                let (to, mut len) = (to.slice(own), 0);
                to.fill([T::zero(); SEGMENT]);
                for (columns, values) in rows.map(|row| b.row(row)) {
                    let mut segment = usize::MAX;
                    for (column, &value) in
                        columns.iter().map(|it| it.get() - b.rows.base).zip(values)
                    {
                        len += usize::from(
                            std::mem::replace(&mut segment, column / SEGMENT) != column / SEGMENT,
                        );
                        to[len - 1][column % SEGMENT] = value;
                    }
                }
            }
        });
        Some(Spread { segmented: self, values: spread })
    }
}

impl<Mask: Plain + PrimInt, const WIDTH: usize> Packed<Mask, WIDTH> {
    pub fn view<W: Width>(&self) -> Matrix<'_, Mask, W> {
        // SAFETY: the offsets are the running sums of the groups of each row.
        let rows = unsafe { Rows::from_valid(self.offsets.view(), self.groups.view()) };
        Matrix::from_rows(rows, &self.masks)
    }

    /// Whether B's rows are used often, and have so many tenths of an entry in each group.
    fn pays(Terms { a, b, .. }: Terms<'_, Cpu>, tenths: usize) -> bool {
        // Sampling entries, and not rows, finds the few long rows that may hold most of the terms.
        let group = |entry: usize| b.columns.get(entry) / WIDTH;
        let ends_group = |&entry: &usize| entry + 1 == b.nnz() || group(entry) != group(entry + 1);
        a.nnz() >= USES_TO_PACK * b.rows
            && tenths * sample::entries(b).filter(ends_group).count()
                < 10 * sample::entries(b).len()
    }

    fn count<W: Width>(b: PatternRef<'_, Cpu>, row: usize) -> usize {
        let own = &b.columns.stored::<W>()[b.row(row)];
        let group = |column: &W| W::new((column.get() - b.columns.base) / WIDTH);
        let changes = own.array_windows().filter(|[left, right]| group(left) != group(right));
        usize::from(!own.is_empty()) + changes.count()
    }

    fn new<W: Width>(cpu: &Cpu, b: PatternRef<'_, Cpu>) -> Result<Self> {
        let team = cpu.team(b.nnz());
        let offsets = prefix::offsets(team, b.rows, false, |row| Self::count::<W>(b, row))?;
        let (mut groups, mut masks) =
            (cpu.memory.zeros(offsets.total)?, cpu.memory.zeros(offsets.total)?);
        let (to_groups, to_masks) = (Shared::new(&mut groups), Shared::new(&mut masks));
        team.run_ranges(b.rows, |rows| {
            let own = offsets.buffer.view().get(rows.start)..offsets.buffer.view().get(rows.end);
            // SAFETY: the ranges are disjoint.
            let (groups, masks) = unsafe { (to_groups.slice(own.clone()), to_masks.slice(own)) };
            Self::pack::<W>(b, rows, groups, masks);
        });
        Ok(Self { offsets: offsets.buffer, groups: IndexBuffer::from_vec(groups), masks })
    }

    /// Each entry writes its group anew, which takes no branch.
    fn pack<W: Width>(
        b: PatternRef<'_, Cpu>,
        rows: Range<usize>,
        groups: &mut [W],
        masks: &mut [Mask],
    ) {
        let mut len = 0;
        for row in rows {
            let (mut group, mut mask) = (usize::MAX, Mask::zero());
            for column in
                b.columns.stored::<W>()[b.row(row)].iter().map(|it| it.get() - b.columns.base)
            {
                let is_new = std::mem::replace(&mut group, column / WIDTH) != column / WIDTH;
                mask = std::hint::select_unpredictable(is_new, Mask::zero(), mask)
                    | Mask::one() << (column % WIDTH);
                len += usize::from(is_new);
                (groups[len - 1], masks[len - 1]) = (W::new(group), mask);
            }
        }
    }
}
