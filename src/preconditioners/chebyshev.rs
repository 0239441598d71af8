//! The smoother as a preconditioner of its own.

use std::fmt;

use super::host::narrow_copy;
use super::smoother::{Smoother, check_steps, checked_diagonal, column, weight_rows};
use crate::api::{Backend, Blas};
use crate::base::{Index, Result, Scalar, Side};
use crate::device::Cpu;
use crate::matrix::{CsrRef, Dense};

/// A Chebyshev polynomial in the matrix with scaled rows.
///
/// It takes only products, so it has no levels to wait for, and saves a method most of its inner
/// products. It is definite if the matrix is Hermitian and definite, and needs no bounds of the spectrum.
///
/// ```
/// use sparlin::solvers::{Chebyshev, Solver};
/// use sparlin::{Cpu, Csr, io::Reader};
///
/// let (cpu, a): (_, Csr<f64>) = (Cpu::new(), Reader::open("data/poisson.mtx")?.read_csr()?);
/// let m = Chebyshev::new(&cpu, &a, 4)?;
/// assert!(Solver::cg().solve(&cpu, &a, &m, &[1.0; 64], &mut [0.0; 64])?.converged());
/// # Ok::<(), sparlin::Error>(())
/// ```
pub struct Chebyshev<T: Scalar, B: Backend = Cpu> {
    smoother: Smoother<T, B>,
    weights: B::Buffer<T>,
}

impl<T: Scalar, B: Backend> Chebyshev<T, B> {
    /// With from 1 to 16 `steps`, of which all but the first take a product. Waits for the device.
    ///
    /// # Errors
    /// If op(A) is not square and finite, a row that is not all zeros has a zero pivot, or memory runs
    /// out.
    pub fn new<'a, I: Index>(
        on: &B,
        a: impl Into<CsrRef<'a, T, I, B>>,
        steps: usize,
    ) -> Result<Self> {
        check_steps(steps)?;
        let mut a = narrow_copy(on, "a polynomial", a.into())?;
        let sizes = checked_diagonal(on, "a polynomial", &a)?;
        let weights = weight_rows(on, &mut a, &sizes, 0.0)?.weights;
        Ok(Self { smoother: Smoother::new(on, &a, steps)?, weights })
    }

    pub(crate) fn precondition(&self, on: &B, r: &Dense<T, B>, z: &mut Dense<T, B>) -> Result<()> {
        on.with_scratch(r.shape(), |mut b| {
            on.dgmm(Side::Left, column(&self.weights), r, b.view_mut())?;
            on.with_scratch(r.shape(), |mut spare| {
                let mut blocks = [z.view_mut(), spare.view_mut()];
                blocks.rotate_left(self.smoother.steps % 2);
                self.smoother.relax(on, b.view(), &mut blocks, true)
            })
        })
    }
}

impl<T: Scalar, B: Backend> fmt::Debug for Chebyshev<T, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chebyshev").field("steps", &self.smoother.steps).finish_non_exhaustive()
    }
}
