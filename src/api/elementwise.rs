//! Work on each element by itself.

use super::Backend;
use crate::base::{Index, Result, Scalar, Value};
use crate::device::Cpu;
use crate::matrix::format::Format;
use crate::matrix::{Csr, CsrRef, Sparse, SparseRef};
use crate::ops::elementwise::contract::Pairing;
use crate::ops::{elementwise, rearrange};

/// Work on each element by itself. Every [`Backend`] has these calls, which wait for the device.
///
/// A result's pattern follows from those of its operands, so it may store zeros.
/// [`prune`](crate::Structure::prune) drops them.
///
/// # Errors
/// Every call fails if two shapes differ, a descriptor does not suit its matrix, or memory runs out.
pub trait Elementwise: Backend {
    /// The product of op(A) and op(B) element by element, on the entries that both store.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, -1.0), (1, 1, 4.0)])?;
    /// assert_eq!(cpu.multiply(&a, a.transpose())?.values(), [4.0, 16.0]);
    /// # Ok::<(), Error>(())
    /// ```
    #[doc(alias("times", "hadamard"))]
    fn multiply<'a, T: Scalar, I: Index>(
        &self,
        a: impl Into<CsrRef<'a, T, I, Self>>,
        b: impl Into<CsrRef<'a, T, I, Self>>,
    ) -> Result<Csr<T, I, Self>> {
        elementwise::pair(self, Pairing::Product, [a.into(), b.into()])
    }

    /// The larger of op(A) and op(B) element by element, on the entries that either stores. NaN wins.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, -1.0), (1, 1, 4.0)])?;
    /// assert_eq!(cpu.maximum(&a, a.transpose())?.values(), [2.0, 0.0, 0.0, 4.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the values are complex.
    #[doc(alias("max"))]
    fn maximum<'a, T: Scalar, I: Index>(
        &self,
        a: impl Into<CsrRef<'a, T, I, Self>>,
        b: impl Into<CsrRef<'a, T, I, Self>>,
    ) -> Result<Csr<T, I, Self>> {
        elementwise::pair(self, Pairing::Larger, [a.into(), b.into()])
    }

    /// The smaller of op(A) and op(B) element by element, on the entries that either stores. NaN wins.
    ///
    /// # Errors
    /// If the values are complex.
    #[doc(alias("min"))]
    fn minimum<'a, T: Scalar, I: Index>(
        &self,
        a: impl Into<CsrRef<'a, T, I, Self>>,
        b: impl Into<CsrRef<'a, T, I, Self>>,
    ) -> Result<Csr<T, I, Self>> {
        elementwise::pair(self, Pairing::Smaller, [a.into(), b.into()])
    }

    /// op(A) with values of type `U`, each the nearest, and indices of type `J`.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, -1.0), (1, 1, 4.0)])?;
    /// let single: Csr<f32, i64> = cpu.cast(&a)?;
    /// assert_eq!(single.values(), [2.0, -1.0, 4.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the shape does not fit `J`, or complex values would become real.
    #[doc(alias("astype", "double", "single"))]
    fn cast<'a, T: Scalar, I: Index, U: Scalar, J: Index, F: Format>(
        &self,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
    ) -> Result<Sparse<U, J, Self, F>> {
        rearrange::cast(self, a.into().operand)
    }
}

impl<B: Backend> Elementwise for B {}

impl Cpu {
    /// A matrix on the pattern of op(A), with `map(row, column, value)` at each entry. The handle's
    /// threads share the calls. A closure runs on the host, so only the CPU has this.
    ///
    /// ```
    /// # use sparlin::*;
    /// # let cpu = Cpu::new();
    /// let a = Csr::<f64>::from_triplets((2, 2), [(0, 0, 2.0), (1, 0, -1.0), (1, 1, 4.0)])?;
    /// let moments = cpu.map_indexed(&a, |row, column, value| (row + column) as f64 * value)?;
    /// assert_eq!(moments.values(), [0.0, -1.0, 8.0]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the descriptor does not suit A, or memory runs out.
    pub fn map_indexed<'a, T: Scalar, U: Value, I: Index>(
        &self,
        a: impl Into<CsrRef<'a, T, I>>,
        map: impl Fn(usize, usize, T) -> U + Sync,
    ) -> Result<Csr<U, I>> {
        elementwise::map_indexed(self, a.into(), map)
    }
}
