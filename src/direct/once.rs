//! Factorising for one solve, which needs no copy of the matrix.

use std::time::{Duration, Instant};

use super::factored::{Factored, check_sides};
use super::{Accuracy, Method, Options};
use crate::api::Backend;
use crate::base::{Index, Operation, Result, Scalar, check_square};
use crate::matrix::{CsrRef, DenseMut, DenseRef, Reading};

/// What [`solve_once`] has done.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// The method that was asked for, or chosen.
    pub method: Method,
    /// As [`Factorization::factor_nnz`](super::Factorization::factor_nnz).
    pub factor_nnz: usize,
    /// How good the solution is.
    pub accuracy: Accuracy,
    /// The part of the call's time that came before the first substitution.
    pub setup_time: Duration,
}

/// `X ← op(A)⁻¹·B`, by factors that are not kept.
///
/// X gets the bits that a [`Factorization`](super::Factorization) would give it. This takes less memory, since it reads
/// A where it lies, unless A is transposed or has a descriptor.
///
/// ```
/// use sparlin::direct::{Method, Options, solve_once};
/// use sparlin::{Cpu, Csr};
///
/// let a = Csr::<f64>::from_triplets((2, 2), [(0, 1, 2.0), (1, 0, 4.0), (1, 1, 1.0)])?;
/// let mut x = [0.0; 2];
/// let summary = solve_once(&Cpu::new(), &a, &[6.0, 7.0], &mut x, &Options::new())?;
/// assert_eq!((x, summary.method), ([1.0, 3.0], Method::Lu));
/// # Ok::<(), sparlin::Error>(())
/// ```
///
/// # Errors
/// Those of [`Factorization::new`](super::Factorization::new) and of [its solve](super::Factorization::solve). X is then unchanged.
#[doc(alias("gssv", "csrlsvlu", "csrlsvchol"))]
pub fn solve_once<'a, 'b, 'x, T: Scalar, I: Index, B: Backend>(
    on: &B,
    a: impl Into<CsrRef<'a, T, I, B>>,
    b: impl Into<DenseRef<'b, T, B>>,
    x: impl Into<DenseMut<'x, T, B>>,
    options: &Options,
) -> Result<Summary> {
    let (a, b, x, start) = (a.into(), b.into(), x.into(), Instant::now());
    check_square("a factorisation", a.shape())?;
    check_sides(a.shape().0, b.shape(), x.shape())?;
    on.read_on_host(a, |a| {
        let a = &a.operand;
        let lent = (a.reading == Reading::default()).then(|| a.stored.values.as_slice());
        let made = Factored::of(on, (a, lent), options, options.method)?;
        let setup_time = start.elapsed();
        let accuracy = made.solve(on, Operation::NonTranspose, b, x)?;
        let (method, factor_nnz) = (made.analysis.method(), made.factor_nnz);
        Ok(Summary { method, factor_nnz, accuracy, setup_time })
    })
}
