//! The undirected graph that an ordering is given.

use std::borrow::Cow;
use std::ops::Index;

/// The neighbours of each vertex, ascending. A vertex may list itself, which is no edge, so a symmetric pattern can lend its own arrays.
pub(crate) struct Adjacency<'a> {
    pub offsets: Cow<'a, [u32]>,
    pub items: Cow<'a, [u32]>,
}

impl Adjacency<'_> {
    #[inline]
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }
}

impl Index<usize> for Adjacency<'_> {
    type Output = [u32];

    #[inline]
    fn index(&self, vertex: usize) -> &[u32] {
        &self.items[self.offsets[vertex] as usize..self.offsets[vertex + 1] as usize]
    }
}
