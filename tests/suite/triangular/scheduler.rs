//! The library's own source for handing work between threads, under every interleaving and every
//! reordering that its atomics allow.

use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use loom::cell::UnsafeCell;

#[path = "../../../src/host/handoff.rs"]
#[expect(dead_code, reason = "steps have a field that only the analysis reads")]
mod handoff;

/// loom would let two threads that spin take turns for ever. So a thread that has seen the latest
/// value sleeps until the next store, and one that is never woken is a deadlock.
mod primitives {
    use std::cell::{Cell, RefCell};
    use std::sync::atomic::Ordering;

    use loom::thread::{self, Thread};

    // loom runs all of a model's threads on one of the system's.
    thread_local! {
        static SAW_LATEST: Cell<bool> = const { Cell::new(false) };
        static ASLEEP: RefCell<Vec<Thread>> = const { RefCell::new(Vec::new()) };
    }

    #[derive(Default)]
    pub struct AtomicUsize {
        modelled: loom::sync::atomic::AtomicUsize,
        latest: Cell<usize>,
    }

    impl AtomicUsize {
        pub fn new(value: usize) -> Self {
            Self { modelled: value.into(), latest: value.into() }
        }

        pub fn fetch_add(&self, value: usize, order: Ordering) -> usize {
            let old = self.modelled.fetch_add(value, order);
            self.became(old.wrapping_add(value));
            old
        }

        pub fn swap(&self, value: usize, order: Ordering) -> usize {
            let old = self.modelled.swap(value, order);
            self.became(value);
            old
        }

        pub fn fetch_sub(&self, value: usize, order: Ordering) -> usize {
            self.fetch_add(value.wrapping_neg(), order)
        }

        pub fn load(&self, order: Ordering) -> usize {
            let seen = self.modelled.load(order);
            SAW_LATEST.set(seen == self.latest.get());
            seen
        }

        pub fn store(&self, value: usize, order: Ordering) {
            self.modelled.store(value, order);
            self.became(value);
        }

        fn became(&self, value: usize) {
            self.latest.set(value);
            ASLEEP.take().iter().for_each(Thread::unpark);
        }
    }

    pub fn pause(_: &mut u32) {
        if SAW_LATEST.get() {
            ASLEEP.with_borrow_mut(|asleep| asleep.push(thread::current()));
            thread::park();
        } else {
            thread::yield_now();
        }
    }
}

use handoff::{Progress, Seats, Step, Unclaimed, solve_window};

/// Each slot's level, and the slots that it reads.
type Slots = &'static [(usize, &'static [usize])];

/// Runs `task` on `threads` that claim tasks as a team's members do. loom reports a read that is
/// not ordered after its write, and a thread that waits for ever.
fn check<S: 'static>(
    threads: usize,
    tasks: usize,
    state: impl Fn() -> S + Send + Sync + 'static,
    task: fn(&S, usize),
    judge: fn(&S),
) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(if threads == 2 { 4 } else { 2 });
    model.check(move || {
        let shared = Arc::new((Unclaimed::new(tasks), state()));
        let work = move |shared: &(Unclaimed, S)| {
            while let Some(number) = shared.0.claim() {
                task(&shared.1, number);
            }
        };
        let others: Vec<_> = (1..threads)
            .map(|_| {
                let shared = Arc::clone(&shared);
                loom::thread::spawn(move || work(&shared))
            })
            .collect();
        work(&shared);
        others.into_iter().for_each(|other| other.join().unwrap());
        judge(&shared.1);
    });
}

struct Solve {
    slots: Slots,
    windows: Vec<Vec<Step>>,
    progress: Vec<Progress>,
    is_solved: Vec<UnsafeCell<bool>>,
}

impl Solve {
    fn check(threads: usize, slots: Slots, windows: &'static [&'static [Range<usize>]]) {
        let step = move |own: &Range<usize>| Step {
            slots: own.clone(),
            lowest_level: slots[own.start].0,
            highest_level: slots[own.end - 1].0,
            entries: 0,
        };
        let state = move || Self {
            slots,
            windows: windows.iter().map(|steps| steps.iter().map(step).collect()).collect(),
            progress: windows.iter().map(|_| Progress::default()).collect(),
            is_solved: slots.iter().map(|_| UnsafeCell::new(false)).collect(),
        };
        let judge =
            |solve: &Self| assert!((0..solve.slots.len()).all(|slot| solve.is_solved(slot)));
        check(threads, windows.len(), state, Self::run_window, judge);
    }

    fn is_solved(&self, slot: usize) -> bool {
        // SAFETY: loom panics first if the read races.
        self.is_solved[slot].with(|flag| unsafe { *flag })
    }

    fn run_window(&self, window: usize) {
        solve_window(&self.progress, window, &self.windows[window], |slots| {
            for slot in slots {
                assert!(self.slots[slot].1.iter().all(|&other| self.is_solved(other)));
                // SAFETY: loom panics first if the write races.
                assert!(!self.is_solved[slot].with_mut(|flag| unsafe { flag.replace(true) }));
            }
        });
    }
}

#[test]
fn a_window_runs_a_level_behind_the_last() {
    let grid: Slots = &[(0, &[]), (1, &[0]), (2, &[1]), (1, &[0]), (2, &[1, 3]), (3, &[2, 4])];
    Solve::check(2, grid, &[&[0..1, 1..2, 2..3], &[3..4, 4..6]]);
}

#[test]
fn progress_passes_through_a_window_that_needs_none() {
    let slots: Slots = &[(0, &[]), (1, &[0]), (0, &[]), (0, &[]), (1, &[0]), (2, &[1, 2])];
    for threads in [2, 3] {
        Solve::check(threads, slots, &[&[0..1, 1..2], &[2..3, 3..4], &[4..5, 5..6]]);
    }
}

#[test]
fn a_window_of_high_levels_does_not_run_ahead_of_earlier_ones() {
    let slots: Slots = &[(0, &[]), (1, &[0]), (2, &[1]), (3, &[2]), (1, &[0]), (2, &[1])];
    for threads in [2, 3] {
        Solve::check(threads, slots, &[&[0..1, 1..2], &[2..3, 3..4], &[4..5, 5..6]]);
    }
}

/// As the analysis passes the levels from window to window.
#[test]
fn tasks_take_turns() {
    let take_turn = |(done, order): &(Progress, UnsafeCell<Vec<usize>>), task| {
        done.wait_for(task);
        // SAFETY: loom panics first if the write races.
        order.with_mut(|order| unsafe { (*order).push(task) });
        done.publish(task + 1);
    };
    let judge = |(_, order): &(_, UnsafeCell<Vec<usize>>)| {
        // SAFETY: the other threads have been joined.
        assert_eq!(order.with(|order| unsafe { (*order).clone() }), [0, 1, 2]);
    };
    check(2, 3, Default::default, take_turn, judge);
}

#[test]
fn a_helper_uses_a_job_only_while_its_caller_keeps_it() {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(2);
    model.check(|| {
        let board = Rc::new((Seats::default(), UnsafeCell::new(())));
        let helpers = [(); 2].map(|()| {
            let board = Rc::clone(&board);
            loom::thread::spawn(move || {
                if board.0.take().is_some() {
                    board.1.with(|_| ());
                    board.0.leave();
                }
            })
        });
        // loom reports a helper's read that is not between two of these writes.
        for seats in [2, 1] {
            board.1.with_mut(|_| ());
            board.0.open(seats);
            board.0.close(seats);
        }
        board.1.with_mut(|_| ());
        helpers.into_iter().for_each(|helper| helper.join().unwrap());
    });
}
