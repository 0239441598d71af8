//! How nearly a vector solves a system.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use bytemuck::{Pod, Zeroable};
use num_complex::Complex64;

use super::rows::{Rows, larger};
use crate::api::Backend;
use crate::base::{Index, Operation, Result, Scalar, cast, check_shape, epsilon, magnitude};
use crate::device::{Cpu, Storage};
use crate::matrix::{CsrRef, DenseRef, Layout, Operand};
use crate::ops::frontal::contract::size;
use crate::ops::rearrange::resolve::Resolver;

/// One row of `b − A·x`, and of `|b| + |A|·|x|`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(super) struct Equation<T>
where
    T: Scalar,
{
    residual: T::Double,
    pub size: f64,
}

impl<T: Scalar> Equation<T> {
    pub fn of(b: T) -> Self {
        Self { residual: cast(b), size: magnitude(b) }
    }

    /// Single precision is summed in double.
    #[inline]
    pub fn less(self, entry: T, unknown: T) -> Self {
        let product = cast::<T, T::Double>(entry) * cast::<T, T::Double>(unknown);
        Self { residual: self.residual - product, size: self.size + magnitude(product) }
    }

    /// Spares a root, at the price of a size that may be √2 too large.
    #[inline]
    pub fn less_roughly(self, entry: T, unknown: T) -> Self {
        let product = cast::<T, T::Double>(entry) * cast::<T, T::Double>(unknown);
        Self { residual: self.residual - product, size: self.size + size(product.to_complex64()) }
    }

    #[inline]
    pub fn residual(self) -> Complex64 {
        self.residual.to_complex64()
    }

    #[inline]
    pub fn rounded_residual(self) -> T {
        cast(self.residual)
    }

    /// Infinite if the residual is not finite.
    pub fn error(self, size: f64) -> f64 {
        match magnitude(self.residual) {
            0.0 => 0.0,
            residual if residual.is_finite() => residual / size,
            _ => f64::INFINITY,
        }
    }

    /// Whether all its terms could be mere rounding of terms of the size `usual`.
    pub fn is_negligible(self, usual: f64) -> bool {
        self.size <= 1000.0 * epsilon::<T>() * usual
    }
}

/// Sets a figure for each equation of op(A)·x = b, and returns the largest of each of `N` sizes that it has too.
pub(super) fn evaluate<T: Scalar, const N: usize>(
    cpu: &Cpu,
    (a, operation): (Rows<'_, T>, Operation),
    (b, x): (impl Fn(usize) -> T + Sync, &[T]),
    figures: &mut [T],
    judge: impl Fn(usize, Equation<T>) -> (T, [f64; N]) + Sync,
) -> Result<[f64; N]> {
    let is_transposed = operation != Operation::NonTranspose;
    let mut scratch = is_transposed.then(|| cpu.scratch::<Equation<T>>(a.len())).transpose()?;
    let summed = scratch.as_mut().map(|scratch| {
        let equations = scratch.as_mut_slice();
        equations.iter_mut().enumerate().for_each(|(row, it)| *it = Equation::of(b(row)));
        a.entries().for_each(|(row, column, entry)| {
            let entry = if operation == Operation::Transpose { entry } else { entry.conjugate() };
            equations[column] = equations[column].less(entry, x[row]);
        });
        &*equations
    });
    // Sizes are not negative, so their bits are in their order.
    let all = [const { AtomicU64::new(0) }; N];
    a.team(cpu).run_chunks(&mut figures[..a.len()], |first, figures| {
        let mut own = [0.0; N];
        for (figure, row) in figures.iter_mut().zip(first..) {
            let equation = match summed {
                Some(equations) => equations[row],
                None => a
                    .row(row)
                    .fold(Equation::of(b(row)), |sum, (column, entry)| sum.less(entry, x[column])),
            };
            let sizes;
            (*figure, sizes) = judge(row, equation);
            own = std::array::from_fn(|at| larger(own[at], sizes[at]));
        }
        all.iter().zip(own).for_each(|(all, own)| _ = all.fetch_max(own.to_bits(), Relaxed));
    });
    Ok(all.map(|it| f64::from_bits(it.into_inner())))
}

/// The least share by which each entry of op(A) and B must change for X to be the exact solution. It
/// is the largest element of `|B − A·X| / (|B| + |A|·|X|)`, as Oettli and Prager showed. It is
/// computed on the host.
///
/// ```
/// use sparlin::{Cpu, Csr, direct};
///
/// let a = Csr::<f64>::identity(2)?;
/// assert_eq!(direct::backward_error(&Cpu::new(), &a, &[1.0, 5.0], &[1.0, 3.0])?, 0.25);
/// # Ok::<(), sparlin::Error>(())
/// ```
///
/// # Errors
/// If the shapes do not fit.
pub fn backward_error<'a, 'b, 'x, T: Scalar, I: Index, B: Backend>(
    on: &B,
    a: impl Into<CsrRef<'a, T, I, B>>,
    b: impl Into<DenseRef<'b, T, B>>,
    x: impl Into<DenseRef<'x, T, B>>,
) -> Result<f64> {
    on.read_on_host(a, |a| {
        on.reading(b.into(), |b| on.reading(x.into(), |x| worst_error(on.cpu(), a.operand, b, x)))
    })
}

fn worst_error<T: Scalar>(
    cpu: &Cpu,
    a: Operand<'_, T, Cpu>,
    b: DenseRef<'_, T>,
    x: DenseRef<'_, T>,
) -> Result<f64> {
    let ((rows, cols), columns) = (a.shape(), b.shape().1);
    check_shape("B", b.shape(), (rows, columns))?;
    check_shape("X", x.shape(), (cols, columns))?;
    let resolver = Resolver::new(cpu, &a)?;
    let (pattern, resolved) = (resolver.pattern(&a), resolver.resolve(cpu, &a)?);
    let (values, mut errors) = (resolved.stored().values.as_slice(), cpu.scratch::<f64>(rows)?);
    // With no rows, memory puts no bound on the columns.
    (0..if rows == 0 { 0 } else { columns }).try_fold(0.0, |worst, column| {
        let own = |all: DenseRef<'_, T>| {
            all.submatrix((0, column), (all.shape().0, 1))?.to_dense(Layout::RowMajor)
        };
        let (b, x) = (own(b)?, own(x)?);
        let (b, x) = (b.as_slice(), x.as_slice());
        cpu.team(values.len()).run_chunks(errors.as_mut_slice(), |first, errors| {
            for (error, row) in errors.iter_mut().zip(first..) {
                let entries = pattern.offsets.get(row)..pattern.offsets.get(row + 1);
                let equation = entries.fold(Equation::of(b[row]), |sum, at| {
                    sum.less(values[at], x[pattern.columns.get(at)])
                });
                *error = equation.error(equation.size);
            }
        });
        Ok(errors.as_mut_slice().iter().copied().fold(worst, f64::max))
    })
}
