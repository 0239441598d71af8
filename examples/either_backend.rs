//! One function on the CPU and on a GPU: Gauss–Seidel sweeps on a Matrix Market file.
//!
//! `cargo run --release [--features cuda] --example either_backend [FILE]`

use sparlin::io::Reader;
use sparlin::{Backend, Blas, Cpu, Csr, Dense, Layout, Result};

/// Returns the largest error after solving `A·x = A·1` by `x ← x + L⁻¹·(b − A·x)`.
fn gauss_seidel<B: Backend>(on: &B, a: &Csr<f64>, sweeps: usize) -> Result<f64> {
    let (shape, a) = ((a.shape().0, 1), a.upload(on)?);
    let ones = Dense::from_fn(shape, Layout::RowMajor, |_, _| 1.0)?.upload(on)?;
    let zeros = || Dense::zeros(on, shape, Layout::RowMajor);
    let (mut x, mut step) = (zeros()?, zeros()?);

    let lower = on.prepare_triangular(&on.analyze_triangular(a.lower())?, a.lower())?;
    for _ in 0..sweeps {
        on.spmm(1.0, &a, &ones, 0.0, &mut step)?;
        on.spmm(-1.0, &a, &x, 1.0, &mut step)?;
        on.solve_prepared_in_place(1.0, &lower, &mut step)?;
        on.axpy(1.0, &step, &mut x)?;
    }
    Ok(x.download(on)?.as_slice().iter().map(|x| (x - 1.0).abs()).fold(0.0, f64::max))
}

fn main() -> Result<()> {
    let path = std::env::args().nth(1).unwrap_or("data/poisson.mtx".into());
    let a = Reader::open(path)?.read_csr()?;
    println!("CPU: the largest error is {:.1e}", gauss_seidel(&Cpu::new(), &a, 200)?);
    #[cfg(feature = "cuda")]
    println!("GPU: the largest error is {:.1e}", gauss_seidel(&sparlin::Cuda::new(0)?, &a, 200)?);
    Ok(())
}
