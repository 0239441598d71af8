//! A graph whose vertices and edges each stand for several.

use std::ops::Range;

use super::super::adjacency::Adjacency;
use crate::base::Result;
use crate::host::limit::Memory;

pub(super) struct Graph {
    pub offsets: Vec<u32>,
    pub neighbours: Vec<u32>,
    /// Empty if all edges weigh the same.
    pub strengths: Vec<u32>,
    pub weights: Vec<u32>,
}

impl Graph {
    /// With no vertex yet.
    pub fn with_capacity(memory: Memory, vertices: usize, edges: usize) -> Result<Self> {
        let mut offsets = memory.with_capacity(vertices + 1)?;
        offsets.push(0);
        Ok(Self {
            offsets,
            neighbours: memory.with_capacity(edges)?,
            strengths: Vec::new(),
            weights: memory.with_capacity(vertices)?,
        })
    }

    /// Adds a vertex, with the neighbours that were pushed since the last.
    #[inline]
    pub fn end_vertex(&mut self, weight: u32) {
        self.offsets.push(self.neighbours.len() as u32);
        self.weights.push(weight);
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.weights.len()
    }

    #[inline]
    pub fn edges(&self, vertex: usize) -> Range<usize> {
        self.offsets[vertex] as usize..self.offsets[vertex + 1] as usize
    }

    #[inline]
    pub fn around(&self, vertex: usize) -> impl ExactSizeIterator<Item = usize> + Clone {
        self.neighbours[self.edges(vertex)].iter().map(|&it| it as usize)
    }

    #[inline]
    pub fn strength(&self, edge: usize) -> u32 {
        self.strengths.get(edge).map_or(1, |&it| it)
    }

    pub fn try_clone(&self, memory: Memory) -> Result<Self> {
        let copy = |array: &[u32]| memory.collect(array.iter().copied());
        Ok(Self {
            offsets: copy(&self.offsets)?,
            neighbours: copy(&self.neighbours)?,
            strengths: copy(&self.strengths)?,
            weights: copy(&self.weights)?,
        })
    }

    /// The vertices of one side, which have these `places` in it.
    pub fn part(&self, memory: Memory, sides: &[u8], side: u8, places: &[u32]) -> Result<Self> {
        let own = || (0..self.len()).filter(|&vertex| sides[vertex] == side);
        let (vertices, edges) =
            own().fold((0, 0), |sums, it| (sums.0 + 1, sums.1 + self.edges(it).len()));
        let mut part = Self::with_capacity(memory, vertices, edges)?;
        for vertex in own() {
            let kept = self.around(vertex).filter(|&other| sides[other] == side);
            kept.for_each(|other| part.neighbours.push(places[other]));
            part.end_vertex(self.weights[vertex]);
        }
        Ok(part)
    }

    pub fn adjacency(&self) -> Adjacency<'_> {
        Adjacency { offsets: (&self.offsets).into(), items: (&self.neighbours).into() }
    }
}
