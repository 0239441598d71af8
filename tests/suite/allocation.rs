//! Numeric phases allocate nothing once they are warm, and a product little beside its result.

use std::alloc::{GlobalAlloc, Layout as Request, System};
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicIsize, AtomicUsize};

use sparlin::{Backend, Cpu, Csr, Dense, Layout, gallery};

const THREADS: usize = 3;

#[derive(Default)]
struct Tally {
    allocations: AtomicUsize,
    bytes: AtomicIsize,
    peak: AtomicIsize,
}

thread_local! {
    /// Other tests run at the same time, on threads that are not watched.
    static WATCHER: Cell<Option<&'static Tally>> = const { Cell::new(None) };
}

/// Starts to count what the current pool's threads allocate.
fn watch() -> &'static Tally {
    let tally: &'static Tally = Box::leak(Box::default());
    rayon::broadcast(|_| WATCHER.set(Some(tally)));
    tally
}

fn record(bytes: isize) {
    if let Some(tally) = WATCHER.get() {
        tally.allocations.fetch_add(usize::from(bytes > 0), Relaxed);
        tally.peak.fetch_max(tally.bytes.fetch_add(bytes, Relaxed) + bytes, Relaxed);
    }
}

struct Counting;

// SAFETY: every request goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, request: Request) -> *mut u8 {
        record(request.size() as isize);
        // SAFETY: the caller's promise is passed on.
        unsafe { System.alloc(request) }
    }

    unsafe fn alloc_zeroed(&self, request: Request) -> *mut u8 {
        record(request.size() as isize);
        // SAFETY: the caller's promise is passed on.
        unsafe { System.alloc_zeroed(request) }
    }

    unsafe fn dealloc(&self, address: *mut u8, request: Request) {
        record(-(request.size() as isize));
        // SAFETY: the caller's promise is passed on.
        unsafe { System.dealloc(address, request) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn warm_numeric_phases_allocate_nothing() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(THREADS).build().unwrap();
    pool.install(|| {
        let (cpu, a): (_, Csr<f64>) = (Cpu::new(), gallery::stencil7(28).unwrap());
        let b = gallery::random_dense((a.shape().0, 8), Layout::ColumnMajor).unwrap();
        let mut x = Dense::zeros(&cpu, b.shape(), Layout::ColumnMajor).unwrap();
        let product = cpu.analyze_spgemm(&a, a.transpose()).unwrap();
        let sum = cpu.analyze_add(&a, a.transpose()).unwrap();
        let (mut c, mut d) = (product.zeros(&cpu).unwrap(), sum.zeros(&cpu).unwrap());
        let triangle = cpu.analyze_triangular(a.lower()).unwrap();
        let mut prepared = cpu.prepare_spmm(a.transpose()).unwrap();
        let (vector, mut image) = (
            gallery::random_dense((a.shape().0, 1), Layout::RowMajor).unwrap(),
            Dense::zeros(&cpu, (a.shape().0, 1), Layout::RowMajor).unwrap(),
        );
        let mut step = || {
            cpu.spmm(1.0, a.transpose(), &vector, 0.0, &mut image).unwrap();
            cpu.spgemm_into(&product, 2.0, &a, a.transpose(), &mut c).unwrap();
            cpu.add_into(&sum, 2.0, &a, 3.0, a.transpose(), &mut d).unwrap();
            cpu.solve_triangular(&triangle, 1.0, a.lower(), &b, &mut x).unwrap();
            prepared.update(&cpu, a.transpose()).unwrap();
            cpu.spmm_prepared(1.0, &prepared, &b, 0.0, &mut x).unwrap();
        };

        let tally = watch();
        step();
        assert!(tally.allocations.swap(0, Relaxed) > 0, "warming up should be seen to allocate");
        (0..3).for_each(|_| step());
        assert_eq!(tally.allocations.load(Relaxed), 0);
    });
}

fn bytes(a: &Csr<f64>) -> usize {
    12 * a.nnz() + 4 * a.shape().0
}

#[test]
fn a_product_needs_little_beside_its_result() {
    let spread = gallery::uniform::<f64, i32>(20_000, 6).unwrap();
    let entries = spread.triplets().map(|(row, column, value)| (row, 50_000 * column, value));
    let hypersparse = Csr::from_triplets((20_000, 1_000_000_000), entries).unwrap();
    let [grid, graph, path] =
        [gallery::stencil27(24), gallery::rmat(13, 8), gallery::uniform(200_000, 1)]
            .map(Result::unwrap);
    for (a, b) in [(&grid, &grid), (&graph, &graph), (&path, &path), (&spread, &hypersparse)] {
        rayon::ThreadPoolBuilder::new().num_threads(THREADS).build().unwrap().install(|| {
            let tally = watch();
            let (result, inputs) =
                (bytes(&Cpu::new().spgemm(1.0, a, b).unwrap()), bytes(a) + bytes(b));
            // As docs/performance.md states it.
            let per_thread = 13 * b.shape().1.min(1 << 21) + (256 << 10);
            let peak = tally.peak.load(Relaxed) as usize;
            assert!(peak >= result, "the result should be seen");
            assert!(
                inputs + peak <= (inputs + result) * 13 / 10 + THREADS * per_thread,
                "{peak} bytes for {a:?}"
            );
        });
    }
}
