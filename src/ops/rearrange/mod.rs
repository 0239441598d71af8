//! Transposing a matrix, applying its descriptor, and picking its rows and entries.

pub(crate) mod contract;
#[expect(unsafe_code, reason = "unchecked kernels, and tasks that share an output")]
pub(crate) mod cpu;
#[cfg(feature = "cuda")]
#[expect(unsafe_code, reason = "kernel launches")]
pub(crate) mod cuda;
pub(crate) mod resolve;

use std::fmt;
use std::marker::PhantomData;

use crate::base::{Index, Result, Scalar};
use crate::device::Cpu;
use crate::matrix::format::{Format, Rows};
use crate::matrix::{Csr, CsrRef, Geometry, Sparse, StoredMatrix};
use contract::{RearrangeBackend, Remap};
use resolve::{Analysed, Outcome, Resolver, rearranged};

/// The analysis of a view, from
/// [`Structure::analyze_materialize`](crate::Structure::analyze_materialize). It serves any scalar
/// type.
pub struct MaterializeInfo<I = i32, B: RearrangeBackend = Cpu, F = Rows> {
    pub(crate) a: Analysed<B>,
    pub(crate) result: Outcome<B>,
    pub(crate) types: PhantomData<fn() -> (I, F)>,
}

impl<I: Index, B: RearrangeBackend, F: Format> MaterializeInfo<I, B, F> {
    /// A matrix with the result's pattern, for
    /// [`Structure::materialize_into`](crate::Structure::materialize_into) to fill.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn zeros<T: Scalar>(&self, on: &B) -> Result<Sparse<T, I, B, F>> {
        self.result.zeros(on)
    }
}

impl<I: Index, B: RearrangeBackend, F: Format> fmt::Debug for MaterializeInfo<I, B, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MaterializeInfo")
            .field("shape", &self.result.geometry.shape)
            .finish_non_exhaustive()
    }
}

/// The entries of op(A) that `pick` chooses.
pub(crate) fn part<T: Scalar, I: Index, B: RearrangeBackend>(
    on: &B,
    a: CsrRef<'_, T, I, B>,
    pick: impl FnOnce(StoredMatrix<'_, T, B>) -> Result<Remap<B>>,
) -> Result<Csr<T, I, B>> {
    let resolver = Resolver::new(on, &a.operand)?;
    let resolved = resolver.resolve(on, &a.operand)?;
    let remap = pick(resolved.stored())?;
    let geometry = Geometry::scalar((remap.pattern.view().rows, a.shape().1));
    Ok(rearranged(on, resolved.stored().values, remap, geometry)?.typed())
}
