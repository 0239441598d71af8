//! Writing a new matrix row by row, once the rows' lengths are known.

use std::mem::MaybeUninit;
use std::ops::Range;

use crate::base::{Plain, Result, Width};
use crate::device::{Cpu, IndexBuffer, Offsets};
use crate::host::ranges::balanced_part;
use crate::host::shared::Shared;
use crate::matrix::{Pattern, PatternAndValues};

/// Each loop over a short row costs a wrong guess of its end. Longer copies are faster one array at a time.
const LONGEST_IN_ONE_LOOP: usize = 256;

/// The room for the entries of some rows. Its first `len` slots are written.
pub(crate) struct Sink<'a, T, W> {
    columns: &'a mut [MaybeUninit<W>],
    values: &'a mut [MaybeUninit<T>],
    len: usize,
}

impl<T: Plain, W: Width> Sink<'_, T, W> {
    /// Appends the entry if it `is_wanted`, without a branch on that.
    #[inline(always)]
    pub fn push_if(&mut self, is_wanted: bool, column: W, value: T) {
        if let (Some(to_column), Some(to_value)) =
            (self.columns.get_mut(self.len), self.values.get_mut(self.len))
        {
            to_column.write(column);
            to_value.write(value);
        }
        self.len += usize::from(is_wanted);
    }

    /// Appends an entry for each of some neighbouring columns.
    #[inline(always)]
    pub fn extend_along(&mut self, columns: Range<usize>, values: impl Iterator<Item = T>) {
        let slots = self.len..self.len + columns.len();
        self.columns[slots.clone()]
            .iter_mut()
            .zip(columns)
            .for_each(|(to, it)| _ = to.write(W::new(it)));
        self.len += self.values[slots].iter_mut().zip(values).map(|(to, it)| to.write(it)).count();
    }

    /// Appends entries, with `shift` added to their columns and their values mapped. The sum wraps,
    /// so a shift may be negative.
    #[inline(always)]
    pub fn extend(&mut self, (columns, values): (&[W], &[T]), shift: usize, map: impl Fn(T) -> T) {
        let slots = self.len..self.len + columns.len();
        self.len = slots.end;
        let values = self.values[slots.clone()].iter_mut().zip(&values[..slots.len()]);
        let columns = self.columns[slots].iter_mut().zip(columns);
        let put_value = |(to, &value): (&mut MaybeUninit<T>, &T)| _ = to.write(map(value));
        let put_column = |(to, column): (&mut MaybeUninit<W>, &W)| {
            to.write(W::new(column.get().wrapping_add(shift)));
        };
        if columns.len() > LONGEST_IN_ONE_LOOP {
            columns.for_each(put_column);
            return values.for_each(put_value);
        }
        for (column, value) in columns.zip(values) {
            put_column(column);
            put_value(value);
        }
    }
}

/// A matrix with these offsets. `fill` appends the entries of some rows, and must fill their room.
///
/// # Safety
/// Each row must get as many entries as the offsets say, with columns that ascend strictly below
/// `cols`.
pub(crate) unsafe fn build<T: Plain, W: Width>(
    cpu: &Cpu,
    offsets: Offsets,
    cols: usize,
    fill: impl Fn(Range<usize>, &mut Sink<'_, T, W>) -> Result<()> + Sync,
) -> Result<PatternAndValues<T, Cpu>> {
    let (starts, total) = (offsets.buffer.view(), offsets.total);
    cpu.memory.check_room(total as u128, size_of::<W>() + size_of::<T>())?;
    let (mut columns, mut values) =
        (cpu.memory.with_capacity::<W>(total)?, cpu.memory.with_capacity(total)?);
    let (to_columns, to_values) =
        (Shared::spare(&mut columns, total), Shared::spare(&mut values, total));
    let (rows, team) = (starts.len() - 1, cpu.team((total + starts.len()) / 2));
    team.try_ranges(team.tasks(), |mut parts| {
        parts.try_for_each(|part| {
            let own = balanced_part(rows, |row| starts.get(row), team.tasks(), part);
            let slots = starts.get(own.start)..starts.get(own.end);
            // SAFETY: the parts are disjoint, and a sink writes only values.
            let (columns, values) =
                unsafe { (to_columns.slots(slots.clone()), to_values.slots(slots.clone())) };
            let mut sink = Sink { columns, values, len: 0 };
            fill(own, &mut sink).map(|()| assert_eq!(sink.len, slots.len()))
        })
    })?;
    // SAFETY: every part was filled, and the rest is the caller's promise.
    unsafe {
        columns.set_len(total);
        values.set_len(total);
        Ok((Pattern::from_offsets(cols, offsets, IndexBuffer::from_vec(columns)), values))
    }
}
