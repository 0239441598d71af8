//! Numeric phases allocate nothing once they are warm.

use std::alloc::{GlobalAlloc, Layout as Request, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};

use sparlin::{Backend, Cpu, Csr, Dense, Layout, gallery};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// Other tests run at the same time, on threads that are not watched.
    static WATCHED: Cell<bool> = const { Cell::new(false) };
}

struct Counting;

// SAFETY: every request goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, request: Request) -> *mut u8 {
        ALLOCATIONS.fetch_add(usize::from(WATCHED.get()), Ordering::Relaxed);
        // SAFETY: the caller's promise is passed on.
        unsafe { System.alloc(request) }
    }

    unsafe fn alloc_zeroed(&self, request: Request) -> *mut u8 {
        ALLOCATIONS.fetch_add(usize::from(WATCHED.get()), Ordering::Relaxed);
        // SAFETY: the caller's promise is passed on.
        unsafe { System.alloc_zeroed(request) }
    }

    unsafe fn dealloc(&self, address: *mut u8, request: Request) {
        // SAFETY: the caller's promise is passed on.
        unsafe { System.dealloc(address, request) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn warm_numeric_phases_allocate_nothing() {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    pool.install(|| {
        let (cpu, a): (_, Csr<f64>) = (Cpu::new(), gallery::stencil7(28).unwrap());
        let b = gallery::random_dense((a.shape().0, 8), Layout::ColumnMajor).unwrap();
        let mut x = Dense::zeros(&cpu, b.shape(), Layout::ColumnMajor).unwrap();
        let product = cpu.analyze_spgemm(&a, a.transpose()).unwrap();
        let sum = cpu.analyze_add(&a, a.transpose()).unwrap();
        let (mut c, mut d) = (product.zeros(&cpu).unwrap(), sum.zeros(&cpu).unwrap());
        let triangle = cpu.analyze_triangular(a.lower()).unwrap();
        let mut prepared = cpu.prepare_spmm(a.transpose()).unwrap();
        let mut step = || {
            cpu.spgemm_into(&product, 2.0, &a, a.transpose(), &mut c).unwrap();
            cpu.add_into(&sum, 2.0, &a, 3.0, a.transpose(), &mut d).unwrap();
            cpu.solve_triangular(&triangle, 1.0, a.lower(), &b, &mut x).unwrap();
            prepared.update(&cpu, a.transpose()).unwrap();
            cpu.spmm_prepared(1.0, &prepared, &b, 0.0, &mut x).unwrap();
        };

        pool.broadcast(|_| WATCHED.set(true));
        step();
        assert!(
            ALLOCATIONS.swap(0, Ordering::Relaxed) > 0,
            "warming up should be seen to allocate"
        );
        (0..3).for_each(|_| step());
        assert_eq!(ALLOCATIONS.load(Ordering::Relaxed), 0);
    });
}
