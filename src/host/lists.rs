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
        let mut offsets = memory.zeros::<usize>(count + 2)?;
        all().for_each(|(list, _)| offsets[list + 2] += 1);
        (1..count + 2).for_each(|at| offsets[at] += offsets[at - 1]);
        let mut items = memory.zeros(offsets[count + 1])?;
        all().for_each(|(list, item)| {
            items[offsets[list + 1]] = item;
            offsets[list + 1] += 1;
        });
        offsets.pop();
        Ok(Self { offsets, items })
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
