//! The same bits on every run, and on any threads.

use sparlin::{Backend, Cpu, Csr, Dense, Direction, Layout, gallery};

use crate::support::{bits, elements};

#[test]
#[ignore = "needs a GPU and the cuda feature"]
fn fifty_runs_on_a_gpu_give_the_same_bits() {
    let (gpu, matrices) = (crate::support::gpu(), matrices());
    let first = fingerprint(gpu, &matrices);
    assert!((1..50).all(|_| fingerprint(gpu, &matrices) == first));
}

#[test]
fn thread_counts_give_the_same_bits() {
    let matrices = matrices();
    let first = fingerprint(&Cpu::with_threads(1).unwrap(), &matrices);
    for threads in [2, 2, 5, 64] {
        let cpu = Cpu::with_threads(threads).unwrap();
        assert!(fingerprint(&cpu, &matrices) == first, "{threads} threads");
    }
}

#[test]
fn calls_nest_inside_a_busy_pool() {
    let (cpu, pool) = (Cpu::new(), rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap());
    let (matrices, (release, blocked)) = (matrices(), std::sync::mpsc::channel::<()>());
    pool.spawn(move || _ = blocked.recv());
    let run = || fingerprint(&cpu, &matrices);
    let (left, right) = pool.install(|| rayon::join(run, run));
    drop(release);
    assert!(left == right && left == run());
}

/// A power-law graph, a grid, and a matrix with one huge row, each with a triangle to solve.
fn matrices() -> [[Csr<f32>; 2]; 3] {
    let (n, values) =
        (70_000, gallery::random_dense::<f32>((70_000, 3), Layout::RowMajor).unwrap());
    let entries = |at| {
        [(at, at, values[(at, 0)]), (at, at / 2, values[(at, 1)]), (n - 1, at, values[(at, 2)])]
    };
    let hub = Csr::from_triplets((n, n), (0..n).flat_map(entries));
    [gallery::rmat(13, 8), gallery::stencil27(18), hub].map(|a| {
        let a = a.unwrap();
        [gallery::dominant_lower(&a).unwrap(), a]
    })
}

/// Every operation, on sums that depend on their order.
fn fingerprint(on: &impl Backend, matrices: &[[Csr<f32>; 2]]) -> Vec<[u64; 2]> {
    let mut results = Vec::new();
    for [l, a] in matrices.iter().map(|pair| pair.each_ref().map(|it| it.upload(on).unwrap())) {
        let (prepared, blocks) =
            (on.prepare_spmm(&a).unwrap(), on.to_bsr(&l, 2, Direction::Row).unwrap());
        for cols in [1, 4, 19] {
            let b = gallery::random_dense((a.shape().0, cols), Layout::RowMajor)
                .unwrap()
                .upload(on)
                .unwrap();
            let mut c = Dense::zeros(on, b.shape(), Layout::RowMajor).unwrap();
            for (a, l) in [(a.view(), l.lower()), (a.transpose(), l.lower().transpose())] {
                on.spmm(1.0, a, &b, 0.0, &mut c).unwrap();
                on.solve_triangular_in_place(&on.analyze_triangular(l).unwrap(), 1.0, l, &mut c)
                    .unwrap();
                results.extend(elements(on, &c));
            }
            on.spmm_prepared(1.0, &prepared, &b, 0.0, &mut c).unwrap();
            on.spmm(1.0, &blocks, &b, 1.0, &mut c).unwrap();
            let info = on.analyze_triangular(blocks.lower()).unwrap();
            on.solve_triangular_in_place(&info, 1.0, blocks.lower(), &mut c).unwrap();
            results.extend(elements(on, &c));
        }
        let info = on.analyze_spgemm(&a, &l).unwrap();
        let mut again = info.zeros(on).unwrap();
        on.spgemm_into(&info, 0.3, &a, &l, &mut again).unwrap();
        for c in [Ok(again), on.spgemm(1.0, &a, &l), on.add(0.3, &a, 0.7, a.transpose())] {
            results.extend(c.unwrap().download(on).unwrap().values());
        }
    }

    let far_apart = [(0, 0, 1e8), (150_000, 0, 1.0), (299_999, 0, -1e8)];
    let a = Csr::<f32>::from_triplets((300_000, 1), far_apart).unwrap().upload(on).unwrap();
    let ones =
        Dense::from_fn((300_000, 1), Layout::RowMajor, |_, _| 1.0).unwrap().upload(on).unwrap();
    let mut sum = Dense::zeros(on, (1, 1), Layout::RowMajor).unwrap();
    on.spmm(1.0, a.transpose(), &ones, 0.0, &mut sum).unwrap();
    results.extend(elements(on, &sum));
    bits(&results)
}
