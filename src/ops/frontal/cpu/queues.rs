//! Finished fronts, each of which waits in a list at the next front that it updates.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::super::tree::Tree;

/// The end of a list.
const NO_FRONT: u32 = u32::MAX;

/// Where a front's first panel is stored.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(super) struct Address {
    pub part: u32,
    pub panel: u32,
    pub values: usize,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Link {
    /// The first of those that wait for this front.
    waiting: u32,
    /// The next that waits for the same front as this one does.
    next: u32,
    /// The part of its border that has the pivots of that front.
    due: [u32; 2],
    address: Address,
}

/// A finished front, as the one that it updates sees it.
pub(super) struct Due {
    pub front: usize,
    pub columns: Range<usize>,
    pub address: Address,
}

/// A list of finished fronts.
#[derive(Clone, Copy)]
pub(super) struct List(u32);

/// The lists of some consecutive fronts. Their order depends on the tree alone.
pub(super) struct Queues<'a> {
    tree: &'a Tree,
    front_of_row: &'a [u32],
    first: usize,
    links: &'a mut [Link],
    /// Those that wait for a later front than these.
    pub beyond: List,
}

/// Empties all lists, and notes the front of each row.
pub(super) fn prepare(tree: &Tree, links: &mut [Link], front_of_row: &mut [u32]) {
    for (link, front) in links.iter_mut().zip(0..) {
        link.waiting = NO_FRONT;
        tree.pivots(front as usize).for_each(|row| front_of_row[row as usize] = front);
    }
}

impl List {
    pub const EMPTY: Self = Self(NO_FRONT);
}

impl<'a> Queues<'a> {
    /// The links are those from the front `first` on.
    pub fn new(
        tree: &'a Tree,
        front_of_row: &'a [u32],
        first: usize,
        links: &'a mut [Link],
    ) -> Self {
        Self { tree, front_of_row, first, links, beyond: List::EMPTY }
    }

    #[inline(always)]
    pub fn waiting_for(&self, front: usize) -> impl Iterator<Item = Due> {
        let mut next = self.links[front - self.first].waiting;
        std::iter::from_fn(move || {
            let front = (next != NO_FRONT).then_some(next as usize)?;
            let link = &self.links[front - self.first];
            next = link.next;
            let columns = link.due[0] as usize..link.due[1] as usize;
            Some(Due { front, columns, address: link.address })
        })
    }

    /// Sends on the fronts that have updated this one, and the front itself if it has an `address`.
    #[inline(always)]
    pub fn finish(&mut self, front: usize, address: Option<Address>) {
        let link = &mut self.links[front - self.first];
        let mut list = link.waiting;
        if let Some(address) = address {
            (link.next, link.due, link.address) = (list, [0; 2], address);
            list = front as u32;
        }
        self.send_on(List(list));
    }

    pub fn send_on(&mut self, List(mut front): List) {
        let tree = self.tree;
        while front != NO_FRONT {
            let own = front as usize - self.first;
            let Link { next, due: [_, done], .. } = self.links[own];
            let rest = &tree.borders[front as usize][done as usize..];
            if let Some(&name) = rest.first() {
                let target = self.front_of_row[tree.row_named(name) as usize] as usize;
                let (head, count) = match self.links.get_mut(target - self.first) {
                    None => (&mut self.beyond.0, 0),
                    Some(link) => {
                        let end = tree.pivots(target).end;
                        let due = rest.iter().take_while(|&&name| tree.row_named(name) < end);
                        (&mut link.waiting, due.count() as u32)
                    }
                };
                self.links[own].next = std::mem::replace(head, front);
                self.links[own].due = [done, done + count];
            }
            front = next;
        }
    }
}
