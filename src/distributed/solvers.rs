//! What lets the [solvers](crate::solvers) run on a cluster.

use std::time::Duration;

use super::{Cluster, Csr, Dense, Partition, PreparedSpmm};
use crate::api::{Backend, Blas};
use crate::base::{Error, Plain, Result, RowScaling, Scalar, check_shape};
use crate::matrix;
use crate::ops::dense::reductions::join_norms;
use crate::solvers::{Operator, Preconditioner, Space, first_hashed};

/// How long a rank whose solve has failed waits to see whether all have.
const PATIENCE: Duration = Duration::from_secs(10);

/// A preconditioner of each rank's diagonal block, from [`Cluster::block_jacobi`].
#[derive(Debug)]
pub struct BlockJacobi<M> {
    rows: super::Partition,
    local: M,
}

impl<B: Backend> Cluster<B> {
    /// Lets each rank `make` a preconditioner of its diagonal block of A, such as ILU(0) or IC(0).
    /// Entries outside those blocks are left out, so more ranks take more iterations.
    ///
    /// # Errors
    /// If A's columns are not spread as its rows, or `make` fails on some rank. A zero pivot has
    /// its global row.
    pub fn block_jacobi<T: Scalar, M>(
        &self,
        a: &Csr<T, B>,
        make: impl FnOnce(&B, matrix::CsrRef<'_, T, i32, B>) -> Result<M>,
    ) -> Result<BlockJacobi<M>> {
        a.row_partition().check_on(&self.ranks)?;
        check_shape("A", a.shape(), (a.shape().0, a.shape().0))?;
        a.column_partition().check_matches("A's columns", a.row_partition(), "its rows")?;
        let first = a.row_partition().range(self.rank()).start;
        let made = make(&self.on, a.diagonal_block()).map_err(|error| error.with_rows_from(first));
        Ok(BlockJacobi { rows: a.row_partition().clone(), local: self.agree(made)? })
    }

    pub(super) fn check_alike<T: Scalar>(&self, x: &Dense<T, B>, y: &Dense<T, B>) -> Result<()> {
        x.rows.check_on(&self.ranks)?;
        check_shape("Y", y.shape(), x.shape())?;
        y.rows.check_matches("Y's rows", &x.rows, "X's")
    }

    /// Joins the ranks' numbers for each column in rank order, so that all get the same bits.
    fn joined<P: Plain>(&self, own: Result<Vec<P>>, join: impl Fn(P, P) -> P) -> Vec<P> {
        let own = self.ranks.or_abort(own);
        let all = self.ranks.gather(&own);
        let column = |column| all.iter().copied().skip(column).step_by(own.len()).reduce(&join);
        (0..own.len()).filter_map(column).collect()
    }
}

impl<T: Scalar, B: Backend> Space<Dense<T, B>> for Cluster<B> {
    type Scalar = T;

    fn column_count(&self, x: &Dense<T, B>) -> usize {
        x.shape().1
    }

    fn zeros_like(&self, x: &Dense<T, B>) -> Result<Dense<T, B>> {
        Ok(Dense { rows: x.rows.clone(), local: self.locally(|on| on.zeros_like(&x.local))? })
    }

    fn dots(&self, x: &Dense<T, B>, y: &Dense<T, B>) -> Result<Vec<T>> {
        self.check_alike(x, y)?;
        Ok(self.joined(self.on.dots(&x.local, &y.local), |sum, term| sum + term))
    }

    fn norms(&self, x: &Dense<T, B>) -> Result<Vec<f64>> {
        x.rows.check_on(&self.ranks)?;
        Ok(self.joined(self.on.norms(&x.local), join_norms))
    }

    fn combine(&self, alpha: &[T], x: &Dense<T, B>, beta: &[T], y: &mut Dense<T, B>) -> Result<()> {
        self.check_alike(x, y)?;
        check_shape("the coefficients", (alpha.len(), beta.len()), (x.shape().1, x.shape().1))?;
        self.ranks.or_abort(Space::combine(&self.on, alpha, &x.local, beta, &mut y.local));
        Ok(())
    }

    fn scale_rows(
        &self,
        scaling: RowScaling,
        scales: &Dense<T, B>,
        y: &mut Dense<T, B>,
    ) -> Result<()> {
        y.rows.check_matches("Y's rows", &scales.rows, "the operator's")?;
        self.ranks.or_abort(self.on.scale_rows(scaling, &scales.local, &mut y.local));
        Ok(())
    }

    fn hashed_like(&self, x: &Dense<T, B>, seed: u64) -> Result<Option<Dense<T, B>>> {
        let (mut hashed, start) = (self.zeros_like(x)?, x.rows.range(self.rank()).start);
        let first = first_hashed(seed).wrapping_add(start);
        self.ranks.or_abort(self.on.fill_hashed(first, &mut hashed.local));
        Ok(Some(hashed))
    }

    fn any(&self, flag: bool) -> bool {
        self.ranks.any(flag)
    }

    fn share_failure(&self, error: Error) -> Error {
        if self.failed.all_arrive(PATIENCE) { error } else { self.ranks.or_abort(Err(error)) }
    }
}

impl<T: Scalar, B: Backend> Operator<Cluster<B>, Dense<T, B>> for PreparedSpmm<T, B> {
    fn apply(&self, cluster: &Cluster<B>, x: &Dense<T, B>, y: &mut Dense<T, B>) -> Result<()> {
        cluster.spmm_prepared(T::one(), self, x, T::zero(), y)
    }

    fn shape(&self) -> Option<(usize, usize)> {
        Some(self.partitions().map(Partition::total).into())
    }

    fn row_scales(&self, cluster: &Cluster<B>) -> Result<Option<Dense<T, B>>> {
        self.largest_in_rows(cluster).map(Some)
    }
}

impl<T: Scalar, B: Backend, M> Preconditioner<Cluster<B>, Dense<T, B>> for BlockJacobi<M>
where
    M: Preconditioner<B, matrix::Dense<T, B>>,
{
    fn apply(&self, cluster: &Cluster<B>, r: &Dense<T, B>, z: &mut Dense<T, B>) -> Result<()> {
        cluster.check_alike(r, z)?;
        r.rows.check_matches("the residual's rows", &self.rows, "the preconditioner's")?;
        cluster.ranks.or_abort(self.local.apply(&cluster.on, &r.local, &mut z.local));
        Ok(())
    }

    fn is_identity(&self) -> bool {
        self.local.is_identity()
    }
}
