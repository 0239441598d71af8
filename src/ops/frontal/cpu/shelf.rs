//! Values that stay in borrowed room as long as they fit, as they do if no pivot is put off.

use crate::base::{Plain, Result};
use crate::host::limit::Memory;
use crate::host::pile::Pile;

pub(super) struct Shelf<T> {
    /// The first values, which are in the room.
    pub in_room: usize,
    pub overflow: Pile<T>,
}

impl<T: Plain> Shelf<T> {
    pub fn len(&self) -> usize {
        self.in_room + self.overflow.len()
    }

    #[inline(always)]
    pub fn push<'a>(
        &'a mut self,
        memory: Memory,
        room: &'a mut [T],
        count: usize,
    ) -> Result<&'a mut [T]> {
        if !self.overflow.is_empty() || self.in_room + count > room.len() {
            return self.overflow.push(memory, count);
        }
        self.in_room += count;
        Ok(&mut room[self.in_room - count..self.in_room])
    }

    /// The values of one push.
    #[inline(always)]
    pub fn get<'a>(&'a self, room: &'a [T], earlier: usize, count: usize) -> &'a [T] {
        match earlier.checked_sub(self.in_room) {
            Some(start) => &self.overflow[start..][..count],
            None => &room[earlier..][..count],
        }
    }

    pub fn clear(&mut self) {
        self.overflow.clear();
        self.in_room = 0;
    }
}

impl<T> Default for Shelf<T> {
    fn default() -> Self {
        Self { in_room: 0, overflow: Pile::default() }
    }
}
