//! Rows or columns that grow and shrink, all in one array.

use std::ops::Range;

use crate::base::{Plain, Result};
use crate::host::limit::Memory;

/// Above any index.
const MARK: u32 = 1 << 31;

/// A line that outgrows its room moves to the end. The columns have no values.
pub(super) struct Lines<V> {
    spans: Vec<Span>,
    indices: Vec<u32>,
    values: Vec<V>,
    /// Where the last room ends.
    end: usize,
}

#[derive(Clone, Copy)]
struct Span {
    start: usize,
    len: u32,
    room: u32,
}

impl Span {
    #[inline]
    fn range(self) -> Range<usize> {
        self.start..self.start + self.len as usize
    }
}

fn with_slack(len: usize) -> usize {
    len + len / 4 + 2
}

impl<V: Plain> Lines<V> {
    pub fn new() -> Self {
        Self { spans: Vec::new(), indices: Vec::new(), values: Vec::new(), end: 0 }
    }

    /// Starts again with empty lines that have these rooms.
    pub fn reset(
        &mut self,
        memory: Memory,
        rooms: impl ExactSizeIterator<Item = usize>,
    ) -> Result<()> {
        self.spans.clear();
        memory.make_room(&mut self.spans, rooms.len())?;
        self.end = 0;
        self.spans.extend(rooms.map(|room| room + 2).map(|room| {
            self.end += room;
            Span { start: self.end - room, len: 0, room: room as u32 }
        }));
        self.fit(memory, with_slack(self.end))
    }

    #[inline]
    pub fn len_of(&self, line: u32) -> usize {
        self.spans[line as usize].len as usize
    }

    #[inline]
    pub fn get(&self, line: u32) -> (&[u32], &[V]) {
        let range = self.spans[line as usize].range();
        (&self.indices[range.clone()], &self.values[range])
    }

    #[inline]
    pub fn get_mut(&mut self, line: u32) -> (&mut [u32], &mut [V]) {
        let range = self.spans[line as usize].range();
        (&mut self.indices[range.clone()], &mut self.values[range])
    }

    #[inline]
    pub fn truncate(&mut self, line: u32, len: usize) {
        self.spans[line as usize].len = len as u32;
    }

    /// The line must have room.
    #[inline(always)]
    pub fn push(&mut self, line: u32, index: u32, value: V) {
        let span = &mut self.spans[line as usize];
        let at = span.range().end;
        (self.indices[at], self.values[at], span.len) = (index, value, span.len + 1);
    }

    #[inline(always)]
    pub fn make_room(&mut self, memory: Memory, line: u32, more: usize) -> Result<()> {
        let Span { len, room, .. } = self.spans[line as usize];
        let wanted = len as usize + more;
        if wanted > room as usize {
            self.move_to_end(memory, line, wanted + wanted / 2 + 2)
        } else {
            Ok(())
        }
    }

    #[inline(never)]
    fn move_to_end(&mut self, memory: Memory, line: u32, room: usize) -> Result<()> {
        if self.end + room > self.indices.len() {
            self.close_gaps(memory, room)?;
        }
        let span = &mut self.spans[line as usize];
        self.indices.copy_within(span.range(), self.end);
        self.values.copy_within(span.range(), self.end);
        (span.start, span.room) = (self.end, room as u32);
        self.end += room;
        Ok(())
    }

    /// Leaves at least so much room at the end. No room grows, so the lines can move down in their order.
    fn close_gaps(&mut self, memory: Memory, more: usize) -> Result<()> {
        // Each line's first index makes way for a mark that names the line, so one pass finds them in order.
        for (span, line) in self.spans.iter_mut().zip(0u32..) {
            (span.start, span.room) = match span.len {
                0 => (0, 0),
                _ => (
                    std::mem::replace(&mut self.indices[span.start], MARK | line) as usize,
                    span.room,
                ),
            };
        }
        let (mut at, old_end) = (0, std::mem::take(&mut self.end));
        while let Some(gap) = self.indices[at..old_end].iter().position(|&it| it >= MARK) {
            at += gap;
            let span = &mut self.spans[(self.indices[at] - MARK) as usize];
            let (old, old_room) = (at..at + span.len as usize, span.room as usize);
            self.indices[at] = span.start as u32;
            if self.end < at {
                self.indices.copy_within(old.clone(), self.end);
                self.values.copy_within(old.clone(), self.end);
            }
            (span.start, span.room) = (self.end, with_slack(old.len()).min(old_room) as u32);
            (at, self.end) = (at + old_room, self.end + span.room as usize);
        }
        // The last term pays for going through the empty lines.
        self.fit(memory, (self.end + more) * 9 / 8 + self.spans.len())
    }

    fn fit(&mut self, memory: Memory, len: usize) -> Result<()> {
        memory.lengthen(&mut self.indices, len)?;
        memory.lengthen(&mut self.values, len)
    }
}
