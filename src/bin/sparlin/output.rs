//! Writing a result, or a summary of it.

use std::io::{Write, stdout};
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use sparlin::io::{Writable, Writer};
use sparlin::{Csr, Dense, Error, Index, PivotKind, Scalar};

use crate::files::Files;
use crate::progress::Progress;

pub fn sparse<T: Scalar, I: Index>(
    files: Files,
    path: Option<&Path>,
    matrix: &Csr<T, I>,
) -> Result<()> {
    path.map_or_else(
        || summarise(stdout(), matrix.shape(), Some(matrix.nnz()), Sizes::of(matrix.values())),
        |path| write(files.writer(path, true), path, matrix),
    )
}

pub fn dense<T: Scalar>(files: Files, path: Option<&Path>, matrix: &Dense<T>) -> Result<()> {
    path.map_or_else(
        || summarise(stdout(), matrix.shape(), None, Sizes::of(matrix.as_slice())),
        |path| write(files.writer(path, false), path, matrix),
    )
}

pub fn write(writer: Writer, path: &Path, matrix: &impl Writable) -> Result<()> {
    if path == "-" {
        return writer.write(stdout().lock(), matrix).context("standard output");
    }
    let _progress = Progress::start(format!("writing {}", path.display()));
    writer.save(path, matrix).with_context(|| cannot_write(path))
}

/// Files count rows from one, where the library counts from zero. Other errors pass unchanged.
pub fn zero_pivot(error: Error, cause: impl FnOnce(PivotKind) -> &'static str) -> anyhow::Error {
    let Error::ZeroPivot(pivot) = error else { return error.into() };
    if pivot.kind == PivotKind::NotHermitian {
        return anyhow!(
            "ic0 needs a symmetric (Hermitian) matrix, but A is not; pass --precond ilu0"
        );
    }
    anyhow!("zero pivot in row {}: its diagonal entry {}", pivot.row + 1, cause(pivot.kind))
}

pub fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// The Frobenius norm, and the largest magnitude.
pub struct Sizes(pub [f64; 2]);

impl Sizes {
    pub fn of<T: Scalar>(values: &[T]) -> Self {
        let sizes = || values.iter().map(|value| value.to_complex64().norm());
        let largest = sizes().fold(0.0, f64::max);
        // Scaling keeps the squares in range.
        let scale = if largest > 0.0 && largest.is_finite() { largest } else { 1.0 };
        Self([scale * sizes().fold(0.0, |sum, size| sum + (size / scale).powi(2)).sqrt(), largest])
    }
}

/// A dense matrix has no number of `entries`.
pub fn summarise(
    mut out: impl Write,
    (rows, cols): (usize, usize),
    entries: Option<usize>,
    Sizes([norm, largest]): Sizes,
) -> Result<()> {
    let kind = entries.map_or("dense".into(), |entries| format!("sparse, {entries} entries"));
    Ok(writeln!(
        out,
        "{rows} × {cols}, {kind}; Frobenius norm {norm:.9e}, largest magnitude {largest:.9e}"
    )?)
}
