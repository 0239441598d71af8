//! Writing a result, or a summary of it.

use std::io::{Write, stdout};
use std::path::Path;

use anyhow::{Context, Result};
use sparlin::io::{Writable, Writer};
use sparlin::{Csr, Dense, Index, Scalar};

use crate::progress::Progress;

pub fn sparse<T: Scalar, I: Index>(path: Option<&Path>, matrix: &Csr<T, I>) -> Result<()> {
    let kind = format!("sparse, {} entries", matrix.nnz());
    path.map_or_else(
        || summarise(matrix.shape(), &kind, matrix.values()),
        |path| write(path, matrix),
    )
}

pub fn dense<T: Scalar>(path: Option<&Path>, matrix: &Dense<T>) -> Result<()> {
    path.map_or_else(
        || summarise(matrix.shape(), "dense", matrix.as_slice()),
        |path| write(path, matrix),
    )
}

fn write(path: &Path, matrix: &impl Writable) -> Result<()> {
    if path == "-" {
        return Writer::new().write(stdout().lock(), matrix).context("standard output");
    }
    let _progress = Progress::start(format!("writing {}", path.display()));
    Writer::new().save(path, matrix).with_context(|| format!("cannot write {}", path.display()))
}

fn summarise<T: Scalar>((rows, cols): (usize, usize), kind: &str, values: &[T]) -> Result<()> {
    let sizes = || values.iter().map(|value| value.to_complex64().norm());
    let largest = sizes().fold(0.0, f64::max);
    // Scaling keeps the squares in range.
    let scale = if largest.is_normal() { largest } else { 1.0 };
    let norm = scale * sizes().fold(0.0, |sum, size| sum + (size / scale).powi(2)).sqrt();
    Ok(writeln!(
        stdout(),
        "{rows} × {cols}, {kind}; Frobenius norm {norm:.9e}, largest magnitude {largest:.9e}"
    )?)
}
