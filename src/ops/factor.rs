//! Incomplete factorisations.
//!
//! Backends eliminate single elements, so a BSR matrix is broken up for them and put together again.

use std::fmt;
use std::marker::PhantomData;

use super::Backend;
use super::resolve::{Analysed, Outcome, Resolver};
use crate::cpu::Cpu;
use crate::descriptor::{Descriptor, Diagonal, Triangle};
use crate::engine::{Elimination, Order, Remap, Schedule, System};
use crate::error::{Division, Error, Result};
use crate::index::Index;
use crate::matrix::format::{Format, Rows};
use crate::matrix::{CsrRef, General, Geometry, Operand, Sparse, SparseRef};
use crate::scalar::Scalar;
use crate::storage::{Array, IndexBuffer};

/// Incomplete factorisations, which keep the pattern of A. Every [`Backend`] has them.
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
    fn analyze_ilu0<'a, T: Scalar, I: Index, F: Format>(
        &self,
        a: impl Into<SparseRef<'a, T, I, Self, F>>,
    ) -> Result<FactorInfo<I, Self, F>> {
        FactorInfo::new(self, a.into().operand, Division::Lu)
    }

    /// Analyses `op(A) ≈ L·Lᴴ`, for a Hermitian positive definite matrix. Waits for the device.
    ///
    /// The result is L. Without a descriptor, only the lower triangle of op(A) is read. The
    /// diagonal's imaginary parts are ignored.
    ///
    /// # Errors
    /// If A is not square, its descriptor is triangular or complex symmetric, or memory runs out.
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
    /// If A or `factors` does not match `info`. An [`Error::ZeroPivot`] names the lowest row whose
    /// diagonal entry is not stored, or becomes zero, or in IC(0) negative.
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

/// The analysis of a factorisation, from [`Factorize::analyze_ilu0`] or [`Factorize::analyze_ic0`].
/// It serves any scalar type.
pub struct FactorInfo<I = i32, B: Backend = Cpu, F = Rows> {
    division: Division,
    a: Analysed<B>,
    schedule: Schedule<B>,
    result: Outcome<B>,
    /// Where the values of the result's blocks are among the elements.
    sources: Option<IndexBuffer<B>>,
    types: PhantomData<fn() -> (I, F)>,
}

/// The operand as the elimination reads it: for IC(0), its lower triangle.
fn as_read<T: Scalar, B: Backend>(
    mut a: Operand<'_, T, B>,
    division: Division,
) -> Result<Operand<'_, T, B>> {
    let lower = Triangle::Lower.flipped_if(a.reading.transposed);
    let (triangle, diagonal) = match a.reading.descriptor {
        _ if division == Division::Lu => return Ok(a),
        Descriptor::General => (lower, Diagonal::Stored),
        Descriptor::Hermitian(triangle, diagonal) => (triangle, diagonal),
        Descriptor::Symmetric(triangle, diagonal) if !T::IS_COMPLEX => (triangle, diagonal),
        _ => return Err(Error::invalid("IC(0) needs a Hermitian descriptor, or none")),
    };
    a.reading.descriptor = Descriptor::Triangular(triangle, diagonal);
    if triangle != lower {
        a.reading.transposed ^= true;
        a.reading.conjugated ^= T::IS_COMPLEX;
    }
    Ok(a)
}

impl<I: Index, B: Backend, F: Format> FactorInfo<I, B, F> {
    fn new<T: Scalar>(on: &B, a: Operand<'_, T, B>, division: Division) -> Result<Self> {
        let shape @ (rows, cols) = a.shape();
        if rows != cols {
            return Err(Error::invalid(format!(
                "only a square matrix can be factorised, but this is {rows}×{cols}"
            )));
        }
        let (a, geometry) = (as_read(a, division)?, Geometry { shape, ..a.stored.geometry });
        let resolver = if geometry.is_blocked() {
            Resolver::by_elements(on, &a)
        } else {
            Resolver::new(on, &a)
        };
        let a = Analysed::resolved_by(resolver?, on, &a)?;
        let (pattern, triangle) = (a.pattern(), Triangle::Lower);
        let schedule =
            on.schedule(System { pattern, sources: None, triangle, order: Order::ForFactors })?;

        let blocks =
            geometry.is_blocked().then(|| on.block_pattern(pattern, geometry)).transpose()?;
        let (pattern, sources) = match blocks {
            Some(Remap { pattern, sources }) => (pattern, Some(sources)),
            None => (pattern.to_owned(on)?, None),
        };
        let result = Outcome { pattern, geometry };
        Ok(Self { division, a, schedule, result, sources, types: PhantomData })
    }

    /// A matrix with the factors' pattern, for [`Factorize::factorize_into`] to fill.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn zeros<T: Scalar>(&self, on: &B) -> Result<Sparse<T, I, B, F>> {
        self.result.zeros(on)
    }

    /// Views of the lower and the upper triangular factor, whose product approximates the matrix.
    pub fn triangles<'a, T: Scalar>(
        &self,
        factors: &'a Sparse<T, I, B, F>,
    ) -> [SparseRef<'a, T, I, B, F>; 2] {
        if self.division == Division::Cholesky {
            return [factors.lower(), factors.lower().adjoint()];
        }
        [
            factors.described(Descriptor::Triangular(Triangle::Lower, Diagonal::Unit)),
            factors.upper(),
        ]
    }

    fn factorize<T: Scalar>(
        &self,
        on: &B,
        shift: T,
        a: Operand<'_, T, B>,
        factors: &mut Sparse<T, I, B, F>,
    ) -> Result<()> {
        let output = self.result.exact_target(on, factors)?;
        let resolved = self.a.resolve(on, "A", &as_read(a, self.division)?)?;
        let (a, schedule) =
            (General { pattern: self.a.pattern(), ..resolved.general() }, &self.schedule);

        // Apart from the output, which a zero pivot must leave as it is.
        let mut values = on.scratch(a.pattern.nnz())?;
        let (factors, is_cholesky) = (values.span_mut(), self.division == Division::Cholesky);
        on.numeric().eliminate(Elimination { a, schedule, shift, is_cholesky, factors })?;
        let factors = General { values: values.span(), ..a };
        if let Some(pivot) = on.numeric().zero_pivot(schedule.diagonals.view(), factors)? {
            return Err(pivot.met_in(self.division));
        }
        let sources = self.sources.as_ref().map(IndexBuffer::view);
        on.numeric().gather(factors.values, 1, sources, false, output.values)
    }
}

impl<I: Index, B: Backend, F: Format> fmt::Debug for FactorInfo<I, B, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FactorInfo")
            .field("shape", &self.result.geometry.shape)
            .field("levels", &self.schedule.levels)
            .finish_non_exhaustive()
    }
}
