//! The two forms that factors have, behind the few things that a factorisation asks of them.

use std::sync::Arc;

use super::{Analysis, Options, thin};
use crate::api::Backend;
use crate::base::{Error, Result, Scalar};
use crate::ops::frontal::contract::{Elimination, PivotVisitor, Substitution};
use crate::ops::frontal::source::{Sequence, Source};
use crate::ops::frontal::tree::Tree;

pub(super) enum Factors<T: Scalar, B: Backend> {
    Fronts(Arc<Tree>, B::Factors<T>),
    Thin(thin::Factors<T>),
}

impl<T: Scalar, B: Backend> Factors<T, B> {
    /// Factors that hold nothing yet, or an error that gives their size.
    pub fn reserve(on: &B, Analysis(plan): &Analysis, may_be_thin: bool) -> Result<Self> {
        let thin = plan.steps(on).filter(|_| may_be_thin);
        let bytes = plan.bytes::<T, B>(on, thin)?;
        let Some(steps) = thin else {
            let tree = plan.tree(on)?;
            return Ok(Self::Fronts(
                tree.clone(),
                on.frontal_kernels().reserve(tree, plan.pattern(), bytes)?,
            ));
        };
        on.cpu().memory.check_room(bytes, 1)?;
        Ok(Self::Thin(thin::Factors::new(steps.clone())))
    }

    pub fn are_thin(&self) -> bool {
        matches!(self, Self::Thin(_))
    }

    /// Returns the elements of L, D and U. A zero pivot names a row of A.
    pub fn eliminate(&mut self, on: &B, a: Source<'_, T>, options: &Options) -> Result<usize> {
        let (tree, factors) = match self {
            Self::Fronts(tree, factors) => (&**tree, factors),
            Self::Thin(factors) => return factors.eliminate(on.cpu(), a, options),
        };
        let (threshold, watcher) =
            (tree.pivoting.threshold(options.threshold), options.watcher.as_deref());
        on.frontal_kernels()
            .eliminate(Elimination { tree, a, threshold, watcher }, factors)
            .map_err(|mut error| {
                if let Error::ZeroPivot(pivot) = &mut error {
                    pivot.row = tree.sequence.rows[pivot.row] as usize;
                }
                error
            })
    }

    pub fn sequence(&self) -> &Sequence {
        match self {
            Self::Fronts(tree, _) => &tree.sequence,
            Self::Thin(factors) => factors.sequence(),
        }
    }

    /// The rows of the vectors that a substitution takes.
    pub fn slots(&self) -> usize {
        if let Self::Fronts(tree, _) = self { tree.slots() } else { self.sequence().rows.len() }
    }

    /// As a [`Substitution`] does, where `a` is the matrix that was factorised.
    pub fn substitute(
        &self,
        on: &B,
        a: Source<'_, T>,
        (transposed, columns): (bool, usize),
        vectors: [&mut [T]; 2],
    ) -> Result<()> {
        match self {
            Self::Fronts(tree, factors) => on
                .frontal_kernels()
                .substitute(Substitution { tree, transposed, columns, vectors }, factors),
            Self::Thin(factors) => {
                factors.substitute(a, transposed, columns, vectors);
                Ok(())
            }
        }
    }

    pub fn visit_pivots(&self, on: &B, visit: &mut PivotVisitor<'_, T>) -> Result<()> {
        match self {
            Self::Fronts(tree, factors) => on.frontal_kernels().visit_pivots(tree, factors, visit),
            Self::Thin(factors) => {
                let steps = factors.inverses().iter().zip(0..);
                steps.for_each(|(&inverse, step)| visit([&[step]; 2], &[[inverse, T::zero()]]));
                Ok(())
            }
        }
    }
}
