//! Results keep their bits on every run, and on any threads.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Barrier};

use sparlin::{Backend, Blas, Cpu, Csr, Dense, Direction, Factorize, Layout, Structure, gallery};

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
fn thread_counts_give_the_same_signs_to_nans() {
    let spoilt = |value: f32| match value.to_bits() % 23 {
        0 => f32::NAN,
        1 => -f32::NAN,
        2 => f32::INFINITY.copysign(value),
        _ => value,
    };
    let results = |threads| {
        let (cpu, mut found) = (Cpu::with_threads(threads).unwrap(), Vec::new());
        let mut keep = |name, values: &[f32]| {
            found.push((name, values.iter().map(|it| it.to_bits()).collect::<Vec<_>>()));
        };
        for [_, mut a] in matrices() {
            let values = gallery::random_dense::<f32>((a.nnz(), 1), Layout::RowMajor).unwrap();
            a.values_mut().iter_mut().zip(values.as_slice()).for_each(|(to, &it)| *to = spoilt(it));
            for cols in [1, 8] {
                let x = gallery::random_dense((a.shape().1, cols), Layout::RowMajor).unwrap();
                let mut y = x.clone();
                cpu.spmm(1.0, &a, &x, 0.0, &mut y).unwrap();
                keep("spmm", y.as_slice());
                cpu.spmm_prepared(1.0, &cpu.prepare_spmm(&a).unwrap(), &x, 0.0, &mut y).unwrap();
                keep("spmm_prepared", y.as_slice());
            }
            keep("add", cpu.add(1.0, &a, 1.0, a.transpose()).unwrap().values());
            keep("spgemm", cpu.spgemm(1.0, &a, &a).unwrap().values());
            let info = cpu.analyze_spgemm(&a, &a).unwrap();
            let mut again = info.zeros(&cpu).unwrap();
            cpu.spgemm_into(&info, 1.0, &a, &a, &mut again).unwrap();
            keep("spgemm_into", again.values());
            keep("spgemm_masked", cpu.spgemm_masked(1.0, &a, &a, &a).unwrap().values());
        }
        found
    };
    let (first, others) = (results(1), [2, 5, 64].into_iter().map(results));
    let differing =
        |other: Vec<_>| first.iter().zip(other).filter(|(a, b)| *a != b).map(|it| it.0.0);
    assert_eq!(others.flat_map(differing).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn calls_nest_inside_a_pool_whose_other_workers_are_blocked() {
    let (cpu, matrices) = (Cpu::new(), matrices());
    let run = || fingerprint(&cpu, &matrices);
    let expected = run();
    for (threads, blocked) in [(4, 3), (4, 1)] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let gate = Arc::new(Barrier::new(blocked + 1));
        for gate in std::iter::repeat_n(Arc::clone(&gate), blocked) {
            pool.spawn(move || (0..2).for_each(|_| _ = gate.wait()));
        }
        gate.wait();
        let (left, right) = pool.install(|| rayon::join(run, run));
        gate.wait();
        assert!(left == expected && right == expected);
    }
}

#[test]
fn a_caller_outside_the_pool_does_not_wait_for_its_busy_workers() {
    let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap());
    let (cpu, matrices) = (Cpu::with_pool(Arc::clone(&pool)), matrices());
    let (expected, gate) = (fingerprint(&cpu, &matrices), Arc::new(Barrier::new(4)));
    for gate in std::iter::repeat_n(Arc::clone(&gate), 3) {
        pool.spawn(move || (0..2).for_each(|_| _ = gate.wait()));
    }
    gate.wait();
    let found = fingerprint(&cpu, &matrices);
    gate.wait();
    assert!(found == expected);
}

#[test]
fn loops_of_outside_calls_let_the_pools_other_work_run() {
    let pool = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap());
    let a: Csr<f64> = gallery::stencil7(20).unwrap();
    let (is_done, warm) = (AtomicBool::new(false), Barrier::new(3));
    let multiply_until_done = || {
        let cpu = Cpu::with_pool(Arc::clone(&pool));
        let x = gallery::random_dense((a.shape().0, 1), Layout::RowMajor).unwrap();
        let mut y = Dense::zeros(&cpu, x.shape(), x.layout()).unwrap();
        cpu.spmm(1.0, &a, &x, 0.0, &mut y).unwrap();
        let first = elements(&cpu, &y);
        warm.wait();
        while !is_done.load(Relaxed) {
            cpu.spmm(1.0, &a, &x, 0.0, &mut y).unwrap();
        }
        assert!(elements(&cpu, &y) == first);
    };
    std::thread::scope(|scope| {
        scope.spawn(multiply_until_done);
        scope.spawn(multiply_until_done);
        warm.wait();
        (0..20).for_each(|_| _ = pool.broadcast(|_| ()));
        is_done.store(true, Relaxed);
    });
}

on_every_backend!(threads_share_a_handle_a_matrix_and_its_infos);

fn threads_share_a_handle_a_matrix_and_its_infos(on: &impl Backend) {
    let host = gallery::dominant_lower(&gallery::stencil27::<f32, i32>(22).unwrap()).unwrap();
    let a = host.upload(on).unwrap();
    let (sum, product) =
        (on.analyze_add(&a, a.transpose()).unwrap(), on.analyze_spgemm(&a, &a).unwrap());
    let (triangle, prepared) =
        (on.analyze_triangular(a.lower()).unwrap(), on.prepare_spmm(&a).unwrap());
    // Each thread has a number of columns of its own, so that they want different work space.
    let run = |cols: usize| {
        let b = gallery::random_dense((a.shape().0, cols), Layout::ColumnMajor)
            .unwrap()
            .upload(on)
            .unwrap();
        let (mut x, mut c, mut d) = (
            Dense::zeros(on, b.shape(), b.layout()).unwrap(),
            sum.zeros(on).unwrap(),
            product.zeros(on).unwrap(),
        );
        on.spmm_prepared(1.0, &prepared, &b, 0.0, &mut x).unwrap();
        on.solve_triangular_in_place(&triangle, 1.0, a.lower(), &mut x).unwrap();
        on.add_into(&sum, cols as f32, &a, 1.0, a.transpose(), &mut c).unwrap();
        on.spgemm_into(&product, cols as f32, &a, &a, &mut d).unwrap();
        let [c, d] = [c, d].map(|it| it.into_host(on).unwrap());
        (elements(on, &x), c, d)
    };
    std::thread::scope(|scope| {
        for (cols, expected) in (1..=8).map(|cols| (cols, run(cols))).collect::<Vec<_>>() {
            scope.spawn(move || assert!((0..3).all(|_| run(cols) == expected)));
        }
    });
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
        results.extend(workloads(on, &a, &l));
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

fn workloads<B: Backend>(on: &B, a: &Csr<f32, i32, B>, l: &Csr<f32, i32, B>) -> Vec<f32> {
    let x = gallery::random_dense((a.shape().0, 6), Layout::RowMajor).unwrap().upload(on).unwrap();
    let [mut gram, mut dots] =
        [6, 1].map(|cols| Dense::zeros(on, (6, cols), Layout::RowMajor).unwrap());
    on.gemm(1.0, x.transpose(), &x, 0.0, &mut gram).unwrap();
    on.dotc_columns(&x, &x, &mut dots).unwrap();
    let norm = on.nrm2(&x).unwrap();
    let mut results =
        [elements(on, &gram), elements(on, &dots), vec![(norm * 1e9).fract() as f32]].concat();

    results.extend(dense_blas(on));

    let symmetric = on.add(1.0, l, 1.0, l.transpose()).unwrap();
    let info = on.analyze_ilu0(&symmetric).unwrap();
    let (mut factors, mut scores) = (info.zeros(on).unwrap(), on.materialize(a).unwrap());
    on.factorize_into(&info, 0.0, &symmetric, &mut factors).unwrap();
    on.sddmm(1.0, &x, x.transpose(), 1.0, &mut scores).unwrap();
    on.softmax_rows(&mut scores).unwrap();
    for c in [factors, scores, on.spgemm_masked(1.0, a, l, a).unwrap()] {
        results.extend(c.download(on).unwrap().values());
    }
    results
}

fn dense_blas<B: Backend>(on: &B) -> Vec<f32> {
    let n = 601;
    let a = gallery::random_dense((n, n), Layout::ColumnMajor).unwrap().upload(on).unwrap();
    let [mut c, mut y] = [n, 1].map(|cols| Dense::zeros(on, (n, cols), Layout::RowMajor).unwrap());
    let (x, lower) = (a.view().submatrix((0, 3), (n, 1)).unwrap(), sparlin::Triangle::Lower);
    let symmetric = a.described(sparlin::Descriptor::Symmetric(lower, sparlin::Diagonal::Stored));
    on.gemm(1e-3, &a, &a, 0.0, &mut c).unwrap();
    on.syrk(lower, 0.7, a.transpose(), 0.9, &mut c).unwrap();
    let diagonal = c.view_mut().view_as((n, 1), Layout::RowMajor, n + 1).unwrap();
    on.scal(2.0, diagonal).unwrap();
    let factor = sparlin::decompositions::Cholesky::new(on, &c).unwrap();
    factor.solve(on, &mut c).unwrap();
    on.gemv(0.3, symmetric, x, 0.0, &mut y).unwrap();
    on.trsv(factor.l().lower().transpose(), &mut y).unwrap();
    [elements(on, &c), elements(on, &y)].concat()
}
