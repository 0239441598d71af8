//! BiCGStab with ILU(0), on a complex matrix.
//!
//! `cargo run --release [--features cuda] --example helmholtz [FILE]`

use sparlin::io::Reader;
use sparlin::solvers::{Incomplete, Solver};
use sparlin::{Backend, Complex64, Cpu, Csr, Dense, Layout, Result};

/// Solves `A·x = A·1` from zero.
fn solve<B: Backend>(on: &B, a: &Csr<Complex64>) -> Result<String> {
    let (shape, a) = ((a.shape().0, 1), a.upload(on)?);
    let ones = Dense::from_fn(shape, Layout::RowMajor, |_, _| Complex64::ONE)?.upload(on)?;
    let zeros = || Dense::zeros(on, shape, Layout::RowMajor);
    let (mut b, mut x) = (zeros()?, zeros()?);
    on.spmm(Complex64::ONE, &a, &ones, Complex64::ZERO, &mut b)?;

    let (m, a) = (Incomplete::ilu0(on, Complex64::ZERO, &a)?, on.prepare_spmm(&a)?);
    let end = Solver::bicgstab().tolerance(1e-8).solve(on, &a, &m, &b, &mut x)?.columns[0];
    Ok(format!(
        "{:?} after {} iterations, with a residual of {:.1e}",
        end.status, end.iterations, end.residual
    ))
}

fn main() -> Result<()> {
    let path = std::env::args().nth(1).unwrap_or("data/helmholtz.mtx".into());
    let a = Reader::open(path)?.read_csr()?;
    println!("CPU: {}", solve(&Cpu::new(), &a)?);
    #[cfg(feature = "cuda")]
    println!("GPU: {}", solve(&sparlin::Cuda::new(0)?, &a)?);
    Ok(())
}
