//! Ranks of one thread against one process with as many threads, and the bytes that ranks exchange.
//!
//! ```sh
//! cargo bench --bench distributed --features mpi --config \
//!     'target."cfg(unix)".runner = "mpirun -n 2 --bind-to none"'
//! ```
//!
//! The two take turns, and the least time of each counts. While rank 0 plays the single process, the
//! others sleep.

use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use sparlin::distributed::mpi::topology::SimpleCommunicator;
use sparlin::distributed::mpi::traits::{Communicator, CommunicatorCollectives};
use sparlin::distributed::{self, Cluster, mpi};
use sparlin::solvers::{Identity, Incomplete, Solver};
use sparlin::{Backend, Cpu, Csr, Dense, Layout, Result, Structure, gallery};

const SIDE: usize = 64;
const ROUNDS: usize = 15;
const ITERATIONS: usize = 20;

fn main() -> Result<()> {
    let (universe, _) =
        mpi::initialize_with_threading(mpi::Threading::Funneled).expect("MPI starts once");
    let cluster = Cluster::new(&universe.world(), Some(NonZeroUsize::MIN), |it| Ok(it.cpu()))?;
    let threads = rayon::ThreadPoolBuilder::new().num_threads(cluster.size()).build();
    let (threads, cpu) = (threads.map_err(std::io::Error::other)?, Cpu::new());

    // The stencil's pattern, with values that make it definite.
    let pattern = gallery::stencil27::<f64, i32>(SIDE)?;
    let definite = |(row, column, _)| (row, column, if row == column { 26.0 } else { -1.0 });
    let whole = Csr::<f64>::from_triplets(pattern.shape(), pattern.triplets().map(definite))?;
    let rows = distributed::Partition::even(&cluster, whole.shape().0)?;
    let own = cpu.row_range(&whole, rows.range(cluster.rank()))?;
    let spread = distributed::Csr::from_rows(&cluster, &own, None)?;
    let (one, many) = (cpu.prepare_spmm(&whole)?, cluster.prepare_spmm(&spread)?);
    let operands = |cols: usize| -> Result<_> {
        let element = |row, column| gallery::random_element::<f64>(row * cols + column);
        let b = Dense::from_fn((rows.total(), cols), Layout::RowMajor, element)?;
        let spread = || distributed::Dense::from_fn(&cluster, &rows, cols, element);
        Ok(((b.clone(), b), (spread()?, spread()?)))
    };

    for cols in [1, 8, 32] {
        let ((b, mut c), (spread_b, mut spread_c)) = operands(cols)?;
        let repeats = 32 / cols + 2;
        let mut single =
            || (0..repeats).try_for_each(|_| cpu.spmm_prepared(1.0, &one, &b, 0.0, &mut c));
        race(
            &cluster,
            (&format!("SpMM {cols}"), repeats),
            || threads.install(&mut single),
            || {
                (0..repeats).try_for_each(|_| {
                    cluster.spmm_prepared(1.0, &many, &spread_b, 0.0, &mut spread_c)
                })
            },
        )?;
        let here = c.view().submatrix((rows.range(0).start, 0), spread_c.local().shape());
        check(&cluster, &here?.to_dense(Layout::RowMajor)?, spread_c.local());
    }

    let ((b, mut x), (spread_b, mut spread_x)) = operands(1)?;
    let cg = || Solver::cg().tolerance(0.0).max_iterations(ITERATIONS);
    let ic0 = Incomplete::ic0(&cpu, 0.0, &whole)?;
    let blocks = cluster.block_jacobi(&spread, |on, block| Incomplete::ic0(on, 0.0, block))?;
    for (name, has_ic0) in [("IC(0)-CG", true), ("CG", false)] {
        let mut single = || {
            x.as_mut_slice().fill(0.0);
            let report =
                cg().solve(&cpu, &one, if has_ic0 { &ic0 } else { &Identity }, &b, &mut x)?;
            assert_eq!(report.iterations(), ITERATIONS);
            Ok(())
        };
        race(
            &cluster,
            (name, ITERATIONS),
            || threads.install(&mut single),
            || {
                spread_x = distributed::Dense::zeros(&cluster, &rows, 1)?;
                let report = cg().solve(
                    &cluster,
                    &many,
                    if has_ic0 { &blocks } else { &Identity },
                    &spread_b,
                    &mut spread_x,
                )?;
                assert_eq!(report.iterations(), ITERATIONS);
                Ok(())
            },
        )?;
    }
    let here = x.view().submatrix((0, 0), spread_x.local().shape())?.to_dense(Layout::RowMajor)?;
    check(&cluster, &here, spread_x.local());

    let info = cluster.analyze_spgemm(&spread, &spread)?;
    let (mut square, before) = (info.zeros(&cluster)?, cluster.traffic().bytes_sent);
    cluster.spgemm_into(&info, 1.0, &spread, &spread, &mut square)?;
    let sent = of_each_rank(cluster.traffic().bytes_sent - before);
    if cluster.rank() == 0 {
        println!("Reused SpGEMM: bytes sent {sent:?}");
    }
    Ok(())
}

/// Only rank 0 has run the single process.
fn check(cluster: &Cluster, single: &Dense<f64>, own: &Dense<f64>) {
    let mut pairs = single.as_slice().iter().zip(own.as_slice());
    assert!(cluster.rank() > 0 || pairs.all(|(a, b)| (a - b).abs() <= 1e-10 * (1.0 + a.abs())));
}

fn of_each_rank(number: usize) -> Vec<usize> {
    let world = SimpleCommunicator::world();
    let mut all = vec![0; world.size() as usize];
    world.all_gather_into(&number, &mut all[..]);
    all
}

/// Each contender does the `name`d step so many times.
fn race(
    cluster: &Cluster,
    (name, steps): (&str, usize),
    mut single: impl FnMut() -> Result<()>,
    mut spread: impl FnMut() -> Result<()>,
) -> Result<()> {
    let (world, mut least, mut sent) = (SimpleCommunicator::world(), [Duration::MAX; 2], 0);
    for _ in 0..ROUNDS {
        let start = Instant::now();
        (cluster.rank() == 0).then(&mut single).transpose()?;
        least[0] = least[0].min(start.elapsed());
        // A plain barrier would spin, and take a core from the single process.
        let mut awake = world.immediate_barrier();
        while let Err(pending) = awake.test() {
            awake = pending;
            std::thread::sleep(Duration::from_millis(20));
        }

        world.barrier();
        let (start, before) = (Instant::now(), cluster.traffic().bytes_sent);
        spread()?;
        world.barrier();
        (least[1], sent) = (least[1].min(start.elapsed()), cluster.traffic().bytes_sent - before);
    }
    let ([single, spread], sent) =
        (least.map(|it| 1e3 * it.as_secs_f64() / steps as f64), of_each_rank(sent / steps));
    if cluster.rank() == 0 {
        let share = 100.0 * single / spread;
        println!(
            "{name}: one process {single:.2} ms, ranks {spread:.2} ms: {share:.0}%; bytes sent {sent:?}"
        );
    }
    Ok(())
}
