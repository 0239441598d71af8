//! `A = U·Σ·Vᴴ`: Jacobi's rotations make the columns of A's triangular factor orthogonal.

use num_complex::Complex64;

use super::host::{self, columns_in_order, did_not_converge, identity};
use super::qr::Qr;
use crate::api::{Backend, Blas, Rotation};
use crate::base::{Result, Scalar, Side};
use crate::device::Cpu;
use crate::matrix::{Dense, DenseRef, Layout};

/// About ten are usual.
const MOST_SWEEPS: usize = 100;

/// A column's squared length, in a matrix of about one, below which its products would underflow.
const NEGLIGIBLE: f64 = 1e-280;

/// `A = U·Σ·Vᴴ`, for a matrix of any shape and rank. U and V have orthonormal columns, as many as
/// A's shorter side.
///
/// They are found on the host in double precision, whatever the backend.
///
/// ```
/// # use sparlin::*;
/// # let cpu = Cpu::new();
/// let found = decompositions::Svd::new(&cpu, &[3.0, 4.0])?;
/// assert_eq!((found.values, found.u.shape(), found.v.shape()), (vec![5.0], (2, 1), (1, 1)));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
#[doc(alias = "gesvd")]
pub struct Svd<T: Scalar, B: Backend = Cpu> {
    /// The left singular vectors.
    pub u: Dense<T, B>,
    /// The singular values, in descending order.
    pub values: Vec<f64>,
    /// The right singular vectors, as columns.
    pub v: Dense<T, B>,
}

impl<T: Scalar, B: Backend> Svd<T, B> {
    /// Decomposes op(A).
    ///
    /// # Errors
    /// If A is not finite, or a singular value overflows.
    pub fn new<'a>(on: &B, a: impl Into<DenseRef<'a, T, B>>) -> Result<Self> {
        let a = a.into();
        let is_wide = a.shape().0 < a.shape().1;
        let (tall, unit) = host::download(on, if is_wide { a.adjoint() } else { a }.into())?;
        let Svd { u, values, v } = of_tall(on.host(), &tall)?;
        let [u, v] = if is_wide { [v, u] } else { [u, v] }.map(|it| host::upload(on, &it));
        Ok(Self { u: u?, values: host::scaled_back(values, unit)?, v: v? })
    }
}

fn of_tall<T: Scalar>(cpu: &Cpu, a: &Dense<T>) -> Result<Svd<T>> {
    let (qr, n) = (Qr::new(cpu, a)?, a.shape().1);
    let (mut columns, mut v) = (qr.r().view().to_dense(Layout::ColumnMajor)?, identity(n)?);
    let mut sweeps = 0..MOST_SWEEPS;
    while sweep(cpu, &mut columns, &mut v)? {
        sweeps.next().ok_or_else(did_not_converge)?;
    }
    let mut values = cpu.column_norms(&columns)?;
    let order = host::sort(&mut values, |it| -it);

    // Dividing by their lengths would leave the columns of zeros without a direction.
    let directions = Qr::new(cpu, &columns_in_order(&columns, &order)?)?;
    let sign =
        |at| if directions.r()[(at, at)].to_complex64().re < 0.0 { -T::one() } else { T::one() };
    cpu.dgmm(Side::Right, &Vec::from_iter((0..n).map(sign)), &directions.q(cpu)?, &mut columns)?;
    let mut u = Dense::zeros(cpu, a.shape(), Layout::ColumnMajor)?;
    cpu.gemm(T::one(), &qr.q(cpu)?, &columns, T::zero(), &mut u)?;
    Ok(Svd { u, values, v: columns_in_order(&v, &order)? })
}

/// Rotates each pair of columns that is not orthogonal, and V's alike. Returns whether there was any.
fn sweep<T: Scalar>(cpu: &Cpu, columns: &mut Dense<T>, v: &mut Dense<T>) -> Result<bool> {
    let (n, mut has_rotated) = (columns.shape().0, false);
    let tolerance = f64::EPSILON * (2.0 + (n as f64).sqrt());
    for (first, second) in
        (0..n).flat_map(|first| (first + 1..n).map(move |second| (first, second)))
    {
        let [x, y] = [first, second].map(|at| &columns.as_slice()[at * n..][..n]);
        let (mut squares, mut product) = ([0.0; 2], Complex64::ZERO);
        for (&x, &y) in x.iter().zip(y) {
            let square = |it: T| (it.conjugate() * it).to_complex64().re;
            squares = [squares[0] + square(x), squares[1] + square(y)];
            product += (x.conjugate() * y).to_complex64();
        }
        let (size, lengths) = (product.norm(), squares[0].sqrt() * squares[1].sqrt());
        if size <= tolerance * lengths || squares[0].min(squares[1]) < NEGLIGIBLE {
            continue;
        }
        let cotangent = (squares[1] - squares[0]) / (2.0 * size);
        let tangent = (cotangent.abs() + cotangent.hypot(1.0)).recip().copysign(cotangent);
        let c = tangent.hypot(1.0).recip();
        let rotation =
            Rotation::new(c, T::from_complex64(product.conj().unscale(size).scale(-c * tangent)));
        for matrix in [&mut *columns, &mut *v] {
            let [x, y] = matrix.view_mut().transpose().two_rows(first, second)?;
            cpu.rot(rotation, x, y)?;
        }
        has_rotated = true;
    }
    Ok(has_rotated)
}
