//! Time steps of diffusion with algebraic multigrid. The hierarchy is built once, and takes each step's values.
//!
//! `cargo run --release [--features cuda] --example multigrid [FILE]`

use sparlin::io::Reader;
use sparlin::solvers::{Multigrid, Solver};
use sparlin::{Backend, Build, Cpu, Csr, Dense, Result, gallery};

/// Implicit steps of `du/dt = −K·u`, from a state of ones. Each is ten times as long as the last.
fn diffuse<B: Backend>(on: &B, stiffness: &Csr<f64>) -> Result<()> {
    let (n, stiffness) = (stiffness.shape().0, stiffness.upload(on)?);
    let (unit, mut state) = (on.identity(n)?, Dense::from(vec![1.0; n]).upload(on)?);
    let system = |step: f64| on.add(1.0, &unit, step, &stiffness);
    let mut m = Multigrid::new(on, &system(1e3)?)?;
    println!("{m}");
    for step in [1e1, 1e2, 1e3, 1e4] {
        let a = system(step)?;
        m.update(on, &a)?;
        // The last state is the first guess too.
        let last = state.download(on)?.upload(on)?;
        let report = Solver::cg().solve(on, &on.prepare_spmm(&a)?, &m, &last, &mut state)?;
        println!(
            "A step of {step}: {} after {} iterations",
            report.columns[0].status,
            report.iterations()
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    let stiffness = match std::env::args().nth(1) {
        Some(path) => Reader::open(path)?.read_csr()?,
        None => {
            gallery::diffusion(
                [200, 200],
                |_, [x, y]| if (x / 25 + y / 25) % 2 == 0 { 1.0 } else { 1e-4 },
            )?
        }
    };
    #[cfg(feature = "cuda")]
    diffuse(&sparlin::Cuda::new(0)?, &stiffness)?;
    diffuse(&Cpu::new(), &stiffness)
}
