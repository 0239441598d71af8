//! `A = V·Λ·Vᴴ`: reflections make A tridiagonal, and shifted QR steps make that diagonal.

use std::ops::Range;

use super::host::{self, columns_in_order, did_not_converge, identity};
use super::steps::reflect;
use crate::api::{Backend, Blas, Rotation};
use crate::base::{
    Descriptor, Diagonal, Error, Result, Scalar, Triangle, check_shape, check_square, real,
};
use crate::device::Cpu;
use crate::matrix::{Dense, DenseRef, Layout};

const LOWER: Descriptor = Descriptor::Hermitian(Triangle::Lower, Diagonal::Stored);

/// Each eigenvalue takes about two.
const MOST_STEPS_FOR_EACH: usize = 40;

/// Shorter columns are rotated in less time than a call's checks take.
const ROWS_WORTH_A_CALL: usize = 96;

/// The eigenvalues and orthonormal eigenvectors of a Hermitian matrix.
///
/// They are found on the host in double precision, whatever the backend.
///
/// ```
/// # use sparlin::*;
/// # let cpu = Cpu::new();
/// let a = Dense::from_vec((2, 2), Layout::RowMajor, vec![2.0, 1.0, 1.0, 2.0])?;
/// let found = decompositions::Eigh::new(&cpu, &a)?;
/// assert!((found.values[0] - 1.0).abs() < 1e-14 && (found.values[1] - 3.0).abs() < 1e-14);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
#[doc(alias("syev", "heev", "eig"))]
pub struct Eigh<T: Scalar, B: Backend = Cpu> {
    /// In ascending order.
    pub values: Vec<f64>,
    /// A column for each value.
    pub vectors: Dense<T, B>,
}

impl<T: Scalar, B: Backend> Eigh<T, B> {
    /// Reads only the lower triangle of op(A).
    ///
    /// # Errors
    /// If A is not square and finite, or an eigenvalue overflows.
    pub fn new<'a>(on: &B, a: impl Into<DenseRef<'a, T, B>>) -> Result<Self> {
        let a = a.into();
        check_square("an eigendecomposition", a.shape())?;
        let (a, unit) = host::download(on, a.described(LOWER))?;
        let Tridiagonal { mut diagonal, vectors, .. } =
            Tridiagonal::new(on.host(), a)?.made_diagonal(on.host())?;
        let order = host::sort(&mut diagonal, |it| it);
        let vectors = host::upload(on, &columns_in_order(&vectors, &order)?)?;
        Ok(Self { values: host::scaled_back(diagonal, unit)?, vectors })
    }
}

impl Eigh<f64> {
    /// Of the real symmetric matrix with this diagonal, and these elements just `below` it. The vectors get
    /// only the given `rows`, and the time is in proportion to their number.
    ///
    /// ```
    /// # use sparlin::*;
    /// let found = decompositions::Eigh::of_tridiagonal(&Cpu::new(), &[2.0, 2.0], &[1.0], 1..2)?;
    /// assert!((found.values[1] - 3.0).abs() < 1e-14 && found.vectors.shape() == (1, 2));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// If the lengths or the rows do not fit, or an element or an eigenvalue is not finite.
    #[doc(alias("stev", "eigh_tridiagonal"))]
    pub fn of_tridiagonal(
        cpu: &Cpu,
        diagonal: &[f64],
        below: &[f64],
        rows: Range<usize>,
    ) -> Result<Self> {
        let (n, elements) = (diagonal.len(), || diagonal.iter().chain(below));
        check_shape("the elements below the diagonal", (below.len(), 1), (n.saturating_sub(1), 1))?;
        if rows.end > n || !elements().all(|it| it.is_finite()) {
            return Err(Error::invalid(format!(
                "the matrix must be finite, and the rows {rows:?} must be among its {n}"
            )));
        }
        let unit = host::unit_of(elements().map(|it| it.abs()));
        let scaled = |part: &[f64]| part.iter().map(|it| it / unit).collect();
        let vectors = Dense::from_fn((rows.len(), n), Layout::ColumnMajor, |row, column| {
            f64::from(rows.start + row == column)
        })?;
        let Tridiagonal { mut diagonal, vectors, .. } =
            Tridiagonal { diagonal: scaled(diagonal), below: scaled(below), vectors }
                .made_diagonal(cpu)?;
        let vectors = columns_in_order(&vectors, &host::sort(&mut diagonal, |it| it))?;
        Ok(Self { values: host::scaled_back(diagonal, unit)?, vectors })
    }
}

/// A real tridiagonal matrix, and the basis, column by column, in which A is that.
struct Tridiagonal<T: Scalar> {
    diagonal: Vec<f64>,
    below: Vec<f64>,
    vectors: Dense<T>,
}

impl<T: Scalar> Tridiagonal<T> {
    fn new(cpu: &Cpu, mut a: Dense<T>) -> Result<Self> {
        let n = a.shape().0;
        let (mut weights, mut below, mut room) = (Vec::new(), Vec::new(), vec![T::zero(); n]);
        for next in 1..n {
            let [mut v, mut rest] = a.view_mut().part(next..n, next - 1..n)?.split_columns(1)?;
            let ((weight, beside), w) = (reflect(cpu, v.view_mut())?, &mut room[next..]);
            let tau = T::from_complex64(weight);
            cpu.gemv(tau, rest.view().described(LOWER), v.view(), T::zero(), &mut *w)?;
            cpu.axpy(real::<T>(-0.5) * tau * cpu.dotc(&*w, v.view())?, v.view(), &mut *w)?;
            cpu.syr2(-T::one(), v.view(), &*w, rest.view_mut().described(LOWER))?;
            weights.push(tau);
            below.push(beside);
        }

        let mut vectors = identity(n)?;
        for next in (1..n).rev() {
            let (v, w) = (a.view().part(next..n, next - 1..next)?, &mut room[next..]);
            let rest = vectors.view_mut().part(next..n, next..n)?;
            cpu.gemv(T::one(), rest.view().adjoint(), v, T::zero(), &mut *w)?;
            cpu.gerc(-weights[next - 1], v, &*w, rest)?;
        }
        let diagonal = (0..n).map(|at| a[(at, at)].to_complex64().re).collect();
        Ok(Self { diagonal, below, vectors })
    }

    fn made_diagonal(mut self, cpu: &Cpu) -> Result<Self> {
        let mut last = self.below.len();
        for _ in 0..=MOST_STEPS_FOR_EACH * self.diagonal.len() {
            // The matrix is about one in size, so the second term is far below its rounding.
            let is_coupled = |at: &usize| {
                let beside = self.diagonal[*at].abs() + self.diagonal[at + 1].abs();
                self.below[*at].abs() > f64::EPSILON / 2.0 * beside + f64::EPSILON.powi(4)
            };
            let Some(coupled) = (0..last).rfind(is_coupled) else { return Ok(self) };
            last = coupled + 1;
            let first = (0..coupled).rfind(|at| !is_coupled(at)).map_or(0, |at| at + 1);
            self.step(cpu, first, last)?;
        }
        Err(did_not_converge())
    }

    /// Chases the bulge of Wilkinson's shift from the first row to the last.
    fn step(&mut self, cpu: &Cpu, first: usize, last: usize) -> Result<()> {
        let Self { diagonal, below, vectors } = self;
        let (gap, coupling) = ((diagonal[last - 1] - diagonal[last]) / 2.0, below[last - 1]);
        let shift =
            diagonal[last] - coupling * (coupling / (gap + gap.hypot(coupling).copysign(gap)));
        let (mut kept, mut bulge) = (diagonal[first] - shift, below[first]);
        for at in first..last {
            // The matrix is about one in size, so a square can only underflow.
            let (Rotation { c, s }, length) = match (kept * kept + bulge * bulge).sqrt() {
                length @ 1e-100.. => (Rotation::new(kept / length, bulge / length), length),
                _ => Rotation::rotg(kept, bulge),
            };
            if at > first {
                below[at - 1] = length;
            }
            let shared = s * (diagonal[at + 1] - diagonal[at]) + 2.0 * c * below[at];
            diagonal[at] += s * shared;
            diagonal[at + 1] -= s * shared;
            below[at] = c * shared - below[at];
            if at + 1 < last {
                (kept, bulge) = (below[at], s * below[at + 1]);
                below[at + 1] *= c;
            }
            let rows = vectors.shape().0;
            let (x, y) = vectors.as_mut_slice()[at * rows..][..2 * rows].split_at_mut(rows);
            if rows >= ROWS_WORTH_A_CALL {
                cpu.rot(Rotation::new(c, real(s)), x, y)?;
                continue;
            }
            for (x, y) in x.iter_mut().zip(y) {
                let (left, right) = (x.to_complex64(), y.to_complex64());
                *x = T::from_complex64(left * c + right * s);
                *y = T::from_complex64(right * c - left * s);
            }
        }
        Ok(())
    }
}
