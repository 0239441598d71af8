//! What goes wrong on one rank.

use std::io::{ErrorKind, Write};

use sparlin::distributed::mpi::topology::SimpleCommunicator;
use sparlin::distributed::{self, Cluster, Dense, Partition, Reader};
use sparlin::solvers::{Identity, Incomplete, Solver};
use sparlin::{Backend, Csr, Error, gallery};

use crate::judge::*;
use crate::launch::{jobs, passes, shared};
use crate::support::assert_fails;

on_ranks!([2, 3, 5] => arguments_that_differ, mismatches, zero_pivots, lack_of_memory, bad_files, matrices_that_differ);

fn is_last<B: Backend>(cluster: &Cluster<B>) -> bool {
    cluster.rank() + 1 == cluster.size()
}

fn arguments_that_differ<B: Backend>(cluster: &Cluster<B>) {
    let (odd_one, last) = (usize::from(is_last(cluster)), format!("rank {}", cluster.size() - 1));
    let (even, lopsided) = (Partition::even(cluster, 60).unwrap(), lopsided(cluster, 60));
    let empty = Csr::<f64>::from_triplets((2, 9 + odd_one), []).unwrap();
    assert_fails(distributed::Csr::from_rows(cluster, &empty, None), &last);
    assert_fails(Partition::even(cluster, 5 + odd_one), &last);
    assert_fails(Partition::new(cluster, odd_one << 31), &last);
    assert_fails(Dense::<f64, B>::zeros(cluster, &even, 1 + odd_one), &last);
    assert_fails(Dense::<f64, B>::zeros(cluster, [&even, &lopsided][odd_one], 1), &last);
    let alone = Cluster::cpu(&SimpleCommunicator::self_comm()).unwrap();
    let foreign = Partition::even(&alone, 60).unwrap();
    let refused = Dense::<f64, B>::zeros(cluster, [&even, &foreign][odd_one], 1);
    // Agreeing once more must not blame another rank.
    let blamed = cluster.agree(refused).unwrap_err();
    assert!(matches!(blamed, Error::OnRank { rank, .. } if rank + 1 == cluster.size()), "{blamed}");

    let whole = gallery::uniform::<f64, i64>(60, 3).unwrap();
    let mut a = spread(cluster, &even, &whole);
    let zeros = vec![0.0; own_rows(cluster, &even, &whole).nnz() + odd_one];
    assert_fails(a.set_values(cluster, &zeros), &last);
    assert_same(cluster, &a, &whole);

    let unlucky = |share: &distributed::Share| match odd_one {
        0 => Ok(share.cpu()),
        _ => Err(std::io::Error::other("no device").into()),
    };
    let made = Cluster::new(&SimpleCommunicator::world(), None, unlucky);
    assert!(matches!(made, Err(Error::Io(_))));
    assert_fails(made, &format!("{last}: no device"));
}

fn mismatches<B: Backend>(cluster: &Cluster<B>) {
    let (even, lopsided) = (Partition::even(cluster, 60).unwrap(), lopsided(cluster, 60));
    let diagonal = |last_column| {
        let entries = (0..59).map(|row| (row, row, 1.0)).chain([(59, last_column, 1.0)]);
        spread(cluster, &even, &Csr::from_triplets((60, 60), entries).unwrap())
    };
    let (a, other) = (diagonal(59), diagonal(58));
    let (b, (before, mut c)) = (random(cluster, &lopsided, 2).1, random(cluster, &even, 2));
    assert_fails(cluster.spmm(1.0, &a, &b, 0.0, &mut c), "B's rows must be spread");
    assert_fails(cluster.spmm(1.0, &a, &random(cluster, &even, 3).1, 0.0, &mut c), "shape");
    assert_dense_within(cluster, &c, &before, |_, _| 0.0);

    // Only the last rank can see these.
    let is_mismatch = |result| matches!(result, Err(Error::AnalysisMismatch { .. }));
    let (sum, product) = (cluster.analyze_add(&a, &a), cluster.analyze_spgemm(&a, &a));
    let mut c = diagonal(59);
    assert!(is_mismatch(cluster.add_into(&sum.unwrap(), 1.0, &a, 1.0, &other, &mut c)));
    assert!(is_mismatch(cluster.spgemm_into(&product.unwrap(), 1.0, &other, &a, &mut c)));
    assert!(is_mismatch(cluster.prepare_spmm(&a).unwrap().update(cluster, &other)));
}

fn zero_pivots<B: Backend>(cluster: &Cluster<B>) {
    let entries = (0..60).map(|row| (row, row, if [41, 57].contains(&row) { 0.0 } else { 1.0 }));
    let whole = Csr::from_triplets((60, 60), entries).unwrap();
    let a = spread(cluster, &Partition::even(cluster, 60).unwrap(), &whole);
    let found = cluster.block_jacobi(&a, |on, block| Incomplete::ilu0(on, 0.0, block)).unwrap_err();
    let expected = Incomplete::ilu0(&sparlin::Cpu::new(), 0.0, &whole).unwrap_err();
    assert!(matches!(found, Error::ZeroPivot(pivot) if pivot.row == 41));
    assert_eq!(found.to_string(), expected.to_string());
}

fn lack_of_memory<B: Backend>(cluster: &Cluster<B>) {
    let a = distributed::gallery::uniform::<f64, B>(cluster, 20_000, 20).unwrap();
    a.save(cluster, shared("a.mtx")).unwrap();
    let reader = Reader::open(cluster, shared("a.mtx")).unwrap();
    sparlin::set_memory_limit(is_last(cluster).then_some(1 << 18));
    let errors = [
        reader.read_csr::<f64>(None, None).map(drop),
        cluster.spgemm(1.0, &a, &a).map(drop),
        cluster.redistribute(a.transpose(), a.row_partition(), a.row_partition()).map(drop),
        Dense::<f64, B>::zeros(cluster, a.row_partition(), 100).map(drop),
        distributed::gallery::stencil27::<f64, B>(cluster, 30).map(drop),
    ];
    sparlin::set_memory_limit(None);
    for error in errors.map(Result::unwrap_err) {
        assert!(matches!(error, Error::OutOfMemory { bytes, .. } if bytes > 1 << 18));
        assert!(error.to_string().ends_with(&format!("rank {}", cluster.size() - 1)), "{error}");
    }
    assert_eq!(cluster.add(1.0, &a, 1.0, &a).unwrap().nnz(), a.nnz());
}

fn bad_files<B: Backend>(cluster: &Cluster<B>) {
    struct Full(usize);
    impl Write for Full {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0 = self.0.checked_sub(bytes.len()).ok_or(ErrorKind::StorageFull)?;
            Ok(bytes.len())
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }

    let is_missing = |error| matches!(error, Error::Io(it) if it.kind() == ErrorKind::NotFound);
    let a = distributed::gallery::stencil7::<f64, B>(cluster, 30).unwrap();
    assert!(is_missing(Reader::open(cluster, shared("none.mtx")).unwrap_err()));
    assert!(is_missing(a.save(cluster, shared("none/a.mtx")).unwrap_err()));
    assert_fails(a.write(cluster, Full(100_000)), "no storage space");

    // A rank that does not see the file gets its share from rank 0.
    a.save(cluster, shared("a.mtx")).unwrap();
    let path = shared(if is_last(cluster) { "none.mtx" } else { "a.mtx" });
    let read = Reader::open(cluster, path).unwrap().read_csr::<f64>(None, None).unwrap();
    assert_same(cluster, &read, &gallery::stencil7(30).unwrap());
    let short = Partition::even(cluster, 7).unwrap();
    let reader = Reader::open(cluster, shared("a.mtx")).unwrap();
    assert_fails(reader.read_dense::<f64>(&short), "27000 rows");
}

#[test]
fn a_machines_own_copy_is_not_read() {
    fn test(cluster: &Cluster) {
        let folder = shared(&cluster.rank().to_string());
        std::fs::create_dir(&folder).and_then(|()| std::env::set_current_dir(folder)).unwrap();
        let diagonal = |value| Csr::from_triplets((500, 500), (0..500).map(|at| (at, at, value)));
        let own: Whole<f64> = diagonal(1.0 + cluster.rank() as f64).unwrap();
        sparlin::io::Writer::new().save("a.mtx", &own).unwrap();
        let read = Reader::open(cluster, "a.mtx").unwrap().read_csr(None, None).unwrap();
        assert_same(cluster, &read, &diagonal(1.0).unwrap());
    }
    passes(
        concat!(module_path!(), "::a_machines_own_copy_is_not_read"),
        &[3],
        |it| Ok(it.cpu()),
        test,
    );
}

/// The other ranks go on multiplying, and wait for the last.
fn multiply_until(cluster: &Cluster, end: fn()) {
    let a = distributed::gallery::stencil7::<f64, _>(cluster, 9).unwrap();
    let (prepared, (_, b)) =
        (cluster.prepare_spmm(&a).unwrap(), random(cluster, a.row_partition(), 1));
    let mut c = Dense::zeros(cluster, a.row_partition(), 1).unwrap();
    for round in 0..10 {
        if round == 5 && is_last(cluster) {
            eprintln!("the last rank gives up");
            end();
        }
        cluster.spmm_prepared(1.0, &prepared, &b, 0.0, &mut c).unwrap();
    }
}

fn assert_ends_the_job(name: &str, test: fn(&Cluster)) {
    for job in jobs(&format!("{}::{name}", module_path!()), &[2, 5], |it| Ok(it.cpu()), test) {
        assert!(job.status != 0 && job.errors.contains("gives up"), "{}", job.errors);
    }
}

#[test]
fn a_dead_rank_ends_the_job() {
    assert_ends_the_job("a_dead_rank_ends_the_job", |it| {
        multiply_until(it, || std::process::abort())
    });
}

#[test]
fn a_panic_ends_the_job() {
    assert_ends_the_job("a_panic_ends_the_job", |it| multiply_until(it, || panic!("a fault")));
}

fn matrices_that_differ<B: Backend>(cluster: &Cluster<B>) {
    let [small, large] =
        [20, 2000].map(|n| distributed::gallery::uniform::<f64, B>(cluster, n, 9).unwrap());
    let own = if is_last(cluster) { &large } else { &small };
    assert_fails(cluster.prepare_spmm(own), "all ranks must");
}

/// The operator fails before its exchange, in which the other ranks then wait.
fn solve_until(cluster: &Cluster, fails: bool) -> sparlin::Result<()> {
    let a = distributed::gallery::stencil7::<f64, _>(cluster, 9).unwrap();
    let (prepared, (_, b)) =
        (cluster.prepare_spmm(&a).unwrap(), random(cluster, a.row_partition(), 1));
    let operator = |x: &Dense<f64>, y: &mut Dense<f64>| match fails {
        true => Err(std::io::Error::other("the operator gives up").into()),
        false => cluster.spmm_prepared(1.0, &prepared, x, 0.0, y),
    };
    let mut x = Dense::zeros(cluster, a.row_partition(), 1).unwrap();
    Solver::gmres(5).solve(cluster, &operator, &Identity, &b, &mut x).map(drop)
}

#[test]
fn an_operator_that_fails_on_one_rank_ends_the_job() {
    assert_ends_the_job("an_operator_that_fails_on_one_rank_ends_the_job", |cluster| {
        assert_fails(solve_until(cluster, true), "the operator");
        _ = solve_until(cluster, is_last(cluster));
    });
}
