//! Conjugate gradients with IC(0) on each rank's diagonal block.
//!
//! ```sh
//! cargo build --example distributed_cg --features mpi
//! mpirun -n 2 target/debug/examples/distributed_cg [FILE]
//! ```

use sparlin::distributed::{Cluster, Csr, Dense, Reader, mpi};
use sparlin::solvers::{Incomplete, Solver};

fn main() -> sparlin::Result<()> {
    let (universe, _) =
        mpi::initialize_with_threading(mpi::Threading::Funneled).expect("MPI starts once");
    let cluster = Cluster::cpu(&universe.world())?;
    let path = std::env::args().nth(1).unwrap_or("data/poisson.mtx".into());

    let a: Csr<f64> = Reader::open(&cluster, path)?.read_csr(None, None)?;
    let b = Dense::from_fn(&cluster, a.row_partition(), 1, |_, _| 1.0)?;
    let mut x = Dense::zeros(&cluster, a.row_partition(), 1)?;
    let m = cluster.block_jacobi(&a, |on, block| Incomplete::ic0(on, 0.0, block))?;
    let report = Solver::cg().solve(&cluster, &cluster.prepare_spmm(&a)?, &m, &b, &mut x)?;

    if cluster.rank() == 0 {
        let (ranks, iterations) = (cluster.size(), report.iterations());
        println!("{:?} after {iterations} iterations on {ranks} ranks", report.columns[0].status);
    }
    Ok(())
}
