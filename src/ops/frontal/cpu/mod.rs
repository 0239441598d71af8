//! Multifrontal elimination on the CPU.

mod budget;
mod crew;
mod eliminate;
mod factors;
mod front;
mod lines;
mod panels;
mod pivots;
mod shape;
mod shelf;
mod stack;
mod substitute;
mod tuning;
mod work_space;

use super::contract::{Elimination, FrontalBackend, FrontalKernels, PivotVisitor, Substitution};
use super::source::Columns;
use super::tree::Tree;
use crate::base::{Result, Scalar};
use crate::device::Cpu;
use crate::ops::common::precompiled;
use budget::Budget;
use factors::Factors;

impl FrontalBackend for Cpu {
    type Factors<T: Scalar> = Factors<T>;

    const DELAY_IN_A_CHAIN: f64 = 0.0;

    fn frontal_kernels<T: Scalar>(&self) -> &dyn FrontalKernels<T, Self> {
        precompiled!(self, FrontalKernels<T: Scalar>)
    }
}

impl<T: Scalar> FrontalKernels<T, Cpu> for Cpu {
    fn bytes(&self, tree: &Tree, _: Columns<'_>, on_host: u128) -> Result<u128> {
        let (budget, rows) = (Budget::new(tree, self.threads()), tree.rows() as u128);
        let elements = budget.arena as u128 + budget.floor() as u128 + 2 * rows;
        let words = (tree.pivoting.sides() + budget.benches) as u128 * rows;
        Ok(on_host + elements * size_of::<T>() as u128 + words * size_of::<u32>() as u128)
    }

    fn reserve(&self, _: &Tree, _: Columns<'_>, bytes: u128) -> Result<Factors<T>> {
        self.memory.check_room(bytes, 1).map(|_| Factors { arena: Vec::new(), stores: Vec::new() })
    }

    fn eliminate(&self, call: Elimination<'_, T>, factors: &mut Factors<T>) -> Result<usize> {
        eliminate::eliminate(self, call, factors).map(|()| factors.len())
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
            visit(panel.sides.map(|side| side.pivots), panel.inverses);
        }
        Ok(())
    }
}
