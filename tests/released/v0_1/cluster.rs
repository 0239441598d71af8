use sparlin::Result;
use sparlin::distributed::{Cluster, Csr, Dense, mpi};
use sparlin::solvers::{Incomplete, Solver};

#[test]
fn multiplies_and_solves_on_one_rank() -> Result<()> {
    let _environment = super::ENVIRONMENT.lock();
    let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled).unwrap();
    let cluster = Cluster::cpu(&universe.world())?;
    let entries = [(0, 0, 4.0), (0, 1, 2.0), (1, 0, 2.0), (1, 1, 5.0)];
    let a = Csr::from_rows(&cluster, &sparlin::Csr::<f64>::from_triplets((2, 2), entries)?, None)?;
    let square = cluster.spgemm(1.0, &a, a.transpose())?.to_rows(&cluster)?;
    assert_eq!(square.values(), [20.0, 18.0, 18.0, 29.0]);

    let ones = Dense::from_fn(&cluster, a.column_partition(), 1, |_, _| 1.0)?;
    let zeros = || Dense::zeros(&cluster, a.row_partition(), 1);
    let (mut b, mut x) = (zeros()?, zeros()?);
    cluster.spmm(1.0, &a, &ones, 0.0, &mut b)?;
    let m = cluster.block_jacobi(&a, |on, block| Incomplete::ic0(on, 0.0, block))?;
    assert!(Solver::cg().solve(&cluster, &cluster.prepare_spmm(&a)?, &m, &b, &mut x)?.converged());
    assert!(x.local().as_slice().iter().all(|x| (x - 1.0).abs() < 1e-6));
    Ok(())
}
