//! Many short lists in one array.

use std::ops::{Index, Range};

use bytemuck::Zeroable;

use super::limit::Memory;
use crate::base::Result;

pub(crate) struct Lists<T> {
    /// Where each list starts, and then where the last ends.
    pub offsets: Vec<usize>,
    pub items: Vec<T>,
}

impl<T: Zeroable> Lists<T> {
    /// Sorts items into `count` lists, and keeps their order in each. `all` is called twice, and must
    /// give the same each time.
    pub fn grouped<All: Iterator<Item = (usize, T)>>(
        memory: Memory,
        count: usize,
        all: impl Fn() -> All,
    ) -> Result<Self> {
        Self::filled(memory, count, |to| all().for_each(|(list, item)| to.put(list, item)))
    }

    /// The same for plain loops, which are faster than nested iterators.
    pub fn filled(memory: Memory, count: usize, all: impl Fn(&mut Filler<'_, T>)) -> Result<Self> {
        let mut offsets = memory.zeros::<usize>(count + 2)?;
        all(&mut Filler { ends: &mut offsets[2..], items: &mut [] });
        (1..count + 2).for_each(|at| offsets[at] += offsets[at - 1]);
        let mut items = memory.zeros(offsets[count + 1])?;
        all(&mut Filler { ends: &mut offsets[1..], items: &mut items });
        offsets.pop();
        Ok(Self { offsets, items })
    }
}

/// Takes the items of [`Lists`]. While it has no room for them, it only counts.
pub(crate) struct Filler<'a, T> {
    ends: &'a mut [usize],
    items: &'a mut [T],
}

impl<T> Filler<'_, T> {
    #[inline(always)]
    pub fn put(&mut self, list: usize, item: T) {
        let end = &mut self.ends[list];
        if let Some(place) = self.items.get_mut(*end) {
            *place = item;
        }
        *end += 1;
    }
}

impl<T> Lists<T> {
    #[inline]
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    pub fn range(&self, list: usize) -> Range<usize> {
        self.offsets[list]..self.offsets[list + 1]
    }
}

impl<T> Index<usize> for Lists<T> {
    type Output = [T];

    #[inline]
    fn index(&self, list: usize) -> &[T] {
        &self.items[self.range(list)]
    }
}
