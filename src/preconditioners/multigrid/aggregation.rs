//! Smoothed aggregation, after Vaněk, Mandel and Brezina (1996).

use super::{Coarsening, MultigridOptions};
use crate::api::Backend;
use crate::base::{Error, Result, Scalar, real};
use crate::matrix::{Dense, Layout};
use crate::ops::coarsen::contract::Matrix;

/// The sizes of block that are looked for, and the nodes that are looked at for each.
const LARGEST_BLOCK: usize = 6;
const SAMPLES: usize = 101;

/// The vectors that coarse levels must be able to represent.
pub(super) struct Candidates<T: Scalar, B: Backend> {
    /// Row-major, on the level that is to be coarsened next.
    vectors: Dense<T, B>,
    block_size: usize,
}

impl<T: Scalar, B: Backend> Candidates<T, B> {
    /// `None` if the coarsening is to be classical.
    pub fn chosen(
        on: &B,
        a: &Matrix<T, B>,
        options: &MultigridOptions<'_, T>,
    ) -> Result<Option<Self>> {
        let block_size = options.block_size.map_or_else(|| find_block_size(on, a), Ok)?;
        let vectors = match (options.near_null_space, options.coarsening) {
            (Some(given), _) => given.to_dense(Layout::RowMajor)?,
            (_, Some(Coarsening::Classical)) => return Ok(None),
            (_, None) if block_size == 1 => return Ok(None),
            _ => Dense::from_fn((a.shape().0, block_size), Layout::RowMajor, |row, column| {
                real(f64::from(row % block_size == column))
            })?,
        };
        if !vectors.as_slice().iter().all(|it| it.to_complex64().is_finite()) {
            return Err(Error::invalid("the near-null space has a NaN or an infinity"));
        }
        Ok(Some(Self { vectors: vectors.upload(on)?, block_size }))
    }

    /// Returns the interpolation, what that was before it was smoothed, and the coarse level's candidates.
    /// `radius` is the largest eigenvalue.
    pub fn coarsen(
        self,
        on: &B,
        a: &Matrix<T, B>,
        radius: f64,
    ) -> Result<([Matrix<T, B>; 2], Self)> {
        let (p, vectors) = on.coarsen_kernels().tentative(a, self.block_size, self.vectors)?;
        let smoothed = on.spgemm_add(real(-4.0 / 3.0 / radius), a, &p, T::one(), &p)?;
        Ok(([smoothed, p], Self { block_size: vectors.shape().1, vectors }))
    }
}

/// The largest size at which the rows of most nodes reach the same nodes.
fn find_block_size<T: Scalar, B: Backend>(on: &B, a: &Matrix<T, B>) -> Result<usize> {
    let rows = a.shape().0;
    for size in (2..=LARGEST_BLOCK.min(rows)).rev().filter(|&size| rows.is_multiple_of(size)) {
        let nodes = rows / size;
        let samples: [_; SAMPLES] =
            std::array::from_fn(|at| (at * 7919 + at * nodes / SAMPLES) % nodes);
        if 10 * on.coarsen_kernels().count_alike(a, size, &samples)? > 9 * SAMPLES {
            return Ok(size);
        }
    }
    Ok(1)
}
