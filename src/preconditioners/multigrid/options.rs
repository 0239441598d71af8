//! What a caller can choose about a hierarchy.

use super::super::smoother::check_steps;
use crate::base::{Error, Result, Scalar, check_shape};
use crate::matrix::DenseRef;

/// How coarse levels are made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Coarsening {
    /// Some unknowns are kept, and the others are interpolated from them. It suits one unknown at each
    /// node.
    Classical,
    /// Smoothed aggregation: neighbouring nodes are joined. It suits several unknowns at each node.
    Aggregation,
}

/// How often each coarse level is visited.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[non_exhaustive]
pub enum Cycle {
    /// Once.
    #[default]
    V,
    /// Twice for each visit of the finer one. It takes fewer iterations, which cost more.
    W,
}

/// The settings of a [`Multigrid`](super::Multigrid).
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct MultigridOptions<'a, T: Scalar> {
    pub(super) coarsening: Option<Coarsening>,
    pub(super) block_size: Option<usize>,
    pub(super) near_null_space: Option<DenseRef<'a, T>>,
    pub(super) cycle: Cycle,
    pub(crate) steps: usize,
}

impl<'a, T: Scalar> MultigridOptions<'a, T> {
    /// The defaults.
    pub fn new() -> Self {
        Self {
            coarsening: None,
            block_size: None,
            near_null_space: None,
            cycle: Cycle::V,
            steps: 2,
        }
    }

    /// By default, aggregation if there are blocks or a near-null space, and otherwise classical.
    pub fn coarsening(self, coarsening: Coarsening) -> Self {
        Self { coarsening: Some(coarsening), ..self }
    }

    /// The consecutive unknowns that belong to one node. By default, up to six are found from the pattern.
    pub fn block_size(self, size: usize) -> Self {
        Self { block_size: Some(size), ..self }
    }

    /// Columns on the host that the matrix nearly takes to zero, away from any boundary. For elasticity
    /// those are the rigid motions, and they halve the iterations. By default each unknown of a node has
    /// a column of ones.
    #[doc(alias("near_nullspace", "MatSetNearNullSpace", "rigid_body_modes"))]
    pub fn near_null_space(self, columns: impl Into<DenseRef<'a, T>>) -> Self {
        Self { near_null_space: Some(columns.into()), ..self }
    }

    /// By default, [`Cycle::V`].
    pub fn cycle(self, cycle: Cycle) -> Self {
        Self { cycle, ..self }
    }

    /// The steps of Chebyshev smoothing before each coarse correction and after it, from 1 to 16. By
    /// default, 2.
    pub fn smoothing_steps(self, steps: usize) -> Self {
        Self { steps, ..self }
    }

    pub(super) fn check(&self, rows: usize) -> Result<()> {
        check_steps(self.steps)?;
        if let Some(size) = self.block_size.filter(|&size| size == 0 || !rows.is_multiple_of(size))
        {
            return Err(Error::invalid(format!("blocks of {size} do not divide {rows} rows")));
        }
        if let Some(columns) = self.near_null_space {
            check_shape("the near-null space", columns.shape(), (rows, columns.shape().1.max(1)))?;
        }
        let needs_aggregation = self.near_null_space.is_some() || self.block_size > Some(1);
        if needs_aggregation && self.coarsening == Some(Coarsening::Classical) {
            return Err(Error::invalid(
                "classical coarsening takes neither blocks nor a near-null space; use aggregation",
            ));
        }
        Ok(())
    }
}

impl<T: Scalar> Default for MultigridOptions<'_, T> {
    fn default() -> Self {
        Self::new()
    }
}
