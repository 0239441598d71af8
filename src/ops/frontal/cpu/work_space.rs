//! Room for fronts, and for the updates that wait for their parents.

use super::super::contract::{Inverse, Pivoting};
use super::super::tree::Tree;
use super::crew::Crew;
use super::front::Front;
use super::shape::Shape;
use super::stack::Stack;
use crate::base::{Plain, Result, Scalar};
use crate::host::limit::Memory;
use crate::host::pile::Pile;

/// What the handle keeps from one factorisation to the next.
pub(super) struct WorkSpace<T> {
    /// For each thread. The trunk borrows the first one's desk.
    pub benches: Vec<Bench<T>>,
    pub trunk: Stack<T>,
    /// What each part of a wave hands to the trunk.
    pub handed: Vec<Stack<T>>,
    /// The numbers of a wave's branches, and where in the arena each hands its updates on.
    pub wave: Vec<[usize; 2]>,
}

pub(super) struct Bench<T> {
    pub number: usize,
    pub desk: Desk<T>,
    pub stack: Stack<T>,
    /// For the factors of its products.
    pub room: Vec<T>,
}

/// What it takes to form one front.
pub(super) struct Desk<T> {
    /// Each planned row's place in the front, and those of the children's borders.
    places: Vec<u32>,
    of_children: Pile<u32>,
    /// For a front that has outgrown its planned room.
    elements: Vec<T>,
    names: Vec<u32>,
    mirrored: Vec<T>,
    inverses: Vec<Inverse<T>>,
    /// The most that any branch has needed.
    pub of_branches: Sizes,
}

/// The lengths of a desk's arrays.
#[derive(Clone, Copy, Default)]
pub(super) struct Sizes {
    of_children: usize,
    elements: usize,
    names: usize,
    mirrored: usize,
    inverses: usize,
}

impl Sizes {
    pub fn max(self, other: Self) -> Self {
        Self {
            of_children: self.of_children.max(other.of_children),
            elements: self.elements.max(other.elements),
            names: self.names.max(other.names),
            mirrored: self.mirrored.max(other.mirrored),
            inverses: self.inverses.max(other.inverses),
        }
    }
}

/// Fronts grow up the tree, and should not each have to allocate.
fn grow<E: Plain>(memory: Memory, array: &mut Vec<E>, len: usize) -> Result<()> {
    let so_far = array.len();
    if len > so_far { memory.ensure_len(array, len.max(so_far + so_far / 4)) } else { Ok(()) }
}

impl<T: Scalar> Desk<T> {
    pub fn fit_tree(&mut self, memory: Memory, tree: &Tree) -> Result<()> {
        memory.ensure_len(&mut self.places, tree.rows())
    }

    pub fn fit(&mut self, memory: Memory, sizes: Sizes) -> Result<()> {
        grow(memory, &mut self.elements, sizes.elements)?;
        grow(memory, &mut self.mirrored, sizes.mirrored)?;
        grow(memory, &mut self.inverses, sizes.inverses)?;
        grow(memory, &mut self.names, sizes.names)?;
        self.of_children.reset(memory, sizes.of_children)
    }

    /// Takes a front's children off their stack, and makes the front their sum. It is in the `room` if it fits.
    /// Also returns the places of its planned rows.
    pub fn gather<'a>(
        &'a mut self,
        crew: &Crew<'_, T>,
        (tree, number): (&Tree, usize),
        (stack, stacked): (&mut Stack<T>, &[T]),
        room: &'a mut [T],
    ) -> Result<(Front<'a, T>, &'a [u32])> {
        let (memory, pivots, children) =
            (crew.cpu.memory, tree.pivots(number), tree.child_counts[number] as usize);
        let (put_off, pivoting) = (stack.put_off(children), tree.pivoting);
        let candidates = put_off + pivots.len();
        let shape = Shape::new(pivoting, candidates, tree.borders[number].len());
        let widest = candidates.min(shape.panel() + 2);
        let sizes = Sizes {
            of_children: stack.borders(tree, children).map(<[u32]>::len).sum(),
            elements: if shape.len() > room.len() { shape.len() } else { 0 },
            names: 2 * candidates,
            mirrored: if pivoting == Pivoting::General { 0 } else { shape.stride * widest },
            inverses: widest,
        };
        self.fit(memory, sizes)?;
        if crew.room.is_some() {
            self.of_branches = self.of_branches.max(sizes);
        }

        tree.locate(number, &mut self.places);
        for border in stack.borders(tree, children) {
            let places = self.of_children.push(memory, border.len())?.iter_mut();
            places
                .zip(border)
                .for_each(|(to, &name)| *to = self.places[tree.row_named(name) as usize]);
        }
        let mut names: [_; 2] = self.names[..2 * candidates].split_at_mut(candidates).into();
        for names in &mut names {
            names[put_off..].iter_mut().zip(pivots.clone()).for_each(|(name, pivot)| *name = pivot);
        }
        let mut front = Front {
            pivoting,
            number,
            elements: &mut if sizes.elements > 0 { &mut self.elements } else { room }
                [..shape.len()],
            shape,
            candidates,
            put_off,
            names,
            start: 0,
            mirrored: &mut self.mirrored[..sizes.mirrored],
            inverses: &mut self.inverses,
        };
        stack.pop_into(crew, (tree, stacked), (children, &self.of_children), &mut front);
        Ok((front, &self.places))
    }
}

impl<T> Bench<T> {
    pub fn new(number: usize) -> Self {
        let desk = Desk {
            places: Vec::new(),
            of_children: Pile::default(),
            elements: Vec::new(),
            names: Vec::new(),
            mirrored: Vec::new(),
            inverses: Vec::new(),
            of_branches: Sizes::default(),
        };
        Self { number, desk, stack: Stack::default(), room: Vec::new() }
    }
}

impl<T> Default for WorkSpace<T> {
    fn default() -> Self {
        Self { benches: Vec::new(), trunk: Stack::default(), handed: Vec::new(), wave: Vec::new() }
    }
}
