//! An array that grows and shrinks at its end, and keeps its memory.

use std::ops::Deref;

use super::limit::Memory;
use crate::base::{Plain, Result};

/// Unlike a `Vec`, it gives out its next elements as they are, so that several threads can fill them.
pub(crate) struct Pile<T> {
    room: Vec<T>,
    len: usize,
}

impl<T: Plain> Pile<T> {
    /// Empties the pile, and makes room for `len` elements.
    pub fn reset(&mut self, memory: Memory, len: usize) -> Result<()> {
        self.len = 0;
        memory.ensure_len(&mut self.room, len)
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[inline(always)]
    pub fn push(&mut self, memory: Memory, count: usize) -> Result<&mut [T]> {
        let (start, end) = (self.len, self.len + count);
        if end > self.room.len() {
            memory.lengthen(&mut self.room, end.max(start + start / 4))?;
        }
        self.len = end;
        Ok(&mut self.room[start..end])
    }

    #[inline(always)]
    pub fn extend(&mut self, memory: Memory, items: &[T]) -> Result<()> {
        self.push(memory, items.len()).map(|room| room.copy_from_slice(items))
    }

    /// Removes the last elements, and lends them until the next push.
    pub fn pop(&mut self, count: usize) -> &[T] {
        self.len -= count;
        &self.room[self.len..][..count]
    }
}

impl<T> Default for Pile<T> {
    fn default() -> Self {
        Self { room: Vec::new(), len: 0 }
    }
}

impl<T> Deref for Pile<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.room[..self.len]
    }
}
