//! Numeric phases allocate nothing once they are warm, a product little beside its result, and a
//! refused allocation is an error that spoils nothing.

use std::alloc::{GlobalAlloc, Layout as Request, System};
use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicIsize, AtomicUsize};

use sparlin::direct::{Factorization, Options, Ordering};
use sparlin::io::{Reader, Writer};
use sparlin::solvers::Incomplete;
use sparlin::{
    Assembly, Backend, Coo, Cpu, Csr, Dense, Direction, Error, Layout, Side, Structure, gallery,
};

const THREADS: usize = 3;
/// As docs/reliability.md states it.
const LARGE: usize = 256 << 10;

#[derive(Default)]
struct Tally {
    allocations: AtomicUsize,
    bytes: AtomicIsize,
    peak: AtomicIsize,
    /// Counts down the large allocations, and refuses the one that makes it zero.
    until_refusal: AtomicIsize,
}

thread_local! {
    /// Other tests run at the same time, on threads that are not watched.
    static WATCHER: Cell<Option<&'static Tally>> = const { Cell::new(None) };
}

/// Starts to count what the current pool's threads allocate.
fn watch() -> &'static Tally {
    /// Keeps a leak checker from reporting the tallies.
    static ALL: Mutex<Vec<&'static Tally>> = Mutex::new(Vec::new());
    let tally: &'static Tally = Box::leak(Box::default());
    ALL.lock().unwrap().push(tally);
    rayon::broadcast(|_| WATCHER.set(Some(tally)));
    tally
}

fn record(bytes: isize) {
    if let Some(tally) = WATCHER.get() {
        tally.allocations.fetch_add(usize::from(bytes > 0), Relaxed);
        tally.peak.fetch_max(tally.bytes.fetch_add(bytes, Relaxed) + bytes, Relaxed);
    }
}

fn is_refused(request: Request) -> bool {
    request.size() >= LARGE
        && WATCHER.get().is_some_and(|tally| tally.until_refusal.fetch_sub(1, Relaxed) == 1)
}

struct Counting;

// SAFETY: every request is refused, or goes unchanged to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, request: Request) -> *mut u8 {
        if is_refused(request) {
            return std::ptr::null_mut();
        }
        record(request.size() as isize);
        // SAFETY: the caller's promise is passed on.
        unsafe { System.alloc(request) }
    }

    unsafe fn alloc_zeroed(&self, request: Request) -> *mut u8 {
        if is_refused(request) {
            return std::ptr::null_mut();
        }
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
        let transposition = cpu.analyze_materialize(a.transpose()).unwrap();
        let mut transpose = transposition.zeros(&cpu).unwrap();
        let mut factors =
            [Incomplete::ilu0(&cpu, 9.0, &a).unwrap(), Incomplete::ic0(&cpu, 9.0, &a).unwrap()];
        let small: Csr<f64> = gallery::stencil7(14).unwrap();
        let mut whole = Factorization::new(&cpu, small.transpose(), &Options::new()).unwrap();
        let (given, mut found) = (vec![1.0; small.shape().0], vec![0.0; small.shape().0]);
        let mut step = || {
            whole.refactor(&cpu, small.transpose()).unwrap();
            whole.solve(&cpu, &given, &mut found).unwrap();
            cpu.materialize_into(&transposition, a.transpose(), &mut transpose).unwrap();
            cpu.scale_by_diagonal(Side::Left, &vector, &mut transpose).unwrap();
            cpu.sddmm(1.0, &b, b.transpose(), 1.0, &mut transpose).unwrap();
            factors.iter_mut().for_each(|factors| factors.update(&cpu, 8.0, &a).unwrap());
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

/// Runs `call` on a new handle once for each large allocation that it makes, with that one refused.
/// That handle must then still give the right result.
fn refuse_each<R: PartialEq>(name: &str, call: impl Fn(&Cpu) -> sparlin::Result<R> + Sync) {
    rayon::ThreadPoolBuilder::new().num_threads(THREADS).build().unwrap().install(|| {
        let (expected, tally, mut failures) = (call(&Cpu::new()).unwrap(), watch(), 0);
        for refused in 1.. {
            let cpu = Cpu::new();
            tally.until_refusal.store(refused, Relaxed);
            let outcome = call(&cpu);
            if tally.until_refusal.swap(0, Relaxed) > 0 {
                break;
            }
            // A call may go on without what only makes it faster.
            let found = outcome.unwrap_or_else(|error| {
                assert!(matches!(error, Error::OutOfMemory { .. }), "{name}: {error}");
                failures += 1;
                call(&cpu).unwrap()
            });
            assert!(found == expected, "{name}, after refusing allocation {refused}");
        }
        assert!(failures > 0, "{name} should be seen to allocate");
    });
}

#[test]
fn a_refused_allocation_spoils_nothing() {
    let n = 70_000;
    let hub = (0..n).flat_map(|at| [(at, at, 2.0), (at, at / 2, 0.5), (n - 1, at, 1.0)]);
    for a in
        [gallery::stencil7::<f64, i32>(42), Csr::from_triplets((n, n), hub)].map(Result::unwrap)
    {
        let b = gallery::random_dense((a.shape().0, 5), Layout::ColumnMajor).unwrap();
        refuse_each("a multiply", |cpu| {
            let mut c = Dense::zeros(cpu, b.shape(), b.layout())?;
            cpu.spmm(1.0, a.transpose(), &b, 0.0, &mut c)?;
            cpu.spmm_prepared(1.0, &cpu.prepare_spmm(a.lower())?, &b, 1.0, &mut c).map(|()| c)
        });
        refuse_each("a sum", |cpu| cpu.add(1.0, &a, 1.0, a.transpose()));
        refuse_each("a product", |cpu| cpu.spgemm(1.0, &a, &a));
        refuse_each("a reused product", |cpu| {
            let info = cpu.analyze_spgemm(&a, &a)?;
            let mut c = info.zeros(cpu)?;
            cpu.spgemm_into(&info, 1.0, &a, &a, &mut c).map(|()| c)
        });
        refuse_each("a solve", |cpu| {
            let (l, mut x) = (a.lower(), b.upload(cpu)?);
            cpu.solve_triangular_in_place(&cpu.analyze_triangular(l)?, 1.0, l, &mut x)?;
            Ok(x.as_slice().iter().fold(0, |all, value| all ^ value.to_bits()))
        });
        refuse_each("a conversion", |cpu| cpu.to_csr(&cpu.to_bsr(&a, 2, Direction::Row)?));
    }
}

#[test]
fn a_refused_allocation_spoils_no_long_row() {
    let n = 70_000;
    let backwards = || (0..n).rev().map(|at| (0, at, 0.1 * at as f64));
    let row = Csr::<f64>::from_triplets((1, n), backwards()).unwrap();
    let far_apart =
        Csr::from_triplets((n, 1 << 30), (0..n).map(|at| (at, at * 7919 % n * 9000, 1.0))).unwrap();
    let mut text = Vec::new();
    Writer::new().write(&mut text, &row).unwrap();

    refuse_each("a hypersparse product", |cpu| cpu.spgemm(1.0, &row, &far_apart));
    refuse_each("assembly", |_| {
        let listed = Coo::<f64>::from_triplets((1, n), backwards().chain(backwards()))?;
        Ok([listed.view().to_csr()?, Assembly::new(&listed)?.assemble(listed.view().values())?])
    });
    refuse_each("reading", |_| Reader::new(text.as_slice())?.read_csr::<f64, i32>());
    refuse_each("writing", |_| Writer::new().write(std::io::sink(), &row));
}

#[test]
fn a_refused_allocation_spoils_no_direct_solve() {
    let (n, options) = (35_000, Options::new().ordering(Ordering::NestedDissection));
    let shifted =
        (0..n).flat_map(|at| [(at, (at + 1) % n, 3.0), (at, (at + 2) % n, 1.0), (at, at / 3, 0.5)]);
    let a = Csr::<f64>::from_triplets(
        (n, n),
        shifted.filter(|it| it.0.abs_diff(it.1) < 99 || it.2 > 2.0),
    )
    .unwrap();
    refuse_each("a direct solve", |cpu| {
        let (b, mut x) = (
            gallery::random_dense((n, 1), Layout::RowMajor)?,
            Dense::zeros(cpu, (n, 1), Layout::RowMajor)?,
        );
        Factorization::new(cpu, &a, &options)?.solve(cpu, &b, &mut x).map(|_| x)
    });
}
