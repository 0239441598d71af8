//! Conjugate gradients with IC(0), on a symmetric positive definite matrix.
//!
//! `cargo run --release [--features cuda] --example conjugate_gradients [FILE]`

use sparlin::io::Reader;
use sparlin::solvers::{Incomplete, Solver};
use sparlin::{Backend, Cpu, Csr, Dense, Layout, Result};

/// Solves `A·x = A·1` from zero.
fn solve<B: Backend>(on: &B, a: &Csr<f64>) -> Result<String> {
    let (shape, a) = ((a.shape().0, 1), a.upload(on)?);
    let ones = Dense::from_fn(shape, Layout::RowMajor, |_, _| 1.0)?.upload(on)?;
    let zeros = || Dense::zeros(on, shape, Layout::RowMajor);
    let (mut b, mut x) = (zeros()?, zeros()?);
    on.spmm(1.0, &a, &ones, 0.0, &mut b)?;

    let (m, a) = (Incomplete::ic0(on, 0.0, &a)?, on.prepare_spmm(&a)?);
    let end = Solver::cg().tolerance(1e-8).solve(on, &a, &m, &b, &mut x)?.columns[0];
    Ok(format!(
        "{:?} after {} iterations, with a residual of {:.1e}",
        end.status, end.iterations, end.residual
    ))
}

fn main() -> Result<()> {
    let path = std::env::args().nth(1).unwrap_or("data/poisson.mtx".into());
    let a = Reader::open(path)?.read_csr()?;
    println!("CPU: {}", solve(&Cpu::new(), &a)?);
    #[cfg(feature = "cuda")]
    println!("GPU: {}", solve(&sparlin::Cuda::new(0)?, &a)?);
    Ok(())
}
