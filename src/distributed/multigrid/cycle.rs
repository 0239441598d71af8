//! A V-cycle over the ranks.

use std::sync::PoisonError;

use super::Multigrid;
use crate::api::{Backend, Blas};
use crate::base::{Result, Scalar, Side};
use crate::distributed::{Cluster, Csr, Dense, Partition, PreparedSpmm};
use crate::matrix::{self, Layout};
use crate::preconditioners::smoother::{POWER_STEPS, radius_from, step_length};
use crate::solvers::{Preconditioner, Space};

/// Chebyshev's polynomial in the matrix with weighted rows, as on one process.
pub(super) struct Smoother<T: Scalar, B: Backend> {
    a: PreparedSpmm<T, B>,
    weights: matrix::Dense<T, B>,
    lengths: Vec<T>,
}

impl<T: Scalar, B: Backend> Smoother<T, B> {
    pub fn new(cluster: &Cluster<B>, a: &Csr<T, B>, weights: &[T], steps: usize) -> Result<Self> {
        let weights = cluster
            .locally(|on| matrix::DenseRef::from(weights).to_dense(Layout::RowMajor)?.upload(on))?;
        let mut image = Dense::zeros(cluster, a.row_partition(), 1)?;
        let (a, mut norms) = (cluster.prepare_spmm(a)?, [0.0; 2]);
        let mut x = cluster.hashed_like(&image, 0)?.expect("a cluster can hash");
        for _ in 0..POWER_STEPS {
            cluster.spmm_prepared(T::one(), &a, &x, T::zero(), &mut image)?;
            cluster.locally(|on| on.dgmm(Side::Left, &weights, &image.local, &mut x.local))?;
            norms = [norms[1], cluster.norms(&x)?[0]];
        }
        Ok(Self {
            a,
            weights,
            lengths: (0..steps).map(|step| step_length(radius_from(norms), steps, step)).collect(),
        })
    }

    fn residual(
        &self,
        cluster: &Cluster<B>,
        [b, x]: [&Dense<T, B>; 2],
        residual: &mut Dense<T, B>,
    ) -> Result<()> {
        cluster.on.copy(&b.local, &mut residual.local)?;
        cluster.spmm_prepared(-T::one(), &self.a, x, T::one(), residual)
    }

    fn relax(
        &self,
        cluster: &Cluster<B>,
        b: &Dense<T, B>,
        [x, residual]: [&mut Dense<T, B>; 2],
        from_zero: bool,
    ) -> Result<()> {
        let on = &cluster.on;
        for (step, &length) in self.lengths.iter().enumerate() {
            let is_zero = from_zero && step == 0;
            if !is_zero {
                self.residual(cluster, [b, x], residual)?;
            }
            on.with_scratch(b.local.shape(), |mut change| {
                on.dgmm(
                    Side::Left,
                    &self.weights,
                    if is_zero { &b.local } else { &residual.local },
                    change.view_mut(),
                )?;
                on.axpby(
                    length,
                    change.view(),
                    if is_zero { T::zero() } else { T::one() },
                    &mut x.local,
                )
            })?;
        }
        Ok(())
    }
}

impl<T: Scalar, B: Backend> Multigrid<T, B> {
    /// Overwrites `x` with an approximate solution.
    fn solve_level(
        &self,
        cluster: &Cluster<B>,
        number: usize,
        b: &Dense<T, B>,
        x: &mut Dense<T, B>,
    ) -> Result<()> {
        let Some(level) = self.levels.get(number) else {
            let gathered = self.gathered.as_ref().expect("the last transfer leads there");
            return gathered.precondition(&cluster.on, &b.local, &mut x.local);
        };
        let (width, mut room) =
            (b.shape().1, level.room.lock().unwrap_or_else(PoisonError::into_inner));
        if room.first().is_none_or(|block| block.shape().1 != width) {
            let coarse =
                level.transfers.as_ref().map_or(&level.rows, |[down, _]| down.partitions()[0]);
            let zeros = |rows: &Partition| {
                let shape = (rows.range(cluster.rank()).len(), width);
                Ok(Dense {
                    rows: rows.clone(),
                    local: matrix::Dense::zeros(&cluster.on, shape, Layout::RowMajor)?,
                })
            };
            *room = [&level.rows, coarse, coarse].into_iter().map(zeros).collect::<Result<_>>()?;
        }
        let [residual, coarse_b, correction] = &mut room[..] else {
            unreachable!("three were made")
        };

        let (mut left, mut kept) = (b, T::zero());
        if let Some(smoother) = &level.smoother {
            smoother.relax(cluster, b, [x, residual], true)?;
            smoother.residual(cluster, [b, x], residual)?;
            (left, kept) = (&*residual, T::one());
        }
        if let Some([down, up]) = &level.transfers {
            cluster.spmm_prepared(T::one(), down, left, T::zero(), coarse_b)?;
            self.solve_level(cluster, number + 1, coarse_b, correction)?;
            cluster.spmm_prepared(T::one(), up, correction, kept, x)?;
        }
        level.smoother.as_ref().map_or(Ok(()), |it| it.relax(cluster, b, [x, residual], false))
    }
}

impl<T: Scalar, B: Backend> Preconditioner<Cluster<B>, Dense<T, B>> for Multigrid<T, B> {
    fn apply(&self, cluster: &Cluster<B>, r: &Dense<T, B>, z: &mut Dense<T, B>) -> Result<()> {
        cluster.check_alike(r, z)?;
        r.rows.check_matches(
            "the residual's rows",
            &self.levels[0].rows,
            "the preconditioner's",
        )?;
        cluster.ranks.or_abort(self.solve_level(cluster, 0, r, z));
        Ok(())
    }
}
