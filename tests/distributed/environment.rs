//! What a cluster asks of MPI, and how it shares a machine.

use sparlin::distributed::Cluster;
use sparlin::distributed::mpi::topology::SimpleCommunicator;
use sparlin::distributed::mpi::traits::{AsRaw, CommunicatorCollectives};
use sparlin::distributed::mpi::{self, ffi};

use crate::launch::{is_rank, jobs, passes};
use crate::support::assert_fails;

fn on_two_ranks(name: &str, test: fn(&Cluster)) {
    passes(&format!("{}::{name}", module_path!()), &[2], |it| Ok(it.cpu()), test);
}

#[test]
fn mpi_for_one_thread_is_refused() {
    if is_rank() {
        let universe = mpi::initialize().unwrap();
        return assert_fails(Cluster::cpu(&universe.world()), "started for a single thread");
    }
    on_two_ranks("mpi_for_one_thread_is_refused", |_| {});
}

#[test]
fn only_the_main_thread_makes_a_funnelled_cluster() {
    on_two_ranks("only_the_main_thread_makes_a_funnelled_cluster", |_| {
        let elsewhere = || assert_fails(Cluster::cpu(&SimpleCommunicator::world()), "main thread");
        std::thread::spawn(elsewhere).join().unwrap();
    });
}

#[test]
fn ranks_of_other_communicators_share_the_machine() {
    on_two_ranks("ranks_of_other_communicators_share_the_machine", |all| {
        let alone = Cluster::new(&SimpleCommunicator::self_comm(), None, |share| {
            assert_eq!(share.rank_on_machine(), all.rank());
            Ok(share.cpu())
        });
        assert_eq!(alone.unwrap().backend().threads(), all.backend().threads());
    });
}

/// Blocks of different widths make a message too long for its receiver.
#[test]
#[expect(unsafe_code, reason = "the `mpi` crate does not wrap error handlers")]
fn a_failure_of_mpi_ends_the_job() {
    fn test(_: &Cluster) {
        let world = SimpleCommunicator::world();
        // SAFETY: both handles are MPI's own.
        unsafe { ffi::MPI_Comm_set_errhandler(world.as_raw(), ffi::RSMPI_ERRORS_RETURN) };
        let cluster = &Cluster::cpu(&world).unwrap();
        let a = sparlin::distributed::gallery::stencil7::<f64, _>(cluster, 4).unwrap();
        let prepared = cluster.prepare_spmm(&a).unwrap();
        let block = |cols| crate::judge::random::<f64, _>(cluster, a.row_partition(), cols).1;
        let mut pairs = [2, 1].map(|cols| (block(cols), block(cols)));
        for at in [0, cluster.rank()] {
            let (b, c) = &mut pairs[at];
            cluster.spmm_prepared(1.0, &prepared, b, 0.0, c).unwrap();
        }
        // Open MPI's launcher can hang if one rank finalises while another aborts.
        world.barrier();
    }
    let name = concat!(module_path!(), "::a_failure_of_mpi_ends_the_job");
    for job in jobs(name, &[2], |it| Ok(it.cpu()), test) {
        assert!(job.status != 0 && !job.errors.contains("panicked"), "{}", job.errors);
    }
}
