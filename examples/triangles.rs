//! Counting a graph's triangles with a masked product. Directions, weights and loops are ignored.
//!
//! `cargo run --release [--features cuda] --example triangles [FILE]`

use sparlin::io::Reader;
use sparlin::{Backend, Cpu, Csr, Result, Structure};

/// If L has each edge once, from its higher vertex, then `L·L` on L has each triangle once.
fn triangles<B: Backend>(on: &B, a: &Csr<f64>) -> Result<String> {
    let a = a.upload(on)?;
    let mut l = on.band(&on.add(1.0, &a, 1.0, a.transpose())?, ..0)?;
    l.set_values(on, &vec![1.0; l.nnz()])?;
    let closed = on.spgemm_masked(1.0, &l, &l, &l)?.into_host(on)?;
    Ok(format!("{} triangles", closed.values().iter().map(|&paths| paths as u64).sum::<u64>()))
}

fn main() -> Result<()> {
    let path = std::env::args().nth(1).unwrap_or("data/poisson.mtx".into());
    let a = Reader::open(path)?.read_csr()?;
    println!("CPU: {}", triangles(&Cpu::new(), &a)?);
    #[cfg(feature = "cuda")]
    println!("GPU: {}", triangles(&sparlin::Cuda::new(0)?, &a)?);
    Ok(())
}
