//! The inverses of the blocks along a diagonal.

use super::host::{download, prepared};
use crate::api::Backend;
use crate::base::{Division, Error, Index, Pivot, PivotKind, Result, Scalar, magnitude};
use crate::device::Cpu;
use crate::host::limit::Memory;
use crate::host::ranges::pieces;
use crate::matrix::{Csr, CsrRef, Dense};
use crate::ops::common::cpu::growing::{Growing, entries};
use crate::ops::spmm::PreparedSpmm;

/// The square blocks along the diagonal of a matrix, such as those of each node's unknowns.
///
/// ```
/// use sparlin::solvers::{BlockJacobi, Solver};
/// use sparlin::{Cpu, Csr};
///
/// let (cpu, a) = (Cpu::new(), Csr::<f64>::from_triplets((2, 2), [(0, 1, 2.0), (1, 0, 4.0)])?);
/// let m = BlockJacobi::new(&cpu, &a, 2)?;
/// assert_eq!(Solver::gmres(30).solve(&cpu, &a, &m, &[1.0, 3.0], &mut [0.0; 2])?.iterations(), 1);
/// # Ok::<(), sparlin::Error>(())
/// ```
#[derive(Debug)]
pub struct BlockJacobi<T: Scalar, B: Backend = Cpu> {
    inverse: PreparedSpmm<T, i32, B>,
}

impl<T: Scalar, B: Backend> BlockJacobi<T, B> {
    /// With blocks of `size` rows, of which the last may have fewer. They are inverted on the host, so
    /// this waits for the device.
    ///
    /// # Errors
    /// If `size` is zero, op(A) is not square and finite, a block is singular, or memory runs out.
    pub fn new<'a, I: Index>(
        on: &B,
        a: impl Into<CsrRef<'a, T, I, B>>,
        size: usize,
    ) -> Result<Self> {
        if size == 0 {
            return Err(Error::invalid("a block needs at least one row"));
        }
        let a = download(on, "block Jacobi", a.into())?;
        let inverse = invert_blocks(on.host().memory, &a, size)?;
        Ok(Self { inverse: prepared(on, &inverse)? })
    }

    pub(crate) fn precondition(&self, on: &B, r: &Dense<T, B>, z: &mut Dense<T, B>) -> Result<()> {
        on.spmm_prepared(T::one(), &self.inverse, r, T::zero(), z)
    }
}

fn invert_blocks<T: Scalar>(memory: Memory, a: &Csr<T>, size: usize) -> Result<Csr<T>> {
    let n = a.shape().0;
    let size = size.min(n.max(1));
    let mut inverse = Growing::new(memory, n, n * size)?;
    let (mut room, mut made) = (memory.zeros::<T>(2 * size * size)?, memory.with_capacity(size)?);
    for own in pieces(0..n, size) {
        let (first, width) = (own.start, own.len());
        let rows = &mut room[..2 * width * width];
        rows.fill(T::zero());
        for (at, row) in rows.chunks_exact_mut(2 * width).enumerate() {
            let inside = entries(a, first + at).filter(|(column, _)| own.contains(column));
            inside.for_each(|(column, value)| row[column - first] = value);
            row[width + at] = T::one();
        }
        eliminate(rows, width)
            .map_err(|at| Pivot::new(first + at, PivotKind::Numerical).met_in(Division::Block))?;
        for row in rows.chunks_exact(2 * width) {
            made.clear();
            made.extend((first as u32..).zip(row[width..].iter().copied()));
            inverse.push(&made)?;
        }
    }
    inverse.finish(n)
}

/// Gauss and Jordan's method on `[block, identity]`. It fails with the step that has no pivot.
fn eliminate<T: Scalar>(rows: &mut [T], width: usize) -> Result<(), usize> {
    let stride = 2 * width;
    for step in 0..width {
        let size = |row: &usize| magnitude(rows[row * stride + step]);
        let best =
            (step..width).max_by(|one, other| size(one).total_cmp(&size(other))).ok_or(step)?;
        (0..stride).for_each(|column| rows.swap(step * stride + column, best * stride + column));
        let (above, rest) = rows.split_at_mut(step * stride);
        let (pivots, below) = rest.split_at_mut(stride);
        let reciprocal = pivots[step].safe_reciprocal().ok_or(step)?;
        pivots.iter_mut().for_each(|it| *it *= reciprocal);
        for row in above.chunks_exact_mut(stride).chain(below.chunks_exact_mut(stride)) {
            let factor = row[step];
            row.iter_mut().zip(&*pivots).for_each(|(it, &pivot)| *it -= factor * pivot);
        }
    }
    Ok(())
}
