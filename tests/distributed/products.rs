//! Products and sums.

use sparlin::distributed::{self, Cluster, Partition, Reader};
use sparlin::{Backend, Complex32, Complex64, Cpu, Csr, Scalar, gallery, io};

use crate::judge::*;
use crate::support::{bits, test_data};

on_ranks!(crate::launch::RANKS => ranks_without_rows, new_values, generators, sums_that_cancel);
on_ranks!(crate::launch::RANKS => with_data: real_matrices);

fn spmm<T: Scalar, B: Backend>(cluster: &Cluster<B>, a: &distributed::Csr<T, B>, whole: &Whole<T>) {
    let (cpu, sizes, gamma) = (Cpu::new(), sizes(whole), gamma(whole));
    let (alpha, beta) = (scalar::<T>(1.5, -0.5), scalar::<T>(-0.25, 2.0));
    for (a, whole, sizes) in [
        (a.into(), whole.view(), sizes.view()),
        (a.transpose(), whole.transpose(), sizes.transpose()),
        (a.adjoint(), whole.adjoint(), sizes.transpose()),
    ] {
        let prepared = cluster.prepare_spmm(a).unwrap();
        for cols in [1, 0, 9, 2] {
            let (b, spread_b) = random::<T, B>(cluster, a.column_partition(), cols);
            let (mut c, mut spread_c) = random(cluster, a.row_partition(), cols);
            let mut bound = dense_sizes(&c);
            cpu.spmm(size(alpha), sizes, &dense_sizes(&b), size(beta), &mut bound).unwrap();
            cpu.spmm(alpha, whole, &b, beta, &mut c).unwrap();
            cluster.spmm_prepared(alpha, &prepared, &spread_b, beta, &mut spread_c).unwrap();
            assert_dense_within(cluster, &spread_c, &c, |i, j| gamma * bound[(i, j)]);

            let (_, mut again) = random(cluster, a.row_partition(), cols);
            cluster.spmm(alpha, a, &spread_b, beta, &mut again).unwrap();
            let own = |c: &distributed::Dense<T, B>| c.local().download(cluster.backend()).unwrap();
            assert_eq!(bits(own(&again).as_slice()), bits(own(&spread_c).as_slice()));
        }

        // What a zero coefficient multiplies is not read.
        let nan = |rows| distributed::Dense::from_fn(cluster, rows, 2, |_, _| scalar(f64::NAN, 0.));
        let mut c = nan(a.row_partition()).unwrap();
        let b = nan(a.column_partition()).unwrap();
        cluster.spmm_prepared(T::zero(), &prepared, &b, T::zero(), &mut c).unwrap();
        assert!(c.local().download(cluster.backend()).unwrap().as_slice().iter().all(T::is_zero));
    }
}

fn sparse_results<T: Scalar, B: Backend>(
    cluster: &Cluster<B>,
    a: &distributed::Csr<T, B>,
    whole: &Whole<T>,
) {
    let (cpu, sizes, gamma) = (Cpu::new(), sizes(whole), gamma(whole));
    let (alpha, beta) = (scalar::<T>(1.5, -0.5), scalar::<T>(-0.25, 2.0));
    let adjoint =
        cluster.redistribute(a.adjoint(), a.column_partition(), a.row_partition()).unwrap();
    assert_same(cluster, &adjoint, &cpu.materialize(whole.adjoint()).unwrap());
    let rows = lopsided(cluster, a.shape().1);
    let columns = Partition::even(cluster, a.shape().0).unwrap();
    let moved = cluster.redistribute(&adjoint, &rows, &columns).unwrap();

    let product = cpu.spgemm(alpha, whole, whole.adjoint()).unwrap();
    let bound = cpu.spgemm(size(alpha), &sizes, sizes.transpose()).unwrap();
    let found = cluster.spgemm(alpha, a, &moved).unwrap();
    assert_sparse_within(cluster, &found, &product, (gamma, &bound));
    let found = cluster.spgemm(alpha, adjoint.adjoint(), a.adjoint()).unwrap();
    assert_sparse_within(cluster, &found, &product, (gamma, &bound));
    let info = cluster.analyze_spgemm(a, &adjoint).unwrap();
    let mut found = info.zeros(cluster).unwrap();
    for alpha in [beta, alpha] {
        cluster.spgemm_into(&info, alpha, a, &adjoint, &mut found).unwrap();
    }
    assert_sparse_within(cluster, &found, &product, (gamma, &bound));

    if a.shape().0 == a.shape().1 {
        let sum = cpu.add(alpha, whole, beta, whole.adjoint()).unwrap();
        let bound = cpu.add(size(alpha), &sizes, size(beta), sizes.transpose()).unwrap();
        let found = cluster.add(alpha, a, beta, &moved).unwrap();
        assert_sparse_within(cluster, &found, &sum, (gamma, &bound));
        let found = cluster.add(beta, a.adjoint(), alpha, a).unwrap();
        assert_sparse_within(cluster, &found, &sum, (gamma, &bound));
        let info = cluster.analyze_add(a, &adjoint).unwrap();
        let mut found = info.zeros(cluster).unwrap();
        cluster.add_into(&info, alpha, a, beta, &adjoint, &mut found).unwrap();
        assert_sparse_within(cluster, &found, &sum, (gamma, &bound));
    }
}

fn real_matrix<T: Scalar, B: Backend>(cluster: &Cluster<B>, path: std::path::PathBuf) {
    let whole: Whole<T> = io::Reader::open(&path).unwrap().read_csr().unwrap();
    let a = Reader::open(cluster, path).unwrap().read_csr(None, None).unwrap();
    assert_same(cluster, &a, &whole);
    spmm(cluster, &a, &whole);
    sparse_results(cluster, &a, &whole);
}

fn real_matrices<B: Backend>(cluster: &Cluster<B>) {
    let folder = test_data("matrices");
    let path = |name| folder.join(format!("{name}.mtx.gz"));
    for name in ["cage11", "bcsstk16", "wiki-Vote", "lp_e226", "Franz6_aug", "plskz362"] {
        real_matrix::<f64, B>(cluster, path(name));
    }
    real_matrix::<Complex64, B>(cluster, path("mhd1280b"));
    real_matrix::<Complex32, B>(cluster, path("young1c"));
    real_matrix::<f32, B>(cluster, path("pyamg_bar"));
}

fn ranks_without_rows<B: Backend>(cluster: &Cluster<B>) {
    let small = |shape, entries: &[(usize, usize)]| {
        let value = |&(i, j): &(usize, usize)| (i, j, Complex64::new(1.0 + i as f64, j as f64));
        Csr::from_triplets(shape, entries.iter().map(value)).unwrap()
    };
    for whole in [
        small((0, 0), &[]),
        small((0, 4), &[]),
        small((4, 0), &[]),
        small((6, 6), &[]),
        small((1, 1), &[(0, 0)]),
        small((2, 7), &[(0, 6), (1, 0), (1, 3)]),
        gallery::rmat(8, 6).unwrap(),
    ] {
        let a = spread(cluster, &lopsided(cluster, whole.shape().0), &whole);
        assert_same(cluster, &a, &whole);
        spmm(cluster, &a, &whole);
        sparse_results(cluster, &a, &whole);
    }
}

fn new_values<B: Backend>(cluster: &Cluster<B>) {
    let (cpu, mut whole) = (Cpu::new(), gallery::uniform::<f64, i64>(300, 5).unwrap());
    let rows = Partition::even(cluster, 300).unwrap();
    let mut a = spread(cluster, &rows, &whole);
    let mut prepared = cluster.prepare_spmm(a.transpose()).unwrap();
    let info = cluster.analyze_spgemm(&a, &a).unwrap();
    let mut square = info.zeros(cluster).unwrap();

    // Whole numbers, so that all sums are exact.
    whole.values_mut().iter_mut().zip(0..).for_each(|(value, at)| *value = f64::from(at % 7));
    a.set_values(cluster, own_rows(cluster, &rows, &whole).values()).unwrap();
    let equal = spread(cluster, &rows, &whole);
    cluster.spgemm_into(&info, 1.0, &a, &equal, &mut square).unwrap();
    assert_same(cluster, &square, &cpu.spgemm(1.0, &whole, &whole).unwrap());

    prepared.update(cluster, equal.transpose()).unwrap();
    let ones = distributed::Dense::from_fn(cluster, &rows, 1, |_, _| 1.0).unwrap();
    let (mut sums, mut found) = random(cluster, &rows, 1);
    cluster.spmm_prepared(1.0, &prepared, &ones, 0.0, &mut found).unwrap();
    sums.as_mut_slice().fill(0.0);
    whole.triplets().for_each(|(_, column, value)| sums[(column, 0)] += value);
    assert_dense_within(cluster, &found, &sums, |_, _| 0.0);
}

fn generators<B: Backend>(cluster: &Cluster<B>) {
    use distributed::gallery as spread;
    for (found, expected) in [
        (spread::stencil7(cluster, 7), gallery::stencil7::<Complex64, i64>(7)),
        (spread::stencil27(cluster, 1), gallery::stencil27(1)),
        (spread::blocks(cluster, 4, 3), gallery::blocks(4, 3)),
        (spread::uniform(cluster, 501, 9), gallery::uniform(501, 9)),
        (spread::rmat(cluster, 9, 8), gallery::rmat(9, 8)),
    ] {
        assert_same(cluster, &found.unwrap(), &expected.unwrap());
    }
}

/// The first row's and column's two terms lie on different ranks.
fn sums_that_cancel<B: Backend>(cluster: &Cluster<B>) {
    let entries = [(0, 0, 1e300), (0, 9, -1e300), (9, 0, -1e300), (9, 9, 1e300)];
    let rows = Partition::even(cluster, 10).unwrap();
    let a = spread(cluster, &rows, &Csr::from_triplets((10, 10), entries).unwrap());
    let ones = || distributed::Dense::from_fn(cluster, &rows, 1, |_, _| 1.0).unwrap();
    for (a, beta) in [((&a).into(), 0.0), ((&a).into(), 2.0), (a.transpose(), 2.0)] {
        let mut c = ones();
        cluster.spmm(1e100, a as distributed::CsrRef<'_, f64, B>, &ones(), beta, &mut c).unwrap();
        assert_dense_within(cluster, &c, &vec![beta; 10].into(), |_, _| 0.0);
    }
}
