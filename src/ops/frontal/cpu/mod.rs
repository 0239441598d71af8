//! Multifrontal elimination on the CPU.

mod crew;
mod eliminate;
mod factors;
mod front;
mod lines;
mod panels;
mod pivots;
mod stack;
mod substitute;
mod tuning;
mod work_space;

use super::contract::{Elimination, FrontalBackend, FrontalKernels, PivotVisitor, Substitution};
use super::tree::Tree;
use crate::base::{Result, Scalar};
use crate::device::Cpu;
use crate::ops::common::precompiled;
use factors::Factors;

impl FrontalBackend for Cpu {
    type Factors<T: Scalar> = Factors<T>;

    const DELAY_IN_A_CHAIN: f64 = 0.0;

    fn frontal_kernels<T: Scalar>(&self) -> &dyn FrontalKernels<T, Self> {
        precompiled!(self, FrontalKernels<T: Scalar>)
    }
}

impl<T: Scalar> FrontalKernels<T, Cpu> for Cpu {
    fn bytes(&self, tree: &Tree, on_host: u128) -> Result<u128> {
        let names = tree.pivoting.sides() * (tree.rows() + tree.borders.items.len());
        let elements = tree.factor_len() as u128 + tree.work_space(self.threads());
        Ok(on_host + elements * size_of::<T>() as u128 + (names * size_of::<u32>()) as u128)
    }

    fn reserve(&self, _: &Tree, bytes: u128) -> Result<Factors<T>> {
        self.memory.check_room(bytes, 1).map(|_| Factors(Vec::new()))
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
        for panel in factors.panels(tree.pivoting.sides()) {
            visit(panel.sides.map(|side| side.names[0]), panel.inverses);
        }
        Ok(())
    }
}
