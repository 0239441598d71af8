//! Which factorisations a matrix's values allow.

use super::Method;
use super::rows::{Narrowed, Rows};
use crate::base::{Error, Index, Result, Scalar, check_square, epsilon, magnitude};
use crate::device::{Cpu, Storage};
use crate::matrix::CsrRef;
use crate::ops::frontal::contract::Pivoting;
use crate::ops::frontal::source::Columns;
use crate::ops::rearrange::resolve::Resolver;

/// Roundings by which an entry may differ from its mirror image, as it does after most assemblies.
/// The factors take one of each pair, and refinement makes up for the difference.
const ROUNDINGS: f64 = 64.0;

impl Method {
    /// The cheapest method that op(A)'s values do not rule out. Only factorising can tell for sure
    /// that a matrix is definite, so [`Cholesky`](Self::Cholesky) may still fail.
    ///
    /// # Errors
    /// If A is not square.
    pub fn suiting<'a, T: Scalar, I: Index>(
        cpu: &Cpu,
        a: impl Into<CsrRef<'a, T, I>>,
    ) -> Result<Self> {
        let a = a.into().operand;
        check_square("a factorisation", a.shape())?;
        let resolver = Resolver::new(cpu, &a)?;
        let resolved = resolver.resolve(cpu, &a)?;
        let (pattern, values) = (resolver.pattern(&a), resolved.stored().values.as_slice());
        let narrowed = Narrowed::new(cpu.memory, pattern)?;
        pivoting_for(cpu, Rows { pattern: narrowed.of(pattern), values }, None).map(Self::of)
    }

    pub(super) fn of(pivoting: Pivoting) -> Self {
        match pivoting {
            Pivoting::Definite => Self::Cholesky,
            Pivoting::Hermitian | Pivoting::Symmetric => Self::Ldlt,
            Pivoting::General => Self::Lu,
        }
    }
}

pub(super) fn pivoting_for<T: Scalar>(
    cpu: &Cpu,
    a: Rows<'_, T>,
    method: Option<Method>,
) -> Result<Pivoting> {
    let allowed = |pivoting| check(cpu, a, pivoting).map(|()| pivoting);
    let either_symmetry = || match allowed(Pivoting::Hermitian) {
        Err(error @ Error::InvalidArgument { .. }) if T::IS_COMPLEX => {
            allowed(Pivoting::Symmetric).map_err(|_| error)
        }
        found => found,
    };
    match method {
        Some(Method::Cholesky) => allowed(Pivoting::Definite),
        Some(Method::Ldlt) => either_symmetry(),
        Some(Method::Lu) => Ok(Pivoting::General),
        None => match either_symmetry() {
            Ok(Pivoting::Hermitian) if may_be_definite(cpu, a)? => Ok(Pivoting::Definite),
            Err(Error::InvalidArgument { .. }) => Ok(Pivoting::General),
            found => found,
        },
    }
}

pub(super) fn check<T: Scalar>(cpu: &Cpu, a: Rows<'_, T>, pivoting: Pivoting) -> Result<()> {
    if pivoting == Pivoting::General {
        return Ok(());
    }
    let mut scratch = cpu.scratch::<u32>(a.len())?;
    let Err((row, column)) = compare_mirrors(a, pivoting, ROUNDINGS, scratch.as_mut_slice()) else {
        return Ok(());
    };
    let kind =
        if T::IS_COMPLEX && pivoting != Pivoting::Symmetric { "Hermitian" } else { "symmetric" };
    Err(Error::invalid(format!(
        "{} needs a {kind} matrix, but row {row}, column {column} (from zero) does not match its mirror image; \
         use lu, or if only one triangle is stored, add the other or describe the matrix as {kind}",
        Method::of(pivoting)
    )))
}

pub(super) fn is_exact<T: Scalar>(cpu: &Cpu, a: Rows<'_, T>, pivoting: Pivoting) -> Result<bool> {
    Ok(compare_mirrors(a, pivoting, 0.0, cpu.scratch::<u32>(a.len())?.as_mut_slice()).is_ok())
}

/// Fails with an entry that differs. Row by row, the entries right of the diagonal meet those left of
/// it in their stored order, so `unmet` has the next of each row.
fn compare_mirrors<T: Scalar>(
    a: Rows<'_, T>,
    pivoting: Pivoting,
    roundings: f64,
    unmet: &mut [u32],
) -> Result<(), (usize, usize)> {
    let (Columns { offsets, items: columns }, allowed) = (a.pattern, roundings * epsilon::<T>());
    let is_near = |row: usize, column: usize, value: T, mirrored: T| {
        let (difference, root) =
            (magnitude(value - mirrored), |at| magnitude(a.diagonal(at)).sqrt());
        difference <= allowed * magnitude(value) || difference <= allowed * root(row) * root(column)
    };
    let compare = |row: usize, column: usize, value: T, mirrored: T| {
        if value == mirrored || is_near(row, column, value, mirrored) {
            Ok(())
        } else {
            Err((row, column))
        }
    };
    unmet.copy_from_slice(&offsets[..a.len()]);
    for row in 0..a.len() {
        for at in unmet[row] as usize..offsets[row + 1] as usize {
            let column = columns[at] as usize;
            let next = unmet[column] as usize;
            let is_paired = column > row
                && next < offsets[column + 1] as usize
                && columns[next] as usize == row;
            if is_paired && a.values[at] == pivoting.mirror(a.values[next]) {
                unmet[column] += 1;
                continue;
            }
            let mut mirrored = if column == row { a.values[at] } else { T::zero() };
            while column > row
                && unmet[column] < offsets[column + 1]
                && columns[unmet[column] as usize] as usize <= row
            {
                let (other, value) =
                    (columns[unmet[column] as usize] as usize, a.values[unmet[column] as usize]);
                unmet[column] += 1;
                if other == row {
                    mirrored = value
                } else {
                    compare(column, other, value, T::zero())?
                }
            }
            compare(row, column, a.values[at], pivoting.mirror(mirrored))?;
        }
    }
    Ok(())
}

/// Whether all the principal submatrices of one and two rows are definite.
fn may_be_definite<T: Scalar>(cpu: &Cpu, a: Rows<'_, T>) -> Result<bool> {
    let roots =
        cpu.memory.collect((0..a.len()).map(|row| a.diagonal(row).to_complex64().re.sqrt()))?;
    let is_too_large =
        |row, column, value| column < row && magnitude(value) >= roots[row] * roots[column];
    Ok(roots.iter().all(|&root| root > 0.0) && a.find(cpu, is_too_large).is_none())
}

/// Whether each entry's mirror image is stored.
pub(super) fn has_symmetric_pattern(cpu: &Cpu, a: Columns<'_>) -> Result<bool> {
    let mut scratch = cpu.scratch::<u32>(a.len())?;
    let unmet = scratch.as_mut_slice();
    unmet.copy_from_slice(&a.offsets[..a.len()]);
    Ok((0..a.len()).all(|row| {
        a.items[unmet[row] as usize..a.range(row).end].iter().all(|&column| {
            let (next, end) = (&mut unmet[column as usize], a.offsets[column as usize + 1]);
            *next += 1;
            *next <= end && a.items[*next as usize - 1] as usize == row
        })
    }))
}
