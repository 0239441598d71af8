//! faer, on its own layouts: compressed columns, and column-major operands.

use anyhow::Result;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::sparse::linalg::{matmul, triangular_solve};
use faer::sparse::{SparseColMat, SymbolicSparseColMat};
use faer::{Accum, Conj, Mat, Par};
use sparlin::{Backend, Cpu, Csr, Dense};
use sparlin_peers::digest::Digest;
use sparlin_peers::race::Contender;

use crate::peer::{Entries, Multiply, Problem, Value};

fn convert<T: Value>(a: &Csr<T>) -> Result<SparseColMat<u32, T>> {
    let (offsets, rows, values) = Cpu::new().materialize(a.transpose())?.into_arrays::<u32>()?;
    let ((height, width), rows) = (a.shape(), bytemuck::cast_vec(rows));
    Ok(SparseColMat::new(
        SymbolicSparseColMat::new_checked(height, width, offsets, None, rows),
        values,
    ))
}

fn convert_dense<T: Value>(x: &Dense<T>) -> Mat<T> {
    Mat::from_fn(x.shape().0, x.shape().1, |row, column| x[(row, column)])
}

fn digest(c: &SparseColMat<u32, f64>) -> Result<Digest> {
    Ok(Digest::of_entries(c.nrows(), c.triplet_iter().map(|it| (it.row, it.col, *it.val))))
}

fn digest_dense<T: Value>(y: &Mat<T>, (): ()) -> Result<Digest> {
    Ok(Digest::of_fn(y.shape(), |row, column| y[(row, column)]))
}

fn threads() -> Par {
    Par::rayon(0)
}

pub fn multiply<'a, T: Value>(Multiply { op_a, x, .. }: Multiply<'a, T>) -> Entries<'a> {
    let (a, x) = (convert(op_a)?, convert_dense(x));
    let y = Mat::zeros(a.nrows(), x.ncols());
    let run = move |y: &mut Mat<T>| {
        let (a, x) = (a.as_ref(), x.as_ref());
        matmul::sparse_dense_matmul(y.as_mut(), Accum::Replace, a, x, T::one(), threads());
        Ok(())
    };
    Ok(vec![Contender::new("faer", y, run, digest_dense)?])
}

pub fn enter(problem: Problem<'_>) -> Entries<'_> {
    let contender = match problem {
        Problem::Product(a, b) => {
            let (a, b) = (convert(a)?, convert(b)?);
            let run = move |(): &mut ()| {
                Ok(matmul::sparse_sparse_matmul(a.as_ref(), b.as_ref(), 1.0, threads())?)
            };
            Contender::new("faer", (), run, |(), c| digest(&c))?
        }
        Problem::ProductAgain(a, b) => {
            let (a, b) = (convert(a)?, convert(b)?);
            let (pattern, info) =
                matmul::sparse_sparse_matmul_symbolic(a.symbolic(), b.symbolic())?;
            let needs = matmul::sparse_sparse_matmul_numeric_scratch::<u32, f64>(
                pattern.as_ref(),
                threads(),
            );
            let values = vec![0.0; pattern.row_idx().len()];
            let state = (SparseColMat::new(pattern, values), MemBuffer::new(needs));
            let run = move |(c, scratch): &mut (SparseColMat<u32, f64>, MemBuffer)| {
                let (c, a, b) = (faer::reborrow::ReborrowMut::rb_mut(c), a.as_ref(), b.as_ref());
                let (old, stack) = (Accum::Replace, MemStack::new(scratch));
                matmul::sparse_sparse_matmul_numeric(c, old, a, b, 1.0, &info, threads(), stack);
                Ok(())
            };
            Contender::new("faer", state, run, |(c, _), ()| digest(c))?
        }
        Problem::Sum(a, b) => {
            let (a, b) = (convert(a)?, convert(b)?);
            let run = move |(): &mut ()| Ok(faer::sparse::ops::add(a.as_ref(), b.as_ref())?);
            Contender::new("faer", (), run, |(), c| digest(&c))?
        }
        // It solves in place, so B is copied first.
        Problem::Solve(l, b) => {
            let (l, b) = (convert(l)?, convert_dense(b));
            let x = b.clone();
            let run = move |x: &mut Mat<f64>| {
                x.copy_from(&b);
                let (l, x) = (l.as_ref(), x.as_mut());
                triangular_solve::solve_lower_triangular_in_place(l, Conj::No, x, threads());
                Ok(())
            };
            Contender::new("faer", x, run, digest_dense)?
        }
        Problem::Read(_) | Problem::Masked(_) | Problem::Factorize(_) | Problem::Everyday(..) => {
            return Ok(Vec::new());
        }
    };
    Ok(vec![contender])
}
