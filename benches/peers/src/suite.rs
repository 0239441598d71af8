//! Choosing and loading the matrices.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use num_complex::Complex64;
use rayon::prelude::*;
use sparlin::io::{Field, Reader};
use sparlin::{Backend, Bsr, Cpu, Csr, Direction, Layout, Scalar, Structure, Value, gallery};

const SAMPLED_BLOCK_ROWS: usize = 256;

#[derive(clap::Args)]
pub struct Choice {
    /// Matrix Market files, folders of them, generators such as stencil7:64, or the names of files
    /// in SPARLIN_TEST_DATA/matrices. NAME*4 has blocks of 4 in place of NAME's entries, and the equations
    /// poisson:N, poisson3d:N, anisotropic:N, jumps:N and solid:N are on grids with sides of N [default: the suite]
    matrices: Vec<String>,
}

pub struct Matrix {
    pub name: String,
    /// The file, if it came from one.
    pub path: Option<PathBuf>,
    pub a: Csr<f64>,
}

impl Choice {
    fn is_default(&self) -> bool {
        self.matrices.is_empty()
    }

    /// What cannot be read is skipped with a message, if it came from a folder or from `suite`.
    pub fn load(&self, suite: &[&str]) -> Result<Vec<Matrix>> {
        let or_skip = |name: &str| {
            load(name).inspect_err(|error| eprintln!("skipping {name}: {error:#}")).ok()
        };
        if self.is_default() {
            return Ok(suite.par_iter().copied().filter_map(or_skip).collect());
        }
        let mut matrices = Vec::new();
        for name in &self.matrices {
            if !Path::new(name).is_dir() {
                matrices.push(load(name).with_context(|| name.clone())?);
                continue;
            }
            matrices.extend(files_in(Path::new(name))?.iter().filter_map(|path| or_skip(path)));
        }
        Ok(matrices)
    }
}

fn files_in(folder: &Path) -> Result<Vec<String>> {
    let files = folder.read_dir()?.map(|entry| Ok(entry?.path().to_string_lossy().into_owned()));
    let mut files = files.collect::<Result<Vec<_>>>()?;
    files.sort();
    Ok(files)
}

/// The matrices in SPARLIN_TEST_DATA/matrices, or none if that variable is not set.
pub fn real_matrices() -> Result<Vec<String>> {
    let Some(data) = std::env::var_os("SPARLIN_TEST_DATA") else { return Ok(Vec::new()) };
    let mut files = files_in(&Path::new(&data).join("matrices"))?;
    files.retain(|name| name.ends_with(".mtx.gz"));
    Ok(files)
}

/// Of a complex file, the real parts.
pub fn load(name: &str) -> Result<Matrix> {
    let mut path = PathBuf::from(name);
    if !path.exists() {
        if name.contains([':', '*']) {
            let known =
                name.split_once(':').and_then(|(kind, side)| problem(kind, side.parse().ok()?));
            let a = match (name.rsplit_once('*'), known) {
                (Some((pattern, dim)), _) => with_random_blocks(&load(pattern)?.a, dim.parse()?)?,
                (None, Some(known)) => known?,
                (None, None) => name.parse::<gallery::Generator>()?.generate()?,
            };
            return Ok(Matrix { name: name.into(), path: None, a });
        }
        let data = std::env::var_os("SPARLIN_TEST_DATA");
        let data = data.context("there is no such file, and SPARLIN_TEST_DATA is not set")?;
        path = Path::new(&data).join(format!("matrices/{name}.mtx.gz"));
    }
    let reader = Reader::open(&path)?;
    let a = match reader.header().field {
        Field::Complex => reader.read_csr::<Complex64, i32>()?.map(|value| value.re)?,
        _ => reader.read_csr()?,
    };
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = file_name.split(".mtx").next().unwrap_or_default().to_owned();
    Ok(Matrix { name, path: Some(path), a })
}

/// A full block in place of each entry.
fn with_random_blocks(a: &Csr<f64>, dim: usize) -> Result<Csr<f64>> {
    let places = a.triplets().flat_map(|(row, column, _)| {
        (0..dim * dim).map(move |at| (row * dim + at / dim, column * dim + at % dim))
    });
    let entries =
        places.enumerate().map(|(at, (row, column))| (row, column, gallery::random_element(at)));
    Ok(Csr::from_triplets((a.shape().0 * dim, a.shape().1 * dim), entries)?)
}

/// A discretised equation on a grid with so many cells along each side, if there is one of this name.
fn problem(name: &str, side: usize) -> Option<sparlin::Result<Csr<f64>>> {
    let checkered = |_, cell: [usize; 3]| {
        if cell.iter().map(|it| it / 10).sum::<usize>() % 2 == 0 { 1.0 } else { 1e6 }
    };
    Some(match name {
        "poisson" => gallery::diffusion([side; 2], |_, _| 1.0),
        "poisson3d" => gallery::diffusion([side; 3], |_, _| 1.0),
        "anisotropic" => gallery::diffusion([side; 2], |axis, _| [1e-3, 1.0][axis]),
        "jumps" => gallery::diffusion([side; 3], checkered),
        "solid" => gallery::elastic_block([side; 3]).map(|(stiffness, _)| stiffness),
        _ => return None,
    })
}

pub fn with_imaginary_parts(a: &Csr<f64>) -> Result<Csr<Complex64>> {
    let mut parts = gallery::random_dense((a.nnz(), 1), Layout::RowMajor)?.into_vec().into_iter();
    Ok(a.map(|re| Complex64::new(re, parts.next().unwrap_or_default()))?)
}

/// The bytes of a matrix with 32-bit indices.
pub fn bytes<T: Value>(a: &Csr<T>) -> usize {
    a.nnz() * (size_of::<T>() + 4) + 4 * a.shape().0
}

/// The matrix in blocks, if they divide it and are nearly full.
pub fn in_blocks<T: Scalar>(a: &Csr<T>, dim: usize) -> Result<Option<Bsr<T>>> {
    if !a.shape().0.is_multiple_of(dim) || !a.shape().1.is_multiple_of(dim) {
        return Ok(None);
    }
    // The first rows spare most matrices a conversion that would be far larger than they are.
    let head = Cpu::new().row_range(a, 0..a.shape().0.min(SAMPLED_BLOCK_ROWS * dim))?;
    if Cpu::new().to_bsr(&head, dim, Direction::Row)?.values().len() > 2 * head.nnz() {
        return Ok(None);
    }
    let blocks = Cpu::new().to_bsr(a, dim, Direction::Row)?;
    Ok((4 * blocks.values().len() <= 5 * a.nnz()).then_some(blocks))
}

/// The second factor of the product case, unless that is A itself.
pub fn transpose_if_oblong(a: &Csr<f64>) -> Result<Option<Csr<f64>>> {
    Ok((a.shape().0 != a.shape().1).then(|| Cpu::new().materialize(a.transpose())).transpose()?)
}

pub fn count_terms(a: &Csr<f64>, b: &Csr<f64>) -> usize {
    let terms = |&inner: &i32| b.row(inner as usize).map_or(0, |(columns, _)| columns.len());
    a.column_indices().iter().map(terms).sum()
}

/// A symmetric positive definite matrix on the pattern of A's lower triangle: a graph Laplacian with
/// its magnitudes as weights, and a diagonal that is a little too large.
pub fn laplacian(a: &Csr<f64>) -> Result<Csr<f64>> {
    let lower = || a.triplets().filter(|&(row, column, _)| column < row);
    let edges = lower().flat_map(|(row, column, value)| {
        [(row, column, -value.abs()), (column, row, -value.abs())]
    });
    let mut degrees = vec![0.0; a.shape().0];
    lower().for_each(|(row, column, value)| {
        [row, column].into_iter().for_each(|end| degrees[end] += value.abs())
    });
    let pivots = degrees.iter().enumerate().map(|(row, degree)| (row, row, 1.001 * degree + 1e-3));
    Ok(Csr::from_triplets(a.shape(), edges.chain(pivots))?)
}
