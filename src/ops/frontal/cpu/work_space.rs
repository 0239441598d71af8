//! Room for fronts, and for the updates that wait for their parents.

use super::super::contract::{Inverse, Pivoting};
use super::front::{Front, stride_for};
use super::stack::Stack;
use super::tuning::PANEL;
use crate::base::{Result, Scalar};
use crate::host::limit::Memory;

/// What the handle keeps from one factorisation to the next.
pub(super) struct WorkSpace<T> {
    /// For each thread. The trunk waits while branches are worked on, so it borrows the first one's desk.
    pub benches: Vec<Bench<T>>,
    pub trunk: Stack<T>,
    /// What each branch of a wave hands to the trunk.
    pub handed: Vec<Stack<T>>,
    /// The numbers of a wave's parts, each with its place among those.
    pub wave: Vec<[usize; 2]>,
}

pub(super) struct Bench<T> {
    pub desk: Desk<T>,
    pub stack: Stack<T>,
    /// For the factors of its products.
    pub room: Vec<T>,
}

/// Room for one front.
pub(super) struct Desk<T> {
    elements: Vec<T>,
    names: Vec<u32>,
    mirrored: Vec<T>,
    inverses: Vec<Inverse<T>>,
    /// The most rows that it holds.
    rows: usize,
    pub tallest_in_a_branch: usize,
}

impl<T: Scalar> Desk<T> {
    pub fn fit(&mut self, memory: Memory, rows: usize) -> Result<()> {
        if rows <= self.rows {
            return Ok(());
        }
        // The last try at a front may end its panel with a block of two beyond the usual width.
        let (stride, panel) = (stride_for(rows), rows.min(PANEL + 2));
        self.rows = 0;
        memory.ensure_len(&mut self.elements, stride * rows)?;
        memory.ensure_len(&mut self.mirrored, stride * panel)?;
        memory.ensure_len(&mut self.names, 2 * rows)?;
        memory.ensure_len(&mut self.inverses, panel)?;
        self.rows = rows;
        Ok(())
    }

    pub fn front(
        &mut self,
        pivoting: Pivoting,
        [put_off, candidates, size]: [usize; 3],
    ) -> Front<'_, T> {
        let stride = stride_for(size);
        Front {
            pivoting,
            elements: &mut self.elements[..stride * size],
            stride,
            size,
            candidates,
            put_off,
            names: self.names[..2 * size].split_at_mut(size).into(),
            start: 0,
            mirrored: &mut self.mirrored[..stride * size.min(PANEL + 2)],
            inverses: &mut self.inverses,
        }
    }
}

impl<T> Default for Desk<T> {
    fn default() -> Self {
        Self {
            elements: Vec::new(),
            names: Vec::new(),
            mirrored: Vec::new(),
            inverses: Vec::new(),
            rows: 0,
            tallest_in_a_branch: 0,
        }
    }
}

impl<T> Default for WorkSpace<T> {
    fn default() -> Self {
        Self { benches: Vec::new(), trunk: Stack::default(), handed: Vec::new(), wave: Vec::new() }
    }
}

impl<T> Default for Bench<T> {
    fn default() -> Self {
        Self { desk: Desk::default(), stack: Stack::default(), room: Vec::new() }
    }
}
