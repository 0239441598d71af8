//! The candidates that have failed in their fronts, and wait for the parents. In postorder, a front's are the last.

use super::super::tree::Tree;
use super::front::Front;
use crate::base::{Result, Scalar};
use crate::host::limit::Memory;
use crate::host::pile::Pile;

pub(super) struct PutOff<T> {
    /// Each front that has put some off, and how many.
    fronts: Pile<[u32; 2]>,
    /// The row and the column of each.
    names: Pile<[u32; 2]>,
    /// What is left of each one's column, and then the border's part of its row if the matrix is not symmetric.
    values: Pile<T>,
}

impl<T: Scalar> PutOff<T> {
    pub fn clear(&mut self) {
        self.fronts.clear();
        self.names.clear();
        self.values.clear();
    }

    pub fn append(&mut self, memory: Memory, other: &Self) -> Result<()> {
        self.fronts.extend(memory, &other.fronts)?;
        self.names.extend(memory, &other.names)?;
        self.values.extend(memory, &other.values)
    }

    #[inline(always)]
    pub fn count_for(&self, tree: &Tree, parent: usize) -> usize {
        let is_child = |it: &&[u32; 2]| tree.parents[it[0] as usize] as usize == parent;
        self.fronts.iter().rev().take_while(is_child).map(|it| it[1] as usize).sum()
    }

    /// Keeps the candidates that are left in a front.
    pub fn push(&mut self, memory: Memory, front: &Front<'_, T>) -> Result<()> {
        let left = front.start..front.shape.candidates;
        self.fronts.extend(memory, &[[front.number as u32, left.len() as u32]])?;
        for at in left {
            self.names.extend(memory, &[[front.names[0][at], front.names[1][at]]])?;
            self.values.extend(memory, front.below(front.start, at))?;
            self.values.extend(memory, front.in_border(at))?;
        }
        Ok(())
    }

    /// Makes the children's candidates a front's first, in their order. Its planned rows have these `places` after them.
    pub fn pop_into(&mut self, tree: &Tree, places: &[u32], front: &mut Front<'_, T>) {
        let (shift, mut end) = (front.put_off, front.put_off);
        while end > 0 {
            let [child, count] = self.fronts.pop(1)[0].map(|it| it as usize);
            let (own, border) = (end - count..end, &tree.borders[child]);
            let border = || {
                border.iter().map(|&name| shift + places[tree.row_named(name) as usize] as usize)
            };
            let len = count + tree.pivoting.sides() * border().len();
            let lines = self.values.pop(count * len).chunks_exact(len);
            for ((at, names), line) in own.clone().zip(self.names.pop(count)).zip(lines) {
                [front.names[0][at], front.names[1][at]] = *names;
                let in_column = own.clone().chain(border()).map(|row| [row, at]);
                for ([row, column], &value) in
                    in_column.chain(border().map(|column| [at, column])).zip(line)
                {
                    *front.at_mut(row, column) = value;
                }
            }
            end = own.start;
        }
    }
}

impl<T> Default for PutOff<T> {
    fn default() -> Self {
        Self { fronts: Pile::default(), names: Pile::default(), values: Pile::default() }
    }
}
