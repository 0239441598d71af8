//! Incomplete factorisations.

use super::Backend;
use crate::base::{Division, Index, Result, Scalar};
use crate::matrix::format::Format;
use crate::matrix::{CsrRef, Sparse, SparseRef};
use crate::ops::incomplete::FactorInfo;

/// Incomplete factorisations, which keep the pattern of A and its whole diagonal. Every [`Backend`]
/// has them.
///
/// [`solvers::Incomplete`](crate::solvers::Incomplete) joins these calls into a preconditioner.
///
/// ```
/// use sparlin::{Cpu, Csr, Factorize};
///
/// let cpu = Cpu::new();
/// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 4.0), (1, 0, 2.0), (1, 1, 10.0)])?;
/// let info = cpu.analyze_ic0(&a)?;
/// let mut l = info.zeros(&cpu)?;
/// cpu.factorize_into(&info, 0.0, &a, &mut l)?;
/// assert_eq!(l.values(), [2.0, 1.0, 3.0]);
/// # Ok::<(), sparlin::Error>(())
/// ```
pub trait Factorize: Backend {
    /// Analyses `op(A) ≈ L·U`. Waits for the device.
    ///
    /// The result holds L below the diagonal, with a unit diagonal implied, and U on and above it.
    /// Every element of a BSR matrix's blocks counts as an entry.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, 1.0), (1, 1, 4.0)])?;
    /// let info = cpu.analyze_ilu0(&a)?;
    /// let mut lu = info.zeros(&cpu)?;
    /// cpu.factorize_into(&info, 0.0, &a, &mut lu)?;
    /// assert_eq!(lu.values(), [2.0, 0.5, 4.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If A is not square, or memory runs out. A zero pivot is not an error here.
    #[doc(alias("ilu", "spilu"))]
    fn analyze_ilu0<'a, T: Scalar, I: Index, F: Format>(
        &self,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
    ) -> Result<FactorInfo<I, Self, F>> {
        FactorInfo::new(self, a.into().operand, Division::Lu)
    }

    /// Analyses `op(A) ≈ L·Lᴴ`, for a Hermitian positive definite matrix. Waits for the device.
    ///
    /// The result is L. Without a descriptor, only the lower triangle of op(A) is read, or the upper
    /// one if nothing is stored below the diagonal. The diagonal's imaginary parts are ignored.
    ///
    /// # Errors
    /// If A is not square, its descriptor is triangular or complex symmetric, or memory runs out.
    #[doc(alias("ichol"))]
    fn analyze_ic0<'a, T: Scalar, I: Index>(
        &self,
        a: impl Into<CsrRef<'a, T, I, Self>>,
    ) -> Result<FactorInfo<I, Self>> {
        FactorInfo::new(self, a.into().operand, Division::Cholesky)
    }

    /// Factorises `op(A) + shift·I` on an analysed pattern. Once warm, it allocates nothing. Waits
    /// for the device, to check the pivots.
    ///
    /// # Errors
    /// If A or `factors` does not match `info`. An [`Error::ZeroPivot`](crate::Error::ZeroPivot) names the lowest row whose
    /// diagonal entry is neither stored nor shifted, or becomes zero, or in IC(0) negative or NaN.
    fn factorize_into<'a, T: Scalar, I: Index, F: Format>(
        &self,
        info: &FactorInfo<I, Self, F>,
        shift: T,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
        factors: &mut Sparse<T, I, Self, F>,
    ) -> Result<()> {
        info.factorize(self, shift, a.into().operand, factors)
    }
}

impl<B: Backend> Factorize for B {}
