//! Lines listed by their lengths, so that the shortest are found at once.

use crate::base::Result;
use crate::host::limit::Memory;

/// Each list is a ring through its head. The heads follow the lines, and the last has all that are longer too.
#[derive(Default)]
pub(super) struct Buckets {
    lines: usize,
    /// The previous link and the next.
    links: Vec<[u32; 2]>,
}

impl Buckets {
    /// Makes room for so many lines of at most that length, and lists none.
    pub fn reset(&mut self, memory: Memory, lines: usize) -> Result<()> {
        self.links.clear();
        // Thin factors seldom have a pivot in so long a line.
        let longest = lines.min(32 + lines / 16);
        memory.make_room(&mut self.links, lines + longest + 1)?;
        self.links.extend((0..=(lines + longest) as u32).map(|own| [own; 2]));
        self.lines = lines;
        Ok(())
    }

    /// The length of the last list.
    #[inline]
    pub fn longest(&self) -> usize {
        self.links.len() - 1 - self.lines
    }

    #[inline]
    pub fn remove(&mut self, line: u32) {
        let [previous, next] = std::mem::replace(&mut self.links[line as usize], [line; 2]);
        self.links[previous as usize][1] = next;
        self.links[next as usize][0] = previous;
    }

    #[inline]
    pub fn set(&mut self, line: u32, len: usize) {
        self.remove(line);
        let head = (self.lines + len).min(self.links.len() - 1) as u32;
        let next = std::mem::replace(&mut self.links[head as usize][1], line);
        self.links[next as usize][0] = line;
        self.links[line as usize] = [head, next];
    }

    #[inline]
    pub fn of_len(&self, len: usize) -> impl Iterator<Item = u32> {
        let after =
            |link: usize| Some(self.links[link][1]).filter(|&it| (it as usize) < self.lines);
        std::iter::successors(after(self.lines + len), move |&line| after(line as usize))
    }
}
