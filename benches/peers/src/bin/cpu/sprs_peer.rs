//! sprs, which uses threads for SpGEMM only, and matrix-market-rs.

use anyhow::{Result, anyhow, bail};
use matrix_market_rs::{MtxData, SymInfo};
use ndarray::{Array2, ArrayView2, ShapeBuilder};
use sparlin::{Csr, Layout};
use sparlin_peers::digest::Digest;
use sparlin_peers::race::Contender;
use sprs::{CsMatI, TriMatI, prod};

use crate::peer::{Entries, Multiply, Problem, Value};

fn convert<T: Value>(a: &Csr<T>) -> Result<CsMatI<T, i32>> {
    Ok(a.clone().try_into()?)
}

fn digest((): &(), c: CsMatI<f64, i32>) -> Result<Digest> {
    let entries = c.iter().map(|(&value, (row, column))| (row as usize, column as usize, value));
    Ok(Digest::of_entries(c.rows(), entries))
}

/// It adds to its output, so it is spared the clearing that most others do.
pub fn multiply<'a, T: Value>(Multiply { op_a, x, .. }: Multiply<'a, T>) -> Entries<'a> {
    let (a, by_columns) = (convert(op_a)?, x.layout() == Layout::ColumnMajor);
    let (vector, x) =
        (x.as_slice(), ArrayView2::from_shape(x.shape().set_f(by_columns), x.as_slice())?);
    let y = Array2::<T>::default((a.rows(), x.ncols()).set_f(by_columns));
    let run = move |y: &mut Array2<T>| {
        match y.as_slice_mut().filter(|_| x.ncols() == 1) {
            Some(y) => prod::mul_acc_mat_vec_csr(a.view(), vector, y),
            None if by_columns => prod::csr_mulacc_dense_colmaj(a.view(), x, y.view_mut()),
            None => prod::csr_mulacc_dense_rowmaj(a.view(), x, y.view_mut()),
        }
        Ok(())
    };
    let digest = |y: &Array2<T>, ()| Ok(Digest::of_fn(y.dim(), |row, column| y[(row, column)]));
    Ok(vec![Contender::new("sprs", y, run, digest)?])
}

pub fn enter(problem: Problem<'_>) -> Entries<'_> {
    let contender = match problem {
        Problem::Product(a, b) => {
            let (a, b) = (convert(a)?, convert(b)?);
            Contender::new("sprs", (), move |()| Ok(&a * &b), digest)?
        }
        Problem::Sum(a, b) => {
            let (a, b) = (convert(a)?, convert(b)?);
            // It drops the zeros of a sum, so it has fewer entries.
            let uncounted = |(): &(), c| Ok(Digest { entries: None, ..digest(&(), c)? });
            Contender::new("sprs", (), move |()| Ok(&a + &b), uncounted)?
        }
        Problem::Solve(l, b) => {
            let (l, (rows, cols)) = (convert(l)?, b.shape());
            let b = b.view().to_dense(Layout::ColumnMajor)?.into_vec();
            let run = move |x: &mut Vec<f64>| {
                x.copy_from_slice(&b);
                let solve =
                    |x| sprs::linalg::trisolve::lsolve_csr_dense_rhs::<f64, _, _, _>(l.view(), x);
                Ok(x.chunks_mut(rows).try_for_each(solve)?)
            };
            let digest = |x: &Vec<f64>, ()| {
                Ok(Digest::of_fn((rows, cols), |row, column| x[column * rows + row]))
            };
            Contender::new("sprs", vec![0.0; rows * cols], run, digest)?
        }
        // It refuses pattern files, among others.
        Problem::Read(path) => {
            let run = move |(): &mut ()| read(path);
            return Ok(Contender::new("matrix-market-rs", (), run, digest).into_iter().collect());
        }
        Problem::ProductAgain(..)
        | Problem::Masked(_)
        | Problem::Factorize(_)
        | Problem::Everyday(..) => {
            return Ok(Vec::new());
        }
    };
    Ok(vec![contender])
}

fn read(path: &std::path::Path) -> Result<CsMatI<f64, i32>> {
    let file = MtxData::<f64>::from_file(path).map_err(|error| anyhow!("{error}"))?;
    let MtxData::Sparse([rows, cols], positions, values, symmetry) = file else {
        bail!("the file is an array");
    };
    let mut triplets = TriMatI::<f64, i32>::with_capacity((rows, cols), values.len());
    for ([row, column], value) in positions.into_iter().zip(values) {
        triplets.add_triplet(row, column, value);
        if symmetry == SymInfo::Symmetric && row != column {
            triplets.add_triplet(column, row, value);
        }
    }
    Ok(triplets.to_csr())
}
