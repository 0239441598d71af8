//! What travels between ranks, and what they share.

use std::num::NonZeroUsize;

use sparlin::distributed::mpi::topology::{Color, SimpleCommunicator};
use sparlin::distributed::mpi::traits::{Communicator, CommunicatorCollectives};
use sparlin::distributed::{self, Cluster, Dense, Partition, Traffic};
use sparlin::{Backend, Cpu, Csr, gallery};

use crate::judge::*;
use crate::launch::passes;

on_ranks!([3, 5] => only_referenced_rows_travel, columns_beyond_32_bits);

/// Bytes sent and received, and collectives.
fn during<B: Backend>(cluster: &Cluster<B>, work: impl FnOnce()) -> [usize; 3] {
    let numbers = |it: Traffic| [it.bytes_sent, it.bytes_received, it.collectives];
    let before = numbers(cluster.traffic());
    work();
    std::array::from_fn(|at| numbers(cluster.traffic())[at] - before[at])
}

fn only_referenced_rows_travel<B: Backend>(cluster: &Cluster<B>) {
    // Each rank has whole planes of the grid, and needs one from each neighbour.
    let a = distributed::gallery::stencil7::<f64, B>(cluster, 15).unwrap();
    let neighbours = if [0, cluster.size() - 1].contains(&cluster.rank()) { 1 } else { 2 };
    let bytes = neighbours * 15 * 15 * 4 * size_of::<f64>();
    let ((_, b), (_, mut c)) =
        (random(cluster, a.row_partition(), 4), random(cluster, a.row_partition(), 4));
    for view in [(&a).into(), a.transpose()] {
        let prepared = cluster.prepare_spmm(view).unwrap();
        let mut multiply = || cluster.spmm_prepared(1.0, &prepared, &b, 0.5, &mut c).unwrap();
        multiply();
        assert_eq!(during(cluster, multiply), [bytes, bytes, 0]);
    }

    let info = cluster.analyze_spgemm(&a, &a).unwrap();
    let mut c = info.zeros(cluster).unwrap();
    let bytes = neighbours * (7 * 15 * 15 - 4 * 15) * size_of::<f64>();
    let multiply = || cluster.spgemm_into(&info, 1.0, &a, &a, &mut c).unwrap();
    assert_eq!(during(cluster, multiply), [bytes, bytes, 0]);

    let info = cluster.analyze_add(&a, &a).unwrap();
    let mut c = info.zeros(cluster).unwrap();
    assert_eq!(
        during(cluster, || cluster.add_into(&info, 1.0, &a, 1.0, &a, &mut c).unwrap()),
        [0; 3]
    );
}

fn columns_beyond_32_bits<B: Backend>(cluster: &Cluster<B>) {
    let entries = [(0, 1, 2.0), (0, 4_999_999_999, 3.0), (2, 1 << 32, 5.0), (2, 1 << 31, 7.0)];
    let whole: Whole<f64> = Csr::from_triplets((3, 5_000_000_000), entries).unwrap();
    let rows = Partition::even(cluster, 3).unwrap();
    spread(cluster, &rows, &whole).save(cluster, crate::launch::shared("wide.mtx")).unwrap();
    let reader = distributed::Reader::open(cluster, crate::launch::shared("wide.mtx")).unwrap();
    let wide = reader.read_csr(None, None).unwrap();
    assert_same(cluster, &wide, &whole);

    let full = (0..9).map(|at| (at / 3, at % 3, 1.0 + at as f64));
    let (cpu, full) = (Cpu::new(), Csr::from_triplets((3, 3), full).unwrap());
    let product = cluster.spgemm(1.0, &spread(cluster, &rows, &full), &wide).unwrap();
    let expected = cpu.add(1.0, &cpu.spgemm(1.0, &full, &whole).unwrap(), 2.0, &whole).unwrap();
    assert_same(cluster, &cluster.add(1.0, &product, 2.0, &wide).unwrap(), &expected);
}

#[test]
#[ignore = "needs 5 GiB of memory"]
fn messages_beyond_32_bits() {
    const ROWS: usize = 1 << 10;
    const COLS: usize = (1 << 19) + 1;
    fn test(cluster: &Cluster) {
        // Rank 1 has the only row of A, and rank 0 all of B.
        let of_rank =
            |rank, len| Partition::new(cluster, if cluster.rank() == rank { len } else { 0 });
        let (rows, inner) = (of_rank(1, 1).unwrap(), of_rank(0, ROWS).unwrap());
        let ones =
            Csr::from_triplets((1, ROWS), (0..ROWS).map(|column| (0, column, 1f32))).unwrap();
        let a =
            distributed::Csr::from_rows(cluster, &own_rows(cluster, &rows, &ones), Some(&inner));
        let element = |row: usize, column: usize| ((row * 31 + column) % 1009) as f32;
        let b = Dense::from_fn(cluster, &inner, COLS, element).unwrap();
        let mut c = Dense::zeros(cluster, &rows, COLS).unwrap();
        let (prepared, before) = (cluster.prepare_spmm(&a.unwrap()).unwrap(), cluster.traffic());
        cluster.spmm_prepared(1.0, &prepared, &b, 0.0, &mut c).unwrap();

        let after = cluster.traffic();
        if cluster.rank() == 0 {
            assert!(after.bytes_sent - before.bytes_sent > i32::MAX as usize);
            assert_eq!(after.messages_sent - before.messages_sent, 3);
        }
        for (column, &sum) in c.local().as_slice().iter().enumerate() {
            assert_eq!(sum, (0..ROWS).map(|row| element(row, column)).sum::<f32>());
        }
    }
    passes(concat!(module_path!(), "::messages_beyond_32_bits"), &[2], |it| Ok(it.cpu()), test);
}

#[test]
fn ranks_divide_the_cores() {
    fn test(cluster: &Cluster) {
        let (world, mut all) = (SimpleCommunicator::world(), vec![0; cluster.size()]);
        world.all_gather_into(&cluster.backend().threads(), &mut all[..]);
        let cores = std::thread::available_parallelism().unwrap().get();
        assert_eq!(all.iter().sum::<usize>(), cores.max(cluster.size()));

        let chosen = Cluster::new(&world, NonZeroUsize::new(3), |share| Ok(share.cpu())).unwrap();
        assert_eq!(chosen.backend().threads(), 3);
    }
    let name = concat!(module_path!(), "::ranks_divide_the_cores");
    passes(name, &crate::launch::RANKS, |it| Ok(it.cpu()), test);
}

#[test]
fn communicators_are_independent() {
    fn test(all: &Cluster) {
        let side = all.rank() % 2;
        let half = SimpleCommunicator::world().split_by_color(Color::with_value(side as i32));
        let cluster = Cluster::cpu(&half.unwrap()).unwrap();
        assert_eq!(cluster.size(), 3 - side);
        let a = distributed::gallery::stencil7::<f64, _>(&cluster, 4 + side).unwrap();
        let (cpu, whole) = (Cpu::new(), gallery::stencil7(4 + side).unwrap());
        let expected = cpu.spgemm(1.0, &whole, &whole).unwrap();
        let bound = cpu.spgemm(1.0, &sizes(&whole), &sizes(&whole)).unwrap();
        let found = cluster.spgemm(1.0, &a, &a).unwrap();
        assert_sparse_within(&cluster, &found, &expected, (gamma(&whole), &bound));

        let foreign = distributed::gallery::stencil7::<f64, _>(all, 4).unwrap();
        crate::support::assert_fails(cluster.prepare_spmm(&foreign), "another cluster");
        crate::support::assert_fails(foreign.to_rows(&cluster), "another cluster");
        crate::support::assert_fails(
            Dense::<f64>::zeros(&cluster, foreign.row_partition(), 1),
            "another cluster",
        );
    }
    passes(
        concat!(module_path!(), "::communicators_are_independent"),
        &[5],
        |it| Ok(it.cpu()),
        test,
    );
}
