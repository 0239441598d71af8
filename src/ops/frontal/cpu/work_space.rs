//! What the handle keeps from one factorisation to the next, beside its scratch.

use super::super::tree::Tree;
use super::front::Front;
use super::put_off::PutOff;
use super::queues::List;
use super::shape::Shape;
use crate::base::{Error, Plain, Result, Scalar};
use crate::host::limit::Memory;
use crate::host::ranges::split;

pub(super) struct WorkSpace<T> {
    /// For each thread that takes branches.
    pub desks: Vec<Desk<T>>,
    pub trunk: (Desk<T>, PutOff<T>),
    /// What each branch leaves to the trunk, in the order of the parts.
    pub legacies: Vec<Legacy<T>>,
    /// The numbers of the parts that are branches, in the order in which they are taken.
    pub order: Vec<usize>,
}

pub(super) struct Legacy<T> {
    /// The fronts that have yet to update the trunk, or else why the branch has failed.
    pub waiting: Result<List>,
    pub put_off: PutOff<T>,
}

/// The arrays of a front that grow with the candidates that are put off.
pub(super) struct Desk<T> {
    names: Vec<u32>,
    /// For a front that has outgrown its planned room.
    elements: Vec<T>,
}

/// Fronts grow up the tree, and should not each have to allocate.
#[inline(always)]
fn grow<E: Plain>(memory: Memory, array: &mut Vec<E>, len: usize) -> Result<&mut [E]> {
    let so_far = array.len();
    if len > so_far {
        memory.ensure_len(array, len.max(so_far + so_far / 4))?;
    }
    Ok(&mut array[..len])
}

impl<T: Scalar> Desk<T> {
    /// Any thread may get any branch the next time, and should then not have to allocate.
    pub fn even_out(memory: Memory, desks: &mut [Self]) -> Result<()> {
        let names = desks.iter().map(|it| it.names.len()).max().unwrap_or(0);
        let elements = desks.iter().map(|it| it.elements.len()).max().unwrap_or(0);
        desks.iter_mut().try_for_each(|desk| {
            memory.ensure_len(&mut desk.names, names)?;
            memory.ensure_len(&mut desk.elements, elements)
        })
    }

    /// A front with no values yet, whose planned pivots are named. It is in the `room` if it fits.
    #[inline(always)]
    pub fn lay_out<'a>(
        &'a mut self,
        memory: Memory,
        (tree, number): (&Tree, usize),
        [put_off, panel]: [usize; 2],
        room: &'a mut [T],
    ) -> Result<Front<'a, T>> {
        let (pivots, pivoting) = (tree.pivots(number), tree.pivoting);
        let candidates = put_off + pivots.len();
        let shape = Shape::new(pivoting, candidates, tree.borders[number].len(), panel);
        let mut names: [_; 2] =
            grow(memory, &mut self.names, 2 * candidates)?.split_at_mut(candidates).into();
        for names in &mut names {
            names[put_off..].iter_mut().zip(pivots.clone()).for_each(|(name, pivot)| *name = pivot);
        }
        let room = if shape.len() > room.len() {
            grow(memory, &mut self.elements, shape.len())?
        } else {
            room
        };
        let [lower, upper, diagonal, below] = split(room, shape.lens());
        let inverses = [diagonal, below];
        Ok(Front { pivoting, number, shape, lower, upper, inverses, put_off, names, start: 0 })
    }
}

impl<T> Default for Desk<T> {
    fn default() -> Self {
        Self { names: Vec::new(), elements: Vec::new() }
    }
}

impl<T> Default for Legacy<T> {
    fn default() -> Self {
        Self { waiting: Err(Error::Cancelled), put_off: PutOff::default() }
    }
}

impl<T> Default for WorkSpace<T> {
    fn default() -> Self {
        let (desks, trunk, legacies, order) = Default::default();
        Self { desks, trunk, legacies, order }
    }
}
