//! Multifrontal elimination on a GPU, which takes all the fronts of one depth together.

mod eliminate;
mod factors;
mod levels;
mod substitute;

use super::contract::{Elimination, FrontalBackend, FrontalKernels, PivotVisitor, Substitution};
use super::source::Columns;
use super::tree::Tree;
use crate::base::{Error, Result, Scalar};
use crate::device::Cuda;
use factors::Factors;

impl FrontalBackend for Cuda {
    type Factors<T: Scalar> = Factors<T>;

    // A level has about eight such columns, and takes a few dozen launches with its solves.
    const DELAY_IN_A_CHAIN: f64 = 1e6;
    const FRONTS_PER_FACTOR: usize = 0;

    fn frontal_kernels<T: Scalar>(&self) -> &dyn FrontalKernels<T, Self> {
        self
    }
}

/// The array that was refused is one of many, so the error gives the size of them all.
fn of_all(error: Error, total: impl FnOnce() -> Result<u128>) -> Error {
    match error {
        Error::OutOfMemory { bytes, reason } => {
            Error::OutOfMemory { bytes: total().unwrap_or(0).max(bytes), reason }
        }
        other => other,
    }
}

impl<T: Scalar> FrontalKernels<T, Cuda> for Cuda {
    fn bytes(&self, tree: &Tree, a: Columns<'_>, _: u128) -> Result<u128> {
        factors::bytes::<T>(tree, a)
    }

    fn reserve(&self, tree: &Tree, a: Columns<'_>, bytes: u128) -> Result<Factors<T>> {
        Factors::new(self, tree, a).map_err(|error| of_all(error, || Ok(bytes)))
    }

    fn eliminate(&self, call: Elimination<'_, T>, factors: &mut Factors<T>) -> Result<usize> {
        eliminate::eliminate(self, call, factors)
            .map_err(|error| of_all(error, || factors::bytes::<T>(call.tree, call.a.pattern)))
    }

    fn substitute(&self, call: Substitution<'_, T>, factors: &Factors<T>) -> Result<()> {
        substitute::substitute(self, call, factors)
    }

    fn visit_pivots(
        &self,
        _: &Tree,
        factors: &Factors<T>,
        visit: &mut PivotVisitor<'_, T>,
    ) -> Result<()> {
        factors.levels.iter().try_for_each(|level| level.visit_pivots(self, visit))
    }
}
