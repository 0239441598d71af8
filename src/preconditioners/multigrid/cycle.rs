//! Going down the levels, and up again.

use super::super::smoother::column;
use super::{Cycle, Multigrid, Transfer};
use crate::api::{Backend, Blas};
use crate::base::{Result, Scalar, Side};
use crate::matrix::{Dense, DenseMut, DenseRef};

impl<T: Scalar, B: Backend> Multigrid<T, B> {
    pub(crate) fn precondition(&self, on: &B, r: &Dense<T, B>, z: &mut Dense<T, B>) -> Result<()> {
        on.with_scratch(r.shape(), |mut b| {
            on.dgmm(Side::Left, column(&self.weights), r, b.view_mut())?;
            self.solve_level(on, 0, b.view(), z.view_mut())
        })
    }

    /// Overwrites `x` with an approximate solution.
    fn solve_level(
        &self,
        on: &B,
        level: usize,
        b: DenseRef<'_, T, B>,
        mut x: DenseMut<'_, T, B>,
    ) -> Result<()> {
        let (smoother, transfer) = (&self.smoothers[level], self.transfers.get(level));
        if let (Some(inverse), None) = (&self.inverse, transfer) {
            return on.spmm_prepared(T::one(), inverse, b, T::zero(), x);
        }
        let visits = if self.cycle == Cycle::W && level > 0 { 2 } else { 1 };
        on.with_scratch(b.shape(), |mut spare| {
            // An even number of exchanges leaves the result in `x`.
            let mut blocks = [x.view_mut(), spare.view_mut()];
            for visit in 0..visits {
                smoother.relax(on, b, &mut blocks, visit == 0)?;
                if let Some(transfer) = transfer {
                    smoother.residual(on, b, &mut blocks)?;
                    self.correct(on, (level + 1, transfer), &mut blocks)?;
                }
                smoother.relax(on, b, &mut blocks, false)?;
            }
            Ok(())
        })
    }

    fn correct(
        &self,
        on: &B,
        (level, transfer): (usize, &Transfer<T, B>),
        [x, residual]: &mut [DenseMut<'_, T, B>; 2],
    ) -> Result<()> {
        let shape = (self.smoothers[level].rows(), x.shape().1);
        on.with_scratch(shape, |mut b| {
            on.spmm_prepared(T::one(), &transfer.down, residual.view(), T::zero(), b.view_mut())?;
            on.with_scratch(shape, |mut correction| {
                self.solve_level(on, level, b.view(), correction.view_mut())?;
                on.spmm_prepared(T::one(), &transfer.up, correction.view(), T::one(), x.view_mut())
            })
        })
    }
}
