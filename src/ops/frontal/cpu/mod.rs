//! Left-looking supernodal elimination on the CPU.

mod budget;
mod crew;
mod eliminate;
mod factors;
mod front;
mod gather;
mod hand;
mod inverses;
mod lines;
mod lines_of_u;
mod panels;
mod pivots;
mod put_off;
mod queues;
mod shape;
mod shelf;
mod substitute;
mod sweep;
mod tuning;
mod update;
mod work_space;

use super::contract::{Elimination, FrontalBackend, FrontalKernels, PivotVisitor, Substitution};
use super::source::Columns;
use super::tree::Tree;
use crate::base::{Result, Scalar};
use crate::device::Cpu;
use crate::ops::common::precompiled;
use budget::Budget;
use factors::{Factors, planned_len};

impl FrontalBackend for Cpu {
    type Factors<T: Scalar> = Factors<T>;

    const DELAY_IN_A_CHAIN: f64 = 0.0;
    const FRONTS_PER_FACTOR: usize = 8;

    fn frontal_kernels<T: Scalar>(&self) -> &dyn FrontalKernels<T, Self> {
        precompiled!(self, FrontalKernels<T: Scalar>)
    }
}

impl<T: Scalar> FrontalKernels<T, Cpu> for Cpu {
    fn bytes(&self, tree: &Tree, _: Columns<'_>, on_host: u128) -> Result<u128> {
        let arena: u128 = tree.parts.iter().map(|part| planned_len(tree, part) as u128).sum();
        let elements = arena + Budget::new::<T>(self, tree).len() as u128;
        let words = tree.pivoting.sides() * tree.rows() + 3 * tree.parents.len();
        Ok(on_host + elements * size_of::<T>() as u128 + (words * size_of::<u32>()) as u128)
    }

    fn reserve(&self, _: &Tree, _: Columns<'_>, bytes: u128) -> Result<Factors<T>> {
        self.memory.check_room(bytes, 1).map(|_| Factors { arena: Vec::new(), stores: Vec::new() })
    }

    fn eliminate(&self, call: Elimination<'_, T>, factors: &mut Factors<T>) -> Result<usize> {
        eliminate::eliminate(self, call, factors).map(|()| factors.len(call.tree))
    }

    fn substitute(&self, call: Substitution<'_, T>, factors: &Factors<T>) -> Result<()> {
        substitute::substitute(self, call, factors)
    }

    fn visit_pivots(
        &self,
        tree: &Tree,
        factors: &Factors<T>,
        visit: &mut PivotVisitor<'_, T>,
    ) -> Result<()> {
        for panel in (0..tree.parts.len()).flat_map(|part| factors.panels(tree, part, false)) {
            let mut at = 0;
            while at < panel.inverses.diagonal.len() {
                let end = if panel.inverses.at(at)[1].is_zero() { at + 1 } else { at + 2 };
                let block = [at, end - 1].map(|it| panel.inverses.at(it));
                visit(panel.sides.map(|side| &side.pivots[at..end]), &block[..end - at]);
                at = end;
            }
        }
        Ok(())
    }
}
