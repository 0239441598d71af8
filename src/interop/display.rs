//! Host matrices as text: a grid with a dot where nothing is stored, and only the corners if large.

use std::fmt;

use crate::base::{Index, Scalar};
use crate::device::Cpu;
use crate::matrix::format::Format;
use crate::matrix::{Dense, Sparse};

/// Rows and columns shown at each end.
const EDGE: usize = 5;

/// `None` stands for those left out.
fn shown(len: usize) -> Vec<Option<usize>> {
    if len <= 2 * EDGE + 1 {
        return (0..len).map(Some).collect();
    }
    (0..EDGE).map(Some).chain([None]).chain((len - EDGE..len).map(Some)).collect()
}

fn grid<T: Scalar>(
    f: &mut fmt::Formatter<'_>,
    (rows, cols): (usize, usize),
    element: impl Fn(usize, usize) -> Option<T>,
) -> fmt::Result {
    let cell = |row: Option<usize>, column: Option<usize>| match row
        .zip(column)
        .map(|(row, column)| element(row, column))
    {
        None => "…".to_owned(),
        Some(None) => "·".to_owned(),
        Some(Some(value)) => {
            f.precision().map_or_else(|| value.to_string(), |digits| format!("{value:.digits$}"))
        }
    };
    let lines: Vec<Vec<String>> = shown(rows)
        .into_iter()
        .map(|row| shown(cols).into_iter().map(|column| cell(row, column)).collect())
        .collect();
    let width = lines.iter().flatten().map(|cell| cell.chars().count()).max().unwrap_or(0);
    write!(f, "{rows}×{cols}")?;
    for line in lines {
        writeln!(f)?;
        line.iter().try_for_each(|cell| write!(f, " {cell:>width$}"))?;
    }
    Ok(())
}

impl<T: Scalar> fmt::Display for Dense<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        grid(f, self.shape(), |row, column| Some(self[(row, column)]))
    }
}

impl<T: Scalar, I: Index, F: Format> fmt::Display for Sparse<T, I, Cpu, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        grid(f, self.shape(), |row, column| self.get(row, column))
    }
}
