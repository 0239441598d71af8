//! Multifrontal elimination on the CPU.

mod crew;
mod eliminate;
mod front;
mod lines;
mod panels;
mod pivots;
mod progress;
mod stack;
mod substitute;
mod tuning;

use super::contract::{Elimination, FrontalKernels, Substitution};
use super::factors::Factors;
use crate::base::{Result, Scalar};
use crate::device::Cpu;
use crate::ops::common::precompiled;

impl Cpu {
    pub(crate) fn frontal_kernels<T: Scalar>(&self) -> &dyn FrontalKernels<T, Self> {
        precompiled!(self, FrontalKernels<T: Scalar>)
    }
}

impl<T: Scalar> FrontalKernels<T, Cpu> for Cpu {
    fn eliminate(&self, call: Elimination<'_, T>, factors: &mut Factors<T>) -> Result<()> {
        eliminate::eliminate(self, call, factors)
    }

    fn substitute(&self, call: Substitution<'_, T>) -> Result<()> {
        substitute::substitute(self, call)
    }
}
