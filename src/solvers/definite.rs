//! Telling, without a factorisation, whether multigrid is worth a try.

use crate::base::{Index, Result, Scalar, magnitude};
use crate::direct::Method;
use crate::{Cpu, CsrRef, Dense, Layout};

/// Whether a square op(A) is Hermitian, and its entries do not rule out that it is positive semidefinite.
pub(super) fn looks_semidefinite<T: Scalar, I: Index>(
    cpu: &Cpu,
    a: CsrRef<'_, T, I>,
) -> Result<bool> {
    match Method::suiting(cpu, a)? {
        // A graph's Laplacian is singular in any lone vertex or edge.
        Method::Ldlt => Ok(lowest_disc(cpu, a)? >= -1e-6),
        method => Ok(method == Method::Cholesky),
    }
}

/// The least of Gershgorin's lower bounds, each over its row's sum of magnitudes.
fn lowest_disc<T: Scalar, I: Index>(cpu: &Cpu, a: CsrRef<'_, T, I>) -> Result<f64> {
    Ok(discs(cpu, a)?
        .as_slice()
        .chunks(2)
        .map(|it| (it[0] - it[1]) / (it[0].abs() + it[1]))
        .fold(0.0, f64::min))
}

/// The centre and the radius of each row's disc. Every eigenvalue lies in one of them.
pub(super) fn discs<T: Scalar, I: Index>(cpu: &Cpu, a: CsrRef<'_, T, I>) -> Result<Dense<f64>> {
    let mut discs = Dense::zeros(cpu, (a.shape().0, 2), Layout::RowMajor)?;
    for (row, column, value) in a.triplets() {
        discs[(row, usize::from(row != column))] +=
            if row == column { value.to_complex64().re } else { magnitude(value) };
    }
    Ok(discs)
}
